/* SPDX-License-Identifier: MIT */
/*
 * One thread's counters, read as cheaply as can be. A sample is an array of words: the clock, then
 * each group just as read() gives it. Samples are subtracted and added up word by word, and only a
 * report asks what the words mean.
 */
#pragma once

#include "count/group_set.h"
#include "instrument/kit.h"
#include "kernel/user_counter.h"

enum {
	SAMPLE_CLOCK = 0, /* user_clock_now() */
	/* Within a group. Its counts follow these, except that a lone counter's comes first. */
	GROUP_TIMES = 1,
	GROUP_HEAD_WORDS = 3,
};

struct probe_group {
	size_t first_word;
	size_t first_count; /* the word of its leader's count */
	kind_set timed_kind; /* as in struct open_group */
	size_t members;
	const struct perf_event_mmap_page **pages; /* of each member; NULL if only read() will do */
	int fd;
	uint64_t id; /* of the event that fd was opened for */
	uint64_t tags_at_id_check; /* see owns_descriptor() */
	const char *failure; /* why it can no longer be read; atomic */
};

/* A zeroed probe can be released. */
struct probe {
	struct probe_group *groups;
	struct probe_group *groups_end;
	size_t words; /* of a sample */
	bool is_hybrid;

	struct group_set set;
	uint64_t *ids; /* the kernel's, of the site's members */
	struct probe_place *places; /* of each series in a sample */
	struct arena arena;
};

/*
 * Starts the calling thread's counters. One that is refused is no failure. None gets a descriptor
 * beyond @highest_fd.
 */
int probe_open(struct probe *probe, struct kit *kit, int highest_fd);

/* Returns how many events are not counted. Sets the message for the first, and *@err. */
size_t probe_find_missing(const struct probe *probe, int *err);

/* The one way for other threads than the probe's own. It leaves errno alone. */
int probe_read_by_call(struct probe_group *group, uint64_t *sample);

static ALWAYS_INLINE bool probe_read_pages(const struct probe_group *group, uint64_t *sample)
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

static ALWAYS_INLINE int probe_read_group(struct probe_group *group, uint64_t *sample,
					  bool is_own_thread)
{
	if (is_own_thread && group->pages && probe_read_pages(group, sample))
		return 0;
	return probe_read_by_call(group, sample) ? -EIO : 0;
}

/* Fills in all of @sample but the clock. A group that fails does not keep the others from it. */
static ALWAYS_INLINE int probe_read(const struct probe *probe, uint64_t *sample, bool is_own_thread)
{
	int err = 0;

	for (struct probe_group *group = probe->groups; group != probe->groups_end; group++)
		err |= probe_read_group(group, sample, is_own_thread);
	return err;
}

/*
 * The same for the end of a span in the probe's own thread. A hybrid machine's groups are read in
 * reverse, so that their spans nest, and a move to another kind of core leaves no gap between them.
 */
static ALWAYS_INLINE int probe_read_end(const struct probe *probe, uint64_t *sample)
{
	int err = 0;

	if (!probe->is_hybrid)
		return probe_read(probe, sample, true);
	for (struct probe_group *group = probe->groups_end; group != probe->groups;)
		err |= probe_read_group(--group, sample, true);
	return err;
}

/* Fills in a sheet of the kit's from @counted, which is a difference of samples or a sum of such.
 */
void probe_fill_totals(const struct probe *probe, const struct kit *kit, const uint64_t *counted,
		       struct place_totals *totals);

/* Stops counting. probe_fill_totals() still works. A forked child has none of the pages to unmap.
 */
void probe_close(struct probe *probe, bool was_inherited);

/* After probe_close(). */
void probe_release(struct probe *probe);
