/* SPDX-License-Identifier: MIT */
/* hwtally import: adds vendors' tables of events and metrics to the user's index, and lists it. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/match.h"
#include "commands/import/fetch.h"
#include "event/table.h"
#include "format/writer.h"
#include "machine/cpu_identity.h"
#include "output.h"

enum {
	PRIVATE_DIRECTORY_MODE = 0700, /* as the XDG specification asks */
	SHARED_DIRECTORY_MODE = 0777,
};

struct import {
	struct hwt_writer_options output;
	struct hwt_events_options roots;
	bool list;
	bool replace;
	bool fetch;
	bool system;
	const char *from;

	struct machine machine;
	struct hwt_writer *writer;
	struct import_notes notes;
	cpu_identity_vec cpus;
	struct temp_dir temp_dir;
	source_vec sources;
	string_vec origins; /* of the new parts */
	struct text path; /* of the index */
	int lock_fd; /* of its directory; -1 until that is locked */
	struct text index;
};

/* Updating the index: atomically, and by one import at a time. */

/* Of a user's own directories only the last is open to others, so that tables can be shared. */
static int make_directory(char *path, bool is_system)
{
	char *last = strrchr(path, '/');

	if (!is_system && last && last != path) {
		int parent;

		*last = '\0';
		parent = path_make_directory(path, PRIVATE_DIRECTORY_MODE);
		*last = '/';
		if (parent < 0)
			return parent;
		close(parent);
	}
	return path_make_directory(path, SHARED_DIRECTORY_MODE);
}

