/* SPDX-License-Identifier: MIT */
/* The generated code of each mode, as objdump reads it. */
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/codegen.h"
#include "kernel/cpuid.h"
#include "unit.h"

#define CODE(text)                                        \
	{                                                 \
		(const uint8_t *)(text), sizeof(text) - 1 \
	}
#define PAUSE "\x04\x3f\x81\xc2\xb1\x13\xb5\xf0"
#define RESUME "\x04\x3f\x81\xc2\xb1\x13\xb5\xe0"
/* Any instructions. Each has the form "OFFSET MNEMONIC OPERANDS;", so ONE skips an offset. */
#define ANY ".*"
#define ONE "[0-9a-f]+ "
#define NOPS "(" ONE "(data16 )*(nop|xchg ax,ax)[^;]*;)*"

static const uint64_t areas[AREA_COUNT] = { 0x2000000000, 0x11, 0x22, 0x33, 0x44 };
static const struct counter_reads direct = { { { READ_TICKS, 0, 0 }, { READ_USER, 0, 9 } }, 2 };
static const struct counter_reads calls = { { { READ_SYSCALL, 5, 0 }, { READ_MSR, 6, 0xe8 } }, 2 };

/* The init is cmc or sev, the late init std or sevl, and the code cdq or yield. */
static const struct routine_shape x86 = { CODE("\xf5"), CODE("\xfd"), CODE("\x99"), .copies = 2 };
static const struct routine_shape arm = { CODE("\x9f\x20\x03\xd5"), CODE("\xbf\x20\x03\xd5"),
					  CODE("\x3f\x20\x03\xd5"), .copies = 2 };

static struct text listing;
static struct routine_map map;

static void add_line(char *line)
{
	char *rest;

	if (!strstr(line, ":\t"))
		return;
	line[strcspn(line, "\n")] = '\0';
	text_add(&listing, strtok_r(line, " :", &rest));
	for (char *word; (word = strtok_r(NULL, " \t", &rest)) && strcmp(word, "//") != 0;)
		text_printf(&listing, " %s", word);
	text_add_char(&listing, ';');
}

static void disassemble(const struct isa *isa, struct routine_shape shape,
			const struct counter_reads *reads)
{
	char path[512];
	char line[1024];
	struct text code;
	FILE *file;

	assert_ok(generate(isa, &shape, reads, areas, &code, &map));
	assert_true((double)code.length <= generate_size_bound(isa, &shape));
	snprintf(path, sizeof(path), "%s/code", scratch_folder());
	file = fopen(path, "w");
	assert_int_equal(fwrite(code.bytes, 1, code.length, file), code.length);
	fclose(file);
	text_free(&code);

	snprintf(line, sizeof(line), "%s -D -b binary --no-show-raw-insn %s 2>/dev/null",
		 isa == &isa_arm64 ? "aarch64-linux-gnu-objdump -m aarch64"
				   : "x86_64-linux-gnu-objdump -m i386:x86-64 -M intel",
		 path);
	file = popen(line, "r"); /* NOLINT(cert-env33-c) */
	text_truncate(&listing, 0);
	while (fgets(line, sizeof(line), file))
		add_line(line);
	if (pclose(file)) {
		print_message("there is no objdump for %s\n", isa->name);
		skip();
	}
	assert_null(strstr(listing.bytes, "(bad)"));
	assert_null(strstr(listing.bytes, "undefined"));
}

static bool has(const char *pattern)
{
	regex_t regex;
	bool matches;

	assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
	matches = !regexec(&regex, listing.bytes, 0, NULL, 0);
	regfree(&regex);
	return matches;
}

static void expect(const char *pattern)
{
	if (!has(pattern))
		fail_msg("%s\nis not in\n%s", pattern, listing.bytes);
}

/* The offset of the first such instruction. */
static unsigned long offset_of(const char *instruction)
{
	const char *at = strstr(listing.bytes, instruction);

	assert_non_null(at);
	while (at[-1] != ';')
		at--;
	return strtoul(at, NULL, 16);
}

static void expect_jump_to(const char *format, const char *instruction)
{
	char pattern[256];

	snprintf(pattern, sizeof(pattern), "%s 0x%lx;", format, offset_of(instruction));
	expect(pattern);
}

TEST(x86_run_has_its_parts_in_order)
{
	disassemble(&isa_x86_64, x86, &direct);
	expect("mov r15d,0x0;" ONE "movabs r14,0x2000000000;" ONE "mov edi,0x11;" ONE
	       "mov esi,0x22;" ONE "mov ebp,0x33;" ONE "mov esp,0x44;" ONE "cmc;" ONE "lfence;");
	expect("cmc;" ANY "mov ecx,0x9;" ONE "lfence;" ONE "rdpmc;" ONE "lfence;" ANY "rdtsc;" ANY
	       "lfence;" ONE "std;" NOPS ONE "cdq;" ONE "cdq;" ONE "lfence;" ANY "rdtsc;" ANY
	       "rdpmc;" ANY "mov rsp," ANY "popf;" ONE "fninit;" ANY "ldmxcsr" ANY "ret;$");
	assert_false(has("cdq;" ANY "cdq;" ANY "cdq;"));
	assert_false(has(" (jne|cpuid|add|sub|shl|or|xor) "));
	assert_int_equal(offset_of(" cdq;") % 64, 0);
}

