#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What list and compare say of two kinds of core.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

@test "list names the kind of core that alone counts an event" {
	hwtally list --format jsonl cache 'L1-*' >out.jsonl
	assert_equal "$(jq -r 'select(.record == "event" and .pmu) | .name, .pmu' out.jsonl | xargs)" \
		'L1-dcache-load-misses cpu_core L1-icache-loads cpu_atom'
	assert_match "$(hwtally list L1-icache-loads | xargs)" 'yes .*\(only on cpu_atom\)'
}

@test "compare says when its runs may land on either kind of core" {
	run -0 hwtally compare -w 0 -e instructions:u --format jsonl 'retire 1000' 'retire 2000'
	assert_match "$output" "different kinds of core.*on cpu_core, add --cpu 0-1"
}
