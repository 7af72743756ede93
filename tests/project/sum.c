int sum(const unsigned char *bytes, int count) {
  int total = 0;
  while (count--)
    total += *bytes++;
  return total;
}
