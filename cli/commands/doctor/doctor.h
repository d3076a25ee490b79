/* SPDX-License-Identifier: MIT */
/* What `doctor` examines. To add a check, write its function and give it a row in the table. */
#pragma once

#include "base/text.h"
#include "machine/refusal.h"

enum check_result {
	RESULT_OK,
	RESULT_LIMITED, /* counting works, but less of it than could */
	RESULT_SKIPPED,
	RESULT_FAILED, /* nothing can be counted, or a count is wrong */
	RESULT_COUNT
};

/* A zeroed finding is OK. */
struct check_finding {
	enum check_result result;
	struct text detail;
	struct text remedy;
};

struct doctor_check {
	const char *name; /* NULL ends a table */
	void (*examine)(struct machine *machine, struct check_finding *finding);
};

extern const struct doctor_check machine_checks[];

/* Sets the result, and appends to the detail as printf() would. */
#define finding_set(finding, value, ...) \
	((finding)->result = (value), text_printf(&(finding)->detail, __VA_ARGS__))

/* Adds the identity of each kind of core, with " and " between them. It may add nothing. */
void add_cpu_identities(struct machine *machine, struct text *out);

struct self_test_result {
	const char *name;
	const char *pmu; /* the kind of core, or NULL if the test is not bound to one */
	struct check_finding finding;

	bool has_count; /* the rest means nothing without it */
	uint64_t expected;
	uint64_t low; /* the counts that pass */
	uint64_t high;
	uint64_t got; /* of several counters, the one that is farthest off */
};

typedef int self_test_handler(void *context, const struct self_test_result *result);

/* The tests that need no particular kind of core, which plain `doctor` runs too. */
enum {
	BASIC_TEST_COUNT = 3
};

/* Runs one of them, and returns its name. */
const char *self_test_check(struct machine *machine, size_t test, struct check_finding *finding);

/* Runs every test, most of them once on each kind of core. It stops if @handle fails. */
int self_test_run(struct machine *machine, self_test_handler *handle, void *context);

/* Writes a .tar.gz of what --sysfs and --procfs read to @path, which is as for --output. */
int capture_write(struct machine *machine, const char *path);
