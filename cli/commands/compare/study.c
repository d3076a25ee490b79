/* SPDX-License-Identifier: MIT */
#include "commands/compare/study.h"

#include <string.h>
#include <sys/mman.h>

#include "base/statistics.h"
#include "commands/compare/words.h"

int study_add_warning(struct study *study, const char *warning)
{
	return warning ? vec_push(&study->warnings, warning) : -ENOMEM;
}

static int set_argv(struct study *study, struct side *side)
{
	const char *const through_shell[] = { "/bin/sh", "-c", side->command, NULL };
	char special = '\0';
	int err = 0;

	if (!side->command[strspn(side->command, " \t\r\n")])
		return error_set(EINVAL, "command %s is empty; name a program", side->tag);
	if (!study->settings->shell)
		err = words_split(side->command, &study->arena, &side->argv, &special);
	for (size_t i = 0; !err && study->settings->shell && i < ARRAY_SIZE(through_shell); i++)
		err = vec_push(&side->argv, through_shell[i]);
	if (!err && special)
		err = study_warn(study, "%s got its '%c' as plain text; for a shell, add --shell",
				 side->tag, special);
	return err;
}

/* Records tell commands apart by name alone, and a command may be compared with itself. */
static const char *name_uniquely(struct study *study, const char *wanted)
{
	const char *name = wanted;

	for (size_t i = 0, copy = 1; name && i < study->sides.count; i++) {
		if (!strcmp(study->sides.items[i].name, name)) {
			name = arena_printf(&study->arena, "%s (%zu)", wanted, ++copy);
			i = SIZE_MAX;
		}
	}
	return name;
}

int study_init(struct study *study, const struct compare_settings *settings)
{
	const string_vec *preparations = &settings->preparations;
	int err = 0;

	*study = (struct study){ .settings = settings, .command_count = settings->commands.count };
	for (size_t i = 0; !err && i < study->command_count; i++) {
		struct side side = { .command = settings->commands.items[i] };

		side.name = name_uniquely(
			study, i < settings->names.count ? settings->names.items[i] : side.command);
		side.tag = i <= 'Z' - 'A' ? arena_printf(&study->arena, "%c", 'A' + (int)i)
					  : arena_printf(&study->arena, "#%zu", i + 1);
		if (settings->baseline && study->command_count == 1)
			side.tag = "now";
		if (preparations->count)
			side.preparation = preparations->items[i % preparations->count];
		if (!side.name || !side.tag || vec_push(&study->sides, side))
			return -ENOMEM;
		err = set_argv(study, vec_last(&study->sides));
	}
	return err;
}

/* Replaces a text that may be NULL by a copy. */
static bool keep(struct study *study, const char **text)
{
	return !*text || (*text = arena_strdup(&study->arena, *text));
}

int study_describe_side(struct study *study, struct side *side, const struct hwt_reading *measures)
{
	static const enum hwt_label kept_labels[] = { HWT_LABEL_LEVEL, HWT_LABEL_PMU };

	side->measures = arena_alloc(&study->arena, study->measure_count * sizeof(*measures));
	if (!side->measures)
		return -ENOMEM;
	for (size_t i = 0; i < study->measure_count; i++) {
		struct hwt_reading *measure = &side->measures[i];

		*measure = (struct hwt_reading){ .name = measures[i].name,
						 .unit = measures[i].unit,
						 .source = measures[i].source,
						 .index = measures[i].index,
						 .kind = measures[i].kind };
		if (!keep(study, &measure->name) || !keep(study, &measure->unit) ||
		    !keep(study, &measure->source))
			return -ENOMEM;
		for (size_t j = 0; j < ARRAY_SIZE(kept_labels); j++) {
			const char *text = labels_text(&measures[i].labels, kept_labels[j]);

			if (!keep(study, &text))
				return -ENOMEM;
			labels_set_text(&measure->labels, kept_labels[j], text);
		}
		labels_set_text(&measure->labels, HWT_LABEL_BENCHMARK, side->name);
	}
	return 0;
}

int study_set_measures(struct study *study, const struct hwt_frame *frame)
{
	int err = 0;

	study->measure_count = frame->readings.count;
	for (size_t i = 0; !err && i < study->command_count; i++)
		err = study_describe_side(study, &study->sides.items[i], frame->readings.items);
	return err;
}

static size_t run_size(const struct study *study)
{
	return sizeof(struct run) + study->measure_count * sizeof(double);
}

struct run *study_run(const struct study *study, const struct side *side, size_t position)
{
	return (void *)((char *)side->runs + position * run_size(study));
}

/* On the heap, the runs would be a part of every child until its exec, and so of its peak. */
struct run *study_place_run(const struct study *study, struct side *side, size_t position)
{
	const size_t size = 2 * (position + 1) * run_size(study);

	if (size / 2 > side->mapped_size) {
		void *runs = side->runs
				     ? mremap(side->runs, side->mapped_size, size, MREMAP_MAYMOVE)
				     : mmap(NULL, size, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (runs == MAP_FAILED) {
			(void)error_no_memory();
			return NULL;
		}
		madvise(runs, size, MADV_DONTFORK);
		side->runs = runs;
		side->mapped_size = size;
	}
	return study_run(study, side, position);
}

int study_take_reading(struct study *study, struct hwt_reading *measure,
		       const struct hwt_reading *reading, double *value)
{
	*value = reading_has_value(reading) ? reading->value : NAN;
	if (!status_is_worse(reading->status, measure->status))
		return 0;
	measure->status = reading->status;
	measure->reason = reading->reason;
	return keep(study, &measure->reason) ? 0 : -ENOMEM;
}

size_t study_values(const struct study *study, const struct side *side, size_t measure,
		    double *values)
{
	size_t count = 0;

	for (size_t i = 0; i < side->run_count; i++) {
		values[count] = study_run(study, side, i)->values[measure];
		if (!isnan(values[count]))
			count++;
	}
	return count;
}

double *study_new_values(const struct study *study)
{
	size_t most = 1;
	double *values;

	vec_for_each(side, &study->sides) {
		if (side->run_count > most)
			most = side->run_count;
	}
	values = calloc(most, sizeof(*values));
	if (!values)
		(void)error_no_memory();
	return values;
}

int study_summarise(const struct study *study, const struct side *side, size_t measure,
		    struct hwt_reading *summary)
{
	double *values = study_new_values(study);
	struct moments moments = { 0 };
	size_t count;

	if (!values)
		return -ENOMEM;
	count = study_values(study, side, measure, values);
	*summary = side->measures[measure];
	summary->runs = (unsigned int)count;
	labels_set_text(&summary->labels, HWT_LABEL_STATISTIC, "median");
	if (count) {
		for (size_t i = 0; i < count; i++)
			moments_add(&moments, values[i]);
		values_sort(values, count);
		reading_set_value(summary, sorted_median(values, count));
		reading_set_bounds(summary, values[0], values[count - 1]);
		summary->stddev = moments_stddev(&moments);
	} else {
		reading_degrade(summary, HWT_STATUS_NOT_COUNTED,
				"no round was finished; allow more time");
	}
	free(values);
	return 0;
}

void study_release(struct study *study)
{
	vec_for_each(side, &study->sides) {
		vec_free(&side->argv);
		if (side->runs)
			munmap(side->runs, side->mapped_size);
	}
	vec_free(&study->sides);
	vec_free(&study->findings);
	vec_free(&study->warnings);
	arena_free(&study->arena);
}
