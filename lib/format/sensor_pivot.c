/* SPDX-License-Identifier: MIT */
/* Makes a panel short enough for people. */
#include "format/sensor_pivot.h"

#include <string.h>

#include "base/macros.h"

static const struct {
	const char *name;
	const char *statistic;
	enum gauge gauge;
} gauges[] = {
	{ "avg_mhz", NULL, GAUGE_AVG_MHZ },
	{ "busy_mhz", NULL, GAUGE_BUSY_MHZ },
	{ "busy_percent", NULL, GAUGE_BUSY_PERCENT },
	{ "steal_percent", NULL, GAUGE_STEAL_PERCENT },
	{ "temperature", NULL, GAUGE_TEMPERATURE },
	{ "throttle_count", NULL, GAUGE_THROTTLES },
	{ "avg_mhz", "mean", GAUGE_AVG_MHZ_MEAN },
	{ "avg_mhz", "std", GAUGE_AVG_MHZ_STD },
	{ "busy_mhz", "min", GAUGE_BUSY_MHZ_MIN },
	{ "busy_mhz", "max", GAUGE_BUSY_MHZ_MAX },
	{ "mesh_mhz", NULL, GAUGE_MESH_MHZ },
	{ "aperf", NULL, GAUGE_APERF },
	{ "mperf", NULL, GAUGE_MPERF },
	{ "tsc", NULL, GAUGE_TSC },
};

static const char *const meters[METER_COUNT] = { "energy", "power", "power_cap" };
static const char *const domains[DOMAIN_COUNT] = { "package", "cores", "uncore", "dram", "psys" };

static bool same_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static int position_in(const char *const *names, int count, const char *name)
{
	while (count-- && !same_text(names[count], name))
		;
	return count;
}

/* Negative if there is none. */
static int cell_of(const struct hwt_reading *reading)
{
	const char *statistic = labels_text(&reading->labels, HWT_LABEL_STATISTIC);
	const char *domain_name = labels_text(&reading->labels, HWT_LABEL_DOMAIN);
	int meter;
	int domain;

	for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
		if (same_text(gauges[i].name, reading->name) &&
		    same_text(gauges[i].statistic, statistic))
			return (int)gauges[i].gauge;
	}
	meter = position_in(meters, METER_COUNT, reading->name);
	domain = domain_name ? position_in(domains, DOMAIN_COUNT, domain_name) : DOMAIN_PACKAGE;
	return meter < 0 || domain < 0 ? -1 : METER_CELL(meter, domain);
}

static int64_t take_label(const struct labels *labels, enum hwt_label label, enum panel_scope scope,
			  struct panel_line *line)
{
	if (!labels_have(labels, label))
		return 0;
	line->scope = scope;
	return labels->values[label].number;
}

static struct panel_line line_for(const struct labels *labels)
{
	struct panel_line line = { .pmu = labels_text(labels, HWT_LABEL_PMU) };

	line.package = take_label(labels, HWT_LABEL_PACKAGE, SCOPE_PACKAGE, &line);
	line.die = take_label(labels, HWT_LABEL_DIE, SCOPE_DIE, &line);
	line.core = take_label(labels, HWT_LABEL_CORE, SCOPE_CORE, &line);
	line.cpu = take_label(labels, HWT_LABEL_CPU, SCOPE_CPU, &line);
	if (line.pmu)
		line.scope = SCOPE_PMU;
	return line;
}

static int compare_lines(const struct panel_line *a, const struct panel_line *b)
{
	const int64_t keys[][2] = {
		{ a->scope == SCOPE_PMU, b->scope == SCOPE_PMU },
		{ a->scope >= SCOPE_PACKAGE, b->scope >= SCOPE_PACKAGE },
		{ a->package, b->package },
		{ a->scope >= SCOPE_CORE, b->scope >= SCOPE_CORE },
		{ a->die, b->die },
		{ a->core, b->core },
		{ a->scope, b->scope },
		{ a->cpu, b->cpu },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	}
	return a->pmu && b->pmu ? strverscmp(a->pmu, b->pmu) : 0;
}

static struct panel_line *find_or_insert(struct panel *panel, const struct panel_line *wanted)
{
	struct panel_line *lines = panel->lines.items;
	size_t low = 0;

