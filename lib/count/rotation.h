/* SPDX-License-Identifier: MIT */
/* Lets the turns of a schedule's lanes follow each other, and tells what part each has seen. */
#pragma once

#include "count/follower.h"
#include "count/group_set.h"
#include "count/schedule.h"
#include "count/stopwatch.h"

/* A turn of a lane, wherever it is open. */
struct shift {
	const group_list *groups;
	group_set_vec sets;
	uint64_t served_ns; /* on the stopwatch, up to the last rotation_read() or change of turn */
};

struct wheel {
	struct shift *shifts;
	size_t count;
	size_t current;
};

struct rotation {
	/* Set by the caller, who zeroes the rest. */
	const struct schedule *schedule;
	struct opener *opener;
	struct follower *follower;
	const struct stopwatch *watch;
	const group_set_vec *places; /* the sites of the standing groups */
	uint64_t *buffer;

	VEC(struct wheel) wheels;
	const struct shift **shift_of_group;
	uint64_t turn_ns;
	uint64_t due_ns;
	uint64_t credited_ns; /* the stopwatch's time that the shifts have been credited with */
	int timer_fd;
};

/* Opens the turns, disabled. A @turn_ms of 0 lets each event have a turn in @frame_ms. */
int rotation_open(struct rotation *rotation, uint32_t turn_ms, uint32_t frame_ms, int epoll_fd);

/* With @but_for_exec, what the exec will enable is left alone. */
void rotation_enable(struct rotation *rotation, bool enabled, bool but_for_exec);

/* Starts the next turn if it is due. While the target @has_begun is false, the first one waits. */
void rotation_service(struct rotation *rotation, bool has_begun);

/* Brings the accounts up to date. The standing groups have been read. */
void rotation_read(struct rotation *rotation, uint64_t now_ns);

/* Closes the counters of a CPU that went offline, or opens them for one that is back. */
void rotation_mend(struct rotation *rotation, const struct group_set *place);

void rotation_release(struct rotation *rotation);
