/* SPDX-License-Identifier: MIT */
/* The public API: the parameters of a benchmark, and a run as the parent process sees it. */
#include "bench/bench.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>

#include "base/cpuset.h"
#include "base/match.h"
#include "base/text_input.h"
#include "bench/assembler.h"
#include "bench/job.h"
#include "frame/evaluation.h"
#include "kernel/affinity.h"
#include "kernel/timer.h"

#define SWITCH(name, initial)       \
	{                           \
		name, initial, 0, 1 \
	}

static const struct {
	char name[24];
	int64_t initial;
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
	[HWT_BENCH_CODE_OFFSET] = { "code_offset", 0, 0, 1 << 26 },
	[HWT_BENCH_MEMORY_FROM_START] = SWITCH("memory-from-start", 0),
	[HWT_BENCH_KEEP_REGISTERS] = { "keep-registers", -1, -1, 1 },
	[HWT_BENCH_RING_0] = SWITCH("kernel", 0),
	[HWT_BENCH_KEEP_MEMORY] = SWITCH("keep_memory", 0),
};

static const char piece_names[PIECE_COUNT][24] = {
	[HWT_BENCH_CODE] = "the code",
	[HWT_BENCH_INIT] = "the init code",
	[HWT_BENCH_LATE_INIT] = "the late init code",
	[HWT_BENCH_ONE_TIME_INIT] = "the one-time init code",
};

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

static void free_piece(struct code_piece *piece)
{
	text_free(&piece->assembly);
	text_free(&piece->code);
}

/* Converts a user's text to UTF-8 with LF line ends. The assembler would not take a lone CR. */
static int decode_text(struct code given, const char *name, struct text *text)
{
	struct text_input input = { .name = name,
				    .memory = (const char *)given.bytes,
				    .memory_size = given.size };
	const int err = text_input_read_all(&input, WHOLE_FILE_LONGEST >> 20, text);

	text_input_close(&input);
	return err;
}

static int fill_piece(struct code_piece *piece, enum hwt_bench_form form, struct code given)
{
	const struct isa *isa = ISA_NATIVE;
	const char *undefined;
	int err = 0;

	if (given.size > WHOLE_FILE_LONGEST)
		return error_set(E2BIG, "it is too large; the limit is 64 MiB");
	if (form == HWT_BENCH_ASSEMBLY) {
		/* The size may include a C string's NUL. */
		if (given.size && strnlen((const char *)given.bytes, given.size) == given.size - 1)
			given.size--;
		piece->needs_assembling = true;
		err = decode_text(given, "", &piece->assembly);
		return err == -EINVAL
			       ? error_set(ENOEXEC, "it has a NUL byte, so it is not assembly text")
			       : err;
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
	struct code_piece fresh = { 0 };
	int err = check_member(which, PIECE_COUNT, "piece");

	if (!err)
		err = check_member(form, HWT_BENCH_OBJECT + 1, "form");
	if (err)
		return err;
	err = fill_piece(&fresh, form, given);
	if (err) {
		free_piece(&fresh);
		return error_set(-err, "%s: %s", path ? path : piece_names[which], error_message());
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
		bench->numbers[which] = numbers[which].initial;
		bench->has_unroll_count = false;
		return 0;
	}
	if (value < numbers[which].least || value > numbers[which].most)
		return error_set(ERANGE, "%s cannot be %" PRId64 "; give %" PRId64 " to %" PRId64,
				 numbers[which].name, value, numbers[which].least,
				 numbers[which].most);
	if ((which == HWT_BENCH_ALIGNMENT_OFFSET || which == HWT_BENCH_CODE_OFFSET) &&
	    (size_t)value % ISA_NATIVE->unit)
		return error_set(ERANGE, "%s must be a multiple of %zu on %s", numbers[which].name,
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

int hwt_bench_get_address(struct hwt_bench *bench, const char *name, uint64_t *address)
{
	const char *const *names = ISA_NATIVE->area_registers;
	struct snippet_memory *memory = &bench->memory;

	snippet_memory_release(memory, bench->numbers);
	for (size_t i = 0; name && i < AREA_COUNT; i++) {
		if (!match_compare_folded(name, names[i])) {
			const int err = memory->is_kept ? 0
							: snippet_memory_plan(bench->numbers,
									      memory->areas);

			if (!err)
				*address = memory->areas[i];
			return err;
		}
	}
	return error_set(EINVAL, "'%s' points to no area; name %s, %s, %s, %s or %s",
			 name ? name : "", names[0], names[1], names[2], names[3], names[4]);
}

/* A text that cannot be parsed leaves the former config in place. */
static int parse_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *text,
		      const char *path)
{
	if (which == HWT_BENCH_CONFIG)
		return config_parse(&bench->config, text, path ? path : "the config");
	if (which == HWT_BENCH_MSR_CONFIG)
		return msr_config_parse(&bench->msr_config, text, path ? path : "the MSR config");
	for (size_t i = 0; which == HWT_BENCH_ASSEMBLER && i < PIECE_COUNT; i++)
		bench->pieces[i].needs_assembling = bench->pieces[i].assembly.length;
	return 0;
}

static int set_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *text,
		    const char *path)
{
	char *copy = text ? strdup(text) : NULL;
	int err = text && !copy ? error_no_memory() : check_member(which, TEXT_COUNT, "text");

	if (!err)
		err = parse_text(bench, which, text ? text : "", path);
	free(err ? copy : bench->texts[which]);
	if (!err)
		bench->texts[which] = copy;
	return err;
}

int hwt_bench_set_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *text)
{
	return set_text(bench, which, text, NULL);
}

