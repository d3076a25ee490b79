/* SPDX-License-Identifier: MIT */
#include "frame/counter_total.h"

#include <string.h>
#include <sys/param.h>

#include "base/macros.h"

/* Each is a divisor of a task's time. */
enum {
	SHORT_STAY = 100,
	CLOCK_DRIFT = 500, /* before Linux 6.2, software and hardware events keep separate times */
	MOST_SKEW = 1000, /* however often the counters were started */
};

enum {
	MOST_SLOTS_PER_NS = 256
};

static uint64_t subtract_or_zero(uint64_t a, uint64_t b)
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
	/* While the kernel adds an exiting child's count to its parent's, their sum can dip. */
	const uint64_t step = subtract_or_zero(now, *seen);

	*sum += step;
	*seen += step;
}

void counter_total_advance(struct counter_total *total, struct count *seen,
			   const struct count *latest)
{
	struct count *kept = &total->count;

	if (total->info->kind == HWT_READING_LEVEL)
		kept->raw = latest->raw;
	else
		advance(&kept->raw, &seen->raw, latest->raw);
	advance(&kept->enabled_ns, &seen->enabled_ns, latest->enabled_ns);
	advance(&kept->running_ns, &seen->running_ns, latest->running_ns);
}

void counter_total_update(struct counter_total *total, const struct count *latest)
{
	struct count seen = total->count;

	counter_total_advance(total, &seen, latest);
}

void core_time_add(struct core_time *sum, const struct core_time *part)
{
	sum->own_ns += part->own_ns;
	sum->all_ns += part->all_ns;
	sum->skew_ns += part->skew_ns;
}

void counter_total_add_core_time(struct counter_total *total, kind_set kind, uint64_t ns)
{
	if (total->has_dropped_core_time)
		return;
	total->core_time.all_ns += ns;
	total->core_time.own_ns += kind == total->info->core_kind ? ns : 0;
}

void counter_total_drop_core_time(struct counter_total *total)
{
	total->has_dropped_core_time = true;
	total->core_time = (struct core_time){ .skew_ns = total->core_time.skew_ns };
	total->core_time_at_interval_start = total->core_time;
}

static void keep_worse(struct caveat *caveat, enum hwt_status status, const char *reason)
{
	if (status_is_worse(status, caveat->status) ||
	    (status == caveat->status && !caveat->reason))
		*caveat = (struct caveat){ status, reason };
}

void counter_total_add_caveat(struct counter_total *total, enum hwt_status status,
			      const char *reason)
{
	keep_worse(&total->permanent_caveat, status, reason);
}

void counter_total_add_past_caveat(struct counter_total *total, enum hwt_status status,
				   const char *reason)
{
	keep_worse(&total->past_caveat, status, reason);
	keep_worse(&total->interval_caveat, status, reason);
}

void counter_total_set_unread(struct counter_total *total, bool is_unread)
{
	total->unread += is_unread ? 1 : -1U;
	if (!is_unread)
		keep_worse(&total->interval_caveat, HWT_STATUS_NOT_COUNTED,
			   "the last read failed, so this span's start is unknown");
}

void counter_total_note_gap(struct counter_total *total, const char *reason)
{
	keep_worse(&total->past_caveat, HWT_STATUS_PARTIAL, reason);
	keep_worse(&total->interval_caveat, HWT_STATUS_GONE, reason);
}

void counter_total_absorb(struct counter_total *sum, const struct counter_total *part,
			  struct caveat about_part)
{
	const struct caveat caveats[] = { part->permanent_caveat, part->past_caveat, about_part };

	for (size_t i = 0; i < ARRAY_SIZE(caveats); i++)
		keep_worse(&sum->past_caveat,
			   status_has_value(caveats[i].status) ? caveats[i].status
							       : HWT_STATUS_PARTIAL,
			   caveats[i].reason);
	if (part->unread)
		keep_worse(&sum->past_caveat, HWT_STATUS_PARTIAL,
			   "the kernel refused to read a counter");
	counter_total_advance(sum, &(struct count){ 0 }, &part->count);
	core_time_add(&sum->core_time, &part->core_time);
}

bool counter_total_can_count(const struct counter_total *total)
{
	return status_has_value(total->permanent_caveat.status) &&
	       status_has_value(total->info->caveat.status);
}

static struct count count_over(const struct counter_total *total, enum hwt_span span)
{
	struct count count = total->count;

