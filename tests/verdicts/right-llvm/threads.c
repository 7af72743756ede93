// ARGS: '--cflags=-O2 -fopenmp'
void square(int *a, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) a[i] *= a[i];
}
long total(const int *a, int n) {
  long s = 0;
#pragma omp parallel for reduction(+ : s) schedule(dynamic)
  for (int i = 0; i < n; i++) s += a[i];
  return s;
}
void once(int *p) {
  int step = 2;
#pragma omp parallel firstprivate(step)
  {
#pragma omp atomic
    *p += step;
#pragma omp barrier
  }
}
