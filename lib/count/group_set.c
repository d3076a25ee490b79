/* SPDX-License-Identifier: MIT */
#include "count/group_set.h"

#include <sys/ioctl.h>
#include <time.h>

/* A fork during the open inherits half a group, so a group gets several tries. */
enum {
	GROUP_TRIES = 8
};

/* For ECHILD while a child's copy of a group is incomplete. The child may be waiting for a CPU. */
enum {
	QUICK_READ_TRIES = 100,
	READ_TRIES = 1000,
	READ_RETRY_NS = 200 * 1000,
};

static const char cannot_toggle[] = "the kernel refused to start or stop the counter";

/* A group of the plan that is being opened. */
struct group_attempt {
	struct group_set *set;
	struct opener *opener;
	const struct plan_group *planned;
	bool apart; /* each member leads a group of its own */
	size_t first_group; /* the position in the set's groups at which this attempt began */
};

struct group_set group_set_like(const struct group_set *set)
{
	return (struct group_set){
		.tid = set->tid,
		.cpu = set->cpu,
		.is_uncore = set->is_uncore,
		.inherit = set->inherit,
		.enable_on_exec = set->enable_on_exec,
		.totals = set->totals,
	};
}

bool group_set_takes(const struct group_set *set, const struct plan_group *group)
{
	if (set->tid >= 0)
		return !group->cpus &&
		       (set->cpu < 0 || !group->pmu || cpuset_has(&group->pmu->cpus, set->cpu));
	if (!group->cpus)
		return false;
	return plan_group_is_uncore(group) == set->is_uncore && cpuset_has(group->cpus, set->cpu);
}

static ssize_t read_group(const struct group_set *set, const struct open_group *group)
{
	size_t words = READ_HEADER_WORDS + (group->reads_group ? group->count : 0);

	return perf_read(set->members.items[group->first].fd, set->buffer,
			 words * sizeof(uint64_t));
}

static void close_groups_from(struct group_set *set, size_t first_group)
{
	size_t first_member = first_group < set->groups.count ? set->groups.items[first_group].first
							      : set->members.count;

	/* Members are closed before their leader, or the kernel would reschedule each. */
	while (set->members.count > first_member) {
		const int last = vec_last(&set->members)->fd;
		int first = last;

		while (--set->members.count > first_member &&
		       vec_last(&set->members)->fd == first - 1)
			first--;
		if (last != NOT_OPENED)
			perf_close_range(first, last);
	}
	set->groups.count = first_group;
}

/* The other members would fail in the same way. */
static bool fails_whole_set(int err)
{
	return open_error_is_shortage(err) || err == -ESRCH;
}

static int keep_member(struct group_set *set, int fd, struct counter_total *total,
		       const struct placement *placement, const struct event *event)
{
	struct open_group group = { .first = set->members.count,
				    .is_pinned = event->modifiers.pinned && !event->cgroup,
				    .reads_group = placement->reads_group };

	if (vec_reserve(&set->members, set->members.count + 1) ||
	    (placement->leader_fd < 0 && vec_push(&set->groups, group))) {
		if (fd != NOT_OPENED)
			perf_close(fd);
		return -ENOMEM;
	}
	vec_last(&set->groups)->count++;
	return vec_push(&set->members, (struct open_counter){ .fd = fd, .total = total });
}

static bool is_apart(const struct group_attempt *attempt, size_t position)
{
	return attempt->apart && position >= attempt->planned->unsplittable_count;
}

static struct counter_total *total_at(const struct group_attempt *attempt, size_t position)
{
	const struct opener *opener = attempt->opener;
	const size_t counter = plan_member(opener->plan, attempt->planned, position);

	return counter < opener->plan->asked_count
		       ? place_totals_find(attempt->set->totals, opener->requests[counter].info)
		       : NULL;
}

