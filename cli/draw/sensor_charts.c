/* SPDX-License-Identifier: MIT */
#include "draw/sensor_charts.h"

#include <string.h>

#include "frame/sensor.h"

static const struct {
	enum sensor_id sensor;
	const char *name;
} limits[] = { { SENSOR_BASE_MHZ, "base clock" }, { SENSOR_MAX_MHZ, "highest clock" } };

static bool is_sensor(const struct quantity *quantity, enum sensor_id sensor)
{
	return quantity->is_sensor && sensor_find(quantity->name) == sensor;
}

/* Frames have the wider places first. */
static struct quantity *find_alike(const struct page_totals *totals, const struct quantity *like,
				   bool is_narrowest)
{
	struct quantity *found = NULL;

	vec_for_each(each, &totals->quantities) {
		if ((!found || is_narrowest) && (*each)->is_sensor &&
		    !strcmp((*each)->name, like->name) && !strcmp((*each)->detail, like->detail))
			found = *each;
	}
	return found;
}

static struct quantity *find_sensor(const struct page_totals *totals, enum sensor_id sensor,
				    bool is_narrowest)
{
	const struct quantity like = { .name = sensor_kinds[sensor].name, .detail = "" };
	struct quantity *found = find_alike(totals, &like, is_narrowest);

	return found && found->total.weight > 0 ? found : NULL;
}

bool sensor_has_wider(const struct page_totals *totals, const struct quantity *quantity)
{
	return quantity->is_sensor && find_alike(totals, quantity, false) != quantity;
}

bool sensor_needs_no_chart(const struct page_totals *totals, const struct quantity *quantity)
{
	if (!quantity->is_sensor)
		return false;
	if (is_sensor(quantity, SENSOR_BASE_MHZ) || is_sensor(quantity, SENSOR_MAX_MHZ) ||
	    is_sensor(quantity, SENSOR_POWER_CAP))
		return quantity->low == quantity->high;
	if (is_sensor(quantity, SENSOR_AVG_MHZ) && sensor_leading_clock(totals))
		return true;
	/* Energy over time is the power. */
	if (is_sensor(quantity, SENSOR_ENERGY))
		return quantity->bins;
	/* A package has a thermometer and a count of its own. */
	return !is_sensor(quantity, SENSOR_TEMPERATURE) &&
	       !is_sensor(quantity, SENSOR_THROTTLE_COUNT) &&
	       find_alike(totals, quantity, true) != quantity;
}

struct quantity *sensor_leading_clock(const struct page_totals *totals)
{
	struct quantity *clock = find_sensor(totals, SENSOR_BUSY_MHZ, totals->bin_count < 2);

	return clock && totals->quantities.items[0]->is_sensor &&
			       (totals->bin_count < 2 ? clock->noun != NULL : clock->bins != NULL)
		       ? clock
		       : NULL;
}

void sensor_add_clock_limits(struct chart_page *page, const struct page_totals *totals,
			     struct chart *chart)
{
	struct line_chart *plot = chart->kind == CHART_LINES ? &chart->line_chart : NULL;
	struct chart_line *lines = page_array(page, 1 + ARRAY_SIZE(limits), sizeof(*lines));
	struct text caption = { 0 };

	if (!lines)
		return;
	text_add(&caption, "busy_mhz, the clock while the CPUs were not idle.");
	if (plot) {
		lines[0] = plot->lines[0];
		plot->lines = lines;
	}
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		const struct quantity *limit = find_sensor(totals, limits[i].sensor, false);
		struct chart_point *ends = page_array(page, 2, sizeof(*ends));

		if (!limit || !ends)
			continue;
		ends[0].y = ends[1].y = limit->total.reading.value;
		text_printf(&caption, " The %s is %s MHz.", limits[i].name,
			    page_number(page, ends->y));
		if (!plot)
			continue;
		ends[0].x = lines->points[0].x;
		ends[1].x = lines->points[lines->point_count - 1].x;
		lines[plot->line_count++] = (struct chart_line){ .name = limits[i].name,
								 .points = ends,
								 .point_count = 2 };
	}
	chart->title = plot ? "Busy clock over time" : "Busy clock";
	chart->caption = page_take_text(page, &caption);
}
