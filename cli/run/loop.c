/* SPDX-License-Identifier: MIT */
#include "run/loop.h"

#include <unistd.h>

#include "base/error.h"
#include "run/ticker.h"

#define GRACE_PERIOD_NS NS_PER_SECOND

/* poll() skips a negative descriptor. */
static void watch(struct loop *loop, enum loop_source source, int fd)
{
	loop->sources[source] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

void loop_init(struct loop *loop, const struct process *process, struct hwt_workload *workload,
	       struct hwt_counters *counters)
{
	*loop = (struct loop){ .process = process, .workload = workload, .counters = counters };
	watch(loop, LOOP_SOURCE_SIGNALS, process->signal_fd);
	watch(loop, LOOP_SOURCE_COUNTERS, counters ? hwt_counters_fd(counters) : -1);
	watch(loop, LOOP_SOURCE_FREQ, -1);
	watch(loop, LOOP_SOURCE_INPUT, -1);
	watch(loop, LOOP_SOURCE_TICKER, -1);
}

int loop_start_ticks(struct loop *loop, uint64_t origin_ns, uint64_t period_ns)
{
	int fd = ticker_open(origin_ns, period_ns);

	if (fd < 0)
		return fd;
	watch(loop, LOOP_SOURCE_TICKER, fd);
	return 0;
}

static void stop_ticks(struct loop *loop)
{
	if (loop->sources[LOOP_SOURCE_TICKER].fd >= 0)
		close(loop->sources[LOOP_SOURCE_TICKER].fd);
	watch(loop, LOOP_SOURCE_TICKER, -1);
}

void loop_watch_freq(struct loop *loop, struct hwt_freq *freq)
{
	loop->freq = freq;
	watch(loop, LOOP_SOURCE_FREQ, freq ? hwt_freq_fd(freq) : -1);
}

void loop_watch_input(struct loop *loop, int fd)
{
	watch(loop, LOOP_SOURCE_INPUT, fd);
}

/* A stopped process acts on a signal only once it continues. */
static void signal_workload(struct loop *loop, int number)
{
	hwt_workload_signal(loop->workload, number);
	hwt_workload_signal(loop->workload, SIGCONT);
}

void loop_terminate(struct loop *loop)
{
	if (!loop->workload)
		loop->ended = true;
	if (loop->ended || loop->terminating)
		return;
	loop->terminating = true;
	loop->kill_at_ns = ticker_now_ns() + GRACE_PERIOD_NS;
	signal_workload(loop, SIGTERM);
}

/* A terminal signals its whole foreground group, but a hangup goes to the session's leader. */
static bool workload_got_it_too(const struct loop *loop, struct received_signal received)
{
	if (!received.from_terminal || (received.number == SIGHUP && getsid(0) == getpid()))
		return false;
	return getpgid(hwt_workload_pid(loop->workload)) == getpgrp();
}

static void interrupt(struct loop *loop, struct received_signal received)
{
	loop->interruption = received.number;
	if (!loop->workload)
		loop->ended = true;
	else if (!workload_got_it_too(loop, received))
		signal_workload(loop, received.number);
}

static int reap(struct loop *loop)
{
	int err = loop->workload ? hwt_workload_wait(loop->workload, 0, &loop->status) : -ETIMEDOUT;

	if (err)
		return err == -ETIMEDOUT ? LOOP_NOTHING : err;
	if (loop->terminating)
		loop->status = 0;
	loop->ended = true;
	return LOOP_NOTHING;
}

static bool asks_to_end(struct received_signal received)
{
	return received.number && received.number != SIGCHLD && received.number != SIGUSR1 &&
	       !received.ignored;
}

static int serve_signal(struct loop *loop)
{
	struct received_signal received = process_take_signal(loop->process);

	if (received.number == SIGCHLD)
		return reap(loop);
	/* Even under nohup, which is how a long log is started. */
	if (received.number == SIGHUP && loop->hangup_reopens)
		return LOOP_REOPEN;
	if (received.number == SIGUSR1 && !received.ignored)
		return LOOP_REPORT;
	if (asks_to_end(received))
		interrupt(loop, received);
	return LOOP_NOTHING;
}

static int serve_counters(struct loop *loop)
{
	int targets_ended = hwt_counters_service(loop->counters);

	if (targets_ended <= 0)
		return targets_ended;
	watch(loop, LOOP_SOURCE_COUNTERS, -1);
	/* A workload beside other targets sets the span. */
	loop->ended = !loop->workload;
	return LOOP_NOTHING;
}

static int serve_freq(struct loop *loop)
{
	int err = hwt_freq_service(loop->freq);

	return err < 0 ? err : LOOP_NOTHING;
}

static int serve(struct loop *loop, enum loop_source source)
{
	loop->sources[source].revents = 0;
	switch (source) {
	case LOOP_SOURCE_SIGNALS:
		return serve_signal(loop);
	case LOOP_SOURCE_COUNTERS:
		return serve_counters(loop);
	case LOOP_SOURCE_FREQ:
		return serve_freq(loop);
	case LOOP_SOURCE_INPUT:
		return LOOP_INPUT;
	default:
		return ticker_take(loop->sources[source].fd) ? LOOP_TICK : LOOP_NOTHING;
	}
}

static uint64_t earlier(uint64_t a_ns, uint64_t b_ns)
{
	return !a_ns || (b_ns && b_ns < a_ns) ? b_ns : a_ns;
}

static uint64_t next_deadline(const struct loop *loop)
{
	return earlier(loop->alarm_at_ns, earlier(loop->timeout_at_ns, loop->kill_at_ns));
}

static int serve_deadline(struct loop *loop, uint64_t deadline_ns)
{
	if (deadline_ns == loop->timeout_at_ns) {
		loop->timeout_at_ns = 0;
		loop_terminate(loop);
		return LOOP_NOTHING;
	}
	if (deadline_ns == loop->kill_at_ns) {
		int result = hwt_workload_signal(loop->workload, SIGKILL);

		loop->kill_at_ns = 0;
		return result < 0 ? result : LOOP_NOTHING;
	}
	loop->alarm_at_ns = 0;
	return LOOP_ALARM;
}

/* Every ready source is served before the next poll, so that a busy one starves no other. */
static int step(struct loop *loop)
{
	const uint64_t deadline_ns = next_deadline(loop);
	const uint64_t now_ns = deadline_ns ? ticker_now_ns() : 0;
	const struct timespec patience = ticker_timespec(deadline_ns - now_ns);

	if (deadline_ns && deadline_ns <= now_ns)
		return serve_deadline(loop, deadline_ns);
	for (enum loop_source source = 0; source < LOOP_SOURCE_COUNT; source++) {
		if (loop->sources[source].revents)
			return serve(loop, source);
	}
	if (ppoll(loop->sources, LOOP_SOURCE_COUNT, deadline_ns ? &patience : NULL, NULL) < 0 &&
	    errno != EINTR)
		return error_from_errno("cannot wait for the measurement to end");
	return LOOP_NOTHING;
}

int loop_next(struct loop *loop)
{
	while (!loop->ended) {
		int event = step(loop);

		if (event != LOOP_NOTHING)
			return event;
	}
	return LOOP_ENDED;
}

/* Descendants that outlive a terminated command have the rest of its grace period. */
static void see_out_descendants(struct loop *loop)
{
	const struct timespec nap = ticker_timespec(10 * NS_PER_MS);

	while (ticker_now_ns() < loop->kill_at_ns && hwt_workload_signal(loop->workload, 0) > 0)
		nanosleep(&nap, NULL);
	hwt_workload_signal(loop->workload, SIGKILL);
}

int loop_await_workload(struct loop *loop)
{
	int event = 0;

	stop_ticks(loop);
	watch(loop, LOOP_SOURCE_INPUT, -1);
	watch(loop, LOOP_SOURCE_COUNTERS, -1);
	loop_watch_freq(loop, NULL);
	while (loop->workload && !loop->ended && event >= 0)
		event = loop_next(loop);
	if (loop->terminating)
		see_out_descendants(loop);
	return event < 0 ? event : 0;
}

void loop_release(struct loop *loop)
{
	stop_ticks(loop);
}

int loop_pending_interruption(const struct process *process)
{
	struct received_signal received;

	while ((received = process_take_signal(process)).number) {
		if (asks_to_end(received))
			return received.number;
	}
	return 0;
}
