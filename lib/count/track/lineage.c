/* SPDX-License-Identifier: MIT */
/* The inherited totals, and what they have beyond the counts of the threads. */
#include "count/track/shadow.h"

/* The totals start after the shadows and are read before them, so they have nothing by chance. */
enum {
	LEAST_REST_NS = 20 * 1000
};

struct lineage *lineage_new(struct tracker *tracker, struct process_entry *process)
{
	struct shadows *shadows = tracker->state;
	struct roster *roster = &tracker->roster;
	struct lineage *lineage = calloc(1, sizeof(*lineage));

	if (!lineage || vec_push(&shadows->lineages, lineage)) {
		free(lineage);
		roster->failure = error_no_memory();
		return NULL;
	}
	lineage->process = process;
	lineage->has_offspring = !shadows->has_reader;
	lineage->is_late = tracker->is_counting;
	lineage->total = roster_hidden_totals(roster);
	lineage->credited = roster_hidden_totals(roster);
	lineage->as_read = roster_hidden_totals(roster);
	lineage->folded = roster_hidden_totals(roster);
	return roster->failure ? NULL : lineage;
}

static int add_set(struct tracker *tracker, group_set_vec *sets, struct group_set set,
		   const group_list *groups)
{
	int err = group_set_open(&set, tracker->opener, groups, tracker->buffer);

	if (!err && set.stays_enabled && tracker->is_counting)
		group_set_set_counting(&set, true, tracker->buffer);
	if (!err)
		err = vec_push(sets, set);
	if (err)
		group_set_close(&set);
	return err;
}

int lineage_add_root(struct tracker *tracker, struct lineage *lineage, pid_t tid)
{
	const struct shadows *shadows = tracker->state;
	struct group_set set = {
		.tid = tid,
		.cpu = -1,
		.inherit = true,
		.inherit_thread = tracker->target->kind == TARGET_PROGRAMS,
		.enable_on_exec = tracker->starts_at_exec,
		.stays_enabled = true,
		.totals = lineage->total,
	};
	int err = add_set(tracker, &lineage->total_sets, set, &tracker->groups);

	set.enable_on_exec = true;
	set.stays_enabled = false;
	if (!err && tracker->target->programs.count)
		err = add_set(tracker, &lineage->exec_clocks, set, &shadows->clock);
	return err;
}

static void remove_set(group_set_vec *sets, pid_t tid)
{
	vec_for_each(set, sets) {
		if (set->tid == tid) {
			group_set_close(set);
			*set = sets->items[--sets->count];
			return;
		}
	}
}

void lineage_remove_root(struct lineage *lineage, pid_t tid)
{
	remove_set(&lineage->total_sets, tid);
	remove_set(&lineage->exec_clocks, tid);
}

/* Returns whether any of their tasks has run since the last read. */
static bool read_sets(struct tracker *tracker, group_set_vec *sets)
{
	bool has_run = false;

	vec_for_each(set, sets) {
		const uint64_t before_ns = set->clock_ns;

		group_set_read(set, tracker->buffer);
		has_run |= set->clock_ns != before_ns;
	}
	return has_run;
}

static void check_execs(struct tracker *tracker, struct lineage *lineage)
{
	if (read_sets(tracker, &lineage->exec_clocks))
		lineage->process->caveat =
			(struct caveat){ HWT_STATUS_PARTIAL,
					 "the process made an exec, and the count may include "
					 "some of another program; root misses nothing" };
}

static void copy_totals(struct place_totals *to, const struct place_totals *from)
{
	for (size_t i = 0; i < to->count; i++)
		to->counters[i].count = from->counters[i].count;
}

struct count lineage_join_cpus(const struct tracker *tracker, const struct counter_total *total,
			       struct count count)
{
	const struct opener *opener = tracker->opener;
	const struct counter_request *request =
		&opener->requests[opener_counter_of(opener, total->info)];
	const uint64_t slack_ns = plan_takes_counter(request->instance) &&
						  request->instance->type != PERF_TYPE_BREAKPOINT
					  ? count.enabled_ns / 10000
					  : count.enabled_ns;

