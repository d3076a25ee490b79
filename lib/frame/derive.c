/* SPDX-License-Identifier: MIT */
#include "frame/derive.h"

#include <math.h>
#include <string.h>

#define NO_DIVISOR SIZE_MAX

/* The labels that say where a reading was taken, as opposed to how. */
#define PLACE (~(BY(PMU) | BY(LEVEL)))

struct derived_ratio {
	const char *unit; /* perf's words, which scripts match in -x and -j */
	enum role divisor;
	bool is_percent;
};

/* A reading whose role has no ratio, or whose divisor was not asked for, gets a rate. */
static const struct derived_ratio ratios[ROLE_COUNT] = {
	[ROLE_CYCLES] = { "GHz", ROLE_CPU_TIME, false },
	[ROLE_INSTRUCTIONS] = { "insn per cycle", ROLE_CYCLES, false },
	[ROLE_BRANCH_MISSES] = { "of all branches", ROLE_BRANCHES, true },
	[ROLE_CACHE_MISSES] = { "of all cache refs", ROLE_CACHE_REFERENCES, true },
	[ROLE_FRONTEND_STALLS] = { "frontend cycles idle", ROLE_CYCLES, true },
	[ROLE_BACKEND_STALLS] = { "backend cycles idle", ROLE_CYCLES, true },
	[ROLE_L1D_LOAD_MISSES] = { "of all L1-dcache accesses", ROLE_L1D_LOADS, true },
	[ROLE_L1I_LOAD_MISSES] = { "of all L1-icache accesses", ROLE_L1I_LOADS, true },
	[ROLE_LLC_LOAD_MISSES] = { "of all LL-cache accesses", ROLE_LLC_LOADS, true },
	[ROLE_DTLB_LOAD_MISSES] = { "of all dTLB cache accesses", ROLE_DTLB_LOADS, true },
	[ROLE_ITLB_LOAD_MISSES] = { "of all iTLB cache accesses", ROLE_ITLB_LOADS, true },
};

enum role role_family(enum role role)
{
	if (ratios[role].unit && ratios[role].divisor != ROLE_CPU_TIME)
		return ratios[role].divisor;
	for (size_t i = 0; role != ROLE_CPU_TIME && i < ROLE_COUNT; i++) {
		if (ratios[i].divisor == role)
			return role;
	}
	return ROLE_NONE;
}

const char *role_ratio_unit(enum role role)
{
	return ratios[role].unit;
}

bool derived_unit_is_percent(const char *unit)
{
	for (size_t i = 0; i < ROLE_COUNT; i++) {
		if (ratios[i].is_percent && *ratios[i].unit == *unit &&
		    !strcmp(ratios[i].unit, unit))
			return true;
	}
	return false;
}

/* Finding divisors */

/* The readings that can be divisors, in the order of compare_with(), then of the frame. */
typedef VEC(const struct hwt_reading *) divisor_vec;

/* CPU time advances in every mode and on every kind of core, so only its place must match. */
static int compare_with(const struct hwt_reading *divisor, enum role role,
			const struct hwt_reading *reading)
{
	if (divisor->role != role)
		return divisor->role < role ? -1 : 1;
	if (role == ROLE_CPU_TIME)
		return labels_compare(&divisor->labels, &reading->labels, PLACE);
	if (divisor->kinds.planned != reading->kinds.planned)
		return divisor->kinds.planned < reading->kinds.planned ? -1 : 1;
	return labels_compare(&divisor->labels, &reading->labels, ALL_LABELS);
}

static int compare_divisors(const void *left, const void *right)
{
	const struct hwt_reading *a = *(const struct hwt_reading *const *)left;
	const struct hwt_reading *b = *(const struct hwt_reading *const *)right;
	int order = compare_with(a, b->role, b);

	return order ? order : (a > b) - (a < b);
}

