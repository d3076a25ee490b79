#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The finding about throttling, live and from logs, and the readings that turbostat's users expect.

# shellcheck disable=SC2016,SC2034,SC2154

load helpers
load mock-sensors

# The server's base clock is 2000 MHz, and its highest 3500 MHz.
mock_limits() {
	local cpu
	mock_server
	for cpu in 0 1 2 3; do
		put "$CPU/cpu$cpu/cpufreq/base_frequency" 2000000
		put "$CPU/cpu$cpu/cpufreq/cpuinfo_max_freq" 3500000
	done
}

# findings [FILE]: the name and the text of each.
findings() {
	jq -r 'select(.record == "finding") | .name + " " + .text' "${1-out.jsonl}"
}

reported() {
	hwtally report --format jsonl "$@" | findings -
}

# old_log HOST MHZ...: as version 1.0 wrote it, for a busy CPU whose package is at its cap.
old_log() {
	jq -cn --arg host "$1" '{record: "meta", schema: 1, command: "freq", $host},
		($ARGS.positional | to_entries[] | (.key + 1) as $time | (.value | tonumber) as $mhz |
		({name: "busy_mhz", value: $mhz, cpu: 0}, {name: "busy_percent", value: 100, cpu: 0},
			{name: "power", value: 120}, {name: "power_cap", value: 120}) |
		{record: "reading", span: "interval", $time, elapsed: 1, unit: "", status: "ok",
			source: "msr", package: 0, $host} + .)' --args "${@:2}"
}

@test "a busy CPU that is slow while the kernel counts thermal events was throttled by heat" {
	mock_limits
	drop_privileges
	sample -- bash -c 'set_load 1100 1000; put $CPU/cpu1/thermal_throttle/core_throttle_count 13'
	assert_match "$(findings)" \
		'^throttled Throttled: .* 1 busy CPU ran at 1000 MHz, 50% below the base clock of 2000 MHz.* heat: .* 3 thermal'
	assert_equal "$(reported out.jsonl)" "$(findings)"
	assert_equal "$(tail -n 1 out.jsonl | jq -r .host)" "$(uname -n)"
	assert_match "$(reported --where package=1 out.jsonl)" '^not_throttled .*averaged 2000 MHz'
	assert_equal "$(reported -e power out.jsonl)" ''
}

@test "the same clocks on an idle or half-busy machine are not throttling" {
	mock_limits
	sample -- bash -c 'set_load 1000 1100'
	assert_match "$(findings)" '^not_throttled .*idle'
	sample -- bash -c 'set_load 1050 1150'
	assert_match "$(findings)" '^throttling_unknown Cannot tell: no CPU was at least 90% busy.*governor'
}

@test "intervals end with one finding, which report works out again from the readings" {
	local format
	mock_limits
	for format in jsonl csv; do
		hwtally freq "${TREES[@]}" -I 20 --format $format -o log -- bash -c work
		assert_match "$(tail -n 1 log)" 'finding.*Throttled: .* 3 thermal throttling events'
		assert_equal "$(grep -c Throttled log)" 1
		head -n -1 log >readings
		assert_equal "$(reported readings)" "$(reported log)"
		assert_match "$(tail -n 1 log)" "$(reported log | cut -d ' ' -f 2-)"
		put "$CPU/cpu1/thermal_throttle/core_throttle_count" 10
	done
}

@test "a total in the middle of an interval counts no event twice" {
	mock_limits
	sample_in_background -I 1000
	put "$CPU/cpu1/thermal_throttle/core_throttle_count" 13
	sleep 0.1
	kill -USR1 "$PID"
	eventually has_readings 'any(.span == "total")'
	kill -INT "$PID"
	finish "$PID"
	assert_match "$(findings | tail -n 1)" 'counted 3 thermal'
}

@test "an old log gets a finding for each host and run, and for the chosen time" {
	old_log a1 3000 3000 1500 1500 3000 >a1.jsonl
	assert_match "$(reported a1.jsonl)" \
		'^throttled Throttled: from 2.0 s to 4.0 s, .* 50% below the earlier clock of 3000 MHz.*power cap'
	assert_equal "$(reported --total a1.jsonl)" "$(reported a1.jsonl)"
	assert_match "$(reported --to 2s a1.jsonl)" '^throttling_unknown '
	{ old_log a2 3000 3000 && old_log a2 3000 3000 1000; } >a2.jsonl
	assert_equal "$(reported a1.jsonl a2.jsonl | cut -d : -f 1 | sort)" \
		"$(printf '%s\n' 'throttled Host a1. Throttled' 'throttled Host a2, run 2. Throttled' \
			'throttling_unknown Host a2, run 1. Cannot tell')"
}

