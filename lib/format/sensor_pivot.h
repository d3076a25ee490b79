/* SPDX-License-Identifier: MIT */
/* The readings of sensors, as a row for each place with a cell for each sensor. */
#pragma once

#include "base/strmap.h"
#include "frame/sensor.h"

/* Of the clocks of a package's CPUs. */
enum clock_statistic {
	CLOCK_MEAN,
	CLOCK_STD,
	CLOCK_MIN,
	CLOCK_MAX,
	CLOCK_STATISTICS,
};

/* The domains of RAPL, and the three values that each may have. */
enum power_domain {
	DOMAIN_PACKAGE,
	DOMAIN_CORES,
	DOMAIN_UNCORE,
	DOMAIN_DRAM,
	DOMAIN_PSYS,
	DOMAIN_COUNT,
};

/* In the order of their sensors. */
enum rapl_value {
	RAPL_ENERGY,
	RAPL_POWER,
	RAPL_CAP,
	RAPL_COUNT,
};

/* A sensor's cell is its enum sensor_id. The two clocks' statistics follow, RAPL's, and idle
 * states. */
#define CLOCK_CELL(sensor, statistic) (SENSOR_COUNT + (sensor)*CLOCK_STATISTICS + (statistic))
#define RAPL_CELL(value, domain) \
	(CLOCK_CELL(SENSOR_BUSY_MHZ + 1, 0) + (value)*DOMAIN_COUNT + (domain))

#define IDLE_CELL(state) (RAPL_CELL(RAPL_COUNT, 0) + (state))

enum {
	MOST_IDLE_STATES = 12,
	SENSOR_CELLS = IDLE_CELL(MOST_IDLE_STATES)
};

/* In the order of the rows within a package. The machine comes first, and the meshes last. */
enum sensor_scope {
	SCOPE_MACHINE,
	SCOPE_PACKAGE,
	SCOPE_DIE,
	SCOPE_CORE,
	SCOPE_CPU,
	SCOPE_PMU,
};

struct sensor_row {
	enum sensor_scope scope;
	int64_t package, die, core, cpu; /* 0 where the label is absent */
	const char *pmu;
	bool is_hidden;
	const char *highlight; /* why a CPU stands out: "slowest" */
	const struct hwt_reading *cells[SENSOR_CELLS]; /* NULL where there is no reading */
	double joules[DOMAIN_COUNT]; /* for the caller, from frame to frame */
};

/* A zeroed one is empty. */
struct sensor_pivot {
	VEC(struct sensor_row) rows; /* by package, die, core and CPU, a sum before its parts */
	VEC(struct hwt_reading) others; /* that have no cell, or whose cell was taken */
	struct strmap names; /* of PMUs and idle states, which are kept for the next frame */
	const char *idle_states[MOST_IDLE_STATES]; /* the names of their readings */
};

/* The rows borrow the frame's readings. */
int sensor_pivot_build(struct sensor_pivot *pivot, const struct hwt_frame *sensors);

/* Gets the value of a cell, if it has one. */
bool sensor_row_value(const struct sensor_row *row, size_t cell, double *value);

/* Moves each core's cells to its first CPU, and those of a machine to its only package. */
void sensor_pivot_fold(struct sensor_pivot *pivot);

/* Hides all CPUs but the slowest, the hottest and so on. Returns how many are left. */
size_t sensor_pivot_keep_extremes(struct sensor_pivot *pivot);

void sensor_pivot_free(struct sensor_pivot *pivot);
