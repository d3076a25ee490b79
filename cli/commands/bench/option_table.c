/* SPDX-License-Identifier: MIT */
/* The options of `bench`: nanoBench's flags, then our own. The library checks their ranges. */
#include <math.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "commands/bench/bench.h"
#include "output.h"

#define FIELD(name) offsetof(struct bench_settings, name)
#define PIECE(which) FIELD(request.pieces[HWT_BENCH_##which])
#define NUMBER(which) FIELD(request.numbers[HWT_BENCH_##which])

static int set_assembly(void *field, const char *value)
{
	*(struct bench_piece *)field = (struct bench_piece){ .source = value };
	return 0;
}

static int set_file(void *field, const char *value)
{
	*(struct bench_piece *)field = (struct bench_piece){ .source = value, .is_file = true };
	return 0;
}

/* Leaves a @value with a {NAME} for @set to read at each point of the sweep. */
static bool is_deferred(struct bench_number *number, const char *value,
			int (*set)(void *field, const char *value))
{
	number->pattern = value && strchr(value, '{') ? value : NULL;
	number->set = set;
	return number->pattern;
}

/* A spreadsheet may have written 1000 as 1000.0 or 1E+03. 1.000 is refused, as it may be 1 too. */
static int set_number(void *field, const char *value)
{
	const double most_exact = 0x1p53;
	struct bench_number *number = field;
	uint64_t whole;
	double real;

	if (is_deferred(number, value, set_number))
		return 0;
	if (!number_parse_u64(value, NUMBER_DECIMAL_OR_HEX, &whole) && whole <= INT64_MAX)
		number->value = (int64_t)whole;
	else if (!number_parse_double(value, &real) && fabs(real) <= most_exact &&
		 real == (double)(int64_t)real && !match_glob("*.000", value))
		number->value = (int64_t)real;
	else
		return error_set(EINVAL, "expected a whole number, not '%s'", value);
	return 0;
}

static int set_copies(void *field, const char *value)
{
	struct bench_number *number = field;
	int err;

	if (is_deferred(number, value, set_copies))
		return 0;
	err = set_number(number, value);
	if (!err && number->value == BENCH_NOT_GIVEN)
		return error_set(ERANGE, "expected 1 or more copies, not '%s'", value);
	return err;
}

/* A switch has a @value only in a batch, where a cell can also turn it off. */
static int parse_switch(const char *value, int64_t *is_on)
{
	static const char words[][8] = { "0",	"1",	 "0.0",	 "1.0", "no",
					 "yes", "false", "true", "off", "on" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!match_compare_folded(value ? value : "1", words[i])) {
			*is_on = (int64_t)(i % 2);
			return 0;
		}
	}
	return error_set(EINVAL, "expected 0 or 1, not '%s'", value);
}

static int set_switch(void *field, const char *value)
{
	struct bench_number *number = field;

	return is_deferred(number, value, set_switch) ? 0 : parse_switch(value, &number->value);
}

#define AGGREGATE_SETTER(name, aggregate)                                    \
	static int name(void *field, const char *value)                      \
	{                                                                    \
		int64_t is_on = 0;                                           \
		const int err = parse_switch(value, &is_on);                 \
                                                                             \
		if (is_on)                                                   \
			((struct bench_number *)field)->value = (aggregate); \
		return err;                                                  \
	}

AGGREGATE_SETTER(set_avg, HWT_BENCH_AVG)
AGGREGATE_SETTER(set_median, HWT_BENCH_MEDIAN)
AGGREGATE_SETTER(set_min, HWT_BENCH_MIN)
AGGREGATE_SETTER(set_max, HWT_BENCH_MAX)

static int set_size(void *field, const char *value)
{
	struct bench_number *number = field;
	const char *unit = value;
	unsigned int shift = 0;
	uint64_t size;
	int err;

	if (is_deferred(number, value, set_size))
		return 0;
	err = number_scan_u64(&unit, NUMBER_DECIMAL_OR_HEX, &size);
	for (unsigned int i = 0; i < 4; i++) {
		if (*unit == "KMGT"[i] || *unit == "kmgt"[i])
			shift = 10 * (i + 1);
	}
	unit += shift ? 1 + (unit[1] == 'i') : 0;
	if (err == -EINVAL || (!err && *unit && match_compare_folded(unit, "B")))
		return error_set(EINVAL, "expected a size such as 64M or 2G, not '%s'", value);
	if (err || size > (uint64_t)INT64_MAX >> shift)
		return error_set(ERANGE, "%s is more memory than any machine has", value);
	number->value = (int64_t)(size << shift);
	return 0;
}

