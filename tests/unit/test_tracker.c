/* SPDX-License-Identifier: MIT */
/* The task table and its rows, on records that the test makes up. */
#include <string.h>

#include "count/backends/tracker.h"
#include "event_lists.h"

static struct count_context context;
static struct tracker tracker;
static struct text rows;

static void on_new_thread(void *data UNUSED, struct thread_entry *thread,
			  struct thread_entry *creator UNUSED)
{
	assert_true(tracker_add_thread(&tracker, thread));
}

/* The target is the program @name, or all programs. procfs is empty. */
static void begin(const char *name)
{
	context = (struct count_context){ .events = events_in(scratch_folder()),
					  .target = { .kind = TARGET_PROGRAMS, .inherit = true } };
	events_add(context.events, "faults");
	if (name)
		assert_ok(vec_push(&context.target.programs, name));
	assert_ok(plan_make(&context.plan, context.events, NULL));
	assert_ok(aggregator_init(&context.aggregator, 1,
				  HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID)));
	assert_ok(opener_init(&context.opener, context.events, &context.plan,
			      context.aggregator.infos, NULL));
	assert_ok(tracker_init(&tracker, &context, on_new_thread, NULL));
	tracker.tasks.procfs = scratch_folder();
	tracker.tasks.gets_exec_paths = true;
}

static int end(void **state UNUSED)
{
	tracker_release(&tracker);
	opener_release(&context.opener);
	aggregator_release(&context.aggregator);
	plan_release(&context.plan);
	target_release(&context.target);
	hwt_events_free(context.events);
	text_free(&rows);
	return 0;
}

static void visit(void *table, const struct task_event *event)
{
	task_table_update(table, event);
}

static void note(enum record_kind kind, pid_t pid, pid_t tid, pid_t creator, const char *name)
{
	const struct thread_entry *known = task_table_thread(&tracker.tasks, creator);
	const struct task_record record = { .kind = kind,
					    .pid = pid,
					    .tid = tid,
					    .creator = creator,
					    .creator_pid = known ? known->process->pid : creator,
					    .name = name };

	task_decoder_decode(&tracker.tasks.decoder, &record, visit, &tracker.tasks);
}

static void exec(pid_t pid, const char *path)
{
	char comm[COMM_SIZE] = { 0 };

	memccpy(comm, strrchr(path, '/') + 1, 0, sizeof(comm) - 1);
	note(RECORD_EXEC, pid, pid, 0, comm);
	note(RECORD_MAP, pid, pid, 0, path);
	note(RECORD_MAP, pid, pid, 0, "/lib/ld.so");
	task_table_finish_exec(&tracker.tasks, pid, path);
}

static void work(pid_t pid, pid_t tid, uint64_t faults)
{
	struct thread_entry *thread = task_table_find_or_add(&tracker.tasks, pid, tid);

	if (thread)
		thread->totals[0]->counters[0].count.raw += faults;
}

/* Each row as "comm=value", with a "+" if it has exited. */
static const char *frame(enum hwt_span span, const char *program)
{
	if (span == HWT_SPAN_INTERVAL)
		tracker_merge_exited(&tracker);
	assert_ok(tracker_finish_read(&tracker, shortage_mark(),
				      &(struct frame_request){ .span = span, .program = program }));
	context.aggregator.frame.span = span;
	assert_ok(aggregator_read(&context.aggregator, (struct caveat){ 0 }));
	text_truncate(&rows, 0);
	vec_for_each(row, &context.aggregator.frame.readings) {
		if (!reading_has_value(row))
			return row->reason;
		text_printf(&rows, "%s=%.0f%s ", labels_text(&row->labels, HWT_LABEL_COMM),
			    row->value, labels_have(&row->labels, HWT_LABEL_STATE) ? "+" : "");
	}
	return text_string(&rows);
}

TEST(names_that_differ_after_the_comm_stay_apart)
{
	begin("fifteen-letters-one");
	exec(10, "/bin/fifteen-letters-one");
	exec(11, "/bin/fifteen-letters-two");
	exec(12, "/bin/fifteen-letters");
	for (pid_t pid = 10; pid <= 12; pid++)
		work(pid, pid, (uint64_t)pid);
	assert_string_equal(frame(HWT_SPAN_TOTAL, NULL), "fifteen-letters=10 ");
}

TEST(a_full_comm_matches_no_longer_name)
{
	begin(NULL);
	exec(10, "/bin/fifteen-letters-one");
	assert_contains(frame(HWT_SPAN_TOTAL, "fifteen-letters"), "no process named");
	assert_string_equal(frame(HWT_SPAN_TOTAL, "/opt/fifteen-letters-one"),
			    "fifteen-letters=0 ");
}

