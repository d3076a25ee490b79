/* SPDX-License-Identifier: MIT */
/* Snippets of x86-64 with exact answers, and snippets that misbehave. The guest has arm64's. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "frame/frame.h"
#include "unit.h"

#define PAUSE ".quad 0xF0B513B1C2813F04;"
#define RESUME ".quad 0xE0B513B1C2813F04;"
#define STORE "mov [rbx], rax;"

static struct hwt_bench *bench;
static struct hwt_events *events;
static const struct hwt_frame *frame;
/* The child has them at the same addresses. */
static uint64_t watched_memory[6];

static void set_code(enum hwt_bench_piece piece, const char *text)
{
	assert_ok(hwt_bench_set_code(bench, piece, HWT_BENCH_ASSEMBLY, text, strlen(text)));
}

static void set(enum hwt_bench_number which, int64_t value)
{
	assert_ok(hwt_bench_set_number(bench, which, value));
}

static int open_bench(void **state UNUSED)
{
	if (hwt_bench_new(&bench) || hwt_events_new(NULL, &events))
		return -1;
	hwt_bench_set_events(bench, events);
	return hwt_bench_set_number(bench, HWT_BENCH_UNROLL_COUNT, 4);
}

static int close_bench(void **state UNUSED)
{
	hwt_bench_free(bench);
	hwt_events_free(events);
	return 0;
}

static int run(const char *code)
{
#ifndef __x86_64__
	print_message("the snippets are for x86-64\n");
	skip();
#endif
	if (!hwt_events_size(events))
		assert_ok(hwt_events_add(events, "page-faults"));
	set_code(HWT_BENCH_CODE, code);
	return hwt_bench_run(bench, &frame);
}

static double value_at(size_t position)
{
	const struct hwt_reading *reading = hwt_frame_reading(frame, position);

	if (reading->status == HWT_STATUS_DENIED || reading->status == HWT_STATUS_UNSUPPORTED) {
		print_message("%s: %s\n", reading->name, reading->reason);
		skip();
	}
	assert_int_equal(reading->status, HWT_STATUS_OK);
	return reading->value;
}

static void expect(const char *code, double wanted)
{
	assert_ok(run(code));
	assert_near(value_at(0), wanted, 0);
}

