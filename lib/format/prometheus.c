/* SPDX-License-Identifier: MIT */
/* Prometheus's text format: the present state of every series, whatever frames it came in. */
#include <math.h>
#include <string.h>

#include "base/match.h"
#include "base/strmap.h"
#include "format/escape.h"
#include "format/format.h"

#define STATUS_METRIC "hwtally_reading_status"
#define RUNS_METRIC "hwtally_reading_runs"

/* Prometheus's own lookback delta. */
#define STALE_NS (300 * NS_PER_SECOND)

/* Takes a value to the base unit. */
struct base_unit {
	double times;
	double over;
};

/* A sum that is exact while it fits in 64 bits. */
struct sample_value {
	double value;
	uint64_t whole;
	bool is_rounded; /* only `value` holds */
};

struct time_series {
	const char *key; /* 'name{labels', without the brace that closes it */
	size_t name_length;
	struct base_unit base;
	bool is_counter;
	bool has_intervals;
	struct sample_value earlier; /* a counter's intervals so far, or its earlier runs */
	struct sample_value shown;

	/* Of its last reading */
	enum hwt_status status;
	const char *comm; /* as a label, or empty */
	const char *reason; /* the same */
	uint64_t frame;
	uint64_t time_ns;
	unsigned int run;
	unsigned int runs;
	unsigned int copies; /* how many readings of that frame had this key */
	bool ends_when_absent;
};

struct prometheus_state {
	VEC(struct time_series) series;
	struct strmap texts; /* of the series. The number of a key is its position, plus one. */
	struct text scratch;
	uint64_t frame; /* the number of the current one */
	bool has_intervals;

	/* The last frame of a stream that could end a series */
	uint64_t ending_frame;
	uint64_t ending_ns;
	size_t texts_at_sweep;
};

static const struct known_unit {
	const char *spelling;
	const char *suffix;
	struct base_unit base;
} units[] = {
	{ "ns", "seconds", { 1, 1e9 } },
	{ "us", "seconds", { 1, 1e6 } },
	{ "ms", "seconds", { 1, 1e3 } },
	{ "msec", "seconds", { 1, 1e3 } },
	{ "s", "seconds", { 1, 1 } },
	{ "seconds", "seconds", { 1, 1 } },
	{ "Hz", "hertz", { 1, 1 } },
	{ "MHz", "hertz", { 1e6, 1 } },
	{ "GHz", "hertz", { 1e9, 1 } },
	{ "J", "joules", { 1, 1 } },
	{ "Joules", "joules", { 1, 1 } },
	{ "W", "watts", { 1, 1 } },
	{ "C", "celsius", { 1, 1 } },
	{ "%", "ratio", { 1, 100 } },
	{ "B", "bytes", { 1, 1 } },
	{ "bytes", "bytes", { 1, 1 } },
	{ "Bytes", "bytes", { 1, 1 } },
	{ "KiB", "bytes", { 1 << 10, 1 } },
	{ "MiB", "bytes", { 1 << 20, 1 } },
	{ "GiB", "bytes", { 1 << 30, 1 } },
	{ "MB", "bytes", { 1e6, 1 } },
	{ "GB", "bytes", { 1e9, 1 } },
	{ "MB/s", "bytes_per_second", { 1e6, 1 } },
	{ "GB/s", "bytes_per_second", { 1e9, 1 } },
};

/* Words that Prometheus takes for a type, for a part of one, or for a unit that is no base unit. */
static const char reserved_words[] =
	" s ms us ns sec b kb mb gb tb pb m h d counter gauge histogram summary untyped count sum "
	"bucket total ";
static const char *const unit_words[] = { "seconds", "bytes",	"bits",	      "joules",	 "volts",
					  "amperes", "grams",	"meters",     "metres",	 "minutes",
					  "hours",   "days",	"weeks",      "kelvin",	 "kelvins",
					  "celsius", "rankine", "fahrenheit", "inches",	 "yards",
					  "miles",   "pounds",	"ounces",     "calories" };

static const struct known_unit *find_unit(const char *spelling)
{
	for (size_t i = 0; *spelling && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(units[i].spelling, spelling))
			return &units[i];
	}
	return NULL;
}

/* Any other reading is a gauge. */
static bool is_counter(const struct hwt_reading *reading)
{
	return reading_has_rate(reading) && reading_adds_over_time(reading);
}

static bool ends_with(const char *word, const char *end)
{
	const size_t length = strlen(word);

	return length >= strlen(end) && !strcmp(word + length - strlen(end), end);
}

