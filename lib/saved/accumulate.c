/* SPDX-License-Identifier: MIT */
/* hwt_accumulator: which frames and readings go into which sum, and the results of the sums. */
#include <string.h>
#include <sys/param.h>

#include "base/options.h"
#include "event/metric_frame.h"
#include "frame/derive.h"
#include "saved/ranks.h"

/* Where a frame came from. Without a reader, it has a name alone. */
struct frame_source {
	bool is_saved;
	const char *name;
	const char *host;
	int64_t rank; /* or -1 */
	int64_t job_size;
	bool is_later_on_host; /* the rank is not the first of its host */
	uint64_t measurement;
	uint64_t damaged_lines;
};

/* The run that one host, rank or process with regions is in, and how much of it was added. */
struct timeline {
	uint64_t measurement;
	unsigned int run;
	bool has_intervals;
	uint64_t time_ns;
};

/* The middle of a frame's span. */
struct moment {
	uint64_t ns; /* on the wall clock, if the frame has it */
	uint64_t interval_ns; /* the length of the latest interval */
	int side; /* -1 before from_ns, 1 after to_ns, else 0 */
};

struct bin_range {
	uint64_t first;
	uint64_t last;
};

/* The sums that a damaged line may have belonged to. */
struct damage {
	VEC(struct bin_range) ranges;
	struct idmap hosts; /* by the address of the interned name; NULL means any host */
	size_t next_range; /* while the bins are read in order */
	uint64_t end_bin; /* after the last that the ranges before next_range cover */
	bool has_total;
};

/* The file that is being added. */
struct file_state {
	struct idmap timelines;
	bool has_frames;
	struct rank_id rank;
	uint64_t measurement;
	bool is_left_out;
	uint64_t damaged_lines;
	bool is_gap_damaged; /* a damaged line may lie after the last frame */
	struct moment last;
};

/* What is zeroed when new sums begin. */
struct accumulation {
	bool has_begun;
	bool combines_ranks;
	bool combines_frames;
	bool lacks_wall_clock;
	uint64_t file_count;
	struct file_state file;
	/* A total that a later one of its run would replace. */
	struct hwt_frame *pending;
	int64_t pending_timeline;

	struct accumulator sums;
	struct accumulator runs;
	struct ranks ranks;
	struct damage damage;

	bool has_result; /* of the last frame alone */
	bool is_finished;
	bool has_taken_runs;
	size_t next; /* in the order of the sums */
	uint64_t first_bin_ns;
};

struct hwt_accumulator {
	struct hwt_accumulator_options options; /* its texts are gone */
	struct filter filter;
	struct hwt_events *own_events;
	struct frame_metrics metrics;
	struct derivation derivation;
	struct hwt_frame selected;
	struct hwt_frame result;
	struct accumulation state;
};

static bool has_flag(const struct hwt_accumulator *accumulator, enum hwt_accumulator_flag flag)
{
	return accumulator->options.flags & flag;
}

/* Options */

static int check_options(struct hwt_accumulator_options *options)
{
	if (options->ranks)
		options->flags |= HWT_ACCUMULATOR_RANKS;
	if (options->mode > HWT_ACCUMULATE_AUTO ||
	    options->flags >= HWT_ACCUMULATOR_TO_UNIX_TIME << 1 || options->by >> LABEL_COUNT)
		return error_set(EINVAL, "the options have an unknown mode, flag or label; upgrade "
					 "libhwtally");
	if (options->bin_ns && options->mode != HWT_ACCUMULATE_TOTAL)
		return error_set(EINVAL, "bin_ns needs the mode HWT_ACCUMULATE_TOTAL");
	if (options->by && !(options->flags & HWT_ACCUMULATOR_GROUP))
		return error_set(EINVAL, "by needs the flag HWT_ACCUMULATOR_GROUP");
	if (options->mode == HWT_ACCUMULATE_MEAN &&
	    options->flags & (HWT_ACCUMULATOR_GROUP | HWT_ACCUMULATOR_RANKS))
		return error_set(EINVAL, "a mean of runs adds no places or ranks; add up each run "
					 "with another accumulator first");
	if (options->ranks > MAX_RANKS)
		return error_set(EINVAL, "a job can have at most %d ranks", MAX_RANKS);
	/* A core's number means something only within its die, and a die's within its package. */
	options->by |= options->by & BY(CORE) ? BY(DIE) : 0;
	options->by |= options->by & BY(DIE) ? BY(PACKAGE) : 0;
	options->by |= options->by & BY(TID) ? BY(PID) | BY(COMM) : 0;
	return 0;
}

