/* SPDX-License-Identifier: MIT */
#include "commands/report/ranks.h"

#include <inttypes.h>
#include <string.h>

enum {
	MOST_LISTED_GAPS = 8,
	MOST_RANKS = 1 << 26
};

int ranks_admit(struct ranks *ranks, int64_t rank, const char *file)
{
	const char **known;

	if (rank < 0 || rank >= MOST_RANKS)
		return error_set(EEXIST, "%s: %" PRId64 " is no rank from 0 to %d, and is left out",
				 file, rank, MOST_RANKS - 1);
	ranks->seen.record_size = sizeof(*known);
	known = idmap_add(&ranks->seen, rank);
	if (!known)
		return error_no_memory();
	if (*known)
		return error_set(EEXIST,
				 "rank %" PRId64
				 " comes twice, in %s and in %s; the second is left out",
				 rank, *known, file);
	*known = file;
	if (rank >= ranks->expected)
		ranks->expected = rank + 1;
	return 0;
}

static int compare_values(const struct hwt_reading *a, const struct hwt_reading *b)
{
	if (a->is_whole && b->is_whole)
		return (a->whole > b->whole) - (a->whole < b->whole);
	return (a->value > b->value) - (a->value < b->value);
}

/* Of equals, the lowest rank is named, whatever the order of the files. */
static void challenge(struct extreme *holder, const struct extreme *other, int direction)
{
	const int order = compare_values(&other->reading, &holder->reading) * direction;

	if (order > 0 || (!order && other->rank.number < holder->rank.number))
		*holder = *other;
}

static int add_reading(struct ranks *ranks, struct extreme own, uint64_t bin,
		       const struct hwt_frame *frame)
{
	const uint64_t elapsed_ns =
		own.reading.elapsed_ns ? own.reading.elapsed_ns : frame->elapsed.ns;
	struct rank_spread *spread;
	struct sum *sum;
	size_t at;

	own.reading.elapsed_ns = elapsed_ns;
	if (sums_find(&ranks->sums, &own.reading, bin, &at) ||
	    (at == ranks->spreads.count && vec_push(&ranks->spreads, (struct rank_spread){ 0 })))
		return -ENOMEM;
	sum = &ranks->sums.all.items[at];
	spread = &ranks->spreads.items[at];
	if (sum->parts++)
		reading_add(&sum->reading, &own.reading);
	if (elapsed_ns > sum->spans_ns)
		sum->spans_ns = elapsed_ns;
	if (frame->unix_ns > sum->extent.end_ns)
		sum->extent.end_ns = frame->unix_ns;
	if (!reading_has_value(&own.reading))
		return 0;
	if (!spread->count++) {
		spread->least = spread->most = own;
		sum->reading.unit = own.reading.unit;
		sum->reading.role = own.reading.role;
		sum->reading.kind = own.reading.kind;
	}
	challenge(&spread->least, &own, -1);
	challenge(&spread->most, &own, 1);
	return 0;
}

int rank_sums_add(struct ranks *ranks, struct rank_id rank, const struct hwt_frame *frame,
		  uint64_t bin)
{
	struct hwt_reading elapsed = { .name = "elapsed",
				       .unit = "ns",
				       .source = "report",
				       .index = INT32_MAX,
				       .kind = HWT_READING_LEVEL };

	vec_for_each(reading, &frame->readings) {
		struct extreme own = { *reading, rank };

		/* A metric's index follows those of its own frame, which differ among ranks. */
		if (reading->role == ROLE_METRIC)
			own.reading.index = INT32_MAX - 1;
		if (add_reading(ranks, own, bin, frame))
			return -ENOMEM;
	}
	if (bin != BIN_OF_TOTALS || !frame->elapsed.ns)
		return 0;
	if (frame->elapsed.ns > ranks->slowest_ns ||
	    (frame->elapsed.ns == ranks->slowest_ns && rank.number < ranks->slowest.number)) {
		ranks->slowest_ns = frame->elapsed.ns;
		ranks->slowest = rank;
	}
	reading_set_whole(&elapsed, frame->elapsed.ns);
	return add_reading(ranks, (struct extreme){ elapsed, rank }, bin, frame);
}

static bool is_missing(const struct ranks *ranks, const struct wishes *settings, int64_t rank)
{
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_RANK, rank);
	return rank < ranks->expected && !(ranks->seen.count && idmap_find(&ranks->seen, rank)) &&
	       wishes_want_labels(settings, &labels, BY(RANK));
}

