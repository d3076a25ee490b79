/* SPDX-License-Identifier: MIT */
/* The clock of each Arm CMN mesh: its cycles over the time for which they were counted. */
#include "freq/sensor.h"
#include "freq/sensors/total.h"
#include "freq/sensors/uncore.h"

struct meshes {
	struct uncore_counters uncore;
	struct sensor_total *totals; /* one for each event */
	bool clock_may_stop;
};

static int find_meshes(struct freq_context *context, struct uncore_counters *uncore)
{
	pmu_vec pmus = { 0 };
	int err = pmu_match(&context->machine, "arm_cmn", &pmus);

	for (size_t i = 0; err != -ENOMEM && i < pmus.count; i++) {
		const struct pmu *pmu = pmus.items[i];
		const struct pmu_alias *alias;

		err = pmu_find_alias(pmu, "dtc_cycles", &alias);
		if (!err && alias && pmu->cpus.cpus.count)
			err = uncore_add(uncore, pmu, alias, pmu->cpus.cpus.items[0]);
	}
	vec_free(&pmus);
	return err == -ENOMEM ? err : 0;
}

static int meshes_open(struct freq_context *context, void **state)
{
	struct meshes *meshes = *state = calloc(1, sizeof(*meshes));
	int err = meshes ? find_meshes(context, &meshes->uncore) : error_no_memory();

	if (err || !meshes->uncore.list.count)
		return err;
	meshes->totals = calloc(meshes->uncore.list.count, sizeof(*meshes->totals));
	if (!meshes->totals)
		return error_no_memory();
	meshes->clock_may_stop = !machine_has_linux(&context->machine, "6.12");
	err = uncore_open(&meshes->uncore, context);
	return err ? err : (int)meshes->uncore.list.count;
}

static void meshes_poll(struct freq_context *context, void *state)
{
	struct meshes *meshes = state;

	uncore_sample(&meshes->uncore);
	for (size_t i = 0; i < meshes->uncore.list.count; i++) {
		const struct uncore_event *event = &meshes->uncore.list.items[i];
		struct sensor_total *total = &meshes->totals[i];

		if (!uncore_event_has_count(event, total))
			continue;
		if (context->was_suspended)
			sensor_total_note_loss(total, CAVEAT_SUSPENDED);
		else
			sensor_total_add(total, event->count.raw, event->count.running_ns);
	}
}

static void meshes_read(struct freq_context *context UNUSED, void *state, enum hwt_span span,
			struct hwt_reading *readings)
{
	struct meshes *meshes = state;

	for (size_t i = 0; i < meshes->uncore.list.count; i++) {
		struct hwt_reading *reading = &readings[i];
		uint64_t ns;

		*reading = sensor_reading(SENSOR_MESH_MHZ, "perf-cmn");
		labels_set_text(&reading->labels, HWT_LABEL_PMU,
				meshes->uncore.list.items[i].pmu->name);
		ns = sensor_total_read(&meshes->totals[i], span, reading);
		if (!reading_has_value(reading))
			continue;
		if (!ns) {
			reading_degrade(reading, HWT_STATUS_NOT_COUNTED,
					"no time passed in this span");
			continue;
		}
		reading_set_value(reading, reading->value * (double)NS_PER_US / (double)ns);
		if (meshes->clock_may_stop && !reading->reason)
			reading->reason = "before Linux 6.12 the clock of an idle mesh can be "
					  "gated, so this is a lower bound";
	}
}

static void meshes_close(void *state)
{
	struct meshes *meshes = state;

	uncore_close(&meshes->uncore);
	free(meshes->totals);
	free(meshes);
}

const struct sensor mesh_sensor = {
	.column = SENSOR_MESH_MHZ,
	.absence = "there is no Arm CMN mesh",
	.remedy = "on an Arm server, try 'sudo modprobe arm-cmn'",
	.open = meshes_open,
	.poll = meshes_poll,
	.read = meshes_read,
	.close = meshes_close,
};
