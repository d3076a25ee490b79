/* SPDX-License-Identifier: MIT */
/* The order of a pivot's lines. */
#include <string.h>

#include "base/match.h"
#include "frame/pivot.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct ordering {
	const struct pivot *pivot;
	struct pivot_key key;
};

int pivot_find_key(const struct pivot *pivot, const char *name, struct pivot_key *key)
{
	static const char *const words[] = {
		[PIVOT_BY_PID] = "pid", [PIVOT_BY_TID] = "tid", [PIVOT_BY_COMM] = "comm"
	};
	struct suggestions near;

	for (size_t i = 0; i < pivot->columns.count; i++) {
		*key = (struct pivot_key){ .kind = PIVOT_BY_COLUMN, .column = i };
		if (!*name || !strcmp(pivot->columns.items[i].first->name, name))
			return 0;
	}
	for (enum pivot_key_kind kind = PIVOT_BY_PID; kind <= PIVOT_BY_COMM; kind++) {
		*key = (struct pivot_key){ .kind = kind };
		if (!strcmp(words[kind], name))
			return 0;
	}

	for (size_t i = 0; i < pivot->columns.count; i++) {
		*key = (struct pivot_key){ .kind = PIVOT_BY_COLUMN, .column = i };
		if (!strcasecmp(pivot->columns.items[i].first->name, name))
			return 0;
	}

	suggest_begin(&near, name, strlen(name));
	vec_for_each(column, &pivot->columns)
		suggest_offer(&near, column->first->name);
	return error_set(ENOENT, "cannot sort by '%s', which is not being counted; %s", name,
			 suggest_sentence(&near, "name an event, a metric, pid, tid or comm"));
}

/* A process goes by the id of its first thread. */
static int id_of(const struct ordering *ordering, const struct pivot_line *line)
{
	return ordering->key.kind == PIVOT_BY_TID && line->tid != PIVOT_NO_ID ? line->tid
									      : line->pid;
}

static bool has_key(const struct ordering *ordering, const struct pivot_line *line)
{
	const struct hwt_reading *cell;

	switch (ordering->key.kind) {
	case PIVOT_BY_NOTHING:
		return false;
	case PIVOT_BY_COMM:
		return line->comm;
	case PIVOT_BY_COLUMN:
		cell = pivot_cell(ordering->pivot, line, ordering->key.column);
		return cell && reading_has_value(cell);
	default:
		return id_of(ordering, line) != PIVOT_NO_ID;
	}
}

static int compare_keys(const struct ordering *ordering, const struct pivot_line *a,
			const struct pivot_line *b)
{
	const size_t column = ordering->key.column;

	if (ordering->key.kind == PIVOT_BY_COMM)
		return strverscmp(a->comm, b->comm);
	if (ordering->key.kind == PIVOT_BY_COLUMN)
		return COMPARE(pivot_cell(ordering->pivot, b, column)->value,
			       pivot_cell(ordering->pivot, a, column)->value);
	return COMPARE(id_of(ordering, a), id_of(ordering, b));
}

static int compare_lines(const struct ordering *ordering, const struct pivot_line *a,
			 const struct pivot_line *b)
{
	const bool a_has_key = has_key(ordering, a);
	int order = has_key(ordering, b) - a_has_key;

	if (!order && a_has_key)
		order = ordering->key.is_reversed ? compare_keys(ordering, b, a)
						  : compare_keys(ordering, a, b);
	return order ? order : COMPARE(a->first_cell, b->first_cell);
}

static int compare_threads(const void *a, const void *b, void *ordering)
{
	return compare_lines(ordering, *(const struct pivot_line *const *)a,
			     *(const struct pivot_line *const *)b);
}

static int compare_processes(const void *a, const void *b, void *ordering)
{
	return compare_lines(ordering, &((const struct pivot_process *)a)->sum,
			     &((const struct pivot_process *)b)->sum);
}

static void sort_stretch(struct pivot *pivot, struct pivot_key key, size_t first, size_t count)
{
	struct ordering ordering = { pivot, key };

	if (count > 1)
		qsort_r(pivot->threads.items + first, count, sizeof(const struct pivot_line *),
			compare_threads, &ordering);
}

void pivot_sort(struct pivot *pivot, struct pivot_key key)
{
	struct ordering ordering = { pivot, key };

	if (pivot->processes.count > 1)
		qsort_r(pivot->processes.items, pivot->processes.count,
			sizeof(struct pivot_process), compare_processes, &ordering);
	vec_for_each(process, &pivot->processes)
		sort_stretch(pivot, key, process->first_thread, process->thread_count);
}

void pivot_sort_threads(struct pivot *pivot, struct pivot_key key)
{
	sort_stretch(pivot, key, 0, pivot->threads.count);
}
