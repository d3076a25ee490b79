/* SPDX-License-Identifier: MIT */
/* What `doctor` examines. To add a check, write its function and give it a row in a table. */
#pragma once

#include "base/text.h"
#include "machine/refusal.h"

enum result {
	RESULT_OK,
	RESULT_LIMITED, /* counting works, but less of it than could */
	RESULT_SKIPPED,
	RESULT_FAILED, /* nothing can be counted, or a count is wrong */
	RESULT_COUNT
};

const char *result_name(enum result result);

/* A zeroed finding is OK. */
struct finding {
	enum result result;
	struct text detail;
	struct text remedy;
};

struct check {
	const char *name; /* NULL ends a table */
	void (*examine)(struct machine *machine, struct finding *finding);
};

extern const struct check setting_checks[];
extern const struct check hardware_checks[];
extern const struct check access_checks[];
extern const struct check frequency_checks[];
extern const struct check self_test_checks[];

/* Fills a finding from a reason of the form "cause; remedy". */
void finding_from_reason(struct finding *finding, enum result result, const char *reason);

/* Adds the identity of each kind of core, with " and " between them. It may add nothing. */
void add_cpu_identities(struct machine *machine, struct text *out);
