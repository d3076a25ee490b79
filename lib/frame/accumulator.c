/* SPDX-License-Identifier: MIT */
#include "frame/accumulator.h"

#include <string.h>
#include <sys/param.h>

#include "base/match.h"

/* Never added across, since they overlap: a region holds another, and a package its cores. */
#define OVERLAPPING_LABELS                                                                     \
	(BY(REGION) | BY(FUNCTION) | BY(BENCHMARK) | BY(PARAMETER) | BY(CGROUP) | BY(DOMAIN) | \
	 BY(STATISTIC) | BY(LEVEL))
#define PLACE_LABELS                                                                       \
	(BY(CPU) | BY(CACHE) | BY(CLUSTER) | BY(CORE) | BY(DIE) | BY(PACKAGE) | BY(NODE) | \
	 BY(TID) | BY(COMM))

/* What is known of an event's name, or of one of its repeats in a frame. */
struct event_number {
	size_t index; /* plus one; or 0 */
	const char *unit; /* NULL until there was a value */
	uint64_t last_frame;
	size_t frame_index; /* that it had in that frame */
	size_t repeats; /* in that frame */
};

struct bin_range {
	uint64_t first;
	uint64_t last;
};

struct run_statistics {
	struct moments values;
	VEC(double) samples; /* for a median only */
	struct exact_sum wholes;
	struct exact_sum raw;
	struct exact_sum enabled_ns;
	struct exact_sum running_ns;
	struct exact_sum elapsed_ns;
	struct caveat missed; /* of the first run that had no value */
	uint64_t repeats; /* of its key in the last run */
};

/* One sum */

static void add_to_mean(struct sum *sum, const struct hwt_reading *part, double weight)
{
	struct hwt_reading *mean = &sum->reading;
	const bool had_value = reading_has_value(mean);

	if (!reading_has_value(part)) {
		reading_degrade(mean, had_value ? HWT_STATUS_PARTIAL : part->status, part->reason);
		return;
	}
	if (!had_value) {
		mean->status = HWT_STATUS_PARTIAL;
		reading_set_value(mean, part->value);
	} else if (mean->value != part->value) {
		reading_set_value(mean, (mean->value * sum->weight + part->value * weight) /
						(sum->weight + weight));
	}
	reading_degrade(mean, part->status, part->reason);
	if (part->kind == HWT_READING_RATIO)
		reading_degrade(mean, HWT_STATUS_ESTIMATED,
				"this is the mean of a saved metric over time; -M computes it from "
				"the sums");
	else if (part->kind != HWT_READING_LEVEL)
		reading_degrade(mean, HWT_STATUS_ESTIMATED,
				"this is the mean of a statistic over time, since only sums add "
				"up; add up the original readings");
}

void sum_add(struct sum *sum, const struct hwt_reading *part, uint64_t span_ns)
{
	const double weight = span_ns ? (double)span_ns : 1;
	struct hwt_reading *reading = &sum->reading;

	if (!sum->parts++) {
		*reading = *part;
	} else {
		/* An event that could not be counted may lack these. */
		if (!reading_has_value(reading) && reading_has_value(part)) {
			reading->unit = part->unit;
			reading->role = part->role;
			reading->source = part->source;
			reading->kind = part->kind;
			reading->node.threshold = part->node.threshold;
		}
		if (reading_adds_over_time(reading))
			reading_add(reading, part);
		else
			add_to_mean(sum, part, weight);
		reading->has_bounds &= reading->has_count && reading_adds_over_time(reading);
		if (reading_has_value(part) && reading->node.threshold != part->node.threshold)
			reading->node.threshold = THRESHOLD_UNKNOWN;
		reading->runs = reading->cpus = 0;
		reading->derived = (struct derived){ 0 };
	}
	reading->formula = NULL;
	reading->inputs = NULL;
	sum->weight += reading_has_value(part) ? weight : 0;
}

/* Keys */

/* An id for an idmap, which equal texts share. @text may be NULL. */
static int64_t text_id(struct accumulator *accumulator, const char *text)
{
	return hash_mix(0, (uintptr_t)strmap_intern(&accumulator->texts, text));
}

