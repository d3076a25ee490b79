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

struct cppc_counters {
	uint64_t reference;
	uint64_t delivered;
};

struct cppc_cpu {
	struct kept_file *file;
	struct caveat caveat; /* of the scale */
	double reference_perf;
	double highest_perf; /* 0 if it is unknown */
	double mhz_per_perf;
	double mhz_at_zero;

	struct cppc_counters last;
	uint64_t last_ns; /* 0 before the first good sample */
	bool has_wrapped;
};

/* 0 if it is unknown, as the kernel has it too. */
static double read_constant(const struct freq_context *context, int cpu, const char *name)
{
	int value = 0;

	file_read_int(&value, CPU_FILE("acpi_cppc/%s"), context->machine.sysfs, cpu, name);
	return value > 0 ? value : 0;
}

/* The line through the lowest and the nominal point, or through the origin and the latter. */
static struct caveat read_scale(struct freq_context *context, int number, struct cppc_cpu *cpu)
{
	const double nominal_perf = read_constant(context, number, "nominal_perf");
	const double nominal_mhz = read_constant(context, number, "nominal_freq");
	double lowest_perf = read_constant(context, number, "lowest_perf");
	double lowest_mhz = read_constant(context, number, "lowest_freq");

	if (nominal_perf == 0 || nominal_mhz == 0)
		return (struct caveat){ HWT_STATUS_UNSUPPORTED,
					"the firmware gives no nominal_perf and nominal_freq, so "
					"CPPC's counters cannot be turned into MHz" };
	if (lowest_mhz == 0 || lowest_mhz >= nominal_mhz || lowest_perf == 0 ||
	    lowest_perf >= nominal_perf)
		lowest_perf = lowest_mhz = 0;
	cpu->mhz_per_perf = (nominal_mhz - lowest_mhz) / (nominal_perf - lowest_perf);
	cpu->mhz_at_zero = nominal_mhz - nominal_perf * cpu->mhz_per_perf;
	cpu->highest_perf = read_constant(context, number, "highest_perf");
	cpu->reference_perf = read_constant(context, number, "reference_perf");
	if (cpu->reference_perf == 0)
		cpu->reference_perf = nominal_perf;
	return (struct caveat){ 0 };
}

static bool scan_counter(const char **cursor, const char *name, uint64_t *value)
{
	const size_t length = strlen(name);

	if (strncmp(*cursor, name, length) != 0)
		return false;
	*cursor += length;
	return !number_scan_u64(cursor, 10, value);
}

static int read_feedback(struct kept_file *file, struct cppc_counters *feedback)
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
static struct caveat check_counters(struct freq_context *context, struct kept_file *file)
{
	struct cppc_counters feedback;
	int err = 0;

	for (int tries = 0; tries < 3; tries++) {
		err = read_feedback(file, &feedback);
		if (!err || err == -ENODATA || err == -EBADMSG)
			return (struct caveat){ 0 };
	}
	return freq_file_caveat(context, file, err);
}

static int open_cppc(struct freq_context *context, struct source_handle *handle)
{
	struct cppc_cpu *cpus = handle->state;

	for (size_t i = 0; i < context->cpus.count; i++) {
		cpus[i].file = source_add_file(context, handle, i, "acpi_cppc/feedback_ctrs",
					       "firmware with ACPI CPPC");
		if (!cpus[i].file)
			return -ENOMEM;
	}
	if (handle->refusal.status)
		return 0;
	for (size_t i = 0; i < context->cpus.count; i++) {
		cpus[i].caveat = read_scale(context, context->cpus.items[i].number, &cpus[i]);
		if (i == 0 || handle->refusal.status)
			source_note_cpu(handle, i,
					cpus[i].caveat.status
						? cpus[i].caveat
						: check_counters(context, cpus[i].file));
	}
	return 0;
}

/* A fall is a wrap if the counter fits 32 bits, and has gone less than half round. */
static bool advance(uint64_t from, uint64_t to, uint64_t *step)
{
	*step = to >= from ? to - from : (uint32_t)(to - from);
	return to >= from || (from <= UINT32_MAX && *step <= INT32_MAX);
}

static struct caveat measure(struct cppc_cpu *cpu, struct cppc_counters now, uint64_t now_ns,
			     struct cpu_sample *sample)
{
	const bool wraps =
		now.reference < cpu->last.reference || now.delivered < cpu->last.delivered;
	uint64_t delivered;
	double perf;

	if (!advance(cpu->last.reference, now.reference, &sample->reference) ||
	    !advance(cpu->last.delivered, now.delivered, &delivered))
		return CAVEAT_FELL;
	if (cpu->has_wrapped && now_ns - cpu->last_ns > BLIND_MS * NS_PER_MS)
		return (struct caveat){ HWT_STATUS_NOT_COUNTED,
					"CPPC's 32-bit counters were not read for over a second, "
					"and may have wrapped unseen" };
	if (!sample->reference)
		return (struct caveat){ 0 };
	perf = cpu->reference_perf * (double)delivered / (double)sample->reference;
	if (wraps && cpu->highest_perf > 0 && perf > 2 * cpu->highest_perf)
		return CAVEAT_FELL;
	cpu->has_wrapped |= wraps;
	sample->mhz = cpu->mhz_at_zero + perf * cpu->mhz_per_perf;
	return (struct caveat){ 0 };
}

static void sample_cppc(struct freq_context *context, void *state, struct cpu_sample *samples)
{
	struct cppc_cpu *cpus = state;

	for (size_t i = 0; i < context->cpus.count; i++) {
		struct cppc_cpu *cpu = &cpus[i];
		struct cppc_counters now;
		int err;

		if (!samples[i].caveat.status)
			samples[i].caveat = cpu->caveat;
		if (samples[i].caveat.status)
			continue;
		err = read_feedback(cpu->file, &now);
		if (err) {
			samples[i].caveat = freq_file_caveat(context, cpu->file, err);
			continue;
		}
		if (cpu->last_ns)
			samples[i].gap = measure(cpu, now, context->now_ns, &samples[i]);
		cpu->last = now;
		cpu->last_ns = context->now_ns;
	}
}

const struct freq_source source_cppc = {
	.name = "cppc",
	.method = METHOD_FEEDBACK,
	.wrap_ms = WRAP_MS,
	.cpu_size = sizeof(struct cppc_cpu),
	.open = open_cppc,
	.sample = sample_cppc,
};
