/* SPDX-License-Identifier: MIT */
#include "commands/trace/report/spread.h"

enum {
	ALL_BUCKETS = 1 << 19,
	MOST_BUCKETS = 4096, /* of one search: 64 bits then take at most six passes */
	LEAST_BUCKETS = 4,
	SHORT_RANGE = 20 * DEFAULT_VALUE_BINS,
};

const struct percentile percentiles[PERCENTILES] = {
	{ "p1", 10000, false },	  { "p25", 250000, false },   { "p50", 500000, true },
	{ "p75", 750000, false }, { "p90", 900000, true },    { "p95", 950000, false },
	{ "p99", 990000, true },  { "p99.9", 999000, false },
};

struct measuring {
	struct report *report;
	struct spread *spreads;
};

/* Trimming rounds down, so it never takes more than was asked for. */
static uint64_t trimmed(uint64_t count, uint32_t ppm)
{
	return count - 1 - rank_of_share(count, 100 * PPM_PER_PERCENT - ppm);
}

static int begin_searches(struct spread *spread, const struct series_facts *facts,
			  const struct trim *trim, size_t buckets)
{
	const uint64_t count = facts->moments.count;
	uint64_t ranks[RANKS] = {
		[LOWEST_KEPT] = trimmed(count, trim->low_ppm),
		[HIGHEST_KEPT] = count - 1 - trimmed(count, trim->high_ppm),
	};
	int err = 0;

	for (size_t i = 0; i < PERCENTILES; i++)
		ranks[i] = rank_of_share(count, percentiles[i].ppm);
	for (size_t i = 0; !err && i < RANKS; i++)
		err = rank_search_begin(&spread->ranks[i], ranks[i],
					ranks[i] == count - 1 ? facts->most : facts->least,
					ranks[i] == 0 ? facts->least : facts->most, buckets);
	return err;
}

static int add_to_searches(void *context, const struct hwt_point *point)
{
	const struct measuring *measuring = context;
	const int64_t value = report_value(measuring->report, point);

	for (size_t i = 0; i < RANKS; i++)
		rank_search_add(&measuring->spreads[point->series].ranks[i], value);
	return 0;
}

static int find_ranks(struct measuring *measuring)
{
	struct report *report = measuring->report;
	bool is_done = false;

	while (!is_done) {
		const int err = report_walk(report, SPREAD_DECODES, add_to_searches, measuring);

		if (err)
			return err;
		is_done = true;
		for (size_t i = 0; i < report->series_count * RANKS; i++) {
			struct rank_search *search =
				&measuring->spreads[i / RANKS].ranks[i % RANKS];

			rank_search_end_pass(search);
			is_done &= rank_search_is_done(search);
		}
	}
	return 0;
}

static int lay_bins(struct spread *spread, const struct series_facts *facts,
		    const struct report_settings *settings)
{
	const size_t count =
		settings->value_bins ? (size_t)settings->value_bins : DEFAULT_VALUE_BINS;
	const int64_t high = spread->ranks[HIGHEST_KEPT].low;
	int64_t low = spread->ranks[LOWEST_KEPT].low;

	spread->is_log = settings->log && (settings->edges.count || high > 0);
	if (settings->edges.count)
		return value_bins_init_edges(&spread->bins, settings->edges.items,
					     settings->edges.count);
	if (spread->is_log && low <= 0)
		low = facts->least_positive;
	if (spread->is_log && low < high)
		return value_bins_init_log(&spread->bins, low, high, count);
	/* Bins that held two whole numbers and three by turns would draw peaks that are not there.
	 */
	if (low == high || (!settings->value_bins && (uint64_t)high - (uint64_t)low < SHORT_RANGE))
		return value_bins_init_whole(&spread->bins, low, high, count);
	return value_bins_init_linear(&spread->bins, low, high, count);
}

static int add_to_bins(void *context, const struct hwt_point *point)
{
	const struct measuring *measuring = context;
	struct spread *spread = &measuring->spreads[point->series];

	if (spread->is_wanted)
		value_bins_add(&spread->bins, report_value(measuring->report, point));
	return 0;
}

int spreads_measure(struct report *report, struct spread *spreads)
{
	struct measuring measuring = { report, spreads };
	size_t buckets = ALL_BUCKETS / RANKS / report->series_count;
	int err = 0;

	buckets = buckets > MOST_BUCKETS ? MOST_BUCKETS : buckets;
	buckets = buckets < LEAST_BUCKETS ? LEAST_BUCKETS : buckets;
	for (size_t i = 0; !err && i < report->series_count; i++)
		if (spreads[i].is_wanted)
			err = begin_searches(&spreads[i], &report->series[i],
					     &report->settings->trim, buckets);
	if (!err)
		err = find_ranks(&measuring);
	for (size_t i = 0; !err && i < report->series_count; i++)
		if (spreads[i].is_wanted)
			err = lay_bins(&spreads[i], &report->series[i], report->settings);
	return err ? err : report_walk(report, SPREAD_DECODES, add_to_bins, &measuring);
}

void spreads_release(const struct report *report, struct spread *spreads)
{
	for (size_t i = 0; i < report->series_count; i++) {
		for (size_t rank = 0; rank < RANKS; rank++)
			rank_search_release(&spreads[i].ranks[rank]);
		value_bins_free(&spreads[i].bins);
	}
}
