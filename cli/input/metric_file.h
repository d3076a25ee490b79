/* SPDX-License-Identifier: MIT */
/* A user's metrics, in the JSON of perf's tables. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/text.h"

enum {
	METRIC_FILE_MOST = 10000
};

/* Defines the file's metrics. Unless @names is NULL, each name is appended to it, after a comma. */
int metric_file_define(const char *path, struct hwt_events *events, struct text *names);
