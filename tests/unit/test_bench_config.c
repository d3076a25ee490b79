/* SPDX-License-Identifier: MIT */
/* The lines of configs and MSR configs, and the registers of a file that replaces the device. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/config.h"
#include "bench/msr.h"
#include "kernel/msr.h"
#include "mock_machine.h"
#include "unit.h"

TEST(each_suffix_sets_its_bits)
{
	static const struct {
		const char *text;
		const char *name;
		uint64_t config;
		uint64_t config1;
	} cases[] = {
		{ "C0.00 INST", "INST", 0xc0, 0 },
		{ "A3.04.CMSK=4 CYCLE_ACTIVITY.STALLS_TOTAL", "CYCLE_ACTIVITY.STALLS_TOTAL",
		  0x40004a3, 0 },
		{ "0e.01.CMSK=0x10.INV", "0e.01.CMSK=0x10.INV", 0x1080010e, 0 },
		{ "0E.01.CMSK=010.EDG\tTwo words", "Two words", 0x804010e, 0 },
		{ "3C.00.AnyT # no name", "3C.00.AnyT", 0x20003c, 0 },
		{ "CD.01.MSR_3F6H=0x4.CTR=3.TakenAlone L", "L", 0x1cd, 4 },
		{ "C6.01.MSR_PF=0x400106 F", "F", 0x1c6, 0x400106 },
		{ "B7.01.MSR_RSP0=0x3FBC000491 R", "R", 0x1b7, 0x3fbc000491 },
		{ "BB.01.MSR_RSP1=18446744073709551615 R", "R", 0x1bb, UINT64_MAX },
		{ "28F.03 AMD", "AMD", 0x20000038f, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_config config = { 0 };

		assert_ok(config_parse(&config, cases[i].text, "file"));
		assert_int_equal(config.lines.count, 1);
		assert_string_equal(config.lines.items[0].name, cases[i].name);
		assert_int_equal(config.lines.items[0].config, cases[i].config);
		assert_int_equal(config.lines.items[0].config1, cases[i].config1);
		assert_int_equal(config.lines.items[0].taken_alone, *cases[i].name == 'L');
		assert_null(config.lines.items[0].unsupported);
		config_free(&config);
	}
}

TEST(a_bad_line_is_named)
{
	static const char *const cases[][2] = {
		{ "C0.00.FOO X", "unknown suffix 'FOO'" },
		{ "C0.00.INVERT X", "unknown suffix 'INVERT'" },
		{ "C0.00. X", "unknown suffix ''" },
		{ "C0.00.INV=1", "INV takes no value" },
		{ "C0.00.CMSK", "expected CMSK=N" },
		{ "C0.00.CMSK=256", "from 0 to 0xff" },
		{ "C0.00.CMSK=08", "expected CMSK=N" },
		{ "C0.00.CMSK=1.CMSK=2", "twice" },
		{ "C0", "expected EvtSel.UMask" },
		{ "C0.0G", "expected EvtSel.UMask" },
		{ "1000.00", "too large" },
		{ "C0.100", "too large" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_config config = { 0 };
		char text[80];

		snprintf(text, sizeof(text), "\xef\xbb\xbf# c\r\n\r\n3C.00 A \r\n%s", cases[i][0]);
		assert_int_equal(config_parse(&config, text, "file"), -EINVAL);
		assert_contains(error_message(), "file:4: ");
		assert_contains(error_message(), cases[i][1]);
		config_free(&config);
	}
}

/* Returns why the line cannot be counted, or "". */
static const char *encode(const char *text, const char *event_format, uint64_t words[4])
{
	static const char directory[] = "sys/bus/event_source/devices/cpu";
	struct event_config config = { 0 };
	const char *reason;

	mock_write("4", "%s/type", directory);
	mock_write(event_format, "%s/format/event", directory);
	mock_write("config:8-15", "%s/format/umask", directory);
	mock_write("config1:0-15", "%s/format/ldlat", directory);
	assert_ok(config_parse(&config, text, "file"));
	assert_ok(config_encode(config.lines.items, mock_machine(), NULL, words, &reason));
	config_free(&config);
	return reason ? reason : "";
}

TEST(a_line_must_fit_the_format_of_the_pmu)
{
	uint64_t words[4];

	assert_string_equal(encode("28F.03.MSR_3F6H=9", "config:0-7,32-35", words), "");
	assert_int_equal(words[0], 0x20000038f);
	assert_int_equal(words[1], 9);
	assert_contains(encode("28F.03", "config:0-7", words), "EvtSel has 8 bits");
	assert_contains(encode("3C.00.AnyT", "config:0-7", words), "has no AnyT");
	assert_contains(encode("B7.01.MSR_RSP0=1.MSR_RSP1=2", "config:0-7", words),
			"one extra register");
}

