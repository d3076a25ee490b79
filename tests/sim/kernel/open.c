/* SPDX-License-Identifier: MIT */
/* perf_event_open(), with its checks in the kernel's order. */
#include <sys/eventfd.h>

#include "state.h"

/* What a read of a group may give, in words. */
enum {
	LONGEST_GROUP_READ = 2048
};

/* This comes before the event is looked up. Level 3 is Debian's. */
static bool is_permitted(const struct perf_event_attr *attr)
{
	return kernel.is_root || kernel.paranoid < 2 ||
	       (kernel.paranoid == 2 && attr->exclude_kernel);
}

static int find_target(struct sim_event *event, pid_t pid)
{
	if (event->cpu < -1 || event->cpu >= (int)kernel.cpus.count || (pid < 0 && event->cpu < 0))
		return -EINVAL;
	if (pid < 0)
		return cpu_numbered(event->cpu)->is_online ? 0 : -ENODEV;
	event->task = task_find(pid);
	return event->task ? 0 : -ESRCH;
}

static size_t words_of_group(const struct sim_event *leader, size_t members)
{
	const uint64_t format = leader->attr.read_format;

	if (!(format & PERF_FORMAT_GROUP))
		return 0;
	return 1U + !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	       !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING) +
	       members * (format & PERF_FORMAT_ID ? 2 : 1);
}

static int check_member(const struct sim_event *event)
{
	const struct sim_event *leader = event->leader;
	const struct sim_pmu *pmu = group_pmu(leader);

	if (leader->is_detached)
		return -ENODEV;
	if (leader->leader != leader || leader->task != event->task || leader->cpu != event->cpu ||
	    leader->attr.inherit != event->attr.inherit || event->attr.pinned ||
	    event->attr.exclusive)
		return -EINVAL;
	if (!driver_is_software(event->pmu) &&
	    ((pmu && pmu != event->pmu) || !group_has_room(event)))
		return -EINVAL;
	return words_of_group(leader, leader->group.count + 1) > LONGEST_GROUP_READ ? -E2BIG : 0;
}

static int check(struct sim_event *event, pid_t pid, int group_fd, unsigned long flags)
{
	int err;

	/* This kernel has neither cgroups nor the other flags. */
	if (flags & ~PERF_FLAG_FD_CLOEXEC)
		return -EINVAL;
	if (!is_permitted(&event->attr))
		return -EACCES;
	event->leader = event_of_fd(group_fd);
	if (group_fd != -1 && !event->leader)
		return -EBADF;
	err = find_target(event, pid);
	if (!err)
		err = driver_init_event(event);
	if (!err && !event->task && !kernel.is_root && kernel.paranoid > 0)
		err = -EACCES;
	return !err && event->leader ? check_member(event) : err;
}

int perf_open(const union perf_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	struct sim_event event = {
		.attr = attr->attr,
		.cpu = cpu,
		.is_enabled = !attr->attr.disabled,
	};
	int err = call_begin(SIM_OPEN);
	int fd;

	if (!err)
		err = check(&event, pid, group_fd, flags);
	if (err)
		return err;

	/* A real descriptor can be polled, and counts against RLIMIT_NOFILE. */
	fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (fd < 0)
		return -errno;
	while (kernel.by_fd.count <= (size_t)fd)
		assert_ok(vec_push(&kernel.by_fd, NULL));
	assert_null(kernel.by_fd.items[fd]); /* else it was closed behind our back */
	kernel.by_fd.items[fd] = event_install(&event);
	kernel.descriptors++;
	return fd;
}
