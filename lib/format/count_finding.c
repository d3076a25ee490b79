/* SPDX-License-Identifier: MIT */
#include "format/count_finding.h"

#include <string.h>
#include <sys/param.h>

#include "base/match.h"
#include "format/cell.h"
#include "format/escape.h"
#include "format/place.h"

/* With fewer CPUs utilized, the time off the CPU is the news. */
#define LEAST_BUSY 0.8
/* The largest share over the least, up to which shares are called the same. */
#define MOST_EVEN 1.05

enum {
	DIGITS = 4
};

/* What makes a good lead, from the worst to the best. */
enum lead_rank {
	LEAD_NONE,
	LEAD_CLOCK,
	LEAD_COUNT,
	LEAD_INSTRUCTIONS,
	LEAD_CPU_TIME,
};

enum event_state {
	EVENT_MISSING,
	EVENT_PARTIAL,
	EVENT_ESTIMATED,
	EVENT_EXACT,
};

static enum lead_rank rank_of(const struct hwt_reading *reading)
{
	if (!reading->name || !cell_has_value(reading) || !reading_adds_over_places(reading))
		return LEAD_NONE;
	if (reading->role != ROLE_CPU_TIME)
		return reading->role == ROLE_INSTRUCTIONS ? LEAD_INSTRUCTIONS : LEAD_COUNT;
	/* perf's files do not say whether CPUs were counted, but -a counts cpu-clock by default. */
	return reading->cpus || reading->labels.present & TOPOLOGY_LABELS ||
			       match_has_prefix(reading->name, "cpu-clock")
		       ? LEAD_CLOCK
		       : LEAD_CPU_TIME;
}

static bool is_part_of_lead(const struct count_finding *finding, const struct hwt_reading *reading,
			    const char *noun)
{
	const struct hwt_reading *lead = &finding->lead;

	return lead->name && reading->index == lead->index && !strcmp(reading->name, lead->name) &&
	       match_equal(noun, finding->noun) &&
	       !labels_compare(&reading->labels, &lead->labels, ~(PLACE_LABELS | BY(LEVEL)));
}

static void add_share(struct count_finding *finding, const struct hwt_reading *reading,
		      const char *place)
{
	size_t at = MIN(finding->place_count, LARGEST_PLACES);

	finding->least =
		finding->place_count++ ? MIN(finding->least, reading->value) : reading->value;
	for (; at && finding->largest[at - 1].value < reading->value; at--) {
		if (at < LARGEST_PLACES)
			finding->largest[at] = finding->largest[at - 1];
	}
	if (at < LARGEST_PLACES)
		finding->largest[at] =
			(struct place_share){ place, reading->labels, reading->value };
}

static void choose_ratio(struct count_finding *finding, const struct hwt_reading *reading)
{
	struct hwt_reading *ratio = &finding->ratio;

	if (reading->role == ROLE_INSTRUCTIONS && !ratio->name &&
	    match_equal(reading->derived.unit, "insn per cycle")) {
		*ratio = (struct hwt_reading){ .name = "IPC", .unit = "" };
		reading_set_value(ratio, reading->derived.value);
		/* A ratio of partial counts is no lower bound. */
		ratio->status = reading->status ? HWT_STATUS_ESTIMATED : HWT_STATUS_OK;
	} else if (!reading_adds_over_places(reading) && ratio->role != ROLE_METRIC &&
		   (!ratio->name || reading->role == ROLE_METRIC)) {
		*ratio = *reading;
	}
}

/* These overlap the totals, or have findings of their own. */
static bool is_left_out(const struct hwt_reading *reading)
{
	return reading->role == ROLE_SENSOR || reading->node.depth ||
	       reading_is_dispensable(reading) ||
	       reading->labels.present & (BY(REGION) | BY(FUNCTION));
}

void count_finding_add(struct count_finding *finding, const struct hwt_reading *reading,
		       const char *noun, const char *place)
{
	struct strmap_entry *entry;

	if (is_left_out(reading))
		return;
	entry = strmap_add(&finding->statuses, reading->name);
	if (entry)
		entry->number |= (size_t)1 << reading->status;
	finding->has_metrics |= reading->role == ROLE_METRIC;
	if (!cell_has_value(reading))
		return;
	if (!noun)
		choose_ratio(finding, reading);

	if (is_part_of_lead(finding, reading, noun)) {
		finding->lead.value += reading->value;
		finding->lead.elapsed_ns = MAX(finding->lead.elapsed_ns, reading->elapsed_ns);
	} else if (rank_of(reading) > rank_of(&finding->lead)) {
		finding->lead = *reading;
		finding->noun = noun;
		finding->place_count = 0;
	} else {
		return;
	}
	add_share(finding, reading, place);
}

