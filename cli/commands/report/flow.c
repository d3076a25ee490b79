/* SPDX-License-Identifier: MIT */
/* What happens to each frame as it is read. */
#include "commands/report/flow.h"

#include <string.h>

#include "command.h"

/* The rank whose measurement @frame is, or -1. A statistic's rank is only that of its extreme. */
static struct rank_id rank_of(const struct saved_file *file)
{
	const struct job_rank *launched = &file->meta.rank;
	const struct labels *labels = &file->frame.readings.items[0].labels;
	const char *host = labels_text(labels, HWT_LABEL_HOST);
	struct rank_id rank = { launched->is_launched ? launched->number : -1,
				host ? host : file->meta.host };

	if (labels_have(labels, HWT_LABEL_RANK) && !labels_have(labels, HWT_LABEL_STATISTIC))
		rank.number = labels->values[HWT_LABEL_RANK].number;
	return rank;
}

static enum flow_mode choose_mode(const struct flow *flow, const struct saved_file *file)
{
	const struct wishes *settings = flow->settings;

	if (settings->combine || settings->ranks ||
	    (flow->has_many_files && !settings->each && !(settings->by.labels & BY_ORIGIN) &&
	     rank_of(file).number >= 0))
		return FLOW_RANKS;
	if (settings->every_ns || settings->total ||
	    (settings->by.is_given && (file->frame.span == HWT_SPAN_TOTAL || flow->has_many_files)))
		return FLOW_GATHER;
	return FLOW_STREAM;
}

static int open_printer(struct flow *flow, const struct saved_file *file)
{
	const struct wishes *settings = flow->settings;
	const bool is_own = flow->has_many_files || flow->mode == FLOW_RANKS;
	const struct saved_meta own = { .started_unix_ns = file->meta.started_unix_ns };
	struct output_options options = settings->output;

	options.stream = flow->mode == FLOW_STREAM ? file->in_stream : settings->every_ns != 0;
	options.only_sensors =
		flow->mode != FLOW_RANKS && !settings->metrics.count && file->frame.readings.count;
	vec_for_each(reading, &file->frame.readings)
		options.only_sensors &= reading->role == ROLE_SENSOR;
	options.only_sensors &= !flow->has_many_files || options.format == OUTPUT_COOLR;
	if (!is_own && !(settings->by.labels & BY_ORIGIN) && file->meta.host)
		flow->printer.hidden = BY(HOST);
	return printer_open(&flow->printer, &options, is_own ? &own : &file->meta,
			    flow->has_many_files ? "several files" : file->name);
}

static int start(struct flow *flow, const struct saved_file *file)
{
	const struct wishes *settings = flow->settings;

	flow->mode = choose_mode(flow, file);
	flow->sums.kept = settings->by.is_given || flow->mode == FLOW_RANKS ? settings->by.labels
									    : ~BY(STATE);
	if (settings->ranks > flow->ranks.expected)
		flow->ranks.expected = settings->ranks;
	return flow->printer.output ? 0 : open_printer(flow, file);
}

static void complain(struct flow *flow)
{
	command_say("%s", error_message());
	flow->is_flawed = true;
}

static int admit_rank(struct flow *flow, const struct saved_file *file, int64_t rank)
{
	struct ranks *ranks = &flow->ranks;
	const int count = file->meta.rank.count;
	int err;

	if (rank < 0)
		err = error_set(
			EEXIST,
			"%s has readings of no rank, which are left out; --each prints them",
			file->name);
	else if (count && flow->job_size && count != flow->job_size)
		err = error_set(EEXIST, "%s is of a job of %d ranks, not of %d, and is left out",
				file->name, count, flow->job_size);
	else
		err = ranks_admit(ranks, rank, file->name);
	flow->run.is_left_out = err;
	if (err == -EEXIST)
		complain(flow);
	if (!err && count)
		flow->job_size = count;
	if (flow->job_size > ranks->expected)
		ranks->expected = flow->job_size;
	return err == -EEXIST ? 0 : err;
}

static int follow_run(struct flow *flow, const struct saved_file *file)
{
	const struct rank_id rank = rank_of(file);
	struct flow_run *run = &flow->run;
	int err;

	/* Each process of a rank reports its regions under a meta record of its own. */
	if (run->file == file->name && run->rank.number == rank.number &&
	    (run->number == file->meta.number || file->frame.split & BY(REGION)))
		return 0;
	err = flow->mode == FLOW_RANKS ? flow_fold_rank(flow) : 0;
	*run = (struct flow_run){ .file = file->name, .number = file->meta.number, .rank = rank };
	return err || flow->mode != FLOW_RANKS ? err : admit_rank(flow, file, rank.number);
}

/* An interval is never cut, so that counts stay exact: it is where its middle is. */
static uint64_t middle_of(const struct hwt_frame *frame, uint64_t end_ns)
{
	return end_ns > frame->elapsed.ns / 2 ? end_ns - frame->elapsed.ns / 2 : 0;
}

static bool is_before(const struct hwt_frame *frame, const struct moment *moment)
{
	return middle_of(frame, moment->is_relative ? frame->time_ns : frame->unix_ns) < moment->ns;
}

