/* SPDX-License-Identifier: MIT */
/* Which sensors work here, and why the others do not. */
#include "base/options.h"
#include "freq/sensors/sensors.h"

static const struct kind {
	const struct sensor *sensor;
	enum column column;
	const char *lack;
	const char *remedy;
} kinds[] = {
	{ &energy_sensor, COLUMN_ENERGY, "there is no power PMU and no RAPL zone in powercap",
	  "on x86, try 'sudo modprobe -a rapl intel_rapl_msr'" },
	{ &power_cap_sensor, COLUMN_POWER_CAP, "no RAPL zone in powercap has a limit",
	  "on Intel, try 'sudo modprobe intel_rapl_msr'" },
	{ &temperature_sensor, COLUMN_TEMPERATURE, "hwmon has neither coretemp nor k10temp",
	  "try 'sudo modprobe coretemp' on Intel, or k10temp on AMD" },
	{ &throttle_sensor, COLUMN_THROTTLE_COUNT, "no CPU has a thermal_throttle folder",
	  "only Intel's have one" },
	{ &mesh_sensor, COLUMN_MESH_MHZ, "there is no Arm CMN mesh",
	  "on an Arm server, try 'sudo modprobe arm-cmn'" },
};

static struct fault explain_lack(struct scene *scene, const struct kind *kind)
{
	const bool is_guest = !scene->has_own_sysfs && machine_hypervisor(&scene->machine);

	return scene_fault(scene, HWT_STATUS_UNSUPPORTED, "%s; %s", kind->lack,
			   is_guest ? "a virtual machine is seldom shown any" : kind->remedy);
}

/* No time has passed, so a reading that is merely not counted yet is a good sign. */
static struct fault judge(struct scene *scene, const struct hwt_reading *readings, int count)
{
	for (int i = 0; i < count; i++) {
		if (reading_has_value(&readings[i]) || readings[i].status == HWT_STATUS_NOT_COUNTED)
			return (struct fault){ 0 };
	}
	return scene_fault(scene, readings->status, "%s", readings->reason);
}

static int try_sensor(struct scene *scene, const struct kind *kind, struct fault *verdict)
{
	void *state = NULL;
	const int count = kind->sensor->open(scene, &state);
	struct hwt_reading *readings = count > 0 ? calloc((size_t)count, sizeof(*readings)) : NULL;
	const int err = count && !readings ? error_no_memory() : 0;

	if (readings) {
		scene_advance(scene);
		kind->sensor->poll(scene, state);
		kind->sensor->read(scene, state, HWT_SPAN_TOTAL, readings);
	}
	*verdict = readings ? judge(scene, readings, count) : explain_lack(scene, kind);
	free(readings);
	if (state)
		kind->sensor->close(state);
	return err;
}

int sensors_survey(const struct hwt_freq_options *options,
		   void (*tell)(void *data, const char *name, enum hwt_status status,
				const char *reason),
		   void *data)
{
	struct hwt_freq_options ours;
	struct scene scene;
	int err = options_copy(&ours, sizeof(ours), options);

	if (!err)
		err = scene_init(&scene, &ours);
	if (err)
		return err;
	for (size_t i = 0; !err && i < ARRAY_SIZE(kinds); i++) {
		struct fault verdict;

		err = try_sensor(&scene, &kinds[i], &verdict);
		if (!err)
			tell(data, column_reading(kinds[i].column, NULL).name, verdict.status,
			     verdict.reason);
	}
	scene_release(&scene);
	return err;
}
