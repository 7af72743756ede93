// CC: clang-22
// CFLAGS: -O2
// The less common functions of C and POSIX.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
#include <errno.h>
#include <wchar.h>
#include <complex.h>
#include <fenv.h>
#include <alloca.h>
volatile double two = 2.0;
volatile int seven = 7;
static void tokens(void) {
  char s[] = "a,b,,c", *save, *p = s;
  for (char *t = strtok_r(s, ",", &save); t; t = strtok_r(0, ",", &save))
    puts(t);
}

static void fields(void) {
  char s[] = "a,b,,c", *p = s, *t;
  while ((t = strsep(&p, ",")))
    printf("[%s]", t);
  puts("");
}

static void quotients(void) {
  div_t d = div(seven, 2);
  ldiv_t l = ldiv(-seven, 2);
  printf("%d %d %ld %ld\n", d.quot, d.rem, l.quot, l.rem);
}

static void special_functions(void) {
  printf("%.6f %.6f %.6f %.6f\n", erf(two), tgamma(two + 3), lgamma(two + 3), erfc(two));
}

static void long_doubles(void) {
  printf("%.5Lf %.5Lf %.5Lf\n", sqrtl(two), powl(two, 0.5L), sinl(two));
}

static void complex_numbers(void) {
  double complex z = two + I * two;
  z = z * z / (z + 1);
  printf("%.4f %.4f %.4f\n", creal(z), cimag(z), cabs(z));
}

static void allocated_text(void) {
  char *s;
  asprintf(&s, "%5.2f|%-4d|", two, seven);
  puts(s);
  free(s);
}

static void scanned_sets(void) {
  char a[9], b[9];
  int n = sscanf("key=val;x", "%8[^=]=%8[a-z]", a, b);
  printf("%d %s %s\n", n, a, b);
}

static void wide_text(void) {
  wchar_t w[20];
  swprintf(w, 20, L"%d-%ls", seven, L"ab");
  printf("%ls %zu %ld\n", w, wcslen(w), wcstol(w, 0, 10));
}

static void multibyte_text(void) {
  wchar_t w[9];
  char c[9];
  mbstowcs(w, "abc", 9);
  wcstombs(c, w, 9);
  puts(c);
  wchar_t *d = wcsdup(w);
  free(d);
}

static void error_messages(void) {
  printf("%s|%s|%s\n", strerror(EACCES), strerror(EEXIST), strerror(EIO));
}

static void searches(void) {
  printf("%s %s %s\n", strcasestr("Hello", "LL"), strchrnul("abc", 'z'),
         (char *)memmem("abcde", 5, "cd", 2));
}

static void blocks(void) {
  int *p = aligned_alloc(64, 128);
  p[0] = 1;
  p = reallocarray(p, 40, 4);
  printf("%d\n", p[0]);
  free(p);
  char *a = alloca(seven);
  a[0] = 0;
  puts(a);
}

static void random_numbers(void) {
  srand48(1);
  printf("%.6f %ld\n", drand48(), lrand48());
  unsigned s = 1;
  printf("%d\n", rand_r(&s));
}

static void positions(void) {
  printf("%2$s %1$d %%\n", seven, "x");
  printf("%'d %d %zu %*.*f %#o\n", 1234, 300, sizeof(int), 8, 2, two, 8);
}

static void two_results(void) {
  double s, c;
  sincos(two, &s, &c);
  printf("%.4f %.4f\n", s, c);
  printf("%d\n", fegetround() == FE_TONEAREST);
}

int main(void) {
  tokens();
  fields();
  quotients();
  special_functions();
  long_doubles();
  complex_numbers();
  allocated_text();
  scanned_sets();
  wide_text();
  multibyte_text();
  error_messages();
  searches();
  blocks();
  random_numbers();
  positions();
  two_results();
}
