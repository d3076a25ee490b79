/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/text.h"

/* Sets @remark if trace points were dropped and no file could record that; else empties it. */
int trace_describe_dropped(struct text *remark);
