/* SPDX-License-Identifier: MIT */
/* Saved runs as contenders: those of the baseline, and those that take the place of commands. */
#include <malloc.h>
#include <math.h>
#include <string.h>

#include "base/match.h"
#include "compare/comparison.h"
#include "compare/saved_runs.h"
#include "format/writer.h"

static int read_file(struct hwt_comparison *c, const char *path, struct saved_runs *runs)
{
	const char *region = c->options.region;
	int err = saved_runs_read(runs, path, region);

	c->result.damaged_lines += runs->damaged_lines;
	if (!err && runs->damaged_lines)
		err = comparison_warn(c, "skipped %s", runs->first_damage);
	if (!err && runs->damaged_lines > 1)
		err = comparison_warn(c, "skipped %zu damaged lines in all", runs->damaged_lines);
	for (size_t i = 0; !err && i < runs->remarks.count; i++)
		err = comparison_warn(c, "%s: %s", path, runs->remarks.items[i].text);
	if (err || runs->benchmarks.count)
		return err;
	if (region)
		return error_set(EINVAL, "'%s' has no region '%s'; see 'hwtally report %s'", path,
				 region, path);
	return error_set(EINVAL, "'%s' holds no runs; make it with 'hwtally compare --save'", path);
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

/* stat -r keeps only the mean of its runs, and a comparison's result the median. */
static void keep_summary(struct hwt_reading *wanted, const struct hwt_reading *summary)
{
	wanted->runs = summary->runs;
	wanted->stddev = summary->stddev;
	if (summary->has_bounds)
		reading_set_bounds(wanted, summary->low, summary->high);
	labels_set_text(&wanted->labels, HWT_LABEL_STATISTIC,
			reading_is_median(summary) ? "median" : "mean");
}

static int load_reading(struct hwt_comparison *c, struct contender *saved,
			const struct saved_benchmark *benchmark, size_t position, bool is_baseline)
{
	struct hwt_reading *wanted = &saved->readings[position];
	const struct hwt_reading *first = NULL;
	const struct hwt_reading *namesake = NULL;
	const char *reason = is_baseline ? "the baseline lacks it; save it again with this event"
					 : "the file lacks it for this benchmark";
	size_t count = 0;

	vec_for_each(reading, &benchmark->readings) {
		namesake = match_equal(reading->name, wanted->name) ? reading : namesake;
		/* An event that was asked for twice has not run twice as often. */
		if (!readings_are_comparable(reading, wanted) ||
		    (first && reading->index != first->index))
			continue;
		first = reading;
		if (store(c, saved, count++, position, reading))
			return -ENOMEM;
	}
	if (count == 1 && first->runs > 1 && reading_has_value(first))
		keep_summary(wanted, first);
	if (count)
		return 0;
	if (namesake && reading_is_simulated(namesake) != reading_is_simulated(wanted))
		reason = "only one of the two counts is simulated; give --simulate to both or "
			 "neither";
	else if (namesake)
		reason = "the baseline has it for other modes, regions, PMUs or units; save it "
			 "again as this user, and with these options";
	reading_degrade(wanted, HWT_STATUS_GONE, reason);
	if (!is_baseline || saved != &c->contenders.items[c->options.count])
		return 0;
	return comparison_warn(c, "%s has no partner: %s", wanted->name, reason);
}

/* @contender has its name and tag, which are NULL if memory ran out. */
static int load_contender(struct hwt_comparison *c, struct contender contender,
			  const struct saved_benchmark *benchmark,
			  const struct hwt_reading *readings, bool is_baseline)
{
	int err;

	contender.block = NO_BLOCK;
	if (!contender.name || !contender.tag ||
	    arena_copy(&c->arena, benchmark->parameter, &contender.parameter))
		return -ENOMEM;
	err = vec_push(&c->contenders, contender)
		      ?: contender_set_readings(c, vec_last(&c->contenders), readings);
	for (size_t i = 0; !err && i < c->reading_count; i++)
		err = load_reading(c, vec_last(&c->contenders), benchmark, i, is_baseline);
	vec_for_each(reading, &benchmark->functions)
		err = err ?: functions_add(c, vec_last(&c->contenders), reading);
	return err;
}

static bool is_wanted(const struct hwt_comparison_options *options, const char *name)
{
	for (size_t i = 0; options->saved && i < options->value_count; i++) {
		if (match_list(options->value_names[i], name, true))
			return true;
	}
	return !options->saved || !options->value_count;
}

/* Puts one of each reading that the file has into `c->frame`. */
static int list_readings(struct hwt_comparison *c, const struct saved_runs *runs)
{
	vec_for_each(benchmark, &runs->benchmarks) {
		vec_for_each(reading, &benchmark->readings) {
			bool is_new = is_wanted(&c->options, reading->name);

			for (size_t i = 0; is_new && i < c->frame.readings.count; i++)
				is_new = !readings_are_comparable(&c->frame.readings.items[i],
								  reading);
			if (is_new && vec_push(&c->frame.readings, *reading))
				return -ENOMEM;
		}
	}
	c->reading_count = c->frame.readings.count;
	for (size_t i = 0; i < c->options.value_count; i++) {
		bool is_found = false;

		vec_for_each(reading, &c->frame.readings)
			is_found |= match_list(c->options.value_names[i], reading->name, true);
		if (!is_found)
			return error_set(
				ENOENT, "'%s' has no reading '%s'; see 'hwtally report %s'",
				c->options.saved, c->options.value_names[i], c->options.saved);
	}
	return 0;
}

int baseline_load_saved(struct hwt_comparison *c)
{
	const char *path = c->options.saved;
	struct saved_runs runs = { 0 };
	int err = read_file(c, path, &runs) ?: list_readings(c, &runs);
	bool is_one_command = true;

	/* Each point of a sweep has another name, and a column of its own to show it. */
	for (size_t i = 1; i < runs.benchmarks.count; i++)
		is_one_command &= !match_equal(runs.benchmarks.items[i].parameter,
					       runs.benchmarks.items[i - 1].parameter);
	vec_for_each(benchmark, &runs.benchmarks) {
		struct contender contender = { .name = arena_strdup(&c->arena,
								    benchmark->name ?: path) };

		contender.tag = is_one_command ? path : contender.name;
		err = err
			      ?: load_contender(c, contender, benchmark, c->frame.readings.items,
						false);
	}
	c->options.count = c->contenders.count;
	c->meta = runs.meta;
	err = err ?: meta_complete(&c->meta, NULL, &c->arena);
	saved_runs_free(&runs);
	return err;
}

/* hyperfine's files and CSV do not say where they were made. */
static int warn_if_differs(struct hwt_comparison *c, const char *what, const char *then,
			   const char *now)
{
	if (!then || !now || !strcmp(then, now))
		return 0;
	return comparison_warn(c,
			       "the machine differs: the baseline's %s is %s, and this one is %s",
			       what, then, now);
}

static int warn_of_machine(struct hwt_comparison *c, const struct hwt_meta *then)
{
	struct hwt_meta *now = &c->meta;

	if (!c->options.saved && meta_complete(now, c->machine.procfs ?: "/proc", &c->arena))
		return -ENOMEM;
	/* Libraries choose routines by the CPU, and nothing else reaches a simulated count. */
	if (c->simulates)
		return warn_if_differs(c, "CPU", then->cpu_model, now->cpu_model);
	return warn_if_differs(c, "host", then->host, now->host)
		?: warn_if_differs(c, "CPU", then->cpu_model, now->cpu_model)
		?: warn_if_differs(c, "kernel", then->kernel, now->kernel);
}

/*
 * A single saved benchmark is the partner of every contender. Of several, it is the one with the
 * same name and parameter, or else the only one that has either. NULL if there is none.
 */
static const struct saved_benchmark *find_partner(const struct saved_runs *runs,
						  const struct contender *contender)
{
	const struct saved_benchmark *by_parameter = NULL;
	const struct saved_benchmark *by_name = NULL;
	size_t with_parameter = 0;
	size_t with_name = 0;

	vec_for_each(benchmark, &runs->benchmarks) {
		const bool has_parameter = match_equal(benchmark->parameter, contender->parameter);
		const bool has_name = match_equal(benchmark->name, contender->name);

		if (runs->benchmarks.count == 1 || (has_name && has_parameter))
			return benchmark;
		by_parameter = has_parameter ? benchmark : by_parameter;
		with_parameter += has_parameter && contender->parameter;
		by_name = has_name ? benchmark : by_name;
		with_name += has_name;
	}
	/* hyperfine sorts the parameters by name, so its label may differ from ours. */
	if (with_name == 1 && (with_parameter != 1 || !by_name->parameter))
		return by_name;
	return with_parameter == 1 ? by_parameter : NULL;
}

static int load_partners(struct hwt_comparison *c, const struct saved_runs *runs)
{
	const char *path = c->options.baseline;
	int err = 0;

	for (size_t i = 0; !err && i < c->options.count; i++) {
		const struct contender *contender = &c->contenders.items[i];
		const struct saved_benchmark *partner = find_partner(runs, contender);
		struct contender saved = { .tag = c->options.saved ? path : "saved" };

		if (!partner)
			return error_set(
				ENOENT,
				"'%s' holds %zu commands, and none is '%s'%s; name them alike, "
				"as with --name '%s'",
				path, runs->benchmarks.count, contender->name,
				runs->benchmarks.items->parameter ? " with the same parameters"
								  : "",
				runs->benchmarks.items->name ?: "");
		if (!i || runs->benchmarks.count > 1) {
			saved.name = partner->name ? arena_printf(&c->arena, "%s (%s)",
								  partner->name, path)
						   : path;
			err = load_contender(c, saved, partner, contender->readings, true);
		}
		err = err ?: verdicts_add(c, c->contenders.count - 1, i);
	}
	return err;
}

static int warn_of_unused_readings(struct hwt_comparison *c, const struct saved_runs *runs)
{
	struct strmap seen = { 0 };
	int err = 0;

	for (size_t i = 0; i < c->reading_count; i++)
		strmap_intern(&seen, c->contenders.items[0].readings[i].name);
	vec_for_each(reading, &runs->benchmarks.items->readings) {
		if (err || strmap_find(&seen, reading->name) || !reading_has_value(reading) ||
		    !is_wanted(&c->options, reading->name))
			continue;
		strmap_intern(&seen, reading->name);
		err = comparison_warn(c, "%s has no partner: only the baseline has it",
				      reading->name);
	}
	err = seen.failed ? error_no_memory() : err;
	strmap_free(&seen);
	return err;
}

int baseline_load(struct hwt_comparison *c)
{
	struct saved_runs runs = { 0 };
	int err = read_file(c, c->options.baseline, &runs) ?: warn_of_machine(c, &runs.meta);

	if (!err)
		err = load_partners(c, &runs) ?: warn_of_unused_readings(c, &runs);
	saved_runs_free(&runs);
	/* What we keep resident hides a smaller peak of the commands. */
	if (c->runner)
		malloc_trim(0);
	return err;
}
