/* SPDX-License-Identifier: MIT */
#include "html/layout.h"

#include <string.h>

const char *layout_keep(struct layout *layout)
{
	const char *kept = arena_strdup(&layout->arena, text_string(&layout->scratch));

	layout->failed |= !kept || layout->scratch.failed;
	text_truncate(&layout->scratch, 0);
	return kept ?: "";
}

void *layout_array(struct layout *layout, size_t count, size_t size)
{
	void *items = arena_alloc(&layout->arena, (count + 1) * size);

	layout->failed |= !items;
	return items;
}

struct shown_unit layout_unit(const struct measure *measure)
{
	if (!strcmp(measure->unit, "ns") && !measure->is_level)
		return (struct shown_unit){ "ms", 1.0 / NS_PER_MS };
	return (struct shown_unit){ *measure->unit ? measure->unit : NULL, 1 };
}

struct shown_unit layout_interval_unit(struct layout *layout, const struct measure *measure)
{
	struct shown_unit unit = layout_unit(measure);

	if (measure->is_level)
		return unit;
	if (measure->role == ROLE_CPU_TIME)
		return (struct shown_unit){ "CPUs", 1.0 / NS_PER_SECOND };
	text_printf(&layout->scratch, "%s/s", unit.name ?: "");
	unit.name = layout_keep(layout);
	return unit;
}

void layout_add_name(struct layout *layout, const struct measure *measure)
{
	text_add(&layout->scratch, measure->name);
	if (*measure->detail)
		text_printf(&layout->scratch, " (%s)", measure->detail);
}

void layout_free(struct layout *layout)
{
	vec_free(&layout->charts);
	vec_free(&layout->warnings);
	vec_free(&layout->notes);
	text_free(&layout->scratch);
	arena_free(&layout->arena);
}
