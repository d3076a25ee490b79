#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `report --history`. tests/unit/test_change_points.c has the statistics.

# Variables come from helpers.bash and `run`; single quotes are for jq.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers
load compare

# results MS...: a file for each time, in the folder "results".
results() {
	local ms i=0
	mkdir -p results
	for ms; do
		i=$((i + 1))
		printf '{"record":"reading","name":"%s","value":%s,"unit":"%s","status":"ok","kind":"count"}\n' \
			task-clock "${ms}e6" ns page-faults 500 '' >"results/$i.jsonl"
	done
}

history() {
	run --separate-stderr hwtally report --history "$@"
}

@test "the table, the page and the records name the file at which a reading stepped" {
	results 100 102 99 101 98 100 121 119 120 122 118
	history results
	assert_status 0
	assert_match "$output" '^task-clock rose at results/7.jsonl, from 100 ms to 120 ms \(\+20.0%\).'
	assert_match "$output" ' file.*7 +results/7.jsonl +121 ms \(\+20.0%\) +500.*11 +results/11.jsonl'
	history --format html results
	assert_match "$output" 'rose at results/7.jsonl.*<svg.*results/11.jsonl'
	history --format jsonl -o out.jsonl results
	assert_readings 'length == 22' '.[-2] | is(118e6) and .parameter == "file=results/11.jsonl"'
	assert_records finding 'map([.name, .parameter]) == [["task-clock", "file=results/7.jsonl"]]'
}

@test "noise has no finding" {
	results 100 104 97 180 99 103 96 101 100 250
	history --format jsonl -o out.jsonl results
	assert_status 0
	assert_records finding 'length == 0'
	history results
	assert_match "$output" '^No reading shows a step'
}

@test "partial values show no step, and the finding says that they were left out" {
	results 100 100 100 100 50 50 50 50
	sed -i 's/"ok"/"partial"/' results/[5-8].jsonl
	history results
	assert_match "$output" '^No reading shows a step.*Values marked \* are partial'
}

@test "files of compare and of stat follow each other, whatever their commands were called" {
	need_counting
	need_breakpoints
	local i
	for i in 1 2 3; do
		hwtally compare -e "$STORES" -r 2 -n "build $i" --save "$i" "'$WORKLOAD' store 1000" >/dev/null
		hwtally stat -e "$STORES" --per-thread --format csv -o $((i + 3)) "$WORKLOAD" store 1050
	done
	history --format jsonl -o out.jsonl 1 2 3 4 5 6
	assert_records finding 'map(.parameter) == ["file=4"]'
}

@test "-e and -M choose, and a file that is empty or damaged hides no other" {
	results 100 100 100 100 50 50 50
	: >results/2.jsonl
	echo '{"record":"read' >>results/3.jsonl
	history -e nothing -M 'rate=page\-faults / task\-clock' --format jsonl -o out.jsonl results
	assert_status 1
	assert_match "$stderr" '2.jsonl is empty.*3.jsonl:3'
	assert_readings 'map(.name) | unique == ["rate"]'
	assert_records finding 'map(.parameter) == ["file=results/5.jsonl"]'
	history --by cpu results
	assert_error 2 -history
}
