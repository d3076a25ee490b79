/* SPDX-License-Identifier: MIT */
/* Into a routine, and out of it by a return, an exception or the NMI that ends an endless loop. */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>
#include <asm/page_types.h>
#include <asm/processor-flags.h>
#include <asm/segment.h>
#include <asm/trapnr.h>

#include "entry.h"

#define DATA(field) entry_data + ENTRY_##field(%rip)

	.text
	.balign PAGE_SIZE
SYM_FUNC_START(entry_call)
	.irp reg, rbx, rbp, r12, r13, r14, r15
	push	%\reg
	.endr
	mov	%rsp, DATA(KERNEL_RSP)
	mov	%cr3, %rax
	and	$PAGE_MASK, %rax
	mov	%rax, DATA(KERNEL_CR3)
	movb	$1, DATA(IS_RUNNING)
	mov	%rdi, %cr3
1:	lea	DATA(STACK_END), %rsp
	mov	DATA(ROUTINE), %rax
	ANNOTATE_RETPOLINE_SAFE
	call	*%rax
	decb	DATA(CALLS_LEFT)
	jnz	1b

	/* No register can be trusted here. */
.Lleave:
	movb	$0, DATA(IS_RUNNING)
	lgdt	DATA(GDT_POINTER)
	xor	%eax, %eax
	mov	%rax, %dr7
	mov	DATA(KERNEL_CR3), %rax
	mov	%rax, %cr3
	/* iretq loads the segments and the flags, and unblocks NMIs if one has led here. */
	lea	DATA(STACK_END), %rsp
	pushq	$__KERNEL_DS
	pushq	DATA(KERNEL_RSP)
	pushq	$X86_EFLAGS_FIXED
	pushq	$__KERNEL_CS
	lea	2f(%rip), %rax
	push	%rax
	iretq
2:	ANNOTATE_NOENDBR
	.irp reg, r15, r14, r13, r12, rbp, rbx
	pop	%\reg
	.endr
	RET

	/* It may run on Linux's NMI stack, where it must push nothing. */
SYM_INNER_LABEL(entry_nmi, SYM_L_GLOBAL)
	ENDBR
	movb	$1, DATA(SAW_NMI)
	cmpb	$0, DATA(IS_LATE)
	je	3f
	cmpb	$0, DATA(IS_RUNNING)
	jne	.Lstubs + X86_TRAP_NMI * ENTRY_STUB_SIZE
3:	iretq

	.balign ENTRY_STUB_SIZE
SYM_INNER_LABEL(entry_stubs, SYM_L_GLOBAL)
.Lstubs:
	.set vector, 0
	.rept NUM_EXCEPTION_VECTORS
	ENDBR
	movb	$vector, DATA(VECTOR)
	jmp	.Lleave
	.set vector, vector + 1
	.org .Lstubs + vector * ENTRY_STUB_SIZE, 0xcc
	.endr
SYM_FUNC_END(entry_call)
STACK_FRAME_NON_STANDARD entry_call
