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
	lineage->has_offspring = !shadows->has_feed;
	lineage->is_late = tracker->is_counting;
	lineage->total = roster_hidden_sheet(roster);
	lineage->credited = roster_hidden_sheet(roster);
	lineage->as_read = roster_hidden_sheet(roster);
	lineage->folded = roster_hidden_sheet(roster);
	return roster->failure ? NULL : lineage;
}

static int add_site(struct tracker *tracker, site_vec *sites, struct site site,
		    const group_list *groups)
{
	int err = site_open(&site, tracker->opener, groups, tracker->buffer);

	if (!err && site.stays_enabled && tracker->is_counting)
		site_set_counting(&site, true, tracker->buffer);
	if (!err)
		err = vec_push(sites, site);
	if (err)
		site_close(&site);
	return err;
}

int lineage_add_root(struct tracker *tracker, struct lineage *lineage, pid_t tid)
{
	const struct shadows *shadows = tracker->state;
	struct site site = {
		.tid = tid,
		.cpu = -1,
		.inherit = true,
		.threads_alone = tracker->target->kind == TARGET_PROGRAMS,
		.enable_on_exec = tracker->starts_at_exec,
		.stays_enabled = true,
		.sheet = lineage->total,
	};
	int err = add_site(tracker, &lineage->totals, site, &tracker->groups);

	site.enable_on_exec = true;
	site.stays_enabled = false;
	if (!err && tracker->target->programs.count)
		err = add_site(tracker, &lineage->exec_clocks, site, &shadows->clock);
	return err;
}

static void remove_site(site_vec *sites, pid_t tid)
{
	vec_for_each(site, sites) {
		if (site->tid == tid) {
			site_close(site);
			*site = sites->items[--sites->count];
			return;
		}
	}
}

void lineage_remove_root(struct lineage *lineage, pid_t tid)
{
	remove_site(&lineage->totals, tid);
	remove_site(&lineage->exec_clocks, tid);
}

/* Returns whether any of their tasks has run since the last read. */
static bool read_sites(struct tracker *tracker, site_vec *sites)
{
	bool has_run = false;

	vec_for_each(site, sites) {
		const uint64_t before_ns = site->clock_ns;

		site_read(site, tracker->buffer);
		has_run |= site->clock_ns != before_ns;
	}
	return has_run;
}

static void check_execs(struct tracker *tracker, struct lineage *lineage)
{
	if (read_sites(tracker, &lineage->exec_clocks))
		lineage->process->doubt =
			(struct doubt){ HWT_STATUS_PARTIAL,
					"the process made an exec, and the count may include "
					"some of another program; root misses nothing" };
}

static void copy_totals(struct sheet *to, const struct sheet *from)
{
	for (size_t i = 0; i < to->count; i++)
		to->accounts[i].total = from->accounts[i].total;
}

struct count lineage_join_cpus(const struct tracker *tracker, const struct account *account,
			       struct count count)
{
	const struct opener *opener = tracker->opener;
	const struct request *request =
		&opener->requests[opener_counter_of(opener, account->series)];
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
	struct sheet *total = lineage->total;

	copy_totals(lineage->as_read, total);
	for (size_t i = 0; i < total->count; i++)
		total->accounts[i].total.enabled_ns = 0;
	vec_for_each(site, &lineage->totals) {
		vec_for_each(group, &site->groups) {
			const uint64_t enabled_ns = group->enabled_ns - group->paused_ns;

			for (size_t i = 0; i < group->count; i++) {
				struct account *account =
					site->members.items[group->first + i].account;

				if (account && enabled_ns > account->total.enabled_ns)
					account->total.enabled_ns = enabled_ns;
			}
		}
	}
	for (size_t i = 0; i < total->count; i++)
		total->accounts[i].total =
			lineage_join_cpus(tracker, &total->accounts[i], total->accounts[i].total);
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
	if (read_sites(tracker, &lineage->totals))
		check_execs(tracker, lineage);
	if (shadows->has_epitaphs)
		join_cpus(tracker, lineage);
}

