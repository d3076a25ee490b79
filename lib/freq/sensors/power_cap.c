/* SPDX-License-Identifier: MIT */
/* The long-term power limit of each RAPL zone that has one. Anyone may read it. */
#include "freq/sensors/sensors.h"
#include "freq/sensors/zone.h"

struct cap {
	struct zone zone;
	struct kept_file *limit;
	struct kept_file *enabled;
};

typedef VEC(struct cap) cap_vec;

static int add_cap(struct scene *scene, cap_vec *caps, const struct zone *zone)
{
	const struct cap cap = {
		*zone,
		zone_add_file(scene, zone, "constraint_0_power_limit_uw"),
		kept_files_add(&scene->files, "%s/enabled", zone->folder),
	};
	uint64_t microwatts;
	int err;

	if (!cap.limit || !cap.enabled)
		return -ENOMEM;
	err = kept_file_read_u64(cap.limit, &microwatts);
	if (err != -ENOENT && (err || microwatts))
		return vec_push(caps, cap);
	kept_file_close(cap.limit);
	return 0;
}

static bool begins_reading(const cap_vec *caps, const struct cap *cap)
{
	return cap == caps->items || !zones_share_readings(&cap[-1].zone, &cap->zone);
}

static int caps_open(struct scene *scene, void **state)
{
	cap_vec *caps = *state = calloc(1, sizeof(*caps));
	zone_vec zones = { 0 };
	int err = caps ? zones_find(scene, &zones) : error_no_memory();
	int count = 0;

	for (size_t i = 0; !err && i < zones.count; i++)
		err = add_cap(scene, caps, &zones.items[i]);
	vec_free(&zones);
	if (err)
		return err;
	vec_for_each(cap, caps)
		count += begins_reading(caps, cap);
	return count;
}

static void caps_poll(struct scene *scene UNUSED, void *state UNUSED)
{
}

static struct hwt_reading read_cap(struct scene *scene, const struct cap *cap)
{
	struct hwt_reading reading = column_reading(COLUMN_POWER_CAP, "powercap");
	uint64_t microwatts;
	uint64_t is_enabled;
	const int err = kept_file_read_u64(cap->limit, &microwatts);

	zone_set_labels(&cap->zone, &reading.labels);
	if (err) {
		const struct fault fault = scene_file_fault(scene, cap->limit, err);

		reading_degrade(&reading, fault.status, fault.reason);
	} else if (!microwatts) {
		reading_degrade(&reading, HWT_STATUS_NOT_COUNTED, "the limit has been lifted");
	} else {
		reading_set_value(&reading, (double)microwatts / 1e6);
		if (!kept_file_read_u64(cap->enabled, &is_enabled) && !is_enabled)
			reading.reason = "this limit is set, but not enabled";
	}
	return reading;
}

static void caps_read(struct scene *scene, void *state, enum hwt_span span UNUSED,
		      struct hwt_reading *readings)
{
	const cap_vec *caps = state;

	vec_for_each(cap, caps) {
		const struct hwt_reading reading = read_cap(scene, cap);

		if (begins_reading(caps, cap))
			*readings++ = reading;
		else
			reading_add(&readings[-1], &reading);
	}
}

static void caps_close(void *state)
{
	cap_vec *caps = state;

	vec_free(caps);
	free(caps);
}

const struct sensor power_cap_sensor = { caps_open, caps_poll, caps_read, caps_close };
