/* SPDX-License-Identifier: MIT */
/* The signals, limits and descriptors of a measuring command's own process. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

struct process {
	int signal_fd;

	/* As they were on entry */
	sigset_t mask;
	bool ignored_children;
	struct rlimit files;
};

struct received_signal {
	int number; /* 0 if none was waiting */
	bool from_terminal;
	bool ignored; /* whoever started us asked for that, as nohup does */
};

/* Keeps our descriptors off 0, 1 and 2 where those are closed. Call it before any open(). */
int process_reserve_standard_fds(void);

/* Checks that the user's @option names a descriptor that is open for O_RDONLY or O_WRONLY. */
int process_check_fd(const char *option, int fd, int access);

/* Turns signals into input on signal_fd and raises the soft limit of descriptors, until exit. */
int process_set_up(struct process *process);

/* A descriptor that is readable while a signal asks us to end, or -1. Only signal_fd is to be read.
 */
int process_open_interrupt_fd(void);

/* Takes one signal, without blocking. */
struct received_signal process_take_signal(const struct process *process);

/* The `prepare` of a workload: gives it the signal settings and limits that @data had on entry. */
void process_restore(void *data);
