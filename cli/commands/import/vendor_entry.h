/* SPDX-License-Identifier: MIT */
/* Converts one object of a vendor's JSON file to the fields of an entry in the index. */
#pragma once

#include "base/arena.h"
#include "event/table_index.h"
#include "input/json.h"

enum table_dialect {
	DIALECT_INTEL,
	DIALECT_LINUX_X86,
	DIALECT_LINUX_ARM64,
};

struct vendor_entry {
	struct json_object *object;
	struct json_object *standard; /* what its ArchStdEvent names, or NULL */
	enum table_dialect dialect;
	const char *core_pmu; /* for an entry without a Unit; NULL unless the CPU is hybrid */
	const char *topic;
	struct arena *arena; /* for the texts of the result */
};

/* A member's text, or else the standard's. NULL if it is absent or empty. */
const char *vendor_text(const struct vendor_entry *entry, const char *name);

/* Each fails with -EINVAL, and a message that names the member, if the entry is damaged. */
int vendor_event(const struct vendor_entry *entry, struct index_fields *fields);
int vendor_metric(const struct vendor_entry *entry, struct index_fields *fields);

/* Sets a metric's brief description to the first sentence of @text. Either text may be NULL. */
int vendor_describe(struct arena *arena, const char *text, const char *sample_events,
		    struct index_fields *fields);

/* For an entry of counter.json. It gives ENTRY_PMU, EVENT_GENERAL and EVENT_FIXED. */
int vendor_counters(const struct vendor_entry *entry, struct index_fields *fields);
