/* SPDX-License-Identifier: MIT */
/* From the runs so far to verdicts, and to the answer of the gate. */
#pragma once

#include "commands/compare/study.h"

/* Adds a finding for each measure of the side @b against @a. */
int judge_add_findings(struct study *study, size_t a, size_t b);

/* Brings all the findings up to date. */
int judge_findings(struct study *study, enum ratio_looks looks);

/* The fewest rounds after which a verdict can come. */
size_t judge_least_rounds(const struct study *study, enum ratio_looks looks);

/* The finding that decides the gate; NULL if there is no finding. */
const struct finding *judge_worst(const struct study *study);
enum gate judge_gate(const struct study *study);

/* Whether more runs would add nothing to the answer. */
bool judge_is_clear(const struct study *study);