/* Top-down metrics need `slots`, so they get its reason too. */
static void add_refusal_caveat(const struct group_attempt *attempt, size_t position,
			       const struct placement *placement, int err)
{
	struct opener *opener = attempt->opener;
	const size_t counter = plan_member(opener->plan, attempt->planned, position);
	const struct caveat why = opener_explain(opener, counter, placement, err);
	const size_t end = !position && attempt->planned->unsplittable_count
				   ? attempt->planned->unsplittable_count
				   : position + 1;

	for (size_t i = position; i < end; i++) {
		struct counter_total *total = total_at(attempt, i);

		if (total)
			counter_total_add_caveat(total, why.status, why.reason);
	}
	/* No PMU supports the event, and none will on the next thread or CPU. */
	if (err == -ENOENT && !opener->requests[counter].has_opened)
		opener->requests[counter].info->caveat = why;
}

static int open_member(struct group_attempt *attempt, size_t position)
{
	struct group_set *set = attempt->set;
	struct opener *opener = attempt->opener;
	const size_t counter = plan_member(opener->plan, attempt->planned, position);
	struct counter_info *info = opener->requests[counter].info;
	struct counter_total *total = total_at(attempt, position);
	struct placement placement = {
		.tid = set->tid,
		.cpu = set->cpu,
		.leader_fd = -1,
		.reads_group =
			position + 1 < attempt->planned->count && !is_apart(attempt, position + 1),
		.inherit = set->inherit,
		.inherit_thread = set->inherit_thread,
		.enable_on_exec = set->enable_on_exec,
		.exit_watermark = set->exit_watermark,
	};
	int fd = -EINVAL;

	if (total ? !counter_total_can_count(total) : !status_has_value(info->caveat.status))
		return 0;
	if (!is_apart(attempt, position) && set->groups.count > attempt->first_group) {
		placement.leader_fd = set->members.items[vec_last(&set->groups)->first].fd;
		/* The counter would read 0 for this user. It needs only its group's times. */
		if (info->from_switch_records && !set->exit_watermark)
			return keep_member(set, NOT_OPENED, total, &placement,
					   opener->requests[counter].event);
		fd = opener_open(opener, counter, &placement);
	}
	if (fd < 0 && !fails_whole_set(fd)) {
		/* If it opens alone, only the group was refused, and it leads the rest. */
		placement.leader_fd = -1;
		fd = opener_open(opener, counter, &placement);
	}
	if (fd >= 0)
		return keep_member(set, fd, total, &placement, opener->requests[counter].event);
	if (fails_whole_set(fd))
		return fd;
	/* The CPU has just gone offline. It has worked before, and may again. */
	if (fd == -ENODEV && set->cpu >= 0 && total && total->count.enabled_ns)
		return -ESRCH;
	if (total || attempt->planned->unsplittable_count)
		add_refusal_caveat(attempt, position, &placement, fd);
	return 0;
}

/* If a child has inherited half a group, read() fails with ECHILD for as long as it lives. */
static bool was_half_inherited(const struct group_attempt *attempt)
{
	const struct group_set *set = attempt->set;

	if (!set->inherit || set->enable_on_exec)
		return false;
	for (size_t i = attempt->first_group; i < set->groups.count; i++) {
		const struct open_group *group = &set->groups.items[i];

		if (group->count > 1 && read_group(set, group) == -ECHILD)
			return true;
	}
	return false;
}

static void add_split_caveat(const struct group_attempt *attempt)
{
	const struct group_set *set = attempt->set;

	if (attempt->planned->reason != GROUP_EXPLICIT ||
	    set->groups.count <= attempt->first_group + 1)
		return;
	for (size_t i = set->groups.items[attempt->first_group].first; i < set->members.count;
	     i++) {
		if (set->members.items[i].total)
			counter_total_add_caveat(
				set->members.items[i].total, HWT_STATUS_OK,
				"the kernel refused the group as a whole, so it was counted "
				"in parts");
	}
}

static int open_group(struct group_attempt *attempt)
{
	for (int try = 1;; try++) {
		int err = 0;

		attempt->apart = try == GROUP_TRIES;
		for (size_t i = 0; !err && i < attempt->planned->count; i++)
			err = open_member(attempt, i);
		if (err)
			return err;
		if (!was_half_inherited(attempt))
			break;
		close_groups_from(attempt->set, attempt->first_group);
	}
	add_split_caveat(attempt);
	return 0;
}

