/* SPDX-License-Identifier: MIT */
#include "trace/inputs.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Those that know a file by its contents come before those that go by its name. */
static const struct input_kind *const kinds[] = {
	&recording_input,
	&stat_array_input,
};

static const struct input_kind *kind_of(const char *name, const void *head, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i]->recognises(name, head, length))
			return kinds[i];
	}
	return NULL;
}

/* Returns the length of the head. */
static ssize_t read_head(const char *path, char head[INPUT_HEAD_SIZE])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	ssize_t length = fd < 0 ? -1 : read(fd, head, INPUT_HEAD_SIZE);

	if (length < 0)
		length = error_from_errno("cannot read %s", path);
	if (fd >= 0)
		close(fd);
	return length;
}

/* A file that the user has named is a stat array unless it is known to be something else. */
static int add_file(struct inputs *inputs, struct intake *intake, const char *path, bool is_named)
{
	const char *slash = strrchr(path, '/');
	struct input input = { .path = path, .name = slash ? slash + 1 : path };
	char head[INPUT_HEAD_SIZE] = "";
	struct stat status;
	ssize_t length = stat(path, &status) ? error_from_errno("cannot read %s", path) : 0;
	const bool is_regular = !length && S_ISREG(status.st_mode);

	if (is_regular)
		length = read_head(path, head);
	if (length < 0 && (is_named || kind_of(input.name, head, 0)))
		return (int)length;
	if (length < 0) {
		intake_notice(intake, HWT_NOTICE_NOTE, "%s; skipped", error_message());
		return 0;
	}

	input.kind = is_regular ? kind_of(input.name, head, (size_t)length) : NULL;
	if (!input.kind && !is_named) {
		intake_notice(intake, HWT_NOTICE_NOTE, "%s: skipped: %s", path,
			      is_regular ? "neither a recording nor named *0x<hex>.data"
			      : S_ISDIR(status.st_mode) ? "a folder"
							: "not a regular file");
		return 0;
	}
	input.kind = input.kind ?: &stat_array_input;
	input.size = is_regular ? (uint64_t)status.st_size : 0;
	input.device = status.st_dev;
	input.inode = status.st_ino;
	return vec_push(&inputs->files, input);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int add_folder(struct inputs *inputs, struct intake *intake, const char *folder)
{
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	struct dirent **entries;
	const int count = scandir(folder, &entries, is_child, compare_entries);
	int err = 0;

	if (count < 0)
		return error_from_errno("cannot read %s", folder);
	for (int i = 0; i < count; i++) {
		const char *path =
			arena_printf(&intake->arena, "%s%s%s", folder, slash, entries[i]->d_name);

		if (!err)
			err = path ? add_file(inputs, intake, path, false) : -ENOMEM;
		free(entries[i]);
	}
	free(entries);
	return err;
}

int inputs_add(struct inputs *inputs, struct intake *intake, const char *path)
{
	struct stat status;

	path = arena_strdup(&intake->arena, path);
	if (!path)
		return -ENOMEM;
	inputs->first_path = inputs->first_path ?: path;
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return add_folder(inputs, intake, path);
	return add_file(inputs, intake, path, true);
}

static int compare_names(const void *left, const void *right)
{
	const struct input *a = left;
	const struct input *b = right;

	return strcmp(a->name, b->name) ?: strcmp(a->path, b->path);
}

/* Links under different names are different sources. */
static bool is_repeat(const struct inputs *inputs, const struct input *input)
{
	for (const struct input *after = input;
	     after > inputs->files.items && !strcmp(after[-1].name, input->name); after--) {
		if (after[-1].device == input->device && after[-1].inode == input->inode)
			return true;
	}
	return false;
}

static int choose_clock(const struct inputs *inputs, struct intake *intake, enum hwt_clock *clock)
{
	const char *examples[] = { [HWT_CLOCK_TICKS] = NULL, [HWT_CLOCK_NS] = NULL };

	vec_for_each(input, &inputs->files)
		examples[input->kind->clock] = examples[input->kind->clock] ?: input->path;
	*clock = examples[HWT_CLOCK_NS] ? HWT_CLOCK_NS : HWT_CLOCK_TICKS;
	if (!examples[HWT_CLOCK_NS] || !examples[HWT_CLOCK_TICKS])
		return 0;
	if (!intake->options.tsc_hz)
		return error_set(EINVAL,
				 "%s counts in ticks, and %s in nanoseconds; give the rate of the "
				 "ticks with --tsc-hz",
				 examples[HWT_CLOCK_TICKS], examples[HWT_CLOCK_NS]);
	intake_notice(intake, HWT_NOTICE_NOTE,
		      "%s: warning: ticks are turned into nanoseconds, but need not count from the "
		      "same moment as a recording's clock",
		      examples[HWT_CLOCK_TICKS]);
	return 0;
}

static int read_input(const struct input *input, struct intake *intake)
{
	const struct input_file file = {
		.path = input->path,
		.name = input->name,
		.fd = open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
		.size = input->size,
	};
	int err;

	if (file.fd < 0)
		return error_from_errno("cannot read %s", input->path);
	err = input->kind->read(&file, intake);
	close(file.fd);
	return err;
}

int inputs_read(struct inputs *inputs, struct intake *intake, enum hwt_clock *clock)
{
	int err;

	if (!inputs->files.count)
		return error_set(ENOENT,
				 "no input in %s; name recordings, or a folder with files such as "
				 "Processor0x7f00.data",
				 inputs->first_path ?: "the merge");
	vec_sort(&inputs->files, compare_names);
	err = choose_clock(inputs, intake, clock);
	vec_for_each(input, &inputs->files)
		intake->bytes_in_all += input->size;

	for (size_t i = 0; !err && i < inputs->files.count; i++) {
		const struct input *input = &inputs->files.items[i];

		intake->converts_ticks = input->kind->clock != *clock;
		if (is_repeat(inputs, input))
			intake_notice(intake, HWT_NOTICE_NOTE, "%s: named twice, and read once",
				      input->path);
		else
			err = read_input(input, intake);
		intake->bytes_done += input->size;
	}
	return err;
}

void inputs_free(struct inputs *inputs)
{
	vec_free(&inputs->files);
}
