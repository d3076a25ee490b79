#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Known answers on the real kernel, for root and for an ordinary user.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

stores_are_exact() {
	need_breakpoints
	count -e "$STORES" "$WORKLOAD" store 1000
	assert_readings "only | is(1000) and .raw == 1000 and .name == \"$STORES\"" \
		'only | .enabled_ns > 0 and .running_ns == .enabled_ns'
}

pages_are_faults() {
	count -e page-faults,minor-faults "$WORKLOAD" touch 1000
	assert_readings 'length == 2' 'all(is(1000; 1200))'
}

descendants_are_counted() {
	need_breakpoints
	count -e "$STORES" "$WORKLOAD" store 1 thread store 20 end \
		fork store 300 fork thread store 4000 end join end join end join
	assert_readings 'only | is(4321)'
}

# Preemption adds switches, so the upper bound is the kernel's own figure from just before the exit.
switches_are_true() {
	count -e context-switches "$WORKLOAD" sleep 200 switches own
	assert_readings "only | is(200; $(<own) + 20)"
}

# The scheduler may add a few before the first one pins the task.
migrations_are_true() {
	need_cpus 2
	count -e cpu-migrations "$WORKLOAD" migrate 100 "${CPUS[0]}" "${CPUS[1]}"
	assert_readings 'only | is(100; 110)'
}

idle_task_reads_zero() {
	start_target
	eventually in_state "$TARGET" S
	count -e task-clock,page-faults,context-switches -p "$TARGET" --timeout 20
	assert_readings 'length == 3' 'all(is(0))'
	run --separate-stderr hwtally stat -x, -e page-faults -p "$TARGET" --timeout 20
	assert_match "$stderr" '^0,,page-faults,0,100\.00,'
}

@test "root: 1000 stores read 1000" {
	need_root
	stores_are_exact
}

@test "user: 1000 stores read 1000" {
	as_ordinary_user
	stores_are_exact
}

@test "root: 1000 fresh pages are 1000 faults, in all modes" {
	need_root
	pages_are_faults
	assert_readings 'all(has("level") | not)'
}

@test "user: 1000 fresh pages are 1000 faults, labelled as user mode" {
	as_ordinary_user
	pages_are_faults
	assert_readings 'map(.name) == ["page-faults", "minor-faults"]'
	(($(paranoid_level) < 2)) || assert_readings 'all(.level == "user")'
}

@test "root: threads, children and their descendants are counted" {
	need_root
	descendants_are_counted
}

@test "user: threads, children and their descendants are counted" {
	as_ordinary_user
	descendants_are_counted
}

@test "root: 200 sleeps are 200 switches" {
	need_root
	switches_are_true
}

@test "user: 200 sleeps are 200 switches" {
	as_ordinary_user
	switches_are_true
}

@test "user: the switches of threads and children are counted" {
	as_ordinary_user
	count -e cs "$WORKLOAD" thread sleep 100 end fork sleep 100 end join
	assert_readings 'only | .status == "ok" and .value >= 200'
}

@test "user: more switches than a ring holds are all counted" {
	as_ordinary_user
	local steps=() i
	for ((i = 0; i < 10; i++)); do
		steps+=(thread sleep 2000 end)
	done
	count -e cs "$WORKLOAD" "${steps[@]}" join
	# A reader that gets no CPU time loses records, and must then say so.
	assert_readings 'only | (.status == "ok" and .value >= 20000) or
		(.status == "partial" and .reason > "")'
}

@test "root: 100 forced migrations are counted" {
	need_root
	migrations_are_true
}

@test "user: 100 forced migrations are counted" {
	as_ordinary_user
	migrations_are_true
}

@test "user: the switches and migrations of a process that is attached to are counted" {
	as_ordinary_user
	need_cpus 2
	start_target sleep 100 migrate 50 "${CPUS[0]}" "${CPUS[1]}"
	count -e cs,migrations -p "$TARGET" "${RELEASE[@]}"
	assert_readings '.[0] | .status == "ok" and .value >= 150' '.[1] | is(50; 60)'
}

@test "root: an idle task is ok and 0" {
	need_root
	idle_task_reads_zero
}

@test "user: an idle task is ok and 0" {
	as_ordinary_user
	idle_task_reads_zero
}

@test "clocks and tool events are in ns, and cover the work" {
	need_counting
	count -e task-clock,duration_time,user_time,system_time "$WORKLOAD" spin 50
	assert_readings 'length == 4' 'all(.unit == "ns" and .status == "ok")' \
		'.[0].value >= 45e6' '.[1].value >= 50e6' '.[2].value + .[3].value >= 45e6' \
		'.[0].value <= .[1].value * 1.01'
}

@test "-i leaves out threads and children" {
	need_counting
	need_breakpoints
	local option
	for option in -i --no-inherit; do
		count "$option" -e "$STORES" "$WORKLOAD" store 5 thread store 60 end \
			fork store 700 end join
		assert_readings 'only | is(5)'
	done
}

@test "--all-user and --all-kernel count one mode, and say which" {
	need_root "to count kernel mode"
	count --all-user -e page-faults "$WORKLOAD" touch 1000
	assert_readings 'only | is(1000; 1200) and .level == "user" and .name == "page-faults"'
	count --all-kernel -e page-faults "$WORKLOAD" touch 1000
	assert_readings 'only | is(0; 200) and .level == "kernel"'
}

@test "user and kernel mode add up to the whole" {
	need_root "to count kernel mode"
	# The kernel takes these faults, as it reads into a fresh buffer.
	count -e faults,faults:u,faults:k dd if=/dev/zero of=/dev/null bs=1M count=1 status=none
	assert_readings 'all(.status == "ok" and .value > 0)' '.[0].value == .[1].value + .[2].value'
}
