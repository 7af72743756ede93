// ARGS: --cflags='-O2'
void add(int *a, int *b, int n) {
#pragma clang loop vectorize(assume_safety)
  for (int i = 0; i < n; i++) a[i] = b[i] + 1;
}
