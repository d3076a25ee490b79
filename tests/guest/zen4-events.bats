#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Metrics on AMD's driver, which has six counters and no fixed one.

# Single quotes are for the guest's shell, and for jq.
# shellcheck disable=SC2016

load helpers

@test "top-down is not multiplexed, whether or not the NMI watchdog holds a counter" {
	for watchdog in 1 0; do
		count_sh 'sysctl -q -w kernel.nmi_watchdog=$1
			count --all-user --topdown retire 10000000' "$watchdog"
		assert_readings 'all(.status == "ok")' \
			"map(select(.raw)) | length == 6 - $watchdog" \
			'map(select(.source == "metric") | .value * 100 | round / 100) == [30, 10, 20, 35, 5]'
	done
}

@test "dtlb_miss_rate divides page walks by loads and stores" {
	# The model counts 1 + config % 997 of an event in 1000 instructions.
	count --all-user -M dtlb_miss_rate retire 10000000
	assert_readings "named(\"dtlb_miss_rate\") | only |
		about(100 * $((1 + 0xf045 % 997)) / $((1 + 0x729 % 997)))"
}
