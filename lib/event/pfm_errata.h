/* SPDX-License-Identifier: MIT */
/* Encodings in which libpfm4 4.13 differs from Intel's tables, and would count something else. */
#pragma once

#include "kernel/perf.h"

/* @full_name is as libpfm4 spells it: "spr::INST_RETIRED:ANY:e=0:...". */
void pfm_correct(const char *full_name, struct perf_event_attr *attr);
