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

@test "every command that counts events has the same plan, from files of events and metrics" {
	local command
	echo page-faults >events
	echo '[{"MetricName": "twice", "MetricExpr": "2 * faults"}]' >metrics.json
	for command in stat top bench compare; do
		hwtally "$command" --dry-run -e @events --metric-file metrics.json -M twice \
			--format jsonl -o plan.jsonl
		assert_equal "$(jq -sc '[.[0].command, (.[1] | .record, .name, .config, .group,
			(.cpus | type))]' plan.jsonl)" \
			"[\"$command\",\"plan\",\"page-faults\",\"0x2\",0,\"string\"]"
	done
}

@test "top ends at a timeout, and fails under --strict after it has written its frames" {
	need_counting
	start_target
	hwtally top -p "$TARGET" -e task-clock -I 1h --timeout 10ms --strict >/dev/null
	run --separate-stderr hwtally top -p "$TARGET" -e "task-clock,$UNSUPPORTED" --timeout 10 \
		--strict --format jsonl -o out.jsonl
	assert_error 2 '--strict: software'
	assert_readings 'length == 2'
}

@test "trace says with -v what it records and reads" {
	need_counting
	run --separate-stderr hwtally trace record -qv --strict true
	assert_error 0 "trace.hwt takes the switches of 'true'"
	run --separate-stderr hwtally trace merge -v trace.hwt
	assert_error 0 'read trace.hwt'
}

@test "report takes the shared options, and makes up no time for perf's counts" {
	printf '%s\n' 48,,faults,1000,100.00,, '<not supported>,,cycles,0,100.00,,' >perf.csv
	echo faults >events
	echo '[{"MetricName": "twice", "MetricExpr": "2 * faults"}]' >metrics.json
	run --separate-stderr hwtally report -v --strict -e @events -e twice -M twice \
		--metric-file metrics.json perf.csv
	assert_error 0 'read perf.csv'
	assert_match "$output" '96[.0]* +twice'
	refute_match "$output" 'cycles|elapsed'
	run --separate-stderr hwtally report --strict perf.csv
	assert_error 2 '--strict: readings without a value: 1'
}
