void unmask(unsigned char *payload, unsigned long len);
int sum(const unsigned char *bytes, int count);

unsigned char frame[40];
volatile int length = sizeof frame;

int main(void) {
  unmask(frame, length);
  return sum(frame, length) != 1100;
}