int hwt_bench_load_text(struct hwt_bench *bench, enum hwt_bench_text which, const char *path)
{
	struct text contents = { 0 };
	struct text text = { 0 };
	int err = whole_file_load(path, &contents);

	if (!err)
		err = decode_text(code_of(&contents), path, &text);
	if (!err)
		err = set_text(bench, which, text_string(&text), path);
	text_free(&text);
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

void hwt_bench_set_interrupt_fd(struct hwt_bench *bench, int fd)
{
	bench->interrupt_fd = fd;
}

void hwt_bench_reset(struct hwt_bench *bench)
{
	for (size_t i = 0; i < PIECE_COUNT; i++)
		free_piece(&bench->pieces[i]);
	for (size_t i = 0; i < TEXT_COUNT; i++)
		free(bench->texts[i]);
	config_free(&bench->config);
	msr_config_free(&bench->msr_config);
	hwt_frame_free(bench->frame);
	*bench = (struct hwt_bench){ .interrupt_fd = -1, .memory = bench->memory };
	for (size_t i = 0; i < NUMBER_COUNT; i++)
		bench->numbers[i] = numbers[i].initial;
}

void hwt_bench_free(struct hwt_bench *bench)
{
	if (!bench)
		return;
	hwt_bench_reset(bench);
	snippet_memory_release(&bench->memory, NULL);
	free(bench);
}

/* From the child's results to a frame */

struct frame_builder {
	struct hwt_bench *bench;
	const struct event_layout *layout;
	struct hwt_frame all; /* it borrows its texts */
	struct evaluation evaluation;
};

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void describe(const struct frame_builder *builder, struct hwt_reading *reading)
{
	const struct event_layout *layout = builder->layout;
	const size_t index = reading->index;

	if (index < layout->ticks) {
		reading->name = layout->events->list.items[index].name;
		reading->unit = layout->events->list.items[index].unit;
	} else if (index < layout->first_msr) {
		reading->name = ISA_NATIVE->ticks_name;
	} else {
		reading->name =
			builder->bench->msr_config.lines.items[index - layout->first_msr].name;
	}
}

/* A snippet runs on one CPU, so which the other kind is does not matter, and all bits are set. */
static struct core_kinds other_kind_of_core(const struct event_layout *layout, size_t index)
{
	return (struct core_kinds){
		.counted = (kind_set)~0U,
		.ran_on_others = true,
		.is_optional =
			index < layout->ticks && layout->events->list.items[index].is_metric_input,
	};
}

static int add_result(struct frame_builder *builder, size_t index,
		      const struct event_result *result)
{
	struct hwt_reading reading = {
		.index = index,
		.unit = "",
		.status = result->status,
		.reason = unless_empty(result->reason),
		.source = unless_empty(result->source),
	};

	describe(builder, &reading);
	if (!result->is_known) {
		reading_degrade(
			&reading, HWT_STATUS_NOT_COUNTED,
			"this CPU's kind of core does not count it; choose another with -cpu");
		reading.kinds = other_kind_of_core(builder->layout, index);
	}
	labels_set_text(&reading.labels, HWT_LABEL_LEVEL, unless_empty(result->level));
	reading_set_value(&reading, result->cost.value);
	if (builder->bench->numbers[HWT_BENCH_RANGE] || reading.status == HWT_STATUS_ESTIMATED ||
	    reading.status == HWT_STATUS_CONTENDED)
		reading_set_bounds(&reading, result->cost.low, result->cost.high);
	return vec_push(&builder->all.readings, reading);
}

static bool needs_elapsed_time(const struct formula *formula)
{
	for (; formula; formula = formula->next) {
		for (size_t i = 0; i < formula->node_count; i++) {
			if (formula->nodes[i].op == EXPR_NAME &&
			    formula->nodes[i].input == FORMULA_ELAPSED)
				return true;
		}
	}
	return false;
}

static int evaluate(struct frame_builder *builder, const formula_vec *formulas)
{
	const struct event *events = builder->layout->events->list.items;
	const int err = evaluation_prepare(&builder->evaluation, &builder->all, formulas);

	if (err)
		return err;
	evaluation_apply(&builder->evaluation, &builder->all);
	vec_for_each(reading, &builder->evaluation.readings) {
		if (needs_elapsed_time(events[reading->index].formula)) {
			reading->status = HWT_STATUS_UNSUPPORTED;
			reading->reason = "it needs the elapsed time, which a copy of a snippet "
					  "lacks; divide by task-clock instead";
		}
		if (vec_push(&builder->all.readings, *reading))
			return -ENOMEM;
	}
	return 0;
}

/* From an index of the layout to the place in the order that hwt_bench_run() documents. */
static size_t public_index(const struct event_layout *layout, size_t index)
{
	if (index < layout->user_count)
		return index + layout->first_msr - layout->user_count;
	if (index < layout->ticks)
		return index - layout->user_count + layout->has_fixed;
	return index < layout->first_msr ? 0 : index;
}

static int by_index(const void *a, const void *b)
{
	const struct hwt_reading *left = a;
	const struct hwt_reading *right = b;

	return (left->index > right->index) - (left->index < right->index);
}

static void select_and_sort(struct frame_builder *builder)
{
	const struct event_layout *layout = builder->layout;
	const struct hwt_bench *bench = builder->bench;
	size_t kept = 0;

	vec_for_each(reading, &builder->all.readings) {
		const bool is_empty =
			reading->status == HWT_STATUS_OK && fabs(reading->value) < 0.005;

		if (reading_is_dispensable(reading) ||
		    (is_empty && bench->numbers[HWT_BENCH_REMOVE_EMPTY_EVENTS]) ||
		    (reading->index < layout->ticks &&
		     layout->events->list.items[reading->index].is_hidden))
			continue;
		reading->index = public_index(layout, reading->index);
		/* A cost for each copy has no rate. */
		reading->kind = HWT_READING_RATIO;
		labels_set_text(&reading->labels, HWT_LABEL_BENCHMARK,
				bench->texts[HWT_BENCH_NAME]);
		labels_set_text(&reading->labels, HWT_LABEL_PARAMETER,
				bench->texts[HWT_BENCH_PARAMETER]);
		builder->all.readings.items[kept++] = *reading;
	}
	builder->all.readings.count = kept;
	vec_sort(&builder->all.readings, by_index);
}

/* Sets the handle's frame from what the child has measured. */
static int build_frame(struct hwt_bench *bench, const struct event_layout *layout,
		       const struct shared_result *shared, uint64_t start_ns)
{
	struct frame_builder builder = { .bench = bench, .layout = layout };
	formula_vec formulas = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < layout->count; i++) {
		const struct formula *formula =
			i < layout->user_count ? layout->events->list.items[i].formula : NULL;

		err = formula ? vec_push(&formulas, formula)
			      : add_result(&builder, i, &shared->results[i]);
	}
	if (!err && formulas.count)
		err = evaluate(&builder, &formulas);
	select_and_sort(&builder);
	if (shared->is_scattered)
		remarks_add(&builder.all.remarks, "memory_not_contiguous",
			    "the area at R14 is not physically contiguous, since the kernel has no "
			    "such range free; lower --memory, or try soon after a boot");
	builder.all.unix_ns = timer_unix_ns();
	builder.all.origin_ns = start_ns;
	builder.all.time_ns = builder.all.elapsed.ns = perf_now_ns() - start_ns;
	if (!err)
		err = hwt_frame_copy(&builder.all, &bench->frame);
	vec_free(&formulas);
	evaluation_free(&builder.evaluation);
	vec_free(&builder.all.readings);
	return err;
}

