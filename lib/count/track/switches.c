/* SPDX-License-Identifier: MIT */
/* A thread's switches and migrations, whose counters read 0 for a user without kernel mode. */
#include "count/track/shadow.h"

bool switches_claim(struct tracker *tracker, const char *source)
{
	const struct opener *opener = tracker->opener;
	bool any = false;

	for (size_t i = 0; i < opener->plan->asked_count; i++) {
		if (opener->requests[i].needs_switch_records) {
			opener->requests[i].info->source = source;
			opener->requests[i].info->from_switch_records = true;
			any = true;
		}
	}
	return any;
}

void switches_note(struct tracker *tracker, const struct task_record *record)
{
	const struct thread_entry *thread = roster_thread(&tracker->roster, record->tid);
	struct shadow *shadow = thread ? thread->shadow : NULL;

	/* A thread that was born during the attach may be followed twice. */
	if (!shadow || (shadow->is_switched_out && record->kind == RECORD_SWITCH_OUT))
		return;
	shadow->is_switched_out = record->kind == RECORD_SWITCH_OUT;
	if (tracker->is_counting && record->kind == RECORD_SWITCH_OUT)
		shadow->counted.switches++;
	else if (tracker->is_counting && shadow->cpu >= 0 && shadow->cpu != record->cpu)
		shadow->counted.migrations++;
	shadow->cpu = record->cpu;
	shadow->is_asleep = false;
}

static bool is_migrations(const struct tracker *tracker, const struct counter_total *total)
{
	const struct opener *opener = tracker->opener;

	return opener->requests[opener_counter_of(opener, total->info)].instance->config[0] ==
	       PERF_COUNT_SW_CPU_MIGRATIONS;
}

void switches_poll(struct tracker *tracker, struct thread_entry *thread, bool count)
{
	struct shadow *shadow = thread->shadow;
	struct place_totals *totals = thread->places[0];
	struct task_switches now;
	const bool is_gone = thread_switches(tracker->roster.procfs, thread->tid, &now) ||
			     (count && now.switches < shadow->switches.switches);

	if (!is_gone && count) {
		shadow->counted.switches += now.switches - shadow->switches.switches;
		shadow->counted.migrations += now.migrations - shadow->switches.migrations;
	}
	if (!is_gone)
		shadow->switches = now;

	for (size_t i = 0; count && i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		if (total->info->from_switch_records && is_gone)
			counter_total_add_past_caveat(
				total, HWT_STATUS_PARTIAL,
				"a thread exited, and took its last switches with it; "
				"attach with -p, or run as root");
		else if (total->info->from_switch_records && !now.knows_migrations &&
			 is_migrations(tracker, total))
			counter_total_add_caveat(
				total, HWT_STATUS_DENIED,
				"this kernel shows no migrations in procfs; attach with -p, "
				"or run as root");
	}
}

void switches_credit(struct tracker *tracker, struct thread_entry *thread)
{
	const struct task_switches *counted = &thread->shadow->counted;
	struct place_totals *totals = thread->places[0];

	for (size_t i = 0; i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		if (total->info->from_switch_records)
			total->count.raw = is_migrations(tracker, total) ? counted->migrations
									 : counted->switches;
	}
}
