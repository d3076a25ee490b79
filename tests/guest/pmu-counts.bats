#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Known answers on Linux's PMUv3 driver, with counters to spare. `retire N` executes N instructions.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

@test "a program of known length reads its exact instructions" {
	for length in 100 2000003; do
		count -e instructions:u retire $length
		assert_readings "only | is($length) and .raw == $length and .level == \"user\"" \
			'only | .enabled_ns > 0 and .running_ns == .enabled_ns'
	done
}

@test "every spelling of an event counts the same" {
	count -e inst_retired/name=alias/u,armv8_pmuv3/inst_retired/u,armv8_pmuv3/event=8/u,r8:u \
		-e armv8_pmuv3/event=8,long/u retire 1000000
	assert_readings 'length == 5' 'all(is(1000000))'
}

@test "user and kernel mode add up to the whole" {
	count -e '{instructions:u,instructions:k,instructions}' retire 1000000
	assert_readings '.[0] | is(1000000)' '.[1] | .value > 1000 and .level == "kernel"' \
		'.[2] | has("level") | not' \
		'.[0].value + .[1].value - .[2].value | between(-500; 500)'
}

@test "--all-user and --all-kernel choose the mode" {
	count --all-user -e instructions retire 10000000
	assert_readings 'only | is(10000000)'
	count --all-kernel -e instructions retire 10000000
	assert_readings 'only | is(1000; 5000000) and .level == "kernel"'
}

@test "an ordinary user gets user mode, exactly, and is told so" {
	as_ordinary_user
	count -e instructions,instructions:u,instructions:k retire 1000000
	assert_readings '.[:2] | all(is(1000000) and .level == "user")' '.[2] | missing("denied")'
}

@test "at Debian's paranoid level an ordinary user is refused, with the remedy" {
	as_ordinary_user 3
	run --separate-stderr hwtally stat -e instructions:u touch ran
	assert_error 125 'perf_event_paranoid is 3' 'perf_event_paranoid=2'
	guest test ! -e ran
}

@test "an ordinary user counts whole CPUs at paranoid level 0 alone" {
	as_ordinary_user 1
	run --separate-stderr hwtally stat -a -e instructions:u true
	assert_error 125 perf_event_paranoid
	as_ordinary_user 0
	count -a -e instructions:u retire 100000000
	assert_readings 'only | is(100000000; 100100000)'
}

@test "the default events count, but for those that this PMU lacks" {
	count retire 1000000
	assert_readings 'named("cycles") | only | is(1e6; 5e6)' \
		'named("instructions") | only | is(1e6; 5e6)' \
		'named("branches") | only | missing("unsupported")' \
		'named("branches") | only | .reason | test("no such event")'
}

@test "a group that fills every counter is exact" {
	count -e "{cycles,$(repeated 6 instructions)}:u" retire 1000000
	assert_readings 'length == 7' 'all(is(1000000))'
}

@test "a group goes on without a member that the PMU lacks" {
	count -e '{branches,instructions,cycles}:u' -e '{instructions,branches,faults}:u' \
		retire 1000000
	assert_readings '[.[0, 4]] | all(missing("unsupported"))' \
		'[.[1, 2, 3]] | all(is(1000000))' '.[5] | is(1; 10)'
}

@test "children are counted, unless --no-inherit" {
	script='retire 10000000 & retire 20000000; wait'
	count -e instructions:u sh -c "$script"
	assert_readings 'only | is(30000000; 30200000)'
	count --no-inherit -e instructions:u sh -c "$script"
	assert_readings 'only | is(1; 200000)'
}

@test "a count passes 32 bits" {
	count -e instructions:u,cycles:u retire 4400000000
	assert_readings 'length == 2' 'all(is(4400000000))'
}

@test "intervals add up to the exact total" {
	count -I 10 -e instructions:u retire 55000000
	assert_readings 'length >= 5' 'all(.status == "ok")' 'total == 55000000'
}

@test "repeated runs of an exact count do not deviate" {
	count -r 3 -e instructions:u retire 1000000
	assert_readings 'only | is(1000000) and .runs == 3 and .stddev == 0'
}

@test "a running process is counted from the attach" {
	count_sh 'mkfifo go
		sh -c "retire 50000000; read -r _ <go; exec retire 10000000" &
		sleep 1
		count -e instructions:u -p $! sh -c "echo >go; sleep 1"'
	assert_readings 'only | is(10000000; 10100000)'
}

@test "the library counts its own thread between start and stop" {
	as_ordinary_user
	run -0 guest count-self instructions:u 1000 1000 501000
	assert_equal $((lines[2] - lines[1])) 1000000
	((lines[1] >= 2000 && lines[1] < 4000))
}

@test "a common event that the core lacks is unsupported, not 0" {
	count -e r3:u,armv8_pmuv3/event=0x3f/u,r8:u retire 1000000
	assert_readings 'map(.status) == ["unsupported", "unsupported", "ok"]' \
		'.[0].reason | test("l1d_cache_refill")'
}
