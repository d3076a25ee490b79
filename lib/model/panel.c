/* SPDX-License-Identifier: MIT */
#include "model/panel.h"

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