@test "base and highest clocks are the package's, and each CPU's where they differ" {
	mock_limits
	rm "$CPU/cpu3/cpufreq/base_frequency"
	mkdir "$CPU/cpu3/acpi_cppc"
	put "$CPU/cpu3/acpi_cppc/nominal_freq" 1500
	sample -- true
	assert_readings 'named("base_mhz") | map([.package, .cpu, .value]) ==
			[[0, null, 2000], [1, null, 1500], [1, 2, 2000], [1, 3, 1500]]' \
		'named("max_mhz") | map([.package, .cpu, .value]) == [[0, null, 3500], [1, null, 3500]]'
	run hwtally report out.jsonl
	assert_match "$output" 'The base clock is 1500 to 2000 MHz. The highest clock is 3500 MHz.'
}

@test "the uncore clock is the mean of a package's dies, if this user may read it" {
	local uncore=$CPU/intel_uncore_frequency
	mock_server
	mkdir -p "$uncore"/{package_00_die_00,uncore00,uncore01}
	put "$uncore/package_00_die_00/current_freq_khz" 2400000
	put "$uncore/uncore00/current_freq_khz" 1000000
	put "$uncore/uncore01/current_freq_khz" 2000000
	echo 1 | tee "$uncore"/uncore0{0,1}/package_id
	sample -- true
	assert_readings 'named("uncore_mhz") | values_of == [2400, 1500] and all(.status == "estimated")'
	assert_match "$(hwtally report out.jsonl)" 'UncMHz.*~2400'
	drop_privileges
	chmod 0 "$uncore"/*/current_freq_khz
	sample -- true
	assert_readings 'named("uncore_mhz") == []'
}

@test "--irq adds up each CPU's column, through a wrap, and misses an offline CPU" {
	mock_server
	printf '%s\n' '   CPU0 CPU1 CPU2 CPU3' ' 24: 4294967290 1 1 1 IO-APIC 5-edge' \
		'LOC: 10 10 10 10 Local timer' 'ERR: 0' 'MIS: 0' >proc/interrupts
	printf '%s\n' '   CPU0 CPU1 CPU3' ' 24: 4 3 1 IO-APIC 5-edge' \
		'LOC: 110 10 17 Local timer' 'ERR: 9' 'MIS: 9' >later
	sample --irq -- mv later proc/interrupts
	assert_readings 'named("interrupts") | values_of == [112, 110, 2, 7, null, 7] and
		map(.status) == ["ok", "ok", "ok", "partial", "gone", "ok"]'
	assert_equal "$(hwtally report --by none -e interrupts --format jsonl out.jsonl | jq '.value | values')" 119
	echo nonsense >proc/interrupts
	sample --irq -- true
	assert_readings 'named("interrupts") | length == 6 and all(.value == null)'
}

@test "--idle-states gives each state's share of the time, and says if there is none" {
	local cpu
	mock_server
	assert_match "$(hwtally freq "${TREES[@]}" --idle-states --irq -- true)" 'Note: .*interrupts.*Note: .*cpuidle'
	for cpu in 0 1 2 3; do
		mkdir -p "$CPU/cpu$cpu"/cpuidle/state{0,1}
		put "$CPU/cpu$cpu/cpuidle/state0/name" POLL
		put "$CPU/cpu$cpu/cpuidle/state1/name" C1E
		echo 100000 | tee "$CPU/cpu$cpu"/cpuidle/state{0,1}/time
	done
	sample --idle-states -- bash -c 'put $CPU/cpu0/cpuidle/state1/time 150000; sleep 0.1'
	assert_readings 'named("idle_c1e_percent") | map(.value * .elapsed * 10 | round) == [25, 50, 0, 0, 0, 0]' \
		'named("idle_poll_percent") | length == 6 and all(.value == 0 and .status == "estimated")'
	assert_match "$(hwtally report out.jsonl)" 'CPU +c1e% +poll%'
	sample --idle-states --per-socket -- true
	assert_readings 'named("idle_c1e_percent") | length == 2'
}

@test "the page opens with the finding and the busy clock, and has one row for each sensor" {
	mock_limits
	hwtally freq "${TREES[@]}" --format html -o page.html -- bash -c 'work; sleep 0.4'
	assert_equal "$(grep -Eo 'Throttled:|<h2>\w+' page.html | head -n 3 | xargs)" \
		'Throttled: <h2>Busy <h2>Totals'
	assert_equal "$(grep -Eo '<t[dh][^>]*>busy_mhz' page.html | wc -l)" 1
	grep -q 'Busy clock over time.*base clock' page.html
}
