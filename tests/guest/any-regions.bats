#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Regions on a PMU, read in user space and by read().

# Variables come from helpers.bash and `run`; single quotes are for jq.
# shellcheck disable=SC2016,SC2154

load helpers
load regions

@test "a region counts its loop and a constant, by both ways of reading" {
	for access in 0 1; do
		for events in instructions:u '{cycles:u,instructions:u}'; do
			regions "$access" "$events" 1 1000 100000 5000000
			assert_readings 'all(.status == "ok")' \
				"$EXTRA | length == 4 and (unique | only | between(1; 250))"
		done
	done
}

@test "the page's times agree with the clock" {
	regions 1 instructions:u 30000000
	assert_readings 'named("instructions:u") | length == 2 and
		all(.running_ns == .enabled_ns and (.enabled_ns / .elapsed | between(0.9e9; 1.001e9)))'
}

@test "events that are multiplexed are scaled by the region's own times" {
	regions 1 "$(repeated 12 instructions:u)" 50000000
	assert_readings 'map(select(.tid and .name == "instructions:u")) | length == 12 and
		all(.status == "scaled" and (.value / (.region | tonumber) | between(1.9; 2.1)))'
}

@test "with user access, an empty region makes no system call" {
	regions 1 '{cycles,instructions},instructions:u' sealed
	run regions 0 instructions sealed
	assert_status $((128 + $(kill -l SYS)))
}
