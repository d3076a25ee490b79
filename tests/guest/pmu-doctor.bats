#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# doctor's self-test and capture, on Linux's PMUv3 driver. QEMU has no event for branches.

# Variables come from helpers.bash and `run`; single quotes are for jq.
# shellcheck disable=SC2016,SC2154

load helpers

# results NAME...: prints the result of each of those checks in $output, on one line.
results() {
	jq -r 'select(.name | IN($ARGS.positional[])).result' --args "$@" <<<"$output" | paste -s -d ' '
}

@test "the self-test passes, but for what the machine lacks" {
	as_ordinary_user
	run -3 hwtally doctor --self-test --format jsonl
	assert_equal "$(results page-faults instructions counting group multiplexing threads meter)" \
		'ok ok ok ok ok ok ok'
	assert_equal "$(results branches user-read)" 'skipped skipped'
	assert_match "$output" 'kernel.perf_user_access=1'
}

@test "it reads by mrs once that is allowed" {
	guest sysctl -q -w kernel.perf_user_access=1
	run -3 hwtally doctor --self-test --format jsonl
	assert_equal "$(results meter user-read)" 'ok ok'
}

@test "a capture has the core's MIDR, and gives the same plan" {
	local plan=(stat --dry-run --format csv -o - -e 'cycles,{instructions,cpu_cycles}:u')

	guest_sh 'hwtally doctor --capture - | tar -xzf -'
	guest cmp {machine,}/sys/devices/system/cpu/cpu0/regs/identification/midr_el1
	assert_equal "$(hwtally "${plan[@]}" --sysfs machine/sys --procfs machine/proc)" \
		"$(hwtally "${plan[@]}")"
}