/* Not before a metric is met, since few frames have one. */
static int need_definitions(struct hwt_accumulator *accumulator)
{
	const int err =
		accumulator->metrics.events ? 0 : hwt_events_new(NULL, &accumulator->own_events);

	if (accumulator->own_events)
		accumulator->metrics.events = accumulator->own_events;
	return err;
}

int hwt_accumulator_new(const struct hwt_accumulator_options *given,
			struct hwt_accumulator **accumulator)
{
	struct hwt_accumulator *new = calloc(1, sizeof(*new));
	const struct hwt_accumulator_options *options;
	int err;

	if (!new)
		return error_no_memory();
	options = &new->options;
	err = options_copy(&new->options, sizeof(new->options), given);
	err = err ? err : check_options(&new->options);
	for (size_t i = 0; !err && i < options->name_count; i++)
		err = filter_add_names(&new->filter, options->names[i]);
	for (size_t i = 0; !err && i < options->condition_count; i++)
		err = filter_add_condition(&new->filter, options->conditions[i]);
	new->metrics.events = options->events;
	if (!err && options->metrics) {
		err = need_definitions(new);
		err = err ? err : frame_metrics_select(&new->metrics, options->metrics);
	}
	if (err)
		hwt_accumulator_free(new);
	else
		*accumulator = new;
	return err;
}

/* Damaged lines */

static int64_t hash_text(struct accumulation *state, const char *text)
{
	return hash_mix(0, (uintptr_t)strmap_intern(&state->sums.texts, text));
}

/* Records that a line of @host may have been lost between two moments. */
static int add_damage(struct hwt_accumulator *accumulator, struct moment from, struct moment to,
		      const char *host)
{
	const uint64_t bin_ns = MAX(accumulator->options.bin_ns, 1);
	struct accumulation *state = &accumulator->state;
	struct damage *damage = &state->damage;

	if (from.side == to.side && from.side)
		return 0;
	state->ranks.has_damaged_lines = damage->has_total = true;
	damage->hosts.record_size = 1;
	if (!idmap_add(&damage->hosts, hash_text(state, host)))
		return -ENOMEM;
	return vec_push(&damage->ranges, (struct bin_range){ MIN(from.ns, to.ns) / bin_ns,
							     MAX(from.ns, to.ns) / bin_ns });
}

/* The same, for the interval before (-1) or after (1) the first or last frame of a run. */
static int add_damage_beside(struct hwt_accumulator *accumulator, struct moment moment,
			     int direction, const char *host)
{
	const struct moment other = {
		.ns = direction > 0 ? moment.ns + moment.interval_ns
				    : moment.ns - MIN(moment.ns, moment.interval_ns),
		.side = direction,
	};

	return add_damage(accumulator, moment, other, host);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct bin_range *a = left;
	const struct bin_range *b = right;

	return (a->first > b->first) - (a->first < b->first);
}

/* The bins must come in ascending order, and the ranges be sorted. */
static void mark_damage(struct accumulation *state, struct hwt_frame *sums, uint64_t bin)
{
	struct damage *damage = &state->damage;

	for (; damage->next_range < damage->ranges.count &&
	       damage->ranges.items[damage->next_range].first <= bin;
	     damage->next_range++)
		damage->end_bin =
			MAX(damage->end_bin, damage->ranges.items[damage->next_range].last + 1);
	if (bin == BIN_OF_TOTALS ? !damage->has_total : bin >= damage->end_bin)
		return;
	vec_for_each(sum, &sums->readings) {
		const char *host = labels_text(&sum->labels, HWT_LABEL_HOST);

		if (!host || idmap_find(&damage->hosts, hash_text(state, NULL)) ||
		    idmap_find(&damage->hosts, hash_text(state, host)))
			reading_degrade(sum, HWT_STATUS_PARTIAL,
					"a line or frame that was left out may be a part of it");
	}
}