	/* A task that has exited has added its time only to the CPUs that it ran on. */
	if (count.running_ns > count.enabled_ns)
		count.enabled_ns = count.running_ns;
	/* Each CPU's part is stamped at a moment of its own, so the times need not quite add up. */
	if (count.running_ns + slack_ns >= count.enabled_ns)
		count.running_ns = count.enabled_ns;
	return count;
}

/* A task's counter on one CPU is enabled for all of the task's time, wherever that was spent. */
static void join_cpus(struct tracker *tracker, struct lineage *lineage)
{
	struct place_totals *inherited = lineage->total;

	copy_totals(lineage->as_read, inherited);
	for (size_t i = 0; i < inherited->count; i++)
		inherited->counters[i].count.enabled_ns = 0;
	vec_for_each(set, &lineage->total_sets) {
		vec_for_each(group, &set->groups) {
			const uint64_t enabled_ns = group->enabled_ns - group->paused_ns;

			for (size_t i = 0; i < group->count; i++) {
				struct counter_total *total =
					set->members.items[group->first + i].total;

				if (total && enabled_ns > total->count.enabled_ns)
					total->count.enabled_ns = enabled_ns;
			}
		}
	}
	for (size_t i = 0; i < inherited->count; i++)
		inherited->counters[i].count = lineage_join_cpus(tracker, &inherited->counters[i],
								 inherited->counters[i].count);
}

bool lineage_needs_totals(const struct tracker *tracker, const struct lineage *lineage)
{
	const struct shadows *shadows = tracker->state;

	return lineage->has_offspring || !shadows->has_own || tracker->has_lost;
}

void lineage_read(struct tracker *tracker, struct lineage *lineage)
{
	const struct shadows *shadows = tracker->state;

	if (!lineage_needs_totals(tracker, lineage))
		return;
	if (shadows->has_epitaphs)
		copy_totals(lineage->total, lineage->as_read);
	if (read_sets(tracker, &lineage->total_sets))
		check_execs(tracker, lineage);
	if (shadows->has_epitaphs)
		join_cpus(tracker, lineage);
}

void lineage_enable(struct tracker *tracker, struct lineage *lineage, bool enabled)
{
	const struct shadows *shadows = tracker->state;

	if (shadows->has_epitaphs)
		copy_totals(lineage->total, lineage->as_read);
	vec_for_each(set, &lineage->total_sets)
		group_set_set_counting(set, enabled, tracker->buffer);
	if (!enabled)
		check_execs(tracker, lineage);
	if (shadows->has_epitaphs)
		join_cpus(tracker, lineage);
}

/* Counts that were multiplexed can be compared only once each is scaled. */
static struct count comparable(const struct counter_total *total)
{
	struct count count = total->count;

	if (total->info->idle_cause == IDLE_MULTIPLEXED && count.running_ns &&
	    count.running_ns < count.enabled_ns) {
		count.raw = (uint64_t)((double)count.raw * (double)count.enabled_ns /
				       (double)count.running_ns);
		count.running_ns = count.enabled_ns;
	}
	return count;
}

static void add_totals(struct place_totals *sum, const struct place_totals *part)
{
	for (size_t i = 0; i < sum->count; i++) {
		const struct count count = comparable(&part->counters[i]);

		if (count.running_ns != part->counters[i].count.running_ns)
			sum->counters[i].past_caveat.status = HWT_STATUS_ESTIMATED;
		if (part->counters[i].past_caveat.status == HWT_STATUS_ESTIMATED)
			sum->counters[i].past_caveat.status = HWT_STATUS_ESTIMATED;
		counter_total_advance(&sum->counters[i], &(struct count){ 0 }, &count);
		core_time_add(&sum->counters[i].core_time, &part->counters[i].core_time);
	}
}

