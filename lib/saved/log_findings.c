/* SPDX-License-Identifier: MIT */
#include "saved/log_findings.h"

#include <sys/param.h>

#include "frame/throttling.h"

enum {
	/* Of runs that another follows. It bounds the memory for a file that cron appends to. */
	MOST_EARLIER_RUNS = 1000,
};

struct host_run {
	const char *host; /* empty if it is unknown */
	size_t number; /* among those of the host, from 1 */
	int64_t measurement;
	unsigned int saved_number; /* the last frame's */
	bool has_frames;
	bool has_intervals;
	bool is_in_frame;
	bool skips_frame;
	struct throttling throttling;
	struct text saved_name;
	struct text saved_text;
};

struct run_finding {
	const struct host_run *latest; /* of its host */
	size_t number;
	const char *name;
	const char *text;
};

static void clear_run(struct host_run *run)
{
	throttling_free(&run->throttling);
	text_free(&run->saved_name);
	text_free(&run->saved_text);
	run->has_frames = run->has_intervals = false;
}

static int keep_finding(struct log_findings *log, struct host_run *run)
{
	struct text *text = &run->saved_text;
	const char *name = text->length ? text_string(&run->saved_name)
					: throttling_describe(&run->throttling, text);
	const struct run_finding finding = { run, run->number, arena_strdup(&log->arena, name),
					     arena_strdup(&log->arena, text_string(text)) };

	if (text_check(text) || text_check(&run->saved_name) || !finding.name || !finding.text)
		return -ENOMEM;
	return vec_push(&log->ended, finding);
}

/* Decides whether @frame continues the run, repeats it, replaces it or begins the next. */
static int enter_frame(struct log_findings *log, struct host_run *run,
		       const struct hwt_frame *frame, int64_t measurement)
{
	const bool is_interval = frame->span == HWT_SPAN_INTERVAL;
	const bool is_same = measurement == run->measurement;
	const bool is_later = frame->time_ns >= run->throttling.seen.end_ns;
	bool is_new_run;
	int err = 0;

	/* A log that was rotated goes on under another meta record, but not from time 0. */
	if (is_interval)
		is_new_run = run->has_intervals
				     ? !is_later || (!is_same &&
						     frame->time_ns / 3 < frame->elapsed.ns / 2)
				     : !is_same;
	else
		is_new_run = !is_later ||
			     (!run->has_intervals &&
			      (!is_same || !frame->run || frame->run != run->saved_number)) ||
			     (!is_same && run->has_intervals);
	if (run->has_frames && is_new_run) {
		if (log->ended.count < MOST_EARLIER_RUNS)
			err = keep_finding(log, run);
		else
			log->left_out++;
		run->number++;
	}
	if (is_new_run || !run->has_intervals)
		clear_run(run);
	run->skips_frame = run->has_intervals && !is_interval;
	run->has_intervals |= is_interval;
	run->has_frames = run->is_in_frame = true;
	run->measurement = measurement;
	run->saved_number = frame->run;
	return err ?: vec_push(&log->in_frame, run);
}

/* NULL if memory runs out. */
static struct host_run *find_run(struct log_findings *log, const char *host)
{
	struct strmap_entry *entry = strmap_add(&log->hosts, host ?: "");
	struct host_run *run;

	if (!entry || entry->pointer)
		return entry ? entry->pointer : NULL;
	run = arena_alloc(&log->arena, sizeof(*run));
	if (!run || vec_push(&log->runs, run))
		return NULL;
	*run = (struct host_run){ .host = entry->key, .number = 1 };
	return entry->pointer = run;
}

static void keep_saved_finding(struct host_run *run, const struct hwt_frame *frame)
{
	vec_for_each(finding, &frame->findings) {
		if (finding_is_of_throttling(finding) && !run->saved_text.length) {
			text_add(&run->saved_name, finding->name);
			text_add(&run->saved_text, finding->text);
		}
	}
}

int log_findings_add(struct log_findings *log, const struct hwt_frame *frame, const char *host,
		     int64_t measurement)
{
	struct host_run *run = NULL;
	const char *last_host = NULL;
	int err = 0;

	for (size_t i = 0; !err && i < frame->readings.count; i++) {
		const struct hwt_reading *reading = &frame->readings.items[i];
		const char *own_host = labels_text(&reading->labels, HWT_LABEL_HOST) ?: host;

		if (reading->role != ROLE_SENSOR ||
		    labels_have(&reading->labels, HWT_LABEL_STATISTIC))
			continue;
		if (!run || own_host != last_host)
			run = find_run(log, own_host);
		last_host = own_host;
		if (!run)
			err = -ENOMEM;
		else if (!run->is_in_frame)
			err = enter_frame(log, run, frame, measurement);
		if (!err && !run->skips_frame)
			err = throttling_add_reading(&run->throttling, reading);
	}
	vec_for_each(each, &log->in_frame) {
		run = *each;
		run->is_in_frame = false;
		if (run->skips_frame)
			continue;
		throttling_end_span(&run->throttling, frame);
		log->end_ns = MAX(log->end_ns, frame->time_ns);
		if (!run->has_intervals && log->in_frame.count == 1)
			keep_saved_finding(run, frame);
	}
	log->in_frame.count = 0;
	return err;
}

/* "Host a1, run 2. Throttled: ...", as far as there are several of either. */
static int add_finding(struct log_findings *log, const struct run_finding *ended)
{
	const char *host = ended->latest->host;
	const bool names_host = log->runs.count > 1 && *host;
	struct finding finding = { .name = ended->name };
	struct text text = { 0 };

	if (names_host)
		text_printf(&text, "Host %s", host);
	if (ended->latest->number > 1)
		text_printf(&text, "%s %zu", names_host ? ", run" : "Run", ended->number);
	text_printf(&text, "%s%s", text.length ? ". " : "", ended->text);
	finding.text = arena_take_text(&log->arena, &text);
	labels_set_text(&finding.labels, HWT_LABEL_HOST, *host ? host : NULL);
	return finding.text ? vec_push(&log->findings, finding) : -ENOMEM;
}

int log_findings_take(struct log_findings *log, struct hwt_frame *frame)
{
	struct finding rest = { .name = "runs_left_out" };
	int err = 0;

	vec_for_each(run, &log->runs)
		err = err ?: keep_finding(log, *run);
	vec_for_each(ended, &log->ended)
		err = err ?: add_finding(log, ended);
	if (!err && log->left_out) {
		rest.text = arena_printf(&log->arena,
					 "%zu more runs have no finding here; choose them with "
					 "--from and --to.",
					 log->left_out);
		err = rest.text ? vec_push(&log->findings, rest) : -ENOMEM;
	}
	frame_reset(frame, NULL);
	frame->time_ns = log->end_ns;
	frame->findings = (struct findings){ log->findings.items, log->findings.count };
	return err;
}

void log_findings_free(struct log_findings *log)
{
	vec_for_each(run, &log->runs)
		clear_run(*run);
	vec_free(&log->runs);
	vec_free(&log->in_frame);
	vec_free(&log->ended);
	vec_free(&log->findings);
	strmap_free(&log->hosts);
	arena_free(&log->arena);
}
