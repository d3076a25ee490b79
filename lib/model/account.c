/* SPDX-License-Identifier: MIT */
#include "model/account.h"

#include <string.h>

#include "base/macros.h"

/* Each is the inverse of a share of a task's time. */
enum {
	SHORT_STAY = 100,
	CLOCK_DRIFT = 500, /* before Linux 6.2, software and hardware events keep separate times */
	MOST_SKEW = 1000, /* however often the counters were started */
};

enum {
	MOST_SLOTS_PER_NS = 256
};

static uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* @value x @times / @over, rounded, without overflow on the way. */
static uint64_t proportion(uint64_t value, uint64_t times, uint64_t over)
{
	__extension__ unsigned __int128 result =
		((unsigned __int128)value * times + over / 2) / over;

	return result > UINT64_MAX ? UINT64_MAX : (uint64_t)result;
}

static void advance(uint64_t *sum, uint64_t *seen, uint64_t now)
{
	/* While an inherited counter is folded into its parent's, their sum can dip. */
	const uint64_t step = excess(now, *seen);

	*sum += step;
	*seen += step;
}

void account_advance(struct account *account, struct count *seen, const struct count *total)
{
	struct count *kept = &account->total;

	if (account->series->snapshot)
		kept->raw = total->raw;
	else
		advance(&kept->raw, &seen->raw, total->raw);
	advance(&kept->enabled_ns, &seen->enabled_ns, total->enabled_ns);
	advance(&kept->running_ns, &seen->running_ns, total->running_ns);
}

void account_update(struct account *account, const struct count *total)
{
	struct count seen = account->total;

	account_advance(account, &seen, total);
}

void kind_time_add(struct kind_time *sum, const struct kind_time *part)
{
	sum->own_ns += part->own_ns;
	sum->all_ns += part->all_ns;
	sum->skew_ns += part->skew_ns;
}

void account_add_kind_time(struct account *account, kind_set kind, uint64_t ns)
{
	account->kind_time.all_ns += ns;
	account->kind_time.own_ns += kind == account->series->kind ? ns : 0;
}

static void deepen(struct doubt *doubt, enum hwt_status status, const char *reason)
{
	if (status_is_worse(status, doubt->status) || (status == doubt->status && !doubt->reason))
		*doubt = (struct doubt){ status, reason };
}

void account_doubt(struct account *account, enum hwt_status status, const char *reason)
{
	deepen(&account->lasting, status, reason);
}

void account_lapse(struct account *account, enum hwt_status status, const char *reason)
{
	deepen(&account->lapse, status, reason);
	deepen(&account->recent, status, reason);
}

void account_set_unread(struct account *account, bool is_unread)
{
	account->unread += is_unread ? 1 : -1U;
	if (!is_unread)
		deepen(&account->recent, HWT_STATUS_NOT_COUNTED,
		       "the last read failed, so this span's start is unknown");
}

void account_gap(struct account *account, const char *reason)
{
	deepen(&account->lapse, HWT_STATUS_PARTIAL, reason);
	deepen(&account->recent, HWT_STATUS_GONE, reason);
}

void account_absorb(struct account *sum, const struct account *part, struct doubt about_part)
{
	const struct doubt doubts[] = { part->lasting, part->lapse, about_part };

	for (size_t i = 0; i < ARRAY_SIZE(doubts); i++)
		deepen(&sum->lapse,
		       status_has_value(doubts[i].status) ? doubts[i].status : HWT_STATUS_PARTIAL,
		       doubts[i].reason);
	if (part->unread)
		deepen(&sum->lapse, HWT_STATUS_PARTIAL, "the kernel refused to read a counter");
	account_advance(sum, &(struct count){ 0 }, &part->total);
	kind_time_add(&sum->kind_time, &part->kind_time);
}

bool account_can_count(const struct account *account)
{
	return status_has_value(account->lasting.status) &&
	       status_has_value(account->series->doubt.status);
}

static struct count count_over(const struct account *account, enum hwt_span span)
{
	struct count count = account->total;

	if (span == HWT_SPAN_INTERVAL) {
		count.raw = excess(count.raw, account->series->snapshot ? 0 : account->mark.raw);
		count.enabled_ns = excess(count.enabled_ns, account->mark.enabled_ns);
		count.running_ns = excess(count.running_ns, account->mark.running_ns);
	}
	return count;
}

static struct kind_time kind_time_over(const struct account *account, enum hwt_span span)
{
	struct kind_time time = account->kind_time;

	if (span == HWT_SPAN_INTERVAL) {
		time.own_ns -= account->kind_time_mark.own_ns;
		time.all_ns -= account->kind_time_mark.all_ns;
	}
	return time;
}