static bool is_reserved(const char *word)
{
	const size_t length = strlen(word);

	for (const char *at = reserved_words; (at = strstr(at, word)); at++) {
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(unit_words); i++) {
		if (ends_with(word, unit_words[i]))
			return true;
	}
	return false;
}

static bool is_in_word(char c)
{
	return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Moves the next word of *@name to @word, in lower case. Returns false if there is none. */
static bool take_word(const char **name, struct text *word)
{
	text_truncate(word, 0);
	while (**name && !is_in_word(**name))
		++*name;
	/* Digits have the bit of lower case already. */
	for (; is_in_word(**name); ++*name)
		text_add_char(word, (char)(**name | ' '));
	return word->length;
}

/* As "mhz" in "avg_mhz", which would contradict "hertz". */
static bool repeats_unit(const char *word, const struct known_unit *unit)
{
	return unit &&
	       (!match_compare_folded(word, unit->spelling) || !strcmp(word, unit->suffix) ||
		(*unit->spelling == '%' && !strcmp(word, "percent")));
}

/* "hwtally_task_clock_seconds_total" */
static void add_name(struct text *text, const struct hwt_reading *reading)
{
	const struct known_unit *unit = find_unit(reading->unit);
	const char *rest = reading->name;
	const size_t start = text->length;
	struct text word = { 0 };
	bool is_first = true;

	text_add(text, "hwtally");
	for (; take_word(&rest, &word); is_first = false) {
		if (!*rest && !is_first && repeats_unit(word.bytes, unit))
			break;
		/* A reserved word loses its meaning once it is joined to the one before. */
		if (!is_reserved(word.bytes))
			text_add_char(text, '_');
		else if (is_first)
			text_add(text, "_event");
		text_add(text, word.bytes);
	}
	text->failed |= word.failed;
	text_free(&word);

	if (is_first)
		text_add(text, "_event");
	if (unit)
		text_printf(text, "_%s", unit->suffix);
	if (is_counter(reading))
		text_add(text, "_total");
	else if (!text->failed && (!strcmp(text->bytes + start, STATUS_METRIC) ||
				   !strcmp(text->bytes + start, RUNS_METRIC)))
		text_add(text, "_value");
}

static void add_quoted(struct text *text, const char *value)
{
	struct text plain = { 0 };

	text_add_char(text, '"');
	while (*value) {
		const size_t length = strcspn(value, "\n");

		text_truncate(&plain, 0);
		escape_plain_bytes(&plain, value, length);
		for (const char *at = text_string(&plain); *at; at++) {
			if (*at == '\\' || *at == '"')
				text_add_char(text, '\\');
			text_add_char(text, *at);
		}
		value += length;
		if (*value) {
			text_add(text, "\\n");
			value++;
		}
	}
	text_add_char(text, '"');
	text->failed |= plain.failed;
	text_free(&plain);
}

/* ',name="value"', or nothing for a @value that is NULL or empty. */
static void add_label(struct text *text, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	text_add_char(text, ',');
	text_add(text, name);
	text_add_char(text, '=');
	add_quoted(text, value);
}

/* 'event="task-clock",cpu="0"'. It leaves out the comm of a task with a pid, which may change. */
static void add_labels(struct text *text, const struct hwt_reading *reading, label_set split)
{
	const struct labels *labels = &reading->labels;
	label_set shown = labels->present;

	if (labels_have(labels, HWT_LABEL_PID))
		shown &= ~BY(COMM);
	/* A task's series continues when it exits. Only a sum of exited tasks has a `state`. */
	if (labels_have(labels, split & BY(TID) ? HWT_LABEL_TID : HWT_LABEL_PID))
		shown &= ~BY(STATE);

	text_add(text, "event=");
	add_quoted(text, reading->name);
	if (!find_unit(reading->unit))
		add_label(text, "unit", reading->unit);
	for (enum hwt_label label = 0; shown >> label; label++) {
		if (!(shown & HWT_BY(label)))
			continue;
		if (label_is_text(label))
			add_label(text, hwt_label_name(label), labels->values[label].text);
		else
			text_printf(text, ",%s=\"%lld\"", hwt_label_name(label),
				    (long long)labels->values[label].number);
	}
}

/* An idle thread may have no reading, and must not lose its count at once. */
static bool has_ended(const struct prometheus_state *state, const struct time_series *series)
{
	return series->frame < state->ending_frame &&
	       (series->ends_when_absent || state->ending_ns > series->time_ns + STALE_NS);
}

/* The series whose key is in `scratch`. One that has ended starts again from 0. */
static struct time_series *find_key(struct prometheus_state *state,
				    const struct hwt_reading *reading)
{
	struct strmap_entry *entry =
		state->scratch.failed ? NULL : strmap_add(&state->texts, state->scratch.bytes);
	struct time_series *series;

	if (entry && !entry->number && !vec_push(&state->series, (struct time_series){ 0 }))
		entry->number = state->series.count;
	if (!entry || !entry->number)
		return NULL;
	series = &state->series.items[entry->number - 1];
	if (!series->key || has_ended(state, series)) {
		const struct known_unit *unit = find_unit(reading->unit);

		*series = (struct time_series){ .key = entry->key,
						.name_length = strcspn(entry->key, "{"),
						.base = unit ? unit->base
							     : (struct base_unit){ 1, 1 },
						.is_counter = is_counter(reading) };
	}
	return series;
}

/* An event that is named twice, or a reused pid, must not repeat a series. */
static struct time_series *find_series(struct prometheus_state *state,
				       const struct hwt_frame *frame,
				       const struct hwt_reading *reading)
{
	struct time_series *series;

	text_truncate(&state->scratch, 0);
	add_name(&state->scratch, reading);
	text_add_char(&state->scratch, '{');
	add_labels(&state->scratch, reading, frame->split);
	series = find_key(state, reading);
	if (!series)
		return NULL;
	series->copies = series->frame == state->frame ? series->copies + 1 : 1;
	if (series->copies == 1)
		return series;
	text_printf(&state->scratch, ",copy=\"%u\"", series->copies);
	return find_key(state, reading);
}

static void add_value(struct sample_value *sum, struct sample_value part)
{
	sum->is_rounded |=
		part.is_rounded | __builtin_add_overflow(sum->whole, part.whole, &sum->whole);
	sum->value = sum->is_rounded ? sum->value + part.value : (double)sum->whole;
}

static void take_value(struct time_series *series, const struct hwt_frame *frame,
		       const struct hwt_reading *reading, bool in_stream)
{
	struct sample_value value = { reading->value, reading->whole, !reading->is_whole };
	const unsigned int run = frame->run ? frame->run : 1;

	if (series->is_counter && frame->span == HWT_SPAN_INTERVAL) {
		if (value.value > 0)
			add_value(&series->earlier, value);
		value = series->earlier;
	} else if (series->is_counter) {
		/* A later total of one run replaces the last, but each run starts from 0. */
		if (run != series->run)
			series->earlier = series->shown;
		add_value(&value, series->earlier);
	}
	series->run = run;
	series->runs = reading->runs;
	/* The total of a scaled count may shrink, which Prometheus would take for a restart. */
	if (!series->is_counter || !in_stream || value.value >= series->shown.value)
		series->shown = value;
}

static const char *keep_label(struct prometheus_state *state, const char *name, const char *value)
{
	text_truncate(&state->scratch, 0);
	add_label(&state->scratch, name, value);
	return value ? strmap_intern(&state->texts, text_string(&state->scratch)) : "";
}

static int take_reading(struct write_buffer *buffer, const struct hwt_frame *frame,
			const struct hwt_reading *reading)
{
	struct prometheus_state *state = buffer->state;
	struct time_series *series = find_series(state, frame, reading);
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	const struct labels *labels = &reading->labels;
	const bool has_pid = labels_have(labels, HWT_LABEL_PID);

	if (!series)
		return error_no_memory();
	series->frame = state->frame;
	/* A total among intervals says nothing new. */
	if (series->has_intervals && !is_interval)
		return 0;
	series->has_intervals = is_interval;
	series->time_ns = frame->time_ns;
	series->ends_when_absent =
		has_pid && (!series->is_counter || labels_have(labels, HWT_LABEL_STATE));
	series->status = reading->status;
	if (reading_has_value(reading) && isfinite(reading->value))
		take_value(series, frame, reading, buffer_has_flag(buffer, HWT_WRITER_STREAM));
	else if (reading_has_value(reading))
		series->status = HWT_STATUS_NOT_COUNTED;

	series->comm =
		keep_label(state, "comm", has_pid ? labels_text(labels, HWT_LABEL_COMM) : NULL);
	/* The reasons of estimates hold figures, and each new one would be a new series. */
	series->reason = keep_label(
		state, "reason",
		status_is_worse(series->status, HWT_STATUS_CONTENDED) ? reading->reason : NULL);
	return state->scratch.failed || state->texts.failed ? error_no_memory() : 0;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct time_series *)a)->key, ((const struct time_series *)b)->key);
}

