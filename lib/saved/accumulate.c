/* SPDX-License-Identifier: MIT */
/* hwt_accumulator: which frames and readings go into which sum, and the results of the sums. */
#include <string.h>
#include <sys/param.h>

#include "base/match.h"
#include "base/options.h"
#include "event/metric_frame.h"
#include "frame/derive.h"
#include "frame/throttling.h"
#include "saved/log_findings.h"
#include "saved/ranks.h"
#include "saved/reader.h"
#include "topdown/finding.h"

/* The run that one host, rank or process with regions is in, and how much of it was added. */
struct timeline {
	unsigned int run;
	bool has_intervals;
	uint64_t time_ns;
};

/* Where a frame is, for the lines that may have been lost around it. */
struct frame_moment {
	uint64_t ns; /* on the wall clock, if the frame has it */
	uint64_t interval_ns; /* the length of the latest interval */
	int side; /* of the selected time, as filter_compare_time() gives it */
};

/* The file that is being added, as of its last frame. */
struct file_progress {
	bool has_frames;
	bool is_left_out;
	struct rank_id rank;
	uint64_t measurement;
	struct frame_moment moment;
	uint64_t damaged_lines;
	unsigned int earlier_runs; /* `highest_run` before this file */
	bool may_lack_next; /* a damaged line may lie after the frame */
	struct idmap timelines;
};

/* What is zeroed when new sums begin. */
struct accumulation {
	bool has_begun;
	bool combines_ranks;
	bool combines_frames;
	bool lacks_wall_clock;
	uint64_t file_count;
	unsigned int highest_run; /* that a frame with a result of its own was given */
	struct file_progress file;
	struct hwt_frame *pending; /* a total that a later span of its run would replace */
	int64_t pending_timeline;

	struct accumulator sums;
	struct accumulator runs;
	struct ranks ranks;
	struct log_findings findings;
	bool gave_findings;

	bool has_result; /* of the last frame alone */
	bool is_finished;
	bool lacks_memory; /* a frame was added only in part, so there are no sums to give */
	size_t next; /* in the order of the sums */
	uint64_t first_bin_ns;
};

struct hwt_accumulator {
	struct hwt_accumulator_options options; /* its pointers to texts are stale */
	struct filter filter;
	struct hwt_events *own_events;
	struct frame_metrics metrics;
	struct forest forest; /* of the result */
	struct tree_findings tree_findings;
	struct derivation derivation;
	struct hwt_frame selected;
	struct hwt_frame result;
	struct accumulation state;
};

/* Live frames come with this in place of a reader. */
static const struct hwt_reader no_reader;

static const char *input_name(const struct hwt_reader *reader)
{
	return reader->input.name ?: "the input";
}

static bool has_flag(const struct hwt_accumulator *accumulator, enum hwt_accumulator_flag flag)
{
	return accumulator->options.flags & flag;
}

static const struct labels *first_labels(const struct hwt_frame *frame)
{
	static const struct labels none;

	return frame->readings.count ? &frame->readings.items->labels : &none;
}

static int64_t meta_rank(const struct hwt_reader *reader)
{
	return reader->meta.flags & HWT_META_HAS_RANK ? reader->meta.rank : -1;
}

static int check_options(struct hwt_accumulator_options *options)
{
	if (options->ranks)
		options->flags |= HWT_ACCUMULATOR_RANKS;
	if (options->mode > HWT_ACCUMULATE_AUTO || options->by >> LABEL_COUNT ||
	    options->flags >= HWT_ACCUMULATOR_THROTTLING << 1)
		return error_set(EINVAL, "the options have an unknown mode, flag or label");
	if ((options->name_count && !options->names) ||
	    (options->condition_count && !options->conditions))
		return error_set(EINVAL, "'names' or 'conditions' is NULL, but its count is not 0");
	if (options->bin_ns && options->mode != HWT_ACCUMULATE_TOTAL)
		return error_set(EINVAL, "'bin_ns' needs the mode HWT_ACCUMULATE_TOTAL");
	if (options->by && !(options->flags & HWT_ACCUMULATOR_GROUP))
		return error_set(EINVAL, "'by' needs the flag HWT_ACCUMULATOR_GROUP");
	if (options->mode == HWT_ACCUMULATE_MEAN &&
	    options->flags & (HWT_ACCUMULATOR_GROUP | HWT_ACCUMULATOR_RANKS))
		return error_set(EINVAL, "a mean of runs adds no places or ranks; add up each run "
					 "with another accumulator first");
	if (options->ranks > MAX_RANKS)
		return error_set(EINVAL, "a job can have at most %d ranks", MAX_RANKS);
	/* A core's number means something only within its die, and a die's within its package. */
	options->by |= options->by & (BY(CORE) | BY(CACHE) | BY(CLUSTER)) ? BY(DIE) : 0;
	options->by |= options->by & BY(DIE) ? BY(PACKAGE) : 0;
	options->by |= options->by & BY(TID) ? BY(PID) | BY(COMM) : 0;
	return 0;
}

