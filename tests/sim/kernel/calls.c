/* SPDX-License-Identifier: MIT */
/* With open.c, this replaces lib/kernel/perf.c. */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "state.h"

struct totals {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/* A read's answer. Words that do not fit are counted, and dropped. */
struct answer {
	uint64_t *words;
	size_t room;
	size_t count;
};

void sim_set_call_cost(uint64_t ns)
{
	kernel.call_cost_ns = ns;
}

void sim_fail(enum sim_call call, size_t nth, size_t times, int code)
{
	struct fault *fault = &kernel.faults[call];

	*fault = (struct fault){ fault->calls, fault->calls + nth, times, code };
}

size_t sim_calls(enum sim_call call)
{
	return kernel.faults[call].calls;
}

size_t sim_descriptors(void)
{
	return kernel.descriptors;
}

int call_begin(enum sim_call call)
{
	struct fault *fault = &kernel.faults[call];

	sim_advance(kernel.call_cost_ns);
	fault->calls++;
	return fault->calls >= fault->first && fault->calls - fault->first < fault->times
		       ? -fault->code
		       : 0;
}

uint64_t perf_now_ns(void)
{
	sim_advance(kernel.call_cost_ns);
	return kernel.now_ns;
}

static void add_event(struct totals *totals, const struct sim_event *event)
{
	cpu_sync(event_cpu(event));
	totals->count += driver_counts_a_level(event) ? event->rate : event->thousandths / 1000;
	totals->enabled_ns += event->enabled_ns;
	totals->running_ns += event->running_ns;
}

static struct totals totals_of(const struct sim_event *event)
{
	struct totals totals = { 0 };

	add_event(&totals, event);
	vec_for_each(child, &event->children)
		add_event(&totals, *child);
	return totals;
}

static void put(struct answer *answer, bool wanted, uint64_t word)
{
	if (wanted && answer->count++ < answer->room)
		answer->words[answer->count - 1] = word;
}

ssize_t perf_read(int fd, void *buffer, size_t size)
{
	const struct sim_event *event = event_of_fd(fd);
	struct answer answer = { buffer, size / sizeof(uint64_t), 0 };
	int err = call_begin(SIM_READ);

	if (err || !event)
		return err ? err : -EBADF;

	const uint64_t format = event->attr.read_format;
	const bool whole_group = format & PERF_FORMAT_GROUP;
	const struct totals totals = totals_of(whole_group ? event->leader : event);

	if (event->is_in_error)
		return 0;
	put(&answer, true, whole_group ? event->leader->group.count : totals.count);
	put(&answer, format & PERF_FORMAT_TOTAL_TIME_ENABLED, totals.enabled_ns);
	put(&answer, format & PERF_FORMAT_TOTAL_TIME_RUNNING, totals.running_ns);
	put(&answer, !whole_group && format & PERF_FORMAT_ID, event->id);
	for (size_t i = 0; whole_group && i < event->leader->group.count; i++) {
		const struct sim_event *member = event->leader->group.items[i];

		put(&answer, true, totals_of(member).count);
		put(&answer, format & PERF_FORMAT_ID, member->id);
	}
	return answer.count > answer.room ? -ENOSPC : (ssize_t)(answer.count * sizeof(uint64_t));
}

static void control_one(struct sim_event *event, unsigned long request)
{
	if (request != PERF_EVENT_IOC_RESET) {
		event_enable(event, request == PERF_EVENT_IOC_ENABLE);
	} else if (!event->parent || !event->task->has_exited) {
		/* The times stay, and so do the counts of children that have exited. */
		cpu_sync(event_cpu(event));
		event->thousandths = 0;
	}
}

static void control(struct sim_event *event, unsigned long request)
{
	control_one(event, request);
	vec_for_each(child, &event->children)
		control_one(*child, request);
}

int perf_ioctl(int fd, unsigned long request, unsigned long argument)
{
	struct sim_event *event = event_of_fd(fd);
	int err = call_begin(SIM_IOCTL);

	if (err || !event)
		return err ? err : -EBADF;
	switch (request) {
	case PERF_EVENT_IOC_ENABLE:
	case PERF_EVENT_IOC_DISABLE:
	case PERF_EVENT_IOC_RESET:
		vec_for_each(member, &event->leader->group) {
			if (*member == event || argument & PERF_IOC_FLAG_GROUP)
				control(*member, request);
		}
		return 0;
	case PERF_EVENT_IOC_SET_OUTPUT:
		if (!event_of_fd((int)argument))
			return -EBADF;
		return event_of_fd((int)argument)->cpu == event->cpu ? 0 : -EINVAL;
	default:
		return -ENOTTY;
	}
}

/* The ring stays empty, and the control page offers no rdpmc. */
int perf_map(int fd, size_t size, void **address)
{
	const size_t page_size = (size_t)getpagesize();
	const size_t ring_size = size - page_size;
	struct sim_event *event = event_of_fd(fd);
	int err = call_begin(SIM_MAP);

	if (err || !event)
		return err ? err : -EBADF;
	if ((event->attr.inherit && event->cpu < 0) || size % page_size ||
	    ring_size & (ring_size - 1))
		return -EINVAL;
	event->page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(event->page, MAP_FAILED);
	event->page->cap_bit0_is_deprecated = 1;
	event->page->data_offset = page_size;
	event->page->data_size = ring_size;
	kernel.mappings++;
	*address = event->page;
	return 0;
}

void perf_unmap(void *address, size_t size)
{
	vec_for_each(event, &kernel.by_fd) {
		if (*event && (*event)->page == address)
			(*event)->page = NULL;
	}
	assert_ok(munmap(address, size));
	kernel.mappings--;
}

void perf_close(int fd)
{
	assert_non_null(event_of_fd(fd));
	event_free(event_of_fd(fd));
	kernel.by_fd.items[fd] = NULL;
	kernel.descriptors--;
	close(fd);
}

void perf_close_range(int first, int last)
{
	while (last >= first)
		perf_close(last--);
}
