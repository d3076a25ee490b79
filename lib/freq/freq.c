/* SPDX-License-Identifier: MIT */
/* The public handle: when to sample, and the frame that the CPUs and the sensors share. */
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fork.h"
#include "base/options.h"
#include "freq/clock_sampler.h"
#include "freq/sensor.h"
#include "kernel/service_thread.h"
#include "kernel/timer.h"

enum {
	/* A little under a second, so that a late wake-up is still in time. */
	LONGEST_PAUSE_MS = 900,
};

struct open_sensor {
	const struct sensor *sensor;
	void *state;
	size_t first; /* of its readings, after the CPUs' */
	size_t count;
};

struct hwt_freq {
	struct freq_context context;
	struct clock_sampler sampler;
	size_t cpu_rows;
	bool shows_steal;
	VEC(struct open_sensor) sensors;
	struct hwt_frame frame;
	uint64_t start_ns;
	uint64_t interval_start_ns;
	uint64_t pause_ns; /* the longest between two samples */
	uint64_t polled_ns; /* when the sensors were last polled */
	unsigned int generation;
	int epoll_fd;
	int timer_fd;
	struct service_thread service_thread;
};

/* Some sensors are slow, so between frames they are polled only once a second. */
static void take_sample(struct hwt_freq *freq, bool is_for_frame)
{
	struct freq_context *context = &freq->context;

	freq_context_advance(context);
	timer_set(freq->timer_fd, freq->pause_ns);
	if (is_for_frame || context->was_suspended ||
	    context->now_ns + freq->pause_ns > freq->polled_ns + LONGEST_PAUSE_MS * NS_PER_MS) {
		freq->polled_ns = context->now_ns;
		vec_for_each(open, &freq->sensors) {
			if (open->count && open->sensor->poll)
				open->sensor->poll(context, open->state);
		}
	}
	clock_sampler_sample(&freq->sampler);
}

static void serve(void *data)
{
	struct hwt_freq *freq = data;
	uint64_t expirations;

	if (read(freq->timer_fd, &expirations, sizeof(expirations)) > 0)
		take_sample(freq, false);
}

/* Puts the CPUs' readings before the sensors'. There is always room for steal time. */
static void lay_out(struct hwt_freq *freq)
{
	struct hwt_reading *readings = freq->frame.readings.items;
	const struct freq_source *source = freq->sampler.handle.source;
	const size_t before = freq->cpu_rows;
	const size_t sensor_rows = freq->frame.readings.count - before;

	freq->shows_steal = freq->sampler.load_reader.has_steal;
	freq->cpu_rows = rows_choose(&freq->sampler.rows, &freq->sampler.handle, freq->shows_steal);
	memmove(readings + freq->cpu_rows, readings + before, sensor_rows * sizeof(*readings));
	freq->frame.readings.count = freq->cpu_rows + sensor_rows;
	rows_lay_out(&freq->sampler.rows, readings);
	if (freq->context.flags & HWT_FREQ_RAW && !(source && source->has_registers))
		remarks_add(&freq->frame.remarks, "no_raw_counts",
			    "--raw adds nothing, since this source has no APERF and MPERF");
}

static int open_sensors(struct hwt_freq *freq)
{
	size_t *rows = &freq->frame.readings.count;

	for (const struct sensor *const *sensor = sensors; *sensor; sensor++) {
		struct open_sensor *open;
		int count;

		if (vec_push(&freq->sensors, (struct open_sensor){ *sensor, NULL, *rows, 0 }))
			return -ENOMEM;
		open = vec_last(&freq->sensors);
		count = (*sensor)->open(&freq->context, &open->state);
		if (count < 0)
			return count;
		open->count = (size_t)count;
		*rows += open->count;
	}
	return 0;
}

static int start(struct hwt_freq *freq, const struct hwt_freq_options *options)
{
	struct hwt_frame *frame = &freq->frame;
	uint64_t pause_ms;
	int err;

	freq->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (freq->epoll_fd < 0)
		return error_from_errno("cannot start a timer");
	freq->timer_fd = timer_open(freq->epoll_fd);
	if (freq->timer_fd < 0)
		return freq->timer_fd;
	err = clock_sampler_open(&freq->sampler, &freq->context, options->source);
	if (!err && !(options->flags & HWT_FREQ_NO_SENSORS))
		err = open_sensors(freq);
	if (!err)
		err = vec_reserve(&frame->readings,
				  frame->readings.count + rows_choose(&freq->sampler.rows,
								      &freq->sampler.handle, true));
	if (err)
		return err;

	memset(frame->readings.items, 0, frame->readings.count * sizeof(struct hwt_reading));
	frame->split = HWT_BY(HWT_LABEL_CPU) | HWT_BY(HWT_LABEL_CORE) | HWT_BY(HWT_LABEL_DIE) |
		       HWT_BY(HWT_LABEL_PACKAGE) | HWT_BY(HWT_LABEL_PMU) |
		       HWT_BY(HWT_LABEL_DOMAIN) | HWT_BY(HWT_LABEL_STATISTIC);
	pause_ms = clock_sampler_pause_ms(&freq->sampler, options->frame_ms);
	freq->pause_ns = (pause_ms ? pause_ms : LONGEST_PAUSE_MS) * NS_PER_MS;
	take_sample(freq, true);
	lay_out(freq);
	freq->start_ns = freq->interval_start_ns = freq->context.now_ns;
	if (options->flags & HWT_FREQ_BACKGROUND)
		err = service_thread_start(&freq->service_thread, freq->epoll_fd, serve, freq);
	return err;
}

