/* SPDX-License-Identifier: MIT */
#include "commands/import/store.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "format/destination.h"
#include "format/path.h"

enum {
	PRIVATE_FOLDER_MODE = 0700, /* as the XDG specification asks */
	OWN_FOLDER_MODE = 0777,
};

int store_locate(struct store *store)
{
	int err;

	*store = (struct store){ .folder = -1 };
	err = index_folder(&store->path);
	text_add(&store->path, "/" INDEX_FILE_NAME);
	return err ?: text_check(&store->path);
}

/* Only the last folder is open to others, for tables that a whole machine shares. */
static int make_folder(char *path)
{
	char *last = strrchr(path, '/');

	if (last && last != path) {
		int parent;

		*last = '\0';
		parent = path_make_folder(path, PRIVATE_FOLDER_MODE);
		*last = '/';
		if (parent < 0)
			return parent;
		close(parent);
	}
	return path_make_folder(path, OWN_FOLDER_MODE);
}

/* Makes each folder on the way to @path, and opens the last. */
static int open_folder_of(char *path)
{
	char *last = strrchr(path, '/');
	int folder;
	int fd;

	*last = '\0';
	folder = make_folder(path);
	fd = folder;
	if (folder >= 0) {
		/* Without the right to rename, the index would be overwritten in place. */
		if (faccessat(folder, ".", W_OK, AT_EACCESS) ||
		    (fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
			fd = -errno;
		close(folder);
	}
	if (fd == -PATH_PLANTED)
		fd = path_error(path, PATH_PLANTED);
	else if (fd < 0)
		fd = error_set(-fd,
			       "cannot write in '%s': %s; set XDG_DATA_HOME to a folder of yours",
			       path, error_text(-fd));
	*last = '/';
	return fd;
}

int store_lock(struct store *store)
{
	int fd = open_folder_of(store->path.bytes);

	if (fd < 0)
		return fd;
	store->folder = fd;
	/* Some network file systems have no such lock. The rename still keeps the index whole. */
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		command_say("waiting for another import to end");
		flock(fd, LOCK_EX);
	}
	return 0;
}

static void keep_unless_replaced(const struct index_part *part, const string_vec *folders,
				 struct text *index)
{
	struct index_fields head;
	bool is_damaged = index_read_fields(part, part->head, &head) || index_check_part(part);
	const char *origin = INDEX_FIELD(&head, HEAD_FOLDER);

	vec_for_each(folder, folders) {
		if (origin && !strcmp(*folder, origin))
			return;
	}
	if (is_damaged)
		command_say("the former index was damaged, and its tables from '%s' are dropped; "
			    "import them again",
			    origin ?: "another folder");
	else
		text_add_bytes(index, part->file->bytes + part->start, part->size);
}

int store_keep_others(const struct store *store, const string_vec *folders, struct text *index)
{
	struct index_file file = { .path = text_string(&store->path) };
	struct index_part part = { 0 };
	int err = index_open(&file);

	if (!err) {
		while ((err = index_next_part(&file, &part)) > 0)
			keep_unless_replaced(&part, folders, index);
	}
	index_close(&file);
	if (err == -EBADMSG)
		command_say("the former index was damaged; import again any folder that 'hwtally "
			    "import --list' now lacks");
	return err == -ENOENT || err == -EBADMSG ? 0 : err;
}

int store_write(const struct store *store, const struct text *index)
{
	struct destination destination;
	struct text pattern = { 0 };
	int err;

	for (const char *at = text_string(&store->path); *at; at++)
		text_add_repeated(&pattern, *at, *at == '%' ? 2 : 1);
	signal(SIGXFSZ, SIG_IGN);
	err = text_check(&pattern);
	if (!err) {
		err = destination_open(&destination, text_string(&pattern), -1, false)
			      ?: destination_write(&destination, index->bytes, index->length);
		err = destination_close(&destination) ?: err;
	}
	text_free(&pattern);
	return err;
}

void store_close(struct store *store)
{
	if (store->folder >= 0)
		close(store->folder);
	text_free(&store->path);
}