/* A run: assemble, check, let the child measure, collect */

static struct assembler assembler_of(const struct hwt_bench *bench)
{
	const int timeout_ms = (int)bench->numbers[HWT_BENCH_TIMEOUT_MS];

	return (struct assembler){ ISA_NATIVE, bench->texts[HWT_BENCH_ASSEMBLER],
				   timeout_ms ? timeout_ms : -1, &bench->log };
}

/* The assembler takes milliseconds to start, so each piece gets its own at the same time. */
static int assemble_pieces(struct hwt_bench *bench)
{
	const struct assembler assembler = assembler_of(bench);
	struct assembly assemblies[PIECE_COUNT] = { 0 };
	size_t started = 0;
	int err = 0;

	for (; started < PIECE_COUNT; started++) {
		const struct code_piece *piece = &bench->pieces[started];

		if (piece->needs_assembling && assembly_start(&assemblies[started], &assembler,
							      text_string(&piece->assembly))) {
			assembly_free(&assemblies[started]);
			break;
		}
	}
	for (size_t i = 0; !err && i < PIECE_COUNT; i++) {
		struct code_piece *piece = &bench->pieces[i];

		if (!piece->needs_assembling)
			continue;
		text_free(&piece->code);
		/* Descriptors or processes may have run out, so the rest take turns. */
		if (i >= started)
			err = assembly_start(&assemblies[i], &assembler,
					     text_string(&piece->assembly));
		if (!err)
			err = assembly_finish(&assemblies[i], &piece->code);
		if (err)
			error_describe("cannot assemble %s: %s", piece_names[i], error_message());
		piece->needs_assembling = err;
		assembly_free(&assemblies[i]);
	}
	for (size_t i = 0; i < PIECE_COUNT; i++)
		assembly_free(&assemblies[i]);
	return err;
}

