/* SPDX-License-Identifier: MIT */
#include "count/rotation.h"

#include <unistd.h>

#include "kernel/timer.h"

enum {
	USUAL_TURN_MS = 10,
	SHORTEST_TURN_MS = 1,
};

static struct shift *current_shift(const struct wheel *wheel)
{
	return &wheel->shifts[wheel->current];
}

/* An uncore place may have no standing group, whose clock would show hotplug.c that it has gone. */
static void report_gone(const struct rotation *rotation, const struct group_set *set)
{
	vec_for_each(place, rotation->places)
		place->was_broken_up |= place->totals == set->totals;
}

/* A site that has none of the shift's groups, or whose thread has gone, is left out. */
static int open_set(struct rotation *rotation, struct shift *shift, const struct group_set *place,
		    bool enable_on_exec)
{
	struct group_set set = group_set_like(place);
	int err;

	if (place->is_offline)
		return 0;
	set.enable_on_exec = enable_on_exec;
	err = group_set_open(&set, rotation->opener, shift->groups, rotation->buffer);
	if (!err && set.members.count) {
		err = vec_push(&shift->sets, set);
		if (!err)
			return 0;
	}
	if (err == -ESRCH && place->is_uncore)
		report_gone(rotation, place);
	group_set_close(&set);
	return err == -ESRCH ? 0 : err;
}

static void close_shift(struct shift *shift)
{
	while (shift->sets.count)
		group_set_close(&shift->sets.items[--shift->sets.count]);
}

/*
 * Counters that are opened late have missed the births of the target's descendants, so each task
 * gets its own. The time of one that is missed, for whatever reason, is extrapolated over.
 */
static void reopen_shift(struct rotation *rotation, struct shift *shift)
{
	const bool knows_tasks = follower_knows_tasks(rotation->follower);
	struct group_set task = { .cpu = -1,
				  .inherit = rotation->follower->reader.options.inherit };
	size_t cursor = 0;

	vec_for_each(place, rotation->places) {
		if (place->cpu >= 0 || !knows_tasks)
			open_set(rotation, shift, place, false);
	}
	while (knows_tasks &&
	       follower_next_task(rotation->follower, &cursor, &task.tid, &task.totals))
		open_set(rotation, shift, &task, false);
}

static int open_wheel(struct rotation *rotation, const struct lane *lane)
{
	struct wheel wheel = { .shifts = calloc(lane->turns.count, sizeof(*wheel.shifts)),
			       .count = lane->turns.count };
	int err = 0;

	if (!wheel.shifts || vec_push(&rotation->wheels, wheel)) {
		free(wheel.shifts);
		return error_no_memory();
	}
	for (size_t i = 0; !err && i < wheel.count; i++) {
		struct shift *shift = &wheel.shifts[i];

		shift->groups = &lane->turns.items[i];
		vec_for_each(group, shift->groups)
			rotation->shift_of_group[*group] = shift;
		if (i && rotation->schedule->reopens)
			continue;
		for (size_t at = 0; !err && at < rotation->places->count; at++) {
			const struct group_set *place = &rotation->places->items[at];

			err = open_set(rotation, shift, place, !i && place->enable_on_exec);
		}
	}
	return err;
}

static int describe_wheel(struct rotation *rotation, const struct wheel *wheel,
			  const struct lane *lane)
{
	struct opener *opener = rotation->opener;
	/* The target may be idle in the first turn, or start in the middle of it. */
	const uint64_t span_ms = ((wheel->count + 1) * rotation->turn_ns) / NS_PER_MS;
	const char *unreached = arena_printf(
		&opener->machine->arena,
		"the %s had no turn while the target ran, as %zu turns need a span of %llu ms; "
		"count for longer, %s",
		lane->has_breakpoint ? "breakpoint or event" : "event", wheel->count,
		(unsigned long long)span_ms,
		rotation->schedule->lacks_descriptors
			? "or raise ulimit -n"
			: "shorten --chunk-time, or use --no-multiplex");

	for (size_t i = 0; i < wheel->count; i++) {
		vec_for_each(at, wheel->shifts[i].groups) {
			const struct plan_group *group = &opener->plan->groups.items[*at];

			for (size_t member = 0; member < group->count; member++) {
				struct counter_info *info = opener_info_at(opener, group, member);

				info->source = "chunk";
				info->unreached = unreached;
			}
		}
	}
	log_line(opener->log, "%zu turns of %.1f ms each%s", wheel->count,
		 (double)rotation->turn_ns / NS_PER_MS,
		 rotation->schedule->reopens ? ", whose counters are opened anew" : "");
	return unreached ? 0 : -ENOMEM;
}

