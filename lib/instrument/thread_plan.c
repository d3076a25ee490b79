/* SPDX-License-Identifier: MIT */
#include "instrument/thread_plan.h"

#include <sys/prctl.h>

#include "count/fit_test.h"
#include "kernel/user_counter.h"

uint64_t thread_plan_ask_simulator(void)
{
	struct simulator_sample sample = { 0 };

	prctl(SIMULATOR_PRCTL, &sample, 0UL, 0UL, 0UL);
	return sample.events;
}

bool thread_plan_allows_user_read(const struct thread_plan *thread_plan,
				  const struct counter_info *info)
{
	const struct plan_counter *counter =
		&thread_plan->plan.counters.items[opener_counter_of(&thread_plan->opener, info)];
	const struct event_instance *instance = counter->instance;
	const struct plan_group *group;

	if (!thread_plan->wants_user_reads || !instance || !plan_takes_counter(instance) ||
	    instance->type == PERF_TYPE_BREAKPOINT)
		return false;
	/*
	 * A thread that moves to another kind of core in mid-read would fault on a counter that is
	 * not there. The kernel computes top-down events from PERF_METRICS. On arm64,
	 * asking for user access gets a 64-bit event refused unless the counters are that wide.
	 */
	group = &thread_plan->plan.groups.items[counter->group];
	return !group->pmu && !group->unsplittable_count &&
	       !(USER_COUNTER_CONFIG1 && instance->config[1] & ~USER_COUNTER_CONFIG1);
}

static int ask_for_user_access(struct thread_plan *thread_plan, struct counter_request *request)
{
	struct event_instance *copy = arena_alloc(&thread_plan->plan.arena, sizeof(*copy));

	if (!copy)
		return -ENOMEM;
	*copy = *request->instance;
	copy->config[1] |= USER_COUNTER_CONFIG1;
	request->instance = copy;
	return 0;
}

/* Why no thread can count this for itself, or NULL. */
static const char *find_obstacle(const struct thread_plan *thread_plan,
				 const struct plan_counter *counter)
{
	const struct plan *plan = &thread_plan->plan;

	if (counter->spec->kind == EVENT_SIMULATED &&
	    !(thread_plan->simulated_events & 1U << counter->spec->simulated))
		return "no simulator counts this here; name it in hwtally stat --simulate -e";
	if (counter->spec->kind == EVENT_USER_TIME || counter->spec->kind == EVENT_SYSTEM_TIME)
		return "the kernel keeps this time too coarsely for a part of a thread's work; "
		       "count task-clock instead";
	if (counter->spec->kind == EVENT_PEAK_MEMORY)
		return "only a whole command has a peak; count page-faults instead";
	if (counter->instance &&
	    (plan->groups.items[counter->group].cpus || counter->instance->snapshot))
		return "this event is of the whole machine, and no thread has a share of it; count "
		       "it with hwtally stat";
	return NULL;
}

static int adapt_requests(struct thread_plan *thread_plan)
{
	int err = 0;

	for (size_t i = 0; !err && i < thread_plan->plan.asked_count; i++) {
		struct counter_request *request = &thread_plan->opener.requests[i];
		const char *obstacle =
			find_obstacle(thread_plan, &thread_plan->plan.counters.items[i]);

		if (obstacle)
			request->info->caveat = (struct caveat){ HWT_STATUS_UNSUPPORTED, obstacle };
		else if (USER_COUNTER_CONFIG1 &&
			 thread_plan_allows_user_read(thread_plan, request->info))
			err = ask_for_user_access(thread_plan, request);
	}
	return err;
}

int thread_plan_init(struct thread_plan *thread_plan, struct hwt_events *events,
		     bool wants_user_reads)
{
	struct fit_test fit_test = { .opener = &thread_plan->opener };
	int err;

	*thread_plan =
		(struct thread_plan){ .events = events, .wants_user_reads = wants_user_reads };
	if (events->simulates)
		thread_plan->simulated_events = thread_plan_ask_simulator();
	err = plan_make(&thread_plan->plan, events, NULL);
	if (!err)
		err = aggregator_init(&thread_plan->aggregator, thread_plan->plan.asked_count, 0);
	if (!err)
		err = opener_init(&thread_plan->opener, events, &thread_plan->plan,
				  thread_plan->aggregator.infos, &thread_plan->log);
	if (!err)
		err = adapt_requests(thread_plan);
	if (!err)
		err = fit_test_split_groups(&fit_test, &thread_plan->plan);
	fit_test_release(&fit_test);
	for (size_t i = 0; !err && i < thread_plan->plan.groups.count; i++) {
		if (i != thread_plan->plan.clock_group)
			err = vec_push(&thread_plan->groups, i);
	}
	return err;
}

void thread_plan_note_open(struct thread_plan *thread_plan)
{
	for (size_t i = 0; i < thread_plan->plan.asked_count; i++) {
		if (thread_plan->opener.requests[i].needs_switch_records)
			thread_plan->aggregator.infos[i].caveat = (struct caveat){
				HWT_STATUS_DENIED,
				"this happens in kernel mode, which this user may not count; set "
				"kernel.perf_event_paranoid to 1, or grant CAP_PERFMON"
			};
	}
	if (thread_plan->opener.labels_changed)
		thread_plan->aggregator.laid_out = thread_plan->opener.labels_changed = false;
}

static bool wants_all(UNUSED const void *context, UNUSED size_t counter)
{
	return true;
}

int thread_plan_set_places(struct thread_plan *thread_plan, size_t count)
{
	struct aggregator *aggregator = &thread_plan->aggregator;

	while (aggregator->places.count > count)
		aggregator_remove_place(aggregator, *vec_last(&aggregator->places));
	while (aggregator->places.count < count) {
		if (!aggregator_add_place(aggregator, &(struct labels){ 0 }, wants_all, NULL))
			return -ENOMEM;
	}
	return 0;
}

void thread_plan_release(struct thread_plan *thread_plan)
{
	vec_free(&thread_plan->groups);
	opener_release(&thread_plan->opener);
	aggregator_release(&thread_plan->aggregator);
	plan_release(&thread_plan->plan);
}
