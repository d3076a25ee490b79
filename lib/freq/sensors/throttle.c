/* SPDX-License-Identifier: MIT */
/* How often each core and package was throttled for its heat. */
#include "freq/sensors/meter.h"
#include "freq/sensors/places.h"
#include "freq/sensors/sensors.h"
#include "kernel/files.h"

#define COUNT_FILE "%s/devices/system/cpu/cpu%d/thermal_throttle/%s_throttle_count"

struct throttle {
	struct cpu_place place;
	struct kept_file *file;
	struct meter meter;
};

typedef VEC(struct throttle) throttle_vec;

/* Each sibling repeats the count, so the first that has the file speaks for the place. */
static int add_throttle(struct scene *scene, throttle_vec *throttles, int cpu,
			struct cpu_place place)
{
	const char *scope = place.core == PLACE_WHOLE ? "package" : "core";
	struct throttle throttle = { .place = place };

	vec_for_each(known, throttles) {
		if (place_compare(&known->place, &place) == 0)
			return 0;
	}
	if (!file_exists(COUNT_FILE, scene->machine.sysfs, cpu, scope))
		return 0;
	throttle.file = kept_files_add(&scene->files, COUNT_FILE, scene->machine.sysfs, cpu, scope);
	return throttle.file ? vec_push(throttles, throttle) : -ENOMEM;
}

static int compare_throttles(const void *a, const void *b)
{
	return place_compare(&((const struct throttle *)a)->place,
			     &((const struct throttle *)b)->place);
}

static int throttles_open(struct scene *scene, void **state)
{
	throttle_vec *throttles = *state = calloc(1, sizeof(*throttles));
	place_vec dies = { 0 };
	int err = throttles ? places_list_dies(scene, &dies) : error_no_memory();
	const bool has_dies = places_share_a_package(&dies);

	vec_free(&dies);
	for (size_t i = 0; !err && i < scene->cpus.count; i++) {
		const struct scene_cpu *cpu = &scene->cpus.items[i];
		struct cpu_place place = cpu->place;

		if (!has_dies)
			place.die = PLACE_WHOLE;
		if (!(scene->flags & HWT_FREQ_NO_CPUS))
			err = add_throttle(scene, throttles, cpu->number, place);
		place.die = place.core = PLACE_WHOLE;
		if (!err)
			err = add_throttle(scene, throttles, cpu->number, place);
	}
	if (err)
		return err;
	vec_sort(throttles, compare_throttles);
	return (int)throttles->count;
}

static void throttles_poll(struct scene *scene, void *state)
{
	throttle_vec *throttles = state;

	vec_for_each(throttle, throttles) {
		struct meter *meter = &throttle->meter;
		struct step step;
		uint64_t value;
		const int err = kept_file_read_u64(throttle->file, &value);

		if (err)
			meter->outage = scene_file_fault(scene, throttle->file, err);
		/* Each CPU counts for itself, so one that is offline misses its siblings' events.
		 */
		if (err && meter->outage.status == HWT_STATUS_GONE) {
			meter->outage = FAULT_OFFLINE;
			meter->has_last = false;
		}
		if (err || !meter_follow(meter, value, scene->now_ns, &step))
			continue;
		if (step.to >= step.from)
			meter_add(meter, step.to - step.from, step.ns);
		else
			meter_lose(meter, (struct fault){ HWT_STATUS_NOT_COUNTED,
							  "the count was reset in this span" });
	}
}

static void throttles_read(struct scene *scene UNUSED, void *state, enum hwt_span span,
			   struct hwt_reading *readings)
{
	throttle_vec *throttles = state;

	vec_for_each(throttle, throttles) {
		*readings = column_reading(COLUMN_THROTTLE_COUNT, "thermal_throttle");
		place_set_labels(&throttle->place, &readings->labels);
		meter_read(&throttle->meter, span, readings++);
	}
}

static void throttles_close(void *state)
{
	throttle_vec *throttles = state;

	vec_free(throttles);
	free(throttles);
}

const struct sensor throttle_sensor = { throttles_open, throttles_poll, throttles_read,
					throttles_close };
