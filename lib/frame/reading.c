/* SPDX-License-Identifier: MIT */
#include "frame/reading.h"

#include <string.h>

#include "base/match.h"

static const struct {
	const char *name;
	bool is_text;
} label_info[LABEL_COUNT] = {
	[HWT_LABEL_CPU] = { "cpu", false },
	[HWT_LABEL_CORE] = { "core", false },
	[HWT_LABEL_DIE] = { "die", false },
	[HWT_LABEL_PACKAGE] = { "package", false },
	[HWT_LABEL_NODE] = { "node", false },
	[HWT_LABEL_PID] = { "pid", false },
	[HWT_LABEL_TID] = { "tid", false },
	[HWT_LABEL_COMM] = { "comm", true },
	[HWT_LABEL_PMU] = { "pmu", true },
	[HWT_LABEL_CGROUP] = { "cgroup", true },
	[HWT_LABEL_LEVEL] = { "level", true },
	[HWT_LABEL_STATE] = { "state", true },
	[HWT_LABEL_DOMAIN] = { "domain", true },
	[HWT_LABEL_STATISTIC] = { "statistic", true },
	[HWT_LABEL_REGION] = { "region", true },
	[HWT_LABEL_BENCHMARK] = { "benchmark", true },
	[HWT_LABEL_HOST] = { "host", true },
	[HWT_LABEL_RANK] = { "rank", false },
	[HWT_LABEL_CACHE] = { "cache", true },
	[HWT_LABEL_CLUSTER] = { "cluster", false },
	[HWT_LABEL_PARAMETER] = { "parameter", true },
	[HWT_LABEL_FUNCTION] = { "function", true },
};

static const enum hwt_label sort_order[LABEL_COUNT] = {
	HWT_LABEL_HOST,	  HWT_LABEL_RANK,     HWT_LABEL_BENCHMARK, HWT_LABEL_PARAMETER,
	HWT_LABEL_REGION, HWT_LABEL_CGROUP,   HWT_LABEL_NODE,	   HWT_LABEL_PACKAGE,
	HWT_LABEL_DIE,	  HWT_LABEL_CACHE,    HWT_LABEL_CLUSTER,   HWT_LABEL_CORE,
	HWT_LABEL_CPU,	  HWT_LABEL_PID,      HWT_LABEL_TID,	   HWT_LABEL_COMM,
	HWT_LABEL_STATE,  HWT_LABEL_PMU,      HWT_LABEL_DOMAIN,	   HWT_LABEL_STATISTIC,
	HWT_LABEL_LEVEL,  HWT_LABEL_FUNCTION,
};

const char *hwt_label_name(enum hwt_label label)
{
	return (size_t)label < LABEL_COUNT ? label_info[label].name : NULL;
}

bool label_is_text(enum hwt_label label)
{
	return label_info[label].is_text;
}

int label_parse(const char *name, size_t length, enum hwt_label *label)
{
	for (size_t i = 0; i < LABEL_COUNT; i++) {
		*label = (enum hwt_label)i;
		if (!strncmp(label_info[i].name, name, length) && !label_info[i].name[length])
			return 0;
	}
	error_describe("there is no label '%.*s'; choose from", (int)length, name);
	for (size_t i = 0; i < LABEL_COUNT; i++)
		error_describe("%s%s %s", error_message(), i ? "," : "", label_info[i].name);
	return -EINVAL;
}

void labels_set_number(struct labels *labels, enum hwt_label label, int64_t number)
{
	labels->present |= HWT_BY(label);
	labels->values[label].number = number;
}

void labels_set_text(struct labels *labels, enum hwt_label label, const char *text)
{
	labels->present = text ? labels->present | HWT_BY(label) : labels->present & ~HWT_BY(label);
	labels->values[label].text = text;
}

const char *labels_text(const struct labels *labels, enum hwt_label label)
{
	return labels_have(labels, label) ? labels->values[label].text : NULL;
}