int hwt_bench_get_code(struct hwt_bench *bench, enum hwt_bench_piece piece, const void **bytes,
		       size_t *size)
{
	const int err = check_member(piece, PIECE_COUNT, "piece") ?: assemble_pieces(bench);

	if (!err) {
		*bytes = text_string(&bench->pieces[piece].code);
		*size = bench->pieces[piece].code.length;
	}
	return err;
}

static int prepare_pieces(struct hwt_bench *bench, struct code pieces[PIECE_COUNT])
{
	int err = assemble_pieces(bench);

	for (size_t i = 0; !err && i < PIECE_COUNT; i++) {
		pieces[i] = code_of(&bench->pieces[i].code);
		if (pieces[i].size % ISA_NATIVE->unit)
			err = error_set(ENOEXEC, "%s has %zu bytes, but an instruction has %zu",
					piece_names[i], pieces[i].size, ISA_NATIVE->unit);
	}
	return err;
}

static int choose_cpu(struct bench_job *job)
{
	job->cpu = (int)job->snippet.numbers[HWT_BENCH_CPU];
	if (job->cpu >= 0)
		return cpuset_add(&job->allowed, job->cpu);
	job->cpu = sched_getcpu();
	if (job->cpu < 0 || affinity_get(&job->allowed))
		return error_set(EINVAL, "cannot find out which CPU this is; choose one with -cpu");
	return 0;
}

static int keep_memory(struct hwt_bench *bench)
{
	const int err =
		bench->memory.is_kept ? 0 : snippet_memory_open(&bench->memory, bench->numbers);

	if (err)
		snippet_memory_release(&bench->memory, NULL);
	return err;
}

static int prepare(struct hwt_bench *bench, struct bench_job *job)
{
	int err = prepare_pieces(bench, job->snippet.pieces);

	snippet_memory_release(&bench->memory, bench->numbers);
	if (!err)
		err = choose_cpu(job);
	if (!err)
		err = event_layout_make(&job->layout, bench, job->cpu);
	if (!err)
		err = difference_check_memory(&job->snippet, job->layout.count);
	if (!err && bench->numbers[HWT_BENCH_KEEP_MEMORY])
		err = keep_memory(bench);
	job->memory = bench->memory;
	if (!err)
		err = msr_open(&job->msr, &bench->msr_config, bench->texts[HWT_BENCH_MSR_DEVICE],
			       job->cpu, bench->numbers[HWT_BENCH_ALLOW_MSR_WRITES]);
	return err ? err : shared_result_new(job->layout.count, &job->shared);
}

