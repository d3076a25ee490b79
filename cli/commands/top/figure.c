/* SPDX-License-Identifier: MIT */
#include "commands/top/figure.h"

#include <math.h>
#include <string.h>

#include "format/digits.h"

/* The default columns must fit in 80, so they have short headings. */
static const struct {
	const char *name;
	const char *heading;
} short_headings[] = {
	{ "task-clock", "CPU" },
	{ "context-switches", "switch" },
	{ "cpu-migrations", "migr" },
	{ "page-faults", "faults" },
	{ "ipc", "IPC" },
	{ "branch_miss_rate", "br-miss" },
	{ "cache_miss_rate", "c-miss" },
};

static bool shows_rate(const struct board *board, const struct board_column *column)
{
	return board->span == HWT_SPAN_INTERVAL && column->has_rate;
}

void figure_heading(const struct board *board, size_t at, struct text *out)
{
	const struct board_column *column = &board->columns.items[at];
	const char *name = column->name;

	for (size_t i = 0; i < ARRAY_SIZE(short_headings); i++) {
		if (!strcmp(column->name, short_headings[i].name))
			name = short_headings[i].heading;
	}
	text_add(out, name);
	if (column->pmu)
		text_printf(out, "@%s", column->pmu);
	if (column->is_clock)
		text_add(out, shows_rate(board, column) ? "%" : "(s)");
	else if (shows_rate(board, column))
		text_add(out, "/s");
	else if (!strcmp(column->unit, "%"))
		text_add_char(out, '%');
}

/* Only a true 0 is spelt "0". */
static void add_short_number(struct text *out, double value, unsigned int decimals)
{
	static const char prefixes[] = "kMGTPE";
	const double size = fabs(value);
	double scaled = size / 1000;
	size_t prefix = 0;

	if (size == 0) {
		text_add_char(out, '0');
	} else if (size >= 1e20 || (value < 0 && size < 0.005)) {
		text_printf(out, "%.0e", value);
	} else if (size < 0.005) {
		text_add(out, "<0.01");
	} else if (size < 99999.5) {
		if (size >= 999.5)
			decimals = 0;
		text_add_fixed(out, value, size < 0.995 ? 2 : decimals);
	} else {
		for (; scaled >= 999.95; prefix++)
			scaled /= 1000;
		text_add_fixed(out, value < 0 ? -scaled : scaled, scaled < 9.995 ? 2 : 1);
		text_add_char(out, prefixes[prefix]);
	}
}

static const char *missing_word(enum hwt_status status)
{
	switch (status) {
	case HWT_STATUS_DENIED:
		return "denied";
	case HWT_STATUS_UNSUPPORTED:
		return "n/a";
	case HWT_STATUS_GONE:
		return "gone";
	default:
		return "-";
	}
}

void figure_brief(const struct board *board, size_t at, const struct board_cell *cell,
		  struct text *out)
{
	const struct board_column *column = &board->columns.items[at];
	const bool is_rate = shows_rate(board, column);
	const double second = (double)NS_PER_SECOND;
	const double elapsed = (double)board->elapsed_ns;

	if (!status_has_value(cell->status) || (is_rate && !board->elapsed_ns))
		text_add(out, missing_word(cell->status));
	else if (column->is_clock && is_rate)
		add_short_number(out, cell->value / elapsed * 100, 1);
	else if (column->is_clock)
		add_short_number(out, cell->value / second, 2);
	else if (is_rate)
		add_short_number(out, cell->value / elapsed * second, 0);
	else
		add_short_number(out, cell->value, column->has_rate && !*column->unit ? 0 : 2);
}

void figure_exact(const struct board *board, size_t at, const struct board_cell *cell,
		  struct text *out)
{
	const struct board_column *column = &board->columns.items[at];
	const size_t start = out->length;

	digits_add_number(out, cell->value, 6);
	digits_group(out, start);
	if (*column->unit)
		text_printf(out, " %s", column->unit);
}

const char *figure_mark(const struct board_cell *cell)
{
	if (cell->status == HWT_STATUS_OK || !status_has_value(cell->status))
		return " ";
	return cell->status == HWT_STATUS_PARTIAL ? "*" : "~";
}
