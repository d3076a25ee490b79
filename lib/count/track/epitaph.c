/* SPDX-License-Identifier: MIT */
/*
 * With inherit_stat, the kernel writes a thread's counts into a ring when it exits. Only an event
 * that is bound to a CPU may be both inherited and mapped, so there is a part from each CPU.
 */
#include <sys/epoll.h>

#include "count/track/shadow.h"

enum {
	/* A record has 40 bytes or a few more, so these hold 1500 exits and 400. */
	LARGE_RING_SIZE = 64 << 10,
	SMALL_RING_SIZE = 16 << 10,
	MOST_LARGE_RINGS = 64,
	WAKE_AT_BYTES = 2 << 10,
};

struct exit_record {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid;
	uint64_t first; /* the value; or in a leader's record, the number of values */
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t leader;
};

static int dig(struct tracker *tracker, const struct open_counter *member, bool reads_group,
	       size_t *size)
{
	struct shadows *shadows = tracker->state;
	/* Edge-triggered, since an event whose task has ended is ready for ever. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct grave grave = {
		.slot = tracker->roster
				.slot_of[opener_counter_of(tracker->opener, member->total->info)],
		.reads_group = reads_group,
	};
	int err;

	if (vec_reserve(&shadows->graves, shadows->graves.count + 1))
		return -ENOMEM;
	while ((err = ring_map(&grave.ring, member->fd, *size)) == -EPERM &&
	       *size > ring_page_size())
		*size /= 2;
	if (err == -EPERM)
		return error_set(EPERM,
				 "too little locked memory to count each thread of a command; "
				 "raise ulimit -l, or count fewer events");
	if (err)
		return error_set(-err, "cannot map a counter's ring: %s", error_text(-err));
	shadows->graves.items[shadows->graves.count++] = grave;
	return epoll_ctl(tracker->epoll_fd, EPOLL_CTL_ADD, member->fd, &event)
		       ? error_from_errno("cannot poll a counter's ring")
		       : 0;
}

static int dig_all(struct tracker *tracker, const struct lineage *lineage)
{
	size_t rings = 0;
	size_t size;
	int err = 0;

	vec_for_each(set, &lineage->total_sets)
		rings += set->members.count;
	size = rings > MOST_LARGE_RINGS ? SMALL_RING_SIZE : LARGE_RING_SIZE;
	if (size < ring_page_size())
		size = ring_page_size();

	vec_for_each(set, &lineage->total_sets) {
		vec_for_each(group, &set->groups) {
			for (size_t i = 0; !err && i < group->count; i++) {
				const struct open_counter *member =
					&set->members.items[group->first + i];

				if (member->total)
					err = dig(tracker, member, !i && group->reads_group, &size);
			}
		}
	}
	return err;
}

int epitaph_open(struct tracker *tracker, struct lineage *lineage, pid_t tid)
{
	struct shadows *shadows = tracker->state;
	int err = 0;

	shadows->spare = malloc(RING_LARGEST_RECORD);
	if (!shadows->spare || vec_reserve(&lineage->total_sets, tracker->online->cpus.count))
		return -ENOMEM;
	for (size_t i = 0; !err && i < tracker->online->cpus.count; i++) {
		struct group_set *set = &lineage->total_sets.items[lineage->total_sets.count++];

		*set = (struct group_set){
			.tid = tid,
			.cpu = tracker->online->cpus.items[i],
			.inherit = true,
			.enable_on_exec = tracker->starts_at_exec,
			.stays_enabled = true,
			.exit_watermark = WAKE_AT_BYTES,
			.totals = lineage->total,
		};
		err = group_set_open(set, tracker->opener, &tracker->groups, tracker->buffer);
	}
	return err ? err : dig_all(tracker, lineage);
}

void epitaph_look(struct tracker *tracker)
{
	struct shadows *shadows = tracker->state;
	struct epoll_event events[MOST_LARGE_RINGS];

	/* Taking the edges is all that this is for. Rings and timers that are ready stay so. */
	for (size_t left = shadows->graves.count; left;) {
		const size_t taken = left < ARRAY_SIZE(events) ? left : ARRAY_SIZE(events);

		left = epoll_wait(tracker->epoll_fd, events, ARRAY_SIZE(events), 0) ==
				       ARRAY_SIZE(events)
			       ? left - taken
			       : 0;
	}
	vec_for_each(grave, &shadows->graves) {
		if (ring_begin(&grave->ring) < sizeof(struct exit_record) * 8)
			shadows->has_lost_epitaphs = true;
	}
}

