/* SPDX-License-Identifier: MIT */
#include "task/decoder.h"

#include <poll.h>
#include <string.h>
#include <sys/epoll.h>

/* PERF_RECORD_LOST is written only with the next record that fits, and there may be none. */
enum {
	NEARLY_FULL = 512
};

/* PERF_FORMAT_LOST, which older headers lack */
#define FORMAT_LOST (1U << 4)

void task_decoder_init(struct task_decoder *decoder, size_t state_size)
{
	*decoder = (struct task_decoder){ .tasks.record_size = state_size };
}

static int open_dummy(const struct task_decoder *decoder, const struct record_ring *ring, pid_t tid)
{
	const struct task_decoder_options *options = &decoder->options;
	const bool wakes_at_once = options->wakes_at_once && ring->has_tasks;
	union perf_attr dummy = { .attr = {
					  .type = PERF_TYPE_SOFTWARE,
					  .config = PERF_COUNT_SW_DUMMY,
					  .read_format = options->counts_lost ? FORMAT_LOST : 0,
					  .exclude_kernel = 1,
					  .exclude_hv = 1,
					  .task = ring->has_tasks,
					  .comm = ring->has_tasks,
					  .comm_exec = ring->has_tasks,
					  .mmap = ring->has_tasks,
					  .context_switch = ring->has_switches,
					  .inherit = options->inherit && options->cpus,
					  .disabled = options->enable_on_exec,
					  .enable_on_exec = options->enable_on_exec,
					  .watermark = 1,
					  .wakeup_watermark =
						  wakes_at_once
							  ? 1
							  : (uint32_t)(options->ring_size / 4),
				  } };

	record_prepare_attr(&dummy.attr);
	return perf_open(&dummy, tid, ring->cpu, -1, 0);
}

static int poll_fd(const struct task_decoder *decoder, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(decoder->options.epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

static int add_event(struct task_decoder *decoder, struct record_ring *ring, pid_t tid)
{
	int fd = open_dummy(decoder, ring, tid);
	int err;

	if (fd == -EINVAL && decoder->options.counts_lost) {
		decoder->options.counts_lost = false;
		fd = open_dummy(decoder, ring, tid);
	}
	if (fd < 0)
		return fd;
	if (vec_reserve(&ring->fds, ring->fds.count + 1))
		err = -ENOMEM;
	else if (ring->fds.count)
		err = perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)ring->fds.items[0]);
	else
		err = ring_map(&ring->ring, fd, decoder->options.ring_size);
	if (err) {
		perf_close(fd);
		return err;
	}
	ring->fds.items[ring->fds.count++] = fd;
	return ring->polled == ring->fds.count - 1 ? poll_fd(decoder, fd) : 0;
}

static int add_ring(struct task_decoder *decoder, pid_t tid, struct record_ring wanted)
{
	struct record_ring *ring;
	int err;

	if (!decoder->spare)
		decoder->spare = malloc(RING_LARGEST_RECORD);
	if (!decoder->spare || vec_reserve(&decoder->heap, decoder->rings.count + 1) ||
	    vec_push(&decoder->rings, wanted))
		return -ENOMEM;
	ring = vec_last(&decoder->rings);

	/* The event is reopened each time, since its watermark depends on the size. */
	while ((err = add_event(decoder, ring, tid)) == -EPERM &&
	       decoder->options.ring_size > ring_page_size())
		decoder->options.ring_size /= 2;
	if (err && !ring->fds.count) {
		vec_free(&ring->fds);
		decoder->rings.count--;
	}
	return err;
}

int task_decoder_follow(struct task_decoder *decoder, pid_t tid)
{
	const struct task_decoder_options *options = &decoder->options;
	const size_t rings_per_cpu = options->switches && options->wakes_at_once ? 2 : 1;
	struct record_ring wanted = { .cpu = -1,
				      .has_tasks = true,
				      .has_switches = options->switches };
	int err = 0;

	decoder->follows_children = options->cpus && (options->inherit || tid < 0);
	if (!options->cpus)
		return add_ring(decoder, tid, wanted);
	for (size_t i = 0; !err && i < rings_per_cpu * options->cpus->cpus.count; i++) {
		wanted.cpu = options->cpus->cpus.items[i / rings_per_cpu];
		wanted.has_tasks = i % rings_per_cpu == 0;
		wanted.has_switches = options->switches && i % rings_per_cpu == rings_per_cpu - 1;
		err = i < decoder->rings.count ? add_event(decoder, &decoder->rings.items[i], tid)
					       : add_ring(decoder, tid, wanted);
	}
	return err;
}

