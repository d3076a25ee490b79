/* SPDX-License-Identifier: MIT */
/* Where results go: a file is replaced whole or not at all, and the rest is written in place. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "format/destination.h"
#include "format/path.h"
#include "unit.h"
#include "written.h"

enum {
	NOBODY = 65534
};

/* Each test works in a directory of its own, with a file "f" that holds "old". */
static void enter_directory(void)
{
	char name[] = "XXXXXX";

	assert_ok(chdir(scratch_folder()));
	assert_non_null(mkdtemp(name));
	assert_ok(chdir(name));
	assert_ok(chmod(".", 0755));
	scratch_write(".", "f", "old");
}

static const char *drain(int fd)
{
	static char text[4096];
	ssize_t length = read(fd, text, sizeof(text) - 1);

	assert_in_range(length, 0, sizeof(text) - 1);
	text[length] = '\0';
	close(fd);
	return text;
}

static const char *contents(const char *path)
{
	return drain(open(path, O_RDONLY));
}

static size_t file_count(void)
{
	DIR *directory = opendir(".");
	size_t count = 0;

	while (directory && readdir(directory))
		count++;
	if (directory)
		closedir(directory);
	return count - 2;
}

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_ok(lstat(path, &status));
	return status;
}

static int put(const char *path, const char *text)
{
	struct destination destination;
	int result = destination_open(&destination, path, -1, false);

	if (!result)
		result = destination_write(&destination, text, strlen(text));
	destination_close(&destination);
	return result;
}

/* Root may write anywhere, so it tries as another user. */
static int put_as_user(const char *path, const char *text)
{
	bool is_root = geteuid() == 0;
	int result;

	if (is_root)
		assert_ok(seteuid(NOBODY));
	result = put(path, text);
	if (is_root)
		assert_ok(seteuid(0));
	return result;
}

static void need_root(void)
{
	if (geteuid() != 0) {
		print_message("skipped: only root can make another user's files\n");
		skip();
	}
}

TEST(a_file_is_untouched_until_it_is_replaced)
{
	struct destination destination;
	ino_t old;

	enter_directory();
	assert_ok(chmod("f", 0640));
	old = status_of("f").st_ino;
	assert_ok(destination_open(&destination, "new", -1, true));
	assert_ok(destination_close(&destination));
	assert_ok(destination_open(&destination, "f", -1, false));
	assert_string_equal(contents("f"), "old");
	assert_int_equal(file_count(), 1);

	assert_ok(destination_write(&destination, "a", 1));
	assert_ok(destination_write(&destination, "b", 1));
	assert_int_equal(fcntl(destination.fd, F_GETFD), FD_CLOEXEC);
	assert_string_equal(contents("f"), "ab");
	assert_ok(destination_close(&destination));
	assert_int_not_equal(status_of("f").st_ino, old);
	assert_int_equal(status_of("f").st_mode & ALLPERMS, 0640);
	assert_int_equal(file_count(), 1);
}

TEST(a_failed_write_loses_nothing)
{
	struct rlimit former;
	int result;

	enter_directory();
	assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
	assert_ok(getrlimit(RLIMIT_FSIZE, &former));
	assert_ok(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4, former.rlim_max }));
	result = put("f", "more than fits");
	assert_ok(setrlimit(RLIMIT_FSIZE, &former));
	assert_int_equal(result, -EFBIG);
	assert_string_equal(contents("f"), "old");
	assert_int_equal(file_count(), 1);
}