/*
 * An interval that has shown the thread has also put the rest of its counts in another row. And the
 * record of a thread that lived during a pause includes what it did then.
 */
static void complete(struct tracker *tracker, struct thread_entry *thread)
{
	struct shadow *shadow = thread->shadow;
	struct place_totals *totals = thread->places[0];
	const struct shadows *shadows = tracker->state;
	const bool is_usable = !thread->was_reported && shadow->born_ns >= shadows->resumed_ns &&
			       shadow->exited_ns < shadows->paused_ns;

	if (is_usable) {
		group_set_close(&shadow->set);
		shadow->standing = STANDING_EXACT;
	}
	for (size_t i = 0; is_usable && i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		total->count = lineage_join_cpus(tracker, total, shadow->epitaph[i]);
		if (!shadow->was_dropped)
			total->permanent_caveat =
				shadow->lineage->total->counters[i].permanent_caveat;
	}
	free(shadow->epitaph);
	shadow->epitaph = NULL;
}

static void note_part(struct tracker *tracker, const struct grave *grave,
		      const struct exit_record *record)
{
	const struct shadows *shadows = tracker->state;
	struct thread_entry *thread = roster_thread(&tracker->roster, (pid_t)record->tid);
	struct shadow *shadow = thread ? thread->shadow : NULL;
	struct count *count;

	if (!shadow)
		return;
	if (!shadow->epitaph) {
		const size_t counters = thread->places[0]->count;

		shadow->epitaph = calloc(1, counters * sizeof(*count) + shadows->graves.count);
		if (!shadow->epitaph) {
			tracker->roster.failure = error_no_memory();
			return;
		}
		shadow->has_part = (bool *)(shadow->epitaph + counters);
	}
	shadow->has_part[grave - shadows->graves.items] = true;
	count = &shadow->epitaph[grave->slot];
	count->raw += grave->reads_group ? record->leader : record->first;
	count->running_ns += record->running_ns;
	if (record->enabled_ns > count->enabled_ns)
		count->enabled_ns = record->enabled_ns;
	if (++shadow->epitaph_parts == shadows->graves.count)
		complete(tracker, thread);
}

/* Returns the thread that the oldest record was about, or NO_ID. */
static pid_t take_one(struct tracker *tracker, struct grave *grave)
{
	const struct shadows *shadows = tracker->state;
	const struct exit_record *record = (const void *)ring_take(&grave->ring, shadows->spare);

	if (record->header.type != PERF_RECORD_READ)
		return NO_ID;
	note_part(tracker, grave, record);
	return (pid_t)record->tid;
}

void epitaph_take(struct tracker *tracker)
{
	struct shadows *shadows = tracker->state;

	vec_for_each(grave, &shadows->graves) {
		while (!ring_is_empty(&grave->ring))
			take_one(tracker, grave);
		ring_end(&grave->ring);
	}
}

/* Its records were written before its id was free, and those ahead of them are of known threads. */
void epitaph_take_until(struct tracker *tracker, pid_t tid)
{
	struct shadows *shadows = tracker->state;
	const struct thread_entry *thread = roster_thread(&tracker->roster, tid);
	const struct shadow *shadow = thread ? thread->shadow : NULL;

	for (size_t i = 0; shadow && i < shadows->graves.count; i++) {
		struct grave *grave = &shadows->graves.items[i];
		const uint64_t seen = grave->ring.head;

		if (shadow->epitaph ? shadow->has_part[i] : shadow->epitaph_parts != 0)
			continue;
		ring_begin(&grave->ring);
		while (!ring_is_empty(&grave->ring) && take_one(tracker, grave) != tid)
			continue;
		/* What came after the look may be of threads whose births are not known yet. */
		grave->ring.head = seen > grave->ring.tail ? seen : grave->ring.tail;
	}
}

void epitaph_release(struct shadows *shadows)
{
	vec_for_each(grave, &shadows->graves)
		ring_unmap(&grave->ring);
	vec_free(&shadows->graves);
	free(shadows->spare);
}
