// LLVM 22 takes at % 4 to run on without wrapping, so its vector loop reads past the key.
__attribute__((noinline)) void unmask(unsigned char *payload, unsigned long len) {
  unsigned char key[4] = {11, 22, 33, 44};
  for (unsigned at = 0; at < len; at++)
    payload[at] ^= key[at % 4];
}
