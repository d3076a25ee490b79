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
	LONGEST_WAIT_MS = 50, /* of a multiplexed group, for its turn */
};

/* The layout of PERF_FORMAT_GROUP. */
struct group_values {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t values[MOST_MEMBERS];
};

struct cpu_group {
	int fds[MOST_MEMBERS];
	size_t open_count;
	const struct pmu *pmu; /* NULL where the generic type is enough */
	int refused_code; /* of the last open, or 0 */
	struct caveat refusal;

	struct group_values last;
	uint64_t last_ns;
	uint64_t scaled[MOST_MEMBERS];
};

struct cpu_groups {
	uint32_t type;
	uint64_t configs[MOST_MEMBERS];
	size_t members;
	struct tsc tsc; /* if it is not a member */
	size_t count;
	struct cpu_group cpus[];
};

static void close_group(struct cpu_group *group)
{
	while (group->open_count)
		perf_close(group->fds[--group->open_count]);
}

/* A guest's cycles count towards the frequency, but Apple's driver insists on exclude_guest. */
static int open_on_cpu(union perf_attr *attr, int cpu, int leader)
{
	const int fd = perf_open(attr, -1, cpu, leader, 0);

	if (fd != -EOPNOTSUPP || attr->attr.exclude_guest)
		return fd;
	attr->attr.exclude_guest = 1;
	return perf_open(attr, -1, cpu, leader, 0);
}

static int open_member(const struct cpu_groups *groups, const struct cpu_group *group, int cpu,
		       union perf_attr *attr)
{
	const int leader = group->open_count ? group->fds[0] : -1;
	const uint64_t config = groups->configs[group->open_count];
	int fd;

	/* No exclude bit is set, since the msr PMU rejects them all. */
	*attr = (union perf_attr){ .newer = { { 0 }, 0 } };
	attr->attr.size = PERF_ATTR_SIZE_VER0;
	attr->attr.type = groups->type;
	attr->attr.config = config;
	attr->attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (groups->type == PERF_TYPE_HARDWARE && group->pmu) {
		/* Hybrid Intel needs the extended type. Arm refuses it before Linux 6.6. */
		attr->attr.config |= (uint64_t)group->pmu->type << 32;
		fd = open_on_cpu(attr, cpu, leader);
		if (fd >= 0)
			return fd;
		attr->attr.config = config;
	}
	return open_on_cpu(attr, cpu, leader);
}

static struct caveat open_group(struct freq_context *context, const struct cpu_groups *groups,
				struct cpu_group *group, int cpu)
{
	union perf_attr attr;

	while (group->open_count < groups->members) {
		const int fd = open_member(groups, group, cpu, &attr);

		if (fd >= 0) {
			group->fds[group->open_count++] = fd;
			continue;
		}
		if (-fd != group->refused_code) {
			group->refusal = refusal_diagnose(
				&context->machine,
				&(struct refused_open){ -fd, &attr, group->pmu, -1, cpu,
							group->open_count > 0, NULL });
			group->refused_code = -fd;
		}
		close_group(group);
		return group->refusal;
	}
	group->refused_code = 0;
	group->last_ns = 0;
	return (struct caveat){ 0 };
}

static bool read_group(const struct cpu_group *group, struct group_values *readout)
{
	return perf_read(group->fds[0], readout, sizeof(*readout)) > 0 &&
	       readout->count == group->open_count;
}

/* A CPU that goes offline loses its events for good: groups are dissolved, and time_enabled stops.
 */
static bool read_if_alive(const struct cpu_group *group, struct group_values *readout)
{
	const uint64_t expected_ns = group->last.enabled_ns + (perf_now_ns() - group->last_ns);
	uint64_t enabled_ns;

	if (!read_group(group, readout))
		return false;
	enabled_ns = readout->enabled_ns;
	if (!group->last_ns || enabled_ns + SUSPICIOUS_LAG_NS > expected_ns)
		return true;
	return read_group(group, readout) && readout->enabled_ns != enabled_ns;
}

/* Each step is scaled alone, since the share of the time that a group runs keeps changing. */
static void add_step(struct cpu_group *group, const struct group_values *now,
		     struct cpu_sample *sample)
{
	const uint64_t enabled_ns = now->enabled_ns - group->last.enabled_ns;
	const uint64_t running_ns = now->running_ns - group->last.running_ns;

	if (enabled_ns && !running_ns) {
		sample->gap =
			(struct caveat){ HWT_STATUS_NOT_COUNTED,
					 "other events held all the counters during this span" };
		return;
	}
	sample->is_scaled = running_ns < enabled_ns;
	for (size_t i = 0; i < group->open_count; i++) {
		uint64_t step = now->values[i] - group->last.values[i];

		if ((int64_t)step < 0)
			sample->gap = CAVEAT_FELL;
		else if (sample->is_scaled)
			step = (uint64_t)((double)step * (double)enabled_ns / (double)running_ns);
		group->scaled[i] += step;
	}
}

static struct caveat sample_cpu(struct freq_context *context, const struct cpu_groups *groups,
				struct cpu_group *group, int cpu, struct cpu_sample *sample)
{
	struct group_values now;

	if (!group->open_count || !read_if_alive(group, &now)) {
		struct caveat caveat;

		close_group(group);
		caveat = open_group(context, groups, group, cpu);
		if (caveat.status)
			return caveat;
		if (!read_group(group, &now)) {
			close_group(group);
			return (struct caveat){ HWT_STATUS_NOT_COUNTED,
						"the kernel would not read this CPU's counters" };
		}
		sample->gap = CAVEAT_OFFLINE;
	}
	/* A short step in which the group had no turn is left for the next to include. */
	if (group->last_ns && now.running_ns == group->last.running_ns &&
	    now.enabled_ns - group->last.enabled_ns < LONGEST_WAIT_MS * NS_PER_MS)
		now = group->last;
	if (group->last_ns)
		add_step(group, &now, sample);
	group->last = now;
	group->last_ns = perf_now_ns();

