#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What is counted: processes, threads, CPUs and cgroups, and for how long.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

# A process whose first thread stores 1 and whose second, WORKER, stores 20, once both are released.
start_two_threads() {
	need_breakpoints
	fifos ready go go2 over
	background "$WORKLOAD" name first \
		thread name "${1:-second}" say ready wait go2 store 20 end \
		wait go store 1 say go2 join say over wait go
	TARGET=$PID
	RELEASE=("$WORKLOAD" say go wait over)
	hear ready
	WORKER=$HEARD
}

process_is_counted() {
	start_two_threads
	count -e "$STORES" -p "$TARGET" "${RELEASE[@]}" store 7000
	assert_readings 'only | is(21)'
	in_state "$TARGET" RS
}

@test "root: -p counts every thread of the process, and not the command" {
	need_root
	process_is_counted
}

@test "user: -p counts every thread of the process, and not the command" {
	as_ordinary_user
	process_is_counted
}

@test "--pid follows threads and children born after the attach, once each" {
	need_counting
	need_breakpoints
	start_target store 1 thread store 20 end fork store 300 end join
	count -e "$STORES" --pid "$TARGET" "${RELEASE[@]}"
	assert_readings 'only | is(321)'
}

@test "-p adds up several processes, and counts one that is named twice once" {
	need_counting
	need_breakpoints
	start_target store 100
	fifos go2
	background "$WORKLOAD" wait go2 store 20 say over wait go2
	count -e "$STORES" -p "$TARGET,$PID,$TARGET" "$WORKLOAD" say go say go2 wait over wait over
	assert_readings 'only | is(120)'
}

@test "-p counts a process whose first thread has exited" {
	need_counting
	need_breakpoints
	fifos go over
	background "$WORKLOAD" thread wait go store 50 say over wait go end exit-thread
	eventually in_state "$PID" Z
	count -e "$STORES" -p "$PID" "$WORKLOAD" say go wait over
	assert_readings 'only | is(50)'
}

@test "-t counts one thread" {
	as_ordinary_user
	start_two_threads
	count -e "$STORES" -t "$WORKER" "${RELEASE[@]}"
	assert_readings 'only | is(20)'
}