static void free_damage(struct damage *damage)
{
	vec_free(&damage->ranges);
	idmap_free(&damage->hosts);
	*damage = (struct damage){ 0 };
}

/* Results */

static int compute_metrics(struct hwt_accumulator *accumulator, struct hwt_frame *frame,
			   bool is_summed)
{
	bool has_metrics = accumulator->metrics.names.count;
	int err;

	vec_for_each(reading, &frame->readings)
		has_metrics |= is_summed && reading->role == ROLE_METRIC;
	if (!has_metrics)
		return 0;
	err = need_definitions(accumulator);
	return err ? err : frame_metrics_apply(&accumulator->metrics, frame, is_summed);
}

static int derive(struct hwt_accumulator *accumulator, struct hwt_frame *frame)
{
	if (derivation_prepare(&accumulator->derivation, frame))
		return -ENOMEM;
	derivation_apply(&accumulator->derivation, frame);
	return 0;
}

/* Returns whether the result is worth giving. */
static bool select_names(struct hwt_accumulator *accumulator)
{
	struct hwt_frame *frame = &accumulator->result;
	size_t kept = 0;

	if (!accumulator->filter.name_lists.count)
		return true;
	vec_for_each(reading, &frame->readings) {
		if (filter_matches_name(&accumulator->filter, reading->name) ||
		    frame_metrics_is_selected(&accumulator->metrics, reading))
			frame->readings.items[kept++] = *reading;
	}
	frame->readings.count = kept;
	frame_find_split(frame);
	return kept;
}

/* A bin ends at a multiple of its length. Its elapsed time is what was measured of it. */
static void set_times(struct hwt_accumulator *accumulator, struct hwt_frame *frame, uint64_t bin,
		      bool is_first)
{
	const uint64_t bin_ns = accumulator->options.bin_ns;
	struct accumulation *state = &accumulator->state;

	if (bin != BIN_OF_TOTALS) {
		if (is_first && !state->lacks_wall_clock)
			state->first_bin_ns = bin * bin_ns;
		frame->unix_ns = (bin + 1) * bin_ns;
		frame->time_ns = frame->unix_ns - state->first_bin_ns;
		frame->start_ns = frame->time_ns - bin_ns;
	}
	if (state->lacks_wall_clock)
		frame->unix_ns = 0;
}

static int take_sums(struct hwt_accumulator *accumulator, size_t *next, struct hwt_frame *frame)
{
	struct accumulation *state = &accumulator->state;
	const uint64_t bin = accumulator_bin_at(&state->sums, *next);
	const int err = accumulator_take(&state->sums, next, frame);

	mark_damage(state, frame, bin);
	return err ? err : compute_metrics(accumulator, frame, true);
}

static int take_bin(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	const uint64_t bin = accumulator_bin_at(&state->sums, state->next);
	const bool is_first = !state->next;
	const int err = take_sums(accumulator, &state->next, &accumulator->result);

	set_times(accumulator, &accumulator->result, bin, is_first);
	return err ? err : derive(accumulator, &accumulator->result);
}

static int take_rank_statistics(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	struct hwt_frame *sums = &accumulator->selected;
	int err = ranks_take_sums(&state->ranks, state->next, sums);

	set_times(accumulator, sums, accumulator_bin_at(&state->ranks.sums, state->next),
		  !state->next);
	err = err ? err : derive(accumulator, sums);
	err = err ? err : compute_metrics(accumulator, sums, false);
	err = err ? err
		  : ranks_take_statistics(&state->ranks, &state->next, sums, &accumulator->result);
	frame_find_split(&accumulator->result);
	return err;
}

