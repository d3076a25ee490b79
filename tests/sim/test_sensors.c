/* SPDX-License-Identifier: MIT */
/* RAPL's power PMU and the meshes' clocks. */
#include "sensor_rig.h"
#include "sim.h"

/* RAPL's events, and their counts in a microsecond at one watt. */
#define CORE 1
#define PKG 2
#define RAM 3
#define PSYS 5
#define WATTS(watts) ((uint64_t)((watts)*4294.967296 + 0.5))
#define DTC_CYCLES 3

#define SENSOR_TEST(name) cmocka_unit_test_teardown(name, halt)

static int halt(void **state)
{
	rig_release(state);
	return sim_halt(state);
}

static void open_sensor(const struct sensor *sensor)
{
	rig.options.sysfs = sim_sysfs();
	rig.options.procfs = sim_procfs();
	rig.is_live = true;
	sim_set_call_cost(0);
	rig_open(sensor);
}

static const char *measure(uint64_t ms)
{
	sim_advance(ms * NS_PER_MS);
	return rig_interval(ms);
}

static void boot_two_packages(void)
{
	sim_boot(SIM_SPR);
	sim_set_rate("power", PKG, 0, WATTS(200));
	sim_set_rate("power", RAM, 0, WATTS(250));
	for (int cpu = 4; cpu < 8; cpu++) {
		sim_set_rate("power", PKG, cpu, WATTS(300));
		sim_set_rate("power", RAM, cpu, WATTS(400));
	}
}

TEST(each_package_and_domain_has_its_energy)
{
	boot_two_packages();
	open_sensor(&energy_sensor);
	assert_string_equal(measure(500), "energy p0 package 100; power p0 package 200; "
					  "energy p0 dram 125; power p0 dram 250; "
					  "energy p1 package 150; power p1 package 300; "
					  "energy p1 dram 200; power p1 dram 400");
	assert_string_equal(rig.readings[0].source, "perf-power");
	measure(1500);
	assert_contains(rig_read(HWT_SPAN_TOTAL), "energy p1 package 600; power p1 package 300;");
}

TEST(only_the_chosen_package_is_counted)
{
	boot_two_packages();
	rig.options.cpus = "6";
	open_sensor(&energy_sensor);
	assert_string_equal(measure(1000), "energy p1 package 300; power p1 package 300; "
					   "energy p1 dram 400; power p1 dram 400");
}

TEST(the_platform_is_counted_once)
{
	boot_two_packages();
	sim_write("event=0x05", "sys/devices/power/events/energy-psys");
	sim_write("2.3283064365386962890625e-10", "sys/devices/power/events/energy-psys.scale");
	sim_set_rate("power", PSYS, SIM_ANY_CPU, WATTS(900));
	open_sensor(&energy_sensor);
	assert_contains(measure(1000), "energy p0 psys 900;");
	assert_int_equal(rig.count, 10);
}

TEST(energy_goes_on_when_its_cpu_goes_offline)
{
	boot_two_packages();
	open_sensor(&energy_sensor);
	measure(100);
	sim_set_online(4, false);
	measure(100);
	assert_contains(measure(1000), "energy p1 package 300; power p1 package 300;");
}

TEST(a_reset_that_the_kernel_took_for_a_wrap_has_no_value)
{
	boot_two_packages();
	open_sensor(&energy_sensor);
	sim_set_rate("power", PKG, 0, WATTS(200000));
	assert_contains(measure(500), "energy p0 package not_counted;");
	sim_set_rate("power", PKG, 0, WATTS(200));
	assert_contains(measure(500), "energy p0 package 100;");
	assert_contains(rig_read(HWT_SPAN_TOTAL), "power p0 package 200 partial;");
}

TEST(an_ordinary_user_is_denied_or_gets_powercap)
{
	boot_two_packages();
	sim_set_paranoid(2);
	open_sensor(&energy_sensor);
	assert_contains(measure(500), "energy p1 dram denied; power p1 dram denied");
	assert_contains(rig.readings[0].reason, "perf_event_paranoid");

	sim_write("package-0", "sys/class/powercap/intel-rapl:0/name");
	sim_write("0", "sys/class/powercap/intel-rapl:0/energy_uj");
	open_sensor(&energy_sensor);
	sim_write("9000000", "sys/class/powercap/intel-rapl:0/energy_uj");
	assert_string_equal(measure(500), "energy p0 package 9; power p0 package 18");
}

TEST(amds_cores_are_added_up_and_one_is_never_taken_for_all)
{
	sim_boot("amd-powercap");
	sim_set_rate("power", PKG, 0, WATTS(500));
	sim_set_rate("power_core", CORE, 0, WATTS(125));
	sim_set_rate("power_core", CORE, 2, WATTS(250));
	rig.options.cpus = "3";
	open_sensor(&energy_sensor);
	assert_string_equal(measure(2000), "energy p0 package 1000; power p0 package 500; "
					   "energy p0 cores 750; power p0 cores 375");

	sim_set_paranoid(2);
	open_sensor(&energy_sensor);
	sim_write("50000000", "sys/class/powercap/intel-rapl:0/energy_uj");
	assert_string_equal(measure(500), "energy p0 package 9; power p0 package 18");
}

TEST(each_mesh_has_its_clock)
{
	sim_boot(SIM_ARM);
	sim_set_rate("arm_cmn_0", DTC_CYCLES, SIM_ANY_CPU, 2000);
	sim_set_rate("arm_cmn_1", DTC_CYCLES, SIM_ANY_CPU, 1700);
	sim_write("6.11.9-generic", "proc/sys/kernel/osrelease");
	open_sensor(&mesh_sensor);
	assert_string_equal(measure(500), "mesh_mhz arm_cmn_0 2000; mesh_mhz arm_cmn_1 1700");
	assert_contains(rig.readings[0].reason, "lower bound");

	sim_write("6.12.0", "proc/sys/kernel/osrelease");
	open_sensor(&mesh_sensor);
	assert_string_equal(measure(500), "mesh_mhz arm_cmn_0 2000; mesh_mhz arm_cmn_1 1700");
	assert_null(rig.readings[0].reason);

	sim_set_paranoid(2);
	open_sensor(&mesh_sensor);
	assert_string_equal(measure(500), "mesh_mhz arm_cmn_0 denied; mesh_mhz arm_cmn_1 denied");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SENSOR_TEST(each_package_and_domain_has_its_energy),
		SENSOR_TEST(only_the_chosen_package_is_counted),
		SENSOR_TEST(the_platform_is_counted_once),
		SENSOR_TEST(energy_goes_on_when_its_cpu_goes_offline),
		SENSOR_TEST(a_reset_that_the_kernel_took_for_a_wrap_has_no_value),
		SENSOR_TEST(an_ordinary_user_is_denied_or_gets_powercap),
		SENSOR_TEST(amds_cores_are_added_up_and_one_is_never_taken_for_all),
		SENSOR_TEST(each_mesh_has_its_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
