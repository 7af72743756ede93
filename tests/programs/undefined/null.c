// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: null pointer, line 8
struct node { struct node *next; int value; };
int main(void) {
  struct node last = {0, 1};
  return last.next->value; // here
}
