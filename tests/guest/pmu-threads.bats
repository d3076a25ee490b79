#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each thread's instructions on Linux's PMUv3 driver. A thread of retire-threads is named by the
# length of its loop.

# Variables come from helpers.bash; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016

load helpers

# assert_lengths [FILTER]: of the status, which is otherwise ok.
assert_lengths() {
	local named='map(select(.tid and (.comm | test("^[0-9]+$"))))'
	assert_readings "$named | length == 3" "$named | all(${1:-.status == \"ok\"})" \
		"$named | all(.value - (.comm | tonumber) | between(0; 3000))"
}

# one_thread EXCESS
one_thread() {
	count --per-thread -e instructions:u retire 2000003
	assert_readings "map(select(.tid)) | only | is(2000003; 2000003 + $1)" \
		"total | between(2000003; 2000003 + $1)"
}

# attached OPTION...: in an option, $! is the pid.
attached() {
	count_sh 'rm -f go said; mkfifo go said
		retire-threads go 100000 3000000 50000000 >said &
		exec 4<said; read -r _ <&4
		count --per-thread -e instructions:u '"$*"' sh -c "echo >go; cat <&4"'
	assert_lengths
}

@test "the threads of a command match their lengths, for root" {
	# Samples at switches include the way from the last one to the exec.
	one_thread 1000
	count --per-thread -e instructions:u retire-threads - 100000 3000000 50000000
	assert_lengths
	count -a --per-thread -e instructions:u retire-threads - 100000 3000000 50000000
	assert_lengths
}

@test "the threads of a command match their lengths, for an ordinary user" {
	as_ordinary_user
	one_thread 0
	# This kernel records no counts at a thread's exit, so hwtally needs time to find the threads.
	count_sh 'rm -f go; mkfifo go
		count --per-thread -e instructions:u sh -c "
			retire-threads go 100000 3000000 50000000 >/dev/null &
			sleep 1; echo >go; wait"'
	assert_lengths '.status == "partial" or .status == "ok"'
}

@test "the threads of a running process match their lengths, for root" {
	attached -p '$!'
	attached --name retire-threads
}

@test "the threads of a running process match their lengths, for an ordinary user" {
	as_ordinary_user
	attached -p '$!'
}
