/* SPDX-License-Identifier: MIT */
#include "draw/page_totals.h"

#include <math.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "format/count_finding.h"
#include "format/place.h"

static const enum hwt_label details[] = { HWT_LABEL_BENCHMARK, HWT_LABEL_PARAMETER,
					  HWT_LABEL_REGION,    HWT_LABEL_CGROUP,
					  HWT_LABEL_PMU,       HWT_LABEL_DOMAIN,
					  HWT_LABEL_LEVEL,     HWT_LABEL_STATISTIC,
					  HWT_LABEL_FUNCTION };

static void add_detail(struct text *text, const struct labels *labels)
{
	const char *comma = "";

	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		if (!labels_have(labels, details[i]))
			continue;
		text_printf(text, "%s%s", comma, labels_text(labels, details[i]));
		comma = ", ";
	}
}

/* The bins that a frame's interval falls in. */
struct covered_bins {
	size_t first;
	size_t count; /* 0 for a total */
	double seconds;
};

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct page_place *)a)->key, ((const struct page_place *)b)->key);
}

static void worsen(enum hwt_status *status, enum hwt_status other)
{
	if (status_is_worse(other, *status))
		*status = other;
}

static void add_sum(struct weighted_sum *sum, struct weighted_sum part)
{
	sum->sum += part.sum;
	sum->weight += part.weight;
}

static void add_place_bin(struct place_bin *sum, struct place_bin part)
{
	sum->sum += part.sum;
	sum->weight += part.weight;
	sum->lacks_value |= part.lacks_value;
}

static void add_time_bin(struct time_bin *sum, const struct time_bin *part)
{
	if (part->sum.weight > 0) {
		sum->low = sum->sum.weight > 0 ? MIN(sum->low, part->low) : part->low;
		sum->high = sum->sum.weight > 0 ? MAX(sum->high, part->high) : part->high;
	}
	add_sum(&sum->sum, part->sum);
	sum->seconds += part->seconds;
	worsen(&sum->status, part->status);
}

static void halve_place(struct place_bin *cells)
{
	for (size_t i = 1; cells && i < TIME_BIN_COUNT; i++) {
		add_place_bin(&cells[i / 2], cells[i]);
		cells[i] = (struct place_bin){ 0 };
	}
}

static void halve(struct page_totals *totals)
{
	vec_for_each(each, &totals->quantities) {
		struct quantity *quantity = *each;

		for (size_t i = 1; quantity->bins && i < TIME_BIN_COUNT; i++) {
			add_time_bin(&quantity->bins[i / 2], &quantity->bins[i]);
			quantity->bins[i] = (struct time_bin){ 0 };
		}
		vec_for_each(place, &quantity->places)
			halve_place((*place)->bins);
		halve_place(quantity->others.bins);
	}
	totals->bin_ns *= 2;
	totals->bin_count = (totals->bin_count + 1) / 2;
}

/* An interval goes to the bins whose midpoints it covers, or else to that of its own midpoint. */
static struct covered_bins find_bins(struct page_totals *totals, const struct hwt_frame *frame)
{
	const uint64_t start_ns = frame->time_ns - MIN(frame->elapsed.ns, frame->time_ns);
	struct covered_bins span = { .seconds = (double)MAX(frame->elapsed.ns, 1) / NS_PER_SECOND };
	uint64_t from;
	uint64_t to;

	if (frame->span != HWT_SPAN_INTERVAL)
		return span;
	if (!totals->intervals++) {
		totals->origin_ns = start_ns;
		totals->bin_ns = MAX(frame->elapsed.ns, NS_PER_MS);
	}
	from = start_ns - MIN(totals->origin_ns, start_ns);
	to = frame->time_ns - MIN(totals->origin_ns, frame->time_ns);
	while (to / totals->bin_ns >= TIME_BIN_COUNT)
		halve(totals);

	span.first = (size_t)((double)from / (double)totals->bin_ns + 0.5);
	span.count = (size_t)((double)to / (double)totals->bin_ns + 0.5) - span.first;
	if (!span.count) {
		span.first = (from + (to - from) / 2) / totals->bin_ns;
		span.count = 1;
	}
	totals->bin_count = MAX(totals->bin_count, span.first + span.count);
	return span;
}

