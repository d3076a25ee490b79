/* SPDX-License-Identifier: MIT */
#include "instrument/thread_reader.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

enum {
	/*
	 * F_SETSIG tags a group's descriptor with this. libc reserves the signal for itself, so no
	 * file of the program's has it, and without O_ASYNC it is never sent.
	 */
	TAG_SIGNAL = 32
};

/* How many descriptors have been tagged, by all threads. Atomic. */
static uint64_t tag_count;

struct sample_position {
	const struct reader_group *group; /* NULL if it is not open */
	size_t word;
};

static int make_totals(struct thread_reader *reader, const struct aggregator *aggregator)
{
	const size_t count = aggregator->info_count;
	struct place_totals *totals =
		arena_alloc(&reader->arena, sizeof(*totals) + count * sizeof(totals->counters[0]));

	reader->places = arena_alloc(&reader->arena, count * sizeof(*reader->places));
	if (!totals || !reader->places)
		return -ENOMEM;
	for (; totals->count < count; totals->count++)
		totals->counters[totals->count].info = &aggregator->infos[totals->count];
	reader->set = (struct group_set){ .cpu = -1, .totals = totals };
	return 0;
}

static int open_set(struct thread_reader *reader, struct thread_plan *thread_plan, int highest_fd)
{
	struct group_set *set = &reader->set;
	int err = group_set_open(set, &thread_plan->opener, &thread_plan->groups);

	thread_plan_note_open(thread_plan);
	vec_for_each(member, &set->members) {
		if (member->fd > highest_fd)
			err = -EMFILE;
	}
	if (!err)
		return 0;
	group_set_close(set);
	if (err == -EMFILE && thread_plan->plan.has_core_clocks) {
		thread_plan->plan.has_core_clocks = false;
		return open_set(reader, thread_plan, highest_fd);
	}
	if (err != -EMFILE && err != -ENFILE)
		return error_set(-err, "cannot open this thread's counters: %s", error_text(-err));
	for (size_t i = 0; i < set->totals->count; i++) {
		if (thread_plan->plan.counters.items[i].instance)
			counter_total_add_caveat(
				&set->totals->counters[i], HWT_STATUS_NOT_COUNTED,
				"there were too few descriptors to spare for this thread's "
				"counters; raise ulimit -n");
	}
	return 0;
}

static void unmap_pages(struct reader_group *group)
{
	for (size_t i = 0; group->pages && i < group->members; i++)
		user_counter_unmap(group->pages[i]);
	group->pages = NULL;
}

/* Without all its pages, which count as locked memory, a group is read by read(). */
static void map_pages(struct thread_reader *reader, const struct thread_plan *thread_plan,
		      struct reader_group *group, const struct open_counter *members)
{
	for (size_t i = 0; i < group->members; i++) {
		if (!members[i].total ||
		    !thread_plan_allows_user_read(thread_plan, members[i].total->info))
			return;
	}
	group->pages = arena_alloc(&reader->arena, group->members * sizeof(void *));
	for (size_t i = 0; group->pages && i < group->members; i++) {
		group->pages[i] = user_counter_map(members[i].fd);
		/* This also takes the page fault, which would otherwise be counted. */
		if (!group->pages[i] || !group->pages[i]->cap_user_rdpmc)
			unmap_pages(group);
	}
}

static uint64_t id_of(int fd)
{
	uint64_t id = 0;

	perf_ioctl(fd, PERF_EVENT_IOC_ID, (unsigned long)&id);
	return id;
}

/*
 * The program may have closed the descriptor and got its number again, and a read would then take
 * the program's bytes, or block. Only a system call detects that: the kernel has no read that perf
 * events alone accept, and no mapped page shows a close. Asking for the tag costs half as much as
 * asking for the event's id, and is enough unless another group has been tagged in the meantime.
 */
