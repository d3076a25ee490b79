/* SPDX-License-Identifier: MIT */
#include "task/record_reader.h"

#include <poll.h>
#include <sys/epoll.h>

/* The kernel tells of a loss only with the next record that fits, and there may be none. */
enum {
	NEARLY_FULL = 512
};

/* PERF_FORMAT_LOST, which older headers lack */
#define FORMAT_LOST (1U << 4)

void record_reader_init(struct record_reader *reader, const struct record_reader_options *options)
{
	*reader = (struct record_reader){ .options = *options };
}

static int open_dummy(const struct record_reader *reader, const struct record_ring *ring, pid_t tid)
{
	const struct record_reader_options *options = &reader->options;
	const bool is_prompt = options->wakes_at_once && ring->has_tasks;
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
						  is_prompt ? 1
							    : (uint32_t)(options->ring_size / 4),
				  } };

	record_prepare_attr(&dummy.attr);
	return perf_open(&dummy, tid, ring->cpu, -1, 0);
}

static int poll_fd(const struct record_reader *reader, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(reader->options.epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

static int attach(struct record_reader *reader, struct record_ring *ring, pid_t tid)
{
	int fd = open_dummy(reader, ring, tid);
	int err;

	if (fd == -EINVAL && reader->options.counts_lost) {
		reader->options.counts_lost = false;
		fd = open_dummy(reader, ring, tid);
	}
	if (fd < 0)
		return fd;
	if (vec_reserve(&ring->fds, ring->fds.count + 1))
		err = -ENOMEM;
	else if (ring->fds.count)
		err = perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)ring->fds.items[0]);
	else
		err = ring_map(&ring->ring, fd, reader->options.ring_size);
	if (err) {
		perf_close(fd);
		return err;
	}
	ring->fds.items[ring->fds.count++] = fd;
	return ring->polled == ring->fds.count - 1 ? poll_fd(reader, fd) : 0;
}

static int add_ring(struct record_reader *reader, pid_t tid, struct record_ring wanted)
{
	struct record_ring *ring;
	int err;

	if (!reader->spare)
		reader->spare = malloc(RING_LARGEST_RECORD);
	if (!reader->spare || vec_reserve(&reader->heap, reader->rings.count + 1) ||
	    vec_push(&reader->rings, wanted))
		return -ENOMEM;
	ring = vec_last(&reader->rings);

	/* The event is opened anew each time, since its watermark goes with the size. */
	while ((err = attach(reader, ring, tid)) == -EPERM &&
	       reader->options.ring_size > ring_page_size())
		reader->options.ring_size /= 2;
	if (err && !ring->fds.count) {
		vec_free(&ring->fds);
		reader->rings.count--;
	}
	return err;
}

int record_reader_follow(struct record_reader *reader, pid_t tid)
{
	const struct record_reader_options *options = &reader->options;
	const size_t kinds = options->switches && options->wakes_at_once ? 2 : 1;
	struct record_ring wanted = { .cpu = -1,
				      .has_tasks = true,
				      .has_switches = options->switches };
	int err = 0;

	if (!options->cpus)
		return add_ring(reader, tid, wanted);
	for (size_t i = 0; !err && i < kinds * options->cpus->cpus.count; i++) {
		wanted.cpu = options->cpus->cpus.items[i / kinds];
		wanted.has_tasks = i % kinds == 0;
		wanted.has_switches = options->switches && i % kinds == kinds - 1;
		err = i < reader->rings.count ? attach(reader, &reader->rings.items[i], tid)
					      : add_ring(reader, tid, wanted);
	}
	return err;
}

static void sift_down(struct record_reader *reader, size_t at)
{
	struct record_ring **heap = reader->heap.items;

	for (size_t child; (child = 2 * at + 1) < reader->heap.count; at = child) {
		struct record_ring *parent = heap[at];

		if (child + 1 < reader->heap.count &&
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

void record_reader_drain(struct record_reader *reader, record_visitor *visit, void *context)
{
	/* Whatever led to a record from before this moment is in the rings by the time we look. */
	const uint64_t cutoff_ns = perf_now_ns();
	struct task_record record = { .kind = RECORD_LOST, .time_ns = cutoff_ns };

	reader->heap.count = 0;
	vec_for_each(ring, &reader->rings) {
		record.cpu = ring->cpu;
		if (ring_begin(&ring->ring) < NEARLY_FULL)
			visit(context, &record);
		if (has_record_until(ring, cutoff_ns))
			reader->heap.items[reader->heap.count++] = ring;
	}
	for (size_t at = reader->heap.count / 2; at--;)
		sift_down(reader, at);

	while (reader->heap.count) {
		struct record_ring *ring = reader->heap.items[0];

		record_decode(ring_take(&ring->ring, reader->spare), &record);
		record.cpu = ring->cpu;
		visit(context, &record);
		if (!has_record_until(ring, cutoff_ns)) {
			ring_end(&ring->ring);
			reader->heap.items[0] = reader->heap.items[--reader->heap.count];
		}
		sift_down(reader, 0);
	}
}

uint64_t record_reader_count_lost(const struct record_reader *reader)
{
	struct {
		uint64_t value;
		uint64_t lost;
	} counts;
	uint64_t lost = 0;

	vec_for_each(ring, &reader->rings) {
		for (size_t i = 0; reader->options.counts_lost && i < ring->fds.count; i++) {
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

void record_reader_skip_ended(struct record_reader *reader)
{
	/* A ring wakes every event that writes to it, so any one that lives will do. */
	vec_for_each(ring, &reader->rings) {
		while (ring->polled < ring->fds.count &&
		       has_hung_up(ring->fds.items[ring->polled])) {
			epoll_ctl(reader->options.epoll_fd, EPOLL_CTL_DEL,
				  ring->fds.items[ring->polled], NULL);
			if (++ring->polled < ring->fds.count)
				poll_fd(reader, ring->fds.items[ring->polled]);
		}
	}
}

void record_reader_release(struct record_reader *reader)
{
	vec_for_each(ring, &reader->rings) {
		ring_unmap(&ring->ring);
		vec_for_each(fd, &ring->fds)
			perf_close(*fd);
		vec_free(&ring->fds);
	}
	vec_free(&reader->rings);
	vec_free(&reader->heap);
	free(reader->spare);
	reader->spare = NULL;
}
