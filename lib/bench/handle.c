/* SPDX-License-Identifier: MIT */
/* Setting a benchmark's code and parameters. */
#include "bench/handle.h"

#include <inttypes.h>
#include <string.h>

#include "base/cpuset.h"
#include "base/error.h"
#include "bench/object.h"
#include "bench/stage.h"
#include "bench/whole_file.h"

#define SWITCH(name, usual)       \
	{                         \
		name, usual, 0, 1 \
	}

static const struct {
	const char *name;
	int64_t usual;
	int64_t least;
	int64_t most;
} numbers[NUMBER_COUNT] = {
	[HWT_BENCH_MEASUREMENTS] = { "n_measurements", 10, 1, INT32_MAX },
	[HWT_BENCH_WARM_UP_COUNT] = { "warm_up_count", 5, 0, INT32_MAX },
	[HWT_BENCH_INITIAL_WARM_UP_COUNT] = { "initial_warm_up_count", 0, 0, INT32_MAX },
	[HWT_BENCH_UNROLL_COUNT] = { "unroll_count", 1000, 1, INT32_MAX },
	[HWT_BENCH_LOOP_COUNT] = { "loop_count", 0, 0, INT64_MAX },
	[HWT_BENCH_ALIGNMENT_OFFSET] = { "alignment_offset", 0, 0, 1 << 24 },
	[HWT_BENCH_AGGREGATE] = { "the aggregate", HWT_BENCH_AVG, 0, HWT_BENCH_MAX },
	[HWT_BENCH_CPU] = { "cpu", -1, -1, CPUSET_HIGHEST_CPU },
	[HWT_BENCH_USER_MODE] = SWITCH("usr", 1),
	[HWT_BENCH_KERNEL_MODE] = SWITCH("os", 0),
	[HWT_BENCH_MEMORY_SIZE] = { "the memory's size", AREA_SIZE, 0, INT64_MAX },
	[HWT_BENCH_TIMEOUT_MS] = { "the timeout in ms", 10000, 0, INT32_MAX },
	[HWT_BENCH_FIXED_COUNTERS] = SWITCH("fixed_counters", 0),
	[HWT_BENCH_RANGE] = SWITCH("range", 0),
	[HWT_BENCH_BASIC_MODE] = SWITCH("basic_mode", 0),
	[HWT_BENCH_NO_MEM] = SWITCH("no_mem", 0),
	[HWT_BENCH_NO_NORMALIZATION] = SWITCH("no_normalization", 0),
	[HWT_BENCH_DRAIN_FRONT_END] = SWITCH("df", 0),
	[HWT_BENCH_REMOVE_EMPTY_EVENTS] = SWITCH("remove_empty_events", 0),
	[HWT_BENCH_ALLOW_MSR_WRITES] = SWITCH("allow-msr-writes", 0),
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

const char *piece_name(enum hwt_bench_piece piece)
{
	static const char *const names[PIECE_COUNT] = {
		[HWT_BENCH_CODE] = "the code",
		[HWT_BENCH_INIT] = "the init code",
		[HWT_BENCH_LATE_INIT] = "the late init code",
		[HWT_BENCH_ONE_TIME_INIT] = "the one-time init code",
	};

	return names[piece];
}

static int check_member(unsigned int value, unsigned int count, const char *name)
{
	if (value >= count)
		return error_set(EINVAL, "%u is not in enum hwt_bench_%s", value, name);
	return 0;
}

int hwt_bench_new(struct hwt_bench **bench)
{
	*bench = calloc(1, sizeof(**bench));
	if (!*bench)
		return error_no_memory();
	hwt_bench_reset(*bench);
	return 0;
}

static void free_piece(struct piece *piece)
{
	text_free(&piece->assembly);
	text_free(&piece->code);
}

/* The assembler would join lines that end with a CR alone. */
static void end_lines_with_lf(struct text *text)
{
	for (size_t i = 0; i + 1 < text->length; i++) {
		if (text->bytes[i] == '\r' && text->bytes[i + 1] != '\n')
			text->bytes[i] = '\n';
	}
}

static int fill_piece(struct piece *piece, enum hwt_bench_form form, struct code given)
{
	const size_t mark = strlen(byte_order_mark);
	const struct isa *isa = ISA_NATIVE;
	const char *undefined;
	int err = 0;

	if (given.size > WHOLE_FILE_LONGEST)
		return error_set(E2BIG, "it is too large; the limit is 64 MiB");
	if (form == HWT_BENCH_ASSEMBLY) {
		if (given.size >= mark && !memcmp(given.bytes, byte_order_mark, mark))
			given = (struct code){ given.bytes + mark, given.size - mark };
		given.size -= given.size && !given.bytes[given.size - 1];
		if (memchr(given.bytes, 0, given.size))
			return error_set(ENOEXEC, "it has a NUL byte, so it is no assembly text");
		piece->needs_assembling = true;
		text_add_bytes(&piece->assembly, (const char *)given.bytes, given.size);
		end_lines_with_lf(&piece->assembly);
		return text_check(&piece->assembly);
	}
	if (form == HWT_BENCH_OBJECT)
		err = object_find_code(isa, given, &given, &undefined);
	if (!err)
		text_add_bytes(&piece->code, (const char *)given.bytes, given.size);
	return err ? err : text_check(&piece->code);
}

static int set_piece(struct hwt_bench *bench, enum hwt_bench_piece which, enum hwt_bench_form form,
		     struct code given, const char *path)
{
	struct piece fresh = { 0 };
	int err = check_member(which, PIECE_COUNT, "piece");

	if (!err)
		err = check_member(form, HWT_BENCH_OBJECT + 1, "form");
	if (err)
		return err;
	err = fill_piece(&fresh, form, given);
	if (err) {
		free_piece(&fresh);
		return error_set(-err, "%s: %s", path ? path : piece_name(which), error_message());
	}
	free_piece(&bench->pieces[which]);
	bench->pieces[which] = fresh;
	return 0;
}

int hwt_bench_set_code(struct hwt_bench *bench, enum hwt_bench_piece piece,
		       enum hwt_bench_form form, const void *data, size_t size)
{
	if (!data && size)
		return error_set(EINVAL, "the code is NULL, but its size is not 0");
	return set_piece(bench, piece, form, (struct code){ data ? data : "", size }, NULL);
}

int hwt_bench_load_code(struct hwt_bench *bench, enum hwt_bench_piece piece,
			enum hwt_bench_form form, const char *path)
{
	struct text contents = { 0 };
	int err = whole_file_load(path, &contents);

	if (!err)
		err = set_piece(bench, piece, form, code_of(&contents), path);
	text_free(&contents);
	return err;
}

int hwt_bench_set_number(struct hwt_bench *bench, enum hwt_bench_number which, int64_t value)
{
	const int err = check_member(which, NUMBER_COUNT, "number");

	if (err)
		return err;
	if (which == HWT_BENCH_UNROLL_COUNT && value == -1) {
		bench->numbers[which] = numbers[which].usual;
		bench->has_unroll_count = false;
		return 0;
	}
	if (value < numbers[which].least || value > numbers[which].most)
		return error_set(ERANGE, "%s cannot be %" PRId64 "; give %" PRId64 " to %" PRId64,
				 numbers[which].name, value, numbers[which].least,
				 numbers[which].most);
	if (which == HWT_BENCH_ALIGNMENT_OFFSET && (size_t)value % ISA_NATIVE->unit)
		return error_set(ERANGE, "alignment_offset must be a multiple of %zu on %s",
				 ISA_NATIVE->unit, ISA_NATIVE->name);
	if (which == HWT_BENCH_MEMORY_SIZE && value < AREA_SIZE)
		value = AREA_SIZE;
	bench->numbers[which] = value;
	bench->has_unroll_count |= which == HWT_BENCH_UNROLL_COUNT;
	return 0;
}

int hwt_bench_get_number(const struct hwt_bench *bench, enum hwt_bench_number which, int64_t *value)
{
	const int err = check_member(which, NUMBER_COUNT, "number");

	if (!err)
		*value = bench->numbers[which];
	return err;
}

#define SWAP(a, b)                        \
	do {                              \
		__typeof__(a) kept = (a); \
		(a) = (b);                \
		(b) = kept;               \
	} while (0)

static int adopt_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *text,
		      const char *path)
{
	struct msr_config msr_config = { 0 };
	struct config config = { 0 };
	int err = 0;

	if (which == HWT_BENCH_CONFIG) {
		err = config_parse(&config, text, path ? path : "the config");
		if (!err)
			SWAP(config, bench->config);
	} else if (which == HWT_BENCH_MSR_CONFIG) {
		err = msr_config_parse(&msr_config, text, path ? path : "the MSR config");
		if (!err)
			SWAP(msr_config, bench->msr_config);
	} else if (which == HWT_BENCH_ASSEMBLER) {
		for (size_t i = 0; i < PIECE_COUNT; i++)
			bench->pieces[i].needs_assembling = bench->pieces[i].assembly.length;
	}
	config_free(&config);
	msr_config_free(&msr_config);
	return err;
}

