/* SPDX-License-Identifier: MIT */
#include "kernel/ring.h"

#include <string.h>
#include <unistd.h>

size_t ring_page_size(void)
{
	return (size_t)getpagesize();
}

int ring_map(struct ring *ring, int fd, size_t size)
{
	void *address;
	int err = perf_map(fd, ring_page_size() + size, &address);

	if (err)
		return err;
	*ring = (struct ring){
		.control = address,
		.data = (const uint8_t *)address + ring_page_size(),
		.size = size,
	};
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		perf_unmap(ring->control, ring_page_size() + ring->size);
	ring->control = NULL;
}

size_t ring_begin(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	return ring->size - (size_t)(ring->head - ring->tail);
}

const struct perf_event_header *ring_take(struct ring *ring, void *spare)
{
	const struct perf_event_header *record = ring_header(ring);
	size_t before_end = ring->size - (size_t)(ring->tail & (ring->size - 1));

	ring->tail += record->size;
	if (record->size <= before_end)
		return record;
	memcpy(spare, record, before_end);
	memcpy((uint8_t *)spare + before_end, ring->data, record->size - before_end);
	return spare;
}

void ring_end(struct ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
