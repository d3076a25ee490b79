/* SPDX-License-Identifier: MIT */
/* The runs of `stat`, each between its --pre and --post, and the commands of --control. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "commands/stat/stat.h"
#include "control.h"
#include "dry_run.h"
#include "output.h"
#include "region_file.h"

enum {
	STATUS_AFTER_SIGNAL = 128
};

/* What starts anew with each run. */
struct stat_run_state {
	bool is_delayed; /* the time of -D has not passed */
	bool is_stopped; /* by the control command */
	bool is_continued; /* by another run of --no-multiplex, which counts the next events */
	bool drills_on; /* another run of --drill counts the children of its bottleneck */
	unsigned int waiting_pings; /* for the delay to pass */
};

struct stat_job {
	struct stat_settings *settings;
	struct measurement m;
	struct control control;
	struct region_file regions;
	struct hwt_accumulator *mean; /* of -r N */
	struct hwt_accumulator *task_sum; /* if the settings await names */
	struct hwt_topdown *topdown; /* or NULL */
	struct stat_run_state run;
	unsigned int runs; /* finished so far; those of --no-multiplex count as one */
	bool has_drilled;
	bool has_matched; /* a process of --name was seen */
	struct text no_match; /* why not, until then */
};

/*
 * Frames
 */

/* Returns whether @frame has a process of --name. That none has is an error only at the end. */
static bool note_match(struct stat_job *job, const struct hwt_frame *frame)
{
	const struct hwt_reading *reading;
	const char *reason = NULL;
	int64_t pid;

	for (size_t i = 0; (reading = hwt_frame_reading(frame, i)); i++) {
		if (!hwt_reading_label_number(reading, HWT_LABEL_PID, &pid))
			return job->has_matched = true;
		if (!reason && hwt_reading_status(reading) == HWT_STATUS_NOT_COUNTED)
			reason = hwt_reading_reason(reading);
	}
	if (!job->no_match.length)
		text_add(&job->no_match, reason ? reason : "no process matched");
	return false;
}

static void report_no_match(struct stat_job *job)
{
	const struct stat_settings *settings = job->settings;
	const bool is_strict = settings->measurement.strict;
	const bool table_said_it = output_is_format(&settings->output, "table") &&
				   !settings->quiet && !settings->output.path &&
				   settings->log_fd < 0;

	if (job->has_matched || !job->no_match.length)
		return;
	progress_erase(&job->m.progress);
	if (is_strict || (!table_said_it && !settings->reserves_stderr))
		command_say("%s: %s", is_strict ? "--strict" : "--name",
			    text_string(&job->no_match));
	job->m.has_failed |= is_strict;
}

static int take_result(struct hwt_accumulator *accumulator, const struct hwt_frame **frame)
{
	const int result = hwt_accumulator_next(accumulator, frame);

	return result < 0 ? result : 0;
}

static int analyse(struct stat_job *job, const struct hwt_frame **frame)
{
	return job->topdown ? hwt_topdown_analyse(job->topdown, *frame, frame) : 0;
}

static int read_counters(struct measurement *m, enum hwt_span span, const struct hwt_frame **frame)
{
	struct stat_job *job = m->data;
	int result = hwt_counters_read(m->counters, span, frame);

	/* While no process matches, every value is missing, which --strict must ignore. */
	if (!result && job->settings->counters.program_count)
		m->options.strict = note_match(job, *frame) && job->settings->measurement.strict;
	if (!result && job->task_sum)
		result = hwt_accumulator_add(job->task_sum, *frame, NULL);
	return result > 0 ? take_result(job->task_sum, frame) : result ?: analyse(job, frame);
}

static int add_to_mean(struct stat_job *job)
{
	const struct hwt_frame *frame;
	int err = measurement_read(&job->m, HWT_SPAN_TOTAL, &frame);

	if (err)
		return err;
	measurement_check(&job->m, frame);
	if (job->settings->shows_runs && (err = measurement_write(&job->m, frame)))
		return err;
	return hwt_accumulator_add(job->mean, frame, NULL);
}

/* Prints the last frames of a run, or adds its total to the mean. */
static int deliver(struct stat_job *job)
{
	struct measurement *m = &job->m;
	/* Stopped counters make the total equal to the sum of the intervals. */
	int err = m->options.interval_ms && m->options.summary ? hwt_counters_stop(m->counters) : 0;

	if (!err)
		err = job->mean ? add_to_mean(job) : measurement_print_last(m);
	job->runs += !err;
	return err;
}

/*
 * The commands of --control
 */

