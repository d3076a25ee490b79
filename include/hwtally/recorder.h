/* SPDX-License-Identifier: MIT */
/*
 * Records every switch and migration of some processes' threads, and of their descendants. It needs
 * no privilege. hwt_merge reads the recording. The rules of <hwtally/hwtally.h> hold.
 */
#ifndef HWTALLY_RECORDER_H
#define HWTALLY_RECORDER_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct hwt_recorder;

/** The target is the processes if there are any, else the workload, else the calling thread. */
struct hwt_recorder_options {
	size_t size;
	const int *pids;
	size_t pid_count;
	struct hwt_workload *workload; /**< Not yet started. It must outlive the recorder. */
	/**
	 * Is given the recording, some whole blocks at a time, from the first service on. It
	 * returns 0, or a negative errno, which is passed on. It must be set.
	 */
	int (*write)(void *data, const void *bytes, size_t size);
	void *write_data;
	/** Keys and values in turn, ending with NULL, to be kept in the recording: "host", "a1". */
	const char *const *about;
};

/** What a recorder has seen so far. */
enum hwt_recorder_count {
	HWT_RECORDER_THREADS,
	HWT_RECORDER_SWITCHES,
	HWT_RECORDER_MIGRATIONS,
	HWT_RECORDER_GAPS, /**< How often records came faster than they were read. */
	HWT_RECORDER_LOST, /**< The records lost in those gaps, as the kernel reports them. */
	HWT_RECORDER_DROPPED, /**< Threads that the kernel hid at the exec of a setuid program. */
};

/** Starts to record: a workload from its exec, any other target at once. */
int hwt_recorder_open(const struct hwt_recorder_options *options, struct hwt_recorder **recorder);

/** A descriptor to poll. When it is readable, call hwt_recorder_service(). */
int hwt_recorder_fd(const struct hwt_recorder *recorder);

/** Writes what has happened. Returns 1 once all the processes of `pids` have ended, else 0. */
int hwt_recorder_service(struct hwt_recorder *recorder);

/** Writes the rest, and marks the recording as complete. Only _count() and _close() may follow. */
int hwt_recorder_finish(struct hwt_recorder *recorder);

uint64_t hwt_recorder_count(const struct hwt_recorder *recorder, enum hwt_recorder_count what);

void hwt_recorder_close(struct hwt_recorder *recorder);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_RECORDER_H */
