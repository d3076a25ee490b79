/* SPDX-License-Identifier: MIT */
/* What the decoder concludes from records that the test makes up. */
#include "task/decoder.h"
#include "unit.h"

struct tagged_task {
	struct task_state state;
	int tag;
};

static struct task_decoder decoder;

static struct tagged_task *task(pid_t tid)
{
	return idmap_find(&decoder.tasks, tid);
}

/* Thread 10 of process 10 is known, with the tag 7. */
static int begin(void **state UNUSED)
{
	task_decoder_init(&decoder, sizeof(struct tagged_task));
	decoder.follows_children = true;
	assert_non_null(task_decoder_add(&decoder, 10, 10));
	task(10)->tag = 7;
	return 0;
}

static int end(void **state UNUSED)
{
	task_decoder_release(&decoder);
	return 0;
}

static void keep(void *copy, const struct task_event *event)
{
	*(struct task_event *)copy = *event;
}

static struct task_event decode(enum record_kind kind, pid_t tid, int cpu)
{
	const struct task_record record = {
		.kind = kind, .pid = 10, .tid = tid, .cpu = cpu, .creator = 10
	};
	struct task_event event;

	task_decoder_decode(&decoder, &record, keep, &event);
	event.record = NULL;
	return event;
}

TEST(a_task_lives_from_its_fork_to_its_exit_with_the_data_of_its_creator)
{
	assert_true(decode(RECORD_FORK, 11, 0).is_new);
	assert_false(decode(RECORD_FORK, 11, 0).is_new);
	assert_int_equal(task(11)->tag, 7);
	assert_false(decode(RECORD_EXIT, 11, 0).dropped_events);
	assert_null(task(11));

	decoder.follows_children = false;
	assert_null(decode(RECORD_FORK, 12, 0).task);
}

TEST(a_thread_that_execs_takes_the_tid_of_its_leader)
{
	decode(RECORD_FORK, 11, 0);
	task(11)->tag = 8;
	decode(RECORD_EXIT, 10, 0);
	assert_int_equal(decode(RECORD_EXEC, 10, 0).former_tid, 11);
	assert_null(task(11));
	assert_int_equal(task(10)->tag, 8);
	assert_int_equal(decode(RECORD_EXEC, 10, 0).former_tid, 0);
}

TEST(an_exit_between_an_exec_and_its_first_mmap_means_dropped_events)
{
	decode(RECORD_EXEC, 10, 0);
	assert_true(decode(RECORD_EXIT, 10, 0).dropped_events);

	decode(RECORD_EXEC, 10, 0);
	decode(RECORD_MAP, 10, 0);
	assert_false(decode(RECORD_EXIT, 10, 0).dropped_events);

	decode(RECORD_EXEC, 10, 0);
	decode(RECORD_LOST, 0, 0);
	assert_false(decode(RECORD_EXIT, 10, 0).dropped_events);
}

TEST(a_switch_to_another_cpu_is_one_migration_even_if_it_is_recorded_twice)
{
	assert_int_equal(decode(RECORD_SWITCH_IN, 10, 2).migrated_from, -1);
	assert_false(decode(RECORD_SWITCH_OUT, 10, 2).is_duplicate);
	assert_true(decode(RECORD_SWITCH_OUT, 10, 2).is_duplicate);
	assert_int_equal(decode(RECORD_SWITCH_IN, 10, 3).migrated_from, 2);
	assert_int_equal(decode(RECORD_SWITCH_IN, 10, 3).migrated_from, -1);
	assert_true(decode(RECORD_SWITCH_IN, 10, 3).is_duplicate);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_task_lives_from_its_fork_to_its_exit_with_the_data_of_its_creator, begin,
			end),
		cmocka_unit_test_setup_teardown(a_thread_that_execs_takes_the_tid_of_its_leader,
						begin, end),
		cmocka_unit_test_setup_teardown(
			an_exit_between_an_exec_and_its_first_mmap_means_dropped_events, begin,
			end),
		cmocka_unit_test_setup_teardown(
			a_switch_to_another_cpu_is_one_migration_even_if_it_is_recorded_twice,
			begin, end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
