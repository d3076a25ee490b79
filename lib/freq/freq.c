/* SPDX-License-Identifier: MIT */
/* The public handle: it samples the source, /proc/stat and the sensors, and makes their frame. */
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/number.h"
#include "base/options.h"
#include "base/swar.h"
#include "frame/throttling.h"
#include "freq/rows.h"
#include "freq/sensor.h"
#include "kernel/service_thread.h"
#include "kernel/timer.h"

enum {
	/* A little under a second, so that a late wake-up is still in time. */
	LONGEST_PAUSE_MS = 900,
	/* A source of METHOD_SPOT is sampled this often, and a long frame is the mean. */
	SPOT_PAUSE_MS = 100,
	/* Without intervals, throttling is looked for in steps of at least this length. */
	LEAST_STEP_MS = 250,
	/* What is left after the last step or interval is not looked at if it is shorter. */
	LEAST_REST_MS = 50,
	LONGEST_LINE = 256, /* of /proc/stat */
};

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

/* A frame and the state of filling it. */
struct freq_frame {
	struct hwt_frame frame;
	struct freq_rows rows;
	size_t cpu_rows; /* of the frame; the sensors' follow */
	bool shows_steal;
};

struct hwt_freq {
	struct freq_context context;
	struct source_handle handle;
	VEC(struct open_sensor) sensors;
	struct kept_file *online_file;
	struct kept_file *stat_file;
	char *buffer; /* for either of them */
	size_t buffer_size;
	struct caveat no_load; /* why /proc/stat is not read, though the source needs it */
	bool reads_load;
	bool has_steal; /* one of the chosen CPUs has had some */
	bool has_begun;

	/* One for each CPU. */
	struct cpu_sample *samples;
	struct cpu_load *loads;
	struct cpu_history *histories;

	struct freq_frame shown; /* the caller's, which a step in the background must not change */
	struct freq_frame step;
	size_t sensor_rows;
	uint64_t span_starts_ns[SPAN_STEP + 1];

	struct throttling throttling;
	bool has_intervals; /* the caller has read one */
	int step_err; /* of a step in the background */
	struct finding finding;
	struct text finding_text;

	uint64_t pause_ns; /* the longest between two samples */
	uint64_t polled_ns; /* when the sensors were last polled */
	unsigned int generation;
	int epoll_fd;
	int timer_fd;
	struct service_thread service_thread;
};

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

/* Reads /proc/stat, for each chosen CPU. */
static void read_loads(struct hwt_freq *freq)
{
	struct freq_context *context = &freq->context;
	struct cpu_load *loads = freq->loads;
	const int err = kept_file_read(freq->stat_file, freq->buffer, freq->buffer_size);
	const char *line = freq->buffer;
	struct caveat caveat = { 0 };

	if (err || strncmp(line, "cpu", 3) != 0)
		caveat = freq_file_caveat(context, freq->stat_file, err ? err : -EBADMSG);
	for (size_t i = 0; i < context->cpus.count; i++) {
		const char *times = find_times(&line, context->cpus.items[i].number);

		if (caveat.status)
			loads[i].caveat = caveat;
		else if (!times)
			loads[i].caveat = (struct caveat){ HWT_STATUS_GONE,
							   "/proc/stat had no line for a CPU, as "
							   "when it is offline" };
		else if (!parse_times(times, &loads[i]))
			loads[i].caveat = freq_file_caveat(context, freq->stat_file, -EBADMSG);
		else
			freq->has_steal |= loads[i].steal > 0;
	}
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
static void note_offline_cpus(struct hwt_freq *freq)
{
	const struct freq_context *context = &freq->context;
	const char *cursor = freq->buffer;
	uint64_t first = 0;
	uint64_t last = 0;
	bool has_range;

	if (kept_file_read(freq->online_file, freq->buffer, freq->buffer_size) ||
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
			freq->samples[i].caveat = freq->loads[i].caveat = CAVEAT_OFFLINE;
			cpu_history_note_gap(&freq->histories[i], CAVEAT_OFFLINE);
		}
	}
}

