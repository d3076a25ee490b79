/* SPDX-License-Identifier: MIT */
/* From an alias and terms to the config words of one PMU. */
#pragma once

#include "event/vendor.h"

/*
 * Adds the instance that the draft's terms make on @pmu, starting from @alias unless that is NULL.
 * A user's term replaces the alias's bits in its field. Fails with -ENOENT, and no message, if the
 * PMU does not know a term: *@unknown is then that term. If the PMU cannot count a vendor's event,
 * the draft becomes unavailable.
 */
int encode_instance(struct draft *draft, const struct pmu *pmu, const struct pmu_alias *alias,
		    const struct term **unknown);

/* The same, starting from a vendor's event. */
int encode_vendor_instance(struct draft *draft, const struct pmu *pmu,
			   const struct vendor_event *vendor, const struct term **unknown);
