#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Regions on a PMU, read by mrs and by read().

# Variables come from helpers.bash and `run`; single quotes are for jq.
# shellcheck disable=SC2016,SC2154

load helpers

# regions USER_ACCESS EVENTS STEP...: leaves the records in out.jsonl.
regions() {
	guest sysctl -q -w "kernel.perf_user_access=$1"
	guest env HWTALLY_OUTPUT=/dev/stdout "HWTALLY_EVENTS=$2" region-loops "${@:3}" >out.jsonl
}

# How many instructions each region has beside its loop.
EXTRA='map(select(.tid and .name == "instructions:u") | .value - 2 * (.region | tonumber))'

@test "a region counts its loop and a constant, by both ways of reading" {
	for access in 0 1; do
		for events in instructions:u '{cycles:u,instructions:u}'; do
			regions "$access" "$events" 1 1000 1000000 30000000
			assert_readings 'all(.status == "ok")' \
				"$EXTRA | length == 4 and (unique | only | between(1; 250))"
		done
	done
}

@test "a region counts the same across the wrap of a 32-bit counter" {
	for access in 0 1; do
		regions "$access" instructions:u 1 2200000000 2
		assert_readings "$EXTRA | length == 3 and (unique | only | between(1; 250))"
	done
}

@test "the page's times agree with the clock" {
	regions 1 instructions:u 30000000
	assert_readings 'named("instructions:u") | length == 2 and
		all(.running_ns == .enabled_ns and (.enabled_ns / .elapsed | between(0.9e9; 1.001e9)))'
}

@test "events that are multiplexed are scaled by the region's own times" {
	regions 1 "$(repeated 12 instructions:u)" 50000000 150000000
	assert_readings 'map(select(.tid and .name == "instructions:u")) | length == 24 and
		all(.status == "scaled" and (.value / (.region | tonumber) | between(1.9; 2.1)))'
}

@test "with user access, an empty region makes no system call" {
	regions 1 '{cycles,instructions},instructions:u' sealed
	run regions 0 instructions sealed
	assert_status $((128 + $(kill -l SYS)))
}

@test "with user access, an empty region is short" {
	regions 1 instructions:u pairs
	each='named("instructions:u") | map(select(.tid) | {(.region): (.value / 1000)}) | add'
	jq -rs -L "$BATS_TEST_DIRNAME" "include \"readings\"; $each |
		\"# an empty region counts \(.empty) instructions, and takes \(.pairs | floor)\"" \
		out.jsonl >&3
	assert_readings "$each | .empty < 200 and .pairs < 400"
}