void lineage_enable(struct tracker *tracker, struct lineage *lineage, bool enabled)
{
	const struct shadows *shadows = tracker->state;

	if (shadows->has_epitaphs)
		copy_totals(lineage->total, lineage->as_read);
	vec_for_each(site, &lineage->totals)
		site_set_counting(site, enabled, tracker->buffer);
	if (!enabled)
		check_execs(tracker, lineage);
	if (shadows->has_epitaphs)
		join_cpus(tracker, lineage);
}

/* Counts that were multiplexed can be compared only once each is scaled. */
static struct count comparable(const struct account *account)
{
	struct count count = account->total;

	if (account->series->idle_cause == IDLE_MULTIPLEXED && count.running_ns &&
	    count.running_ns < count.enabled_ns) {
		count.raw = (uint64_t)((double)count.raw * (double)count.enabled_ns /
				       (double)count.running_ns);
		count.running_ns = count.enabled_ns;
	}
	return count;
}

static void add_sheet(struct sheet *sum, const struct sheet *part)
{
	for (size_t i = 0; i < sum->count; i++) {
		const struct count count = comparable(&part->accounts[i]);

		if (count.running_ns != part->accounts[i].total.running_ns)
			sum->accounts[i].lapse.status = HWT_STATUS_ESTIMATED;
		if (part->accounts[i].lapse.status == HWT_STATUS_ESTIMATED)
			sum->accounts[i].lapse.status = HWT_STATUS_ESTIMATED;
		account_advance(&sum->accounts[i], &(struct count){ 0 }, &count);
		kind_time_add(&sum->accounts[i].kind_time, &part->accounts[i].kind_time);
	}
}

void lineage_fold(struct lineage *lineage, const struct thread_entry *thread)
{
	add_sheet(lineage->folded, thread->sheets[0]);
}

static uint64_t excess(uint64_t a, uint64_t b, uint64_t least)
{
	return a > b && a - b > least ? a - b : least;
}

static bool has_rest(const struct lineage *lineage)
{
	for (size_t i = 0; i < lineage->total->count; i++) {
		const struct count *total = &lineage->total->accounts[i].total;
		const struct count *credited = &lineage->credited->accounts[i].total;
		const char *unit = lineage->total->accounts[i].series->unit;
		const uint64_t slack = unit && *unit ? LEAST_REST_NS : 0; /* for the clocks */

		/* The time of totals that are kept for each CPU can fall short. */
		if (total->enabled_ns > credited->enabled_ns + LEAST_REST_NS ||
		    total->raw > credited->raw + slack)
			return true;
	}
	return false;
}

static void credit_rest(const struct lineage *lineage, struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->count; i++) {
		const struct account *total = &lineage->total->accounts[i];
		const struct account *credited = &lineage->credited->accounts[i];
		const struct count whole = comparable(total);
		struct account *account = &sheet->accounts[i];

		/* What an interval has shown is never taken back. */
		account->total = (struct count){
			excess(whole.raw, credited->total.raw, account->mark.raw),
			excess(whole.enabled_ns, credited->total.enabled_ns,
			       account->mark.enabled_ns),
			excess(whole.running_ns, credited->total.running_ns,
			       account->mark.running_ns),
		};
		account->kind_time = (struct kind_time){
			excess(total->kind_time.own_ns, credited->kind_time.own_ns,
			       account->kind_time_mark.own_ns),
			excess(total->kind_time.all_ns, credited->kind_time.all_ns,
			       account->kind_time_mark.all_ns),
			total->kind_time.skew_ns + credited->kind_time.skew_ns,
		};
		account_doubt(account, total->lasting.status, total->lasting.reason);
		account_lapse(account, total->lapse.status, total->lapse.reason);
		if (total->unread)
			account_lapse(
				account, HWT_STATUS_PARTIAL,
				"the kernel refused to read the total that this is the rest of");
		if (whole.running_ns != total->total.running_ns ||
		    credited->lapse.status == HWT_STATUS_ESTIMATED)
			account_doubt(account, HWT_STATUS_ESTIMATED,
				      "this is a difference of counts that were multiplexed");
	}
}

static struct sheet *rest_sheet(struct tracker *tracker, struct lineage *lineage)
{
	struct roster *roster = &tracker->roster;