/* The next account in @sheet that counts the same on some kind of core, @account included. */
static const struct account *next_kind(const struct sheet *sheet, const struct account *account,
				       const struct account *previous)
{
	const struct series *series = account->series;
	const struct account *kind = previous ? previous + 1 : account;

	while (!previous && kind > sheet->accounts && kind[-1].series->index == series->index)
		kind--;
	for (; kind < sheet->accounts + sheet->count && kind->series->index == series->index;
	     kind++) {
		if (kind->series->addend == series->addend && account_can_count(kind))
			return kind;
	}
	return NULL;
}

/* A kind that refused the event is missed only if the task ran there, which the others tell. */
static bool is_left_to_other_kinds(const struct sheet *sheet, const struct account *account)
{
	const bool is_refused = account->lasting.status == HWT_STATUS_UNSUPPORTED ||
				account->series->doubt.status == HWT_STATUS_UNSUPPORTED;
	const struct account *other =
		is_refused && account->series->is_merged ? next_kind(sheet, account, NULL) : NULL;

	return other && (other->series->idle_cause == IDLE_OTHER_KIND || other->kind_time.all_ns);
}

static void read_as_nothing(const struct series *series, struct hwt_reading *reading)
{
	reading->status = HWT_STATUS_OK;
	reading->reason = NULL;
	reading->has_count = true;
	reading->count = (struct count){ 0 };
	reading->kinds = (struct core_kinds){ .planned = series->kind };
	reading_set_whole(reading, 0);
}

/* How long the task ran on the account's kind of core without a counter, by the clocks. */
static uint64_t multiplexed_ns(const struct account *account, enum hwt_span span)
{
	const struct kind_time time = kind_time_over(account, span);
	const uint64_t running_ns = count_over(account, span).running_ns;

	/* A short stay that got no counter at all is extrapolated from the other kinds. */
	if (!running_ns && account->series->is_merged && time.own_ns < time.all_ns / SHORT_STAY)
		return 0;
	return excess(time.own_ns, running_ns);
}

/* What a task's counters for one event tell together, over all kinds of core that count it. */
struct kind_sums {
	uint64_t running_ns;
	uint64_t stopped_ns; /* enabled, and none of them running */
	uint64_t elsewhere_ns; /* on the other kinds, by the clocks */
	uint64_t waiting_ns; /* stopped, and not elsewhere */
};

/* From the start of counting until now, or until the mark. */
static struct kind_sums add_up_kinds(const struct sheet *sheet, const struct account *account,
				     bool until_mark)
{
	const struct kind_time *own = until_mark ? &account->kind_time_mark : &account->kind_time;
	struct kind_sums sums = { .elsewhere_ns = own->all_ns };
	uint64_t enabled_ns = UINT64_MAX;
	size_t kinds_used = 0;

	for (const struct account *kind = NULL; (kind = next_kind(sheet, account, kind));) {
		const struct count *count = until_mark ? &kind->mark : &kind->total;
		const struct kind_time *time =
			until_mark ? &kind->kind_time_mark : &kind->kind_time;

		/* They are read one after another. The first time makes none seem lost in between.
		 */
		if (count->enabled_ns < enabled_ns)
			enabled_ns = count->enabled_ns;
		sums.running_ns += count->running_ns;
		sums.elsewhere_ns = excess(sums.elsewhere_ns, time->own_ns);
		kinds_used += count->running_ns > 0;
	}
	sums.stopped_ns = excess(enabled_ns, sums.running_ns);
	/* A task that starts on one kind and ends on another falls between shifted spans. */
	if (kinds_used > 1 && sums.stopped_ns <= own->skew_ns &&
	    sums.stopped_ns <= START_SKEW_NS + enabled_ns / MOST_SKEW)
		sums.stopped_ns = 0;
	sums.waiting_ns = excess(sums.stopped_ns, sums.elsewhere_ns);
	return sums;
}

static struct kind_sums kind_sums_over(const struct sheet *sheet, const struct account *account,
				       enum hwt_span span)
{
	const struct kind_sums now = add_up_kinds(sheet, account, false);
	const struct kind_sums mark = span == HWT_SPAN_INTERVAL ? add_up_kinds(sheet, account, true)
								: (struct kind_sums){ 0 };

	return (struct kind_sums){ excess(now.running_ns, mark.running_ns),
				   excess(now.stopped_ns, mark.stopped_ns),
				   excess(now.elsewhere_ns, mark.elsewhere_ns),
				   excess(now.waiting_ns, mark.waiting_ns) };
}

