#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each thread's instructions on Linux's x86 drivers. These kernels write no record of a thread's
# counts at its exit. A thread of retire-threads is named by the length of its loop.

# Single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016

load helpers

THREADS=(retire-threads - 100000 3000000 50000000)
# The threads' loops, and what the program takes to start and to end them.
WHOLE='total | between(53100000; 53400000)'
LOOPS='map(select(.tid and (.comm | test("^[0-9]+$"))))'

# count_on_cpu_0 ARGUMENT...: a hybrid chip then multiplexes as the others do.
count_on_cpu_0() {
	guest taskset -c 0 hwtally stat --format jsonl --log-fd 1 "$@" >out.jsonl
}

@test "the rows of a command add up to its total, for an ordinary user" {
	as_ordinary_user
	count_on_cpu_0 --per-thread -e instructions:u "${THREADS[@]}"
	assert_readings "$WHOLE"
	# hwtally is stopped, so it finds none of the threads in time.
	count_on_cpu_0 --per-thread -e instructions:u \
		sh -c 'kill -STOP $PPID; "$@"; kill -CONT $PPID' sh "${THREADS[@]}"
	assert_readings 'of("(uncredited)") | only | is(53100000; 54000000)'
	count_on_cpu_0 --per-process -e instructions:u "${THREADS[@]}"
	assert_readings "$WHOLE" 'all(.status == "ok")'
}

@test "root gets each thread's own count by name, from the exec on" {
	count_on_cpu_0 --name retire-threads --per-thread -e instructions:u \
		workload spin 5 exec "/programs/${THREADS[0]}" "${THREADS[@]:1}"
	assert_readings "$WHOLE" "$LOOPS | length == 3" \
		"$LOOPS | all((.comm | tonumber) as \$loop | is(\$loop; \$loop + 3000))"
}

@test "a group that is off the counters at a switch is scaled, and credits no other thread" {
	count_on_cpu_0 --per-thread -e "$(repeated 12 instructions:u)" "${THREADS[@]}" 80000000
	assert_readings "of(\"80000000\") | length == 12 and all(.status == \"scaled\" and $(near 80000000 10))" \
		"$LOOPS | all(.status != \"ok\" or (.value - (.comm | tonumber) | between(-3000; 3000)))"
}
