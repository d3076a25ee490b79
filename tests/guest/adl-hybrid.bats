#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Two kinds of core on Linux's Intel driver. CPUs 0 and 1 are cpu_core, where an instruction takes
# 3 cycles, and CPUs 2 and 3 cpu_atom, where it takes 1.5. Only cpu_core counts L1 load misses.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

# These share four of cpu_core's counters. The first counts 466 for each 1000 instructions.
CONSTRAINED=$(printf 'cpu_core/r%sd1/u,' 01 02 04 08 10)cpu_core/r20d1/u

# count_on CPU ARGUMENT...: hwtally and its command start on that CPU.
count_on() {
	guest taskset -c "$1" hwtally stat --format jsonl --log-fd 1 "${@:2}" >out.jsonl
}

one_kind_is_scaled() {
	count_on 0 "$@" -e "$CONSTRAINED" retire 30000000
	assert_readings 'all(.status == "scaled")' ".[0] | $(near 13980000 4)"
	count_on 0 "$@" -e "$CONSTRAINED" retire-on 0:30000000 2:20000000
	assert_readings 'all(.status == "partial" and (.reason | test("also ran on a kind")))' \
		".[0] | $(near 13980000 4)"
}

@test "an event of one kind is scaled over the time on that kind, and no other" {
	one_kind_is_scaled
	as_ordinary_user
	one_kind_is_scaled --no-inherit
}

@test "a pinned event that finds no counter does not hide the time on its kind" {
	local pinned=${CONSTRAINED//\/u/\/uD}

	count_on 0 --no-inherit -e "$pinned,cpu_core/instructions/u" retire-on 0:10000000 2:60000000
	assert_readings '.[5] | missing("not_counted") and (.reason | test("no free counter"))' \
		".[6] | .status == \"partial\" and $(near 10000000 1)" \
		'[.[0, 6].reason] | all(test("also ran on a kind"))'
	# The clocks of a turn are opened after the pinned events, and stop with them.
	count_on 0 --no-inherit --chunk 1 --chunk-time 1 \
		-e "$pinned,cpu_core/instructions/u,cpu_core/cycles/u" retire-on 0:10000000 2:60000000
	assert_readings '.[6:] | all(.status == "partial")'
}

@test "each kind is scaled by its own share of the counters" {
	# cpu_atom has room for all six.
	count_on 0 --no-merge -e r01d1:u,r02d1:u,r04d1:u,r08d1:u,r10d1:u,r20d1:u \
		retire-on 0:30000000 2:15000000
	assert_readings "named(\"r01d1:u\")[] | select(.pmu == \"cpu_core\") | $(near 13980000 4)" \
		"named(\"r01d1:u\")[] | select(.pmu == \"cpu_atom\") | $(near 6990000 0.5)"
}

@test "a kind that refuses an event is missed only if the task ran there" {
	count_on 0 -e L1-dcache-load-misses:u -M l1d_miss_rate --all-user retire 1000000
	assert_readings 'all(.status == "ok")' '.[0] | is(807990; 808000) and .level == "user"'
	run guest taskset -c 0 hwtally stat -e L1-dcache-loads:u,L1-dcache-load-misses:u \
		-M l1d_miss_rate --all-user retire-on 0:1000000 2:1000000
	assert_match "$output" 'not counted +l1d_miss_rate'
	assert_match "$output" '80[78],[0-9]+ +L1-dcache-load-misses:u +partial'
	refute_match "$output" 'of all L1-dcache'
	run guest_sh 'hwtally stat -I 1 --format jsonl -o saved -e L1-dcache-loads,L1-dcache-load-misses \
		retire-on 0:1000000 2:1000000; hwtally report --total saved'
	assert_match "$output" 'L1-dcache-load-misses +partial'
}

@test "an event has no value if the task never ran on its kind" {
	run --separate-stderr count_on 3 --strict -e cpu_core/cycles/ -M l1d_miss_rate retire 1000000
	assert_status 125
	assert_readings 'named("cpu_core/cycles/") | only | missing("not_counted")' \
		'named("l1d_miss_rate") | only | missing("not_counted") and (.reason | test("never ran"))'
}

@test "a ratio keeps to one set of cores" {
	run guest hwtally stat -a \
		-e cpu_core/cycles/u,cpu_atom/cycles/u,cpu_core/instructions/u,cpu_atom/instructions/u \
		retire-on 0:10000000 2:5000000
	assert_match "$output" 'cpu_core/instructions/u +0.33 insn per cycle'
	assert_match "$output" 'cpu_atom/instructions/u +0.67 insn per cycle'

	count -a -M l1d_miss_rate --all-user retire 1000000
	assert_readings 'named("l1d_miss_rate") | only | missing("not_counted") and (.reason | test("--no-merge"))'
	count -a --no-merge -M l1d_miss_rate --all-user retire-on 0:1000000
	assert_readings "named(\"l1d_miss_rate\")[] | select(.pmu == \"cpu_core\") | $(near '80800 / 332' 0.1)"

	# Cycles of one kind are divided by the time on that kind.
	run guest taskset -c 0 hwtally stat -e task-clock,cpu_core/cycles/ retire-on 0:5000000 2:5000000
	assert_match "$output" 'cpu_core/cycles/ +(2\.9[0-9]+|3\.0[0-9]+) GHz'
}

@test "top-down has clean rows for each kind that ran" {
	local shares='map(select(.source == "metric") | [.pmu, .name, (.value | round)])'

	count_on 0 --topdown --strict retire 1000000
	assert_readings 'all(.status == "ok")' "$shares"' == [["cpu_core", "retiring", 40],
		["cpu_core", "bad_speculation", 10], ["cpu_core", "frontend_bound", 20],
		["cpu_core", "backend_bound", 30]]'
	count -C 3 --topdown --strict retire-on 3:1000000
	assert_readings 'all(.status == "ok")' "$shares"' | .[0] == ["cpu_atom", "retiring", 30]'
	count_on 0 --topdown --strict retire-on 0:1000000 2:1000000
	assert_readings 'all(.status == "ok")' "$shares | length == 8"
	count_on 0 --topdown --strict -I 2 retire 5000000

	run guest hwtally bench -cpu 3 -M TopdownL1 -asm nop
	assert_equal "$(grep -c retiring: <<<"$output") ${lines[0]}" '1 retiring: 30.00'
	refute_match "$output" 'not count'
}