static bool misses_a_kind(const struct sheet *sheet, const struct account *account)
{
	const size_t index = account->series->index;
	const struct account *kind = account;
	bool misses = account->series->lacks_kind;

	while (kind > sheet->accounts && kind[-1].series->index == index)
		kind--;
	for (; kind < sheet->accounts + sheet->count && kind->series->index == index; kind++)
		misses |= !account_can_count(kind);
	return misses;
}

/* Of the time in which none of an event's counters ran, what the task spent on their kinds. */
static uint64_t time_without_counter(const struct account *account, enum hwt_span span,
				     const struct kind_sums *sums)
{
	const struct kind_time time = kind_time_over(account, span);
	const uint64_t noise_ns = (time.skew_ns ? START_SKEW_NS : 0) + time.own_ns / CLOCK_DRIFT;

	if (!sums->elsewhere_ns)
		return sums->stopped_ns;
	if (!sums->running_ns)
		return time.own_ns;
	return sums->waiting_ns > noise_ns && multiplexed_ns(account, span) > noise_ns
		       ? sums->waiting_ns
		       : 0;
}

/* The account's part of @ns, in which none of the kinds had a counter. */
static uint64_t share_of_wait(const struct sheet *sheet, const struct account *account,
			      enum hwt_span span, uint64_t ns, bool is_timed)
{
	uint64_t all_waiting_ns = 0;
	uint64_t all_running_ns = 0;

	for (const struct account *kind = NULL; (kind = next_kind(sheet, account, kind));) {
		all_waiting_ns += multiplexed_ns(kind, span);
		all_running_ns += count_over(kind, span).running_ns;
	}
	if (is_timed && all_waiting_ns)
		return proportion(ns, multiplexed_ns(account, span), all_waiting_ns);
	return all_running_ns ? proportion(ns, count_over(account, span).running_ns, all_running_ns)
			      : ns;
}

/*
 * The kernel gives each of a task's counters the task's whole time as time_enabled, on whichever
 * kind of core it ran. This leaves @reading the part that was spent on the counter's own kind.
 */
static void share_enabled_time(const struct sheet *sheet, const struct account *account,
			       enum hwt_span span, struct hwt_reading *reading)
{
	const struct kind_sums sums = kind_sums_over(sheet, account, span);
	const struct kind_time time = kind_time_over(account, span);
	struct count *count = &reading->count;
	const bool is_timed = time.all_ns > count->enabled_ns / 2;
	uint64_t waiting_ns = sums.stopped_ns;

	reading->kinds.ran_on_counted = is_timed ? time.own_ns : count->running_ns;
	if (sums.stopped_ns && misses_a_kind(sheet, account)) {
		reading->kinds.ran_on_others = !is_timed || sums.elsewhere_ns;
		reading->kinds.ran_on_counted |= !is_timed;
		waiting_ns = is_timed ? time_without_counter(account, span, &sums) : 0;
	}
	if (reading->kinds.ran_on_others && !is_timed)
		reading_degrade(
			reading, sums.running_ns ? HWT_STATUS_PARTIAL : HWT_STATUS_NOT_COUNTED,
			"the task ran on a kind of core that does not count this event, or "
			"the event had no free counter; pin the task, and count fewer events");
	count->enabled_ns =
		count->running_ns + share_of_wait(sheet, account, span, waiting_ns, is_timed);
}

static void read_kinds(const struct sheet *sheet, const struct account *account, enum hwt_span span,
		       struct hwt_reading *reading)
{
	const struct series *series = account->series;
	struct core_kinds *kinds = &reading->kinds;

	kinds->planned = series->kind;
	kinds->is_optional = series->is_optional;
	kinds->counted = reading->has_count || series->has_no_cpus ? series->kind : 0;
	if (!reading->has_count) {
		kinds->ran_on_others = series->has_no_cpus || !account_can_count(account);
	} else if (series->idle_cause == IDLE_OTHER_KIND) {
		share_enabled_time(sheet, account, span, reading);
	} else if (labels_have(&sheet->labels, HWT_LABEL_CPU)) {
		kinds->ran_on_counted = true;
		kinds->ran_on_others = series->lacks_kind;
		kinds->misses_others = series->lacks_kind && !series->names_kind;
		return;
	} else {
		/* A task's share of the CPUs' counters is enabled only while it is on those CPUs.
		 */
		kinds->ran_on_counted = reading->count.enabled_ns;
		kinds->ran_on_others = misses_a_kind(sheet, account) &&
				       kind_sums_over(sheet, account, span).elsewhere_ns;
	}
	kinds->misses_others = kinds->ran_on_others && !series->is_optional;
}