uint64_t count_finding_span_ns(const struct hwt_frame *frame, const struct hwt_reading *reading)
{
	return MAX(frame_span_ns(frame, reading),
		   reading->labels.present & TASK_LABELS ? frame->elapsed.ns : 0);
}

void count_finding_add_frame(struct count_finding *finding, const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		struct hwt_reading copy = *reading;

		/* A saved rank's own frame names it in every reading, and that is no split. */
		if (!labels_compare(&reading->labels, &frame->readings.items->labels, BY_ORIGIN) &&
		    !labels_compare(&reading->labels, &vec_last(&frame->readings)->labels,
				    BY_ORIGIN))
			copy.labels.present &= ~BY_ORIGIN;
		copy.elapsed_ns = count_finding_span_ns(frame, reading);
		count_finding_add(finding, &copy, place_noun(&copy.labels, frame->split), NULL);
	}
}

static void add_subject(struct text *text, const struct hwt_reading *reading)
{
	escape_plain(text, reading->name);
	cell_add_bracketed(text, &reading->labels, ~(PLACE_LABELS | BY(STATISTIC)));
}

void rate_range_add(struct rate_range *range, const struct hwt_reading *lead, double seconds,
		    uint64_t time_ns)
{
	const struct rate_at at = { lead->value / seconds, time_ns };
	const bool is_short = seconds <= 0 || seconds < range->last_seconds / 2;
	const bool is_whole = !status_is_worse(lead->status, HWT_STATUS_CONTENDED);
	const size_t known = range->name.length;
	bool is_same;

	range->last_seconds = seconds;
	range->has_gaps |= !is_whole;
	range->has_short_outlier |= is_short && seconds > 0 && is_whole &&
				    (at.rate < range->least.rate || at.rate > range->most.rate);
	if (is_short || !is_whole || rank_of(lead) <= LEAD_CLOCK)
		return;
	/* The name is spelt behind the known one, so that later intervals allocate nothing. */
	add_subject(&range->name, lead);
	if (known) {
		is_same = range->name.length == 2 * known &&
			  !memcmp(range->name.bytes, range->name.bytes + known, known);
		text_truncate(&range->name, known);
		range->has_gaps |= !is_same;
		if (!is_same)
			return;
	} else {
		text_add(&range->unit, lead->unit);
		range->is_cpu_time = rank_of(lead) == LEAD_CPU_TIME;
	}
	range->is_estimate |= lead->status != HWT_STATUS_OK;
	if (!range->count || at.rate < range->least.rate)
		range->least = at;
	if (!range->count++ || at.rate > range->most.rate)
		range->most = at;
}

void rate_range_add_frame(struct rate_range *range, const struct hwt_frame *frame)
{
	struct count_finding sum = { 0 };
	const struct hwt_reading *first = NULL;

	vec_for_each(reading, &frame->readings) {
		if (!is_left_out(reading) &&
		    rank_of(reading) > (first ? rank_of(first) : LEAD_NONE))
			first = reading;
	}
	range->has_gaps |= !first;
	if (!first)
		return;
	sum.lead = *first;
	sum.lead.value = 0;
	sum.noun = place_noun(&first->labels, frame->split);
	vec_for_each(reading, &frame->readings) {
		if (!is_part_of_lead(&sum, reading, place_noun(&reading->labels, frame->split)))
			continue;
		/* Rows of several hosts may cover different times. */
		if (labels_compare(&reading->labels, &first->labels, BY_ORIGIN))
			return;
		sum.lead.value += reading->value;
		if (!cell_has_value(reading))
			sum.lead.status = HWT_STATUS_PARTIAL;
		else if (status_is_worse(reading->status, sum.lead.status))
			sum.lead.status = reading->status;
	}
	rate_range_add(range, &sum.lead,
		       (double)count_finding_span_ns(frame, first) / NS_PER_SECOND, frame->time_ns);
}