static int take_runs(struct hwt_accumulator *accumulator)
{
	struct hwt_frame *frame = &accumulator->result;
	const int err = accumulator_take_runs(&accumulator->state.runs, frame);

	accumulator->state.has_taken_runs = true;
	mark_damage(&accumulator->state, frame, BIN_OF_TOTALS);
	if (accumulator->options.mode != HWT_ACCUMULATE_MEAN)
		frame_find_split(frame);
	return err ? err : derive(accumulator, frame);
}

/* Adding a frame */

static uint64_t end_of(const struct hwt_frame *frame)
{
	return frame->unix_ns ? frame->unix_ns : frame->time_ns;
}

/* An interval is never cut, so that counts stay exact: it is where its middle is. */
static uint64_t middle_of(const struct hwt_frame *frame, uint64_t end_ns)
{
	return end_ns - MIN(end_ns, frame->elapsed.ns / 2);
}

static int add_to_sums(struct hwt_accumulator *accumulator, struct hwt_frame *frame,
		       int64_t timeline)
{
	const uint64_t bin_ns = frame->span == HWT_SPAN_INTERVAL ? accumulator->options.bin_ns : 0;
	const struct frame_position position = {
		.bin = bin_ns ? middle_of(frame, end_of(frame)) / bin_ns : BIN_OF_TOTALS,
		.end_ns = end_of(frame),
		.timeline = timeline,
	};
	struct accumulation *state = &accumulator->state;
	int err = 0;

	if (accumulator->options.mode == HWT_ACCUMULATE_MEAN) {
		err = compute_metrics(accumulator, frame, false);
		return err ? err : accumulator_add_run(&state->runs, frame, RUNS_MEAN);
	}
	state->lacks_wall_clock |= !frame->unix_ns;
	for (size_t i = 0; !err && state->sums.is_grouped && i < frame->readings.count; i++)
		err = frame_metrics_mark_core_kind(&accumulator->metrics,
						   &frame->readings.items[i]);
	return err ? err : accumulator_add(&state->sums, frame, &position);
}

/* Adds the pending total, or drops it. */
static int end_pending(struct hwt_accumulator *accumulator, bool is_replaced)
{
	struct accumulation *state = &accumulator->state;
	struct hwt_frame *selected = &accumulator->result;
	int err = 0;

	if (state->pending && !is_replaced) {
		frame_reset(selected, state->pending);
		err = vec_reserve(&selected->readings, state->pending->readings.count);
		for (size_t i = 0; !err && i < state->pending->readings.count; i++)
			selected->readings.items[selected->readings.count++] =
				state->pending->readings.items[i];
		err = err ? err : add_to_sums(accumulator, selected, state->pending_timeline);
	}
	hwt_frame_free(state->pending);
	state->pending = NULL;
	return err;
}

/* Adds the sums of the current rank to those of the job. */
static int end_rank(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	struct accumulator *sums = &state->sums;
	int err = end_pending(accumulator, false);

	err = err ? err : accumulator_sort(sums);
	vec_sort(&state->damage.ranges, compare_ranges);
	for (size_t next = 0; !err && next < sums->order.count;) {
		const uint64_t bin = accumulator_bin_at(sums, next);

		err = take_sums(accumulator, &next, &accumulator->result);
		err = err ? err
			  : ranks_add(&state->ranks, state->file.rank, &accumulator->result, bin);
	}
	state->ranks.count += sums->entries.count != 0;
	accumulator_clear(sums);
	free_damage(&state->damage);
	idmap_free(&state->file.timelines);
	return err;
}

/* A statistic's rank is only that of its extreme. */
static struct rank_id rank_of(struct accumulation *state, const struct hwt_frame *frame,
			      const struct frame_source *source)
{
	const struct labels *labels = frame->readings.count ? &frame->readings.items->labels : NULL;
	struct rank_id rank = { source->rank, source->host };

	if (labels && !labels_have(labels, HWT_LABEL_STATISTIC)) {
		if (labels_have(labels, HWT_LABEL_RANK))
			rank.number = labels->values[HWT_LABEL_RANK].number;
		if (labels_have(labels, HWT_LABEL_HOST))
			rank.host = labels->values[HWT_LABEL_HOST].text;
	}
	rank.host = strmap_intern(&state->sums.texts, rank.host);
	return rank;
}