static void sample_cpus(struct hwt_freq *freq)
{
	struct freq_context *context = &freq->context;
	const struct source_handle *handle = &freq->handle;
	const struct sample_round round = { handle->method, context->now_ns, !freq->has_begun };
	const bool has_load = freq->reads_load || handle->method != METHOD_APERF;

	freq->has_begun = true;
	memset(freq->samples, 0, context->cpus.count * sizeof(*freq->samples));
	if (freq->reads_load)
		read_loads(freq);
	note_offline_cpus(freq);
	/* A spot sample covers the interval before it, so the first is skipped. */
	if (handle->source && !(round.is_first && handle->method == METHOD_SPOT))
		handle->source->sample(context, handle->state, freq->samples);

	for (size_t i = 0; i < context->cpus.count; i++) {
		struct cpu_history *history = &freq->histories[i];

		if (context->was_suspended)
			cpu_history_note_gap(history, CAVEAT_SUSPENDED);
		if (!handle->source)
			freq->samples[i].caveat = handle->refusal;
		if (freq->no_load.status)
			freq->loads[i].caveat = freq->no_load;
		if (has_load)
			cpu_history_add_load(history, &round, &freq->loads[i]);
		cpu_history_add_sample(history, &round, &freq->samples[i]);
	}
}

/* Some sensors are slow, so between frames they are polled only once a second. */
static void take_sample(struct hwt_freq *freq, bool is_for_frame)
{
	struct freq_context *context = &freq->context;

	freq_context_advance(context);
	timer_set(freq->timer_fd, freq->pause_ns);
	if (is_for_frame || context->was_suspended ||
	    context->now_ns + freq->pause_ns > freq->polled_ns + LONGEST_PAUSE_MS * NS_PER_MS) {
		freq->polled_ns = context->now_ns;
		vec_for_each(open, &freq->sensors)
			sensor_poll(open, context);
	}
	sample_cpus(freq);
}

/* Puts the CPUs' readings before the sensors'. There is always room for steal time. */
static void lay_out(const struct hwt_freq *freq, struct freq_frame *made)
{
	made->shows_steal = freq->has_steal;
	made->cpu_rows = rows_choose(&made->rows, &freq->handle, made->shows_steal);
	made->frame.readings.count = made->cpu_rows + freq->sensor_rows;
	rows_lay_out(&made->rows, made->frame.readings.items);
}

static int init_frame(struct hwt_freq *freq, struct freq_frame *made)
{
	const int err =
		rows_init(&made->rows, &freq->context)
			?: vec_reserve(&made->frame.readings,
				       freq->sensor_rows +
					       rows_choose(&made->rows, &freq->handle, true));

	made->frame.split =
		BY(CPU) | BY(CORE) | BY(DIE) | BY(PACKAGE) | BY(PMU) | BY(DOMAIN) | BY(STATISTIC);
	return err;
}

static void set_times(struct hwt_freq *freq, enum hwt_span span, struct hwt_frame *frame)
{
	const uint64_t now_ns = freq->context.now_ns;
	uint64_t *starts_ns = freq->span_starts_ns;

	frame->unix_ns = timer_unix_ns();
	frame->origin_ns = starts_ns[HWT_SPAN_TOTAL];
	frame->span = span;
	frame->time_ns = now_ns - frame->origin_ns;
	frame->elapsed.ns = now_ns - starts_ns[span];
	frame->start_ns = frame->time_ns - frame->elapsed.ns;
	if (span != HWT_SPAN_TOTAL)
		starts_ns[span] = starts_ns[SPAN_STEP] = now_ns;
}

static void fill_frame(struct hwt_freq *freq, enum hwt_span span, struct freq_frame *made)
{
	struct hwt_reading *readings;

	set_times(freq, span, &made->frame);
	if (!made->cpu_rows || (freq->has_steal && !made->shows_steal))
		lay_out(freq, made);
	rows_begin(&made->rows, made->frame.elapsed.ns);
	for (size_t i = 0; i < freq->context.cpus.count; i++) {
		struct cpu_sums sums;

		cpu_history_read(&freq->histories[i], freq->handle.method, span,
				 made->frame.elapsed.ns, &sums);
		rows_add_cpu(&made->rows, i, &sums);
	}
	rows_end(&made->rows);
	readings = made->frame.readings.items + made->cpu_rows;
	vec_for_each(open, &freq->sensors) {
		sensor_read(open, &freq->context, span, readings);
		readings += open->count;
	}
}

static int examine_step(struct hwt_freq *freq)
{
	fill_frame(freq, SPAN_STEP, &freq->step);
	return throttling_add(&freq->throttling, &freq->step.frame);
}

static void serve(void *data)
{
	struct hwt_freq *freq = data;
	uint64_t expirations;
	bool ends_step;

	if (read(freq->timer_fd, &expirations, sizeof(expirations)) <= 0)
		return;
	ends_step = !freq->has_intervals &&
		    perf_now_ns() - freq->span_starts_ns[SPAN_STEP] >= LEAST_STEP_MS * NS_PER_MS;
	take_sample(freq, ends_step);
	if (ends_step && !freq->step_err)
		freq->step_err = examine_step(freq);
}