/* Sorts the series, and frees those that have ended and the texts that are no longer used. */
static int sweep(struct prometheus_state *state)
{
	struct strmap texts = { 0 };
	size_t kept = 0;

	vec_sort(&state->series, compare_keys);
	vec_for_each(series, &state->series) {
		struct strmap_entry *entry =
			has_ended(state, series) ? NULL : strmap_add(&texts, series->key);

		if (!entry)
			continue;
		series->key = entry->key;
		series->comm = strmap_intern(&texts, series->comm);
		series->reason = strmap_intern(&texts, series->reason);
		state->series.items[kept] = *series;
		entry->number = ++kept;
	}
	strmap_free(&state->texts);
	state->texts = texts;
	state->series.count = kept;
	state->texts_at_sweep = texts.entries.count;
	return texts.failed ? error_no_memory() : 0;
}

static int prometheus_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct prometheus_state *state = buffer->state;
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	int err = 0;

	state->frame++;
	state->has_intervals |= is_interval;
	for (size_t i = 0; !err && i < frame->readings.count; i++)
		err = take_reading(buffer, frame, &frame->readings.items[i]);
	if (!err && buffer_has_flag(buffer, HWT_WRITER_STREAM) &&
	    is_interval == state->has_intervals) {
		state->ending_frame = state->frame;
		state->ending_ns = frame->time_ns;
	}
	/* To look at every series for each frame would be quadratic, for many small frames. */
	if (!err && state->ending_frame && state->texts.entries.count > 2 * state->texts_at_sweep)
		err = sweep(state);
	return err;
}

