#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each source of frequency and each sensor, on Linux's x86 drivers.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

teardown() {
	set_energy_mode 400
	common_teardown
}

# set_energy_mode MODE: of powercap's counters. It goes back to being root.
set_energy_mode() {
	# shellcheck disable=SC2034 # for helpers.bash
	AS=()
	guest_sh 'chmod $1 /sys/class/powercap/*/energy_uj' "$1"
}

# freq ARGUMENT...: leaves the records in out.jsonl.
freq() {
	hwtally freq --format jsonl "$@" >out.jsonl
}

# mhz CPU: the model's clock there.
mhz() {
	echo "(1000 * $(model_rate CYCLES "$1"))"
}

# assert_watts SOURCE: the model's watts, over a span of about 10 s.
assert_watts() {
	local -A watts=([zen4]='{"0 package": 50}'
		[adl]='{"0 package": 50, "0 cores": 30, "0 uncore": 2, "0 psys": 200}'
		[spr]='{"0 package": 50, "0 dram": 8, "0 psys": 200, "1 package": 60, "1 dram": 8}')
	local by_place='map({"\(.package) \(.domain)": (.value | round)}) | add'

	assert_readings "named(\"power\") | $by_place == ${watts[$GUEST_MACHINE]}" \
		"named(\"energy\") | map(.value /= .elapsed) | $by_place == ${watts[$GUEST_MACHINE]}" \
		"named(\"power\") | all(.status == \"ok\" and .source == \"$1\")"
}

@test "each source that counts gives each CPU's clock and load, and their sums" {
	for source in perf-msr msr cycles; do
		freq --no-sensors --source $source hop 1:60000000 3:60000000
		assert_readings "named(\"avg_mhz\") | all(.status == \"ok\" and .source == \"$source\")" \
			"named(\"avg_mhz\") | of_cpu(1) | only | $(near "$(mhz 1) / 2" 3)" \
			"named(\"avg_mhz\") | of_cpu(3) | only | $(near "$(mhz 3) / 2" 3)" \
			"named(\"avg_mhz\") | of_machine | only | $(near "($(mhz 1) + $(mhz 3)) / 8" 2)"
		# On AMD, the busy time of cycles comes from /proc/stat, in steps of 10 ms.
		if [[ $source,$GUEST_MACHINE == cycles,zen4 ]]; then
			assert_readings "named(\"busy_mhz\") | of_cpu(3) | only |
				.status == \"estimated\" and $(near 2500 25)"
			continue
		fi
		assert_readings "named(\"busy_mhz\") | of_cpu(1) | only | about($(mhz 1))" \
			"named(\"busy_mhz\") | of_cpu(3) | only | about($(mhz 3))" \
			"named(\"busy_mhz\") | of_machine | only | $(near "($(mhz 1) + $(mhz 3)) / 2" 2)" \
			'named("busy_percent") | of_cpu(3) | only | is(48; 51)'
	done
}

@test "root gets the msr PMU, the power PMU, and the model's temperatures and caps" {
	freq sleep 10
	assert_watts perf-power
	assert_readings 'named("avg_mhz") | all(.source == "perf-msr")'
	if [[ $GUEST_MACHINE == zen4 ]]; then
		assert_readings 'all(.name | IN("temperature", "throttle_count", "power_cap") | not)'
		return
	fi
	places=$([[ $GUEST_MACHINE == spr ]] && echo 6 || echo 5)
	assert_readings "named(\"temperature\") | length == $places and
			all(is(if .core then 40 + 10 * .package + .core else 70 + .package end))" \
		"named(\"throttle_count\") | length == $places and all(is(0))" \
		'named("power_cap") | length > 0 and all(is(125) and .domain == "package")'
}

@test "an ordinary user gets estimates and reasons, and each remedy works" {
	as_ordinary_user 3
	run -0 guest_sh 'for source in perf-msr cycles msr amperf cppc; do
		! hwtally freq --source $source true 2>&1; done'
	assert_match "${lines[0]}" 'perf-msr .*perf_event_paranoid=0'
	assert_match "${lines[1]}" 'cycles .*perf_event_paranoid=0'
	assert_match "${lines[2]}" '/dev/cpu/0/msr: Permission denied'
	assert_match "${lines[3]}" 'there is no .*/amperf'
	assert_match "${lines[4]}" 'there is no .*/feedback_ctrs'

	# Only spr has a cpufreq driver. The probe times instructions, which take 1 ns each.
	[[ $GUEST_MACHINE == spr ]] && source=cpufreq clock=3000 || source=probe clock=1000
	# The emulated CPUs share one clock, so probes of the others would slow this one.
	freq -C 1 taskset -c 1 retire 60000000
	assert_readings "named(\"busy_mhz\") | of_cpu(1) | only |
			.source == \"$source\" and .status == \"estimated\" and $(near "$clock" 5)" \
		'named("power") | length > 0 and all(missing("denied") and (.reason | test("chmod")))'

	set_energy_mode a+r
	as_ordinary_user 3
	freq sleep 10
	assert_watts powercap
	as_ordinary_user 0
	freq sleep 10
	assert_watts perf-power
	assert_readings 'named("avg_mhz") | all(.source == "perf-msr" and .status == "ok")'
}

@test "a CPU that was offline has no clock for that span, and the right one afterwards" {
	guest_sh 'for source in perf-msr msr cycles; do
			hwtally freq --no-sensors --source $source --format jsonl -I 1000 \
				--interval-count 4 -o $source &
		done
		sleep 1.5; echo 0 >$1; sleep 1; echo 1 >$1; sleep 0.7
		taskset -c 3 retire 50000000; wait; cat *' /sys/devices/system/cpu/cpu3/online >out.jsonl
	of_cpu_3='named("avg_mhz") | of_cpu(3) | group_by(.source)'
	assert_readings "$of_cpu_3 | map(map(.status)) == [range(3) | [\"ok\", \"gone\", \"gone\", \"ok\"]]" \
		"$of_cpu_3 | all(last | $(near "$(mhz 3) / 20" 8))" \
		'named("avg_mhz") | of_machine | map(.status) | .[:4] == ["ok", "partial", "partial", "ok"]'
}

@test "idle states, interrupts and the finding agree with the model" {
	freq --idle-states --irq sh -c 'taskset -c 1 retire 60000000; sleep 0.06'
	assert_readings 'named("interrupts") | of_cpu(1) | only | .status == "ok" and .value >= 10' \
		'named("interrupts") | (map(select(.cpu)) | total) == (map(select(.cpu == null)) | total)'
	[[ $GUEST_MACHINE == zen4 ]] ||
		assert_readings 'named("idle_core_c6_percent") | map(select(.core)) |
			length == 4 and all(.status == "ok" and .source == "perf-cstate") and
			(map(.value) | sort | (.[0] | between(40; 60)) and .[1] > 90)'
	freq sleep 3
	assert_match "$(jq -r 'select(.record == "finding").text' out.jsonl)" '^Not throttled: .* idle'
}

@test "stat --freq has exact counts beside the clock, though cycles takes a counter" {
	count --freq --freq-source cycles -e cycles:u,instructions:u taskset -c 3 retire 40000000
	assert_readings 'named("instructions:u") | only | is(40000000; 40100000)' \
		".[0].value / .[1].value - $(model_rate CYCLES 3) | fabs < 0.01" \
		"named(\"avg_mhz\") | of_cpu(3) | only | $(near "$(mhz 3)" 5)" \
		"named(\"power\") | map(select(.domain == \"package\")) | first | $(near 50 5)"
}
