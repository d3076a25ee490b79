/* SPDX-License-Identifier: MIT */
/* The life of an event in its group and its context. */
#include <string.h>

#include "state.h"

struct sim_event *event_of_fd(int fd)
{
	return fd >= 0 && (size_t)fd < kernel.by_fd.count ? kernel.by_fd.items[fd] : NULL;
}

struct sim_cpu *event_cpu(const struct sim_event *event)
{
	const int cpu = event->task ? event->task->cpu : event->cpu;

	return cpu < 0 ? NULL : cpu_numbered(cpu);
}

static event_vec *context_of(const struct sim_event *event)
{
	return event->task ? &event->task->leaders : &cpu_numbered(event->cpu)->leaders;
}

void events_remove(event_vec *events, const struct sim_event *event)
{
	for (size_t i = events->count; i--;) {
		if (events->items[i] == event) {
			memmove(events->items + i, events->items + i + 1,
				(--events->count - i) * sizeof(struct sim_event *));
			return;
		}
	}
}

static void make_leader(struct sim_event *event)
{
	event->leader = event;
	event->group.count = 0;
	assert_ok(vec_push(&event->group, event));
}

struct sim_event *event_install(const struct sim_event *model)
{
	struct sim_event *event = malloc(sizeof(*event));

	assert_non_null(event);
	*event = *model;
	event->id = ++kernel.serial;
	cpu_sync(event_cpu(event));
	if (event->leader) {
		assert_ok(vec_push(&event->leader->group, event));
	} else {
		make_leader(event);
		assert_ok(vec_push(context_of(event), event));
	}
	if (event->leader->is_enabled)
		cpu_schedule(event_cpu(event));
	return event;
}

void event_enable(struct sim_event *event, bool enabled)
{
	if (event->is_detached)
		return;
	cpu_sync(event_cpu(event));
	event->is_enabled = enabled;
	/* Disabling leaves the error as it is. */
	event->is_in_error &= !enabled;
	cpu_schedule(event_cpu(event));
}

void event_detach(struct sim_event *event)
{
	if (event->is_detached)
		return;
	cpu_sync(event_cpu(event));
	events_remove(&event->leader->group, event);
	if (event->leader == event) {
		events_remove(context_of(event), event);
		/* Its members go on, each as a group of its own. */
		vec_for_each(member, &event->group) {
			make_leader(*member);
			assert_ok(vec_push(context_of(*member), *member));
		}
	}
	make_leader(event);
	event->is_detached = true;
	cpu_schedule(event_cpu(event));
}

static void free_one(struct sim_event *event)
{
	event_detach(event);
	vec_free(&event->group);
	vec_free(&event->children);
	free(event);
}

void event_free(struct sim_event *event)
{
	vec_for_each(child, &event->children)
		free_one(*child);
	free_one(event);
}
