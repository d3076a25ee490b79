/* SPDX-License-Identifier: MIT */
/* The clock of each Arm CMN mesh: its cycles over the time for which they were counted. */
#include "freq/sensor.h"

static int find_meshes(struct freq_context *context, struct open_sensor *open)
{
	pmu_vec pmus = { 0 };
	int err = pmu_match(&context->machine, "arm_cmn", &pmus);

	for (size_t i = 0; err != -ENOMEM && i < pmus.count; i++) {
		struct sensor_channel mesh = { "perf-cmn", .pmu = pmus.items[i] };

		err = pmu_find_alias(mesh.pmu, "dtc_cycles", &mesh.alias);
		if (err || !mesh.alias || !mesh.pmu->cpus.cpus.count)
			continue;
		mesh.cpu = mesh.pmu->cpus.cpus.items[0];
		if (!machine_has_linux(&context->machine, "6.12"))
			mesh.note = "before Linux 6.12 the clock of an idle mesh can be gated, so "
				    "this is a lower bound";
		err = vec_push(&open->channels, mesh);
	}
	vec_free(&pmus);
	return err == -ENOMEM ? err : sensor_open_events(open, context);
}

static void poll_mesh(struct freq_context *context, struct sensor_channel *mesh)
{
	if (context->was_suspended)
		sensor_total_note_loss(&mesh->total, CAVEAT_SUSPENDED);
	else
		sensor_total_add(&mesh->total, mesh->count.raw, mesh->count.running_ns);
}

static void read_mesh(struct freq_context *context UNUSED, struct sensor_channel *mesh,
		      enum hwt_span span, struct hwt_reading *reading)
{
	const uint64_t ns = sensor_total_read(&mesh->total, span, reading);

	if (!reading_has_value(reading))
		return;
	if (!ns) {
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, "no time passed in this span");
		return;
	}
	reading_set_value(reading, reading->value * (double)NS_PER_US / (double)ns);
	reading->reason = reading->reason ?: mesh->note;
}

const struct sensor mesh_sensor = {
	.column = SENSOR_MESH_MHZ,
	.absence = "there is no Arm CMN mesh",
	.remedy = "on an Arm server, try 'sudo modprobe arm-cmn'",
	.find = find_meshes,
	.poll = poll_mesh,
	.read = read_mesh,
};
