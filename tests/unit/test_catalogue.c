/* SPDX-License-Identifier: MIT */
/* The public catalogue, and the errors by which a program distinguishes a wrong name from wrong
 * syntax. */
#include <errno.h>

#include "event_lists.h"

static struct hwt_catalogue *catalogue_like(struct hwt_events *events)
{
	const struct hwt_events_options options = { .size = sizeof(options),
						    .sysfs = events->machine.sysfs,
						    .procfs = events->machine.procfs };
	struct hwt_catalogue *catalogue;

	assert_ok(hwt_catalogue_new(&options, &catalogue));
	hwt_events_free(events);
	return catalogue;
}

static const struct hwt_entry *find(const struct hwt_catalogue *catalogue, const char *name)
{
	const struct hwt_entry *entry;

	assert_ok(hwt_catalogue_find(catalogue, name, &entry));
	return entry;
}

TEST(entries_tell_whether_they_take_a_counter_even_without_a_pmu)
{
	static const char *const takers[] = { "cycles", "INSTR", "UOPS", "ipc" };
	static const char *const others[] = { "CYCLES", "DISP", "INTR", "cs", "duration_time" };
	struct hwt_catalogue *catalogue = catalogue_like(events_in(scratch_folder()));

	for (size_t i = 0; i < ARRAY_SIZE(takers); i++)
		assert_int_equal(hwt_entry_takes_counter(find(catalogue, takers[i])), 1);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_int_equal(hwt_entry_takes_counter(find(catalogue, others[i])), 0);
	assert_int_equal(hwt_entry_status(find(catalogue, "UOPS")), HWT_STATUS_UNSUPPORTED);
	assert_contains(hwt_entry_reason(find(catalogue, "UOPS")), "PMU");
	assert_int_equal(hwt_catalogue_counters(catalogue, NULL), -ENODEV);
	hwt_catalogue_free(catalogue);
}

TEST(a_name_is_found_as_a_list_would_take_it)
{
	struct hwt_catalogue *catalogue = catalogue_like(events_on(SPR));
	const struct hwt_entry *entry;

	assert_string_equal(hwt_entry_name(find(catalogue, "cs")), "context-switches");
	assert_string_equal(hwt_entry_name(find(catalogue, "TSC")), "msr/tsc/");
	assert_ptr_not_equal(find(catalogue, "cycles"), find(catalogue, "CYCLES"));
	assert_int_equal(hwt_entry_kind(find(catalogue, "IPC")), HWT_KIND_METRIC);
	assert_int_equal(hwt_entry_kind(find(catalogue, "INSTR")), HWT_KIND_EVENT);
	assert_contains(hwt_entry_description(find(catalogue, "INTR")), "Interrupts");
	assert_int_equal(hwt_catalogue_find(catalogue, "MISPRED_BRANC", &entry), -ENOENT);
	assert_contains(hwt_error_message(), "did you mean MISPRED_BRANCH?");
	assert_null(entry);
	hwt_catalogue_free(catalogue);
}

TEST(every_entry_is_found_and_can_be_added)
{
	struct hwt_catalogue *catalogue = catalogue_like(events_on(SPR));
	const size_t size = hwt_catalogue_size(catalogue);
	struct hwt_events *events = events_on(SPR);

	assert_true(size > 80);
	assert_null(hwt_catalogue_entry(catalogue, size));
	for (size_t i = 0; i < size; i++) {
		const struct hwt_entry *entry = hwt_catalogue_entry(catalogue, i);
		const char *name = hwt_entry_name(entry);

		assert_string_equal(hwt_entry_name(find(catalogue, name)), name);
		assert_ok(hwt_entry_kind(entry) == HWT_KIND_METRIC
				  ? hwt_events_add_metrics(events, name)
				  : hwt_events_add(events, name));
	}
	hwt_events_free(events);
	hwt_catalogue_free(catalogue);
}

TEST(a_number_of_counters_is_known_or_an_error)
{
	struct hwt_catalogue *catalogue = catalogue_like(events_on(CMN));

	assert_int_equal(hwt_catalogue_counters(catalogue, "arm_cmn"), 8);
	assert_int_equal(hwt_catalogue_fixed_counters(catalogue, "arm_cmn_1"), 1);
	assert_int_equal(hwt_catalogue_counters(catalogue, NULL), -ENODATA);
	assert_int_equal(hwt_catalogue_counters(catalogue, "cpu_atom"), -ENODEV);
	hwt_catalogue_free(catalogue);
}

TEST(an_unknown_name_is_no_syntax_error)
{
	static const char *const unknown[] = { "NO_SUCH",	  "nosuch:u",	 "cs,{INSTRS,cs}",
					       "nosuch/event=1/", "cpu/nosuch/", "NO.SUCH" };
	static const char *const malformed[] = { "", "{INSTR", "INSTR,,cs", "cs:z", "cpu/event=/" };
	struct hwt_events *events = events_on(SPR);

	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		if (hwt_events_add(events, unknown[i]) != -ENOENT)
			fail_msg("%s", hwt_error_message());
	}
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++) {
		if (hwt_events_add(events, malformed[i]) != -EINVAL)
			fail_msg("%s", hwt_error_message());
	}
	assert_int_equal(hwt_events_add_metrics(events, "ipc,NO_SUCH"), -ENOENT);
	assert_int_equal(hwt_events_add_metrics(events, ""), -EINVAL);
	assert_int_equal(hwt_events_size(events), 0);
	hwt_events_free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(entries_tell_whether_they_take_a_counter_even_without_a_pmu),
		cmocka_unit_test(a_name_is_found_as_a_list_would_take_it),
		cmocka_unit_test(every_entry_is_found_and_can_be_added),
		cmocka_unit_test(a_number_of_counters_is_known_or_an_error),
		cmocka_unit_test(an_unknown_name_is_no_syntax_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