static void expect_failure(const char *code, int err, const char *cause)
{
	assert_int_equal(run(code), err);
	assert_contains(hwt_error_message(), cause);
	assert_null(frame);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

/* Counts the stores to each of @count words, and points RBX to the first. */
static void watch(size_t count)
{
	char text[64];

	for (size_t i = 0; i < count; i++) {
		snprintf(text, sizeof(text), "mem:%p/8:w", (void *)&watched_memory[i]);
		assert_ok(hwt_events_add(events, text));
	}
	snprintf(text, sizeof(text), "mov rbx, %p", (void *)watched_memory);
	set_code(HWT_BENCH_INIT, text);
}

TEST(stores_are_counted_exactly_in_every_mode)
{
	static const enum hwt_bench_number modes[] = {
		HWT_BENCH_BASIC_MODE, HWT_BENCH_NO_MEM,		  HWT_BENCH_DRAIN_FRONT_END,
		HWT_BENCH_LOOP_COUNT, HWT_BENCH_ALIGNMENT_OFFSET,
	};

	watch(1);
	set(HWT_BENCH_MEASUREMENTS, 1);
	set(HWT_BENCH_WARM_UP_COUNT, 0);
	set_code(HWT_BENCH_LATE_INIT, STORE);
	for (unsigned int mix = 0; mix < 1U << ARRAY_SIZE(modes); mix++) {
		for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
			set(modes[i], (mix >> i & 1) * (i < 3 ? 1L : 3L));
		expect(STORE PAUSE STORE RESUME "jmp 1f;" STORE "1:" STORE, 2);
	}
	set(HWT_BENCH_NO_NORMALIZATION, 1);
	expect(STORE, 4 * 3);
	expect("\xef\xbb\xbf# a\r" STORE "\r\n\n" STORE, 2 * 4 * 3);
	expect("", 0);
}

TEST(more_breakpoints_than_registers_get_rounds)
{
	watch(ARRAY_SIZE(watched_memory));
	assert_ok(run("1*|mov [rbx], rax|; 2*|mov [rbx+8], rax|; 3*|mov [rbx+16], rax|;"
		      "4*|mov [rbx+24], rax|; 5*|mov [rbx+32], rax|; 6*|mov [rbx+40], rax|"));
	for (size_t i = 0; i < ARRAY_SIZE(watched_memory); i++)
		assert_near(value_at(i), (double)i + 1, 0);
}

TEST(page_faults_are_exact)
{
	expect("mov [r14+4096], rax; push rax; mov rcx, [rsi-8]; add r14, 8192", 0);
	/* madvise(MADV_DONTNEED), and touch the page again */
	expect("mov eax, 28; mov esi, 4096; mov edx, 4; syscall; mov [rdi], rax", 1);
}

TEST(registers_and_flags_are_as_promised)
{
	static const char check[] =
		"jnc 2f; cmp rax, 1; jne 2f; cmp rcx, 2; jne 2f; cmp rdx, 3; jne 2f;"
		"cmp r11, 4; jne 2f; cmp qword ptr [r14], 1; jne 2f;"
		".irp r, rbx,r8,r9,r10,r12,r13,r15; test \\r, \\r; jnz 2f; .endr;"
		".irp r, rdi,rsi,rbp,rsp; cmp qword ptr [\\r], 0; jne 2f;"
		"cmp qword ptr [\\r-0x80000], 0; jne 2f; cmp qword ptr [\\r+0x7fff8], 0; jne 2f; "
		".endr;"
		"stc; jmp 1f; 2: ud2";

	set_code(HWT_BENCH_ONE_TIME_INIT, "inc qword ptr [r14]; mov ebx, 9");
	set_code(HWT_BENCH_INIT, "mov eax, 1; mov ecx, 2; mov edx, 3; mov r11d, 4; stc");
	assert_ok(run(check));
}

TEST(the_addresses_are_known_before_the_run)
{
	static const char names[][4] = { "r14", "RDI", "rsi", "rbp", "rsp" };
	uint64_t address = 0;
	char code[128];

	for (size_t i = 0; i < 2 * ARRAY_SIZE(names); i++) {
		set(HWT_BENCH_MEMORY_SIZE, i % 2 ? 5 << 20 : 0);
#ifdef __x86_64__
		assert_ok(hwt_bench_get_address(bench, names[i / 2], &address));
#endif
		snprintf(code, sizeof(code), "mov rax, %#" PRIx64 "; cmp rax, %s; je 1f; ud2",
			 address, names[i / 2]);
		assert_ok(run(code));
	}
	assert_int_equal(hwt_bench_get_address(bench, "rax", &address), -EINVAL);
	assert_contains(hwt_error_message(), "name R14, RDI");
}

TEST(the_machine_code_of_a_piece_can_be_had)
{
	const void *bytes;
	size_t size;

	set_code(HWT_BENCH_INIT, "2*|.long 0x04030201|");
	assert_ok(hwt_bench_get_code(bench, HWT_BENCH_INIT, &bytes, &size));
	assert_int_equal(size, 8);
	assert_memory_equal(bytes, "\1\2\3\4\1\2\3\4", 8);
	set_code(HWT_BENCH_LATE_INIT, "frobnicate");
	assert_int_equal(hwt_bench_get_code(bench, HWT_BENCH_LATE_INIT, &bytes, &size), -ENOEXEC);
	assert_contains(hwt_error_message(), "cannot assemble the late init code: line 1");
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(r14_can_be_the_start_of_its_area)
{
	set(HWT_BENCH_MEMORY_FROM_START, 1);
	expect("mov [r14], al; mov [r14 + 0xfffff], al", 0);
	expect_failure("mov al, [r14 + 0x100000]", -EFAULT, "bad address");
	set(HWT_BENCH_MEMORY_SIZE, 6 << 20);
	expect("mov [r14], al; mov [r14 + 0x5fffff], al", 0);
	expect_failure("mov al, [r14 - 1]", -EFAULT, "bad address");
}

TEST(a_crash_names_its_instruction)
{
	static const struct {
		const char *code;
		const char *place;
	} cases[] = {
		{ "nop; nop; ud2", "at byte 2 of the code: ud2" },
		{ "3*||5|; jmp 1f; ud2\n1: div ecx; ud2", "at byte 19 of the code: 1:div ecx" },
		{ ".rept 2; nop; .endr; .rept 2; nop; hlt; .endr", "at byte 3 of the code: hlt" },
		{ "mov al, ';'; int3; nop", "at byte 2 of the code: int3" },
		{ PAUSE "nop;" RESUME "mov rax, [rax]", "at byte 17 of the code: mov rax,[rax]" },
		{ "inc eax; cmp eax, 3; jne 1f; ud2; 1: nop", "at byte 7 of the code: ud2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_failure(cases[i].code, -EFAULT, cases[i].place);
	set_code(HWT_BENCH_LATE_INIT, "nop; hlt");
	expect_failure("nop", -EFAULT, "at byte 1 of the late init code: hlt");
	assert_ok(hwt_bench_set_code(bench, HWT_BENCH_ONE_TIME_INIT, HWT_BENCH_BYTES,
				     "\x90\x0f\x0b", 3));
	expect_failure("nop", -EFAULT, "at byte 1 of the one-time init code: 0f 0b");
}

/* The one-time init links 4096 lines into a ring, and each run counts its visits to the first. */
TEST(a_pointer_chase_in_an_enlarged_area_goes_on_from_run_to_run)
{
	static const char chase[] = "mov rax, [rax]; cmp rax, r14; jne 1f; " STORE "1:";
	char init[64];

	watch(1);
	snprintf(init, sizeof(init), "mov rbx, %p; mov rax, r14", (void *)watched_memory);
	set_code(HWT_BENCH_INIT, init);
	set_code(HWT_BENCH_ONE_TIME_INIT, "mov rax, r14; mov ecx, 4095; 2: lea rdx, [rax + 64];"
					  "mov [rax], rdx; mov rax, rdx; loop 2b; mov [rax], r14");
	set(HWT_BENCH_UNROLL_COUNT, -1);
	set(HWT_BENCH_AGGREGATE, HWT_BENCH_MAX);
	set(HWT_BENCH_RANGE, 1);
	expect(chase, 0);
	assert_near(frame->readings.items->high, 0, 0);

	set(HWT_BENCH_MEMORY_SIZE, 4 << 20);
	assert_ok(run(chase));
	assert_near(frame->readings.items->high, 0.001, 0);
	assert_non_null(remarks_find(&frame->remarks, "registers_kept"));

	/* A walk that only the init keeps within the area is measured as it was written. */
	expect(STORE "mov rdx, [rax]; add rax, 512", 1);
	assert_int_equal(frame->remarks.count, 0);
	set(HWT_BENCH_KEEP_REGISTERS, 1);
	expect_failure("mov rdx, [rax]; add rax, 512", -EFAULT, "bad address");
	set(HWT_BENCH_KEEP_REGISTERS, 0);
	assert_ok(run(chase));
	assert_near(frame->readings.items->high, 0, 0);
}

TEST(runs_are_as_many_as_asked_for)
{
	/* The last of 3 + 2 * (2 + 4) runs is the only one with a store, if there is no later one.
	 */
	watch(1);
	set(HWT_BENCH_INITIAL_WARM_UP_COUNT, 3);
	set(HWT_BENCH_WARM_UP_COUNT, 2);
	set(HWT_BENCH_MEASUREMENTS, 4);
	set(HWT_BENCH_RANGE, 1);
	set_code(HWT_BENCH_LATE_INIT,
		 "inc qword ptr [r14]; cmp qword ptr [r14], 15; jb 1f; je 2f; ud2; 2:" STORE);
	expect("", 1.0 / 4 / 4);
	assert_near(frame->readings.items->low, 0, 0);
	assert_near(frame->readings.items->high, 1.0 / 4, 0);
	set(HWT_BENCH_AGGREGATE, HWT_BENCH_MAX);
	expect("", 1.0 / 4);
}

TEST(nothing_that_is_left_behind_harms_the_harness)
{
	expect(".irp r, rax,rbx,rcx,rdx,rsi,rdi,rbp,rsp,r8,r9,r10,r11,r12,r13,r14,r15;"
	       "mov \\r, -1; .endr; std; fld1; movq mm0, rax",
	       0);
	/* Unmask every floating-point exception, and trap misaligned accesses. */
	expect("push 0; ldmxcsr [rsp]; fldcw [rsp]; pushf; or dword ptr [rsp], 1<<18; popf", 0);
	/* arch_prctl(ARCH_SET_FS, 0) */
	expect("mov eax, 158; mov edi, 0x1002; xor esi, esi; syscall", 0);
	/* Block all signals. */
	expect("push -1; mov eax, 14; mov edi, 2; mov rsi, rsp; xor edx, edx; mov r10d, 8; syscall",
	       0);
	/* prctl(PR_TASK_PERF_EVENTS_DISABLE) */
	assert_ok(run("mov eax, 157; mov edi, 31; syscall"));
	assert_int_equal(frame->readings.items->status, HWT_STATUS_NOT_COUNTED);
	/* Close the counter. */
	assert_ok(run("mov eax, 3; mov edi, 3; syscall"));
	assert_int_equal(frame->readings.items->status, HWT_STATUS_NOT_COUNTED);
}

TEST(each_way_to_die_has_its_cause)
{
	expect_failure("ud2", -EFAULT, "illegal instruction");
	expect_failure("hlt", -EFAULT, "privileged instruction");
	expect_failure("mov rax, cr0", -EFAULT, "privileged instruction");
	expect_failure("xor esp, esp; mov rax, [rbx+24]", -EFAULT, "bad address, 0x18");
	expect_failure("mov [r14+0x80000], al", -EFAULT, "bad address");
	expect_failure("bts rax, 60; mov rax, [rax]", -EFAULT, "bad address");
	expect_failure("mov eax, 158; mov edi, 0x1002; xor esi, esi; syscall; ret", -EFAULT,
		       "bad address, 0x0");
	expect_failure("div rax", -EFAULT, "division");
	expect_failure("int3", -EFAULT, "SIGTRAP");
	expect_failure("mov eax, 60; xor edi, edi; syscall", -EFAULT, "exited with status 0");
	expect_failure("mov eax, 57; syscall", -EFAULT, "forked");
	expect_failure("mov eax, 58; syscall", -EFAULT, "forked");
	expect_failure("mov eax, 39; syscall; mov edi, eax; mov esi, 15; mov eax, 62; syscall",
		       -EFAULT, "signal 15");
	assert_ok(run("jmp 1f; ud2"));
	set(HWT_BENCH_TIMEOUT_MS, 50);
	assert_ok(hwt_bench_set_code(bench, HWT_BENCH_INIT, HWT_BENCH_BYTES, "\xeb\xfe", 2));
	expect_failure("", -ETIMEDOUT, "timed out after 0.05 s");
}

TEST(the_snippet_has_none_of_our_descriptors)
{
	const int kept = dup(STDOUT_FILENO);
	FILE *file = tmpfile();
	int err;

	fflush(stdout);
	dup2(fileno(file), STDOUT_FILENO);
	err = run("mov eax, 1; mov edi, 1; mov edx, 1; syscall");
	dup2(kept, STDOUT_FILENO);
	assert_ok(err);
	assert_int_equal(lseek(fileno(file), 0, SEEK_END), 0);
	fclose(file);
	close(kept);
}

TEST(sizes_are_checked_first)
{
	int64_t size;

	assert_int_equal(hwt_bench_set_number(bench, HWT_BENCH_UNROLL_COUNT, 0), -ERANGE);
	set(HWT_BENCH_MEMORY_SIZE, 6 << 20);
	assert_ok(hwt_bench_get_number(bench, HWT_BENCH_MEMORY_SIZE, &size));
	assert_int_equal(size, 6 << 20);
	expect("mov [r14-0x300000], al; mov [r14+0x2fffff], al", 0);
	set(HWT_BENCH_MEMORY_SIZE, INT64_MAX);
	expect_failure("nop", -E2BIG, "--memory");
	set(HWT_BENCH_MEMORY_SIZE, 0);
	set(HWT_BENCH_UNROLL_COUNT, INT32_MAX);
	expect_failure("nop", -E2BIG, "unroll_count");
	set(HWT_BENCH_UNROLL_COUNT, 1);
	set(HWT_BENCH_CPU, 1000000);
	expect_failure("nop", -EINVAL, "CPU 1000000");
}

TEST(readings_come_in_order_with_metrics_and_a_label)
{
	static const char *const names[] = { "RDTSC", "Instructions retired", "Core cycles",
					     "Reference cycles", "UOPS" };

	watch(2);
	assert_ok(hwt_events_add(events, "page-faults/name=faults/"));
	assert_ok(hwt_events_define_metric(events, "more", "faults + 7", NULL));
	assert_ok(hwt_events_add_metrics(events, "more"));
	assert_ok(hwt_bench_set_text(bench, HWT_BENCH_CONFIG, "0E.01.TakenAlone UOPS"));
	assert_ok(hwt_bench_set_text(bench, HWT_BENCH_NAME, "one"));
	set(HWT_BENCH_FIXED_COUNTERS, 1);
	assert_ok(run(STORE PAUSE RESUME));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct hwt_reading *reading = hwt_frame_reading(frame, i);

		assert_string_equal(reading->name, names[i]);
		assert_int_equal(reading->index, i);
		assert_string_equal(hwt_reading_label_text(reading, HWT_LABEL_BENCHMARK), "one");
		assert_true(reading_has_value(reading) || reading->reason);
	}
	assert_near(value_at(5), 1, 0);
	assert_near(value_at(8), 7, 0);

	set(HWT_BENCH_FIXED_COUNTERS, 0);
	assert_ok(hwt_bench_set_text(bench, HWT_BENCH_CONFIG, NULL));
	set(HWT_BENCH_REMOVE_EMPTY_EVENTS, 1);
	expect("10*|" STORE "|", 10);
	assert_string_equal(hwt_frame_reading(frame, 1)->name, "more");
}

TEST(a_reset_brings_back_the_defaults)
{
	int64_t unroll;

	set_code(HWT_BENCH_INIT, "bogus");
	expect_failure("nop", -ENOEXEC, "the init code: line 1");
	hwt_bench_reset(bench);
	hwt_bench_set_events(bench, events);
	assert_ok(hwt_bench_get_number(bench, HWT_BENCH_UNROLL_COUNT, &unroll));
	assert_int_equal(unroll, 1000);
	signal(SIGCHLD, SIG_IGN);
	assert_ok(run("nop"));
	signal(SIGCHLD, SIG_DFL);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_bench, close_bench)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(stores_are_counted_exactly_in_every_mode),
		CASE(more_breakpoints_than_registers_get_rounds),
		CASE(page_faults_are_exact),
		CASE(registers_and_flags_are_as_promised),
		CASE(the_addresses_are_known_before_the_run),
		CASE(the_machine_code_of_a_piece_can_be_had),
		CASE(r14_can_be_the_start_of_its_area),
		CASE(a_crash_names_its_instruction),
		CASE(a_pointer_chase_in_an_enlarged_area_goes_on_from_run_to_run),
		CASE(runs_are_as_many_as_asked_for),
		CASE(nothing_that_is_left_behind_harms_the_harness),
		CASE(each_way_to_die_has_its_cause),
		CASE(the_snippet_has_none_of_our_descriptors),
		CASE(sizes_are_checked_first),
		CASE(readings_come_in_order_with_metrics_and_a_label),
		CASE(a_reset_brings_back_the_defaults),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
