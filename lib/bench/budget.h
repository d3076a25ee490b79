/* SPDX-License-Identifier: MIT */
/* Refuses a benchmark that would exhaust the memory, before any is taken. */
#pragma once

#include "bench/snippet.h"

/* @gauges is how many things are to be read. Fails with -E2BIG. */
int budget_check(const struct snippet *snippet, size_t gauges);
