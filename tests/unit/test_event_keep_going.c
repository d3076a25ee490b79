/* SPDX-License-Identifier: MIT */
/* A list that keeps going: each bad event gets a place and a reason, and spoils no other. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "event_lists.h"

static struct hwt_events *forgiving_events(const char *machine)
{
	struct hwt_events *events = events_on(machine);

	events->keep_going = true;
	return events;
}

/* @wanted has each event's name, after a '!' if it is bad, and before a '|'. */
static void assert_rows(const char *text, const char *wanted)
{
	struct hwt_events *events = forgiving_events(SPR);
	struct text rows = { 0 };

	events_add(events, text);
	vec_for_each(event, &events->list) {
		bool is_bad = event->kind == EVENT_UNAVAILABLE;

		text_printf(&rows, "%s%s|", is_bad ? "!" : "", event->name);
		assert_true(!is_bad || (*event->reason && !strchr(event->reason, '\n')));
		assert_int_equal(event->instance_count == 0, is_bad);
	}
	assert_string_equal(text_string(&rows), wanted);
	text_free(&rows);
	hwt_events_free(events);
}

TEST(a_bad_event_keeps_its_place_and_its_text)
{
	static const char *const bad[] = {
		"cylces:u",
		"cpu/evnt=1,umask=2/",
		"cpu/event=0x100,inv/k",
		"cpu/event=,inv/",
		"cpu/event=1,inv/:u",
		"cpu/event=1,umask=2",
		"cpu/event=1,,inv/",
		"cycles:z",
		"cycles:uu",
		"cs cs",
		"mem:0x10/8:q",
		"mem:/8",
		"nosuch/a=1,b/",
		"cpu/a='x,/y' z,inv/",
		"r11112222333344445",
		"=",
		"A.B:c1:",
		"",
	};
	char text[128];
	char wanted[128];

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		snprintf(text, sizeof(text), "cs, %s ,msr/tsc/,faults", bad[i]);
		snprintf(wanted, sizeof(wanted), "cs|!%s|msr/tsc/|faults|", bad[i]);
		assert_rows(text, wanted);
		snprintf(text, sizeof(text), "{cs,%s,cpu/event=1,inv/},{%s}", bad[i], bad[i]);
		snprintf(wanted, sizeof(wanted), "cs|!%s|cpu/event=1,inv/|!%s|", bad[i], bad[i]);
		assert_rows(text, wanted);
	}
}

TEST(a_fault_of_a_group_spoils_its_members_alone)
{
	assert_rows("{cs,faults}:z,dummy", "!cs|!faults|dummy|");
	assert_rows("{cs,faults}x,dummy", "!cs|!faults|dummy|");
	assert_rows("dummy,{cs,faults", "dummy|!cs|!faults|");
	assert_rows("{cs,{a,b},faults},dummy", "cs|!{a,b}|faults|dummy|");
	assert_rows("cs},dummy", "!cs}|dummy|");
	assert_rows("{cs,nosuch}:u", "cs:u|!nosuch:u|");
}

TEST(the_reason_is_the_complaint)
{
	struct hwt_events *events = forgiving_events(CMN);
	const struct event *event = events_add(events, "cylces");

	assert_int_equal(event->status, HWT_STATUS_UNSUPPORTED);
	assert_string_equal(event->reason, "unknown event 'cylces'; did you mean cycles?");
	event = events_add(events, "arm_cmn/watchpoint_up,wp_grp=0,wp_val=0,wp_mask=0,name=w/");
	assert_string_equal(event->name, "w");
	assert_string_equal(event->reason,
			    "'watchpoint_up' needs a value for wp_dev_sel=, wp_chn_sel=");
	hwt_events_free(events);
}

TEST(thousands_of_bad_events_each_get_a_row)
{
	struct hwt_events *events = forgiving_events(CMN);
	struct text list = { 0 };

	for (int i = 0; i < 5000; i++)
		text_printf(&list, "%shnf_cache_miss/nodeid=%d/,hnf_%d", i ? "," : "", i, i);
	events_add(events, text_string(&list));
	assert_int_equal(hwt_events_size(events), 10000);
	for (size_t i = 0; i < 10000; i++)
		assert_int_equal(events->list.items[i].instance_count, i % 2 ? 0 : 2);
	assert_contains(vec_last(&events->list)->reason, "unknown event 'hnf_4999'");
	text_free(&list);
	hwt_events_free(events);
}

TEST(any_text_is_taken_and_a_good_one_reads_the_same)
{
	static const char *const pieces[] = { "cs", "cpu", "/", "/", ",",   ",",   "{", "}",   ":",
					      "u",  "=",   "1", "'", "inv", "A.B", " ", "mem:" };
	struct hwt_events *forgiving = forgiving_events(SPR);
	struct hwt_events *strict = events_on(SPR);
	struct text text = { 0 };
	uint64_t seed = 3;

	strict->bad_count = SIZE_MAX; /* no suggestions, which are slow */
	for (int i = 0; i < 20000; i++) {
		text_truncate(&text, 0);
		for (uint64_t n = random_below(&seed, 10); n; n--)
			text_add(&text, pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
		forgiving->list.count = strict->list.count = 0;
		size_t bad_before = forgiving->bad_count;

		events_add(forgiving, text_string(&text));
		assert_true(forgiving->list.count > 0);
		if (hwt_events_add(strict, text_string(&text)))
			assert_true(forgiving->bad_count > bad_before);
		else
			assert_int_equal(forgiving->list.count, strict->list.count);
	}
	text_free(&text);
	hwt_events_free(forgiving);
	hwt_events_free(strict);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bad_event_keeps_its_place_and_its_text),
		cmocka_unit_test(a_fault_of_a_group_spoils_its_members_alone),
		cmocka_unit_test(the_reason_is_the_complaint),
		cmocka_unit_test(thousands_of_bad_events_each_get_a_row),
		cmocka_unit_test(any_text_is_taken_and_a_good_one_reads_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
