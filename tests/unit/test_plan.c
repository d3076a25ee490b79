/* SPDX-License-Identifier: MIT */
#include "count/schedule.h"
#include "event_lists.h"
#include "machine/topology.h"

static struct hwt_events *events;
static struct plan plan;
static struct text shape;

static int release(void **state UNUSED)
{
	plan_release(&plan);
	hwt_events_free(events);
	text_free(&shape);
	events = NULL;
	return 0;
}

/* The groups in braces, with a "+" before each helper and the PMU after each bound group. */
static const char *describe(void)
{
	text_truncate(&shape, 0);
	for (size_t i = 0; i < plan.groups.count; i++) {
		const struct plan_group *group = &plan.groups.items[i];

		for (size_t at = 0; i != plan.clock_group && at < group->count; at++) {
			const size_t counter = plan_member(&plan, group, at);

			text_printf(&shape, "%s%s%s", at ? "," : "{",
				    counter < plan.asked_count ? "" : "+",
				    plan.counters.items[counter].spec->name);
		}
		if (i != plan.clock_group)
			text_printf(&shape, "}%s", group->pmu ? group->pmu->name : "");
	}
	return text_string(&shape);
}

static const char *planned(const char *machine, const char *text)
{
	release(NULL);
	events = events_on(machine);
	events_add(events, text);
	assert_ok(plan_make(&plan, events, NULL));
	return describe();
}

TEST(the_events_of_a_ratio_share_a_group)
{
	assert_string_equal(planned(ZEN, "cycles,branches,cs,instructions,branch-misses,faults"),
			    "{cycles,instructions}{branches,branch-misses}{cs,faults}");
	assert_string_equal(planned(ZEN, "cycles:u,instructions:k,instructions:u"),
			    "{cycles:u,instructions:u}{instructions:k}");
	assert_string_equal(planned(ZEN, "instructions,instructions,cycles:D"),
			    "{instructions}{instructions}{cycles:D}");
}

TEST(a_group_that_was_asked_for_takes_no_one_else)
{
	assert_string_equal(planned(ZEN, "{cycles,cs},instructions,faults"),
			    "{cycles,cs}{instructions}{faults}");
}

TEST(slots_lead_the_top_down_events_whether_asked_for_or_not)
{
	assert_string_equal(planned(SPR, "topdown-retiring,cs,topdown-be-bound"),
			    "{+slots,topdown-retiring,topdown-be-bound}{cs}");
	assert_string_equal(planned(SPR, "topdown-retiring,slots"), "{slots,topdown-retiring}");
	assert_string_equal(planned(SPR, "{cycles,topdown-retiring,slots}"),
			    "{slots,topdown-retiring,cycles}");
	assert_string_equal(planned(SPR, "topdown-retiring,topdown-retiring"),
			    "{+slots,topdown-retiring}{+slots,topdown-retiring}");
}

TEST(a_group_never_spans_kinds_of_core_or_meshes)
{
	assert_string_equal(planned(ADL, "{cycles,instructions}"),
			    "{cycles,instructions}cpu_atom{cycles,instructions}cpu_core");
	assert_string_equal(planned(CMN, "{hnf_cache_miss,hnf_cache_fill}"),
			    "{hnf_cache_miss,hnf_cache_fill}arm_cmn_0"
			    "{hnf_cache_miss,hnf_cache_fill}arm_cmn_1");
}

TEST(a_split_falls_at_the_same_event_on_each_pmu)
{
	planned(ADL, "{cycles,instructions,branches}");
	assert_ok(plan_split_group(&plan, 0, 2));
	assert_string_equal(describe(), "{cycles,instructions}cpu_atom{cycles,instructions}cpu_core"
					"{branches}cpu_atom{branches}cpu_core");
}

TEST(no_split_parts_a_top_down_metric_from_its_slots)
{
	planned(SPR, "{topdown-retiring,cycles}");
	assert_ok(plan_split_group(&plan, 0, 1));
	assert_string_equal(describe(), "{+slots,topdown-retiring,cycles}");
	assert_ok(plan_split_group(&plan, 0, 2));
	assert_string_equal(describe(), "{+slots,topdown-retiring}{cycles}");
}

