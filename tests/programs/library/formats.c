// CC: clang-22
// CFLAGS: -O2
// Every conversion of printf, with its flags, and the ways back from text to numbers.
#include <errno.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct triple { long a, b, c; };

static void say(const char *format, ...) {
  va_list list, copy;
  char text[16];
  va_start(list, format);
  va_copy(copy, list);
  int length = vsnprintf(text, sizeof text, format, copy);
  vfprintf(stdout, format, list);
  printf("|%s|%d\n", text, length);
  va_end(copy);
  va_end(list);
}

static double total(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--)
    sum += va_arg(list, int) * va_arg(list, double);
  sum += va_arg(list, struct triple).c;
  sum += va_arg(list, long double);
  va_end(list);
  return sum;
}

int main(void) {
  int count;
  printf("[%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|%*d|%-*d]%n\n", 1, 2, -3, 4, 5, 6, 0, 4, 7, -4, 8, &count);
  printf("%d %hhd %hu %ld %llu %zu %#x %#X %#o %#.0o %%\n", count, 300, 70000, LONG_MIN, ULLONG_MAX,
         sizeof count, 255, 255, 8, 0);
  printf("[%8s|%-8s|%.2s|%c|%3c|%ls|%p]\n", "ab", "cd", "efgh", 'i', 'j', L"wide", (void *)0);
  double numbers[] = {0, -0.0, 0.5, 2.5, 1e-5, 123456789, 999999.5, 1e100, DBL_MIN / 8, INFINITY};
  for (int k = 0; k < 10; k++) {
    double x = numbers[k];
    printf("%.0f %10.3e %g %#.3G %a %.1a %+012.2f %.14g\n", x, x, x, x, x, x, x, x);
  }
  printf("%.20Lf %Lg\n", 1.0L / 3, LDBL_MAX);
  say("%s is %d and %.2f, or %Lf", "this", 42, 1.005, 2.5L);
  printf("%g\n", total(2, 1, 1.5, 2, 2.5, (struct triple){1, 2, 3}, 4.0L));

  const char *texts[] = {" -12x", "0x1F", "077", "99999999999999999999", "1.5e3z", "0x.8p1", "1e999", "inf", "e"};
  for (int k = 0; k < 9; k++) {
    char *end, *float_end;
    errno = 0;
    long whole = strtol(texts[k], &end, 0);
    double real = strtod(texts[k], &float_end);
    printf("%ld '%s' %g '%s' %lu %s\n", whole, end, real, float_end, strtoul(texts[k], 0, 10), strerror(errno));
  }
  char word[8];
  float real;
  int read = sscanf("17, abc 2.5", "%d,%7s %f", &count, word, &real);
  printf("%d %d %s %g %d\n", read, count, word, real, atoi("12"));
  fputs("to the other stream\n", stderr);
  fwrite("done\n", 1, 5, stdout);
  return 3;
}
