/* SPDX-License-Identifier: MIT */
#include "freq/sensor.h"

#include "base/options.h"

extern const struct sensor energy_sensor, power_cap_sensor, temperature_sensor, throttle_sensor,
	mesh_sensor;

const struct sensor *const sensors[] = {
	&energy_sensor,	  &power_cap_sensor, &temperature_sensor,
	&throttle_sensor, &mesh_sensor,	     NULL,
};

static struct caveat explain_absence(struct freq_context *context, const struct sensor *sensor)
{
	const bool is_guest = !context->has_own_sysfs && machine_hypervisor(&context->machine);

	return machine_caveat(&context->machine, HWT_STATUS_UNSUPPORTED, "%s; %s", sensor->absence,
			      is_guest ? "a virtual machine is seldom shown any" : sensor->remedy);
}

/* No time has passed, so a reading that is merely not counted yet is a good sign. */
static struct caveat check_readings(struct freq_context *context,
				    const struct hwt_reading *readings, int count)
{
	for (int i = 0; i < count; i++) {
		if (reading_has_value(&readings[i]) || readings[i].status == HWT_STATUS_NOT_COUNTED)
			return (struct caveat){ 0 };
	}
	return machine_caveat(&context->machine, readings->status, "%s", readings->reason);
}

static int try_sensor(struct freq_context *context, const struct sensor *sensor,
		      struct caveat *outcome)
{
	void *state = NULL;
	const int count = sensor->open(context, &state);
	struct hwt_reading *readings = count > 0 ? calloc((size_t)count, sizeof(*readings)) : NULL;
	const int err = count && !readings ? error_no_memory() : 0;

	if (readings) {
		freq_context_advance(context);
		if (sensor->poll)
			sensor->poll(context, state);
		sensor->read(context, state, HWT_SPAN_TOTAL, readings);
	}
	*outcome = readings ? check_readings(context, readings, count)
			    : explain_absence(context, sensor);
	free(readings);
	if (state)
		sensor->close(state);
	return err;
}

int sensors_survey(const struct hwt_freq_options *options,
		   void (*report)(void *data, const char *name, enum hwt_status status,
				  const char *reason),
		   void *data)
{
	struct hwt_freq_options ours;
	struct freq_context context;
	int err = options_copy(&ours, sizeof(ours), options);

	if (!err)
		err = freq_context_init(&context, &ours);
	if (err)
		return err;
	for (size_t i = 0; !err && sensors[i]; i++) {
		struct caveat outcome;

		err = try_sensor(&context, sensors[i], &outcome);
		if (!err)
			report(data, sensor_reading(sensors[i]->column, NULL).name, outcome.status,
			       outcome.reason);
	}
	freq_context_release(&context);
	return err;
}
