/* SPDX-License-Identifier: MIT */
/* One table of sensors in the making: its cells, and the legend that explains them. */
#pragma once

#include "format/table_sensors.h"

enum trait {
	STARTS_BAND = 1 << 0,
	FOR_DIGEST = 1 << 1, /* it speaks for the CPUs that have no line */
	FOR_TOTAL = 1 << 2,
	IS_SPREAD = 1 << 3, /* of the mean of several runs */
	STAYS_BESIDE = 1 << 4, /* the column before it, even if both must go to the next band */
};

struct sensor_column {
	const char *heading;
	size_t cell;
	unsigned int decimals;
	unsigned int traits;
};

struct sensor_sheet {
	struct sensor_table *table;
	struct write_buffer *page;
	struct footnotes *footnotes;
	const struct hwt_frame *frame;
	size_t cpus, cpus_listed;
	bool has_estimates;
	int err;

	/* The columns that hold anything */
	const struct sensor_column *shown[PANEL_CELLS];
	size_t widths[PANEL_CELLS];
	size_t count;
	size_t stub_width;
};

/* Adds to the grid's text "3092", "~3092" (an estimate), "[2] 3092" (flawed) or "-[2]" (none). */
enum style sensor_sheet_add_cell(struct sensor_sheet *sheet, const struct panel_line *line,
				 const struct sensor_column *column);

/* Call it after the cells were added. */
int sensor_sheet_write_legend(struct sensor_sheet *sheet);
