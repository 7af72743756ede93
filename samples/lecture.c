// Something for each of the classic passes: passwalk samples/lecture.c
int total(int n, int a, int b) {
  int verbose = 0;
  int sum = 0;
  for (int i = 0; i < n; i++) {
    if (verbose)
      sum = sum + 1000;
    int unused = i * i;
    sum = sum + a * b + i * 4 + a * b;
  }
  return sum;
}
