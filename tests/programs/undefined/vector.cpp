// CC: clang++-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: out-of-bounds access, line 8
#include <vector>
int main() {
  std::vector<int> values(3);
  return values[7]; // here
}
