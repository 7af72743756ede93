// ARGS: --cflags='-O2'
void *xmalloc(unsigned long) __attribute__((alloc_size(1)));
void *f(void) { return xmalloc(4096); }
