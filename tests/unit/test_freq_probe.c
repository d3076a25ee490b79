/* SPDX-License-Identifier: MIT */
/* The probe, on the CPUs that run the test. */
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "frequencies.h"
#include "kernel/perf.h"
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

/* The clock by a chain of additions, each of which takes a cycle. The fastest of many is taken. */
static double mhz_by_additions(void)
{
	uint64_t least_ns = UINT64_MAX;

	for (int tries = 0; tries < 200; tries++) {
		const uint64_t start_ns = perf_now_ns();
		uint64_t sum = start_ns;

		for (int i = 0; i < 1000; i++) {
#ifdef __x86_64__
			__asm__ volatile(".rept 100; add %0, %0; .endr" : "+r"(sum) : : "cc");
#else
			__asm__ volatile(".rept 100; add %0, %0, %0; .endr" : "+r"(sum));
#endif
		}
		sum = perf_now_ns() - start_ns;
		least_ns = sum < least_ns ? sum : least_ns;
	}
	return 100000 * 1e3 / (double)least_ns;
}

/* The clock may change between the two measurements, so they get many chances to agree. */
static bool agrees_with_additions(struct hwt_freq *freq)
{
	for (int tries = 0; tries < 50; tries++) {
		const double mhz = mhz_by_additions();
		const int cpu = sched_getcpu();

		take_timely_interval(freq, cpu);
		if (fabs(of_cpu("busy_mhz", cpu)->value - mhz) < mhz / 10)
			return true;
		usleep(20000);
	}
	return false;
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
	assert_int_equal(of_cpu("busy_mhz", cpu)->status, HWT_STATUS_ESTIMATED);
	assert_string_equal(of_cpu("busy_mhz", cpu)->source, "probe");
	assert_true(agrees_with_additions(freq));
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
