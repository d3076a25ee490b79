/* SPDX-License-Identifier: MIT */
#include "commands/compare/baseline.h"

#include <malloc.h>
#include <string.h>

#include "commands/compare/judge.h"
#include "input/saved_file.h"

struct baseline {
	struct study *study;
	const char *path;
	struct pool pool;
	VEC(struct hwt_reading) readings;
	string_vec names; /* of its commands */
};

static bool is_same(const char *a, const char *b)
{
	return !strcmp(a ? a : "", b ? b : "");
}

static bool has_same_label(const struct hwt_reading *a, const struct hwt_reading *b,
			   enum hwt_label label)
{
	return is_same(labels_text(&a->labels, label), labels_text(&b->labels, label));
}

/* Medians, means, and the rows of CPUs or threads are not runs. */
static const char *command_of(const struct hwt_reading *reading)
{
	const label_set of_runs = HWT_BY(HWT_LABEL_BENCHMARK) | HWT_BY(HWT_LABEL_LEVEL) |
				  HWT_BY(HWT_LABEL_PMU) | HWT_BY(HWT_LABEL_HOST) |
				  HWT_BY(HWT_LABEL_RANK);

	return reading->labels.present & ~of_runs
		       ? NULL
		       : labels_text(&reading->labels, HWT_LABEL_BENCHMARK);
}

static size_t find_name(const string_vec *names, const char *name)
{
	size_t i = 0;

	while (i < names->count && !is_same(names->items[i], name))
		i++;
	return i;
}

static int list_commands(struct baseline *baseline)
{
	string_vec *names = &baseline->names;

	vec_for_each(reading, &baseline->readings) {
		const char *name = command_of(reading);

		if (name && find_name(names, name) == names->count && vec_push(names, name))
			return -ENOMEM;
	}
	if (!names->count)
		return error_set(EINVAL,
				 "'%s' holds no runs; make it with 'hwtally compare --save'",
				 baseline->path);
	return 0;
}

static bool are_partners(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return is_same(a->name, b->name) && is_same(a->unit, b->unit) &&
	       has_same_label(a, b, HWT_LABEL_PMU) && has_same_label(a, b, HWT_LABEL_LEVEL);
}

/* The run at @position, whose measures are all missing if it is new. */
static struct run *reach_run(struct study *study, struct side *side, size_t position)
{
	struct run *run = study_place_run(study, side, position);

	if (run && position == side->run_count) {
		side->run_count++;
		for (size_t i = 0; i < study->measure_count; i++)
			run->values[i] = NAN;
	}
	return run;
}

static int fill_measure(struct baseline *baseline, struct side *side, const char *name,
			size_t position)
{
	struct study *study = baseline->study;
	struct hwt_reading *measure = &side->measures[position];
	const struct hwt_reading *first = NULL;
	bool has_namesake = false;
	size_t count = 0;

	vec_for_each(reading, &baseline->readings) {
		struct run *run;

		if (!is_same(command_of(reading), name))
			continue;
		has_namesake |= is_same(reading->name, measure->name);
		/* An event that was asked for twice has not run twice as often. */
		if (!are_partners(reading, measure) || (first && reading->index != first->index))
			continue;
		first = reading;
		run = reach_run(study, side, count++);
		if (!run || study_take_reading(study, measure, reading, &run->values[position]))
			return -ENOMEM;
		run->elapsed_ns = reading->elapsed_ns;
	}
	if (count)
		return 0;
	reading_degrade(measure, HWT_STATUS_GONE,
			has_namesake
				? "the baseline has it for other modes, PMUs or units; save it "
				  "again as this user"
				: "the baseline lacks it; save it again with this event");
	return study_warn(study, "%s has no partner: %s", measure->name, measure->reason);
}