static bool owns_descriptor(struct reader_group *group)
{
	const bool is_tagged = fcntl(group->fd, F_GETSIG) == TAG_SIGNAL;
	const uint64_t tags = __atomic_load_n(&tag_count, __ATOMIC_SEQ_CST);

	if (is_tagged && tags == group->tags_at_id_check)
		return true;
	if (id_of(group->fd) != group->id)
		return false;
	group->tags_at_id_check = tags;
	return true;
}

static void add_group(struct thread_reader *reader, const struct thread_plan *thread_plan,
		      const struct open_group *opened)
{
	const struct open_counter *members = &reader->set.members.items[opened->first];
	struct reader_group *group = reader->groups_end++;

	*group = (struct reader_group){
		.first_word = reader->words,
		.first_count = reader->words + (opened->reads_group ? GROUP_HEAD_WORDS : 0),
		.members = opened->count,
		.timed_core_kind = opened->timed_core_kind,
		.fd = members->fd,
	};
	reader->words += GROUP_HEAD_WORDS + (opened->reads_group ? opened->count : 0);
	for (size_t i = 0; i < group->members; i++) {
		reader->ids[opened->first + i] = id_of(members[i].fd);
		if (members[i].total)
			reader->places[members[i].total - reader->set.totals->counters] =
				(struct sample_position){ group, group->first_count + i };
	}
	group->id = reader->ids[opened->first];
	__atomic_add_fetch(&tag_count, 1, __ATOMIC_SEQ_CST);
	fcntl(group->fd, F_SETSIG, TAG_SIGNAL);
	map_pages(reader, thread_plan, group, members);
	if (perf_ioctl(group->fd, PERF_EVENT_IOC_ENABLE, 0))
		group->failure = "the kernel refused to start the counter";
}

static void add_simulated_group(struct thread_reader *reader, const struct plan *plan)
{
	struct reader_group *group = reader->groups_end++;

	*group = (struct reader_group){
		.first_word = reader->words,
		.first_count = reader->words +
			       offsetof(struct simulator_sample, counts) / sizeof(uint64_t),
		.fd = -1,
	};
	reader->words += sizeof(struct simulator_sample) / sizeof(uint64_t);
	for (size_t i = 0; i < plan->asked_count; i++) {
		const struct event *event = plan->counters.items[i].spec;

		if (event->kind == EVENT_SIMULATED)
			reader->places[i] =
				(struct sample_position){ group,
							  group->first_count + event->simulated };
	}
}

int thread_reader_open(struct thread_reader *reader, struct thread_plan *thread_plan,
		       int highest_fd)
{
	struct group_set *set = &reader->set;
	int err;

	*reader = (struct thread_reader){ .words = SAMPLE_CLOCK + 1,
					  .is_hybrid = thread_plan->plan.core_pmus.count };
	err = make_totals(reader, &thread_plan->aggregator);
	if (!err)
		err = open_set(reader, thread_plan, highest_fd);
	if (err)
		return err;
	reader->groups =
		arena_alloc(&reader->arena, (set->groups.count + 1) * sizeof(*reader->groups));
	reader->groups_end = reader->groups;
	reader->ids = arena_alloc(&reader->arena, set->members.count * sizeof(*reader->ids));
	if (!reader->groups || !reader->ids) {
		group_set_close(set);
		return -ENOMEM;
	}
	if (thread_plan->simulated_events)
		add_simulated_group(reader, &thread_plan->plan);
	/* The clocks are read outermost, so that a region does not count those reads. */
	for (int clocks = 1; clocks >= 0; clocks--) {
		vec_for_each(group, &set->groups) {
			if ((group->timed_core_kind != 0) == clocks)
				add_group(reader, thread_plan, group);
		}
	}
	return 0;
}

size_t thread_reader_find_missing(const struct thread_reader *reader, int *err)
{
	const struct place_totals *totals = reader->set.totals;
	size_t missing = 0;

	for (size_t i = 0; i < totals->count; i++) {
		const struct counter_total *total = &totals->counters[i];
		struct hwt_reading reading = { 0 };

		if (counter_total_can_count(total) || missing++)
			continue;
		counter_total_read(totals, total, HWT_SPAN_TOTAL, &reading);
		*err = error_set(reading.status == HWT_STATUS_DENIED ? EACCES : EOPNOTSUPP,
				 "cannot count %s: %s", total->info->name, reading.reason);
	}
	return missing;
}