static void begin(struct hwt_accumulator *accumulator, const struct hwt_frame *frame, int64_t rank)
{
	const struct hwt_accumulator_options *options = &accumulator->options;
	const bool has_several_files = has_flag(accumulator, HWT_ACCUMULATOR_SEVERAL_FILES);
	const bool is_grouped = has_flag(accumulator, HWT_ACCUMULATOR_GROUP);
	struct accumulation *state = &accumulator->state;

	state->has_begun = true;
	state->combines_ranks =
		has_flag(accumulator, HWT_ACCUMULATOR_RANKS) ||
		(has_several_files && rank >= 0 && options->mode != HWT_ACCUMULATE_MEAN &&
		 !has_flag(accumulator, HWT_ACCUMULATOR_EACH_RANK) && !(options->by & BY_ORIGIN));
	state->combines_frames = options->mode != HWT_ACCUMULATE_FRAMES;
	if (options->mode == HWT_ACCUMULATE_AUTO)
		state->combines_frames =
			is_grouped && (has_several_files || frame->span == HWT_SPAN_TOTAL);
	state->combines_frames |= state->combines_ranks;
	state->sums.is_grouped = is_grouped || state->combines_ranks;
	state->sums.by = options->by;
	state->ranks.expected = MAX(state->ranks.expected, (int64_t)options->ranks);
}

static int find_moment(const struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
		       const char *name, struct moment *moment)
{
	const struct hwt_accumulator_options *options = &accumulator->options;
	const bool from_unix_time = has_flag(accumulator, HWT_ACCUMULATOR_FROM_UNIX_TIME);
	const bool to_unix_time = has_flag(accumulator, HWT_ACCUMULATOR_TO_UNIX_TIME);
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;

	if (!frame->unix_ns && (from_unix_time || to_unix_time ||
				(options->bin_ns && is_interval &&
				 has_flag(accumulator, HWT_ACCUMULATOR_SEVERAL_FILES))))
		return error_set(
			EINVAL,
			"%s does not say when it was measured; save it as jsonl, or with perf's -o",
			name);
	*moment = accumulator->state.file.last;
	moment->ns = is_interval ? middle_of(frame, end_of(frame)) : end_of(frame);
	moment->interval_ns = is_interval ? frame->elapsed.ns : moment->interval_ns;
	moment->side =
		options->to_ns &&
		middle_of(frame, to_unix_time ? frame->unix_ns : frame->time_ns) >= options->to_ns;
	if (middle_of(frame, from_unix_time ? frame->unix_ns : frame->time_ns) < options->from_ns)
		moment->side = -1;
	return 0;
}

/* The host whose sums alone a damaged line can affect, or NULL. */
static const char *damaged_host(const struct file_state *file, const struct frame_source *source)
{
	return source->host && file->rank.host && !strcmp(source->host, file->rank.host)
		       ? source->host
		       : NULL;
}

/*
 * Moves on to the frame's rank and moment. A reader reports a damaged line before the frame that
 * it was reading, so the line may belong to that frame, to the next, or to one between them.
 */
static int advance(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
		   const struct frame_source *source, struct rank_id rank, struct moment moment)
{
	struct accumulation *state = &accumulator->state;
	struct file_state *file = &state->file;
	const bool has_new_damage = source->damaged_lines > file->damaged_lines;
	/* Each process of a rank reports its regions under a meta record of its own. */
	const bool is_new =
		!file->has_frames || file->rank.number != rank.number ||
		(file->measurement != source->measurement && !(frame->split & BY(REGION)));
	int err = 0;

	if (is_new && file->is_gap_damaged)
		err = add_damage_beside(accumulator, file->last, 1, NULL);
	if (!err && is_new && state->combines_ranks) {
		err = end_rank(accumulator);
		err = err ? err
			  : ranks_begin_rank(&state->ranks, rank.number, source->job_size,
					     source->name);
		file->is_left_out = err;
	}
	file->rank = rank;
	if (!err && !file->is_left_out && (has_new_damage || file->is_gap_damaged))
		err = is_new ? add_damage_beside(accumulator, moment, -1,
						 damaged_host(file, source))
			     : add_damage(accumulator, file->is_gap_damaged ? file->last : moment,
					  moment, damaged_host(file, source));
	file->has_frames = true;
	file->measurement = is_new ? source->measurement : file->measurement;
	file->damaged_lines = source->damaged_lines;
	file->is_gap_damaged = has_new_damage && !file->is_left_out;
	file->last = moment;
	return err;
}

