/* SPDX-License-Identifier: MIT */
/* Arm's telemetry files. Each has the events, the metrics and the decision tree of one core. */
#pragma once

#include "commands/import/table_reader.h"
#include "machine/cpu_identity.h"

/* Whether the file at @path starts as such a file does. */
bool arm_telemetry_is_file(const char *path);

/* Gets the first revision of the core that a parsed file is for. False if it names none. */
bool arm_telemetry_identify(struct json_object *root, struct cpu_identity *cpu);

/* Adds the parsed file at @path to the current table. */
int arm_telemetry_add(struct table_reader *reader, const char *path, struct json_object *root);
