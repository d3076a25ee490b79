/* SPDX-License-Identifier: MIT */
/*
 * How many times B is A, with an interval that misses the truth with a probability of at most
 * @risk. The methods use ranks alone, so an outlier counts no more than any other run.
 * docs/compare.md derives them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* With too few runs, the interval is from 0 to INFINITY. With none, the ratio is NAN. */
struct ratio {
	double estimate;
	double low;
	double high;
};

enum ratio_looks {
	RATIO_ONE_LOOK, /* the number of pairs was fixed beforehand */
	RATIO_ANY_LOOKS, /* the risk covers the intervals after every number of pairs at once */
};

enum ratio_verdict {
	RATIO_INCONCLUSIVE,
	RATIO_LOWER,
	RATIO_SAME,
	RATIO_HIGHER,
};

/* Whether the interval rules out any ratio. */
bool ratio_is_bounded(const struct ratio *ratio);

/* @b over @a, neither negative. Equal values give 1, zeros too; more than nothing is INFINITY. */
double ratio_of(double a, double b);

/* Whether so many pairs bound an interval. */
bool ratio_pairs_suffice(size_t count, double risk, enum ratio_looks looks);

/* The median of the @ratios of pairs, which it sorts. */
struct ratio ratio_paired(double *ratios, size_t count, double risk, enum ratio_looks looks);

/* The median of the ratios of each of @b to each of @a, for one look. It sorts both. */
struct ratio ratio_unpaired(double *a, size_t a_count, double *b, size_t b_count, double risk);

/* Where the whole interval lies: below, within or above 1 +- @tolerance. */
enum ratio_verdict ratio_judge(const struct ratio *ratio, double tolerance);

const char *ratio_verdict_name(enum ratio_verdict verdict);
