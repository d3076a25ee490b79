/* SPDX-License-Identifier: MIT */
/*
 * region-loops STEP...: regions of a known length.
 *
 *	NUMBER	a region of that name around so many rounds of a loop of two instructions
 *	pairs	the region "pairs" around 1000 empty regions, "empty"
 *	sealed	the same, where any system call is fatal; then it exits at once
 */
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#include "loop.h"

enum {
	FAILED = 99,
	PAIRS = 1000
};

static void loop_in_region(const char *name)
{
	unsigned long rounds = strtoul(name, NULL, 10);
	int err = hwt_region_begin(name);

	loop(rounds);
	if (hwt_region_end(name) || err)
		errx(FAILED, "%s", hwt_error_message());
}

static void make_pairs(int count)
{
	hwt_region_begin("pairs");
	for (int i = 0; i < count; i++) {
		hwt_region_begin("empty");
		hwt_region_end("empty");
	}
	hwt_region_end("pairs");
}

static void seal(void)
{
	struct sock_filter only_exit[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	const struct sock_fprog program = { sizeof(only_exit) / sizeof(only_exit[0]), only_exit };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(FAILED, "seccomp");
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "pairs")) {
			make_pairs(PAIRS);
		} else if (!strcmp(argv[i], "sealed")) {
			make_pairs(1);
			seal();
			make_pairs(PAIRS);
			_exit(0);
		} else {
			loop_in_region(argv[i]);
		}
	}
	return 0;
}
