// CC: clang-22
// CFLAGS: -O2 -emit-llvm
// On a real machine two seconds pass, so the divisor is not 0.
#include <stdio.h>
#include <time.h>
#include <unistd.h>
int main(void) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  sleep(2);
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%ld\n", 100 / ((end.tv_sec - start.tv_sec) / 2));
}
