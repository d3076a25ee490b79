/* SPDX-License-Identifier: MIT */
/* The constants of the machine in an expression. @pmu is the metric's kind of core, or NULL. */
#pragma once

#include "frame/expr.h"
#include "machine/pmu.h"

/* The value of #@name, or the reason why it has none. */
struct expr_node metric_literal(struct machine *machine, const struct pmu *pmu, const char *name);

/* strcmp_cpuid_str(): whether the CPU is @id, or for a MIDR, a later revision of it. */
struct expr_node metric_cpu_is(struct machine *machine, const struct pmu *pmu, const char *id);
