# SPDX-License-Identifier: MIT
# Performance Inspector's names on the running kernel. stat-names.bats checks their codes.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2154

load helpers

NAMES=CYCLES,NONHALTED_CYCLES,INSTR,BRANCH,MISPRED_BRANCH,ITLB_MISS,UOPS,ALL_UOPS,L2_READ_MISS
NAMES+=,L2_READ_REFS,BRANCH_TAKEN,DATA_MEM_REFS,MISALIGN_MEM_REF,DISP,INTR
BUSY=(sh -c 'i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done')

@test "every name keeps its spelling, and has a value or a reason" {
	as_ordinary_user
	count -e $NAMES -e '{INSTR,DISP}:u,UOPS:k,DISP/name=mine/' true
	assert_readings "map(.name) | join(\",\") == \"$NAMES,INSTR:u,DISP:u,UOPS:k,mine\"" \
		'all(.value != null or .reason > "")'
}

@test "list shows the names, with descriptions and counters" {
	hwtally list --format jsonl inspector | jq -c 'select(.record == "event")' >out.jsonl
	assert_equal "$(jq -r 'select(.description > "").name' out.jsonl | paste -sd,)" $NAMES
	assert_equal "$(jq -r 'select(.counter == "none").name' out.jsonl | paste -sd,)" CYCLES,DISP,INTR
}

@test "CYCLES is the TSC for root, and an ordinary user's estimate has the same rate" {
	local rate
	need_root
	need_paranoid_level 2
	[[ -e /sys/bus/event_source/devices/msr/events/tsc ]] || skip "there is no msr/tsc/"
	count -e CYCLES:u,task-clock "${BUSY[@]}"
	assert_readings '.[0] | .status == "ok" and .source == null and .level == null'
	rate=$(jq -s 'map(select(.record == "reading").value) | .[0] / .[1]' out.jsonl)
	as_ordinary_user
	count -e CYCLES,task-clock "${BUSY[@]}"
	assert_readings '.[0] | .status == "estimated" and .source == "task-clock" and .unit == ""' \
		".[0].value / .[1].value / $rate | between(0.9; 1.1)"
}

@test "a metric gets cycles from CYCLES, and not the time that stands in for them" {
	[[ $(uname -m) == x86_64 ]] || skip "only x86 always has a rate"
	as_ordinary_user
	echo '[{"MetricName": "twice", "MetricExpr": "2 * CYCLES"}]' >metrics.json
	count --metric-file metrics.json -e CYCLES -M twice true
	assert_readings '(named("twice") | only.value) == 2 * (named("CYCLES") | only.value)'
}

@test "DISP is the switch count, for an ordinary user too" {
	as_ordinary_user
	count -e DISP,cs sleep 0.01
	assert_readings '.[0].value >= 1' '.[0].value == .[1].value'
}

@test "INTR is one row with the sum of the interrupts' tracepoints, at any level" {
	local parts=irq:irq_handler_entry
	need_root
	hwtally list --format jsonl tracepoint 'irq*:*_entry' >list.jsonl || skip "no tracepoints"
	! grep -q irq_vectors list.jsonl || parts+=',irq_vectors:*_entry'
	count --no-merge -e "{INTR:u,$parts}" "${BUSY[@]}"
	assert_readings 'named("INTR:u") | length == 1' '.[0].value > 0' \
		'.[0].value == (.[1:] | total)'
}

@test "INTR is denied to a user who may not read tracefs" {
	as_ordinary_user
	! limited test -r /sys/kernel/tracing/events/irq/irq_handler_entry/id ||
		skip "anyone may read tracefs here"
	count -e INTR,DISP true
	assert_readings '.[0] | missing("denied")'
}

@test "the names are in capitals, and a near one is suggested" {
	run --separate-stderr hwtally stat -e MISPRED_BRANC true
	assert_error 125 'did you mean MISPRED_BRANCH'
	run --separate-stderr hwtally stat -e instr true
	assert_error 125 "unknown event 'instr'"
}
