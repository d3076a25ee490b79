/* SPDX-License-Identifier: MIT */
/* The finding about throttling, in words. */
#include <string.h>
#include <time.h>

#include "frame/throttling.h"

#define THROTTLED "throttled"
#define NOT_THROTTLED "not_throttled"
#define UNKNOWN "throttling_unknown"

enum {
	IDLE_PERCENT = 10,
	/* Throttling is not ruled out if this much of the work was done below the base clock. */
	LOW_WORK_PERCENT = 10,
	/* This far into a log, a date says more than a number of seconds. */
	DATED_SECONDS = 600,
};

static const char at_cap[] = " A package was at its power cap, which may have held the clock back.";

bool finding_is_of_throttling(const struct finding *finding)
{
	return !strcmp(finding->name, THROTTLED) || !strcmp(finding->name, NOT_THROTTLED) ||
	       !strcmp(finding->name, UNKNOWN);
}

static double to_seconds(uint64_t ns)
{
	return (double)ns / NS_PER_SECOND;
}

/* "from 2.0 s to 6.5 s", or "for 1.5 s between 2.0 s and 6.5 s" */
static void add_when(struct text *text, const struct throttling_evidence *seen,
		     const struct slowdown *slowdown)
{
	const double start = to_seconds(slowdown->start_ns);
	const double end = to_seconds(slowdown->end_ns);
	const double duration = to_seconds(slowdown->duration_ns);
	const int decimals = end < 1 ? 2 : 1;
	const time_t began = (time_t)((seen->start_unix_ns + slowdown->start_ns) / NS_PER_SECOND);
	char date[sizeof("-2147483648-01-01 00:00:00 UTC")];
	const bool has_gaps = duration < 0.95 * (end - start);
	struct tm utc;

	if (has_gaps)
		text_printf(text, "for %.*f s between", decimals, duration);
	else
		text_add(text, "from");
	text_printf(text, " %.*f s ", decimals, start);
	if (start >= DATED_SECONDS && seen->start_unix_ns && gmtime_r(&began, &utc) &&
	    strftime(date, sizeof(date), "%F %T UTC", &utc))
		text_printf(text, "(%s) ", date);
	text_printf(text, "%s %.*f s", has_gaps ? "and" : "to", decimals, end);
}

static const char *place_noun(const struct throttling *throttling)
{
	return throttling->has_cpus ? "CPU" : "package";
}

static const char *clock_name(const struct throttling_evidence *seen,
			      enum clock_reference reference)
{
	static const char *const names[REFERENCE_COUNT][2] = {
		{ "base", "mean base" },
		{ "earlier" },
		{ "highest", "mean highest" },
	};

	return names[reference][seen->is_mean[reference]];
}

/* "from 2.0 s to 6.5 s, 4 busy CPUs ran at 1200 MHz, 40% below the base clock of 2000 MHz." */
static void add_slowdown(struct text *text, const struct throttling *throttling,
			 enum slowdown_cause cause)
{
	const struct slowdown *slowdown = &throttling->seen.slowdowns[cause];
	const struct clock_sum *sum = slowdown->sums;

	for (size_t i = 1; i < REFERENCE_COUNT; i++)
		sum = slowdown->sums[i].seconds > sum->seconds ? &slowdown->sums[i] : sum;
	add_when(text, &throttling->seen, slowdown);
	text_printf(text, ", %zu busy %s%s ", slowdown->places, place_noun(throttling),
		    slowdown->places == 1 ? "" : "s");
	if (cause == CAUSE_STEAL)
		text_printf(text, "lost %.0f%% of the time.", sum->value / sum->seconds);
	else
		text_printf(
			text, "ran at %.0f MHz, %.0f%% below the %s clock of %.0f MHz.",
			sum->value / sum->seconds, 100 * (1 - sum->value / sum->reference),
			clock_name(&throttling->seen, (enum clock_reference)(sum - slowdown->sums)),
			sum->reference / sum->seconds);
}

static void add_events(struct text *text, const struct throttling_evidence *seen)
{
	text_printf(text, "the kernel counted %.0f thermal throttling event%s", seen->event_count,
		    seen->event_count == 1 ? "" : "s");
}

static void add_cause(struct text *text, const struct throttling_evidence *seen,
		      enum slowdown_cause cause)
{
	if (cause == CAUSE_HEAT) {
		text_add(text, " The likely cause is heat: ");
		if (seen->event_count > 0)
			add_events(text, seen);
		if (seen->hottest > 0)
			text_printf(text, "%sthe temperature reached %.0f C",
				    seen->event_count > 0 ? ", and " : "", seen->hottest);
		text_add_char(text, '.');
	} else if (cause == CAUSE_POWER_CAP) {
		text_printf(
			text,
			" The likely cause is a power cap: a package drew %.0f W, and its limit "
			"is %.0f W.",
			seen->watts, seen->cap_watts);
	} else if (cause == CAUSE_STEAL) {
		text_add(text, " The cause is steal: the hypervisor gave that time to other work.");
	} else {
		text_add(text, " The clock fell under full load, and no sensor shows why.");
	}
}