/* A source that has its own load needs /proc/stat only for steal time, and the file is costly. */
static void choose_load(struct hwt_freq *freq)
{
	if (freq->context.has_own_sysfs && !freq->context.has_own_procfs) {
		freq->no_load =
			(struct caveat){ HWT_STATUS_UNSUPPORTED,
					 "the load is in /proc/stat, and a tree replaces /sys "
					 "but none replaces /proc; give --procfs too" };
	} else if (freq->handle.method != METHOD_APERF || freq->context.has_own_procfs) {
		freq->reads_load = true;
	} else {
		read_loads(freq);
		freq->reads_load = freq->has_steal;
	}
}

static int open_cpus(struct hwt_freq *freq, const struct hwt_freq_options *options)
{
	struct freq_context *context = &freq->context;
	struct arena *arena = &context->machine.arena;
	const size_t count = context->cpus.count;
	const struct freq_source *source;
	int err;

	freq->online_file = kept_files_add(&context->files, "%s/devices/system/cpu/online",
					   context->machine.sysfs);
	freq->stat_file = kept_files_add(&context->files, "%s/stat", context->machine.procfs);
	/* The machine's line comes first, then the CPUs' in rising order, and then much else. */
	freq->buffer_size = ((size_t)vec_last(&context->cpus)->number + 2) * LONGEST_LINE;
	freq->buffer = arena_alloc(arena, freq->buffer_size + DECIMAL_SCAN_PADDING);
	freq->samples = arena_alloc(arena, count * sizeof(*freq->samples));
	freq->loads = arena_alloc(arena, count * sizeof(*freq->loads));
	freq->histories = arena_alloc(arena, count * sizeof(*freq->histories));
	if (!freq->online_file || !freq->stat_file || !freq->buffer || !freq->samples ||
	    !freq->loads || !freq->histories)
		return -ENOMEM;
	err = source_open(context, options->source, &freq->handle);
	if (err)
		return err;
	source = freq->handle.source;
	freq->pause_ns = LONGEST_PAUSE_MS * NS_PER_MS;
	if (source) {
		/* The first sample opens files and calibrates. Keep that out of the first span. */
		source->sample(context, freq->handle.state, freq->samples);
		log_line(&context->log, "frequency: from %s, on %zu CPU%s", source->name, count,
			 count == 1 ? "" : "s");
		if (freq->handle.method == METHOD_SPOT && !options->frame_ms)
			freq->pause_ns = SPOT_PAUSE_MS * NS_PER_MS;
		else if (source->wrap_ms)
			freq->pause_ns = source->wrap_ms * NS_PER_MS;
	}
	choose_load(freq);
	if (context->flags & HWT_FREQ_RAW && !(source && source->has_registers))
		remarks_add(&freq->shown.frame.remarks, "no_raw_counts",
			    "--raw adds nothing, since this source has no APERF and MPERF");
	return 0;
}

static bool is_wanted(const struct sensor *sensor, uint64_t flags)
{
	if (sensor->flag)
		return flags & sensor->flag;
	return sensor->is_of_frequency || !(flags & HWT_FREQ_NO_SENSORS);
}

/* Keeps those that the machine has. */
static int open_sensors(struct hwt_freq *freq)
{
	int err = 0;

	for (const struct sensor *const *sensor = sensors; !err && *sensor; sensor++) {
		struct open_sensor open;

		if (!is_wanted(*sensor, freq->context.flags))
			continue;
		err = sensor_open(&open, *sensor, &freq->context);
		if (!open.count && (*sensor)->flag)
			remarks_add(&freq->shown.frame.remarks, (*sensor)->absence_code,
				    sensor_explain_absence(&freq->context, *sensor).reason);
		if (!open.count || (err = vec_push(&freq->sensors, open)))
			sensor_close(&open);
		freq->sensor_rows += open.count;
	}
	return err;
}

static int start(struct hwt_freq *freq, const struct hwt_freq_options *options)
{
	int err;

	freq->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (freq->epoll_fd < 0)
		return error_from_errno("cannot start a timer");
	freq->timer_fd = timer_open(freq->epoll_fd);
	if (freq->timer_fd < 0)
		return freq->timer_fd;
	err = open_cpus(freq, options) ?: open_sensors(freq) ?: init_frame(freq, &freq->shown) ?: init_frame(freq, &freq->step);
	if (err)
		return err;
	take_sample(freq, true);
	for (size_t i = 0; i < ARRAY_SIZE(freq->span_starts_ns); i++)
		freq->span_starts_ns[i] = freq->context.now_ns;
	if (options->flags & HWT_FREQ_BACKGROUND)
		err = service_thread_start(&freq->service_thread, freq->epoll_fd, serve, freq);
	return err;
}

