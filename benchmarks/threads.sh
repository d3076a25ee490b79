#!/bin/bash
# SPDX-License-Identifier: MIT
# What rows for each thread cost: hwtally's own time and memory, and the time of the workload.
# Arguments choose among the sections, which are named at the end.
source "$(dirname "$0")/common.bash"

events=task-clock,page-faults,context-switches,cpu-migrations
lend "$programs/race" "$hwtally" "$workload" "$here/switch-time" "$here/thread-time"
user=() # The prefix of the workloads and the races.
mkfifo -m 666 "$scratch/ready" "$scratch/never"

# start BEFORE AFTER: sets `pid` to a workload that has taken the first steps, and takes the rest.
start() {
	# shellcheck disable=SC2086 # The steps are several words.
	"${user[@]}" "$scratch/workload" lifetime 600 $1 say "$scratch/ready" $2 &
	pid=$!
	started+=("$pid")
	read -r _ <"$scratch/ready"
}

end_all() {
	kill "${started[@]}"
	wait "${started[@]}" 2>/dev/null || true
	started=()
}

ticks=(stat --per-thread -I 50 --interval-count 40 -e "$events")

# beside_perf WHO LAYOUT
beside_perf() {
	local title="CPU time of 40 ticks on 1000 idle threads, $1"
	if ! "${user[@]}" perf stat -e task-clock true &>/dev/null; then
		skip "$title" "perf cannot count here"
		return
	fi
	"${user[@]}" "$scratch/race" "$title" cpu '<=0.25x' 3 \
		:: perf perf "${ticks[@]}" "$2" -p "$pid" \
		:: hwtally "$scratch/hwtally" "${ticks[@]}" "$2" -p "$pid"
}

idle_threads() {
	start 'idlers 999' "wait $scratch/never"
	local few=$pid
	beside_perf "with \`-x,\`" -x,
	beside_perf 'as a table' --big-num

	if (($(ulimit -H -n) < 60000)) && ! "$hwtally" stat -a -q -e cpu-clock true 2>/dev/null; then
		skip "10000 threads" "the limit on open files is too low"
	else
		start 'idlers 9999' "wait $scratch/never"
		race "CPU time on 10000 threads" cpu '<=10x' "Its peak memory" memory '<=10x' 3 \
			:: '1000 threads' "$hwtally" "${ticks[@]}" -x, -p "$few" \
			:: hwtally "$hwtally" "${ticks[@]}" -x, -p "$pid"
	fi
	end_all
}

ordinary_user() {
	((EUID == 0)) || return 0
	local user=("${ordinary[@]}")
	start 'idlers 999' "wait $scratch/never"
	beside_perf 'as an ordinary user' -x,
	end_all
}

churn() {
	local ticks=(stat --per-thread -I 10 -e "$events" '-x,')
	start '' 'repeat 1000000000 thread sleep 2 end join end'
	race "Peak memory after 1000 ticks, with threads that come and go" memory '<=1.1x' 3 \
		:: '100 ticks' "$hwtally" "${ticks[@]}" --interval-count 100 -p "$pid" \
		:: hwtally "$hwtally" "${ticks[@]}" --interval-count 1000 -p "$pid"
	end_all
}

# Two threads on one CPU hand it to each other. At 100,000 switches a second, each microsecond
# that a switch takes longer is a tenth of a CPU.
switches() {
	local cpu user=("${ordinary[@]}")
	cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
	local time=("$scratch/switch-time" "$scratch/workload" "$cpu")
	local stat=("$scratch/hwtally" stat -q -e 'task-clock,page-faults')

	local contenders=(:: alone "${time[@]}"
		:: exit-records "${user[@]}" "${stat[@]}" --per-thread "${time[@]}"
		:: one-total "${user[@]}" "${stat[@]}" "${time[@]}"
		:: own-counters "${user[@]}" "${stat[@]}" --per-thread -I 100 "${time[@]}"
		:: polling "${user[@]}" "${stat[@]}" --name workload "${time[@]}")
	((EUID != 0)) || contenders+=(:: switches "${stat[@]}" -a --per-thread "${time[@]}")
	race "The time of a context switch under each mechanism" printed:ns none 5 \
		"${contenders[@]}"
}

# Each new thread inherits every counter, which the kernel copies at its start and frees at its exit.
short_threads() {
	local time=("$scratch/thread-time" "$scratch/workload")
	local stat=("$scratch/hwtally" stat -o /dev/null -e 'task-clock,page-faults')
	local title="The time of a workload that starts 4000 short threads"

	local contenders=(:: alone "${time[@]}"
		:: stat "${stat[@]}" "${time[@]}"
		:: per-thread "${stat[@]}" --per-thread "${time[@]}"
		:: per-process "${stat[@]}" --per-process "${time[@]}")
	((EUID != 0)) || contenders+=(
		:: user-per-thread "${ordinary[@]}" "${stat[@]}" --per-thread "${time[@]}")
	! perf stat -e task-clock true &>/dev/null || contenders+=(:: perf perf "${stat[@]:1}" "${time[@]}")
	race "$title, under each kind of counting" printed:ms none 9 "${contenders[@]}"

	stat=("$scratch/hwtally" stat -o /dev/null --per-thread)
	race "The same under \`--per-thread\`, with the default events and the table" printed:ms '<=1.2x' 9 \
		:: jsonl "${stat[@]}" --format jsonl "${time[@]}" \
		:: hwtally "${stat[@]}" "${time[@]}"
}

(($#)) || set -- idle_threads ordinary_user churn switches short_threads
for section; do
	"$section"
done
