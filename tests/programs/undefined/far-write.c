// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: out-of-bounds write, line 8
int table[4];
int main(void) {
  int *slot = table + 9;
  *slot = 1; // here
}
