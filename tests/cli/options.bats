#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What all the commands have in common: help, durations and the shared options.

load helpers

commands() {
	hwtally --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
	printf 'trace %s\n' record merge report
}

@test "every help opens with examples, and fits 80 columns" {
	local words
	while read -ra words; do
		hwtally "${words[@]}" --help >help.txt
		assert_equal "$(sed -n 3p help.txt)" Examples:
		assert_equal "$(grep -E '.{81}| $' help.txt)" ''
	done < <(echo && commands)
}

@test "a duration takes a unit in every command" {
	need_counting
	count -e task-clock -I 0.02s -D 1ms --timeout 1h --interval-count 1 -- sleep 0.1
	assert_readings '.[0].time >= 0.02'
	hwtally freq -I 1m --timeout 20ms --format jsonl -o out.jsonl
	assert_readings '.[0].time | . >= 0.02 and . < 20'
	hwtally trace record -q --timeout 0.05s -- sleep 60
	hwtally trace report --bin 2s --to 1min trace.hwt >report.txt
	assert_match "$(<report.txt)" 'bin +2 s'
	run --separate-stderr hwtally compare --max-time 50ms -e task-clock true true
	((status == 0 || status == 3))
}

@test "a duration that cannot be kept is refused" {
	run --separate-stderr hwtally stat -I 1500us true
	assert_error 125 '-I: expected whole milliseconds'
	run --separate-stderr hwtally freq --timeout 5parsecs
	assert_error 125 '--timeout: expected milliseconds, or a time such as'
	run --separate-stderr hwtally compare --max-time 25d true true
	assert_error 2 'the limit is 24 days'
}
