// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: signed overflow, line 12
// The program reads the clock, but its fault has nothing to do with that.
#include <stdio.h>
#include <time.h>
int main(void) {
  clock_t start = clock();
  int product = 1;
  for (int factor = 1; factor < 20; factor++)
    product *= factor; // here
  printf("%d in %ld\n", product, (long)(clock() - start));
}
