/* SPDX-License-Identifier: MIT */
/* Lays out one run of a snippet in machine code. Pure. */
#pragma once

#include "bench/isa.h"
#include "bench/routine.h"

/* How many markers pause or resume counting in @code. */
size_t generate_count_markers(const struct isa *isa, struct code code);

/* No routine of @shape is longer. It is a double since it may be vast. */
double generate_size_bound(const struct isa *isa, const struct routine_shape *shape);

/* Sets @out, which the caller frees. It is to start DATA_DISTANCE after its data, on a page. */
int generate(const struct isa *isa, const struct routine_shape *shape, const struct probes *probes,
	     const uint64_t areas[AREA_COUNT], struct text *out);
