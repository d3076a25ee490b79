/* SPDX-License-Identifier: MIT */
#include "saved/ranks.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_LISTED_GAPS = 8,
	/* A metric's index follows those of its own frame, which differ among ranks. */
	INDEX_OF_METRICS = INT32_MAX - 1,
	INDEX_OF_ELAPSED = INT32_MAX,
};

/* The lowest or highest value, and the rank that had it. */
struct rank_extreme {
	double value;
	uint64_t whole;
	bool is_whole;
	uint64_t elapsed_ns;
	struct rank_id rank;
};

struct rank_statistics {
	struct rank_extreme min;
	struct rank_extreme max;
	size_t count; /* of the ranks that have a value */
	uint64_t spans_ns; /* the ranks' spans, added */
	const struct hwt_reading *total; /* in the frame of sums that is being taken */
};

int ranks_begin_rank(struct ranks *ranks, int64_t rank, const char *job, int64_t job_size,
		     const char *file)
{
	const char **seen;

	if (rank < 0)
		return error_set(
			EEXIST,
			"%s has readings of no rank, which are left out; --each prints them", file);
	if (job_size && ranks->job_size && job_size != ranks->job_size)
		return error_set(EEXIST,
				 "%s is of a job of %" PRId64 " ranks, not of %" PRId64
				 ", and is left out",
				 file, job_size, ranks->job_size);
	/* A rank that is killed before it writes leaves the file of an earlier job. */
	if (job && ranks->job && strcmp(job, ranks->job) != 0)
		return error_set(EEXIST,
				 "%s is of job %s, not of job %s, and is left out; the first file "
				 "sets the job, so remove those of an earlier one",
				 file, job, ranks->job);
	if (job_size > MAX_RANKS)
		return error_set(EINVAL, "a job can have at most %d ranks", MAX_RANKS);
	if (rank >= MAX_RANKS)
		return error_set(EEXIST, "%s: %" PRId64 " is no rank from 0 to %d, and is left out",
				 file, rank, MAX_RANKS - 1);
	seen = idmap_find(&ranks->seen, rank);
	if (seen)
		return error_set(EEXIST,
				 "rank %" PRId64
				 " comes twice, in %s and in %s; the second is left out",
				 rank, *seen, file);
	ranks->seen.record_size = sizeof(*seen);
	seen = idmap_add(&ranks->seen, rank);
	if (!seen || !(*seen = arena_strdup(&ranks->sums.texts.arena, file)))
		return -ENOMEM;
	if (job && !ranks->job && !(ranks->job = arena_strdup(&ranks->sums.texts.arena, job)))
		return -ENOMEM;
	ranks->job_size = job_size ? job_size : ranks->job_size;
	ranks->expected = MAX(ranks->expected, MAX(ranks->job_size, rank + 1));
	return 0;
}

/* Of equal values, the lowest rank is kept, whatever the order of the files. */
static void keep_extreme(struct rank_extreme *kept, const struct rank_extreme *other, int direction)
{
	const int order = kept->is_whole && other->is_whole
				  ? (other->whole > kept->whole) - (other->whole < kept->whole)
				  : (other->value > kept->value) - (other->value < kept->value);

	if (order == direction || (!order && other->rank.number < kept->rank.number))
		*kept = *other;
}

static struct rank_statistics *statistics_of(const struct ranks *ranks,
					     const struct accumulator_entry *entry)
{
	return &ranks->statistics.items[entry - ranks->sums.entries.items];
}

static int add_reading(struct ranks *ranks, struct hwt_reading reading, struct rank_id rank,
		       const struct hwt_frame *frame, uint64_t bin)
{
	const struct rank_extreme own = { reading.value, reading.whole, reading.is_whole,
					  frame_span_ns(frame, &reading), rank };
	struct accumulator_entry *entry;
	struct rank_statistics *statistics;

	if (reading.role == ROLE_METRIC)
		reading.index = INDEX_OF_METRICS;
	if (vec_reserve(&ranks->statistics, ranks->statistics.count + 1) ||
	    !(entry = accumulator_entry(&ranks->sums, &reading, bin)))
		return -ENOMEM;
	/* Every kind is added here, since a mean needs the sum. */
	if (entry->sum.parts++)
		reading_add(&entry->sum.reading, &reading);
	else
		ranks->statistics.items[ranks->statistics.count++] = (struct rank_statistics){ 0 };
	statistics = statistics_of(ranks, entry);
	statistics->spans_ns += own.elapsed_ns;
	entry->time.longest_timeline_ns = MAX(entry->time.longest_timeline_ns, frame->elapsed.ns);
	entry->time.end_ns = MAX(entry->time.end_ns, frame->unix_ns);
	if (reading_has_value(&reading) && !statistics->count++) {
		statistics->min = statistics->max = own;
		entry->sum.reading.unit = reading.unit;
		entry->sum.reading.role = reading.role;
		entry->sum.reading.kind = reading.kind;
	} else if (reading_has_value(&reading)) {
		keep_extreme(&statistics->min, &own, -1);
		keep_extreme(&statistics->max, &own, 1);
	}
	return accumulator_keep_texts(&ranks->sums, entry, &reading);
}

