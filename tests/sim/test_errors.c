/* SPDX-License-Identifier: MIT */
/* Whatever the kernel refuses, and whenever, no number is wrong and nothing is left open. */
#include <errno.h>
#include <linux/perf_event.h>

#include "tally.h"

static const struct {
	int code;
	enum hwt_status status;
	const char *why;
} refusals[] = {
	{ EACCES, HWT_STATUS_DENIED, "security module" },
	{ EPERM, HWT_STATUS_DENIED, "" },
	{ ENOSYS, HWT_STATUS_UNSUPPORTED, "not implemented" },
	{ ENOENT, HWT_STATUS_UNSUPPORTED, "no such event" },
	{ EINVAL, HWT_STATUS_UNSUPPORTED, "does not accept" },
	{ ENODEV, HWT_STATUS_UNSUPPORTED, "lacks a feature" },
	{ ENOSPC, HWT_STATUS_NOT_COUNTED, "no counter left" },
	{ E2BIG, HWT_STATUS_UNSUPPORTED, "too old" },
	{ EBADF, HWT_STATUS_NOT_COUNTED, "" },
	{ EBUSY, HWT_STATUS_NOT_COUNTED, "another program" },
	{ EOPNOTSUPP, HWT_STATUS_UNSUPPORTED, "does not support" },
	{ EOVERFLOW, HWT_STATUS_UNSUPPORTED, "limit" },
	{ EINTR, HWT_STATUS_NOT_COUNTED, "try again" },
	{ EFAULT, HWT_STATUS_UNSUPPORTED, "pointer" },
	{ ENXIO, HWT_STATUS_UNSUPPORTED, "hypervisor" },
	{ EIO, HWT_STATUS_NOT_COUNTED, "Input/output error" },
};

TEST(each_refusal_gets_its_status_and_reason)
{
	sim_boot(SIM_SPR);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		sim_fail(SIM_OPEN, 1, SIM_FOR_EVER, refusals[i].code);
		tally_open("branches,duration_time");
		tally_measure(1);
		check_missing(0, refusals[i].status, refusals[i].why, __FILE__, __LINE__);
		assert_reading(1, OK, 1e6);

		assert_true(tally_try("branches") < 0);
		assert_contains(hwt_error_message(), refusals[i].why);
	}
}

TEST(a_shortage_fails_the_open)
{
	static const int codes[] = { EMFILE, ENFILE, ENOMEM };

	sim_boot(SIM_SPR);
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		sim_fail(SIM_OPEN, 2, SIM_FOR_EVER, codes[i]);
		assert_int_equal(tally_try("branches", .cpus = "all"), -codes[i]);
		assert_int_equal(sim_descriptors(), 0);
	}
}

/* An exact or scaled value is the truth, a partial one is no more, and any other status has a
 * reason. */
static void check_honest(size_t position, double truth)
{
	const enum hwt_status status = hwt_reading_status(tally_reading(position));
	double value = 0;

	if (hwt_reading_label_text(tally_reading(position), HWT_LABEL_LEVEL))
		truth *= 0.75;
	if (status == HWT_STATUS_OK || status == HWT_STATUS_SCALED) {
		check_reading(position, status, truth, 0.01, __FILE__, __LINE__);
		return;
	}
	assert_non_null(tally_reason(position));
	if (!hwt_reading_value(tally_reading(position), &value))
		assert_int_equal(status, HWT_STATUS_PARTIAL);
	assert_true(value <= truth * 1.01);
}

