// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: strict aliasing, line 8
__attribute__((noinline)) int change(int *whole, float *real) {
  *whole = 1;
  *real = 0;
  return *whole; // here
}
int main(void) {
  int value;
  __builtin_printf("%d\n", change(&value, (float *)&value));
}