/* This machine's definitions are loaded only once a metric needs them. */
static int need_definitions(struct hwt_accumulator *accumulator)
{
	int err = 0;

	if (!accumulator->metrics.events) {
		err = hwt_events_new(NULL, &accumulator->own_events);
		accumulator->metrics.events = accumulator->own_events;
	}
	return err;
}

int hwt_accumulator_new(const struct hwt_accumulator_options *options,
			struct hwt_accumulator **accumulator)
{
	struct hwt_accumulator *new = calloc(1, sizeof(*new));
	int err;

	if (!new)
		return error_no_memory();
	err = options_copy(&new->options, sizeof(new->options), options);
	err = err ? err : check_options(&new->options);
	err = err ? err : filter_init(&new->filter, &new->options);
	new->metrics.events = new->options.events;
	if (!err && new->options.metrics)
		err = need_definitions(new)
			      ?: frame_metrics_select(&new->metrics, new->options.metrics);
	if (err)
		hwt_accumulator_free(new);
	else
		*accumulator = new;
	return err;
}

/* Results */

static int compute_metrics(struct hwt_accumulator *accumulator, struct hwt_frame *frame,
			   bool is_summed)
{
	bool has_metrics = accumulator->metrics.names.count;

	vec_for_each(reading, &frame->readings)
		has_metrics |= is_summed && reading->role == ROLE_METRIC;
	if (!has_metrics)
		return 0;
	return need_definitions(accumulator)
		       ?: frame_metrics_apply(&accumulator->metrics, frame, is_summed);
}

static int derive(struct hwt_accumulator *accumulator, struct hwt_frame *frame)
{
	if (derivation_prepare(&accumulator->derivation, frame))
		return -ENOMEM;
	derivation_apply(&accumulator->derivation, frame);
	return 0;
}

/*
 * Drops the result's readings whose names are not selected, and puts sensors after the counts, as
 * they are in a measured frame. Returns 0 if the selection left nothing, else 1.
 */
static int arrange_result(struct hwt_accumulator *accumulator)
{
	struct hwt_frame *frame = &accumulator->result;
	struct hwt_frame *sensors = &accumulator->selected;
	size_t kept = 0;

	frame_reset(sensors, NULL);
	vec_for_each(reading, &frame->readings) {
		if (!filter_matches_name(&accumulator->filter, reading->name) &&
		    !frame_metrics_is_selected(&accumulator->metrics, reading))
			continue;
		if (reading->role != ROLE_SENSOR || frame->ranks)
			frame->readings.items[kept++] = *reading;
		else if (vec_push(&sensors->readings, *reading))
			return -ENOMEM;
	}
	vec_for_each(reading, &sensors->readings)
		frame->readings.items[kept++] = *reading;
	if (kept == frame->readings.count)
		return 1;
	frame->readings.count = kept;
	frame_find_split(frame);
	return kept != 0;
}

/* The saved findings of top-down trees were about the parts, so their sum gets its own. */
static int find_bottlenecks(struct hwt_accumulator *accumulator)
{
	if (forest_build(&accumulator->forest, &accumulator->result))
		return -ENOMEM;
	if (!accumulator->forest.trees.count)
		return 0;
	vec_for_each(tree, &accumulator->forest.trees)
		tree_complete_thresholds(tree);
	return tree_findings_make(&accumulator->tree_findings, &accumulator->forest, NULL, NULL,
				  &accumulator->result);
}

/* Fills the result with the bin that starts at *@next, and its metrics. */
static int take_sums(struct hwt_accumulator *accumulator, size_t *next)
{
	const struct accumulator *sums = &accumulator->state.sums;
	const int err = accumulator_take(sums, next, &accumulator->result);

	return err ? err : compute_metrics(accumulator, &accumulator->result, sums->has_added);
}

