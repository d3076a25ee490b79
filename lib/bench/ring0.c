/* SPDX-License-Identifier: MIT */
#include "bench/ring0.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "bench/codegen.h"

#define DEVICE_PATH "/dev/" HWTALLY_BENCH_DEVICE

enum {
	PAGE_FAULT = 14
};

/* The other vectors are raised only by an int instruction, or by features that are switched off. */
static const char *const causes[] = {
	[0] = "made a division by zero or one that overflows (#DE); set the operands in the init",
	[1] = "ran into a debug trap (#DB)",
	[3] = "ran into a breakpoint (#BP)",
	[6] = "ran an illegal instruction (#UD): one that this CPU lacks, or a system call",
	[7] = "used registers that are switched off (#NM), such as AMX's",
	[12] = "used a bad address (#SS): its stack pointer or RBP is not canonical",
	[13] = "raised a general protection fault (#GP), as by an unknown MSR or a bad address",
	[16] = "raised an arithmetic exception (#MF) that it had unmasked",
	[19] = "raised an arithmetic exception (#XM) that it had unmasked",
};

static int explain_refusal(int number)
{
	switch (number) {
	case ENOENT:
	case ENODEV:
		return error_set(ENODEV, "--kernel needs the module hwtally_bench, which is not "
					 "loaded; as root, run modprobe hwtally_bench, or build it "
					 "with make module and insmod it");
	case EACCES:
	case EPERM:
		return error_set(EPERM, "--kernel needs the right to load modules (CAP_SYS_MODULE) "
					"and to open " DEVICE_PATH "; run as root");
	case EKEYREJECTED:
		return error_set(EPERM, "--kernel is refused, since this kernel is locked down or "
					"takes only signed modules; boot without Secure Boot, "
					"lockdown= and module.sig_enforce");
	case ENXIO:
		return error_set(ENXIO, "--kernel needs a second CPU online, from which to end an "
					"endless loop");
	default:
		return error_set(number, "cannot use " DEVICE_PATH ": %s", error_text(number));
	}
}

int ring0_open(void)
{
	int fd;

	if (ISA_NATIVE->elf_machine != EM_X86_64)
		return error_set(ENOTSUP, "--kernel is for x86-64 only; leave it out");
	fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	return fd < 0 ? explain_refusal(errno) : fd;
}

bool ring0_map(int device, void *start, size_t size, enum hwtally_bench_mapping mapping)
{
	return mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, device,
		    (off_t)mapping * getpagesize()) != MAP_FAILED;
}

struct ring0_outcome ring0_run(int device, const void *entry, uint32_t calls, uint32_t timeout_ms)
{
	struct ring0_outcome outcome = {
		.run = { (uintptr_t)entry, calls, .limit_ms = timeout_ms ?: UINT32_MAX },
	};

	if (ioctl(device, HWTALLY_BENCH_RUN, &outcome.run))
		outcome.err = -errno;
	return outcome;
}

int ring0_explain(const struct ring0_outcome *outcome)
{
	const struct hwtally_bench_run *run = &outcome->run;

	if (outcome->err)
		return explain_refusal(-outcome->err);
	if (run->vector == HWTALLY_BENCH_TIMED_OUT)
		return error_set(ETIMEDOUT,
				 "the snippet timed out after %g s in ring 0; look for an endless "
				 "loop, or raise --timeout and the module's parameter longest_ms",
				 run->limit_ms / 1000.0);
	if (run->vector == PAGE_FAULT)
		return error_set(
			EFAULT,
			"the snippet used a bad address, 0x%llx (#PF); its memory is around "
			"R14, RDI, RSI, RBP and RSP, and the kernel's is not mapped",
			run->fault_address);
	if (run->vector < ARRAY_SIZE(causes) && causes[run->vector])
		return error_set(EFAULT, "the snippet %s", causes[run->vector]);
	return error_set(EFAULT, "the snippet raised exception %llu", run->vector);
}