static uint64_t choose_turn_ns(size_t turns, uint32_t turn_ms, uint32_t frame_ms)
{
	/* Changing turns takes time too. */
	const uint64_t share_ns = (uint64_t)frame_ms * NS_PER_MS / (turns + turns / 2 + 1);

	if (turn_ms)
		return (uint64_t)turn_ms * NS_PER_MS;
	if (!frame_ms || share_ns > USUAL_TURN_MS * NS_PER_MS)
		return USUAL_TURN_MS * NS_PER_MS;
	return share_ns > SHORTEST_TURN_MS * NS_PER_MS ? share_ns : SHORTEST_TURN_MS * NS_PER_MS;
}

int rotation_open(struct rotation *rotation, uint32_t turn_ms, uint32_t frame_ms, int epoll_fd)
{
	const struct schedule *schedule = rotation->schedule;
	int err = 0;

	rotation->turn_ns = choose_turn_ns(schedule->most_turns, turn_ms, frame_ms);
	rotation->timer_fd = timer_open(epoll_fd);
	if (rotation->timer_fd < 0)
		return rotation->timer_fd;
	rotation->shift_of_group =
		calloc(rotation->opener->plan->groups.count, sizeof(const struct shift *));
	if (!rotation->shift_of_group)
		return error_no_memory();

	for (size_t i = 0; !err && i < schedule->lanes.count; i++) {
		err = open_wheel(rotation, &schedule->lanes.items[i]);
		if (!err)
			err = describe_wheel(rotation, vec_last(&rotation->wheels),
					     &schedule->lanes.items[i]);
	}
	return err;
}

static void begin_turn(struct rotation *rotation)
{
	rotation->due_ns = perf_now_ns() + rotation->turn_ns;
	timer_set(rotation->timer_fd, rotation->turn_ns);
}

void rotation_enable(struct rotation *rotation, bool enabled, bool but_for_exec)
{
	if (!rotation->wheels.count)
		return;
	vec_for_each(wheel, &rotation->wheels) {
		vec_for_each(set, &current_shift(wheel)->sets) {
			if (!(but_for_exec && set->enable_on_exec))
				group_set_count(set, enabled, rotation->buffer);
		}
	}
	if (enabled)
		begin_turn(rotation);
	else
		timer_set(rotation->timer_fd, 0);
}

/* Reads a site, and returns whether its clock has stopped in the @served_ns since the last read. */
static bool read_finds_stall(struct rotation *rotation, struct group_set *set, uint64_t served_ns,
			     bool is_enabled)
{
	const uint64_t before_ns = set->clock_ns;
	uint64_t clock_ns;

	group_set_read(set, rotation->buffer);
	clock_ns = set->clock_ns;
	if (!set->is_uncore || !set->has_clock ||
	    clock_ns - before_ns + SUSPICIOUS_LAG_NS > served_ns)
		return false;
	if (!is_enabled)
		return clock_ns == before_ns;
	group_set_read(set, rotation->buffer);
	return set->has_clock && set->clock_ns == clock_ns;
}

static void read_current_shifts(struct rotation *rotation, uint64_t now_ns, bool is_enabled)
{
	const uint64_t elapsed_ns = stopwatch_elapsed(rotation->watch, now_ns);
	const uint64_t served_ns = elapsed_ns - rotation->credited_ns;

	vec_for_each(wheel, &rotation->wheels) {
		struct shift *shift = current_shift(wheel);

		shift->served_ns += served_ns;
		vec_for_each(set, &shift->sets) {
			if (read_finds_stall(rotation, set, served_ns, is_enabled))
				report_gone(rotation, set);
		}
	}
	rotation->credited_ns = elapsed_ns;
}

