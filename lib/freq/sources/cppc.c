/* SPDX-License-Identifier: MIT */
/* ACPI's feedback counters: delivered against reference performance, on the firmware's scale. */
#include <string.h>

#include "base/number.h"
#include "freq/source.h"
#include "kernel/files.h"

enum {
	/* A 32-bit counter goes less than half round in this time, up to 7 GHz. */
	WRAP_MS = 300,
	/* And in this time it may go all the way round, unseen. */
	BLIND_MS = 1000,
};

struct feedback {
	uint64_t reference;
	uint64_t delivered;
};

struct cppc_cpu {
	struct kept_file *file;
	struct fault fault; /* of the scale */
	double reference_perf;
	double highest_perf; /* 0 if it is unknown */
	double mhz_per_perf;
	double mhz_at_zero;

	struct feedback last;
	uint64_t last_ns; /* 0 before the first good sample */
	bool has_wrapped;
};

/* 0 if it is unknown, as the kernel has it too. */
static double read_constant(const struct scene *scene, int cpu, const char *name)
{
	int value = 0;

	file_read_int(&value, CPU_FILE("acpi_cppc/%s"), scene->machine.sysfs, cpu, name);
	return value > 0 ? value : 0;
}

/* The line through the lowest and the nominal point, or through the origin and the latter. */
static struct fault read_scale(struct scene *scene, int number, struct cppc_cpu *cpu)
{
	const double nominal_perf = read_constant(scene, number, "nominal_perf");
	const double nominal_mhz = read_constant(scene, number, "nominal_freq");
	double lowest_perf = read_constant(scene, number, "lowest_perf");
	double lowest_mhz = read_constant(scene, number, "lowest_freq");

	if (nominal_perf == 0 || nominal_mhz == 0)
		return (struct fault){ HWT_STATUS_UNSUPPORTED,
				       "the firmware gives no nominal_perf and nominal_freq, so "
				       "CPPC's counters cannot be turned into MHz" };
	if (lowest_mhz == 0 || lowest_mhz >= nominal_mhz || lowest_perf == 0 ||
	    lowest_perf >= nominal_perf)
		lowest_perf = lowest_mhz = 0;
	cpu->mhz_per_perf = (nominal_mhz - lowest_mhz) / (nominal_perf - lowest_perf);
	cpu->mhz_at_zero = nominal_mhz - nominal_perf * cpu->mhz_per_perf;
	cpu->highest_perf = read_constant(scene, number, "highest_perf");
	cpu->reference_perf = read_constant(scene, number, "reference_perf");
	if (cpu->reference_perf == 0)
		cpu->reference_perf = nominal_perf;
	return (struct fault){ 0 };
}

static bool scan_counter(const char **cursor, const char *name, uint64_t *value)
{
	const size_t length = strlen(name);

	if (strncmp(*cursor, name, length) != 0)
		return false;
	*cursor += length;
	return !number_scan_u64(cursor, 10, value);
}

static int read_feedback(struct kept_file *file, struct feedback *feedback)
{
	char line[128];
	const char *cursor = line;
	const int err = kept_file_read(file, line, sizeof(line));

	if (err)
		return err;
	if (!scan_counter(&cursor, "ref:", &feedback->reference) ||
	    !scan_counter(&cursor, " del:", &feedback->delivered) || *cursor)
		return -EBADMSG;
	return 0;
}

/* Some firmware has the files but no counters behind them. Any read may fail now and then. */
static struct fault check_counters(struct scene *scene, struct kept_file *file)
{
	struct feedback feedback;
	int err = 0;

	for (int tries = 0; tries < 3; tries++) {
		err = read_feedback(file, &feedback);
		if (!err || err == -ENODATA || err == -EBADMSG)
			return (struct fault){ 0 };
	}
	return scene_file_fault(scene, file, err);
}

static int open_cppc(struct scene *scene, struct tap *tap)
{
	struct cppc_cpu *cpus =
		arena_alloc(&scene->machine.arena, scene->cpus.count * sizeof(*cpus));

	if (!cpus)
		return -ENOMEM;
	tap->state = cpus;
	for (size_t i = 0; i < scene->cpus.count; i++) {
		cpus[i].file = kept_files_add(&scene->files, CPU_FILE("acpi_cppc/feedback_ctrs"),
					      scene->machine.sysfs, scene->cpus.items[i].number);
		if (!cpus[i].file)
			return -ENOMEM;
		tap_note_file(scene, tap, i, cpus[i].file, "firmware with ACPI CPPC");
	}
	if (tap->refusal.status)
		return 0;
	for (size_t i = 0; i < scene->cpus.count; i++) {
		cpus[i].fault = read_scale(scene, scene->cpus.items[i].number, &cpus[i]);
		if (i == 0 || tap->refusal.status)
			tap_note_cpu(tap, i,
				     cpus[i].fault.status ? cpus[i].fault
							  : check_counters(scene, cpus[i].file));
	}
	return 0;
}

/* A fall is a wrap if the counter fits 32 bits, and has gone less than half round. */
static bool advance(uint64_t from, uint64_t to, uint64_t *step)
{
	*step = to >= from ? to - from : (uint32_t)(to - from);
	return to >= from || (from <= UINT32_MAX && *step <= INT32_MAX);
}

static struct fault measure(struct cppc_cpu *cpu, struct feedback now, uint64_t now_ns,
			    struct sample *sample)
{
	const bool wraps =
		now.reference < cpu->last.reference || now.delivered < cpu->last.delivered;
	uint64_t delivered;
	double perf;

	if (!advance(cpu->last.reference, now.reference, &sample->reference) ||
	    !advance(cpu->last.delivered, now.delivered, &delivered))
		return FAULT_FELL;
	if (cpu->has_wrapped && now_ns - cpu->last_ns > BLIND_MS * NS_PER_MS)
		return (struct fault){ HWT_STATUS_NOT_COUNTED,
				       "CPPC's 32-bit counters were not read for over a second, "
				       "and may have wrapped unseen" };
	if (!sample->reference)
		return (struct fault){ 0 };
	perf = cpu->reference_perf * (double)delivered / (double)sample->reference;
	if (wraps && cpu->highest_perf > 0 && perf > 2 * cpu->highest_perf)
		return FAULT_FELL;
	cpu->has_wrapped |= wraps;
	sample->mhz = cpu->mhz_at_zero + perf * cpu->mhz_per_perf;
	return (struct fault){ 0 };
}

static void sample_cppc(struct scene *scene, void *state, struct sample *samples)
{
	struct cppc_cpu *cpus = state;

	for (size_t i = 0; i < scene->cpus.count; i++) {
		struct cppc_cpu *cpu = &cpus[i];
		struct feedback now;
		int err;

		if (!samples[i].fault.status)
			samples[i].fault = cpu->fault;
		if (samples[i].fault.status)
			continue;
		err = read_feedback(cpu->file, &now);
		if (err) {
			samples[i].fault = scene_file_fault(scene, cpu->file, err);
			continue;
		}
		if (cpu->last_ns)
			samples[i].gap = measure(cpu, now, scene->now_ns, &samples[i]);
		cpu->last = now;
		cpu->last_ns = scene->now_ns;
	}
}

const struct source source_cppc = {
	.name = "cppc",
	.method = METHOD_FEEDBACK,
	.wrap_ms = WRAP_MS,
	.open = open_cppc,
	.sample = sample_cppc,
};
