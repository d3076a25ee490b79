/* SPDX-License-Identifier: MIT */
/* Which groups are on the counters, and the passing of time. A CPU catches up when it is asked. */
#include "state.h"

/* One PMU of one CPU, while it is being filled. */
struct filling {
	struct sim_cpu *cpu;
	const struct sim_pmu *pmu; /* NULL for the groups that are all software */
	struct bank bank;
	bool is_full;
};

static uint64_t bit_of(const struct sim_pmu *pmu)
{
	return pmu ? UINT64_C(1) << (pmu - kernel.pmus.items) : 0;
}

static bool is_live(const struct sim_event *event)
{
	return event->is_enabled && !event->is_in_error;
}

static bool wants_to_run(const struct sim_event *leader, const struct sim_pmu *pmu, int cpu)
{
	if (!is_live(leader) || group_pmu(leader) != pmu ||
	    (leader->cpu >= 0 && leader->cpu != cpu))
		return false;
	return !pmu || !driver_is_core(pmu) || !pmu->names_cpus || cpuset_has(&pmu->cpus, cpu);
}

static void fill(struct filling *filling, const event_vec *leaders, bool pinned)
{
	vec_for_each(slot, leaders) {
		struct sim_event *leader = *slot;

		/* The first flexible group that does not fit keeps out all that come after it. */
		if (filling->is_full)
			return;
		if (leader->attr.pinned != pinned ||
		    !wants_to_run(leader, filling->pmu, filling->cpu->number))
			continue;
		if (filling->pmu && !bank_add_group(&filling->bank, leader)) {
			leader->is_in_error = pinned;
			filling->is_full = !pinned;
			continue;
		}
		leader->is_scheduled = true;
		vec_for_each(member, &leader->group)
			(*member)->rate = event_rate(*member, filling->cpu->number);
	}
}

static const event_vec *task_leaders(const struct sim_cpu *cpu)
{
	static const event_vec none;

	return cpu->current ? &cpu->current->leaders : &none;
}

static void schedule_pmu(struct sim_cpu *cpu, const struct sim_pmu *pmu)
{
	struct filling filling = { .cpu = cpu, .pmu = pmu };

	if (pmu)
		bank_init(&filling.bank, pmu);
	fill(&filling, &cpu->leaders, true);
	fill(&filling, task_leaders(cpu), true);
	fill(&filling, &cpu->leaders, false);
	if (filling.is_full)
		cpu->crowded |= bit_of(pmu);
	filling.is_full = false; /* each context has its own try */
	fill(&filling, task_leaders(cpu), false);
	if (filling.is_full)
		cpu->crowded |= bit_of(pmu);
}

/* Returns the PMUs that the groups are for. */
static uint64_t unschedule(const event_vec *leaders)
{
	uint64_t pmus = 0;

	vec_for_each(leader, leaders) {
		(*leader)->is_scheduled = false;
		pmus |= bit_of(group_pmu(*leader));
	}
	return pmus;
}

void cpu_schedule(struct sim_cpu *cpu)
{
	if (!cpu)
		return;

	const uint64_t pmus = unschedule(&cpu->leaders) | unschedule(task_leaders(cpu));

	cpu->crowded = 0;
	schedule_pmu(cpu, NULL);
	vec_for_each(pmu, &kernel.pmus) {
		if (pmus & bit_of(pmu))
			schedule_pmu(cpu, pmu);
	}
}

/* If a group of this context waits, the first in line goes to the back. */
static void rotate(event_vec *leaders, const struct sim_pmu *pmu, int cpu)
{
	struct sim_event *first = NULL;
	bool any_waits = false;

	vec_for_each(leader, leaders) {
		if ((*leader)->attr.pinned || !wants_to_run(*leader, pmu, cpu))
			continue;
		first = first ? first : *leader;
		any_waits |= !(*leader)->is_scheduled;
	}
	if (any_waits) {
		events_remove(leaders, first);
		assert_ok(vec_push(leaders, first));
	}
}

static void accrue(const event_vec *leaders, uint64_t ns)
{
	vec_for_each(leader, leaders) {
		if (!is_live(*leader))
			continue;
		vec_for_each(member, &(*leader)->group) {
			struct sim_event *event = *member;

			event->enabled_ns += event->is_enabled ? ns : 0;
			if (event->is_enabled && (*leader)->is_scheduled) {
				event->running_ns += ns;
				event->thousandths += event->rate * ns;
			}
		}
	}
}

void cpu_sync(struct sim_cpu *cpu)
{
	while (cpu && cpu->synced_ns < kernel.now_ns) {
		const uint64_t tick_ns = (cpu->synced_ns / SIM_ROTATION_NS + 1) * SIM_ROTATION_NS;
		const bool rotates = cpu->crowded && tick_ns <= kernel.now_ns;
		const uint64_t ns = (rotates ? tick_ns : kernel.now_ns) - cpu->synced_ns;

		accrue(&cpu->leaders, ns);
		accrue(task_leaders(cpu), ns);
		cpu->synced_ns += ns;
		if (!rotates)
			return;
		vec_for_each(pmu, &kernel.pmus) {
			if (!(cpu->crowded & bit_of(pmu)))
				continue;
			rotate(&cpu->leaders, pmu, cpu->number);
			if (cpu->current)
				rotate(&cpu->current->leaders, pmu, cpu->number);
		}
		cpu_schedule(cpu);
	}
}

void sync_all(void)
{
	vec_for_each(cpu, &kernel.cpus)
		cpu_sync(cpu);
}

void schedule_all(void)
{
	vec_for_each(cpu, &kernel.cpus)
		cpu_schedule(cpu);
}

void sim_advance(uint64_t ns)
{
	kernel.now_ns += ns;
}

uint64_t sim_now(void)
{
	return kernel.now_ns;
}