static int set_timeout(void *field, const char *value)
{
	struct bench_number *number = field;
	uint64_t ns;
	int err;

	if (is_deferred(number, value, set_timeout))
		return 0;
	err = option_parse_duration(value, NS_PER_SECOND, &ns);
	if (!err)
		number->value = (int64_t)((ns + NS_PER_MS - 1) / NS_PER_MS);
	return err;
}

static const struct option code_flags[] = {
	{ "asm", 0, "TEXT",
	  "the code: ';' separates statements, |N is a NOP of N bytes, N*|X| repeats X",
	  set_assembly, PIECE(CODE) },
	{ "asm_init", 0, "TEXT", "before the first read of the counters, in every run",
	  set_assembly, PIECE(INIT) },
	{ "asm_late_init", 0, "TEXT", "after that read, outside the loop", set_assembly,
	  PIECE(LATE_INIT) },
	{ "asm_one_time_init", 0, "TEXT", "once; only its effects on memory survive", set_assembly,
	  PIECE(ONE_TIME_INIT) },
	{ "code", 0, "FILE", "as -asm, from raw bytes or an object file", set_file, PIECE(CODE) },
	{ "code_init", 0, "FILE", "as -asm_init", set_file, PIECE(INIT) },
	{ "code_late_init", 0, "FILE", "as -asm_late_init", set_file, PIECE(LATE_INIT) },
	{ "code_one_time_init", 0, "FILE", "as -asm_one_time_init", set_file,
	  PIECE(ONE_TIME_INIT) },
	/* This prefix was unique before -code_offset. */
	{ "code_o", 0, "FILE", NULL, set_file, PIECE(ONE_TIME_INIT) },
	{ 0 },
};

static const struct option counter_flags[] = {
	{ "fixed_counters", 0, NULL,
	  "RDTSC, instructions, core and reference cycles; implied if nothing is chosen",
	  set_switch, NUMBER(FIXED_COUNTERS) },
	{ "config", 0, "FILE", "events, in lines such as 'A3.04.CMSK=4 STALLS_TOTAL'",
	  option_set_text, FIELD(request.config) },
	{ "msr_config", 0, "FILE", "registers, in lines such as 'msr_E8 APERF'", option_set_text,
	  FIELD(request.msr_config) },
	{ "usr", 0, "0|1", "count user mode (1)", set_switch, NUMBER(USER_MODE) },
	{ "os", 0, "0|1", "count kernel mode (0)", set_switch, NUMBER(KERNEL_MODE) },
	{ 0 },
};

static const struct option run_flags[] = {
	{ "unroll_count", 0, "N", "copies of the code (1000)", set_copies, NUMBER(UNROLL_COUNT) },
	{ "loop_count", 0, "N", "iterations of a loop around them (0: no loop)", set_number,
	  NUMBER(LOOP_COUNT) },
	{ "n_measurements", 0, "N", "recorded runs in a series (10)", set_number,
	  NUMBER(MEASUREMENTS) },
	{ "warm_up_count", 0, "N", "discarded runs before each series (5)", set_number,
	  NUMBER(WARM_UP_COUNT) },
	{ "initial_warm_up_count", 0, "N", "discarded runs at the start (0)", set_number,
	  NUMBER(INITIAL_WARM_UP_COUNT) },
	{ "alignment_offset", 0, "N", "of the code, from a multiple of 64 bytes (0)", set_number,
	  NUMBER(ALIGNMENT_OFFSET) },
	{ "code_offset", 0, "N", "bytes that are skipped before all the code (0)", set_number,
	  NUMBER(CODE_OFFSET) },
	{ "cpu", 'C', "N", "run on this CPU (the current one)", set_number, NUMBER(CPU) },
	{ "basic_mode", 0, NULL, "compare N copies with none, and not 2N with N", set_switch,
	  NUMBER(BASIC_MODE) },
	{ "no_mem", 0, NULL, "keep the counts in registers, so that reads touch no memory",
	  set_switch, NUMBER(NO_MEM) },
	{ "df", 0, NULL, "drain the front end after init, late init and the code", set_switch,
	  NUMBER(DRAIN_FRONT_END) },
	{ 0 },
};

