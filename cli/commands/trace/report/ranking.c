/* SPDX-License-Identifier: MIT */
#include "commands/trace/report/report.h"

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left;
	const struct ranked *b = right;

	if (a->weight != b->weight)
		return a->weight < b->weight ? 1 : -1;
	return (a->index > b->index) - (a->index < b->index);
}

size_t ranking_sort(struct ranked *ranking, size_t count)
{
	qsort(ranking, count, sizeof(*ranking), compare_ranked);
	while (count && !ranking[count - 1].weight)
		count--;
	return count;
}

size_t ranking_top(struct report *report, size_t count, const char *what)
{
	struct sheet *sheet = &report->sheet;
	size_t top = report->settings->top ? (size_t)report->settings->top : DEFAULT_TOP;

	/* A table needs a row for the sum. */
	if (top >= CHART_MOST_ROWS)
		top = CHART_MOST_ROWS - 1;
	if (count <= top)
		return count;
	sheet_note(sheet, sheet_text(sheet,
				     "Of %s %s, the top %zu %s drawn. --top draws up to %d, and "
				     "--format csv lists all.",
				     sheet_count(sheet, count), what, top, top == 1 ? "is" : "are",
				     CHART_MOST_ROWS - 1));
	return top;
}