int64_t labels_hash_interned(uint64_t seed, const struct labels *labels, label_set which)
{
	int64_t hash = hash_mix(hash_mix(0, seed), which &= labels->present);

	for (enum hwt_label label = 0; which >> label; label++) {
		const union hwt_label_value value = labels->values[label];

		if (which & HWT_BY(label))
			hash = hash_mix(hash, label_is_text(label) ? (uintptr_t)value.text
								   : (uint64_t)value.number);
	}
	return hash;
}

/* Interns the name and the labels' texts, and returns the hash. */
static int64_t intern_key(struct accumulator *accumulator, struct hwt_reading *key, uint64_t bin)
{
	struct labels *labels = &key->labels;
	int64_t hash;

	key->name = strmap_intern(&accumulator->texts, key->name);
	key->source = strmap_intern(&accumulator->texts, key->source);
	for (enum hwt_label label = 0; labels->present >> label; label++) {
		if (labels_have(labels, label) && label_is_text(label))
			labels->values[label].text =
				strmap_intern(&accumulator->texts, labels->values[label].text);
	}
	hash = hash_mix(hash_mix(hash_mix(0, bin), key->index), (uintptr_t)key->name);
	hash = hash_mix(hash, (uint64_t)labels->pid_generation << 32 | labels->tid_generation);
	return labels_hash_interned((uint64_t)hash, labels, ALL_LABELS);
}

/* Keys with the same hash take the ids that follow it. *@id is left at the first free one. */
static struct accumulator_entry *probe(const struct accumulator *accumulator,
				       const struct hwt_reading *key, uint64_t bin, int64_t *id)
{
	for (const size_t *position; (position = idmap_find(&accumulator->positions, *id)); ++*id) {
		struct accumulator_entry *entry = &accumulator->entries.items[*position];
		const struct hwt_reading *known = &entry->sum.reading;

		if (entry->bin == bin && known->index == key->index && known->name == key->name &&
		    reading_is_simulated(known) == reading_is_simulated(key) &&
		    !labels_compare(&known->labels, &key->labels, ALL_LABELS))
			return entry;
	}
	return NULL;
}

struct accumulator_entry *accumulator_find(struct accumulator *accumulator, struct hwt_reading *key,
					   uint64_t bin)
{
	int64_t id = intern_key(accumulator, key, bin);

	return probe(accumulator, key, bin, &id);
}

struct accumulator_entry *accumulator_entry(struct accumulator *accumulator,
					    struct hwt_reading *key, uint64_t bin)
{
	int64_t id = intern_key(accumulator, key, bin);
	struct accumulator_entry *entry = probe(accumulator, key, bin, &id);
	size_t *position;

	if (entry)
		return entry;
	accumulator->positions.record_size = sizeof(*position);
	if (vec_reserve(&accumulator->entries, accumulator->entries.count + 1) ||
	    !(position = idmap_add(&accumulator->positions, id)))
		return NULL;
	*position = accumulator->entries.count++;
	entry = vec_last(&accumulator->entries);
	*entry = (struct accumulator_entry){ .sum.reading = *key, .bin = bin };
	return entry;
}

static int check_texts(const struct accumulator *accumulator)
{
	return accumulator->texts.failed ? error_no_memory() : 0;
}

int accumulator_keep_texts(struct accumulator *accumulator, struct accumulator_entry *entry,
			   const struct hwt_reading *part)
{
	struct hwt_reading *reading = &entry->sum.reading;
	struct strmap *texts = &accumulator->texts;

	if (reading->unit == part->unit)
		reading->unit = strmap_intern(texts, part->unit);
	if (part->reason && reading->reason == part->reason)
		reading->reason = strmap_intern(texts, part->reason);
	if (part->source && reading->source == part->source)
		reading->source = strmap_intern(texts, part->source);
	if (part->node.parent && reading->node.parent == part->node.parent)
		reading->node.parent = strmap_intern(texts, part->node.parent);
	/* A region's parent encloses all of its calls. */
	if (part->role == ROLE_REGION && !match_equal(reading->node.parent, part->node.parent))
		reading->node.parent = NULL;
	reading->derived = (struct derived){ 0 };
	return check_texts(accumulator);
}

