/* SPDX-License-Identifier: MIT */
/*
 * The public merge. It reads all its input into the sorter's runs before it returns a point, so the
 * input may be in any order, damage is reported once, and one file is open at a time.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/options.h"
#include "trace/merge_index.h"

enum {
	INPUT_HEAD_SIZE = 16
};

enum merge_state {
	MERGE_NEW,
	MERGE_LOADED,
	MERGE_FAILED,
};

struct hwt_merge {
	enum merge_state state;
	VEC(struct input_file) files; /* their texts are in the index's arena */
	const char *first_path; /* that was added, for the message that it held nothing */
	struct merge_index index;
	enum hwt_clock clock;
	struct loser_tree tree;
	uint64_t from;
	uint64_t to;
};

/* Those that recognise a file by its contents come before those that go by its name. */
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
static int add_file(struct hwt_merge *merge, const char *path, bool is_named)
{
	const char *slash = strrchr(path, '/');
	struct input_file input = { .path = path, .name = slash ? slash + 1 : path };
	const unsigned int mark = shortage_mark();
	char head[INPUT_HEAD_SIZE] = "";
	struct stat status;
	ssize_t length = stat(path, &status) ? error_from_errno("cannot read %s", path) : 0;
	const bool is_regular = !length && S_ISREG(status.st_mode);

	if (is_regular)
		length = read_head(path, head);
	shortage_note((int)length);
	/* A lack of memory or descriptors says nothing about the file, which may be a recording. */
	if (length < 0 && (is_named || shortage_since(mark) || kind_of(input.name, head, 0)))
		return (int)length;
	if (length < 0) {
		merge_index_notice(&merge->index, HWT_NOTICE_NOTE, "%s; skipped", error_message());
		return 0;
	}

	input.kind = is_regular ? kind_of(input.name, head, (size_t)length) : NULL;
	if (!input.kind && !is_named) {
		merge_index_notice(&merge->index, HWT_NOTICE_NOTE, "%s: skipped: %s", path,
				   is_regular ? "neither a recording nor named *0x<hex>.data"
				   : S_ISDIR(status.st_mode) ? "a directory"
							     : "not a regular file");
		return 0;
	}
	input.kind = input.kind ?: &stat_array_input;
	input.size = is_regular ? (uint64_t)status.st_size : 0;
	input.device = status.st_dev;
	input.inode = status.st_ino;
	return vec_push(&merge->files, input);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int add_directory(struct hwt_merge *merge, const char *directory)
{
	const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
	struct dirent **entries;
	const int count = scandir(directory, &entries, is_child, compare_entries);
	int err = 0;

	if (count < 0)
		return error_from_errno("cannot read %s", directory);
	for (int i = 0; i < count; i++) {
		const char *path = arena_printf(&merge->index.arena, "%s%s%s", directory, slash,
						entries[i]->d_name);

		if (!err)
			err = path ? add_file(merge, path, false) : -ENOMEM;
		free(entries[i]);
	}
	free(entries);
	return err;
}

static int compare_names(const void *left, const void *right)
{
	const struct input_file *a = left;
	const struct input_file *b = right;

	return strcmp(a->name, b->name) ?: strcmp(a->path, b->path);
}

/* Links under different names are different sources. */
static bool is_repeat(const struct hwt_merge *merge, const struct input_file *input)
{
	for (const struct input_file *after = input;
	     after > merge->files.items && !strcmp(after[-1].name, input->name); after--) {
		if (after[-1].device == input->device && after[-1].inode == input->inode)
			return true;
	}
	return false;
}

static int choose_clock(struct hwt_merge *merge)
{
	const char *examples[] = { [HWT_CLOCK_TICKS] = NULL, [HWT_CLOCK_NS] = NULL };

	vec_for_each(input, &merge->files)
		examples[input->kind->clock] = examples[input->kind->clock] ?: input->path;
	merge->clock = examples[HWT_CLOCK_NS] ? HWT_CLOCK_NS : HWT_CLOCK_TICKS;
	if (!examples[HWT_CLOCK_NS] || !examples[HWT_CLOCK_TICKS])
		return 0;
	if (!merge->index.options.tsc_hz)
		return error_set(EINVAL,
				 "%s counts in ticks, and %s in nanoseconds; give the rate of the "
				 "ticks with --tsc-hz",
				 examples[HWT_CLOCK_TICKS], examples[HWT_CLOCK_NS]);
	merge_index_notice(
		&merge->index, HWT_NOTICE_NOTE,
		"%s: warning: ticks are turned into nanoseconds, but need not count from the "
		"same moment as a recording's clock",
		examples[HWT_CLOCK_TICKS]);
	return 0;
}

static int read_input(struct input_file *file, struct merge_index *index)
{
	int err;

	/* A blocking open of a FIFO would wait for its writer, and ignore `interrupt_fd`. */
	file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (file->fd < 0)
		return error_from_errno("cannot read %s", file->path);
	err = fcntl(file->fd, F_SETFL, 0) ? error_from_errno("cannot read %s", file->path)
					  : file->kind->read(file, index);
	close(file->fd);
	return err;
}

/* Reads every file once, in the order of their names. */
static int read_inputs(struct hwt_merge *merge)
{
	struct merge_index *index = &merge->index;
	int err;

	if (!merge->files.count)
		return error_set(
			ENOENT,
			"no input in %s; name recordings, or a directory with files such as "
			"Processor0x7f00.data",
			merge->first_path ?: "the merge");
	vec_sort(&merge->files, compare_names);
	err = choose_clock(merge);
	vec_for_each(input, &merge->files)
		index->total_bytes += input->size;

	for (size_t i = 0; !err && i < merge->files.count; i++) {
		struct input_file *input = &merge->files.items[i];

		index->converts_ticks = input->kind->clock != merge->clock;
		if (is_repeat(merge, input))
			merge_index_notice(&merge->index, HWT_NOTICE_NOTE,
					   "%s: named twice, and read once", input->path);
		else
			err = read_input(input, index);
		index->bytes_done += input->size;
	}
	return err;
}

int hwt_merge_new(const struct hwt_merge_options *options, struct hwt_merge **merge)
{
	struct hwt_merge_options ours = { 0 };
	int err = options_copy(&ours, sizeof(ours), options);

	*merge = NULL;
	if (err)
		return err;
	*merge = calloc(1, sizeof(**merge));
	if (!*merge)
		return error_no_memory();
	err = merge_index_init(&(*merge)->index, &ours);
	if (err) {
		hwt_merge_free(*merge);
		*merge = NULL;
	}
	return err;
}

static int check_state(const struct hwt_merge *merge, enum merge_state wanted)
{
	static const char *const messages[] = {
		[MERGE_NEW] = "the merge is not loaded; call hwt_merge_load() first",
		[MERGE_LOADED] = "the merge is loaded already; make a new one for other input",
		[MERGE_FAILED] = "the merge has failed, and can only be freed",
	};

	return merge->state == wanted ? 0 : error_set(EINVAL, "%s", messages[merge->state]);
}

int hwt_merge_add(struct hwt_merge *merge, const char *path)
{
	struct stat status;

	if (!path || !*path)
		return error_set(EINVAL, "a path is empty; name a file or a directory");
	if (check_state(merge, MERGE_NEW))
		return -EINVAL;
	path = arena_strdup(&merge->index.arena, path);
	if (!path)
		return -ENOMEM;
	merge->first_path = merge->first_path ?: path;
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return add_directory(merge, path);
	return add_file(merge, path, true);
}

int hwt_merge_select(struct hwt_merge *merge, const char *pattern)
{
	if (!pattern)
		return error_set(EINVAL, "a pattern is NULL; name a series");
	if (check_state(merge, MERGE_NEW))
		return -EINVAL;
	pattern = arena_strdup(&merge->index.arena, pattern);
	return pattern ? vec_push(&merge->index.patterns,
				  (struct series_pattern){ .glob = pattern })
		       : -ENOMEM;
}

int hwt_merge_load(struct hwt_merge *merge)
{
	int err = check_state(merge, MERGE_NEW);

	if (err)
		return err;
	err = read_inputs(merge);
	if (!err)
		err = merge_index_check_selection(&merge->index);
	if (!err)
		err = sorter_finish(&merge->index.sorter);
	merge->state = err ? MERGE_FAILED : MERGE_LOADED;
	return err ?: hwt_merge_rewind(merge, 0, UINT64_MAX);
}

int hwt_merge_rewind(struct hwt_merge *merge, uint64_t from, uint64_t to)
{
	const struct sorter *sorter = &merge->index.sorter;
	int err = check_state(merge, MERGE_LOADED);

	if (err)
		return err;
	merge->from = from;
	merge->to = to;
	loser_tree_close(&merge->tree);
	err = loser_tree_open(&merge->tree, &sorter->spool, sorter->runs.items, sorter->runs.count,
			      from, to);
	if (err)
		merge->state = MERGE_FAILED;
	return err;
}

/* Drops the points outside the range, and returns how many are left. */
static int trim(struct hwt_merge *merge, struct hwt_point *points, int count)
{
	int early = 0;

	if (points[count - 1].time > merge->to)
		loser_tree_close(&merge->tree);
	while (count && points[count - 1].time > merge->to)
		count--;
	while (early < count && points[early].time < merge->from)
		early++;
	if (early)
		memmove(points, points + early, (size_t)(count - early) * sizeof(*points));
	return count - early;
}

int hwt_merge_next(struct hwt_merge *merge, struct hwt_point *points, size_t capacity)
{
	int count = check_state(merge, MERGE_LOADED);

	if (!capacity)
		return error_set(EINVAL, "hwt_merge_next() needs room for a point");
	while (!count) {
		count = loser_tree_next(&merge->tree, points, (int)MIN(capacity, INT_MAX));
		if (count < 0)
			merge->state = MERGE_FAILED;
		if (count <= 0)
			break;
		count = trim(merge, points, count);
	}
	return count;
}

void hwt_merge_free(struct hwt_merge *merge)
{
	if (!merge)
		return;
	loser_tree_close(&merge->tree);
	vec_free(&merge->files);
	merge_index_free(&merge->index);
	free(merge);
}

const char *hwt_merge_file(const struct hwt_merge *merge, size_t position)
{
	return position < merge->files.count ? merge->files.items[position].path : NULL;
}

uint64_t hwt_merge_size(const struct hwt_merge *merge)
{
	uint64_t size = 0;

	vec_for_each(series, &merge->index.series)
		size += series->size;
	return size;
}

int hwt_merge_span(const struct hwt_merge *merge, uint64_t *first, uint64_t *last)
{
	if (merge->index.first_time > merge->index.last_time)
		return error_set(ENODATA, "the trace has no point");
	*first = merge->index.first_time;
	*last = merge->index.last_time;
	return 0;
}

uint64_t hwt_merge_damaged(const struct hwt_merge *merge)
{
	return merge->index.damaged;
}

uint64_t hwt_merge_lost(const struct hwt_merge *merge)
{
	return merge->index.lost;
}

struct thread_sleep merge_sleep(const struct hwt_merge *merge, uint32_t source)
{
	return merge->index.sources.items[source].sleep;
}

bool merge_marks_preemptions(const struct hwt_merge *merge)
{
	return !merge->index.lacks_preemptions;
}

enum hwt_clock hwt_merge_clock(const struct hwt_merge *merge)
{
	return merge->clock;
}

uint64_t hwt_merge_clock_hz(const struct hwt_merge *merge)
{
	return merge->clock == HWT_CLOCK_NS ? NS_PER_SECOND : merge->index.options.tsc_hz;
}

int hwt_merge_anchor(const struct hwt_merge *merge, uint64_t *time, uint64_t *unix_ns)
{
	if (!merge->index.has_anchor)
		return error_set(ENODATA, "the trace does not say when it was made");
	*time = merge->index.anchor_time;
	*unix_ns = merge->index.anchor_unix_ns;
	return 0;
}

size_t hwt_merge_cpu_count(const struct hwt_merge *merge)
{
	return merge->index.cpu_count;
}

int hwt_merge_cpu_place(const struct hwt_merge *merge, int cpu, enum hwt_label label)
{
	const struct cpu_place *place = cpu < 0 ? NULL : idmap_find(&merge->index.cpus, cpu);
	int number = -1;

	if (label < HWT_LABEL_CORE || label > HWT_LABEL_NODE)
		return error_set(EINVAL, "a CPU's place is its core, die, package or node");
	if (place) {
		const int numbers[] = {
			[HWT_LABEL_CORE] = place->core,
			[HWT_LABEL_DIE] = place->die,
			[HWT_LABEL_PACKAGE] = place->package,
			[HWT_LABEL_NODE] = place->node,
		};

		number = numbers[label];
	}
	return number >= 0 ? number : error_set(ENODATA, "the trace does not place CPU %d", cpu);
}

size_t hwt_merge_source_count(const struct hwt_merge *merge)
{
	return merge->index.sources.count;
}

static const struct merge_source *find_source(const struct hwt_merge *merge, uint32_t source)
{
	if (source < merge->index.sources.count)
		return &merge->index.sources.items[source];
	error_describe("the trace has no source %u", source);
	return NULL;
}

int hwt_merge_source_kind(const struct hwt_merge *merge, uint32_t source)
{
	const struct merge_source *found = find_source(merge, source);

	return found ? (int)found->kind : -EINVAL;
}

const char *hwt_merge_source_id(const struct hwt_merge *merge, uint32_t source)
{
	const struct merge_source *found = find_source(merge, source);

	return found ? found->id : NULL;
}

const char *hwt_merge_source_name(const struct hwt_merge *merge, uint32_t source)
{
	const struct merge_source *found = find_source(merge, source);

	return found ? found->name : NULL;
}

static int check_thread(const struct hwt_merge *merge, uint32_t source)
{
	const struct merge_source *found = find_source(merge, source);

	if (!found)
		return -EINVAL;
	return found->kind == HWT_SOURCE_THREAD
		       ? 0
		       : error_set(ENODATA, "%s is no thread", found->name);
}

int hwt_merge_source_pid(const struct hwt_merge *merge, uint32_t source)
{
	return check_thread(merge, source) ?: merge->index.sources.items[source].pid;
}

int hwt_merge_source_tid(const struct hwt_merge *merge, uint32_t source)
{
	return check_thread(merge, source) ?: merge->index.sources.items[source].tid;
}

const char *hwt_merge_source_host(const struct hwt_merge *merge, uint32_t source)
{
	const struct merge_source *found = find_source(merge, source);

	return found && (merge->index.spans_hosts || found->rank >= 0) ? found->host : NULL;
}

int hwt_merge_source_rank(const struct hwt_merge *merge, uint32_t source)
{
	const int err = check_thread(merge, source);

	if (!err && merge->index.sources.items[source].rank < 0)
		return error_set(ENODATA, "this thread was not recorded in a parallel job");
	return err ?: merge->index.sources.items[source].rank;
}

size_t hwt_merge_series_count(const struct hwt_merge *merge)
{
	return merge->index.series.count;
}

static const struct merge_series *find_series(const struct hwt_merge *merge, uint32_t series)
{
	if (series < merge->index.series.count)
		return &merge->index.series.items[series];
	error_describe("the trace has no series %u", series);
	return NULL;
}

int hwt_merge_series_kind(const struct hwt_merge *merge, uint32_t series)
{
	const struct merge_series *found = find_series(merge, series);

	return found ? (int)found->kind : -EINVAL;
}

const char *hwt_merge_series_name(const struct hwt_merge *merge, uint32_t series)
{
	const struct merge_series *found = find_series(merge, series);

	return found ? found->name : NULL;
}

uint64_t hwt_merge_series_size(const struct hwt_merge *merge, uint32_t series)
{
	const struct merge_series *found = find_series(merge, series);

	return found ? found->size : 0;
}
