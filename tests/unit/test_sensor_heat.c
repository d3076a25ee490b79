/* SPDX-License-Identifier: MIT */
/* Temperatures and throttle counts, and what is said of sensors that a machine lacks. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "mock_machine.h"
#include "sensor_rig.h"

#define HWMON "sys/class/hwmon/hwmon"
#define THROTTLE "sys/devices/system/cpu/cpu%d/thermal_throttle/%s_throttle_count"

#define assert_interval(wanted) assert_string_equal(rig_interval(500), wanted)
#define set_cpus(...)                                           \
	rig_set_cpus((const struct cpu_place[]){ __VA_ARGS__ }, \
		     sizeof((struct cpu_place[]){ __VA_ARGS__ }) / sizeof(struct cpu_place))

static void add_chip(int number, const char *name, const char *device)
{
	char path[PATH_MAX];

	mock_write(name, HWMON "%d/name", number);
	snprintf(path, sizeof(path), "%s/" HWMON "%d/device", mock_root(), number);
	if (device)
		assert_int_equal(symlink(device, path), 0);
}

static void add_channel(int chip, int channel, const char *label, const char *millidegrees)
{
	if (label)
		mock_write(label, HWMON "%d/temp%d_label", chip, channel);
	mock_write(millidegrees, HWMON "%d/temp%d_input", chip, channel);
}

TEST(coretemp_has_sparse_cores_in_several_packages)
{
	set_cpus({ .package = 0 }, { .package = 0, .core = 12 }, { .package = 1, .core = 12 });
	add_chip(0, "nvme\n", NULL);
	add_channel(0, 1, "Core 0\n", "1000\n");
	add_chip(1, "coretemp\n", NULL);
	add_channel(1, 1, "Physical id 1\n", "70000\n");
	add_channel(1, 14, "Core 12\n", "68500\n");
	add_chip(2, "coretemp\n", NULL);
	add_channel(2, 1, "Package id 0\n", "50000\n");
	add_channel(2, 2, "Core 0\n", "-4000\n");
	add_channel(2, 14, "Core 12\n", "48000\n");
	rig_open(&temperature_sensor);
	assert_interval("temperature p0 50; temperature p0 c0 -4; temperature p0 c12 48; "
			"temperature p1 70; temperature p1 c12 68.5");

	rig.options.cpus = "1";
	rig_open(&temperature_sensor);
	assert_interval("temperature p0 50; temperature p0 c12 48");
	rig.options.flags = HWT_FREQ_NO_CPUS;
	rig_open(&temperature_sensor);
	assert_interval("temperature p0 50");
}

static void remove_input(int chip, int channel)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" HWMON "%d/temp%d_input", mock_root(), chip, channel);
	assert_int_equal(unlink(path), 0);
}

TEST(a_chip_or_channel_that_changes_hands_is_not_read)
{
	set_cpus({ .package = 0 }, { .package = 0, .core = 1 });
	add_chip(0, "coretemp\n", NULL);
	add_channel(0, 1, "Package id 0\n", "50000\n");
	add_channel(0, 2, "Core 0\n", "40000\n");
	rig_open(&temperature_sensor);

	remove_input(0, 2);
	add_channel(0, 2, "Core 1\n", "41000\n");
	assert_interval("temperature p0 50; temperature p0 c0 gone");
	remove_input(0, 1);
	add_channel(0, 1, "Package id 1\n", "60000\n");
	add_channel(0, 2, "Core 0\n", "45000\n");
	assert_interval("temperature p0 gone; temperature p0 c0 gone");
}

static void add_two_counted_chips(void)
{
	add_chip(3, "coretemp", "../../coretemp.1");
	add_channel(3, 1, "Package id 1", "61000");
	add_chip(4, "coretemp", "../../coretemp.0");
	add_channel(4, 1, "Package id 0", "60000");
}

TEST(coretemp_may_count_packages_that_have_other_ids)
{
	set_cpus({ .package = 1 }, { .package = 8442 });
	add_two_counted_chips();
	rig_open(&temperature_sensor);
	assert_interval("temperature p1 60; temperature p8442 61");
}

TEST(coretemp_may_count_dies)
{
	set_cpus({ .die = 0 }, { .die = 1 });
	add_two_counted_chips();
	rig_open(&temperature_sensor);
	assert_interval("temperature p0 d0 60; temperature p0 d1 61");
}

TEST(an_old_coretemp_keeps_its_files_in_the_device)
{
	set_cpus({ .core = 0 });
	mock_write("coretemp", HWMON "0/device/name");
	mock_write("Core 0", HWMON "0/device/temp2_label");
	mock_write("41000", HWMON "0/device/temp2_input");
	rig_open(&temperature_sensor);
	assert_interval("temperature p0 c0 41");
}

TEST(k10temp_goes_by_pci_address_and_prefers_tdie)
{
	set_cpus({ .package = 0 }, { .package = 1 });
	add_chip(0, "k10temp", "../0000:00:1a.3");
	add_channel(0, 1, "Tctl", "87000");
	add_channel(0, 2, "Tdie", "60000");
	add_channel(0, 3, "Tccd1", "58000");
	add_chip(1, "k10temp", "../0000:00:19.3");
	add_channel(1, 1, NULL, "45125");
	rig_open(&temperature_sensor);
	assert_interval("temperature p0 45.125; temperature p1 60");
	assert_string_equal(rig.readings[0].source, "k10temp");

	set_cpus({ .package = 0 }, { .package = 0, .core = 1 });
	rig_open(&temperature_sensor);
	assert_interval("temperature p0 d0 45.125; temperature p0 d1 60");
}

TEST(a_bad_temperature_costs_that_reading_alone)
{
	static const char *const bad[] = { "", "warm", "4294967295000", "-300000" };

	set_cpus({ .core = 0 });
	add_chip(0, "coretemp", NULL);
	add_channel(0, 1, "Package id 0", "50000");
	add_channel(0, 2, "Core 0", "");
	rig_open(&temperature_sensor);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		add_channel(0, 2, NULL, bad[i]);
		assert_interval("temperature p0 50; temperature p0 c0 not_counted");
		add_channel(0, 2, NULL, "47000");
		assert_interval("temperature p0 50; temperature p0 c0 47");
	}
}

static void set_throttles(const char *first_core, const char *second_core, const char *package)
{
	for (int cpu = 0; cpu < 4; cpu++) {
		mock_write(cpu % 2 ? second_core : first_core, THROTTLE, cpu, "core");
		mock_write(package, THROTTLE, cpu, "package");
	}
}

TEST(throttle_counts_are_differences_and_siblings_are_not_added)
{
	set_cpus({ .core = 0 }, { .core = 4 }, { .core = 0 }, { .core = 4 });
	set_throttles("100", "200", "1000");
	rig_open(&throttle_sensor);
	set_throttles("103", "200", "1007");
	assert_interval("throttle_count p0 7; throttle_count p0 c0 3; throttle_count p0 c4 0");
	set_throttles("", "5", "1008");
	assert_interval("throttle_count p0 1; throttle_count p0 c0 not_counted; "
			"throttle_count p0 c4 not_counted");
	set_throttles("105", "6", "1008");
	assert_interval("throttle_count p0 0; throttle_count p0 c0 2; throttle_count p0 c4 1");
	assert_string_equal(
		rig_read(HWT_SPAN_TOTAL),
		"throttle_count p0 8; throttle_count p0 c0 5; throttle_count p0 c4 1 partial");

	rig.options.cpus = "3";
	rig_open(&throttle_sensor);
	assert_interval("throttle_count p0 0; throttle_count p0 c4 0");
}

static void note_outcome(void *data, const char *name, enum hwt_status status, const char *reason)
{
	text_printf(data, "%s %s: %s\n", name, hwt_status_name(status), reason ? reason : "");
}

TEST(a_sensor_that_is_lacking_has_no_readings_and_trying_it_says_why)
{
	struct hwt_freq_options options = { .size = sizeof(options) };
	struct text outcomes = { 0 };

	set_cpus({ .core = 0 });
	for (const struct sensor *const *sensor = sensors; *sensor; sensor++)
		assert_int_equal(rig_open(*sensor), 0);
	mock_write("3", THROTTLE, 0, "package");
	options.sysfs = mock_machine()->sysfs;
	assert_ok(freq_try_each(&options, sensor_try, note_outcome, &outcomes));
	assert_contains(text_string(&outcomes), "energy unsupported: there is no power PMU");
	assert_contains(text_string(&outcomes), "modprobe coretemp");
	assert_contains(text_string(&outcomes), "throttle_count ok: \n");
	text_free(&outcomes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(coretemp_has_sparse_cores_in_several_packages),
		RIG_TEST(a_chip_or_channel_that_changes_hands_is_not_read),
		RIG_TEST(coretemp_may_count_packages_that_have_other_ids),
		RIG_TEST(coretemp_may_count_dies),
		RIG_TEST(an_old_coretemp_keeps_its_files_in_the_device),
		RIG_TEST(k10temp_goes_by_pci_address_and_prefers_tdie),
		RIG_TEST(a_bad_temperature_costs_that_reading_alone),
		RIG_TEST(throttle_counts_are_differences_and_siblings_are_not_added),
		RIG_TEST(a_sensor_that_is_lacking_has_no_readings_and_trying_it_says_why),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
