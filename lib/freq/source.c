/* SPDX-License-Identifier: MIT */
#include "freq/source.h"

#include <string.h>

#include "kernel/ticks.h"

extern const struct freq_source source_perf_msr, source_msr, source_amperf, source_cppc,
	source_cycles, source_cpufreq, source_probe;

/* The best comes first. */
static const struct freq_source *const sources[] = {
	&source_perf_msr, &source_msr,	   &source_amperf, &source_cppc,
	&source_cycles,	  &source_cpufreq, &source_probe,
};

bool freq_source_gives_estimates(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (!strcmp(sources[i]->name, name))
			return sources[i]->method == METHOD_SPOT;
	}
	return false;
}

const char *freq_source_name(size_t position)
{
	return position < ARRAY_SIZE(sources) ? sources[position]->name : NULL;
}

void source_note_cpu(struct source_handle *handle, size_t position, struct caveat caveat)
{
	if (position == 0 || !caveat.status)
		handle->refusal = caveat;
}

struct kept_file *source_add_file(struct freq_context *context, struct source_handle *handle,
				  size_t position, const char *name, const char *provider)
{
	struct kept_file *file =
		kept_files_add(&context->files, CPU_FILE("%s"), context->machine.sysfs,
			       context->cpus.items[position].number, name);
	const bool is_first = position == 0 && provider;
	char byte[2];
	int err;

	if (!file || (!is_first && !handle->refusal.status))
		return file;
	err = kept_file_read(file, byte, sizeof(byte));
	if (err != -ENOENT && err != -ENOTDIR && err != -EACCES && err != -EPERM)
		handle->refusal = (struct caveat){ 0 };
	else if (is_first && (err == -EACCES || err == -EPERM))
		handle->refusal = freq_file_caveat(context, file, err);
	else if (is_first)
		handle->refusal =
			machine_caveat(&context->machine, HWT_STATUS_UNSUPPORTED,
				       "there is no %s; it takes %s", file->path, provider);
	return file;
}

void source_close(struct source_handle *handle)
{
	if (handle->state && handle->source->close)
		handle->source->close(handle->state);
	handle->state = NULL;
	handle->source = NULL;
}

/* Leaves @handle either open or with a refusal. */
static int try_source(struct freq_context *context, const struct freq_source *source, bool is_named,
		      struct source_handle *handle)
{
	int err = 0;

	*handle = (struct source_handle){ .source = source, .method = source->method };
	handle->state = arena_alloc(&context->machine.arena,
				    source->state_size + context->cpus.count * source->cpu_size);
	if (!handle->state)
		err = -ENOMEM;
	else if (source->is_live && context->has_own_sysfs && !is_named)
		handle->refusal = (struct caveat){
			HWT_STATUS_UNSUPPORTED,
			"it would measure this machine, not the tree that replaces /sys; "
			"name it as the source to use it even so"
		};
	else
		err = source->open(context, handle);
	if (err || handle->refusal.status)
		source_close(handle);
	return err;
}

static int open_best(struct freq_context *context, struct source_handle *handle)
{
	struct caveat denial = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		const int err = try_source(context, sources[i], false, handle);

		if (err || handle->source)
			return err;
		log_line(&context->log, "frequency: not from %s: %s", sources[i]->name,
			 handle->refusal.reason);
		if (handle->refusal.status == HWT_STATUS_DENIED)
			denial = handle->refusal;
	}
	if (denial.status)
		handle->refusal = denial;
	else if (context->has_own_sysfs)
		handle->refusal =
			machine_caveat(&context->machine, HWT_STATUS_UNSUPPORTED,
				       "%s has no amperf, acpi_cppc or cpufreq files, and no "
				       "source of the real machine is mixed in",
				       context->machine.sysfs);
	return 0;
}

static int refuse_name(const char *name)
{
	struct text names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		text_printf(&names, "%s, ", sources[i]->name);
	error_describe("'%s' is no source of frequency; choose %sor auto", name,
		       text_string(&names));
	text_free(&names);
	return -EINVAL;
}

int source_open(struct freq_context *context, const char *name, struct source_handle *handle)
{
	if (!name || strcmp(name, "auto") == 0)
		return open_best(context, handle);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		int err;

		if (strcmp(name, sources[i]->name) != 0)
			continue;
		err = try_source(context, sources[i], true, handle);
		if (err || handle->source)
			return err;
		return error_set(ENODEV, "the source %s does not work here: %s", name,
				 handle->refusal.reason);
	}
	return refuse_name(name);
}

int source_try(struct freq_context *context, size_t position, const char **name,
	       struct caveat *outcome)
{
	struct source_handle handle;
	int err;

	if (position == ARRAY_SIZE(sources))
		return 0;
	err = try_source(context, sources[position], false, &handle);
	*name = sources[position]->name;
	*outcome = handle.refusal;
	source_close(&handle);
	return err ?: 1;
}

struct caveat tsc_init(struct tsc *tsc)
{
	const uint64_t reported = tsc_reported_frequency();
	const uint64_t hz = reported ? reported : tsc_measured_frequency();

	if (!hz)
		return (struct caveat){ HWT_STATUS_UNSUPPORTED,
					"only x86 has APERF, MPERF and a TSC" };
	*tsc = (struct tsc){ (double)NS_PER_SECOND / (double)hz, ticks_now() };
	return (struct caveat){ 0 };
}

void tsc_stamp(const struct tsc *tsc, struct cpu_sample *sample)
{
	sample->tsc = ticks_now();
	/* A suspend may set the counter back, to before the origin. */
	sample->time_ns = (uint64_t)(int64_t)((double)(int64_t)(sample->tsc - tsc->origin) *
					      tsc->ns_per_tick);
}