static int take_rank_statistics(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	struct hwt_frame *sums = &accumulator->selected;
	int err = ranks_take_sums(&state->ranks, state->next, sums);

	err = err ? err : derive(accumulator, sums);
	err = err ? err : compute_metrics(accumulator, sums, false);
	return err ? err
		   : ranks_take_statistics(&state->ranks, &state->next, sums, &accumulator->result);
}

/* A bin ends at a multiple of its length. Its elapsed time is what was measured of it. */
static int take_bin(struct hwt_accumulator *accumulator, uint64_t bin)
{
	const uint64_t bin_ns = accumulator->options.bin_ns;
	struct accumulation *state = &accumulator->state;
	struct hwt_frame *frame = &accumulator->result;
	int err;

	if (!state->next && !state->lacks_wall_clock)
		state->first_bin_ns = bin * bin_ns;
	err = state->combines_ranks ? take_rank_statistics(accumulator)
				    : take_sums(accumulator, &state->next);
	if (bin != BIN_OF_TOTALS) {
		frame->unix_ns = (bin + 1) * bin_ns;
		frame->time_ns = frame->unix_ns - state->first_bin_ns;
		frame->start_ns = frame->time_ns - bin_ns;
	}
	if (state->lacks_wall_clock)
		frame->unix_ns = 0;
	return err || state->combines_ranks ? err : derive(accumulator, frame) ?: find_bottlenecks(accumulator);
}

static int take_runs(struct hwt_accumulator *accumulator)
{
	struct accumulator *runs = &accumulator->state.runs;
	const int err = accumulator_take_runs(runs, &accumulator->result);

	runs->frame_count = 0;
	return err || runs->takes_medians ? err : derive(accumulator, &accumulator->result);
}

/* Sums */

static int add_to_sums(struct hwt_accumulator *accumulator, struct hwt_frame *frame,
		       int64_t timeline)
{
	const uint64_t bin_ns = frame->span == HWT_SPAN_INTERVAL ? accumulator->options.bin_ns : 0;
	const struct frame_position position = {
		.bin = bin_ns ? frame_middle_ns(frame, frame->unix_ns) / bin_ns : BIN_OF_TOTALS,
		.end_ns = frame->unix_ns ? frame->unix_ns : frame->time_ns,
		.timeline = timeline,
	};
	struct accumulation *state = &accumulator->state;
	int err = 0;

	state->lacks_wall_clock |= !frame->unix_ns;
	for (size_t i = 0; !err && state->sums.is_grouped && i < frame->readings.count; i++)
		err = frame_metrics_mark_core_kind(&accumulator->metrics,
						   &frame->readings.items[i]);
	return err ? err : accumulator_add(&state->sums, frame, &position);
}

static int add_to_runs(struct hwt_accumulator *accumulator, struct hwt_frame *frame)
{
	const int err = compute_metrics(accumulator, frame, false);

	return err ? err : accumulator_add_run(&accumulator->state.runs, frame);
}

static void drop_pending(struct accumulation *state)
{
	hwt_frame_free(state->pending);
	state->pending = NULL;
}

static int add_pending(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	int err = 0;

	if (state->pending)
		err = accumulator->options.mode == HWT_ACCUMULATE_MEAN
			      ? add_to_runs(accumulator, state->pending)
			      : add_to_sums(accumulator, state->pending, state->pending_timeline);
	drop_pending(state);
	return err;
}

/* Adds the pending total and, in a job, the sums of the current rank to those of all. */
static int end_rank(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	struct accumulator *sums = &state->sums;
	int err = add_pending(accumulator);

	if (err || !state->combines_ranks)
		return err;
	err = accumulator_finish(sums);
	for (size_t next = 0; !err && next < sums->order.count;) {
		const uint64_t bin = accumulator_bin_at(sums, next);

		err = take_sums(accumulator, &next);
		err = err ? err
			  : ranks_add(&state->ranks, state->file.rank, &accumulator->result, bin);
	}
	state->ranks.count += sums->entries.count != 0;
	accumulator_clear(sums);
	idmap_free(&state->file.timelines);
	return err;
}