TEST(a_long_name_that_is_known_only_by_its_comm_is_partial)
{
	begin("fifteen-letters-link");
	tracker.tasks.gets_exec_paths = false;
	note(RECORD_EXEC, 10, 10, 0, "fifteen-letters");
	note(RECORD_MAP, 10, 10, 0, "/bin/file");
	work(10, 10, 5);
	assert_string_equal(frame(HWT_SPAN_TOTAL, NULL), "fifteen-letters=5 ");
	assert_int_equal(context.aggregator.frame.readings.items[0].status, HWT_STATUS_PARTIAL);
}

TEST(a_count_that_may_straddle_an_exec_is_partial)
{
	begin("a");
	tracker.tasks.mixes_counts_at_exec = true;
	exec(10, "/a");
	assert_string_equal(frame(HWT_SPAN_TOTAL, NULL), "a=0 ");
	assert_int_equal(context.aggregator.frame.readings.items[0].status, HWT_STATUS_PARTIAL);
}

TEST(a_reused_id_is_a_new_process)
{
	begin("a");
	exec(10, "/a");
	work(10, 10, 1);
	note(RECORD_EXIT, 10, 10, 0, NULL);
	note(RECORD_FORK, 10, 10, 1, NULL);
	work(10, 10, 20);
	exec(10, "/a");
	work(10, 10, 300);
	assert_string_equal(frame(HWT_SPAN_TOTAL, NULL), "a=1+ a=300 ");
}

TEST(a_child_counts_until_it_becomes_another_program)
{
	begin("a");
	exec(10, "/a");
	note(RECORD_FORK, 11, 11, 10, NULL);
	work(11, 11, 5);
	exec(11, "/b");
	work(11, 11, 70);
	assert_string_equal(frame(HWT_SPAN_TOTAL, NULL), "a=0 a=5+ ");
}

TEST(a_thread_that_execs_keeps_its_counts_under_the_id_of_the_first)
{
	begin("a");
	exec(10, "/a");
	note(RECORD_FORK, 10, 11, 10, NULL);
	work(10, 11, 5);
	note(RECORD_EXIT, 10, 10, 0, NULL);
	exec(10, "/a");
	work(10, 10, 70);
	assert_string_equal(frame(HWT_SPAN_TOTAL, NULL), "a=0+ a=75 ");
}

TEST(an_exited_thread_is_in_one_more_interval_and_then_in_a_sum)
{
	begin("a");
	exec(10, "/a");
	note(RECORD_FORK, 10, 11, 10, NULL);
	note(RECORD_RENAME, 10, 11, 0, "worker");
	work(10, 11, 5);
	note(RECORD_EXIT, 10, 11, 0, NULL);
	assert_string_equal(frame(HWT_SPAN_INTERVAL, NULL), "a=0 worker=5+ ");
	assert_string_equal(frame(HWT_SPAN_INTERVAL, NULL), "a=0 ");
	assert_string_equal(frame(HWT_SPAN_TOTAL, NULL), "a=0 (exited)=5 ");
}

static uint64_t sum_of(enum hwt_span span)
{
	uint64_t sum = 0;

	frame(span, NULL);
	vec_for_each(row, &context.aggregator.frame.readings)
		sum += row->whole;
	return sum;
}

TEST(under_churn_nothing_is_lost_and_the_table_stays_small)
{
	uint64_t seed = 5;
	uint64_t done = 0;
	uint64_t shown = 0;

	begin("a");
	exec(1, "/a");
	for (int step = 0; step < 20000; step++) {
		const pid_t id = 2 + (pid_t)random_below(&seed, 30);
		const struct thread_entry *thread = task_table_thread(&tracker.tasks, id);
		const pid_t pid = id % 2 ? 1 : id;

		if (!thread || thread->has_exited)
			note(RECORD_FORK, pid, id, 1, NULL);
		work(pid, id, (uint64_t)id);
		done += (uint64_t)id;
		if (random_below(&seed, 2))
			note(RECORD_EXIT, pid, id, 0, NULL);
		if (step % 50 == 49)
			shown += sum_of(HWT_SPAN_INTERVAL);
		assert_in_range(context.aggregator.places.count, 1, 140);
	}
	assert_int_equal(shown, done);
	assert_int_equal(sum_of(HWT_SPAN_TOTAL), done);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(names_that_differ_after_the_comm_stay_apart, end),
		cmocka_unit_test_teardown(a_full_comm_matches_no_longer_name, end),
		cmocka_unit_test_teardown(a_long_name_that_is_known_only_by_its_comm_is_partial,
					  end),
		cmocka_unit_test_teardown(a_count_that_may_straddle_an_exec_is_partial, end),
		cmocka_unit_test_teardown(a_reused_id_is_a_new_process, end),
		cmocka_unit_test_teardown(a_child_counts_until_it_becomes_another_program, end),
		cmocka_unit_test_teardown(
			a_thread_that_execs_keeps_its_counts_under_the_id_of_the_first, end),
		cmocka_unit_test_teardown(
			an_exited_thread_is_in_one_more_interval_and_then_in_a_sum, end),
		cmocka_unit_test_teardown(under_churn_nothing_is_lost_and_the_table_stays_small,
					  end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
