/* SPDX-License-Identifier: MIT */
/* fragmented PROGRAM [ARGUMENT...]: runs it as if the module never found contiguous memory. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/bench_device.h"

/* Skips @rest instructions unless the low half of @field is @value. */
#define REQUIRE(field, value, rest)                                               \
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field)), \
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, rest)

int main(int argc, char **argv)
{
	struct sock_filter filter[] = {
		REQUIRE(nr, SYS_mmap, 5),
		REQUIRE(args[3], MAP_SHARED | MAP_FIXED, 3),
		REQUIRE(args[5], HWTALLY_BENCH_CONTIGUOUS_DATA * 4096, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOMEM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	if (argc < 2)
		errx(1, "name a program");
	if (!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
