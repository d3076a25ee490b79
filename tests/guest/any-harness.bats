#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The way to the guest and back, on which every other case relies.

# Variables come from helpers.bash and `run`; single quotes are for the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

@test "words arrive unchanged, and both outputs and the status come back" {
	word=$'it\'s "$HOME" \\ *\n\t&'
	run --separate-stderr guest_sh 'printf %s "$1"; echo wrong >&2; exit 7' "$word"
	assert_status 7
	assert_equal "$output" "$word"
	assert_equal "$stderr" wrong
}

@test "a long command and a long answer are whole" {
	text=$(seq 10000)
	assert_equal "$(guest echo "$text")" "$text"
}

@test "a deadlock is ended, and the guest goes on" {
	run guest_sh 'mkfifo never; cat never'
	assert_status 137
	assert_match "$(guest uname -r)" "^$GUEST_LINUX\\."
}
