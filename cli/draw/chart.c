/* SPDX-License-Identifier: MIT */
#include "draw/chart.h"

bool chart_is_empty(const struct chart *chart)
{
	switch (chart->kind) {
	case CHART_HEAT_MAP:
		return !chart->heat_map.rows.count || !chart->heat_map.columns.count;
	case CHART_HISTOGRAM:
		return !chart->histogram.bin_count;
	case CHART_SERIES:
		for (size_t i = 0; i < chart->series.line_count; i++) {
			if (chart->series.lines[i].point_count)
				return false;
		}
		break;
	case CHART_BARS:
		return !chart->bars.bar_count;
	case CHART_TABLE:
		return !chart->table.row_count || !chart->table.column_count;
	case CHART_DISTRIBUTIONS:
		return !chart->distributions.row_count;
	}
	return true;
}
