/* SPDX-License-Identifier: MIT */
/* Known encodings: events on the test machines, and what the kernel is asked for. */
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <string.h>

#include "event_lists.h"
#include "kernel/files.h"

static void format_instance(const struct event_instance *instance, struct text *out)
{
	text_printf(out, "type=%" PRIu32 " config=0x%" PRIx64, instance->type, instance->config[0]);
	for (int i = 1; i < 4; i++) {
		if (instance->config[i])
			text_printf(out, " config%d=0x%" PRIx64, i, instance->config[i]);
	}
}

/* @wanted is "error", or the instances in any order, with ';' between them. */
static void assert_encoding(const char *machine, const char *text, const char *wanted)
{
	struct hwt_events *events = events_on(machine);
	struct text all = { 0 };
	struct text one = { 0 };
	size_t count = 0;

	text_printf(&all, ";%s;", wanted);
	if (hwt_events_add(events, text)) {
		if (strcmp(wanted, "error") != 0)
			fail_msg("%s", hwt_error_message());
	} else {
		const struct event *event = &events->list.items[0];

		for (const char *c = text_string(&all) + 1; *c; c++)
			count += *c == ';';
		if (event->instance_count != count)
			fail_msg("%s has %zu instances, not %s", text, event->instance_count,
				 wanted);
	}
	for (size_t i = 0; i < count; i++) {
		text_truncate(&one, 0);
		text_add_char(&one, ';');
		format_instance(&events->list.items[0].instances[i], &one);
		text_add_char(&one, ';');
		assert_contains(text_string(&all), text_string(&one));
		/* Each wanted instance serves once. */
		strstr(all.bytes, text_string(&one))[1] = '-';
	}
	text_free(&all);
	text_free(&one);
	hwt_events_free(events);
}

/* A user's term replaces the alias's, where perf ORs them, and a PMU's name may be a glob. */
static const char *intended_difference(const char *event, const char *from_perf)
{
	if (!strcmp(event, "cpu/mem-loads,ldlat=30/"))
		return "type=4 config=0x1cd config1=0x1e";
	if (!strcmp(event, "arm_cmn_0/hnf_cache_miss,eventid=2/"))
		return "type=20 config=0x20005";
	if (!strcmp(event, "arm_cmn_*/hnf_cache_miss/"))
		return "type=20 config=0x10005;type=21 config=0x10005";
	return from_perf;
}

TEST(encodes_as_perf_does)
{
	struct text table = { 0 };
	size_t rows = 0;
	char *cursor;

	assert_ok(file_read_all(&table, "%s/data/machines/perf-encodings.tsv", TESTS_DIR));
	cursor = table.bytes;
	strsep(&cursor, "\n");
	for (; cursor; rows++) {
		const char *machine = strsep(&cursor, "\t");
		const char *event = strsep(&cursor, "\t");

		assert_encoding(machine, event, intended_difference(event, strsep(&cursor, "\n")));
	}
	assert_int_equal(rows, 43);
	text_free(&table);
}

