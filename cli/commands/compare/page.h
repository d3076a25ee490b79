/* SPDX-License-Identifier: MIT */
/* A study as one HTML page: the verdicts, their intervals, and the distribution of each measure. */
#pragma once

#include "commands/compare/digest.h"

int page_add_html(struct text *out, const struct study *study, const struct digest *digest);
