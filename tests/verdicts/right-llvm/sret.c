// ARGS: --cflags='-O2'
struct S { long a, b, c; };
void init(struct S *);
struct S f(int c, long *o) {
  struct S s;
  init(&s);
  long v = 0;
  if (c) v = s.a;
  *o = v;
  return s;
}
