/* SPDX-License-Identifier: MIT */
#include "freq/sensors/rapl.h"

#include <limits.h>
#include <string.h>

#include "base/match.h"
#include "kernel/files.h"

#define POWERCAP "%s/class/powercap"

static const struct {
	const char *label;
	const char *powercap;
	const char *event;
} domains[DOMAIN_COUNT] = {
	[DOMAIN_PACKAGE] = { "package", "package", "energy-pkg" },
	[DOMAIN_CORES] = { "cores", "core", "energy-cores" },
	[DOMAIN_UNCORE] = { "uncore", "uncore", "energy-gpu" },
	[DOMAIN_DRAM] = { "dram", "dram", "energy-ram" },
	[DOMAIN_PSYS] = { "psys", "psys", "energy-psys" },
};

const char *domain_event(enum rapl_domain domain)
{
	return domains[domain].event;
}

/* Only Intel, AMD and Hygon have RAPL, and the last two share their design. */
bool rapl_is_per_core(struct freq_context *context)
{
	return pmu_has_core(&context->machine) && pmu_core_design(&context->machine) != CORE_INTEL;
}

/* The names are package-N, package-N-die-M, psys and psys-N; and those of subzones, bare. */
static bool parse_name(const char *name, struct rapl_zone *zone)
{
	for (enum rapl_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
		const char *rest;

		if (!match_has_prefix(name, domains[domain].powercap))
			continue;
		rest = name + strlen(domains[domain].powercap);
		if (place_scan_id(&rest, "-", &zone->place.package))
			place_scan_id(&rest, "-die-", &zone->place.die);
		zone->domain = domain;
		return !*rest;
	}
	return false;
}

static bool read_name(const struct freq_context *context, const char *entry, int length,
		      char name[ZONE_NAME_SIZE], struct rapl_zone *zone)
{
	return !file_read(name, ZONE_NAME_SIZE, POWERCAP "/%.*s/name", context->machine.sysfs,
			  length, entry) &&
	       parse_name(name, zone);
}

/* That of the first CPU, where the power PMU reads psys too. */
static int first_package(struct freq_context *context)
{
	struct cpu_place place = { 0 };
	const struct cpuset *online;

	if (!topology_online(&context->machine, &online))
		topology_place(&context->machine, online->cpus.items[0], &place);
	return place.package;
}

/* Of the "intel-rapl:A" that @entry is, or begins with. */
static int top_length(const char *entry)
{
	return (int)(strchrnul(strchr(entry, ':') + 1, ':') - entry);
}

/* The numbers of intel-rapl:A:B only count zones: the package is in the name of intel-rapl:A. */
static bool identify(struct freq_context *context, const char *entry, struct rapl_zone *zone)
{
	const int length = top_length(entry);
	char name[ZONE_NAME_SIZE];

	*zone = (struct rapl_zone){ .place = { .package = first_package(context),
					       .core = PLACE_WHOLE } };
	return read_name(context, entry, length, zone->top_name, zone) &&
	       (!entry[length] || read_name(context, entry, INT_MAX, name, zone));
}

static int add_zone(struct freq_context *context, const char *entry, zone_vec *zones)
{
	struct rapl_zone zone;

	if (!identify(context, entry, &zone) || !place_is_wanted(context, &zone.place))
		return 0;
	if (zone.domain == DOMAIN_CORES && rapl_is_per_core(context)) {
		log_line(&context->log, "the zone %s covers just one core, and is left out", entry);
		return 0;
	}
	vec_for_each(known, zones) {
		if (zone_compare(known, &zone) == 0)
			return 0;
	}
	zone.folder = arena_printf(&context->machine.arena, POWERCAP "/%s", context->machine.sysfs,
				   entry);
	return zone.folder ? vec_push(zones, zone) : -ENOMEM;
}

int zones_find(struct freq_context *context, zone_vec *zones)
{
	/* The second shows the same counters again, through memory in place of MSRs. */
	static const char *const drivers[] = { "intel-rapl:", "intel-rapl-mmio:" };
	string_vec entries = { 0 };
	int err =
		directory_list(&context->machine.arena, &entries, POWERCAP, context->machine.sysfs);

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		vec_for_each(entry, &entries) {
			if (!err && match_has_prefix(*entry, drivers[i]))
				err = add_zone(context, *entry, zones);
		}
	}
	vec_free(&entries);
	vec_sort(zones, zone_compare);
	return err == -ENOMEM ? error_no_memory() : 0;
}

struct kept_file *zone_add_file(struct freq_context *context, const struct rapl_zone *zone,
				const char *name)
{
	struct kept_file *file = kept_files_add(&context->files, "%s/%s", zone->folder, name);
	const char *entry = strrchr(zone->folder, '/') + 1;
	const char *label = arena_printf(&context->machine.arena, POWERCAP "/%.*s/name",
					 context->machine.sysfs, top_length(entry), entry);

	return file && label && !kept_file_add_label(file, label, zone->top_name) ? file : NULL;
}

int zone_compare(const void *left, const void *right)
{
	const struct rapl_zone *a = left;
	const struct rapl_zone *b = right;

	if (a->place.package == b->place.package && a->domain != b->domain)
		return a->domain < b->domain ? -1 : 1;
	return place_compare(&a->place, &b->place);
}

bool zones_share_readings(const struct rapl_zone *a, const struct rapl_zone *b)
{
	return a->place.package == b->place.package && a->domain == b->domain;
}

void zone_set_labels(const struct rapl_zone *zone, struct labels *labels)
{
	labels_set_number(labels, HWT_LABEL_PACKAGE, zone->place.package);
	labels_set_text(labels, HWT_LABEL_DOMAIN, domains[zone->domain].label);
}
