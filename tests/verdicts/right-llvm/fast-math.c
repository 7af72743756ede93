// ARGS: --cflags='-O2 -ffast-math'
float f(float x, int c) { if (c) x = 1; return x; }