static const struct option result_flags[] = {
	{ "avg", 0, NULL, "the mean without the lowest and highest fifth; the default", set_avg,
	  NUMBER(AGGREGATE) },
	{ "median", 0, NULL, "the median of the runs", set_median, NUMBER(AGGREGATE) },
	{ "min", 0, NULL, "the least", set_min, NUMBER(AGGREGATE) },
	{ "max", 0, NULL, "the greatest", set_max, NUMBER(AGGREGATE) },
	{ "range", 0, NULL, "add [min;max]", set_switch, NUMBER(RANGE) },
	{ "no_normalization", 0, NULL, "do not divide by the number of copies", set_switch,
	  NUMBER(NO_NORMALIZATION) },
	{ "remove_empty_events", 0, NULL, "leave out results of 0.00", set_switch,
	  NUMBER(REMOVE_EMPTY_EVENTS) },
	{ "verbose", 'v', NULL, "say what is opened and what each run reads, on standard error",
	  set_switch, FIELD(request.verbose) },
	{ 0 },
};

static const struct option own_options[] = {
	{ "event", 'e', "EVENTS", "count these, as in stat; @FILE reads one from each line",
	  option_add_text, FIELD(request.events.events) },
	{ "metrics", 'M', "METRICS", "compute these metrics or groups", option_add_text,
	  FIELD(request.events.metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(request.events.metric_files) },
	{ "batch", 0, "FILE",
	  "measure each row of a table with name, init and code columns; - is standard input",
	  option_set_text, FIELD(batch) },
	{ "name", 0, "NAME", "name the result", option_set_text, FIELD(request.name) },
	{ "kernel", 0, NULL,
	  "run in ring 0 without interrupts; needs root and the module hwtally_bench", set_switch,
	  NUMBER(RING_0) },
	{ "memory", 0, "SIZE", "enlarge the area at R14, as in 64M (1M)", set_size,
	  NUMBER(MEMORY_SIZE) },
	{ "memory-from-start", 0, NULL, "let R14 point to the start of its area, not the middle",
	  set_switch, NUMBER(MEMORY_FROM_START) },
	{ "keep-registers", 0, "0|1",
	  "start each run with the registers of the last, so that a pointer chase goes on",
	  set_switch, NUMBER(KEEP_REGISTERS) },
	{ "timeout", 0, "SECONDS", "give up on a snippet after this long (10; 0: never)",
	  set_timeout, NUMBER(TIMEOUT_MS) },
	{ "assembler", 0, "PROGRAM", "GNU as ($AS, or else as)", option_set_text,
	  FIELD(request.assembler) },
	{ "allow-msr-writes", 0, NULL, "let an MSR config write registers, which are put back",
	  option_set_flag, FIELD(allow_msr_writes) },
	{ "strict", 0, NULL, "fail if any reading is missing", option_set_flag, FIELD(strict) },
	{ "dry-run", 0, NULL, "write how the events are encoded, and run nothing", option_set_flag,
	  FIELD(dry_run) },
	{ 0 },
};

static const struct option device_options[] = {
	{ "dev", 0, "DIR", "open DIR/cpu/N/msr in place of /dev/cpu/N/msr", option_set_text,
	  FIELD(dev) },
	{ 0 },
};

const struct option_group bench_option_groups[] = {
	{ "Code; nanoBench's flags take one dash or two, and any unique prefix", code_flags, 0 },
	{ "What to count", counter_flags, 0 },
	{ "Runs", run_flags, 0 },
	{ "Results", result_flags, 0 },
	{ "Beyond nanoBench", own_options, 0 },
	{ "Sweeps; {NAME} may stand in code, in a name and for a number", sweep_option_table,
	  FIELD(sweep) },
	{ "Output; by default nanoBench's lines, on standard output", bench_output_options,
	  FIELD(output) },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ NULL, device_options, 0 },
	{ 0 },
};
