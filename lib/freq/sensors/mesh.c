/* SPDX-License-Identifier: MIT */
/* The clock of each Arm CMN mesh: its cycles over the time for which they were counted. */
#include "freq/sensors/meter.h"
#include "freq/sensors/sensors.h"
#include "freq/sensors/uncore.h"

struct meshes {
	struct uncore uncore;
	struct meter *meters; /* one for each event */
	bool clock_may_stop;
};

static int find_meshes(struct scene *scene, struct uncore *uncore)
{
	pmu_vec pmus = { 0 };
	int err = pmu_match(&scene->machine, "arm_cmn", &pmus);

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

static int meshes_open(struct scene *scene, void **state)
{
	struct meshes *meshes = *state = calloc(1, sizeof(*meshes));
	int err = meshes ? find_meshes(scene, &meshes->uncore) : error_no_memory();

	if (err || !meshes->uncore.list.count)
		return err;
	meshes->meters = calloc(meshes->uncore.list.count, sizeof(*meshes->meters));
	if (!meshes->meters)
		return error_no_memory();
	meshes->clock_may_stop = !machine_has_linux(&scene->machine, "6.12");
	err = uncore_open(&meshes->uncore, scene);
	return err ? err : (int)meshes->uncore.list.count;
}

static void meshes_poll(struct scene *scene, void *state)
{
	struct meshes *meshes = state;

	uncore_sample(&meshes->uncore);
	for (size_t i = 0; i < meshes->uncore.list.count; i++) {
		const struct uncore_event *event = &meshes->uncore.list.items[i];
		struct meter *meter = &meshes->meters[i];

		if (!uncore_event_has_count(event, meter))
			continue;
		if (scene->was_suspended)
			meter_lose(meter, FAULT_SUSPENDED);
		else
			meter_add(meter, event->count.raw, event->count.running_ns);
	}
}

static void meshes_read(struct scene *scene UNUSED, void *state, enum hwt_span span,
			struct hwt_reading *readings)
{
	struct meshes *meshes = state;

	for (size_t i = 0; i < meshes->uncore.list.count; i++) {
		struct hwt_reading *reading = &readings[i];
		uint64_t ns;

		*reading = column_reading(COLUMN_MESH_MHZ, "perf-cmn");
		labels_set_text(&reading->labels, HWT_LABEL_PMU,
				meshes->uncore.list.items[i].pmu->name);
		ns = meter_read(&meshes->meters[i], span, reading);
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
	free(meshes->meters);
	free(meshes);
}

const struct sensor mesh_sensor = { meshes_open, meshes_poll, meshes_read, meshes_close };