/* "ranks 2, 5-7 of 8 are missing" */
static int find_missing(struct ranks *ranks, const struct wishes *settings)
{
	struct text list = { 0 };
	size_t gaps = 0;
	int err;

	if (ranks->expected > MOST_RANKS)
		return error_set(EINVAL, "a job can have at most %d ranks", MOST_RANKS);
	for (int64_t rank = 0; rank < ranks->expected; rank++) {
		const int64_t first = rank;

		while (is_missing(ranks, settings, rank))
			rank++;
		ranks->missing_count += (size_t)(rank - first);
		if (rank == first || ++gaps > MOST_LISTED_GAPS)
			continue;
		text_printf(&list, "%s%" PRId64, gaps > 1 ? ", " : "", first);
		if (rank - first > 1)
			text_printf(&list, "-%" PRId64, rank - 1);
	}
	if (gaps > MOST_LISTED_GAPS)
		text_printf(&list, " and more, %zu in all,", ranks->missing_count);
	if (gaps)
		text_printf(&ranks->missing, "%s %s of %" PRId64 " %s missing",
			    ranks->missing_count > 1 ? "ranks" : "rank", text_string(&list),
			    ranks->expected, ranks->missing_count > 1 ? "are" : "is");
	err = text_check(&list);
	text_free(&list);
	return err ? err : text_check(&ranks->missing);
}

static int compare_positions(const void *left, const void *right, void *all)
{
	return sums_compare((const struct sum *)all + *(const size_t *)left,
			    (const struct sum *)all + *(const size_t *)right);
}

int ranks_conclude(struct ranks *ranks, const struct wishes *settings)
{
	if (find_missing(ranks, settings))
		return -EINVAL;
	for (size_t i = 0; i < ranks->sums.all.count; i++) {
		if (vec_push(&ranks->order, i))
			return -ENOMEM;
	}
	if (ranks->order.count)
		qsort_r(ranks->order.items, ranks->order.count, sizeof(size_t), compare_positions,
			ranks->sums.all.items);
	if (!ranks->slowest_ns)
		return 0;
	text_printf(&ranks->remark, "the slowest is rank %" PRId64, ranks->slowest.number);
	if (ranks->slowest.host)
		text_printf(&ranks->remark, " on %s", ranks->slowest.host);
	text_printf(&ranks->remark, ", with %.3f seconds",
		    (double)ranks->slowest_ns / (double)NS_PER_SECOND);
	return text_check(&ranks->remark);
}

/* The sum of a series, with the doubts that all its statistics share. */
static struct hwt_reading sum_of(const struct ranks *ranks, const struct sum *sum)
{
	struct hwt_reading reading = sum->reading;

	reading.has_bounds = false;
	reading.runs = reading.cpus = 0;
	reading.derived = (struct derived){ 0 };
	reading.elapsed_ns = 0;
	if (ranks->missing_count)
		reading_degrade(&reading, HWT_STATUS_PARTIAL, text_string(&ranks->missing));
	if (sum->parts < ranks->folded && ranks->has_lost_lines)
		reading_degrade(&reading, HWT_STATUS_PARTIAL,
				"some ranks lack it, perhaps for a damaged line");
	if (sum->parts < ranks->folded && !reading.reason)
		reading.reason =
			"only some ranks have this reading, and the statistics are of those";
	return reading;
}

static const struct sum *sum_at(const struct ranks *ranks, size_t at, size_t first)
{
	const struct sum *all = ranks->sums.all.items;
	const size_t *order = ranks->order.items;

	return at < ranks->order.count && all[order[at]].bin == all[order[first]].bin
		       ? &all[order[at]]
		       : NULL;
}

int rank_sums_take_sums(const struct ranks *ranks, size_t first, struct hwt_frame *frame)
{
	const struct sum *sum;

	*frame = (struct hwt_frame){ .readings = frame->readings };
	frame->readings.count = 0;
	for (size_t at = first; (sum = sum_at(ranks, at, first)); at++) {
		frame->span = sum->bin == BIN_OF_TOTALS ? HWT_SPAN_TOTAL : HWT_SPAN_INTERVAL;
		if (sum->spans_ns > frame->elapsed.ns)
			frame->time_ns = frame->elapsed.ns = sum->spans_ns;
		if (sum->extent.end_ns > frame->unix_ns)
			frame->unix_ns = sum->extent.end_ns;
		if (sums_can_add(&sum->reading) && vec_push(&frame->readings, sum_of(ranks, sum)))
			return -ENOMEM;
	}
	return 0;
}

