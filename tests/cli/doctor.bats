#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally doctor: its findings, remedies and exit status.

load helpers
load mock-tables

# examine STATUS [OPTION]...: leaves the records in out.jsonl.
examine() {
	local wanted=$1
	shift
	run --separate-stderr hwtally doctor --format jsonl -o out.jsonl "$@"
	assert_status "$wanted"
}

# assert_check NAME RESULT [REGEX]: the pattern is matched against "DETAIL; REMEDY".
assert_check() {
	local found
	found=$(jq -r --arg name "$1" \
		'select(.name == $name) | "\(.result): \(.detail); \(.remedy // "")"' out.jsonl)
	assert_match "$found" "^$2: .*${3-}"
}

# mock_procfs PARANOID CAPABILITIES SECCOMP
mock_procfs() {
	mkdir -p proc/self proc/sys/kernel
	echo "$1" >proc/sys/kernel/perf_event_paranoid
	printf 'CapEff:\t%s\nSeccomp:\t%s\n' "$2" "$3" >proc/self/status
}

@test "the self-tests give their known answers" {
	need_counting
	need_breakpoints
	examine 0
	assert_check own-commands ok
	assert_check test-breakpoint ok '1000 stores were counted as 1000;'
	assert_check test-page-faults ok 'counted as 10(0[0-9]|10);'
	assert_check test-instructions '(ok|skipped)' '(2000000 instructions|PMU)'
	assert_equal "$(jq -r 'select(.record == "meta").command' out.jsonl)" doctor
}

# outcomes FILTER: prints what a jq filter gives for each record of the self-test.
outcomes() {
	jq -r "select(.record == \"self_test\") | $1" out.jsonl
}

@test "--self-test finds no wrong count on this machine's PMU" {
	need_counting
	run --separate-stderr hwtally doctor --self-test --format jsonl -o out.jsonl
	assert_equal "$(outcomes 'select(.result == "failed")')" ""
	assert_match "$status" '^[03]$'
	[[ $(outcomes 'select(.name == "counting" and .result == "ok")') ]] ||
		skip "$(outcomes 'select(.result == "skipped").detail' | tail -n 1)"
	outcomes 'select(.result == "skipped") | "# \(.name) could not run: \(.detail)"' >&3
}

@test "--self-test does not pass without a PMU, and says why" {
	need_counting
	need_breakpoints
	mock_pmu software
	inject ENOENT
	examine 3 --self-test --sysfs sys
	assert_check instructions skipped PMU
	assert_equal "$(outcomes 'select(.name == "instructions") | [.expected, .got] | tojson')" \
		'[null,null]'
}

@test "--self-test fails where a PMU counts something else, and its table names the machine" {
	need_counting
	need_breakpoints
	mock_pmu cpu events/instructions=event=2
	examine 1 --self-test --sysfs sys --cpuid GenuineIntel-6-8F-8
	assert_check counting failed 'do not trust'
	assert_equal "$(outcomes 'select(.name == "counting") |
		"\(.pmu) \(.expected) \(.low) \(.high) \(.got < 100) \(.cpuid) \(.kernel)"')" \
		"cpu 20000000 20000000 20020000 true GenuineIntel-6-8F-8 $(uname -r)"
	run -1 hwtally doctor --self-test --sysfs sys --cpuid GenuineIntel-6-8F-8
	assert_match "${output//$'\n'/ }" "^$(hwtally --version), Linux .*GenuineIntel-6-8F-8"
	assert_match "$output" 'Check +Core +Expected +Got +Result'
	assert_match "$output" 'breakpoint +1,000 +1,000 +ok'
	assert_match "$output" 'counting +cpu +20,000,000 +[0-9]+ +failed +-100\.000 %'
}

