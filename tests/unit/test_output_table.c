/* SPDX-License-Identifier: MIT */
/* The table for people. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "unit.h"
#include "written.h"

static const struct hwt_writer_options table = { .format = "table" };

static size_t widest_line(const char *text)
{
	size_t widest = 0;

	for (; *text; text += strcspn(text, "\n") + 1)
		if (strcspn(text, "\n") > widest)
			widest = strcspn(text, "\n");
	return widest;
}

TEST(every_status_is_marked_and_each_reason_printed_once)
{
	static const char no_pmu[] = "this virtual machine has no hardware PMU; ask its owner to "
				     "pass the counters through";
	struct hwt_reading readings[] = {
		sample_clock(),
		sample_count("faults", 1234567),
		sample_count("a", 10),
		sample_count("b", 100),
		sample_count("c", 1000),
		sample_count("d", 0),
		sample_missing("e", HWT_STATUS_NOT_COUNTED, "never ran"),
		sample_missing("f", HWT_STATUS_UNSUPPORTED, no_pmu),
		sample_missing("g", HWT_STATUS_DENIED, no_pmu),
		sample_missing("h", HWT_STATUS_GONE, "never ran"),
	};
	struct hwt_frame frame = FRAME_OF(readings);

	labels_set_text(&readings[1].labels, HWT_LABEL_LEVEL, "user");
	for (unsigned int i = HWT_STATUS_SCALED; i <= HWT_STATUS_CONTENDED; i++)
		readings[1 + i].status = (enum hwt_status)i;
	readings[2].count.running_ns--;
	frame.has_cpu_times = true;
	frame.user.ns = 12300000000;
	remarks_add(&frame.remarks, "processes_left", "a child still runs");
	assert_string_equal(
		written(table, &frame),
		"\nCounts for 'make -j8':\n\n"
		"It used 400 ms of CPU time in 500 ms, and so kept 0.80 CPUs busy.\n"
		"Of the 10 events, 4 have no value, 1 is partial and 3 are estimates.\n\n"
		"        400.00 msec  task-clock  0.800 CPUs utilized\n"
		"     1,234,567       faults                           user\n"
		"            10       a                                scaled 99%\n"
		"           100       b                                estimated\n"
		"         1,000       c                                partial\n"
		"             0       d                                contended\n"
		"   not counted       e                                [1]\n"
		"   unsupported       f                                [2]\n"
		"        denied       g                                [2]\n"
		"          gone       h                                [1]\n\n"
		"      0.500000 seconds elapsed\n"
		"     12.300000 seconds user\n"
		"      0.000000 seconds sys\n\n"
		"[1] never ran\n"
		"[2] this virtual machine has no hardware PMU; ask its owner to pass the counters\n"
		"    through\n"
		"Note: a child still runs\n\n");
	assert_contains(
		written((struct hwt_writer_options){ .flags = HWT_WRITER_PLAIN_DIGITS }, &frame),
		" 1234567 ");
}

TEST(a_stream_prints_a_reason_when_it_first_appears)
{
	struct hwt_reading readings[] = { sample_missing("cs", HWT_STATUS_DENIED, "why") };
	struct hwt_writer *writer =
		written_open((struct hwt_writer_options){ .flags = HWT_WRITER_STREAM });
	struct hwt_frame frame = FRAME_OF(readings);

	frame.span = HWT_SPAN_INTERVAL;
	assert_ok(hwt_writer_write(writer, &frame));
	frame.time_ns *= 2;
	assert_ok(hwt_writer_write(writer, &frame));
	frame.span = HWT_SPAN_TOTAL;
	assert_ok(hwt_writer_write(writer, &frame));
	assert_string_equal(written_close(writer), "Counts for 'make -j8':\n\n"
						   "    time           value  event\n"
						   "   0.500          denied  cs              [1]\n"
						   "[1] why\n"
						   "   1.000          denied  cs              [1]\n"
						   "\nTotals for 'make -j8':\n\n"
						   "No event has a value.\n\n"
						   "        denied  cs  [1]\n\n"
						   "      0.500000 seconds elapsed\n\n");
}

TEST(each_total_outside_a_stream_stands_alone)
{
	struct hwt_reading readings[] = { sample_missing("cs", HWT_STATUS_DENIED, "why") };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer *writer = written_open(table);
	const char *text;

	assert_ok(hwt_writer_write(writer, &frame));
	assert_ok(hwt_writer_write(writer, &frame));
	text = written_close(writer);
	assert_contains(text + strlen(text) / 2, "[1] why\n");
}

TEST(labels_show)
{
	struct hwt_reading readings[] = { sample_count("cs", 7), sample_count("cs", 8) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.split = HWT_BY(HWT_LABEL_PACKAGE);
	readings[0].cpus = 4;
	labels_set_number(&readings[0].labels, HWT_LABEL_PACKAGE, 1);
	labels_set_text(&readings[0].labels, HWT_LABEL_PMU, "imc_0");
	labels_set_text(&readings[0].labels, HWT_LABEL_CGROUP, "web");
	assert_contains(written(table, &frame), "S1 (4 CPUs)               7  cs [imc_0]  web\n");
}

TEST(repeated_and_scaled_runs_fit_80_columns)
{
	struct hwt_reading readings[] = { sample_clock(), sample_count("context-switches", 12),
					  sample_count("branch-misses", 12345678901) };
	struct hwt_frame frame = FRAME_OF(readings);
	const char *text;

	frame.runs = readings[2].runs = 4;
	frame.elapsed.stddev_ns = 1e7;
	readings[2].stddev = readings[2].value / 4;
	readings[2].status = HWT_STATUS_SCALED;
	readings[2].reason = "multiplexed";
	readings[2].count.running_ns /= 2;
	readings[2].derived = (struct derived){ "of all branches", 1.234, true };
	text = written(table, &frame);
	assert_contains(text, "(mean of 4 runs)");
	assert_contains(text, "+-12.50% 1.23% of all branches");
	assert_contains(text, "scaled 50% [1]\n");
	assert_contains(text, "seconds elapsed  +-1.00%\n");
	assert_in_range(widest_line(text), 1, 80);
}

TEST(a_listing_wraps_its_last_column)
{
	static const struct listing_column columns[] = {
		{ "name", "NAME" }, { "n", "N" },	  { "unused", "UNUSED" },
		{ "ok", "OK" },	    { "about", "ABOUT" },
	};
	struct listing listing = { .record = "event", .columns = columns, .column_count = 5 };
	struct field row[] = {
		field_text("cs"), field_whole(1234), field_absent(), field_boolean(true),
		field_text("Times that a task gave up its CPU, or had it taken away by the "
			   "scheduler\nrun this")
	};
	struct hwt_writer *writer = written_open(table);

	assert_ok(listing_add(&listing, row));
	row[1] = field_number(0.5);
	row[4] = field_absent();
	assert_ok(listing_add(&listing, row));
	assert_ok(writer_listing(writer, &listing));
	listing_free(&listing);
	assert_string_equal(
		written_close(writer),
		"NAME      N  OK   ABOUT\n"
		"cs    1,234  yes  Times that a task gave up its CPU, or had it taken away by the\n"
		"                  scheduler\n"
		"                  run this\n"
		"cs      0.5  yes\n");
}

/* What a terminal of 40 columns is sent, up to the end of a footnote that ends in "!". */
static const char *shown_on_terminal(void)
{
	static char text[1024];
	struct hwt_reading readings[] = { sample_missing(
		"cs", HWT_STATUS_DENIED, "a reason that is too long for forty columns!") };
	struct hwt_frame frame = FRAME_OF(readings);
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	struct hwt_writer_options options = table;
	struct hwt_writer *writer = NULL;

	if (master < 0 || unlockpt(master)) {
		print_message("skipped: there are no pseudo-terminals here\n");
		skip();
	}
	assert_ok(ioctl(master, TIOCSWINSZ, &(struct winsize){ .ws_col = 40 }));
	options.size = sizeof(options);
	options.path = ptsname(master);
	assert_ok(hwt_writer_open(&options, &writer));
	assert_ok(hwt_writer_write(writer, &frame));
	memset(text, 0, sizeof(text));
	while (!strchr(text, '!'))
		assert_true(read(master, text + strlen(text), sizeof(text) - 1 - strlen(text)) > 0);
	assert_ok(hwt_writer_close(writer, 0));
	close(master);
	return text;
}

TEST(a_terminal_gives_width_and_colour)
{
	setenv("TERM", "xterm", 1);
	unsetenv("NO_COLOR");
	assert_contains(shown_on_terminal(), "\033[33mdenied\033[0m");
	assert_contains(shown_on_terminal(), "for forty\r\n    columns!");
	setenv("NO_COLOR", "1", 1);
	assert_null(strchr(shown_on_terminal(), '\033'));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_status_is_marked_and_each_reason_printed_once),
		cmocka_unit_test(a_stream_prints_a_reason_when_it_first_appears),
		cmocka_unit_test(each_total_outside_a_stream_stands_alone),
		cmocka_unit_test(labels_show),
		cmocka_unit_test(repeated_and_scaled_runs_fit_80_columns),
		cmocka_unit_test(a_listing_wraps_its_last_column),
		cmocka_unit_test(a_terminal_gives_width_and_colour),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
