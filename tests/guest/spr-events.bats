#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Events that Intel's drivers treat specially: top-down, constrained groups, C-states and refusals.

# Single quotes are for the guest's shell, and for jq.
# shellcheck disable=SC2016

load helpers

@test "-C counts the cores and packages of the chosen CPUs alone" {
	# The second package draws 60 W, and the first 50.
	count -C 3 -A -e cstate_core/c6-residency/,power/energy-pkg/,duration_time sleep 1
	assert_readings 'named("cstate_core/c6-residency/") | only | .cpu == 3' \
		'(named("power/energy-pkg/") | only | .value) / (named("duration_time") | total) * 1e9 |
			between(59; 61)'
}

@test "Linux's C6_Core_Residency of one CPU is that of its core" {
	local metrics=$DATA/linux-pmu-events/x86/sapphirerapids/spr-metrics.json metric
	need_data linux-pmu-events
	metric=$(jq -c 'map(select(.MetricName == "C6_Core_Residency"))' "$metrics")
	count_sh 'printf %s "$1" >c6.json
		count -C 0 -M c6.json taskset -c 0 retire 50000000
		count -C 1 -M c6.json taskset -c 0 retire 50000000' "$metric"
	assert_readings 'named("C6_Core_Residency") | (.[0] | is(0; 10)) and (.[1] | is(80; 100.5))'
}

@test "a top-down share gets a slots leader that counts its own modes" {
	count_sh 'count -e r8000:u retire 10000000
		count -e "{r400,r8000}:u" retire 10000000
		count -e "{slots:u,topdown-retiring:k}" retire 50000000'
	assert_readings 'named("r8000:u") | length == 2 and all(is(71900000; 72100000))' \
		'named("r400:u") | only | is(180000000)' \
		"named(\"slots:u\") | only | .status == \"scaled\" and $(near 900000000 5)" \
		'named("topdown-retiring:k") | only | .level == "kernel" and .value < 36000000'
}

@test "a refusal names its true cause" {
	count -e msr/event=99/,msr/tsc/u,cs true
	assert_readings '.[0] | missing("unsupported") and (.reason | test("does not accept this event"))' \
		'.[1] | missing("unsupported") and (.reason | test("remove modifiers"))'

	# This is event=0x3c,any=1.
	as_ordinary_user
	count -e r20003c,instructions retire 1000000
	assert_readings '.[0] | missing("denied") and (.reason | test("any=1.*paranoid=0"))'
	as_ordinary_user 0
	count -e r20003c:u retire 1000000
	assert_readings 'only | .status == "ok"'
}

@test "a group in braces that was cut says so, although its parts are multiplexed" {
	# These events can use only four of the counters.
	count -e '{r01d1,r02d1,r04d1,r08d1,r10d1,r20d1}:u' retire 100000000
	assert_readings 'length == 6 and all(.status == "scaled" and (.reason | test("in parts")))' \
		".[0] | $(near 46600000 1)"
}

@test "a percore event has a row for each core, among the rows for CPUs" {
	local stat=(stat -C '1,2' -A --log-fd 1 -e 'cpu/cycles,percore/u,cs')
	run hwtally "${stat[@]}" true
	assert_match "$output" 'S0-D0-C1 [^S]*percore.*S1-D.-C0 [^S]*percore.*CPU1 .*CPU2 '
	for layout in '-x,' -j; do
		guest_sh 'hwtally "$@" >saved; hwtally report --format jsonl saved' \
			"${stat[@]}" "$layout" true >out.jsonl
		assert_readings 'all(.status == "ok")' \
			'map([.package, .core, .cpu]) ==
				[[0, 1, null], [1, 0, null], [null, null, 1], [null, null, 2]]'
	done
}

@test "Flops are the model's rates, by the elements of each width" {
	# An instruction takes 1 ns, and the model counts 1 + config % 997 of an event in 1000 of them.
	local elements umask=1 sum=0
	for elements in 1 1 2 4 4 8 8 16; do
		sum=$((sum + elements * (1 + (umask << 8 | 0xc7) % 997)))
		umask=$((umask * 2))
	done
	count_sh 'sysctl -q -w kernel.nmi_watchdog=0; count --all-user -M Flops retire 100000000'
	assert_readings "named(\"flops_total\") | only | $(near "$sum / 1000" 5)"
}

@test "Intel's tables and Linux's agree on Sapphire Rapids" {
	local source metrics=TopdownL1,TopdownL2,tma_l1_bound,tma_l2_bound,tma_l3_bound,tma_store_bound
	metrics+=,tma_icache_misses,tma_itlb_misses,tma_dsb_switches,tma_divider,tma_info_thread_ipc
	need_data intel-perfmon linux-pmu-events
	mkdir -p intel-perfmon/SPR/{events,metrics} linux-pmu-events/sapphirerapids
	cp "$DATA"/intel-perfmon/SPR/events/*_core.json intel-perfmon/SPR/events
	cp "$DATA"/intel-perfmon/SPR/metrics/*.json intel-perfmon/SPR/metrics
	cp "$DATA"/intel-perfmon/mapfile.csv intel-perfmon
	cp "$DATA"/linux-pmu-events/x86/sapphirerapids/[!u]* linux-pmu-events/sapphirerapids
	cp "$DATA"/linux-pmu-events/x86/mapfile.csv linux-pmu-events
	for source in intel-perfmon linux-pmu-events; do
		guest_sh 'echo "$1" | base64 -d | gzip -d | tar -x' "$(tar -c $source | gzip -9 | base64 -w 0)"
		count_sh 'export XDG_DATA_HOME=/job/data; hwtally import --replace -o /dev/null $1 2>/dev/null
			count --all-user --no-multiplex -M $2 retire 10000000' $source "$metrics"
		jq -s 'map(select(.source == "metric") | { (.name): .value }) | add' out.jsonl >$source.json
	done
	run jq -rs '.[0] as $intel | .[1] | to_entries | length,
		(.[] | select((.value - $intel[.key] | fabs) > 0.1) | "\(.) \($intel[.key])")' \
		intel-perfmon.json linux-pmu-events.json
	assert_equal "$output" 21
}
