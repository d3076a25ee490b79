/* SPDX-License-Identifier: MIT */
/* The two sources that count a group of perf events on each CPU: perf-msr and cycles. */
#include "freq/source.h"

/* The members of a group. A source has the first one, two or three. */
enum {
	ACTUAL,
	REFERENCE,
	TSC,
	MOST_MEMBERS
};

enum {
	/* A multiplexed group may wait this long for its turn before a sample is called missing. */
	LONGEST_WAIT_MS = 50,
};

struct cpu_counts {
	const struct hwt_reading *members[MOST_MEMBERS]; /* in the last frame */
	uint64_t counts[MOST_MEMBERS]; /* since the open, scaled */
	uint64_t enabled_ns; /* that they cover */
	uint64_t waiting_ns; /* enabled since then, without a counter */
};

struct perf_source {
	struct freq_counters perf;
	struct tsc tsc; /* if it is not a member */
	struct cpu_counts cpus[];
};

/* With this last event the open succeeds even if the group is refused, and the readings say why. */
#define ALWAYS_COUNTED ",duration_time"

static size_t member_count(const struct perf_source *source)
{
	return hwt_events_size(source->perf.events) - 1;
}

/* Reads an interval, and finds each CPU's readings. Those of one event are in the CPUs' order. */
static int read_members(const struct freq_context *context, struct perf_source *source)
{
	static const struct hwt_reading absent = { .status = HWT_STATUS_UNSUPPORTED,
						   .reason = "no PMU counts this on the CPU" };
	const struct hwt_frame *frame;
	const int err = hwt_counters_read(source->perf.counters, HWT_SPAN_INTERVAL, &frame);
	size_t next = 0;

	for (size_t member = 0; !err && member < member_count(source); member++) {
		for (size_t i = 0; i < context->cpus.count; i++) {
			const struct hwt_reading *reading = hwt_frame_reading(frame, next);
			const bool is_its = reading && reading->index == member &&
					    labels_have(&reading->labels, HWT_LABEL_CPU) &&
					    reading->labels.values[HWT_LABEL_CPU].number ==
						    context->cpus.items[i].number;

			source->cpus[i].members[member] = is_its ? reading : &absent;
			next += is_its;
		}
		while (next < frame->readings.count && frame->readings.items[next].index == member)
			next++;
	}
	return err;
}

/* Each step is scaled alone, since the share of the time that a group runs keeps changing. */
static void add_step(struct cpu_counts *cpu, size_t count, struct cpu_sample *sample)
{
	const struct count *leader = &cpu->members[ACTUAL]->count;
	const uint64_t enabled_ns = cpu->waiting_ns + leader->enabled_ns;

	cpu->waiting_ns = enabled_ns;
	if (!leader->running_ns && enabled_ns < LONGEST_WAIT_MS * NS_PER_MS)
		return;
	cpu->waiting_ns = 0;
	cpu->enabled_ns += enabled_ns;
	sample->is_scaled = leader->running_ns < enabled_ns;
	for (size_t i = 0; i < count; i++) {
		const struct count *step = &cpu->members[i]->count;

		if (!step->running_ns)
			sample->gap = (struct caveat){
				HWT_STATUS_NOT_COUNTED,
				"other events held all the counters during this span"
			};
		else if (sample->is_scaled)
			cpu->counts[i] += (uint64_t)((double)step->raw * (double)enabled_ns /
						     (double)step->running_ns);
		else
			cpu->counts[i] += step->raw;
	}
}

static void sample_counters(struct freq_context *context, void *state, struct cpu_sample *samples)
{
	struct perf_source *source = state;
	const size_t count = member_count(source);
	const int err = read_members(context, source);

	for (size_t i = 0; i < context->cpus.count; i++) {
		struct cpu_counts *cpu = &source->cpus[i];
		struct cpu_sample *sample = &samples[i];

		if (err && !sample->caveat.status)
			sample->caveat = freq_error_caveat(context, err);
		for (size_t j = 0; !sample->caveat.status && j < count; j++) {
			const struct hwt_reading *member = cpu->members[j];

			if (member->status == HWT_STATUS_GONE)
				sample->gap = CAVEAT_OFFLINE;
			else if (!member->has_count)
				sample->caveat = machine_caveat(&context->machine, member->status,
								"%s", member->reason);
		}
		if (!sample->caveat.status && !sample->gap.status)
			add_step(cpu, count, sample);
		sample->time_ns = cpu->enabled_ns;
		sample->actual = cpu->counts[ACTUAL];
		sample->reference = cpu->counts[REFERENCE];
		sample->tsc =
			count == TSC ? (uint64_t)((double)cpu->enabled_ns / source->tsc.ns_per_tick)
				     : cpu->counts[TSC];
	}
}

