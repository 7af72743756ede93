// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: float conversion out of range, line 7
double big = 1e20;
int main(void) {
  int narrow = (int)big; // here
  return narrow > 0;
}