/* Returns whether there was any throttling to describe. */
static bool add_throttling(struct text *text, const struct throttling *throttling)
{
	const struct throttling_evidence *seen = &throttling->seen;
	bool has_any = false;

	for (enum slowdown_cause cause = 0; cause < CAUSE_DOUBTFUL; cause++) {
		if (!seen->slowdowns[cause].spans)
			continue;
		text_add(text, has_any ? " Also, " : "Throttled: ");
		add_slowdown(text, throttling, cause);
		add_cause(text, seen, cause);
		has_any = true;
	}
	if (seen->event_count <= 0 || seen->slowdowns[CAUSE_HEAT].spans)
		return has_any;
	text_add(text, has_any ? " Also, " : "Throttled: ");
	add_when(text, seen, &seen->thermal_events);
	text_add(text, ", ");
	add_events(text, seen);
	text_add(text, ". The cause is heat, but these readings do not show what it cost.");
	return true;
}

static const char *add_without_load(struct text *text, const struct throttling *throttling)
{
	const struct throttling_evidence *seen = &throttling->seen;

	if (!seen->has[SENSOR_BUSY_PERCENT]) {
		text_add(text, "Cannot tell: the load is unknown, and a low clock is normal for an "
			       "idle CPU.");
		return UNKNOWN;
	}
	if (throttling->has_cpus && seen->most_load < IDLE_PERCENT) {
		text_add(text,
			 "Not throttled: the CPUs were idle, and a low clock is normal then.");
		return NOT_THROTTLED;
	}
	if (!seen->has[SENSOR_BUSY_MHZ] && seen->most_load >= IDLE_PERCENT) {
		text_add(text, "Cannot tell: no source gave the CPUs' clock.");
		return UNKNOWN;
	}
	text_printf(text,
		    "Cannot tell: no %s was at least %d%% busy, and below that load a governor "
		    "lowers the clock by design.%s%s",
		    place_noun(throttling), THROTTLING_BUSY_PERCENT, seen->was_at_cap ? at_cap : "",
		    throttling->has_cpus ? "" : " The rows of single CPUs would tell more.");
	return UNKNOWN;
}

/* No clock stayed low for long. Appends what forbids to rule throttling out, if anything does. */
static void add_doubt(struct text *text, const struct throttling_evidence *seen, bool has_sensors)
{
	const double least = 1 - throttling_margin(seen->is_estimate);
	const double highest = seen->busy_highest.reference;
	const bool is_at_highest = highest > 0 && seen->busy.value >= least * highest;

	if (100 * seen->low_seconds >= LOW_WORK_PERCENT * seen->working_seconds)
		text_printf(text,
			    " The clock was below the base clock for %.0f%% of the work, but only "
			    "briefly or under partial load, where a governor may be the cause.",
			    100 * seen->low_seconds / seen->working_seconds);
	if (is_at_highest)
		return;
	if (seen->was_at_cap)
		text_add(text, at_cap);
	else if (!seen->has[SENSOR_THROTTLE_COUNT] && seen->busy_celsius >= THROTTLING_HOT_CELSIUS)
		text_printf(text, " A package reached %.0f C, which may have held the clock back.",
			    seen->busy_celsius);
	else if (seen->busy.reference <= 0 && !has_sensors)
		text_add(text, " Throttling that lasted throughout would look the same.");
}

static const char *add_steady(struct text *text, const struct throttling *throttling)
{
	const struct throttling_evidence *seen = &throttling->seen;
	const double base = seen->busy.reference / seen->busy.seconds;
	const double highest = seen->busy_highest.reference / seen->busy.seconds;
	const bool has_sensors = seen->has[SENSOR_THROTTLE_COUNT] && seen->has[SENSOR_POWER] &&
				 seen->has[SENSOR_POWER_CAP];
	struct text doubt = { 0 };
	bool is_clear;

	add_doubt(&doubt, seen, has_sensors);
	is_clear = !doubt.length && !doubt.failed;
	text_printf(text, "%s: busy %ss averaged %.0f MHz",
		    is_clear ? "Not throttled" : "Cannot tell", place_noun(throttling),
		    seen->busy.value / seen->busy.seconds);
	if (base > 0)
		text_printf(text, ". The %s clock is %.0f MHz", clock_name(seen, REFERENCE_BASE),
			    base);
	else
		text_add(text, " with no lasting fall. The base clock is unknown");
	if (highest > 0)
		text_printf(text, ", and the %s is %.0f MHz", clock_name(seen, REFERENCE_HIGHEST),
			    highest);
	text_printf(text, ".%s", text_string(&doubt));
	if (is_clear && base <= 0 && has_sensors && !seen->was_at_cap)
		text_add(text, " No thermal event was counted, and power stayed below its cap.");
	if (is_clear && !throttling->has_cpus)
		text_add(text, " A package's mean can hide a slow CPU.");
	text_free(&doubt);
	return is_clear ? NOT_THROTTLED : UNKNOWN;
}

const char *throttling_describe(const struct throttling *throttling, struct text *text)
{
	const struct throttling_evidence *seen = &throttling->seen;
	const struct slowdown *doubtful = &seen->slowdowns[CAUSE_DOUBTFUL];
	const char *name = UNKNOWN;

	if (add_throttling(text, throttling)) {
		name = THROTTLED;
	} else if (doubtful->spans) {
		text_add(text, "Cannot tell: ");
		add_slowdown(text, throttling, CAUSE_DOUBTFUL);
		text_add(text, doubtful->sums[REFERENCE_BASE].seconds > 0
				       ? " No sensor shows a cause; check the governor and "
					 "scaling_max_freq."
				       : " No sensor shows a cause, and the base clock is unknown, "
					 "so this may be normal turbo.");
	} else if (seen->busy.seconds > 0) {
		name = add_steady(text, throttling);
	} else {
		name = add_without_load(text, throttling);
	}
	if (seen->is_estimate)
		text_add(text, " The clocks are estimates.");
	return name;
}