/* Returns whether there was such a call. */
static bool count_with_a_failure(enum sim_call call, size_t nth, int code, const char *cpus)
{
	const size_t before = sim_calls(call);
	const double places = cpus ? 2 : 1;

	sim_fail(call, nth, 1, code);
	if (!tally_try("{branches,branch-misses},task-clock,page-faults", .cpus = cpus)) {
		sim_advance(100 * NS_PER_MS);
		assert_int_equal(tally_read(HWT_SPAN_TOTAL), 4);
		check_honest(0, places * true_count("cpu", SIM_BRANCHES, 100));
		check_honest(1, places * true_count("cpu", SIM_BRANCH_MISSES, 100));
		check_honest(2, places * 100e6);
		check_honest(3, places * true_count("software", PERF_COUNT_SW_PAGE_FAULTS, 100));
	}
	tally_close();
	assert_int_equal(sim_descriptors(), 0);
	return sim_calls(call) - before >= nth;
}

static void fail_each_call(enum sim_call call, int code)
{
	for (size_t nth = 1; count_with_a_failure(call, nth, code, NULL);)
		nth++;
	for (size_t nth = 1; count_with_a_failure(call, nth, code, "2-3");)
		nth++;
}

TEST(any_one_call_may_fail)
{
	static const int others[] = { EMFILE, ENFILE, ENOMEM };

	sim_boot(SIM_SPR);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		fail_each_call(SIM_OPEN, refusals[i].code);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		fail_each_call(SIM_OPEN, others[i]);
	fail_each_call(SIM_READ, EIO);
	fail_each_call(SIM_READ, ECHILD);
	fail_each_call(SIM_IOCTL, EIO);
	fail_each_call(SIM_MAP, EPERM);
	fail_each_call(SIM_MAP, ENOMEM);
	fail_each_call(SIM_AFFINITY, EINVAL);
}

TEST(the_interval_after_a_failed_read_does_not_hold_two)
{
	sim_boot(SIM_SPR);
	tally_open("branches");
	tally_measure(10);
	tally_run(10);
	sim_fail(SIM_READ, 1, 1, EIO);
	tally_read(HWT_SPAN_INTERVAL);
	assert_missing(0, NOT_COUNTED, "refused to read");
	tally_run(10);
	tally_read(HWT_SPAN_INTERVAL);
	assert_missing(0, NOT_COUNTED, "last read failed");
	tally_measure(10);
	assert_reading(0, OK, true_count("cpu", SIM_BRANCHES, 10));
}

TEST(an_ordinary_user_gets_user_mode_with_a_label)
{
	sim_boot(SIM_SPR);
	sim_set_paranoid(2);
	tally_open("branches,branches:k,msr/tsc/,imc/cas_count_read/,task-clock");
	tally_measure(10);
	assert_reading(0, OK, 0.75 * true_count("cpu", SIM_BRANCHES, 10));
	assert_string_equal(hwt_reading_label_text(tally_reading(0), HWT_LABEL_LEVEL), "user");
	assert_missing(1, DENIED, "perf_event_paranoid=1");
	assert_missing(2, DENIED, "perf_event_paranoid=1");
	assert_missing(3, DENIED, "perf_event_paranoid=0");
	assert_reading(4, OK, 10e6);
}

TEST(an_ordinary_user_is_not_denied_what_nobody_could_count)
{
	sim_boot(SIM_SPR);
	sim_set_paranoid(2);
	/* A top-down metric takes no filter. */
	tally_open("cpu/topdown-retiring,cmask=1/,mem:0x1001/4:w,task-clock");
	tally_measure(1);
	assert_missing(0, UNSUPPORTED, "top-down");
	assert_missing(1, UNSUPPORTED, "align it");
}

TEST(each_paranoid_level_allows_what_it_should)
{
	sim_boot(SIM_SPR);
	sim_set_paranoid(3);
	assert_int_equal(tally_try("task-clock"), -EACCES);
	sim_set_paranoid(1);
	assert_int_equal(tally_try("branches", .cpus = "0"), -EACCES);
	tally_open("branches");
	tally_measure(1);
	assert_reading(0, OK, true_count("cpu", SIM_BRANCHES, 1));
	sim_set_paranoid(0);
	tally_open("branches", .cpus = "all");
	tally_measure(1);
	assert_reading(0, OK, 8 * true_count("cpu", SIM_BRANCHES, 1));
}

