#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# list and doctor on Linux's PMUv3 driver, which has six counters and a cycle counter here.

load helpers

core_counters() {
	hwtally list --format jsonl counters armv8 |
		jq -r 'select(.record == "pmu") | "\(.general_counters) \(.fixed_counters) \(.source)"'
}

@test "a trial finds the counters, for root and for an ordinary user" {
	assert_equal "$(core_counters)" "6 1 trial"
	as_ordinary_user
	assert_equal "$(core_counters)" "6 1 trial"
}

@test "a user who may count nothing gets no number" {
	as_ordinary_user 3
	assert_equal "$(core_counters)" "null null null"
}

@test "counters that another program has pinned are left out" {
	hwtally stat -a -e instructions:D,instructions:D,cycles:D -o /dev/null \
		hwtally doctor --format jsonl >out.jsonl
	assert_match "$(jq -r 'select(.name == "counters").detail' out.jsonl)" ": 4 general and 0 fixed"
}

@test "events tell their counter, and whether this core has them" {
	hwtally list --format jsonl hw 'cycles*' 'instr*' 'ref-*' >out.jsonl
	assert_equal "$(jq -r 'select(.name | IN("cycles", "instructions", "ref-cycles")) |
		.counter, .status' out.jsonl | xargs)" "fixed ok general ok general unsupported"
}
