#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The event syntax, the default events and tracepoints.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers

need_tracepoints() {
	need_root "to read tracefs"
	unshare --mount sh -c 'mountpoint -q "$0" || mount -t tracefs nodev "$0"
		test -d "$0/events/syscalls"' /sys/kernel/tracing 2>/dev/null ||
		skip "tracefs cannot be mounted, or has no system calls"
}

@test "each spelling of an event counts the same, under the name that was typed" {
	need_counting
	count -e page-faults:u,faults:u -e 1:2:u,software/config=2/u \
		--event "software/config=0x2,name='a,b:c=1'/u" "$WORKLOAD" touch 100
	assert_readings 'all(is(100; 300))' 'values_of | unique | length == 1' \
		'map(.index) == [0, 1, 2, 3, 4]' \
		'map(.name) == ["page-faults:u", "faults:u", "1:2:u", "software/config=2/u", "a,b:c=1"]'
}

@test "every member of a group counts, across kinds of event" {
	need_counting
	need_breakpoints
	count -e "{task-clock,page-faults,$STORES}" "$WORKLOAD" touch 500 store 1000
	assert_readings '.[0] | is(1; infinite)' '.[1] | is(500; 700)' '.[2] | is(1000)'
}

@test "a group's modifier reaches each member" {
	need_root "to count kernel mode"
	count -e '{page-faults,minor-faults}:k' "$WORKLOAD" touch 1000
	assert_readings 'length == 2' 'all(is(0; 200))'
}

@test "-e @FILE and -e @- read one event from each line" {
	need_counting
	printf '%s\n' task-clock page-faults >events
	count -e @events true
	assert_readings 'map(.name) == ["task-clock", "page-faults"]'
	count -e @- true <events
	assert_readings 'map(.name) == ["task-clock", "page-faults"]'
}

@test "a thousand events are all counted, in order" {
	need_counting
	(($(ulimit -Hn) > 1100)) || skip "the hard limit on open files is too low"
	count -e "$(repeated 1000 page-faults)" "$WORKLOAD" touch 10
	assert_readings 'map(.index) == [range(1000)]' 'all(is(10; 210))' \
		'values_of | unique | length == 1'
}

@test "the default events are perf's, and each has a value or a reason" {
	need_counting
	count "$WORKLOAD" touch 100
	assert_readings \
		'map(.name)[:4] == ["task-clock", "context-switches", "cpu-migrations", "page-faults"]' \
		'["cycles", "instructions", "branches", "branch-misses"] - map(.name) == []' \
		'.[3] | is(100; 300)' 'all(.value != null or .reason > "")'
}

@test "-d adds cache events, and more each time" {
	need_counting
	count -d true
	assert_readings 'map(.name) | index("task-clock") and index("L1-dcache-load-misses") and
		index("LLC-loads") and (index("dTLB-loads") | not)'
	count -dd true
	assert_readings 'map(.name) | index("dTLB-loads") and (index("L1-dcache-prefetches") | not)'
	count --detailed -d -d true
	assert_readings 'map(.name) | index("L1-dcache-prefetches") != null'
}

@test "-v says what is opened" {
	need_counting
	run --separate-stderr count -e minor-faults true
	assert_equal "$stderr" ""
	run --separate-stderr count -v -e minor-faults true
	assert_match "$stderr" minor-faults
	assert_readings 'only | .status == "ok"'
}

@test "root: a tracepoint counts exactly, and the mounts stay as they were" {
	need_tracepoints
	# In a namespace of its own, where tracefs is surely not mounted and nothing else mounts.
	limited unshare --mount sh -ec '
		umount --all --lazy --types tracefs,debugfs
		cat /proc/self/mountinfo >before
		"$@"
		cat /proc/self/mountinfo >after' sh \
		"$HWTALLY" stat --format jsonl -o out.jsonl -e syscalls:sys_enter_getppid \
		sh -c 'cat /proc/self/mountinfo >during; exec "$0" getppid 1000' "$WORKLOAD"
	# The shell asks for its parent too, for $PPID.
	assert_readings 'only | is(1000; 1002) and .name == "syscalls:sys_enter_getppid"'
	cmp before during
	cmp before after
}

@test "root: a glob gives a row for each tracepoint" {
	need_tracepoints
	count -e 'syscalls:sys_*_getppid' "$WORKLOAD" getppid 700 fork getppid 300 end join
	assert_readings 'all(is(1000))' \
		'map(.name) | sort == ["syscalls:sys_enter_getppid", "syscalls:sys_exit_getppid"]'
}

@test "user: a tracepoint that may not be read is denied, beside an event that counts" {
	as_ordinary_user
	if limited ls /sys/kernel/tracing/events >/dev/null 2>&1; then
		skip "this user may read tracefs"
	fi
	count -e syscalls:sys_enter_getppid,page-faults true
	assert_readings '.[0] | missing("denied")' '.[1].status == "ok"'
}

@test "--keep-going gives each bad event an empty row in its place, and counts the rest" {
	need_counting
	printf '%s\r\n' 'cpu/event=,inv/' '{page-faults:u,nosuch}' 'cs:z' >events
	count --keep-going -e cylces,minor-faults:u -e @events "$WORKLOAD" touch 500
	assert_readings 'map(.index) == [0, 1, 2, 3, 4, 5]' \
		'map(.name) == ["cylces", "minor-faults:u", "cpu/event=,inv/", "page-faults:u", "nosuch", "cs:z"]' \
		'[.[1, 3]] | all(is(500; 700))' '[.[0, 2, 4, 5]] | all(missing("unsupported"))' \
		'.[0].reason | test("did you mean cycles")'
	run --separate-stderr hwtally stat --keep-going -e cylces true
	assert_status 125
}
