/* SPDX-License-Identifier: MIT */
#include "html/digest.h"

#include <math.h>
#include <search.h>
#include <string.h>
#include <sys/param.h>

#include "html/identity.h"

/* The bins that a frame's interval falls in. */
struct span {
	size_t first;
	size_t count; /* 0 for a total */
	double seconds;
};

/* Measures and places both start with the text that they are found by. */
static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void *find(void *const *tree, const struct text *text)
{
	const char *key = text_string(text);
	void **found = tfind(&key, tree, compare_texts);

	return found ? *found : NULL;
}

static void worsen(enum hwt_status *status, enum hwt_status other)
{
	if (status_is_worse(other, *status))
		*status = other;
}

static void add_share(struct share *sum, struct share part)
{
	sum->sum += part.sum;
	sum->weight += part.weight;
}

static void add_cell(struct cell *sum, struct cell part)
{
	sum->sum += part.sum;
	sum->weight += part.weight;
	sum->lacks_value |= part.lacks_value;
}

static void add_moment(struct moment *sum, const struct moment *part)
{
	if (part->share.weight > 0) {
		sum->low = sum->share.weight > 0 ? MIN(sum->low, part->low) : part->low;
		sum->high = sum->share.weight > 0 ? MAX(sum->high, part->high) : part->high;
	}
	add_share(&sum->share, part->share);
	sum->seconds += part->seconds;
	worsen(&sum->status, part->status);
}

static void halve_cells(struct cell *cells)
{
	for (size_t i = 1; cells && i < DIGEST_BINS; i++) {
		add_cell(&cells[i / 2], cells[i]);
		cells[i] = (struct cell){ 0 };
	}
}

static void halve(struct digest *digest)
{
	vec_for_each(each, &digest->measures) {
		struct measure *measure = *each;

		for (size_t i = 1; measure->moments && i < DIGEST_BINS; i++) {
			add_moment(&measure->moments[i / 2], &measure->moments[i]);
			measure->moments[i] = (struct moment){ 0 };
		}
		vec_for_each(place, &measure->places)
			halve_cells((*place)->cells);
		halve_cells(measure->others.cells);
	}
	digest->bin_ns *= 2;
	digest->bin_count = (digest->bin_count + 1) / 2;
}

/* An interval goes to the bins whose middles it covers, or else to the one that holds its own. */
static struct span place_in_time(struct digest *digest, const struct hwt_frame *frame)
{
	const uint64_t start_ns = frame->time_ns - MIN(frame->elapsed.ns, frame->time_ns);
	struct span span = { .seconds = (double)MAX(frame->elapsed.ns, 1) / NS_PER_SECOND };
	uint64_t from;
	uint64_t to;

	if (frame->span != HWT_SPAN_INTERVAL)
		return span;
	if (!digest->intervals++) {
		digest->origin_ns = start_ns;
		digest->bin_ns = MAX(frame->elapsed.ns, NS_PER_MS);
	}
	from = start_ns - MIN(digest->origin_ns, start_ns);
	to = frame->time_ns - MIN(digest->origin_ns, frame->time_ns);
	while (to / digest->bin_ns >= DIGEST_BINS)
		halve(digest);

	span.first = (size_t)((double)from / (double)digest->bin_ns + 0.5);
	span.count = (size_t)((double)to / (double)digest->bin_ns + 0.5) - span.first;
	if (!span.count) {
		span.first = (from + (to - from) / 2) / digest->bin_ns;
		span.count = 1;
	}
	digest->bin_count = MAX(digest->bin_count, span.first + span.count);
	return span;
}

/* Leaves *@found NULL if there is no room for it. */
static int find_measure(struct digest *digest, const struct hwt_frame *frame,
			const struct hwt_reading *reading, struct measure **found)
{
	const char *noun = identity_noun(&reading->labels, frame->split);
	struct text *key = &digest->scratch;
	struct measure *measure;
	size_t detail_at;

	text_truncate(key, 0);
	text_printf(key, "%zu\n%s\n%s\n%s\n", reading->index, reading->name, reading->unit,
		    noun ?: "");
	detail_at = key->length;
	identity_add_detail(key, &reading->labels);
	*found = find(&digest->by_key, key);
	if (*found || key->failed || digest->measures.count == DIGEST_MOST_MEASURES)
		return text_check(key);

	measure = arena_alloc(&digest->arena, sizeof(*measure));
	if (!measure)
		return -ENOMEM;
	measure->key = arena_strdup(&digest->arena, key->bytes);
	measure->name = arena_strdup(&digest->arena, reading->name);
	measure->unit = arena_strdup(&digest->arena, reading->unit);
	if (!measure->key || !measure->name || !measure->unit ||
	    !tsearch(measure, &digest->by_key, compare_texts))
		return error_no_memory();
	measure->detail = measure->key + detail_at;
	measure->noun = noun;
	measure->role = reading->role;
	measure->is_of_tasks = identity_is_of_task(&reading->labels);
	*found = measure;
	return vec_push(&digest->measures, measure);
}