/* Gives the selected frame a result of its own. Returns whether any reading is left. */
static int make_own_result(struct hwt_accumulator *accumulator)
{
	struct accumulation *state = &accumulator->state;
	struct hwt_frame *result = &accumulator->result;
	struct hwt_frame selected = accumulator->selected;
	size_t next = 0;
	int err;

	/* The runs of several files stay distinct, unless a rank or a benchmark distinguishes them.
	 */
	if (selected.run && !(selected.split & (BY(RANK) | BY(BENCHMARK))))
		selected.run += state->file.earlier_runs;
	state->highest_run = MAX(state->highest_run, selected.run);
	if (state->sums.is_grouped) {
		err = add_to_sums(accumulator, &selected, 0);
		err = err ? err : accumulator_finish(&state->sums);
		err = err ? err : take_sums(accumulator, &next);
		selected.readings = result->readings;
		selected.split = result->split;
		selected.findings = result->findings;
		*result = selected;
		err = err ?: derive(accumulator, result) ?: find_bottlenecks(accumulator);
	} else {
		accumulator->selected = *result;
		*result = selected;
		err = compute_metrics(accumulator, result, false);
	}
	accumulator_clear(&state->sums);
	err = err ? err : arrange_result(accumulator);
	state->has_result = err > 0;
	return err;
}

/* Lost lines */

/* Records that a line of the file may have been lost between two moments. */
static int add_loss(struct hwt_accumulator *accumulator, const struct hwt_reader *reader,
		    struct frame_moment a, struct frame_moment b)
{
	const uint64_t bin_ns = MAX(accumulator->options.bin_ns, 1);
	struct accumulation *state = &accumulator->state;
	const char *host = state->file.rank.host;

	if (state->file.is_left_out || (a.side == b.side && a.side))
		return 0;
	/* Hosts may share a file. */
	if (!match_equal(host, reader->meta.host))
		host = NULL;
	state->ranks.has_damaged_lines = true;
	if (accumulator_add_loss(&state->runs, 0, 0, host))
		return -ENOMEM;
	return accumulator_add_loss(&state->sums, MIN(a.ns, b.ns) / bin_ns,
				    MAX(a.ns, b.ns) / bin_ns, host);
}

/* The same, for the file's last frame and the interval before (-1) or after (1) it. */
static int add_loss_beside(struct hwt_accumulator *accumulator, const struct hwt_reader *reader,
			   int side)
{
	const struct frame_moment moment = accumulator->state.file.moment;
	const uint64_t ns = side > 0 ? moment.ns + moment.interval_ns
				     : moment.ns - MIN(moment.ns, moment.interval_ns);

	return add_loss(accumulator, reader, moment, (struct frame_moment){ ns, 0, side });
}

/*
 * Moves on to the frame's rank and moment. A reader reports a damaged line before the frame that
 * it was reading, so the line may belong to that frame, to the next, or to one between them.
 */
static int advance(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
		   const struct hwt_reader *reader, struct rank_id rank)
{
	struct accumulation *state = &accumulator->state;
	struct file_progress *file = &state->file;
	const struct file_progress before = *file;
	/* Each process of a rank reports its regions under a meta record of its own. */
	const bool is_new =
		!file->has_frames || file->rank.number != rank.number ||
		(file->measurement != reader->measurement && !(frame->split & BY(REGION)));
	int err = is_new && file->may_lack_next ? add_loss_beside(accumulator, reader, 1) : 0;

	if (!err && is_new && state->combines_ranks) {
		err = end_rank(accumulator);
		err = err ? err
			  : ranks_begin_rank(&state->ranks, rank.number, reader->job,
					     reader->meta.ranks, input_name(reader));
		file->is_left_out = err;
	}
	file->has_frames = true;
	file->rank = rank;
	file->measurement = is_new ? reader->measurement : file->measurement;
	file->may_lack_next = reader->damaged_lines > file->damaged_lines;
	file->damaged_lines = reader->damaged_lines;
	file->moment.side = filter_compare_time(&accumulator->filter, frame);
	file->moment.ns = frame->unix_ns ? frame->unix_ns : frame->time_ns;
	if (frame->span == HWT_SPAN_INTERVAL) {
		file->moment.ns = frame_middle_ns(frame, frame->unix_ns);
		file->moment.interval_ns = frame->elapsed.ns;
	}
	if (err || (!file->may_lack_next && !before.may_lack_next))
		return err;
	if (is_new)
		return add_loss_beside(accumulator, reader, -1);
	return add_loss(accumulator, reader, before.may_lack_next ? before.moment : file->moment,
			file->moment);
}

