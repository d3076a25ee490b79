/* SPDX-License-Identifier: MIT */
/* Nothing here takes a logarithm, since loading libm would cost every command at its start. */
#include "compare/ratio.h"

#include <math.h>
#include <stdint.h>

#include "base/statistics.h"

enum {
	/* Up to this many ratios, the distribution of the rank sum is worked out exactly. */
	MOST_EXACT_RATIOS = 2500
};

static const struct ratio_interval unknown = { NAN, 0, INFINITY };

bool ratio_is_bounded(double low, double high)
{
	return low > 0 || isfinite(high);
}

double ratio_of(double a, double b)
{
	if (a == b)
		return 1;
	return a > 0 ? b / a : INFINITY;
}

/*
 * The rank, from either end, of the ratios that bound the median; 0 if none does. The number of
 * ratios below the true median is that of heads in @count fair tosses. One look rejects a tail of
 * that distribution. Any number of looks reject where the likelihood of a coin with a uniformly
 * drawn bias, 1 / (count + 1), is 1 / @risk times that of the fair one: that quotient is a
 * martingale, which by Ville's inequality ever gets so high with a probability of at most @risk.
 */
static size_t sign_rank(size_t count, double risk, enum ratio_looks looks)
{
	double chance = 1; /* of exactly `heads`, once it has been halved `halvings` more times */
	size_t halvings = count;
	double tail = 0;

	for (size_t heads = 0;; heads++) {
		for (; halvings && chance > 0x1p-200; halvings--)
			chance /= 2;
		if (!halvings) {
			tail += chance;
			if (looks == RATIO_ONE_LOOK ? 2 * tail > risk
						    : chance * (double)(count + 1) > risk)
				return heads;
		}
		chance *= (double)(count - heads) / (double)(heads + 1);
	}
}

bool ratio_pairs_suffice(size_t count, double risk, enum ratio_looks looks)
{
	return sign_rank(count, risk, looks);
}

struct ratio_interval ratio_paired(double *ratios, size_t count, double risk,
				   enum ratio_looks looks)
{
	const size_t rank = sign_rank(count, risk, looks);
	struct ratio_interval ratio = unknown;

	if (!count)
		return ratio;
	values_sort(ratios, count);
	ratio.estimate = sorted_median(ratios, count);
	if (rank) {
		ratio.low = ratios[rank - 1];
		ratio.high = ratios[count - rank];
	}
	return ratio;
}

/*
 * The exact distribution of Mann and Whitney's U: the number of orders of two samples that have
 * each U is a coefficient of the Gaussian binomial.
 */
static size_t exact_sum_rank(size_t fewer, size_t more, double risk)
{
	double ways[MOST_EXACT_RATIOS / 2 + 1] = { 1 };
	const size_t half = fewer * more / 2;
	double orders = 1;
	double tail = 0;
	size_t rank = 0;

	for (size_t i = 1; i <= fewer; i++) {
		for (size_t u = half; u >= more + i; u--)
			ways[u] -= ways[u - more - i];
		for (size_t u = i; u <= half; u++)
			ways[u] += ways[u - i];
		orders *= (double)(more + i) / (double)i;
	}
	for (; rank < half; rank++) {
		tail += ways[rank];
		if (2 * tail > risk * orders)
			break;
	}
	return rank;
}

/* As sign_rank(), for Mann and Whitney's statistic. Its tails are within Chernoff's bound. */
static size_t sum_rank(size_t m, size_t n, double risk)
{
	const double ratios = (double)m * (double)n;
	double exponent = 0;
	double rank;

	if (ratios <= MOST_EXACT_RATIOS)
		return exact_sum_rank(m < n ? m : n, m < n ? n : m, risk);
	while (risk < 2) {
		risk *= 2;
		exponent += M_LN2;
	}
	rank = ratios / 2 - sqrt(2 * exponent * ratios * (double)(m + n + 1) / 12);
	return rank > 0 ? (size_t)rank : 0;
}

struct sorted_pair {
	const double *a, *b; /* ascending */
	size_t a_count, b_count;
};

