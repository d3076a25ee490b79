/* SPDX-License-Identifier: MIT */
#include "count/backends/rotation.h"

#include <unistd.h>

#include "base/shuffle.h"
#include "kernel/timer.h"

enum {
	DEFAULT_SLICE_MS = 10,
	MIN_SLICE_MS = 1,
};

static struct open_slice *current_slice(const struct slice_cycle *cycle)
{
	return &cycle->slices[cycle->order[cycle->position]];
}

/* An uncore base set may have no group, and so no clock that would show its CPU to be offline. */
static void report_offline(const struct rotation *rotation, const struct group_set *set)
{
	vec_for_each(base, rotation->base_sets)
		base->was_broken_up |= base->totals == set->totals;
}

/* A set that has none of the slice's groups, or whose thread has exited, is left out. */
static int open_set(struct rotation *rotation, struct open_slice *slice,
		    const struct group_set *base, bool enable_on_exec)
{
	struct group_set set = group_set_like(base);
	int err;

	if (base->is_offline)
		return 0;
	set.enable_on_exec = enable_on_exec;
	err = group_set_open(&set, rotation->opener, slice->groups);
	if (!err && set.members.count) {
		err = vec_push(&slice->sets, set);
		if (!err)
			return 0;
	}
	if (err == -ESRCH && base->is_uncore)
		report_offline(rotation, base);
	group_set_close(&set);
	return err == -ESRCH ? 0 : err;
}

static void close_slice(struct open_slice *slice)
{
	while (slice->sets.count)
		group_set_close(&slice->sets.items[--slice->sets.count]);
}

/*
 * Existing descendants do not inherit counters that are opened late, so each task gets its own. The
 * time of one that is missed is extrapolated over.
 */
static void reopen_slice(struct rotation *rotation, struct open_slice *slice)
{
	const bool knows_tasks = rotation->task_watch->follows_all;
	struct group_set task = { .cpu = -1,
				  .inherit = rotation->task_watch->decoder.options.inherit };
	size_t cursor = 0;

	vec_for_each(base, rotation->base_sets) {
		if (base->cpu >= 0 || !knows_tasks)
			open_set(rotation, slice, base, false);
	}
	while (knows_tasks &&
	       task_watch_next_task(rotation->task_watch, &cursor, &task.tid, &task.totals))
		open_set(rotation, slice, &task, false);
}

static int open_cycle(struct rotation *rotation, const struct contention_set *contention)
{
	struct slice_cycle cycle = { .slices = calloc(contention->slices.count,
						      sizeof(*cycle.slices)),
				     .count = contention->slices.count,
				     .order = calloc(contention->slices.count, sizeof(size_t)) };
	int err = 0;

	if (!cycle.slices || !cycle.order || vec_push(&rotation->cycles, cycle)) {
		free(cycle.order);
		free(cycle.slices);
		return error_no_memory();
	}
	for (size_t i = 0; !err && i < cycle.count; i++) {
		struct open_slice *slice = &cycle.slices[i];

		cycle.order[i] = i;
		slice->groups = &contention->slices.items[i];
		vec_for_each(group, slice->groups)
			rotation->slice_of_group[*group] = slice;
		if (i && rotation->schedule->reopens)
			continue;
		for (size_t at = 0; !err && at < rotation->base_sets->count; at++) {
			const struct group_set *base = &rotation->base_sets->items[at];

			err = open_set(rotation, slice, base, !i && base->enable_on_exec);
		}
	}
	return err;
}

static int describe_cycle(struct rotation *rotation, const struct slice_cycle *cycle,
			  const struct contention_set *contention)
{
	struct opener *opener = rotation->opener;
	/* Only a span of two rounds is sure to hold a whole one. */
	const uint64_t span_ms = (2 * cycle->count * rotation->slice_ns) / NS_PER_MS;
	const char *no_slice_reason = arena_printf(
		&opener->machine->arena,
		"the %s had no turn while the target ran, as %zu turns need a span of %llu ms; "
		"count for longer, %s",
		contention->has_breakpoint ? "breakpoint or event" : "event", cycle->count,
		(unsigned long long)span_ms,
		rotation->schedule->lacks_descriptors
			? "or raise ulimit -n"
			: "shorten --chunk-time, or use --no-multiplex");

	for (size_t i = 0; i < cycle->count; i++) {
		vec_for_each(at, cycle->slices[i].groups) {
			const struct plan_group *group = &opener->plan->groups.items[*at];

			for (size_t member = 0; member < group->count; member++) {
				struct counter_info *info = opener_info_at(opener, group, member);

				info->source = "chunk";
				info->no_slice_reason = no_slice_reason;
			}
		}
	}
	log_line(opener->log, "%zu turns of %.1f ms each%s", cycle->count,
		 (double)rotation->slice_ns / NS_PER_MS,
		 rotation->schedule->reopens ? ", whose counters are opened anew" : "");
	return no_slice_reason ? 0 : -ENOMEM;
}

