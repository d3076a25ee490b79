/* SPDX-License-Identifier: MIT */
/* Makes a panel short enough for people. */
#include "model/panel.h"

#include "base/macros.h"

/* A CPU that is less busy than this is slow because it has nothing to do. */
#define IDLE_PERCENT 10

static const struct extreme {
	const char *name;
	enum gauge gauge;
	int sign;
	int count;
} extremes[] = {
	{ "slowest", GAUGE_BUSY_MHZ, -1, 4 },	{ "throttled", GAUGE_THROTTLES, 1, 3 },
	{ "hottest", GAUGE_TEMPERATURE, 1, 2 }, { "busiest", GAUGE_BUSY_PERCENT, 1, 2 },
	{ "fastest", GAUGE_BUSY_MHZ, 1, 1 },	{ "most stolen", GAUGE_STEAL_PERCENT, 1, 1 },
};

enum {
	SHOWN_WITHOUT_VALUE = 3
};

static void absorb(struct panel_line *into, struct panel_line *from)
{
	for (size_t i = 0; i < PANEL_CELLS; i++) {
		if (!into->cells[i])
			into->cells[i] = from->cells[i];
	}
	from->is_hidden = true;
}

void panel_fold(struct panel *panel)
{
	struct panel_line *lines = panel->lines.items;
	size_t packages = 0;

	for (size_t i = 0; i < panel->lines.count; i++) {
		struct panel_line *next = i + 1 < panel->lines.count ? &lines[i + 1] : NULL;

		packages += lines[i].scope == SCOPE_PACKAGE;
		if (lines[i].scope == SCOPE_CORE && next && next->scope == SCOPE_CPU &&
		    next->package == lines[i].package && next->die == lines[i].die &&
		    next->core == lines[i].core)
			absorb(next, &lines[i]);
	}
	if (packages == 1 && lines[0].scope == SCOPE_MACHINE)
		absorb(&lines[1], &lines[0]);
}

/* The higher, the more it stands out. False if it is no candidate. */
static bool score(const struct panel_line *line, const struct extreme *extreme, bool skips_idle,
		  double *result)
{
	double busy;

	if (line->scope != SCOPE_CPU || !panel_value(line, extreme->gauge, result) || *result <= 0)
		return false;
	*result *= extreme->sign;
	return !skips_idle ||
	       (panel_value(line, GAUGE_BUSY_PERCENT, &busy) && busy >= IDLE_PERCENT);
}

/* A CPU that is shown already still takes its rank, so that no name goes to a runner-up. */
static bool mark_extreme(struct panel *panel, const struct extreme *extreme, bool skips_idle)
{
	const struct panel_line *last = NULL;
	double last_score = 0;

	for (int rank = 0; rank < extreme->count; rank++) {
		struct panel_line *best = NULL;
		double best_score = 0;
		double own;

		vec_for_each(line, &panel->lines) {
			if (!score(line, extreme, skips_idle, &own) ||
			    (last && (own > last_score || (own == last_score && line <= last))))
				continue;
			if (!best || own > best_score) {
				best = line;
				best_score = own;
			}
		}
		if (!best)
			break;
		if (!best->distinction)
			best->distinction = extreme->name;
		last = best;
		last_score = best_score;
	}
	return last;
}

size_t panel_keep_extremes(struct panel *panel)
{
	int without_value = 0;
	size_t kept = 0;
	double value;

	for (size_t i = 0; i < ARRAY_SIZE(extremes); i++) {
		const bool is_of_clock = extremes[i].gauge == GAUGE_BUSY_MHZ;

		if (!mark_extreme(panel, &extremes[i], is_of_clock) && is_of_clock)
			mark_extreme(panel, &extremes[i], false);
	}
	vec_for_each(line, &panel->lines) {
		if (line->scope == SCOPE_CPU && !panel_value(line, GAUGE_AVG_MHZ, &value) &&
		    !panel_value(line, GAUGE_BUSY_MHZ, &value) &&
		    without_value++ < SHOWN_WITHOUT_VALUE)
			line->distinction = "no value";
		if (line->scope == SCOPE_CPU || line->scope == SCOPE_CORE)
			line->is_hidden = !line->distinction;
		kept += line->distinction != NULL;
	}
	return kept;
}
