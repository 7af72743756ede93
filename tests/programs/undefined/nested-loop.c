// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: infinite loop without side effects, line 12
static int digits(unsigned n) {
  int count = 0;
  for (; n; n /= 10)
    count++;
  return count;
}
int main(void) {
  for (unsigned char k = 0; digits(k) < 4; k++) // here
    for (int round = 0; round < 3; round++)
      ;
}
