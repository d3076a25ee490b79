/* SPDX-License-Identifier: MIT */
/* Prometheus's text format: the present state of every series, whatever frames it came in. */
#include <math.h>
#include <search.h>
#include <string.h>

#include "format/format.h"
#include "format/prometheus_names.h"

/* Prometheus itself looks back no further for a series. */
#define MOST_SILENCE_NS (300 * NS_PER_SECOND)

struct amount {
	double value;
	uint64_t whole;
	bool is_rounded; /* only `value` holds */
};

struct series {
	char *key; /* 'name{labels', without the brace that closes it */
	size_t name_length;
	struct base_unit base;
	bool is_counter;
	bool has_intervals;
	struct amount intervals; /* their sum */
	struct amount shown;

	/* Of its last reading */
	enum hwt_status status;
	struct text comm; /* as a label, or empty */
	struct text reason; /* the same */
	uint64_t frame;
	uint64_t time_ns;
	bool is_fleeting; /* it ends with the first frame that lacks it */
};

struct prometheus {
	VEC(struct series *) series;
	void *by_key; /* a tree of the same */
	struct text key;
	uint64_t frame; /* the number of the one in hand */
	bool has_intervals;
};

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct series *)a)->key, ((const struct series *)b)->key);
}

static int compare_pointed(const void *a, const void *b)
{
	return compare_keys(*(struct series *const *)a, *(struct series *const *)b);
}

static void drop(struct prometheus *state, struct series *series)
{
	if (series->key)
		tdelete(series, &state->by_key, compare_keys);
	text_free(&series->comm);
	text_free(&series->reason);
	free(series->key);
	free(series);
}

static struct series *add_series(struct prometheus *state, const struct hwt_reading *reading)
{
	struct series *series = calloc(1, sizeof(*series));

	if (!series)
		return NULL;
	series->key = strdup(state->key.bytes);
	series->name_length = strcspn(state->key.bytes, "{");
	series->base = prometheus_base_unit(reading->unit);
	series->is_counter = prometheus_is_counter(reading);
	if (series->key && tsearch(series, &state->by_key, compare_keys) &&
	    !vec_push(&state->series, series))
		return series;
	drop(state, series);
	return NULL;
}

/* An event that is named twice, or a pid that is used again, must not repeat a series. */
static struct series *find_series(struct prometheus *state, const struct hwt_frame *frame,
				  const struct hwt_reading *reading)
{
	struct text *key = &state->key;
	size_t length;

	text_truncate(key, 0);
	prometheus_add_name(key, reading);
	text_add_char(key, '{');
	prometheus_add_labels(key, reading, frame->split);
	length = key->length;

	for (unsigned int copy = 2; !key->failed; copy++) {
		struct series **found =
			tfind(&(struct series){ .key = key->bytes }, &state->by_key, compare_keys);

		if (!found)
			return add_series(state, reading);
		if ((*found)->frame != state->frame)
			return *found;
		text_truncate(key, length);
		text_printf(key, ",copy=\"%u\"", copy);
	}
	return NULL;
}

static void add_amount(struct amount *sum, struct amount part)
{
	sum->is_rounded |=
		part.is_rounded | __builtin_add_overflow(sum->whole, part.whole, &sum->whole);
	sum->value = sum->is_rounded ? sum->value + part.value : (double)sum->whole;
}

static void take_value(struct series *series, const struct hwt_reading *reading, bool is_interval,
		       bool in_stream)
{
	struct amount amount = { reading->value, reading->whole, !reading->is_whole };

	if (series->is_counter && is_interval) {
		if (amount.value > 0)
			add_amount(&series->intervals, amount);
		amount = series->intervals;
	}
	/* The total of a scaled count may shrink, which Prometheus would take for a restart. */
	if (!series->is_counter || !in_stream || amount.value >= series->shown.value)
		series->shown = amount;
}