struct task_state *task_decoder_add(struct task_decoder *decoder, pid_t pid, pid_t tid)
{
	struct task_state *task = idmap_add(&decoder->tasks, tid);

	if (task && (!task->tid || task->pid != pid))
		*task = (struct task_state){ .pid = pid, .tid = tid, .cpu = -1 };
	return task;
}

/* Adds the task of the event's record, with the extension of @source_tid if that is known. */
static void add_copy(struct task_decoder *decoder, struct task_event *event, pid_t source_tid)
{
	const struct task_record *record = event->record;
	struct task_state *task = idmap_add(&decoder->tasks, record->tid);
	const struct task_state *source =
		source_tid > 0 ? idmap_find(&decoder->tasks, source_tid) : NULL;

	event->task = task;
	event->is_new = true;
	if (task && source)
		memmove(task, source, decoder->tasks.record_size);
	if (task)
		*task = (struct task_state){ record->pid, record->tid, -1, TASK_OFF_CPU, false };
}

static void switch_in(struct task_event *event)
{
	struct task_state *task = event->task;

	event->is_duplicate = task->run_state == TASK_ON_CPU && task->cpu == event->record->cpu;
	if (task->cpu != event->record->cpu)
		event->migrated_from = task->cpu;
	task->cpu = event->record->cpu;
	task->run_state = TASK_ON_CPU;
}

/* A thread that calls execve() takes the tid of its leader. All others have exited by then. */
static void add_at_exec(struct task_decoder *decoder, struct task_event *event)
{
	const struct task_state *former;
	size_t cursor = 0;

	while ((former = idmap_next(&decoder->tasks, &cursor)) && former->pid != event->record->pid)
		continue;
	event->former_tid = former ? former->tid : 0;
	event->previous_state = former ? former->run_state : TASK_OFF_CPU;
	add_copy(decoder, event, event->former_tid);
	if (event->former_tid) {
		idmap_remove(&decoder->tasks, event->former_tid);
		event->task = idmap_find(&decoder->tasks, event->record->tid);
	}
}

static void update_task(struct task_event *event)
{
	struct task_state *task = event->task;

	switch (event->record->kind) {
	case RECORD_EXEC:
		task->is_in_exec = true;
		if (task->run_state == TASK_OFF_CPU)
			switch_in(event);
		break;
	case RECORD_MAP:
		task->is_in_exec = false;
		break;
	case RECORD_EXIT:
		/* Every program maps its code. The kernel drops the events just before that. */
		event->dropped_events = task->is_in_exec;
		break;
	case RECORD_SWITCH_IN:
		switch_in(event);
		break;
	case RECORD_SWITCH_OUT:
		event->is_duplicate = task->run_state == TASK_OFF_CPU;
		if (!event->is_duplicate)
			task->cpu = event->record->cpu;
		task->run_state = TASK_OFF_CPU;
		break;
	default:
		break;
	}
}

void task_decoder_decode(struct task_decoder *decoder, const struct task_record *record,
			 task_visitor *visit, void *context)
{
	const enum record_kind kind = record->kind;
	/* The last records of an exiting task have no tid. */
	const bool has_task = kind != RECORD_LOST && kind != RECORD_SAMPLE &&
			      kind != RECORD_OTHER && record->tid > 0;
	struct task_event event = { .record = record, .migrated_from = -1 };
	struct task_state *task;
	size_t cursor = 0;

	/* A lost PERF_RECORD_MMAP would make an ordinary exit look like dropped events. */
	while (kind == RECORD_LOST && (task = idmap_next(&decoder->tasks, &cursor)))
		task->is_in_exec = false;

	event.task = has_task ? idmap_find(&decoder->tasks, record->tid) : NULL;
	if (event.task)
		event.previous_state = event.task->run_state;
	if (has_task && kind == RECORD_FORK) {
		if (decoder->follows_children && (!event.task || event.task->pid != record->pid))
			add_copy(decoder, &event, record->creator);
		event.creator =
			record->creator > 0 ? idmap_find(&decoder->tasks, record->creator) : NULL;
	}
	if (has_task && kind == RECORD_EXEC && !event.task)
		add_at_exec(decoder, &event);
	if (event.task)
		update_task(&event);
	visit(context, &event);
	if (has_task && kind == RECORD_EXIT)
		idmap_remove(&decoder->tasks, record->tid);
}