TEST(x86_basic_mode_has_no_copy)
{
	struct routine_shape shape = x86;

	shape.copies = 0;
	disassemble(&isa_x86_64, shape, &direct);
	expect("std;" NOPS ONE "lfence;");
}

TEST(x86_loop_takes_r15_and_is_aligned)
{
	struct routine_shape shape = x86;

	shape.loops = 7;
	for (shape.alignment_offset = 0; shape.alignment_offset < 64; shape.alignment_offset += 9) {
		disassemble(&isa_x86_64, shape, &direct);
		expect("std;" ONE "mov r15d,0x7;" NOPS ONE "cdq;");
		expect_jump_to("cdq;" ONE "dec r15;" ONE "jne", " cdq;");
		assert_int_equal(offset_of(" cdq;") % 64, shape.alignment_offset);
	}
	shape.counts_in_memory = true;
	disassemble(&isa_x86_64, shape, &direct);
	expect_jump_to("jrcxz[^;]*;" ONE "mov rcx,r15;" ONE "mov r15,QWORD[^;]*;" ONE "jmp",
		       " cdq;");
}

TEST(x86_no_mem_reads_touch_no_memory)
{
	struct routine_shape shape = x86;

	shape.no_mem = true;
	disassemble(&isa_x86_64, shape, &direct);
	expect("mov r11,rax;" ANY "rdpmc;" ANY "lea r9,.rax.r9.1.;" ANY "rdtsc;" ANY
	       "lea r8,.rax.r8.1.;" ONE "mov rax,r11;" ANY "std;");
	assert_false(has("cmc;" ANY "QWORD PTR" ANY "lfence"));
}

TEST(x86_front_end_is_drained_three_times)
{
	struct routine_shape shape = x86;

	shape.drains_front_end = true;
	disassemble(&isa_x86_64, shape, &direct);
	expect("cmc;" ONE "lfence;" ONE "data16");
	expect("std;" ONE "lfence;" ONE "data16");
	expect("cdq;" ONE "lfence;" ONE "data16");
}

TEST(x86_calls_the_kernel_where_it_must)
{
	disassemble(&isa_x86_64, x86, &calls);
	expect("mov eax,0x11;" ONE "mov edi,0x6;" ANY "mov r10d,0xe8;" ONE "syscall;" ANY
	       "mov eax,0x0;" ONE "mov edi,0x5;" ANY "syscall;" ANY "std;");
}

TEST(x86_markers_become_jumps_of_their_own_size)
{
	const struct routine_shape shape = { .code = CODE("\x99" PAUSE "\xf5" RESUME "\xfd"),
					     .copies = 1,
					     .no_mem = true };

	disassemble(&isa_x86_64, shape, &direct);
	expect("cdq;" ONE "jmp" ANY "cmc;" ONE "jmp" ANY "std;" ONE "jmp(" ANY "rdtsc;){3}");
	assert_int_equal(offset_of(" std;") - offset_of(" cdq;"), 18);
}

/* On Ice Lake, "paddd xmm0, xmm1" takes 4 cycles and not 1 if XMM1 was cleared and not loaded. */
TEST(x86_vector_registers_are_loaded_and_not_cleared)
{
	disassemble(&isa_x86_64, x86, &direct);
	expect("(movups xmm[0-9]+,XMMWORD PTR .rip[^;]*;" ONE "){16}" ANY "cmc;");
	expect("movups xmm0," ANY "movups xmm15,");
	assert_false(has("xor|vzeroall|[yz]mm"));
	if (cpuid_has_avx512())
		expect("vmovups xmm16," ANY "vmovups xmm31," ANY "kmovw k7," ANY "cmc;");
}

TEST(a_code_offset_moves_all_the_pieces)
{
	static const uint64_t offsets[] = { 4, 8, 64, 4100 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(offsets); i++) {
		const struct isa *isa = i % 2 ? &isa_arm64 : &isa_x86_64;
		const char *init = i % 2 ? " sev;" : " cmc;";
		struct routine_shape shape = i % 2 ? arm : x86;
		unsigned long before;

		disassemble(isa, shape, &direct);
		before = offset_of(init);
		shape.code_offset = offsets[i / 2];
		disassemble(isa, shape, &direct);
		assert_int_equal(offset_of(init), before + shape.code_offset);
		assert_int_equal(offset_of(i % 2 ? " yield;" : " cdq;") % 64, 0);
		if (shape.code_offset >= MARKER_SIZE)
			expect_jump_to(i % 2 ? " b" : " jmp", init);
	}
}

