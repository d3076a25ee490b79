/* SPDX-License-Identifier: MIT */
/* The vendors' names for events: from the imported tables, or else from libpfm4. */
#pragma once

#include "base/match.h"
#include "event/builder.h"
#include "event/table.h"

/* What a vendor's name means on one PMU. */
struct vendor_event {
	struct pmu_alias alias;
	const char *unavailable; /* why it cannot be counted by this name, or NULL */
	bool knows_need;
	enum counter_need need;
};

/* Appends the PMUs of this machine for which @name is a vendor's. */
int vendor_find_owners(struct event_builder *builder, const char *name, pmu_vec *owners);

/* These return 1 if they find it, else 0. The second gets the PMUs that the name is for. */
int vendor_find_on(struct event_builder *builder, const struct pmu *pmu, const char *name,
		   struct vendor_event *event);
int vendor_find_scope(struct event_builder *builder, const char *name, struct table_scope *scope);

/* The role of a core PMU's event of that name. */
enum role vendor_role(const char *name);

/* Offers the tables' names for @pmu. */
void vendor_offer_names(struct machine *machine, const struct pmu *pmu,
			struct suggestions *suggestions);

/* As suggest_sentence(), but mentions `hwtally import` where that could make the name known. */
const char *vendor_advice(struct machine *machine, struct suggestions *suggestions,
			  const char *otherwise);
