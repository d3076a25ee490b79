/* SPDX-License-Identifier: MIT */
#include "bench/crash.h"

#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/error.h"
#include "bench/routine.h"

enum {
	/* A signal's frame holds all the vector and matrix registers. */
	HANDLER_STACK_SIZE = 1 << 18
};

/* For the handler. They are only ever set in a child. */
static struct crash *noted;
static const struct stage *watched;
static void (*volatile end_process)(int);

static inline __attribute__((always_inline)) uintptr_t program_counter(const ucontext_t *context)
{
#ifdef __aarch64__
	return context->uc_mcontext.pc;
#else
	return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#endif
}

/* The thread pointer may be anything here, which rules out libc and the dynamic linker. */
__attribute__((no_stack_protector, no_sanitize("address", "thread", "undefined"))) static void
note(int signal, siginfo_t *info, void *context)
{
	const struct routine *routine = watched->running;
	volatile struct crash *crash = noted;

	if (routine) {
		const size_t at = program_counter(context) - (uintptr_t)routine->text;
		/* A forked copy lacks the text, and faults on fetching it. */
		const bool is_fetch = (uintptr_t)info->si_addr == program_counter(context);

		if (signal == SIGSEGV && is_fetch && at < routine->size)
			signal = SIGCHLD;
		for (size_t i = 0; signal == SIGSEGV && at < routine->size &&
				   i < routine->size - at && i < sizeof(crash->instruction);
		     i++)
			crash->instruction[i] = routine->text[at + i];
	}
	if (!crash->signal) {
		crash->signal = signal;
		crash->code = info->si_code;
		crash->address = (uintptr_t)info->si_addr;
	}
	end_process(1);
}

int crash_watch(struct crash *crash, const struct stage *stage)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGCHLD };
	static char room[HANDLER_STACK_SIZE];
	const stack_t stack = { .ss_sp = room, .ss_size = sizeof(room) };
	struct sigaction action = { .sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	noted = crash;
	watched = stage;
	end_process = _exit;
	if (sigaltstack(&stack, NULL))
		return error_from_errno("cannot prepare for a crash of the snippet");
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
	return 0;
}

void crash_if_forked(void)
{
	if (noted && (getpid() != watched->pid || waitpid(-1, NULL, WNOHANG | __WALL) >= 0)) {
		noted->signal = SIGCHLD;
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
		return error_set(EFAULT, "the snippet ran a privileged instruction (SIGSEGV); "
					 "it runs in user mode, so leave that out");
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
	if (crash->signal)
		return explain_signal(crash);
	if (status == -1)
		return error_set(EFAULT, "the snippet ended its process; it must run to its end");
	if (WIFSIGNALED(status))
		return explain_signal(&(struct crash){ .signal = WTERMSIG(status) });
	return error_set(EFAULT, "the snippet exited with status %d; it must run to its end",
			 WEXITSTATUS(status));
}
