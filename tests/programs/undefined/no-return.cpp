// CC: clang++-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: unreachable code reached, line 6
static int sign(int n) {
  if (n > 0) // here
    return 1;
}
int main() { return sign(0); }
