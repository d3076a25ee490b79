/* SPDX-License-Identifier: MIT */
/* The long-term power limit of each RAPL zone that has one. Anyone may read it. */
#include "freq/sensor.h"
#include "freq/sensors/rapl.h"

struct power_cap {
	struct rapl_zone zone;
	struct kept_file *limit;
	struct kept_file *enabled;
};

typedef VEC(struct power_cap) cap_vec;

static int add_cap(struct freq_context *context, cap_vec *caps, const struct rapl_zone *zone)
{
	const struct power_cap cap = {
		*zone,
		zone_add_file(context, zone, "constraint_0_power_limit_uw"),
		kept_files_add(&context->files, "%s/enabled", zone->folder),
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

static bool begins_reading(const cap_vec *caps, const struct power_cap *cap)
{
	return cap == caps->items || !zones_share_readings(&cap[-1].zone, &cap->zone);
}

static int caps_open(struct freq_context *context, void **state)
{
	cap_vec *caps = *state = calloc(1, sizeof(*caps));
	zone_vec zones = { 0 };
	int err = caps ? zones_find(context, &zones) : error_no_memory();
	int count = 0;

	for (size_t i = 0; !err && i < zones.count; i++)
		err = add_cap(context, caps, &zones.items[i]);
	vec_free(&zones);
	if (err)
		return err;
	vec_for_each(cap, caps)
		count += begins_reading(caps, cap);
	return count;
}

static struct hwt_reading read_cap(struct freq_context *context, const struct power_cap *cap)
{
	struct hwt_reading reading = sensor_reading(SENSOR_POWER_CAP, "powercap");
	uint64_t microwatts;
	uint64_t is_enabled;
	const int err = kept_file_read_u64(cap->limit, &microwatts);

	zone_set_labels(&cap->zone, &reading.labels);
	if (err) {
		const struct caveat caveat = freq_file_caveat(context, cap->limit, err);

		reading_degrade(&reading, caveat.status, caveat.reason);
	} else if (!microwatts) {
		reading_degrade(&reading, HWT_STATUS_NOT_COUNTED, "the limit has been lifted");
	} else {
		reading_set_value(&reading, (double)microwatts / 1e6);
		if (!kept_file_read_u64(cap->enabled, &is_enabled) && !is_enabled)
			reading.reason = "this limit is set, but not enabled";
	}
	return reading;
}

static void caps_read(struct freq_context *context, void *state, enum hwt_span span UNUSED,
		      struct hwt_reading *readings)
{
	const cap_vec *caps = state;

	vec_for_each(cap, caps) {
		const struct hwt_reading reading = read_cap(context, cap);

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

const struct sensor power_cap_sensor = {
	.column = SENSOR_POWER_CAP,
	.absence = "no RAPL zone in powercap has a limit",
	.remedy = "on Intel, try 'sudo modprobe intel_rapl_msr'",
	.open = caps_open,
	.read = caps_read,
	.close = caps_close,
};