/* Returns whether the frame is wanted. */
static int check_time(struct flow *flow, const struct saved_file *file)
{
	const struct wishes *settings = flow->settings;
	const struct moment *from = &settings->from;
	const struct moment *to = &settings->to;
	const struct hwt_frame *frame = &file->frame;
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;

	flow->run.has_intervals |= is_interval;
	/* The total of a stream says again what its intervals did, and also outside the window. */
	if (!is_interval && flow->run.has_intervals && !(frame->split & BY(REGION)) &&
	    (flow->mode != FLOW_STREAM || from->is_given || to->is_given))
		return 0;
	if (!frame->unix_ns &&
	    ((from->is_given && !from->is_relative) || (to->is_given && !to->is_relative) ||
	     (settings->every_ns && is_interval && flow->has_many_files)))
		return error_set(
			EINVAL,
			"%s does not say when it was measured; save it as jsonl, or with perf's -o",
			file->name);
	if (is_interval && flow->mode == FLOW_STREAM && !flow->printer.options.stream)
		return error_set(EINVAL,
				 "%s holds intervals, which cannot follow totals; add --total, or "
				 "report it by itself",
				 file->name);
	if (is_interval && flow->mode == FLOW_GATHER && !settings->every_ns && !settings->total)
		return error_set(EINVAL,
				 "the intervals of %s do not line up with the other readings; add "
				 "--every SPAN or --total",
				 file->name);
	return !(from->is_given && is_before(frame, from)) &&
	       (!to->is_given || is_before(frame, to));
}

static void choose_readings(const struct flow *flow, struct saved_file *file)
{
	const struct wishes *settings = flow->settings;
	const bool names_host = flow->has_many_files || settings->by.labels & BY(HOST);
	struct hwt_frame *frame = &file->frame;
	size_t kept = 0;

	vec_for_each(reading, &frame->readings) {
		struct labels *own = &reading->labels;
		struct labels all = *own;

		if (!labels_have(own, HWT_LABEL_HOST) && !labels_have(own, HWT_LABEL_STATISTIC))
			labels_set_text(&all, HWT_LABEL_HOST, file->meta.host);
		if (!wishes_want_labels(settings, &all, ~(label_set)0))
			continue;
		if (names_host)
			*own = all;
		/* A sensor's own statistics are over CPUs, and would pass for those over ranks. */
		if (flow->mode == FLOW_RANKS && labels_have(own, HWT_LABEL_STATISTIC))
			continue;
		if (flow->mode == FLOW_RANKS)
			own->present &=
				~(BY_ORIGIN |
				  (own->present & BY(TID) ? 0 : BY(PID) & ~settings->by.labels));
		frame->readings.items[kept++] = *reading;
	}
	frame->readings.count = kept;
}

static int gather(struct flow *flow, struct hwt_frame *frame)
{
	const struct wishes *settings = flow->settings;
	const uint64_t end_ns = frame->unix_ns ? frame->unix_ns : frame->time_ns;
	const bool is_binned = settings->every_ns && frame->span == HWT_SPAN_INTERVAL;
	int err = series_renumber(&flow->series, frame);

	flow->lacks_wall_clock |= !frame->unix_ns;
	if (!err && (settings->by.is_given || flow->mode == FLOW_RANKS))
		err = series_drop_doubles(frame, settings->by.labels);
	return err ? err
		   : sums_add(&flow->sums, frame,
			      is_binned ? middle_of(frame, end_ns) / settings->every_ns
					: BIN_OF_TOTALS,
			      end_ns);
}

static int pass_on(struct flow *flow, struct hwt_frame *frame)
{
	struct hwt_frame sums = *frame;
	size_t next = 0;
	int err;

	if (!flow->settings->by.is_given) {
		err = saved_metrics_apply(&flow->metrics, frame);
		return err ? err : flow_print(flow, frame);
	}
	err = gather(flow, frame);
	sums_sort(&flow->sums);
	err = err ? err : sums_take_bin(&flow->sums, &next, &flow->sum_frame);
	sums_clear(&flow->sums);
	sums.readings = flow->sum_frame.readings;
	sums.split = flow->sum_frame.split;
	flow->sum_frame = sums;
	err = err ? err : flow_compute(flow, &flow->sum_frame);
	return err ? err : flow_print(flow, &flow->sum_frame);
}

int flow_take_frame(struct flow *flow, struct saved_file *file)
{
	int result = flow->mode == FLOW_UNDECIDED ? start(flow, file) : 0;

	flow->frame_count++;
	if (!result)
		result = follow_run(flow, file);
	if (result || flow->run.is_left_out)
		return result;
	result = check_time(flow, file);
	if (result <= 0)
		return result;
	choose_readings(flow, file);
	if (!file->frame.readings.count)
		return 0;
	return flow->mode == FLOW_STREAM ? pass_on(flow, &file->frame) : gather(flow, &file->frame);
}

int flow_take_record(struct flow *flow, const struct saved_file *file)
{
	const char *name = member_text(&file->members, "name");
	int err;

	if (strcmp(member_text(&file->members, "record"), "verdict") != 0)
		return 0;
	flow->frame_count++;
	if (name && !wishes_want_name(flow->settings, name))
		return 0;
	err = flow->printer.output ? 0 : open_printer(flow, file);
	return err ? err
		   : printer_keep_verdict(
			     &flow->printer, &file->members,
			     (char)(*file->header.separator ? file->header.mark : '.'));
}

int flow_end_file(struct flow *flow, const struct saved_file *file)
{
	const struct job_rank *rank = &file->meta.rank;
	int err;

	/* With CPU-wide events, only the first rank of each host has readings. */
	if (flow->run.file == file->name || !rank->is_launched || rank->local <= 0)
		return 0;
	err = ranks_admit(&flow->ranks, rank->number, file->name);
	return err == -EEXIST ? 0 : err;
}

void flow_free(struct flow *flow)
{
	saved_metrics_free(&flow->metrics);
	series_free(&flow->series);
	sums_free(&flow->sums);
	rank_sums_free(&flow->ranks);
	derivation_free(&flow->derivation);
	vec_free(&flow->sum_frame.readings);
	vec_free(&flow->statistics.readings);
	text_free(&flow->subject);
	pool_free(&flow->pool);
}