int hwt_freq_open(const struct hwt_freq_options *options, struct hwt_freq **freq)
{
	const unsigned int mark = shortage_mark();
	struct hwt_freq_options ours;
	struct hwt_freq *made;
	int err = options_copy(&ours, sizeof(ours), options);

	if (err)
		return err;
	made = calloc(1, sizeof(*made));
	if (!made)
		return error_no_memory();
	made->generation = fork_generation();
	made->epoll_fd = made->timer_fd = -1;
	err = freq_context_init(&made->context, &ours);
	if (err) {
		free(made);
		return err;
	}
	err = start(made, &ours);
	service_thread_unlock(&made->service_thread);
	err = shortage_check(mark, err);
	if (err) {
		hwt_freq_close(made);
		return err;
	}
	*freq = made;
	return 0;
}

const char *hwt_freq_source(const struct hwt_freq *freq)
{
	return freq->handle.source ? freq->handle.source->name : NULL;
}

/* Its finding covers all that was examined so far. */
static int read_total(struct hwt_freq *freq)
{
	const uint64_t step_start_ns = freq->span_starts_ns[SPAN_STEP];
	int err = freq->step_err;

	fill_frame(freq, HWT_SPAN_TOTAL, &freq->shown);
	if (!err && (step_start_ns == freq->span_starts_ns[HWT_SPAN_TOTAL] ||
		     freq->context.now_ns - step_start_ns >= LEAST_REST_MS * NS_PER_MS))
		err = examine_step(freq);
	text_truncate(&freq->finding_text, 0);
	freq->finding.name = throttling_describe(&freq->throttling, &freq->finding_text);
	freq->finding.text = text_string(&freq->finding_text);
	freq->shown.frame.findings = (struct findings){ &freq->finding, 1 };
	return err ? error_no_memory() : text_check(&freq->finding_text);
}

/* The caller's intervals replace the steps, so that a log of them gives the same finding. */
static int read_interval(struct hwt_freq *freq)
{
	const uint64_t *starts_ns = freq->span_starts_ns;
	/* A total has examined the start of this interval, whose events must not count twice. */
	const bool is_split =
		freq->has_intervals && starts_ns[SPAN_STEP] != starts_ns[HWT_SPAN_INTERVAL];
	const int err = is_split ? examine_step(freq) : 0;

	if (!freq->has_intervals)
		throttling_free(&freq->throttling);
	freq->has_intervals = true;
	fill_frame(freq, HWT_SPAN_INTERVAL, &freq->shown);
	freq->shown.frame.findings.count = 0;
	return is_split ? err : throttling_add(&freq->throttling, &freq->shown.frame);
}

int hwt_freq_read(struct hwt_freq *freq, enum hwt_span span, const struct hwt_frame **frame)
{
	int err;

	if (fork_check(freq->generation, "hwt_freq"))
		return -ECHILD;
	if (span != HWT_SPAN_TOTAL && span != HWT_SPAN_INTERVAL)
		return error_set(EINVAL, "%d is not an enum hwt_span", (int)span);
	service_thread_lock(&freq->service_thread);
	take_sample(freq, true);
	err = span == HWT_SPAN_TOTAL ? read_total(freq) : read_interval(freq);
	service_thread_unlock(&freq->service_thread);
	if (!err)
		*frame = &freq->shown.frame;
	return err;
}

int hwt_freq_fd(const struct hwt_freq *freq)
{
	return fork_check(freq->generation, "hwt_freq") ?: freq->epoll_fd;
}

int hwt_freq_service(struct hwt_freq *freq)
{
	if (fork_check(freq->generation, "hwt_freq"))
		return -ECHILD;
	service_thread_lock(&freq->service_thread);
	serve(freq);
	service_thread_unlock(&freq->service_thread);
	return 0;
}

void hwt_freq_close(struct hwt_freq *freq)
{
	if (!freq || fork_is_child_of(freq->generation))
		return;
	service_thread_lock(&freq->service_thread);
	service_thread_stop(&freq->service_thread);
	vec_for_each(open, &freq->sensors)
		sensor_close(open);
	source_close(&freq->handle);
	vec_free(&freq->sensors);
	vec_free(&freq->shown.frame.readings);
	vec_free(&freq->step.frame.readings);
	throttling_free(&freq->throttling);
	text_free(&freq->finding_text);
	if (freq->timer_fd >= 0)
		close(freq->timer_fd);
	if (freq->epoll_fd >= 0)
		close(freq->epoll_fd);
	freq_context_release(&freq->context);
	free(freq);
}