@test "a region that moves to another kind is exact" {
	guest taskset -c 0 env HWTALLY_OUTPUT=/tmp/regions HWTALLY_EVENTS=instructions:u,cpu_atom/cycles/u \
		hop -r 0:1000000 2:2000000
	guest_sh 'cat /tmp/regions; rm /tmp/regions' >out.jsonl
	assert_readings 'map(select(.region == "all"))[0] | is(3000000; 3020000)' \
		'map(select(.region == "all"))[1] | .status == "partial" and (.value | between(3000000; 3020000))' \
		'map(select(.region == "0:1000000"))[1] | missing("not_counted")' \
		'map(select(.region == "2:2000000"))[1] | is(3000000; 3003000)'
}

@test "the TSC of one kind of core is that of its CPUs, and for a task an estimate" {
	local metric='{"MetricName": "m", "Unit": "cpu_core",
		"MetricExpr": "msr@tsc\\,cpu=cpu_core@ / duration_time / 1e9 + 0 * cpu_core@cycles@"}'
	count_sh 'printf %s "$1" >m.json
		count -a -M m.json sleep 1
		count -M m.json taskset -c 0 retire 10000000' "$metric"
	assert_readings "named(\"m\")[0] | .status == \"ok\" and $(near 4 2)" \
		'named("m")[1].status == "estimated"'
}

@test "as perf, each kind has a row, and --cputype and --no-scale count what they say" {
	rows() {
		guest_sh 'ln -sf "$(command -v hwtally)" /tmp/perf
			taskset -c 0,1 /tmp/perf stat -x, --log-fd 1 "$@"' "$@" | cut -d, -f1,3 | xargs
	}
	assert_match "$(rows -e instructions:u retire 1000000)" \
		'^(0|<not counted>),cpu_atom/instructions/u 1000[0-9]{3},cpu_core/instructions/u$'
	assert_match "$(rows --hybrid-merge -e instructions:u retire 1000000)" '^1000[0-9]{3},instructions:u$'
	count_on 2 --cputype atom -e instructions:u retire 1000000
	assert_readings "only | .name == \"cpu_atom/instructions/u\" and $(near 1000000 0.1)"
	count_on 0 --no-scale -e "$CONSTRAINED" retire 30000000
	assert_readings 'all(.status == "partial" and .value == .raw)'
}
