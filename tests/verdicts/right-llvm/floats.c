// ARGS: '--cflags=-O2 -ffast-math -fopenmp-simd'
#include <math.h>

float dot(const float *a, const float *b, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
double horner(double x) { return ((x * 2 + 3) * x + 4) * x / 10 + x * 0; }
float clamp(float x, float lo, float hi) { return x < lo ? lo : x > hi ? hi : x; }
float size(float x) { return x < 0 ? -x : x; }
double norm(double x, double y) { return 1 / sqrt(pow(x, 2) + y * y); }
int finite_(double x) { return x == x && !isinf(x); }
float cancel(float a, float b) { return (a + b) - a + (b - b) + 0.0f; }
int sign(double x) { if (x * 3 / 3 > 1) return 1; return x - x == 0 ? -1 : 0; }
float most(const float *a, int n) { float m = a[0]; for (int i = 1; i < n; i++) m = fmaxf(m, a[i]); return m; }
void axpy(float *y, const float *x, float a, int n) {
#pragma omp simd
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}
int count(const int *v, int n) {
  int c = 0;
#pragma omp simd reduction(+ : c)
  for (int i = 0; i < n; i++) c += v[i] > 0;
  return c;
}
