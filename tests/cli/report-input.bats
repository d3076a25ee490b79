#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# report: files as people save them, and those of other tools. unit/reader has each layout's cases.

# Variables come from the helpers and `run`.
# shellcheck disable=SC2154

load report

@test "a file of another tool gives status 2, its name, and no reading" {
	printf 'Package\tCore\tCPU\tAvg_MHz\tBusy%%\tBzy_MHz\tTSC_MHz\n0\t0\t0\t120\t4.00\t3000\t2400\n' >log
	run --separate-stderr hwtally report log
	assert_error 2 "log is turbostat's output"
	assert_equal "$output" ''
	printf 'SHORT CPI\n\nEVENTSET\nFIXC0 INSTR_RETIRED_ANY\n' >group
	run --separate-stderr hwtally stat -M @group true
	assert_error 125 'group is a LIKWID performance group'
}

@test "the output is checked before any file is read" {
	echo nonsense >in
	run --separate-stderr hwtally report -o absent/out in
	assert_error 2 absent/out
	echo kept >out
	run hwtally report --format html -o out in
	assert_equal "$(<out)" kept
}

@test "an old perf's task-clock is in milliseconds" {
	printf '%s\n' '250.000000,,task-clock,250000000,100.00,0.990,CPUs utilized' \
		'500,,page-faults,250000000,100.00,0.002,M/sec' >old.csv
	report -M 'x=page\-faults / (task\-clock / 1e6)' old.csv
	assert_readings 'map(.value) == [250000000, 500, 2]'
}

@test "names that look like numbers stay text through CSV" {
	hwtally compare -e page-faults -n 1.10 -n 007 -r 3 --format csv -o saved.csv true true || (($? == 3))
	report saved.csv
	assert_equal "$(jq -c 'select(.record == "verdict") | [.baseline, .benchmark]' out.jsonl | sort -u)" \
		'["1.10","007"]'
}

@test "UTF-16 reads as UTF-8 does" {
	need_program iconv
	reading 'é' 5 | hwtally report --format csv - | sed 's/,/\t/g; s/$/\r/' |
		iconv -f UTF-8 -t UTF-16 >sheet.txt
	report sheet.txt
	assert_readings 'map([.name, .value]) == [["é", 5]]'
}

@test "the real perf's table" {
	need_program perf
	need_cpu_wide
	local mode
	for mode in -A --per-core -r2 '-I 10 --interval-count 1'; do
		# shellcheck disable=SC2086
		limited perf stat $mode -a -e cpu-clock,cs -o perf.txt -- sleep 0.02
		report perf.txt
		assert_readings "map(select(.kind == \"count\")) | length == $(grep -cE ' (cpu-clock|cs) ' perf.txt)" \
			'all(.elapsed >= 0.01)' 'any(.name == "cpu-clock" and .unit == "ns" and .value > 5e6)'
	done
}
