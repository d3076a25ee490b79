/* SPDX-License-Identifier: MIT */
/* A reading: a value with its unit, raw count, status, reason and labels. It owns no text. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum {
	LABEL_COUNT = HWT_LABEL_FUNCTION + 1
};

/* A set of labels, as HWT_BY() makes them. */
typedef uint64_t label_set;

#define ALL_LABELS (~(label_set)0)
#define BY(label) HWT_BY(HWT_LABEL_##label)
#define BY_ORIGIN (BY(HOST) | BY(RANK))
#define TOPOLOGY_LABELS \
	(BY(CPU) | BY(CORE) | BY(CLUSTER) | BY(CACHE) | BY(DIE) | BY(PACKAGE) | BY(NODE))

/* What a reading was taken of. Zeroed labels are empty. */
struct labels {
	label_set present;
	/* These distinguish processes or threads that had the same id. */
	uint32_t pid_generation;
	uint32_t tid_generation;
	union hwt_label_value values[LABEL_COUNT]; /* the texts are borrowed */
};

bool label_is_text(enum hwt_label label);

/* Finds the label whose name is the first @length bytes of @name. The error lists them all. */
int label_parse(const char *name, size_t length, enum hwt_label *label);

static inline bool labels_have(const struct labels *labels, enum hwt_label label)
{
	return labels->present & HWT_BY(label);
}

void labels_set_number(struct labels *labels, enum hwt_label label, int64_t number);

/* A NULL @text removes the label. */
void labels_set_text(struct labels *labels, enum hwt_label label, const char *text);

/* NULL if the label is absent. */
const char *labels_text(const struct labels *labels, enum hwt_label label);

/* Orders by the labels in @which, from the widest place to the narrowest. Absent comes last. */
int labels_compare(const struct labels *a, const struct labels *b, label_set which);

/* What read() gives for a perf event. */
struct count {
	uint64_t raw;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/* What an event measures, however it was spelt. The derived column is made from these. */
enum role {
	ROLE_NONE,
	ROLE_CPU_TIME, /* task-clock and cpu-clock: in ns, shown to people and by perf in msec */
	ROLE_WALL_TIME,
	ROLE_CYCLES,
	ROLE_INSTRUCTIONS,
	ROLE_BRANCHES,
	ROLE_BRANCH_MISSES,
	ROLE_CACHE_REFERENCES,
	ROLE_CACHE_MISSES,
	ROLE_FRONTEND_STALLS,
	ROLE_BACKEND_STALLS,
	ROLE_L1D_LOADS,
	ROLE_L1D_LOAD_MISSES,
	ROLE_L1I_LOADS,
	ROLE_L1I_LOAD_MISSES,
	ROLE_LLC_LOADS,
	ROLE_LLC_LOAD_MISSES,
	ROLE_DTLB_LOADS,
	ROLE_DTLB_LOAD_MISSES,
	ROLE_ITLB_LOADS,
	ROLE_ITLB_LOAD_MISSES,
	ROLE_METRIC, /* the value of a formula */
	ROLE_SENSOR, /* of the machine's state, such as a frequency */
	ROLE_REGION, /* the calls or the time of a region */
	ROLE_COUNT,
};

/* The names that records use. ROLE_NONE has none, and gives NULL. */
const char *role_name(enum role role);
const char *reading_kind_name(enum hwt_reading_kind kind);

/* A bit for each kind of core, which is a core PMU, of a hybrid machine. */
typedef uint16_t kind_set;

/* The kinds of core that a value covers. It is zeroed unless a hybrid machine's cores count it. */
struct core_kinds {
	kind_set planned; /* that were asked to count it */
	kind_set counted; /* that can */
	bool ran_on_counted; /* the target ran on one of those */
	bool ran_on_others; /* it ran on a kind that does not count the event */
	bool misses_others; /* that makes the value partial, unlike for -a -e cpu_core/cycles/ */
	bool is_optional; /* an input of a metric that each kind has, so it may lack a value */
};

/* perf's comment column: "0.98 CPUs utilized". */
struct derived {
	const char *unit; /* NULL if nothing could be derived */
	double value;
	bool is_percent;
};

enum threshold {
	THRESHOLD_BELOW = -1,
	THRESHOLD_UNKNOWN,
	THRESHOLD_ABOVE,
};

/* A metric's position in a top-down tree. It is zeroed for any other reading. */
struct tree_node {
	const char *parent; /* the name of that reading; NULL at depth 1 */
	unsigned int depth;
	enum threshold threshold;
};

struct hwt_reading {
	const char *name;
	const char *unit; /* never NULL */
	const char *reason; /* a reading that is OK may have one too */
	const char *source; /* NULL for a plain counter read */
	const struct formula *formula; /* of a metric, or NULL */
	/* Of a task's metric, else NULL: what each input read, for sums over tasks. */
	const struct hwt_reading *inputs;
	size_t index;
	enum hwt_reading_kind kind;
	enum role role;
	enum hwt_status status;

