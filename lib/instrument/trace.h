/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/text.h"

/* Adds a clause to @remark if trace points were dropped that no file could tell of. */
void trace_describe_untold(struct text *remark);
