/* SPDX-License-Identifier: MIT */
/* --batch: a table of snippets, whose further columns are flags. */
#pragma once

#include "commands/bench/results.h"
#include "commands/bench/runner.h"

/* Measures and answers each row in turn. A bad row is no failure of the call. */
int batch_run(struct runner *runner, struct results *results);
