/* SPDX-License-Identifier: MIT */
/* Which way of computing a built-in metric fits the machine. */
#pragma once

#include "event/metric_builtin.h"
#include "event/metric_catalogue.h"

/* Appends the definitions of @metric for this machine, which may be none. */
int metric_choose(struct machine *machine, const struct builtin_metric *metric,
		  metric_vec *definitions);

/* What holds of @metric on any machine. It has no expression. */
struct metric_definition metric_outline(const struct builtin_metric *metric);
