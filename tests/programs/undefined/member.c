// CC: clang-22
// CFLAGS: -O2
// GUILTY: none
// EXPECTED: out-of-bounds write, line 6
struct stack { int items[2]; int top; };
static void push(struct stack *s, int item) { s->items[s->top++] = item; } // here
int main(void) {
  struct stack s = {0};
  for (int k = 0; k < 3; k++)
    push(&s, k);
}
