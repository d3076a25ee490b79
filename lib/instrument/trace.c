/* SPDX-License-Identifier: MIT */
/*
 * Trace points: which buffer a call writes to. A call may come from a signal handler, so there is
 * no lock and no malloc(), and threads and forks do not use the hooks of region.c, which lock.
 * Exit needs no work, as each point is in its file when the call returns.
 */
#include "instrument/trace.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include <hwtally/hwtally.h>

#include "base/error.h"
#include "base/macros.h"
#include "instrument/environment.h"
#include "instrument/trace_buffer.h"

#define VARIABLE "HWTALLY_TRACE"

enum {
	/* A handler that leaves by longjmp() leaves a buffer busy for ever. */
	MOST_INTERRUPTIONS = 64
};

enum trace_mode {
	UNDECIDED,
	ON,
	OFF,
};

static enum trace_mode mode;

/* Fixed once the mode is ON. */
static struct {
	struct text directory;
	int err; /* why nothing can be written */
	bool has_ticks;
	bool *is_same_process; /* the kernel clears it in a child, however that was made */
	pthread_key_t thread_end;
} setup;

static bool watches_threads;

/* A child starts it afresh. */
static struct trace_process {
	struct trace_buffer *buffers; /* only grows */
	struct recorded_area *any_area;
	uint64_t unrecorded; /* points that were dropped while there was no file to say so */
	int unrecorded_cause;
} process;

static _Thread_local struct trace_buffer *own_buffer;

static void set_busy(struct trace_buffer *buffer, bool is_busy)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	__atomic_store_n(&buffer->is_busy, is_busy, __ATOMIC_RELAXED);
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
	for (struct trace_buffer *buffer = process.buffers; buffer; buffer = buffer->next)
		trace_file_disown(&buffer->file);
	process = (struct trace_process){ 0 };
	own_buffer = NULL;
	*setup.is_same_process = true;
	pthread_setcancelstate(cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	errno = saved;
}