	sample->time_ns = now.enabled_ns;
	sample->actual = group->scaled[ACTUAL];
	sample->reference = group->scaled[REFERENCE];
	sample->tsc = group->scaled[TSC];
	if (groups->members == TSC)
		sample->tsc = (uint64_t)((double)now.enabled_ns / groups->tsc.ns_per_tick);
	return (struct caveat){ 0 };
}

static void sample_groups(struct freq_context *context, void *state, struct cpu_sample *samples)
{
	struct cpu_groups *groups = state;

	for (size_t i = 0; i < groups->count; i++) {
		if (samples[i].caveat.status)
			close_group(&groups->cpus[i]);
		else
			samples[i].caveat = sample_cpu(context, groups, &groups->cpus[i],
						       context->cpus.items[i].number, &samples[i]);
	}
}

static void close_groups(void *state)
{
	struct cpu_groups *groups = state;

	for (size_t i = 0; i < groups->count; i++)
		close_group(&groups->cpus[i]);
}

static struct cpu_groups *new_groups(struct freq_context *context, struct source_handle *handle)
{
	struct cpu_groups *groups =
		arena_alloc(&context->machine.arena,
			    sizeof(*groups) + context->cpus.count * sizeof(struct cpu_group));

	if (groups)
		groups->count = context->cpus.count;
	handle->state = groups;
	return groups;
}

/* If descriptors run out, a lesser source on all CPUs is better than this one on some. */
static void open_groups(struct freq_context *context, struct cpu_groups *groups,
			struct source_handle *handle)
{
	for (size_t i = 0; i < groups->count; i++) {
		struct cpu_group *group = &groups->cpus[i];
		const struct caveat caveat =
			open_group(context, groups, group, context->cpus.items[i].number);

		if (group->refused_code == EMFILE || caveat.status == HWT_STATUS_DENIED) {
			handle->refusal = caveat;
			return;
		}
		source_note_cpu(handle, i, caveat);
	}
}

static int open_perf_msr(struct freq_context *context, struct source_handle *handle)
{
	/* The driver's numbers are fixed, and it lists only the registers that work. */
	static const struct {
		const char *name;
		uint64_t config;
	} events[MOST_MEMBERS] = { { "aperf", 1 }, { "mperf", 2 }, { "tsc", 0 } };
	struct cpu_groups *groups = new_groups(context, handle);
	pmu_vec matches = { 0 };
	int err = groups ? pmu_match(&context->machine, "msr", &matches) : -ENOMEM;
	const struct pmu *pmu = matches.count ? matches.items[0] : NULL;

	vec_free(&matches);
	if (err == -ENOMEM)
		return err;
	if (err || !pmu) {
		handle->refusal = (struct caveat){ HWT_STATUS_UNSUPPORTED,
						   "there is no msr PMU, which only x86 has" };
		return 0;
	}
	for (size_t i = 0; i < MOST_MEMBERS; i++) {
		const struct pmu_alias *alias = NULL;

		if (pmu_find_alias(pmu, events[i].name, &alias) || !alias) {
			handle->refusal =
				machine_caveat(&context->machine, HWT_STATUS_UNSUPPORTED,
					       "the msr PMU has no %s, which most hypervisors hide",
					       events[i].name);
			return 0;
		}
		groups->configs[groups->members++] = events[i].config;
	}
	groups->type = pmu->type;
	for (size_t i = 0; i < groups->count; i++)
		groups->cpus[i].pmu = pmu;
	open_groups(context, groups, handle);
	return 0;
}

static int find_kinds_of_core(struct freq_context *context, struct cpu_groups *groups)
{
	pmu_vec kinds = { 0 };
	const int err = pmu_hybrid_cores(&context->machine, &kinds);

	vec_for_each(kind, &kinds) {
		for (size_t i = 0; i < groups->count; i++) {
			if (cpuset_has(&(*kind)->cpus, context->cpus.items[i].number))
				groups->cpus[i].pmu = *kind;
		}
	}
	vec_free(&kinds);
	return err == -ENOMEM ? err : 0;
}

static int open_cycles(struct freq_context *context, struct source_handle *handle)
{
	struct cpu_groups *groups = new_groups(context, handle);

	if (!groups || find_kinds_of_core(context, groups))
		return -ENOMEM;
	groups->type = PERF_TYPE_HARDWARE;
	groups->configs[ACTUAL] = PERF_COUNT_HW_CPU_CYCLES;
	groups->configs[REFERENCE] = PERF_COUNT_HW_REF_CPU_CYCLES;

	/* Only Intel's ref-cycles are known to tick at the TSC's rate. */
	if (pmu_core_design(&context->machine) == CORE_INTEL && !tsc_init(&groups->tsc).status) {
		groups->members = 2;
		open_groups(context, groups, handle);
		if (!handle->refusal.status) {
			handle->method = METHOD_APERF;
			return 0;
		}
		close_groups(groups);
	}
	groups->members = 1;
	open_groups(context, groups, handle);
	return 0;
}

const struct freq_source source_perf_msr = {
	.name = "perf-msr",
	.method = METHOD_APERF,
	.is_live = true,
	.has_registers = true,
	.open = open_perf_msr,
	.sample = sample_groups,
	.close = close_groups,
};

const struct freq_source source_cycles = {
	.name = "cycles",
	.method = METHOD_CYCLES,
	.is_live = true,
	.open = open_cycles,
	.sample = sample_groups,
	.close = close_groups,
};
