/* SPDX-License-Identifier: MIT */
#include "model/bin_cells.h"

void bin_cells_init(struct bin_cells *cells, const struct time_bins *bins, bin_taker *take,
		    void *context)
{
	*cells =
		(struct bin_cells){ *bins, take, context, bins->first, .places = IDMAP_OF(size_t) };
}

static int compare_keys(const void *left, const void *right)
{
	const struct bin_cell *a = left;
	const struct bin_cell *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

static int close_bin(struct bin_cells *cells)
{
	const uint64_t index = time_bins_index(&cells->bins, cells->start);
	const struct closed_bin bin = { index, cells->start, time_bins_end(&cells->bins, index),
					cells->cells.items, cells->cells.count };

	/* Clearing the whole table would make each bin cost as much as the fullest. */
	vec_for_each(cell, &cells->cells)
		idmap_remove(&cells->places, cell->key);
	vec_sort(&cells->cells, compare_keys);
	cells->cells.count = 0;
	return bin.cell_count ? cells->take(cells->context, &bin) : 0;
}

int bin_cells_add(struct bin_cells *cells, uint64_t time, int64_t key, int64_t value)
{
	struct bin_cell *cell;
	size_t *place;

	if (time - cells->start >= cells->bins.width && cells->bins.width != UINT64_MAX) {
		const int err = close_bin(cells);

		if (err)
			return err;
		cells->start = time_bins_start(&cells->bins, time_bins_index(&cells->bins, time));
	}
	place = idmap_add(&cells->places, key);
	if (!place)
		return error_no_memory();
	if (!*place) {
		if (vec_push(&cells->cells,
			     (struct bin_cell){ key, .least = value, .most = value }))
			return -ENOMEM;
		*place = cells->cells.count;
	}
	cell = &cells->cells.items[*place - 1];
	cell->count++;
	cell->sum += (double)value;
	cell->least = value < cell->least ? value : cell->least;
	cell->most = value > cell->most ? value : cell->most;
	cell->last = value;
	cell->last_time = time;
	return 0;
}

int bin_cells_finish(struct bin_cells *cells, int err)
{
	if (!err)
		err = close_bin(cells);
	idmap_free(&cells->places);
	vec_free(&cells->cells);
	return err;
}
