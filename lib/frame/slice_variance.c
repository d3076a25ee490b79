/* SPDX-License-Identifier: MIT */
#include "frame/slice_variance.h"

#include <math.h>

enum {
	FEWEST_PAIRS = 4
};

void slice_variance_add(struct slice_variance *variance, uint64_t raw, uint64_t seen_ns)
{
	const uint64_t ns = seen_ns - variance->seen_ns;
	double rate;

	/* The target slept through the slice. */
	if (!ns)
		return;
	rate = (double)(raw - variance->raw) / (double)ns;
	if (variance->last_ns) {
		/* The rate of a short slice varies more, so the pair has less weight. */
		const double weight = 1 / (1 / (double)ns + 1 / (double)variance->last_ns);
		const double term =
			(rate - variance->last_rate) * (rate - variance->last_rate) * weight;

		variance->pairs.count++;
		variance->pairs.terms += term;
		variance->pairs.squared_terms += term * term;
	}
	variance->raw = raw;
	variance->seen_ns = seen_ns;
	variance->last_rate = rate;
	variance->last_ns = ns;
}

struct slice_pairs slice_variance_of_interval(const struct slice_variance *variance)
{
	const struct slice_pairs *start = &variance->pairs_at_interval_start;
	const struct slice_pairs *now = &variance->pairs;

	if (now->count - start->count < FEWEST_PAIRS)
		return *now;
	return (struct slice_pairs){ now->count - start->count, now->terms - start->terms,
				     now->squared_terms - start->squared_terms };
}

/*
 * Student's t for 95 %, to within 2 %, at a cost that suits every reading of every interval. The
 * degrees of freedom are Satterthwaite's: few, if a few bursts make up most of the variance.
 */
static double student_factor(const struct slice_pairs *pairs)
{
	const double per_degree =
		pairs->squared_terms > 0 ? pairs->squared_terms / (pairs->terms * pairs->terms) : 0;
	const double x = per_degree < 1 ? per_degree : 1;

	return 1.96 + x * (2.4 + x * (3 + x * x * 5.4));
}

void slice_pairs_bound(const struct slice_pairs *pairs, double seen, double seen_ns,
		       double unseen_ns, double *low, double *high)
{
	/* An event that was never seen may still be rare, so one more is allowed for. */
	const double most = (seen + 1) * unseen_ns / seen_ns;
	/* Without a pair, the rate is taken to vary by as much as its own size. */
	const double per_ns =
		pairs->count ? pairs->terms / (double)pairs->count : seen * seen / seen_ns;
	const double t = student_factor(pairs);
	const double k = t * t * (per_ns + 1 / seen_ns) *
			 (unseen_ns * unseen_ns / seen_ns + unseen_ns) / (most * most);
	/*
	 * A score interval: a higher true rate would have a higher variance too. So it reaches
	 * further up than down, as it must where few bursts were seen.
	 */
	const double factor = 1 + k / 2 + sqrt(k + k * k / 4);

	*low = seen * unseen_ns / seen_ns / factor;
	*high = most * factor;
}
