// CC: clang-22
// CFLAGS: -O2
// Strings, wide strings, characters, mathematics, callbacks and jumps.
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static jmp_buf rescue;
volatile double two = 2;

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static void farewell(void) { puts("farewell"); }
__attribute__((destructor)) static void last(void) { puts("last"); }

static void descend(int depth) {
  if (depth == 0)
    longjmp(rescue, 7);
  descend(depth - 1);
}

int main(void) {
  char text[40] = "one,two";
  strncat(strcat(text, ";;three"), "-four-five", 5);
  char *copy = strdup(text);
  printf("%s %s %s %s %zu %zu\n", strchr(text, 't'), strrchr(text, 't'), strstr(text, "hre"),
         strpbrk(text, ";-"), strspn(text, "neo"), strcspn(text, ";"));
  for (char *word = strtok(copy, ",;"); word; word = strtok(NULL, ",;"))
    printf("%c%s %d\n", toupper(word[0]), word + 1, strcmp(word, "three-four") > 0);
  free(copy);
  strncpy(text, "ab", 5);
  printf("%d %d %d %d\n", text[4], memchr(text, 'b', 3) == text + 1, !!isalpha(text[0]), !!ispunct(text[0]));

  wchar_t wide[12];
  wcscat(wcscpy(wide, L"broad"), L"er");
  wmemset(wide, L'B', 1);
  printf("%ls %zu %d %ls\n", wide, wcslen(wide), wcscmp(wide, L"Broad") > 0, wcschr(wide, L'a'));

  int power;
  double whole, fraction = frexp(two * 24, &power), rest = modf(two * 1.75, &whole);
  printf("%.12f %.12f %.12f %.6f %g %g\n", sin(two), pow(two, 0.3), atan2(1, two), expf(two), fmod(7, two), ldexp(two, 4));
  printf("%g %d %g %g %ld %g %g\n", fraction, power, whole, rest, lround(two * 1.25), floor(-two / 3), hypot(two, 1.5));
  errno = 0;
  double root = sqrt(-two);
  printf("%d %d\n", isnan(root) != 0, errno == EDOM);

  int numbers[9];
  srand(5);
  for (int k = 0; k < 9; k++)
    numbers[k] = rand() % 1000;
  qsort(numbers, 9, sizeof *numbers, by_value);
  for (int k = 0; k < 9; k++)
    printf("%d ", numbers[k]);
  printf("%td\n", (int *)bsearch(&numbers[6], numbers, 9, sizeof *numbers, by_value) - numbers);

  atexit(farewell);
  switch (setjmp(rescue)) {
  case 0:
    descend(3);
  case 7:
    puts("rescued");
  }
  exit(getchar() == EOF ? 4 : 5);
}