/* Leaves *@found NULL if there is no room for it. */
static int find_quantity(struct page_totals *totals, const struct hwt_frame *frame,
			 const struct hwt_reading *reading, struct quantity **found)
{
	const char *noun = place_noun(&reading->labels, frame->split);
	struct text *key = &totals->scratch;
	struct quantity *quantity;
	struct strmap_entry *entry;
	size_t detail_at;

	text_truncate(key, 0);
	text_printf(key, "%zu\n%s\n%s\n%s\n", reading->index, reading->name, reading->unit,
		    noun ?: "");
	detail_at = key->length;
	add_detail(key, &reading->labels);
	if (text_check(key))
		return -ENOMEM;
	entry = strmap_find(&totals->by_key, key->bytes);
	*found = entry ? entry->pointer : NULL;
	if (entry || totals->quantities.count == MOST_QUANTITIES)
		return 0;

	entry = strmap_add(&totals->by_key, key->bytes);
	quantity = arena_alloc(&totals->arena, sizeof(*quantity));
	if (!entry || !quantity)
		return -ENOMEM;
	quantity->name = strmap_intern(&totals->texts, reading->name);
	quantity->unit = strmap_intern(&totals->texts, reading->unit);
	entry->pointer = quantity;
	quantity->detail = entry->key + detail_at;
	quantity->noun = noun;
	quantity->is_sensor = reading->role == ROLE_SENSOR && !frame->ranks;
	quantity->last = *reading;
	quantity->last.derived.unit = NULL;
	quantity->is_of_tasks = reading->labels.present & TASK_LABELS;
	for (size_t i = 0; i < ARRAY_SIZE(details); i++)
		labels_set_text(
			&quantity->labels, details[i],
			strmap_intern(&totals->texts, labels_text(&reading->labels, details[i])));
	*found = quantity;
	return vec_push(&totals->quantities, quantity);
}

static int allocate_bins(struct page_place *place)
{
	if (!place->bins)
		place->bins = calloc(TIME_BIN_COUNT, sizeof(*place->bins));
	return place->bins ? 0 : error_no_memory();
}

static void remove_place(struct page_totals *totals, struct quantity *quantity,
			 struct page_place **slot)
{
	struct page_place *place = *slot;

	tdelete(place, &quantity->by_key, compare_keys);
	*slot = quantity->places.items[--quantity->places.count];
	totals->place_count--;
	free(place->bins);
	free(place->name);
	free(place->key);
	free(place);
}

/* Tasks come and go without limit, so the smallest is moved to "others" if @value is greater. */
static int evict_least(struct page_totals *totals, struct quantity *quantity, double value)
{
	struct page_place **least = quantity->places.items;

	vec_for_each(place, &quantity->places) {
		if ((*place)->total.sum < (*least)->total.sum)
			least = place;
	}
	if (!quantity->places.count || (*least)->total.sum >= value)
		return 0;
	if ((*least)->bins && allocate_bins(&quantity->others))
		return -ENOMEM;
	for (size_t i = 0; (*least)->bins && i < TIME_BIN_COUNT; i++)
		add_place_bin(&quantity->others.bins[i], (*least)->bins[i]);
	add_sum(&quantity->others.total, (*least)->total);
	worsen(&quantity->others.status, (*least)->status);
	remove_place(totals, quantity, least);
	return 0;
}

static bool is_full(const struct page_totals *totals, const struct quantity *quantity)
{
	return totals->place_count == MOST_PLACES ||
	       (quantity->is_of_tasks && quantity->places.count == MOST_TASKS);
}

/* NULL if memory runs out, here and in the next two. */
static struct page_place *name_place(struct page_place *place, const struct labels *labels,
				     struct text *name)
{
	text_truncate(name, 0);
	place_add_name(name, labels);
	if (!place->name || strcmp(place->name, text_string(name)) != 0) {
		free(place->name);
		place->name = strdup(text_string(name));
	}
	return place->name ? place : NULL;
}

