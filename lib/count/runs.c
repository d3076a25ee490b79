/* SPDX-License-Identifier: MIT */
/* Counting each turn of a schedule in a run of its own, so that every count is exact. */
#include "count/counters.h"
#include "count/workload.h"

/*
 * The lanes all end in the last run, which has the standing groups too. A frame's times are those
 * of that run. Returns NULL if the lane has no turn in @run.
 */
static const group_list *turn_in(const struct hwt_counters *counters,
				 const struct contention_set *contention, size_t run)
{
	const size_t first_run = counters->runs - contention->slices.count;

	return run < first_run ? NULL : &contention->slices.items[run - first_run];
}

static int append_groups(group_list *list, const group_list *groups)
{
	int err = 0;

	for (size_t i = 0; !err && groups && i < groups->count; i++)
		err = vec_push(list, groups->items[i]);
	return err;
}

/*
 * Turns are scaled by the clock, and a pinned group is checked against it. It also shows that a CPU
 * is online, where the groups of cgroups cannot.
 */
static bool needs_clock(const struct hwt_counters *counters)
{
	bool has_cgroup = false;
	bool has_pinned = false;

	vec_for_each(group, &counters->plan.groups)
		has_cgroup |= group->cgroup != NULL;
	vec_for_each(event, &counters->events->list)
		has_pinned |= event->modifiers.pinned;
	return has_cgroup || has_pinned ||
	       (counters->runs == 1 && counters->schedule.contention_sets.count);
}

int runs_choose_groups(struct hwt_counters *counters)
{
	const struct schedule *schedule = &counters->schedule;
	int err = 0;

	counters->standing.count = 0;
	if (needs_clock(counters))
		err = vec_push(&counters->standing, counters->plan.clock_group);
	if (!err && counters->run + 1 == counters->runs)
		err = append_groups(&counters->standing, &schedule->always_on);
	for (size_t i = 0; !err && counters->runs > 1 && i < schedule->contention_sets.count; i++)
		err = append_groups(
			&counters->standing,
			turn_in(counters, &schedule->contention_sets.items[i], counters->run));
	return err;
}

static void set_in_series(struct hwt_counters *counters, const group_list *groups,
			  const char *source, const char *no_slice_reason)
{
	const struct plan *plan = &counters->plan;

	for (size_t i = 0; groups && i < groups->count; i++) {
		const struct plan_group *group = &plan->groups.items[groups->items[i]];

		for (size_t at = 0; at < group->count; at++) {
			struct counter_info *info = opener_info_at(&counters->opener, group, at);

			info->source = source ? source : info->source;
			info->not_opened_reason = no_slice_reason;
		}
	}
}

int runs_describe(struct hwt_counters *counters)
{
	static const char later[] = "the runs ended before the one that counts this event";

	if (counters->runs == 1)
		return 0;
	if (!counters->run) {
		set_in_series(counters, &counters->schedule.always_on, NULL, later);
		vec_for_each(contention, &counters->schedule.contention_sets) {
			vec_for_each(turn, &contention->slices)
				set_in_series(counters, turn, "rerun", later);
		}
	}
	set_in_series(counters, &counters->standing, NULL, NULL);
	log_line(&counters->log, "run %zu of %zu", counters->run + 1, counters->runs);
	counters->runs_remark = arena_printf(&counters->events->machine.arena,
					     "the events were counted in separate runs, %zu of "
					     "%zu; the times are the last one's",
					     counters->run + 1, counters->runs);
	return counters->runs_remark ? 0 : -ENOMEM;
}

size_t hwt_counters_runs_left(const struct hwt_counters *counters)
{
	return counters->runs - counters->run - 1;
}

int hwt_counters_next_run(struct hwt_counters *counters, struct hwt_workload *workload)
{
	uint64_t elapsed_ns;
	int err;

	if (counters_check_fork(counters))
		return -ECHILD;
	if (!hwt_counters_runs_left(counters))
		return error_set(EINVAL, "every event has had its run; read the counters");
	err = target_check_successor(&counters->target, workload);
	if (err)
		return err;

	service_thread_lock(&counters->service_thread);
	elapsed_ns = counters_end_run(counters);
	vec_for_each(at, &counters->standing) {
		const struct plan_group *group = &counters->plan.groups.items[*at];

		for (size_t i = 0; i < group->count; i++)
			opener_info_at(&counters->opener, group, i)->elapsed_ns = elapsed_ns;
	}
	target_set_workload(&counters->target, workload);
	counters->run++;
	err = runs_choose_groups(counters);
	if (!err)
		err = counters_place_again(counters);
	if (!err)
		err = counters_begin_run(counters);
	service_thread_unlock(&counters->service_thread);
	return err;
}
