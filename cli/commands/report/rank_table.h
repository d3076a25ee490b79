/* SPDX-License-Identifier: MIT */
/* The statistics of a job for people: a line for each event. */
#pragma once

#include "base/text.h"
#include "format/output.h"

/* @subject is for the title, or NULL for a bin of time. */
int rank_table_print(struct output *output, const struct hwt_frame *frame, const char *subject);

/* Adds "host a1, rank 3" for the labels in @which. */
void rank_table_add_labels(struct text *text, const struct labels *labels, label_set which);
