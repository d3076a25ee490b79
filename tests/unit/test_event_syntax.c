/* SPDX-License-Identifier: MIT */
/* The grammar of events: names, groups, each complaint, and text that is damaged at random. */
#include <stdio.h>
#include <string.h>

#include "event/generic.h"
#include "event_lists.h"

TEST(names_stay_as_typed)
{
	static const char *const cases[][2] = {
		{ "cs", "cs" },
		{ " faults:ku ", "faults:ku" },
		{ "mem:0x10/8:w:u", "mem:0x10/8:w:u" },
		{ "imc/CAS_COUNT_READ/", "imc/CAS_COUNT_READ/" },
		{ "cs/name=x/", "x" },
		{ "mem:0x10/8:w/name=x/u", "x" },
		{ "cpu/event=1,name='a,b:c=1/'/u", "a,b:c=1/" },
		{ "{cs}:u", "cs:u" },
		{ "label{cs:k}:u", "cs:ku" },
		{ "{cycles:up}:upp", "cycles:upp" },
		{ "{cpu/event=1/}:u", "cpu/event=1/u" },
		{ "{mem:0x10:w}:u", "mem:0x10:w:u" },
		{ "{cs/name=x/}:u", "x" },
	};
	struct hwt_events *events = events_on(SPR);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(events_add(events, cases[i][0])->name, cases[i][1]);
	hwt_events_free(events);
}

TEST(groups_are_numbered_across_calls)
{
	static const size_t groups[] = { 0, 1, 1, 0, 2, 3, 3 };
	struct hwt_events *events = events_on(SPR);

	events_add(events, "cs,{cycles, instructions},faults,{cs}");
	assert_int_equal(hwt_events_add(events, "{cs},nonsense"), -ENOENT);
	assert_true(events_add(events, "{cpu/event=1,percore/,cs}:W")->per_core);
	assert_int_equal(hwt_events_size(events), ARRAY_SIZE(groups));
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		assert_int_equal(events->list.items[i].group, groups[i]);
		assert_int_equal(events->list.items[i].modifiers.weak, groups[i] == 3);
	}
	hwt_events_free(events);
}

TEST(the_default_level_yields_to_modifiers)
{
	struct hwt_events_options options = { .size = sizeof(options), .level = HWT_LEVEL_USER };
	struct hwt_events *events;
	const struct event *event;

	assert_ok(hwt_events_new(&options, &events));
	event = events_add(events, "faults:D,faults:k");
	assert_true(event[0].modifiers.levels == LEVEL_USER && event[0].modifiers.level_is_default);
	assert_true(event[1].modifiers.levels == LEVEL_KERNEL &&
		    !event[1].modifiers.level_is_default);
	hwt_events_free(events);
}

TEST(bad_arguments_are_refused)
{
	struct hwt_events_options options = { .size = sizeof(options), .flags = 1 << 30 };
	struct hwt_events *events;

	assert_int_equal(hwt_events_new(&options, &events), -EINVAL);
	options =
		(struct hwt_events_options){ .size = sizeof(options), .level = (enum hwt_level)3 };
	assert_int_equal(hwt_events_new(&options, &events), -EINVAL);
	assert_ok(hwt_events_new(NULL, &events));
	events_add(events, "cs");
	assert_int_equal(hwt_events_set_cgroup(events, 1, "a"), -EINVAL);
	assert_int_equal(hwt_events_set_cgroup(events, 0, ""), -EINVAL);
	assert_ok(hwt_events_set_cgroup(events, 0, "a/b"));
	assert_string_equal(events->list.items[0].cgroup, "a/b");
	hwt_events_free(events);
	hwt_events_free(NULL);
}

struct listed_events {
	struct generic_event events[64];
	size_t count;
};

/* A cache event's config is cache, operation and result from the lowest byte up. */
static uint32_t listing_order(const struct generic_event *event)
{
	return __builtin_bswap32((uint32_t)event->config);
}

