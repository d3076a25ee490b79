/* SPDX-License-Identifier: MIT */
#include "compare/region_run.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/temp_path.h"
#include "event/event.h"

static int create_file(struct region_run *run)
{
	const char *directory = temp_path_parent();
	char *path = arena_printf(&run->arena, "%s/hwtally-XXXXXX", directory);
	int fd;

	if (!path)
		return -ENOMEM;
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return error_from_errno("cannot make a file for the region in %s, which is $TMPDIR",
					directory);
	close(fd);
	run->path = path;
	return 0;
}

static int add_variable(struct region_run *run, const char *name, const char *value)
{
	const char *variable = arena_printf(&run->arena, "%s=%s", name, value);

	return variable ? vec_push(&run->environment, variable) : -ENOMEM;
}

static int add_names(struct region_run *run, const char *variable, const struct hwt_events *events,
		     bool of_metrics)
{
	struct text names = { 0 };
	int err;

	vec_for_each(event, &events->list) {
		if (!event->is_hidden && (event->kind == EVENT_METRIC) == of_metrics)
			text_printf(&names, "%s%s", names.length ? "," : "", event->name);
	}
	err = text_check(&names) ?: add_variable(run, variable, text_string(&names));
	text_free(&names);
	return err;
}

int region_run_open(struct region_run *run, const struct hwt_events *events,
		    const char *const **environment)
{
	/* A process replaces only a file older than this start time, so with 1 all append. */
	int err = create_file(run)
			  ?: add_variable(run, "HWTALLY_OUTPUT", run->path)
				     ?: add_variable(run, "HWTALLY_STARTED", "1");
	size_t own;

	if (!err)
		err = add_names(run, "HWTALLY_EVENTS", events, false)
			      ?: add_names(run, "HWTALLY_METRICS", events, true);
	own = run->environment.count;
	for (const char *const *at = *environment ?: (const char *const *)environ; !err && *at;
	     at++) {
		bool is_replaced = false;

		for (size_t i = 0; i < own; i++)
			is_replaced |=
				!strncmp(*at, run->environment.items[i], strcspn(*at, "=") + 1);
		err = is_replaced ? 0 : vec_push(&run->environment, *at);
	}
	err = err ?: vec_push(&run->environment, NULL);
	if (!err)
		*environment = run->environment.items;
	return err;
}

int region_run_begin(const struct region_run *run)
{
	return truncate(run->path, 0) ? error_from_errno("cannot empty '%s'", run->path) : 0;
}

int region_run_read(struct region_run *run, const char *region, const char *command,
		    const struct hwt_frame **frame)
{
	struct stat status;
	int err;

	saved_runs_free(&run->totals);
	if (stat(run->path, &status) || !status.st_size)
		return error_set(
			ENODATA,
			"'%s' reported no region; it must call hwt_region_begin(), keep its "
			"user and environment, and end by exit()",
			command);
	err = saved_runs_read(&run->totals, run->path, region);
	if (!err && !run->totals.benchmarks.count)
		return error_set(
			ENODATA,
			"'%s' has no region '%s'; 'hwtally stat --regions' shows those that "
			"it has",
			command, region);
	if (err)
		return err;
	frame_reset(&run->frame, NULL);
	run->frame.remarks = run->totals.remarks;
	vec_for_each(reading, &run->totals.benchmarks.items->readings) {
		run->frame.elapsed.ns = reading->elapsed_ns;
		/* Nobody asked for the region's "calls" and "time". */
		if (reading->role != ROLE_REGION && vec_push(&run->frame.readings, *reading))
			return -ENOMEM;
	}
	*frame = &run->frame;
	return 0;
}

void region_run_close(struct region_run *run)
{
	if (run->path)
		unlink(run->path);
	saved_runs_free(&run->totals);
	vec_free(&run->frame.readings);
	vec_free(&run->environment);
	arena_free(&run->arena);
}
