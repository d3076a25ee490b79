/* SPDX-License-Identifier: MIT */
#include "count/trial.h"

#include <sys/ioctl.h>

#include "kernel/affinity.h"

static void go_home(struct trial *trial)
{
	if (trial->kind)
		affinity_set(&trial->home);
	trial->kind = NULL;
}

/* A thread's counter runs only while the thread is on its kind of core. */
static void move_to(struct trial *trial, const struct pmu *kind)
{
	if (trial->kind == kind || (!trial->home.cpus.count && affinity_get(&trial->home)))
		return;
	/* If we may not go there, neither may a command of ours, and the group seems to fit. */
	if (!affinity_set(&kind->cpus))
		trial->kind = kind;
}

static bool is_refused_everywhere(int err)
{
	return err == -ENOENT || err == -EACCES || err == -EPERM || err == -EINVAL ||
	       err == -EOPNOTSUPP || err == -ENOSYS;
}

/* Returns whether the member, which has failed to open with @err, would in a smaller company. */
static bool lacks_room(struct trial *trial, size_t counter, struct placement placement,
		       bool is_welded, int err)
{
	struct opener *opener = trial->opener;

	if (err == -ENOSPC)
		return true;
	if (placement.leader_fd >= 0 && !is_welded) {
		placement.leader_fd = -1;
		err = opener_open(opener, counter, &placement);
		if (err >= 0) {
			perf_close(err);
			return true;
		}
	}
	if (is_refused_everywhere(err))
		opener->requests[counter].series->doubt =
			opener_explain(opener, counter, &placement, err);
	return false;
}

static bool runs(int leader_fd)
{
	struct count count;

	return perf_ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0) ||
	       perf_read(leader_fd, &count, sizeof(count));
}

/* Opens members until one lacks room. Appends the position of each that is open to @opened. */
static int open_members(struct trial *trial, const struct plan_group *group, group_list *opened,
			size_t *fitting)
{
	struct opener *opener = trial->opener;
	struct placement placement = {
		.tid = group->cpus ? -1 : 0,
		.cpu = group->cpus ? group->cpus->cpus.items[0] : -1,
		.leader_fd = -1,
		.is_trial = true,
	};

	if (vec_reserve(&trial->fds, trial->fds.count + group->count) ||
	    vec_reserve(opened, group->count))
		return -ENOMEM;
	for (*fitting = 0; *fitting < group->count; ++*fitting) {
		const size_t counter = plan_member(opener->plan, group, *fitting);
		int fd;

		/* Closing a tracepoint takes some 75 ms, and it needs no room. */
		if (!status_has_value(opener->requests[counter].series->doubt.status) ||
		    opener->requests[counter].instance->type == PERF_TYPE_TRACEPOINT)
			continue;
		fd = opener_open(opener, counter, &placement);
		if (fd < 0 && lacks_room(trial, counter, placement, *fitting < group->welded, fd))
			break;
		if (fd < 0)
			continue;
		trial->fds.items[trial->fds.count++] = fd;
		opened->items[opened->count++] = *fitting;
		if (placement.leader_fd < 0)
			placement.leader_fd = fd;
	}
	return 0;
}

int trial_add(struct trial *trial, const struct plan_group *group, size_t *fitting)
{
	const size_t leader = trial->fds.count;
	group_list opened = { 0 };
	int err;

	*fitting = group->count;
	if (group->cpus && !group->cpus->cpus.count)
		return 0;
	if (!group->cpus && group->pmu)
		move_to(trial, group->pmu);
	err = open_members(trial, group, &opened, fitting);
	while (!err && opened.count && !runs(trial->fds.items[leader])) {
		*fitting = opened.items[--opened.count];
		trial_clear(trial, trial->fds.count - 1);
	}
	vec_free(&opened);
	return err;
}

void trial_clear(struct trial *trial, size_t kept)
{
	while (trial->fds.count > kept)
		perf_close(trial->fds.items[--trial->fds.count]);
}

int trial_probe(struct trial *trial)
{
	const struct opener *opener = trial->opener;
	int err = 0;

	vec_for_each(group, &opener->plan->groups) {
		bool is_known = true;
		size_t fitting;

		for (size_t i = 0; i < group->count; i++)
			is_known &=
				opener->requests[plan_member(opener->plan, group, i)].is_settled;
		if (!err && !is_known)
			err = trial_add(trial, group, &fitting);
		trial_clear(trial, 0);
	}
	return err;
}

static bool may_not_fit(const struct plan *plan, const struct plan_group *group)
{
	size_t takers = 0;

	for (size_t i = 0; i < group->count && takers < 2; i++)
		takers += plan_takes_counter(
			plan->counters.items[plan_member(plan, group, i)].instance);
	return takers > 1 && group->count > group->welded;
}

/* A group in braces is cut on all its PMUs at once. Its counters are neighbours in the plan. */
static void remark_on_cut(const struct opener *opener, const struct plan_group *group)
{
	const struct plan *plan = opener->plan;
	const struct plan_counter *counters = plan->counters.items;
	size_t at = plan_member(plan, group, group->count - 1);
	const size_t braces = counters[at].spec->group;

	if (group->bond != BOND_ASKED)
		return;
	while (at && counters[at - 1].spec->group == braces)
		at--;
	for (; at < plan->asked_count && counters[at].spec->group == braces; at++) {
		struct series *series = opener->requests[at].series;

		if (!series->doubt.reason)
			series->doubt.reason =
				"the group does not fit the counters, so it was counted in parts";
	}
}

int trial_split_groups(struct trial *trial, struct plan *plan)
{
	int err = 0;

	/* What is cut off goes to the end of the list, and is tried there. */
	for (size_t at = 0; !err && at < plan->groups.count; at++) {
		const struct plan_group group = plan->groups.items[at];
		size_t fitting;

		if (group.is_part)
			remark_on_cut(trial->opener, &group);
		if (!may_not_fit(plan, &group))
			continue;
		err = trial_add(trial, &group, &fitting);
		trial_clear(trial, 0);
		if (fitting < group.welded || !fitting)
			fitting = group.welded ? group.welded : 1;
		if (err || fitting == group.count)
			continue;
		log_line(trial->opener->log, "only %zu of a group's %zu events run together",
			 fitting, group.count);
		remark_on_cut(trial->opener, &group);
		err = plan_cut(plan, at, fitting);
	}
	return err;
}

void trial_release(struct trial *trial)
{
	trial_clear(trial, 0);
	go_home(trial);
	vec_free(&trial->fds);
	cpuset_free(&trial->home);
}