static void close_counters(void *state)
{
	freq_close_counters(&((struct perf_source *)state)->perf);
}

/* Leaves the handle with a refusal, unless each event of @group is counted on some CPU. */
static int open_counters(struct freq_context *context, struct source_handle *handle,
			 const char *group)
{
	struct perf_source *source = handle->state;
	struct cpuset cpus = { 0 };
	int err = 0;

	close_counters(source);
	for (size_t i = 0; !err && i < context->cpus.count; i++)
		err = cpuset_add(&cpus, context->cpus.items[i].number);
	if (!err)
		err = freq_open_counters(context, group, &cpus, &source->perf)
			      ?: read_members(context, source);
	cpuset_free(&cpus);
	handle->refusal = err ? freq_error_caveat(context, err) : (struct caveat){ 0 };
	for (size_t member = 0; !err && member < member_count(source); member++) {
		const struct hwt_reading *first = source->cpus[0].members[member];
		bool is_counted = false;

		for (size_t i = 0; i < context->cpus.count; i++)
			is_counted |= source->cpus[i].members[member]->has_count;
		if (!is_counted)
			handle->refusal = machine_caveat(&context->machine, first->status, "%s",
							 first->reason);
	}
	return err == -ENOMEM ? err : 0;
}

static int open_perf_msr(struct freq_context *context, struct source_handle *handle)
{
	/* The driver lists only the registers that work. */
	static const char *const names[MOST_MEMBERS] = { "aperf", "mperf", "tsc" };
	const struct pmu *pmu = freq_find_pmu(context, "msr");

	if (!pmu) {
		handle->refusal = (struct caveat){ HWT_STATUS_UNSUPPORTED,
						   "there is no msr PMU, which only x86 has" };
		return 0;
	}
	for (size_t i = 0; i < MOST_MEMBERS; i++) {
		const struct pmu_alias *alias = NULL;

		if (pmu_find_alias(pmu, names[i], &alias) || !alias) {
			handle->refusal = machine_caveat(
				&context->machine, HWT_STATUS_UNSUPPORTED,
				"the msr PMU has no %s, which most hypervisors hide", names[i]);
			return 0;
		}
	}
	return open_counters(context, handle, "{msr/aperf/,msr/mperf/,msr/tsc/}" ALWAYS_COUNTED);
}

/* A guest's cycles count towards the frequency, but Apple's driver insists on exclude_guest. */
static int open_cycles(struct freq_context *context, struct source_handle *handle)
{
	struct perf_source *source = handle->state;
	int err;

	/* Only Intel's ref-cycles are known to tick at the TSC's rate. */
	if (pmu_core_design(&context->machine) == CORE_INTEL && !tsc_init(&source->tsc).status) {
		err = open_counters(context, handle, "{cycles,ref-cycles}:GH" ALWAYS_COUNTED);
		if (err || !handle->refusal.status) {
			handle->method = METHOD_APERF;
			return err;
		}
	}
	err = open_counters(context, handle, "cycles:GH" ALWAYS_COUNTED);
	if (!err && handle->refusal.status == HWT_STATUS_UNSUPPORTED &&
	    pmu_has_core(&context->machine))
		err = open_counters(context, handle, "cycles" ALWAYS_COUNTED);
	return err;
}

const struct freq_source source_perf_msr = {
	.name = "perf-msr",
	.method = METHOD_APERF,
	.is_live = true,
	.has_registers = true,
	.state_size = sizeof(struct perf_source),
	.cpu_size = sizeof(struct cpu_counts),
	.open = open_perf_msr,
	.sample = sample_counters,
	.close = close_counters,
};

const struct freq_source source_cycles = {
	.name = "cycles",
	.method = METHOD_CYCLES,
	.is_live = true,
	.state_size = sizeof(struct perf_source),
	.cpu_size = sizeof(struct cpu_counts),
	.open = open_cycles,
	.sample = sample_counters,
	.close = close_counters,
};
