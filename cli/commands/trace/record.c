/* SPDX-License-Identifier: MIT */
/* hwtally trace record: every switch and migration of a command's or a process's threads. */
#include <inttypes.h>
#include <stdio.h>

#include "commands/trace/trace.h"
#include "measurement.h"
#include "output.h"
#include "region_file.h"
#include "trace/append.h"

enum {
	NUMBER_SIZE = 12
};

struct record_command {
	struct measurement m;
	struct hwt_writer_options output;
	int_vec pids;
	bool wants_regions;
	bool quiet;
	bool verbose;
	struct hwt_recorder *recorder;
	struct region_file regions;
};

#define FIELD(name) offsetof(struct record_command, name)

static const struct option options[] = {
	{ "output", 'o', "FILE",
	  "the recording, by default trace.hwt, or trace-%r.hwt in a rank; %h, %p and %r as for "
	  "stat",
	  option_set_text, FIELD(output.path) },
	{ "pid", 'p', "PIDS", "these processes, for as long as a command runs", option_add_ids,
	  FIELD(pids) },
	{ "regions", 0, NULL, "add the regions and trace points that the command marks",
	  option_set_flag, FIELD(wants_regions) },
	{ "timeout", 0, "MS", "end the recording, and the command, after MS milliseconds",
	  option_set_ms, FIELD(m.options.timeout_ms) },
	{ "strict", 0, NULL, "fail if any record may be missing", option_set_flag,
	  FIELD(m.options.strict) },
	{ "verbose", 'v', NULL, "say what is opened, and why", option_set_flag, FIELD(verbose) },
	{ "quiet", 'q', NULL, "print no summary", option_set_flag, FIELD(quiet) },
	{ 0 },
};

static const struct option_group groups[] = { { "Options", options, 0 }, { 0 } };

static int open_recorder(struct record_command *record)
{
	const struct hwt_meta *meta = output_get_meta(record->m.writer);
	const bool has_rank = meta->flags & HWT_META_HAS_RANK;
	char rank[NUMBER_SIZE];
	char ranks[NUMBER_SIZE];
	/* A key whose value is NULL is left out. */
	const char *const about[] = { "host",	 meta->host,
				      "kernel",	 meta->kernel,
				      "command", meta->argv ? *meta->argv : NULL,
				      "rank",	 has_rank ? rank : NULL,
				      "ranks",	 has_rank && meta->ranks ? ranks : NULL,
				      NULL };
	const struct hwt_recorder_options recorder_options = {
		.size = sizeof(recorder_options),
		.pids = record->pids.items,
		.pid_count = record->pids.count,
		.workload = record->m.workload,
		.write = output_write_bytes,
		.write_data = record->m.writer,
		.about = about,
	};

	snprintf(rank, sizeof(rank), "%d", meta->rank);
	snprintf(ranks, sizeof(ranks), "%d", meta->ranks);
	return hwt_recorder_open(&recorder_options, &record->recorder);
}

static void log_targets(const struct record_command *record)
{
	const char *name = output_name(record->m.writer);

	vec_for_each(pid, &record->pids)
		command_say("%s takes the switches of process %d, and of what it starts", name,
			    *pid);
	if (!record->pids.count)
		command_say("%s takes the switches of '%s', and of what it starts", name,
			    *record->m.options.argv);
}

static int prepare(struct record_command *record, char **argv)
{
	struct measurement *m = &record->m;
	int err;

	if (argv[0])
		m->options.argv = (const char *const *)argv;
	else if (!record->pids.count)
		return error_set(EINVAL, "there is nothing to record; give -- COMMAND, or -p PIDS");
	if (record->wants_regions && record->pids.count)
		return error_set(EINVAL,
				 "--regions cannot reach a process that runs already; start "
				 "it with HWTALLY_TRACE=DIR, and give DIR to 'trace report' too");
	err = process_reserve_standard_fds();
	if (!err)
		err = measurement_open_writer(m, &record->output, "trace record");
	if (!err && output_is_terminal(m->writer))
		err = error_set(EINVAL, "a recording is not for a terminal; give -o FILE");
	if (!err)
		err = process_set_up(&m->process);
	if (!err && record->wants_regions)
		err = region_file_create_trace(&record->regions);
	if (!err)
		err = measurement_new_workload(m, record->regions.environment.items)
			      ?: open_recorder(record);
	if (!err && record->verbose)
		log_targets(record);
	return err;
}

