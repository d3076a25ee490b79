/* SPDX-License-Identifier: MIT */
/* nanoBench's config files, which name events by their numbers, or MSRs by their addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/vec.h"
#include "machine/pmu.h"

/* The parts of a line that a PMU's format has a field for. */
enum config_field {
	CONFIG_EVENT,
	CONFIG_UMASK,
	CONFIG_CMASK,
	CONFIG_ANY_THREAD,
	CONFIG_EDGE,
	CONFIG_INVERT,
	CONFIG_LOAD_LATENCY,
	CONFIG_FRONT_END,
	CONFIG_OFFCORE,
	CONFIG_FIELD_COUNT,
};

/* An event of the core PMU. */
struct config_line {
	const char *name;
	uint64_t fields[CONFIG_FIELD_COUNT];
	uint64_t config; /* as in perf_event_attr, in the layout that Intel and AMD share */
	uint64_t config1; /* ldlat, frontend or offcore_rsp */
	bool taken_alone;
	const char *unsupported; /* why it cannot be counted as it is written, or NULL */
};

/* A zeroed one is empty. */
struct event_config {
	VEC(struct config_line) lines;
	struct arena arena;
};

/* Replaces @config, unless it fails. @origin is the file's name, for messages. */
int config_parse(struct event_config *config, const char *text, const char *origin);
void config_free(struct event_config *config);

/*
 * Fills an attr's @config words by the sysfs format of @kind, or with NULL of the machine's core
 * PMU. Without one, the line's own encoding is used. @reason gets why that PMU cannot count the
 * line as it is written, or NULL, and lives as long as the machine and the line.
 */
int config_encode(const struct config_line *line, struct machine *machine, const struct pmu *kind,
		  uint64_t config[4], const char **reason);

/* nanoBench's MSR configs: registers to write, and one to read around the snippet. */

enum {
	MSR_MOST_WRITES = 10
};

struct msr_write {
	uint32_t address;
	uint64_t value;
};

struct msr_line {
	const char *name;
	uint32_t address; /* of the register that is read */
	size_t write_count;
	struct msr_write writes[MSR_MOST_WRITES];
};

/* A zeroed one is empty. */
struct msr_config {
	VEC(struct msr_line) lines;
	struct arena arena;
};

/* Replaces @config, unless it fails. @origin is the file's name, for messages. */
int msr_config_parse(struct msr_config *config, const char *text, const char *origin);
void msr_config_free(struct msr_config *config);