static int give_cells(struct place *place)
{
	if (!place->cells)
		place->cells = calloc(DIGEST_BINS, sizeof(*place->cells));
	return place->cells ? 0 : error_no_memory();
}

static void remove_place(struct digest *digest, struct measure *measure, struct place **slot)
{
	struct place *place = *slot;

	tdelete(place, &measure->by_key, compare_texts);
	*slot = measure->places.items[--measure->places.count];
	digest->place_count--;
	free(place->cells);
	free(place->name);
	free(place->key);
	free(place);
}

/* Tasks come and go without end, so the least of them makes way for one that has more. */
static int make_way(struct digest *digest, struct measure *measure, double value)
{
	struct place **least = measure->places.items;

	vec_for_each(place, &measure->places) {
		if ((*place)->total.sum < (*least)->total.sum)
			least = place;
	}
	if (!measure->places.count || (*least)->total.sum >= value)
		return 0;
	if ((*least)->cells && give_cells(&measure->others))
		return -ENOMEM;
	for (size_t i = 0; (*least)->cells && i < DIGEST_BINS; i++)
		add_cell(&measure->others.cells[i], (*least)->cells[i]);
	add_share(&measure->others.total, (*least)->total);
	worsen(&measure->others.status, (*least)->status);
	remove_place(digest, measure, least);
	return 0;
}

static bool is_full(const struct digest *digest, const struct measure *measure)
{
	return digest->place_count == DIGEST_MOST_PLACES ||
	       (measure->is_of_tasks && measure->places.count == DIGEST_MOST_TASKS);
}

/* NULL if memory runs out, here and in the next two. */
static struct place *name_place(struct place *place, const struct labels *labels, struct text *name)
{
	text_truncate(name, 0);
	identity_add_place(name, labels);
	if (!place->name || strcmp(place->name, text_string(name)) != 0) {
		free(place->name);
		place->name = strdup(text_string(name));
	}
	return place->name ? place : NULL;
}

static struct place *add_place(struct digest *digest, struct measure *measure, const char *key)
{
	struct place *place = calloc(1, sizeof(*place));

	if (!place || !(place->key = strdup(key)) || vec_push(&measure->places, place)) {
		free(place ? place->key : NULL);
		free(place);
		return NULL;
	}
	digest->place_count++;
	return tsearch(place, &measure->by_key, compare_texts) ? place : NULL;
}

static struct place *find_place(struct digest *digest, struct measure *measure,
				const struct labels *labels, double value)
{
	struct text *key = &digest->scratch;
	struct labels lasting = *labels;
	struct place *place;

	/* A task stays the same when it takes another name, or exits. */
	if (labels_have(labels, HWT_LABEL_PID))
		lasting.present &= ~(HWT_BY(HWT_LABEL_COMM) | HWT_BY(HWT_LABEL_STATE));
	text_truncate(key, 0);
	identity_add_place(key, &lasting);
	place = find(&measure->by_key, key);
	if (!place && measure->is_of_tasks && is_full(digest, measure) &&
	    make_way(digest, measure, value))
		return NULL;
	if (!place && is_full(digest, measure))
		return &measure->others;
	if (!place)
		place = add_place(digest, measure, text_string(key));
	return place && !key->failed ? name_place(place, labels, key) : NULL;
}

static void forget_readings(struct digest *digest, struct measure *measure)
{
	while (measure->places.count)
		remove_place(digest, measure, measure->places.items);
	free(measure->others.cells);
	measure->others = (struct place){ 0 };
	measure->total = (struct share){ 0 };
	reading_set_whole(&measure->sum, 0);
	memset(measure->counts, 0, sizeof(measure->counts));
}

