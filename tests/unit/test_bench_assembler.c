/* SPDX-License-Identifier: MIT */
/* From a snippet's text or object file to machine code. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "bench/assembler.h"
#include "unit.h"

static const struct log quiet;
static struct text made;

static const char *expanded(const char *source)
{
	text_truncate(&made, 0);
	return macros_expand(&isa_x86_64, source, &made) ? hwt_error_message() : text_string(&made);
}

static int assemble_with(const char *program, const char *source)
{
	const struct assembler assembler = { ISA_NATIVE, program, 60000, &quiet };
	struct assembly assembly;
	int err;

	text_truncate(&made, 0);
	err = assembly_start(&assembly, &assembler, source) ?: assembly_finish(&assembly, &made);
	assembly_free(&assembly);
	return err;
}

static const char *message(const char *source)
{
	assert_int_equal(assemble_with("as", source), -ENOEXEC);
	return hwt_error_message();
}

TEST(macros_are_expanded)
{
	assert_string_equal(expanded("|1|2; a"), ".byte 144;.byte 102,144;; a");
	assert_string_equal(expanded("3*|a|"), "a;a;a;");
	assert_string_equal(expanded("x: 2 * |a; b|; c"), "x: a; b;a; b;; c");
	assert_string_equal(expanded("2*|2*|a|; b|"), "a;a;; b;a;a;; b;");
	assert_string_equal(expanded("2*||1|"), ".byte 144;;.byte 144;;");
	assert_string_equal(expanded("2*|a|2*|b|"), "a;a;b;b;");
	assert_string_equal(expanded("2*|a| b"), "a;a; b");
	assert_string_equal(expanded("0*|a\nb|c"), "\nc");
	assert_string_equal(expanded("2*|a # |\r\nb|\r\nc"), "a \nb;a ;b;\nc");
}

TEST(other_bars_are_left_alone)
{
	assert_string_equal(expanded("mov eax, 4|1"), "mov eax, 4|1");
	assert_string_equal(expanded("2*|mov eax, 4|1|"), "mov eax, 4|1;mov eax, 4|1;");
	assert_string_equal(expanded(".ascii \";|3#\"; /* ;|3 */"), ".ascii \";|3#\"; /* ;|3 */");
	assert_string_equal(expanded("mov al, '#'; |1"), "mov al, '#'; .byte 144;");
}

TEST(bad_macros_are_refused)
{
	assert_contains(expanded("a\n|16"), "line 2, at '|16': a NOP has 1 to 15 bytes");
	assert_contains(expanded("|0"), "1 to 15");
	assert_contains(expanded("2*|a"), "closing");
	assert_contains(expanded("99999999999999999999999*|a|"), "64 MiB");
	assert_contains(expanded("9999*|9999*|a||"), "64 MiB");
}

TEST(any_text_is_expanded_or_refused)
{
	static const char alphabet[] = "||*2;\n\"'\\/# a:";
	uint64_t seed = 1;

	for (int i = 0; i < 20000; i++) {
		char source[12] = "";

		for (size_t at = random_below(&seed, sizeof(source)); at--;)
			source[at] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];
		assert_true(strlen(expanded(source)) <= MACROS_LONGEST);
	}
}

TEST(assembly_becomes_bytes)
{
	assert_ok(assemble_with("as", ".byte 1, 2\r\n2*|.byte 4|1|"));
	assert_int_equal(made.length, 4);
	assert_memory_equal(made.bytes, "\1\2\5\5", 4);
	assert_ok(assemble_with("as", ".long 1f - ."));
	assert_memory_equal(made.bytes, "\4\0\0\0", 4);
	assert_ok(assemble_with("as --defsym seven=7", ".byte seven"));
	assert_memory_equal(made.bytes, "\7", 1);
	assert_ok(assemble_with("no-such-assembler", " \n"));
	assert_int_equal(made.length, 0);
}

TEST(errors_quote_the_users_line)
{
	assert_contains(message("3*|nop\nnop|\nnop; bogus 2*3\nnop"), "line 3: ");
	assert_contains(hwt_error_message(), "\n    nop; bogus 2*3");
	assert_contains(message("nop\n.quad nowhere"), "line 2: undefined symbol 'nowhere'");
	assert_contains(message("here: .quad here"), "relocation");
	assert_contains(message(".section .more, \"ax\"; nop"), "'.more'");
	assert_int_equal(assemble_with("no-such-assembler", "nop"), -ENOEXEC);
	assert_contains(hwt_error_message(), "no-such-assembler");
	assert_int_equal(assemble_with("as", ".skip 1 << 27"), -E2BIG);
	assert_int_equal(assemble_with("true", "nop"), -ENOEXEC);
	assert_contains(hwt_error_message(), "no object file");
}

TEST(a_damaged_object_is_never_read_outside_its_bounds)
{
	struct text command = { 0 };
	struct text file = { 0 };
	const char *undefined;
	struct code code;
	uint64_t seed = 2;

	text_printf(&command, "echo '.quad far' | as -o %s/a.o", scratch_folder());
	assert_int_equal(system(text_string(&command)), 0); /* NOLINT(cert-env33-c) */
	assert_ok(whole_file_load(strstr(text_string(&command), "-o ") + 3, &file));
	assert_int_equal(object_find_code(ISA_NATIVE, code_of(&file), &code, &undefined), -ENOEXEC);
	assert_string_equal(undefined, "far");

	for (int i = 0; i < 20000; i++) {
		const size_t size = i % 4 ? file.length : 1 + random_below(&seed, file.length);
		uint8_t *bytes = memcpy(malloc(size), file.bytes, size);

		for (int flips = 0; flips < 4; flips++)
			bytes[random_below(&seed, size)] = (uint8_t)random_next(&seed);
		if (!object_find_code(ISA_NATIVE, (struct code){ bytes, size }, &code, &undefined))
			assert_true(code.bytes >= bytes && code.bytes + code.size <= bytes + size);
		free(bytes);
	}
	text_free(&command);
	text_free(&file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(macros_are_expanded),
		cmocka_unit_test(other_bars_are_left_alone),
		cmocka_unit_test(bad_macros_are_refused),
		cmocka_unit_test(any_text_is_expanded_or_refused),
		cmocka_unit_test(assembly_becomes_bytes),
		cmocka_unit_test(errors_quote_the_users_line),
		cmocka_unit_test(a_damaged_object_is_never_read_outside_its_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
