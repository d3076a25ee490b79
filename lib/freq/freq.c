/* SPDX-License-Identifier: MIT */
/* The public handle: when to sample, and the frame that the CPUs and the sensors share. */
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fork.h"
#include "base/options.h"
#include "freq/sensor.h"
#include "freq/tachometer.h"
#include "kernel/service_thread.h"
#include "kernel/timer.h"

enum {
	/* A little under a second, so that a late wake-up is still in time. */
	LONGEST_PAUSE_MS = 900,
};

struct open_sensor {
	const struct sensor *sensor;
	void *state;
	size_t first; /* of its readings, after the meter's */
	size_t count;
};

struct hwt_freq {
	struct scene scene;
	struct tachometer meter;
	size_t meter_rows;
	bool shows_steal;
	VEC(struct open_sensor) sensors;
	struct hwt_frame frame;
	uint64_t start_ns;
	uint64_t interval_start_ns;
	uint64_t pause_ns; /* the longest between two samples */
	uint64_t polled_ns; /* when the sensors last were */
	unsigned int generation;
	int epoll_fd;
	int timer_fd;
	struct service_thread service_thread;
};

/* Between reads, the sensors are left alone for as long as they can be: some are slow. */
static void take_sample(struct hwt_freq *freq, bool is_for_frame)
{
	struct scene *scene = &freq->scene;

	scene_advance(scene);
	timer_set(freq->timer_fd, freq->pause_ns);
	if (is_for_frame || scene->was_suspended ||
	    scene->now_ns + freq->pause_ns > freq->polled_ns + LONGEST_PAUSE_MS * NS_PER_MS) {
		freq->polled_ns = scene->now_ns;
		vec_for_each(open, &freq->sensors) {
			if (open->count)
				open->sensor->poll(scene, open->state);
		}
	}
	tachometer_sample(&freq->meter);
}

static void serve(void *context)
{
	struct hwt_freq *freq = context;
	uint64_t expirations;

	if (read(freq->timer_fd, &expirations, sizeof(expirations)) > 0)
		take_sample(freq, false);
}

/* Puts the meter's readings before the sensors'. There is always room for steal time. */
static void lay_out(struct hwt_freq *freq)
{
	struct hwt_reading *readings = freq->frame.readings.items;
	const size_t before = freq->meter_rows;
	const size_t sensor_rows = freq->frame.readings.count - before;

	freq->shows_steal = freq->meter.load_reader.has_steal;
	freq->meter_rows = rows_choose(&freq->meter.rows, &freq->meter.tap, freq->shows_steal);
	memmove(readings + freq->meter_rows, readings + before, sensor_rows * sizeof(*readings));
	freq->frame.readings.count = freq->meter_rows + sensor_rows;
	rows_lay_out(&freq->meter.rows, readings);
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
		count = (*sensor)->open(&freq->scene, &open->state);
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
	err = tachometer_open(&freq->meter, &freq->scene, options->source);
	if (!err && !(options->flags & HWT_FREQ_NO_SENSORS))
		err = open_sensors(freq);
	if (!err)
		err = vec_reserve(&frame->readings,
				  frame->readings.count +
					  rows_choose(&freq->meter.rows, &freq->meter.tap, true));
	if (err)
		return err;

	memset(frame->readings.items, 0, frame->readings.count * sizeof(struct hwt_reading));
	frame->split = HWT_BY(HWT_LABEL_CPU) | HWT_BY(HWT_LABEL_CORE) | HWT_BY(HWT_LABEL_DIE) |
		       HWT_BY(HWT_LABEL_PACKAGE) | HWT_BY(HWT_LABEL_PMU) |
		       HWT_BY(HWT_LABEL_DOMAIN) | HWT_BY(HWT_LABEL_STATISTIC);
	pause_ms = tachometer_pause_ms(&freq->meter, options->frame_ms);
	freq->pause_ns = (pause_ms ? pause_ms : LONGEST_PAUSE_MS) * NS_PER_MS;
	take_sample(freq, true);
	lay_out(freq);
	freq->start_ns = freq->interval_start_ns = freq->scene.now_ns;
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
	err = scene_init(&made->scene, &ours);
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
	return freq->meter.tap.source ? freq->meter.tap.source->name : NULL;
}

static void stamp_frame(struct hwt_freq *freq, enum hwt_span span)
{
	const uint64_t now_ns = freq->scene.now_ns;
	struct hwt_frame *frame = &freq->frame;
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	frame->unix_ns = (uint64_t)wall.tv_sec * NS_PER_SECOND + (uint64_t)wall.tv_nsec;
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
	if (freq->meter.load_reader.has_steal && !freq->shows_steal)
		lay_out(freq);
	tachometer_read(&freq->meter, span, freq->frame.elapsed.ns);
	vec_for_each(open, &freq->sensors) {
		if (open->count)
			open->sensor->read(
				&freq->scene, open->state, span,
				&freq->frame.readings.items[freq->meter_rows + open->first]);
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
	tachometer_close(&freq->meter);
	vec_free(&freq->sensors);
	vec_free(&freq->frame.readings);
	if (freq->timer_fd >= 0)
		close(freq->timer_fd);
	if (freq->epoll_fd >= 0)
		close(freq->epoll_fd);
	scene_release(&freq->scene);
	free(freq);
}
