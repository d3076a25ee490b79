/* SPDX-License-Identifier: MIT */
#include "freq/context.h"

#include <limits.h>
#include <string.h>
#include <time.h>

enum {
	/* Two clocks are never read at one instant. No suspend is as short as this. */
	LEAST_SUSPEND_MS = 50,
};

static int choose_cpus(struct freq_context *context, const char *list)
{
	struct cpuset chosen = { 0 };
	int err = topology_select(&context->machine, list ? list : "all", &chosen);

	for (size_t i = 0; !err && i < chosen.cpus.count; i++) {
		struct freq_cpu cpu = { .number = chosen.cpus.items[i] };

		err = topology_place(&context->machine, cpu.number, &cpu.place);
		context->has_dies |= cpu.place.die != 0 && cpu.place.die != cpu.place.package;
		if (!err)
			err = vec_push(&context->cpus, cpu);
	}
	cpuset_free(&chosen);
	return err;
}

static bool is_other_root(const char *given, const char *usual)
{
	char resolved[PATH_MAX];

	return given && (!realpath(given, resolved) || strcmp(resolved, usual) != 0);
}

int freq_context_init(struct freq_context *context, const struct hwt_freq_options *options)
{
	int err;

	*context = (struct freq_context){
		.log = { options->log, options->log_data },
		.flags = options->flags,
		.has_own_sysfs = is_other_root(options->sysfs, "/sys"),
		.has_own_procfs = options->procfs != NULL,
	};
	err = machine_init(&context->machine, options->sysfs, options->procfs);
	if (err)
		return err;
	kept_files_init(&context->files);
	err = choose_cpus(context, options->cpus);
	if (!err && options->dev) {
		context->dev = arena_strdup(&context->machine.arena, options->dev);
		err = context->dev ? 0 : -ENOMEM;
	}
	if (err)
		freq_context_release(context);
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

void freq_context_advance(struct freq_context *context)
{
	const uint64_t asleep_ns = time_asleep_ns();

	context->was_suspended = context->now_ns && (int64_t)(asleep_ns - context->asleep_ns) >
							    (int64_t)NS_PER_MS * LEAST_SUSPEND_MS;
	context->asleep_ns = asleep_ns;
	kept_files_refresh(&context->files);
	context->now_ns = perf_now_ns();
}

void freq_context_release(struct freq_context *context)
{
	vec_free(&context->cpus);
	kept_files_release(&context->files);
	machine_release(&context->machine);
}

struct caveat freq_file_caveat(struct freq_context *context, const struct kept_file *file, int err)
{
	switch (-err) {
	case ENODATA:
		return machine_caveat(&context->machine, HWT_STATUS_NOT_COUNTED, "%s was empty",
				      file->path);
	case EBADMSG:
		return machine_caveat(&context->machine, HWT_STATUS_NOT_COUNTED,
				      "%s held no valid number", file->path);
	case ENOENT:
	case ENODEV:
		return machine_caveat(&context->machine, HWT_STATUS_GONE, "%s is absent",
				      file->path);
	case ESTALE:
		return machine_caveat(
			&context->machine, HWT_STATUS_GONE,
			"since a CPU hot-plug, %s belongs to another package or core; "
			"start again to find the sensors anew",
			file->path);
	case EACCES:
	case EPERM:
		return machine_caveat(&context->machine, HWT_STATUS_DENIED,
				      "this user may not read %s; run as root", file->path);
	default:
		return machine_caveat(&context->machine, HWT_STATUS_NOT_COUNTED,
				      "cannot read %s: %s", file->path, error_text(-err));
	}
}

const struct pmu *freq_find_pmu(struct freq_context *context, const char *name)
{
	pmu_vec pmus = { 0 };
	const struct pmu *pmu =
		!pmu_match(&context->machine, name, &pmus) && pmus.count ? pmus.items[0] : NULL;

	vec_free(&pmus);
	return pmu;
}

int freq_open_counters(const struct freq_context *context, const char *events,
		       const struct cpuset *cpus, struct freq_counters *opened)
{
	const struct hwt_events_options machine = {
		.size = sizeof(machine),
		.sysfs = context->machine.sysfs,
		.procfs = context->machine.procfs,
	};
	struct hwt_counters_options options = {
		.size = sizeof(options),
		.split = HWT_BY(HWT_LABEL_CPU),
		.log = context->log.write,
		.log_data = context->log.data,
	};
	struct text list = { 0 };
	int err;

	cpuset_format(cpus, &list);
	options.cpus = text_string(&list);
	err = text_check(&list) ?: hwt_events_new(&machine, &opened->events);
	if (!err)
		err = hwt_events_add(opened->events, events);
	if (!err)
		err = hwt_counters_open(opened->events, &options, &opened->counters);
	text_free(&list);
	if (err)
		freq_close_counters(opened);
	return err;
}

void freq_close_counters(struct freq_counters *opened)
{
	hwt_counters_close(opened->counters);
	hwt_events_free(opened->events);
	*opened = (struct freq_counters){ 0 };
}

struct caveat freq_error_caveat(struct freq_context *context, int err)
{
	return machine_caveat(&context->machine,
			      err == -EACCES ? HWT_STATUS_DENIED : HWT_STATUS_UNSUPPORTED, "%s",
			      error_message());
}

int freq_try_each(const struct hwt_freq_options *options, freq_attempt *attempt,
		  void (*report)(void *data, const char *name, enum hwt_status status,
				 const char *reason),
		  void *data)
{
	const unsigned int mark = shortage_mark();
	struct freq_context context;
	struct caveat outcome;
	const char *name;
	int result = freq_context_init(&context, options);

	if (result)
		return result;
	for (size_t i = 0; (result = attempt(&context, i, &name, &outcome)) > 0; i++)
		report(data, name, outcome.status, outcome.reason);
	freq_context_release(&context);
	return shortage_check(mark, result);
}