static uint64_t choose_slice_ns(size_t slices, uint32_t turn_ms, uint32_t frame_ms)
{
	/* A frame needs the time of two rounds, and switching slices takes time too. */
	const uint64_t share_ns = (uint64_t)frame_ms * NS_PER_MS / (2 * slices + slices / 2);

	if (turn_ms)
		return (uint64_t)turn_ms * NS_PER_MS;
	if (!frame_ms || share_ns > DEFAULT_SLICE_MS * NS_PER_MS)
		return DEFAULT_SLICE_MS * NS_PER_MS;
	return share_ns > MIN_SLICE_MS * NS_PER_MS ? share_ns : MIN_SLICE_MS * NS_PER_MS;
}

int rotation_open(struct rotation *rotation, uint32_t turn_ms, uint32_t frame_ms, int epoll_fd)
{
	const struct schedule *schedule = rotation->schedule;
	int err = 0;

	rotation->slice_ns = choose_slice_ns(schedule->max_slices, turn_ms, frame_ms);
	rotation->random = perf_now_ns();
	rotation->timer_fd = timer_open(epoll_fd);
	if (rotation->timer_fd < 0)
		return rotation->timer_fd;
	rotation->slice_of_group =
		calloc(rotation->opener->plan->groups.count, sizeof(const struct open_slice *));
	if (!rotation->slice_of_group)
		return error_no_memory();

	for (size_t i = 0; !err && i < schedule->contention_sets.count; i++) {
		err = open_cycle(rotation, &schedule->contention_sets.items[i]);
		if (!err)
			err = describe_cycle(rotation, vec_last(&rotation->cycles),
					     &schedule->contention_sets.items[i]);
	}
	return err;
}

static void begin_slice(struct rotation *rotation)
{
	rotation->due_ns = perf_now_ns() + rotation->slice_ns;
	timer_set(rotation->timer_fd, rotation->slice_ns);
}

void rotation_enable(struct rotation *rotation, bool enabled, bool is_run_start)
{
	if (!rotation->cycles.count)
		return;
	vec_for_each(cycle, &rotation->cycles) {
		vec_for_each(set, &current_slice(cycle)->sets) {
			if (!(is_run_start && set->enable_on_exec))
				group_set_set_counting(set, enabled);
		}
	}
	if (enabled)
		begin_slice(rotation);
	else
		timer_set(rotation->timer_fd, 0);
}

/* Reads a set, and returns whether its clock has stopped in the @active_ns since the last read. */
static bool read_finds_stall(struct group_set *set, uint64_t active_ns, bool is_enabled)
{
	const uint64_t before_ns = set->clock_ns;
	uint64_t clock_ns;

	group_set_read(set);
	clock_ns = set->clock_ns;
	if (!set->is_uncore || !set->has_clock ||
	    clock_ns - before_ns + SUSPICIOUS_LAG_NS > active_ns)
		return false;
	if (!is_enabled)
		return clock_ns == before_ns;
	group_set_read(set);
	return set->has_clock && set->clock_ns == clock_ns;
}

static void read_current_slices(struct rotation *rotation, uint64_t now_ns, bool is_enabled)
{
	const uint64_t elapsed_ns = stopwatch_elapsed(rotation->stopwatch, now_ns);
	const uint64_t active_ns = elapsed_ns - rotation->accounted_ns;

	vec_for_each(cycle, &rotation->cycles) {
		struct open_slice *slice = current_slice(cycle);

		slice->active_ns += active_ns;
		vec_for_each(set, &slice->sets) {
			if (read_finds_stall(set, active_ns, is_enabled))
				report_offline(rotation, set);
		}
	}
	rotation->accounted_ns = elapsed_ns;
}

/* A cgroup's counter is enabled only while its tasks run, so it goes by the wall time. */
static uint64_t time_seen(const struct open_slice *slice, const struct counter_total *total)
{
	return total->info->cgroup ? slice->active_ns : total->count.enabled_ns;
}

