/* SPDX-License-Identifier: MIT */
/* The catalogue: the events and metrics that a machine knows by name, and its counters. */
#ifndef HWTALLY_CATALOGUE_H
#define HWTALLY_CATALOGUE_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct hwt_catalogue;

/** An event or a metric. It and its texts belong to its catalogue. */
struct hwt_entry;

enum hwt_kind {
	HWT_KIND_EVENT, /**< For hwt_events_add(). */
	HWT_KIND_METRIC, /**< For hwt_events_add_metrics(). */
};

/**
 * Lists all that hwt_events_new() with @options would know by name, except the tracepoints and
 * the names that only libpfm4 has. Each event is opened for a moment, to see whether this user can
 * count it. A name that differs between kinds of core has an entry for each.
 */
int hwt_catalogue_new(const struct hwt_events_options *options, struct hwt_catalogue **catalogue);

/** The number of entries. */
size_t hwt_catalogue_size(const struct hwt_catalogue *catalogue);

/** The entry at @position, or NULL past the end. */
const struct hwt_entry *hwt_catalogue_entry(const struct hwt_catalogue *catalogue, size_t position);

/**
 * Finds the first entry called @name, which has no modifiers. Letter case matters where it does
 * in an event list. Fails with -ENOENT if there is none.
 */
int hwt_catalogue_find(const struct hwt_catalogue *catalogue, const char *name,
		       const struct hwt_entry **entry);

/**
 * Returns the number of general-purpose counters in one CPU or uncore box of @pmu. NULL means the
 * kind of core that has the fewest. If the number is found by trial, it leaves out counters that
 * others have pinned, as the NMI watchdog does. Fails with -ENODEV if there is no such PMU, and
 * with -ENODATA if the number is not known.
 */
int hwt_catalogue_counters(struct hwt_catalogue *catalogue, const char *pmu);

/** The same for the fixed counters, which can each count only one event. */
int hwt_catalogue_fixed_counters(struct hwt_catalogue *catalogue, const char *pmu);

void hwt_catalogue_free(struct hwt_catalogue *catalogue);

const char *hwt_entry_name(const struct hwt_entry *entry);

enum hwt_kind hwt_entry_kind(const struct hwt_entry *entry);

/** "" if it has none. */
const char *hwt_entry_description(const struct hwt_entry *entry);

/**
 * Returns 1 if the event, or an input of the metric, takes one of a PMU's counters, and 0 if it
 * needs none. Fails with -ENODATA if that is not known here.
 */
int hwt_entry_takes_counter(const struct hwt_entry *entry);

/** HWT_STATUS_OK if this user can count it here; else the status that its readings would have. */
enum hwt_status hwt_entry_status(const struct hwt_entry *entry);

/** Why it cannot be counted, and the remedy. NULL if it can. */
const char *hwt_entry_reason(const struct hwt_entry *entry);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_CATALOGUE_H */