int accumulator_keep_remarks(struct accumulator *accumulator, const struct remarks *remarks)
{
	vec_for_each(remark, remarks) {
		if (!remarks_find(&accumulator->remarks, remark->code))
			remarks_add(&accumulator->remarks,
				    strmap_intern(&accumulator->texts, remark->code),
				    strmap_intern(&accumulator->texts, remark->text));
	}
	return check_texts(accumulator);
}

/* Sums over time and places */

/* The record of the reading's event among those of its name. *@id is the name's, and then that. */
static struct event_number *find_repeat(struct accumulator *accumulator, size_t index, int64_t *id)
{
	struct idmap *events = &accumulator->events;
	const int64_t repeat_id = hash_mix(hash_mix(*id, 1), index);
	struct event_number *first = idmap_add(events, *id);
	struct event_number *repeat;

	if (first && first->last_frame != accumulator->frame_count) {
		first->last_frame = accumulator->frame_count;
		first->frame_index = index;
		first->repeats = 0;
	}
	if (!first || first->frame_index == index)
		return first;
	repeat = idmap_add(events, repeat_id);
	if (!repeat)
		return NULL;
	if (repeat->last_frame != accumulator->frame_count) {
		first = idmap_find(events, *id);
		repeat->last_frame = accumulator->frame_count;
		repeat->repeats = ++first->repeats;
	}
	*id = hash_mix(hash_mix(*id, 2), repeat->repeats);
	return idmap_add(events, *id);
}

/* Gives an event one index, whatever its place in each frame's request. */
static int renumber(struct accumulator *accumulator, struct hwt_reading *reading)
{
	int64_t id = hash_mix(text_id(accumulator, reading->name), reading_is_simulated(reading));
	struct event_number *event = find_repeat(accumulator, reading->index, &id);

	/* An event that a host could not count has no unit there. */
	if (event && reading_has_value(reading) &&
	    (!event->unit || strcmp(event->unit, reading->unit) != 0)) {
		const char *unit = strmap_intern(&accumulator->texts, reading->unit);

		if (event->unit)
			event = idmap_add(&accumulator->events,
					  hash_mix(hash_mix(id, 3), (uintptr_t)unit));
		else
			event->unit = unit;
	}
	if (!event)
		return -ENOMEM;
	if (!event->index)
		event->index = ++accumulator->event_count;
	reading->index = event->index - 1;
	return 0;
}

/*
 * Sensors and regions have sums beside their parts. Of each event and domain, only the rows that
 * suit `by` best are added: first by the wanted labels that they have, then by the others that they
 * lack. Returns whether @reading is as good as any so far.
 */
static int is_best_row(struct accumulator *accumulator, struct idmap *best,
		       const struct hwt_reading *reading)
{
	const label_set place = reading->labels.present & PLACE_LABELS;
	const char *domain = labels_text(&reading->labels, HWT_LABEL_DOMAIN);
	int *best_score;
	int64_t id;
	int score;

	if (!accumulator->is_grouped ||
	    (reading->role != ROLE_SENSOR && !labels_have(&reading->labels, HWT_LABEL_REGION)))
		return 1;
	id = hash_mix(text_id(accumulator, reading->name), reading->index);
	best_score = idmap_add(best, hash_mix(id, (uint64_t)text_id(accumulator, domain)));
	if (!best_score)
		return -ENOMEM;
	score = (__builtin_popcountll(place & accumulator->by) + 1) * LABEL_COUNT -
		__builtin_popcountll(place & ~accumulator->by);
	*best_score = MAX(*best_score, score);
	return score == *best_score;
}

static void add_time(struct covered_time *time, const struct frame_position *position,
		     uint64_t span_ns, bool is_new_span)
{
	const uint64_t end_ns = MAX(position->end_ns, span_ns);
	uint64_t added_ns;

	if (!time->end_ns || end_ns - span_ns < time->start_ns)
		time->start_ns = end_ns - span_ns;
	time->end_ns = MAX(time->end_ns, end_ns);
	if (is_new_span)
		time->last_frame_ns = 0;
	if (time->timeline != position->timeline)
		time->timeline_ns = 0;
	added_ns = span_ns - MIN(span_ns, time->last_frame_ns);
	time->last_frame_ns += added_ns;
	time->frames_ns += added_ns;
	time->timeline = position->timeline;
	time->timeline_ns += added_ns;
	time->longest_timeline_ns = MAX(time->longest_timeline_ns, time->timeline_ns);
}

