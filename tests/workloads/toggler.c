/* SPDX-License-Identifier: MIT */
/*
 * Starts and stops counting while its threads create threads all the time:
 *
 *	toggler address		prints the watched variable's address
 *	toggler control ROUNDS	drives `stat -D -1 --control fifo:ctl,ack`
 *	toggler self ROUNDS	counts itself, and prints each round's count
 *
 * Each round has 100 stores while counting is on, and 100 while it is off.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

enum {
	FAILED = 99,
	LIFETIME_S = 60,
	CHAINS = 3,
	THREADS_OF_BATCH = 10,
	STORES_OF_THREAD = 10,
	SMALL_STACK = 1 << 17,
};

static volatile uint64_t watched;
static pthread_attr_t detached;
static sem_t wanted;
static sem_t done;

static void start_thread(void);

static void *store_and_hand_over(void *unused)
{
	if (!sem_trywait(&wanted)) {
		for (int i = 0; i < STORES_OF_THREAD; i++)
			watched = 1;
		sem_post(&done);
	}
	start_thread();
	return unused;
}

static void start_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, &detached, store_and_hand_over, NULL))
		errx(FAILED, "cannot create a thread");
}

static void start_chains(void)
{
	sem_init(&wanted, 0, 0);
	sem_init(&done, 0, 0);
	pthread_attr_init(&detached);
	pthread_attr_setstacksize(&detached, SMALL_STACK);
	pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
	for (int i = 0; i < CHAINS; i++)
		start_thread();
}

static void store_batch(void)
{
	for (int i = 0; i < THREADS_OF_BATCH; i++)
		sem_post(&wanted);
	for (int i = 0; i < THREADS_OF_BATCH; i++)
		sem_wait(&done);
}

static void send_command(int control, int answers, const char *command)
{
	char answer[sizeof("ack\n")];

	if (dprintf(control, "%s\n", command) < 0 || read(answers, answer, sizeof(answer)) <= 0)
		err(FAILED, "%s", command);
}

static void drive_stat(long rounds)
{
	const int control = open("ctl", O_WRONLY | O_CLOEXEC);
	const int answers = open("ack", O_RDONLY | O_CLOEXEC);

	start_chains();
	while (rounds--) {
		send_command(control, answers, "enable");
		store_batch();
		send_command(control, answers, "disable");
		store_batch();
	}
}

static void check(int result)
{
	if (result < 0)
		errx(FAILED, "%s", hwt_error_message());
}

static void count_self(long rounds)
{
	const struct hwt_counters_options options = { .size = sizeof(options),
						      .flags = HWT_COUNTERS_BACKGROUND };
	struct hwt_counters *counters;
	struct hwt_events *events;
	char event[64];

	snprintf(event, sizeof(event), "mem:%p/8:w:u", (void *)&watched);
	check(hwt_events_new(NULL, &events));
	check(hwt_events_add(events, event));
	check(hwt_counters_open(events, &options, &counters));
	start_chains();
	while (rounds--) {
		const struct hwt_frame *frame;
		double count;

		check(hwt_counters_start(counters));
		store_batch();
		check(hwt_counters_stop(counters));
		store_batch();
		check(hwt_counters_read(counters, HWT_SPAN_INTERVAL, &frame));
		check(hwt_reading_value(hwt_frame_reading(frame, 0), &count));
		dprintf(STDOUT_FILENO, "%.0f\n", count);
	}
}

int main(int argc, char **argv)
{
	alarm(LIFETIME_S);
	if (argc == 2 && !strcmp(argv[1], "address"))
		dprintf(STDOUT_FILENO, "%p\n", (void *)&watched);
	else if (argc == 3 && !strcmp(argv[1], "control"))
		drive_stat(strtol(argv[2], NULL, 10));
	else if (argc == 3 && !strcmp(argv[1], "self"))
		count_self(strtol(argv[2], NULL, 10));
	else
		errx(FAILED, "usage: toggler address | control ROUNDS | self ROUNDS");
	/* The chains never end, so no exit handler may run beside them. */
	_exit(0);
}
