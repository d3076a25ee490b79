#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each thread's instructions on Linux's PMUv3 driver. A thread of retire-threads is named by the
# length of its loop.

# Variables come from helpers.bash; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016

load helpers

assert_lengths() {
	assert_readings 'map(select(.tid and (.comm | test("^[0-9]+$")))) | length == 3 and
		all((.comm | tonumber) as $length | is($length; $length + 3000))'
}

launched() {
	count --per-thread -e instructions:u retire 2000003
	assert_readings 'map(select(.tid)) | only | is(2000003)' 'total == 2000003'
	count --per-thread -e instructions:u retire-threads - 100000 3000000 50000000
	assert_lengths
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
	launched
	count -a --per-thread -e instructions:u retire-threads - 100000 3000000 50000000
	assert_lengths
}

@test "the threads of a command match their lengths, for an ordinary user" {
	as_ordinary_user
	launched
}

@test "the threads of a running process match their lengths, for root" {
	attached -p '$!'
	attached --name retire-threads
}

@test "the threads of a running process match their lengths, for an ordinary user" {
	as_ordinary_user
	attached -p '$!'
}
