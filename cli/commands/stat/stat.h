/* SPDX-License-Identifier: MIT */
/* What the command line of `stat` or `topdown` asks for, and the steps that carry it out. */
#pragma once

#include "event_request.h"
#include "measurement.h"

enum {
	CHUNK_AUTO = -1,
	DELAY_UNTIL_ENABLED = -1,
	REPEAT_FOR_EVER = 0,
	NO_TREE = -1,
};

/* What gets a row of its own. */
enum stat_rows {
	ROWS_MERGED,
	ROWS_PER_CPU,
	ROWS_PER_CORE,
	ROWS_PER_CLUSTER,
	ROWS_PER_CACHE,
	ROWS_PER_DIE,
	ROWS_PER_SOCKET,
	ROWS_PER_NODE,
	ROWS_PER_THREAD,
	ROWS_PER_PROCESS,
};

/* Options go straight into the library's structs where they can. stat_resolve() sets the rest. */
struct stat_settings {
	bool is_topdown; /* the command is that, and not stat */
	bool is_perf; /* the program is called perf, and has its defaults */
	struct hwt_events_options machine;
	struct hwt_counters_options counters;
	struct hwt_writer_options output;
	struct measurement_options measurement;

	/* Events */
	struct event_options events;
	uint64_t event_flags; /* of enum hwt_events_flag */
	int detail;
	bool one_group;
	bool topdown;
	int tree_level; /* of --level or --td-level; 0 for the default, or NO_TREE */
	bool drill;
	bool no_events;
	bool all_user;
	bool all_kernel;
	bool regions;
	const char *freq_source; /* NULL without --freq */
	int chunk; /* events in a turn, CHUNK_AUTO, or 0 */
	bool no_multiplex;
	bool dry_run;

	/* Targets */
	int_vec pids;
	int_vec tids;
	struct option_names programs;
	struct option_names cgroups;
	const char *each_cgroup;
	bool all_cpus;
	bool every_rank;
	enum stat_rows rows; /* as in perf, the last option for them counts */
	bool per_process;
	bool hybrid_merge;

	/* Runs */
	int delay_ms;
	int repeat;
	const char *control;
	const char *pre;
	const char *post;
	bool sync;

	/* Output */
	bool perf_json;
	bool shows_runs; /* --table */
	int log_fd; /* -1 if it was not given */
	bool quiet;
	bool verbose;

	/* These follow from the above. */
	struct text escaped_path; /* of -o, under perf's name */
	bool has_perf_layout;
	bool is_idle_rank; /* the first rank of this host counts what was asked for */
	bool awaits_names; /* processes are counted apart only so that a `query` can name them */
	bool reserves_stderr; /* it carries records for a program, and so must carry nothing else */
};

/* The options that `topdown` shares. Their struct is a struct stat_settings. */
extern const struct option stat_mode_options[];
extern const struct option stat_sharing_options[];
extern const struct option stat_target_options[];
extern const struct option stat_row_options[];
extern const struct option stat_time_options[];

/* Parses @argv by the options of @command, makes the runs, and returns the exit status. */
int stat_main_as(const struct command *command, bool is_perf, char **argv);

/* Refuses options that contradict each other, then works out what the rest imply. */
int stat_resolve(struct stat_settings *settings);

struct region_file;

/*
 * Makes the list of events: those of -e and -M or the defaults, those of -d, and their cgroups.
 * With --regions, it passes them on to @regions. @topdown may be NULL. The caller frees @events,
 * after a failure too.
 */
int stat_list_events(struct stat_settings *settings, struct region_file *regions,
		     struct hwt_topdown *topdown, struct hwt_events **events);

/* Makes all the runs, and returns the exit status. */
int stat_run(struct stat_settings *settings);