static void sift_down(struct task_decoder *decoder, size_t at)
{
	struct record_ring **heap = decoder->heap.items;

	for (size_t child; (child = 2 * at + 1) < decoder->heap.count; at = child) {
		struct record_ring *parent = heap[at];

		if (child + 1 < decoder->heap.count &&
		    heap[child + 1]->next_ns < heap[child]->next_ns)
			child++;
		if (parent->next_ns <= heap[child]->next_ns)
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static bool has_record_until(struct record_ring *ring, uint64_t cutoff_ns)
{
	if (ring_is_empty(&ring->ring))
		return false;
	ring->next_ns = record_peek_time(&ring->ring);
	return ring->next_ns <= cutoff_ns;
}

void task_decoder_drain(struct task_decoder *decoder, task_visitor *visit, void *context)
{
	/* Up to this time, no record can be read before an earlier one that it depends on. */
	const uint64_t cutoff_ns = perf_now_ns();
	struct task_record record = { .kind = RECORD_LOST, .time_ns = cutoff_ns };

	decoder->heap.count = 0;
	vec_for_each(ring, &decoder->rings) {
		record.cpu = ring->cpu;
		if (ring_begin(&ring->ring) < NEARLY_FULL)
			task_decoder_decode(decoder, &record, visit, context);
		if (has_record_until(ring, cutoff_ns))
			decoder->heap.items[decoder->heap.count++] = ring;
	}
	for (size_t at = decoder->heap.count / 2; at--;)
		sift_down(decoder, at);

	while (decoder->heap.count) {
		struct record_ring *ring = decoder->heap.items[0];

		record_decode(ring_take(&ring->ring, decoder->spare), &record);
		record.cpu = ring->cpu;
		task_decoder_decode(decoder, &record, visit, context);
		if (!has_record_until(ring, cutoff_ns)) {
			ring_end(&ring->ring);
			decoder->heap.items[0] = decoder->heap.items[--decoder->heap.count];
		}
		sift_down(decoder, 0);
	}
}

uint64_t task_decoder_count_lost(const struct task_decoder *decoder)
{
	struct {
		uint64_t value;
		uint64_t lost;
	} counts;
	uint64_t lost = 0;

	vec_for_each(ring, &decoder->rings) {
		for (size_t i = 0; decoder->options.counts_lost && i < ring->fds.count; i++) {
			if (perf_read(ring->fds.items[i], &counts, sizeof(counts)) ==
			    sizeof(counts))
				lost += counts.lost;
		}
	}
	return lost;
}

static bool has_hung_up(int fd)
{
	struct pollfd event = { .fd = fd };

	return poll(&event, 1, 0) > 0 && event.revents & POLLHUP;
}

void task_decoder_skip_ended(struct task_decoder *decoder)
{
	/* A ring wakes every event that writes to it, so any one that lives will do. */
	vec_for_each(ring, &decoder->rings) {
		while (ring->polled < ring->fds.count &&
		       has_hung_up(ring->fds.items[ring->polled])) {
			epoll_ctl(decoder->options.epoll_fd, EPOLL_CTL_DEL,
				  ring->fds.items[ring->polled], NULL);
			if (++ring->polled < ring->fds.count)
				poll_fd(decoder, ring->fds.items[ring->polled]);
		}
	}
}

void task_decoder_release(struct task_decoder *decoder)
{
	vec_for_each(ring, &decoder->rings) {
		ring_unmap(&ring->ring);
		vec_for_each(fd, &ring->fds)
			perf_close(*fd);
		vec_free(&ring->fds);
	}
	idmap_free(&decoder->tasks);
	vec_free(&decoder->rings);
	vec_free(&decoder->heap);
	free(decoder->spare);
	decoder->spare = NULL;
}