static size_t count_ratios_up_to(const struct sorted_pair *samples, double limit)
{
	size_t count = 0;
	size_t within = 0;

	for (size_t i = 0; i < samples->a_count; i++) {
		while (within < samples->b_count &&
		       ratio_of(samples->a[i], samples->b[within]) <= limit)
			within++;
		count += within;
	}
	return count;
}

/* A binary search over the bits of a double, which sort as its values do, so no ratio is stored. */
static double ratio_at(const struct sorted_pair *samples, size_t rank)
{
	union {
		double value;
		uint64_t bits;
	} low = { 0 }, high = { INFINITY }, middle;

	while (low.bits < high.bits) {
		middle.bits = low.bits + (high.bits - low.bits) / 2;
		if (count_ratios_up_to(samples, middle.value) >= rank)
			high.bits = middle.bits;
		else
			low.bits = middle.bits + 1;
	}
	return low.value;
}

struct ratio_interval ratio_unpaired(double *a, size_t a_count, double *b, size_t b_count,
				     double risk)
{
	const struct sorted_pair samples = { a, b, a_count, b_count };
	const size_t count = a_count * b_count;
	struct ratio_interval ratio = unknown;
	size_t rank;

	if (!count)
		return ratio;
	values_sort(a, a_count);
	values_sort(b, b_count);
	ratio.estimate =
		(ratio_at(&samples, (count + 1) / 2) + ratio_at(&samples, count / 2 + 1)) / 2;
	rank = sum_rank(a_count, b_count, risk);
	if (rank) {
		ratio.low = ratio_at(&samples, rank);
		ratio.high = ratio_at(&samples, count + 1 - rank);
	}
	return ratio;
}

/* Fieller's interval, with the degrees of freedom of the smaller sample. */
struct ratio_interval ratio_of_means(struct sample_mean a, struct sample_mean b, double risk)
{
	const size_t fewer = a.count < b.count ? a.count : b.count;
	struct ratio_interval ratio = { ratio_of(a.value, b.value), 0, INFINITY };
	double t;
	double spare;
	double root;

	if (fewer < 2)
		return ratio;
	if (a.error == 0 && b.error == 0)
		return (struct ratio_interval){ ratio.estimate, ratio.estimate, ratio.estimate };
	t = student_quantile(risk, fewer - 1);
	spare = a.value * a.value - t * t * a.error * a.error;
	if (spare <= 0)
		return ratio;
	root = t * sqrt(b.value * b.value * a.error * a.error + spare * b.error * b.error);
	ratio.low = a.value * b.value > root ? (a.value * b.value - root) / spare : 0;
	ratio.high = (a.value * b.value + root) / spare;
	return ratio;
}

/*
 * It goes down the upper half of all the values, and bets that the next is one of @b. If the two
 * are alike, each that is left is as likely as any other, so the winnings are a martingale, as in
 * sign_rank(). The bets start high, since a tail has few values.
 */
bool ratio_tail_is_higher(const double *a, size_t a_count, const double *b, size_t b_count,
			  double scale, double risk)
{
	const size_t half = (a_count + b_count) / 2;
	double weight = 5;
	double wins = weight * (0.6 + 0.4 * (double)b_count / (double)(a_count + b_count));
	double winnings = 1;

	for (size_t i = 0; i < half && a_count && b_count && winnings * risk < 1; i++) {
		const double fair = (double)b_count / (double)(a_count + b_count);
		const double bet = wins / weight > fair ? wins / weight : fair;

		if (b[b_count - 1] / scale > a[a_count - 1]) {
			winnings *= bet / fair;
			wins++;
			b_count--;
		} else {
			winnings *= (1 - bet) / (1 - fair);
			a_count--;
		}
		weight++;
	}
	return winnings * risk >= 1;
}

enum hwt_change ratio_change(const struct ratio_interval *ratio, double tolerance)
{
	if (ratio->low > 1 + tolerance)
		return HWT_CHANGE_HIGHER;
	if (ratio->high < 1 - tolerance)
		return HWT_CHANGE_LOWER;
	if (ratio->low >= 1 - tolerance && ratio->high <= 1 + tolerance)
		return HWT_CHANGE_SAME;
	return HWT_CHANGE_INCONCLUSIVE;
}
