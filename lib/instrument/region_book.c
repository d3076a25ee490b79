/* SPDX-License-Identifier: MIT */
/* Switching regions on and off, and the logs of the threads. All of it happens under the lock. */
#include <limits.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "instrument/environment.h"
#include "instrument/lifecycle.h"
#include "instrument/region.h"
#include "kernel/timer.h"

#define DEFAULT_EVENTS "task-clock,context-switches,page-faults,cycles,instructions"

bool regions_are_off;
_Thread_local struct region_log *region_log;

enum stage {
	UNDECIDED,
	OFF,
	ON,
	FINISHED
};

static enum stage stage;
static struct region_book book;
static struct region_report fetched;

/* The parent's logs may be half changed, so a child cannot free them. */
static struct region_log *inherited;

static void set_stage(enum stage next)
{
	stage = next;
	__atomic_store_n(&regions_are_off, stage != ON, __ATOMIC_RELAXED);
}

static void start_clocks(void)
{
	book.started_ns = perf_now_ns();
	book.started_unix_ns = timer_unix_ns();
}

static void end_thread(void)
{
	if (!region_log)
		return;
	prctl(PR_GET_NAME, region_log->comm);
	probe_close(&region_log->probe, false);
	vec_free(&region_log->open);
	region_log = NULL;
}

static void begin_child(void)
{
	while (book.newest) {
		struct region_log *log = book.newest;

		probe_close(&log->probe, true);
		book.newest = log->older;
		log->older = inherited;
		inherited = log;
	}
	region_log = NULL;
	book.unlogged = 0;
	start_clocks();
}

static int finish(void)
{
	const bool has_news = stage == ON && (book.newest || book.unlogged);

	set_stage(FINISHED);
	return has_news ? region_output_write(&book) : 0;
}

static void end_process(void)
{
	finish();
}

static struct lifecycle_client client = {
	.end_thread = end_thread,
	.begin_child = begin_child,
	.end_process = end_process,
};

/* The program goes on, and each begin and the report tell of it. */
static void keep_fault(const char *variable, int err)
{
	if (err >= 0)
		return;
	text_printf(&book.fault, "%s%s: %s", book.fault.length ? "\n" : "", variable,
		    error_message());
	book.fault_code = -err;
}

static void add_events_of_variables(void)
{
	const char *events = environment_get("HWTALLY_EVENTS");
	const char *metrics = environment_get("HWTALLY_METRICS");

	book.has_default_events = !events && !metrics;
	if (events || !metrics)
		keep_fault("HWTALLY_EVENTS",
			   hwt_events_add(book.events, events ? events : DEFAULT_EVENTS));
	if (metrics)
		keep_fault("HWTALLY_METRICS", hwt_events_add_metrics(book.events, metrics));
}

static int choose_events(const char *events, const char *metrics)
{
	const struct hwt_events_options options = {
		.size = sizeof(options),
		.flags = events || metrics ? 0 : HWT_EVENTS_KEEP_GOING,
	};
	int err = hwt_events_new(&options, &book.events);

	if (!err && events)
		err = hwt_events_add(book.events, events);
	if (!err && metrics)
		err = hwt_events_add_metrics(book.events, metrics);
	if (!err && !events && !metrics)
		add_events_of_variables();
	return err;
}

static int switch_on(const char *events, const char *metrics)
{
	int err = lifecycle_watch(&client);

	if (!err)
		err = choose_events(events, metrics);
	if (!err)
		err = kit_init(&book.kit, book.events, true);
	if (err) {
		kit_release(&book.kit);
		hwt_events_free(book.events);
		text_free(&book.fault);
		book = (struct region_book){ 0 };
		return err;
	}
	keep_fault("HWTALLY_OUTPUT", region_output_prepare());
	start_clocks();
	set_stage(ON);
	return 0;
}

static int decide(void)
{
	if (stage == UNDECIDED && environment_get("HWTALLY_OUTPUT"))
		return switch_on(NULL, NULL);
	if (stage == UNDECIDED)
		set_stage(OFF);
	return 0;
}

/* However many threads there are, a quarter of the descriptors is left to the program. */
static int highest_fd(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur > INT_MAX)
		return INT_MAX;
	return (int)(limit.rlim_cur - limit.rlim_cur / 4);
}

static int find_complaint(struct region_log *log)
{
	int err = 0;

	if (book.fault_code)
		err = error_set(book.fault_code, "%s", text_string(&book.fault));
	else if (!book.has_default_events)
		probe_find_missing(&log->probe, &err);
	if (!err)
		return 0;
	log->complaint_code = -err;
	log->complaint = arena_strdup(&log->probe.arena, error_message());
	return log->complaint ? 0 : -ENOMEM;
}

static int fill_log(struct region_log *log)
{
	int err = lifecycle_watch(&client);

	if (!err)
		err = probe_open(&log->probe, &book.kit, highest_fd());
	if (!err)
		err = find_complaint(log);
	if (err)
		return err;
	log->sample = arena_alloc(&log->probe.arena, log->probe.words * sizeof(uint64_t));
	if (!log->sample)
		return -ENOMEM;
	/* The first read faults its code and its memory in, which no region should be charged. */
	(void)probe_read(&log->probe, log->sample, true);
	log->tid = gettid();
	prctl(PR_GET_NAME, log->comm);
	return 0;
}

static int add_log(void)
{
	struct region_log *log = calloc(1, sizeof(*log));
	int err = log ? fill_log(log) : error_no_memory();

	if (!err) {
		log->older = book.newest;
		book.newest = region_log = log;
		return 0;
	}
	book.unlogged++;
	if (log) {
		probe_close(&log->probe, false);
		probe_release(&log->probe);
		free(log);
	}
	return err;
}

int region_log_open(void)
{
	int err;

	lifecycle_lock();
	err = decide();
	if (!err && stage == ON)
		err = add_log();
	lifecycle_unlock();
	return err;
}

int hwt_regions_enable(const char *events, const char *metrics)
{
	int err = 0;

	lifecycle_lock();
	if (stage == FINISHED)
		err = error_set(ESHUTDOWN, "regions have been finished, and cannot start again");
	else if (stage != ON)
		err = switch_on(events, metrics);
	else if (events || metrics)
		err = error_set(EBUSY, "regions are being counted already; choose their events "
				       "before the first one begins");
	lifecycle_unlock();
	return err;
}

int hwt_regions_read(const struct hwt_frame **frame)
{
	int err;

	lifecycle_lock();
	err = decide();
	if (!err && !book.events)
		err = error_set(ENODATA, "regions are off; call hwt_regions_enable() before the "
					 "first one, or set HWTALLY_OUTPUT");
	if (!err)
		err = region_report_make(&fetched, &book, NULL, NULL);
	if (!err)
		*frame = &fetched.frame;
	lifecycle_unlock();
	return err;
}

int hwt_regions_finish(void)
{
	int err;

	lifecycle_lock();
	err = finish();
	lifecycle_unlock();
	return err;
}
