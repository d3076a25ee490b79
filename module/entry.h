/* SPDX-License-Identifier: MIT */
/* The page of code in entry.S and its page of data, which a snippet's address space maps too. */
#pragma once

#define ENTRY_STUB_SIZE 16

/* Offsets in struct entry_data. */
#define ENTRY_KERNEL_RSP 0
#define ENTRY_KERNEL_CR3 8
#define ENTRY_ROUTINE 16
#define ENTRY_CALLS_LEFT 24
#define ENTRY_VECTOR 25
#define ENTRY_IS_RUNNING 26
#define ENTRY_IS_LATE 27
#define ENTRY_SAW_NMI 28
#define ENTRY_GDT_POINTER 29
#define ENTRY_STACK_END 1024

#ifndef __ASSEMBLY__
#include <asm/desc.h>

/* What the CPU pushes for an exception. It is the end of an interrupt stack. */
struct interrupt_stack {
	u64 error_code;
	u64 rip;
	u64 cs;
	u64 rflags;
	u64 rsp;
	u64 ss;
} __aligned(16);

struct entry_data {
	u64 kernel_rsp;
	u64 kernel_cr3;
	u64 routine;
	u8 calls_left;
	u8 vector; /* of the exception that ended the run; otherwise it is left as it was */
	bool is_running;
	bool is_late; /* the next NMI ends the run */
	bool saw_nmi;
	struct desc_ptr gdt_pointer;
	/* The stack of the routine, until it loads its own. */
	u8 stack[ENTRY_STACK_END - ENTRY_GDT_POINTER - sizeof(struct desc_ptr)];

	struct interrupt_stack exception_stack;
	struct interrupt_stack nmi_stack;
	struct x86_hw_tss tss;
	gate_desc idt[NUM_EXCEPTION_VECTORS];
	struct {
		struct desc_struct of_linux[GDT_ENTRIES];
		tss_desc tss;
	} gdt;
} __aligned(PAGE_SIZE);

extern struct entry_data entry_data;

/*
 * Calls the routine on the page tables at @cr3. It returns however that ends, on Linux's page
 * tables but with a PCID of 0, and with DR7 and the flags cleared.
 */
void entry_call(unsigned long cr3);

/* The handlers of the NMI, and of the exceptions by their vectors. */
extern const char entry_nmi[];
extern const char entry_stubs[NUM_EXCEPTION_VECTORS][ENTRY_STUB_SIZE];
#endif