static int lock_directory(struct import *import, char *path)
{
	const int directory = make_directory(path, import->system);
	int err = directory < 0 ? directory : 0;

	/* Without the right to rename, the index would be overwritten in place. */
	if (!err &&
	    (faccessat(directory, ".", W_OK, AT_EACCESS) ||
	     (import->lock_fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0))
		err = -errno;
	if (directory >= 0)
		close(directory);
	if (err == -PATH_UNTRUSTED_LINK)
		return path_error(path, PATH_UNTRUSTED_LINK);
	if (err)
		return error_set(-err, "cannot write in '%s': %s; %s", path, error_text(-err),
				 import->system ? "run this as root, or without --system"
						: "set XDG_DATA_HOME to a directory of yours");
	/* Some network file systems have no flock(). The rename still keeps the index whole. */
	if (flock(import->lock_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		command_say("waiting for another import to end");
		flock(import->lock_fd, LOCK_EX);
	}
	return 0;
}

static int lock_index(struct import *import)
{
	char *slash = strrchr(import->path.bytes, '/');
	int err;

	*slash = '\0';
	err = lock_directory(import, import->path.bytes);
	*slash = '/';
	return err;
}

/* Of several sources the last takes precedence, as if each were imported in turn. */
static int read_sources(struct import *import)
{
	int result = 0;

	for (size_t i = import->sources.count; result >= 0 && i--;) {
		const struct source *source = &import->sources.items[i];

		result = source_read(source, &import->notes, &import->index);
		if (result > 0)
			result = vec_push(&import->origins, source->origin);
	}
	progress_erase(&import->notes.progress);
	if (!result && !import->origins.count && import->notes.counts[NOTE_DAMAGED])
		return error_set(EINVAL, "nothing could be imported: %s",
				 import->notes.first[NOTE_DAMAGED]);
	return result;
}

static int find_sources(struct import *import, const char *path)
{
	struct stat status;

	if (stat(path, &status) || faccessat(AT_FDCWD, path, R_OK, AT_EACCESS))
		return error_from_errno("cannot read '%s'", path);
	if (S_ISREG(status.st_mode) && !match_glob("*.json", path))
		return fetch_from_archive(&import->temp_dir, path, &import->sources);
	return source_find(path, NULL, &import->machine.arena, &import->sources);
}

static int read_paths(struct import *import, char **paths)
{
	int err = 0;

	for (; *paths && !err; paths++)
		err = find_sources(import, *paths);
	err = err ?: read_sources(import);
	if (err || import->origins.count)
		return err;
	return error_set(ENOENT,
			 "'%s' holds no event or metric of the tables that its mapfile names; copy "
			 "those too",
			 import->sources.items[0].origin);
}

/* Fails with -ENODATA if the repository has no table for the CPU. */
static int fetch_from(struct import *import, const char *url)
{
	const char *shown = fetch_public_url(&import->machine.arena, url);
	int err;

	import->sources.count = 0;
	err = shown ? fetch_from_git(&import->temp_dir, url, &import->cpus, &import->sources)
		    : -ENOMEM;
	if (err == -EIO || err == -ENOEXEC)
		return error_set(-err, "cannot fetch from %s: %s", shown, error_message());
	err = err ?: read_sources(import);
	if (err || import->origins.count)
		return err;
	return error_set(ENODATA, "%s has no table for the CPU %s", shown,
			 import->cpus.items[0].text);
}

/* The first repository that has a table for the CPU is used. */
static int fetch_tables(struct import *import)
{
	const char *const *urls = (const char *[]){ import->from, NULL };
	int err;

	if (!import->cpus.count)
		return error_set(EINVAL, "this CPU's identity is unknown; give it with --cpuid");
	if (!import->from)
		urls = fetch_repositories(&import->cpus.items[0]);
	while (((err = fetch_from(import, *urls)) == -EIO || err == -ENODATA) && *++urls)
		command_say("%s; trying %s", error_message(), *urls);
	if (err == -EIO || err == -ENODATA || err == -ENOEXEC)
		error_describe(
			"%s; %s, or import a directory or Linux's source archive", error_message(),
			err == -ENOEXEC ? "install it" : "name another repository with --from");
	return err;
}

static void keep_unless_replaced(struct import *import, const struct index_part *part)
{
	struct index_fields head;
	bool is_damaged = index_read_fields(part, part->head, &head) || index_check_part(part);
	const char *origin = INDEX_FIELD(&head, HEAD_ORIGIN);

	vec_for_each(replaced, &import->origins) {
		if (origin && !strcmp(*replaced, origin))
			return;
	}
	if (is_damaged)
		command_say("the former index was damaged, and its tables from '%s' are dropped; "
			    "import them again",
			    origin ?: "another directory");
	else
		text_add_bytes(&import->index, part->file->bytes + part->start, part->size);
}

/* Appends the parts of the former index that have other origins. */
static int keep_other_parts(struct import *import)
{
	struct index_file file = { .path = text_string(&import->path) };
	struct index_part part = { 0 };
	int err = index_open(&file);

	if (!err) {
		while ((err = index_next_part(&file, &part)) > 0)
			keep_unless_replaced(import, &part);
	}
	index_close(&file);
	if (err == -EBADMSG)
		command_say(
			"the former index was damaged; import again any directory that 'hwtally "
			"import --list' now lacks");
	return err == -ENOENT || err == -EBADMSG ? 0 : err;
}

static int write_index(const struct import *import)
{
	struct destination destination = DESTINATION_CLOSED;
	struct text pattern = { 0 };
	int err;

	for (const char *at = text_string(&import->path); *at; at++)
		text_add_repeated(&pattern, *at, *at == '%' ? 2 : 1);
	signal(SIGXFSZ, SIG_IGN);
	err = text_check(&pattern) ?: destination_open(&destination, text_string(&pattern), -1, false) ?:
	      destination_write(&destination, import->index.bytes, import->index.length);
	text_free(&pattern);
	return destination_close(&destination) ?: err;
}

static int update_index(struct import *import, char **paths)
{
	const unsigned int mark = shortage_mark();
	int err;

	import->temp_dir = (struct temp_dir){ .arena = &import->machine.arena,
					      .progress = &import->notes.progress };
	progress_begin(&import->notes.progress);
	index_begin(&import->index);
	/* Nothing is downloaded for an index that cannot be written. */
	err = import->fetch ? lock_index(import) ?: fetch_tables(import)
			    : read_paths(import, paths);
	temp_dir_close(&import->temp_dir);
	if (!err && !import->fetch)
		err = lock_index(import);
	if (!err && !import->replace)
		err = keep_other_parts(import);
	return shortage_check(mark, err) ?: index_end(&import->index) ?: write_index(import);
}

/* Listing the index: a row for each table. */

static const struct listing_column columns[] = {
	{ "source", NULL },	{ "folder", NULL },	  { "name", "table" },
	{ "events", "events" }, { "metrics", "metrics" }, { "cpuid", "CPUs" },
};

/* Appends the patterns that lead to @table. Returns false if it is not the first reference. */
static bool find_patterns(const char *field, const char *table, struct text *patterns)
{
	const char *pattern = "";

	for (; *field; field = index_next_field(field)) {
		if (*field == HEAD_PATTERN)
			pattern = field + 1;
		if (strcmp(field, table) != 0)
			continue;
		if (field < table)
			return false;
		text_printf(patterns, "%s%s", patterns->length ? " " : "",
			    *field == HEAD_TABLE ? pattern : "any");
	}
	return true;
}

static int add_row(const struct index_part *part, const struct index_fields *head,
		   const char *reference, const struct text *patterns, struct listing *listing)
{
	struct index_directory metrics;
	struct index_directory events;
	struct index_fields table;
	uint32_t place;
	int err = text_check(patterns) ?: index_place(part, reference + 1, &place) ?:
		  index_read_fields(part, place, &table) ?:
		  index_directory(part, &table, TABLE_EVENTS, &events) ?:
		  index_directory(part, &table, TABLE_METRICS, &metrics);

	if (err)
		return err;
	return listing_add(listing,
			   (struct field[]){ field_text(INDEX_FIELD(head, HEAD_SOURCE)),
					     field_text(INDEX_FIELD(head, HEAD_ORIGIN)),
					     field_text(INDEX_FIELD(&table, TABLE_NAME)),
					     field_whole(events.count), field_whole(metrics.count),
					     field_text(text_string(patterns)) });
}

static int add_rows(const struct index_part *part, struct listing *listing)
{
	struct text patterns = { 0 };
	struct index_fields head;
	const char *first = "";
	int err = index_check_part(part) ?: index_read_fields(part, part->head, &head) ?:
		  index_record(part, part->head, &first);

	for (const char *field = first; !err && *field; field = index_next_field(field)) {
		text_truncate(&patterns, 0);
		if ((*field == HEAD_TABLE || *field == HEAD_COMMON_TABLE) &&
		    find_patterns(first, field, &patterns))
			err = add_row(part, &head, field, &patterns, listing);
	}
	text_free(&patterns);
	return err;
}

/* In the table for people, each directory has a title and rows of its own. */
static int show_under_title(const struct index_part *part, struct listing *listing,
			    struct hwt_writer *writer)
{
	struct text title = { 0 };
	struct index_fields head;
	int err = index_read_fields(part, part->head, &head);

	text_printf(&title, "From %s:", INDEX_FIELD(&head, HEAD_ORIGIN) ?: "an unknown directory");
	err = err ?: text_check(&title) ?: writer_note(writer, text_string(&title)) ?:
	      writer_listing(writer, listing) ?: writer_note(writer, "");
	listing_free(listing);
	text_free(&title);
	return err;
}

/* An entry with a Compat belongs to an uncore device, and not to a CPU. */
static void add_totals(const table_event_vec *events, const table_metric_vec *metrics,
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

/* Says what the whole index has for this CPU. */
static int show_summary(struct import *import, const struct index_file *files, size_t count)
{
	table_metric_vec metrics = { 0 };
	table_event_vec events = { 0 };
	const cpu_identity_vec *cpus = &import->cpus;
	struct text note = { 0 };
	int err = 0;

	for (size_t i = 0; i < count; i++)
		text_printf(&note, "%s %s.\n", i ? "It is joined by" : "The index is",
			    files[i].path);
	if (!cpus->count) {
		text_add(&note, "This CPU's identity is unknown; give it with --cpuid.");
	} else if (table_state(&import->machine, NULL) == TABLE_OTHER_CPUS) {
		text_printf(&note, "It has no table for this CPU, %s.", cpus->items[0].text);
	} else {
		err = table_find_events(&import->machine, NULL, &events)
			      ?: table_find_metrics(&import->machine, NULL, &metrics);
		add_totals(&events, &metrics, &note);
		text_printf(&note, " for this CPU, %s.", cpus->items[0].text);
	}
	err = err ?: text_check(&note) ?: writer_note(import->writer, text_string(&note));
	vec_free(&metrics);
	vec_free(&events);
	text_free(&note);
	return err;
}

static int show_parts(struct import *import, const struct index_file *file, size_t count,
		      struct listing *listing)
{
	struct index_part part = { 0 };
	int err = 0;

	while (!err && count-- && (err = index_next_part(file, &part)) > 0) {
		err = add_rows(&part, listing);
		if (!err && output_is_format(&import->output, "table"))
			err = show_under_title(&part, listing, import->writer);
	}
	return err;
}

/* Shows the new parts, or with --list all parts of every index. */
static int show_indexes(struct import *import)
{
	struct listing listing = { .record = "table",
				   .columns = columns,
				   .column_count = ARRAY_SIZE(columns) };
	const struct index_file *files;
	size_t count;
	const char *why;
	int err = table_index_files(&import->machine, &files, &count);

	if (!err && table_state(&import->machine, &why) == TABLE_NOTHING_IMPORTED)
		return error_set(ENOENT, "%s", why);
	for (size_t i = 0; !err && i < count; i++) {
		const struct index_file *file = &files[i];

		if (import->list || !strcmp(file->path, text_string(&import->path)))
			err = show_parts(import, file,
					 import->list ? SIZE_MAX : import->origins.count, &listing);
	}
	if (!err)
		err = output_is_format(&import->output, "table")
			      ? show_summary(import, files, count)
			      : writer_listing(import->writer, &listing);
	listing_free(&listing);
	return err;
}

static int choose_index(struct import *import)
{
	index_file_vec files = { 0 };
	int err = index_locate(&import->machine.arena, &files);

	vec_for_each(file, &files) {
		if (!import->path.length && file->is_system == import->system)
			text_add(&import->path, file->path);
	}
	vec_free(&files);
	err = err ?: text_check(&import->path);
	if (err || import->path.length)
		return err;
	return error_set(ENOENT, "vendor tables have no home; set %s to an absolute path",
			 import->system ? "XDG_DATA_DIRS" : "XDG_DATA_HOME");
}

/* Returns the exit status. */
static int import_tables(struct import *import, char **paths)
{
	const bool updates = *paths || import->fetch;
	int err = machine_init(&import->machine, import->roots.sysfs, import->roots.procfs);

	import->machine.cpuid = import->roots.cpuid ?: import->machine.cpuid;
	if (err || cpu_identities(&import->machine, &import->cpus) ||
	    (updates && (choose_index(import) || update_index(import, paths))))
		return command_fail(STATUS_ERROR);
	err = show_indexes(import);
	if (err)
		return command_fail(err == -ENOENT && !updates ? STATUS_NO : STATUS_ERROR);
	import_notes_summarise(&import->notes);
	return import->notes.counts[NOTE_DAMAGED] ? STATUS_NO : STATUS_DONE;
}

static int check_usage(const struct import *import, char **paths)
{
	struct cpu_identity identity;

	if (import->from && !import->fetch)
		return error_set(EINVAL, "--from names where to fetch from; add --fetch");
	if (import->fetch && *paths)
		return error_set(EINVAL,
				 "--fetch takes no path; name a repository with --from '%s'",
				 *paths);
	if (!*paths && !import->fetch && (!import->list || import->replace))
		return error_set(EINVAL,
				 "name a directory of vendor tables or Linux's source archive, "
				 "or download this CPU's tables with --fetch");
	return import->roots.cpuid ? cpu_identity_parse(import->roots.cpuid, &identity) : 0;
}

static int run(char **argv)
{
	struct import import = { .output.size = sizeof(import.output),
				 .roots.size = sizeof(import.roots),
				 .lock_fd = -1 };
	int status = command_parse(&import_command, argv, &import);

	if (status)
		return status < 0 ? command_fail(STATUS_ERROR) : STATUS_DONE;
	if (check_usage(&import, argv) ||
	    output_open_writer(&import.output, "import", &import.roots, &import.writer))
		return command_fail(STATUS_ERROR);
	status = import_tables(&import, argv);
	if (hwt_writer_close(import.writer, false) && status != STATUS_ERROR)
		status = command_fail(STATUS_ERROR);
	if (import.lock_fd >= 0)
		close(import.lock_fd);
	text_free(&import.path);
	text_free(&import.index);
	vec_free(&import.cpus);
	vec_free(&import.sources);
	vec_free(&import.origins);
	machine_release(&import.machine);
	return status;
}

static const struct option options[] = {
	{ "fetch", 0, NULL, "download this CPU's tables with git; needs no PATH", option_set_flag,
	  offsetof(struct import, fetch) },
	{ "from", 0, "URL", "fetch from this mirror of a vendor's repository, or of Linux's",
	  option_set_text, offsetof(struct import, from) },
	{ "system", 0, NULL, "import for all users, into the first of $XDG_DATA_DIRS",
	  option_set_flag, offsetof(struct import, system) },
	{ "list", 0, NULL, "show all the tables that are imported; needs no PATH", option_set_flag,
	  offsetof(struct import, list) },
	{ "replace", 0, NULL, "drop all that was imported before", option_set_flag,
	  offsetof(struct import, replace) },
	{ "verbose", 'v', NULL, "name each absent file and each skipped entry", option_set_flag,
	  offsetof(struct import, notes.verbose) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Tables", options, 0 },
	{ "Output", listing_output_options, offsetof(struct import, output) },
	{ "Machine", machine_option_table, offsetof(struct import, roots) },
	{ 0 },
};

const struct command import_command = {
	.syntax = { .command = "import", .groups = option_groups },
	.summary = "Add the event names and metrics of Intel's, Arm's or Linux's tables",
	.operands = "[PATH]...",
	.examples = "  hwtally import --fetch                      # what this CPU needs\n"
		    "  hwtally import --fetch --cpuid AuthenticAMD-25-11\n"
		    "  hwtally import linux-6.12.tar.xz            # AMD, Arm and Intel\n"
		    "  hwtally import perfmon neoverse-v3.json     # Intel's and Arm's own\n"
		    "  hwtally import --list\n",
	.run = run,
};
