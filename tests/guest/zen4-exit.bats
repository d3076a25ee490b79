#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Nothing of hwtally's counts after its exit. Zen 4 has no fixed counters and the watchdog holds one
# of its six, so a counter that was left open would spoil the next run.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

@test "no command leaves a process or a counter behind" {
	count_sh 'events=cycles:u,instructions:u,branches:u,branch-misses:u
		after() {
			hwtally "$@" >&2
			if pidof hwtally >&2; then exit 1; fi
			count -e $events retire 1000000
		}
		after stat --per-thread -e $events retire 1000000
		after top -e $events -I 10 --interval-count 1 -o /dev/null
		after compare -r 8 -e $events "retire 1000" "retire 2000"
		after freq --source cycles -I 10 --interval-count 1
		after trace record -o recording true'
	assert_readings 'all(.status == "ok")' 'named("instructions:u") | length == 5 and all(is(1e6))'
}
