/* SPDX-License-Identifier: MIT */
/* The packages, dies and cores that sensors are matched with. */
#pragma once

#include "frame/reading.h"
#include "freq/context.h"

enum {
	PLACE_WHOLE = -1 /* as a die or a core: the sensor covers them all */
};

typedef VEC(struct cpu_place) place_vec;

/* Appends each die of the machine, chosen or not, in the order of their first CPUs. */
int places_list_dies(struct freq_context *context, place_vec *dies);

/* Whether a package has several of the @dies. Only then is a die worth a label. */
bool places_share_a_package(const place_vec *dies);

/* Whether a sensor of @place gets a reading, given the choice of CPUs and the flags. */
bool place_is_wanted(struct freq_context *context, const struct cpu_place *place);

/* A package comes before its cores. */
int place_compare(const struct cpu_place *a, const struct cpu_place *b);

void place_set_labels(const struct cpu_place *place, struct labels *labels);

/* If *@cursor is at @prefix and a number, gets the number and moves past it. -1 is read as 0. */
bool place_scan_id(const char **cursor, const char *prefix, int *id);