int thread_reader_read_by_call(struct reader_group *group, uint64_t *sample)
{
	const size_t counts = group->first_count > group->first_word ? group->members : 0;
	const size_t size = (GROUP_HEAD_WORDS + counts) * sizeof(*sample);
	const char *failure = __atomic_load_n(&group->failure, __ATOMIC_RELAXED);
	const int saved = errno;

	if (group->fd < 0) {
		prctl(SIMULATOR_PRCTL, sample + group->first_word, 0UL, 0UL, 0UL);
		errno = saved;
		return 0;
	}
	if (!failure) {
		const ssize_t length =
			owns_descriptor(group)
				? perf_read(group->fd, sample + group->first_word, size)
				: -EBADF;

		if (length == (ssize_t)size)
			return 0;
		errno = saved;
		failure =
			length ? "the counter could no longer be read; the program must not close "
				 "descriptors that it did not open"
			       : NO_COUNTER_TO_PIN;
		__atomic_store_n(&group->failure, failure, __ATOMIC_RELAXED);
	}
	return error_set(EIO, "%s", failure);
}

/* The page's clock and read()'s may disagree by a little, so a short span can come out below 0. */
static uint64_t span_ns(uint64_t difference)
{
	return (int64_t)difference < 0 ? 0 : difference;
}

static void add_kind_times(const struct thread_reader *reader, const uint64_t *counted,
			   struct counter_total *total)
{
	for (const struct reader_group *group = reader->groups; group != reader->groups_end;
	     group++) {
		if (group->timed_core_kind && __atomic_load_n(&group->failure, __ATOMIC_RELAXED))
			counter_total_drop_core_time(total);
		else if (group->timed_core_kind)
			counter_total_add_core_time(total, group->timed_core_kind,
						    counted[group->first_word + GROUP_TIMES + 1]);
	}
}

void thread_reader_fill_totals(const struct thread_reader *reader,
			       const struct thread_plan *thread_plan, const uint64_t *counted,
			       struct place_totals *totals)
{
	const uint64_t ns = user_clock_ns(counted[SAMPLE_CLOCK]);

	for (size_t i = 0; i < totals->count; i++) {
		const struct sample_position *place = &reader->places[i];
		struct counter_total *total = &totals->counters[i];

		*total = reader->set.totals->counters[i];
		total->core_time.skew_ns = START_SKEW_NS;
		if (place->group && place->group->fd < 0) {
			total->count.raw = counted[place->word];
		} else if (place->group) {
			const uint64_t *times = counted + place->group->first_word + GROUP_TIMES;
			const char *failure =
				__atomic_load_n(&place->group->failure, __ATOMIC_RELAXED);

			total->count = (struct count){ counted[place->word], span_ns(times[0]),
						       span_ns(times[1]) };
			add_kind_times(reader, counted, total);
			if (failure)
				counter_total_add_caveat(total, HWT_STATUS_NOT_COUNTED, failure);
		} else if (thread_plan->plan.counters.items[i].spec->kind == EVENT_DURATION_TIME) {
			total->count = (struct count){ ns, ns, ns };
		}
	}
}

void thread_reader_close(struct thread_reader *reader, bool was_inherited)
{
	struct group_set *set = &reader->set;

	for (struct reader_group *group = reader->groups; group != reader->groups_end; group++) {
		if (was_inherited)
			group->pages = NULL;
		unmap_pages(group);
	}
	/* A program that has closed our descriptors may have opened its own in their place. */
	while (set->members.count) {
		const int fd = set->members.items[--set->members.count].fd;

		if (id_of(fd) == reader->ids[set->members.count])
			perf_close(fd);
	}
	set->groups.count = 0;
	group_set_close(set);
}

void thread_reader_release(struct thread_reader *reader)
{
	arena_free(&reader->arena);
}
