/* SPDX-License-Identifier: MIT */
/* Arm's CMN meshes, and what each event needs of its PMU. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "event_lists.h"

static uint64_t term_in(const char *terms, const char *name)
{
	const char *found = strstr(terms, name);

	return found ? strtoull(found + strlen(name), NULL, 0) : 0;
}

static void assert_on_both_meshes(const struct event *event, uint64_t config)
{
	assert_int_equal(event->instance_count, 2);
	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(event->instances[i].type, 20 + i);
		assert_int_equal(event->instances[i].config[0], config);
	}
}

TEST(every_alias_resolves_on_every_mesh_and_for_one_node)
{
	struct hwt_events *events = events_on(CMN);
	const struct pmu *mesh = events_add(events, "arm_cmn_0//")->instances->pmu;
	const string_vec *names;
	char text[256];

	assert_ok(pmu_alias_names(mesh, &names));
	assert_true(names->count > 40);
	vec_for_each(name, names) {
		const struct pmu_alias *alias;
		uint64_t config;

		assert_ok(pmu_find_alias(mesh, *name, &alias));
		if (strchr(alias->terms, '?')) {
			assert_fault(events, *name, 0, "'watchpoint_");
			continue;
		}
		config = term_in(alias->terms, "type=") | term_in(alias->terms, "eventid=") << 16 |
			 term_in(alias->terms, "occupid=") << 27;
		assert_on_both_meshes(events_add(events, *name), config);
		snprintf(text, sizeof(text), "arm_cmn/%s,bynodeid,nodeid=0x48/", *name);
		assert_on_both_meshes(events_add(events, text), config | UINT64_C(0x4880000000));
	}
	hwt_events_free(events);
}

TEST(every_field_takes_its_largest_value_and_no_more)
{
	struct hwt_events *events = events_on(CMN);
	const struct pmu *mesh = events_add(events, "arm_cmn_0//")->instances->pmu;
	const string_vec *names;
	char text[256];

	assert_ok(pmu_field_names(mesh, &names));
	assert_int_equal(names->count, 12);
	vec_for_each(name, names) {
		const struct pmu_field *field;
		const struct event_instance *instance;
		uint64_t most;

		assert_ok(pmu_find_field(mesh, *name, &field));
		most = field->mask >> __builtin_ctzll(field->mask);
		snprintf(text, sizeof(text), "arm_cmn_1/%s=%" PRIu64 "/", *name, most);
		instance = events_add(events, text)->instances;
		assert_int_equal(instance->type, 21);
		assert_int_equal(instance->config[field->word], field->mask);
		snprintf(text, sizeof(text), "arm_cmn_1/%s=0x%" PRIx64 "0/", *name, most);
		assert_int_equal(hwt_events_add(events, text), -ERANGE);
	}
	hwt_events_free(events);
}

TEST(a_term_replaces_the_bits_that_it_shares_with_the_alias)
{
	struct hwt_events *events = events_on(CMN);

	assert_on_both_meshes(events_add(events, "hnf_qos_pocq_occupancy_read/wp_combine=2/"),
			      0x100f0005);
	hwt_events_free(events);
}

TEST(only_the_clocks_of_meshes_stay_apart)
{
	struct hwt_events *events = events_on(CMN);

	assert_true(events_add(events, "DTC_CYCLES")->instances[1].is_clock);
	assert_true(events_add(events, "arm_cmn/type=3/")->instances[0].is_clock);
	assert_true(events_add(events, "21:3")->instances[0].is_clock);
	assert_false(events_add(events, "hnf_cache_fill")->instances[0].is_clock);
	assert_false(events_add(events, "armv8_pmuv3/event=3/")->instances[0].is_clock);
	hwt_events_free(events);
}

TEST(instances_know_which_counter_they_need)
{
	static const struct {
		const char *machine;
		const char *text;
		enum counter_need need;
	} cases[] = {
		{ SPR, "cs", NEED_NONE },
		{ SPR, "mem:0x1000", NEED_NONE },
		{ SPR, "msr/tsc/", NEED_NONE },
		{ SPR, "energy-pkg", NEED_NONE },
		{ SPR, "cycles", NEED_FIXED },
		{ SPR, "cpu/instructions/", NEED_FIXED },
		{ SPR, "ref-cycles", NEED_FIXED },
		{ SPR, "slots", NEED_FIXED },
		{ SPR, "topdown-fe-bound", NEED_FIXED },
		{ SPR, "imc_free_running/dclk/", NEED_FIXED },
		{ SPR, "cpu/instructions,cmask=1/", NEED_GENERAL },
		{ SPR, "branches", NEED_GENERAL },
		{ SPR, "LLC-loads", NEED_GENERAL },
		{ SPR, "cas_count_read", NEED_GENERAL },
		{ ADL, "instructions", NEED_FIXED },
		{ ADL, "cpu_atom/topdown-retiring/", NEED_GENERAL },
		{ ZEN, "cycles", NEED_GENERAL },
		{ ZEN, "rc0", NEED_GENERAL },
		{ CMN, "cycles", NEED_FIXED },
		{ CMN, "cpu_cycles", NEED_FIXED },
		{ CMN, "instructions", NEED_GENERAL },
		{ CMN, "dtc_cycles", NEED_FIXED },
		{ CMN, "hnf_cache_miss", NEED_GENERAL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct hwt_events *events = events_on(cases[i].machine);

		if (events_add(events, cases[i].text)->instances->need != cases[i].need)
			fail_msg("%s on %s", cases[i].text, cases[i].machine);
		hwt_events_free(events);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_alias_resolves_on_every_mesh_and_for_one_node),
		cmocka_unit_test(every_field_takes_its_largest_value_and_no_more),
		cmocka_unit_test(a_term_replaces_the_bits_that_it_shares_with_the_alias),
		cmocka_unit_test(only_the_clocks_of_meshes_stay_apart),
		cmocka_unit_test(instances_know_which_counter_they_need),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
