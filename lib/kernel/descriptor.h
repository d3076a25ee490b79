/* SPDX-License-Identifier: MIT */
/*
 * Sharing the table of descriptors with a host program, which may close any of ours and get the
 * same number for a file of its own. All of this is async-signal-safe, and sets no message.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Distinguishes files, but not perf events, which share an inode. A zeroed one matches nothing. */
struct file_identity {
	dev_t device;
	ino_t inode;
};

/* Returns 0 or a negative errno. */
int descriptor_identify(int fd, struct file_identity *identity);

bool descriptor_has_identity(int fd, const struct file_identity *identity);

/*
 * Returns the close-on-exec descriptor @fd under a number of at least @lowest. If no such number
 * is free, it closes @fd and returns -EMFILE. A negative @fd is returned as it is.
 */
int descriptor_move_up(int fd, int lowest);

/* The same, to keep clear of 0 to 2: the program uses those even after it has closed them. */
int descriptor_move_above_streams(int fd);
