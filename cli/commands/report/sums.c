/* SPDX-License-Identifier: MIT */
#include "commands/report/sums.h"

#include <string.h>

#include "commands/report/settings.h"
#include "input/pool.h"
#include "input/saved_file.h"
#include "input/saved_metrics.h"

/* These overlap or differ in kind: a region holds another, and a package's energy its cores'. */
#define BY_KIND (BY(REGION) | BY(BENCHMARK) | BY(CGROUP) | BY(DOMAIN) | BY(STATISTIC) | BY(LEVEL))

static const char *statistic_of(const struct hwt_reading *reading)
{
	const char *statistic = labels_text(&reading->labels, HWT_LABEL_STATISTIC);

	return statistic ? statistic : "sum";
}

bool sums_can_add(const struct hwt_reading *reading)
{
	/* A region's calls and time have no rate, and yet are sums. */
	if (reading->source && !strcmp(reading->source, "region"))
		return true;
	return reading_is_cumulative(reading) && reading->role != ROLE_WALL_TIME &&
	       !strcmp(statistic_of(reading), "sum");
}

int sums_find(struct sums *sums, const struct hwt_reading *reading, uint64_t bin, size_t *position)
{
	sums->positions.record_size = sizeof(size_t);
	for (int64_t key = pool_hash(bin * 1000003 + reading->index, &reading->labels);; key++) {
		size_t *known = idmap_add(&sums->positions, key);
		const struct sum *sum;

		if (!known || (!*known && vec_push(&sums->all, (struct sum){ .reading = *reading,
									     .bin = bin })))
			return error_no_memory();
		*known = *known ? *known : sums->all.count;
		*position = *known - 1;
		sum = &sums->all.items[*position];
		if (sum->bin == bin && sum->reading.index == reading->index &&
		    sum->reading.name == reading->name &&
		    !labels_compare(&sum->reading.labels, &reading->labels, ~(label_set)0))
			return 0;
	}
}

static void extend(struct extent *extent, struct extent by)
{
	if (!extent->end_ns || by.start_ns < extent->start_ns)
		extent->start_ns = by.start_ns;
	if (by.end_ns > extent->end_ns)
		extent->end_ns = by.end_ns;
}

static void add_level(struct sum *sum, const struct hwt_reading *part, double weight)
{
	struct hwt_reading *level = &sum->reading;
	const bool had_value = reading_has_value(level);

	if (!reading_has_value(part)) {
		reading_degrade(level, had_value ? HWT_STATUS_PARTIAL : part->status, part->reason);
		return;
	}
	if (!had_value)
		level->status = HWT_STATUS_PARTIAL;
	if (!had_value || level->value != part->value)
		reading_set_value(level, (level->value * sum->weight + part->value * weight) /
						 (sum->weight + weight));
	reading_degrade(level, part->status, part->reason);
	if (part->role == ROLE_METRIC)
		reading_degrade(level, HWT_STATUS_ESTIMATED,
				"this is the mean of a saved metric over time; -M computes it from "
				"the sums");
}

static void add_part(struct sum *sum, const struct hwt_reading *part, struct extent span)
{
	const uint64_t span_ns = span.end_ns - span.start_ns;
	const double weight = span_ns ? (double)span_ns : 1;
	struct hwt_reading *reading = &sum->reading;

	if (sum->parts++) {
		if (!reading_has_value(reading) && reading_has_value(part)) {
			reading->unit = part->unit;
			reading->role = part->role;
			reading->source = part->source;
			reading->kind = part->kind;
		}
		if (sums_can_add(reading) || reading->role == ROLE_WALL_TIME)
			reading_add(reading, part);
		else
			add_level(sum, part, weight);
		reading->has_bounds = false;
		reading->runs = reading->cpus = 0;
		reading->derived = (struct derived){ 0 };
	}
	sum->weight += reading_has_value(part) ? weight : 0;
	sum->spans_ns += span_ns;
	extend(&sum->extent, span);
}

int sums_add(struct sums *sums, const struct hwt_frame *frame, uint64_t bin, uint64_t end_ns)
{
	vec_for_each(saved, &frame->readings) {
		const uint64_t span_ns = saved->elapsed_ns ? saved->elapsed_ns : frame->elapsed.ns;
		const uint64_t last_ns = end_ns > span_ns ? end_ns : span_ns;
		struct hwt_reading part = *saved;
		size_t position;

		if (sums_can_add(&part))
			part.labels.present &= sums->kept | BY_KIND |
					       (saved_stays_apart(&part) ? BY(PMU) | BY_ORIGIN : 0);
		/* A thread that has ended is still the same thread. */
		if (!(sums->kept & BY(STATE)))
			part.labels.present &= ~BY(STATE);
		if (sums_find(sums, &part, bin, &position))
			return -ENOMEM;
		add_part(&sums->all.items[position], &part,
			 (struct extent){ last_ns - span_ns, last_ns });
	}
	return 0;
}

int sums_compare(const void *left, const void *right)
{
	const struct sum *a = left;
	const struct sum *b = right;

	if (a->bin != b->bin)
		return a->bin < b->bin ? -1 : 1;
	if (a->reading.index != b->reading.index)
		return a->reading.index < b->reading.index ? -1 : 1;
	if (a->reading.name != b->reading.name)
		return strcmp(a->reading.name, b->reading.name);
	return labels_compare(&a->reading.labels, &b->reading.labels, ~(label_set)0);
}

void sums_sort(struct sums *sums)
{
	vec_sort(&sums->all, sums_compare);
}

int sums_take_bin(const struct sums *sums, size_t *next, struct hwt_frame *frame)
{
	const uint64_t bin = sums->all.items[*next].bin;

	*frame = (struct hwt_frame){ .span = bin == BIN_OF_TOTALS ? HWT_SPAN_TOTAL
								  : HWT_SPAN_INTERVAL,
				     .readings = frame->readings };
	frame->readings.count = 0;
	for (; *next < sums->all.count && sums->all.items[*next].bin == bin; ++*next) {
		const struct sum *sum = &sums->all.items[*next];
		const uint64_t extent_ns = sum->extent.end_ns - sum->extent.start_ns;
		struct hwt_reading reading = sum->reading;

		/* Spans that follow each other add up, and those side by side count once. */
		reading.elapsed_ns = sum->spans_ns < extent_ns ? sum->spans_ns : extent_ns;
		if (reading.elapsed_ns > frame->elapsed.ns)
			frame->elapsed.ns = reading.elapsed_ns;
		if (sum->extent.end_ns > frame->unix_ns)
			frame->unix_ns = sum->extent.end_ns;
		if (reading.runs > frame->runs)
			frame->runs = reading.runs;
		if (vec_push(&frame->readings, reading))
			return -ENOMEM;
	}
	vec_for_each(reading, &frame->readings) {
		if (reading->elapsed_ns == frame->elapsed.ns)
			reading->elapsed_ns = 0;
	}
	frame->time_ns = frame->elapsed.ns;
	frame->split = saved_split(frame);
	return 0;
}

void sums_clear(struct sums *sums)
{
	sums->all.count = 0;
	if (sums->positions.count)
		idmap_clear(&sums->positions);
}

void sums_free(struct sums *sums)
{
	vec_free(&sums->all);
	idmap_free(&sums->positions);
}