	if (span == HWT_SPAN_INTERVAL) {
		count.raw = subtract_or_zero(count.raw, total->info->kind == HWT_READING_LEVEL
								? 0
								: total->at_interval_start.raw);
		count.enabled_ns =
			subtract_or_zero(count.enabled_ns, total->at_interval_start.enabled_ns);
		count.running_ns =
			subtract_or_zero(count.running_ns, total->at_interval_start.running_ns);
	}
	return count;
}

static struct core_time core_time_over(const struct counter_total *total, enum hwt_span span)
{
	struct core_time time = total->core_time;

	if (span == HWT_SPAN_INTERVAL) {
		time.own_ns -= total->core_time_at_interval_start.own_ns;
		time.all_ns -= total->core_time_at_interval_start.all_ns;
	}
	return time;
}

/* The next of @totals that counts the same event on some kind of core, @total included. */
static const struct counter_total *next_core_kind(const struct place_totals *totals,
						  const struct counter_total *total,
						  const struct counter_total *previous)
{
	const struct counter_info *info = total->info;
	const struct counter_total *other = previous ? previous + 1 : total;

	while (!previous && other > totals->counters && other[-1].info->index == info->index)
		other--;
	for (; other < totals->counters + totals->count && other->info->index == info->index;
	     other++) {
		if (other->info->addend == info->addend && counter_total_can_count(other))
			return other;
	}
	return NULL;
}

/* A kind of core that refused the event matters only if the others' times show a run there. */
static bool is_left_to_other_core_kinds(const struct place_totals *totals,
					const struct counter_total *total)
{
	const bool is_refused = total->permanent_caveat.status == HWT_STATUS_UNSUPPORTED ||
				total->info->caveat.status == HWT_STATUS_UNSUPPORTED;
	const struct counter_total *other =
		is_refused && total->info->is_merged ? next_core_kind(totals, total, NULL) : NULL;

	return other &&
	       (other->info->idle_cause == IDLE_OTHER_CORE_KIND || other->core_time.all_ns);
}

static void read_as_zero(const struct counter_info *info, struct hwt_reading *reading)
{
	reading->status = HWT_STATUS_OK;
	reading->reason = NULL;
	reading->has_count = true;
	reading->count = (struct count){ 0 };
	reading->kinds = (struct core_kinds){ .planned = info->core_kind };
	reading_set_whole(reading, 0);
}

/* How long the task ran on the counter's kind of core while multiplexed out, by the core clocks. */
static uint64_t multiplexed_ns(const struct counter_total *total, enum hwt_span span)
{
	const struct core_time time = core_time_over(total, span);
	const uint64_t running_ns = count_over(total, span).running_ns;

	/* A short stay that got no counter at all is extrapolated from the other kinds. */
	if (!running_ns && total->info->is_merged && time.own_ns < time.all_ns / SHORT_STAY)
		return 0;
	return subtract_or_zero(time.own_ns, running_ns);
}

/* The times of a task's counters for one event, over all kinds of core that count it. */
struct core_kind_sums {
	uint64_t running_ns;
	uint64_t stopped_ns; /* enabled, and none of them running */
	uint64_t elsewhere_ns; /* on the other kinds, by the clocks */
	uint64_t waiting_ns; /* stopped, and not elsewhere */
};

/* From the start of counting until now, or until the start of the interval. */
static struct core_kind_sums add_up_core_kinds(const struct place_totals *totals,
					       const struct counter_total *total,
					       bool at_interval_start)
{
	const struct core_time *own =
		at_interval_start ? &total->core_time_at_interval_start : &total->core_time;
	struct core_kind_sums sums = { .elsewhere_ns = own->all_ns };
	uint64_t enabled_ns = UINT64_MAX;
	size_t kinds_used = 0;

	for (const struct counter_total *other = NULL;
	     (other = next_core_kind(totals, total, other));) {
		const struct count *count =
			at_interval_start ? &other->at_interval_start : &other->count;
		const struct core_time *time =
			at_interval_start ? &other->core_time_at_interval_start : &other->core_time;

		/* They are read in turn. With the least time, none seems lost between reads. */
		if (count->enabled_ns < enabled_ns)
			enabled_ns = count->enabled_ns;
		sums.running_ns += count->running_ns;
		sums.elsewhere_ns = subtract_or_zero(sums.elsewhere_ns, time->own_ns);
		kinds_used += count->running_ns > 0;
	}
	sums.stopped_ns = subtract_or_zero(enabled_ns, sums.running_ns);
	/* The spans of two kinds are slightly shifted, which must not look like multiplexing. */
	if (kinds_used > 1 && sums.stopped_ns <= own->skew_ns &&
	    sums.stopped_ns <= START_SKEW_NS + enabled_ns / MOST_SKEW)
		sums.stopped_ns = 0;
	sums.waiting_ns = subtract_or_zero(sums.stopped_ns, sums.elsewhere_ns);
	return sums;
}

