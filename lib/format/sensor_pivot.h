/* SPDX-License-Identifier: MIT */
/* The readings of sensors, as a line for each place with a cell for each gauge. */
#pragma once

#include "frame/frame.h"

enum gauge {
	GAUGE_AVG_MHZ,
	GAUGE_AVG_MHZ_MEAN,
	GAUGE_AVG_MHZ_STD,
	GAUGE_BUSY_MHZ,
	GAUGE_BUSY_MHZ_MIN,
	GAUGE_BUSY_MHZ_MAX,
	GAUGE_BUSY_PERCENT,
	GAUGE_STEAL_PERCENT,
	GAUGE_TEMPERATURE,
	GAUGE_THROTTLES,
	GAUGE_MESH_MHZ,
	GAUGE_APERF,
	GAUGE_MPERF,
	GAUGE_TSC,
	GAUGE_COUNT,
};

/* What the sensors of energy cover, and what each of them tells. */
enum domain {
	DOMAIN_PACKAGE,
	DOMAIN_CORES,
	DOMAIN_UNCORE,
	DOMAIN_DRAM,
	DOMAIN_PSYS,
	DOMAIN_COUNT,
};

enum meter {
	METER_ENERGY,
	METER_POWER,
	METER_CAP,
	METER_COUNT,
};

#define METER_CELL(meter, domain) (GAUGE_COUNT + (meter)*DOMAIN_COUNT + (domain))

enum {
	PANEL_CELLS = METER_CELL(METER_COUNT, 0)
};

/* In the order of the lines within a package. The machine comes first, and the meshes last. */
enum panel_scope {
	SCOPE_MACHINE,
	SCOPE_PACKAGE,
	SCOPE_DIE,
	SCOPE_CORE,
	SCOPE_CPU,
	SCOPE_PMU,
};

struct panel_line {
	enum panel_scope scope;
	int64_t package, die, core, cpu; /* 0 where the label is absent */
	const char *pmu;
	bool is_hidden;
	const char *distinction; /* why a CPU stands out: "slowest" */
	const struct hwt_reading *cells[PANEL_CELLS]; /* NULL where there is no reading */
};

/* A zeroed one is empty. */
struct panel {
	VEC(struct panel_line)
	lines; /* by package, die, core and CPU, each whole before its parts */
};

/* The lines borrow the frame's readings. Those that fit no cell are left out. */
int panel_build(struct panel *panel, const struct hwt_frame *sensors);

/* Gets the value of a cell, if it has one. */
bool panel_value(const struct panel_line *line, size_t cell, double *value);

/* Moves each core's cells to its first CPU, and those of a machine to its only package. */
void panel_fold(struct panel *panel);

/* Hides all CPUs but the slowest, the hottest and so on. Returns how many are left. */
size_t panel_keep_extremes(struct panel *panel);

void panel_free(struct panel *panel);
