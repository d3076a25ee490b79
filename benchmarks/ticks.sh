#!/bin/bash
# SPDX-License-Identifier: MIT
# What a system-wide tick costs, against a bare timer loop that reads and prints the same groups.
source "$(dirname "$0")/common.bash"

if ! "$programs/floor_ticks" -a 1 1 &>/dev/null; then
	skip "System-wide ticks" "this user may not count whole CPUs"
	exit
fi
have_perf=
if perf stat -a -e cpu-clock true &>/dev/null; then
	have_perf=yes
fi

# race_ticks GROUPS ROUNDS: each contender makes 1000 ticks, however many it misses on the way.
race_ticks() {
	local options=(stat -a -I 1 --interval-count 1000 -x ',') i
	for ((i = 0; i < $1; i++)); do
		options+=(-e '{cpu-clock,context-switches,cpu-migrations,page-faults}')
	done
	race "CPU time of 1000 ticks of \`stat -a -I 1\`, $((4 * $1)) events" cpu '<=1.3x' "$2" \
		:: floor "$programs/floor_ticks" -a 1000 "$1" \
		:: hwtally "$hwtally" "${options[@]}" \
		${have_perf:+:: perf perf "${options[@]}"}
}

race_ticks 1 7
race_ticks 10 3