static struct core_kind_sums core_kind_sums_over(const struct place_totals *totals,
						 const struct counter_total *total,
						 enum hwt_span span)
{
	const struct core_kind_sums now = add_up_core_kinds(totals, total, false);
	const struct core_kind_sums start = span == HWT_SPAN_INTERVAL
						    ? add_up_core_kinds(totals, total, true)
						    : (struct core_kind_sums){ 0 };

	return (struct core_kind_sums){ subtract_or_zero(now.running_ns, start.running_ns),
					subtract_or_zero(now.stopped_ns, start.stopped_ns),
					subtract_or_zero(now.elsewhere_ns, start.elsewhere_ns),
					subtract_or_zero(now.waiting_ns, start.waiting_ns) };
}

static bool misses_core_kind(const struct place_totals *totals, const struct counter_total *total)
{
	const size_t index = total->info->index;
	const struct counter_total *other = total;
	bool misses = total->info->lacks_core_kind;

	while (other > totals->counters && other[-1].info->index == index)
		other--;
	for (; other < totals->counters + totals->count && other->info->index == index; other++)
		misses |= !counter_total_can_count(other);
	return misses;
}

/* Of the time in which none of an event's counters ran, what the task spent on their kinds. */
static uint64_t time_without_counter(const struct counter_total *total, enum hwt_span span,
				     const struct core_kind_sums *sums)
{
	const struct core_time time = core_time_over(total, span);
	const uint64_t noise_ns = (time.skew_ns ? START_SKEW_NS : 0) + time.own_ns / CLOCK_DRIFT;

	if (!sums->elsewhere_ns)
		return sums->stopped_ns;
	if (!sums->running_ns)
		return time.own_ns;
	return sums->waiting_ns > noise_ns && multiplexed_ns(total, span) > noise_ns
		       ? sums->waiting_ns
		       : 0;
}

/* This counter's part of @ns, in which the event was multiplexed out on all kinds of core. */
static uint64_t share_of_wait(const struct place_totals *totals, const struct counter_total *total,
			      enum hwt_span span, uint64_t ns, bool is_timed)
{
	uint64_t all_waiting_ns = 0;
	uint64_t all_running_ns = 0;

	for (const struct counter_total *other = NULL;
	     (other = next_core_kind(totals, total, other));) {
		all_waiting_ns += multiplexed_ns(other, span);
		all_running_ns += count_over(other, span).running_ns;
	}
	if (is_timed && all_waiting_ns)
		return proportion(ns, multiplexed_ns(total, span), all_waiting_ns);
	return all_running_ns ? proportion(ns, count_over(total, span).running_ns, all_running_ns)
			      : ns;
}

/*
 * On a hybrid chip, time_enabled is the task's whole time, on whichever kind of core it ran. This
 * reduces it in @reading to the part that was spent on the counter's own kind.
 */
static void share_enabled_time(const struct place_totals *totals, const struct counter_total *total,
			       enum hwt_span span, struct hwt_reading *reading)
{
	const struct core_kind_sums sums = core_kind_sums_over(totals, total, span);
	const struct core_time time = core_time_over(total, span);
	struct count *count = &reading->count;
	const bool is_timed = time.all_ns > count->enabled_ns / 2;
	uint64_t waiting_ns = sums.stopped_ns;

	reading->kinds.ran_on_counted = is_timed ? time.own_ns : count->running_ns;
	if (sums.stopped_ns && misses_core_kind(totals, total)) {
		reading->kinds.ran_on_others = !is_timed || sums.elsewhere_ns;
		reading->kinds.ran_on_counted |= !is_timed;
		waiting_ns = is_timed ? time_without_counter(total, span, &sums) : 0;
	}
	if (reading->kinds.ran_on_others && !is_timed)
		reading_degrade(
			reading, sums.running_ns ? HWT_STATUS_PARTIAL : HWT_STATUS_NOT_COUNTED,
			"the task ran on a kind of core that does not count this event, or "
			"the event had no free counter; pin the task, and count fewer events");
	count->enabled_ns =
		count->running_ns + share_of_wait(totals, total, span, waiting_ns, is_timed);
}

