/* SPDX-License-Identifier: MIT */
/*
 * bad-snippets SEED COUNT: runs seeded snippets in ring 0. Each ruins some of the CPU's state, and
 * then faults in a known way or runs random bytes. Between them, a good one must count rightly.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hwtally/bench.h>

#include "base/text.h"

enum {
	RANDOM_BYTES = 24,
	GOOD_EVERY = 10,
};

struct bytes {
	const char *start;
	size_t size;
};

#define BYTES(literal)                       \
	{                                    \
		literal, sizeof(literal) - 1 \
	}

static const struct bytes ruins[] = {
	BYTES("\x31\xe4"), /* xor esp, esp */
	BYTES("\x48\x0f\xba\xfc\x3e"), /* btc rsp, 62 */
	BYTES("\x48\xc7\xc4\0\0\0\x81"), /* mov rsp, 0xffffffff81000000 */
	BYTES("\xfd"), /* std */
	BYTES("\xfb"), /* sti */
	BYTES("\x0f\x01\xcb"), /* stac */
	BYTES("\x0f\x01\xf8"), /* swapgs */
	BYTES("\x31\xc0\x8e\xe8\x8e\xe0\x8e\xd0"), /* 0 to GS, FS and SS */
	BYTES("\x0f\x20\xc0\x0c\x08\x0f\x22\xc0"), /* set CR0.TS */
	BYTES("\x0f\x20\xc0\x0f\xba\xf0\x10\x0f\x22\xc0"), /* clear CR0.WP */
	BYTES("\x0f\x20\xe0\x0f\xba\xf0\x14\x0f\x22\xe0"), /* clear CR4.SMEP */
	BYTES("\xb8\x01\0\x01\0\x0f\x23\xf8"), /* enable a watchpoint in DR7 */
	BYTES("\xb9\x01\x01\0\xc0\x0f\x32\x31\xd2\x0f\x30"), /* ruin GS_BASE by wrmsr */
	BYTES("\xcd\x02"), /* int 2 */
};

static const struct {
	struct bytes code;
	const char *cause;
} endings[] = {
	{ BYTES("\x0f\x0b"), "illegal instruction (#UD)" },
	{ BYTES("\x0f\x05"), "a system call" },
	{ BYTES("\x31\xc9\xf7\xf1"), "division by zero" },
	{ BYTES("\x89\x04\x25\x08\0\0\0"), "bad address, 0x8 (#PF)" },
	{ BYTES("\x89\x04\x25\0\0\0\x81"), "bad address, 0xffffffff81000000 (#PF)" },
	{ BYTES("\x41\x89\x86\0\0\x08\0"), "bad address, 0x2000080000 (#PF)" },
	{ BYTES("\x31\xe4\x50"), "bad address, 0xfffffffffffffff8 (#PF)" }, /* push */
	{ BYTES("\x31\xc0\xff\xe0"), "bad address, 0x0 (#PF)" }, /* jmp rax */
	{ BYTES("\x41\xff\xe6"), "bad address, 0x2000000000 (#PF)" }, /* jmp r14 */
	{ BYTES("\x49\x0f\xba\xfe\x3e\x41\x8b\x06"), "or a bad address" },
	{ BYTES("\xcd\x80"), "general protection fault (#GP)" },
	{ BYTES("\xcd\x08"), "exception 8" },
	{ BYTES("\xcd\x12"), "exception 18" },
	{ BYTES("\xcc"), "breakpoint (#BP)" },
	{ BYTES("\xf4"), "timed out" }, /* hlt */
	{ BYTES("\xfa\xeb\xfe"), "timed out" }, /* cli; jmp . */
};

/* Without out and the escape 0F, no bytes are among those that the manual says can do harm. */
static void add_random_bytes(struct text *code)
{
	for (size_t added = 0; added < RANDOM_BYTES;) {
		const char byte = (char)random();

		if (!byte || !strchr("\x0f\x6e\x6f\xe6\xe7\xee\xef", byte)) {
			text_add_char(code, byte);
			added++;
		}
	}
}

static int run(struct hwt_bench *bench, const char *code, size_t size,
	       const struct hwt_frame **frame)
{
	if (hwt_bench_set_code(bench, HWT_BENCH_CODE, HWT_BENCH_BYTES, code, size))
		errx(1, "%s", hwt_error_message());
	return hwt_bench_run(bench, frame);
}

static void run_bad(struct hwt_bench *bench, long number)
{
	const size_t ending = (size_t)random() % (ARRAY_SIZE(endings) * 3 / 2);
	const char *cause = ending < ARRAY_SIZE(endings) ? endings[ending].cause : NULL;
	const struct hwt_frame *frame;
	struct text code = { 0 };
	int result;

	for (long left = random() % 4; left; left--) {
		const struct bytes *ruin = &ruins[(size_t)random() % ARRAY_SIZE(ruins)];

		text_add_bytes(&code, ruin->start, ruin->size);
	}
	if (cause)
		text_add_bytes(&code, endings[ending].code.start, endings[ending].code.size);
	else
		add_random_bytes(&code);
	result = run(bench, code.bytes, code.length, &frame);
	if ((result && result != -EFAULT && result != -ETIMEDOUT) ||
	    (cause && (!result || !strstr(hwt_error_message(), cause))))
		errx(1, "snippet %ld gave %d, not '%s': %s", number, result, cause ?: "a fault",
		     hwt_error_message());
	text_free(&code);
}

static void run_good(struct hwt_bench *bench, long number)
{
	const struct hwt_frame *frame;
	double value = 0;

	/* wbinvd; mov rax, cr3 */
	if (run(bench, "\x0f\x09\x0f\x20\xd8", 5, &frame) ||
	    hwt_reading_value(hwt_frame_reading(frame, 0), &value) || value != 2)
		errx(1, "after snippet %ld, 2 instructions read %g: %s", number, value,
		     hwt_error_message());
}

int main(int argc, char **argv)
{
	struct hwt_bench *bench;
	long count;

	if (argc != 3)
		errx(1, "give a seed and a count");
	srandom((unsigned int)strtoul(argv[1], NULL, 10));
	count = strtol(argv[2], NULL, 10);
	if (hwt_bench_new(&bench) || hwt_bench_set_number(bench, HWT_BENCH_RING_0, 1) ||
	    hwt_bench_set_number(bench, HWT_BENCH_UNROLL_COUNT, 1) ||
	    hwt_bench_set_number(bench, HWT_BENCH_MEASUREMENTS, 1) ||
	    hwt_bench_set_text(bench, HWT_BENCH_CONFIG, "C0.00 instructions"))
		errx(1, "%s", hwt_error_message());
	for (long i = 1; i <= count; i++) {
		run_bad(bench, i);
		if (i % GOOD_EVERY == 0)
			run_good(bench, i);
	}
	hwt_bench_free(bench);
	printf("survived %ld\n", count);
	return 0;
}