static void change_turns(struct rotation *rotation)
{
	rotation_enable(rotation, false, false);
	read_current_shifts(rotation, perf_now_ns(), false);
	vec_for_each(wheel, &rotation->wheels) {
		if (rotation->schedule->reopens)
			close_shift(current_shift(wheel));
		wheel->current = (wheel->current + 1) % wheel->count;
	}
	if (rotation->schedule->reopens) {
		/* A task that is listed after it has inherited a counter would be counted twice. */
		follower_catch_up(rotation->follower);
		vec_for_each(wheel, &rotation->wheels)
			reopen_shift(rotation, current_shift(wheel));
	}
	rotation->credited_ns = stopwatch_elapsed(rotation->watch, perf_now_ns());
	rotation_enable(rotation, true, false);
}

void rotation_service(struct rotation *rotation, bool has_begun)
{
	if (!rotation->wheels.count || !rotation->watch->is_running)
		return;
	if (!has_begun)
		begin_turn(rotation);
	else if (perf_now_ns() >= rotation->due_ns)
		change_turns(rotation);
}

static void cover(const struct rotation *rotation, const struct group_set *place,
		  uint64_t elapsed_ns)
{
	const struct opener *opener = rotation->opener;
	const bool misses_tasks = rotation->schedule->reopens && place->inherit &&
				  !follower_knows_tasks(rotation->follower);

	for (size_t i = 0; i < place->totals->count; i++) {
		struct counter_total *total = &place->totals->counters[i];
		const size_t counter = opener_counter_of(opener, total->info);
		const struct shift *shift =
			rotation->shift_of_group[opener->plan->counters.items[counter].group];

		if (!shift)
			continue;
		/* A cgroup's counter is enabled only while its tasks run, and no clock follows
		 * that. */
		total->coverage.seen_ns =
			total->info->cgroup ? shift->served_ns : total->count.enabled_ns;
		total->coverage.whole_ns = place->cpu < 0 ? place->clock_ns : elapsed_ns;
		if (misses_tasks)
			counter_total_add_caveat(
				total, HWT_STATUS_PARTIAL,
				"new threads and children had no turns, and were taken to "
				"behave like the others; raise ulimit -n");
	}
}

void rotation_read(struct rotation *rotation, uint64_t now_ns)
{
	if (!rotation->wheels.count)
		return;
	read_current_shifts(rotation, now_ns, rotation->watch->is_running);
	vec_for_each(place, rotation->places)
		cover(rotation, place, stopwatch_elapsed(rotation->watch, now_ns));
}

static void drop_set(struct shift *shift, const struct group_set *place)
{
	vec_for_each(set, &shift->sets) {
		if (set->totals == place->totals) {
			group_set_close(set);
			*set = shift->sets.items[--shift->sets.count];
			return;
		}
	}
}

void rotation_mend(struct rotation *rotation, const struct group_set *place)
{
	vec_for_each(wheel, &rotation->wheels) {
		for (size_t i = 0; i < wheel->count; i++) {
			struct shift *shift = &wheel->shifts[i];
			size_t before;

			drop_set(shift, place);
			before = shift->sets.count;
			if (i == wheel->current || !rotation->schedule->reopens)
				open_set(rotation, shift, place, false);
			if (i == wheel->current && shift->sets.count > before)
				group_set_enable(vec_last(&shift->sets),
						 rotation->watch->is_running);
		}
	}
}

void rotation_release(struct rotation *rotation)
{
	vec_for_each(wheel, &rotation->wheels) {
		for (size_t i = 0; i < wheel->count; i++) {
			close_shift(&wheel->shifts[i]);
			vec_free(&wheel->shifts[i].sets);
		}
		free(wheel->shifts);
	}
	vec_free(&rotation->wheels);
	free(rotation->shift_of_group);
	if (rotation->turn_ns && rotation->timer_fd >= 0)
		close(rotation->timer_fd);
}
