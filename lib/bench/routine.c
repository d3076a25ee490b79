/* SPDX-License-Identifier: MIT */
#include "bench/routine.h"

#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/error.h"
#include "frame/reading.h"
#include "kernel/affinity.h"
#include "kernel/perf.h"

#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)

enum {
	/* A signal's frame holds all the vector and matrix registers. */
	HANDLER_STACK_SIZE = 1 << 18
};

/* For the handler. They are only ever set in a child. */
static struct crash *crash_record;
static const struct snippet_memory *watched_memory;
static void (*volatile end_process)(int);

static ALWAYS_INLINE uintptr_t program_counter(const ucontext_t *context)
{
#ifdef __aarch64__
	return context->uc_mcontext.pc;
#else
	return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#endif
}

/* The thread pointer may be anything here, which rules out libc and the dynamic linker. */
__attribute__((no_stack_protector, no_sanitize("address", "thread", "undefined"))) static void
record_crash(int signal, siginfo_t *info, void *context)
{
	const struct routine *routine = watched_memory->running;
	volatile struct crash *crash = crash_record;

	if (routine) {
		const size_t at = program_counter(context) - (uintptr_t)routine->text;
		/* A forked copy lacks the text, and faults on fetching it. */
		const bool is_fetch = (uintptr_t)info->si_addr == program_counter(context);
		/* x86 reports a trap after its instruction. */
		const bool is_past = signal == SIGTRAP && ISA_NATIVE->unit == 1;

		if (signal == SIGSEGV && is_fetch && at < routine->size)
			signal = SIGCHLD;
		for (size_t i = 0; signal == SIGSEGV && at < routine->size &&
				   i < routine->size - at && i < sizeof(crash->instruction);
		     i++)
			crash->instruction[i] = routine->text[at + i];
		if (!crash->signal)
			crash->location = routine_map_find(&routine->map, at - is_past);
	}
	if (!crash->signal) {
		crash->signal = signal;
		crash->code = info->si_code;
		crash->address = (uintptr_t)info->si_addr;
	}
	end_process(1);
}

int crash_watch(struct crash *crash, const struct snippet_memory *memory)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGCHLD };
	/* As a static array it would spread the command's few variables over more pages. */
	void *room = mmap(NULL, HANDLER_STACK_SIZE, PROT_READ | PROT_WRITE, PRIVATE, -1, 0);
	const stack_t stack = { .ss_sp = room, .ss_size = HANDLER_STACK_SIZE };
	struct sigaction action = { .sa_sigaction = record_crash,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };

	crash_record = crash;
	watched_memory = memory;
	end_process = _exit;
	if (room == MAP_FAILED || sigaltstack(&stack, NULL))
		return error_from_errno("cannot prepare for a crash of the snippet");
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
	return 0;
}

void crash_if_forked(void)
{
	if (crash_record &&
	    (getpid() != watched_memory->pid || waitpid(-1, NULL, WNOHANG | __WALL) >= 0)) {
		crash_record->signal = SIGCHLD;
		_exit(1);
	}
}