static struct page_place *add_place(struct page_totals *totals, struct quantity *quantity,
				    const char *key)
{
	struct page_place *place = calloc(1, sizeof(*place));

	if (!place || !(place->key = strdup(key)) || vec_push(&quantity->places, place)) {
		free(place ? place->key : NULL);
		free(place);
		return NULL;
	}
	totals->place_count++;
	return tsearch(place, &quantity->by_key, compare_keys) ? place : NULL;
}

static struct page_place *find_place(struct page_totals *totals, struct quantity *quantity,
				     const struct labels *labels, double value)
{
	struct text *key = &totals->scratch;
	struct labels stable = *labels;
	struct page_place **node;
	struct page_place *place;

	/* A task keeps its key when it changes its comm, or exits. */
	if (labels_have(labels, HWT_LABEL_PID))
		stable.present &= ~(HWT_BY(HWT_LABEL_COMM) | HWT_BY(HWT_LABEL_STATE));
	text_truncate(key, 0);
	place_add_name(key, &stable);
	if (key->failed)
		return NULL;
	node = tfind(&(struct page_place){ .key = (char *)text_string(key) }, &quantity->by_key,
		     compare_keys);
	place = node ? *node : NULL;
	if (!place && quantity->is_of_tasks && is_full(totals, quantity) &&
	    evict_least(totals, quantity, value))
		return NULL;
	if (!place && is_full(totals, quantity))
		return &quantity->others;
	if (!place)
		place = add_place(totals, quantity, text_string(key));
	return place ? name_place(place, labels, key) : NULL;
}

static void clear_quantity(struct page_totals *totals, struct quantity *quantity)
{
	while (quantity->places.count)
		remove_place(totals, quantity, quantity->places.items);
	free(quantity->others.bins);
	quantity->others = (struct page_place){ 0 };
	quantity->total = (struct sum){ 0 };
	quantity->elapsed_ns = 0;
	memset(quantity->counts, 0, sizeof(quantity->counts));
}

/* A total replaces the previous one, unless that is another rank's. The first interval does too. */
static int begin_frame(struct page_totals *totals, struct quantity *quantity,
		       const struct hwt_frame *frame, const struct labels *labels,
		       struct covered_bins span)
{
	const int64_t rank =
		labels_have(labels, HWT_LABEL_RANK) ? labels->values[HWT_LABEL_RANK].number : -1;
	const uint64_t uncovered_ns = frame->time_ns - MIN(quantity->covered_ns, frame->time_ns);

	if (!quantity->frame || (!quantity->bins && (span.count || rank == quantity->rank)))
		clear_quantity(totals, quantity);
	quantity->frame = totals->frames;
	quantity->rank = rank;
	if (!span.count)
		return 0;
	if (!quantity->bins)
		quantity->bins =
			arena_alloc(&totals->arena, TIME_BIN_COUNT * sizeof(struct time_bin));
	if (!quantity->bins)
		return -ENOMEM;
	/* Frames of several hosts may cover the same time. */
	for (size_t i = span.first; i < span.first + span.count; i++)
		quantity->bins[i].seconds +=
			MIN(span.seconds, (double)uncovered_ns / NS_PER_SECOND) /
			(double)span.count;
	quantity->covered_ns += uncovered_ns;
	return 0;
}

static void add_to_total(struct page_totals *totals, struct quantity *quantity,
			 const struct hwt_reading *reading, double seconds)
{
	const char **reason = &quantity->reasons[reading->status];
	const bool is_first = quantity->total.weight <= 0;
	/* Without the texts, which the sum would borrow. */
	struct hwt_reading part = { .kind = reading->kind,
				    .status = reading->status,
				    .value = reading->value,
				    .whole = reading->whole,
				    .is_whole = reading->is_whole };

	if (!quantity->is_level)
		part.kind = HWT_READING_COUNT;
	else if (part.kind != HWT_READING_LEVEL)
		part.kind = HWT_READING_RATIO;
	sum_add(&quantity->total, &part, (uint64_t)(seconds * NS_PER_SECOND + 0.5));
	quantity->counts[reading->status]++;
	*reason = *reason ?: strmap_intern(&totals->texts, reading->reason);
	if (!reading_has_value(reading))
		return;
	quantity->low = is_first ? part.value : MIN(quantity->low, part.value);
	quantity->high = is_first ? part.value : MAX(quantity->high, part.value);
	quantity->last = *reading;
	quantity->source = quantity->source ?: strmap_intern(&totals->texts, reading->source);
	quantity->last.derived.unit = strmap_intern(&totals->texts, reading->derived.unit);
}