/* Overlapping spans */

/* Finds the timeline of a frame, and starts it anew for another run. NULL if memory runs out. */
static struct timeline *find_timeline(struct hwt_accumulator *accumulator,
				      const struct hwt_frame *frame,
				      const struct hwt_reader *reader, int64_t *id)
{
	struct accumulation *state = &accumulator->state;
	const struct rank_id rank = state->file.rank;
	const struct labels *labels = first_labels(frame);
	const bool is_own_run = labels_have(labels, HWT_LABEL_BENCHMARK) ||
				(accumulator->options.mode == HWT_ACCUMULATE_MEAN && !frame->run &&
				 reader == &no_reader);
	struct timeline *timeline;

	*id = hash_mix(hash_mix(0, (uintptr_t)rank.host), (uint64_t)rank.number);
	*id = hash_mix(hash_mix(*id, state->file_count), frame->origin_ns);
	if (labels_have(labels, HWT_LABEL_REGION))
		*id = hash_mix(hash_mix(*id, reader->measurement),
			       labels_have(labels, HWT_LABEL_PID)
				       ? (uint64_t)labels->values[HWT_LABEL_PID].number
				       : 0);
	state->file.timelines.record_size = sizeof(*timeline);
	timeline = idmap_add(&state->file.timelines, *id);
	if (timeline && (is_own_run || timeline->run != frame->run))
		*timeline = (struct timeline){ .run = frame->run };
	return timeline;
}

static int leave_out_overlap(struct hwt_accumulator *accumulator, const struct hwt_reader *reader)
{
	const struct frame_moment moment = accumulator->state.file.moment;

	if (add_loss(accumulator, reader, moment, moment))
		return -ENOMEM;
	return error_set(EEXIST,
			 "a span of %s starts before the last one of its run ended, and is left "
			 "out; give each run a file or a number of its own",
			 input_name(reader));
}

/* Adds the selected readings of a frame, such that no span of a run is added twice. */
static int add_span(struct hwt_accumulator *accumulator, const struct hwt_reader *reader,
		    struct timeline *timeline, int64_t id)
{
	struct accumulation *state = &accumulator->state;
	struct hwt_frame *frame = &accumulator->selected;
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	const bool has_pending = state->pending && state->pending_timeline == id;
	/* The middle of an interval allows for times that were rounded. */
	const uint64_t start_ns = is_interval ? frame_middle_ns(frame, false) : frame->start_ns;
	/* A file may give the readings of one moment as several frames. */
	const bool is_same_moment = reader != &no_reader && frame->time_ns == timeline->time_ns &&
				    !(has_pending && is_interval);
	int err = 0;

	if (start_ns >= timeline->time_ns || is_same_moment)
		err = add_pending(accumulator);
	else if (!has_pending || (!is_interval && (frame->time_ns < timeline->time_ns ||
						   frame->start_ns > state->pending->start_ns)))
		return leave_out_overlap(accumulator, reader);
	drop_pending(state);
	timeline->time_ns = frame->time_ns;
	state->pending_timeline = id;
	if (err)
		return err;
	return is_interval ? add_to_sums(accumulator, frame, id)
			   : hwt_frame_copy(frame, &state->pending);
}

/* Frames and files */

static struct rank_id rank_of(struct accumulation *state, const struct hwt_frame *frame,
			      const struct hwt_reader *reader)
{
	const struct labels *labels = first_labels(frame);
	/* A statistic's host and rank are only those of its extreme. */
	const label_set own = labels_have(labels, HWT_LABEL_STATISTIC) ? 0 : labels->present;
	const char *host = own & BY(HOST) ? labels->values[HWT_LABEL_HOST].text : reader->meta.host;

	return (struct rank_id){ own & BY(RANK) ? labels->values[HWT_LABEL_RANK].number
						: meta_rank(reader),
				 strmap_intern(&state->sums.texts, host) };
}

/* The first frame decides what the options leave open. */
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
	state->runs.takes_medians = options->mode != HWT_ACCUMULATE_MEAN;
	state->ranks.expected = MAX(state->ranks.expected, (int64_t)options->ranks);
}

