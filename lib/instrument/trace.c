/* SPDX-License-Identifier: MIT */
/*
 * Trace points: which lane a call writes to. A call may come from a signal handler, so there is no
 * lock and no malloc(), and threads and forks are not followed by lifecycle.h, which has a lock.
 * Exit needs no work, as each point is in its file when the call returns.
 */
#include "instrument/trace.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include <hwtally/hwtally.h>

#include "base/error.h"
#include "instrument/environment.h"
#include "instrument/trace_lane.h"

#define VARIABLE "HWTALLY_TRACE"
#define COLD __attribute__((cold, noinline))

enum {
	/* A handler that leaves by longjmp() leaves a lane busy for good. */
	MOST_INTERRUPTIONS = 64
};

enum mode {
	UNDECIDED,
	ON,
	OFF,
};

static enum mode mode;

/* Fixed once the mode is ON. */
static struct {
	struct text folder;
	int err; /* why nothing can be written */
	bool has_ticks;
	bool *is_same_process; /* the kernel clears it in a child, however that was made */
	pthread_key_t thread_end;
} setup;

static bool watches_threads;

/* A child starts it afresh. */
static struct process {
	struct lane *lanes; /* only grows */
	struct recorded_area *any_area;
	uint64_t untold; /* points that were dropped while there was no file to say so */
	int untold_cause;
} process;

static _Thread_local struct lane *own_lane;

static void set_busy(struct lane *lane, bool is_busy)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	__atomic_store_n(&lane->is_busy, is_busy, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static void block_signals(sigset_t *former)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, former);
}

