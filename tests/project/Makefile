CC = clang-22
CFLAGS = -O2

all: frames

frames: main.o mask.o sum.o
	$(CC) $(CFLAGS) -o $@ $^

check: frames
	./frames

clean:
	rm -f frames *.o