static int check_frame(const struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
		       const char *name)
{
	const struct hwt_accumulator_options *options = &accumulator->options;
	const struct accumulation *state = &accumulator->state;
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;

	if (!frame->unix_ns &&
	    (accumulator->filter.from.is_unix_time || accumulator->filter.to.is_unix_time ||
	     (options->bin_ns && is_interval && options->flags & HWT_ACCUMULATOR_SEVERAL_FILES)))
		return error_set(
			EINVAL,
			"%s does not say when it was measured; save it as jsonl, or with perf's -o",
			name);
	if (is_interval && options->mode == HWT_ACCUMULATE_MEAN)
		return error_set(EINVAL, "%s has intervals, which are no runs; add them up first",
				 name);
	if (is_interval && options->mode == HWT_ACCUMULATE_AUTO && state->combines_frames &&
	    !state->combines_ranks)
		return error_set(EINVAL,
				 "the intervals of %s do not line up with the other readings; add "
				 "--every SPAN or --total",
				 name);
	return 0;
}

static int select_readings(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
			   const char *host)
{
	const label_set by = accumulator->options.by;
	const bool adds_host =
		has_flag(accumulator, HWT_ACCUMULATOR_SEVERAL_FILES) || by & BY(HOST);
	const bool combines_ranks = accumulator->state.combines_ranks;
	/* A caller that wants medians shows one value for all the runs, so it combines them too. */
	const bool is_guess = remarks_find(&frame->remarks, REMARK_RUNS_AMBIGUOUS) &&
			      (accumulator->state.combines_frames ||
			       has_flag(accumulator, HWT_ACCUMULATOR_MEDIANS));
	struct hwt_frame *selected = &accumulator->selected;

	frame_reset(selected, frame);
	if (vec_reserve(&selected->readings, frame->readings.count))
		return -ENOMEM;
	vec_for_each(reading, &frame->readings) {
		struct hwt_reading *copy = &selected->readings.items[selected->readings.count];
		struct labels *labels = &copy->labels;
		const label_set own = reading->labels.present;

		*copy = *reading;
		if (is_guess)
			reading_degrade(
				copy, HWT_STATUS_ESTIMATED,
				"the totals may be of several runs, or a query's and a later "
				"one; delete a query's rows, or give each run a file");
		if (!(own & BY(HOST)))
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
	if (adds_host || accumulator->filter.conditions.count)
		frame_find_split(selected);
	return 0;
}

/* A saved finding is about all the CPUs and all the time, so it does not hold for a selection. */
static int look_for_throttling(struct hwt_accumulator *accumulator, const struct hwt_reader *reader)
{
	struct accumulation *state = &accumulator->state;
	struct hwt_frame frame = accumulator->selected;
	struct findings *findings = &accumulator->selected.findings;

	if (!has_flag(accumulator, HWT_ACCUMULATOR_THROTTLING))
		return 0;
	/* Those of an earlier report end a frame, as one of a measurement does. */
	while (findings->count && finding_is_of_throttling(&findings->items[findings->count - 1]))
		findings->count--;
	if (!filter_matches_name(&accumulator->filter, sensor_kinds[SENSOR_BUSY_MHZ].name))
		return 0;
	if (accumulator->filter.labels & ~BY_ORIGIN || frame.findings.count > findings->count + 1)
		frame.findings.count = 0;
	return log_findings_add(&state->findings, &frame, state->file.rank.host,
				hash_mix((int64_t)state->file_count << 32, reader->measurement));
}

static int add_frame(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
		     const struct hwt_reader *reader)
{
	const struct hwt_accumulator_options *options = &accumulator->options;
	struct accumulation *state = &accumulator->state;
	const struct rank_id rank = rank_of(state, frame, reader);
	struct timeline *timeline;
	int64_t id;
	int err;

	if (!state->has_begun)
		begin(accumulator, frame, rank.number);
	err = check_frame(accumulator, frame, input_name(reader));
	err = err ? err : advance(accumulator, frame, reader, rank);
	if (err || state->file.is_left_out)
		return err;
	timeline = find_timeline(accumulator, frame, reader, &id);
	if (!timeline)
		return -ENOMEM;
	timeline->has_intervals |= frame->span == HWT_SPAN_INTERVAL;
	/* The total of a stream repeats its intervals, those outside the selected time too. */
	if (state->file.moment.side ||
	    (frame->span == HWT_SPAN_TOTAL && timeline->has_intervals &&
	     (state->combines_frames || options->from_ns || options->to_ns)))
		return 0;
	err = select_readings(accumulator, frame, reader->meta.host)
		      ?: look_for_throttling(accumulator, reader);
	if (err || (!accumulator->selected.readings.count && options->mode != HWT_ACCUMULATE_MEAN))
		return err;
	if (state->combines_frames)
		return add_span(accumulator, reader, timeline, id);
	if (has_flag(accumulator, HWT_ACCUMULATOR_MEDIANS) && frame->run &&
	    labels_have(first_labels(frame), HWT_LABEL_BENCHMARK))
		return add_to_runs(accumulator, &accumulator->selected);
	return make_own_result(accumulator);
}

static int end_file(struct hwt_accumulator *accumulator, const struct hwt_reader *reader)
{
	struct accumulation *state = &accumulator->state;
	struct file_progress *file = &state->file;
	const bool is_damaged = file->may_lack_next || reader->damaged_lines > file->damaged_lines;
	int err = 0;

	if (is_damaged && file->has_frames)
		err = add_loss_beside(accumulator, reader, 1);
	else if (is_damaged && !state->combines_ranks)
		err = accumulator_add_loss(&state->sums, 0, BIN_OF_TOTALS, reader->meta.host);
	err = err ? err : end_rank(accumulator);
	/* With CPU-wide events, only the first rank of each host has readings. */
	if (!err && !file->has_frames && !is_damaged && meta_rank(reader) >= 0 &&
	    reader->meta.local_rank > 0)
		err = ranks_begin_rank(&state->ranks, meta_rank(reader), reader->job, 0,
				       input_name(reader));
	idmap_free(&file->timelines);
	*file = (struct file_progress){ .earlier_runs = state->highest_run };
	state->file_count++;
	return err == -EEXIST ? 0 : err;
}

static void free_state(struct accumulation *state)
{
	idmap_free(&state->file.timelines);
	drop_pending(state);
	accumulator_free(&state->sums);
	accumulator_free(&state->runs);
	ranks_free(&state->ranks);
	log_findings_free(&state->findings);
	*state = (struct accumulation){ 0 };
}

int hwt_accumulator_add(struct hwt_accumulator *accumulator, const struct hwt_frame *frame,
			const struct hwt_reader *reader)
{
	struct accumulation *state = &accumulator->state;
	int result;

	reader = reader ? reader : &no_reader;
	if (state->is_finished)
		free_state(state);
	state->has_result = false;
	result = frame ? add_frame(accumulator, frame, reader) : end_file(accumulator, reader);
	state->lacks_memory |= result == -ENOMEM;
	return result;
}

int hwt_accumulator_next(struct hwt_accumulator *accumulator, const struct hwt_frame **frame)
{
	struct accumulation *state = &accumulator->state;
	struct accumulator *sums = state->combines_ranks ? &state->ranks.sums : &state->sums;
	int result = state->has_result;

	state->has_result = false;
	if (!result && state->lacks_memory) {
		free_state(state);
		return error_no_memory();
	}
	if (!result && !state->is_finished) {
		state->is_finished = true;
		result = end_rank(accumulator);
		if (!result && state->combines_ranks)
			result = ranks_finish(&state->ranks, &accumulator->filter);
		else if (!result)
			result = accumulator_finish(sums);
	}
	while (!result) {
		if (state->next < sums->order.count)
			result = take_bin(accumulator, accumulator_bin_at(sums, state->next));
		else if (state->runs.frame_count)
			result = take_runs(accumulator);
		else
			break;
		result = result ? result : arrange_result(accumulator);
	}
	if (!result && !state->gave_findings && state->findings.runs.count) {
		state->gave_findings = true;
		result = log_findings_take(&state->findings, &accumulator->result) ?: 1;
	}
	if (result > 0)
		*frame = &accumulator->result;
	return result;
}

void hwt_accumulator_free(struct hwt_accumulator *accumulator)
{
	if (!accumulator)
		return;
	free_state(&accumulator->state);
	forest_free(&accumulator->forest);
	tree_findings_free(&accumulator->tree_findings);
	filter_free(&accumulator->filter);
	frame_metrics_free(&accumulator->metrics);
	hwt_events_free(accumulator->own_events);
	derivation_free(&accumulator->derivation);
	vec_free(&accumulator->selected.readings);
	vec_free(&accumulator->result.readings);
	free(accumulator);
}