	if (!lineage->rest)
		lineage->rest =
			roster_add(roster, lineage->process ? lineage->process : &roster->nobody,
				   NO_ID, NO_ID, "(uncredited)");
	return lineage->rest ? roster_sheet(roster, lineage->rest, 0) : NULL;
}

static void clear_sheet(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->count; i++) {
		sheet->accounts[i].total = (struct count){ 0 };
		sheet->accounts[i].kind_time = sheet->accounts[i].kind_time_mark;
	}
}

static bool is_empty(const struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->count; i++) {
		const struct account *account = &sheet->accounts[i];

		if (account->total.raw || account->total.enabled_ns || account->lasting.reason)
			return false;
	}
	return true;
}

static void settle(struct tracker *tracker, struct lineage *lineage, enum hwt_span span)
{
	const struct shadows *shadows = tracker->state;
	struct sheet *sheet;

	/* Where every other thread of a command is known exactly, so is the last. */
	if (shadows->has_epitaphs && lineage->inexact == 1 && lineage->unseen &&
	    span == HWT_SPAN_TOTAL && !tracker->has_lost && !lineage->unseen->was_reported) {
		credit_rest(lineage, lineage->unseen->sheets[0]);
		lineage->unseen->doubt = (struct doubt){ 0 };
		if (lineage->rest)
			lineage->rest->is_void = true;
		return;
	}
	if (!lineage->totals.count || (!lineage->rest && !lineage->inexact && !has_rest(lineage)))
		return;
	sheet = rest_sheet(tracker, lineage);
	if (!sheet)
		return;
	credit_rest(lineage, sheet);
	lineage->rest->is_void =
		is_empty(sheet) || (shadows->has_epitaphs && !lineage->inexact &&
				    !lineage->rest->was_reported && !has_rest(lineage));
}

static struct doubt doubt_thread(const struct tracker *tracker, const struct thread_entry *thread,
				 enum hwt_span span)
{
	const label_set split = tracker->roster.ledger->frame.split;
	const struct shadows *shadows = tracker->state;
	const struct shadow *shadow = thread->shadow;
	const bool is_with_its_rest =
		!(split & HWT_BY(HWT_LABEL_TID)) &&
		(shadow->lineage->process || !(split & HWT_BY(HWT_LABEL_PID)));

	if (shadow->standing == STANDING_EXACT || (shadows->has_totals && is_with_its_rest))
		return (struct doubt){ 0 };
	if (shadow->standing == STANDING_LATE && span == HWT_SPAN_INTERVAL && thread->was_reported)
		return (struct doubt){ 0 };
	if (shadow->standing == STANDING_LATE)
		return (struct doubt){
			HWT_STATUS_PARTIAL,
			"the thread's first moments are in the uncredited row, "
			"as it ran before its counters were open; root misses nothing"
		};
	if (thread->has_exited && !shadows->has_lost_epitaphs)
		return (struct doubt){
			HWT_STATUS_GONE,
			"the thread ended before its counters were open, "
			"so its counts are in the uncredited row; root misses nothing"
		};
	return (struct doubt){ HWT_STATUS_NOT_COUNTED,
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
		clear_sheet((*lineage)->credited);
		add_sheet((*lineage)->credited, (*lineage)->folded);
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
			clear_sheet(thread->sheets[0]);
		}
		shadow->lineage->inexact += shadow->standing != STANDING_EXACT;
		add_sheet(shadow->lineage->credited, thread->sheets[0]);
		thread->doubt = doubt_thread(tracker, thread, span);
	}
	vec_for_each(lineage, &shadows->lineages)
		settle(tracker, *lineage, span);
}

void lineage_close(struct lineage *lineage)
{
	vec_for_each(site, &lineage->totals)
		site_close(site);
	vec_for_each(site, &lineage->exec_clocks)
		site_close(site);
	vec_free(&lineage->exec_clocks);
}

void lineage_free(struct tracker *tracker, struct lineage *lineage)
{
	struct sheet *sheets[] = { lineage->total, lineage->as_read, lineage->credited,
				   lineage->folded };

	lineage_close(lineage);
	vec_free(&lineage->totals);
	for (size_t i = 0; i < ARRAY_SIZE(sheets); i++) {
		if (sheets[i])
			ledger_remove_sheet(tracker->roster.ledger, sheets[i]);
	}
	free(lineage);
}