/* The count that a counter would have reached in all of its enabled time. */
static uint64_t extrapolate(struct hwt_reading *reading, bool is_level)
{
	const struct count *count = &reading->count;

	/* A task's times stand still while it sleeps, so an idle one ends here too. */
	if (count->running_ns >= count->enabled_ns || (is_level && count->running_ns))
		return count->raw;
	if (!count->running_ns) {
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED,
				"the event never got a counter; count for longer, or fewer events");
		return 0;
	}
	reading_degrade(reading, HWT_STATUS_SCALED,
			"there were more events than counters, so they took turns");
	return proportion(count->raw, count->enabled_ns, count->running_ns);
}

/* From what the turns of a series have seen to the whole span. */
static uint64_t extrapolate_turns(const struct account *account, enum hwt_span span,
				  struct hwt_reading *reading, uint64_t seen)
{
	struct coverage coverage = account->coverage;
	struct count *count = &reading->count;

	if (span == HWT_SPAN_INTERVAL) {
		coverage.seen_ns -= account->coverage_mark.seen_ns;
		coverage.whole_ns = excess(coverage.whole_ns, account->coverage_mark.whole_ns);
	}
	if (coverage.seen_ns >= coverage.whole_ns)
		return seen;
	if (!coverage.seen_ns) {
		count->enabled_ns = coverage.whole_ns;
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, account->series->unreached);
		return 0;
	}
	if (account->series->snapshot)
		return seen;
	count->enabled_ns = proportion(count->enabled_ns, coverage.whole_ns, coverage.seen_ns);
	reading_degrade(reading, HWT_STATUS_SCALED, "the events were counted in chunks, by turns");
	return proportion(seen, coverage.whole_ns, coverage.seen_ns);
}

/* Linux 6.1 has been seen to add 2^47, a counter's starting value, to slots that take turns. */
static bool has_too_many_slots(const struct account *account)
{
	return account->total.raw / MOST_SLOTS_PER_NS > account->total.running_ns + NS_PER_SECOND;
}

void account_read(const struct sheet *sheet, const struct account *account, enum hwt_span span,
		  struct hwt_reading *reading)
{
	const struct series *series = account->series;
	const struct doubt *lapse = span == HWT_SPAN_TOTAL ? &account->lapse : &account->recent;
	uint64_t whole;

	if (series->kind && is_left_to_other_kinds(sheet, account)) {
		read_as_nothing(series, reading);
		return;
	}
	reading->status = account->lasting.status;
	reading->reason = account->lasting.reason;
	reading_degrade(reading, series->doubt.status, series->doubt.reason);
	reading_degrade(reading, lapse->status, lapse->reason);
	if (sheet->doubt.reason && (!series->is_recorded || !sheet->labels.present))
		reading_degrade(reading, sheet->doubt.status, sheet->doubt.reason);
	if (account->unread)
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED,
				"the kernel refused to read the counter");
	if (series->counts_slots && has_too_many_slots(account))
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED,
				"the kernel reported more slots than any core has, as it can when "
				"groups with slots take turns; count one such group at a time");
	if (series->awaited)
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, series->awaited);

	reading->has_count = reading_has_value(reading);
	reading->count = reading->has_count ? count_over(account, span) : (struct count){ 0 };
	reading->kinds = (struct core_kinds){ 0 };
	if (series->kind)
		read_kinds(sheet, account, span, reading);
	if (!reading->has_count)
		return;

	whole = extrapolate(reading, series->snapshot);
	if (series->unreached)
		whole = extrapolate_turns(account, span, reading, whole);
	if (series->scale == 1)
		reading_set_whole(reading, whole);
	else if (series->stands_in)
		reading_set_whole(reading, (uint64_t)((double)whole * series->scale));
	else
		reading_set_value(reading, (double)whole * series->scale);
}

void account_mark(struct account *account)
{
	account->mark = account->total;
	account->coverage_mark = account->coverage;
	account->kind_time_mark = account->kind_time;
	account->recent = (struct doubt){ HWT_STATUS_OK, NULL };
}

struct account *sheet_find(struct sheet *sheet, const struct series *series)
{
	size_t low = 0;
	size_t high = sheet->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (sheet->accounts[middle].series == series)
			return &sheet->accounts[middle];
		if (sheet->accounts[middle].series < series)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

void sheet_set_comm(struct sheet *sheet, const char *comm)
{
	size_t length = strnlen(comm, sizeof(sheet->comm) - 1);

	memcpy(sheet->comm, comm, length);
	sheet->comm[length] = '\0';
	labels_set_text(&sheet->labels, HWT_LABEL_COMM, sheet->comm);
}
