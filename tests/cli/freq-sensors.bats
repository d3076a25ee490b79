#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The sensors of `freq`, on other projects' fixtures and on trees that change while it runs.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

sense() {
	hwtally freq --sysfs sys --format jsonl -o out.jsonl "$@"
}

use_fixture() {
	need_data "sensors/$1.tar.gz"
	tar -xzf "$DATA/sensors/$1.tar.gz" --strip-components 1
}

@test "node_exporter's fixture reads right" {
	use_fixture node_exporter
	sense -- sh -c '
		echo 240425366267 >sys/class/powercap/intel-rapl:0/energy_uj
		for cpu in 2 3; do
			echo 10 >sys/devices/system/cpu/cpu$cpu/thermal_throttle/package_throttle_count
		done'
	assert_readings 'named("energy") | map([.package, .domain, .value]) ==
			[[0, "package", 3], [0, "cores", 0]]' \
		'named("power_cap") | only | is(4090) and .unit == "W"' \
		'named("temperature") | map([.package, .core, .value]) ==
			[(0, 1) as $p | [$p, null, 55], [$p, 0, 54], [$p, 1, 52], [$p, 2, 53], [$p, 3, 50]]' \
		'named("throttle_count") | map([.package, .core, .value]) ==
			[[0, null, 0], [0, 0, 0], [0, 1, 0], [1, null, 4], [1, 0, 0], [1, 1, 0]]'
	sense -C 3 -- true
	assert_readings 'named("energy") == []' \
		'named("temperature") | map([.package, .core]) == [[1, null], [1, 1]]'
}

@test "procfs's fixture reads right, with its zone in hexadecimal" {
	use_fixture procfs
	sense -- true
	assert_readings 'named("energy") | map([.package, .domain, .value]) ==
			[[0, "package", 0], [0, "cores", 0], [10, "package", 0]]' \
		'named("power_cap") | map([.package, .value]) == [[0, 4090], [10, 4090]]' \
		'named("temperature") == []' 'named("throttle_count") | length == 3'
}

@test "energy is sampled while a command runs, so that wraps add up" {
	zone=sys/class/powercap/intel-rapl:0
	mkdir -p "$zone" sys/devices/system/cpu/cpu0
	echo package-0 >"$zone/name"
	echo 100000000 >"$zone/max_energy_range_uj"
	echo 60000000 >"$zone/energy_uj"
	# Each value stays until its access time shows that it was read, or else for 5 s.
	sense -- bash -c '
		for joules in 30 0 70; do
			echo $((joules * 1000000)) >fresh
			touch -a -d @1 fresh
			mv fresh "$0"
			for ((i = 0; i < 50 && $(stat -c %X "$0") == 1; i++)); do sleep 0.1; done
		done' "$zone/energy_uj"
	assert_readings 'named("energy") | only | .value == 210'
}

@test "a power PMU is read through perf events" {
	need_cpu_wide
	need_cpus 1
	# The event is cpu-clock, so that 100 nJ for each count is 100 W.
	mock_pmu power "cpumask=${CPUS[0]}" events/energy-pkg=event=0 events/energy-pkg.scale=1e-7 \
		events/energy-pkg.unit=Joules
	sense -- sleep 0.2
	assert_readings 'named("power") | only | is(90; 110) and .source == "perf-power"' \
		'named("energy") | only | .value >= 19 and .unit == "J" and .domain == "package"'
}

@test "an ordinary user is denied the energy, and gets the cap" {
	use_fixture node_exporter
	chmod 0 sys/class/powercap/*/energy_uj
	as_ordinary_user
	sense -- true
	assert_readings 'named("energy") + named("power") | length == 4 and
			all(missing("denied") and (.reason | test("chmod")))' \
		'named("power_cap") | only | is(4090)'
}
