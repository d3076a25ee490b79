/* SPDX-License-Identifier: MIT */
#include "freq/clock_sampler.h"

#include <string.h>

#include "base/number.h"
#include "base/swar.h"

/* The columns of /proc/stat. Guest time, which follows, is included in USER and NICE. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	FIELDS
};

enum {
	LONGEST_LINE = 256,
};

static int load_reader_init(struct load_reader *reader, struct freq_context *context)
{
	/* The machine's line comes first, then the CPUs' in rising order, and then much else. */
	const size_t size = ((size_t)vec_last(&context->cpus)->number + 2) * LONGEST_LINE;

	*reader = (struct load_reader){
		.file = kept_files_add(&context->files, "%s/stat", context->machine.procfs),
		.buffer = arena_alloc(&context->machine.arena, size + DECIMAL_SCAN_PADDING),
		.size = size,
	};
	return reader->file && reader->buffer ? 0 : -ENOMEM;
}

/* The bound keeps the sum of the columns from overflowing. */
static inline bool scan_ticks(const char **cursor, uint64_t *ticks)
{
	return decimal_scan(cursor, ticks) && *ticks <= UINT64_MAX / FIELDS;
}

/* Old kernels, and imitations of procfs, end a line after the idle time or later. */
static bool parse_times(const char *cursor, struct cpu_load *load)
{
	uint64_t times[FIELDS] = { 0 };
	size_t count = 0;

	for (; count < FIELDS && *cursor == ' '; count++) {
		while (*cursor == ' ')
			cursor++;
		if (!scan_ticks(&cursor, &times[count]))
			return false;
	}
	*load = (struct cpu_load){
		.busy = times[USER] + times[NICE] + times[SYSTEM] + times[IRQ] + times[SOFTIRQ],
		.idle = times[IDLE] + times[IOWAIT],
		.steal = times[STEAL],
	};
	return count > IDLE && (unsigned char)*cursor <= ' ';
}

/* Moves *@line on to the line of @cpu, and returns its times. NULL if there is none. */
static const char *find_times(const char **line, int cpu)
{
	while (*line && strncmp(*line, "cpu", 3) == 0) {
		const char *cursor = *line + 3;
		uint64_t number;

		if (scan_ticks(&cursor, &number) && number >= (uint64_t)cpu)
			return number == (uint64_t)cpu ? cursor : NULL;
		*line = strchr(cursor, '\n');
		if (*line)
			++*line;
	}
	return NULL;
}

/* Fills in @loads, one for each chosen CPU. */
static void load_reader_read(struct load_reader *reader, struct freq_context *context,
			     struct cpu_load *loads)
{
	const int err = kept_file_read(reader->file, reader->buffer, reader->size);
	const char *line = reader->buffer;
	struct caveat caveat = { 0 };

	if (err || strncmp(line, "cpu", 3) != 0)
		caveat = freq_file_caveat(context, reader->file, err ? err : -EBADMSG);
	for (size_t i = 0; i < context->cpus.count; i++) {
		const char *times = find_times(&line, context->cpus.items[i].number);

		if (caveat.status)
			loads[i].caveat = caveat;
		else if (!times)
			loads[i].caveat = (struct caveat){ HWT_STATUS_GONE,
							   "/proc/stat had no line for a CPU, as "
							   "when it is offline" };
		else if (!parse_times(times, &loads[i]))
			loads[i].caveat = freq_file_caveat(context, reader->file, -EBADMSG);
		else
			reader->has_steal |= loads[i].steal > 0;
	}
}

enum {
	/* A source of METHOD_SPOT is sampled this often, and a long frame is the mean. */
	SPOT_PAUSE_MS = 100,
	LONGEST_CPU_IN_LIST = 8,
};

/* A source that has its own load needs /proc/stat only for steal time, and the file is costly. */
static int open_load(struct clock_sampler *sampler)
{
	struct freq_context *context = sampler->context;
	int err;

	if (context->has_own_sysfs && !context->has_own_procfs) {
		sampler->no_load =
			(struct caveat){ HWT_STATUS_UNSUPPORTED,
					 "the load is in /proc/stat, and a tree stands in "
					 "for /sys but none for /proc; give --procfs too" };
		return 0;
	}
	err = load_reader_init(&sampler->load_reader, context);
	if (err)
		return err;
	sampler->reads_load = sampler->handle.method != METHOD_APERF || context->has_own_procfs;
	if (!sampler->reads_load) {
		load_reader_read(&sampler->load_reader, context, sampler->loads);
		sampler->reads_load = sampler->load_reader.has_steal;
	}
	return 0;
}

