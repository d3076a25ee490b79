#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# perf as the oracle, on the same PMUv3 driver.

# Variables come from helpers.bash and `run`; single quotes are for the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

# columns TOOL ARGUMENT...: the value, unit, event and running share that `stat -x` prints.
columns() {
	guest "$1" stat -x ';' --log-fd 1 "${@:2}" | cut -d ';' -f 1-3,5
}

same_as_perf() {
	local expected
	expected=$(columns perf "$@")
	assert_match "$expected" '^[1-9]'
	assert_equal "$(columns hwtally "$@")" "$expected"
}

@test "generic, named and raw events count as in perf" {
	same_as_perf -e instructions:u,cycles:u,armv8_pmuv3/inst_retired/u,r11:u retire 1234567
}

@test "a program with libc counts as in perf" {
	count -e instructions:u workload store 1000000
	expected=$(columns perf -e instructions:u workload store 1000000)
	# perf adds to the environment, which libc reads as it starts.
	assert_readings "only | $(near "${expected%%;*}" 0.1)"
}

@test "an event that the PMU lacks is not supported in both" {
	same_as_perf -e instructions:u,branch-misses:u retire 1000
}
