/* SPDX-License-Identifier: MIT */
/* hwtally trace record: every switch and migration of a command's or a process's threads. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/vec.h"
#include "commands/trace/trace.h"
#include "format/destination.h"
#include "format/rank.h"
#include "run/loop.h"
#include "run/ticker.h"

enum {
	MOST_FACTS = 5,
	NUMBER_SIZE = 12
};

struct settings {
	const char *path;
	int_vec pids;
	int timeout_ms;
	bool quiet;
	bool verbose;
	bool strict;
	const char *const *argv;
};

struct session {
	const struct settings *settings;
	struct job_rank rank;
	struct destination destination;
	struct process process;
	struct hwt_workload *workload;
	struct hwt_recorder *recorder;
	struct loop loop;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ "output", 'o', "FILE",
	  "the recording, by default trace.hwt, or trace-%r.hwt in a rank; %h, %p and %r as for "
	  "stat",
	  option_set_text, FIELD(path) },
	{ "pid", 'p', "PIDS", "these processes; a command then only sets the span", option_add_ids,
	  FIELD(pids) },
	{ "timeout", 0, "MS", "end the recording, and the command, after MS milliseconds",
	  option_set_ms, FIELD(timeout_ms) },
	{ "strict", 0, NULL, "fail if any record may be missing", option_set_flag, FIELD(strict) },
	{ "verbose", 'v', NULL, "say what is opened, and why", option_set_flag, FIELD(verbose) },
	{ "quiet", 'q', NULL, "print no summary", option_set_flag, FIELD(quiet) },
	{ 0 },
};

static const struct option_group groups[] = { { "Options", options, 0 }, { 0 } };

static int write_bytes(void *destination, const void *bytes, size_t size)
{
	return destination_write(destination, bytes, size);
}

static const char **add_fact(const char **next, const char *key, const char *value)
{
	if (value) {
		*next++ = key;
		*next++ = value;
	}
	return next;
}

static int open_recorder(struct session *session)
{
	const struct settings *settings = session->settings;
	const char *about[2 * MOST_FACTS + 1] = { 0 };
	const char **next = about;
	struct utsname host = { 0 };
	char rank[NUMBER_SIZE];
	char ranks[NUMBER_SIZE];
	const struct hwt_recorder_options wishes = {
		.size = sizeof(wishes),
		.pids = settings->pids.items,
		.pid_count = settings->pids.count,
		.workload = session->workload,
		.write = write_bytes,
		.write_data = &session->destination,
		.about = about,
	};

	uname(&host);
	snprintf(rank, sizeof(rank), "%d", session->rank.number);
	snprintf(ranks, sizeof(ranks), "%d", session->rank.count);
	next = add_fact(next, "host", host.nodename);
	next = add_fact(next, "kernel", host.release);
	next = add_fact(next, "command", settings->argv ? *settings->argv : NULL);
	next = add_fact(next, "rank", session->rank.is_launched ? rank : NULL);
	add_fact(next, "ranks", session->rank.count ? ranks : NULL);
	return hwt_recorder_open(&wishes, &session->recorder);
}

static int prepare(struct session *session)
{
	const struct settings *settings = session->settings;
	int err = process_reserve_standard_fds();

	if (!err)
		err = rank_check_path(&session->rank, settings->path);
	if (!err)
		err = destination_open(&session->destination, settings->path, -1, false);
	if (!err && session->destination.fd >= 0 && isatty(session->destination.fd))
		err = error_set(EINVAL, "a recording is not for a terminal; give -o FILE");
	if (!err)
		err = process_set_up(&session->process);
	if (!err && settings->argv)
		err = process_new_workload(&session->process, settings->argv, &session->workload);
	return err ? err : open_recorder(session);
}

static int record(struct session *session)
{
	struct loop *loop = &session->loop;
	int result = 0;

	if (session->settings->timeout_ms)
		loop->timeout_at_ns =
			ticker_now_ns() + (uint64_t)session->settings->timeout_ms * NS_PER_MS;
	loop_watch_input(loop, hwt_recorder_fd(session->recorder));
	while (!result) {
		const int event = loop_next(loop);

		if (event < 0)
			return event;
		if (event == LOOP_INPUT)
			result = hwt_recorder_service(session->recorder);
		else
			result = event == LOOP_ENDED;
	}
	loop_watch_input(loop, -1);
	return result < 0 ? result : hwt_recorder_finish(session->recorder);
}

static void summarise(const struct session *session)
{
	const struct hwt_recorder *recorder = session->recorder;
	const uint64_t lost = hwt_recorder_count(recorder, HWT_RECORDER_LOST);
	const uint64_t dropped = hwt_recorder_count(recorder, HWT_RECORDER_DROPPED);

	if (!session->settings->quiet)
		command_say("%s: threads %" PRIu64 ", switches %" PRIu64 ", migrations %" PRIu64,
			    text_string(&session->destination.name),
			    hwt_recorder_count(recorder, HWT_RECORDER_THREADS),
			    hwt_recorder_count(recorder, HWT_RECORDER_SWITCHES),
			    hwt_recorder_count(recorder, HWT_RECORDER_MIGRATIONS));
	if (lost)
		command_say("%" PRIu64 " %s lost; leave a CPU free for the recorder", lost,
			    lost == 1 ? "record was" : "records were");
	else if (hwt_recorder_count(recorder, HWT_RECORDER_GAPS))
		command_say("a ring was full, so records may be lost; leave a CPU free for the "
			    "recorder");
	if (dropped)
		command_say("the kernel hid %" PRIu64
			    " of the processes at the exec of a setuid or "
			    "unreadable program; attach to them with -p as root",
			    dropped);
}

static bool is_whole(const struct hwt_recorder *recorder)
{
	return !hwt_recorder_count(recorder, HWT_RECORDER_GAPS) &&
	       !hwt_recorder_count(recorder, HWT_RECORDER_LOST) &&
	       !hwt_recorder_count(recorder, HWT_RECORDER_DROPPED);
}

static void announce(const struct session *session)
{
	const struct settings *settings = session->settings;
	const char *name = text_string(&session->destination.name);

	vec_for_each(pid, &settings->pids)
		command_say("%s takes the switches of process %d, and of what it starts", name,
			    *pid);
	if (!settings->pids.count)
		command_say("%s takes the switches of '%s', and of what it starts", name,
			    *settings->argv);
}

static int supervise(struct session *session)
{
	bool failed;

	loop_init(&session->loop, &session->process, session->workload, NULL);
	failed = record(session);
	if (failed) {
		command_fail(STATUS_TOOL_FAILED);
		loop_terminate(&session->loop);
	} else {
		summarise(session);
		failed = session->settings->strict && !is_whole(session->recorder);
	}
	if (loop_await_workload(&session->loop))
		failed = command_fail(STATUS_TOOL_FAILED);
	loop_release(&session->loop);
	return failed ? STATUS_TOOL_FAILED : session->loop.status;
}

static int run_session(const struct settings *settings)
{
	struct session session = { .settings = settings,
				   .rank = rank_from_environment(),
				   .destination = { .fd = -1, .spare_fds = { -1, -1 } } };
	int err = prepare(&session);
	int status;

	if (!err && settings->verbose)
		announce(&session);
	if (err)
		status = command_fail(STATUS_TOOL_FAILED);
	else if (session.workload && (err = hwt_workload_start(session.workload)))
		status = command_fail(err == -ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
	else
		status = supervise(&session);

	hwt_recorder_close(session.recorder);
	hwt_workload_free(session.workload);
	if (destination_close(&session.destination) && status != STATUS_TOOL_FAILED)
		status = command_fail(STATUS_TOOL_FAILED);
	return status;
}

static int run(char **argv)
{
	struct settings settings = { .path = rank_from_environment().is_launched ? "trace-%r.hwt"
										 : "trace.hwt" };
	int result = command_parse(&trace_record_command, argv, &settings);
	int status = STATUS_DONE;

	if (!result && argv[0])
		settings.argv = (const char *const *)argv;
	if (!result && !settings.argv && !settings.pids.count)
		result = error_set(EINVAL,
				   "there is nothing to record; give -- COMMAND, or -p PIDS");
	if (result < 0)
		status = command_fail(STATUS_TOOL_FAILED);
	else if (result != OPTIONS_WANT_HELP)
		status = run_session(&settings);
	vec_free(&settings.pids);
	return status;
}

const struct command trace_record_command = {
	.syntax = { .command = "trace record", .groups = groups, .operands_end_options = true },
	.summary = "Record every switch and migration of a program's threads",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.examples = "  hwtally trace record -o run.hwt -- make -j8\n"
		    "  hwtally trace record -o server.hwt -p 1234 --timeout 5s\n",
	.run = run,
};
