/* SPDX-License-Identifier: MIT */
/* Work whose counts are known, to verify the counters of this machine. */
#pragma once

#include "check.h"
#include "format/output.h"

struct self_test_outcome {
	const char *name;
	const char *pmu; /* the kind of core, or NULL if the test is not bound to one */
	struct finding finding;

	bool has_count; /* the rest means nothing without it */
	uint64_t expected;
	uint64_t low; /* the counts that pass */
	uint64_t high;
	uint64_t got; /* of several counters, the one that is farthest off */
};

typedef int self_test_handler(void *context, const struct self_test_outcome *outcome);

/* Runs every test, most of them once on each kind of core. It stops if @handle fails. */
int self_test_run(struct machine *machine, self_test_handler *handle, void *context);

/* Runs the tests and writes their outcomes. Returns the exit status, or a negative errno. */
int self_test_report(struct machine *machine, const struct output_meta *meta,
		     struct output *output);
