/* SPDX-License-Identifier: MIT */
/* From an alias and terms to the config words of one PMU. */
#pragma once

#include "event/vendor.h"

/*
 * Adds the instance that the event's terms make on @pmu, starting from @alias unless that is NULL.
 * A user's term replaces the alias's bits in its field. Fails with -ENOENT, and no message, if the
 * PMU does not know a term, which is then the builder's `unknown_term`. If the PMU cannot count a
 * vendor's event, the event becomes unavailable.
 */
int encode_instance(struct event_builder *builder, const struct pmu *pmu,
		    const struct pmu_alias *alias);

/* The same, starting from a vendor's event. */
int encode_vendor_instance(struct event_builder *builder, const struct pmu *pmu,
			   const struct vendor_event *vendor);

/* Adds an event of one of the kernel's fixed types. Each kind of core gets an instance of it. */
int encode_generic(struct event_builder *builder, const struct generic_event *generic);
