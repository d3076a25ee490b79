/* SPDX-License-Identifier: MIT */
/* Intel's own metric files, which hold the top-down tree, and their retirement latencies. */
#pragma once

#include "commands/import/table_reader.h"

/* Each adds the parsed file at @path to the current table. @core_pmu is NULL unless hybrid. */
int intel_metrics_add(struct table_reader *reader, const char *path, struct json_object *root,
		      const char *core_pmu);
int intel_latencies_add(struct table_reader *reader, const char *path, struct json_object *root,
			const char *core_pmu);
