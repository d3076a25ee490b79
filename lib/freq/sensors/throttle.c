/* SPDX-License-Identifier: MIT */
/* How often each core and package was throttled for its heat. */
#include "freq/sensor.h"
#include "kernel/files.h"

#define COUNT_FILE "%s/devices/system/cpu/cpu%d/thermal_throttle/%s_throttle_count"

/* Each sibling repeats the count, so it is read from the first that has the file. */
static int add_throttle(struct freq_context *context, channel_vec *throttles, int cpu,
			struct cpu_place place)
{
	const char *scope = place.core == PLACE_WHOLE ? "package" : "core";
	struct sensor_channel throttle = { "thermal_throttle", .place = place };

	vec_for_each(known, throttles) {
		if (place_compare(&known->place, &place) == 0)
			return 0;
	}
	if (!file_exists(COUNT_FILE, context->machine.sysfs, cpu, scope))
		return 0;
	throttle.file =
		kept_files_add(&context->files, COUNT_FILE, context->machine.sysfs, cpu, scope);
	return throttle.file ? vec_push(throttles, throttle) : -ENOMEM;
}

static int find_throttles(struct freq_context *context, struct open_sensor *open)
{
	place_vec dies = { 0 };
	int err = places_list_dies(context, &dies);
	const bool has_dies = places_share_a_package(&dies);

	vec_free(&dies);
	for (size_t i = 0; !err && i < context->cpus.count; i++) {
		const struct freq_cpu *cpu = &context->cpus.items[i];
		struct cpu_place place = cpu->place;

		if (!has_dies)
			place.die = PLACE_WHOLE;
		if (!(context->flags & HWT_FREQ_NO_CPUS))
			err = add_throttle(context, &open->channels, cpu->number, place);
		place.die = place.core = PLACE_WHOLE;
		if (!err)
			err = add_throttle(context, &open->channels, cpu->number, place);
	}
	return err == -ENOMEM ? err : 0;
}

const struct sensor throttle_sensor = {
	.column = SENSOR_THROTTLE_COUNT,
	.absence = "no CPU has a thermal_throttle directory",
	.remedy = "only Intel's have one",
	.find = find_throttles,
	.poll = sensor_poll_count,
	.read = sensor_read_count,
};