/* Adds to the message of a crash its statement, or the first bytes of code that has no source. */
static void name_instruction(const struct hwt_bench *bench, struct code_location location)
{
	const struct code_piece *piece = &bench->pieces[location.piece];
	const struct assembler assembler = assembler_of(bench);
	const struct code code = code_of(&piece->code);
	struct text message = { 0 };
	size_t length;

	text_printf(&message, "%s\n    at byte %zu of %s: ", error_message(), location.offset,
		    piece_names[location.piece]);
	length = message.length;
	if (piece->assembly.length)
		assembler_find_statement(&assembler, text_string(&piece->assembly), location.offset,
					 &message);
	if (message.length == length) {
		for (size_t i = location.offset; i < MIN(code.size, location.offset + 8); i++)
			text_printf(&message, "%s%02x", i > location.offset ? " " : "",
				    code.bytes[i]);
	}
	if (!text_check(&message))
		error_describe("%s", text_string(&message));
	text_free(&message);
}

static int run(struct hwt_bench *bench, bool keeps_registers)
{
	const uint64_t timeout_ns = (uint64_t)bench->numbers[HWT_BENCH_TIMEOUT_MS] * NS_PER_MS;
	const uint64_t start_ns = perf_now_ns();
	struct bench_job job = {
		.snippet.numbers = bench->numbers,
		.snippet.has_unroll_count = bench->has_unroll_count,
		.snippet.keeps_registers = keeps_registers,
		.msr_config = &bench->msr_config,
		.msr.fd = -1,
		.interrupt_fd = bench->interrupt_fd,
		.is_logged = bench->log.write,
	};
	int err = prepare(bench, &job);

	if (!err) {
		job.deadline_ns = timeout_ns ? perf_now_ns() + timeout_ns : 0;
		err = child_run(&job);
		shared_result_replay_log(job.shared, &bench->log);
		if (err == -EFAULT && job.shared->crash.location.is_known)
			name_instruction(bench, job.shared->crash.location);
	}
	if (!err)
		err = build_frame(bench, &job.layout, job.shared, start_ns);
	shared_result_free(job.shared);
	msr_close(&job.msr);
	event_layout_release(&job.layout);
	cpuset_free(&job.allowed);
	return err;
}

/*
 * A run of the default length reaches only a corner of a large structure, and every run reaches
 * the same one, which is then cached. Whoever has set a length gets just the runs that it means.
 */
static bool should_keep_registers(const struct hwt_bench *bench)
{
	const struct code_piece *once = &bench->pieces[HWT_BENCH_ONE_TIME_INIT];
	const int64_t *given = bench->numbers;

	return given[HWT_BENCH_KEEP_REGISTERS] < 0 && given[HWT_BENCH_MEMORY_SIZE] > AREA_SIZE &&
	       (once->assembly.length || once->code.length) && !bench->has_unroll_count &&
	       !given[HWT_BENCH_LOOP_COUNT] && !given[HWT_BENCH_BASIC_MODE] &&
	       !given[HWT_BENCH_NO_MEM];
}

int hwt_bench_run(struct hwt_bench *bench, const struct hwt_frame **frame)
{
	const bool must_keep = bench->numbers[HWT_BENCH_KEEP_REGISTERS] > 0;
	const bool may_keep = should_keep_registers(bench);
	int err;

	hwt_frame_free(bench->frame);
	*frame = bench->frame = NULL;
	if (must_keep && bench->numbers[HWT_BENCH_NO_MEM])
		return error_set(EINVAL, "--keep-registers loads them from memory, which -no_mem "
					 "forbids; leave out one of the two");
	err = run(bench, must_keep || may_keep);
	if (may_keep && !err)
		remarks_add(
			&bench->frame->remarks, "registers_kept",
			"each run went on with the registers of the last, so as to reach all of "
			"--memory; --keep-registers 0 starts each anew");
	/* The snippet may need the init to bring a pointer back before it leaves the area. */
	if (may_keep && err == -EFAULT)
		err = run(bench, false);
	*frame = bench->frame;
	return err;
}
