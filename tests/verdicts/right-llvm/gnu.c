// ARGS: --cflags=-O2
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct big { long a, b, c, d; };
void *arena(size_t, size_t) __attribute__((malloc, alloc_size(1, 2), returns_nonnull));
void *aligned(size_t, size_t) __attribute__((alloc_align(1), alloc_size(2)));
void *page(void) __attribute__((assume_aligned(4096)));
int weigh(const char *) __attribute__((pure, nonnull));
int mix(int) __attribute__((const));
void die(const char *) __attribute__((noreturn, cold));
void release(int *);
void hook(int) __attribute__((weak));
void fill(struct big *);
void take(struct big);
int total;

int *table(int n) { int *p = arena(n, 4); for (int i = 0; i < n; i++) p[i] = mix(i); return p; }
long low(void) { return ((long)aligned(64, 128) & 63) + ((long)page() & 4095); }
int twice(const char *s, int *o) { int a = weigh(s); *o = mix(a) + mix(a); return a + weigh(s); }
int guard(int x) { if (__builtin_expect(x < 0, 0)) die("negative"); return x / 4; }
int scoped(int x) { int v __attribute__((cleanup(release))) = x; return v + 1; }
void notify(int x) { if (hook) hook(x); total += x; }
struct big make(int c) { struct big b; fill(&b); if (c) b.a = b.d; return b; }
void pass(struct big b, int c) { b.c += c; take(b); }
void scale(int *restrict a, const int *restrict b, int n) { for (int i = 0; i < n; i++) a[i] = b[i] * 3; }
size_t room(void) { char b[20]; return __builtin_object_size(b + 4, 0); }
int checked(int a, int b) { int r; return __builtin_mul_overflow(a, b, &r) ? -1 : r; }
char *copy(const char *s) { size_t n = strlen(s) + 1; char *p = malloc(n); return p ? memcpy(p, s, n) : 0; }
int *zeros(int n) { int *p = malloc(n * 4ul); if (p) memset(p, 0, n * 4ul); return p; }
int unseen(int x) { int *p = calloc(2, 4); if (!p) return x; p[1] = x; x += p[0] + p[1]; free(p); return x; }
int vla(int n) { int v[n]; for (int i = 0; i < n; i++) v[i] = i; release(v); return v[0]; }
int jump(int op) { static void *to[] = {&&a, &&b}; goto *to[op & 1]; a: return total; b: return op; }

static int sum(int n, va_list ap) { int s = 0; while (n--) s += va_arg(ap, int); return s; }
int add(int n, ...) { va_list ap; va_start(ap, n); int s = sum(n, ap); va_end(ap); return s; }
int three(int x) { return add(3, x, 2, 1); }

atomic_int flag;
void publish(int *d) { *d = 1; *d = 2; atomic_store_explicit(&flag, 1, memory_order_release); }
int consume(int *d) { int a = *d; while (!atomic_load_explicit(&flag, memory_order_acquire)); return a + *d; }
int bump(atomic_int *p) { int o = *p; while (!atomic_compare_exchange_weak(p, &o, o * 2)); return o; }
int idle(atomic_int *p) { atomic_thread_fence(memory_order_seq_cst); return atomic_fetch_add(p, 0); }
int local(int x) { atomic_int a = x; a++; volatile int v = a; return v; }
