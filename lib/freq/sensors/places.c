/* SPDX-License-Identifier: MIT */
#include <limits.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "freq/sensor.h"

int places_list_dies(struct freq_context *context, place_vec *dies)
{
	const struct cpuset *online;
	int err = topology_online(&context->machine, &online);

	for (size_t i = 0; !err && i < online->cpus.count; i++) {
		struct cpu_place place = { 0 };
		bool is_new = true;

		err = topology_place(&context->machine, online->cpus.items[i], &place);
		place.core = PLACE_WHOLE;
		vec_for_each(die, dies)
			is_new &= place_compare(die, &place) != 0;
		if (!err && is_new)
			err = vec_push(dies, place);
	}
	return err;
}

bool places_share_a_package(const place_vec *dies)
{
	for (size_t i = 0; i < dies->count; i++) {
		for (size_t j = 0; j < i; j++) {
			if (dies->items[i].package == dies->items[j].package)
				return true;
		}
	}
	return false;
}

static bool covers(int sensor, int cpu)
{
	return sensor == PLACE_WHOLE || sensor == cpu;
}

bool place_is_chosen(struct freq_context *context, const struct cpu_place *place)
{
	const struct cpuset *online;

	/* A package whose CPUs are all offline still draws power. */
	if (!topology_online(&context->machine, &online) &&
	    online->cpus.count == context->cpus.count)
		return true;
	vec_for_each(cpu, &context->cpus) {
		if (place->package == cpu->place.package && covers(place->core, cpu->place.core) &&
		    (place->core == PLACE_WHOLE || covers(place->die, cpu->place.die)))
			return true;
	}
	return false;
}

bool place_is_wanted(struct freq_context *context, const struct cpu_place *place)
{
	return (place->core == PLACE_WHOLE || !(context->flags & HWT_FREQ_NO_CPUS)) &&
	       place_is_chosen(context, place);
}

int place_compare(const struct cpu_place *a, const struct cpu_place *b)
{
	if (a->package != b->package)
		return a->package < b->package ? -1 : 1;
	if (a->die != b->die)
		return a->die < b->die ? -1 : 1;
	return (a->core > b->core) - (a->core < b->core);
}

bool place_scan_id(const char **cursor, const char *prefix, int *id)
{
	const char *rest;
	int64_t number;

	if (!match_has_prefix(*cursor, prefix))
		return false;
	rest = *cursor + strlen(prefix);
	if (number_scan_i64(&rest, &number) || number > INT_MAX)
		return false;
	*id = number < 0 ? 0 : (int)number;
	*cursor = rest;
	return true;
}