/* The number of divisors that sort lower, or that match and come before @reading. */
static size_t count_before(const divisor_vec *divisors, enum role role,
			   const struct hwt_reading *reading)
{
	size_t low = 0;
	size_t high = divisors->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = compare_with(divisors->items[middle], role, reading);

		if (order < 0 || (order == 0 && divisors->items[middle] < reading))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * The nearest match before @reading, or else the first after it. In {cycles,instructions},
 * {cycles,branches} each group thus uses its own cycles, which were scheduled with it.
 */
static const struct hwt_reading *find_nearest(const divisor_vec *divisors, enum role role,
					      const struct hwt_reading *reading)
{
	size_t after = count_before(divisors, role, reading);

	for (size_t i = after ? after - 1 : 0; i <= after && i < divisors->count; i++) {
		if (compare_with(divisors->items[i], role, reading) == 0)
			return divisors->items[i];
	}
	return NULL;
}

static const struct hwt_reading *find_divisor(const divisor_vec *divisors,
					      const struct hwt_reading *reading)
{
	const struct derived_ratio *ratio = &ratios[reading->role];
	const struct hwt_reading *divisor = NULL;

	if (reading->role == ROLE_CPU_TIME || reading->role == ROLE_SENSOR ||
	    !reading_has_rate(reading) || reading_is_simulated(reading))
		return NULL;
	if (ratio->unit)
		divisor = find_nearest(divisors, ratio->divisor, reading);
	return divisor ? divisor : find_nearest(divisors, ROLE_CPU_TIME, reading);
}

int derivation_prepare(struct derivation *derivation, const struct hwt_frame *frame)
{
	divisor_vec divisors = { 0 };

	derivation->divisors.count = 0;
	if (vec_reserve(&derivation->divisors, frame->readings.count))
		return -ENOMEM;
	for (size_t i = 0; i < frame->readings.count; i++) {
		const struct hwt_reading *reading = &frame->readings.items[i];

		if (reading->role != ROLE_NONE && !reading_is_simulated(reading) &&
		    vec_push(&divisors, reading)) {
			vec_free(&divisors);
			return -ENOMEM;
		}
	}
	vec_sort(&divisors, compare_divisors);

	for (size_t i = 0; i < frame->readings.count; i++) {
		const struct hwt_reading *reading = &frame->readings.items[i];
		const struct hwt_reading *divisor = find_divisor(&divisors, reading);

		derivation->divisors.items[derivation->divisors.count++] =
			divisor ? (size_t)(divisor - frame->readings.items) : NO_DIVISOR;
	}
	vec_free(&divisors);
	return 0;
}

/* Dividing */

static struct derived rate_of(double count, double ns)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double rate = count / ns * (double)NS_PER_SECOND;
	size_t unit = 0;

	for (; rate > 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		rate /= 1000;
	return (struct derived){ .unit = units[unit], .value = rate };
}

static struct derived divide(const struct hwt_reading *reading, const struct hwt_reading *divisor)
{
	const struct derived_ratio *ratio = &ratios[reading->role];
	/* CPU time covers every kind of core. A count of some of them has its own time. */
	const bool is_of_some_kinds =
		reading->kinds.ran_on_others ||
		(reading->kinds.planned && labels_have(&reading->labels, HWT_LABEL_PMU));
	const double denominator = divisor->role == ROLE_CPU_TIME && is_of_some_kinds
					   ? (double)reading->count.enabled_ns
					   : divisor->value;

	if (!reading_has_value(divisor) || denominator <= 0 ||
	    core_kinds_differ(&reading->kinds, &divisor->kinds))
		return (struct derived){ 0 };
	if (!ratio->unit || ratio->divisor != divisor->role)
		return rate_of(reading->value, denominator);
	/* Saved results do not say which kinds of core they cover, only that a part is missing. */
	if (!is_of_some_kinds &&
	    (reading->status == HWT_STATUS_PARTIAL) != (divisor->status == HWT_STATUS_PARTIAL))
		return (struct derived){ 0 };
	return (struct derived){
		.unit = ratio->unit,
		.value = reading->value / denominator * (ratio->is_percent ? 100 : 1),
		.is_percent = ratio->is_percent,
	};
}

static struct derived derive(const struct hwt_frame *frame, const struct hwt_reading *reading,
			     size_t divisor)
{
	const uint64_t elapsed_ns = frame_span_ns(frame, reading);

	if (!reading_has_value(reading))
		return (struct derived){ 0 };
	if (reading->role == ROLE_CPU_TIME && elapsed_ns)
		return (struct derived){ .unit = "CPUs utilized",
					 .value = reading->value / (double)elapsed_ns };
	if (divisor >= frame->readings.count)
		return (struct derived){ 0 };
	return divide(reading, &frame->readings.items[divisor]);
}

void derivation_apply(const struct derivation *derivation, struct hwt_frame *frame)
{
	for (size_t i = 0; i < frame->readings.count; i++) {
		struct hwt_reading *reading = &frame->readings.items[i];
		bool is_known = i < derivation->divisors.count;
		struct derived derived = derive(
			frame, reading, is_known ? derivation->divisors.items[i] : NO_DIVISOR);

		reading->derived = isfinite(derived.value) ? derived : (struct derived){ 0 };
	}
}

void derivation_free(struct derivation *derivation)
{
	vec_free(&derivation->divisors);
}
