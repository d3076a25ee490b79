#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# list, top and compare on Linux's x86 drivers.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

# counters: the general and fixed counters of each kind of core, and how list knows.
counters() {
	hwtally list --format jsonl counters 'cpu*' | jq -r 'select(.record == "pmu") |
		.name, .general_counters, .fixed_counters, .source' | xargs
}

@test "list finds the counters, less the one that the watchdog holds" {
	local -A beside_watchdog=([spr]='cpu 8 3 trial' [zen4]='cpu 5 0 trial'
		[adl]='cpu_atom 6 2 trial cpu_core 8 3 trial')
	local -A all=([spr]='cpu 8 4 trial' [zen4]='cpu 6 0 trial'
		[adl]='cpu_atom 6 3 trial cpu_core 8 4 trial')
	# Alder Lake's CPUID tells only what its two kinds of core have in common.
	local -A by_cpuid=([spr]='cpu 8 4 cpu' [zen4]='cpu 6 0 cpu'
		[adl]='cpu_atom null null null cpu_core null null null')

	assert_equal "$(counters)" "${beside_watchdog[$GUEST_MACHINE]}"
	guest sysctl -q -w kernel.nmi_watchdog=0
	as_ordinary_user
	assert_equal "$(counters)" "${all[$GUEST_MACHINE]}"
	as_ordinary_user 3
	assert_equal "$(counters)" "${by_cpuid[$GUEST_MACHINE]}"
}

@test "stat counts what list calls countable, and refuses the rest with the same status" {
	for user in : as_ordinary_user; do
		$user
		hwtally list --format jsonl hw cache pmu | jq -c 'select(.record == "event")' >events
		count --no-multiplex -e "$(jq -r .name events | paste -s -d ,)" hop 1:1000 3:1000
		assert_readings 'length > 50' "map(if .value then \"ok\" else .status end) ==
			$(jq -sc 'map(.status)' events)"
	done
}

@test "top gives a program's own instructions and ratios" {
	# Registering a tracepoint can take the guest's kernel some tenths of a second.
	guest_sh '(sleep 2; exec taskset -c 3 retire 20000000) &
		hwtally top --name retire -e instructions:u -M ipc -I 3000 --interval-count 1 --format jsonl' \
		>out.jsonl
	assert_readings 'named("instructions:u") | of("retire") | only | is(20000000; 20100000)' \
		"named(\"ipc\") | of(\"retire\") | only | $(near "1 / $(model_rate CYCLES 3)" 1)"
}

@test "compare gives an ordinary user exact ratios, and its gate goes by them" {
	as_ordinary_user
	for limit in '5 1' '11 0'; do
		run "-${limit#* }" guest taskset -c 3 hwtally compare --format jsonl -w 0 \
			-e instructions,cycles --fail-above "${limit% *}" 'retire 100000' 'retire 110000'
		echo "$output" >out.jsonl
		assert_readings 'named("instructions") | values_of == [100000, 110000]' \
			"named(\"cycles\") | first | about(100000 * $(model_rate CYCLES 3))"
		assert_equal "$(jq -c 'select(.record == "verdict" and .name == "instructions") |
			[.low, .ratio, .high, .verdict]' out.jsonl)" '[1.1,1.1,1.1,"higher"]'
		refute_match "$output" 'kinds of core'
	done
}
