/* SPDX-License-Identifier: MIT */
/* Names that libpfm4 knows, where no tables are imported. */
#include <dlfcn.h>
#include <stdlib.h>

#include "event_lists.h"

#define SPR_ID "GenuineIntel-6-8F-8"

static void need_libpfm(void)
{
#ifdef HWTALLY_FULLY_STATIC
	print_message("a fully static build goes without libpfm4\n");
	skip();
#else
	if (!dlopen("libpfm.so.4", RTLD_LAZY)) {
		print_message("libpfm4 is not installed\n");
		skip();
	}
#endif
#ifndef __x86_64__
	print_message("libpfm4 holds x86 events only on x86\n");
	skip();
#endif
}

static struct hwt_events *events_as(const char *machine, const char *cpuid)
{
	struct hwt_events *events;

	need_libpfm();
	events = events_on(machine);
	events->machine.cpuid = cpuid;
	return events;
}

static uint64_t config_of(struct hwt_events *events, const char *text)
{
	const struct event *event = events_add(events, text);

	assert_int_equal(event->instance_count, 1);
	return event->instances->config[0];
}

TEST(each_spelling_gives_the_encoding)
{
	struct hwt_events *events = events_as(SPR, SPR_ID);

	assert_int_equal(config_of(events, "MEM_LOAD_RETIRED.L3_MISS"), 0x20d1);
	assert_int_equal(config_of(events, "mem_load_retired.l3_miss:u"), 0x20d1);
	assert_int_equal(config_of(events, "MEM_LOAD_RETIRED:L3_MISS"), 0x20d1);
	assert_int_equal(config_of(events, "spr::MEM_LOAD_RETIRED:L3_MISS:c=2:i=1"), 0x28020d1);
	assert_int_equal(config_of(events, "cpu/mem_load_retired.l3_miss,cmask=1/"), 0x10020d1);
	assert_int_equal(events_add(events, "spr::BR_INST_RETIRED:COND:u=1")->modifiers.levels,
			 LEVEL_USER);
	assert_int_equal(
		events_add(events, "OCR.DEMAND_DATA_RD_ANY_RESPONSE")->instances->config[1],
		0x10001);
	assert_fault(events, "MEM_LOAD_RETIRED.L9_MISS", 0,
		     "unknown event 'MEM_LOAD_RETIRED.L9_MISS'; no vendor tables are imported");
	hwt_events_free(events);
}

TEST(the_cpuid_chooses_the_model_and_the_environment_is_untouched)
{
	struct hwt_events *sapphire = events_as(SPR, SPR_ID);
	struct hwt_events *skylake = events_as(SPR, "GenuineIntel-6-55-4");
	struct hwt_events *zen = events_as(ZEN, "AuthenticAMD-25-11-1");

	/* More often than there are link-map namespaces. */
	for (int i = 0; i < 20; i++) {
		assert_int_equal(config_of(sapphire, "UOPS_ISSUED.ANY"), 0x1ae);
		assert_int_equal(config_of(skylake, "UOPS_ISSUED.ANY"), 0x10e);
		assert_int_equal(config_of(zen, "RETIRED_INSTRUCTIONS"), 0xc0);
	}
	assert_fault(zen, "UOPS_ISSUED.ANY", 0, "unknown event");
	assert_fault(skylake, "spr::UOPS_ISSUED:ANY", 0, "unknown event");
	assert_null(getenv("LIBPFM_FORCE_PMU"));
	hwt_events_free(sapphire);
	hwt_events_free(skylake);
	hwt_events_free(zen);
}

TEST(an_unknown_or_hybrid_cpu_gets_no_other_model)
{
	struct hwt_events *future = events_as(SPR, "GenuineIntel-6-FE-0");
	struct hwt_events *hybrid = events_as(ADL, SPR_ID);

	assert_fault(future, "UOPS_ISSUED.ANY", 0, "unknown event");
	assert_fault(future, "RETIRED_INSTRUCTIONS", 0, "unknown event");
	assert_fault(hybrid, "UOPS_ISSUED.ANY", 0, "unknown event");
	hwt_events_free(future);
	hwt_events_free(hybrid);
}

TEST(without_a_pmu_a_known_name_is_unsupported)
{
	struct hwt_events *events;

	need_libpfm();
	events = events_in(scratch_folder());
	events->machine.cpuid = SPR_ID;
	assert_contains(events_add(events, "UOPS_ISSUED.ANY")->reason, "no hardware PMU");
	hwt_events_free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_spelling_gives_the_encoding),
		cmocka_unit_test(the_cpuid_chooses_the_model_and_the_environment_is_untouched),
		cmocka_unit_test(an_unknown_or_hybrid_cpu_gets_no_other_model),
		cmocka_unit_test(without_a_pmu_a_known_name_is_unsupported),
	};

	unsetenv("LIBPFM_FORCE_PMU");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
