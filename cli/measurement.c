/* SPDX-License-Identifier: MIT */
#include "measurement.h"

#include <stdio.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "format/writer.h"
#include "frame/frame.h"

/* Between SIGTERM and SIGKILL */
#define GRACE_PERIOD_NS NS_PER_SECOND

int measurement_open_writer(struct measurement *m, const struct hwt_writer_options *options,
			    const char *command)
{
	const struct hwt_meta meta = {
		.size = sizeof(meta),
		.command = command,
		.subject = text_string(&m->subject),
		.argv = m->options.argv,
	};
	struct hwt_writer_options own = *options;

	own.meta = &meta;
	m->hangup_reopens = m->options.interval_ms && options->path;
	return text_check(&m->subject) ?: hwt_writer_open(&own, &m->writer);
}

int measurement_new_workload(struct measurement *m, const char *const *environment)
{
	const struct hwt_workload_options options = {
		.size = sizeof(options),
		.prepare = process_restore,
		.prepare_data = &m->process,
		.flags = HWT_WORKLOAD_KEEP_SIGNALS,
		.environment = environment,
	};

	m->workload = NULL;
	return m->options.argv ? hwt_workload_new(m->options.argv, &options, &m->workload) : 0;
}

/*
 * The loop
 */

static struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

/* poll() skips a negative descriptor. */
static void watch(struct measurement *m, enum poll_source source, int fd)
{
	m->loop.sources[source] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

void measurement_watch(struct measurement *m, int fd)
{
	watch(m, LOOP_FD_INPUT, fd);
}

static void watch_only_signals(struct measurement *m)
{
	for (enum poll_source source = 0; source < LOOP_FD_COUNT; source++)
		watch(m, source, source == LOOP_FD_SIGNALS ? m->process.signal_fd : -1);
}

static void begin_loop(struct measurement *m)
{
	m->loop = (struct measurement_loop){ .intervals_left = m->options.interval_count };
	watch_only_signals(m);
	if (m->counters)
		watch(m, LOOP_FD_COUNTERS, hwt_counters_fd(m->counters));
}

/* Ticks are at absolute times, so that a late one does not delay the next. */
int measurement_start_clocks(struct measurement *m)
{
	const uint64_t now_ns = command_now_ns();
	const uint64_t period_ns = (uint64_t)m->options.interval_ms * NS_PER_MS;
	const struct itimerspec times = { .it_value = to_timespec(now_ns + period_ns),
					  .it_interval = to_timespec(period_ns) };
	int fd;

	m->loop.origin_ns = now_ns;
	if (m->options.timeout_ms)
		m->timeout_at_ns = now_ns + (uint64_t)m->options.timeout_ms * NS_PER_MS;
	if (!period_ns)
		return 0;
	fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	watch(m, LOOP_FD_TICKS, fd);
	if (fd < 0 || timerfd_settime(fd, TFD_TIMER_ABSTIME, &times, NULL))
		return error_from_errno("cannot start the interval timer");
	return 0;
}

/* A stopped process acts on a signal only once it continues. */
static void signal_workload(struct measurement *m, int number)
{
	hwt_workload_signal(m->workload, number);
	hwt_workload_signal(m->workload, SIGCONT);
}

static void terminate(struct measurement *m)
{
	struct measurement_loop *loop = &m->loop;

	if (loop->has_ended || loop->is_terminating)
		return;
	loop->is_terminating = true;
	loop->has_ended = !m->workload;
	if (m->workload) {
		loop->kill_at_ns = command_now_ns() + GRACE_PERIOD_NS;
		signal_workload(m, SIGTERM);
	}
}

/* A terminal signals its whole foreground group, but a hangup goes to the session's leader. */
static bool workload_got_it_too(const struct measurement *m, struct received_signal received)
{
	if (!received.from_terminal || (received.number == SIGHUP && getsid(0) == getpid()))
		return false;
	return getpgid(hwt_workload_pid(m->workload)) == getpgrp();
}

static bool asks_to_end(struct received_signal received)
{
	return received.number && received.number != SIGCHLD && received.number != SIGUSR1 &&
	       !received.ignored;
}

bool measurement_is_interrupted(struct measurement *m)
{
	struct received_signal received;

	while (!m->interruption && (received = process_take_signal(&m->process)).number)
		m->interruption = asks_to_end(received) ? received.number : 0;
	return m->interruption;
}

static int reap(struct measurement *m)
{
	const int err =
		m->workload ? hwt_workload_wait(m->workload, 0, &m->loop.status) : -ETIMEDOUT;

	if (err)
		return err == -ETIMEDOUT ? 0 : err;
	if (m->loop.is_terminating)
		m->loop.status = 0;
	m->loop.has_ended = true;
	return 0;
}

static int call(struct measurement *m, int (*op)(struct measurement *m))
{
	return op ? op(m) : 0;
}

static int serve_signal(struct measurement *m, const struct measurement_ops *ops)
{
	const struct received_signal received = process_take_signal(&m->process);

	if (received.number == SIGCHLD)
		return reap(m);
	/* Even under nohup, which is how a long log is started. */
	if (received.number == SIGHUP && m->hangup_reopens)
		return ops->tick ? hwt_writer_reopen(m->writer) : 0;
	if (received.number == SIGUSR1 && !received.ignored)
		return call(m, ops->report);
	if (!asks_to_end(received))
		return 0;
	m->interruption = received.number;
	if (!m->workload)
		m->loop.has_ended = true;
	else if (!workload_got_it_too(m, received))
		signal_workload(m, received.number);
	return 0;
}

static int serve_counters(struct measurement *m)
{
	const int targets_ended = hwt_counters_service(m->counters);

	if (targets_ended <= 0)
		return targets_ended;
	watch(m, LOOP_FD_COUNTERS, -1);
	/* Other targets are counted for as long as the workload runs. */
	m->loop.has_ended = !m->workload;
	return 0;
}

/* Ticks that were missed count as one. The last interval is left to `finish`. */
static int serve_ticks(struct measurement *m, const struct measurement_ops *ops)
{
	uint64_t ticks;

	if (read(m->loop.sources[LOOP_FD_TICKS].fd, &ticks, sizeof(ticks)) != sizeof(ticks))
		return 0;
	return m->loop.intervals_left && !--m->loop.intervals_left ? 1 : call(m, ops->tick);
}

static int serve(struct measurement *m, const struct measurement_ops *ops, enum poll_source source)
{
	m->loop.sources[source].revents = 0;
	switch (source) {
	case LOOP_FD_SIGNALS:
		return serve_signal(m, ops);
	case LOOP_FD_COUNTERS:
		return serve_counters(m);
	case LOOP_FD_FREQ:
		return hwt_freq_service(m->freq);
	case LOOP_FD_INPUT:
		return call(m, ops->input);
	default:
		return serve_ticks(m, ops);
	}
}

static uint64_t earlier(uint64_t a_ns, uint64_t b_ns)
{
	return !a_ns || (b_ns && b_ns < a_ns) ? b_ns : a_ns;
}

static int serve_deadline(struct measurement *m, const struct measurement_ops *ops,
			  uint64_t deadline_ns)
{
	if (deadline_ns == m->timeout_at_ns) {
		m->timeout_at_ns = 0;
		terminate(m);
		return 0;
	}
	if (deadline_ns == m->loop.kill_at_ns) {
		const int result = hwt_workload_signal(m->workload, SIGKILL);

		m->loop.kill_at_ns = 0;
		return result < 0 ? result : 0;
	}
	m->alarm_at_ns = 0;
	return call(m, ops->alarm);
}

/* Every ready source is served before the next poll, so that a busy one starves no other. */
static int step(struct measurement *m, const struct measurement_ops *ops)
{
	struct pollfd *sources = m->loop.sources;
	const uint64_t deadline_ns =
		earlier(m->alarm_at_ns, earlier(m->timeout_at_ns, m->loop.kill_at_ns));
	const uint64_t now_ns = deadline_ns ? command_now_ns() : 0;
	const struct timespec timeout = to_timespec(deadline_ns - now_ns);

	if (deadline_ns && deadline_ns <= now_ns)
		return serve_deadline(m, ops, deadline_ns);
	for (enum poll_source source = 0; source < LOOP_FD_COUNT; source++) {
		if (sources[source].revents)
			return serve(m, ops, source);
	}
	/* An op may have opened the sensors anew. */
	if (m->freq && ops == m->ops)
		watch(m, LOOP_FD_FREQ, hwt_freq_fd(m->freq));
	if (ppoll(sources, LOOP_FD_COUNT, deadline_ns ? &timeout : NULL, NULL) < 0 &&
	    errno != EINTR)
		return error_from_errno("cannot wait for the measurement to end");
	return 0;
}

int measurement_count(struct measurement *m)
{
	int result;

	m->alarm_at_ns = m->timeout_at_ns = 0;
	begin_loop(m);
	result = m->ops->start ? m->ops->start(m) : measurement_start_clocks(m);
	if (!result && m->writer && !m->has_begun) {
		m->has_begun = true;
		result = hwt_writer_begin(m->writer, NULL);
	}
	while (!result && !m->loop.has_ended)
		result = step(m, m->ops);
	if (result >= 0)
		result = call(m, m->ops->finish);
	if (m->loop.sources[LOOP_FD_TICKS].fd >= 0)
		close(m->loop.sources[LOOP_FD_TICKS].fd);
	watch_only_signals(m);
	return result;
}

/* Descendants that outlive a terminated workload have the rest of its grace period. */
static void wait_for_descendants(struct measurement *m)
{
	const struct timespec pause = to_timespec(10 * NS_PER_MS);

	while (command_now_ns() < m->loop.kill_at_ns && hwt_workload_signal(m->workload, 0) > 0)
		nanosleep(&pause, NULL);
	hwt_workload_signal(m->workload, SIGKILL);
}

static int wait_for_workload(struct measurement *m)
{
	static const struct measurement_ops no_ops;
	int err = 0;

	if (!m->workload)
		return 0;
	while (!err && !m->loop.has_ended)
		err = step(m, &no_ops);
	if (m->loop.is_terminating)
		wait_for_descendants(m);
	return err;
}

int measurement_wait(struct measurement *m)
{
	begin_loop(m);
	return wait_for_workload(m);
}

bool measurement_run(struct measurement *m)
{
	int err = 0;

	if (m->workload) {
		progress_erase(&m->progress);
		err = hwt_workload_start(m->workload);
	}
	if (err) {
		m->loop.status =
			command_fail(err == -ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
	} else {
		err = measurement_count(m);
		if (err) {
			measurement_fail(m);
			terminate(m);
		}
		if (wait_for_workload(m))
			measurement_fail(m);
	}
	if (!m->exit_status)
		m->exit_status = m->loop.status;
	return !err;
}

/*
 * Frames
 */

static int read_counters(struct measurement *m, enum hwt_span span, const struct hwt_frame **frame)
{
	static const struct hwt_frame empty[] = {
		[HWT_SPAN_TOTAL] = { .span = HWT_SPAN_TOTAL },
		[HWT_SPAN_INTERVAL] = { .span = HWT_SPAN_INTERVAL },
	};

	*frame = m->freq ? NULL : &empty[span];
	if (!m->counters)
		return 0;
	return m->ops->read ? m->ops->read(m, span, frame)
			    : hwt_counters_read(m->counters, span, frame);
}

struct joined_frame {
	struct hwt_frame frame;
	struct finding finding; /* the sensors' */
};

/* Replaces *@frame, which is NULL without counters, with a copy that ends with the @sensors. */
static int append_sensors(struct measurement *m, const struct hwt_frame *sensors,
			  const struct hwt_frame **frame)
{
	const size_t count = *frame ? (*frame)->readings.count : 0;
	struct joined_frame *joined = m->with_sensors ?: calloc(1, sizeof(*joined));
	struct hwt_frame *both;

	if (!joined)
		return error_no_memory();
	m->with_sensors = joined;
	both = &joined->frame;
	frame_reset(both, *frame ?: sensors);
	if (vec_reserve(&both->readings, count + sensors->readings.count))
		return -ENOMEM;
	remarks_add_all(&both->remarks, &sensors->remarks);
	if (sensors->findings.count && !(*frame && (*frame)->findings.count)) {
		joined->finding = sensors->findings.items[0];
		if (m->labels_host)
			labels_set_text(&joined->finding.labels, HWT_LABEL_HOST,
					writer_meta(m->writer)->host);
		both->findings = (struct findings){ &joined->finding, 1 };
	}
	if (m->counts_probe)
		remarks_add(&both->remarks, "probe_counted",
			    "counts of whole CPUs include the probe of their frequency");
	for (size_t i = 0; i < count; i++)
		both->readings.items[both->readings.count++] = (*frame)->readings.items[i];
	vec_for_each(sensor, &sensors->readings) {
		struct hwt_reading *copy = &both->readings.items[both->readings.count++];

		*copy = *sensor;
		copy->index += m->events ? hwt_events_size(m->events) : 0;
		/* The two were not read at the same instant, and a rate needs its own span. */
		if (!copy->elapsed_ns && sensors->elapsed.ns != both->elapsed.ns)
			copy->elapsed_ns = sensors->elapsed.ns;
		if (m->labels_host)
			labels_set_text(&copy->labels, HWT_LABEL_HOST,
					writer_meta(m->writer)->host);
	}
	*frame = both;
	return 0;
}

/* The sensors come last, so that the counters do not count their reading. */
int measurement_read(struct measurement *m, enum hwt_span span, const struct hwt_frame **frame)
{
	const struct hwt_frame *sensors;
	int err = read_counters(m, span, frame);

	if (err || !m->freq)
		return err;
	return hwt_freq_read(m->freq, span, &sensors) ?: append_sensors(m, sensors, frame);
}

void measurement_check(struct measurement *m, const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		if (!m->options.strict || m->first_missing.length)
			return;
		if (!reading_has_value(reading) && !reading_is_dispensable(reading))
			text_printf(&m->first_missing, "%s has no value: %s", reading->name,
				    reading->reason ? reading->reason
						    : hwt_status_name(reading->status));
	}
}

int measurement_write(struct measurement *m, const struct hwt_frame *frame)
{
	struct hwt_frame copy = *frame;
	char failure[80];

	progress_erase(&m->progress);
	if (!m->writer)
		return 0;
	if (m->run && frame->span == HWT_SPAN_TOTAL)
		copy.run = m->run;
	/* A rank's exit status is not at hand when the files of a job are combined. */
	if (m->loop.status && writer_meta(m->writer)->flags & HWT_META_HAS_RANK) {
		snprintf(failure, sizeof(failure), "the command of rank %d ended with status %d",
			 writer_meta(m->writer)->rank, m->loop.status);
		remarks_add(&copy.remarks, "rank_failed", failure);
	}
	return hwt_writer_write(m->writer, &copy);
}

int measurement_print(struct measurement *m, enum hwt_span span)
{
	const struct hwt_frame *frame;
	const int err = measurement_read(m, span, &frame);

	if (err)
		return err;
	measurement_check(m, frame);
	return measurement_write(m, frame);
}

int measurement_print_interval(struct measurement *m)
{
	return measurement_print(m, HWT_SPAN_INTERVAL);
}

/* This total and the later ones overlap. That they have the same run shows it in every format. */
int measurement_print_so_far(struct measurement *m)
{
	const struct hwt_frame *frame;

	if (!m->run)
		m->run = 1;
	return measurement_read(m, HWT_SPAN_TOTAL, &frame) ?: measurement_write(m, frame);
}

/* Intervals without a summary still end with the sensors' finding, in a frame of its own. */
static int print_finding(struct measurement *m)
{
	const struct hwt_frame *frame = NULL;
	const struct hwt_frame *total;
	const int err =
		hwt_freq_read(m->freq, HWT_SPAN_TOTAL, &total) ?: append_sensors(m, total, &frame);

	return err
		       ?: measurement_write(m, &(struct hwt_frame){ .span = HWT_SPAN_TOTAL,
								    .time_ns = frame->time_ns,
								    .findings = frame->findings });
}

int measurement_print_last(struct measurement *m)
{
	int err = m->options.interval_ms ? measurement_print_interval(m) : 0;

	if (!err && (m->options.summary || !m->options.interval_ms))
		err = measurement_print(m, HWT_SPAN_TOTAL);
	else if (!err && m->freq)
		err = print_finding(m);
	return err;
}

/*
 * The end
 */

void measurement_fail(struct measurement *m)
{
	progress_erase(&m->progress);
	command_say("%s", error_message());
	m->has_failed = true;
}

void measurement_end_run(struct measurement *m)
{
	hwt_freq_close(m->freq);
	hwt_counters_close(m->counters);
	hwt_workload_free(m->workload);
	m->freq = NULL;
	m->counters = NULL;
	m->workload = NULL;
}

int measurement_finish(struct measurement *m)
{
	progress_erase(&m->progress);
	if (hwt_writer_close(m->writer, false) && !m->has_failed)
		measurement_fail(m);
	if (m->first_missing.length || m->first_missing.failed) {
		command_say("--strict: %s", text_string(&m->first_missing));
		m->has_failed = true;
	}

	measurement_end_run(m);
	hwt_events_free(m->events);
	if (m->with_sensors)
		vec_free(&m->with_sensors->frame.readings);
	free(m->with_sensors);
	text_free(&m->subject);
	text_free(&m->first_missing);
	return m->has_failed ? STATUS_TOOL_FAILED : m->exit_status;
}
