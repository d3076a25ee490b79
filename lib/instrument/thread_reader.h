/* SPDX-License-Identifier: MIT */
/*
 * One thread's counters, read as cheaply as can be. A sample is an array of words: the clock, then
 * each group just as read() gives it. Samples are subtracted and added up word by word, and only a
 * report asks what the words mean.
 */
#pragma once

#include "count/group_set.h"
#include "instrument/thread_plan.h"
#include "kernel/user_counter.h"

enum {
	SAMPLE_CLOCK = 0, /* user_clock_now() */
	/* Within a group. Its counts follow these, except that a lone counter's comes first. */
	GROUP_TIMES = 1,
	GROUP_HEAD_WORDS = 3,
};

struct reader_group {
	size_t first_word;
	size_t first_count; /* the word of its leader's count */
	kind_set timed_core_kind; /* as in struct open_group */
	size_t members;
	const struct perf_event_mmap_page **pages; /* of each member; NULL if only read() will do */
	int fd; /* -1 for the group whose words are a struct simulator_sample */
	uint64_t id; /* of the event that fd was opened for */
	uint64_t tags_at_id_check; /* see owns_descriptor() */
	const char *failure; /* why it can no longer be read; atomic */
};

/* A zeroed one can be released. */
struct thread_reader {
	struct reader_group *groups;
	struct reader_group *groups_end;
	size_t words; /* of a sample */
	bool is_hybrid;

	struct group_set set;
	uint64_t *ids; /* the kernel's, of the set's members */
	struct sample_position *places; /* of each counter in a sample */
	struct arena arena;
};

/*
 * Starts the calling thread's counters. One that is refused is no failure. None gets a descriptor
 * beyond @highest_fd.
 */
int thread_reader_open(struct thread_reader *reader, struct thread_plan *thread_plan,
		       int highest_fd);

/* Returns how many events are not counted. Sets the message for the first, and *@err. */
size_t thread_reader_find_missing(const struct thread_reader *reader, int *err);

/* Uses read(), as any thread but the reader's own must. It leaves errno alone. */
int thread_reader_read_by_call(struct reader_group *group, uint64_t *sample);

static ALWAYS_INLINE bool thread_reader_read_pages(const struct reader_group *group,
						   uint64_t *sample)
{
	uint64_t *counts = sample + group->first_count;

	if (!user_counter_read_timed(group->pages[0], counts,
				     sample + group->first_word + GROUP_TIMES))
		return false;
	for (size_t i = 1; i < group->members; i++) {
		if (!user_counter_read(group->pages[i], counts + i))
			return false;
	}
	return true;
}

static ALWAYS_INLINE int thread_reader_read_group(struct reader_group *group, uint64_t *sample,
						  bool is_own_thread)
{
	if (is_own_thread && group->pages && thread_reader_read_pages(group, sample))
		return 0;
	return thread_reader_read_by_call(group, sample) ? -EIO : 0;
}

/* Fills in all of @sample but the clock. If one group fails, the others are still read. */
static ALWAYS_INLINE int thread_reader_read(const struct thread_reader *reader, uint64_t *sample,
					    bool is_own_thread)
{
	int err = 0;

	for (struct reader_group *group = reader->groups; group != reader->groups_end; group++)
		err |= thread_reader_read_group(group, sample, is_own_thread);
	return err;
}

/*
 * The same for the end of a span in the reader's own thread. A hybrid machine's groups are read in
 * reverse, so that their spans nest, and a move to another kind of core leaves no gap between them.
 */
static ALWAYS_INLINE int thread_reader_read_end(const struct thread_reader *reader,
						uint64_t *sample)
{
	int err = 0;

	if (!reader->is_hybrid)
		return thread_reader_read(reader, sample, true);
	for (struct reader_group *group = reader->groups_end; group != reader->groups;)
		err |= thread_reader_read_group(--group, sample, true);
	return err;
}

/* Fills in @totals from @counted, which is a difference of samples or a sum of such. */
void thread_reader_fill_totals(const struct thread_reader *reader,
			       const struct thread_plan *thread_plan, const uint64_t *counted,
			       struct place_totals *totals);

/* Stops counting, but keeps the totals readable. A forked child has no pages to unmap. */
void thread_reader_close(struct thread_reader *reader, bool was_inherited);

/* After thread_reader_close(). */
void thread_reader_release(struct thread_reader *reader);
