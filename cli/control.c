/* SPDX-License-Identifier: MIT */
#include "control.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"
#include "base/number.h"
#include "format/path.h"
#include "process.h"

static const char verbs[][12] = {
	[CONTROL_ENABLE] = "enable", [CONTROL_DISABLE] = "disable", [CONTROL_PING] = "ping",
	[CONTROL_QUERY] = "query",   [CONTROL_STOP] = "stop",
};

/* Opened both ways, a FIFO neither waits for its peer nor ends when one closes it. */
static int open_fifo(const char *path, int access UNUSED, int *fd)
{
	struct path_target target;
	struct stat status;
	int err;

	if (stat(path, &status) ? errno == ENOENT : !S_ISFIFO(status.st_mode))
		return error_set(EINVAL, "--control: there is no FIFO '%s'; make it with mkfifo",
				 path);
	err = path_resolve(path, &target);
	if (err)
		return err;
	*fd = target.descriptor >= 0 ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC)
				     : path_open(&target, O_RDWR | O_NONBLOCK);
	if (*fd < 0)
		err = error_from_errno("--control: cannot open '%s'", path);
	else if (fstat(*fd, &status) || !S_ISFIFO(status.st_mode))
		err = error_set(EINVAL, "--control: '%s' is no longer a FIFO", path);
	close(target.directory);
	return err;
}

static int adopt_fd(const char *number, int access, int *fd)
{
	if (number_parse_int(number, 0, INT_MAX, fd))
		return error_set(EINVAL, "--control: expected a descriptor's number, not '%s'",
				 number);
	return process_check_fd("--control", *fd, access);
}

/* On a single FIFO we would read our own acknowledgements. */
static int check_ends_differ(const struct control *control)
{
	struct stat in;
	struct stat out;

	if (!fstat(control->fd, &in) && !fstat(control->ack_fd, &out) && S_ISFIFO(in.st_mode) &&
	    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
		return error_set(EINVAL, "--control: CTL and ACK are the same FIFO; make two");
	return 0;
}

static int open_ends(struct control *control, const char *ends,
		     int (*open_end)(const char *name, int access, int *fd))
{
	const char *comma = strchrnul(ends, ',');
	char *first = strndup(ends, (size_t)(comma - ends));
	int err = first ? open_end(first, O_RDONLY, &control->fd) : error_no_memory();

	free(first);
	if (err || !*comma)
		return err;
	err = open_end(comma + 1, O_WRONLY, &control->ack_fd);
	return err ? err : check_ends_differ(control);
}

int control_open(struct control *control, const char *channel)
{
	control->owns_fds = match_has_prefix(channel, "fifo:");
	if (control->owns_fds || match_has_prefix(channel, "fd:"))
		return open_ends(control, strchr(channel, ':') + 1,
				 control->owns_fds ? open_fifo : adopt_fd);
	return error_set(EINVAL, "--control: expected fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'",
			 channel);
}

int control_acknowledge(const struct control *control)
{
	/* perf sends the NUL too, and its clients read five bytes. */
	static const char ack[] = "ack\n";

	/* A FIFO that is full has no reader who waits for this. */
	if (control->ack_fd >= 0 && write(control->ack_fd, ack, sizeof(ack)) < 0 && errno != EAGAIN)
		return error_from_errno("--control: cannot acknowledge '%s'", control->line);
	return 0;
}

/* The verb that the line is, or -1. */
static int find_verb(struct control *control)
{
	control->line[control->length] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (!strcmp(control->line, verbs[i]))
			return (int)i;
	}
	return -1;
}

static int run_line(struct control *control, control_handler *handler, void *data)
{
	static const char query[] = "query ";
	const int verb = find_verb(control);
	const size_t length = control->length;
	const char *name = control->line + strlen(query);

	control->length = 0;
	if (!length)
		return 0;
	if (verb >= 0)
		return handler(data, (enum control_verb)verb, NULL);
	if (length == CONTROL_LONGEST_COMMAND || !match_has_prefix(control->line, query))
		return error_set(EINVAL,
				 "--control: '%.80s' is no command; send enable, disable, ping, "
				 "query [NAME] or stop",
				 control->line);
	name += strspn(name, " ");
	return handler(data, CONTROL_QUERY, *name ? name : NULL);
}

int control_serve(struct control *control, control_handler *handler, void *data)
{
	char bytes[PIPE_BUF];
	ssize_t count = read(control->fd, bytes, sizeof(bytes));
	int failure = 0;

	if (count < 0 && errno == EAGAIN)
		return 0;
	if (count <= 0) {
		control->fd = -1;
		return count ? error_from_errno("--control: cannot read a command") : 0;
	}

	for (ssize_t i = 0; i < count; i++) {
		bool ends_line = !bytes[i] || bytes[i] == '\n' || bytes[i] == '\r';
		int err = 0;

		if (!ends_line && control->length < CONTROL_LONGEST_COMMAND)
			control->line[control->length++] = bytes[i];
		/* perf also accepts a command that comes without its line end. */
		if (ends_line || (i == count - 1 && find_verb(control) >= 0))
			err = run_line(control, handler, data);
		if (err)
			failure = err;
	}
	return failure;
}

void control_close(struct control *control)
{
	if (control->owns_fds && control->fd >= 0)
		close(control->fd);
	if (control->owns_fds && control->ack_fd >= 0)
		close(control->ack_fd);
}
