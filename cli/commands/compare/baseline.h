/* SPDX-License-Identifier: MIT */
/* The runs that --save kept, as the other side of each command. */
#pragma once

#include "commands/compare/study.h"

/* Adds the sides, findings and warnings of --baseline to @study, whose measures are known. */
int baseline_add(struct study *study);
