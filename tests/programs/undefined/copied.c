// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: uninitialised read, line 9
static int pick(int wanted) {
  int found;
  if (wanted > 3)
    found = wanted;
  return found; // here
}
int main(void) {
  int copy = pick(1);
  return copy ? 1 : 2;
}