static int set_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *text,
		    const char *path)
{
	char *copy = text ? strdup(text) : NULL;
	int err = text && !copy ? error_no_memory() : check_member(which, TEXT_COUNT, "text");

	if (!err)
		err = adopt_text(bench, which, text ? text : "", path);
	if (!err)
		SWAP(copy, bench->texts[which]);
	free(copy);
	return err;
}

int hwt_bench_set_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *text)
{
	return set_text(bench, which, text, NULL);
}

int hwt_bench_load_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *path)
{
	struct text contents = { 0 };
	int err = whole_file_load(path, &contents);

	if (!err && strlen(text_string(&contents)) != contents.length)
		err = error_set(EINVAL, "%s has a NUL byte, so it is no text; save it as UTF-8",
				path);
	if (!err)
		err = set_text(bench, which, text_string(&contents), path);
	text_free(&contents);
	return err;
}

void hwt_bench_set_events(struct hwt_bench *bench, struct hwt_events *events)
{
	bench->events = events;
}

void hwt_bench_set_log(struct hwt_bench *bench, void (*log)(void *data, const char *line),
		       void *data)
{
	bench->log = (struct log){ log, data };
}

void hwt_bench_reset(struct hwt_bench *bench)
{
	for (size_t i = 0; i < PIECE_COUNT; i++)
		free_piece(&bench->pieces[i]);
	for (size_t i = 0; i < TEXT_COUNT; i++)
		free(bench->texts[i]);
	config_free(&bench->config);
	msr_config_free(&bench->msr_config);
	results_release(&bench->results);
	*bench = (struct hwt_bench){ 0 };
	for (size_t i = 0; i < NUMBER_COUNT; i++)
		bench->numbers[i] = numbers[i].usual;
}

void hwt_bench_free(struct hwt_bench *bench)
{
	if (bench)
		hwt_bench_reset(bench);
	free(bench);
}
