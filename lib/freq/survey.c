/* SPDX-License-Identifier: MIT */
/* The table of sources, and the choice among them. */
#include "freq/survey.h"

#include <string.h>

#include "base/options.h"
#include "freq/source.h"

static const struct source *const sources[] = {
	&source_perf_msr, &source_msr,	   &source_amperf, &source_cppc,
	&source_cycles,	  &source_cpufreq, &source_probe,
};

const char *freq_source_name(size_t position)
{
	return position < ARRAY_SIZE(sources) ? sources[position]->name : NULL;
}

void tap_note_cpu(struct tap *tap, size_t position, struct fault fault)
{
	if (position == 0 || !fault.status)
		tap->refusal = fault;
}

void tap_note_file(struct scene *scene, struct tap *tap, size_t position, struct kept_file *file,
		   const char *provider)
{
	struct fault fault = { 0 };
	char byte[2];
	int err;

	if (position && !tap->refusal.status)
		return;
	err = kept_file_read(file, byte, sizeof(byte));
	if (err != -ENOENT && err != -ENOTDIR && err != -EACCES && err != -EPERM)
		tap->refusal = fault;
	else if (position == 0 && (err == -EACCES || err == -EPERM))
		tap->refusal = scene_file_fault(scene, file, err);
	else if (position == 0)
		tap->refusal = scene_fault(scene, HWT_STATUS_UNSUPPORTED,
					   "there is no %s; it takes %s", file->path, provider);
}

void tap_close(struct tap *tap)
{
	if (tap->state && tap->source->close)
		tap->source->close(tap->state);
	tap->state = NULL;
	tap->source = NULL;
}

/* Leaves @tap either open or with a refusal. */
static int try_source(struct scene *scene, const struct source *source, bool is_named,
		      struct tap *tap)
{
	int err = 0;

	*tap = (struct tap){ .source = source, .method = source->method };
	if (source->is_live && scene->has_own_sysfs && !is_named)
		tap->refusal = (struct fault){
			HWT_STATUS_UNSUPPORTED,
			"it would measure this machine, not the tree that stands in for /sys; "
			"name it as the source to use it even so"
		};
	else
		err = source->open(scene, tap);
	if (err || tap->refusal.status)
		tap_close(tap);
	return err;
}

static int open_best(struct scene *scene, struct tap *tap)
{
	struct fault denial = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		const int err = try_source(scene, sources[i], false, tap);

		if (err || tap->source)
			return err;
		log_line(&scene->log, "frequency: not from %s: %s", sources[i]->name,
			 tap->refusal.reason);
		if (tap->refusal.status == HWT_STATUS_DENIED)
			denial = tap->refusal;
	}
	if (denial.status)
		tap->refusal = denial;
	else if (scene->has_own_sysfs)
		tap->refusal = scene_fault(scene, HWT_STATUS_UNSUPPORTED,
					   "%s has no amperf, acpi_cppc or cpufreq files, and no "
					   "source of the real machine is mixed in",
					   scene->machine.sysfs);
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

int tap_open(struct scene *scene, const char *name, struct tap *tap)
{
	if (!name || strcmp(name, "auto") == 0)
		return open_best(scene, tap);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		int err;

		if (strcmp(name, sources[i]->name) != 0)
			continue;
		err = try_source(scene, sources[i], true, tap);
		if (err || tap->source)
			return err;
		return error_set(ENODEV, "the source %s does not work here: %s", name,
				 tap->refusal.reason);
	}
	return refuse_name(name);
}

int freq_survey(const struct hwt_freq_options *options,
		void (*tell)(void *data, const char *source, enum hwt_status status,
			     const char *reason),
		void *data)
{
	struct hwt_freq_options ours;
	struct scene scene;
	int err = options_copy(&ours, sizeof(ours), options);

	if (!err)
		err = scene_init(&scene, &ours);
	if (err)
		return err;
	for (size_t i = 0; !err && i < ARRAY_SIZE(sources); i++) {
		struct tap tap;

		err = try_source(&scene, sources[i], false, &tap);
		if (!err)
			tell(data, sources[i]->name, tap.refusal.status, tap.refusal.reason);
		tap_close(&tap);
	}
	scene_release(&scene);
	return err;
}
