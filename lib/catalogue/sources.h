/* SPDX-License-Identifier: MIT */
/* Where a catalogue's entries come from, and what those sources share. */
#pragma once

#include "catalogue/catalogue.h"

/* Each appends what the search selects. */
int add_generic_events(struct catalogue *catalogue);
int add_inspector_names(struct catalogue *catalogue);
int add_aliases(struct catalogue *catalogue);
int add_vendor_events(struct catalogue *catalogue);
int add_tracepoints(struct catalogue *catalogue);
int add_metrics(struct catalogue *catalogue);
int add_metric_groups(struct catalogue *catalogue);

/* Whether @entry is searched for. A glob may match @short_name, without the PMU or subsystem. */
bool catalogue_selects(struct catalogue *catalogue, const struct hwt_entry *entry,
		       const char *short_name);

/* Opens @instance and closes it again. The reason lives as long as the machine. */
struct caveat catalogue_try_instance(struct catalogue *catalogue, const struct event *event,
				     const struct event_instance *instance, bool *user_mode_only);

/*
 * An event can be counted if any of its instances can. If that is just one kind of core of a hybrid
 * chip, *@only_on gets the name of its PMU, and otherwise NULL.
 */
struct caveat catalogue_try_event(struct catalogue *catalogue, const struct event *event,
				  const char **only_on, bool *user_mode_only);

/* Gives @entry the last error as the reason why it cannot be counted. Fails only for memory. */
int catalogue_set_unsupported(struct catalogue *catalogue, struct hwt_entry *entry, int err);

/* Notes in @entry that it takes such a counter, unless it has a greater need already. */
void entry_note_need(struct hwt_entry *entry, enum counter_need need);

/* Notes in @entry, and for the table of PMUs, which counter @instance takes. */
int catalogue_note_need(struct catalogue *catalogue, struct hwt_entry *entry,
			const struct event_instance *instance);

/* Frees @text, and returns a copy that lives as long as the machine; NULL without memory. */
const char *catalogue_keep(struct catalogue *catalogue, struct text *text);

/* Notes that @what, such as "tracepoints", could not be searched. */
int catalogue_omit(struct catalogue *catalogue, const char *what, const char *why);
