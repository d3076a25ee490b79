/* SPDX-License-Identifier: MIT */
/* PMUs and aliases that many machines have: where one is absent, it is not thereby misspelt. */
#pragma once

#include "base/match.h"
#include "event/event.h"

struct known_pmu {
	const char *family; /* its name without an instance number */
	enum pmu_kind kind;
	const char *owners; /* "Intel servers" */
};

struct known_alias {
	const char *name;
	const char *family; /* NULL for any core PMU */
	enum role role;
	const char *description;
};

/* @name may have an instance number or a final '*', and may lack "uncore_". NULL if unknown. */
const struct known_pmu *known_pmu(const char *name);

/* An alias that @pmu has on some machines; or with a NULL @pmu, that any PMU has. */
const struct known_alias *known_alias(const struct pmu *pmu, const char *name);

void known_offer_pmus(struct suggestions *suggestions);
void known_offer_aliases(const struct pmu *pmu, struct suggestions *suggestions);