static int select_readings(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
			   const char *host, struct hwt_frame *selected)
{
	const label_set by = accumulator->options.by;
	const bool adds_host =
		has_flag(accumulator, HWT_ACCUMULATOR_SEVERAL_FILES) || by & BY(HOST);
	const bool combines_ranks = accumulator->state.combines_ranks;

	frame_reset(selected, frame);
	if (vec_reserve(&selected->readings, frame->readings.count))
		return -ENOMEM;
	vec_for_each(reading, &frame->readings) {
		struct labels *labels = &selected->readings.items[selected->readings.count].labels;
		const label_set own = reading->labels.present;

		selected->readings.items[selected->readings.count] = *reading;
		if (!(own & (BY(HOST) | BY(STATISTIC))))
			labels_set_text(labels, HWT_LABEL_HOST, host);
		/* A sensor's own statistics are over CPUs, and would pass for those over ranks. */
		if (!filter_matches_labels(&accumulator->filter, labels, ALL_LABELS) ||
		    (combines_ranks && own & BY(STATISTIC)))
			continue;
		if (!adds_host)
			labels->present = own;
		if (combines_ranks)
			labels->present &= ~(BY_ORIGIN | (own & BY(TID) ? 0 : BY(PID) & ~by));
		selected->readings.count++;
	}
	if (accumulator->options.mode != HWT_ACCUMULATE_MEAN &&
	    (adds_host || accumulator->filter.conditions.count))
		frame_find_split(selected);
	return 0;
}

/* Gives the selected frame a result of its own. Returns whether any reading is left. */
static int pass_on(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	struct hwt_frame *result = &accumulator->result;
	struct hwt_frame selected = accumulator->selected;
	size_t next = 0;
	int err;

	if (state->sums.is_grouped) {
		err = add_to_sums(accumulator, &selected, 0);
		err = err ? err : accumulator_sort(&state->sums);
		err = err ? err : take_sums(accumulator, &next, result);
		accumulator_clear(&state->sums);
		selected.readings = result->readings;
		selected.split = result->split;
		*result = selected;
		err = err ? err : derive(accumulator, result);
	} else {
		accumulator->selected = *result;
		*result = selected;
		err = compute_metrics(accumulator, result, false);
	}
	free_damage(&state->damage);
	state->has_result = !err && select_names(accumulator);
	return err ? err : state->has_result;
}

/* Finds the timeline of a frame, and starts it anew for another run. */
static struct timeline *find_timeline(struct hwt_accumulator *accumulator,
				      const struct hwt_frame *frame,
				      const struct frame_source *source, int64_t *id)
{
	struct accumulation *state = &accumulator->state;
	const struct rank_id rank = state->file.rank;
	const struct labels *labels = frame->readings.count ? &frame->readings.items->labels : NULL;
	const bool is_of_regions = labels && labels_have(labels, HWT_LABEL_REGION);
	/* Ranks that share a file interleave, so the last meta record may be another's. */
	const bool has_own_meta = source->rank < 0 || source->rank == rank.number;
	const uint64_t measurement = frame->origin_ns + source->measurement;
	struct timeline *timeline;

	*id = hash_mix(hash_mix(hash_text(state, rank.host), (uint64_t)rank.number),
		       state->file_count);
	*id = hash_mix(hash_mix(*id, frame->origin_ns), is_of_regions);
	if (is_of_regions && labels_have(labels, HWT_LABEL_PID))
		*id = hash_mix(*id, (uint64_t)labels->values[HWT_LABEL_PID].number);
	state->file.timelines.record_size = sizeof(*timeline);
	timeline = idmap_add(&state->file.timelines, *id);
	/* Each frame of a benchmark is a measurement of its own, as is each unnumbered run. */
	if (timeline && (timeline->run != frame->run ||
			 (has_own_meta && timeline->measurement != measurement) ||
			 (labels && labels_have(labels, HWT_LABEL_BENCHMARK)) ||
			 (accumulator->options.mode == HWT_ACCUMULATE_MEAN && !frame->run &&
			  !source->is_saved)))
		*timeline = (struct timeline){ .measurement = measurement, .run = frame->run };
	return timeline;
}