static int answer_pings(struct stat_job *job)
{
	int err = 0;

	for (; !err && job->run.waiting_pings; job->run.waiting_pings--)
		err = control_acknowledge(&job->control);
	return err;
}

/* Prints the totals so far of the processes of @program, or with NULL of the whole target. */
static int query(struct stat_job *job, const char *program)
{
	const struct hwt_counters_options *target = &job->settings->counters;
	const uint64_t split = target->split;
	const struct hwt_frame *frame;
	int err;

	if (!program || (target->program_count == 1 &&
			 !strcmp(basename(target->programs[0]), basename(program))))
		return measurement_print_so_far(&job->m);
	if (!(split & HWT_BY(HWT_LABEL_PID)))
		return error_set(EINVAL,
				 "--control: 'query %.80s' needs the counts of each process; start "
				 "stat with --per-process, --per-thread or --name",
				 program);
	err = hwt_counters_query(job->m.counters, program, split, &frame);
	if (err == -ESHUTDOWN)
		return error_set(ESHUTDOWN,
				 "--control: 'query %.80s' came while counting was disabled; send "
				 "it before 'disable', or send 'query' alone",
				 program);
	job->m.run = job->runs + 1;
	return err ?: analyse(job, &frame) ?: measurement_write(&job->m, frame);
}

static int run_control_command(void *data, enum control_verb verb, const char *name)
{
	struct stat_job *job = data;
	int err = 0;

	if (job->run.is_stopped)
		return error_set(ESHUTDOWN, "--control: a command came after 'stop', which ends "
					    "the count; to pause it, send 'disable'");
	switch (verb) {
	case CONTROL_ENABLE:
		err = hwt_counters_start(job->m.counters) ?: answer_pings(job);
		break;
	case CONTROL_DISABLE:
		err = hwt_counters_stop(job->m.counters);
		break;
	case CONTROL_PING:
		job->run.waiting_pings++;
		return job->run.is_delayed ? 0 : answer_pings(job);
	case CONTROL_QUERY:
		/* One that fails is acknowledged too, or its sender would wait for ever. */
		if (query(job, name))
			measurement_fail(&job->m);
		break;
	case CONTROL_STOP:
		job->run.is_stopped = true;
		return 0;
	}
	return err ? err : control_acknowledge(&job->control);
}

/* A bad command fails the job, but is no reason to lose the workload or its counts. */
static int serve_control(struct measurement *m)
{
	struct stat_job *job = m->data;

	if (control_serve(&job->control, run_control_command, job))
		measurement_fail(m);
	measurement_watch(m, job->control.fd);
	return job->run.is_stopped;
}

/*
 * One run
 */

/* Starts the span that the sensors of --freq cover, or starts it again. */
static int open_sensors(struct stat_job *job)
{
	const struct stat_settings *settings = job->settings;
	struct measurement *m = &job->m;
	const struct hwt_freq_options options = {
		.size = sizeof(options),
		.sysfs = settings->machine.sysfs,
		.procfs = settings->machine.procfs,
		.cpus = settings->counters.cpus,
		.source = settings->freq_source,
		.flags = settings->rows == ROWS_PER_SOCKET ? HWT_FREQ_NO_CPUS : 0,
		.log = job->runs || m->freq ? NULL : settings->counters.log,
		.frame_ms = (uint64_t)m->options.interval_ms,
	};
	const char *source;
	int err;

	if (!options.source)
		return 0;
	hwt_freq_close(m->freq);
	m->freq = NULL;
	err = hwt_freq_open(&options, &m->freq);
	source = err ? NULL : hwt_freq_source(m->freq);
	/* A task's counters never see the probe, which runs in threads of our own. */
	m->counts_probe = options.cpus && source && !strcmp(source, "probe");
	return err;
}

/* As in perf, intervals and the timeout start when the delay is over. */
static int start_clocks(struct stat_job *job)
{
	struct measurement *m = &job->m;
	const int err = measurement_start_clocks(m);

	/* A command has the terminal to itself, and repeats show their own progress. */
	if (!m->options.interval_ms && !m->workload && job->settings->repeat == 1 &&
	    !job->settings->reserves_stderr)
		m->alarm_at_ns = m->loop.origin_ns + PROGRESS_DELAY_NS;
	return err;
}

static int start(struct measurement *m)
{
	struct stat_job *job = m->data;

	measurement_watch(m, job->control.fd);
	if (!job->run.is_delayed)
		return start_clocks(job);
	m->alarm_at_ns = command_now_ns() + (uint64_t)job->settings->delay_ms * NS_PER_MS;
	return 0;
}

