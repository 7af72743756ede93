extern void report(int);

__attribute__((noinline)) int weigh(int x) { return x * x + 1; }

static int twice(int x) { return x + x; }

void prefix(int *a, int n) {
  for (int i = 1; i < n; i++)
    a[i] = a[a[i - 1]] + 1;
}

int call(int x) {
  return weigh(x) + twice(x);
}

void fill(int *out, const int *limit, int n, int k) {
  for (int i = 0; i < n; i++) {
    out[i] = *limit + k * k;
    report(i);
  }
}

void scale(float *restrict a, const float *restrict b, int n) {
  for (int i = 0; i < n; i++)
    a[i] = b[i] * 3;
}
