/* SPDX-License-Identifier: MIT */
/* Energy, power and caps, from a powercap tree that changes. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mock_machine.h"
#include "sensor_rig.h"

#define ZONES "sys/class/powercap/intel-rapl"
#define PMU "sys/bus/event_source/devices/power/"
#define RANGE UINT64_C(262143328850)
#define JOULE UINT64_C(1000000)

#define assert_interval(ms, wanted) assert_string_equal(rig_interval(ms), wanted)
#define assert_total(wanted) assert_string_equal(rig_read(HWT_SPAN_TOTAL), wanted)

static void set(const char *zone, const char *file, uint64_t value)
{
	char number[32];

	snprintf(number, sizeof(number), "%" PRIu64 "\n", value);
	mock_write(number, ZONES "%s/%s", zone, file);
}

static void set_energy(uint64_t microjoules)
{
	set(":0", "energy_uj", microjoules);
}

static void add_zone(const char *zone, const char *name)
{
	mock_write(name, ZONES "%s/name", zone);
	set(zone, "max_energy_range_uj", RANGE);
	set(zone, "energy_uj", 0);
}

static const char *path_of(const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" ZONES ":0/%s", mock_root(), file);
	return path;
}

static void open_one_zone(uint64_t range, uint64_t start)
{
	rig_set_cpus(&(struct cpu_place){ 0 }, 1);
	add_zone(":0", "package-0\n");
	set(":0", "max_energy_range_uj", range);
	set_energy(start);
	assert_int_equal(rig_open(&energy_sensor), 2);
}

TEST(zones_go_by_their_names_and_count_once)
{
	static const char *const zones[][2] = {
		{ ":0", "package-36" },
		{ ":0:0", "dram" },
		{ ":0:1", "core" },
		{ ":0:a", "uncore" },
		{ ":1", "psys" },
		{ ":a", "package-7-die-0" },
		{ ":b", "package-7-die-1" },
		{ "-mmio:0", "package-36" },
		{ "-mmio:0:0", "dram" },
		{ ":c", "something-new" },
	};
	const struct cpu_place cpus[] = { { .package = 36 }, { .package = 7 } };

	rig_set_cpus(cpus, ARRAY_SIZE(cpus));
	for (size_t i = 0; i < ARRAY_SIZE(zones); i++)
		add_zone(zones[i][0], zones[i][1]);
	rig_open(&energy_sensor);
	for (size_t i = 0; i < ARRAY_SIZE(zones); i++)
		set(zones[i][0], "energy_uj", (i + 1) * JOULE);
	assert_interval(500, "energy p7 package 13; power p7 package 26; "
			     "energy p36 package 1; power p36 package 2; "
			     "energy p36 cores 3; power p36 cores 6; "
			     "energy p36 uncore 4; power p36 uncore 8; "
			     "energy p36 dram 2; power p36 dram 4; "
			     "energy p36 psys 5; power p36 psys 10");
	assert_string_equal(rig.readings[0].source, "powercap");

	rig.options.cpus = "0";
	assert_int_equal(rig_open(&energy_sensor), 10);
}

TEST(random_wraps_lose_nothing)
{
	for (uint64_t round = 1; round <= 10; round++) {
		uint64_t seed = round;
		const uint64_t range = round % 2 ? RANGE : 300 * JOULE + random_below(&seed, JOULE);
		uint64_t counter = range - random_below(&seed, 200 * JOULE);
		uint64_t interval = 0;
		uint64_t total = 0;

		open_one_zone(range, counter);
		for (int i = 0; i < 100; i++) {
			const uint64_t ms = 1 + random_below(&seed, 1000);
			const uint64_t gain = random_below(&seed, 300 * ms * 1000);

			counter = (counter + gain) % range;
			interval += gain;
			total += gain;
			set_energy(counter);
			rig_poll(ms);
			if (random_below(&seed, 20))
				continue;
			rig_read(HWT_SPAN_INTERVAL);
			assert_int_equal(rig.readings[0].status, HWT_STATUS_OK);
			assert_near(rig.readings[0].value, (double)interval / 1e6, 1e-7);
			interval = 0;
		}
		rig_read(HWT_SPAN_TOTAL);
		assert_int_equal(rig.readings[0].status, HWT_STATUS_OK);
		assert_near(rig.readings[0].value, (double)total / 1e6, 1e-7);
	}
}

TEST(a_reset_or_a_jump_is_no_wrap)
{
	open_one_zone(RANGE, 240000 * JOULE);
	set_energy(240100 * JOULE);
	assert_interval(1000, "energy p0 package 100; power p0 package 100");
	set_energy(5 * JOULE);
	assert_interval(1000, "energy p0 package not_counted; power p0 package not_counted");
	assert_contains(rig.readings[0].reason, "reset");
	set_energy(55 * JOULE);
	assert_interval(1000, "energy p0 package 50; power p0 package 50");
	set_energy(200000 * JOULE);
	assert_interval(1000, "energy p0 package not_counted; power p0 package not_counted");
	assert_total("energy p0 package 150 partial; power p0 package 75 partial");
}

TEST(a_suspend_is_no_wrap_even_near_the_top)
{
	open_one_zone(RANGE, RANGE - JOULE);
	set_energy(JOULE);
	rig_poll_after_suspend(500);
	assert_total("energy p0 package not_counted; power p0 package not_counted");
	assert_contains(rig.readings[0].reason, "suspended");
}

TEST(a_fall_without_a_range_has_no_value)
{
	open_one_zone(0, 9 * JOULE);
	set_energy(JOULE);
	assert_interval(500, "energy p0 package not_counted; power p0 package not_counted");
	assert_contains(rig.readings[0].reason, "max_energy_range_uj");
}

TEST(a_long_silence_may_hide_a_wrap)
{
	open_one_zone(RANGE, 0);
	set_energy(3000 * JOULE);
	assert_interval(30000, "energy p0 package 3000; power p0 package 100");
	set_energy(6600 * JOULE);
	assert_interval(3600000, "energy p0 package 3600 partial; power p0 package 1 partial");
	assert_contains(rig.readings[0].reason, "wrapped");
}

TEST(a_bad_file_costs_one_interval_and_no_energy)
{
	static const char *const bad[] = { "", "\n", "junk\n", "-5\n", "999999999999999\n", NULL };
	uint64_t joules = 0;

	open_one_zone(RANGE, 0);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		if (bad[i])
			mock_write(bad[i], ZONES ":0/energy_uj");
		else
			assert_int_equal(unlink(path_of("energy_uj")), 0);
		rig_interval(500);
		assert_false(reading_has_value(&rig.readings[0]));
		assert_contains(rig.readings[1].reason, "energy_uj");

		set_energy((joules += 40) * JOULE);
		assert_interval(500, "energy p0 package 40; power p0 package 40");
		assert_int_equal(rig.readings[0].elapsed_ns, NS_PER_SECOND);
	}
	assert_total("energy p0 package 240; power p0 package 40");
}

TEST(a_total_is_partial_without_its_first_or_last_sample)
{
	open_one_zone(RANGE, 0);
	set_energy(10 * JOULE);
	rig_poll(1000);
	mock_write("", ZONES ":0/energy_uj");
	rig_poll(1000);
	assert_total("energy p0 package 10 partial; power p0 package 10 partial");

	rig_open(&energy_sensor);
	set_energy(30 * JOULE);
	assert_interval(1000, "energy p0 package not_counted; power p0 package not_counted");
	set_energy(50 * JOULE);
	assert_interval(1000, "energy p0 package 20; power p0 package 20");
	assert_total("energy p0 package 20 partial; power p0 package 20 partial");
}

TEST(a_file_may_be_renamed_over)
{
	char fresh[PATH_MAX];

	open_one_zone(RANGE, 0);
	set(":0", "fresh", 7 * JOULE);
	snprintf(fresh, sizeof(fresh), "%s", path_of("fresh"));
	assert_int_equal(rename(fresh, path_of("energy_uj")), 0);
	assert_interval(1000, "energy p0 package 7; power p0 package 7");
}

TEST(no_time_gives_no_power)
{
	open_one_zone(RANGE, 0);
	assert_interval(0, "energy p0 package 0; power p0 package not_counted");
}

TEST(a_file_for_root_alone_is_denied)
{
	const uid_t self = geteuid();

	open_one_zone(RANGE, 0);
	assert_int_equal(chmod(path_of("energy_uj"), 0), 0);
	if (self == 0 && seteuid(65534)) {
		print_message("root cannot become another user here\n");
		skip();
	}
	rig_interval(500);
	assert_int_equal(seteuid(self), 0);
	assert_total("energy p0 package denied; power p0 package denied");
	assert_contains(rig.readings[0].reason, "sudo chmod a+r");
}

TEST(caps_follow_their_files)
{
	rig_set_cpus(&(struct cpu_place){ 0 }, 1);
	add_zone(":0", "package-0-die-0");
	add_zone(":0:0", "core");
	add_zone(":0:1", "dram");
	add_zone(":1", "package-0-die-1");
	set(":0", "constraint_0_power_limit_uw", 120500000);
	set(":0:0", "constraint_0_power_limit_uw", 0);
	set(":1", "constraint_0_power_limit_uw", 100 * JOULE);
	rig_open(&power_cap_sensor);
	assert_interval(500, "power_cap p0 package 220.5");
	assert_null(rig.readings[0].reason);
	set(":0", "enabled", 0);
	set(":1", "constraint_0_power_limit_uw", 80 * JOULE);
	assert_interval(500, "power_cap p0 package 200.5");
	assert_contains(rig.readings[0].reason, "not enabled");
	mock_write("", ZONES ":0/constraint_0_power_limit_uw");
	assert_interval(500, "power_cap p0 package 80 partial");
}

TEST(another_machines_pmu_is_not_opened)
{
	rig_set_cpus(&(struct cpu_place){ 0 }, 1);
	mock_write("11", PMU "type");
	mock_write("0", PMU "cpumask");
	mock_write("config:0-7", PMU "format/event");
	mock_write("event=2", PMU "events/energy-pkg");
	rig_open(&energy_sensor);
	assert_interval(500, "energy p0 package unsupported; power p0 package unsupported");
	assert_contains(rig.readings[0].reason, "not this machine's");
	add_zone(":0", "package-0");
	rig_open(&energy_sensor);
	assert_interval(500, "energy p0 package 0; power p0 package 0");
}

TEST(a_zone_that_changes_hands_is_not_read)
{
	const struct cpu_place cpus[] = { { .package = 0 }, { .package = 1 } };

	rig_set_cpus(cpus, ARRAY_SIZE(cpus));
	add_zone(":0", "package-0\n");
	add_zone(":0:0", "dram\n");
	rig_open(&energy_sensor);
	assert_int_equal(unlink(path_of("energy_uj")), 0);
	add_zone(":0", "package-1\n");
	set_energy(5 * JOULE);
	assert_interval(500, "energy p0 package gone; power p0 package gone; "
			     "energy p0 dram gone; power p0 dram gone");
	assert_contains(rig.readings[0].reason, "another package");

	mock_write("package-0\n", ZONES ":0/name");
	assert_interval(500, "energy p0 package 5; power p0 package 5; "
			     "energy p0 dram 0; power p0 dram 0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(zones_go_by_their_names_and_count_once),
		RIG_TEST(random_wraps_lose_nothing),
		RIG_TEST(a_reset_or_a_jump_is_no_wrap),
		RIG_TEST(a_suspend_is_no_wrap_even_near_the_top),
		RIG_TEST(a_fall_without_a_range_has_no_value),
		RIG_TEST(a_long_silence_may_hide_a_wrap),
		RIG_TEST(a_bad_file_costs_one_interval_and_no_energy),
		RIG_TEST(a_total_is_partial_without_its_first_or_last_sample),
		RIG_TEST(a_file_may_be_renamed_over),
		RIG_TEST(a_zone_that_changes_hands_is_not_read),
		RIG_TEST(no_time_gives_no_power),
		RIG_TEST(a_file_for_root_alone_is_denied),
		RIG_TEST(caps_follow_their_files),
		RIG_TEST(another_machines_pmu_is_not_opened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
