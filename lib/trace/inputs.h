/* SPDX-License-Identifier: MIT */
/* The files of a merge: which there are, of what kind, and in which order they are read. */
#pragma once

#include <sys/types.h>

#include "trace/intake.h"

struct input {
	const struct input_kind *kind;
	const char *path;
	const char *name;
	uint64_t size;
	dev_t device;
	ino_t inode;
};

/* A zeroed one is empty. Its texts are in the intake's arena. */
struct inputs {
	VEC(struct input) files;
	const char *first_path; /* that was added, for the message that it held nothing */
};

int inputs_add(struct inputs *inputs, struct intake *intake, const char *path);

/* Reads every file once, in the order of their names, and gets the clock of their points. */
int inputs_read(struct inputs *inputs, struct intake *intake, enum hwt_clock *clock);

void inputs_free(struct inputs *inputs);