@test "a capture gives the plans of the machine that it was taken of" {
	local archive events
	plan() {
		hwtally stat --dry-run --format csv -o - -a --sysfs "$@" -e "$events"
	}
	for archive in intel-spr-2s:imc/cas_count_read/ intel-adl-hybrid:cpu_atom/mem-loads/ \
		amd-zen4:cpu/event=0x28f/ arm-cmn700-2mesh:arm_cmn/dtc_cycles/; do
		events=cycles,instructions,${archive#*:}
		archive=${archive%%:*}
		rm -rf machine
		tar -xzf "$BATS_TEST_DIRNAME/../data/machines/$archive.tar.gz"
		hwtally doctor --sysfs "$archive/sys" --capture - | tar -xzf -
		plan "$archive/sys" >original
		plan machine/sys --procfs machine/proc | diff original -
	done
}

@test "a capture has the CPU's identity, and nothing private" {
	mock_pmu cpu secret=SECRET
	mock_procfs 2 0 0
	mkdir -p sys/class/dmi/id sys/firmware/acpi/tables
	echo SECRET | tee sys/class/dmi/id/product_serial sys/firmware/acpi/tables/NFIT \
		proc/sys/kernel/hostname >>proc/self/status
	printf '%s\t: %s\n' vendor_id AuthenticAMD 'cpu family' 25 model 17 'model name' EPYC \
		stepping 1 Serial SECRET >proc/cpuinfo
	drop_privileges
	hwtally doctor --sysfs sys --procfs proc --capture machine.tar.gz
	assert_equal "$(gzip -dc machine.tar.gz | grep -ac SECRET)" 0
	assert_equal "$(tar -tvzf machine.tar.gz | awk '{ print $2 }' | sort -u)" 0/0
	tar -xzf machine.tar.gz
	[[ -e machine/sys/firmware/acpi/tables/NFIT ]]
	run hwtally doctor --sysfs machine/sys --format jsonl -o out.jsonl
	assert_check vendor-tables limited AuthenticAMD-25-11-1
}

@test "a capture that fails leaves the older file" {
	mkdir empty
	echo old >machine.tar.gz
	run --separate-stderr hwtally doctor --capture machine.tar.gz --sysfs empty
	assert_error 2 'no PMU and no CPU'
	run --separate-stderr limited env PATH=empty "$HWTALLY" doctor --capture machine.tar.gz
	assert_error 2 "cannot run 'gzip'"
	run --separate-stderr hwtally doctor --capture machine.tar.gz --self-test
	assert_error 2 --capture
	assert_equal "$(<machine.tar.gz)" old
	run --separate-stderr hwtally doctor --capture /dev/full
	assert_error 2 'No space left'
}

@test "an ordinary user learns the level that each kind of counting needs" {
	need_paranoid_level 2
	as_ordinary_user
	examine 0
	assert_check own-commands ok
	assert_check kernel-mode limited 'sudo sysctl kernel.perf_event_paranoid=1'
	assert_check whole-cpus limited 'sudo sysctl kernel.perf_event_paranoid=0'
	assert_check capabilities limited 'setcap cap_perfmon=ep'
	assert_check test-page-faults ok
}

@test "root may count the kernel and whole CPUs" {
	need_root
	examine 0
	assert_check kernel-mode ok
	assert_check whole-cpus ok
	assert_check paranoid ok
}

@test "at Debian's level 3, CAP_PERFMON is said not to help" {
	mock_procfs 3 4000000000 0
	inject EACCES
	examine 1 --procfs proc
	assert_check paranoid limited 'paranoid=2.*CAP_PERFMON does not help'
	assert_check own-commands failed 'perf_event_paranoid is 3'
	assert_check test-page-faults skipped
}

@test "a seccomp filter is blamed only where there is one" {
	mock_procfs 2 0 2
	inject EPERM
	examine 1 --procfs proc
	assert_check seccomp ok 'a filter is installed'
	assert_check own-commands failed 'seccomp.*--cap-add PERFMON'
	mock_procfs 2 0 0
	examine 1 --procfs proc
	assert_check own-commands failed 'sandbox or security policy'
}

@test "a kernel without perf events can count nothing" {
	mkdir proc
	inject ENOSYS
	examine 1 --procfs proc
	assert_check own-commands failed CONFIG_PERF_EVENTS
}

@test "capabilities in a user namespace do not count" {
	need_counting
	mock_procfs 2 1ffffffffff 0
	echo '0 1000 1' >proc/self/uid_map
	examine 0 --procfs proc
	assert_check capabilities limited 'user namespace'
}

@test "a guest without a PMU, and a watchdog that holds a counter" {
	need_counting
	mock_procfs 2 0 0
	printf 'flags\t: fpu hypervisor\n' >proc/cpuinfo
	echo 1 >proc/sys/kernel/nmi_watchdog
	mock_pmu software
	examine 0 --sysfs sys --procfs proc
	assert_check pmu limited 'this virtual machine has no hardware PMU.*pmu=on'
	assert_check nmi-watchdog ok
	mock_pmu cpu type=4
	examine 0 --sysfs sys --procfs proc
	assert_check pmu ok cpu
	assert_check nmi-watchdog limited 'kernel.nmi_watchdog=0'
}

@test "the tables are said to be absent, for this CPU, for others, or damaged" {
	need_counting
	examine 0 --cpuid GenuineIntel-6-8F-8
	assert_check vendor-tables limited 'no vendor tables.*GenuineIntel-6-8F-8.*hwtally import'
	import_mock_tables
	examine 0 --cpuid GenuineIntel-6-8F-8
	assert_check vendor-tables ok "from $PWD/tables.* cover this CPU, GenuineIntel-6-8F-8"
	assert_check libpfm4 ok
	examine 0 --cpuid GenuineIntel-6-55-4
	assert_check vendor-tables limited 'do not cover this CPU, GenuineIntel-6-55-4'
	sed -i 's/Loads that missed/Loads that hissed/' data/hwtally/tables.index
	examine 0 --cpuid GenuineIntel-6-8F-8
	assert_check vendor-tables limited 'damaged'
}

@test "another machine's counters come from the tables, or are not known" {
	need_counting
	mock_pmu cpu type=4
	import_mock_tables
	examine 0 --sysfs sys --cpuid GenuineIntel-6-8F-8
	assert_check counters ok "cpu: 8 general and 4 fixed, as in the vendor's tables"
	examine 0 --sysfs sys --cpuid GenuineIntel-6-55-4
	assert_check counters skipped 'cpu: not known'
}

@test "low limits on files and locked memory get their remedies" {
	need_counting
	need_program prlimit
	mock_procfs 2 0 0
	echo 4 >proc/sys/kernel/perf_event_mlock_kb
	AS+=(prlimit --nofile=32 --memlock=0)
	examine 0 --procfs proc
	assert_check fd-limit limited 'hard limit of 32 .*--nofile='
	assert_check locked-memory limited '4 KiB.*perf_event_mlock_kb=516'
}

@test "the table ends with a conclusion, and CSV has a header" {
	need_counting
	run --separate-stderr hwtally doctor
	assert_status 0
	assert_match "${lines[0]}" '^ *Check +Result +Finding'
	assert_match "${lines[-1]}" 'Counting works'
	run --separate-stderr hwtally doctor --format csv
	assert_match "${lines[0]}" 'name,result,detail,remedy'
}

@test "bad usage and output that cannot be written exit with 2" {
	run --separate-stderr hwtally doctor everything
	assert_error 2 "'everything'"
	run --separate-stderr hwtally doctor --sysfs nowhere
	assert_error 2 "'nowhere'"
	run --separate-stderr hwtally doctor -o /dev/full
	assert_error 2 'No space left'
}
