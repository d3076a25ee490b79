/* SPDX-License-Identifier: MIT */
#include "freq/scene.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
	/* Two clocks are never read at one instant. No suspend is as short as this. */
	LEAST_SUSPEND_MS = 50,
	REASON_SIZE = PATH_MAX + 512,
};

static int choose_cpus(struct scene *scene, const char *list)
{
	struct cpuset chosen = { 0 };
	int err = topology_select(&scene->machine, list ? list : "all", &chosen);

	for (size_t i = 0; !err && i < chosen.cpus.count; i++) {
		struct scene_cpu cpu = { .number = chosen.cpus.items[i] };

		err = topology_place(&scene->machine, cpu.number, &cpu.place);
		if (!err)
			err = vec_push(&scene->cpus, cpu);
	}
	cpuset_free(&chosen);
	return err;
}

static bool is_other_root(const char *given, const char *usual)
{
	char resolved[PATH_MAX];

	return given && (!realpath(given, resolved) || strcmp(resolved, usual) != 0);
}

int scene_init(struct scene *scene, const struct hwt_freq_options *options)
{
	int err;

	*scene = (struct scene){
		.log = { options->log, options->log_data },
		.flags = options->flags,
		.has_own_sysfs = is_other_root(options->sysfs, "/sys"),
		.has_own_procfs = options->procfs != NULL,
	};
	err = machine_init(&scene->machine, options->sysfs, options->procfs);
	if (err)
		return err;
	kept_files_init(&scene->files);
	err = choose_cpus(scene, options->cpus);
	if (!err && options->dev) {
		scene->dev = arena_strdup(&scene->machine.arena, options->dev);
		err = scene->dev ? 0 : -ENOMEM;
	}
	if (err)
		scene_release(scene);
	return err;
}

static int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * (int64_t)NS_PER_SECOND + now.tv_nsec;
}

/* CLOCK_BOOTTIME runs on through a suspend, and CLOCK_MONOTONIC does not. */
static uint64_t time_asleep_ns(void)
{
	int64_t before;
	int64_t boot;

	do {
		before = clock_ns(CLOCK_MONOTONIC);
		boot = clock_ns(CLOCK_BOOTTIME);
	} while (clock_ns(CLOCK_MONOTONIC) - before > (int64_t)NS_PER_MS * LEAST_SUSPEND_MS / 2);
	return (uint64_t)(boot - before);
}

void scene_advance(struct scene *scene)
{
	const uint64_t asleep_ns = time_asleep_ns();

	scene->was_suspended = scene->now_ns && (int64_t)(asleep_ns - scene->asleep_ns) >
							(int64_t)NS_PER_MS * LEAST_SUSPEND_MS;
	scene->asleep_ns = asleep_ns;
	kept_files_refresh(&scene->files);
	scene->now_ns = perf_now_ns();
}

void scene_release(struct scene *scene)
{
	vec_free(&scene->cpus);
	kept_files_release(&scene->files);
	machine_release(&scene->machine);
}

struct fault scene_fault(struct scene *scene, enum hwt_status status, const char *format, ...)
{
	struct machine *machine = &scene->machine;
	char reason[REASON_SIZE];
	const char *copy;
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	vec_for_each(known, &machine->refusals) {
		if (strcmp(*known, reason) == 0)
			return (struct fault){ status, *known };
	}
	copy = arena_strdup(&machine->arena, reason);
	if (!copy || vec_push(&machine->refusals, copy))
		copy = "out of memory";
	return (struct fault){ status, copy };
}

struct fault scene_file_fault(struct scene *scene, const struct kept_file *file, int err)
{
	switch (-err) {
	case ENODATA:
		return scene_fault(scene, HWT_STATUS_NOT_COUNTED, "%s was empty", file->path);
	case EBADMSG:
		return scene_fault(scene, HWT_STATUS_NOT_COUNTED, "%s held no valid number",
				   file->path);
	case ENOENT:
	case ENODEV:
		return scene_fault(scene, HWT_STATUS_GONE, "%s is absent", file->path);
	case ESTALE:
		return scene_fault(scene, HWT_STATUS_GONE,
				   "since a CPU hot-plug, %s belongs to another package or core; "
				   "start again to find the sensors anew",
				   file->path);
	case EACCES:
	case EPERM:
		return scene_fault(scene, HWT_STATUS_DENIED,
				   "this user may not read %s; run as root", file->path);
	default:
		return scene_fault(scene, HWT_STATUS_NOT_COUNTED, "cannot read %s: %s", file->path,
				   error_text(-err));
	}
}
