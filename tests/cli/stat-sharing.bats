#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# More events than counters: chunks, reruns, and the plan of --dry-run.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

# Whatever part of a task's time task-clock has seen, it scales to the whole of it.
CLOCKS_AGREE='(map(.value) | max / min) < 1.02'

need_four_breakpoints() {
	need_counting
	need_breakpoints
	[[ $(uname -m) == x86_64 ]] || skip "only x86 has four slots everywhere"
}

plan_on() {
	tar --no-same-owner -xzf "$BATS_TEST_DIRNAME/../data/machines/$1.tar.gz"
	hwtally stat --dry-run --sysfs "$1/sys" --format jsonl -o plan.jsonl "${@:2}"
}

assert_plan() {
	jq -se "map(select(.record == \"plan\")) | $1" plan.jsonl >/dev/null ||
		fail "false: $1, of $(cat plan.jsonl)"
}

@test "--chunk N counts N events at a time, and scales each to the whole" {
	need_counting
	count --chunk 2 --chunk-time 2 -e "$(repeated 6 task-clock)" "$WORKLOAD" spin 300
	assert_readings 'map(.index) == [0, 1, 2, 3, 4, 5]' "$CLOCKS_AGREE" \
		'all(.status == "scaled" and .source == "chunk" and .value > 290e6 and .raw < .value)' \
		'(map(.running_ns) | add) / .[0].enabled_ns | between(1; 2.001)'
}

@test "chunks follow children, and work for an ordinary user" {
	as_ordinary_user
	count --chunk 1 --chunk-time 2 -e task-clock,task-clock,context-switches \
		"$WORKLOAD" fork thread spin 200 end join end sleep 20 join
	assert_readings ".[:2] | $CLOCKS_AGREE and all(.value > 190e6)" '.[2].value > 0'
}

@test "a chunk that holds every event changes nothing" {
	need_counting
	need_breakpoints
	count --chunk auto -e "$STORES,page-faults" "$WORKLOAD" store 1000
	assert_readings '.[0] | is(1000)' 'all(.status == "ok" and .source == null)'
}

@test "an event that had no turn says how long a span it needs" {
	need_counting
	count --chunk 1 --chunk-time 20000 -e page-faults,minor-faults,task-clock true
	assert_readings '.[0].status == "ok"' \
		'.[1:] | all(missing("not_counted") and (.reason | test("3 turns .* 120000 ms")))'
}

@test "no turn is spent on an event that cannot be counted" {
	need_counting
	count --chunk 1 --chunk-time 20000 -e "$UNSUPPORTED,page-faults" true
	assert_readings '.[0] | missing("unsupported")' '.[1].status == "ok"'
}

@test "chunks on CPUs give true rates" {
	need_cpu_wide
	need_cpus 1
	count -C "${CPUS[0]}" --chunk 1 -e "$(repeated 3 cpu-clock)" --timeout 600
	assert_readings 'length == 3' 'all(.status == "scaled" and (.rate | between(0.9e9; 1.1e9)))'
}

@test "events beyond the descriptors take turns unasked, in late children too" {
	need_counting
	AS+=(prlimit --nofile=64:64)
	count -e "$(repeated 100 task-clock)" "$WORKLOAD" fork spin 500 end join
	assert_readings 'length == 100' "$CLOCKS_AGREE" 'all(.status == "scaled" and .value > 490e6)'
}

@test "a fifth breakpoint takes turns with the others, or says that it had none" {
	need_four_breakpoints
	count -e "$(repeated 5 "$STORES")" --chunk-time 20000 "$WORKLOAD" store 1000
	assert_readings '.[:4] | all(is(1000))' \
		'.[4] | missing("not_counted") and (.reason | test("breakpoint"))'
	count -e "$(repeated 5 "$STORES")" "$WORKLOAD" spin 300
	assert_readings 'all(.status == "scaled" and .value == 0)'
}

@test "--no-multiplex runs the command for each set that fits, and every count is exact" {
	need_four_breakpoints
	count --no-multiplex -e "$(repeated 9 "$STORES"),page-faults" \
		"$WORKLOAD" say runs fork store 600 end store 400 join
	assert_equal "$(wc -l <runs)" 3
	assert_readings 'length == 10' '.[:9] | all(is(1000) and .source == "rerun")' \
		'.[9].status == "ok"' 'all((.rate * .elapsed - .value | fabs) < 0.01 * .value)'
}

@test "--no-multiplex runs the command once if all the events fit" {
	need_counting
	count --no-multiplex -e page-faults,task-clock "$WORKLOAD" say runs
	assert_equal "$(wc -l <runs)" 1
}

@test "with -r and --pre, each set is a run of its own" {
	need_counting
	need_breakpoints
	count --no-multiplex --chunk 1 -r 2 --pre 'echo >>hooks' -e "$STORES,$STORES" \
		"$WORKLOAD" say runs store 7
	assert_equal "$(wc -l <runs) $(wc -l <hooks)" '4 4'
	assert_readings 'length == 2' 'all(is(7) and .runs == 2)'
}

@test "reruns that are interrupted keep the counts so far" {
	need_counting
	run count --no-multiplex --chunk 1 -e page-faults,minor-faults sh -c 'kill -INT $PPID; sleep 9'
	assert_status 130
	assert_readings '.[0].status == "ok"' '.[1] | missing("not_counted")'
}

@test "ways of sharing that cannot work are refused" {
	for words in '--chunk 0' '--chunk some' '--chunk-time 0' '--no-multiplex -I 10' \
		'--no-multiplex --chunk-time 5' "--no-multiplex -p $$" '--dry-run -x,'; do
		# shellcheck disable=SC2086
		run --separate-stderr hwtally stat $words true
		assert_error 125
	done
	run --separate-stderr hwtally stat --no-multiplex
	assert_error 125 'needs a command'
}

@test "--dry-run writes a record for each instance, and runs nothing" {
	plan_on arm-cmn700-2mesh -e arm_cmn/dtc_cycles/,cs touch ran
	[[ ! -e ran ]]
	assert_plan 'map([.name, .pmu, .config, .target, .group]) == [
		["arm_cmn/dtc_cycles/", "arm_cmn_0", "0x3", "cpu", 0],
		["arm_cmn/dtc_cycles/", "arm_cmn_1", "0x3", "cpu", 1],
		["cs", "software", "0x3", "task", 2]]'
	assert_plan '.[0] | .type == 20 and .config1 == "0x0" and .config2 == "0x0" and .cpus == "0"'
}

@test "--dry-run shows each kind of core, and the leader that top-down events need" {
	plan_on intel-adl-hybrid -e cycles,cpu_core/topdown-retiring/
	assert_plan 'map([.name, .cpus, .leader, .index]) == [
		["cycles", "4-7", true, 0], ["cycles", "0-3", true, 0],
		["slots", "0-3", true, null], ["cpu_core/topdown-retiring/", "0-3", false, 1]]'
}

@test "--dry-run opens nothing" {
	need_strace
	# LeakSanitizer cannot work under a tracer.
	ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=perf_event_open \
		"$HWTALLY" stat --dry-run -e cs,cycles true 2>plan
	grep -q cycles plan
	refute_match "$(<calls)" perf_event_open
}
