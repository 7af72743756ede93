static int square(int x) {
	return x * x;
}

__attribute__((noinline)) static int apply(int (*f)(int), int n) {
	int total = 0;
	for (int i = 0; i < n; i++)
		total += f(i);
	return total;
}

static int twice(int x) { return 2 * x; }

int next_square(int n) { return square(n + 1); }

int both(int n) { return apply(square, n) + apply(twice, n); }