/* A total takes the place of the one before, unless it is another rank's. So do intervals. */
static int begin_frame(struct digest *digest, struct measure *measure,
		       const struct hwt_frame *frame, const struct labels *labels, struct span span)
{
	const int64_t rank =
		labels_have(labels, HWT_LABEL_RANK) ? labels->values[HWT_LABEL_RANK].number : -1;
	const uint64_t news_ns = frame->time_ns - MIN(measure->covered_ns, frame->time_ns);

	if (!measure->frame || (!measure->moments && (span.count || rank == measure->rank)))
		forget_readings(digest, measure);
	measure->frame = digest->frames;
	measure->rank = rank;
	if (!span.count)
		return 0;
	if (!measure->moments)
		measure->moments = arena_alloc(&digest->arena, DIGEST_BINS * sizeof(struct moment));
	if (!measure->moments)
		return -ENOMEM;
	/* Frames of several hosts may cover the same time. */
	for (size_t i = span.first; i < span.first + span.count; i++)
		measure->moments[i].seconds +=
			MIN(span.seconds, (double)news_ns / NS_PER_SECOND) / (double)span.count;
	measure->covered_ns += news_ns;
	return 0;
}

static int note_reading(struct digest *digest, struct measure *measure,
			const struct hwt_reading *reading, struct share share)
{
	const char **reason = &measure->reasons[reading->status];
	struct hwt_reading part = { .value = reading->value,
				    .whole = reading->whole,
				    .is_whole = reading->is_whole };

	measure->counts[reading->status]++;
	if (reading->reason && !*reason &&
	    !(*reason = arena_strdup(&digest->arena, reading->reason)))
		return -ENOMEM;
	if (!reading_has_value(reading))
		return 0;
	measure->low = measure->total.weight > 0 ? MIN(measure->low, part.value) : part.value;
	measure->high = measure->total.weight > 0 ? MAX(measure->high, part.value) : part.value;
	measure->last = *reading;
	add_share(&measure->total, share);
	reading_add(&measure->sum, &part);
	if (reading->source && !measure->source)
		measure->source = arena_strdup(&digest->arena, reading->source);
	if (reading->derived.unit && !measure->derived_unit)
		measure->derived_unit = arena_strdup(&digest->arena, reading->derived.unit);
	return 0;
}

static int add_reading(struct digest *digest, struct measure *measure,
		       const struct hwt_reading *reading, struct span span)
{
	struct share share = { 0 };
	struct place *place;

	if (reading_has_value(reading)) {
		measure->is_level = !reading_is_cumulative(reading);
		share = (struct share){ reading->value * (measure->is_level ? span.seconds : 1),
					span.seconds };
	}
	place = find_place(digest, measure, &reading->labels, share.sum);
	if (!place || (span.count && give_cells(place)))
		return error_no_memory();
	add_share(&place->total, share);
	worsen(&place->status, reading->status);

	for (size_t i = span.first; i < span.first + span.count; i++) {
		const struct moment part = {
			.share = { share.sum / (double)span.count,
				   share.weight / (double)span.count },
			.low = reading->value,
			.high = reading->value,
			.status = reading->status,
		};

		add_moment(&measure->moments[i], &part);
		add_cell(&place->cells[i],
			 (struct cell){ (float)part.share.sum, (float)part.share.weight,
					!reading_has_value(reading) });
	}
	return note_reading(digest, measure, reading, share);
}

int digest_add(struct digest *digest, const struct hwt_frame *frame)
{
	const struct span span = place_in_time(digest, frame);

	digest->frames++;
	digest->end_ns = MAX(digest->end_ns, frame->time_ns);
	digest->runs = MAX(digest->runs, frame->runs);
	if (hwt_frame_remark(frame, 0, NULL) && !digest->remark)
		digest->remark = arena_strdup(&digest->arena, hwt_frame_remark(frame, 0, NULL));
	vec_for_each(reading, &frame->readings) {
		struct measure *measure;
		int err = find_measure(digest, frame, reading, &measure);

		if (err)
			return err;
		digest->left_out += !measure;
		/* A total among intervals says nothing new. */
		if (!measure || (measure->moments && !span.count))
			continue;
		if (measure->frame != digest->frames)
			err = begin_frame(digest, measure, frame, &reading->labels, span);
		if (err || (err = add_reading(digest, measure, reading, span)))
			return err;
	}
	return 0;
}

double measure_value(const struct measure *measure, struct share share)
{
	if (share.weight <= 0)
		return NAN;
	return measure->is_level ? share.sum / share.weight : share.sum;
}

static void keep(void *node UNUSED)
{
}

void digest_free(struct digest *digest)
{
	vec_for_each(measure, &digest->measures) {
		forget_readings(digest, *measure);
		vec_free(&(*measure)->places);
	}
	tdestroy(digest->by_key, keep);
	vec_free(&digest->measures);
	text_free(&digest->scratch);
	arena_free(&digest->arena);
}
