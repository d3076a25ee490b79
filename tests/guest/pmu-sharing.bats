#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# More events than the six counters: multiplexing, turns, reruns, and groups that do not fit.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

LENGTH=400000000
TWELVE=$(repeated 12 instructions:u)

# all_scaled COUNT PERCENT: so many readings, each labelled as scaled and so close to the truth.
all_scaled() {
	assert_readings "map(.index) == [range($1)]" "all($(near $LENGTH "$2"))" \
		'all(.status == "scaled" and .raw < .value and .running_ns < .enabled_ns)'
}

# all_run_for LOW HIGH: each reading's share of the time.
all_run_for() {
	assert_readings "all(.running_ns / .enabled_ns | between($1; $2))"
}

# count_beside_pinned N ARGUMENT...: counts while another process holds N counters of the CPU.
count_beside_pinned() {
	count_sh 'mkfifo held
		hwtally stat -q -a -e "$1" sh -c "echo >held; sleep 100" &
		read -r _ <held
		shift
		count "$@"' "$(repeated "$1" instructions:D)" "${@:2}"
}

twelve_are_multiplexed() {
	count -e "$TWELVE" retire $LENGTH
	all_scaled 12 0.5
	all_run_for 0.45 0.55
}

twelve_are_exact_in_two_runs() {
	count --no-multiplex -e "$TWELVE" retire 2000001
	assert_readings 'map(.index) == [range(12)]' \
		'all(is(2000001) and .running_ns == .enabled_ns)'
	count --no-multiplex -e "$TWELVE" sh -c 'echo >>runs'
	assert_equal "$(guest grep -c '' runs)" 2
}

turns_fill_the_counters() {
	count --chunk auto --chunk-time 10 -e "$TWELVE" retire $LENGTH
	all_scaled 12 2
	all_run_for 0.45 0.55
}

@test "twelve events on six counters are scaled to within 0.5 %" {
	twelve_are_multiplexed
}

@test "twelve events on six counters are scaled to within 0.5 %, for an ordinary user" {
	as_ordinary_user
	twelve_are_multiplexed
}

@test "the table shows the running share" {
	run --separate-stderr hwtally stat -e "$TWELVE" retire 100000000
	assert_equal "$(grep -Ec 'instructions:u.*[45][0-9](\.[0-9]+)? ?%' <<<"$stderr")" 12
}

@test "an event that never got a counter has no value" {
	count -e "$TWELVE" retire 1000
	assert_readings 'length == 12' 'any(missing("not_counted"))' \
		'all(.raw == 1000 or missing("not_counted"))'
}

@test "a pinned event stays exact among multiplexed ones" {
	count -e "$TWELVE,instructions:uD" retire $LENGTH
	assert_readings ".[12] | is($LENGTH)" \
		".[:12] | all(.status == \"scaled\" and $(near $LENGTH 0.5))"
}

@test "a pinned event that finds no counter has no value" {
	count -e "$(repeated 7 instructions:uD)" retire 1000000
	assert_readings 'map(select(is(1000000))) | length == 6' \
		'map(select(missing("not_counted"))) | length == 1'
}

@test "a pinned event that loses its counter halfway is not passed off as whole" {
	count_sh 'mkfifo started go
		count -e instructions:uD sh -c "echo >started; read -r _ <go; retire 10000000" &
		counting=$!
		read -r _ <started
		hwtally stat -q -a -e "$1" sh -c "echo >go; sleep 100" &
		wait $counting' "$(repeated 6 instructions:D)"
	assert_readings 'only | .status | IN("partial", "not_counted")'
}

@test "the members of a group share their time" {
	count -e "$(repeated 3 "{$(repeated 4 instructions)}:u")" retire $LENGTH
	all_scaled 12 0.5
	assert_readings '[.[:4], .[4:8], .[8:]] | all(map(.running_ns) | unique | length == 1)'
}

