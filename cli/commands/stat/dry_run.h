/* SPDX-License-Identifier: MIT */
/* --dry-run: the plan as records, one for each counter. Nothing is opened, and nothing runs. */
#pragma once

#include "commands/stat/job.h"

void dry_run(struct job *job);
