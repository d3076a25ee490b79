/* SPDX-License-Identifier: MIT */
/* The cores' counters, and the sources of the vendor's names for their events. */

#include "check.h"
#include "count/capacity.h"

static void add_capacity(struct text *out, const struct pmu *pmu, struct capacity capacity)
{
	text_printf(out, "%s%s: ", out->length ? "; " : "", pmu->name);
	if (!capacity.source) {
		text_add(out, "not known");
		return;
	}
	text_printf(out, "%d general", capacity.general);
	if (capacity.fixed >= 0)
		text_printf(out, " and %d fixed", capacity.fixed);
	text_printf(out, ", %s", capacity_source_phrase(capacity.source));
}

static void check_counters(struct machine *machine, struct finding *finding)
{
	const struct pmu *pmus;
	bool knows_any = false;
	size_t count;

	if (pmu_all(machine, &pmus, &count)) {
		finding_from_reason(finding, RESULT_SKIPPED, error_message());
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (pmus[i].kind == PMU_CORE) {
			const struct capacity capacity = capacity_of(machine, &pmus[i]);

			add_capacity(&finding->detail, &pmus[i], capacity);
			knows_any |= capacity.source != CAPACITY_UNKNOWN;
		}
	}
	if (!finding->detail.length)
		text_add(&finding->detail, "there is no core PMU");
	finding->result = knows_any ? RESULT_OK : RESULT_SKIPPED;
}

const struct check hardware_checks[] = {
	{ "counters", check_counters },
	{ 0 },
};