TEST(a_refused_member_does_not_spoil_its_group)
{
	sim_boot(SIM_SPR);
	tally_open("{stalled-cycles-frontend,branches,stalled-cycles-backend,cycles}");
	tally_measure(1);
	assert_missing(0, UNSUPPORTED, "no such event");
	assert_reading(1, OK, true_count("cpu", SIM_BRANCHES, 1));
	assert_missing(2, UNSUPPORTED, "no such event");
	assert_reading(3, OK, true_count("cpu", SIM_CYCLES, 1));
}

TEST(a_common_event_that_an_arm_core_lacks_is_not_zero)
{
	sim_boot(SIM_ARM);
	sim_write("6.1.0\n", "proc/sys/kernel/osrelease");
	tally_open("{r17,r8},armv8_pmuv3/event=0x4005/,armv8_pmuv3/event=0x40/,r4004");
	tally_measure(1);
	assert_missing(0, UNSUPPORTED, "0x17, l2d_cache_refill");
	assert_reading(1, OK, true_count("armv8_pmuv3_0", 8, 1));
	assert_missing(2, UNSUPPORTED, "stall_backend_mem");
	assert_reading(3, OK, true_count("armv8_pmuv3_0", 0x40, 1));
	assert_reading(4, OK, true_count("armv8_pmuv3_0", 0x4004, 1));

	/* This driver has no alias for the second, whatever the core can do. */
	sim_write("5.4.0\n", "proc/sys/kernel/osrelease");
	tally_open("r17,r4005");
	tally_measure(1);
	assert_missing(0, UNSUPPORTED, "does not implement");
	assert_reading(1, OK, true_count("armv8_pmuv3_0", 0x4005, 1));
}

TEST(the_total_is_whole_again_after_a_failed_read)
{
	sim_boot(SIM_SPR);
	tally_open("{branches,cycles}");
	tally_run(10);
	sim_fail(SIM_READ, 1, 2, EIO);
	for (int i = 0; i < 2; i++) {
		tally_read(HWT_SPAN_TOTAL);
		assert_missing(1, NOT_COUNTED, "refused to read");
	}
	tally_run(10);
	tally_read(HWT_SPAN_TOTAL);
	assert_about(0, OK, true_count("cpu", SIM_BRANCHES, 20), 0.001);
	assert_about(1, OK, true_count("cpu", SIM_CYCLES, 20), 0.001);
}

TEST(a_failed_read_leaves_no_count_in_turns_unscaled_and_ok)
{
	sim_boot(SIM_SPR);
	for (size_t nth = 1; nth <= 3; nth++) {
		tally_open("branches,branch-misses", .sharing = HWT_SHARING_TURNS, .turn_events = 1,
			   .turn_ms = 1);
		tally_run(100);
		sim_fail(SIM_READ, nth, 1, EIO);
		tally_read(HWT_SPAN_TOTAL);
		check_honest(0, true_count("cpu", SIM_BRANCHES, 100));
		check_honest(1, true_count("cpu", SIM_BRANCH_MISSES, 100));
		sim_fail(SIM_READ, 1, 0, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(each_refusal_gets_its_status_and_reason),
		SIM_TEST(a_shortage_fails_the_open),
		SIM_TEST(any_one_call_may_fail),
		SIM_TEST(the_interval_after_a_failed_read_does_not_hold_two),
		SIM_TEST(an_ordinary_user_gets_user_mode_with_a_label),
		SIM_TEST(an_ordinary_user_is_not_denied_what_nobody_could_count),
		SIM_TEST(each_paranoid_level_allows_what_it_should),
		SIM_TEST(a_refused_member_does_not_spoil_its_group),
		SIM_TEST(a_common_event_that_an_arm_core_lacks_is_not_zero),
		SIM_TEST(the_total_is_whole_again_after_a_failed_read),
		SIM_TEST(a_failed_read_leaves_no_count_in_turns_unscaled_and_ok),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
