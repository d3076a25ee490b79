#!/bin/bash
# SPDX-License-Identifier: MIT
# What a system-wide tick costs, against a bare timer loop that reads and prints the same groups.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=ticks}/benchmarks
if ! "$programs/floor_ticks" -a 1 &>/dev/null; then
	echo "Skipped system-wide ticks: this user may not count whole CPUs."
	exit
fi

# Each contender makes the same number of ticks, however many it misses on the way.
ticks=1000
options=(stat -a -I 1 --interval-count "$ticks" -x ','
	-e '{cpu-clock,context-switches,cpu-migrations,page-faults}')
have_perf=
if perf stat -a -e cpu-clock true &>/dev/null; then
	have_perf=yes
fi

"$programs/race" "CPU time of $ticks ticks of stat -a -I 1, with 4 events" cpu '<=1.3x' 11 \
	:: floor "$programs/floor_ticks" -a "$ticks" \
	:: hwtally "$BUILD/hwtally" "${options[@]}" \
	${have_perf:+:: perf perf "${options[@]}"}
