#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally list: searching, the formats, and whether its answers are true.

load helpers

# listed FILTER ARGUMENT...: applies a jq filter to each event, and joins the results with spaces.
# $RECORD names another kind of record.
listed() {
	local filter=$1
	shift
	hwtally list --format jsonl -o list.jsonl "$@" || return
	jq -rs "[.[] | select(.record == \"${RECORD-event}\") | $filter] | join(\" \")" list.jsonl
}

unpack() {
	tar --no-same-owner -xzf "$BATS_TEST_DIRNAME/../data/machines/$1.tar.gz"
}

@test "a pattern is a part of a name or description, or a glob, in any letter case" {
	assert_equal "$(listed .name sw OR-FAULT)" "minor-faults major-faults"
	assert_equal "$(listed .name hw mispredicted)" "branch-misses"
	assert_equal "$(listed .name cache 'iTLB*' 'node-st*s')" \
		"iTLB-loads iTLB-load-misses node-stores node-store-misses"
}

@test "perf's words select kinds" {
	assert_equal "$(listed .kind hw cache | tr ' ' '\n' | uniq | xargs)" "hardware cache"
	assert_equal "$(listed .kind sw | tr ' ' '\n' | uniq | xargs)" "software tool"
}

@test "a search that finds nothing says so, with the nearest name" {
	run --separate-stderr hwtally list sw page-fualts
	assert_error 1 "did you mean page-faults"
}

@test "boxes are listed once, with their unit" {
	unpack intel-spr-2s
	assert_equal "$(listed '.name, .unit' --sysfs intel-spr-2s/sys pmu '*_read')" \
		"uncore_imc/cas_count_read/ MiB"
}

@test "each event tells which counter it takes" {
	unpack intel-spr-2s
	assert_equal "$(listed '.name, .counter' --sysfs intel-spr-2s/sys sw hw \
		'task-clock*' 'duration*' 'instructions*' 'branch-m*' | xargs -n 2 | sort | xargs)" \
		"branch-misses general duration_time none instructions fixed task-clock none"
	assert_equal "$(listed .counter --sysfs intel-spr-2s/sys pmu '*/slots/' '*/tsc/' '*_read')" \
		"fixed none general"
}

@test "a family is one PMU, and an unknown number of counters is absent" {
	unpack intel-spr-2s
	unpack arm-cmn700-2mesh
	local filter='.name, .instances, .general_counters, .fixed_counters, .source | tostring'
	assert_equal "$(RECORD=pmu listed "$filter" --sysfs intel-spr-2s/sys counters imc)" \
		"uncore_imc 4 null null null uncore_imc_free_running_0 1 null null null"
	assert_equal "$(RECORD=pmu listed "$filter" --sysfs arm-cmn700-2mesh/sys counters cmn)" \
		"arm_cmn 2 8 1 driver"
}

@test "the PMUs whose counters the listed events take are listed with them" {
	unpack intel-adl-hybrid
	assert_equal "$(RECORD=pmu listed .name --sysfs intel-adl-hybrid/sys hw)" "cpu_atom cpu_core"
	assert_equal "$(RECORD=pmu listed .name --sysfs intel-adl-hybrid/sys sw)" ""
}

@test "the table fits 80 columns" {
	unpack arm-cmn700-2mesh
	hwtally list --sysfs arm-cmn700-2mesh/sys -o table
	grep -q 'arm_cmn/watchpoint_up/' table
	assert_equal "$(grep '.\{81\}' table)" ""
}

@test "CSV has a header and a row for each event" {
	run --separate-stderr hwtally list --format csv tool duration
	assert_equal "${#lines[@]}" 2
	assert_match "${lines[0]}" "name,other_name,kind,unit,countable,status"
	assert_match "${lines[1]}" "duration_time,,tool,ns,true,ok"
}

@test "an alias is tried, and a damaged one spoils no other" {
	need_counting
	mock_pmu mock events/good=event=2 events/absent=event=0xff events/damaged=colour=1
	assert_equal "$(listed '.name, .status' --sysfs sys pmu)" \
		"mock/absent/ unsupported mock/damaged/ unsupported mock/good/ ok"
}

@test "an ordinary user is told what counts in user mode only" {
	need_paranoid_level 2
	as_ordinary_user
	assert_equal "$(listed '.status, .level // "all"' sw task-clock page-faults cgroup-switches)" \
		"ok all ok user denied all"
}

@test "what it says of each event is what stat finds" {
	need_counting
	local names
	names=$(listed .name sw hw)
	count -e "${names// /,}" -- true
	assert_equal "$(listed '.status == "unsupported" | tostring' sw hw)" \
		"$(jq -rs 'map(select(.record == "reading")) | group_by(.index) |
			map(all(.status == "unsupported") | tostring) | join(" ")' out.jsonl)"
}

@test "a refused open gives its reason" {
	inject ENOSYS
	assert_match "$(listed '.countable, .reason | tostring' sw task-clock)" "^false .*perf_event_open"
}

@test "root gets tracepoints, and the mounts stay as they were" {
	need_root "to read tracefs"
	local before
	before=$(grep -c tracefs /proc/self/mountinfo) || true
	[[ $(listed .name tracepoint) != '*:*' ]] || skip "tracefs is out of reach here"
	assert_equal "$(listed '.name, .status' 'sched:sched_switch')" "sched:sched_switch ok"
	assert_equal "$(grep -c tracefs /proc/self/mountinfo)" "$before"
}

@test "a user who may not read tracefs is told so" {
	drop_privileges
	mkdir -p sys/kernel/tracing proc
	mkdir -m 000 sys/kernel/tracing/events
	run listed '.name, .status, .reason' --sysfs sys --procfs proc tracepoint
	chmod 700 sys/kernel/tracing/events
	assert_match "$output" '^\*:\* denied .*may not read tracefs.*run as root'
}

@test "a full disk is an error" {
	run --separate-stderr hwtally list sw -o /dev/full
	assert_error 2 "/dev/full"
}
