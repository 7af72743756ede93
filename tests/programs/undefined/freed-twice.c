// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: invalid free, line 9
#include <stdlib.h>
int main(void) {
  void *block = malloc(8);
  free(block);
  free(block); // here
}
