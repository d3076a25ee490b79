/* SPDX-License-Identifier: MIT */
/*
 * How many times B is A, with an interval that misses the truth with a probability of at most
 * @risk. The methods use ranks alone, so an outlier counts no more than any other run.
 * docs/guides/compare.md derives them.
 */
#pragma once

#include <stdbool.h>

#include <hwtally/compare.h>

/* With too few runs, the interval is from 0 to INFINITY. With none, the ratio is NAN. */
struct ratio_interval {
	double estimate;
	double low;
	double high;
};

enum ratio_looks {
	RATIO_ONE_LOOK, /* the number of pairs was fixed beforehand */
	RATIO_ANY_LOOKS, /* the risk covers the intervals after every number of pairs at once */
};

/* Whether the interval rules out any ratio. */
bool ratio_is_bounded(double low, double high);

/* @b over @a, neither negative. Equal values give 1, zeros too; more over 0 is INFINITY. */
double ratio_of(double a, double b);

/* Whether so many pairs bound an interval. */
bool ratio_pairs_suffice(size_t count, double risk, enum ratio_looks looks);

/* The median of the @ratios of pairs, which it sorts. */
struct ratio_interval ratio_paired(double *ratios, size_t count, double risk,
				   enum ratio_looks looks);

/* The median of the ratios of each of @b to each of @a, for one look. It sorts both. */
struct ratio_interval ratio_unpaired(double *a, size_t a_count, double *b, size_t b_count,
				     double risk);

/* A mean, and the standard error of it. */
struct sample_mean {
	double value;
	double error;
	size_t count;
};

/* For runs of which a file kept only the mean and the deviation. It assumes a normal error. */
struct ratio_interval ratio_of_means(struct sample_mean a, struct sample_mean b, double risk);

/*
 * Whether the greatest values are surely more often of @b, divided by @scale, than of @a. Both are
 * in ascending order.
 */
bool ratio_tail_is_higher(const double *a, size_t a_count, const double *b, size_t b_count,
			  double scale, double risk);

/* Where the whole interval lies: below, within or above 1 +- @tolerance. */
enum hwt_change ratio_change(const struct ratio_interval *ratio, double tolerance);
