/* SPDX-License-Identifier: MIT */
/* The channel of --control, over which a script controls the counters. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	CONTROL_LONGEST_COMMAND = 1023
};

enum control_verb {
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_PING,
	CONTROL_QUERY,
	CONTROL_STOP,
};

/* Carries out a command, and acknowledges it when that is due. @name is NULL but for a query's. */
typedef int control_handler(void *data, enum control_verb verb, const char *name);

struct control {
	int fd; /* -1 without a channel, or once its writers are gone */
	int ack_fd; /* -1 without acknowledgements */
	bool owns_fds;
	char line[CONTROL_LONGEST_COMMAND + 1];
	size_t length;
};

#define CONTROL_NONE ((struct control){ .fd = -1, .ack_fd = -1 })

/* @channel is "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". */
int control_open(struct control *control, const char *channel);

/* Reads once, and runs the commands that came. One that fails does not hold up the others. */
int control_serve(struct control *control, control_handler *handler, void *data);

int control_acknowledge(const struct control *control);

void control_close(struct control *control);
