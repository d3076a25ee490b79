/* SPDX-License-Identifier: MIT */
/*
 * retire N: executes exactly N instructions in user mode, from its first to its last, and N must
 * be at least 100. The instructions that read N are taken off the length of the loop.
 */
#include <asm/unistd.h>

#ifdef __x86_64__

#define FIXED 14 /* Those that are numbered below. */
#define FOR_EACH_DIGIT 8

	.intel_syntax noprefix
	.globl	_start
_start:
	mov	rsi, [rsp + 16]		/* 1: argv[1] */
	xor	eax, eax		/* 2: N */
	mov	edx, FIXED		/* 3: the instructions outside the loop */
digit:
	movzx	ecx, byte ptr [rsi]	/* 4, for the end of the text */
	test	ecx, ecx		/* 5 */
	jz	parsed			/* 6 */
	imul	rax, rax, 10
	lea	rax, [rax + rcx - '0']
	inc	rsi
	add	rdx, FOR_EACH_DIGIT
	jmp	digit
parsed:
	cmp	rax, 100		/* 7 */
	jb	refuse			/* 8 */
	sub	rax, rdx		/* 9 */
	shr	rax, 1			/* 10 */
	jnc	again			/* 11 */
	nop
again:
	dec	rax
	jnz	again
exit:
	mov	edi, eax		/* 12 */
	mov	eax, __NR_exit		/* 13 */
	syscall				/* 14 */
refuse:
	mov	eax, 99
	jmp	exit

#else

#define FIXED 14 /* Those that are numbered below. */
#define FOR_EACH_DIGIT 6

	.globl	_start
_start:
	ldr	x1, [sp, #16]		/* 1: argv[1] */
	cbz	x1, refuse		/* 2 */
	mov	x0, #0			/* 3: N */
	mov	x3, #10			/* 4 */
	mov	x4, #FIXED		/* 5: the instructions outside the loop */
digit:
	ldrb	w2, [x1], #1		/* 6, for the end of the text */
	cbz	w2, parsed		/* 7 */
	sub	w2, w2, #'0'
	madd	x0, x0, x3, x2
	add	x4, x4, #FOR_EACH_DIGIT
	b	digit
parsed:
	cmp	x0, #100		/* 8 */
	b.lo	refuse			/* 9 */
	sub	x0, x0, x4		/* 10 */
	tbz	x0, #0, even		/* 11 */
	nop
even:
	lsr	x0, x0, #1		/* 12 */
loop:
	subs	x0, x0, #1
	b.ne	loop
exit:
	mov	x8, #__NR_exit		/* 13 */
	svc	#0			/* 14 */
refuse:
	mov	x0, #99
	b	exit

#endif

	.section .note.GNU-stack, "", %progbits