static void read_core_kinds(const struct place_totals *totals, const struct counter_total *total,
			    enum hwt_span span, struct hwt_reading *reading)
{
	const struct counter_info *info = total->info;
	struct core_kinds *kinds = &reading->kinds;

	kinds->planned = info->core_kind;
	kinds->is_optional = info->is_optional;
	kinds->counted = reading->has_count || info->has_no_cpus ? info->core_kind : 0;
	if (!reading->has_count) {
		kinds->ran_on_others = info->has_no_cpus || !counter_total_can_count(total);
	} else if (info->idle_cause == IDLE_OTHER_CORE_KIND) {
		share_enabled_time(totals, total, span, reading);
	} else if (labels_have(&totals->labels, HWT_LABEL_CPU)) {
		kinds->ran_on_counted = true;
		kinds->ran_on_others = info->lacks_core_kind;
		kinds->misses_others = info->lacks_core_kind && !info->names_core_kind;
		return;
	} else {
		/* A task's samples of per-CPU counters cover only its time on those CPUs. */
		kinds->ran_on_counted = reading->count.enabled_ns;
		kinds->ran_on_others = misses_core_kind(totals, total) &&
				       core_kind_sums_over(totals, total, span).elsewhere_ns;
	}
	kinds->misses_others = kinds->ran_on_others && !info->is_optional;
}

/* The count that a counter would have reached in all of its enabled time. */
static uint64_t extrapolate(struct hwt_reading *reading, bool is_level)
{
	const struct count *count = &reading->count;

	/* A task's times stop while it sleeps, so an idle one returns here too. */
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

static void bound_slices(const struct counter_total *total, enum hwt_span span, double seen,
			 struct coverage coverage, struct hwt_reading *reading)
{
	const struct slice_pairs pairs = span == HWT_SPAN_INTERVAL
						 ? slice_variance_of_interval(&total->slices)
						 : total->slices.pairs;
	const double raw = (double)reading->count.raw;
	/* The kernel may have multiplexed the event within its slices too. */
	const double scale = total->info->scale * (raw > 0 ? seen / raw : 1);
	const double unseen_ns = (double)(coverage.whole_ns - coverage.seen_ns);
	const double switching_ns = coverage.switching_share * (double)coverage.whole_ns;
	double low;
	double high;

	slice_pairs_bound(&pairs, raw, (double)coverage.seen_ns, unseen_ns, &low, &high);
	/* No slice samples the time between slices, and the switch may hold the target up. */
	low *= 1 - MIN(switching_ns / unseen_ns, 1.0);
	/* The value is rounded to a whole count, and must stay between the two. */
	reading_set_bounds(reading, (double)(uint64_t)(raw + low) * scale,
			   (double)(uint64_t)(MIN(raw + high, 0x1p63) + 1) * scale);
}

/* Scales what was counted in the time slices to the whole span. */
static uint64_t extrapolate_slices(const struct counter_total *total, enum hwt_span span,
				   struct hwt_reading *reading, uint64_t seen)
{
	struct coverage coverage = total->coverage;
	struct count *count = &reading->count;

	if (span == HWT_SPAN_INTERVAL) {
		coverage.seen_ns -= total->coverage_at_interval_start.seen_ns;
		coverage.whole_ns = subtract_or_zero(coverage.whole_ns,
						     total->coverage_at_interval_start.whole_ns);
		coverage.is_stale |= total->coverage_at_interval_start.is_stale;
	}
	if (coverage.is_stale)
		reading_degrade(reading, HWT_STATUS_PARTIAL,
				"the kernel refused to read the time that the turns are scaled to");
	if (coverage.seen_ns >= coverage.whole_ns)
		return seen;
	if (!coverage.seen_ns) {
		count->enabled_ns = coverage.whole_ns;
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, total->info->no_slice_reason);
		return 0;
	}
	if (total->info->kind == HWT_READING_LEVEL)
		return seen;
	count->enabled_ns = proportion(count->enabled_ns, coverage.whole_ns, coverage.seen_ns);
	reading_degrade(reading, HWT_STATUS_SCALED, "the events were counted in chunks, by turns");
	bound_slices(total, span, (double)seen, coverage, reading);
	return proportion(seen, coverage.whole_ns, coverage.seen_ns);
}