/* The next new thread carries on in the same file, so short threads cost no file each. */
static void end_thread(void *unused UNUSED)
{
	struct trace_buffer *inner;
	sigset_t mask;
	int cancel;

	if (!*setup.is_same_process)
		return;
	block_signals(&mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	for (struct trace_buffer *buffer = own_buffer; buffer; buffer = inner) {
		inner = buffer->inner;
		if (buffer->is_busy)
			continue;
		buffer->inner = NULL;
		trace_buffer_leave(buffer);
		__atomic_store_n(&buffer->is_free, true, __ATOMIC_RELEASE);
	}
	own_buffer = NULL;
	pthread_setcancelstate(cancel, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void switch_on(void)
{
	const char *directory = environment_get(VARIABLE);

	setup.is_same_process = trace_allocate(sizeof(bool));
	setup.err = directory && setup.is_same_process
			    ? environment_anchor(&setup.directory, directory, false)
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

/* It runs at load, since the first call may be in a signal handler, and again then for setenv(). */
__attribute__((constructor(102))) static void look_for_directory(void)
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

static struct trace_buffer *take_buffer(void)
{
	struct trace_buffer *buffer = __atomic_load_n(&process.buffers, __ATOMIC_ACQUIRE);

	for (; buffer; buffer = buffer->next) {
		if (__atomic_load_n(&buffer->is_free, __ATOMIC_RELAXED) &&
		    __atomic_exchange_n(&buffer->is_free, false, __ATOMIC_ACQUIRE))
			return buffer;
	}
	buffer = trace_allocate(sizeof(*buffer));
	if (!buffer)
		return NULL;
	buffer->clock.uses_ticks = setup.has_ticks;
	while (!__atomic_compare_exchange_n(&process.buffers, &buffer->next, buffer, false,
					    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		continue;
	return buffer;
}

/* Gets a buffer of this thread's that no interrupted call is using. */
static int find_idle_buffer(struct trace_buffer **buffer)
{
	struct trace_buffer **link = &own_buffer;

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
			*link = take_buffer();
		if (__atomic_load_n(&watches_threads, __ATOMIC_RELAXED))
			pthread_setspecific(setup.thread_end, own_buffer);
		pthread_sigmask(SIG_SETMASK, &mask, NULL);
	}
	*buffer = *link;
	return *buffer ? 0 : -ENOMEM;
}

/* Counts a failure in the buffer's file, or in any other, or in memory until one exists. */
static void count_dropped(const struct trace_buffer *buffer, int err)
{
	struct recorded_area *area = buffer ? buffer->file.area : NULL;
	uint64_t dropped = 0;

	if (area && !__atomic_load_n(&process.any_area, __ATOMIC_RELAXED))
		__atomic_store_n(&process.any_area, area, __ATOMIC_SEQ_CST);
	if (err) {
		__atomic_store_n(&process.unrecorded_cause, -err, __ATOMIC_RELAXED);
		__atomic_fetch_add(&process.unrecorded, 1, __ATOMIC_SEQ_CST);
	}
	if (!area)
		area = __atomic_load_n(&process.any_area, __ATOMIC_SEQ_CST);
	if (area && __atomic_load_n(&process.unrecorded, __ATOMIC_SEQ_CST))
		dropped = __atomic_exchange_n(&process.unrecorded, 0, __ATOMIC_SEQ_CST);
	if (dropped) {
		__atomic_store_n(&area->cause,
				 __atomic_load_n(&process.unrecorded_cause, __ATOMIC_RELAXED),
				 __ATOMIC_RELAXED);
		__atomic_fetch_add(&area->dropped, dropped, __ATOMIC_RELAXED);
	}
}

static bool is_on(void)
{
	enum trace_mode seen = __atomic_load_n(&mode, __ATOMIC_ACQUIRE);

	if (seen != UNDECIDED)
		return seen == ON;
	look_for_directory();
	return !__atomic_compare_exchange_n(&mode, &seen, OFF, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE) &&
	       seen == ON;
}

static int add_to_idle_buffer(struct trace_buffer *buffer, enum recorded_kind kind,
			      const char *series, int64_t value)
{
	int err = 0;

	set_busy(buffer, true);
	/* Even a point that is refused needs a file, to be counted in. */
	if (!series && !buffer->file.area && !buffer->failure)
		buffer->failure = trace_file_create(&buffer->file, text_string(&setup.directory));
	if (!series)
		err = -EINVAL;
	else if (!trace_buffer_try(buffer, kind, series, value))
		err = trace_buffer_add(buffer, text_string(&setup.directory), kind, series, value);
	set_busy(buffer, false);
	return err;
}

static COLD void add_slowly(enum recorded_kind kind, const char *series, int64_t value)
{
	const int saved = errno;
	struct trace_buffer *buffer = NULL;
	int cancel;
	int err;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (is_on()) {
		err = setup.err ? setup.err : find_idle_buffer(&buffer);
		count_dropped(buffer, err ? err : add_to_idle_buffer(buffer, kind, series, value));
	}
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
}

static ALWAYS_INLINE void add(enum recorded_kind kind, const char *series, int64_t value)
{
	struct trace_buffer *buffer = own_buffer;

	if (buffer && series && !buffer->is_busy && *setup.is_same_process) {
		bool is_added;

		set_busy(buffer, true);
		is_added = trace_buffer_try(buffer, kind, series, value);
		set_busy(buffer, false);
		if (is_added)
			return;
	}
	add_slowly(kind, series, value);
}

/* Not inlined, so that hwt_trace_value() saves no register when tracing is off. */
static NOINLINE void add_value(const char *series, int64_t value)
{
	add(RECORDED_VALUE, series, value);
}

void hwt_trace_value(const char *series, int64_t value)
{
	if (__atomic_load_n(&mode, __ATOMIC_RELAXED) != OFF)
		add_value(series, value);
}

bool trace_is_wanted(void)
{
	if (__atomic_load_n(&mode, __ATOMIC_ACQUIRE) == UNDECIDED)
		look_for_directory();
	return __atomic_load_n(&mode, __ATOMIC_ACQUIRE) == ON;
}

void trace_region(const char *name, bool is_begin)
{
	add(RECORDED_REGION, name, is_begin);
}

int trace_describe_dropped(struct text *remark)
{
	const uint64_t dropped = __atomic_load_n(&process.unrecorded, __ATOMIC_SEQ_CST);
	const int cause = __atomic_load_n(&process.unrecorded_cause, __ATOMIC_RELAXED);

	text_truncate(remark, 0);
	if (dropped)
		text_printf(remark,
			    "%" PRIu64
			    " trace point%s dropped, as nothing could be written to %s: %s",
			    dropped, dropped == 1 ? " was" : "s were",
			    setup.directory.length ? text_string(&setup.directory) : "$" VARIABLE,
			    recording_explain_drop(cause));
	return text_check(remark);
}
