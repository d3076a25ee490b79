/* SPDX-License-Identifier: MIT */
/* The probe, on the CPUs that run the test. */
#include <sched.h>
#include <unistd.h>

#include "frequencies.h"
#include "unit.h"

static struct hwt_freq *open_probe(uint64_t flags)
{
	const struct hwt_freq_options options = { .size = sizeof(options),
						  .source = "probe",
						  .flags = HWT_FREQ_NO_SENSORS | flags };
	struct hwt_freq *freq;

	assert_ok(hwt_freq_open(&options, &freq));
	return freq;
}

/* On a busy machine, a probe may be too late for a frame. */
static void take_timely_interval(struct hwt_freq *freq, int cpu)
{
	for (int tries = 0; tries < 100; tries++) {
		take_interval(freq);
		if (of_cpu("busy_mhz", cpu)->status != HWT_STATUS_NOT_COUNTED)
			return;
		usleep(100000);
	}
}

TEST(it_estimates_a_clock_and_leaves_the_affinity_alone)
{
	const int cpu = sched_getcpu();
	struct hwt_freq *freq;
	cpu_set_t before;
	cpu_set_t after;

	assert_ok(sched_getaffinity(0, sizeof(before), &before));
	freq = open_probe(HWT_FREQ_BACKGROUND);
	take_timely_interval(freq, cpu);
	assert_figure(of_cpu("busy_mhz", cpu), ESTIMATED, 4000, 3900);
	assert_string_equal(of_cpu("busy_mhz", cpu)->source, "probe");
	assert_ok(sched_getaffinity(0, sizeof(after), &after));
	assert_true(CPU_EQUAL(&before, &after));
	hwt_freq_close(freq);
}

TEST(cpus_outside_the_mask_say_so)
{
	const int cpu = sched_getcpu();
	struct hwt_freq *freq;
	cpu_set_t before;
	cpu_set_t one;

	assert_ok(sched_getaffinity(0, sizeof(before), &before));
	if (CPU_COUNT(&before) < 2) {
		print_message("this needs two CPUs\n");
		skip();
	}
	CPU_ZERO(&one);
	CPU_SET((size_t)cpu, &one);
	assert_ok(sched_setaffinity(0, sizeof(one), &one));
	freq = open_probe(0);
	take_timely_interval(freq, cpu);
	assert_ok(sched_setaffinity(0, sizeof(before), &before));
	for (int other = 0; other < CPU_SETSIZE; other++) {
		if (other != cpu && CPU_ISSET((size_t)other, &before))
			assert_lacking(of_cpu("busy_mhz", other), DENIED, "affinity");
	}
	assert_figure(of_machine("busy_mhz"), PARTIAL, of_cpu("busy_mhz", cpu)->value, 0);
	hwt_freq_close(freq);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_estimates_a_clock_and_leaves_the_affinity_alone),
		cmocka_unit_test(cpus_outside_the_mask_say_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