static int start(struct measurement *m)
{
	const struct record_command *record = m->data;

	measurement_watch(m, hwt_recorder_fd(record->recorder));
	return measurement_start_clocks(m);
}

static int service(struct measurement *m)
{
	const struct record_command *record = m->data;

	return hwt_recorder_service(record->recorder);
}

/* Returns whether any record may be missing. */
static bool report_losses(const struct hwt_recorder *recorder)
{
	const uint64_t lost = hwt_recorder_count(recorder, HWT_RECORDER_LOST);
	const uint64_t gaps = hwt_recorder_count(recorder, HWT_RECORDER_GAPS);
	const uint64_t dropped = hwt_recorder_count(recorder, HWT_RECORDER_DROPPED);

	if (lost)
		command_say("%" PRIu64 " %s lost; leave a CPU free for the recorder", lost,
			    lost == 1 ? "record was" : "records were");
	else if (gaps)
		command_say("a ring was full, so records may be lost; leave a CPU free for the "
			    "recorder");
	if (dropped)
		command_say("the kernel hid %" PRIu64
			    " of the processes at the exec of a setuid or "
			    "unreadable program; attach to them with -p as root",
			    dropped);
	return lost || gaps || dropped;
}

/* The service writes the recording's header, if the command has ended before the first one. */
static int append_regions(const struct record_command *record, bool *has_losses)
{
	uint64_t count = 0;
	int err = hwt_recorder_service(record->recorder);

	err = err ?: append_trace(record->m.writer, record->regions.directory, &count, has_losses);
	if (!err && !count)
		command_say("no process left a region or a trace point; one must call "
			    "hwt_region_begin() or hwt_trace_value(), and keep its user and "
			    "environment");
	return err;
}

static int finish(struct measurement *m)
{
	const struct record_command *record = m->data;
	bool has_losses = false;
	int err;

	/* The switches are kept, even if the regions cannot be added. */
	if (record->wants_regions && append_regions(record, &has_losses))
		measurement_fail(m);
	err = hwt_recorder_finish(record->recorder);
	if (err)
		return err;
	if (!record->quiet)
		command_say("%s: threads %" PRIu64 ", switches %" PRIu64 ", migrations %" PRIu64,
			    output_name(m->writer),
			    hwt_recorder_count(record->recorder, HWT_RECORDER_THREADS),
			    hwt_recorder_count(record->recorder, HWT_RECORDER_SWITCHES),
			    hwt_recorder_count(record->recorder, HWT_RECORDER_MIGRATIONS));
	if ((report_losses(record->recorder) || has_losses) && m->options.strict)
		m->has_failed = true;
	return 0;
}

static int record_main(char **argv)
{
	static const struct measurement_ops ops = { .start = start,
						    .input = service,
						    .finish = finish };
	struct record_command record = {
		.m = { .ops = &ops, .data = &record },
		.output = { .size = sizeof(record.output),
			    .path = output_is_rank() ? "trace-%r.hwt" : "trace.hwt",
			    .flags = HWT_WRITER_RANK },
	};
	const int result =
		command_parse(&trace_record_command, argv, &record) ?: prepare(&record, argv);

	if (result < 0)
		measurement_fail(&record.m);
	else if (result != OPTIONS_WANT_HELP)
		measurement_run(&record.m);
	hwt_recorder_close(record.recorder);
	region_file_free(&record.regions);
	vec_free(&record.pids);
	return measurement_finish(&record.m);
}

const struct command trace_record_command = {
	.syntax = { .command = "trace record", .groups = groups, .operands_end_options = true },
	.summary = "Record every switch and migration of a program's threads",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.examples = "  hwtally trace record -o run.hwt -- make -j8\n"
		    "  hwtally trace record --regions -o run.hwt -- ./program\n"
		    "  hwtally trace record -o server.hwt -p 1234 --timeout 5s\n",
	.run = record_main,
};