/* Linux 6.1 has been seen to add 2^47, a counter's starting value, to multiplexed slots. */
static bool has_too_many_slots(const struct counter_total *total)
{
	return total->count.raw / MOST_SLOTS_PER_NS > total->count.running_ns + NS_PER_SECOND;
}

void counter_total_read(const struct place_totals *totals, const struct counter_total *total,
			enum hwt_span span, struct hwt_reading *reading)
{
	const struct counter_info *info = total->info;
	const struct caveat *past_caveat =
		span == HWT_SPAN_TOTAL ? &total->past_caveat : &total->interval_caveat;
	uint64_t whole;

	reading->has_bounds = false;
	if (info->core_kind && is_left_to_other_core_kinds(totals, total)) {
		read_as_zero(info, reading);
		return;
	}
	reading->status = total->permanent_caveat.status;
	reading->reason = total->permanent_caveat.reason;
	reading_degrade(reading, info->caveat.status, info->caveat.reason);
	reading_degrade(reading, past_caveat->status, past_caveat->reason);
	if (totals->caveat.reason && (!info->from_switch_records || !totals->labels.present))
		reading_degrade(reading, totals->caveat.status, totals->caveat.reason);
	if (total->unread)
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED,
				"the kernel refused to read the counter");
	if (info->counts_slots && has_too_many_slots(total))
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED,
				"the kernel reported more slots than any core has, as it can when "
				"groups with slots take turns; count one such group at a time");
	if (info->not_opened_reason)
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, info->not_opened_reason);

	reading->has_count = reading_has_value(reading);
	reading->count = reading->has_count ? count_over(total, span) : (struct count){ 0 };
	reading->kinds = (struct core_kinds){ 0 };
	if (info->core_kind)
		read_core_kinds(totals, total, span, reading);
	if (!reading->has_count)
		return;

	whole = extrapolate(reading, info->kind == HWT_READING_LEVEL);
	if (info->no_slice_reason)
		whole = extrapolate_slices(total, span, reading, whole);
	if (info->is_unscaled && info->kind != HWT_READING_LEVEL &&
	    reading->count.running_ns < reading->count.enabled_ns) {
		whole = reading->count.raw;
		reading->has_bounds = false;
		reading_degrade(reading, HWT_STATUS_PARTIAL,
				"it was counted for a part of the time, and is not scaled, as was "
				"asked; count fewer events");
	}
	if (info->scale == 1)
		reading_set_whole(reading, whole);
	else if (info->is_substitute)
		reading_set_whole(reading, (uint64_t)((double)whole * info->scale));
	else
		reading_set_value(reading, (double)whole * info->scale);
	/* It was neither enabled nor running for any time that means something. */
	if (info->source && !strcmp(info->source, SOURCE_SIMULATED))
		reading->has_count = false;
}

void counter_total_start_interval(struct counter_total *total)
{
	total->at_interval_start = total->count;
	total->coverage_at_interval_start = total->coverage;
	total->slices.pairs_at_interval_start = total->slices.pairs;
	total->core_time_at_interval_start = total->core_time;
	total->interval_caveat = (struct caveat){ HWT_STATUS_OK, NULL };
}

struct counter_total *place_totals_find(struct place_totals *totals,
					const struct counter_info *info)
{
	size_t low = 0;
	size_t high = totals->count;
	/* Most places have a total for every info, and then no search is needed. */
	const size_t guess = high ? (size_t)(info - totals->counters->info) : 0;

	if (guess < high && totals->counters[guess].info == info)
		return &totals->counters[guess];
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (totals->counters[middle].info == info)
			return &totals->counters[middle];
		if (totals->counters[middle].info < info)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

void place_totals_add_caveat(struct place_totals *totals, enum hwt_status status,
			     const char *reason)
{
	for (size_t i = 0; i < totals->count; i++)
		counter_total_add_caveat(&totals->counters[i], status, reason);
}

void place_totals_set_comm(struct place_totals *totals, const char *comm)
{
	size_t length = strnlen(comm, sizeof(totals->comm) - 1);

	memcpy(totals->comm, comm, length);
	totals->comm[length] = '\0';
	labels_set_text(&totals->labels, HWT_LABEL_COMM, totals->comm);
}