TEST(encodes_each_form)
{
	static const char *const cases[][3] = {
		{ SPR, "cs", "type=1 config=0x3" },
		{ SPR, "cgroup-switches", "type=1 config=0xb" },
		{ SPR, "idle-cycles-backend", "type=0 config=0x8" },
		{ SPR, "branch-misses", "type=0 config=0x5" },
		{ SPR, "branch-load-misses", "type=3 config=0x10005" },
		{ SPR, "L1-dcache", "type=3 config=0x0" },
		{ SPR, "L2-misses", "type=3 config=0x10002" },
		{ SPR, "dTLB-miss-write", "type=3 config=0x10103" },
		{ SPR, "l1i-speculative-read", "type=3 config=0x201" },
		{ SPR, "r1a8", "type=4 config=0x1a8" },
		{ SPR, "cpu/r0x1a8/", "type=4 config=0x1a8" },
		{ SPR, "cpu/r1a8,cmask=1/", "type=4 config=0x10001a8" },
		{ SPR, "4:0x3c", "type=4 config=0x3c" },
		{ SPR, "msr//", "type=10 config=0x0" },
		{ SPR, "TSC", "type=10 config=0x0" },
		{ SPR, "ms*/aperf/", "type=10 config=0x1" },
		{ SPR, "cpu/ event = 010 , inv /", "type=4 config=0x80000a" },
		{ SPR, "cpu/config=0x100,event=1,config3=7/", "type=4 config=0x101 config3=0x7" },
		{ SPR, "cpu/ldlat=4,mem-loads/", "type=4 config=0x1cd config1=0x4" },
		{ SPR, "mem-loads/ldlat=4/", "type=4 config=0x1cd config1=0x4" },
		{ SPR, "cpu/LLC-loads/", "type=3 config=0x2" },
		{ SPR, "uncore_*_0/cas_count_read/", "type=20 config=0xcf05" },
		{ ADL, "LLC-loads", "type=3 config=0xa00000002;type=3 config=0x400000002" },
		{ ADL, "cpu_atom/cycles/", "type=0 config=0xa00000000" },
		{ ADL, "slots", "type=4 config=0x400" },
		{ ADL, "page-faults", "type=1 config=0x2" },
		{ CMN, "cycles", "type=0 config=0x0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_encoding(cases[i][0], cases[i][1], cases[i][2]);
}

TEST(spreads_random_values_over_split_fields)
{
	struct hwt_events *events = events_on(ZEN);
	uint64_t seed = 1;
	char text[64];

	for (int i = 0; i < 2000; i++) {
		uint64_t event = random_below(&seed, 0x1400);
		uint64_t umask = random_below(&seed, 0x100);

		snprintf(text, sizeof(text), "cpu/umask=%" PRIu64 ",event=0x%" PRIx64 "/", umask,
			 event);
		if (event > 0xfff)
			assert_int_equal(hwt_events_add(events, text), -ERANGE);
		else
			assert_int_equal(events_add(events, text)->instances->config[0],
					 (event & 0xff) | umask << 8 | (event >> 8) << 32);
	}
	hwt_events_free(events);
}

TEST(instances_know_their_pmu)
{
	struct hwt_events *events = events_on(SPR);
	const struct event *event = events_add(events, "imc/cas_count_read/");

	assert_string_equal(event->unit, "MiB");
	assert_near(event->instances[3].scale, 64.0 / (1 << 20), 0);
	assert_string_equal(event->instances[3].pmu->name, "uncore_imc_3");
	assert_int_equal(event->instances[3].pmu->kind, PMU_UNCORE);
	assert_int_equal(event->instances[3].pmu->cpus.cpus.count, 2);
	assert_string_equal(events_add(events, "21:1")->instances->pmu->name, "uncore_imc_1");
	hwt_events_free(events);

	events = events_on(ADL);
	event = events_add(events, "cycles");
	assert_true(event->instances[0].pmu->is_hybrid);
	assert_true(cpuset_has(&event->instances[0].pmu->cpus, 4));
	assert_false(cpuset_has(&event->instances[1].pmu->cpus, 4));
	hwt_events_free(events);
}

TEST(roles_do_not_depend_on_spelling)
{
	static const struct {
		const char *machine;
		const char *text;
		enum role role;
	} cases[] = {
		{ SPR, "cpu-clock", ROLE_CPU_TIME },
		{ SPR, "1:1", ROLE_CPU_TIME },
		{ SPR, "software/config=1/", ROLE_CPU_TIME },
		{ SPR, "duration_time", ROLE_WALL_TIME },
		{ SPR, "cpu-cycles:u", ROLE_CYCLES },
		{ SPR, "cpu/instructions/", ROLE_INSTRUCTIONS },
		{ SPR, "cpu/instructions,cmask=2/", ROLE_NONE },
		{ SPR, "l1d-miss", ROLE_L1D_LOAD_MISSES },
		{ SPR, "LLC-stores", ROLE_NONE },
		{ ADL, "branches", ROLE_BRANCHES },
		{ CMN, "INST_RETIRED", ROLE_INSTRUCTIONS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct hwt_events *events = events_on(cases[i].machine);
		const struct event *event = events_add(events, cases[i].text);

		assert_int_equal(event->role, cases[i].role);
		assert_string_equal(
			event->unit,
			event->role == ROLE_CPU_TIME || event->role == ROLE_WALL_TIME ? "ns" : "");
		hwt_events_free(events);
	}
}

static struct perf_event_attr attr_of(struct hwt_events *events, const char *text)
{
	const struct event *event = events_add(events, text);
	union perf_attr attr;

	event_make_attr(event, event->instances, &attr);
	return attr.attr;
}

TEST(modifiers_set_the_attr)
{
	struct hwt_events *events = events_on(SPR);
	struct perf_event_attr attr = attr_of(events, "cycles");

	assert_true(attr.exclude_guest && !attr.exclude_kernel && !attr.exclude_hv);
	attr = attr_of(events, "cycles:u");
	assert_true(!attr.exclude_user && attr.exclude_kernel && attr.exclude_hv);
	attr = attr_of(events, "{cycles:k}:h");
	assert_true(attr.exclude_user && !attr.exclude_kernel && !attr.exclude_hv);
	attr = attr_of(events, "cycles:G");
	assert_true(attr.exclude_host && !attr.exclude_guest);
	attr = attr_of(events, "cycles:GH");
	assert_true(!attr.exclude_host && !attr.exclude_guest);
	attr = attr_of(events, "cpu/event=1/IDepp");
	assert_true(attr.exclude_idle && attr.pinned && attr.exclusive && attr.precise_ip == 2);
	assert_false(attr_of(events, "power/energy-pkg/").exclude_guest);
	hwt_events_free(events);
}

TEST(breakpoints_set_the_attr)
{
	struct hwt_events *events = events_on(SPR);
	struct perf_event_attr attr = attr_of(events, "mem:0x1000");

	assert_true(attr.type == PERF_TYPE_BREAKPOINT && attr.bp_addr == 0x1000);
	assert_true(attr.bp_type == HW_BREAKPOINT_RW && attr.bp_len == 4);
	attr = attr_of(events, "mem:4096:x");
	assert_true(attr.bp_type == HW_BREAKPOINT_X && attr.bp_len == 8 && attr.bp_addr == 4096);
	attr = attr_of(events, "mem:0x1000/2:w:u");
	assert_true(attr.bp_type == HW_BREAKPOINT_W && attr.bp_len == 2 && attr.exclude_kernel);
	attr = attr_of(events, "mem:0x1000:k");
	assert_true(attr.bp_type == HW_BREAKPOINT_RW && attr.exclude_user);
	hwt_events_free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(encodes_as_perf_does),
		cmocka_unit_test(encodes_each_form),
		cmocka_unit_test(spreads_random_values_over_split_fields),
		cmocka_unit_test(instances_know_their_pmu),
		cmocka_unit_test(roles_do_not_depend_on_spelling),
		cmocka_unit_test(modifiers_set_the_attr),
		cmocka_unit_test(breakpoints_set_the_attr),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
