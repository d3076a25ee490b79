#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# PMUs from a mock sysfs. They have the type of the software PMU, so they really count.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

# Two instances of an uncore PMU. Their event is cpu-clock, which counts each ns on their one CPU.
mock_boxes() {
	need_cpu_wide
	need_cpus 1
	mock_pmu uncore_box_0 "cpumask=${CPUS[0]}" events/ticks=event=0 "$@"
	mock_pmu uncore_box_1 "cpumask=${CPUS[-1]}" events/ticks=event=0 "$@"
}

# Counts for 0.1 s at least, and sets WALL to a span in ns that surely holds the measurement.
count_a_while() {
	local start=${EPOCHREALTIME/./}
	count --sysfs sys "$@" sleep 0.1
	WALL=$(((${EPOCHREALTIME/./} - start) * 1000))
}

@test "an alias, a bare alias and a term name the same event" {
	need_counting
	mock_pmu mock events/misses=event=2
	count --sysfs sys -e mock/misses/u,misses:u,mock/event=2/u,page-faults:u "$WORKLOAD" touch 500
	assert_readings 'length == 4' 'all(is(500; 700))' 'values_of | unique | length == 1'
}

@test ".scale and .unit apply to the value, and not to the raw count" {
	need_counting
	mock_pmu mock events/memory=event=2 events/memory.scale=3.90625e-3 events/memory.unit=MiB
	count --sysfs sys -e mock/memory/ "$WORKLOAD" touch 512
	assert_readings 'only | .unit == "MiB" and (.raw | between(512; 712))' \
		'only | .value - .raw / 256 | fabs < 1e-6'
	run --separate-stderr hwtally stat --sysfs sys -x, -e mock/memory/ "$WORKLOAD" touch 512
	assert_match "$stderr" '^2\.[0-9]{2},MiB,mock/memory/,'
}

@test "a PMU with a cpumask is counted there alone, whatever the target" {
	mock_boxes
	count_a_while -e uncore_box_1/ticks/
	assert_readings "only | is(1e8; $WALL)"
	count_a_while -a -A -e uncore_box_1/ticks/
	assert_readings "only | is(1e8; $WALL) and .cpu == ${CPUS[-1]}"
}

@test "the instances of a PMU are added up" {
	mock_boxes
	count_a_while -a -e box/ticks/
	assert_readings "only | is(2e8; 2 * $WALL) and .name == \"box/ticks/\""
}

@test "--no-merge gives a row for each instance" {
	mock_boxes
	count_a_while -a --no-merge -e box/ticks/
	assert_readings 'map(.pmu) == ["uncore_box_0", "uncore_box_1"]' \
		"all(is(1e8; $WALL) and .name == \"box/ticks/\" and .index == 0)"
}

@test "a .snapshot event is a level, so intervals take no differences" {
	mock_boxes events/level=event=0 events/level.snapshot=1
	count_a_while -a -I 20 -e uncore_box_0/level/,uncore_box_0/ticks/
	assert_readings "named(\"uncore_box_0/ticks/\") | total | between(1e8; $WALL)" \
		"named(\"uncore_box_0/level/\") | values_of | . == sort and (last | between(1e8; $WALL))"
}

@test "a value too wide for its field, an unknown term and an unfilled one are refused" {
	mock_pmu mock 'format/node=config1:0-3' 'events/watch=event=2,node=?'
	run --separate-stderr hwtally stat --sysfs sys -e mock/event=256/ true
	assert_status 125
	assert_match "$stderr" '255|0xff|8 bits'
	run --separate-stderr hwtally stat --sysfs sys -e mock/evnt=2/ true
	assert_status 125
	assert_match "$stderr" "event"
	run --separate-stderr hwtally stat --sysfs sys -e mock/watch/ true
	assert_status 125
	assert_match "$stderr" node
}
