/* SPDX-License-Identifier: MIT */
#include "count/track/tracker.h"

#include <stdio.h>

#include "base/error.h"
#include "count/track/sampler.h"
#include "kernel/exit_records.h"
#include "machine/topology.h"

#define BY_TASK (HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID))

/* Without new threads, or a frame before a command's end, counters on the threads tell it all. */
static bool needs_sampler(const struct tracker *tracker, const struct target *target,
			  uint64_t flags)
{
	if (target->kind == TARGET_PROGRAMS)
		return true;
	return target->inherit && (!tracker->has_epitaphs || flags & HWT_COUNTERS_LIVE);
}

int tracker_choose(struct tracker *tracker, const struct target *target,
		   const struct hwt_counters_options *options)
{
	int err;

	if (!(options->split & BY_TASK) && target->kind != TARGET_PROGRAMS)
		return 0;
	if (options->sharing != HWT_SHARING_AUTO)
		return error_set(EINVAL,
				 "the events of single threads and processes cannot be "
				 "counted in turns or reruns; let the kernel multiplex them");
	err = machine_init(&tracker->host, NULL, NULL);
	if (!err)
		err = topology_online(&tracker->host, &tracker->online);
	if (err)
		return err;
	tracker->has_epitaphs = target->kind == TARGET_WORKLOAD && target->inherit &&
				!exit_records_are_missing(tracker->online->cpus.items[0]);
	tracker->mechanism = &shadow_mechanism;
	if (target->kind == TARGET_CPUS || (needs_sampler(tracker, target, options->flags) &&
					    sampler_is_permitted(tracker->online)))
		tracker->mechanism = &sampler_mechanism;
	return 0;
}

const struct cpuset *tracker_cpus(const struct tracker *tracker, const struct target *target)
{
	if (target->kind == TARGET_CPUS)
		return &target->cpus;
	return tracker->mechanism == &sampler_mechanism ? tracker->online : NULL;
}

size_t tracker_count_events(const struct tracker *tracker)
{
	size_t events = 0;

	vec_for_each(group, &tracker->groups)
		events += tracker->opener->plan->groups.items[*group].count;
	return events;
}

static void close_mechanism(struct tracker *tracker)
{
	if (tracker->state)
		tracker->mechanism->release(tracker);
	tracker->state = NULL;
	record_reader_release(&tracker->reader);
}

static void note_shortage(struct tracker *tracker, unsigned int mark)
{
	if (shortage_since(mark))
		tracker->was_short = tracker->was_short_recently = tracker->needs_census = true;
}

int tracker_open(struct tracker *tracker, struct aggregator *aggregator)
{
	const unsigned int mark = shortage_mark();
	const struct plan *plan = tracker->opener->plan;
	int err = roster_init(&tracker->roster, aggregator, plan, tracker->target,
			      tracker->opener->machine->procfs);

	tracker->census = (struct census){ .roster = &tracker->roster, .context = tracker };
	census_init(&tracker->census);
	for (size_t i = 0; !err && i < plan->groups.count; i++) {
		if (i != plan->clock_group && !plan_group_is_uncore(&plan->groups.items[i]))
			err = vec_push(&tracker->groups, i);
	}
	if (!err)
		err = tracker->mechanism->open(tracker);
	/* A search of all processes is simply made again. */
	if (!err && tracker->target->threads.count)
		err = shortage_check(mark, 0);
	if (err == -EMFILE) {
		tracker->descriptors = tracker->mechanism->count_descriptors(tracker);
		close_mechanism(tracker);
	}
	if (err || tracker->roster.failure)
		return err ? err : error_no_memory();
	note_shortage(tracker, mark);

	vec_for_each(task, &tracker->target->named) {
		if (task->thread_alone ? !roster_thread(&tracker->roster, task->id.tid)
				       : !roster_process(&tracker->roster, task->id.pid))
			return target_missing(task);
	}
	roster_present(&tracker->roster, HWT_SPAN_TOTAL, NULL);
	return 0;
}

void tracker_service(struct tracker *tracker)
{
	const unsigned int mark = shortage_mark();

	if (!tracker->mechanism)
		return;
	tracker->mechanism->service(tracker);
	if (tracker->needs_census)
		census_take(&tracker->census, true);
	tracker->needs_census = false;
	note_shortage(tracker, mark);
}

void tracker_enable(struct tracker *tracker, bool enabled, bool is_run_start)
{
	if (!tracker->mechanism)
		return;
	tracker_service(tracker);
	tracker->mechanism->enable(tracker, enabled, is_run_start);
	tracker->is_counting = enabled;
}

void tracker_note_loss(struct tracker *tracker, uint64_t records)
{
	tracker->lost += records;
	tracker->has_lost = tracker->has_lost_recently = tracker->needs_census = true;
}

static struct caveat describe_loss(struct tracker *tracker)
{
	char number[sizeof("at least 18446744073709551615")] = "some";
	/* A ring tells of a loss only with a later record, and the feed only of its own records. */
	const uint64_t of_reader = record_reader_count_lost(&tracker->reader);
	const uint64_t lost = of_reader > tracker->lost ? of_reader : tracker->lost;

	if (lost)
		snprintf(number, sizeof(number), "at least %llu", (unsigned long long)lost);
	snprintf(tracker->loss, sizeof(tracker->loss),
		 "%s %s lost, as they came faster than they were read; "
		 "leave a CPU free for reading them",
		 number, lost == 1 ? "record was" : "records were");
	return (struct caveat){ HWT_STATUS_PARTIAL, tracker->loss };
}

/* The last frame, which pointed into their sheets, is no longer valid. */
static void fold_reported(struct tracker *tracker)
{
	if (tracker->flags & HWT_COUNTERS_KEEP_EXITED)
		return;
	if (tracker->mechanism->forget)
		tracker->mechanism->forget(tracker);
	roster_fold(&tracker->roster);
}

int tracker_read(struct tracker *tracker, enum hwt_span span, const char *program,
		 struct caveat *about_span)
{
	const unsigned int mark = shortage_mark();

	if (span == HWT_SPAN_INTERVAL)
		fold_reported(tracker);
	tracker->mechanism->read(tracker, span);
	note_shortage(tracker, mark);
	if (tracker->roster.failure)
		return error_no_memory();
	roster_present(&tracker->roster, span, program);

	*about_span = tracker->permanent_caveat;
	if (span == HWT_SPAN_TOTAL ? tracker->was_short : tracker->was_short_recently)
		*about_span = (struct caveat){ HWT_STATUS_PARTIAL,
					       "tasks may have been missed for lack of file "
					       "descriptors or memory; raise ulimit -n" };
	if (span == HWT_SPAN_TOTAL ? tracker->has_lost : tracker->has_lost_recently)
		*about_span = describe_loss(tracker);
	if (span == HWT_SPAN_INTERVAL)
		tracker->has_lost_recently = tracker->was_short_recently = false;
	return 0;
}

void tracker_release(struct tracker *tracker)
{
	close_mechanism(tracker);
	census_release(&tracker->census);
	if (tracker->roster.aggregator)
		roster_release(&tracker->roster);
	vec_free(&tracker->groups);
	if (tracker->host.sysfs)
		machine_release(&tracker->host);
}