/* x86 raises the same fault for these as for an address that is not canonical. */
static bool is_privileged(const uint8_t instruction[16])
{
	static const char prefixes[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3";
	/* ins, outs, int, in, out, hlt, cli, sti */
	static const char plain[] =
		"\x6c\x6d\x6e\x6f\xcd\xe4\xe5\xe6\xe7\xec\xed\xee\xef\xf4\xfa\xfb";
	/* After 0F: system tables, caches, control and debug registers, MSRs and counters */
	static const char escaped[] =
		"\x00\x01\x06\x07\x08\x09\x20\x21\x22\x23\x30\x31\x32\x33\x35";
	const uint8_t *at = instruction;

	while (at < instruction + 13 &&
	       (*at >> 4 == 4 || memchr(prefixes, *at, sizeof(prefixes) - 1)))
		at++;
	if (*at != 0x0f)
		return memchr(plain, *at, sizeof(plain) - 1);
	return memchr(escaped, at[1], sizeof(escaped) - 1) ||
	       (at[1] == 0x38 && at[2] == 0x82); /* invpcid */
}

static int explain_access(const struct crash *crash)
{
	const char *name = crash->signal == SIGBUS ? "SIGBUS" : "SIGSEGV";

	if (crash->code == SI_KERNEL && is_privileged(crash->instruction))
		return error_set(EFAULT,
				 "the snippet ran a privileged instruction (SIGSEGV); "
				 "it runs in user mode, so leave that out, or give --kernel");
	if (crash->code == SI_KERNEL || (crash->signal == SIGBUS && crash->code == BUS_ADRALN))
		return error_set(EFAULT,
				 "the snippet used a bad address (%s): one that is misaligned for "
				 "its instruction, or not canonical",
				 name);
	return error_set(EFAULT,
			 "the snippet used a bad address, 0x%" PRIx64 " (%s); its memory is around "
			 "%s, and other registers start at 0",
			 crash->address, name,
			 ISA_NATIVE->elf_machine == EM_AARCH64 ? "X14, X0, X1, X29 and SP"
							       : "R14, RDI, RSI, RBP and RSP");
}

static int explain_signal(const struct crash *crash)
{
	/* A code of 0 or less means that the signal was sent, or that the handler was gone. */
	if ((crash->signal == SIGSEGV || crash->signal == SIGBUS) && crash->code > 0)
		return explain_access(crash);
	switch (crash->signal) {
	case SIGCHLD:
		return error_set(EFAULT, "the snippet forked; only one process can be measured");
	case SIGILL:
		return error_set(EFAULT,
				 "the snippet ran an illegal instruction (SIGILL): one that "
				 "this CPU lacks, or a privileged one");
	case SIGFPE:
		return error_set(EFAULT,
				 "the snippet raised an arithmetic exception (SIGFPE), as by "
				 "a division by zero; set the operands in the init code");
	case SIGTRAP:
		return error_set(EFAULT, "the snippet ran into a breakpoint or trap (SIGTRAP)");
	default:
		return error_set(EFAULT, "the snippet was killed by signal %d (%s)", crash->signal,
				 strsignal(crash->signal));
	}
}

int crash_explain(const struct crash *crash, int status)
{
	if (crash->is_in_ring_0)
		return ring0_explain(&crash->outcome);
	if (crash->signal)
		return explain_signal(crash);
	if (status == -1)
		return error_set(EFAULT, "the snippet ended its process; it must run to its end");
	if (WIFSIGNALED(status))
		return explain_signal(&(struct crash){ .signal = WTERMSIG(status) });
	return error_set(EFAULT, "the snippet exited with status %d; it must run to its end",
			 WEXITSTATUS(status));
}

static int install(struct routine *routine, const struct text *code)
{
	uint8_t *data =
		mmap(NULL, DATA_DISTANCE + code->length, PROT_READ | PROT_WRITE, PRIVATE, -1, 0);
	const int device = routine->memory->device;
	char *text;

	if (data != MAP_FAILED) {
		routine->text = data + DATA_DISTANCE;
		routine->size = code->length;
	}
	if (!routine->text ||
	    (device >= 0 && !(ring0_map(device, data, DATA_DISTANCE, HWTALLY_BENCH_DATA) &&
			      ring0_map(device, routine->text, routine->size, HWTALLY_BENCH_CODE))))
		return error_from_errno("cannot get memory for the snippet's code");
	text = memcpy(routine->text, code->bytes, code->length);
	if (device >= 0)
		return 0;
	__builtin___clear_cache(text, text + code->length);
	/* Otherwise 1000 copies of a fork would make 2^1000 processes. */
	madvise(text, code->length, MADV_DONTFORK);
	if (mprotect(text, code->length, PROT_READ | PROT_EXEC))
		return error_from_errno("cannot make the snippet's code executable");
	return 0;
}

int routine_build(struct routine *routine, struct snippet_memory *memory,
		  const struct routine_shape *shape, const struct counter_reads *reads)
{
	static const struct counter_reads ticks = { .items = { { .kind = READ_TICKS } },
						    .count = 1 };
	struct routine_shape placed = *shape;
	struct text code;
	int err;

	*routine = (struct routine){ .memory = memory,
				     .loops = shape->loops,
				     .reads = reads ? *reads : ticks };
	placed.is_in_ring_0 = is_in_ring_0(memory);
	err = generate(ISA_NATIVE, &placed, &routine->reads, memory->areas, &code, &routine->map);
	if (!err)
		err = install(routine, &code);
	if (err)
		routine_free(routine);
	text_free(&code);
	return err;
}

/* Ring 0 makes no system call, so such reads are made around its whole run. */
static void read_by_syscall(const struct counter_reads *reads, bool starts, uint64_t *sums)
{
	for (size_t i = 0; i < reads->count; i++) {
		struct count count;

		if (reads->items[i].kind == READ_SYSCALL &&
		    perf_read(reads->items[i].fd, &count, sizeof(count)) == sizeof(count))
			sums[i] += starts ? -count.raw : count.raw;
	}
}

static const uint64_t *run_in_ring_0(const struct routine *routine, struct routine_data *data)
{
	const struct snippet_memory *memory = routine->memory;
	/* Reads around the run would count the discarded one too. */
	const bool warms = memory->warms_each_run && !reads_call_kernel(&routine->reads);
	uint64_t outer_sums[MOST_READS] = { 0 };
	struct ring0_outcome outcome;

	data->loops = routine->loops;
	read_by_syscall(&routine->reads, true, outer_sums);
	outcome = ring0_run(memory->device, routine->text, warms ? 2 : 1, memory->timeout_ms);
	read_by_syscall(&routine->reads, false, outer_sums);
	if (!ring0_has_returned(&outcome)) {
		const size_t at = outcome.run.instruction_address - (uintptr_t)routine->text;

		*crash_record = (struct crash){
			.location = routine_map_find(&routine->map, at - ring0_is_trap(&outcome)),
			.is_in_ring_0 = true,
			.outcome = outcome,
		};
		_exit(1);
	}
	for (size_t i = 0; i < routine->reads.count; i++)
		data->sums[i] += outer_sums[i];
	return data->sums;
}

const uint64_t *routine_run(const struct routine *routine)
{
	struct routine_data *data = (void *)(routine->text - DATA_DISTANCE);
	void (*run)(void);

	if (is_in_ring_0(routine->memory))
		return run_in_ring_0(routine, data);
	memcpy(&run, &routine->text, sizeof(run));
	memset(data->sums, 0, sizeof(data->sums));
	data->loops_left = routine->loops;
	routine->memory->running = routine;
	run();
	routine->memory->running = NULL;
	if (!data->has_run)
		crash_if_forked();
	data->has_run = true;
	return data->sums;
}

int routine_probe_msr(struct snippet_memory *memory, uint32_t address, bool *is_readable)
{
	const struct counter_reads reads = { { { READ_RDMSR, -1, address } }, 1 };
	struct routine routine;
	const int err = routine_build(&routine, memory, &(struct routine_shape){ 0 }, &reads);

	if (!err) {
		const struct ring0_outcome outcome = ring0_run(memory->device, routine.text, 1, 0);

		/* A refusal is left for the next run to report. */
		*is_readable = outcome.err || ring0_has_returned(&outcome);
	}
	routine_free(&routine);
	return err;
}

void routine_free(struct routine *routine)
{
	if (routine->text)
		munmap(routine->text - DATA_DISTANCE, DATA_DISTANCE + routine->size);
	routine->text = NULL;
}

int pin_to_cpu(int cpu)
{
	struct cpuset one = { 0 };
	int err = cpuset_add(&one, cpu);

	if (!err && affinity_set(&one))
		err = error_set(EINVAL,
				"cannot run on CPU %d: it is absent, offline or outside "
				"this process's cpuset; choose another",
				cpu);
	cpuset_free(&one);
	return err;
}