static int add_part(struct accumulator *accumulator, struct hwt_reading part,
		    const struct hwt_frame *frame, const struct frame_position *position)
{
	const uint64_t span_ns = frame_span_ns(frame, &part);
	struct labels *labels = &part.labels;
	struct accumulator_entry *entry;

	if (renumber(accumulator, &part))
		return -ENOMEM;
	if (accumulator->is_grouped && reading_adds_over_places(&part))
		labels->present &= accumulator->by | OVERLAPPING_LABELS;
	/* A thread that has exited is still the same thread. */
	if (!(accumulator->by & BY(STATE)))
		labels->present &= ~BY(STATE);
	if (!labels_have(labels, HWT_LABEL_PID))
		labels->pid_generation = 0;
	if (!labels_have(labels, HWT_LABEL_TID))
		labels->tid_generation = 0;
	entry = accumulator_entry(accumulator, &part, position->bin);
	if (!entry)
		return -ENOMEM;
	sum_add(&entry->sum, &part, span_ns);
	accumulator->has_added |= entry->sum.parts > 1;
	/* A region's span is the time spent in it, which adds up over threads too. */
	add_time(&entry->time, position, span_ns,
		 entry->last_frame != accumulator->frame_count ||
			 labels_have(labels, HWT_LABEL_REGION));
	if (labels_have(labels, HWT_LABEL_REGION) && entry->last_frame != accumulator->frame_count)
		entry->run_ns += frame->elapsed.ns ? frame->time_ns : 0;
	entry->last_frame = accumulator->frame_count;
	return accumulator_keep_texts(accumulator, entry, &part);
}

int accumulator_add(struct accumulator *accumulator, const struct hwt_frame *frame,
		    const struct frame_position *position)
{
	struct idmap best = IDMAP_OF(int);
	int result = 0;

	accumulator->frame_count++;
	accumulator->events.record_size = sizeof(struct event_number);
	for (size_t i = 0; result >= 0 && i < frame->readings.count; i++)
		result = is_best_row(accumulator, &best, &frame->readings.items[i]);
	for (size_t i = 0; result >= 0 && i < frame->readings.count; i++) {
		const struct hwt_reading *reading = &frame->readings.items[i];

		result = is_best_row(accumulator, &best, reading);
		if (result > 0)
			result = add_part(accumulator, *reading, frame, position);
	}
	idmap_free(&best);
	if (result < 0 || position->bin != BIN_OF_TOTALS)
		return MIN(result, 0);
	return accumulator_keep_remarks(accumulator, &frame->remarks);
}

static int compare_positions(const void *left, const void *right, void *entries)
{
	const struct accumulator_entry *a =
		(struct accumulator_entry *)entries + *(const size_t *)left;
	const struct accumulator_entry *b =
		(struct accumulator_entry *)entries + *(const size_t *)right;
	const struct hwt_reading *first = &a->sum.reading;
	const struct hwt_reading *second = &b->sum.reading;

	if (a->bin != b->bin)
		return a->bin < b->bin ? -1 : 1;
	if (first->index != second->index)
		return first->index < second->index ? -1 : 1;
	if (first->name != second->name)
		return strcmp(first->name, second->name);
	return labels_compare(&first->labels, &second->labels, ALL_LABELS);
}

int accumulator_add_loss(struct accumulator *accumulator, uint64_t first_bin, uint64_t last_bin,
			 const char *host)
{
	accumulator->hosts_with_losses.record_size = 1;
	if (!idmap_add(&accumulator->hosts_with_losses, text_id(accumulator, host)))
		return -ENOMEM;
	return vec_push(&accumulator->losses, (struct bin_range){ first_bin, last_bin });
}

static void apply_loss(struct accumulator *accumulator, struct hwt_reading *sum)
{
	const struct idmap *hosts = &accumulator->hosts_with_losses;
	const char *host = labels_text(&sum->labels, HWT_LABEL_HOST);

	if (hosts->count && (!host || idmap_find(hosts, text_id(accumulator, NULL)) ||
			     idmap_find(hosts, text_id(accumulator, host))))
		reading_degrade(sum, HWT_STATUS_PARTIAL,
				"a damaged line or a repeated span was left out, and may have "
				"been a part of it");
}

