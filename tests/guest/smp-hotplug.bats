#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# CPUs that go and come during a count. With two CPUs the guest's counts are not exact.

# Single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016

load helpers

OFF='echo 0 >/sys/devices/system/cpu/cpu1/online'
ON='echo 1 >/sys/devices/system/cpu/cpu1/online'

# CPU 1 is away from 1.5 s to 3.5 s, and works in the first second and in the sixth.
WORK='taskset 2 retire 20000000'
AWAY_AND_BACK="$WORK; sleep 1.5; $OFF; sleep 2; $ON; sleep 1.7; $WORK; sleep 1"

@test "an offline CPU's interval is gone, and counting resumes when it returns" {
	count -a -A -I 1000 -e instructions,cpu-clock sh -c "$AWAY_AND_BACK"
	assert_readings 'map(select(.cpu == 0)) | length == 14 and all(.status == "ok")'
	for index in 0 1; do
		of_cpu_1="map(select(.cpu == 1 and .index == $index))"
		assert_readings "$of_cpu_1 | .[0] | is(2e7; 2e9)" \
			"$of_cpu_1 | .[1].status | IN(\"partial\", \"gone\")" \
			"$of_cpu_1 | .[2] | missing(\"gone\")" \
			"$of_cpu_1 | .[3].status != \"ok\"" \
			"$of_cpu_1 | .[5] | is(2e7; 2e9)"
	done
}

@test "a sum over CPUs is partial while one is away, and so is the total" {
	count -a -I 1000 --summary -e cpu-clock sh -c "$AWAY_AND_BACK"
	assert_readings ".[0] | .status == \"ok\" and $(near 2e9 1)" \
		".[2] | .status == \"partial\" and .reason > \"\" and $(near 1e9 1)" \
		".[5] | .status == \"ok\" and $(near 2e9 1)" \
		'last | .elapsed > 6 and .status == "partial"'
}

@test "a CPU that went and came between two reads makes the total partial" {
	count -a -e cpu-clock,instructions sh -c "sleep 1; $OFF; sleep 1; $ON; sleep 1"
	assert_readings 'length == 2' 'all(.status == "partial")'
}

@test "a CPU that is offline from the start is left out of -a, and refused in -C" {
	guest_sh "$OFF"
	count -a -A -e instructions true
	assert_readings 'only | .cpu == 0 and .status == "ok"'
	run --separate-stderr hwtally stat -C 1 -e instructions true
	assert_error 125 'CPU 1' 'offline|not online'
}

@test "a task is counted on when its CPU goes" {
	count -e page-faults,instructions:u sh -c "taskset 2 sh -c '$OFF; workload touch 1000'"
	assert_readings '.[0] | is(1000; 1500)' '.[1] | is(1000; 1e9)'
}
