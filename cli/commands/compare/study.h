/* SPDX-License-Identifier: MIT */
/* The commands, what each run of them measured, and what follows from that. */
#pragma once

#include "base/arena.h"
#include "commands/compare/settings.h"
#include "frame/ratio.h"

struct run {
	uint64_t time_ns; /* its end, since the start of the study */
	uint64_t elapsed_ns;
	double values[]; /* for each measure; NAN if it is missing */
};

/* A command, or its runs in a baseline. */
struct side {
	const char *name; /* the label `benchmark` of its readings */
	const char *tag; /* what a table calls it: "A", "B" */
	const char *command; /* NULL in a baseline */
	string_vec argv;
	const char *preparation;

	/* For each measure: its name, unit and labels, and the worst status of any run. */
	struct hwt_reading *measures;
	bool has_remark; /* a frame had one, and it is among the warnings */
	size_t run_count;
	void *runs;
	size_t mapped_size;
};

enum gate {
	GATE_NONE,
	GATE_PASS,
	GATE_UNDECIDED,
	GATE_FAIL,
	GATE_UNMEASURED, /* the later one prevails */
};

/* One measure of one side against another's. */
struct finding {
	size_t a, b; /* sides */
	size_t measure;
	struct ratio ratio;
	enum ratio_verdict verdict;
	enum gate gate;
	const char *method;
	const char *obstacle; /* why no number of runs would give a verdict, or NULL */
};

struct study {
	const struct compare_settings *settings;
	struct output_meta meta;
	VEC(struct side) sides; /* the commands, then those of a baseline */
	size_t command_count;
	size_t measure_count;
	VEC(struct finding) findings;
	string_vec warnings;
	const char *ending; /* why the runs stopped */
	bool has_damage; /* lines of the baseline were skipped */
	struct arena arena;
};

/* Makes a side for each command of the settings. */
int study_init(struct study *study, const struct compare_settings *settings);

/* Takes the measures from a frame of the events. */
int study_set_measures(struct study *study, const struct hwt_frame *frame);

/* Gives @side those measures, each with the status OK. */
int study_describe_side(struct study *study, struct side *side, const struct hwt_reading *measures);

/* The run at @position, for which it makes room. It counts once run_count covers it. */
struct run *study_place_run(const struct study *study, struct side *side, size_t position);
struct run *study_run(const struct study *study, const struct side *side, size_t position);

/* Notes the status of @reading, and gives its value or NAN. */
int study_take_reading(struct study *study, struct hwt_reading *measure,
		       const struct hwt_reading *reading, double *value);

/* Gets the values that a measure has, in the order of the runs, and returns their number. */
size_t study_values(const struct study *study, const struct side *side, size_t measure,
		    double *values);

/* Room for any side's values. The caller frees it. */
double *study_new_values(const struct study *study);

/* A measure over all the runs of @side: its median, between the least and the most. */
int study_summarise(const struct study *study, const struct side *side, size_t measure,
		    struct hwt_reading *summary);

/* Yields 0 or -ENOMEM. */
#define study_warn(study, ...) study_add_warning(study, arena_printf(&(study)->arena, __VA_ARGS__))
int study_add_warning(struct study *study, const char *warning);

void study_release(struct study *study);
