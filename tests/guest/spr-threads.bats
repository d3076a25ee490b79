#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Top-down events for each thread. They open only under `slots`, so that leads the sampled group.

load helpers

@test "root gets each thread's top-down slots whole, of a command and of all CPUs" {
	local target each
	# The model retires in 40 % of its slots.
	each="$(model_rate SLOTS 0) * 0.4"
	for target in '' -a; do
		count $target --per-thread -e topdown-retiring:u retire-threads - 3000000 50000000
		assert_readings 'all(.status == "ok")' \
			"of(\"3000000\") | only | $(near "3000000 * $each" 0.1)" \
			"of(\"50000000\") | only | $(near "50000000 * $each" 0.1)"
	done
}
