#!/bin/bash
# SPDX-License-Identifier: MIT
# What `stat` costs: start-up, memory, thousands of events, and millisecond ticks.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=stat}/benchmarks
have_perf=
if perf stat -e task-clock true &>/dev/null; then
	have_perf=yes
fi

# race_stat EVENTS TITLE MEASURE TARGET ROUNDS
race_stat() {
	local events=$1
	shift
	"$programs/race" "$@" \
		:: floor "$programs/floor_stat" "$events" true \
		:: hwtally "$BUILD/hwtally" stat -e "$events" true \
		${have_perf:+:: perf perf stat -e "$events" true}
}

events=task-clock,page-faults
race_stat "$events" "CPU time of stat -e $events true" cpu '<=1.3x' 301
race_stat "$events" "Its peak memory" memory '<=3' 31

if ulimit -S -n 5100; then
	events=$(printf 'task-clock,page-faults,%.0s' {1..2500})
	race_stat "${events%,}" "CPU time with 5000 events" cpu '<=1.3x' 21
else
	echo "Skipped 5000 events: the hard limit on open files is too low."
fi

ticks=$(dirname "$0")/ticks-delivered
options=(stat -I 1 -x ',' -e task-clock sleep 1)
"$programs/race" "Ticks delivered at -I 1" printed:% '>=98' 5 \
	:: floor "$ticks" "$programs/floor_ticks" task-clock sleep 1 \
	:: hwtally "$ticks" "$BUILD/hwtally" "${options[@]}" \
	${have_perf:+:: perf "$ticks" perf "${options[@]}"}