int ranks_add(struct ranks *ranks, struct rank_id rank, const struct hwt_frame *frame, uint64_t bin)
{
	struct hwt_reading elapsed = { .name = "elapsed",
				       .unit = "ns",
				       .source = "report",
				       .index = INDEX_OF_ELAPSED,
				       .kind = HWT_READING_LEVEL,
				       .role = ROLE_WALL_TIME };

	rank.host = strmap_intern(&ranks->sums.texts, rank.host);
	vec_for_each(reading, &frame->readings) {
		if (add_reading(ranks, *reading, rank, frame, bin))
			return -ENOMEM;
	}
	if (accumulator_keep_remarks(&ranks->sums, &frame->remarks))
		return -ENOMEM;
	if (bin != BIN_OF_TOTALS || !frame->elapsed.ns)
		return 0;
	if (frame->elapsed.ns > ranks->slowest_ns ||
	    (frame->elapsed.ns == ranks->slowest_ns && rank.number < ranks->slowest.number)) {
		ranks->slowest_ns = frame->elapsed.ns;
		ranks->slowest = rank;
	}
	reading_set_whole(&elapsed, frame->elapsed.ns);
	return add_reading(ranks, elapsed, rank, frame, bin);
}

/* Missing ranks */

static bool is_missing(const struct ranks *ranks, const struct filter *filter, int64_t rank)
{
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_RANK, rank);
	return !idmap_find(&ranks->seen, rank) && filter_matches_labels(filter, &labels, BY(RANK));
}

/* "ranks 2, 5-7 of 8 are missing" */
static int find_missing(struct ranks *ranks, const struct filter *filter)
{
	struct text list = { 0 };
	size_t gaps = 0;
	int64_t count = 0;

	for (int64_t first = 0, end; first < ranks->expected; first = end + 1) {
		for (end = first; end < ranks->expected && is_missing(ranks, filter, end);)
			end++;
		count += end - first;
		if (end == first || ++gaps > MAX_LISTED_GAPS)
			continue;
		text_printf(&list, "%s%" PRId64, gaps > 1 ? ", " : "", first);
		if (end - first > 1)
			text_printf(&list, "-%" PRId64, end - 1);
	}
	if (gaps > MAX_LISTED_GAPS)
		text_printf(&list, " and more, %" PRId64 " in all,", count);
	if (gaps)
		text_printf(&ranks->missing, "%s %s of %" PRId64 " %s missing",
			    count > 1 ? "ranks" : "rank", text_string(&list), ranks->expected,
			    count > 1 ? "are" : "is");
	ranks->missing.failed |= list.failed;
	text_free(&list);
	return text_check(&ranks->missing);
}

int ranks_finish(struct ranks *ranks, const struct filter *filter)
{
	struct text *remark = &ranks->slowest_remark;

	if (find_missing(ranks, filter) || accumulator_finish(&ranks->sums))
		return -ENOMEM;
	if (!ranks->slowest_ns)
		return 0;
	text_printf(remark, "the slowest is rank %" PRId64, ranks->slowest.number);
	if (ranks->slowest.host)
		text_printf(remark, " on %s", ranks->slowest.host);
	text_printf(remark, ", with %.3f seconds",
		    (double)ranks->slowest_ns / (double)NS_PER_SECOND);
	return text_check(remark);
}

/* The results */

/* The sum of an entry, with the caveats that all its statistics share. */
static struct hwt_reading sum_of(const struct ranks *ranks, const struct accumulator_entry *entry)
{
	const bool is_of_all_ranks = entry->sum.parts >= ranks->count;
	struct hwt_reading reading = entry->sum.reading;

	reading.has_bounds = false;
	reading.runs = reading.cpus = 0;
	/* A region's span is the time spent in it, which adds up over ranks as over threads. */
	reading.elapsed_ns = labels_have(&reading.labels, HWT_LABEL_REGION)
				     ? statistics_of(ranks, entry)->spans_ns
				     : 0;
	if (ranks->missing.length)
		reading_degrade(&reading, HWT_STATUS_PARTIAL, text_string(&ranks->missing));
	if (!is_of_all_ranks && ranks->has_damaged_lines)
		reading_degrade(&reading, HWT_STATUS_PARTIAL,
				"some ranks lack it, perhaps for a damaged line");
	if (!is_of_all_ranks && !reading.reason)
		reading.reason =
			"only some ranks have this reading, and the statistics are of those";
	return reading;
}

