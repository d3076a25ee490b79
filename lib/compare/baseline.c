/* SPDX-License-Identifier: MIT */
/* Saved runs, as the contenders that the others are compared with. */
#include <malloc.h>
#include <math.h>
#include <string.h>

#include "base/match.h"
#include "compare/comparison.h"
#include "format/writer.h"

struct baseline {
	struct hwt_comparison *c;
	const char *path;
	VEC(struct hwt_reading) readings; /* their texts are the reader's */
	string_vec names; /* of its contenders */
};

/* NULL for what is no run: a median, a mean, or the row of a CPU or thread. */
static const char *contender_of(const struct hwt_reading *reading)
{
	if (reading->labels.present & ~(BY(BENCHMARK) | BY(LEVEL) | BY(PMU) | BY_ORIGIN))
		return NULL;
	return labels_text(&reading->labels, HWT_LABEL_BENCHMARK);
}

static bool contains(const string_vec *names, const char *name)
{
	vec_for_each(known, names) {
		if (!strcmp(*known, name))
			return true;
	}
	return false;
}

static int take_frame(struct baseline *baseline, const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		const char *name = contender_of(reading);

		if (vec_push(&baseline->readings, *reading) ||
		    (name && !contains(&baseline->names, name) && vec_push(&baseline->names, name)))
			return -ENOMEM;
		vec_last(&baseline->readings)->elapsed_ns = frame_span_ns(frame, reading);
	}
	return 0;
}

static int read_frames(struct baseline *baseline, struct hwt_reader *reader)
{
	struct hwt_comparison *c = baseline->c;
	size_t *damaged = &c->result.damaged_lines;
	const struct hwt_frame *frame;
	int err = 0;

	for (int result; !err && (result = hwt_reader_next(reader, &frame));) {
		if (result == -EBADMSG)
			err = (*damaged)++ ? 0 : comparison_warn(c, "skipped %s", error_message());
		else
			err = result < 0 ? result : take_frame(baseline, frame);
	}
	if (!err && *damaged > 1)
		err = comparison_warn(c, "skipped %zu damaged lines in all", *damaged);
	if (!err && !baseline->names.count)
		return error_set(EINVAL,
				 "'%s' holds no runs; make it with 'hwtally compare --save'",
				 baseline->path);
	return err;
}

static int warn_if_differs(struct hwt_comparison *c, const char *what, const char *then,
			   const char *now)
{
	if (!strcmp(then ? then : "", now ? now : ""))
		return 0;
	return comparison_warn(c,
			       "the machine differs: the baseline's %s is %s, and this one is %s",
			       what, then ? then : "unknown", now ? now : "unknown");
}

static int warn_of_machine(struct hwt_comparison *c, const struct hwt_reader *reader)
{
	struct hwt_reader_info then = { .size = sizeof(then) };
	struct hwt_meta now = { .size = sizeof(now) };
	const int err =
		hwt_reader_get_info(reader, &then)
			?: meta_complete(&now, c->machine.procfs ? c->machine.procfs : "/proc",
					 &c->arena);

	if (err)
		return err;
	return warn_if_differs(c, "host", then.meta->host, now.host)
		?: warn_if_differs(c, "CPU", then.meta->cpu_model, now.cpu_model)
		?: warn_if_differs(c, "kernel", then.meta->kernel, now.kernel);
}

static int store(struct hwt_comparison *c, struct contender *saved, size_t run, size_t position,
		 const struct hwt_reading *reading)
{
	struct run_sample *sample;

	if (contender_store(c, saved, run, position, reading))
		return -ENOMEM;
	sample = contender_sample(c, saved, run);
	sample->elapsed_ns = reading->elapsed_ns;
	if (run < saved->run_count)
		return 0;
	/* A file that was cut short has more runs of some readings than of others. */
	saved->run_count++;
	for (size_t i = 0; i < c->reading_count; i++)
		sample->values[i] = i == position ? sample->values[i] : NAN;
	return 0;
}

static int load_reading(struct baseline *baseline, struct contender *saved, const char *name,
			size_t position)
{
	struct hwt_reading *wanted = &saved->readings[position];
	const struct hwt_reading *first = NULL;
	bool has_name = false;
	size_t count = 0;

	vec_for_each(reading, &baseline->readings) {
		if (!match_equal(contender_of(reading), name))
			continue;
		has_name |= match_equal(reading->name, wanted->name);
		/* An event that was asked for twice has not run twice as often. */
		if (!readings_are_comparable(reading, wanted) ||
		    (first && reading->index != first->index))
			continue;
		first = reading;
		if (store(baseline->c, saved, count++, position, reading))
			return -ENOMEM;
	}
	if (count)
		return 0;
	reading_degrade(wanted, HWT_STATUS_GONE,
			has_name ? "the baseline has it for other modes, PMUs or units; save it "
				   "again as this user"
				 : "the baseline lacks it; save it again with this event");
	return comparison_warn(baseline->c, "%s has no partner: %s", wanted->name, wanted->reason);
}

static int load_contender(struct baseline *baseline, const char *name)
{
	struct hwt_comparison *c = baseline->c;
	const struct contender saved = {
		.name = arena_printf(&c->arena, "%s (%s)", name, baseline->path),
		.tag = "saved",
	};
	int err = saved.name ? vec_push(&c->contenders, saved) : -ENOMEM;

	if (!err)
		err = contender_set_readings(c, vec_last(&c->contenders),
					     c->contenders.items[0].readings);
	for (size_t i = 0; !err && i < c->reading_count; i++)
		err = load_reading(baseline, vec_last(&c->contenders), name, i);
	return err;
}

/* A single saved contender is compared with all. Several are matched by name. */
static int load_contenders(struct baseline *baseline)
{
	struct hwt_comparison *c = baseline->c;
	const string_vec *names = &baseline->names;
	int err = 0;

	for (size_t i = 0; !err && i < c->options.count; i++) {
		const char *name =
			names->count == 1 ? names->items[0] : c->contenders.items[i].name;

		if (!contains(names, name))
			return error_set(ENOENT,
					 "'%s' holds %zu commands, and none is '%s'; choose with "
					 "--name, as in --name '%s'",
					 baseline->path, names->count, name, names->items[0]);
		if (!i || names->count > 1)
			err = load_contender(baseline, name);
		if (!err)
			err = verdicts_add(c, c->contenders.count - 1, i);
	}
	return err;
}

static int warn_of_unused_readings(struct baseline *baseline)
{
	struct hwt_comparison *c = baseline->c;
	string_vec seen = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < c->reading_count; i++)
		err = vec_push(&seen, c->contenders.items[0].readings[i].name);
	vec_for_each(reading, &baseline->readings) {
		if (!err && !contains(&seen, reading->name))
			err = vec_push(&seen, reading->name)
				      ?: comparison_warn(
						 c, "%s has no partner: only the baseline has it",
						 reading->name);
	}
	vec_free(&seen);
	return err;
}

int baseline_load(struct hwt_comparison *c)
{
	struct baseline baseline = { .c = c, .path = c->options.baseline };
	struct hwt_reader *reader = NULL;
	int err = hwt_reader_open(baseline.path, NULL, &reader);

	if (!err)
		err = read_frames(&baseline, reader) ?: warn_of_machine(c, reader);
	if (!err)
		err = load_contenders(&baseline) ?: warn_of_unused_readings(&baseline);
	vec_free(&baseline.names);
	vec_free(&baseline.readings);
	hwt_reader_close(reader);
	/* What we keep resident hides a smaller peak of the commands. */
	if (c->runner)
		malloc_trim(0);
	return err;
}