void lineage_fold(struct lineage *lineage, const struct thread_entry *thread)
{
	add_totals(lineage->folded, thread->places[0]);
}

static uint64_t excess(uint64_t a, uint64_t b, uint64_t least)
{
	return a > b && a - b > least ? a - b : least;
}

static bool has_rest(const struct lineage *lineage)
{
	for (size_t i = 0; i < lineage->total->count; i++) {
		const struct count *inherited = &lineage->total->counters[i].count;
		const struct count *credited = &lineage->credited->counters[i].count;
		const char *unit = lineage->total->counters[i].info->unit;
		const uint64_t slack = unit && *unit ? LEAST_REST_NS : 0; /* for the clocks */

		/* The time of totals that are kept for each CPU can fall short. */
		if (inherited->enabled_ns > credited->enabled_ns + LEAST_REST_NS ||
		    inherited->raw > credited->raw + slack)
			return true;
	}
	return false;
}

static void credit_rest(const struct lineage *lineage, struct place_totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		const struct counter_total *inherited = &lineage->total->counters[i];
		const struct counter_total *credited = &lineage->credited->counters[i];
		const struct count whole = comparable(inherited);
		struct counter_total *total = &totals->counters[i];

		/* What an interval has shown is never taken back. */
		total->count = (struct count){
			excess(whole.raw, credited->count.raw, total->at_interval_start.raw),
			excess(whole.enabled_ns, credited->count.enabled_ns,
			       total->at_interval_start.enabled_ns),
			excess(whole.running_ns, credited->count.running_ns,
			       total->at_interval_start.running_ns),
		};
		total->core_time = (struct core_time){
			excess(inherited->core_time.own_ns, credited->core_time.own_ns,
			       total->core_time_at_interval_start.own_ns),
			excess(inherited->core_time.all_ns, credited->core_time.all_ns,
			       total->core_time_at_interval_start.all_ns),
			inherited->core_time.skew_ns + credited->core_time.skew_ns,
		};
		counter_total_add_caveat(total, inherited->permanent_caveat.status,
					 inherited->permanent_caveat.reason);
		counter_total_add_past_caveat(total, inherited->past_caveat.status,
					      inherited->past_caveat.reason);
		if (inherited->unread)
			counter_total_add_past_caveat(
				total, HWT_STATUS_PARTIAL,
				"the kernel refused to read the total that this is the rest of");
		if (whole.running_ns != inherited->count.running_ns ||
		    credited->past_caveat.status == HWT_STATUS_ESTIMATED)
			counter_total_add_caveat(
				total, HWT_STATUS_ESTIMATED,
				"this is a difference of counts that were multiplexed");
	}
}

static struct place_totals *rest_totals(struct tracker *tracker, struct lineage *lineage)
{
	struct roster *roster = &tracker->roster;

	if (!lineage->rest)
		lineage->rest =
			roster_add(roster, lineage->process ? lineage->process : &roster->nobody,
				   NO_ID, NO_ID, "(uncredited)");
	return lineage->rest ? roster_totals(roster, lineage->rest, 0) : NULL;
}

static void clear_totals(struct place_totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		totals->counters[i].count = (struct count){ 0 };
		totals->counters[i].core_time = totals->counters[i].core_time_at_interval_start;
	}
}

static bool is_empty(const struct place_totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		const struct counter_total *total = &totals->counters[i];

		if (total->count.raw || total->count.enabled_ns || total->permanent_caveat.reason)
			return false;
	}
	return true;
}

