/* SPDX-License-Identifier: MIT */
/* RAPL's zones: the parts of a package that have an energy counter, and perhaps a cap. */
#pragma once

#include "freq/sensors/places.h"

enum rapl_domain {
	DOMAIN_PACKAGE,
	DOMAIN_CORES,
	DOMAIN_UNCORE,
	DOMAIN_DRAM,
	DOMAIN_PSYS, /* the whole platform, which is listed under its first package */
	DOMAIN_COUNT
};

enum {
	ZONE_NAME_SIZE = 64
};

struct rapl_zone {
	struct cpu_place place;
	enum rapl_domain domain;
	const char *folder; /* in class/powercap; NULL for an event */
	char top_name[ZONE_NAME_SIZE]; /* its own name, or for a subzone its parent's */
};

typedef VEC(struct rapl_zone) zone_vec;

/* The name of the power PMU's event. */
const char *domain_event(enum rapl_domain domain);

/* Whether each core has an energy counter of its own, as on AMD, in place of one for them all. */
bool rapl_is_per_core(struct freq_context *context);

/* Appends powercap's zones of the chosen packages, each once, in the order of zone_compare(). */
int zones_find(struct freq_context *context, zone_vec *zones);

/* A file of @zone that is never mistaken for another package's. NULL if memory runs out. */
struct kept_file *zone_add_file(struct freq_context *context, const struct rapl_zone *zone,
				const char *name);

/* By package, domain and die. It suits any struct that begins with a zone. */
int zone_compare(const void *left, const void *right);

/* The dies of a package share their readings. */
bool zones_share_readings(const struct rapl_zone *a, const struct rapl_zone *b);

void zone_set_labels(const struct rapl_zone *zone, struct labels *labels);
