#!/bin/bash
# SPDX-License-Identifier: MIT
# What `stat` costs: start-up, memory, thousands of events, and millisecond ticks.
source "$(dirname "$0")/common.bash"

have_perf=
if perf stat -e task-clock true &>/dev/null; then
	have_perf=yes
fi

# start_up WHO [PREFIX...]: the prefix is for the whole race, so that it adds to no figure.
start_up() {
	local work=(-e 'task-clock,page-faults' true) who=$1
	shift
	"$@" "$scratch/race" "CPU time of \`stat ${work[*]}\`$who" cpu '<=1.25x' \
		"Its peak memory" memory '<=3' 301 \
		:: floor "$scratch/floor_stat" "${work[@]}" \
		:: hwtally "$scratch/hwtally" stat "${work[@]}" \
		${have_perf:+:: perf perf stat "${work[@]}"}
}

# many_events THOUSANDS ROUNDS
# The kernel moves every counter at each switch, which on a busy machine can take the whole slice.
many_events() {
	local title="CPU time with ${1}000 events" thousand work=() i
	thousand=$(printf 'task-clock,page-faults,%.0s' {1..500})
	for ((i = 0; i < $1; i++)); do
		work+=(-e "${thousand%,}")
	done
	timeout 40 "$programs/race" "$title" cpu '<=1.3x' "$2" \
		:: floor "$programs/floor_stat" "${work[@]}" true \
		:: hwtally "$hwtally" stat "${work[@]}" true \
		${have_perf:+:: perf perf stat "${work[@]}" true} ||
		{ (($? == 124)) && skip "$title" "it took over 40 s"; }
}

lend "$programs/race" "$programs/floor_stat" "$hwtally"
start_up ''
if ((EUID == 0)) && "${ordinary[@]}" "$scratch/floor_stat" -e task-clock true &>/dev/null; then
	start_up ', as an ordinary user' "${ordinary[@]}"
fi

# Each event takes a descriptor.
ulimit -S -n "$(ulimit -H -n)"
room=$((($(ulimit -n) - 100) / 1000))
((room < 5)) || many_events 5 21
((room < 10)) || many_events $((room < 50 ? room : 50)) 3
((room >= 50)) || skip "CPU time with 50000 events" "the limit on open files is $(ulimit -n)"

ticks=$here/ticks-delivered
options=(stat -I 1 -x ',' -e task-clock sleep 1)
race "Ticks delivered at \`-I 1\`" printed:% '>=98' 5 \
	:: floor "$ticks" "$programs/floor_ticks" task-clock sleep 1 \
	:: hwtally "$ticks" "$hwtally" "${options[@]}" \
	${have_perf:+:: perf "$ticks" perf "${options[@]}"}