/* Ends the delay, or shows the progress. */
static int serve_alarm(struct measurement *m)
{
	struct stat_job *job = m->data;
	const uint64_t seconds = (command_now_ns() - m->loop.origin_ns) / NS_PER_SECOND;

	if (job->run.is_delayed) {
		job->run.is_delayed = false;
		return open_sensors(job) ?: hwt_counters_start(m->counters) ?: answer_pings(job) ?: start_clocks(job);
	}
	if (progress_show(&m->progress, "counting for %llu s; Ctrl-C prints the counts",
			  (unsigned long long)seconds))
		m->alarm_at_ns = m->loop.origin_ns + (seconds + 1) * NS_PER_SECOND;
	return 0;
}

/* Returns 1 if another run must follow. A command that failed is not run again. */
static int drill(struct stat_job *job)
{
	struct measurement *m = &job->m;
	const struct hwt_frame *frame;

	if (!job->settings->drill || m->interruption || m->loop.status || job->run.is_stopped)
		return 0;
	return measurement_read(m, HWT_SPAN_TOTAL, &frame) ?: hwt_topdown_drill(job->topdown);
}

static int conclude(struct stat_job *job)
{
	struct measurement *m = &job->m;
	int result;

	job->run.is_continued = hwt_counters_runs_left(m->counters) && !m->interruption;
	if (job->run.is_continued)
		return hwt_counters_stop(m->counters);
	result = drill(job);
	job->run.drills_on = result > 0;
	if (result)
		return result > 0 ? 0 : result;
	/* A run that was cut short would spoil the mean of the whole ones. */
	return job->mean && job->runs && m->interruption ? 0 : deliver(job);
}

static int finish(struct measurement *m)
{
	struct stat_job *job = m->data;

	if (!job->run.is_stopped)
		return conclude(job);
	if (hwt_counters_stop(m->counters) || conclude(job))
		measurement_fail(m);
	return control_acknowledge(&job->control);
}

static const struct measurement_ops stat_ops = {
	.start = start,
	.tick = measurement_print_interval,
	.alarm = serve_alarm,
	.input = serve_control,
	.report = measurement_print_so_far,
	.finish = finish,
	.read = read_counters,
};

/*
 * After @refusal, by which no event can be counted: scripts for perf still expect its rows. Under
 * perf's name, events that the machine merely lacks are no failure, and the command runs.
 */
static int open_without_counts(struct stat_job *job, struct hwt_counters_options *options,
			       int refusal)
{
	struct measurement *m = &job->m;
	const enum hwt_span span = m->options.interval_ms ? HWT_SPAN_INTERVAL : HWT_SPAN_TOTAL;
	const struct hwt_reading *first;
	const struct hwt_frame *frame;
	struct text message = { 0 };
	int err;

	text_add(&message, error_message());
	options->flags |= HWT_COUNTERS_KEEP_GOING;
	options->log = NULL;
	err = hwt_counters_open(m->events, options, &m->counters)
		      ?: hwt_counters_read(m->counters, HWT_SPAN_TOTAL, &frame);
	first = err ? NULL : hwt_frame_reading(frame, 0);
	if (!err && !(job->settings->is_perf && first &&
		      hwt_reading_status(first) == HWT_STATUS_UNSUPPORTED)) {
		err = hwt_counters_read(m->counters, span, &frame) ?: measurement_write(m, frame);
		err = err ?: error_set(-refusal, "%s", text_string(&message));
	}
	text_free(&message);
	return err;
}

/*
 * Counters of CPUs start at once, and must not count the opening of the sensors. Any others cannot,
 * and are slow to open, which must not be measured as idle time.
 */
static int open_counters(struct stat_job *job)
{
	struct hwt_counters_options options = job->settings->counters;
	struct measurement *m = &job->m;
	int err = options.cpus ? open_sensors(job) : 0;

	options.workload = m->workload;
	/* Every run opens the same. */
	if (job->runs)
		options.log = NULL;
	if (err)
		return err;
	err = hwt_counters_open(m->events, &options, &m->counters);
	if ((err == -EOPNOTSUPP || err == -EACCES) && job->settings->has_perf_layout)
		err = open_without_counts(job, &options, err);
	if (!err && !job->runs && job->settings->output.sort_key)
		err = output_check_sort_key(job->settings->output.sort_key, m->counters);
	return err || options.cpus ? err : open_sensors(job);
}