static void end_slice(const struct open_slice *slice)
{
	vec_for_each(set, &slice->sets) {
		vec_for_each(member, &set->members) {
			struct counter_total *total = member->total;

			if (total)
				slice_variance_add(&total->slices, total->count.raw,
						   time_seen(slice, total));
		}
	}
}

static void switch_slices(struct rotation *rotation)
{
	const uint64_t start_ns = perf_now_ns();

	rotation_enable(rotation, false, false);
	read_current_slices(rotation, perf_now_ns(), false);
	vec_for_each(cycle, &rotation->cycles) {
		end_slice(current_slice(cycle));
		if (rotation->schedule->reopens)
			close_slice(current_slice(cycle));
		cycle->position = (cycle->position + 1) % cycle->count;
		if (!cycle->position)
			shuffle_order(cycle->order, cycle->count, &rotation->random);
	}
	if (rotation->schedule->reopens) {
		/* A task that is listed after it has inherited a counter would be counted twice. */
		task_watch_update(rotation->task_watch);
		vec_for_each(cycle, &rotation->cycles)
			reopen_slice(rotation, current_slice(cycle));
	}
	rotation->accounted_ns = stopwatch_elapsed(rotation->stopwatch, perf_now_ns());
	rotation_enable(rotation, true, false);
	rotation->switching_ns += rotation->due_ns - rotation->slice_ns - start_ns;
}

void rotation_service(struct rotation *rotation, bool has_begun)
{
	if (!rotation->cycles.count || !rotation->stopwatch->is_running)
		return;
	if (!has_begun)
		begin_slice(rotation);
	else if (perf_now_ns() >= rotation->due_ns)
		switch_slices(rotation);
}

static void update_coverage(const struct rotation *rotation, const struct group_set *base,
			    uint64_t elapsed_ns)
{
	const struct opener *opener = rotation->opener;
	const bool misses_tasks =
		rotation->schedule->reopens && base->inherit && !rotation->task_watch->follows_all;

	for (size_t i = 0; i < base->totals->count; i++) {
		struct counter_total *total = &base->totals->counters[i];
		const size_t counter = opener_counter_of(opener, total->info);
		const struct open_slice *slice =
			rotation->slice_of_group[opener->plan->counters.items[counter].group];

		if (!slice)
			continue;
		total->coverage.seen_ns = time_seen(slice, total);
		total->coverage.whole_ns = base->cpu < 0 ? base->clock_ns : elapsed_ns;
		total->coverage.is_stale = base->cpu < 0 && base->groups.count && !base->has_clock;
		total->coverage.switching_share =
			(double)rotation->switching_ns / (double)(elapsed_ns ?: 1);
		if (misses_tasks)
			counter_total_add_caveat(
				total, HWT_STATUS_PARTIAL,
				"new threads and children had no turns, and were taken to "
				"behave like the others; raise ulimit -n");
	}
}

void rotation_read(struct rotation *rotation, uint64_t now_ns)
{
	if (!rotation->cycles.count)
		return;
	read_current_slices(rotation, now_ns, rotation->stopwatch->is_running);
	vec_for_each(base, rotation->base_sets)
		update_coverage(rotation, base, stopwatch_elapsed(rotation->stopwatch, now_ns));
}

void rotation_reopen_cpu(struct rotation *rotation, const struct group_set *base)
{
	vec_for_each(cycle, &rotation->cycles) {
		for (size_t i = 0; i < cycle->count; i++) {
			struct open_slice *slice = &cycle->slices[i];
			size_t before;

			group_set_remove(&slice->sets, base->tid, base->totals);
			before = slice->sets.count;
			if (slice == current_slice(cycle) || !rotation->schedule->reopens)
				open_set(rotation, slice, base, false);
			if (slice == current_slice(cycle) && slice->sets.count > before)
				group_set_enable(vec_last(&slice->sets),
						 rotation->stopwatch->is_running);
		}
	}
}

void rotation_release(struct rotation *rotation)
{
	vec_for_each(cycle, &rotation->cycles) {
		for (size_t i = 0; i < cycle->count; i++) {
			close_slice(&cycle->slices[i]);
			vec_free(&cycle->slices[i].sets);
		}
		free(cycle->slices);
		free(cycle->order);
	}
	vec_free(&rotation->cycles);
	free(rotation->slice_of_group);
	if (rotation->slice_ns && rotation->timer_fd >= 0)
		close(rotation->timer_fd);
}
