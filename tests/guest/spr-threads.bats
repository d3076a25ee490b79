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

@test "a pinned top-down group that finds no counter has no value, and does not read 0" {
	count --per-thread -e 'topdown-retiring:uD,{r1e0,topdown-be-bound}:uD' retire-threads - 3000000
	assert_readings 'of("3000000") | length == 3' \
		'of("3000000")[:1] | all(.status == "ok" and .value > 0)' \
		'of("3000000")[1:] | all(.value == null and (.reason | test("no free counter")))'
}
