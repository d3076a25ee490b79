/* SPDX-License-Identifier: MIT */
#include "frame/summary.h"

#include <string.h>

#include "base/arena.h"
#include "base/statistics.h"
#include "base/text.h"
#include "frame/derive.h"

/* A sum of 64-bit counts, so that their mean is exact. */
struct exact_sum {
	unsigned __int128 total;
	unsigned int count;
};

/* One reading across the runs. */
struct series {
	struct hwt_reading first; /* with texts of its own, and the worst status that had a value */
	size_t position; /* in the order of appearance */
	unsigned int last_run;

	struct moments values;
	struct exact_sum wholes;
	struct exact_sum raw;
	struct exact_sum enabled_ns;
	struct exact_sum running_ns;
	struct exact_sum elapsed_ns;

	unsigned int missed_runs;
	enum hwt_status missed_status; /* of the first run that had no value */
	const char *missed_reason;
};

struct summary {
	struct arena arena;
	string_vec reasons; /* each once, since many readings give the same in every run */
	VEC(struct series) series; /* between runs, in the order of compare_series() */
	struct exact_sum time_ns;
	struct moments elapsed;
	struct moments user;
	struct moments system;
	struct hwt_frame frame;
	struct derivation derivation;
};

static void exact_add(struct exact_sum *sum, uint64_t value)
{
	sum->total += value;
	sum->count++;
}

static uint64_t exact_mean(const struct exact_sum *sum)
{
	return sum->count ? (uint64_t)((sum->total + sum->count / 2) / sum->count) : 0;
}

int summary_new(struct summary **summary)
{
	*summary = calloc(1, sizeof(**summary));
	return *summary ? 0 : error_no_memory();
}

/* Adding a run */

/* Points *@text, unless it is NULL, at a copy that the summary owns. */
static int own_text(struct summary *summary, const char **text)
{
	if (!*text)
		return 0;
	*text = arena_strdup(&summary->arena, *text);
	return *text ? 0 : -ENOMEM;
}

static int own_reason(struct summary *summary, const char **reason)
{
	if (!*reason)
		return 0;
	vec_for_each(known, &summary->reasons) {
		if (strcmp(*known, *reason) == 0) {
			*reason = *known;
			return 0;
		}
	}
	return own_text(summary, reason) ? -ENOMEM : vec_push(&summary->reasons, *reason);
}

static int start_series(struct summary *summary, const struct hwt_reading *reading)
{
	struct series series = { .first = *reading, .position = summary->series.count };
	struct hwt_reading *first = &series.first;

	first->status = HWT_STATUS_OK;
	first->reason = NULL;
	if (own_text(summary, &first->name) || own_text(summary, &first->unit) ||
	    own_text(summary, &first->source))
		return -ENOMEM;
	for (enum hwt_label label = 0; (int)label < LABEL_COUNT; label++) {
		if (label_is_text(label) && labels_have(&first->labels, label) &&
		    own_text(summary, &first->labels.values[label].text))
			return -ENOMEM;
	}
	first->inputs = NULL;
	return vec_push(&summary->series, series);
}

static int compare_readings(const struct hwt_reading *a, const struct hwt_reading *b)
{
	if (a->index != b->index)
		return a->index < b->index ? -1 : 1;
	return labels_compare(&a->labels, &b->labels, ~UINT64_C(0));
}