@test "--per-thread gives a row for each thread, with its name" {
	as_ordinary_user
	start_two_threads 'a "b") c'
	count --per-thread -e "$STORES" -p "$TARGET" "${RELEASE[@]}"
	assert_readings "map([.tid, .comm, .value]) | sort_by(.[2]) ==
		[[$TARGET, \"first\", 1], [$WORKER, \"a \\\"b\\\") c\", 20]]"
}

@test "with no command, -p counts until the process exits" {
	as_ordinary_user
	need_breakpoints
	start_target store 1000 exit 3
	fifos ctl ack
	count_in_background -e "$STORES" -p "$TARGET" --control fifo:ctl,ack
	control enable
	tell go
	finish "$PID"
	assert_status 0
	assert_readings 'only | is(1000)'
}

@test "with no command, --tid counts until the thread exits" {
	need_counting
	start_two_threads
	fifos ctl ack
	count_in_background -e "$STORES" --tid "$WORKER" --control fifo:ctl,ack
	control enable
	tell go
	finish "$PID"
	assert_status 0
	assert_readings 'only | is(20)'
}

@test "with no command, --timeout ends the count and leaves the target alone" {
	need_counting
	start_target
	count -e page-faults -p "$TARGET" --timeout 50
	assert_readings 'only | .status == "ok" and .time >= 0.049'
	in_state "$TARGET" RS
}

@test "-a counts every CPU, with or without a command" {
	need_cpu_wide
	local cpus
	cpus=$(online_cpus | wc -l)
	count -a -e cpu-clock sleep 0.05
	assert_readings "only | is($cpus * 50e6; infinite)"
	count --all-cpus -A -e cpu-clock --timeout 50
	assert_readings "map(.cpu) == [$(online_cpus | paste -sd,)]" 'all(is(49e6; infinite))'
}

@test "-C counts the CPUs that it names" {
	need_cpu_wide
	need_cpus 2
	count -C "${CPUS[1]}" --no-aggr -e page-faults "$WORKLOAD" pin "${CPUS[1]}" touch 5000
	assert_readings "only | .cpu == ${CPUS[1]} and is(5000; infinite)"
	count --cpu "${CPUS[0]},${CPUS[1]}" -A -e cpu-clock true
	assert_readings "map(.cpu) == [${CPUS[0]}, ${CPUS[1]}]"
}

@test "--per-core, --per-die, --per-socket and --per-node group the CPUs of the topology" {
	need_cpu_wide
	need_cpus 2
	local i directory both=(--sysfs sys -C "${CPUS[0]},${CPUS[1]}" -e cpu-clock)
	mock_pmu mock
	# Two cores on two dies of one package, and a node for each.
	for i in 0 1; do
		directory=sys/devices/system/cpu/cpu${CPUS[i]}
		mkdir -p "$directory/topology" "sys/devices/system/node/node$((i + 2))"
		ln -s "../../node/node$((i + 2))" "$directory/"
		echo "${CPUS[i]}" >"sys/devices/system/node/node$((i + 2))/cpulist"
		echo 3 >"$directory/topology/physical_package_id"
		echo "$i" >"$directory/topology/die_id"
		echo 7 >"$directory/topology/core_id"
	done
	echo 2-3 >sys/devices/system/node/online
	count "${both[@]}" --per-core true
	assert_readings 'map([.package, .die, .core]) == [[3, 0, 7], [3, 1, 7]]'
	count "${both[@]}" --per-die true
	assert_readings 'map([.package, .die, .core]) == [[3, 0, null], [3, 1, null]]'
	count "${both[@]}" --per-node true
	assert_readings 'map(.node) == [2, 3]'
	count "${both[@]}" --per-socket sleep 0.05
	assert_readings 'only | .package == 3 and .die == null and is(1e8; infinite)'
}

@test "-G counts a cgroup with its descendants, and nothing outside it" {
	need_breakpoints
	make_cgroups
	local cgroup
	# One breakpoint at a time, as those of CPUs compete with all others on the machine.
	for cgroup in "$CGROUP/busy" "$CGROUP"; do
		count -a -e "$STORES,page-faults" -G "$cgroup,$CGROUP/idle" sh -ec '
			"$0" store 77
			echo $$ >"$1/busy/cgroup.procs"
			"$0" store 1000' "$WORKLOAD" "$CGROUP_DIR"
		assert_readings "map(.cgroup) == [\"$cgroup\", \"$CGROUP/idle\"]" \
			'values_of == [1000, 0]' 'all(.status == "ok")'
	done
}

@test "a cgroup that is removed and made again is partial, and its parent is whole" {
	need_breakpoints
	make_cgroups
	local rows script='
		store() { sh -ec '\''echo $$ >"$1/busy/cgroup.procs"; exec "$0" store 100'\'' "$0" "$1"; }
		store "$1"
		until rmdir "$1/busy"; do :; done
		mkdir "$1/busy"
		store "$1"'
	for rows in --all-cpus --per-process --interval-print=3600000; do
		count "$rows" -e "$STORES" -G "$CGROUP/busy" sh -ec "$script" "$WORKLOAD" "$CGROUP_DIR"
		assert_readings 'total == 100' 'all(.status == "partial" and (.reason | test("removed")))'
	done
	count -e "$STORES" -G "$CGROUP" sh -ec "$script" "$WORKLOAD" "$CGROUP_DIR"
	assert_readings 'only | is(200)'
}

@test "a cgroup that is removed after counting was disabled is whole" {
	make_cgroups
	fifos ctl ack
	count_in_background -e page-faults -G "$CGROUP/idle" --control fifo:ctl,ack
	control disable
	rmdir "$CGROUP_DIR/idle"
	control stop
	finish "$PID"
	assert_readings 'only | is(0)'
}

@test "one --cgroup serves all the events before it" {
	make_cgroups
	count -a -e page-faults,minor-faults --cgroup "$CGROUP/idle" "$WORKLOAD" touch 100
	assert_readings 'length == 2' "all(is(0) and .cgroup == \"$CGROUP/idle\")"
}

# shows_no_times_of_the_load OPTION...
shows_no_times_of_the_load() {
	hwtally stat -e task-clock -o table "$@" "$WORKLOAD" spin 20
	assert_match "$(<table)" ' elapsed'
	refute_match "$(<table)" '[0-9] s(econds)? (user|sys)'
	count -e task-clock,peak_memory "$@" "$WORKLOAD" touch 5000
	assert_readings 'named("peak_memory") | only | missing("not_counted")'
}

load_is_not_taken_for_the_server() {
	cp "$WORKLOAD" "server$$"
	WORKLOAD=./server$$ start_target
	hwtally stat -e task-clock -o table "$WORKLOAD" spin 20
	assert_match "$(<table)" '[0-9] s(econds)? user.*[0-9] s(econds)? sys'
	shows_no_times_of_the_load -p "$TARGET"
	shows_no_times_of_the_load -t "$TARGET" -r 2
	shows_no_times_of_the_load --name "server$$"
	count -e user_time,system_time -p "$TARGET" "$WORKLOAD" spin 100
	assert_readings 'length == 2' 'total <= 20e6'
}

@test "root: a command beside another target does not lend it its times or its memory" {
	need_root
	load_is_not_taken_for_the_server
	shows_no_times_of_the_load -a
}

@test "user: a command beside another target does not lend it its times or its memory" {
	as_ordinary_user
	load_is_not_taken_for_the_server
}

@test "a cgroup is not given the user and system time of its CPUs" {
	make_cgroups
	shows_no_times_of_the_load -G "$CGROUP/idle"
	count -e cpu-clock,user_time,system_time -G "$CGROUP/idle" "$WORKLOAD" spin 50
	assert_readings '.[0] | is(0)' '.[1:] | length == 2 and all(missing("not_counted"))'
}

# opened_events OPTION...: the events that `stat` opens for a command's threads.
opened_events() {
	hwtally stat -v --per-thread -o out "$@" true 2>&1 | sed -n 's/: type [0-9].*//p' | sort -u
}

formats_open_the_same_events() {
	local events format expected
	for events in --detailed --event=page-faults; do
		expected=$(opened_events "$events" --format jsonl)
		assert_match "$expected" page-faults
		for format in --format={table,csv,html,prometheus} '-x,' -j; do
			assert_equal "$(opened_events "$events" "$format")" "$expected"
		done
	done
}

@test "root: every format opens the same events" {
	need_root
	formats_open_the_same_events
}

@test "user: every format opens the same events" {
	as_ordinary_user
	formats_open_the_same_events
}

@test "--sort DISP counts that column without -e, and only once with it" {
	need_counting
	local events
	for events in page-faults page-faults,DISP; do
		count --per-thread -e "$events" --sort Disp "$WORKLOAD" \
			thread name napper sleep 300 end join
		assert_readings 'named("DISP") | .[0].comm == "napper" and (of("napper") | length == 1)'
	done
}

@test "-p is exact or partial where each thread starts the next and ends" {
	as_ordinary_user
	need_breakpoints
	local i
	for ((i = 0; i < 10; i++)); do
		fifos "ready$i" "gate$i" "over$i"
		background "$WORKLOAD" say "ready$i" relay "gate$i" store 1000 end say "over$i"
		hear "ready$i"
		count -e "$STORES" -p "$PID" "$WORKLOAD" say "gate$i" wait "over$i"
		assert_readings 'only | is(1000) or (.status == "partial" and .value <= 1000)'
	done
}
