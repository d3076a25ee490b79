/* SPDX-License-Identifier: MIT */
#include "event_lists.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct hwt_events *events_in(const char *sysfs)
{
	struct hwt_events_options options = { .size = sizeof(options),
					      .sysfs = sysfs,
					      .procfs = sysfs };
	struct hwt_events *events;

	assert_ok(hwt_events_new(&options, &events));
	return events;
}

static void unpack(const char *machine, const char *folder)
{
	char archive[PATH_MAX];
	const char *argv[] = { "tar", "--no-same-owner", "-xzf", archive, "-C", folder, NULL };
	int status;
	pid_t pid;

	snprintf(archive, sizeof(archive), TESTS_DIR "/data/machines/%s.tar.gz", machine);
	assert_int_equal(posix_spawnp(&pid, "tar", NULL, NULL, (char *const *)argv, environ), 0);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

struct hwt_events *events_on(const char *machine)
{
	static char folder[PATH_MAX / 2];
	char sysfs[PATH_MAX];

	if (!*folder)
		snprintf(folder, sizeof(folder), "%s", scratch_folder());
	snprintf(sysfs, sizeof(sysfs), "%s/%s/sys", folder, machine);
	if (access(sysfs, F_OK))
		unpack(machine, folder);
	return events_in(sysfs);
}

const struct event *events_add(struct hwt_events *events, const char *text)
{
	size_t first = hwt_events_size(events);

	assert_ok(hwt_events_add(events, text));
	return &events->list.items[first];
}

void assert_fault(struct hwt_events *events, const char *text, int column, const char *complaint)
{
	size_t size = hwt_events_size(events);
	char wanted[512];

	if (hwt_events_add(events, text) >= 0)
		fail_msg("'%s' was accepted", text);
	snprintf(wanted, sizeof(wanted), "\n%*s^ %s", column, "", complaint);
	assert_contains(hwt_error_message(), wanted);
	assert_int_equal(hwt_events_size(events), size);
}