static int compare_series(const void *left, const void *right)
{
	const struct series *a = left;
	const struct series *b = right;
	int order = compare_readings(&a->first, &b->first);

	return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* Among the first @sorted series, the one for @reading that this run has not added to yet. */
static struct series *find_series(struct summary *summary, size_t sorted,
				  const struct hwt_reading *reading)
{
	struct series *all = summary->series.items;
	size_t low = 0;

	for (size_t high = sorted; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_readings(&all[middle].first, reading) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < sorted && compare_readings(&all[low].first, reading) == 0; low++) {
		if (all[low].last_run != summary->frame.runs)
			return &all[low];
	}
	return NULL;
}

static int add_reading(struct summary *summary, struct series *series,
		       const struct hwt_reading *reading)
{
	const char *reason = reading->reason;

	if (own_reason(summary, &reason))
		return -ENOMEM;
	series->last_run = summary->frame.runs;
	core_kinds_add(&series->first.kinds, &reading->kinds);
	if (!reading_has_value(reading)) {
		if (!series->missed_runs++) {
			series->missed_status = reading->status;
			series->missed_reason = reason;
		}
		return 0;
	}

	reading_degrade(&series->first, reading->status, reason);
	moments_add(&series->values, reading->value);
	exact_add(&series->elapsed_ns, reading->elapsed_ns);
	series->first.elapsed_ns = exact_mean(&series->elapsed_ns);
	if (reading->is_whole)
		exact_add(&series->wholes, reading->whole);
	if (reading->has_count) {
		exact_add(&series->raw, reading->count.raw);
		exact_add(&series->enabled_ns, reading->count.enabled_ns);
		exact_add(&series->running_ns, reading->count.running_ns);
	}
	return 0;
}

static int add_times(struct summary *summary, const struct hwt_frame *run)
{
	struct hwt_frame *frame = &summary->frame;

	frame->runs++;
	frame->span = HWT_SPAN_TOTAL;
	frame->unix_ns = run->unix_ns;
	frame->split = run->split;
	moments_add(&summary->elapsed, (double)run->elapsed.ns);
	exact_add(&summary->time_ns, run->time_ns);
	if (run->has_cpu_times) {
		moments_add(&summary->user, (double)run->user.ns);
		moments_add(&summary->system, (double)run->system.ns);
	}
	vec_for_each(remark, &run->remarks) {
		struct remark own = *remark;

		if (remarks_find(&frame->remarks, own.code))
			continue;
		if (own_text(summary, &own.code) || own_text(summary, &own.text))
			return -ENOMEM;
		remarks_add(&frame->remarks, own.code, own.text);
	}
	return 0;
}

int summary_add(struct summary *summary, const struct hwt_frame *run)
{
	size_t sorted = summary->series.count;
	int err = add_times(summary, run);

	for (size_t i = 0; !err && i < run->readings.count; i++) {
		const struct hwt_reading *reading = &run->readings.items[i];
		struct series *series = find_series(summary, sorted, reading);

		if (!series)
			err = start_series(summary, reading);
		if (!err)
			err = add_reading(summary, series ? series : vec_last(&summary->series),
					  reading);
	}
	if (summary->series.count > sorted)
		vec_sort(&summary->series, compare_series);
	return err;
}

/* The result */

static int mark_partial(struct summary *summary, const struct series *series,
			struct hwt_reading *mean)
{
	struct text text = { 0 };
	const char *reason;
	int err;

	text_printf(&text, "only %u of %u runs gave a value", mean->runs, summary->frame.runs);
	if (series->missed_reason)
		text_printf(&text, ": %s", series->missed_reason);
	else if (mean->kinds.is_optional)
		text_add(&text, ": the others never used this kind of core");
	reason = text_string(&text);
	err = text_check(&text);
	if (!err)
		err = own_reason(summary, &reason);
	if (!err) {
		mean->status = HWT_STATUS_PARTIAL;
		mean->reason = reason;
	}
	text_free(&text);
	return err;
}

static int take_mean(struct summary *summary, const struct series *series, struct hwt_reading *mean)
{
	const struct exact_sum *wholes = &series->wholes;

	*mean = series->first;
	mean->runs = (unsigned int)series->values.count;
	if (!mean->runs) {
		mean->status = series->missed_status;
		mean->reason = series->missed_reason;
		return 0;
	}

	if (wholes->count != mean->runs)
		reading_set_value(mean, series->values.mean);
	else if (wholes->total % wholes->count)
		reading_set_value(mean, (double)wholes->total / wholes->count);
	else
		reading_set_whole(mean, exact_mean(wholes));
	mean->stddev = moments_stddev(&series->values);
	mean->has_count = series->raw.count > 0;
	mean->count = (struct count){ exact_mean(&series->raw), exact_mean(&series->enabled_ns),
				      exact_mean(&series->running_ns) };
	return mean->runs < summary->frame.runs ? mark_partial(summary, series, mean) : 0;
}

static struct frame_time mean_time(const struct moments *times)
{
	return (struct frame_time){ (uint64_t)(times->mean + 0.5), moments_stddev(times) };
}

int summary_frame(struct summary *summary, const struct hwt_frame **frame)
{
	struct hwt_frame *means = &summary->frame;
	int err = vec_reserve(&means->readings, summary->series.count);

	for (size_t i = 0; !err && i < summary->series.count; i++) {
		const struct series *series = &summary->series.items[i];

		err = take_mean(summary, series, &means->readings.items[series->position]);
	}
	if (err)
		return err;
	means->readings.count = summary->series.count;
	means->time_ns = exact_mean(&summary->time_ns);
	means->elapsed = mean_time(&summary->elapsed);
	means->has_cpu_times = summary->user.count > 0;
	means->user = mean_time(&summary->user);
	means->system = mean_time(&summary->system);

	err = derivation_prepare(&summary->derivation, means);
	if (err)
		return err;
	derivation_apply(&summary->derivation, means);
	*frame = means;
	return 0;
}

void summary_free(struct summary *summary)
{
	if (!summary)
		return;
	derivation_free(&summary->derivation);
	vec_free(&summary->frame.readings);
	vec_free(&summary->series);
	vec_free(&summary->reasons);
	arena_free(&summary->arena);
	free(summary);
}
