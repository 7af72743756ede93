// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: out-of-bounds write, line 8
#include <string.h>
int main(void) {
  char name[4];
  strcpy(name, "four"); // here
  return name[0];
}