static int leave_out_overlap(struct hwt_accumulator *accumulator, const char *name)
{
	const struct moment moment = accumulator->state.file.last;

	if (add_damage(accumulator, moment, moment, NULL))
		return -ENOMEM;
	return error_set(EEXIST,
			 "a span of %s overlaps or precedes an earlier one of its run, and is left "
			 "out; give each run its own file or number",
			 name);
}

/* Adds the selected readings of a frame, such that no span of a run is added twice. */
static int add_span(struct hwt_accumulator *accumulator, struct timeline *timeline, int64_t id,
		    const struct frame_source *source)
{
	struct accumulation *state = &accumulator->state;
	struct hwt_frame *frame = &accumulator->selected;
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	const bool has_pending = state->pending && state->pending_timeline == id;
	const uint64_t start_ns = is_interval ? middle_of(frame, frame->time_ns) : frame->start_ns;
	/* A file may give the readings of one moment as several frames. */
	const bool overlaps = start_ns < timeline->time_ns &&
			      !(source->is_saved && frame->time_ns == timeline->time_ns);
	const bool replaces =
		has_pending && overlaps && (is_interval || frame->time_ns >= timeline->time_ns);
	int err;

	if (overlaps && !replaces)
		return leave_out_overlap(accumulator, source->name);
	timeline->time_ns = frame->time_ns;
	err = end_pending(accumulator, replaces);
	if (err || is_interval)
		return err ? err : add_to_sums(accumulator, frame, id);
	state->pending_timeline = id;
	return hwt_frame_copy(frame, &state->pending);
}

static bool is_benchmark_run(const struct hwt_frame *frame)
{
	return frame->run && frame->readings.count &&
	       labels_have(&frame->readings.items->labels, HWT_LABEL_BENCHMARK);
}

static int check_span(const struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
		      const char *name)
{
	const struct accumulation *state = &accumulator->state;
	const enum hwt_accumulator_mode mode = accumulator->options.mode;

	if (frame->span == HWT_SPAN_INTERVAL && mode == HWT_ACCUMULATE_AUTO &&
	    state->combines_frames && !state->combines_ranks)
		return error_set(EINVAL,
				 "the intervals of %s do not line up with the other readings; add "
				 "--every SPAN or --total",
				 name);
	return 0;
}

static int add_frame(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
		     const struct frame_source *source)
{
	const struct hwt_accumulator_options *options = &accumulator->options;
	struct accumulation *state = &accumulator->state;
	const struct rank_id rank = rank_of(state, frame, source);
	struct timeline *timeline;
	struct moment moment;
	int64_t id;
	int err;

	if (!state->has_begun)
		begin(accumulator, frame, rank.number);
	err = check_span(accumulator, frame, source->name);
	err = err ? err : find_moment(accumulator, frame, source->name, &moment);
	err = err ? err : advance(accumulator, frame, source, rank, moment);
	if (err || state->file.is_left_out)
		return err;
	timeline = find_timeline(accumulator, frame, source, &id);
	if (!timeline)
		return -ENOMEM;
	timeline->has_intervals |= frame->span == HWT_SPAN_INTERVAL;
	/* The total of a stream repeats its intervals, those outside the chosen time too. */
	if (moment.side || (frame->span == HWT_SPAN_TOTAL && timeline->has_intervals &&
			    (state->combines_frames || options->from_ns || options->to_ns)))
		return 0;
	err = select_readings(accumulator, frame, source->host, &accumulator->selected);
	if (err || (!accumulator->selected.readings.count && options->mode != HWT_ACCUMULATE_MEAN))
		return err;
	if (state->combines_frames)
		return add_span(accumulator, timeline, id, source);
	if (!has_flag(accumulator, HWT_ACCUMULATOR_MEDIANS) || !is_benchmark_run(frame))
		return pass_on(accumulator);
	err = compute_metrics(accumulator, &accumulator->selected, false);
	return err ? err : accumulator_add_run(&state->runs, &accumulator->selected, RUNS_MEDIAN);
}

