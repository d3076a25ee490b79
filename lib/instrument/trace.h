/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* Whether $HWTALLY_TRACE is set. If not, the program may still set it before its first point. */
bool trace_is_wanted(void);

void trace_region(const char *name, bool is_begin);

/* Sets @remark if trace points were dropped and no file could record that; else empties it. */
int trace_describe_dropped(struct text *remark);