static int add_row(struct hwt_frame *frame, struct hwt_reading row, const char *statistic)
{
	if (row.role == ROLE_SENSOR)
		row.role = ROLE_NONE;
	labels_set_text(&row.labels, HWT_LABEL_STATISTIC, statistic);
	return vec_push(&frame->readings, row);
}

static int add_extreme(struct hwt_frame *frame, struct hwt_reading row,
		       const struct extreme *extreme, const char *statistic)
{
	row.value = extreme->reading.value;
	row.whole = extreme->reading.whole;
	row.is_whole = extreme->reading.is_whole;
	row.elapsed_ns = extreme->reading.elapsed_ns;
	labels_set_number(&row.labels, HWT_LABEL_RANK, extreme->rank.number);
	labels_set_text(&row.labels, HWT_LABEL_HOST, extreme->rank.host);
	return add_row(frame, row, statistic);
}

static int add_spread(struct hwt_frame *frame, struct hwt_reading row,
		      const struct rank_spread *spread)
{
	const double mean = row.value / (double)spread->count;
	const double most = spread->most.reading.value;
	int err;

	row.has_count = false;
	err = add_extreme(frame, row, &spread->least, "min");
	reading_set_value(&row, mean);
	err = err ? err : add_row(frame, row, "mean");
	err = err ? err : add_extreme(frame, row, &spread->most, "max");

	row.unit = "%";
	row.role = ROLE_METRIC;
	row.kind = HWT_READING_RATIO;
	reading_set_value(&row, mean > 0 && most > mean ? 100 * (most / mean - 1) : 0);
	if (mean <= 0 && most > mean)
		reading_degrade(&row, HWT_STATUS_NOT_COUNTED, "an imbalance needs a mean above 0");
	return err ? err : add_row(frame, row, "imbalance");
}

/* The row in @sums for @row: a count's sum, or a metric of the sums. NULL for a level. */
static const struct hwt_reading *find_total(const struct hwt_frame *sums,
					    const struct hwt_reading *row, size_t *next_count)
{
	if (sums_can_add(row))
		return &sums->readings.items[(*next_count)++];
	for (size_t i = sums->readings.count; i-- && sums->readings.items[i].role == ROLE_METRIC;) {
		const struct hwt_reading *total = &sums->readings.items[i];

		if (total->name == row->name &&
		    !labels_compare(&total->labels, &row->labels, ~(label_set)0))
			return total;
	}
	return NULL;
}

int rank_sums_take_statistics(const struct ranks *ranks, size_t *first,
			      const struct hwt_frame *sums, struct hwt_frame *frame)
{
	const size_t start = *first;
	const struct sum *before = NULL;
	const struct sum *sum;
	struct hwt_frame fresh = *sums;
	size_t next_count = 0;
	size_t index = 0;
	int err = 0;

	fresh.readings = frame->readings;
	*frame = fresh;
	frame->readings.count = 0;
	if (frame->span == HWT_SPAN_TOTAL && ranks->remark.length)
		remarks_add(&frame->remarks, "slowest_rank", text_string(&ranks->remark));
	for (; !err && (sum = sum_at(ranks, *first, start)); ++*first, before = sum) {
		const struct rank_spread *spread =
			&ranks->spreads.items[ranks->order.items[*first]];
		struct hwt_reading row = sum_of(ranks, sum);
		const struct hwt_reading *total = find_total(sums, &row, &next_count);

		index += before &&
			 (before->reading.index != row.index || before->reading.name != row.name);
		row.index = index;
		if (total || !spread->count) {
			err = add_row(frame, total ? *total : row, "sum");
			if (!err)
				vec_last(&frame->readings)->index = index;
		}
		if (!err && spread->count)
			err = add_spread(frame, row, spread);
	}
	return err;
}

void rank_sums_free(struct ranks *ranks)
{
	sums_free(&ranks->sums);
	vec_free(&ranks->spreads);
	vec_free(&ranks->order);
	idmap_free(&ranks->seen);
	text_free(&ranks->missing);
	text_free(&ranks->remark);
}