TEST(the_map_finds_each_byte_of_each_copy_and_no_other)
{
	const struct routine_shape shape = { CODE("\xf5"), .code = CODE("\x99" PAUSE "\xfd"),
					     .copies = 5, .marker_only_copies = 5 };
	size_t found[PIECE_COUNT] = { 0 };
	struct text code;

	assert_ok(generate(&isa_x86_64, &shape, &direct, areas, &code, &map));
	for (size_t at = 0; at < code.length; at++) {
		const struct code_location location = routine_map_find(&map, at);

		found[location.piece] += location.is_known;
		if (location.is_known && location.offset == shape.code.size - 1)
			assert_int_equal((uint8_t)code.bytes[at], 0xfd);
	}
	assert_int_equal(found[HWT_BENCH_INIT], 1);
	assert_int_equal(found[HWT_BENCH_CODE], 5 * shape.code.size);
	text_free(&code);
}

TEST(kept_registers_are_loaded_after_the_late_init_and_stored_after_the_read)
{
	struct routine_shape shape = x86;

	shape.loads_registers = shape.stores_registers = true;
	disassemble(&isa_x86_64, shape, &direct);
	expect("std;" ONE "mov eax,0x7ff44;" ONE "mov r15,QWORD PTR .rax.0x78.;" ANY
	       "mov rax,QWORD PTR .rax.0x0.;" NOPS ONE "cdq;" ANY "rdpmc;" ANY
	       "movabs ds:0x7ff44,rax;" ANY "mov QWORD PTR .rax.0x78.,r15;");
	shape = arm;
	shape.loads_registers = shape.stores_registers = true;
	disassemble(&isa_arm64, shape, &direct);
	expect("sevl;" ANY "ldr x17, .x16, #248.;" ONE "mov sp, x17;" ANY
	       "ldr x30, .x16, #240.;" ONE "ldr x16, .x16, #128.;" NOPS ONE "yield;" ANY
	       "str x30, .x16, #240.;" ONE "mrs x17, tpidr_el0;" ONE "str x17, .x16, #128.;" ONE
	       "mov x17, sp;" ONE "str x17, .x16, #248.;");
}

TEST(arm64_run_has_its_parts_in_order)
{
	disassemble(&isa_arm64, arm, &direct);
	expect("mov x17, #0x44;" ONE "mov sp, x17;" ANY "movk x14, #0x20, lsl #32;" ONE
	       "mov x0, #0x11;" ONE "mov x1, #0x22;" ONE "mov x29, #0x33;" ONE "sev;" ONE "isb;" ANY
	       "mrs x17, pmevcntr9_el0;" ANY "mrs x17, cntvct_el0;" ANY "isb;" ONE "sevl;" NOPS ONE
	       "yield;" ONE "yield;" ONE "isb;" ANY "cntvct_el0;" ANY "pmevcntr9_el0;" ANY
	       "msr fpcr, x17;" ANY "ldp x19, x20, .sp., #16;" ONE "ret;$");
	expect("adrp x16, 0xffffffffffff0000;");
	assert_int_equal(offset_of(" yield;") % 64, 0);
}

TEST(arm64_modes)
{
	const struct counter_reads cycles = { { { READ_USER, 0, 31 } }, 1 };
	struct routine_shape shape = arm;

	shape.loops = 7;
	shape.alignment_offset = 12;
	shape.no_mem = shape.drains_front_end = true;
	disassemble(&isa_arm64, shape, &cycles);
	expect("mrs x13, pmccntr_el0;" ONE "isb;" ONE "sub x8, x8, x13;" ANY "sevl;" ONE "isb;" ONE
	       "mov x15, #0x7;");
	expect_jump_to("yield;" ONE "sub x15, x15, #0x1;" ONE "cbz x15, [^;]*;" ONE "b", " yield;");
	assert_int_equal(offset_of(" yield;") % 64, 12);
	assert_false(has("sev;" ANY " (ld|st)[rp] " ANY "pmccntr"));

	disassemble(&isa_arm64, arm, &calls);
	expect("mov x8, #0x3f;" ONE "mov x0, #0x5;" ANY "svc #0x0;" ANY "sevl;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_run_has_its_parts_in_order),
		cmocka_unit_test(x86_basic_mode_has_no_copy),
		cmocka_unit_test(x86_loop_takes_r15_and_is_aligned),
		cmocka_unit_test(x86_no_mem_reads_touch_no_memory),
		cmocka_unit_test(x86_front_end_is_drained_three_times),
		cmocka_unit_test(x86_calls_the_kernel_where_it_must),
		cmocka_unit_test(x86_markers_become_jumps_of_their_own_size),
		cmocka_unit_test(x86_vector_registers_are_loaded_and_not_cleared),
		cmocka_unit_test(a_code_offset_moves_all_the_pieces),
		cmocka_unit_test(the_map_finds_each_byte_of_each_copy_and_no_other),
		cmocka_unit_test(
			kept_registers_are_loaded_after_the_late_init_and_stored_after_the_read),
		cmocka_unit_test(arm64_run_has_its_parts_in_order),
		cmocka_unit_test(arm64_modes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
