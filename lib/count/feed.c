/* SPDX-License-Identifier: MIT */
#include "count/feed.h"

#include <poll.h>
#include <sys/epoll.h>

/* The kernel tells of a loss only with the next record that fits, and there may be none. */
enum {
	NEARLY_FULL = 512
};

/* PERF_FORMAT_LOST, which older headers lack */
#define FORMAT_LOST (1U << 4)

void feed_init(struct feed *feed, const struct feed_options *options)
{
	*feed = (struct feed){ .options = *options };
}

static int open_dummy(const struct feed *feed, const struct feed_ring *ring, pid_t tid)
{
	const struct feed_options *options = &feed->options;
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

static int poll_fd(const struct feed *feed, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(feed->options.epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

static int attach(struct feed *feed, struct feed_ring *ring, pid_t tid)
{
	int fd = open_dummy(feed, ring, tid);
	int err;

	if (fd == -EINVAL && feed->options.counts_lost) {
		feed->options.counts_lost = false;
		fd = open_dummy(feed, ring, tid);
	}
	if (fd < 0)
		return fd;
	if (vec_reserve(&ring->fds, ring->fds.count + 1))
		err = -ENOMEM;
	else if (ring->fds.count)
		err = perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)ring->fds.items[0]);
	else
		err = ring_map(&ring->ring, fd, feed->options.ring_size);
	if (err) {
		perf_close(fd);
		return err;
	}
	ring->fds.items[ring->fds.count++] = fd;
	return ring->polled == ring->fds.count - 1 ? poll_fd(feed, fd) : 0;
}

static int add_ring(struct feed *feed, pid_t tid, struct feed_ring wanted)
{
	struct feed_ring *ring;
	int err;

	if (!feed->spare)
		feed->spare = malloc(RING_LARGEST_RECORD);
	if (!feed->spare || vec_reserve(&feed->heap, feed->rings.count + 1) ||
	    vec_push(&feed->rings, wanted))
		return -ENOMEM;
	ring = vec_last(&feed->rings);

	/* The event is opened anew each time, since its watermark goes with the size. */
	while ((err = attach(feed, ring, tid)) == -EPERM &&
	       feed->options.ring_size > ring_page_size())
		feed->options.ring_size /= 2;
	if (err && !ring->fds.count) {
		vec_free(&ring->fds);
		feed->rings.count--;
	}
	return err;
}

int feed_follow(struct feed *feed, pid_t tid)
{
	const struct feed_options *options = &feed->options;
	const size_t kinds = options->switches && options->wakes_at_once ? 2 : 1;
	struct feed_ring wanted = { .cpu = -1,
				    .has_tasks = true,
				    .has_switches = options->switches };
	int err = 0;

	if (!options->cpus)
		return add_ring(feed, tid, wanted);
	for (size_t i = 0; !err && i < kinds * options->cpus->cpus.count; i++) {
		wanted.cpu = options->cpus->cpus.items[i / kinds];
		wanted.has_tasks = i % kinds == 0;
		wanted.has_switches = options->switches && i % kinds == kinds - 1;
		err = i < feed->rings.count ? attach(feed, &feed->rings.items[i], tid)
					    : add_ring(feed, tid, wanted);
	}
	return err;
}

static void sift_down(struct feed *feed, size_t at)
{
	struct feed_ring **heap = feed->heap.items;

	for (size_t child; (child = 2 * at + 1) < feed->heap.count; at = child) {
		struct feed_ring *parent = heap[at];

		if (child + 1 < feed->heap.count && heap[child + 1]->next_ns < heap[child]->next_ns)
			child++;
		if (parent->next_ns <= heap[child]->next_ns)
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static bool has_record_until(struct feed_ring *ring, uint64_t cutoff_ns)
{
	if (ring_is_empty(&ring->ring))
		return false;
	ring->next_ns = record_peek_time(&ring->ring);
	return ring->next_ns <= cutoff_ns;
}

void feed_drain(struct feed *feed, record_visitor *visit, void *context)
{
	/* Whatever led to a record from before this moment is in the rings by the time we look. */
	const uint64_t cutoff_ns = perf_now_ns();
	struct record record = { .kind = RECORD_LOST, .time_ns = cutoff_ns };

	feed->heap.count = 0;
	vec_for_each(ring, &feed->rings) {
		record.cpu = ring->cpu;
		if (ring_begin(&ring->ring) < NEARLY_FULL)
			visit(context, &record);
		if (has_record_until(ring, cutoff_ns))
			feed->heap.items[feed->heap.count++] = ring;
	}
	for (size_t at = feed->heap.count / 2; at--;)
		sift_down(feed, at);

	while (feed->heap.count) {
		struct feed_ring *ring = feed->heap.items[0];

		record_decode(ring_take(&ring->ring, feed->spare), &record);
		record.cpu = ring->cpu;
		visit(context, &record);
		if (!has_record_until(ring, cutoff_ns)) {
			ring_end(&ring->ring);
			feed->heap.items[0] = feed->heap.items[--feed->heap.count];
		}
		sift_down(feed, 0);
	}
}

uint64_t feed_count_lost(const struct feed *feed)
{
	struct {
		uint64_t value;
		uint64_t lost;
	} counts;
	uint64_t lost = 0;

	vec_for_each(ring, &feed->rings) {
		for (size_t i = 0; feed->options.counts_lost && i < ring->fds.count; i++) {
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

void feed_skip_ended(struct feed *feed)
{
	/* A ring wakes every event that writes to it, so any one that lives will do. */
	vec_for_each(ring, &feed->rings) {
		while (ring->polled < ring->fds.count &&
		       has_hung_up(ring->fds.items[ring->polled])) {
			epoll_ctl(feed->options.epoll_fd, EPOLL_CTL_DEL,
				  ring->fds.items[ring->polled], NULL);
			if (++ring->polled < ring->fds.count)
				poll_fd(feed, ring->fds.items[ring->polled]);
		}
	}
}

void feed_release(struct feed *feed)
{
	vec_for_each(ring, &feed->rings) {
		ring_unmap(&ring->ring);
		vec_for_each(fd, &ring->fds)
			perf_close(*fd);
		vec_free(&ring->fds);
	}
	vec_free(&feed->rings);
	vec_free(&feed->heap);
	free(feed->spare);
	feed->spare = NULL;
}
