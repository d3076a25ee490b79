/* SPDX-License-Identifier: MIT */
/* Turns the kernel's records of threads into the entries and points of a recording. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/idmap.h"
#include "base/text.h"
#include "kernel/ring.h"
#include "machine/process.h"
#include "trace/recording.h"

struct journal {
	struct idmap threads; /* those that live, by tid */
	VEC(struct recorded_thread) entries; /* still to be written */
	VEC(struct recorded_point) points;
	VEC(struct recorded_loss) losses;
	uint64_t latest_ns;
	uint64_t counts[HWT_RECORDER_DROPPED + 1];
	bool failed; /* memory ran out */
};

/* Also adds the names of its series to @out. */
void journal_init(struct journal *journal, struct text *out);

bool journal_knows(const struct journal *journal, pid_t tid);

/* Adds a thread that exists already. */
void journal_add(struct journal *journal, pid_t pid, pid_t tid, const struct task_info *info);

/* A record_visitor, whose @context is the journal. */
void journal_note(void *context, const struct task_record *record);

/* Takes the kernel's own count, since a ring tells of a loss only with a later record. */
void journal_settle_losses(struct journal *journal, uint64_t lost_in_all);

/* Switches out, at @now_ns, the threads that are running. */
void journal_end(struct journal *journal, uint64_t now_ns);

/* Moves what is new to @out, as blocks. */
int journal_flush(struct journal *journal, struct text *out);

void journal_release(struct journal *journal);
