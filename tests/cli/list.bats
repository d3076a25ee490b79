#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally list: searching, the formats, and whether its answers are true.

load helpers
load mock-tables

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

@test "l3 finds the last-level cache without the vendor's tables" {
	assert_equal "$(listed .name cache l3 miss)" 'LLC-load-misses LLC-store-misses LLC-prefetch-misses'
}

@test "the later lines of a footnote are indented" {
	mkdir -p sys/devices/system/cpu
	cp /sys/devices/system/cpu/online sys/devices/system/cpu
	assert_match "$(hwtally list --sysfs sys metrics retiring)" $'\n\\[1\\] [^\n]+\n    [^ ]'
}

@test "boxes are listed once, with their unit" {
	unpack intel-spr-2s
	assert_equal "$(listed '.name, .unit' --sysfs intel-spr-2s/sys pmu '*_read')" \
		"uncore_imc/cas_count_read/ MiB"
}

@test "each event shows which counter it takes" {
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

@test "a vendor's event has its description, terms and counters" {
	unpack intel-spr-2s
	import_mock_tables
	assert_equal "$(listed '.name, .counter, .counter_numbers, .terms, .topic, .description' \
		--sysfs intel-spr-2s/sys --cpuid GenuineIntel-6-8F-8 'mock_load*')" \
		"MOCK_LOAD.MISS general 0-3 event=0xd1,umask=0x20 cache Loads that missed"
	run --separate-stderr hwtally list --cpuid GenuineIntel-6-8F-8 --long-desc vendor 'CACHE*'
	assert_match "$output" "Loads that went far"
}

@test "a vendor's event is listed, but not countable, where its PMU is absent" {
	import_mock_tables
	mock_pmu software
	assert_equal "$(listed '.name, .pmu, .counter, .status' \
		--sysfs sys --cpuid GenuineIntel-6-8F-8 vendor 'unc_*')" \
		"UNC_M_MOCK uncore_imc general unsupported"
}

@test "a search says if no table is for this CPU" {
	import_mock_tables
	run --separate-stderr hwtally list --cpuid GenuineIntel-6-55-4 vendor 'mock_load*'
	assert_error 1 "no imported table is for the CPU GenuineIntel-6-55-4"
	run --separate-stderr hwtally list --cpuid nonsense vendor
	assert_error 2 nonsense
}

@test "a metric shows its expression, and the first input that cannot be counted" {
	need_counting
	mock_pmu mock events/absent=event=0xff
	cat >metrics.json <<-'END'
		[{"MetricName": "my_good", "MetricExpr": "faults / 2", "MetricGroup": "Mine;MineToo"},
		 {"MetricName": "my_refused", "MetricExpr": "faults / mock@absent@", "MetricGroup": "Mine"},
		 {"MetricName": "my_unknown", "MetricExpr": "my_good + no_such_event"}]
	END
	assert_equal "$(RECORD=metric listed '.name, .source, .countable, .missing | tostring' \
		--sysfs sys --metric-file metrics.json METRICS 'my_*')" \
		"my_good user true null my_refused user false mock/absent/ my_unknown user false no_such_event"
	assert_equal "$(RECORD=metric listed .expression --metric-file metrics.json minetoo)" "faults / 2"
	assert_equal "$(RECORD=metricgroup listed '.name, .metrics' --metric-file metrics.json \
		metricgroups 'mine*')" "Mine my_good;my_refused MineToo my_good"
}

@test "a metric file that is damaged is an error that names the line" {
	printf '[\n{"MetricName": }]' >metrics.json
	run --separate-stderr hwtally list metrics --metric-file metrics.json
	assert_error 2 "metrics.json:2"
}

@test "CSV has one header for all kinds of record" {
	unpack arm-cmn700-2mesh
	hwtally list --sysfs arm-cmn700-2mesh/sys --format csv -o list.csv hw metrics counters
	assert_equal "$(grep -c '^record,name,' list.csv)" 1
	assert_equal "$(cut -d, -f1 list.csv | uniq | xargs)" "record event metric pmu"
}

@test "the table fits 80 columns" {
	unpack arm-cmn700-2mesh
	import_mock_tables
	hwtally list --sysfs arm-cmn700-2mesh/sys --cpuid GenuineIntel-6-8F-8 -o table
	grep -q '^MOCK_RESPONSE.*FORWARD$' table
	grep -q 'arm_cmn/watchpoint_up/' table
	assert_equal "$(grep '.\{81\}' table)" ""
}

@test "only a terminal gets a line in place of a long table" {
	need_program script
	mock_pmu mock events/number{1..101}=event=2
	hwtally list --sysfs sys >table
	assert_equal "$(grep -c ^mock/number table)" 101
	run script -qec "$HWTALLY list --sysfs sys" /dev/null </dev/null
	assert_match "$output" "PMU events: 101, which 'hwtally list pmu' shows"
	refute_match "$output" mock/number
}

@test "CSV has a header and a row for each event" {
	run --separate-stderr hwtally list --format csv tool duration
	assert_equal "${#lines[@]}" 2
	assert_match "${lines[0]}" "name,other_name,kind,unit,countable,status"
	assert_match "${lines[1]}" "duration_time,wall_time,tool,ns,true,ok"
}

@test "an alias is tried, and a damaged one spoils no other" {
	need_counting
	mock_pmu mock events/good=event=2 events/absent=event=0xff events/damaged=colour=1
	assert_equal "$(listed '.name, .status' --sysfs sys pmu)" \
		"mock/absent/ unsupported mock/damaged/ unsupported mock/good/ ok"
	assert_match "$(listed .reason --sysfs sys mock/absent/)" 'says nothing about the machine that --sysfs'
}

@test "an ordinary user sees what counts in user mode only" {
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

@test "a user who may not read tracefs gets the reason" {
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
