/* SPDX-License-Identifier: MIT */
/* From sums to what is printed. */
#include "command.h"
#include "commands/report/flow.h"

static void choose_names(const struct flow *flow, struct hwt_frame *frame)
{
	size_t kept = 0;

	if (!flow->settings->names.lines.count)
		return;
	vec_for_each(reading, &frame->readings) {
		if (wishes_want_name(flow->settings, reading->name) ||
		    saved_metrics_have(&flow->metrics, reading))
			frame->readings.items[kept++] = *reading;
	}
	frame->readings.count = kept;
}

int flow_print(struct flow *flow, struct hwt_frame *frame)
{
	choose_names(flow, frame);
	return printer_frame(&flow->printer, frame);
}

int flow_compute(struct flow *flow, struct hwt_frame *frame)
{
	if (derivation_prepare(&flow->derivation, frame))
		return -ENOMEM;
	derivation_apply(&flow->derivation, frame);
	vec_for_each(reading, &frame->readings) {
		if (reading->role == ROLE_SENSOR)
			reading->derived = (struct derived){ 0 };
	}
	return saved_metrics_apply(&flow->metrics, frame);
}

int flow_fold_rank(struct flow *flow)
{
	struct hwt_frame *frame = &flow->sum_frame;
	int err = 0;

	sums_sort(&flow->sums);
	for (size_t next = 0; !err && next < flow->sums.all.count;) {
		const uint64_t bin = flow->sums.all.items[next].bin;

		err = sums_take_bin(&flow->sums, &next, frame);
		err = err ? err : saved_metrics_apply(&flow->metrics, frame);
		err = err ? err : rank_sums_add(&flow->ranks, flow->run.rank, frame, bin);
	}
	flow->ranks.folded += flow->sums.all.count != 0;
	sums_clear(&flow->sums);
	return err;
}

/* A bin ends on the clock's round number. Its `elapsed` is what was measured of it. */
static void set_times(struct flow *flow, struct hwt_frame *frame, uint64_t bin, bool is_first)
{
	const uint64_t every_ns = flow->settings->every_ns;

	if (bin != BIN_OF_TOTALS) {
		flow->start_ns = is_first ? bin * every_ns : flow->start_ns;
		frame->unix_ns = (bin + 1) * every_ns;
		frame->time_ns = frame->unix_ns - (flow->lacks_wall_clock ? 0 : flow->start_ns);
	}
	if (flow->lacks_wall_clock)
		frame->unix_ns = 0;
	else if (is_first)
		flow->printer.meta.started_unix_ns = frame->unix_ns - frame->time_ns;
}

static int print_sums(struct flow *flow)
{
	struct hwt_frame *frame = &flow->sum_frame;
	int err = 0;

	sums_sort(&flow->sums);
	for (size_t next = 0; !err && next < flow->sums.all.count;) {
		const size_t first = next;

		err = sums_take_bin(&flow->sums, &next, frame);
		set_times(flow, frame, flow->sums.all.items[first].bin, !first);
		err = err ? err : flow_compute(flow, frame);
		err = err ? err : flow_print(flow, frame);
	}
	return err;
}

static int print_ranks(struct flow *flow)
{
	struct ranks *ranks = &flow->ranks;
	int err = flow_fold_rank(flow);

	err = err ? err : ranks_conclude(ranks, flow->settings);
	text_printf(&flow->subject, "%zu %s", ranks->folded, ranks->folded == 1 ? "rank" : "ranks");
	flow->printer.meta.subject = text_string(&flow->subject);
	for (size_t next = 0; !err && next < ranks->order.count;) {
		err = rank_sums_take_sums(ranks, next, &flow->sum_frame);
		set_times(flow, &flow->sum_frame,
			  ranks->sums.all.items[ranks->order.items[next]].bin, !next);
		err = err ? err : flow_compute(flow, &flow->sum_frame);
		err = err ? err
			  : rank_sums_take_statistics(ranks, &next, &flow->sum_frame,
						      &flow->statistics);
		choose_names(flow, &flow->statistics);
		err = err ? err : printer_statistics(&flow->printer, &flow->statistics);
	}
	if (!err && ranks->missing_count) {
		command_say("%s, so the statistics are partial", text_string(&ranks->missing));
		flow->is_flawed = true;
	}
	return err;
}

int flow_finish(struct flow *flow)
{
	if (flow->mode == FLOW_RANKS)
		return print_ranks(flow);
	return flow->mode == FLOW_GATHER ? print_sums(flow) : 0;
}