static int compare_ranges(const void *left, const void *right)
{
	const struct bin_range *a = left;
	const struct bin_range *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

int accumulator_finish(struct accumulator *accumulator)
{
	const size_t count = accumulator->entries.count;
	size_t next_loss = 0;

	if (vec_reserve(&accumulator->order, count))
		return -ENOMEM;
	accumulator->order.count = count;
	for (size_t i = 0; i < count; i++)
		accumulator->order.items[i] = i;
	if (count)
		qsort_r(accumulator->order.items, count, sizeof(size_t), compare_positions,
			accumulator->entries.items);
	vec_sort(&accumulator->losses, compare_ranges);
	vec_for_each(position, &accumulator->order) {
		struct accumulator_entry *entry = &accumulator->entries.items[*position];
		const struct bin_range *losses = accumulator->losses.items;

		while (next_loss < accumulator->losses.count && losses[next_loss].last < entry->bin)
			next_loss++;
		if (entry->bin == BIN_OF_TOTALS || (next_loss < accumulator->losses.count &&
						    losses[next_loss].first <= entry->bin))
			apply_loss(accumulator, &entry->sum.reading);
	}
	return 0;
}

uint64_t accumulator_bin_at(const struct accumulator *accumulator, size_t at)
{
	return accumulator->entries.items[accumulator->order.items[at]].bin;
}

struct accumulator_entry *accumulator_at(const struct accumulator *accumulator, size_t at,
					 uint64_t bin)
{
	return at < accumulator->order.count && accumulator_bin_at(accumulator, at) == bin
		       ? &accumulator->entries.items[accumulator->order.items[at]]
		       : NULL;
}

/* Spans that follow each other add up, and those side by side count once. */
static struct hwt_reading finish_sum(const struct accumulator_entry *entry)
{
	const struct covered_time *time = &entry->time;
	const uint64_t extent_ns = MAX(time->end_ns - time->start_ns, time->longest_timeline_ns);
	struct hwt_reading reading = entry->sum.reading;

	reading.elapsed_ns = time->frames_ns;
	if (labels_have(&reading.labels, HWT_LABEL_REGION) || time->frames_ns <= extent_ns)
		return reading;
	reading.elapsed_ns = extent_ns;
	if (reading.kind == HWT_READING_CLOCK && reading_has_value(&reading)) {
		reading_set_value(&reading,
				  reading.value * (double)extent_ns / (double)time->frames_ns);
		reading_degrade(&reading, HWT_STATUS_ESTIMATED,
				"several measurements seem to have read this clock at once, so "
				"their overlap is counted once");
	}
	return reading;
}

int accumulator_take(const struct accumulator *accumulator, size_t *next, struct hwt_frame *frame)
{
	const uint64_t bin = accumulator_bin_at(accumulator, *next);
	uint64_t run_ns = 0;

	frame_reset(frame, NULL);
	frame->span = bin == BIN_OF_TOTALS ? HWT_SPAN_TOTAL : HWT_SPAN_INTERVAL;
	if (bin == BIN_OF_TOTALS)
		frame->remarks = accumulator->remarks;
	for (const struct accumulator_entry *entry;
	     (entry = accumulator_at(accumulator, *next, bin)); ++*next) {
		const struct hwt_reading reading = finish_sum(entry);

		if (!labels_have(&reading.labels, HWT_LABEL_REGION))
			frame->elapsed.ns = MAX(frame->elapsed.ns, reading.elapsed_ns);
		run_ns = MAX(run_ns, entry->run_ns);
		frame->unix_ns = MAX(frame->unix_ns, entry->time.end_ns);
		frame->runs = MAX(frame->runs, reading.runs);
		if (vec_push(&frame->readings, reading))
			return -ENOMEM;
	}
	if (!frame->elapsed.ns)
		frame->elapsed.ns = run_ns;
	vec_for_each(reading, &frame->readings) {
		if (reading->elapsed_ns == frame->elapsed.ns)
			reading->elapsed_ns = 0;
	}
	frame->time_ns = frame->elapsed.ns;
	frame_find_split(frame);
	return 0;
}

/* Means and medians of runs */

static void exact_add(struct exact_sum *sum, uint64_t value)
{
	sum->total += value;
	sum->count++;
}

static uint64_t exact_mean(const struct exact_sum *sum)
{
	return sum->count ? (uint64_t)((sum->total + sum->count / 2) / sum->count) : 0;
}

static struct run_statistics *statistics_of(const struct accumulator *accumulator,
					    const struct accumulator_entry *entry)
{
	return &accumulator->runs.items[entry - accumulator->entries.items];
}

/* Readings of one run with the same key stay apart, with their ordinal in place of a bin. */
static struct accumulator_entry *find_run_entry(struct accumulator *accumulator,
						struct hwt_reading *reading)
{
	struct accumulator_entry *entry;

	if (vec_reserve(&accumulator->runs, accumulator->runs.count + 1))
		return NULL;
	entry = accumulator_entry(accumulator, reading, 0);
	if (entry && entry->last_frame == accumulator->frame_count)
		entry = accumulator_entry(accumulator, reading,
					  ++statistics_of(accumulator, entry)->repeats);
	if (!entry || entry->last_frame)
		return entry;
	entry->sum.reading.status = HWT_STATUS_OK;
	entry->sum.reading.reason = NULL;
	entry->sum.reading.inputs = NULL;
	accumulator->runs.items[accumulator->runs.count++] = (struct run_statistics){ 0 };
	return entry;
}

static int add_run_reading(struct accumulator *accumulator, struct hwt_reading reading,
			   struct idmap *formulas)
{
	struct accumulator_entry *entry = find_run_entry(accumulator, &reading);
	struct run_statistics *runs;

	if (!entry || (!entry->last_frame && reading_copy_formula(&entry->sum.reading, formulas,
								  &accumulator->texts.arena)))
		return -ENOMEM;
	runs = statistics_of(accumulator, entry);
	runs->repeats = 0;
	entry->sum.parts++;
	entry->last_frame = accumulator->frame_count;
	core_kinds_add(&entry->sum.reading.kinds, &reading.kinds);
	if (!reading_has_value(&reading)) {
		if (runs->missed.status == HWT_STATUS_OK)
			runs->missed =
				(struct caveat){ reading.status, strmap_intern(&accumulator->texts,
									       reading.reason) };
		return accumulator_keep_texts(accumulator, entry, &reading);
	}

	reading_degrade(&entry->sum.reading, reading.status, reading.reason);
	moments_add(&runs->values, reading.value);
	exact_add(&runs->elapsed_ns, reading.elapsed_ns);
	if (reading.is_whole)
		exact_add(&runs->wholes, reading.whole);
	if (reading.has_count) {
		exact_add(&runs->raw, reading.count.raw);
		exact_add(&runs->enabled_ns, reading.count.enabled_ns);
		exact_add(&runs->running_ns, reading.count.running_ns);
	}
	if (accumulator->takes_medians && vec_push(&runs->samples, reading.value))
		return -ENOMEM;
	return accumulator_keep_texts(accumulator, entry, &reading);
}

int accumulator_add_run(struct accumulator *accumulator, const struct hwt_frame *run)
{
	struct run_times *times = &accumulator->run_times;
	struct idmap formulas = { 0 };
	int err = accumulator_keep_remarks(accumulator, &run->remarks);

	accumulator->frame_count++;
	times->unix_ns = run->unix_ns;
	times->split = run->split;
	exact_add(&times->time_ns, run->time_ns);
	moments_add(&times->elapsed, (double)run->elapsed.ns);
	if (run->has_cpu_times) {
		moments_add(&times->user, (double)run->user.ns);
		moments_add(&times->system, (double)run->system.ns);
	}
	for (size_t i = 0; !err && i < run->readings.count; i++) {
		struct hwt_reading reading = run->readings.items[i];

		/* Benchmarks share the result's frame, so each keeps its own time. */
		if (labels_have(&reading.labels, HWT_LABEL_BENCHMARK))
			reading.elapsed_ns = frame_span_ns(run, &reading);
		err = add_run_reading(accumulator, reading, &formulas);
	}
	idmap_free(&formulas);
	return err;
}

static void set_mean(struct hwt_reading *mean, const struct run_statistics *runs)
{
	const struct exact_sum *wholes = &runs->wholes;

	if (wholes->count != mean->runs)
		reading_set_value(mean, runs->values.mean);
	else if (wholes->total % wholes->count)
		reading_set_value(mean, (double)wholes->total / wholes->count);
	else
		reading_set_whole(mean, exact_mean(wholes));
	mean->has_bounds &= mean->runs == 1;
	mean->has_count = runs->raw.count > 0;
	mean->count = (struct count){ exact_mean(&runs->raw), exact_mean(&runs->enabled_ns),
				      exact_mean(&runs->running_ns) };
}

static void set_median(struct hwt_reading *median, const struct run_statistics *runs)
{
	values_sort(runs->samples.items, runs->samples.count);
	reading_set_value(median, sorted_median(runs->samples.items, runs->samples.count));
	reading_set_bounds(median, runs->samples.items[0], *vec_last(&runs->samples));
	median->has_count = false;
}

static int finish_runs(struct accumulator *accumulator, const struct run_statistics *runs,
		       unsigned int run_count, struct hwt_reading *summary)
{
	const char *cause = runs->missed.reason;

	if (accumulator->takes_medians)
		labels_set_text(&summary->labels, HWT_LABEL_STATISTIC, "median");
	summary->runs = (unsigned int)runs->values.count;
	if (!summary->runs) {
		summary->status = runs->missed.status;
		summary->reason = runs->missed.reason;
		return 0;
	}
	if (accumulator->takes_medians)
		set_median(summary, runs);
	else
		set_mean(summary, runs);
	summary->stddev = moments_stddev(&runs->values);
	summary->elapsed_ns = exact_mean(&runs->elapsed_ns);
	apply_loss(accumulator, summary);
	if (summary->runs >= run_count)
		return 0;
	if (!cause && summary->kinds.is_optional)
		cause = "the others never used this kind of core";
	summary->status = HWT_STATUS_PARTIAL;
	summary->reason =
		arena_printf(&accumulator->texts.arena, "only %u of %u runs gave a value%s%s",
			     summary->runs, run_count, cause ? ": " : "", cause ? cause : "");
	return summary->reason ? 0 : -ENOMEM;
}

static struct frame_time mean_time(const struct moments *times)
{
	return (struct frame_time){ (uint64_t)(times->mean + 0.5), moments_stddev(times) };
}

int accumulator_take_runs(struct accumulator *accumulator, struct hwt_frame *frame)
{
	const struct run_times *times = &accumulator->run_times;

	frame_reset(frame, &(struct hwt_frame){ .time_ns = exact_mean(&times->time_ns),
						.unix_ns = times->unix_ns,
						.elapsed = mean_time(&times->elapsed),
						.has_cpu_times = times->user.count > 0,
						.user = mean_time(&times->user),
						.system = mean_time(&times->system),
						.split = times->split,
						.remarks = accumulator->remarks });
	if (!accumulator->entries.count)
		frame->runs = (unsigned int)accumulator->frame_count;
	vec_for_each(entry, &accumulator->entries) {
		/* Each benchmark has runs of its own. */
		const bool is_benchmark =
			labels_have(&entry->sum.reading.labels, HWT_LABEL_BENCHMARK);
		const unsigned int run_count =
			(unsigned int)(is_benchmark ? entry->sum.parts : accumulator->frame_count);

		frame->runs = MAX(frame->runs, run_count);
		if (vec_push(&frame->readings, entry->sum.reading) ||
		    finish_runs(accumulator, statistics_of(accumulator, entry), run_count,
				vec_last(&frame->readings)))
			return -ENOMEM;
	}
	return 0;
}

void accumulator_clear(struct accumulator *accumulator)
{
	accumulator->entries.count = accumulator->order.count = 0;
	accumulator->remarks.count = accumulator->losses.count = 0;
	accumulator->has_added = false;
	/* Clearing in place would cost each small frame as much as the largest. */
	idmap_free(&accumulator->positions);
	idmap_free(&accumulator->hosts_with_losses);
}

void accumulator_free(struct accumulator *accumulator)
{
	accumulator_clear(accumulator);
	vec_for_each(runs, &accumulator->runs)
		vec_free(&runs->samples);
	vec_free(&accumulator->runs);
	vec_free(&accumulator->entries);
	vec_free(&accumulator->order);
	vec_free(&accumulator->losses);
	idmap_free(&accumulator->events);
	strmap_free(&accumulator->texts);
}