static int check_listed_name(void *data, const struct event_name *name)
{
	static const uint32_t types[] = { [ENTRY_SOFTWARE] = PERF_TYPE_SOFTWARE,
					  [ENTRY_HARDWARE] = PERF_TYPE_HARDWARE,
					  [ENTRY_CACHE] = PERF_TYPE_HW_CACHE };
	struct listed_events *listed = data;
	struct generic_event found;

	assert_true(generic_find(name->name, &found));
	assert_int_equal(found.kind != EVENT_COUNTER, name->kind == ENTRY_TOOL);
	assert_int_equal(found.type, types[name->kind]);
	for (size_t i = 0; i < listed->count; i++) {
		assert_false(generic_equal(&listed->events[i], &found));
		if (listed->events[i].type == PERF_TYPE_HW_CACHE)
			assert_true(listing_order(&listed->events[i]) < listing_order(&found));
	}
	assert_true(listed->count < ARRAY_SIZE(listed->events));
	listed->events[listed->count++] = found;
	return 0;
}

TEST(each_listed_generic_name_resolves_to_itself)
{
	struct listed_events listed = { .count = 0 };

	assert_ok(generic_for_each(NULL, check_listed_name, &listed));
	assert_int_equal(listed.count, 12 + 4 + 10 + 32);
}

static const struct {
	const char *machine;
	const char *text;
	int column;
	const char *complaint;
} faults[] = {
	{ SPR, "", 0, "expected an event" },
	{ SPR, "cs,", 3, "expected an event" },
	{ SPR, "{}", 1, "expected an event" },
	{ SPR, "cs faults", 3, "expected ',' or the end" },
	{ SPR, "{cs,faults", 10, "expected ',' or the '}'" },
	{ SPR, "{cs,{faults}}", 4, "a group cannot hold another" },
	{ SPR, "cs:", 3, "expected modifiers" },
	{ SPR, "cs:ux", 4, "unknown modifier" },
	{ SPR, "{cs}:uu", 6, "the modifier 'u' is given twice" },
	{ SPR, "cycles:pppp", 10, "the highest precision is ppp" },
	{ SPR, "cycles:R", 7, "retire latency (R) needs sampling" },
	{ SPR, "cs,cylces:u", 3, "unknown event 'cylces'; did you mean cycles?" },
	{ SPR, "Cycles", 0, "unknown event 'Cycles'; did you mean cycles or CYCLES?" },
	{ SPR, "cas_count_raed", 0,
	  "unknown event 'cas_count_raed'; did you mean cas_count_read?" },
	{ SPR, "qqqqqqqq", 0, "unknown event 'qqqqqqqq'; see 'hwtally list'" },
	{ SPR, "L1-icache-stores", 0, "this cache has no such operation" },
	{ SPR, "r0x1a8", 0, "a raw event has no 0x; write r1a8" },
	{ SPR, "r10000000000000000", 0, "this number does not fit in 64 bits" },
	{ SPR, "4:", 2, "expected a config" },
	{ SPR, "4:zz", 2, "expected a number" },
	{ SPR, "4294967296:1", 0, "a type has 32 bits" },
	{ SPR, "cpu/event=1", 11, "expected ',' or the '/'" },
	{ SPR, "cpu/event=1,/", 12, "expected a term" },
	{ SPR, "cpu/event=/", 10, "expected a value" },
	{ SPR, "cpu/event=?/", 10, "expected a number" },
	{ SPR, "cpu/event=1/:u", 12, "modifiers follow the '/' without a colon" },
	{ SPR, "cpu/name='x/", 9, "this quote is never closed" },
	{ SPR, "cpu/name/", 4, "expected name=TEXT" },
	{ SPR, "cpu/percore=2/", 12, "percore is 0 or 1" },
	{ SPR, "cpu/event=1,event=2/", 12, "'event' is given twice" },
	{ SPR, "cpu/event=0x100/", 10,
	  "too wide for 'event' of cpu, which has 8 bits; the most is 0xff" },
	{ SPR, "cpu/evnet=1/", 4, "cpu has no event or term 'evnet'; did you mean event?" },
	{ SPR, "cpu/freq=99/", 4, "'freq' is a term for sampling" },
	{ SPR, "cpu/mem-loads=3/", 14, "'mem-loads' is an event, and takes no value" },
	{ SPR, "cpu/mem-loads,slots/", 14, "'mem-loads' already names the event" },
	{ SPR, "cpu/cycles,inv/", 4, "a generic event has no fields in config" },
	{ SPR, "cs/nmae=x/", 3, "this event has no term 'nmae'; did you mean name?" },
	{ SPR, "pwoer/energy-pkg/", 0, "unknown PMU 'pwoer'; did you mean power?" },
	{ SPR, "uncore_imc_9/event=1/", 0,
	  "unknown PMU 'uncore_imc_9'; did you mean uncore_imc_0?" },
	{ SPR, "mem:", 4, "expected an address" },
	{ SPR, "mem:main", 4, "expected a number" },
	{ SPR, "mem:16/0", 7, "expected a length" },
	{ SPR, "mem:16:wu", 8, "the access is r, w, rw or x" },
	{ SPR, "mem:16:wx", 8, "x cannot be joined with r or w" },
	{ ADL, "cpu/event=0x3c/", 0, "this machine's cores differ in their events" },
	{ CMN, "arm_cm/dtc_cycles/", 0, "unknown PMU 'arm_cm'; did you mean arm_cmn" },
	{ CMN, "arm_cmn/watchpoint_up,wp_val=1,wp_mask=1/", 8,
	  "'watchpoint_up' needs a value for wp_dev_sel=, wp_chn_sel=, wp_grp=" },
};

