// SPDX-License-Identifier: MIT
/*
 * Linux takes a fault in ring 0 on the stack that RSP points to, and treats it as its own bug. So a
 * routine runs under another IDT, whose handlers have stacks of their own and end the run. A timer
 * on another CPU ends an endless loop by an NMI, which neither cli nor hlt holds off.
 */
#include "run.h"

#include <asm/apic.h>
#include <asm/debugreg.h>
#include <asm/fpu/api.h>
#include <asm/fpu/xcr.h>
#include <asm/mce.h>
#include <asm/nmi.h>
#include <asm/trapnr.h>
#include <linux/cc_platform.h>
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>

#include "entry.h"

#define CR4_FRED BIT_ULL(32)
#define HIGHEST_PRIORITY 15UL

/* These bypass paravirtualisation, tracing and the pinning of CR0's and CR4's bits. */
#define read_register(name)                                        \
	({                                                         \
		unsigned long value;                               \
		asm volatile("mov %%" #name ", %0" : "=r"(value)); \
		value;                                             \
	})
#define write_register(name, value) asm volatile("mov %0, %%" #name : : "r"(value) : "memory")
#define load_task_register(selector) asm volatile("ltr %w0" : : "r"(selector) : "memory")

static_assert(offsetof(struct entry_data, kernel_cr3) == ENTRY_KERNEL_CR3 &&
	      offsetof(struct entry_data, routine) == ENTRY_ROUTINE &&
	      offsetof(struct entry_data, calls_left) == ENTRY_CALLS_LEFT &&
	      offsetof(struct entry_data, vector) == ENTRY_VECTOR &&
	      offsetof(struct entry_data, is_running) == ENTRY_IS_RUNNING &&
	      offsetof(struct entry_data, is_late) == ENTRY_IS_LATE &&
	      offsetof(struct entry_data, saw_nmi) == ENTRY_SAW_NMI &&
	      offsetof(struct entry_data, gdt_pointer) == ENTRY_GDT_POINTER &&
	      sizeof(struct entry_data) == PAGE_SIZE);

/* One run at a time, or two endless loops could each hold off the timer of the other. */
static DEFINE_MUTEX(run_lock);
struct entry_data entry_data;
static struct hrtimer limit_timer;
static int running_cpu = -1;

static void send_nmi(void)
{
	apic->send_IPI_mask(cpumask_of(running_cpu), NMI_VECTOR);
}

/* It repeats, since the first NMI may come before the routine has started. */
static enum hrtimer_restart end_late_run(struct hrtimer *timer)
{
	WRITE_ONCE(entry_data.is_late, true);
	send_nmi();
	hrtimer_forward_now(timer, ms_to_ktime(10));
	return HRTIMER_RESTART;
}

static void start_limit_timer(void *run)
{
	hrtimer_start(&limit_timer, ms_to_ktime(((struct hwtally_bench_run *)run)->limit_ms),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static bool has_sent_nmi(void)
{
	return READ_ONCE(entry_data.is_late) || READ_ONCE(entry_data.saw_nmi);
}

/* Linux would log an NMI of ours as one of unknown reason. */
static int claim_nmi(unsigned int type __always_unused, struct pt_regs *registers __always_unused)
{
	return smp_processor_id() == READ_ONCE(running_cpu) && has_sent_nmi() ? NMI_HANDLED
									      : NMI_DONE;
}

/* The tables are made anew for each run, since the last snippet could write to them. */
static void make_tables(void)
{
	struct entry_data *data = &entry_data;

	/* As in Linux's TSS, which is still loaded for a moment, the second stack is the NMI's. */
	data->tss = (struct x86_hw_tss){
		.ist = { (u64)(&data->exception_stack + 1), (u64)(&data->nmi_stack + 1) },
	};
	for (int vector = 0; vector < NUM_EXCEPTION_VECTORS; vector++) {
		const bool is_nmi = vector == X86_TRAP_NMI;

		pack_gate(&data->idt[vector], GATE_INTERRUPT,
			  (unsigned long)(is_nmi ? entry_nmi : entry_stubs[vector]), 0,
			  is_nmi ? 2 : 1, __KERNEL_CS);
	}
	data->gdt_pointer = (struct desc_ptr){ sizeof(data->gdt) - 1, (unsigned long)&data->gdt };
	memcpy(data->gdt.of_linux, get_current_gdt_rw(), sizeof(data->gdt.of_linux));
	/* ltr refuses a busy TSS, so Linux's is loaded again through this copy. */
	data->gdt.of_linux[GDT_ENTRY_TSS].type = DESC_TSS;
	set_tssldt_descriptor(&data->gdt.tss, (unsigned long)&data->tss, DESC_TSS,
			      sizeof(data->tss) - 1);
}

/* Nothing here may fault, or call what a tracer could patch, while Linux's IDT is away. */
static noinline notrace void run_isolated(unsigned long root)
{
	const struct desc_ptr idt = { sizeof(entry_data.idt) - 1, (unsigned long)entry_data.idt };
	const unsigned long cr0 = read_register(cr0);
	const unsigned long cr3 = read_register(cr3);
	const unsigned long cr4 = read_register(cr4);
	const u64 efer = __rdmsr(MSR_EFER);
	const u64 fs_base = __rdmsr(MSR_FS_BASE);
	const u64 gs_base = __rdmsr(MSR_GS_BASE);
	const u64 user_gs_base = __rdmsr(MSR_KERNEL_GS_BASE);
	struct desc_ptr linux_gdt;
	struct desc_ptr linux_idt;

	native_store_gdt(&linux_gdt);
	store_idt(&linux_idt);
	write_register(dr7, 0UL);
	native_load_gdt(&entry_data.gdt_pointer);
	native_load_idt(&idt);
	load_task_register(sizeof(entry_data.gdt.of_linux));
	/* Without PGE the kernel's pages leave the TLB. CET would refuse a snippet's jumps. */
	write_register(cr4, cr4 & ~(X86_CR4_PGE | X86_CR4_CET));
	native_wrmsrl(MSR_EFER, efer & ~EFER_SCE);

	entry_call(root);

	native_wrmsrl(MSR_EFER, efer);
	native_wrmsrl(MSR_FS_BASE, fs_base);
	native_wrmsrl(MSR_GS_BASE, gs_base);
	native_wrmsrl(MSR_KERNEL_GS_BASE, user_gs_base);
	write_register(cr0, cr0);
	write_register(cr4, cr4);
	write_register(cr3, cr3);
	load_task_register(GDT_ENTRY_TSS * sizeof(struct desc_struct));
	native_load_idt(&linux_idt);
	native_load_gdt(&linux_gdt);
}

static void collect_result(struct hwtally_bench_run *run)
{
	const struct entry_data *data = &entry_data;
	const struct interrupt_stack *stack =
		data->vector == X86_TRAP_NMI ? &data->nmi_stack : &data->exception_stack;

	run->vector = data->vector;
	run->instruction_address = data->vector == HWTALLY_BENCH_RETURNED ? 0 : stack->rip;
	run->fault_address = data->vector == X86_TRAP_PF ? read_register(cr2) : 0;
}

static void run_without_interrupts(struct snippet_space *space, struct hwtally_bench_run *run)
{
	const bool has_xcr0 = boot_cpu_has(X86_FEATURE_OSXSAVE);
	const u64 xcr0 = has_xcr0 ? xgetbv(XCR_XFEATURE_ENABLED_MASK) : 0;
	const unsigned long priority = read_register(cr8);

	entry_data.routine = run->entry;
	entry_data.calls_left = run->calls;
	entry_data.vector = HWTALLY_BENCH_RETURNED;
	make_tables();
	/* The APIC then keeps interrupts to itself, even if the snippet runs sti. */
	write_register(cr8, HIGHEST_PRIORITY);
	local_irq_disable();
	run_isolated(__sme_pa(space->root));
	collect_result(run);
	hw_breakpoint_restore();
	if (has_xcr0 && xgetbv(XCR_XFEATURE_ENABLED_MASK) != xcr0)
		xsetbv(XCR_XFEATURE_ENABLED_MASK, xcr0);
	/* Linux must see a real machine check, and the NMIs that were meant for perf. */
	if (run->vector == X86_TRAP_MC && __rdmsr(MSR_IA32_MCG_STATUS) & MCG_STATUS_MCIP)
		asm volatile("int %0" : : "i"(X86_TRAP_MC));
	if (entry_data.saw_nmi)
		send_nmi();
	write_register(cr8, priority);
	local_irq_enable();
}

/* Another core if there is one, since an SMT sibling would disturb the run. */
static unsigned int choose_timer_cpu(unsigned int cpu)
{
	unsigned int other;

	for_each_online_cpu(other) {
		if (!cpumask_test_cpu(other, topology_sibling_cpumask(cpu)))
			return other;
	}
	return cpumask_any_but(cpu_online_mask, cpu);
}

static int run_with_limit(struct snippet_space *space, struct hwtally_bench_run *run)
{
	int err;

	/* It saves the caller's vector registers, and disables preemption. */
	kernel_fpu_begin_mask(KFPU_387 | KFPU_MXCSR);
	WRITE_ONCE(running_cpu, smp_processor_id());
	err = smp_call_function_single(choose_timer_cpu(running_cpu), start_limit_timer, run, true);
	if (!err)
		run_without_interrupts(space, run);
	hrtimer_cancel(&limit_timer);
	/* An NMI that is on its way must still be claimed. */
	if (has_sent_nmi())
		udelay(100);
	entry_data.is_late = entry_data.saw_nmi = false;
	kernel_fpu_end();
	return err;
}

int run_routine(struct snippet_space *space, struct hwtally_bench_run *run)
{
	int err = mutex_lock_killable(&run_lock);

	if (err)
		return err;
	cpus_read_lock();
	mutex_lock(&space->lock);
	err = snippet_space_has_code(space, run->entry) ? run_with_limit(space, run) : -EFAULT;
	mutex_unlock(&space->lock);
	cpus_read_unlock();
	mutex_unlock(&run_lock);
	return err;
}

int run_init(void)
{
	if (read_register(cr4) & CR4_FRED || boot_cpu_has(X86_FEATURE_XENPV) ||
	    cc_platform_has(CC_ATTR_GUEST_MEM_ENCRYPT)) {
		pr_err(KBUILD_MODNAME
		       ": cannot run with FRED, under Xen PV or in an encrypted guest\n");
		return -ENODEV;
	}
	hrtimer_init(&limit_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	limit_timer.function = end_late_run;
	return register_nmi_handler(NMI_LOCAL, claim_nmi, 0, KBUILD_MODNAME);
}

void run_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
