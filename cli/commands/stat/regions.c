/* SPDX-License-Identifier: MIT */
#include "commands/stat/regions.h"

#include <string.h>
#include <unistd.h>

#include "commands/stat/job.h"
#include "commands/stat/target.h"
#include "format/table_regions.h"
#include "input/saved.h"

enum {
	/* The kernel's limit on one variable is 128 KiB, with its name. */
	MOST_VARIABLE_BYTES = 127 << 10
};

/* An empty @value removes the variable. */
static int export(const char *name, const char *value)
{
	if (*value ? setenv(name, value, 1) : unsetenv(name))
		return error_from_errno("cannot set %s", name);
	return 0;
}

int regions_export_request(const struct event_source *events, const struct metric_source *metrics)
{
	const char *names = metrics->names.length ? text_string(&metrics->names) + 1 : "";
	struct text list = { 0 };
	int err;

	if (!events && !*names)
		return 0;
	for (size_t i = 0; events && i < events->lines.count; i++)
		text_printf(&list, "%s%s", i ? "," : "", events->lines.items[i].text);
	err = text_check(&list);
	if (!err && list.length > MOST_VARIABLE_BYTES)
		err = error_set(E2BIG, "--regions can hand on %d KiB of events; count fewer",
				MOST_VARIABLE_BYTES >> 10);
	if (!err)
		err = export("HWTALLY_EVENTS", text_string(&list));
	text_free(&list);
	return err ? err : export("HWTALLY_METRICS", names);
}

int regions_prepare(struct regions *regions)
{
	const char *parent = getenv("TMPDIR");
	struct text *folder = &regions->folder;

	/* The command may change its folder, and would take a "%" for a placeholder. */
	if (!parent || parent[0] != '/' || strchr(parent, '%'))
		parent = "/tmp";
	text_printf(folder, "%s/hwtally-XXXXXX", parent);
	if (text_check(folder))
		return -ENOMEM;
	if (!mkdtemp(folder->bytes)) {
		const int code = errno;

		text_free(folder);
		return error_set(code, "--regions cannot make a folder in %s: %s; set TMPDIR",
				 parent, error_text(code));
	}
	text_printf(&regions->path, "%s/regions.jsonl", text_string(folder));
	return text_check(&regions->path);
}

int regions_invite(const struct regions *regions, bool is_invited)
{
	if (!regions->path.length)
		return 0;
	/* To a run that began at the dawn of time, the file is never old enough to be replaced. */
	if (export("HWTALLY_STARTED", is_invited ? "1" : ""))
		return -ENOMEM;
	return export("HWTALLY_OUTPUT", is_invited ? text_string(&regions->path) : "");
}

static int add_absence(struct hwt_frame *frame)
{
	return vec_push(
		&frame->readings,
		(struct hwt_reading){
			.name = "calls",
			.unit = "",
			.source = "region",
			.status = HWT_STATUS_NOT_COUNTED,
			.reason = "no process reported a region; one must call "
				  "hwt_region_begin(), keep its user and environment, and end "
				  "by exit() while $TMPDIR has room",
		});
}

/* perf's layouts have no field for a region, so it goes with the event's name, as a PMU does. */
static int fit_perf_layout(struct saved *saved, const struct stat_settings *settings)
{
	struct hwt_frame *frame = &saved->frame;
	size_t kept = 0;

	frame->split = target_options(settings, NULL).split & ~HWT_BY(HWT_LABEL_PMU);
	for (size_t i = 0; i < frame->readings.count; i++) {
		struct hwt_reading row = frame->readings.items[i];
		const char *region = labels_text(&row.labels, HWT_LABEL_REGION);

		if (region && labels_have(&row.labels, HWT_LABEL_TID) != settings->per_thread)
			continue;
		if (region)
			row.name = arena_printf(&saved->arena, "%s [%s]", row.name, region);
		if (!row.name)
			return -ENOMEM;
		frame->readings.items[kept++] = row;
	}
	frame->readings.count = kept;
	return 0;
}

static int print(struct job *job, struct saved *saved)
{
	const enum output_format format = job->settings->output.format;
	struct output_meta meta = job->meta;
	int err = 0;

	saved->frame.split = HWT_BY(HWT_LABEL_REGION);
	if (format == OUTPUT_TABLE)
		region_table_prune(&saved->frame);
	if (format == OUTPUT_PERF_CSV || format == OUTPUT_PERF_JSON)
		err = fit_perf_layout(saved, job->settings);
	meta.subject = "its regions";
	if (!err)
		err = output_begin(job->output, &meta);
	return err ? err : output_frame(job->output, &saved->frame);
}

int regions_print(struct job *job)
{
	struct saved saved = { .frame.unix_ns = job->meta.started_unix_ns };
	int err;

	if (!job->regions.path.length)
		return 0;
	err = saved_read(&saved, text_string(&job->regions.path));
	if ((!err || err == -ENOENT) && !saved.frame.readings.count)
		err = add_absence(&saved.frame);
	saved.frame.unix_ns += saved.frame.time_ns;
	if (!err && job->settings->strict)
		verdict_require_values(&job->verdict, &saved.frame);
	if (!err && job->output)
		err = print(job, &saved);
	saved_free(&saved);
	return err;
}

void regions_free(struct regions *regions)
{
	if (regions->path.length)
		unlink(text_string(&regions->path));
	if (regions->folder.length)
		rmdir(text_string(&regions->folder));
	text_free(&regions->path);
	text_free(&regions->folder);
}
