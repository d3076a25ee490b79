/* SPDX-License-Identifier: MIT */
/* Which of a roster's sheets the next frame shows, and under which labels. */
#include "count/track/roster.h"

#define BY_TASK                                                                   \
	(HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID) | HWT_BY(HWT_LABEL_COMM) | \
	 HWT_BY(HWT_LABEL_STATE))

static void label_totals(struct roster *roster, const struct thread_entry *thread,
			 struct place_totals *totals)
{
	const struct process_entry *process = thread->process;
	const bool is_own_row =
		roster->aggregator->frame.split & HWT_BY(HWT_LABEL_TID) || process->pid == NO_ID;
	const bool has_exited =
		is_own_row && thread->tid != NO_ID ? thread->has_exited : !process->living;
	struct labels *labels = &totals->labels;
	const label_set before = labels->present;
	const int64_t tid_before = labels->values[HWT_LABEL_TID].number;

	labels->present &= ~BY_TASK;
	if (process->pid != NO_ID)
		labels_set_number(labels, HWT_LABEL_PID, process->pid);
	/* The one entry of a denied process stands for all its threads. */
	if (thread->tid != NO_ID && !process->is_denied)
		labels_set_number(labels, HWT_LABEL_TID, thread->tid);
	labels->pid_generation = process->generation;
	labels->tid_generation = thread->generation;
	/* Entries without an id have rows of their own, told apart by what they hold. */
	if (process->pid == NO_ID)
		labels->pid_generation = thread == roster->missed ? 2 : thread->is_former;
	if (thread->tid == NO_ID)
		labels->tid_generation = thread->is_former;
	if (thread != roster->absent)
		place_totals_set_comm(totals, is_own_row ? thread->comm : process->program.comm);
	labels_set_text(labels, HWT_LABEL_STATE, has_exited ? "exited" : NULL);
	if (labels->present != before || labels->values[HWT_LABEL_TID].number != tid_before)
		roster->aggregator->laid_out = false;
}

/* Returns whether any sheet is shown. */
static bool present_entry(struct roster *roster, const struct thread_entry *thread, bool is_shown,
			  struct caveat caveat)
{
	bool has_totals = false;

	for (size_t i = 0; i < roster->cgroups.count; i++) {
		struct place_totals *totals = thread->places[i];

		if (!totals)
			continue;
		has_totals = true;
		if (totals->is_hidden == is_shown)
			roster->aggregator->laid_out = false;
		totals->is_hidden = !is_shown;
		totals->caveat = caveat;
		if (is_shown)
			label_totals(roster, thread, totals);
	}
	return has_totals && is_shown;
}

static const char *explain_absence(struct roster *roster, enum hwt_span span, const char *program)
{
	const string_vec *names = &roster->target->programs;
	struct text *text = &roster->absence;

	text_truncate(text, 0);
	text_add(text, program || names->count ? "no process named " : "no task");
	if (program)
		text_printf(text, "'%s'", program);
	for (size_t i = 0; !program && i < names->count; i++)
		text_printf(text, "%s'%s'", i ? " or " : "", names->items[i]);
	text_add(text, span == HWT_SPAN_TOTAL ? " was found while counting"
					      : " was found in this interval");
	return text_check(text) ? "no such process was found" : text_string(text);
}

void roster_present(struct roster *roster, enum hwt_span span, const char *program)
{
	bool shows_any = false;

	vec_for_each(entry, &roster->entries) {
		struct thread_entry *thread = *entry;
		const bool is_past = thread->is_former || thread->was_last_reported;
		const struct program *own = &thread->process->program;
		const bool matches = !program || program_is(own, program);
		const bool is_shown = !thread->is_void && !(is_past && span == HWT_SPAN_INTERVAL) &&
				      (matches || roster_may_be_called(own, program));

		if (thread != roster->absent && thread != roster->missed)
			shows_any |=
				present_entry(roster, thread, is_shown,
					      matches ? roster_caveat(thread) : roster_name_caveat);
		if (span == HWT_SPAN_INTERVAL) {
			thread->was_reported = true;
			thread->was_last_reported =
				!thread->is_on_cpu &&
				(thread->has_exited || !thread->process->living);
		}
	}
	if (!shows_any)
		roster->absent->caveat = (struct caveat){ HWT_STATUS_NOT_COUNTED,
							  explain_absence(roster, span, program) };
	present_entry(roster, roster->absent, !shows_any, roster->absent->caveat);
	if (roster->missed)
		present_entry(roster, roster->missed, shows_any, roster->missed->caveat);
}
