/* SPDX-License-Identifier: MIT */
/* Reading files and folders of the kind that sysfs and procfs hold. */
#include "unit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/files.h"

TEST(a_file_is_trimmed_and_cut_to_fit)
{
	const char *root = scratch_folder();
	char buffer[8];

	scratch_write(root, "short", " a b \t\n");
	scratch_write(root, "long", "0123456789\n");
	scratch_write(root, "blank", "\n");
	assert_ok(file_read(buffer, sizeof(buffer), "%s/short", root));
	assert_string_equal(buffer, " a b");
	assert_ok(file_read(buffer, sizeof(buffer), "%s/blank", root));
	assert_string_equal(buffer, "");
	assert_ok(file_read(buffer, sizeof(buffer), "%s/long", root));
	assert_string_equal(buffer, "0123456");
}

TEST(a_failure_gives_its_errno_and_no_stale_text)
{
	const char *root = scratch_folder();
	char buffer[8] = "stale";

	assert_int_equal(file_read(buffer, sizeof(buffer), "%s/absent", root), -ENOENT);
	assert_string_equal(buffer, "");
	assert_int_equal(file_read(buffer, sizeof(buffer), "%s", root), -EISDIR);
	assert_int_equal(file_open("%s/%9000d", root, 1), -ENAMETOOLONG);
	assert_true(file_exists("%s", root));
	assert_false(file_exists("%s/absent", root));
}

TEST(a_number_is_the_whole_file)
{
	const char *root = scratch_folder();
	int value;

	scratch_write(root, "good", "-1\n");
	scratch_write(root, "wide", "2147483648\n");
	scratch_write(root, "two", "1 2\n");
	scratch_write(root, "empty", "");
	assert_ok(file_read_int(&value, "%s/good", root));
	assert_int_equal(file_read_int(&value, "%s/wide", root), -ERANGE);
	assert_int_equal(file_read_int(&value, "%s/two", root), -EINVAL);
	assert_int_equal(file_read_int(&value, "%s/empty", root), -EINVAL);
	assert_int_equal(value, -1);
}

TEST(a_long_file_is_read_whole_and_an_endless_one_refused)
{
	const char *root = scratch_folder();
	struct text contents = { 0 };

	text_printf(&contents, "%20000d\n", 7);
	scratch_write(root, "long", text_string(&contents));
	assert_ok(file_read_all(&contents, "%s/long", root));
	assert_int_equal(contents.length, 20000);
	assert_string_equal(text_string(&contents) + 19998, " 7");
	assert_int_equal(file_read_all(&contents, "%s", root), -EISDIR);
	assert_int_equal(file_read_all(&contents, "/dev/zero"), -EFBIG);
	text_free(&contents);
}

TEST(a_fifo_does_not_block_and_no_child_inherits_a_file)
{
	struct text path = { 0 };
	int fd;

	text_printf(&path, "%s/fifo", scratch_folder());
	assert_ok(mkfifo(text_string(&path), 0600));
	fd = file_open("%s", text_string(&path));
	assert_ok(fd);
	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	close(fd);
	text_free(&path);
}

static const char *folder_of_cpus(void)
{
	static const char *const names[] = { "cpu10", "cpufreq", "cpu2", ".cpu3", "cpu0", "node1" };
	const char *root = scratch_folder();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		scratch_write(root, names[i], "");
	return root;
}

TEST(names_are_listed_in_natural_order)
{
	static const char *const wanted[] = { "cpu0", "cpu2", "cpu10", "cpufreq", "node1" };
	const char *root = folder_of_cpus();
	struct arena arena = { 0 };
	string_vec names = { 0 };

	assert_ok(directory_list(&arena, &names, "%s", root));
	assert_int_equal(directory_list(&arena, &names, "%s/cpu0", root), -ENOTDIR);
	assert_int_equal(names.count, ARRAY_SIZE(wanted));
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		assert_string_equal(names.items[i], wanted[i]);
	vec_free(&names);
	arena_free(&arena);
}

TEST(numbered_entries_are_picked_by_their_prefix)
{
	static const int wanted[] = { 0, 2, 10 };
	const char *root = folder_of_cpus();
	int_vec numbers = { 0 };

	assert_ok(directory_list_numbers(&numbers, "cpu", "%s", root));
	assert_int_equal(directory_list_numbers(&numbers, "cpu", "%s/absent", root), -ENOENT);
	assert_int_equal(numbers.count, ARRAY_SIZE(wanted));
	assert_memory_equal(numbers.items, wanted, sizeof(wanted));
	vec_free(&numbers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_trimmed_and_cut_to_fit),
		cmocka_unit_test(a_failure_gives_its_errno_and_no_stale_text),
		cmocka_unit_test(a_number_is_the_whole_file),
		cmocka_unit_test(a_long_file_is_read_whole_and_an_endless_one_refused),
		cmocka_unit_test(a_fifo_does_not_block_and_no_child_inherits_a_file),
		cmocka_unit_test(names_are_listed_in_natural_order),
		cmocka_unit_test(numbered_entries_are_picked_by_their_prefix),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
