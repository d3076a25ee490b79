#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The meshes' clocks in `freq`, on Linux's arm-cmn driver.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load cmn

@test "each mesh's clock is its cycles over the measured time" {
	hwtally freq --format jsonl -- sh -c \
		"$(add_cycles 0 4000000000) $(add_cycles 1 1000000000) sleep 2" >out.jsonl
	assert_readings 'named("mesh_mhz") | map(.pmu) == ["arm_cmn_0", "arm_cmn_1"]' \
		'named("mesh_mhz") | all(.status == "ok" and .source == "perf-cmn")' \
		'named("mesh_mhz")[0] | .value * .elapsed | between(3960; 4040)' \
		'named("mesh_mhz")[1] | .value * .elapsed | between(990; 1010)'
}

@test "an ordinary user is told why there is no mesh clock" {
	as_ordinary_user
	hwtally freq --format jsonl -- true >out.jsonl
	assert_readings 'named("mesh_mhz") | length == 2 and all(missing("denied"))'
}
