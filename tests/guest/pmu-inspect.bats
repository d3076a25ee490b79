#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What list and doctor find on the PMUv3 driver.

# Variables come from helpers.bash and `run`; single quotes are for jq.
# shellcheck disable=SC2016,SC2154

load helpers

# field RECORD NAME FIELD: of the record with that name in out.jsonl.
field() {
	jq -r --arg record "$1" --arg name "$2" \
		"select(.record == \$record and .name == \$name) | .$3" out.jsonl
}

@test "list tells the events that the PMU has from those that it lacks" {
	hwtally list --format jsonl >out.jsonl
	assert_equal "$(field event instructions countable)" true
	assert_equal "$(field event armv8_pmuv3/inst_retired/ countable)" true
	assert_equal "$(field event branches status)" unsupported
}

@test "list finds the six counters and the cycle counter, and which an event needs" {
	hwtally list --format jsonl >out.jsonl
	assert_equal "$(field pmu armv8_pmuv3 general_counters)" 6
	assert_equal "$(field pmu armv8_pmuv3 fixed_counters)" 1
	assert_equal "$(field event cycles counter)" fixed
	assert_equal "$(field event instructions counter)" general
}

@test "every hardware event that list calls countable is counted" {
	events=$(hwtally list --format jsonl | jq -r 'select(.record == "event" and .countable) |
		select(.kind | IN("hardware", "cache", "pmu")) | .name' | paste -s -d ,)
	count -e "$events" retire 100000000
	assert_readings 'length >= 8' 'all(.running_ns > 0)'
}

@test "list tells a forbidden event from an unsupported one" {
	as_ordinary_user 3
	hwtally list --format jsonl >out.jsonl
	assert_equal "$(field event instructions status)" denied
}

@test "doctor finds the PMU, and its self-test passes" {
	as_ordinary_user
	hwtally doctor --format jsonl >out.jsonl
	assert_match "$(field check pmu detail)" armv8_pmuv3
	assert_equal "$(field check test-instructions result)" ok
}

@test "doctor's remedy for Debian's paranoid level works" {
	as_ordinary_user 3
	run -1 hwtally doctor
	assert_match "$output" 'sysctl (-w )?kernel\.perf_event_paranoid=([0-9-]+)'
	as_ordinary_user "${BASH_REMATCH[2]}"
	hwtally doctor
}