static int take_reading(struct write_buffer *buffer, const struct hwt_frame *frame,
			const struct hwt_reading *reading)
{
	struct prometheus *state = buffer->state;
	struct series *series = find_series(state, frame, reading);
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	const struct labels *labels = &reading->labels;

	if (!series)
		return error_no_memory();
	series->frame = state->frame;
	/* A total among intervals says nothing new. */
	if (series->has_intervals && !is_interval)
		return 0;
	series->has_intervals = is_interval;
	series->time_ns = frame->time_ns;
	series->is_fleeting = labels_have(labels, HWT_LABEL_PID) &&
			      (!series->is_counter || labels_have(labels, HWT_LABEL_STATE));
	series->status = reading->status;
	if (reading_has_value(reading) && isfinite(reading->value))
		take_value(series, reading, is_interval,
			   buffer_has_flag(buffer, HWT_WRITER_STREAM));
	else if (reading_has_value(reading))
		series->status = HWT_STATUS_NOT_COUNTED;

	text_truncate(&series->comm, 0);
	if (labels_have(labels, HWT_LABEL_PID))
		prometheus_add_label(&series->comm, "comm", labels_text(labels, HWT_LABEL_COMM));
	/* The reasons of estimates hold figures, and each new one would be a new series. */
	text_truncate(&series->reason, 0);
	if (status_is_worse(series->status, HWT_STATUS_CONTENDED))
		prometheus_add_label(&series->reason, "reason", reading->reason);
	return text_check(&series->comm) ?: text_check(&series->reason);
}

/* A thread that is idle may have no reading, and must not lose its count at once. */
static void drop_ended(struct prometheus *state, uint64_t now_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < state->series.count; i++) {
		struct series *series = state->series.items[i];

		if (series->frame != state->frame &&
		    (series->is_fleeting || now_ns > series->time_ns + MOST_SILENCE_NS))
			drop(state, series);
		else
			state->series.items[kept++] = series;
	}
	state->series.count = kept;
}

static int prometheus_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct prometheus *state = buffer->state;
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	int err = 0;

	state->frame++;
	state->has_intervals |= is_interval;
	for (size_t i = 0; !err && i < frame->readings.count; i++)
		err = take_reading(buffer, frame, &frame->readings.items[i]);
	if (!err && buffer_has_flag(buffer, HWT_WRITER_STREAM) &&
	    is_interval == state->has_intervals)
		drop_ended(state, frame->time_ns);
	return err;
}

/* node_exporter wants one HELP for a name in all its files, so it tells nothing of the event. */
static void add_heading(struct text *text, const struct series *series)
{
	const int length = (int)series->name_length;

	text_printf(text, "# HELP %.*s %s\n# TYPE %.*s %s\n", length, series->key,
		    series->is_counter ? "What hwtally has counted of this event since it started."
				       : "The last level that hwtally measured.",
		    length, series->key, series->is_counter ? "counter" : "gauge");
}

static void add_sample(struct text *text, const struct series *series)
{
	const struct base_unit *base = &series->base;

	text_add(text, series->key);
	text_add(text, text_string(&series->comm));
	text_add(text, "} ");
	if (!series->shown.is_rounded && base->times == base->over)
		text_add_u64(text, series->shown.whole);
	else
		text_add_double(text, series->shown.value * base->times / base->over);
	text_add_char(text, '\n');
}

static void add_status(struct text *text, const struct series *series)
{
	text_printf(text, PROMETHEUS_STATUS_METRIC "%s%s,metric=\"%.*s\",status=\"%s\"%s} 1\n",
		    series->key + series->name_length, text_string(&series->comm),
		    (int)series->name_length, series->key, hwt_status_name(series->status),
		    text_string(&series->reason));
}

static int prometheus_document(struct write_buffer *buffer)
{
	struct prometheus *state = buffer->state;
	const struct series *last = NULL;

	vec_sort(&state->series, compare_pointed);
	vec_for_each(series, &state->series) {
		if (!status_has_value((*series)->status))
			continue;
		if (!last || strncmp(last->key, (*series)->key, last->name_length + 1) != 0)
			add_heading(&buffer->text, *series);
		add_sample(&buffer->text, *series);
		last = *series;
	}
	if (state->series.count)
		text_add(&buffer->text,
			 "# HELP " PROMETHEUS_STATUS_METRIC " How far the last reading of a series "
			 "holds, or why it has no value.\n"
			 "# TYPE " PROMETHEUS_STATUS_METRIC " gauge\n");
	vec_for_each(series, &state->series)
		add_status(&buffer->text, *series);
	return 0;
}

static void prometheus_free(void *data)
{
	struct prometheus *state = data;

	vec_for_each(series, &state->series)
		drop(state, *series);
	vec_free(&state->series);
	text_free(&state->key);
}

const struct format prometheus_format = {
	.name = "prometheus",
	.contents = FORMAT_READINGS,
	.state_size = sizeof(struct prometheus),
	.frame = prometheus_frame,
	.document = prometheus_document,
	.renews_document = true,
	.free_state = prometheus_free,
};
