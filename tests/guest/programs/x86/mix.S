/* SPDX-License-Identifier: MIT */
/*
 * mix PROGRAM ARGUMENT...: does what a simulator is apt to count wrongly, and then execs PROGRAM.
 * A comment gives the instructions, branches, loads and stores of the lines below it.
 *
 *			instructions	branches	loads	stores
 *	first thread	22048		5003		5004	3001
 *	second thread	10005		5001		0	0
 *	forked child	14005		7001		0	0
 */
#include <asm/unistd.h>

#define SIGUSR1 10
#define SA_RESTORER 0x04000000
#define CLONE_A_THREAD 0x350f00 /* which clears its id in memory when it ends */

	.intel_syntax noprefix
	.globl	_start
_start:
	/* 1 0 0 0 */
	mov	ebx, 1000
round:
	/* 1000 times 22 5 5 3. A repeated instruction counts once, however often it repeats. */
	lea	rsi, [rip + bytes]
	lea	rdi, [rip + bytes + 64]
	mov	ecx, 50
	rep movsb
	lea	rsi, [rip + bytes]
	mov	cl, bl
	and	ecx, 7
	inc	ecx
	repe cmpsb
	lock add dword ptr [rip + sum], 1
	mov	rax, [rsi]		/* a load whose value is never used */
	mov	eax, 5
	bt	eax, ebx
	call	leaf
	/* Valgrind would fuse these two tests, and run the second even if the first has jumped. */
	test	ebx, ebx
	jnz	next
	cmp	eax, 6
	jnz	next
	ud2
next:
	lea	rax, [rip + last]
	jmp	rax
last:
	nop
	dec	ebx
	jnz	round

	/* 12 0 0 0, and 4 1 2 1 in the handler */
	mov	edi, SIGUSR1
	lea	rsi, [rip + action]
	xor	edx, edx
	mov	r10d, 8
	mov	eax, __NR_rt_sigaction
	syscall
	mov	eax, __NR_getpid
	syscall
	mov	edi, eax
	mov	esi, SIGUSR1
	mov	eax, __NR_kill
	syscall

	/* 15 1 0 0 */
	mov	ebx, 5000
	mov	edi, CLONE_A_THREAD
	lea	rsi, [rip + stack_end]
	lea	rdx, [rip + thread_id]
	mov	r10, rdx
	mov	eax, __NR_clone
	syscall
	test	eax, eax
	jz	spin
	mov	rdi, rdx
	xor	esi, esi
	mov	edx, eax
	xor	r10d, r10d
	mov	eax, __NR_futex
	syscall

	/* 10 1 0 0 */
	mov	ebx, 7000
	mov	eax, __NR_fork
	syscall
	test	eax, eax
	jz	spin
	mov	edi, eax
	xor	esi, esi
	xor	edx, edx
	mov	eax, __NR_wait4
	syscall

	/* 6 0 2 0 */
	mov	rax, [rsp]
	mov	rdi, [rsp + 16]
	lea	rsi, [rsp + 16]
	lea	rdx, [rsp + 8 * rax + 16]
	mov	eax, __NR_execve
	syscall
	ud2

leaf:
	ret

handler:
	inc	dword ptr [rip + sum]
	ret
restorer:
	mov	eax, __NR_rt_sigreturn
	syscall

	/* 2 1 0 0 before it, then EBX times 2 1 0 0, and 3 0 0 0 */
spin:
	dec	ebx
	jnz	spin
	xor	edi, edi
	mov	eax, __NR_exit
	syscall

	.data
action:	.quad	handler, SA_RESTORER, restorer, 0
sum:	.long	0
thread_id:
	.long	0
bytes:	.zero	4096
stack_end:

	.section .note.GNU-stack, "", %progbits
