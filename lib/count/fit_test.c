/* SPDX-License-Identifier: MIT */
#include "count/fit_test.h"

#include <sys/ioctl.h>

#include "kernel/affinity.h"

static void restore_affinity(struct fit_test *fit_test)
{
	if (fit_test->core_pmu)
		affinity_set(&fit_test->saved_affinity);
	fit_test->core_pmu = NULL;
}

/* A thread's counter runs only while the thread is on its kind of core. */
static void move_to(struct fit_test *fit_test, const struct pmu *core_pmu)
{
	if (fit_test->core_pmu == core_pmu ||
	    (!fit_test->saved_affinity.cpus.count && affinity_get(&fit_test->saved_affinity)))
		return;
	/* If our cpuset forbids those CPUs, it forbids them to a workload too. */
	if (!affinity_set(&core_pmu->cpus))
		fit_test->core_pmu = core_pmu;
}

static bool is_refused_everywhere(int err)
{
	return err == -ENOENT || err == -EACCES || err == -EPERM || err == -EINVAL ||
	       err == -EOPNOTSUPP || err == -ENOSYS;
}

/* Whether the member, whose open has failed with @err, would open in a smaller group. */
static bool lacks_room(struct fit_test *fit_test, size_t counter, struct placement placement,
		       bool is_unsplittable, int err)
{
	struct opener *opener = fit_test->opener;

	if (err == -ENOSPC)
		return true;
	if (placement.leader_fd >= 0 && !is_unsplittable) {
		placement.leader_fd = -1;
		err = opener_open(opener, counter, &placement);
		if (err >= 0) {
			perf_close(err);
			return true;
		}
	}
	if (is_refused_everywhere(err))
		opener->requests[counter].info->caveat =
			opener_explain(opener, counter, &placement, err);
	return false;
}

static bool can_be_scheduled(int leader_fd)
{
	struct count count;

	return perf_ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0) ||
	       perf_read(leader_fd, &count, sizeof(count));
}

/* Opens members until one lacks room. Appends the position of each that is open to @opened. */
static int open_members(struct fit_test *fit_test, const struct plan_group *group,
			group_list *opened, size_t *fitting)
{
	struct opener *opener = fit_test->opener;
	struct placement placement = {
		.tid = group->cpus ? -1 : 0,
		.cpu = group->cpus ? group->cpus->cpus.items[0] : -1,
		.leader_fd = -1,
		.is_fit_test = true,
	};

	if (vec_reserve(&fit_test->fds, fit_test->fds.count + group->count) ||
	    vec_reserve(opened, group->count))
		return -ENOMEM;
	for (*fitting = 0; *fitting < group->count; ++*fitting) {
		const size_t counter = plan_member(opener->plan, group, *fitting);
		int fd;

		/* Closing a tracepoint takes some 75 ms, and it needs no counter. */
		if (!status_has_value(opener->requests[counter].info->caveat.status) ||
		    opener->requests[counter].instance->type == PERF_TYPE_TRACEPOINT)
			continue;
		fd = opener_open(opener, counter, &placement);
		if (fd < 0 && lacks_room(fit_test, counter, placement,
					 *fitting < group->unsplittable_count, fd))
			break;
		if (fd < 0)
			continue;
		fit_test->fds.items[fit_test->fds.count++] = fd;
		opened->items[opened->count++] = *fitting;
		if (placement.leader_fd < 0)
			placement.leader_fd = fd;
	}
	return 0;
}

int fit_test_add(struct fit_test *fit_test, const struct plan_group *group, size_t *fitting)
{
	const size_t leader = fit_test->fds.count;
	group_list opened = { 0 };
	int err;

	*fitting = group->count;
	if (group->cpus && !group->cpus->cpus.count)
		return 0;
	if (!group->cpus && group->pmu)
		move_to(fit_test, group->pmu);
	err = open_members(fit_test, group, &opened, fitting);
	while (!err && opened.count && !can_be_scheduled(fit_test->fds.items[leader])) {
		*fitting = opened.items[--opened.count];
		fit_test_clear(fit_test, fit_test->fds.count - 1);
	}
	vec_free(&opened);
	return err;
}

void fit_test_clear(struct fit_test *fit_test, size_t kept)
{
	while (fit_test->fds.count > kept)
		perf_close(fit_test->fds.items[--fit_test->fds.count]);
}

int fit_test_open_each(struct fit_test *fit_test)
{
	const struct opener *opener = fit_test->opener;
	int err = 0;

	vec_for_each(group, &opener->plan->groups) {
		bool is_known = true;
		size_t fitting;

		for (size_t i = 0; i < group->count; i++)
			is_known &=
				opener->requests[plan_member(opener->plan, group, i)].has_opened;
		if (!err && !is_known)
			err = fit_test_add(fit_test, group, &fitting);
		fit_test_clear(fit_test, 0);
	}
	return err;
}

static bool may_not_fit(const struct plan *plan, const struct plan_group *group)
{
	size_t hardware_count = 0;

	for (size_t i = 0; i < group->count && hardware_count < 2; i++)
		hardware_count += plan_takes_counter(
			plan->counters.items[plan_member(plan, group, i)].instance);
	return hardware_count > 1 && group->count > group->unsplittable_count;
}

/* A group in braces is split on all its PMUs at once. Its counters are adjacent in the plan. */
static void add_split_caveat(const struct opener *opener, const struct plan_group *group)
{
	const struct plan *plan = opener->plan;
	const struct plan_counter *counters = plan->counters.items;
	size_t at = plan_member(plan, group, group->count - 1);
	const size_t braces = counters[at].spec->group;

	if (group->reason != GROUP_EXPLICIT)
		return;
	while (at && counters[at - 1].spec->group == braces)
		at--;
	for (; at < plan->asked_count && counters[at].spec->group == braces; at++) {
		struct counter_info *info = opener->requests[at].info;

		if (!info->caveat.reason)
			info->caveat.reason =
				"the group does not fit the counters, so it was counted in parts";
	}
}

int fit_test_split_groups(struct fit_test *fit_test, struct plan *plan)
{
	int err = 0;

	/* What is split off goes to the end of the list, and is tested there. */
	for (size_t at = 0; !err && at < plan->groups.count; at++) {
		const struct plan_group group = plan->groups.items[at];
		size_t fitting;

		if (group.was_split)
			add_split_caveat(fit_test->opener, &group);
		if (!may_not_fit(plan, &group))
			continue;
		err = fit_test_add(fit_test, &group, &fitting);
		fit_test_clear(fit_test, 0);
		if (fitting < group.unsplittable_count || !fitting)
			fitting = group.unsplittable_count ? group.unsplittable_count : 1;
		if (err || fitting == group.count)
			continue;
		log_line(fit_test->opener->log, "only %zu of a group's %zu events run together",
			 fitting, group.count);
		add_split_caveat(fit_test->opener, &group);
		err = plan_split_group(plan, at, fitting);
	}
	return err;
}

void fit_test_release(struct fit_test *fit_test)
{
	fit_test_clear(fit_test, 0);
	restore_affinity(fit_test);
	vec_free(&fit_test->fds);
	cpuset_free(&fit_test->saved_affinity);
}