static void begin_child(void)
{
	const int saved = errno;
	sigset_t mask;
	int cancel;

	block_signals(&mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	for (struct lane *lane = process.lanes; lane; lane = lane->next)
		trace_file_disown(&lane->file);
	process = (struct process){ 0 };
	own_lane = NULL;
	*setup.is_same_process = true;
	pthread_setcancelstate(cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	errno = saved;
}

/* The next new thread carries on in the same file, so short threads cost no file each. */
static void end_thread(void *unused UNUSED)
{
	struct lane *inner;
	sigset_t mask;
	int cancel;

	if (!*setup.is_same_process)
		return;
	block_signals(&mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	for (struct lane *lane = own_lane; lane; lane = inner) {
		inner = lane->inner;
		if (lane->is_busy)
			continue;
		lane->inner = NULL;
		lane_leave(lane);
		__atomic_store_n(&lane->is_free, true, __ATOMIC_RELEASE);
	}
	own_lane = NULL;
	pthread_setcancelstate(cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void switch_on(void)
{
	const char *folder = environment_get(VARIABLE);

	setup.is_same_process = trace_allocate(sizeof(bool));
	setup.err = folder && setup.is_same_process
			    ? environment_anchor(&setup.folder, folder, false)
			    : -ENOMEM;
	if (!setup.err) {
		*setup.is_same_process = true;
		madvise(setup.is_same_process, sizeof(bool), MADV_WIPEONFORK);
		setup.has_ticks = trace_clock_has_ticks();
		watches_threads = !pthread_key_create(&setup.thread_end, end_thread);
		setup.err = -pthread_atfork(NULL, NULL, begin_child);
	}
	__atomic_store_n(&mode, ON, __ATOMIC_RELEASE);
}

/* At loading, as the first call may be a handler's. And at that call, for the sake of setenv(). */
__attribute__((constructor(102))) static void look_for_folder(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const int saved = errno;
	sigset_t mask;

	if (!environment_get(VARIABLE))
		return;
	block_signals(&mask);
	pthread_once(&once, switch_on);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	errno = saved;
}

/* After dlclose(), a thread's end must not call us. */
__attribute__((destructor)) static void stop_watching(void)
{
	if (__atomic_exchange_n(&watches_threads, false, __ATOMIC_RELAXED))
		pthread_key_delete(setup.thread_end);
}

static struct lane *take_lane(void)
{
	struct lane *lane = __atomic_load_n(&process.lanes, __ATOMIC_ACQUIRE);

	for (; lane; lane = lane->next) {
		if (__atomic_load_n(&lane->is_free, __ATOMIC_RELAXED) &&
		    __atomic_exchange_n(&lane->is_free, false, __ATOMIC_ACQUIRE))
			return lane;
	}
	lane = trace_allocate(sizeof(*lane));
	if (!lane)
		return NULL;
	lane->clock.uses_ticks = setup.has_ticks;
	while (!__atomic_compare_exchange_n(&process.lanes, &lane->next, lane, false,
					    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		continue;
	return lane;
}

/* Gets a lane of this thread's that no interrupted call is using. */
static int find_idle_lane(struct lane **lane)
{
	struct lane **link = &own_lane;

	if (!*setup.is_same_process)
		begin_child();
	for (int depth = 0; *link && (*link)->is_busy; link = &(*link)->inner) {
		if (++depth > MOST_INTERRUPTIONS)
			return -EDEADLK;
	}
	if (!*link) {
		sigset_t mask;

		block_signals(&mask);
		if (!*link)
			*link = take_lane();
		if (__atomic_load_n(&watches_threads, __ATOMIC_RELAXED))
			pthread_setspecific(setup.thread_end, own_lane);
		pthread_sigmask(SIG_SETMASK, &mask, NULL);
	}
	*lane = *link;
	return *lane ? 0 : -ENOMEM;
}

/* Counts a failure in the lane's file, or else in any, or else until there is one. */
static void account(const struct lane *lane, int err)
{
	struct recorded_area *area = lane ? lane->file.area : NULL;
	uint64_t dropped = 0;

	if (area && !__atomic_load_n(&process.any_area, __ATOMIC_RELAXED))
		__atomic_store_n(&process.any_area, area, __ATOMIC_SEQ_CST);
	if (err) {
		__atomic_store_n(&process.untold_cause, -err, __ATOMIC_RELAXED);
		__atomic_fetch_add(&process.untold, 1, __ATOMIC_SEQ_CST);
	}
	if (!area)
		area = __atomic_load_n(&process.any_area, __ATOMIC_SEQ_CST);
	if (area && __atomic_load_n(&process.untold, __ATOMIC_SEQ_CST))
		dropped = __atomic_exchange_n(&process.untold, 0, __ATOMIC_SEQ_CST);
	if (dropped) {
		__atomic_store_n(&area->cause,
				 __atomic_load_n(&process.untold_cause, __ATOMIC_RELAXED),
				 __ATOMIC_RELAXED);
		__atomic_fetch_add(&area->dropped, dropped, __ATOMIC_RELAXED);
	}
}

static bool is_on(void)
{
	enum mode seen = __atomic_load_n(&mode, __ATOMIC_ACQUIRE);

	if (seen != UNDECIDED)
		return seen == ON;
	look_for_folder();
	return !__atomic_compare_exchange_n(&mode, &seen, OFF, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE) &&
	       seen == ON;
}

static int add_to_idle_lane(struct lane *lane, const char *series, int64_t value)
{
	int err = 0;

	set_busy(lane, true);
	/* Even a point that is refused needs a file, to be counted in. */
	if (!series && !lane->file.area && !lane->failure)
		lane->failure = trace_file_create(&lane->file, text_string(&setup.folder));
	if (!series)
		err = -EINVAL;
	else if (!lane_try(lane, series, value))
		err = lane_add(lane, text_string(&setup.folder), series, value);
	set_busy(lane, false);
	return err;
}

static COLD void add_slowly(const char *series, int64_t value)
{
	const int saved = errno;
	struct lane *lane = NULL;
	int cancel;
	int err;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (is_on()) {
		err = setup.err ? setup.err : find_idle_lane(&lane);
		account(lane, err ? err : add_to_idle_lane(lane, series, value));
	}
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
}

/* Apart from its caller, which then saves no register before its test. */
static __attribute__((noinline)) void add(const char *series, int64_t value)
{
	struct lane *lane = own_lane;

	if (lane && series && !lane->is_busy && *setup.is_same_process) {
		bool is_added;

		set_busy(lane, true);
		is_added = lane_try(lane, series, value);
		set_busy(lane, false);
		if (is_added)
			return;
	}
	add_slowly(series, value);
}

void hwt_trace_value(const char *series, int64_t value)
{
	if (__atomic_load_n(&mode, __ATOMIC_RELAXED) != OFF)
		add(series, value);
}

void trace_describe_untold(struct text *remark)
{
	const uint64_t dropped = __atomic_load_n(&process.untold, __ATOMIC_SEQ_CST);
	const int cause = __atomic_load_n(&process.untold_cause, __ATOMIC_RELAXED);

	if (!dropped)
		return;
	text_printf(remark,
		    "%s%" PRIu64 " trace point%s dropped, as nothing could be written to %s: %s",
		    remark->length ? "; " : "", dropped, dropped == 1 ? " was" : "s were",
		    setup.folder.length ? text_string(&setup.folder) : "$" VARIABLE,
		    recording_explain_drop(cause));
}