/* Returns whether another run may follow. */
static bool run_once(struct stat_job *job)
{
	struct measurement *m = &job->m;
	struct hwt_workload *previous = m->workload;
	bool has_counted = false;

	job->run = (struct stat_run_state){ .is_delayed = job->settings->delay_ms > 0 };
	if (job->settings->repeat != 1)
		m->run = job->runs + 1;
	if (measurement_new_workload(m, job->regions.environment.items) ||
	    (m->counters ? hwt_counters_next_run(m->counters, m->workload) : open_counters(job)))
		measurement_fail(m);
	else
		has_counted = measurement_run(m);
	m->options.strict = job->settings->measurement.strict;
	if (has_counted && job->settings->regions && region_file_print(&job->regions, m))
		measurement_fail(m);

	/* This comes after the printing, since closing a tracepoint takes some 75 ms. */
	if (!job->run.is_continued)
		measurement_end_run(m);
	hwt_workload_free(previous);
	if (job->run.drills_on) {
		job->has_drilled = true;
		hwt_events_free(m->events);
		m->events = NULL;
		if (stat_list_events(job->settings, NULL, job->topdown, &m->events))
			measurement_fail(m);
	}
	return has_counted && !m->has_failed && !m->interruption;
}

/*
 * All the runs
 */

/* Returns whether the runs may go on. */
static bool run_hook(struct stat_job *job, const char *option, const char *script)
{
	const char *const argv[] = { "/bin/sh", "-c", script, NULL };
	struct measurement hook = { .options.argv = argv, .process = job->m.process };
	int err;

	if (!script)
		return !job->m.interruption;
	err = measurement_new_workload(&hook, NULL) ?: hwt_workload_start(hook.workload) ?: measurement_wait(&hook);
	measurement_end_run(&hook);
	if (hook.interruption)
		job->m.interruption = hook.interruption;
	if (!err && hook.loop.status && !job->m.interruption)
		err = error_set(ECANCELED, "the command of %s failed with status %d: %s", option,
				hook.loop.status, script);
	if (err)
		measurement_fail(&job->m);
	return !err && !job->m.interruption;
}

/* --post tidies up after --pre, so it follows a run that failed too. */
static bool run_between_hooks(struct stat_job *job)
{
	bool may_go_on;

	if (!run_hook(job, "--pre", job->settings->pre))
		return false;
	if (job->settings->sync)
		sync();
	may_go_on = run_once(job);
	return run_hook(job, "--post", job->settings->post) && may_go_on;
}

static bool wants_another_run(struct stat_job *job)
{
	const struct stat_settings *settings = job->settings;
	struct measurement *m = &job->m;

	if (settings->repeat != REPEAT_FOR_EVER && job->runs == (unsigned int)settings->repeat)
		return false;
	if (m->counters && !settings->reserves_stderr)
		progress_show(&m->progress, "%zu more runs for the other events",
			      hwt_counters_runs_left(m->counters));
	else if (job->run.drills_on && !settings->reserves_stderr)
		progress_show(&m->progress, "another run for the next level");
	else if (job->mean && !settings->reserves_stderr)
		progress_show(&m->progress, "run %u of %d", job->runs + 1, settings->repeat);
	return !measurement_is_interrupted(m);
}

static void run_all(struct stat_job *job)
{
	const struct stat_settings *settings = job->settings;
	struct measurement *m = &job->m;
	const struct hwt_frame *mean;
	bool is_unfinished;

	/* A failure costs only time, and the first run reports its cause. */
	if ((settings->repeat != 1 || settings->no_multiplex) && !settings->no_events)
		hwt_events_keep_alive(m->events);
	while (run_between_hooks(job) && wants_another_run(job))
		continue;

	/* Runs that were asked for and not made are no success. */
	is_unfinished = m->counters || job->runs < (unsigned int)settings->repeat;
	if (m->interruption && is_unfinished && !m->exit_status)
		m->exit_status = STATUS_AFTER_SIGNAL + m->interruption;
	/* What the runs of --no-multiplex have counted, if they ended before the last */
	if (m->counters && !job->runs && deliver(job))
		measurement_fail(m);
	m->run = 0;
	/* The levels that --drill has counted, if its last run was not made */
	if (job->has_drilled && !job->runs &&
	    (hwt_topdown_analyse(job->topdown, NULL, &mean) || measurement_write(m, mean)))
		measurement_fail(m);
	if (job->mean && job->runs &&
	    (take_result(job->mean, &mean) || analyse(job, &mean) || measurement_write(m, mean)))
		measurement_fail(m);
}