static int add_reading(struct page_totals *totals, struct quantity *quantity,
		       const struct hwt_reading *reading, struct covered_bins span)
{
	struct weighted_sum part = { 0 };
	struct page_place *place;

	if (reading_has_value(reading)) {
		quantity->adds_over_places = reading_adds_over_places(reading);
		quantity->is_level = !reading_adds_over_time(reading);
		part = (struct weighted_sum){
			reading->value * (quantity->is_level ? span.seconds : 1), span.seconds
		};
	}
	place = find_place(totals, quantity, &reading->labels, part.sum);
	if (!place || (span.count && allocate_bins(place)))
		return error_no_memory();
	add_sum(&place->total, part);
	worsen(&place->status, reading->status);

	for (size_t i = span.first; i < span.first + span.count; i++) {
		const struct time_bin bin = {
			.sum = { part.sum / (double)span.count, part.weight / (double)span.count },
			.low = reading->value,
			.high = reading->value,
			.status = reading->status,
		};

		add_time_bin(&quantity->bins[i], &bin);
		add_place_bin(&place->bins[i],
			      (struct place_bin){ (float)bin.sum.sum, (float)bin.sum.weight,
						  !reading_has_value(reading) });
	}
	add_to_total(totals, quantity, reading, span.seconds);
	return 0;
}

int page_totals_add(struct page_totals *totals, const struct hwt_frame *frame)
{
	const struct covered_bins span = find_bins(totals, frame);

	totals->frames++;
	totals->end_ns = MAX(totals->end_ns, frame->time_ns);
	totals->runs = MAX(totals->runs, frame->runs);
	totals->run = frame->run;
	vec_for_each(remark, &frame->remarks) {
		if (!remarks_find(&totals->remarks, remark->code))
			remarks_add(&totals->remarks, strmap_intern(&totals->texts, remark->code),
				    strmap_intern(&totals->texts, remark->text));
	}
	vec_for_each(reading, &frame->readings) {
		struct quantity *quantity;
		int err;

		/* The page works out the spread over a package's CPUs itself. */
		if (reading->role == ROLE_SENSOR && !frame->ranks &&
		    labels_have(&reading->labels, HWT_LABEL_STATISTIC))
			continue;
		err = find_quantity(totals, frame, reading, &quantity);
		if (err)
			return err;
		totals->left_out += !quantity;
		/* A total among intervals would count them twice. */
		if (!quantity || (quantity->bins && !span.count))
			continue;
		if (quantity->frame != totals->frames)
			err = begin_frame(totals, quantity, frame, &reading->labels, span);
		if (err || (err = add_reading(totals, quantity, reading, span)))
			return err;
		quantity->elapsed_ns =
			MAX(quantity->elapsed_ns, count_finding_span_ns(frame, reading));
	}
	return totals->texts.failed ? error_no_memory() : 0;
}

double quantity_seconds(const struct quantity *quantity)
{
	double seconds = 0;

	for (size_t i = 0; quantity->bins && i < TIME_BIN_COUNT; i++)
		seconds += quantity->bins[i].seconds;
	return seconds;
}

void page_totals_free(struct page_totals *totals)
{
	vec_for_each(quantity, &totals->quantities) {
		clear_quantity(totals, *quantity);
		vec_free(&(*quantity)->places);
	}
	strmap_free(&totals->by_key);
	vec_free(&totals->quantities);
	text_free(&totals->scratch);
	arena_free(&totals->arena);
	strmap_free(&totals->texts);
}