int hwt_freq_open(const struct hwt_freq_options *options, struct hwt_freq **freq)
{
	const unsigned int mark = shortage_mark();
	struct hwt_freq_options ours;
	struct hwt_freq *made;
	int err = options_copy(&ours, sizeof(ours), options);

	if (err)
		return err;
	made = calloc(1, sizeof(*made));
	if (!made)
		return error_no_memory();
	made->generation = fork_generation();
	made->epoll_fd = made->timer_fd = -1;
	err = freq_context_init(&made->context, &ours);
	if (err) {
		free(made);
		return err;
	}
	err = start(made, &ours);
	service_thread_unlock(&made->service_thread);
	err = shortage_check(mark, err);
	if (err) {
		hwt_freq_close(made);
		return err;
	}
	*freq = made;
	return 0;
}

const char *hwt_freq_source(const struct hwt_freq *freq)
{
	return freq->sampler.handle.source ? freq->sampler.handle.source->name : NULL;
}

static void stamp_frame(struct hwt_freq *freq, enum hwt_span span)
{
	const uint64_t now_ns = freq->context.now_ns;
	struct hwt_frame *frame = &freq->frame;

	frame->unix_ns = timer_unix_ns();
	frame->origin_ns = freq->start_ns;
	frame->span = span;
	frame->time_ns = now_ns - freq->start_ns;
	frame->elapsed.ns = frame->time_ns;
	if (span == HWT_SPAN_INTERVAL) {
		frame->elapsed.ns = now_ns - freq->interval_start_ns;
		freq->interval_start_ns = now_ns;
	}
	frame->start_ns = frame->time_ns - frame->elapsed.ns;
}

int hwt_freq_read(struct hwt_freq *freq, enum hwt_span span, const struct hwt_frame **frame)
{
	if (fork_check(freq->generation, "hwt_freq"))
		return -ECHILD;
	if (span != HWT_SPAN_TOTAL && span != HWT_SPAN_INTERVAL)
		return error_set(EINVAL, "%d is not an enum hwt_span", (int)span);
	service_thread_lock(&freq->service_thread);
	take_sample(freq, true);
	stamp_frame(freq, span);
	if (freq->sampler.load_reader.has_steal && !freq->shows_steal)
		lay_out(freq);
	clock_sampler_read(&freq->sampler, span, freq->frame.elapsed.ns);
	vec_for_each(open, &freq->sensors) {
		if (open->count)
			open->sensor->read(
				&freq->context, open->state, span,
				&freq->frame.readings.items[freq->cpu_rows + open->first]);
	}
	service_thread_unlock(&freq->service_thread);
	*frame = &freq->frame;
	return 0;
}

int hwt_freq_fd(const struct hwt_freq *freq)
{
	return fork_check(freq->generation, "hwt_freq") ?: freq->epoll_fd;
}

int hwt_freq_service(struct hwt_freq *freq)
{
	if (fork_check(freq->generation, "hwt_freq"))
		return -ECHILD;
	service_thread_lock(&freq->service_thread);
	serve(freq);
	service_thread_unlock(&freq->service_thread);
	return 0;
}

void hwt_freq_close(struct hwt_freq *freq)
{
	if (!freq || fork_is_child_of(freq->generation))
		return;
	service_thread_lock(&freq->service_thread);
	service_thread_stop(&freq->service_thread);
	vec_for_each(open, &freq->sensors) {
		if (open->state)
			open->sensor->close(open->state);
	}
	clock_sampler_close(&freq->sampler);
	vec_free(&freq->sensors);
	vec_free(&freq->frame.readings);
	if (freq->timer_fd >= 0)
		close(freq->timer_fd);
	if (freq->epoll_fd >= 0)
		close(freq->epoll_fd);
	freq_context_release(&freq->context);
	free(freq);
}
