/* SPDX-License-Identifier: MIT */
#include "model/account.h"

#include <string.h>

#include "base/macros.h"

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

/* One task's counters for the kinds of core, added up. They were enabled for the same time. */
static void add_kind(struct count *kinds, const struct count *kind)
{
	/* They are read one after another. The first time makes no time seem lost in between. */
	if (kind->enabled_ns < kinds->enabled_ns)
		kinds->enabled_ns = kind->enabled_ns;
	kinds->running_ns += kind->running_ns;
}

/*
 * Gives @count its share of the time in which none of the kinds ran. Scaling each kind by the
 * task's whole time would multiply the answer. Returns false if a kind is not being counted.
 */
static bool share_enabled_time(const struct sheet *sheet, const struct account *account,
			       enum hwt_span span, struct count *count)
{
	const struct account *end = sheet->accounts + sheet->count;
	const struct account *kind = account;
	struct count total = { .enabled_ns = UINT64_MAX };
	struct count mark = total;
	uint64_t running;
	uint64_t lost;

	while (kind > sheet->accounts && kind[-1].series->index == account->series->index)
		kind--;
	for (; kind < end && kind->series->index == account->series->index; kind++) {
		if (kind->series->addend != account->series->addend)
			continue;
		if (!account_can_count(kind))
			return false;
		add_kind(&total, &kind->total);
		add_kind(&mark, &kind->mark);
	}

	running = total.running_ns;
	lost = excess(total.enabled_ns, total.running_ns);
	if (span == HWT_SPAN_INTERVAL) {
		running -= mark.running_ns;
		lost = excess(lost, excess(mark.enabled_ns, mark.running_ns));
	}
	count->enabled_ns = count->running_ns;
	count->enabled_ns += running ? proportion(lost, count->running_ns, running) : lost;
	return true;
}

/* The count that a counter would have reached in all of its enabled time. */
static uint64_t extrapolate(struct hwt_reading *reading, bool is_level, bool misses_a_kind)
{
	const struct count *count = &reading->count;

	/* A task's times stand still while it sleeps, so an idle one ends here too. */
	if (count->running_ns >= count->enabled_ns || (is_level && count->running_ns))
		return count->raw;
	if (misses_a_kind) {
		reading_degrade(reading, HWT_STATUS_PARTIAL,
				"the task also ran on a kind of core that does not count this "
				"event; pin it with taskset");
		return count->raw;
	}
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

void account_read(const struct sheet *sheet, const struct account *account, enum hwt_span span,
		  struct hwt_reading *reading)
{
	const struct series *series = account->series;
	const struct doubt *lapse = span == HWT_SPAN_TOTAL ? &account->lapse : &account->recent;
	bool misses_a_kind = series->idle_cause == IDLE_UNCOUNTED_KIND;
	uint64_t whole;

	reading->status = account->lasting.status;
	reading->reason = account->lasting.reason;
	reading_degrade(reading, series->doubt.status, series->doubt.reason);
	reading_degrade(reading, lapse->status, lapse->reason);
	if (sheet->doubt.reason && (!series->is_recorded || !sheet->labels.present))
		reading_degrade(reading, sheet->doubt.status, sheet->doubt.reason);
	if (account->unread)
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED,
				"the kernel refused to read the counter");
	if (series->awaited)
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, series->awaited);

	reading->has_count = reading_has_value(reading);
	reading->count = reading->has_count ? count_over(account, span) : (struct count){ 0 };
	if (!reading->has_count)
		return;

	if (series->idle_cause == IDLE_OTHER_KIND)
		misses_a_kind = !share_enabled_time(sheet, account, span, &reading->count);
	whole = extrapolate(reading, series->snapshot, misses_a_kind);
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
