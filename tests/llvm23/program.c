/* Ordinary C that makes clang 23 write most of what is new in its IR and MIR. */
int table[10];

float tenth(float x) { return x * 0.1f; }

double third(void) {
  double one = 1;
  return one / 3;
}

long double scaled(long double x, int n) { return x / 4 + n * 0.3L; }

int is_huge(float x) { return x == __builtin_inff() || x != x; }

float not_a_number(int c) { return c ? __builtin_nanf("0x12") : -__builtin_nansf(""); }

int through_assembly(int x) {
  int out;
  __asm__ volatile("" : "=&r"(out), "+r"(x) : "i"(3), "m"(table[2]) : "memory");
  return out + x;
}

__asm__("\n\n");