int ranks_take_sums(const struct ranks *ranks, size_t first, struct hwt_frame *sums)
{
	const uint64_t bin = accumulator_bin_at(&ranks->sums, first);

	frame_reset(sums, NULL);
	sums->span = bin == BIN_OF_TOTALS ? HWT_SPAN_TOTAL : HWT_SPAN_INTERVAL;
	for (const struct accumulator_entry *entry;
	     (entry = accumulator_at(&ranks->sums, first, bin)); first++) {
		sums->elapsed.ns = MAX(sums->elapsed.ns, entry->time.longest_timeline_ns);
		sums->unix_ns = MAX(sums->unix_ns, entry->time.end_ns);
		if (reading_adds_over_places(&entry->sum.reading) &&
		    vec_push(&sums->readings, sum_of(ranks, entry)))
			return -ENOMEM;
	}
	sums->time_ns = sums->elapsed.ns;
	return 0;
}

static int add_row(struct hwt_frame *frame, struct hwt_reading row, const char *statistic)
{
	labels_set_text(&row.labels, HWT_LABEL_STATISTIC, statistic);
	return vec_push(&frame->readings, row);
}

static int add_extreme(struct hwt_frame *frame, struct hwt_reading row,
		       const struct rank_extreme *extreme, const char *statistic)
{
	row.value = extreme->value;
	row.whole = extreme->whole;
	row.is_whole = extreme->is_whole;
	row.elapsed_ns = extreme->elapsed_ns;
	labels_set_number(&row.labels, HWT_LABEL_RANK, extreme->rank.number);
	labels_set_text(&row.labels, HWT_LABEL_HOST, extreme->rank.host);
	return add_row(frame, row, statistic);
}

/* Adds the min, mean, max and imbalance, given the sum in @row. */
static int add_distribution(struct hwt_frame *frame, struct hwt_reading row,
			    const struct rank_statistics *statistics)
{
	const double mean = row.value / (double)statistics->count;
	const double max = statistics->max.value;
	int err;

	row.has_count = false;
	row.elapsed_ns /= statistics->count;
	err = add_extreme(frame, row, &statistics->min, "min");
	reading_set_value(&row, mean);
	err = err ? err : add_row(frame, row, "mean");
	err = err ? err : add_extreme(frame, row, &statistics->max, "max");

	row.unit = "%";
	row.role = ROLE_METRIC;
	row.kind = HWT_READING_RATIO;
	reading_set_value(&row, mean > 0 && max > mean ? 100 * (max / mean - 1) : 0);
	if (mean <= 0 && max > mean)
		reading_degrade(&row, HWT_STATUS_NOT_COUNTED, "an imbalance needs a mean above 0");
	return err ? err : add_row(frame, row, "imbalance");
}

/* Points the statistics at their rows in @sums: a count's sum, or a metric of the sums. */
static void link_totals(struct ranks *ranks, const struct hwt_frame *sums, uint64_t bin)
{
	vec_for_each(total, &sums->readings) {
		struct hwt_reading key = *total;
		const struct accumulator_entry *entry;

		if (key.role == ROLE_METRIC)
			key.index = INDEX_OF_METRICS;
		entry = accumulator_find(&ranks->sums, &key, bin);
		if (entry)
			statistics_of(ranks, entry)->total = total;
	}
}

int ranks_take_statistics(struct ranks *ranks, size_t *first, const struct hwt_frame *sums,
			  struct hwt_frame *frame)
{
	const uint64_t bin = accumulator_bin_at(&ranks->sums, *first);
	const struct hwt_reading *before = NULL;
	size_t index = 0;
	int err = 0;

	link_totals(ranks, sums, bin);
	frame_reset(frame, sums);
	frame->ranks = ranks->count;
	if (bin == BIN_OF_TOTALS && ranks->slowest_remark.length)
		remarks_add(&frame->remarks, "slowest_rank", text_string(&ranks->slowest_remark));
	if (ranks->missing.length)
		remarks_add(&frame->remarks, "ranks_missing", text_string(&ranks->missing));
	if (bin == BIN_OF_TOTALS)
		remarks_add_all(&frame->remarks, &ranks->sums.remarks);
	for (const struct accumulator_entry *entry;
	     !err && (entry = accumulator_at(&ranks->sums, *first, bin)); ++*first) {
		const struct rank_statistics *statistics = statistics_of(ranks, entry);
		struct hwt_reading row = sum_of(ranks, entry);
		struct hwt_reading total = statistics->total ? *statistics->total : row;

		index += before && (before->index != row.index || before->name != row.name);
		before = &entry->sum.reading;
		row.index = total.index = index;
		if (statistics->total || !statistics->count)
			err = add_row(frame, total, "sum");
		if (!err && statistics->count)
			err = add_distribution(frame, row, statistics);
	}
	frame_find_split(frame);
	return err;
}

void ranks_free(struct ranks *ranks)
{
	accumulator_free(&ranks->sums);
	vec_free(&ranks->statistics);
	idmap_free(&ranks->seen);
	text_free(&ranks->missing);
	text_free(&ranks->slowest_remark);
}
