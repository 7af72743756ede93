// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: shift out of range, line 5
static unsigned mask(int bits) { return (1u << bits) - 1; } // here
int main(void) { return mask(32) != 0; }
