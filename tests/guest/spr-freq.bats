#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The sensors of a machine with two packages.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

# Sets READER to the CPU that reads package 1's energy now, and OTHER to its other CPU.
find_reader() {
	READER=$(guest cut -d , -f 2 /sys/bus/event_source/devices/power/cpumask)
	OTHER=$((5 - READER))
}

@test "energy that is lost while the kernel moves its counter is not passed over" {
	find_reader
	count_sh 'count -a --per-socket -e power/energy-pkg/ sh -c "sleep 0.5; echo 0 >$1; sleep 0.5"' \
		"/sys/devices/system/cpu/cpu$READER/online"
	assert_readings 'map(.status) == ["ok", "partial"]' 'last.reason | test("moved")'
}

@test "a package that goes offline loses its sensors, and has them again on its return" {
	find_reader
	guest_sh 'cd /sys/devices/system/cpu
		hwtally freq --per-socket --format jsonl -I 1000 --summary sleep 4.5 &
		sleep 1.2; echo 0 >cpu$2/online; echo 0 >cpu$1/online
		sleep 1; echo 1 >cpu$1/online; echo 1 >cpu$2/online; wait' "$READER" "$OTHER" >out.jsonl
	# Five intervals and the total.
	statuses='map(.status) == ["ok", "gone", "gone", "ok", "ok", "partial"]'
	power='named("power") | of_package(1) | map(select(.domain == "package"))'
	assert_readings "$power | $statuses" "$power | map(select(.value)) | all($(near 60 1))" \
		"named(\"throttle_count\") | of_package(1) | $statuses" \
		'named("temperature") | of_package(1) | values_of == [71, null, 71, 71, 71, 71]' \
		'of_package(0) | all(.status == "ok")'
}

@test "-C keeps the sensors of that CPU's package and core" {
	hwtally freq -C 3 --format jsonl sleep 1 >out.jsonl
	assert_readings 'named("temperature") | values_of == [71, 51]' \
		'named("power") | map(.value | round) == [60, 8]'
}

@test "a short span says that the platform's counter moves in whole joules" {
	hwtally freq --format jsonl sleep 0.05 >out.jsonl
	assert_readings 'named("power") | map(select(.reason)) | only |
		.domain == "psys" and (.reason | test("whole joules"))'
}
