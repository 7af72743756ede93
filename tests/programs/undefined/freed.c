// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: use after free, line 10
#include <stdlib.h>
int main(void) {
  int *first = malloc(8);
  *first = 1;
  int *second = realloc(first, 64);
  return *first + *second; // here
}
