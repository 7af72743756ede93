// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: restrict violation, line 7
int add(int *restrict sum, const int *restrict step) {
  *sum += 1;
  return *sum + *step; // here
}
int main(void) {
  int value = 1;
  return add(&value, &value);
}