/*
 * Core clocks measure how long a task runs on each kind of core. On a hybrid machine, time_running
 * falls behind time_enabled both while a counter is multiplexed and while the task is on another
 * kind of core. Only the first may be extrapolated over. The clocks take no hardware counter.
 */
size_t core_clocks_count_descriptors(const struct plan *plan)
{
	size_t total = 0;

	vec_for_each(pmu, &plan->core_pmus)
		total += (*pmu)->cpus.cpus.count + 1;
	return total;
}

/* With a @leader_fd of -1 the event begins a group. */
static int add_clock_event(struct group_set *set, kind_set core_kind, union perf_attr attr, int cpu,
			   int leader_fd)
{
	const struct open_group group = { .first = set->members.count,
					  .reads_group = !set->inherit,
					  .timed_core_kind = core_kind };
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
					  .inherit_thread = set->inherit_thread,
					  .enable_on_exec = set->enable_on_exec,
				  } };
}

/*
 * A group runs only on the CPUs of its hardware member, even if that stays disabled. It is pinned,
 * or it would wait behind the groups that are multiplexed.
 */
static int open_pmu_clock(struct group_set *set, const struct pmu *pmu, kind_set core_kind)
{
	union perf_attr leader = dummy_event(set);
	int err;

	leader.attr.pinned = 1;
	leader.attr.read_format |= PERF_FORMAT_GROUP;
	err = add_clock_event(set, core_kind, leader, -1, -1);
	return err ? err
		   : add_clock_event(set, core_kind, (union perf_attr){ .attr.type = pmu->type },
				     -1, vec_last(&set->members)->fd);
}

/* Many kernels from 6.2 on run an inherited copy of such a group on all CPUs. So use a CPU each. */
static int open_cpu_clocks(struct group_set *set, const struct pmu *pmu, kind_set core_kind)
{
	int err = 0;

	for (size_t i = 0; !err && i < pmu->cpus.cpus.count; i++)
		err = add_clock_event(set, core_kind, dummy_event(set), pmu->cpus.cpus.items[i],
				      -1);
	return err;
}

/* If the clocks cannot be opened, the counts that would need them are partial. */
static void open_core_clocks(struct group_set *set, const struct plan *plan, bool is_hybrid)
{
	const size_t first_group = set->groups.count;
	int err = 0;

	vec_for_each(member, &set->members)
		is_hybrid |= member->total && member->total->info->core_kind;
	for (size_t i = 0; is_hybrid && !err && i < plan->core_pmus.count; i++) {
		const struct pmu *pmu = plan->core_pmus.items[i];
		const kind_set core_kind = plan_core_kind(plan, pmu);

		err = set->inherit ? open_cpu_clocks(set, pmu, core_kind)
				   : open_pmu_clock(set, pmu, core_kind);
		if (!err && !set->inherit)
			vec_last(&set->groups)->is_pinned = plan->has_pinned;
	}
	if (err)
		close_groups_from(set, first_group);
}

/*
 * The kernel schedules pinned groups in the order of their opens, and once one finds no counter,
 * all later ones fail too. So the user's pinned groups are opened after the pinned core clocks.
 */
static bool follows_core_clocks(const struct group_set *set, const struct plan *plan,
				const struct plan_group *group)
{
	return plan->has_core_clocks && set->cpu < 0 && !set->inherit && group->pmu &&
	       plan->counters.items[plan_member(plan, group, 0)].spec->modifiers.pinned;
}

/* Opens the groups that precede the core clocks, or the others. Returns how many are left. */
static int open_groups(struct group_set *set, struct opener *opener, const group_list *groups,
		       bool after_clocks)
{
	int left = 0;

	vec_for_each(at, groups) {
		const struct plan_group *planned = &opener->plan->groups.items[*at];
		struct group_attempt attempt = { set, opener, planned, false, set->groups.count };
		int err = 0;

		if (!group_set_takes(set, planned))
			continue;
		if (follows_core_clocks(set, opener->plan, planned) == after_clocks)
			err = open_group(&attempt);
		else
			left++;
		if (err)
			return err;
	}
	return left;
}

