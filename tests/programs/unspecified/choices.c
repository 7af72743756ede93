// CC: clang-22
// CFLAGS: -O2 -emit-llvm
// Each of these numbers may change under the optimizer.
#include <stdio.h>
#include <string.h>

static int is_known(int value) { return __builtin_constant_p(value); }
static double residue(double x, double square) { return x * x - square; }

int main(void) {
  const char *first = "a", *last = "z";
  int one, other;
  printf("%d %d %g %p\n", is_known(1), strcmp(first, last), residue(0.1, 0.1 * 0.1), (void *)&one);
  return &one == &other;
}