static void add_rate(struct text *text, const struct rate_range *range, double rate)
{
	text_add(text, range->is_estimate ? "about " : "");
	if (range->is_cpu_time)
		text_add_fixed(text, rate / NS_PER_SECOND, 2);
	else
		cell_add_scaled(text, rate, DIGITS - 1, text_string(&range->unit));
}

static void add_time(struct text *text, uint64_t time_ns)
{
	text_add(text, " (at ");
	digits_add_seconds(text, time_ns, 3);
	text_add(text, " s)");
}

void rate_range_write(struct text *text, const struct rate_range *range)
{
	const char *unit = range->is_cpu_time ? " CPUs" : " a second";
	const char *end = range->has_short_outlier ? ", apart from a shorter interval." : ".";
	/* Half of the last digit that is printed */
	const double least_gap =
		range->is_cpu_time ? 0.005 * NS_PER_SECOND : 0.005 * range->most.rate;

	text->failed |= range->name.failed | range->unit.failed;
	if (range->count < 2)
		return;
	text_add(text, range->has_gaps ? "Where its count is whole, the " : "The ");
	if (range->is_cpu_time)
		text_add(text, "utilization ");
	else
		text_printf(text, "rate of %s ", text_string(&range->name));
	if (range->most.rate - range->least.rate <= least_gap) {
		text_add(text, "was steady, at ");
		add_rate(text, range, range->most.rate);
		text_printf(text, "%s%s", unit, end);
		return;
	}
	text_add(text, "ranged from ");
	add_rate(text, range, range->least.rate);
	add_time(text, range->least.time_ns);
	text_add(text, " to ");
	add_rate(text, range, range->most.rate);
	text_add(text, unit);
	add_time(text, range->most.time_ns);
	text_add(text, end);
}

void rate_range_free(struct rate_range *range)
{
	text_free(&range->name);
	text_free(&range->unit);
	*range = (struct rate_range){ 0 };
}

bool count_finding_has_cpu_time(const struct count_finding *finding)
{
	return rank_of(&finding->lead) == LEAD_CPU_TIME;
}

bool count_finding_is_uneven(const struct count_finding *finding)
{
	return finding->noun && finding->least >= 0 &&
	       finding->largest->value > MOST_EVEN * finding->least;
}

static enum event_state state_of(size_t statuses)
{
	const size_t with_value = (2U << HWT_STATUS_CONTENDED) - 1;

	if (!(statuses & with_value))
		return EVENT_MISSING;
	if (statuses & ~with_value || statuses & 1U << HWT_STATUS_PARTIAL)
		return EVENT_PARTIAL;
	return statuses == 1U << HWT_STATUS_OK ? EVENT_EXACT : EVENT_ESTIMATED;
}

/* That of the sum, which is partial if any place has no value. */
static enum hwt_status lead_status(const struct count_finding *finding)
{
	const struct strmap_entry *entry = strmap_find(&finding->statuses, finding->lead.name);
	const enum event_state state = entry ? state_of(entry->number) : EVENT_PARTIAL;

	if (state == EVENT_EXACT)
		return HWT_STATUS_OK;
	return state == EVENT_ESTIMATED ? HWT_STATUS_ESTIMATED : HWT_STATUS_PARTIAL;
}

static void add_qualifier(struct text *text, enum hwt_status status)
{
	if (status != HWT_STATUS_OK)
		text_add(text, status == HWT_STATUS_PARTIAL ? "at least " : "about ");
}

/* Only an exact time shows that something did not run. */
static void add_utilization(struct text *text, double cpus, enum hwt_status status)
{
	if (cpus < LEAST_BUSY && status == HWT_STATUS_OK) {
		text_printf(text, ", so it was not running for at least %d%% of the time",
			    (int)(100 * (1 - cpus)));
		return;
	}
	text_add(text, ", and so kept ");
	add_qualifier(text, status);
	text_add_fixed(text, cpus, 2);
	text_add(text, " CPUs busy");
}

