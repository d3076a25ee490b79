/* SPDX-License-Identifier: MIT */
/* --dry-run: how the events and the config's lines are encoded. */
#pragma once

#include "commands/bench/results.h"
#include "commands/bench/runner.h"

int bench_dry_run(struct runner *runner, struct results *results);
