#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Two cores of two threads each, on Linux's Intel drivers. CPUs 0 and 1 share a core.

load helpers

@test "a residency is a share of its own cores' time, and of no task's" {
	local metric='idle=cstate_core@c6\-residency@ / msr@tsc@' target

	# The model has a residency for each thread, and Linux reads that of the caller's CPU.
	for target in -a -C1; do
		guest taskset -c 0 hwtally stat --format jsonl --log-fd 1 "$target" -M "$metric" \
			sleep 1 >out.jsonl
		assert_readings 'named("idle") | only | is(0.7; 1.001)'
	done
	count -M "$metric" sleep 1
	assert_readings 'named("idle") | only | missing("not_counted") and (.reason | test("-a or -C"))'
}

@test "a core's row adds up its two threads" {
	guest taskset -c 3 hwtally stat --format jsonl --log-fd 1 -a -A -e cpu/instructions,percore/u \
		retire-on 0:1000000 1:2000000 >out.jsonl
	assert_readings 'length == 2' '.[0] | .core == 0 and .cpu == null and is(3000000; 3000400)'
}
