/* SPDX-License-Identifier: MIT */
/* How often each core and package was throttled for its heat. */
#include "freq/sensor.h"
#include "freq/sensors/places.h"
#include "freq/sensors/total.h"
#include "kernel/files.h"

#define COUNT_FILE "%s/devices/system/cpu/cpu%d/thermal_throttle/%s_throttle_count"

struct throttle {
	struct cpu_place place;
	struct kept_file *file;
	struct sensor_total total;
};

typedef VEC(struct throttle) throttle_vec;

/* Each sibling repeats the count, so it is read from the first that has the file. */
static int add_throttle(struct freq_context *context, throttle_vec *throttles, int cpu,
			struct cpu_place place)
{
	const char *scope = place.core == PLACE_WHOLE ? "package" : "core";
	struct throttle throttle = { .place = place };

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

static int compare_throttles(const void *a, const void *b)
{
	return place_compare(&((const struct throttle *)a)->place,
			     &((const struct throttle *)b)->place);
}

static int throttles_open(struct freq_context *context, void **state)
{
	throttle_vec *throttles = *state = calloc(1, sizeof(*throttles));
	place_vec dies = { 0 };
	int err = throttles ? places_list_dies(context, &dies) : error_no_memory();
	const bool has_dies = places_share_a_package(&dies);

	vec_free(&dies);
	for (size_t i = 0; !err && i < context->cpus.count; i++) {
		const struct freq_cpu *cpu = &context->cpus.items[i];
		struct cpu_place place = cpu->place;

		if (!has_dies)
			place.die = PLACE_WHOLE;
		if (!(context->flags & HWT_FREQ_NO_CPUS))
			err = add_throttle(context, throttles, cpu->number, place);
		place.die = place.core = PLACE_WHOLE;
		if (!err)
			err = add_throttle(context, throttles, cpu->number, place);
	}
	if (err)
		return err;
	vec_sort(throttles, compare_throttles);
	return (int)throttles->count;
}

static void throttles_poll(struct freq_context *context, void *state)
{
	throttle_vec *throttles = state;

	vec_for_each(throttle, throttles) {
		struct sensor_total *total = &throttle->total;
		struct sensor_step step;
		uint64_t value;
		const int err = kept_file_read_u64(throttle->file, &value);

		if (err)
			total->outage = freq_file_caveat(context, throttle->file, err);
		/* The count is per CPU, so an offline CPU misses its siblings' events. */
		if (err && total->outage.status == HWT_STATUS_GONE) {
			total->outage = CAVEAT_OFFLINE;
			total->has_last = false;
		}
		if (err || !sensor_total_step(total, value, context->now_ns, &step))
			continue;
		if (step.to >= step.from)
			sensor_total_add(total, step.to - step.from, step.ns);
		else
			sensor_total_note_loss(
				total, (struct caveat){ HWT_STATUS_NOT_COUNTED,
							"the count was reset in this span" });
	}
}

static void throttles_read(struct freq_context *context UNUSED, void *state, enum hwt_span span,
			   struct hwt_reading *readings)
{
	throttle_vec *throttles = state;

	vec_for_each(throttle, throttles) {
		*readings = sensor_reading(SENSOR_THROTTLE_COUNT, "thermal_throttle");
		place_set_labels(&throttle->place, &readings->labels);
		sensor_total_read(&throttle->total, span, readings++);
	}
}

static void throttles_close(void *state)
{
	throttle_vec *throttles = state;

	vec_free(throttles);
	free(throttles);
}

const struct sensor throttle_sensor = {
	.column = SENSOR_THROTTLE_COUNT,
	.absence = "no CPU has a thermal_throttle folder",
	.remedy = "only Intel's have one",
	.open = throttles_open,
	.poll = throttles_poll,
	.read = throttles_read,
	.close = throttles_close,
};