static int add_side(struct baseline *baseline, const char *name)
{
	struct study *study = baseline->study;
	struct side *side;
	int err = vec_push(&study->sides, (struct side){ .tag = "saved" });

	if (err)
		return err;
	side = vec_last(&study->sides);
	side->name = arena_printf(&study->arena, "%s (%s)", name, baseline->path);
	err = side->name ? study_describe_side(study, side, study->sides.items[0].measures)
			 : -ENOMEM;
	for (size_t i = 0; !err && i < study->measure_count; i++)
		err = fill_measure(baseline, side, name, i);
	return err;
}

/* One saved command stands against every command. Of several, each has its namesake. */
static int add_sides(struct baseline *baseline)
{
	struct study *study = baseline->study;
	const string_vec *names = &baseline->names;
	int err = 0;

	for (size_t i = 0; !err && i < study->command_count; i++) {
		const char *name = names->count == 1 ? names->items[0] : study->sides.items[i].name;

		if (find_name(names, name) == names->count)
			return error_set(ENOENT,
					 "'%s' holds %zu commands, and none is '%s'; choose with "
					 "--name, as in --name '%s'",
					 baseline->path, names->count, name, names->items[0]);
		if (!i || names->count > 1)
			err = add_side(baseline, name);
		if (!err)
			err = judge_add_findings(study, study->sides.count - 1, i);
	}
	return err;
}

static int warn_of_leftovers(struct baseline *baseline)
{
	struct study *study = baseline->study;
	string_vec told = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < study->measure_count; i++)
		err = vec_push(&told, study->sides.items[0].measures[i].name);
	vec_for_each(reading, &baseline->readings) {
		if (err || find_name(&told, reading->name) < told.count)
			continue;
		err = vec_push(&told, reading->name);
		if (!err)
			err = study_warn(study, "%s has no partner: only the baseline has it",
					 reading->name);
	}
	vec_free(&told);
	return err;
}

static int warn_of_machine(struct baseline *baseline, const struct saved_meta *then)
{
	const struct output_meta *now = &baseline->study->meta;
	const char *const facts[][3] = { { "host", then->host, now->host },
					 { "CPU", then->cpu_model, now->cpu_model },
					 { "kernel", then->kernel, now->kernel } };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(facts); i++) {
		if (!is_same(facts[i][1], facts[i][2]))
			err = study_warn(baseline->study,
					 "the machine differs: the baseline's %s is %s, and this "
					 "one is %s",
					 facts[i][0], facts[i][1] ? facts[i][1] : "unknown",
					 facts[i][2] ? facts[i][2] : "unknown");
	}
	return err;
}

static int take_frame(struct baseline *baseline, const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		if (!reading->elapsed_ns)
			reading->elapsed_ns = frame->elapsed.ns;
		if (vec_push(&baseline->readings, *reading))
			return -ENOMEM;
	}
	return 0;
}

static int read_file(struct baseline *baseline)
{
	struct study *study = baseline->study;
	struct saved_file file;
	size_t damaged = 0;
	int err = saved_open(&file, baseline->path, &baseline->pool);

	for (int item; !err && (item = saved_next(&file)) != SAVED_END;) {
		if (item == SAVED_FRAME)
			err = take_frame(baseline, &file.frame);
		else if (item == -EBADMSG)
			err = damaged++ ? 0 : study_warn(study, "skipped %s", error_message());
		else if (item < 0)
			err = item;
	}
	study->has_damage = damaged;
	if (!err && damaged > 1)
		err = study_warn(study, "skipped %zu damaged lines in all", damaged);
	if (!err)
		err = warn_of_machine(baseline, &file.meta);
	saved_close(&file);
	return err;
}

int baseline_add(struct study *study)
{
	struct baseline baseline = { .study = study, .path = study->settings->baseline };
	int err = read_file(&baseline);

	if (!err)
		err = list_commands(&baseline);
	if (!err)
		err = add_sides(&baseline);
	if (!err)
		err = warn_of_leftovers(&baseline);
	vec_free(&baseline.names);
	vec_free(&baseline.readings);
	pool_free(&baseline.pool);
	/* What we keep resident hides a smaller peak of the commands. */
	malloc_trim(0);
	return err;
}
