/* SPDX-License-Identifier: MIT */
#include "format/sensor_pivot.h"

#include <string.h>

static int idle_cell(struct sensor_pivot *pivot, const char *name)
{
	for (int i = 0; i < MOST_IDLE_STATES; i++) {
		if (!pivot->idle_states[i])
			pivot->idle_states[i] = strmap_intern(&pivot->names, name);
		if (!strcmp(pivot->idle_states[i], name))
			return IDLE_CELL(i);
	}
	return -1;
}

/* Negative if there is none. */
static int cell_of(struct sensor_pivot *pivot, const struct hwt_reading *reading)
{
	static const char *const statistics[CLOCK_STATISTICS] = { "mean", "std", "min", "max" };
	static const char *const domains[DOMAIN_COUNT] = { "package", "cores", "uncore", "dram",
							   "psys" };
	const label_set labels = reading->labels.present;
	const char *statistic = labels_text(&reading->labels, HWT_LABEL_STATISTIC);
	const char *domain = labels_text(&reading->labels, HWT_LABEL_DOMAIN) ?: domains[0];
	const int sensor = (int)sensor_find(reading->name);

	for (int i = 0; statistic && sensor <= SENSOR_BUSY_MHZ && i < CLOCK_STATISTICS; i++) {
		if (!strcmp(statistics[i], statistic))
			return CLOCK_CELL(sensor, i);
	}
	/* There are no rows for nodes, caches and clusters. */
	if (statistic || sensor == SENSOR_COUNT ||
	    (labels & (BY(NODE) | BY(CACHE) | BY(CLUSTER)) &&
	     !(labels & (BY(CPU) | BY(CORE) | BY(PMU)))))
		return -1;
	if (sensor == SENSOR_IDLE_PERCENT)
		return strcmp(reading->name, sensor_kinds[sensor].name) != 0
			       ? idle_cell(pivot, reading->name)
			       : -1;
	if (sensor < SENSOR_ENERGY || sensor > SENSOR_POWER_CAP)
		return sensor;
	for (int i = 0; i < DOMAIN_COUNT; i++) {
		if (!strcmp(domains[i], domain))
			return RAPL_CELL(sensor - SENSOR_ENERGY, i);
	}
	return -1;
}

static int64_t take_label(const struct labels *labels, enum hwt_label label,
			  enum sensor_scope scope, struct sensor_row *row)
{
	if (!labels_have(labels, label))
		return 0;
	row->scope = scope;
	return labels->values[label].number;
}

static struct sensor_row row_for(const struct labels *labels)
{
	struct sensor_row row = { .pmu = labels_text(labels, HWT_LABEL_PMU) };

	row.package = take_label(labels, HWT_LABEL_PACKAGE, SCOPE_PACKAGE, &row);
	row.die = take_label(labels, HWT_LABEL_DIE, SCOPE_DIE, &row);
	row.core = take_label(labels, HWT_LABEL_CORE, SCOPE_CORE, &row);
	row.cpu = take_label(labels, HWT_LABEL_CPU, SCOPE_CPU, &row);
	if (row.pmu)
		row.scope = SCOPE_PMU;
	return row;
}

