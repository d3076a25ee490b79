#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# doctor, its self-test and its capture, on Linux's x86 drivers.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

declare -gA CPUID=([spr]=GenuineIntel-6-8F-8 [adl]=GenuineIntel-6-97-2 [zen4]=AuthenticAMD-25-11-1)

# check NAME: prints "RESULT: DETAIL; REMEDY" of that record in out.jsonl.
check() {
	jq -r --arg name "$1" 'select(.name == $name) | "\(.result): \(.detail); \(.remedy)"' out.jsonl
}

# tests_with RESULT: prints those of the self-test in out.jsonl, as NAME or NAME@PMU, on one line.
tests_with() {
	jq -r --arg result "$1" 'select(.result == $result) | [.name, .pmu // empty] | join("@")' \
		out.jsonl | paste -s -d ' '
}

@test "doctor finds the PMU and what each user may count" {
	local -A counters=([spr]='cpu: 8 general and 3 fixed' [zen4]='cpu: 5 general and 0 fixed'
		[adl]='cpu_atom: 6 general and 2 fixed.*cpu_core: 8 general and 3 fixed')

	hwtally doctor --format jsonl >out.jsonl
	assert_match "$(check counters)" "^ok: ${counters[$GUEST_MACHINE]}"
	assert_match "$(check nmi-watchdog)" '^limited'
	assert_match "$(check vendor-tables)" "${CPUID[$GUEST_MACHINE]}"
	assert_match "$(check whole-cpus)" '^ok'
	assert_match "$(check frequency)" '^ok: from perf-msr'
	assert_match "$(check test-instructions)" '^ok: 2000000 instructions were counted as 200'

	as_ordinary_user 3
	run -1 hwtally doctor --format jsonl
	echo "$output" >out.jsonl
	assert_match "$(check own-commands)" '^failed: .*perf_event_paranoid=2'
	run -3 hwtally doctor --self-test --format jsonl
	echo "$output" >out.jsonl
	assert_equal "$(tests_with ok)$(tests_with failed)" ""
	assert_match "$(check user-read)" '^skipped: .*perf_event_paranoid=2'

	as_ordinary_user 2
	hwtally doctor --format jsonl >out.jsonl
	assert_match "$(check counters)" "^ok: ${counters[$GUEST_MACHINE]}"
	assert_match "$(check kernel-mode)" '^limited: .*perf_event_paranoid=1'
	assert_match "$(check test-instructions)" '^ok'
}

@test "the self-test passes on each kind of core" {
	local expected='breakpoint page-faults instructions' pmus=cpu pmu

	[[ $GUEST_MACHINE != adl ]] || pmus='cpu_atom cpu_core' expected+=' migration'
	for pmu in $pmus; do
		expected+=$(printf " %s@$pmu" counting branches group multiplexing threads meter user-read)
	done
	run hwtally doctor --self-test --format jsonl
	echo "$output" >out.jsonl
	assert_status 0
	assert_equal "$(tests_with ok)" "$expected"
	assert_equal "$(jq -r '.cpuid // empty' out.jsonl | uniq)" "${CPUID[$GUEST_MACHINE]}"
}

@test "for an ordinary user, it finds a wrong event and tells what it cannot run" {
	local pmu=cpu

	[[ $GUEST_MACHINE != adl ]] || pmu=cpu_core
	as_ordinary_user
	run hwtally doctor --capture machine.tar.gz
	assert_status 0
	run -1 guest_sh 'tar -xzf machine.tar.gz
		events=machine/sys/bus/event_source/devices/$1/events
		cp $events/instructions $events/branches
		taskset -c 0 hwtally doctor --self-test --format jsonl --sysfs machine/sys' "$pmu"
	echo "$output" >out.jsonl
	assert_equal "$(tests_with failed)" "branches@$pmu"
	assert_match "$(tests_with ok)" "group@$pmu multiplexing@$pmu threads@$pmu meter@$pmu user-read@"
	[[ $GUEST_MACHINE != adl ]] || assert_match "$(check migration)" '^skipped: .*no CPU of cpu_atom'
}

@test "a capture gives the guest's plans on the host, without --cpuid" {
	local request

	guest_sh 'hostname secret-host; echo 0 >/sys/devices/system/cpu/cpu1/online'
	as_ordinary_user 3
	hwtally doctor --capture - >machine.tar.gz
	assert_equal "$(gzip -dc machine.tar.gz | grep -ac 'secret-host\|nobody')" 0
	tar -xzf machine.tar.gz
	for request in '-d -d' --topdown '-M ipc,l1d_miss_rate,dtlb_miss_rate' \
		'-a -e {cycles,instructions}:u,r01d1,msr/aperf/,power/energy-pkg/' \
		'-C 2 -e cycles,power/energy-pkg/'; do
		# shellcheck disable=SC2086 # It is several words.
		set -- stat --dry-run --format csv -o - $request
		hwtally "$@" >guest.csv
		grep -q '^plan,.*,cpu' guest.csv
		"$HWTALLY" "$@" --sysfs machine/sys --procfs machine/proc | diff guest.csv -
	done
	"$HWTALLY" doctor --sysfs machine/sys --format jsonl >out.jsonl || true
	assert_match "$(check vendor-tables)" "${CPUID[$GUEST_MACHINE]}"
}
