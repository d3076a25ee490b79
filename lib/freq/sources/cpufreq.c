/* SPDX-License-Identifier: MIT */
/* What the cpufreq driver says that each CPU's clock is, in kHz. */
#include "freq/source.h"
#include "kernel/files.h"

struct cpufreq_cpu {
	struct kept_file *average; /* measured over the last tick; NULL before Linux 6.15 */
	struct kept_file *current; /* on some machines, only what the governor asked for */
};

static int open_cpufreq(struct freq_context *context, struct source_handle *handle)
{
	static const char average[] = "cpufreq/cpuinfo_avg_freq";
	struct cpufreq_cpu *cpus = handle->state;

	for (size_t i = 0; i < context->cpus.count; i++) {
		cpus[i].current =
			source_add_file(context, handle, i, "cpufreq/scaling_cur_freq",
					"a cpufreq driver, which most virtual machines lack");
		if (!cpus[i].current)
			return -ENOMEM;
		if (!file_exists(CPU_FILE("%s"), context->machine.sysfs,
				 context->cpus.items[i].number, average))
			continue;
		cpus[i].average = source_add_file(context, handle, i, average, NULL);
		if (!cpus[i].average)
			return -ENOMEM;
	}
	return 0;
}

static int read_mhz(struct kept_file *file, double *mhz)
{
	uint64_t khz;
	const int err = kept_file_read_u64(file, &khz);

	if (err)
		return err;
	*mhz = (double)khz / 1000;
	return khz && *mhz <= MOST_MHZ ? 0 : -EBADMSG;
}

static void sample_cpufreq(struct freq_context *context, void *state, struct cpu_sample *samples)
{
	const struct cpufreq_cpu *cpus = state;

	for (size_t i = 0; i < context->cpus.count; i++) {
		int err;

		if (samples[i].caveat.status)
			continue;
		/* An idle CPU has no average. */
		if (cpus[i].average && !read_mhz(cpus[i].average, &samples[i].mhz))
			continue;
		err = read_mhz(cpus[i].current, &samples[i].mhz);
		if (err)
			samples[i].caveat = freq_file_caveat(context, cpus[i].current, err);
	}
}

const struct freq_source source_cpufreq = {
	.name = "cpufreq",
	.method = METHOD_SPOT,
	.cpu_size = sizeof(struct cpufreq_cpu),
	.open = open_cpufreq,
	.sample = sample_cpufreq,
};