static int compare_numbers(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare_label(const struct labels *a, const struct labels *b, enum hwt_label label)
{
	if (!labels_have(a, label) || !labels_have(b, label))
		return labels_have(b, label) - labels_have(a, label);
	if (label_is_text(label))
		return strverscmp(a->values[label].text, b->values[label].text);
	return compare_numbers(a->values[label].number, b->values[label].number);
}

int labels_compare(const struct labels *a, const struct labels *b, label_set which)
{
	which &= a->present | b->present | (a->pid_generation != b->pid_generation ? BY(PID) : 0) |
		 (a->tid_generation != b->tid_generation ? BY(TID) : 0);
	for (size_t i = 0; which && i < ARRAY_SIZE(sort_order); i++) {
		const enum hwt_label label = sort_order[i];
		int order;

		if (!(which & HWT_BY(label)))
			continue;
		which &= ~HWT_BY(label);
		order = compare_label(a, b, label);
		if (!order && label == HWT_LABEL_PID)
			order = compare_numbers(a->pid_generation, b->pid_generation);
		if (!order && label == HWT_LABEL_TID)
			order = compare_numbers(a->tid_generation, b->tid_generation);
		if (order)
			return order;
	}
	return 0;
}

static const struct {
	const char *name;
	int severity; /* of two statuses, a result gets the higher */
} statuses[] = {
	[HWT_STATUS_OK] = { "ok", 0 },
	[HWT_STATUS_SCALED] = { "scaled", 1 },
	[HWT_STATUS_ESTIMATED] = { "estimated", 2 },
	[HWT_STATUS_CONTENDED] = { "contended", 3 },
	[HWT_STATUS_PARTIAL] = { "partial", 4 },
	[HWT_STATUS_GONE] = { "gone", 5 },
	[HWT_STATUS_NOT_COUNTED] = { "not_counted", 6 },
	[HWT_STATUS_DENIED] = { "denied", 7 },
	[HWT_STATUS_UNSUPPORTED] = { "unsupported", 8 },
};

bool reading_is_simulated(const struct hwt_reading *reading)
{
	return match_equal(reading->source, SOURCE_SIMULATED);
}

bool reading_is_median(const struct hwt_reading *reading)
{
	return match_equal(labels_text(&reading->labels, HWT_LABEL_STATISTIC), "median");
}

bool reading_adds_over_time(const struct hwt_reading *reading)
{
	const char *statistic = labels_text(&reading->labels, HWT_LABEL_STATISTIC);

	return reading_is_cumulative(reading) && (!statistic || !strcmp(statistic, "sum"));
}

bool reading_adds_over_places(const struct hwt_reading *reading)
{
	return reading->kind != HWT_READING_CLOCK && reading_adds_over_time(reading);
}

void reading_set_whole(struct hwt_reading *reading, uint64_t value)
{
	reading->value = (double)value;
	reading->whole = value;
	reading->is_whole = true;
}

void reading_set_value(struct hwt_reading *reading, double value)
{
	reading->value = value;
	reading->is_whole = false;
}

void reading_set_bounds(struct hwt_reading *reading, double low, double high)
{
	reading->has_bounds = true;
	reading->low = low;
	reading->high = high;
}

bool status_is_worse(enum hwt_status status, enum hwt_status than)
{
	return statuses[status].severity > statuses[than].severity;
}

void reading_degrade(struct hwt_reading *reading, enum hwt_status status, const char *reason)
{
	if (status_is_worse(status, reading->status)) {
		reading->status = status;
		reading->reason = reason;
	} else if (status == reading->status && !reading->reason) {
		reading->reason = reason;
	}
}

static void add_value(struct hwt_reading *sum, const struct hwt_reading *part)
{
	uint64_t whole;

	if (sum->is_whole && part->is_whole &&
	    !__builtin_add_overflow(sum->whole, part->whole, &whole))
		reading_set_whole(sum, whole);
	else
		reading_set_value(sum, sum->value + part->value);
}

/*
 * The errors of several CPUs may all go one way, so their bounds add up. That needs each part to
 * have bounds or to be exact.
 */
static void add_bounds(struct hwt_reading *sum, const struct hwt_reading *part)
{
	if ((!sum->has_bounds && !part->has_bounds) || reading_lacks_bounds(sum) ||
	    reading_lacks_bounds(part))
		sum->has_bounds = false;
	else
		reading_set_bounds(sum, reading_low(sum) + reading_low(part),
				   reading_high(sum) + reading_high(part));
}

void core_kinds_add(struct core_kinds *sum, const struct core_kinds *part)
{
	sum->planned |= part->planned;
	sum->counted |= part->counted;
	sum->ran_on_counted |= part->ran_on_counted;
	sum->ran_on_others |= part->ran_on_others;
	sum->misses_others |= part->misses_others;
}

void reading_check_kinds(struct hwt_reading *reading)
{
	const label_set of_one_kind = BY(PMU) | BY(CPU) | BY(CORE);

	if (!reading->kinds.misses_others || reading->labels.present & of_one_kind)
		return;
	reading_degrade(reading, HWT_STATUS_PARTIAL,
			reading->cpus ? "some of the CPUs are a kind of core that does not count "
					"this event; choose the others with -C"
				      : "the task also ran on a kind of core that does not count "
					"this event; pin it with taskset");
}

/* The 0 of a place where nothing ran. It does not make a missing count a partial one. */
static bool is_idle(const struct hwt_reading *reading)
{
	return reading_has_value(reading) && reading->has_count && !reading->count.enabled_ns &&
	       reading->value == 0;
}

void reading_add(struct hwt_reading *sum, const struct hwt_reading *part)
{
	if (is_idle(sum) && !reading_has_value(part)) {
		sum->status = part->status;
		sum->reason = part->reason;
	}
	core_kinds_add(&sum->kinds, &part->kinds);
	if (is_idle(part) && !reading_has_value(sum))
		return;
	if (part->has_count) {
		sum->has_count = true;
		sum->count.raw += part->count.raw;
		sum->count.enabled_ns += part->count.enabled_ns;
		sum->count.running_ns += part->count.running_ns;
	}

	add_bounds(sum, part);
	if (reading_has_value(part) && !reading_has_value(sum)) {
		reading_set_whole(sum, 0);
		sum->status = HWT_STATUS_PARTIAL;
	}
	if (reading_has_value(part))
		add_value(sum, part);

	if (reading_has_value(sum) && !reading_has_value(part))
		reading_degrade(sum, HWT_STATUS_PARTIAL, part->reason);
	else
		reading_degrade(sum, part->status, part->reason);
}

const char *role_name(enum role role)
{
	static const char *const names[ROLE_COUNT] = {
		[ROLE_CPU_TIME] = "cpu_time",
		[ROLE_WALL_TIME] = "wall_time",
		[ROLE_CYCLES] = "cycles",
		[ROLE_INSTRUCTIONS] = "instructions",
		[ROLE_BRANCHES] = "branches",
		[ROLE_BRANCH_MISSES] = "branch_misses",
		[ROLE_CACHE_REFERENCES] = "cache_references",
		[ROLE_CACHE_MISSES] = "cache_misses",
		[ROLE_FRONTEND_STALLS] = "frontend_stalls",
		[ROLE_BACKEND_STALLS] = "backend_stalls",
		[ROLE_L1D_LOADS] = "l1d_loads",
		[ROLE_L1D_LOAD_MISSES] = "l1d_load_misses",
		[ROLE_L1I_LOADS] = "l1i_loads",
		[ROLE_L1I_LOAD_MISSES] = "l1i_load_misses",
		[ROLE_LLC_LOADS] = "llc_loads",
		[ROLE_LLC_LOAD_MISSES] = "llc_load_misses",
		[ROLE_DTLB_LOADS] = "dtlb_loads",
		[ROLE_DTLB_LOAD_MISSES] = "dtlb_load_misses",
		[ROLE_ITLB_LOADS] = "itlb_loads",
		[ROLE_ITLB_LOAD_MISSES] = "itlb_load_misses",
		[ROLE_METRIC] = "metric",
		[ROLE_SENSOR] = "sensor",
		[ROLE_REGION] = "region",
	};

	return names[role];
}

const char *reading_kind_name(enum hwt_reading_kind kind)
{
	static const char *const names[] = {
		[HWT_READING_COUNT] = "count",
		[HWT_READING_LEVEL] = "level",
		[HWT_READING_RATIO] = "ratio",
		[HWT_READING_CLOCK] = "clock",
	};

	return (size_t)kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

const char *hwt_status_name(enum hwt_status status)
{
	return (size_t)status < ARRAY_SIZE(statuses) ? statuses[status].name : NULL;
}

const char *hwt_reading_name(const struct hwt_reading *reading)
{
	return reading->name;
}

size_t hwt_reading_index(const struct hwt_reading *reading)
{
	return reading->index;
}

const char *hwt_reading_unit(const struct hwt_reading *reading)
{
	return reading->unit;
}

enum hwt_status hwt_reading_status(const struct hwt_reading *reading)
{
	return reading->status;
}

const char *hwt_reading_reason(const struct hwt_reading *reading)
{
	return reading->reason;
}

static int no_data(const struct hwt_reading *reading, const char *what)
{
	return error_set(ENODATA, "%s has no %s%s%s", reading->name, what,
			 reading->reason ? ": " : "", reading->reason ? reading->reason : "");
}

int hwt_reading_value(const struct hwt_reading *reading, double *value)
{
	if (!reading_has_value(reading))
		return no_data(reading, "value");
	*value = reading->value;
	return 0;
}

int hwt_reading_bounds(const struct hwt_reading *reading, double *low, double *high)
{
	if (!reading_has_value(reading) || !reading->has_bounds)
		return error_set(ENODATA, "%s has no bounds", reading->name);
	*low = reading->low;
	*high = reading->high;
	return 0;
}

int hwt_reading_raw(const struct hwt_reading *reading, uint64_t *count, uint64_t *enabled_ns,
		    uint64_t *running_ns)
{
	if (!reading->has_count)
		return no_data(reading, "raw count");
	if (count)
		*count = reading->count.raw;
	if (enabled_ns)
		*enabled_ns = reading->count.enabled_ns;
	if (running_ns)
		*running_ns = reading->count.running_ns;
	return 0;
}

static bool has_label(const struct hwt_reading *reading, enum hwt_label label, bool is_text)
{
	return (size_t)label < LABEL_COUNT && label_is_text(label) == is_text &&
	       labels_have(&reading->labels, label);
}

int hwt_reading_label_number(const struct hwt_reading *reading, enum hwt_label label,
			     int64_t *number)
{
	if (!has_label(reading, label, false))
		return error_set(ENODATA, "this reading of %s has no such label", reading->name);
	*number = reading->labels.values[label].number;
	return 0;
}

const char *hwt_reading_label_text(const struct hwt_reading *reading, enum hwt_label label)
{
	return has_label(reading, label, true) ? reading->labels.values[label].text : NULL;
}
