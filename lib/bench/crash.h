/* SPDX-License-Identifier: MIT */
/* How a snippet has ended the child: noted there, and put into words by the parent. */
#pragma once

#include "bench/stage.h"

/* It is in memory that both share. A zeroed one is none. */
struct crash {
	int signal; /* SIGCHLD if the snippet has forked */
	int code; /* si_code */
	uint64_t address;
	uint8_t instruction[16]; /* zeros, unless it is in the routine */
};

/* For the child alone. From now on a fault or a fork is noted in @crash, and ends the process. */
int crash_watch(struct crash *crash, const struct stage *stage);

/* Ends the process if it is being watched, and has a child or is a copy. */
void crash_if_forked(void);

/* Sets the message, and returns -EFAULT. @status is that of waitpid(), or -1 if it is unknown. */
int crash_explain(const struct crash *crash, int status);