	/* These are valid only if reading_has_value(). */
	double value;
	uint64_t whole; /* the same value without rounding, if is_whole */
	bool is_whole;

	bool has_bounds; /* the interval of an estimate, or the range of several measurements */
	double low;
	double high;

	bool has_count;
	struct count count;
	struct core_kinds kinds;

	uint64_t elapsed_ns; /* of a span of its own; 0 if it has the frame's */
	unsigned int cpus; /* how many CPUs were added up; 0 for tasks */
	unsigned int runs; /* how many runs the value is the mean of; 0 outside a summary */
	double stddev; /* the sample's standard deviation, if runs > 1 */

	struct derived derived;
	struct tree_node node;
	struct labels labels;
};

static inline bool status_has_value(enum hwt_status status)
{
	return status <= HWT_STATUS_CONTENDED;
}

bool status_is_worse(enum hwt_status status, enum hwt_status than);

static inline bool reading_has_value(const struct hwt_reading *reading)
{
	return status_has_value(reading->status);
}

/* Whether the value is a sum over its span. */
static inline bool reading_is_cumulative(const struct hwt_reading *reading)
{
	return reading->kind == HWT_READING_COUNT || reading->kind == HWT_READING_CLOCK;
}

/* A region's time is its span, and its calls are not events within that span. */
static inline bool reading_has_rate(const struct hwt_reading *reading)
{
	return reading_is_cumulative(reading) && reading->role != ROLE_REGION;
}

bool reading_is_median(const struct hwt_reading *reading);

/* The source of a count of the simulator's. It is never added to, or compared with, any other. */
#define SOURCE_SIMULATED "simulated"

bool reading_is_simulated(const struct hwt_reading *reading);

/* Whether values of different spans, or of different places, may be added. */
bool reading_adds_over_time(const struct hwt_reading *reading);
bool reading_adds_over_places(const struct hwt_reading *reading);

void reading_set_whole(struct hwt_reading *reading, uint64_t value);
void reading_set_value(struct hwt_reading *reading, double value);

void reading_set_bounds(struct hwt_reading *reading, double low, double high);

/* Whether its value is missing, or inexact by an unknown amount. */
static inline bool reading_lacks_bounds(const struct hwt_reading *reading)
{
	return !reading_has_value(reading) ||
	       (reading->status != HWT_STATUS_OK && !reading->has_bounds);
}

/* A bound, or the value if there is none. */
static inline double reading_low(const struct hwt_reading *reading)
{
	return reading->has_bounds ? reading->low : reading->value;
}

static inline double reading_high(const struct hwt_reading *reading)
{
	return reading->has_bounds ? reading->high : reading->value;
}

/* Sets the status and reason, unless the reading has a status that is as bad already. */
void reading_degrade(struct hwt_reading *reading, enum hwt_status status, const char *reason);

void core_kinds_add(struct core_kinds *sum, const struct core_kinds *part);

/* Whether two values of one target miss different parts of it, so that their ratio is wrong. */
static inline bool core_kinds_differ(const struct core_kinds *a, const struct core_kinds *b)
{
	return a->counted && b->counted && a->counted != b->counted &&
	       (a->ran_on_others || b->ran_on_others);
}

/* Whether there was nothing to count, since the target kept to other kinds of core. */
static inline bool core_kinds_are_unused(const struct core_kinds *kinds)
{
	return kinds->counted && kinds->ran_on_others && !kinds->ran_on_counted;
}

/* Whether the reading has no value, and that is no error even with --strict. */
static inline bool reading_is_dispensable(const struct hwt_reading *reading)
{
	return reading->kinds.is_optional && core_kinds_are_unused(&reading->kinds);
}

/* Makes a reading partial if it lacks a kind of core, unless it is labelled as that of one kind. */
void reading_check_kinds(struct hwt_reading *reading);

/* Adds @part to @sum. A sum of which only some parts have a value is partial. */
void reading_add(struct hwt_reading *sum, const struct hwt_reading *part);
