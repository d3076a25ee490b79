#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Metrics on the PMUv3 driver. Each instruction takes one cycle, and branches cannot be counted.

load helpers

@test "ipc is 1" {
	count --all-user -M ipc retire 1000000
	assert_readings 'named("ipc") | only | is(1)'
	as_ordinary_user
	count -M ipc retire 1000000
	assert_readings 'named("ipc") | only | is(1)'
}

@test "ipc stays exact under multiplexing, since its events share a group" {
	count --all-user -e "$(repeated 12 instructions)" -M ipc retire 100000000
	assert_readings "named(\"ipc\") | only | .status == \"scaled\" and $(near 1 0.0001)"
}

@test "a metric whose event the PMU lacks names it, and spoils no other" {
	count --all-user -M branch_miss_rate,ipc retire 1000000
	assert_readings 'named("ipc") | only | is(1)' \
		'named("branch_miss_rate") | only | missing("unsupported")' \
		'named("branch_miss_rate") | only | .reason | test("branch")'
}
