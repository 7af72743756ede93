// CC: clang-22
// CFLAGS: -O1 -emit-llvm
// The allocation cannot succeed, but LLVM may leave it out and act as if it had.
#include <stdlib.h>

int main(void) {
  void *block = malloc((size_t)-1 / 2);
  int has_failed = !block;
  free(block);
  return has_failed;
}
