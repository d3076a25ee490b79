/* SPDX-License-Identifier: MIT */
/* Frequencies and sensors for people: a line for each place, with turbostat's columns. */
#pragma once

#include "format/footnotes.h"
#include "format/grid.h"
#include "format/sensor_pivot.h"

/* A zeroed one is empty. */
struct sensor_table {
	struct panel panel;
	struct grid grid;
	struct text legend; /* of the last frame */
	struct text told; /* the last legend that was told */
};

int sensor_table_add(struct sensor_table *table, struct write_buffer *page,
		     struct footnotes *footnotes, const struct hwt_frame *sensors);

/* Whether sensor_table_add_legend() would add anything. */
bool sensor_table_has_news(const struct sensor_table *table);

/* Adds where the last table's values came from, unless that has been told. */
void sensor_table_add_legend(struct sensor_table *table, struct write_buffer *page);

/* Forgets what has been told, for a table that must stand alone. */
void sensor_table_start_again(struct sensor_table *table);

void sensor_table_free(struct sensor_table *table);
