/* SPDX-License-Identifier: MIT */
/* What the command line of `stat` asks for. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "format/output.h"
#include "options.h"

enum {
	CHUNK_AUTO = -1,
	DELAY_UNTIL_ENABLED = -1,
	REPEAT_FOR_EVER = 0,
};

struct stat_settings {
	/* Events */
	string_vec events;
	string_vec metrics;
	string_vec metric_files;
	struct hwt_events_options machine;
	bool keep_going;
	bool topdown;
	bool regions;
	bool metrics_only;
	int detail;
	bool no_events;
	bool all_user;
	bool all_kernel;

	/* Sensors */
	bool freq;
	const char *freq_source;

	/* Counters */
	int chunk; /* events in a turn, CHUNK_AUTO, or 0 */
	int chunk_ms;
	bool no_multiplex;
	bool dry_run;

	/* Targets */
	const char *const *argv; /* NULL without a command */
	int_vec pids;
	int_vec tids;
	string_vec name_lists; /* as --name gave them */
	string_vec programs; /* the same, one by one */
	struct arena arena;
	bool all_cpus;
	const char *cpus;
	string_vec cgroups;
	const char *each_cgroup;
	bool no_inherit;
	bool every_rank;

	/* Rows */
	bool per_cpu;
	bool per_core;
	bool per_die;
	bool per_socket;
	bool per_node;
	bool per_thread;
	bool per_process;
	bool per_pmu;
	const char *sort_key;

	/* Time */
	int interval_ms;
	int interval_count;
	bool summary;
	int timeout_ms;
	int delay_ms;
	int repeat;
	const char *control;
	const char *pre;
	const char *post;
	bool sync;

	/* Output */
	struct output_options output;
	bool perf_json;
	int log_fd; /* -1 if it was not given */
	bool quiet;
	bool strict;
	int verbose;
};

extern const struct option_group stat_option_groups[];
extern const struct lacking_option stat_lacking_options[];

void settings_init(struct stat_settings *settings);

/* Refuses options that contradict each other, then works out what the rest imply. */
int settings_resolve(struct stat_settings *settings);

bool settings_name_tasks(const struct stat_settings *settings);

/* Whether each thread or process has rows of its own. */
bool settings_split_tasks(const struct stat_settings *settings);

/* Whether processes are counted apart only so that a `query` can name them. */
bool settings_await_names(const struct stat_settings *settings);

/* Whether standard error carries rows for a program, and so must carry nothing else. */
bool settings_reserve_stderr(const struct stat_settings *settings);

void settings_free(struct stat_settings *settings);