@test "--no-multiplex is exact, in two runs" {
	twelve_are_exact_in_two_runs
}

@test "--no-multiplex is exact, in two runs, for an ordinary user" {
	as_ordinary_user
	twelve_are_exact_in_two_runs
}

@test "--no-multiplex is exact while others hold counters" {
	count_beside_pinned 2 --no-multiplex -e "$TWELVE" retire 2000001
	assert_readings 'length == 12' 'all(is(2000001))'
}

@test "--no-multiplex keeps groups whole, counts software events once, and repeats" {
	group="{$(repeated 4 instructions)}:u"
	count --no-multiplex -r 2 -e "$group,$group,page-faults:u" sh -c 'echo >>runs'
	assert_readings '.[:8] | map([.status, .runs]) | unique == [["ok", 2]]' '.[8] | is(5; 100)'
	assert_equal "$(guest grep -c '' runs)" 4
}

@test "--chunk auto takes as many at a time as fit" {
	turns_fill_the_counters
}

@test "--chunk auto takes as many at a time as fit, for an ordinary user" {
	as_ordinary_user
	turns_fill_the_counters
}

@test "--chunk 4 takes four at a time" {
	count --chunk 4 --chunk-time 10 -e "$TWELVE" retire $LENGTH
	all_scaled 12 2
	all_run_for 0.3 0.37
}

@test "--chunk works for whole CPUs, and for children" {
	count -a --chunk 4 --chunk-time 10 -e "$TWELVE" retire $LENGTH
	all_scaled 12 2
	count --chunk 4 --chunk-time 10 -e "$TWELVE" sh -c "retire $LENGTH; true"
	all_scaled 12 2
}

@test "--chunk scales by the time that a task ran, and not by the time that it slept" {
	count --chunk 4 --chunk-time 10 -e "$TWELVE" sh -c "sleep 1; exec retire $LENGTH"
	all_scaled 12 2
}

@test "--chunk gives each interval its true rate" {
	count -I 90 --interval-count 3 --chunk 4 --chunk-time 10 -e "$TWELVE" retire 300000000
	assert_readings 'length == 36' 'all(.status == "scaled" and (.rate | between(0.97e9; 1e9)))'
}

@test "--chunk names the span that it needs, and that span reaches every event" {
	count --chunk 4 --chunk-time 100 -e "$TWELVE" retire 50000000
	assert_readings '.[:4] | all(.raw == 50000000)' \
		'.[4:] | length == 8 and all(missing("not_counted"))'
	assert_match "$(tail -n 1 out.jsonl)" 'span of ([0-9]+) ms'
	count --chunk 4 --chunk-time 100 -e "$TWELVE" retire $((BASH_REMATCH[1] * 1000000))
	assert_readings 'length == 12' 'all(.status == "scaled")'
}

@test "a group with one event too many, which opens and never runs, is split" {
	count -e "{$(repeated 7 instructions)}:u" retire $LENGTH
	assert_readings 'length == 7' "all($(near $LENGTH 0.5))"
}

@test "a group of twice too many is split" {
	count -e "{$(repeated 12 instructions)}:u" retire $LENGTH
	all_scaled 12 0.5
}

@test "a group that would fit, but for a counter that another holds, is split" {
	count_beside_pinned 1 -e "{$(repeated 6 instructions)}:u" retire $LENGTH
	assert_readings 'length == 6' "all($(near $LENGTH 0.5))"
}

@test "with every counter held by others, there is no value" {
	count_beside_pinned 6 -e instructions:u,page-faults retire 10000000
	assert_readings '.[0] | missing("not_counted")' '.[1] | is(1; 20)'
}

@test "--dry-run plans for the real PMU, and runs nothing" {
	count --dry-run -e "$TWELVE" touch ran
	assert_equal "$(jq -s 'map(select(.record == "plan")) | length' out.jsonl)" 12
	guest test ! -e ran
}
