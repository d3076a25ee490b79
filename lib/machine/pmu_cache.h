/* SPDX-License-Identifier: MIT */
/* What has been read so far from one PMU's folder. Only pmu.c and pmu_terms.c look inside. */
#pragma once

#include "machine/pmu.h"

/* The files of format/ or events/. */
struct pmu_folder {
	bool is_listed;
	string_vec names; /* sorted, ignoring case */
	void **parsed; /* for each name; NULL until it is asked for */
};

struct pmu_cache {
	struct arena *arena;
	bool is_loaded; /* the type, the kind and the CPUs */
	const char *second_name; /* from `alias`; NULL until it is read */
	struct pmu_folder fields;
	struct pmu_folder aliases;
	string_vec attributes; /* the files of events/ that describe another, sorted likewise */
};