TEST(msr_lines_take_each_spelling)
{
	struct msr_config config = { 0 };
	const struct msr_line *lines;

	assert_ok(msr_config_parse(&config,
				   "msr_E8 APERF\r\nmsr_0xE01=0x20.msr_700h=010  msr_706H A B \n"
				   "msr_C00000E9",
				   "file"));
	lines = config.lines.items;
	assert_int_equal(config.lines.count, 3);
	assert_int_equal(lines[0].address, 0xe8);
	assert_int_equal(lines[0].write_count, 0);
	assert_string_equal(lines[1].name, "A B");
	assert_int_equal(lines[1].address, 0x706);
	assert_int_equal(lines[1].write_count, 2);
	assert_int_equal(lines[1].writes[0].address, 0xe01);
	assert_int_equal(lines[1].writes[0].value, 0x20);
	assert_int_equal(lines[1].writes[1].address, 0x700);
	assert_int_equal(lines[1].writes[1].value, 8);
	assert_string_equal(lines[2].name, "msr_C00000E9");
	msr_config_free(&config);
}

#define FIVE_WRITES "msr_1=1.msr_2=2.msr_3=3.msr_4=4.msr_5=5"

TEST(a_bad_msr_line_is_named)
{
	static const char *const cases[] = {
		"E8 A",
		"msr_ A",
		"msr_100000000 A",
		"msr_10=1",
		"msr_10=1 A",
		"msr_10=x msr_20 A",
		"msr_E8.msr_E7",
		"msr_1=1. msr_2 A",
		(FIVE_WRITES "." FIVE_WRITES ".msr_6=6 msr_7 A"),
	};
	struct msr_config config = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(msr_config_parse(&config, cases[i], "file"), -EINVAL);
		assert_contains(error_message(), "file:1: ");
	}
	assert_ok(msr_config_parse(&config, FIVE_WRITES "." FIVE_WRITES " msr_7 A", "file"));
	msr_config_free(&config);
}

static const char old_registers[] = "00000000111111112222222233333333";
static const uint64_t old_value = 0x3131313131313131;

static const char *mock_device(struct msr_config *config, const char *text)
{
	const char *dev = scratch_folder();

	scratch_write(dev, "cpu/3/msr_safe", old_registers);
	assert_ok(msr_config_parse(config, text, "file"));
	return dev;
}

static uint64_t register_8(const char *dev)
{
	int fd = msr_device_open(dev, 3, false);
	uint64_t value;

	assert_ok(msr_device_read(fd, 8, &value));
	close(fd);
	return value;
}

TEST(writes_need_leave_and_are_put_back)
{
	struct msr_config config = { 0 };
	const char *dev = mock_device(&config, "msr_8=5.msr_8=6 msr_10 A\n"
					       "msr_8=7.msr_99=1 msr_10 B\nmsr_99 C");
	struct msr_device device;

	assert_int_equal(msr_open(&device, &config, dev, 3, false), -EPERM);
	msr_close(&device);
	assert_ok(msr_open(&device, &config, dev, 3, true));
	assert_null(msr_prepare(&device, &config.lines.items[0]).reason);
	assert_int_equal(register_8(dev), 6);
	/* A line with a register that could not be put back writes none. */
	assert_contains(msr_prepare(&device, &config.lines.items[1]).reason, "save MSR 0x99");
	assert_int_equal(register_8(dev), 6);
	assert_contains(msr_prepare(&device, &config.lines.items[2]).reason, "read MSR 0x99");
	msr_close(&device);
	assert_int_equal(register_8(dev), old_value);

	assert_ok(msr_open(&device, &config, dev, 4, true));
	assert_contains(msr_prepare(&device, &config.lines.items[0]).reason, "cpu/4/msr");
	msr_close(&device);
	msr_config_free(&config);
}

TEST(writes_are_put_back_after_a_kill)
{
	struct msr_config config = { 0 };
	const char *dev = mock_device(&config, "msr_8=5 msr_10 A");
	struct msr_device device;
	int alive[2];
	int status;
	char byte;
	pid_t pid;

	assert_int_equal(pipe2(alive, O_CLOEXEC), 0);
	pid = fork();
	if (!pid) {
		if (!msr_open(&device, &config, dev, 3, true) &&
		    !msr_prepare(&device, config.lines.items).reason)
			raise(SIGKILL);
		_exit(1);
	}
	close(alive[1]);
	/* The guard holds the pipe too. */
	assert_int_equal(read(alive[0], &byte, 1), 0);
	close(alive[0]);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFSIGNALED(status));
	assert_int_equal(register_8(dev), old_value);
	msr_config_free(&config);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_suffix_sets_its_bits),
		cmocka_unit_test(a_bad_line_is_named),
		cmocka_unit_test_teardown(a_line_must_fit_the_format_of_the_pmu, mock_release),
		cmocka_unit_test(msr_lines_take_each_spelling),
		cmocka_unit_test(a_bad_msr_line_is_named),
		cmocka_unit_test(writes_need_leave_and_are_put_back),
		cmocka_unit_test(writes_are_put_back_after_a_kill),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