/* This comes before any open of ours, which could take a number that the user named. */
static int adopt_descriptors(struct stat_job *job)
{
	struct stat_settings *settings = job->settings;
	int err = process_reserve_standard_fds();

	if (!err && settings->log_fd >= 0)
		err = process_check_fd("--log-fd", settings->log_fd, O_WRONLY);
	if (!err && settings->control)
		err = control_open(&job->control, settings->control);
	/* To a writer, descriptor 0 means standard output. */
	if (!err && !settings->log_fd && (settings->output.fd = fcntl(0, F_DUPFD_CLOEXEC, 0)) < 0)
		err = error_from_errno("--log-fd: cannot duplicate descriptor 0");
	return err;
}

static int new_accumulators(struct stat_job *job)
{
	const struct hwt_accumulator_options mean = { .size = sizeof(mean),
						      .mode = HWT_ACCUMULATE_MEAN };
	const struct hwt_accumulator_options task_sum = {
		.size = sizeof(task_sum),
		.mode = HWT_ACCUMULATE_FRAMES,
		.flags = HWT_ACCUMULATOR_GROUP,
		.by = HWT_BY(HWT_LABEL_PMU) | HWT_BY(HWT_LABEL_LEVEL),
		.events = job->m.events,
	};

	if (job->settings->awaits_names)
		return hwt_accumulator_new(&task_sum, &job->task_sum);
	return job->settings->repeat > 1 ? hwt_accumulator_new(&mean, &job->mean) : 0;
}

static int new_topdown(struct stat_job *job)
{
	const struct stat_settings *settings = job->settings;
	const struct hwt_topdown_options options = {
		.size = sizeof(options),
		.level = (uint32_t)settings->tree_level,
		.flags = settings->drill ? HWT_TOPDOWN_DRILL : 0,
		.counters = &settings->counters,
		.argv = settings->measurement.argv,
	};

	return settings->tree_level == NO_TREE ? 0 : hwt_topdown_new(&options, &job->topdown);
}

static void describe_target(struct stat_job *job)
{
	const struct hwt_counters_options *target = &job->settings->counters;
	const int_vec *ids = target->pid_count ? &job->settings->pids : &job->settings->tids;
	struct text *subject = &job->m.subject;

	if (!output_is_format(&job->settings->output, "perf") || target->program_count ||
	    (!ids->count && !target->cpus) || (target->pid_count && target->tid_count)) {
		output_describe_target(target, job->m.options.argv, subject);
	} else if (ids->count) {
		text_add(subject, target->pid_count ? "process id " : "thread id ");
		for (size_t i = 0; i < ids->count; i++)
			text_printf(subject, "%c%d", i ? ',' : '\'', ids->items[i]);
		text_add_char(subject, '\'');
	} else if (!strcmp(target->cpus, "all")) {
		text_add(subject, "'system wide'");
	} else {
		text_printf(subject, "'CPU(s) %s'", target->cpus);
	}
}

/* Does all that can fail before any work starts. */
static int prepare(struct stat_job *job)
{
	struct stat_settings *settings = job->settings;
	struct measurement *m = &job->m;
	int err = adopt_descriptors(job) ?: new_topdown(job) ?: stat_list_events(settings, &job->regions, job->topdown, &m->events);

	describe_target(job);
	if (!settings->is_perf)
		output_add_rank(&settings->output, settings->is_idle_rank, &m->subject);
	if (!err && !settings->quiet)
		err = measurement_open_writer(m, &settings->output,
					      settings->is_topdown ? "topdown" : "stat");
	if (!err)
		err = new_accumulators(job);
	/* Last, so that Ctrl-C still ends a wait for standard input or for a FIFO's reader. */
	if (!err)
		err = process_set_up(&m->process);
	if (!err && settings->regions)
		err = region_file_create(&job->regions);
	progress_begin(&m->progress);
	return err;
}

int stat_run(struct stat_settings *settings)
{
	struct stat_job job = {
		.settings = settings,
		.m = { .options = settings->measurement, .ops = &stat_ops, .data = &job },
		.control = CONTROL_NONE,
	};
	int err = prepare(&job);

	if (!err && settings->dry_run && settings->measurement.strict)
		dry_run_find_missing(job.m.events, &job.m.first_missing);
	if (!err && settings->dry_run)
		err = dry_run_write(job.m.events, settings->counters.cpus, job.m.writer);
	else if (!err)
		run_all(&job);
	if (err)
		measurement_fail(&job.m);
	report_no_match(&job);

	hwt_topdown_free(job.topdown);
	hwt_accumulator_free(job.mean);
	hwt_accumulator_free(job.task_sum);
	region_file_free(&job.regions);
	control_close(&job.control);
	text_free(&job.no_match);
	return measurement_finish(&job.m);
}