static void add_random_events(uint64_t *seed)
{
	static const char *const names[] = {
		"cycles",
		"instructions:u",
		"branches",
		"branch-misses",
		"cs",
		"slots",
		"duration_time",
		"r1a8",
		"topdown-retiring",
		"cpu_atom/event=1/",
		"faults",
		"{cycles,cs}",
		"{topdown-be-bound,branches,cpu_core/event=2/}:W",
	};

	for (uint64_t left = 1 + random_below(seed, 80); left; left--)
		events_add(events, names[random_below(seed, ARRAY_SIZE(names))]);
}

static void check_groups(void)
{
	size_t members = 0;

	for (size_t i = 0; i < plan.groups.count; i++) {
		const struct plan_group *group = &plan.groups.items[i];

		assert_true(group->count > 0);
		members += group->count;
		for (size_t at = 0; at < group->count; at++) {
			const struct plan_counter *member =
				&plan.counters.items[plan_member(&plan, group, at)];

			assert_int_equal(member->group, i);
			assert_ptr_equal(plan_binding_pmu(member->instance), group->pmu);
		}
	}
	assert_int_equal(members, plan.members.count);
}

static void check_order(void)
{
	size_t at = 0;

	for (size_t i = 0; i < hwt_events_size(events); i++) {
		const size_t instances = events->list.items[i].instance_count;

		for (size_t left = instances ? instances : 1; left; left--)
			assert_int_equal(plan.counters.items[at++].event, i);
	}
	assert_int_equal(at, plan.asked_count);
}

static void check_linked_groups(void)
{
	size_t *link_of = calloc(plan.groups.count, sizeof(*link_of));
	linked_groups_vec links;
	size_t groups = 0;

	assert_ok(linked_groups_find(&links, &plan, true));
	for (size_t i = 0; i < links.count; i++) {
		for (size_t at = 0; at < links.items[i].groups.count; at++, groups++)
			link_of[links.items[i].groups.items[at]] = i;
	}
	assert_int_equal(groups, plan.groups.count - 1);
	for (size_t i = 1; i < plan.asked_count; i++) {
		const struct plan_counter *counter = &plan.counters.items[i];

		if (counter->event == counter[-1].event)
			assert_int_equal(link_of[counter->group], link_of[counter[-1].group]);
	}
	linked_groups_release(&links);
	free(link_of);
}

TEST(every_instance_is_in_one_group_however_the_plan_is_split)
{
	for (uint64_t round = 0, seed = 3; round < 100; round++) {
		const struct cpuset *cpus = NULL;

		release(NULL);
		events = events_on(ADL);
		add_random_events(&seed);
		if (round % 2)
			assert_ok(topology_online(&events->machine, &cpus));
		assert_ok(plan_make(&plan, events, cpus));
		for (int cut = 0; cut < 10; cut++) {
			const size_t group = random_below(&seed, plan.groups.count);
			const size_t count = plan.groups.items[group].count;

			if (count > 1)
				assert_ok(plan_split_group(&plan, group,
							   1 + random_below(&seed, count - 1)));
		}
		check_order();
		check_groups();
		check_linked_groups();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_events_of_a_ratio_share_a_group),
		cmocka_unit_test(a_group_that_was_asked_for_takes_no_one_else),
		cmocka_unit_test(slots_lead_the_top_down_events_whether_asked_for_or_not),
		cmocka_unit_test(a_group_never_spans_kinds_of_core_or_meshes),
		cmocka_unit_test(a_split_falls_at_the_same_event_on_each_pmu),
		cmocka_unit_test(no_split_parts_a_top_down_metric_from_its_slots),
		cmocka_unit_test(every_instance_is_in_one_group_however_the_plan_is_split),
	};

	return cmocka_run_group_tests(tests, NULL, release);
}
