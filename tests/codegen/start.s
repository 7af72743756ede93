# All that a program needs of a C library: it runs main, which prints through putchar.
	.globl	_start, putchar
_start:
	call	main
	li	a7, 93
	ecall

putchar:
	sb	a0, -1(sp)
	li	a0, 1
	addi	a1, sp, -1
	li	a2, 1
	li	a7, 64
	ecall
	ret