int group_set_open(struct group_set *set, struct opener *opener, const group_list *groups)
{
	int result;

	set->buffer = opener->buffer;
	result = open_groups(set, opener, groups, false);
	if (result >= 0 && opener->plan->has_core_clocks && set->cpu < 0)
		open_core_clocks(set, opener->plan, result > 0);
	if (result > 0)
		result = open_groups(set, opener, groups, true);
	if (result < 0)
		return result;
	if (set->stays_enabled && !set->enable_on_exec) {
		group_set_enable(set, true);
		set->is_paused = true;
	}
	return 0;
}

static void add_group_caveat(const struct group_set *set, const struct open_group *group,
			     enum hwt_status status, const char *reason)
{
	for (size_t i = 0; i < group->count; i++) {
		struct counter_total *total = set->members.items[group->first + i].total;

		if (total)
			counter_total_add_past_caveat(total, status, reason);
	}
}

static void set_unread(const struct group_set *set, struct open_group *group, bool is_unread)
{
	group->was_unread = is_unread;
	for (size_t i = 0; i < group->count; i++) {
		struct counter_total *total = set->members.items[group->first + i].total;

		if (total)
			counter_total_set_unread(total, is_unread);
	}
}

/* The groups begin to count one after the other, so each has a slightly different span. */
static void allow_for_skew(const struct group_set *set)
{
	vec_for_each(member, &set->members) {
		if (member->total)
			member->total->core_time.skew_ns += START_SKEW_NS;
	}
}