static void add_lead(struct text *text, const struct count_finding *finding)
{
	const struct hwt_reading *lead = &finding->lead;
	const enum hwt_status status = lead_status(finding);
	const bool is_cpu_time = count_finding_has_cpu_time(finding);

	text_printf(text, "%s %s ",
		    lead->runs > 1	       ? "The average run"
		    : finding->follows_regions ? "The whole run"
					       : "It",
		    is_cpu_time ? "used" : "counted");
	add_qualifier(text, status);
	cell_add_scaled(text, lead->value, DIGITS, lead->unit);
	text_add(text, *lead->unit ? " of " : " ");
	escape_plain(text, is_cpu_time ? "CPU time" : lead->name);
	cell_add_bracketed(text, &lead->labels,
			   ~(PLACE_LABELS | BY(STATISTIC) | (is_cpu_time ? BY(LEVEL) : 0)));
	if (lead->elapsed_ns) {
		text_add(text, " in ");
		cell_add_scaled(text, (double)lead->elapsed_ns, DIGITS, "ns");
	}
	if (lead->elapsed_ns && is_cpu_time)
		add_utilization(text, lead->value / (double)lead->elapsed_ns, status);
	text_add(text, ".\n");
}

double count_finding_add_place(struct text *text, const struct count_finding *finding,
			       size_t position)
{
	const struct place_share *place = &finding->largest[position];
	struct text name = { 0 };

	if (!place->name)
		place_add_name(&name, &place->labels);
	escape_plain(text, place->name ?: text_string(&name));
	text->failed |= name.failed;
	text_free(&name);
	return 100 * place->value / finding->lead.value;
}

static void add_largest(struct text *text, const struct count_finding *finding)
{
	const char *of_what =
		lead_status(finding) == HWT_STATUS_PARTIAL ? " of what was counted" : "";
	double percent;

	if (!count_finding_is_uneven(finding)) {
		text_printf(text, "Each %s had about the same share%s. ", finding->noun, of_what);
		return;
	}
	text_printf(text, "The largest share%s was that of ", of_what);
	percent = count_finding_add_place(text, finding, 0);
	text_printf(text, ", %.*f%%. ", percent < 10 || percent > 99 ? 1 : 0, percent);
}

static void add_ratio(struct text *text, const struct hwt_reading *ratio)
{
	text_add(text, "Its ");
	escape_plain(text, ratio->name);
	cell_add_bracketed(text, &ratio->labels, ~PLACE_LABELS);
	text_add(text, ratio->status == HWT_STATUS_OK ? " was " : " was about ");
	cell_add_scaled(text, ratio->value, DIGITS - 1, ratio->unit);
	text_add(text, ". ");
}

/* "Of the 8 events, 4 have no value and 1 is an estimate." */
static void add_caveats(struct text *text, const struct count_finding *finding)
{
	static const char *const words[EVENT_EXACT][2] = {
		{ "has no value", "have no value" },
		{ "is partial", "are partial" },
		{ "is an estimate", "are estimates" },
	};
	const size_t total = finding->statuses.entries.count;
	size_t counts[EVENT_EXACT + 1] = { 0 };
	struct strmap_entry **entry;
	size_t cursor = 0;
	size_t left;

	while ((entry = idmap_next(&finding->statuses.entries, &cursor)))
		counts[state_of((*entry)->number)]++;
	left = total - counts[EVENT_EXACT];
	if (left && counts[EVENT_MISSING] == total) {
		text_add(text, "No event has a value. ");
		return;
	}
	if (!left || total == 1)
		return;
	text_printf(text, "Of the %zu events%s", total, finding->has_metrics ? " and metrics" : "");
	for (size_t i = 0, said = 0; i < EVENT_EXACT; i++) {
		left -= counts[i];
		if (counts[i])
			text_printf(text, "%s %zu %s", said++ && !left ? " and" : ",", counts[i],
				    words[i][counts[i] > 1]);
	}
	text_add(text, ". ");
}

void count_finding_write(struct text *text, const struct count_finding *finding,
			 const struct rate_range *rates)
{
	const size_t start = text->length;

	text->failed |= finding->statuses.failed;
	if (finding->lead.name)
		add_lead(text, finding);
	rate_range_write(text, rates);
	text_add(text, rates->count > 1 ? " " : "");
	if (finding->noun && finding->place_count > 1 && finding->least >= 0 &&
	    finding->lead.value > 0)
		add_largest(text, finding);
	if (finding->ratio.name)
		add_ratio(text, &finding->ratio);
	add_caveats(text, finding);
	if (text->length > start)
		text_truncate(text, text->length - 1);
}

void count_finding_free(struct count_finding *finding)
{
	strmap_free(&finding->statuses);
}