static void settle(struct tracker *tracker, struct lineage *lineage, enum hwt_span span)
{
	const struct shadows *shadows = tracker->state;
	struct place_totals *totals;

	/* Where every other thread of a command is known exactly, so is the last. */
	if (shadows->has_epitaphs && lineage->inexact == 1 && lineage->unseen &&
	    span == HWT_SPAN_TOTAL && !tracker->has_lost && !lineage->unseen->was_reported) {
		credit_rest(lineage, lineage->unseen->places[0]);
		lineage->unseen->caveat = (struct caveat){ 0 };
		if (lineage->rest)
			lineage->rest->is_void = true;
		return;
	}
	if (!lineage->total_sets.count ||
	    (!lineage->rest && !lineage->inexact && !has_rest(lineage)))
		return;
	totals = rest_totals(tracker, lineage);
	if (!totals)
		return;
	credit_rest(lineage, totals);
	lineage->rest->is_void =
		is_empty(totals) || (shadows->has_epitaphs && !lineage->inexact &&
				     !lineage->rest->was_reported && !has_rest(lineage));
}

static struct caveat qualify_thread(const struct tracker *tracker,
				    const struct thread_entry *thread, enum hwt_span span)
{
	const label_set split = tracker->roster.aggregator->frame.split;
	const struct shadows *shadows = tracker->state;
	const struct shadow *shadow = thread->shadow;
	const bool is_with_its_rest =
		!(split & HWT_BY(HWT_LABEL_TID)) &&
		(shadow->lineage->process || !(split & HWT_BY(HWT_LABEL_PID)));

	if (shadow->standing == STANDING_EXACT || (shadows->has_totals && is_with_its_rest))
		return (struct caveat){ 0 };
	if (shadow->standing == STANDING_LATE && span == HWT_SPAN_INTERVAL && thread->was_reported)
		return (struct caveat){ 0 };
	if (shadow->standing == STANDING_LATE)
		return (struct caveat){
			HWT_STATUS_PARTIAL,
			"the thread's first moments are in the uncredited row, "
			"as it ran before its counters were open; root misses nothing"
		};
	if (thread->has_exited && !shadows->has_lost_epitaphs)
		return (struct caveat){
			HWT_STATUS_GONE,
			"the thread ended before its counters were open, "
			"so its counts are in the uncredited row; root misses nothing"
		};
	return (struct caveat){ HWT_STATUS_NOT_COUNTED,
				thread->has_exited
					? "the record of the thread's exit was lost, so its counts "
					  "are in the uncredited row"
					: "the thread is still running, and its counts are in the "
					  "uncredited row until it exits" };
}

void lineage_settle_all(struct tracker *tracker, enum hwt_span span)
{
	struct shadows *shadows = tracker->state;

	vec_for_each(lineage, &shadows->lineages) {
		clear_totals((*lineage)->credited);
		add_totals((*lineage)->credited, (*lineage)->folded);
		(*lineage)->inexact = 0;
		(*lineage)->unseen = NULL;
	}
	vec_for_each(entry, &tracker->roster.entries) {
		struct thread_entry *thread = *entry;
		struct shadow *shadow = thread->shadow;

		if (!shadow)
			continue;
		if (shadow->standing == STANDING_UNSEEN) {
			shadow->lineage->unseen = thread;
			clear_totals(thread->places[0]);
		}
		shadow->lineage->inexact += shadow->standing != STANDING_EXACT;
		add_totals(shadow->lineage->credited, thread->places[0]);
		thread->caveat = qualify_thread(tracker, thread, span);
	}
	vec_for_each(lineage, &shadows->lineages)
		settle(tracker, *lineage, span);
}

void lineage_close(struct lineage *lineage)
{
	vec_for_each(set, &lineage->total_sets)
		group_set_close(set);
	vec_for_each(set, &lineage->exec_clocks)
		group_set_close(set);
	vec_free(&lineage->exec_clocks);
}

void lineage_free(struct tracker *tracker, struct lineage *lineage)
{
	struct place_totals *places[] = { lineage->total, lineage->as_read, lineage->credited,
					  lineage->folded };

	lineage_close(lineage);
	vec_free(&lineage->total_sets);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (places[i])
			aggregator_remove_place(tracker->roster.aggregator, places[i]);
	}
	free(lineage);
}
