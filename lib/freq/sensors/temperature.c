/* SPDX-License-Identifier: MIT */
/* The temperature of each core and package, at the end of the span. */
#include "freq/sensors/hwmon.h"
#include "freq/sensors/sensors.h"

/* Liquid helium, and more than any chip survives. */
enum {
	COLDEST_MILLIDEGREES = -270000,
	HOTTEST_MILLIDEGREES = 250000,
};

static int temperatures_open(struct scene *scene, void **state)
{
	thermometer_vec *thermometers = *state = calloc(1, sizeof(*thermometers));
	const int err = thermometers ? hwmon_find(scene, thermometers) : error_no_memory();

	return err ? err : (int)thermometers->count;
}

static void temperatures_poll(struct scene *scene UNUSED, void *state UNUSED)
{
}

static void temperatures_read(struct scene *scene, void *state, enum hwt_span span UNUSED,
			      struct hwt_reading *readings)
{
	const thermometer_vec *thermometers = state;

	vec_for_each(thermometer, thermometers) {
		struct hwt_reading *reading = readings++;
		int64_t value;
		int err = kept_file_read_i64(thermometer->file, &value);

		*reading = column_reading(COLUMN_TEMPERATURE, thermometer->driver);
		place_set_labels(&thermometer->place, &reading->labels);
		if (!err && (value < COLDEST_MILLIDEGREES || value > HOTTEST_MILLIDEGREES))
			err = -EBADMSG;
		if (err) {
			const struct fault fault = scene_file_fault(scene, thermometer->file, err);

			reading_degrade(reading, fault.status, fault.reason);
		} else {
			reading_set_value(reading, (double)value / 1000);
		}
	}
}

static void temperatures_close(void *state)
{
	thermometer_vec *thermometers = state;

	vec_free(thermometers);
	free(thermometers);
}

const struct sensor temperature_sensor = { temperatures_open, temperatures_poll, temperatures_read,
					   temperatures_close };
