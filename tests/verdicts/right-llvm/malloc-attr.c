// ARGS: --cflags='-O2'
void *xmalloc(unsigned long) __attribute__((malloc));
int f(void) { int *p = xmalloc(4); *p = 2; return *p; }