/* node_exporter wants one HELP for a name in all its files, so it does not describe the event. */
static void add_heading(struct text *text, const struct time_series *series)
{
	const int length = (int)series->name_length;

	text_printf(text, "# HELP %.*s %s\n# TYPE %.*s %s\n", length, series->key,
		    series->is_counter ? "What hwtally has counted of this event since it started."
				       : "The last level that hwtally measured.",
		    length, series->key, series->is_counter ? "counter" : "gauge");
}

static void add_sample(struct text *text, const struct time_series *series)
{
	const struct base_unit *base = &series->base;

	text_add(text, series->key);
	text_add(text, series->comm);
	text_add(text, "} ");
	if (!series->shown.is_rounded && base->times == base->over)
		text_add_u64(text, series->shown.whole);
	else
		text_add_double(text, series->shown.value * base->times / base->over);
	text_add_char(text, '\n');
}

/* Starts a sample of @metric that describes @series. */
static void add_about(struct text *text, const char *metric, const struct time_series *series)
{
	text_printf(text, "%s%s%s,metric=\"%.*s\"", metric, series->key + series->name_length,
		    series->comm, (int)series->name_length, series->key);
}

static void add_runs(struct text *text, const struct prometheus_state *state)
{
	const size_t start = text->length;

	vec_for_each(series, &state->series) {
		if (!series->runs || !status_has_value(series->status))
			continue;
		if (text->length == start)
			text_add(text, "# HELP " RUNS_METRIC
				       " How many runs the value of a series is the mean or the "
				       "median of.\n# TYPE " RUNS_METRIC " gauge\n");
		add_about(text, RUNS_METRIC, series);
		text_printf(text, "} %u\n", series->runs);
	}
}

static int prometheus_document(struct write_buffer *buffer)
{
	struct prometheus_state *state = buffer->state;
	bool has_changed = state->texts.entries.count != state->texts_at_sweep;
	const struct time_series *last = NULL;

	vec_for_each(series, &state->series)
		has_changed |= has_ended(state, series);
	if (has_changed && sweep(state))
		return -ENOMEM;
	vec_for_each(series, &state->series) {
		if (!status_has_value(series->status))
			continue;
		if (!last || strncmp(last->key, series->key, last->name_length + 1) != 0)
			add_heading(&buffer->text, series);
		add_sample(&buffer->text, series);
		last = series;
	}
	if (state->series.count)
		text_add(&buffer->text,
			 "# HELP " STATUS_METRIC " How far the last reading of a series "
			 "holds, or why it has no value.\n"
			 "# TYPE " STATUS_METRIC " gauge\n");
	vec_for_each(series, &state->series) {
		add_about(&buffer->text, STATUS_METRIC, series);
		text_printf(&buffer->text, ",status=\"%s\"%s} 1\n", hwt_status_name(series->status),
			    series->reason);
	}
	add_runs(&buffer->text, state);
	return 0;
}

static void prometheus_free(void *data)
{
	struct prometheus_state *state = data;

	strmap_free(&state->texts);
	vec_free(&state->series);
	text_free(&state->scratch);
}

const struct format prometheus_format = {
	.name = "prometheus",
	.contents = FORMAT_READINGS,
	.state_size = sizeof(struct prometheus_state),
	.frame = prometheus_frame,
	.document = prometheus_document,
	.renews_document = true,
	.free_state = prometheus_free,
};
