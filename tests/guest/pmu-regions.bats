#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Regions on Arm's PMU: its 32-bit counters, and the cost of mrs.

# Variables come from helpers.bash and `run`; single quotes are for jq.
# shellcheck disable=SC2016,SC2154

load helpers
load regions

@test "a region counts the same across the wrap of a 32-bit counter" {
	for access in 0 1; do
		regions "$access" instructions:u 1 2200000000 2
		assert_readings "$EXTRA | length == 3 and (unique | only | between(1; 250))"
	done
}

@test "with user access, an empty region is short" {
	regions 1 instructions:u pairs
	each='named("instructions:u") | map(select(.tid) | {(.region): (.value / 1000)}) | add'
	jq -rs -L "$BATS_TEST_DIRNAME" "include \"readings\"; $each |
		\"# an empty region counts \(.empty) instructions, and takes \(.pairs | floor)\"" \
		out.jsonl >&3
	assert_readings "$each | .empty < 200 and .pairs < 400"
}
