/* SPDX-License-Identifier: MIT */
/* hwtally report: prints, adds up and combines saved results. */
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "commands/report/flow.h"
#include "run/metric_source.h"

enum {
	MOST_COMPLAINTS = 10 /* of one file's lines */
};

struct inputs {
	string_vec paths;
	struct arena arena;
	bool has_folder;
	struct stat output; /* zeroed if it is no regular file */
};

static bool is_output(const struct inputs *inputs, const struct stat *status)
{
	return S_ISREG(inputs->output.st_mode) && status->st_dev == inputs->output.st_dev &&
	       status->st_ino == inputs->output.st_ino;
}

static int compare_paths(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* Its files that are not hidden, in the order of their names and numbers. */
static int add_folder(struct inputs *inputs, const char *path)
{
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	const size_t first = inputs->paths.count;
	DIR *folder = opendir(path);
	int err = 0;

	if (!folder)
		return error_from_errno("cannot read '%s'", path);
	inputs->has_folder = true;
	for (const struct dirent *entry; !err && (entry = readdir(folder));) {
		struct stat status;
		const char *file;

		if (*entry->d_name == '.' ||
		    (!fstatat(dirfd(folder), entry->d_name, &status, 0) &&
		     (!S_ISREG(status.st_mode) || is_output(inputs, &status))))
			continue;
		file = arena_printf(&inputs->arena, "%s%s%s", path, slash, entry->d_name);
		err = file ? vec_push(&inputs->paths, file) : -ENOMEM;
	}
	closedir(folder);
	if (!err && inputs->paths.count == first)
		return error_set(ENOENT, "the folder '%s' holds no files", path);
	if (!err)
		qsort(inputs->paths.items + first, inputs->paths.count - first, sizeof(char *),
		      compare_paths);
	return err;
}

static int find_inputs(struct inputs *inputs, char **operands, const char *output)
{
	int err = 0;

	if (!*operands)
		return error_set(EINVAL,
				 "name the files or folders to read, or - for standard input");
	if (output ? stat(output, &inputs->output) : fstat(STDOUT_FILENO, &inputs->output))
		inputs->output.st_mode = 0;
	for (; !err && *operands; operands++) {
		struct stat status;

		if (strcmp(*operands, "-") != 0 ? stat(*operands, &status)
						: fstat(STDIN_FILENO, &status))
			return error_from_errno("cannot read '%s'", *operands);
		if (is_output(inputs, &status))
			return error_set(EINVAL,
					 "'%s' is both read and written; write to another file",
					 *operands);
		err = S_ISDIR(status.st_mode) ? add_folder(inputs, *operands)
					      : vec_push(&inputs->paths, *operands);
	}
	return err;
}

static int read_file(struct flow *flow, const char *path)
{
	struct saved_file file;
	size_t damaged = 0;
	int result = saved_open(&file, path, &flow->pool);

	if (!result && flow->settings->verbose)
		command_say("read %s", file.name);
	while (!result && (result = saved_next(&file)) != SAVED_END) {
		if (result == SAVED_FRAME) {
			result = flow_take_frame(flow, &file);
		} else if (result == SAVED_RECORD) {
			result = flow_take_record(flow, &file);
		} else if (result == -EBADMSG) {
			if (damaged++ < MOST_COMPLAINTS)
				command_say("%s", error_message());
			result = 0;
		}
	}
	if (damaged > MOST_COMPLAINTS)
		command_say("%s: %zu damaged lines in all were left out", file.name, damaged);
	flow->ranks.has_lost_lines |= damaged != 0;
	flow->is_flawed |= damaged != 0;
	/* A rank that was killed leaves an empty file, which must not hide the others. */
	if (result == -ENODATA && flow->has_many_files) {
		command_say("%s", error_message());
		flow->is_flawed = true;
		result = 0;
	}
	if (!result)
		result = flow_end_file(flow, &file);
	saved_close(&file);
	return result;
}

static int choose_metrics(struct flow *flow, struct hwt_events **catalogue)
{
	const struct wishes *settings = flow->settings;
	struct metric_source source = { 0 };
	int err;

	if (!settings->metrics.count)
		return 0;
	err = hwt_events_new(&settings->machine, catalogue);
	if (!err)
		err = metric_source_add_options(&source, *catalogue, &settings->metric_files,
						&settings->metrics);
	err = err ? err : text_check(&source.names);
	err = err ? err
		  : saved_metrics_choose(&flow->metrics, *catalogue, text_string(&source.names));
	metric_source_free(&source);
	return err;
}

static int report(const struct wishes *settings, const struct inputs *inputs)
{
	struct flow flow = { .settings = settings,
			     .has_many_files = inputs->has_folder || inputs->paths.count > 1 };
	struct hwt_events *catalogue = NULL;
	int err = choose_metrics(&flow, &catalogue);

	flow.printer.pool = &flow.pool;
	for (size_t i = 0; !err && i < inputs->paths.count; i++)
		err = read_file(&flow, inputs->paths.items[i]);
	if (!err && !flow.frame_count)
		err = error_set(ENODATA, "there are no readings in %s",
				flow.has_many_files ? "these files" : inputs->paths.items[0]);
	err = err ? err : flow_finish(&flow);
	if (!err && flow.pool.failed)
		err = error_no_memory();
	if (!err && !flow.printer.printed) {
		command_say("no reading is left; see what the files hold without -e, --where, "
			    "--from and --to");
		flow.is_flawed = true;
	}
	err = printer_close(&flow.printer, err);
	if (!err && settings->strict && flow.printer.missing)
		err = error_set(ENODATA,
				"--strict: readings without a value: %zu; their rows say why",
				flow.printer.missing);
	flow_free(&flow);
	hwt_events_free(catalogue);
	return err ? command_fail(STATUS_ERROR) : flow.is_flawed ? STATUS_NO : STATUS_DONE;
}

static int report_main(char **argv)
{
	struct wishes settings = { .machine.size = sizeof(settings.machine),
				   .output.fd = STDOUT_FILENO };
	struct inputs inputs = { 0 };
	int result = command_parse(&report_command, argv, &settings);

	if (!result)
		result = wishes_check(&settings);
	if (!result)
		result = find_inputs(&inputs, argv, settings.output.path);
	if (result)
		result = result == OPTIONS_WANT_HELP ? STATUS_DONE : command_fail(STATUS_ERROR);
	else
		result = report(&settings, &inputs);
	vec_free(&inputs.paths);
	arena_free(&inputs.arena);
	wishes_free(&settings);
	return result;
}

const struct command report_command = {
	.syntax = { .command = "report", .groups = wishes_option_groups },
	.summary = "Print, add up or combine saved results, hwtally's or perf's",
	.operands = "FILE|FOLDER|-...",
	.examples = "  hwtally report counts.jsonl\n"
		    "  hwtally report --by comm --total -M ipc top.csv\n"
		    "  hwtally report --every 1m --by none --from 2026-01-05T10:00Z logs/\n"
		    "  hwtally report job/rank-*.jsonl\n",
	.run = report_main,
};
