/* SPDX-License-Identifier: MIT */
/*
 * Sums up values by bin of time and by key. Values come in time order, so only the open bin is in
 * memory, however many bins there are.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "model/time_bins.h"

struct bin_cell {
	int64_t key;
	uint64_t count;
	double sum;
	int64_t least;
	int64_t most;
	int64_t last;
	uint64_t last_time;
};

struct closed_bin {
	uint64_t index;
	uint64_t start;
	uint64_t end;
	const struct bin_cell *cells; /* by ascending key */
	size_t cell_count;
};

/* Gets each bin that has a value. */
typedef int bin_taker(void *context, const struct closed_bin *bin);

struct bin_cells {
	struct time_bins bins;
	bin_taker *take;
	void *context;
	uint64_t start; /* of the open bin */
	struct idmap places; /* of each key in `cells`, from 1 */
	VEC(struct bin_cell) cells;
};

void bin_cells_init(struct bin_cells *cells, const struct time_bins *bins, bin_taker *take,
		    void *context);

/* @time is within the bins, and not before the open one. @key is not negative. */
int bin_cells_add(struct bin_cells *cells, uint64_t time, int64_t key, int64_t value);

/* Closes the last bin unless @err is a failure, and frees the memory. Returns the first failure. */
int bin_cells_finish(struct bin_cells *cells, int err);
