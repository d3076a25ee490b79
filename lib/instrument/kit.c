/* SPDX-License-Identifier: MIT */
#include "instrument/kit.h"

#include "count/trial.h"
#include "kernel/user_counter.h"

bool kit_allows_user_read(const struct kit *kit, const struct series *series)
{
	const struct plan_counter *counter =
		&kit->plan.counters.items[opener_counter_of(&kit->opener, series)];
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
			request->series->doubt = (struct doubt){ HWT_STATUS_UNSUPPORTED, obstacle };
		else if (USER_COUNTER_CONFIG1 && kit_allows_user_read(kit, request->series))
			err = ask_for_user_access(kit, request);
	}
	return err;
}

int kit_init(struct kit *kit, struct hwt_events *events, bool wants_user_reads)
{
	struct trial trial = { .opener = &kit->opener };
	int err;

	*kit = (struct kit){ .events = events, .wants_user_reads = wants_user_reads };
	err = plan_make(&kit->plan, events, NULL);
	if (!err)
		err = ledger_init(&kit->ledger, kit->plan.asked_count, 0);
	if (!err)
		err = opener_init(&kit->opener, events, &kit->plan, kit->ledger.series, &kit->log);
	if (!err)
		err = adapt_requests(kit);
	if (!err)
		err = trial_split_groups(&trial, &kit->plan);
	trial_release(&trial);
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
			kit->ledger.series[i].doubt = (struct doubt){
				HWT_STATUS_DENIED,
				"this happens in kernel mode, which this user may not count; set "
				"kernel.perf_event_paranoid to 1, or grant CAP_PERFMON"
			};
	}
	if (kit->opener.has_news)
		kit->ledger.laid_out = kit->opener.has_news = false;
}

static bool wants_all(UNUSED const void *context, UNUSED size_t series)
{
	return true;
}

int kit_set_sheets(struct kit *kit, size_t count)
{
	struct ledger *ledger = &kit->ledger;

	while (ledger->sheets.count > count)
		ledger_remove_sheet(ledger, *vec_last(&ledger->sheets));
	while (ledger->sheets.count < count) {
		if (!ledger_add_sheet(ledger, &(struct labels){ 0 }, wants_all, NULL))
			return -ENOMEM;
	}
	return 0;
}

void kit_release(struct kit *kit)
{
	vec_free(&kit->groups);
	opener_release(&kit->opener);
	ledger_release(&kit->ledger);
	plan_release(&kit->plan);
}