TEST(bad_places_are_refused_at_once)
{
	static const struct {
		const char *path;
		int code;
		const char *message;
	} cases[] = {
		{ "", EINVAL, "empty" },
		{ "no/f", ENOENT, "no/f: No such file or directory; create its directory" },
		{ ".", EISDIR, "name a file" },
		{ "./", EISDIR, "name a file" },
		{ "f/g", ENOTDIR, "f/g" },
		{ "loop", ELOOP, "loop" },
		{ "a%", EINVAL, "%h (host)" },
		{ "a%z", EINVAL, "%h (host)" },
		{ "/dev/fd/99999", EBADF, "open it for writing" },
	};

	enter_directory();
	assert_ok(symlink("loop", "loop"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct destination destination;

		assert_int_equal(destination_open(&destination, cases[i].path, -1, false),
				 -cases[i].code);
		assert_contains(error_message(), cases[i].message);
		assert_ok(destination_close(&destination));
	}
}

TEST(the_target_of_a_link_is_replaced)
{
	enter_directory();
	assert_ok(mkdir("d", 0755));
	assert_ok(symlink("d", "directory"));
	assert_ok(symlink("../f", "d/link"));
	assert_ok(symlink("made", "dangling"));
	assert_ok(put("directory/link", "new"));
	assert_ok(put("dangling", "too"));
	assert_true(S_ISLNK(status_of("d/link").st_mode));
	assert_string_equal(contents("f"), "new");
	assert_string_equal(contents("made"), "too");
}

TEST(another_users_link_in_a_sticky_directory_is_not_followed)
{
	need_root();
	enter_directory();
	assert_ok(chmod(".", 01777));
	assert_ok(symlink("f", "link"));
	assert_ok(symlink(".", "directory"));
	assert_ok(lchown("link", NOBODY, NOBODY));
	assert_ok(lchown("directory", NOBODY, NOBODY));
	assert_int_equal(put("link", "new"), -EACCES);
	assert_int_equal(put("directory/f", "new"), -EACCES);
	assert_contains(error_message(), "another user's symbolic link");
	assert_string_equal(contents("f"), "old");
}

TEST(a_file_keeps_its_owner)
{
	need_root();
	enter_directory();
	assert_ok(chmod(".", 0777));
	assert_ok(chmod("f", 0666));
	assert_ok(put_as_user("f", "a"));
	assert_int_equal(status_of("f").st_uid, 0);
	assert_string_equal(contents("f"), "a");

	assert_ok(chown("f", NOBODY, NOBODY));
	assert_ok(put("f", "b"));
	assert_int_equal(status_of("f").st_uid, NOBODY);
	assert_int_equal(status_of("f").st_gid, NOBODY);
	assert_int_equal(file_count(), 1);
}

TEST(the_files_own_permission_decides)
{
	enter_directory();
	assert_ok(chmod(".", 0777));
	assert_ok(chmod("f", 0444));
	assert_int_equal(put_as_user("f", "a"), -EACCES);

	assert_ok(chmod(".", 0555));
	assert_ok(chmod("f", 0666));
	assert_int_equal(put_as_user("g", "a"), -EACCES);
	assert_ok(put_as_user("f", "a"));
	assert_string_equal(contents("f"), "a");
	assert_ok(chmod(".", 0755));
}

TEST(a_directory_may_be_made_anew_meanwhile)
{
	struct destination destination;

	enter_directory();
	assert_ok(mkdir("d", 0755));
	assert_ok(destination_open(&destination, "d/f", -1, false));
	assert_ok(rmdir("d"));
	assert_ok(mkdir("d", 0755));
	assert_ok(destination_write(&destination, "a", 1));
	assert_ok(destination_close(&destination));
	assert_string_equal(contents("d/f"), "a");
}

TEST(fifos_and_descriptors_are_written_in_place)
{
	char path[32];
	int fd;

	enter_directory();
	assert_ok(mkfifo("fifo", 0600));
	fd = open("fifo", O_RDONLY | O_NONBLOCK);
	assert_ok(put("fifo", "a"));
	assert_string_equal(drain(fd), "a");

	fd = open("f", O_WRONLY | O_APPEND);
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	assert_ok(symlink(path, "link"));
	assert_ok(put(path, "a"));
	assert_ok(put("link", "b"));
	assert_ok(close(fd));
	assert_string_equal(contents("f"), "oldab");
}

TEST(a_closed_pipe_is_one_error)
{
	struct destination destination;
	int ends[2];

	assert_true(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
	assert_ok(pipe(ends));
	close(ends[0]);
	assert_ok(destination_open(&destination, NULL, ends[1], false));
	assert_int_equal(destination_write(&destination, "a", 1), -EPIPE);
	assert_contains(error_message(), "its reader has gone");
	assert_ok(destination_close(&destination));
	assert_ok(close(ends[1]));
}

TEST(short_writes_are_completed)
{
	static char bytes[1 << 20];
	struct destination destination;
	int status = -1;
	int ends[2];
	pid_t reader;

	assert_ok(pipe(ends));
	assert_ok(fcntl(ends[1], F_SETFL, O_NONBLOCK));
	reader = fork();
	if (reader == 0) {
		size_t total = 0;

		close(ends[1]);
		for (ssize_t length; (length = read(ends[0], bytes, 1000)) > 0;)
			total += (size_t)length;
		_exit(total != sizeof(bytes));
	}
	close(ends[0]);
	assert_ok(destination_open(&destination, NULL, ends[1], false));
	assert_ok(destination_write(&destination, bytes, sizeof(bytes)));
	assert_ok(destination_close(&destination));
	close(ends[1]);
	assert_int_equal(waitpid(reader, &status, 0), reader);
	assert_int_equal(status, 0);
}

TEST(patterns_name_host_pid_and_rank)
{
	struct text path = { 0 };
	char host[128] = "";
	char wanted[256];

	setenv("OMPI_COMM_WORLD_RANK", "12", 1);
	assert_ok(gethostname(host, sizeof(host)));
	snprintf(wanted, sizeof(wanted), "%s.%d.12.%%h", host, getpid());
	assert_ok(path_expand(&path, "%h.%p.%r.%%h"));
	assert_string_equal(text_string(&path), wanted);
	text_free(&path);
}

static const char *saved(const char *format, bool append)
{
	struct hwt_writer_options options = { .size = sizeof(options),
					      .format = format,
					      .path = "out",
					      .flags = append ? HWT_WRITER_APPEND : 0,
					      .meta = &sample_meta };
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer *writer = NULL;

	assert_ok(hwt_writer_open(&options, &writer));
	assert_ok(hwt_writer_begin(writer, NULL));
	assert_ok(hwt_writer_write(writer, &frame));
	assert_ok(hwt_writer_close(writer, 0));
	return contents("out");
}

TEST(headings_of_files)
{
	enter_directory();
	setenv("TZ", "UTC0", 1);
	assert_memory_equal(saved("csv", true), "record,", 7);
	assert_null(strstr(saved("csv", true) + 1, "record,"));
	assert_contains(contents("out"), ",\nreading,");
	assert_string_equal(saved("perf-csv", false),
			    "# started on Mon Jan  5 10:00:00 2026\n\n7,,cs,400000000,100.00,,\n");
	assert_contains(saved("table", false), "10:00:00 2026\n\nCounts for");
	assert_int_equal(saved("perf-json", false)[0], '{');
}

TEST(rows_appended_to_an_older_csv_keep_to_its_header)
{
	char old[512];
	const char *row;

	enter_directory();
	snprintf(old, sizeof(old), "%s", saved("csv", false));
	memcpy(strstr(old, ",run,kind"), "\n", 2);
	scratch_write(".", "out", old);
	row = saved("csv", true) + strlen(old);
	assert_string_equal(
		row, "reading,0.500000000,0.500000000,,,0,cs,7,,ok,,,7,400000000,400000000,14"
		     ",,,,,,,,,,,,,,,,,,,,,,,,,\n");
}

TEST(an_atomic_writer_replaces_its_file_only_at_its_owners_close)
{
	const struct hwt_writer_options options = {
		.size = sizeof(options), .format = "csv", .path = "f", .flags = HWT_WRITER_ATOMIC
	};
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer *writer;
	int status;
	pid_t child;

	enter_directory();
	scratch_write(".", "f", "old");
	for (int abandon = 1; abandon >= 0; abandon--) {
		assert_ok(hwt_writer_open(&options, &writer));
		/* More than its buffer holds. */
		for (int i = 0; i < 5000; i++)
			assert_ok(hwt_writer_write(writer, &frame));
		child = fork();
		if (!child)
			_exit(-hwt_writer_close(writer, 0));
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_int_equal(status, 0);
		assert_string_equal(contents("f"), "old");
		assert_ok(hwt_writer_close(writer, abandon));
	}
	assert_true(status_of("f").st_size > 500000);
}

TEST(a_rotated_stream_gets_its_heading_again)
{
	struct hwt_writer_options options = {
		.size = sizeof(options), .format = "csv", .path = "f", .flags = HWT_WRITER_STREAM
	};
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer *writer = NULL;

	enter_directory();
	assert_ok(hwt_writer_open(&options, &writer));
	assert_ok(hwt_writer_begin(writer, NULL));
	assert_ok(hwt_writer_reopen(writer));
	assert_ok(hwt_writer_write(writer, &frame));
	assert_ok(rename("f", "f.1"));
	assert_ok(hwt_writer_reopen(writer));
	assert_ok(hwt_writer_write(writer, &frame));
	assert_ok(hwt_writer_close(writer, 0));
	assert_contains(contents("f"), "record,time,");
	assert_int_equal(status_of("f").st_size, status_of("f.1").st_size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_untouched_until_it_is_replaced),
		cmocka_unit_test(a_failed_write_loses_nothing),
		cmocka_unit_test(bad_places_are_refused_at_once),
		cmocka_unit_test(the_target_of_a_link_is_replaced),
		cmocka_unit_test(another_users_link_in_a_sticky_directory_is_not_followed),
		cmocka_unit_test(a_file_keeps_its_owner),
		cmocka_unit_test(the_files_own_permission_decides),
		cmocka_unit_test(a_directory_may_be_made_anew_meanwhile),
		cmocka_unit_test(fifos_and_descriptors_are_written_in_place),
		cmocka_unit_test(a_closed_pipe_is_one_error),
		cmocka_unit_test(short_writes_are_completed),
		cmocka_unit_test(patterns_name_host_pid_and_rank),
		cmocka_unit_test(headings_of_files),
		cmocka_unit_test(rows_appended_to_an_older_csv_keep_to_its_header),
		cmocka_unit_test(an_atomic_writer_replaces_its_file_only_at_its_owners_close),
		cmocka_unit_test(a_rotated_stream_gets_its_heading_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
