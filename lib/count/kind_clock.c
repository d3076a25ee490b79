/* SPDX-License-Identifier: MIT */
#include "count/kind_clock.h"

size_t kind_clocks_descriptors(const struct plan *plan)
{
	size_t total = 0;

	vec_for_each(pmu, &plan->kinds)
		total += (*pmu)->cpus.cpus.count + 1;
	return total;
}

/* With a @leader_fd of -1 the event begins a group. */
static int add_event(struct group_set *set, kind_set kind, union perf_attr attr, int cpu,
		     int leader_fd)
{
	const struct open_group group = { .first = set->members.count,
					  .reads_group = !set->inherit,
					  .timed_kind = kind };
	int fd;

	attr.attr.size = sizeof(attr.attr);
	attr.attr.disabled = attr.attr.exclude_kernel = attr.attr.exclude_guest = 1;
	if (vec_reserve(&set->members, set->members.count + 1) ||
	    (leader_fd < 0 && vec_push(&set->groups, group)))
		return -ENOMEM;
	fd = perf_open(&attr, set->tid, cpu, leader_fd, 0);
	if (fd < 0)
		return fd;
	vec_last(&set->groups)->count++;
	return vec_push(&set->members, (struct open_counter){ .fd = fd });
}

static union perf_attr dummy_event(const struct group_set *set)
{
	return (union perf_attr){ .attr = {
					  .type = PERF_TYPE_SOFTWARE,
					  .config = PERF_COUNT_SW_DUMMY,
					  .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
							 PERF_FORMAT_TOTAL_TIME_RUNNING,
					  .inherit = set->inherit,
					  .inherit_thread = set->threads_alone,
					  .enable_on_exec = set->enable_on_exec,
				  } };
}

/*
 * A group runs only on the CPUs of its hardware member, even if that stays disabled. It is pinned,
 * or it would wait behind the groups that are multiplexed.
 */
static int open_on_pmu(struct group_set *set, const struct pmu *pmu, kind_set kind)
{
	union perf_attr leader = dummy_event(set);
	int err;

	leader.attr.pinned = 1;
	leader.attr.read_format |= PERF_FORMAT_GROUP;
	err = add_event(set, kind, leader, -1, -1);
	return err ? err
		   : add_event(set, kind, (union perf_attr){ .attr.type = pmu->type }, -1,
			       vec_last(&set->members)->fd);
}

/* Many kernels from 6.2 on run a child's copy of such a group everywhere, so each CPU gets one. */
static int open_on_cpus(struct group_set *set, const struct pmu *pmu, kind_set kind)
{
	int err = 0;

	for (size_t i = 0; !err && i < pmu->cpus.cpus.count; i++)
		err = add_event(set, kind, dummy_event(set), pmu->cpus.cpus.items[i], -1);
	return err;
}

int kind_clocks_open(struct group_set *set, const struct plan *plan)
{
	int err = 0;

	for (size_t i = 0; !err && i < plan->kinds.count; i++) {
		const struct pmu *pmu = plan->kinds.items[i];
		const kind_set kind = plan_kind_of(plan, pmu);

		err = set->inherit ? open_on_cpus(set, pmu, kind) : open_on_pmu(set, pmu, kind);
	}
	return err;
}