void group_set_enable(const struct group_set *set, bool enabled)
{
	if (enabled)
		allow_for_skew(set);
	vec_for_each(group, &set->groups) {
		if (perf_ioctl(set->members.items[group->first].fd,
			       enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			add_group_caveat(set, group, HWT_STATUS_NOT_COUNTED, cannot_toggle);
	}
}

static void update_core_time(struct group_set *set, const struct open_group *clock,
			     uint64_t running_ns)
{
	uint64_t *seen_ns = &set->members.items[clock->first].seen.running_ns;

	if (running_ns <= *seen_ns)
		return;
	vec_for_each(member, &set->members) {
		if (member->total)
			counter_total_add_core_time(member->total, clock->timed_core_kind,
						    running_ns - *seen_ns);
	}
	*seen_ns = running_ns;
}

static void update_group(struct group_set *set, struct open_group *group)
{
	const uint64_t *buffer = set->buffer;
	const uint64_t *values = group->reads_group ? buffer + READ_HEADER_WORDS : buffer;
	const uint64_t *end = values + (group->reads_group ? buffer[READ_COUNT] : 1);

	if (set->is_paused)
		group->paused_ns += buffer[READ_ENABLED] - group->enabled_ns;
	group->enabled_ns = buffer[READ_ENABLED];
	for (size_t i = 0; i < group->count; i++) {
		struct open_counter *member = &set->members.items[group->first + i];
		struct count latest = { 0, buffer[READ_ENABLED], buffer[READ_RUNNING] };

		/* When a CPU goes offline, the kernel breaks its groups up into single events. */
		if (member->fd != NOT_OPENED && values == end) {
			set->was_broken_up = true;
			break;
		}
		if (member->fd != NOT_OPENED)
			latest.raw = *values++;
		if (set->is_paused)
			member->seen = latest;
		else if (member->total)
			counter_total_advance(member->total, &member->seen, &latest);
	}
	if (group->timed_core_kind)
		update_core_time(set, group, buffer[READ_RUNNING]);
}

/* Another set's pinned group can stop a core clock. The others alone would then mislead. */
static void drop_core_times(const struct group_set *set)
{
	vec_for_each(member, &set->members) {
		if (member->total)
			counter_total_drop_core_time(member->total);
	}
}

/*
 * A pinned group that finds no counter goes into the error state. It cannot be read until its task
 * has exited, and then it reads as normal, but with a short time_enabled.
 */
static void check_pinned(const struct group_set *set, const struct open_group *group,
			 uint64_t enabled_ns)
{
	const uint64_t slack_ns = set->clock_ns / 100 + START_SKEW_NS;

	if (enabled_ns + slack_ns >= set->clock_ns)
		return;
	if (group->timed_core_kind)
		drop_core_times(set);
	for (size_t i = 0; i < group->count; i++) {
		struct counter_total *total = set->members.items[group->first + i].total;

		if (total)
			counter_total_add_caveat(
				total, enabled_ns ? HWT_STATUS_PARTIAL : HWT_STATUS_NOT_COUNTED,
				NO_COUNTER_TO_PIN);
	}
}

/* read() fails with ECHILD while a forking or exiting child has only some of the members. */
static ssize_t read_whole_group(const struct group_set *set, const struct open_group *group)
{
	const int tries = group->was_unread ? QUICK_READ_TRIES : READ_TRIES;
	ssize_t length = read_group(set, group);

	for (int try = 1; length == -ECHILD && try < tries; try++) {
		if (try >= QUICK_READ_TRIES)
			nanosleep(&(struct timespec){ .tv_nsec = READ_RETRY_NS }, NULL);
		length = read_group(set, group);
	}
	return length;
}

static void read_groups(struct group_set *set)
{
	set->has_clock = false;
	vec_for_each(group, &set->groups) {
		const ssize_t length = read_whole_group(set, group);

		if (group->was_unread != (length <= 0))
			set_unread(set, group, length <= 0);
		if (!length)
			add_group_caveat(set, group, HWT_STATUS_NOT_COUNTED, NO_COUNTER_TO_PIN);
		if (!length && group->timed_core_kind)
			drop_core_times(set);
		if (length <= 0)
			continue;
		update_group(set, group);
		if (!set->has_clock) {
			set->has_clock = true;
			set->clock_ns = group->enabled_ns - group->paused_ns;
		} else if (group->is_pinned && set->cpu < 0) {
			check_pinned(set, group, group->enabled_ns - group->paused_ns);
		}
	}
}

void group_set_read(struct group_set *set)
{
	if (!set->is_paused)
		read_groups(set);
}

uint64_t group_set_read_paused_ns(struct group_set *set)
{
	read_groups(set);
	return set->has_clock ? set->groups.items[0].paused_ns : UINT64_MAX;
}

void group_set_set_counting(struct group_set *set, bool counting)
{
	if (!counting && !set->stays_enabled)
		group_set_enable(set, false);
	if (set->inherit && set->is_paused == counting) {
		read_groups(set);
		set->is_paused = !counting;
		vec_for_each(group, &set->groups) {
			if (group->was_unread)
				add_group_caveat(set, group, HWT_STATUS_NOT_COUNTED, cannot_toggle);
			if (counting)
				group->resumed_ns = group->enabled_ns;
		}
	}
	if (counting && set->stays_enabled)
		allow_for_skew(set);
	else if (counting)
		group_set_enable(set, true);
}

void group_set_check_start(const struct group_set *set, const struct group_set *reference)
{
	const struct open_group *clock = reference->groups.items;

	vec_for_each(group, &set->groups) {
		if (reference->has_clock && !group->was_unread &&
		    group->enabled_ns - group->resumed_ns < clock->enabled_ns - clock->resumed_ns)
			add_group_caveat(
				set, group, HWT_STATUS_PARTIAL,
				"a thread or process that was created at the moment of the "
				"start was missed; take intervals in place of stopping");
	}
}

void group_set_close(struct group_set *set)
{
	close_groups_from(set, 0);
	vec_free(&set->groups);
	vec_free(&set->members);
	set->is_paused = set->has_clock = set->was_broken_up = false;
}

void group_set_remove(group_set_vec *sets, pid_t tid, const struct place_totals *totals)
{
	vec_for_each(set, sets) {
		if (set->tid == tid && set->totals == totals) {
			group_set_close(set);
			*set = sets->items[--sets->count];
			return;
		}
	}
}
