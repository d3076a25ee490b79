#!/bin/bash
# SPDX-License-Identifier: MIT
# What rows for each thread cost: hwtally's own time and memory, and the time of the workload.
# Arguments choose among the sections, which are named at the end.
set -euo pipefail

race=${BUILD:?run this by make benchmark ONLY=threads}/benchmarks/race
hwtally=$BUILD/hwtally
workload=$BUILD/tests/workloads/workload
events=task-clock,page-faults,context-switches,cpu-migrations

scratch=$(mktemp -d)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; rm -r "$scratch"' EXIT
mkfifo "$scratch/ready" "$scratch/never"

# start BEFORE AFTER: sets `pid` to a workload that has taken the first steps, and takes the rest.
start() {
	# shellcheck disable=SC2086 # The steps are several words.
	"$workload" lifetime 600 $1 say "$scratch/ready" $2 &
	pid=$!
	started+=("$pid")
	read -r _ <"$scratch/ready"
}

end_all() {
	kill "${started[@]}"
	wait "${started[@]}" 2>/dev/null || true
	started=()
}

idle_threads() {
	local ticks=(stat --per-thread -I 50 --interval-count 40 -e "$events") few layout
	start 'idlers 999' "wait $scratch/never"
	few=$pid
	if perf stat -e task-clock true &>/dev/null; then
		for layout in '-x,' --big-num; do
			"$race" "CPU time of 40 ticks on 1000 idle threads, $layout" cpu '<=0.25x' 5 \
				:: perf perf "${ticks[@]}" "$layout" -p "$few" \
				:: hwtally "$hwtally" "${ticks[@]}" "$layout" -p "$few"
		done
	else
		echo "Skipped 1000 idle threads: perf cannot count here."
	fi

	if (($(ulimit -H -n) < 60000)) && ! "$hwtally" stat -a -q -e cpu-clock true 2>/dev/null; then
		echo "Skipped 10,000 threads: the limit on open files is too low."
	else
		start 'idlers 9999' "wait $scratch/never"
		for measure in cpu memory; do
			"$race" "The same on 10,000 threads: $measure" "$measure" '<=10x' 3 \
				:: 1000 "$hwtally" "${ticks[@]}" -x, -p "$few" \
				:: 10000 "$hwtally" "${ticks[@]}" -x, -p "$pid"
		done
	fi
	end_all
}

churn() {
	local ticks=(stat --per-thread -I 10 -e "$events" '-x,')
	start '' 'repeat 1000000000 thread sleep 2 end join end'
	"$race" "Peak memory after 1000 ticks and after 100, with threads that come and go" \
		memory '<=1.1x' 3 \
		:: 100 "$hwtally" "${ticks[@]}" --interval-count 100 -p "$pid" \
		:: 1000 "$hwtally" "${ticks[@]}" --interval-count 1000 -p "$pid"
	end_all
}

# Two threads on one CPU hand it to each other. At 100,000 switches a second, each microsecond
# that a switch takes longer is a tenth of a CPU.
switches() {
	local cpu user=()
	cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
	cp "$hwtally" "$workload" "$(dirname "$0")/switch-time" "$scratch"
	chmod 777 "$scratch"
	local time=("$scratch/switch-time" "$scratch/workload" "$cpu")
	local stat=("$scratch/hwtally" stat -q -e 'task-clock,page-faults')
	((EUID != 0)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)

	local contenders=(:: alone "${time[@]}"
		:: exit-records "${user[@]}" "${stat[@]}" --per-thread "${time[@]}"
		:: one-total "${user[@]}" "${stat[@]}" "${time[@]}"
		:: own-counters "${user[@]}" "${stat[@]}" --per-thread -I 100 "${time[@]}"
		:: polling "${user[@]}" "${stat[@]}" --name workload "${time[@]}")
	((EUID != 0)) || contenders+=(:: switches "${stat[@]}" -a --per-thread "${time[@]}")
	"$race" "The time of a context switch under each mechanism" printed:ns '<=2x' 7 \
		"${contenders[@]}"
}

(($#)) || set -- idle_threads churn switches
for section; do
	"$section"
done