int clock_sampler_open(struct clock_sampler *sampler, struct freq_context *context,
		       const char *source)
{
	struct arena *arena = &context->machine.arena;
	const size_t count = context->cpus.count;
	const size_t online_size =
		((size_t)vec_last(&context->cpus)->number + 3) * LONGEST_CPU_IN_LIST;
	int err;

	*sampler = (struct clock_sampler){
		.context = context,
		.online_file = kept_files_add(&context->files, "%s/devices/system/cpu/online",
					      context->machine.sysfs),
		.online_list = arena_alloc(arena, online_size),
		.online_size = online_size,
		.samples = arena_alloc(arena, count * sizeof(struct cpu_sample)),
		.loads = arena_alloc(arena, count * sizeof(struct cpu_load)),
		.histories = arena_alloc(arena, count * sizeof(struct cpu_history)),
	};
	if (!sampler->online_file || !sampler->online_list || !sampler->samples ||
	    !sampler->loads || !sampler->histories)
		return -ENOMEM;
	err = source_open(context, source, &sampler->handle);
	if (err)
		return err;
	if (sampler->handle.source) {
		/* The first sample opens files and calibrates. Keep that out of the first span. */
		sampler->handle.source->sample(context, sampler->handle.state, sampler->samples);
		log_line(&context->log, "frequency: from %s, on %zu CPU%s",
			 sampler->handle.source->name, count, count == 1 ? "" : "s");
	}
	err = open_load(sampler);
	return err ? err : rows_init(&sampler->rows, context);
}

uint64_t clock_sampler_pause_ms(const struct clock_sampler *sampler, uint64_t frame_ms)
{
	if (!sampler->handle.source)
		return 0;
	if (sampler->handle.method == METHOD_SPOT && !frame_ms)
		return SPOT_PAUSE_MS;
	return sampler->handle.source->wrap_ms;
}

/* Takes the next range of a list such as "0,4-7". False at its end, and where it is damaged. */
static bool next_range(const char **cursor, uint64_t *first, uint64_t *last)
{
	if (number_scan_u64(cursor, 10, first))
		return false;
	*last = *first;
	if (**cursor == '-' && (++*cursor, number_scan_u64(cursor, 10, last)))
		return false;
	*cursor += **cursor == ',';
	return true;
}

/* If the list cannot be read, every CPU is taken to be online. */
static void note_offline_cpus(struct clock_sampler *sampler)
{
	const struct freq_context *context = sampler->context;
	const char *cursor = sampler->online_list;
	uint64_t first = 0;
	uint64_t last = 0;
	bool has_range;

	if (kept_file_read(sampler->online_file, sampler->online_list, sampler->online_size) ||
	    !next_range(&cursor, &first, &last))
		return;
	has_range = true;
	for (size_t i = 0; i < context->cpus.count; i++) {
		const uint64_t cpu = (uint64_t)context->cpus.items[i].number;

		while (has_range && last < cpu)
			has_range = next_range(&cursor, &first, &last);
		if (!has_range && *cursor)
			return;
		if (!has_range || cpu < first) {
			sampler->samples[i].caveat = sampler->loads[i].caveat = CAVEAT_OFFLINE;
			cpu_history_note_gap(&sampler->histories[i], CAVEAT_OFFLINE);
		}
	}
}

void clock_sampler_sample(struct clock_sampler *sampler)
{
	struct freq_context *context = sampler->context;
	const struct source_handle *handle = &sampler->handle;
	const struct sample_round round = { handle->method, context->now_ns, !sampler->has_begun };
	const bool has_load = sampler->reads_load || handle->method != METHOD_APERF;

	sampler->has_begun = true;
	memset(sampler->samples, 0, context->cpus.count * sizeof(*sampler->samples));
	if (sampler->reads_load)
		load_reader_read(&sampler->load_reader, context, sampler->loads);
	note_offline_cpus(sampler);
	/* A spot sample covers the interval before it, so the first is skipped. */
	if (handle->source && !(round.is_first && handle->method == METHOD_SPOT))
		handle->source->sample(context, handle->state, sampler->samples);

	for (size_t i = 0; i < context->cpus.count; i++) {
		struct cpu_history *history = &sampler->histories[i];

		if (context->was_suspended)
			cpu_history_note_gap(history, CAVEAT_SUSPENDED);
		if (!handle->source)
			sampler->samples[i].caveat = handle->refusal;
		if (sampler->no_load.status)
			sampler->loads[i].caveat = sampler->no_load;
		if (has_load)
			cpu_history_add_load(history, &round, &sampler->loads[i]);
		cpu_history_add_sample(history, &round, &sampler->samples[i]);
	}
}

void clock_sampler_read(struct clock_sampler *sampler, enum hwt_span span, uint64_t elapsed_ns)
{
	rows_begin(&sampler->rows, elapsed_ns);
	for (size_t i = 0; i < sampler->context->cpus.count; i++) {
		struct cpu_sums sums;

		cpu_history_read(&sampler->histories[i], sampler->handle.method, span, elapsed_ns,
				 &sums);
		rows_add_cpu(&sampler->rows, i, &sums);
	}
	rows_end(&sampler->rows);
}

void clock_sampler_close(struct clock_sampler *sampler)
{
	source_close(&sampler->handle);
}