	for (size_t high = panel->lines.count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const int order = compare_lines(&lines[middle], wanted);

		if (!order)
			return &lines[middle];
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (vec_reserve(&panel->lines, panel->lines.count + 1))
		return NULL;
	lines = panel->lines.items;
	memmove(&lines[low + 1], &lines[low], (panel->lines.count++ - low) * sizeof(*lines));
	lines[low] = *wanted;
	return &lines[low];
}

int panel_build(struct panel *panel, const struct hwt_frame *sensors)
{
	panel->lines.count = 0;
	vec_for_each(reading, &sensors->readings) {
		const struct panel_line wanted = line_for(&reading->labels);
		const int cell = cell_of(reading);
		struct panel_line *line;

		if (cell < 0)
			continue;
		line = find_or_insert(panel, &wanted);
		if (!line)
			return -ENOMEM;
		line->cells[cell] = reading;
	}
	return 0;
}

bool panel_value(const struct panel_line *line, size_t cell, double *value)
{
	const struct hwt_reading *reading = line->cells[cell];

	if (!reading || !reading_has_value(reading))
		return false;
	*value = reading->value;
	return true;
}

void panel_free(struct panel *panel)
{
	vec_free(&panel->lines);
}

/* A CPU that is less busy than this is slow because it has nothing to do. */
#define IDLE_PERCENT 10

static const struct extreme {
	const char *name;
	enum gauge gauge;
	int sign;
	int count;
} extremes[] = {
	{ "slowest", GAUGE_BUSY_MHZ, -1, 4 },	{ "throttled", GAUGE_THROTTLES, 1, 3 },
	{ "hottest", GAUGE_TEMPERATURE, 1, 2 }, { "busiest", GAUGE_BUSY_PERCENT, 1, 2 },
	{ "fastest", GAUGE_BUSY_MHZ, 1, 1 },	{ "most stolen", GAUGE_STEAL_PERCENT, 1, 1 },
};

enum {
	SHOWN_WITHOUT_VALUE = 3
};

static void absorb(struct panel_line *into, struct panel_line *from)
{
	for (size_t i = 0; i < PANEL_CELLS; i++) {
		if (!into->cells[i])
			into->cells[i] = from->cells[i];
	}
	from->is_hidden = true;
}

void panel_fold(struct panel *panel)
{
	struct panel_line *lines = panel->lines.items;
	size_t packages = 0;

	for (size_t i = 0; i < panel->lines.count; i++) {
		struct panel_line *next = i + 1 < panel->lines.count ? &lines[i + 1] : NULL;

		packages += lines[i].scope == SCOPE_PACKAGE;
		if (lines[i].scope == SCOPE_CORE && next && next->scope == SCOPE_CPU &&
		    next->package == lines[i].package && next->die == lines[i].die &&
		    next->core == lines[i].core)
			absorb(next, &lines[i]);
	}
	if (packages == 1 && lines[0].scope == SCOPE_MACHINE)
		absorb(&lines[1], &lines[0]);
}

/* The higher, the more it stands out. False if it is no candidate. */
static bool score(const struct panel_line *line, const struct extreme *extreme, bool skips_idle,
		  double *result)
{
	double busy;

	if (line->scope != SCOPE_CPU || !panel_value(line, extreme->gauge, result) || *result <= 0)
		return false;
	*result *= extreme->sign;
	return !skips_idle ||
	       (panel_value(line, GAUGE_BUSY_PERCENT, &busy) && busy >= IDLE_PERCENT);
}

/* A CPU that is shown already still takes its rank, so that no name goes to a runner-up. */
static bool mark_extreme(struct panel *panel, const struct extreme *extreme, bool skips_idle)
{
	const struct panel_line *last = NULL;
	double last_score = 0;

	for (int rank = 0; rank < extreme->count; rank++) {
		struct panel_line *best = NULL;
		double best_score = 0;
		double own;

		vec_for_each(line, &panel->lines) {
			if (!score(line, extreme, skips_idle, &own) ||
			    (last && (own > last_score || (own == last_score && line <= last))))
				continue;
			if (!best || own > best_score) {
				best = line;
				best_score = own;
			}
		}
		if (!best)
			break;
		if (!best->distinction)
			best->distinction = extreme->name;
		last = best;
		last_score = best_score;
	}
	return last;
}

size_t panel_keep_extremes(struct panel *panel)
{
	int without_value = 0;
	size_t kept = 0;
	double value;

	for (size_t i = 0; i < ARRAY_SIZE(extremes); i++) {
		const bool is_of_clock = extremes[i].gauge == GAUGE_BUSY_MHZ;

		if (!mark_extreme(panel, &extremes[i], is_of_clock) && is_of_clock)
			mark_extreme(panel, &extremes[i], false);
	}
	vec_for_each(line, &panel->lines) {
		if (line->scope == SCOPE_CPU && !panel_value(line, GAUGE_AVG_MHZ, &value) &&
		    !panel_value(line, GAUGE_BUSY_MHZ, &value) &&
		    without_value++ < SHOWN_WITHOUT_VALUE)
			line->distinction = "no value";
		if (line->scope == SCOPE_CPU || line->scope == SCOPE_CORE)
			line->is_hidden = !line->distinction;
		kept += line->distinction != NULL;
	}
	return kept;
}
