// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: use after return, line 9
static int *counter(void) {
  int count = 1, *address = &count;
  return address;
}
int main(void) { return *counter(); } // here
