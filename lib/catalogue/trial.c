/* SPDX-License-Identifier: MIT */
#include "catalogue/trial.h"

#include "count/opener.h"

static bool is_on_cores(const struct event_instance *instance)
{
	return instance->need != NEED_NONE && (!instance->pmu || instance->pmu->kind == PMU_CORE);
}

/* Sets *@fd to the open counter, or to a negative errno. */
static struct trial open_counter(struct machine *machine, const struct event *event,
				 const struct event_instance *instance, int leader_fd, int *fd)
{
	static const struct log silence;
	struct counter_info info = { 0 };
	struct request request = {
		.event = event, .instance = instance, .info = &info, .cgroup_fd = -1
	};
	struct opener opener = { .machine = machine, .log = &silence, .requests = &request };
	struct placement placement = { .cpu = -1, .leader_fd = leader_fd };
	struct caveat caveat;

	if (instance->pmu && instance->pmu->kind == PMU_UNCORE) {
		placement.tid = -1;
		placement.cpu = instance->pmu->cpus.cpus.items[0];
	}
	*fd = opener_open(&opener, 0, &placement);
	if (*fd >= 0)
		return (struct trial){ .user_mode_only =
					       request.concessions.kernel_mode && info.level };
	caveat = opener_explain(&opener, 0, &placement, *fd);
	return (struct trial){ .status = caveat.status, .reason = caveat.reason };
}

/* A top-down event opens only in a group that slots leads. Returns that leader, or -1. */
static int open_leader(struct machine *machine, const struct event *event,
		       const struct event_instance *instance)
{
	struct event_instance slots;
	int fd;

	if (!plan_find_slots(instance, &slots))
		return -1;
	open_counter(machine, event, &slots, -1, &fd);
	return fd < 0 ? -1 : fd;
}

/* Closing a tracepoint takes 75 ms. The dummy event needs the same permission. */
static void stand_in_for_tracepoint(struct event *event, struct event_instance *instance)
{
	instance->type = PERF_TYPE_SOFTWARE;
	instance->config[0] = PERF_COUNT_SW_DUMMY;
	if (!event->fires_in_user_mode)
		event->modifiers.levels = LEVEL_USER | LEVEL_KERNEL | LEVEL_HYPERVISOR;
}

struct trial trial_of_instance(struct trials *trials, const struct event *event,
			       const struct event_instance *instance)
{
	const int leader_fd = open_leader(trials->machine, event, instance);
	struct event_instance tried_instance = *instance;
	struct event tried = *event;
	struct trial trial;
	int fd;

	if (instance->type == PERF_TYPE_TRACEPOINT)
		stand_in_for_tracepoint(&tried, &tried_instance);
	trial = open_counter(trials->machine, &tried, &tried_instance, leader_fd, &fd);
	if (fd >= 0 && leader_fd < 0 && is_on_cores(instance) && !trials->holds_counter) {
		trials->holds_counter = true;
		trials->held_fd = fd;
	} else if (fd >= 0) {
		perf_close(fd);
	}
	if (leader_fd >= 0)
		perf_close(leader_fd);
	return trial;
}

struct trial trial_of_event(struct trials *trials, const struct event *event, const char **only_on)
{
	struct trial trial = { .status = event->status, .reason = event->reason };

	*only_on = NULL;
	for (size_t i = 0; i < event->instance_count; i++) {
		const struct pmu *pmu = event->instances[i].pmu;
		const struct trial next = trial_of_instance(trials, event, &event->instances[i]);

		if (next.status != HWT_STATUS_OK) {
			if (!*only_on)
				trial = next;
		} else if (*only_on || !pmu || !pmu->is_hybrid) {
			*only_on = NULL;
			return next;
		} else {
			trial = next;
			*only_on = pmu->name;
		}
	}
	return trial;
}

void trials_release(struct trials *trials)
{
	if (trials->holds_counter)
		perf_close(trials->held_fd);
	trials->holds_counter = false;
}