static int end_file(struct hwt_accumulator *accumulator, const struct frame_source *source)
{
	struct accumulation *state = &accumulator->state;
	struct file_state *file = &state->file;
	const bool is_damaged = file->is_gap_damaged || source->damaged_lines > file->damaged_lines;
	int err = 0;

	if (is_damaged && file->has_frames && !file->is_left_out)
		err = add_damage_beside(accumulator, file->last, 1, damaged_host(file, source));
	else if (is_damaged && !file->has_frames && !state->combines_ranks)
		err = add_damage(accumulator, (struct moment){ 0 },
				 (struct moment){ .ns = INT64_MAX }, source->host);
	err = err		      ? err
	      : state->combines_ranks ? end_rank(accumulator)
				      : end_pending(accumulator, false);
	/* With CPU-wide events, only the first rank of each host has readings. */
	if (!err && !file->has_frames && !is_damaged && source->is_later_on_host)
		err = ranks_begin_rank(&state->ranks, source->rank, 0, source->name);
	idmap_free(&file->timelines);
	*file = (struct file_state){ 0 };
	state->file_count++;
	return err == -EEXIST ? 0 : err;
}

static void free_state(struct accumulation *state)
{
	idmap_free(&state->file.timelines);
	hwt_frame_free(state->pending);
	accumulator_free(&state->sums);
	accumulator_free(&state->runs);
	ranks_free(&state->ranks);
	free_damage(&state->damage);
	*state = (struct accumulation){ 0 };
}

int hwt_accumulator_add(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
			const struct hwt_reader *reader UNUSED)
{
	const struct frame_source source = { .name = "the input", .rank = -1 };

	if (accumulator->state.is_finished)
		free_state(&accumulator->state);
	accumulator->state.has_result = false;
	return frame ? add_frame(accumulator, frame, &source) : end_file(accumulator, &source);
}

static int finish(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	const int err =
		state->combines_ranks ? end_rank(accumulator) : end_pending(accumulator, false);

	state->is_finished = true;
	vec_sort(&state->damage.ranges, compare_ranges);
	if (err || !state->combines_ranks)
		return err ? err : accumulator_sort(&state->sums);
	return ranks_finish(&state->ranks, &accumulator->filter);
}

int hwt_accumulator_next(struct hwt_accumulator *accumulator, const struct hwt_frame **frame)
{
	struct accumulation *state = &accumulator->state;
	bool has_result = state->has_result;
	int err = has_result || state->is_finished ? 0 : finish(accumulator);

	state->has_result = false;
	while (!err && !has_result) {
		if (state->next < state->ranks.sums.order.count)
			err = take_rank_statistics(accumulator);
		else if (state->next < state->sums.order.count)
			err = take_bin(accumulator);
		else if (state->runs.frame_count && !state->has_taken_runs)
			err = take_runs(accumulator);
		else
			return 0;
		has_result = !err && select_names(accumulator);
	}
	if (!err)
		*frame = &accumulator->result;
	return err ? err : 1;
}

void hwt_accumulator_free(struct hwt_accumulator *accumulator)
{
	if (!accumulator)
		return;
	free_state(&accumulator->state);
	filter_free(&accumulator->filter);
	frame_metrics_free(&accumulator->metrics);
	hwt_events_free(accumulator->own_events);
	derivation_free(&accumulator->derivation);
	vec_free(&accumulator->selected.readings);
	vec_free(&accumulator->result.readings);
	free(accumulator);
}
