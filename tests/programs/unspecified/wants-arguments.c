// CC: clang-22
// CFLAGS: -O1 -emit-llvm
// It is undefined only because it is run without the argument that it is written for.
int main(int count, char **arguments) { return arguments[1][0] + count; }