static int compare_rows(const void *first, const void *second)
{
	const struct sensor_row *a = first;
	const struct sensor_row *b = second;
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

static void absorb(struct sensor_row *into, struct sensor_row *from)
{
	for (size_t i = 0; i < SENSOR_CELLS; i++) {
		if (!into->cells[i])
			into->cells[i] = from->cells[i];
	}
	from->is_hidden = true;
}

/* Fills the cells of the rows that exist, and appends an empty row for each other reading. */
static int fill_cells(struct sensor_pivot *pivot, const struct hwt_frame *sensors)
{
	const size_t known = pivot->rows.count;
	int err = 0;

	pivot->others.count = 0;
	vec_for_each(row, &pivot->rows) {
		memset(row->cells, 0, sizeof(row->cells));
		row->highlight = NULL;
		row->is_hidden = true;
	}
	for (size_t i = 0; !err && i < sensors->readings.count; i++) {
		const struct hwt_reading *reading = &sensors->readings.items[i];
		struct sensor_row wanted = row_for(&reading->labels);
		const int cell = cell_of(pivot, reading);
		struct sensor_row *row = known ? bsearch(&wanted, pivot->rows.items, known,
							 sizeof(wanted), compare_rows)
					       : NULL;

		if (cell < 0 || (row && row->cells[cell])) {
			err = vec_push(&pivot->others, *reading);
		} else if (row) {
			row->cells[cell] = reading;
			row->is_hidden = false;
		} else {
			wanted.pmu = strmap_intern(&pivot->names, wanted.pmu);
			err = pivot->names.failed ? error_no_memory()
						  : vec_push(&pivot->rows, wanted);
		}
	}
	return err;
}

/* The last frame's rows are reused, so that a stream needs no sorting and no memory. */
int sensor_pivot_build(struct sensor_pivot *pivot, const struct hwt_frame *sensors)
{
	const size_t known = pivot->rows.count;
	const int err = fill_cells(pivot, sensors);
	const bool has_new_rows = pivot->rows.count > known;
	size_t kept = 0;

	if (has_new_rows)
		vec_sort(&pivot->rows, compare_rows);
	vec_for_each(row, &pivot->rows) {
		if (!row->is_hidden && (!kept || compare_rows(&pivot->rows.items[kept - 1], row)))
			pivot->rows.items[kept++] = *row;
	}
	pivot->rows.count = kept;
	return !err && has_new_rows ? fill_cells(pivot, sensors) : err;
}

bool sensor_row_value(const struct sensor_row *row, size_t cell, double *value)
{
	const struct hwt_reading *reading = row->cells[cell];

	if (!reading || !reading_has_value(reading))
		return false;
	*value = reading->value;
	return true;
}

void sensor_pivot_free(struct sensor_pivot *pivot)
{
	vec_free(&pivot->rows);
	vec_free(&pivot->others);
	strmap_free(&pivot->names);
}

/* A CPU that is less busy than this is slow because it has nothing to do. */
#define IDLE_PERCENT 10

static const struct cpu_extreme {
	const char *name;
	size_t cell;
	int sign;
	int count;
} extremes[] = {
	{ "slowest", SENSOR_BUSY_MHZ, -1, 4 },	 { "throttled", SENSOR_THROTTLE_COUNT, 1, 3 },
	{ "hottest", SENSOR_TEMPERATURE, 1, 2 }, { "busiest", SENSOR_BUSY_PERCENT, 1, 2 },
	{ "fastest", SENSOR_BUSY_MHZ, 1, 1 },	 { "most stolen", SENSOR_STEAL_PERCENT, 1, 1 },
};

enum {
	SHOWN_WITHOUT_VALUE = 3
};

void sensor_pivot_fold(struct sensor_pivot *pivot)
{
	struct sensor_row *rows = pivot->rows.items;
	size_t packages = 0;

	for (size_t i = 0; i < pivot->rows.count; i++) {
		struct sensor_row *next = i + 1 < pivot->rows.count ? &rows[i + 1] : NULL;

		packages += rows[i].scope == SCOPE_PACKAGE;
		if (rows[i].scope == SCOPE_CORE && next && next->scope == SCOPE_CPU &&
		    next->package == rows[i].package && next->die == rows[i].die &&
		    next->core == rows[i].core)
			absorb(next, &rows[i]);
	}
	if (packages == 1 && rows[0].scope == SCOPE_MACHINE)
		absorb(&rows[1], &rows[0]);
}

/* The higher, the more it stands out. False if it is no candidate. */
static bool score(const struct sensor_row *row, const struct cpu_extreme *extreme, bool skips_idle,
		  double *result)
{
	double busy;

	if (row->scope != SCOPE_CPU || !sensor_row_value(row, extreme->cell, result) ||
	    *result <= 0)
		return false;
	*result *= extreme->sign;
	return !skips_idle ||
	       (sensor_row_value(row, SENSOR_BUSY_PERCENT, &busy) && busy >= IDLE_PERCENT);
}

/* A CPU that has a highlight already still counts, so that the runner-up is not called slowest. */
static bool mark_extreme(struct sensor_pivot *pivot, const struct cpu_extreme *extreme,
			 bool skips_idle)
{
	const struct sensor_row *last = NULL;
	double last_score = 0;

	for (int rank = 0; rank < extreme->count; rank++) {
		struct sensor_row *best = NULL;
		double best_score = 0;
		double own;

		vec_for_each(row, &pivot->rows) {
			if (!score(row, extreme, skips_idle, &own) ||
			    (last && (own > last_score || (own == last_score && row <= last))))
				continue;
			if (!best || own > best_score) {
				best = row;
				best_score = own;
			}
		}
		if (!best)
			break;
		if (!best->highlight)
			best->highlight = extreme->name;
		last = best;
		last_score = best_score;
	}
	return last;
}

size_t sensor_pivot_keep_extremes(struct sensor_pivot *pivot)
{
	int without_value = 0;
	size_t kept = 0;
	double value;

	for (size_t i = 0; i < ARRAY_SIZE(extremes); i++) {
		const bool is_of_clock = extremes[i].cell == SENSOR_BUSY_MHZ;

		if (!mark_extreme(pivot, &extremes[i], is_of_clock) && is_of_clock)
			mark_extreme(pivot, &extremes[i], false);
	}
	vec_for_each(row, &pivot->rows) {
		if (row->scope == SCOPE_CPU && !sensor_row_value(row, SENSOR_AVG_MHZ, &value) &&
		    !sensor_row_value(row, SENSOR_BUSY_MHZ, &value) &&
		    without_value++ < SHOWN_WITHOUT_VALUE)
			row->highlight = "no value";
		if (row->scope == SCOPE_CPU || row->scope == SCOPE_CORE)
			row->is_hidden = !row->highlight;
		kept += row->highlight != NULL;
	}
	return kept;
}