TEST(each_fault_has_a_caret_and_a_complaint)
{
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct hwt_events *events = events_on(faults[i].machine);

		assert_fault(events, faults[i].text, faults[i].column, faults[i].complaint);
		hwt_events_free(events);
	}
}

static void mutate(uint64_t *seed, char *text, size_t size)
{
	static const char alphabet[] = ",:/{}='\" *?[0x1rupwk_-\n\xff";
	size_t length = strlen(text);
	size_t at = random_below(seed, length + 1);
	uint64_t choice = random_below(seed, 8);

	if (!choice) {
		text[at] = '\0';
	} else if (choice < 4 && at < length) {
		memmove(text + at, text + at + 1, length - at);
	} else if (length + 1 < size) {
		memmove(text + at + 1, text + at, length - at + 1);
		text[at] = alphabet[random_below(seed, sizeof(alphabet) - 1)];
	}
}

static void assert_whole(const struct event *event)
{
	assert_true(event->name && *event->name && event->unit);
	assert_int_equal(event->instance_count > 0, event->kind == EVENT_COUNTER);
	assert_int_equal(event->reason != NULL, event->kind == EVENT_UNAVAILABLE);
}

TEST(damaged_text_is_taken_whole_or_not_at_all)
{
	static const char *const originals[] = {
		"cs,g{cycles:u,instructions}:kp,r1a8",
		"cpu/event=0x3c,umask=1,inv,name='a,b'/u,4:0x3c",
		"{imc/cas_count_read/,uncore_cha_*/event=1/},tsc",
		"mem:0x1000/8:rw:u,LLC-load-misses,duration_time",
	};
	struct hwt_events *events = events_on(SPR);
	size_t accepted = 0;
	uint64_t seed = 2;
	char text[80];

	for (int round = 0; round < 4000; round++) {
		size_t size = hwt_events_size(events);
		size_t groups = events->group_count;

		snprintf(text, sizeof(text), "%s",
			 originals[random_below(&seed, ARRAY_SIZE(originals))]);
		for (uint64_t count = 1 + random_below(&seed, 3); count; count--)
			mutate(&seed, text, sizeof(text));
		if (hwt_events_add(events, text)) {
			assert_int_equal(hwt_events_size(events), size);
			assert_int_equal(events->group_count, groups);
			assert_contains(hwt_error_message(), "^ ");
			assert_ptr_equal(strchr(hwt_error_message(), '\n'),
					 strrchr(hwt_error_message(), '\n'));
			continue;
		}
		accepted++;
		assert_true(hwt_events_size(events) > size);
		while (size < hwt_events_size(events))
			assert_whole(&events->list.items[size++]);
	}
	assert_in_range(accepted, 100, 3900);
	hwt_events_free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_stay_as_typed),
		cmocka_unit_test(groups_are_numbered_across_calls),
		cmocka_unit_test(the_default_level_yields_to_modifiers),
		cmocka_unit_test(bad_arguments_are_refused),
		cmocka_unit_test(each_listed_generic_name_resolves_to_itself),
		cmocka_unit_test(each_fault_has_a_caret_and_a_complaint),
		cmocka_unit_test(damaged_text_is_taken_whole_or_not_at_all),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
