/* SPDX-License-Identifier: MIT */
#include "instrument/kit.h"

#include "count/fit_test.h"
#include "kernel/user_counter.h"

bool kit_allows_user_read(const struct kit *kit, const struct counter_info *info)
{
	const struct plan_counter *counter =
		&kit->plan.counters.items[opener_counter_of(&kit->opener, info)];
	const struct event_instance *instance = counter->instance;
	const struct plan_group *group;

	if (!kit->wants_user_reads || !instance || !plan_takes_counter(instance) ||
	    instance->type == PERF_TYPE_BREAKPOINT)
		return false;
	/*
	 * A thread that moves to another kind of core in mid-read would fault on a counter that is
	 * not there. Top-down shares are no counts until the kernel has worked them out. On arm64,
	 * asking for user access gets a 64-bit event refused unless the counters are that wide.
	 */
	group = &kit->plan.groups.items[counter->group];
	return !group->pmu && !group->welded &&
	       !(USER_COUNTER_CONFIG1 && instance->config[1] & ~USER_COUNTER_CONFIG1);
}

static int ask_for_user_access(struct kit *kit, struct request *request)
{
	struct event_instance *copy = arena_alloc(&kit->plan.arena, sizeof(*copy));

	if (!copy)
		return -ENOMEM;
	*copy = *request->instance;
	copy->config[1] |= USER_COUNTER_CONFIG1;
	request->instance = copy;
	return 0;
}

/* Why no thread can count this for itself, or NULL. */
static const char *find_obstacle(const struct plan *plan, const struct plan_counter *counter)
{
	if (counter->spec->kind == EVENT_USER_TIME || counter->spec->kind == EVENT_SYSTEM_TIME)
		return "the kernel keeps this time too coarsely for a part of a thread's work; "
		       "count "
		       "task-clock instead";
	if (counter->spec->kind == EVENT_PEAK_MEMORY)
		return "only a whole command has a peak; count page-faults instead";
	if (counter->instance &&
	    (plan->groups.items[counter->group].cpus || counter->instance->snapshot))
		return "this event is of the whole machine, and no thread has a share of it; count "
		       "it "
		       "with hwtally stat";
	return NULL;
}

static int adapt_requests(struct kit *kit)
{
	int err = 0;

	for (size_t i = 0; !err && i < kit->plan.asked_count; i++) {
		struct request *request = &kit->opener.requests[i];
		const char *obstacle = find_obstacle(&kit->plan, &kit->plan.counters.items[i]);

		if (obstacle)
			request->info->caveat = (struct caveat){ HWT_STATUS_UNSUPPORTED, obstacle };
		else if (USER_COUNTER_CONFIG1 && kit_allows_user_read(kit, request->info))
			err = ask_for_user_access(kit, request);
	}
	return err;
}

int kit_init(struct kit *kit, struct hwt_events *events, bool wants_user_reads)
{
	struct fit_test fit_test = { .opener = &kit->opener };
	int err;

	*kit = (struct kit){ .events = events, .wants_user_reads = wants_user_reads };
	err = plan_make(&kit->plan, events, NULL);
	if (!err)
		err = aggregator_init(&kit->aggregator, kit->plan.asked_count, 0);
	if (!err)
		err = opener_init(&kit->opener, events, &kit->plan, kit->aggregator.infos,
				  &kit->log);
	if (!err)
		err = adapt_requests(kit);
	if (!err)
		err = fit_test_split_groups(&fit_test, &kit->plan);
	fit_test_release(&fit_test);
	for (size_t i = 0; !err && i < kit->plan.groups.count; i++) {
		if (i != kit->plan.clock_group)
			err = vec_push(&kit->groups, i);
	}
	return err;
}

void kit_learn(struct kit *kit)
{
	for (size_t i = 0; i < kit->plan.asked_count; i++) {
		if (kit->opener.requests[i].needs_records)
			kit->aggregator.infos[i].caveat = (struct caveat){
				HWT_STATUS_DENIED,
				"this happens in kernel mode, which this user may not count; set "
				"kernel.perf_event_paranoid to 1, or grant CAP_PERFMON"
			};
	}
	if (kit->opener.has_news)
		kit->aggregator.laid_out = kit->opener.has_news = false;
}

static bool wants_all(UNUSED const void *context, UNUSED size_t info)
{
	return true;
}

int kit_set_places(struct kit *kit, size_t count)
{
	struct aggregator *aggregator = &kit->aggregator;

	while (aggregator->places.count > count)
		aggregator_remove_place(aggregator, *vec_last(&aggregator->places));
	while (aggregator->places.count < count) {
		if (!aggregator_add_place(aggregator, &(struct labels){ 0 }, wants_all, NULL))
			return -ENOMEM;
	}
	return 0;
}

void kit_release(struct kit *kit)
{
	vec_free(&kit->groups);
	opener_release(&kit->opener);
	aggregator_release(&kit->aggregator);
	plan_release(&kit->plan);
}
