/* SPDX-License-Identifier: MIT */
/* hwtally import: adds vendors' tables of events and metrics to the user's index. */
#include <unistd.h>

#include "base/error.h"
#include "command.h"
#include "commands/import/contents.h"
#include "commands/import/source.h"
#include "commands/import/store.h"
#include "event/table.h"
#include "event/table_index.h"
#include "format/listing.h"
#include "machine/cpu_identity.h"
#include "run/meta.h"
#include "shared_options.h"

struct settings {
	struct output_options output;
	struct hwt_events_options roots;
	bool list;
	bool replace;
	bool verbose;
};

struct job {
	const struct settings *settings;
	struct machine machine;
	struct output *output;
	struct store store;
	struct notes notes;
	string_vec sources;
	size_t new_parts;
	struct text index;
};

/* Of several folders the last takes precedence, as if each were imported in turn. */
static int read_sources(struct job *job)
{
	int result = 0;

	progress_begin(&job->notes.progress);
	for (size_t i = job->sources.count; result >= 0 && i--;) {
		result = source_read(job->sources.items[i], &job->notes, &job->index);
		job->new_parts += result > 0;
	}
	progress_erase(&job->notes.progress);
	if (result < 0)
		return result;
	if (job->new_parts)
		return 0;
	if (job->notes.counts[NOTE_DAMAGED])
		return error_set(EINVAL, "nothing could be imported: %s",
				 job->notes.first[NOTE_DAMAGED]);
	return error_set(ENOENT,
			 "'%s' holds no event or metric of the tables that its mapfile names; copy "
			 "those too",
			 job->sources.items[0]);
}

static int import(struct job *job, char **folders)
{
	const unsigned int mark = shortage_mark();
	int err = 0;

	for (; *folders && !err; folders++)
		err = source_find(*folders, &job->machine.arena, &job->sources);
	index_begin(&job->index);
	err = err ?: store_lock(&job->store) ?: read_sources(job);
	if (!err && !job->settings->replace)
		err = store_keep_others(&job->store, &job->sources, &job->index);
	err = shortage_check(mark, err);
	return err ?: index_end(&job->index) ?: store_write(&job->store, &job->index);
}

/* What has a Compat belongs to some system's device, and not to a CPU. */
static void describe_holdings(const table_event_vec *events, const table_metric_vec *metrics,
			      struct text *note)
{
	size_t event_count = 0;
	size_t metric_count = 0;

	vec_for_each(event, events)
		event_count += !event->scope.compat;
	vec_for_each(metric, metrics)
		metric_count += !metric->scope.compat;
	text_printf(note, "It has %zu event%s and %zu metric%s", event_count,
		    event_count == 1 ? "" : "s", metric_count, metric_count == 1 ? "" : "s");
}

/* Tells people what the whole index now gives them. */
static int show_verdict(struct job *job)
{
	table_metric_vec metrics = { 0 };
	table_event_vec events = { 0 };
	cpu_identity_vec cpus = { 0 };
	struct text note = { 0 };
	int err = cpu_identities(&job->machine, &cpus);

	text_printf(&note, "The index is %s.\n", text_string(&job->store.path));
	if (!cpus.count) {
		text_add(&note, "This CPU's identity is unknown; give it with --cpuid.");
	} else if (table_state(&job->machine, NULL) == TABLE_OTHER_CPUS) {
		text_printf(&note, "It has no table for this CPU, %s.", cpus.items[0].text);
	} else {
		err = err ?: table_all_events(&job->machine, &events) ?: table_all_metrics(&job->machine, &metrics);
		describe_holdings(&events, &metrics, &note);
		text_printf(&note, " for this CPU, %s.", cpus.items[0].text);
	}
	err = err ?: text_check(&note) ?: output_note(job->output, text_string(&note));
	vec_free(&metrics);
	vec_free(&events);
	vec_free(&cpus);
	text_free(&note);
	return err;
}

static int show(struct job *job)
{
	const struct settings *settings = job->settings;
	struct index_file file = { .path = text_string(&job->store.path) };
	struct output_meta meta = { .command = "import" };
	struct meta_texts texts = { 0 };
	int err = index_open(&file);

	if (err == -ENOENT)
		error_describe("no vendor tables are imported; see 'hwtally import --help'");
	err = err ?: meta_describe(&meta, &texts, settings->output.format, &settings->roots) ?:
	      output_begin(job->output, &meta) ?:
	      contents_show(&file, settings->list ? SIZE_MAX : job->new_parts, settings->output.format, job->output);
	if (!err && settings->output.format == OUTPUT_TABLE)
		err = show_verdict(job);
	meta_texts_release(&texts);
	index_close(&file);
	return err;
}

static int work(struct job *job, char **folders)
{
	int err = store_locate(&job->store);

	if (err || (*folders && import(job, folders)))
		return command_fail(STATUS_ERROR);
	err = show(job);
	if (err)
		return command_fail(err == -ENOENT && !*folders ? STATUS_NO : STATUS_ERROR);
	notes_summarise(&job->notes);
	return job->notes.counts[NOTE_DAMAGED] ? STATUS_NO : STATUS_DONE;
}

static int check_usage(const struct settings *settings, char **folders)
{
	struct cpu_identity identity;

	if (!*folders && (!settings->list || settings->replace))
		return error_set(EINVAL, "name a folder of vendor tables; 'hwtally import --help' "
					 "says where to get one");
	return settings->roots.cpuid ? cpu_identity_parse(settings->roots.cpuid, &identity) : 0;
}

static int run(char **argv)
{
	struct settings settings = { .output.fd = STDOUT_FILENO,
				     .roots.size = sizeof(settings.roots) };
	struct job job = { .settings = &settings, .store.folder = -1 };
	int status = command_parse(&import_command, argv, &settings);

	if (status)
		return status < 0 ? command_fail(STATUS_ERROR) : STATUS_DONE;
	if (check_usage(&settings, argv) || output_open(&settings.output, &job.output))
		return command_fail(STATUS_ERROR);
	status = machine_init(&job.machine, settings.roots.sysfs, settings.roots.procfs);
	job.machine.cpuid = settings.roots.cpuid ?: job.machine.cpuid;
	job.notes.verbose = settings.verbose;
	status = status ? command_fail(STATUS_ERROR) : work(&job, argv);
	if (output_close(job.output) && status != STATUS_ERROR)
		status = command_fail(STATUS_ERROR);
	store_close(&job.store);
	text_free(&job.index);
	vec_free(&job.sources);
	machine_release(&job.machine);
	return status;
}

static const struct option options[] = {
	{ "list", 0, NULL, "show all the tables that are imported; needs no DIR", option_set_flag,
	  offsetof(struct settings, list) },
	{ "replace", 0, NULL, "drop all that was imported before", option_set_flag,
	  offsetof(struct settings, replace) },
	{ "verbose", 'v', NULL, "name each absent file and each skipped entry", option_set_flag,
	  offsetof(struct settings, verbose) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Tables", options, 0 },
	{ "Output", listing_output_option_table, offsetof(struct settings, output) },
	{ "Machine", machine_option_table, offsetof(struct settings, roots) },
	{ 0 },
};

const struct command import_command = {
	.syntax = { .command = "import", .groups = option_groups },
	.summary = "Add the names and metrics of Intel's or Linux's event tables",
	.operands = "DIR...",
	.examples = "  git clone --depth 1 https://github.com/intel/perfmon\n"
		    "  hwtally import perfmon                       # Intel\n"
		    "  hwtally import linux/tools/perf/pmu-events   # AMD, Arm and Intel\n"
		    "  hwtally import --list\n",
	.run = run,
};
