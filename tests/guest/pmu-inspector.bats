#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Performance Inspector's names on Linux's PMUv3 driver.

load helpers

@test "INSTR is exact, INTR needs no vectors, and what the core lacks is unsupported" {
	count -e INSTR:u,INTR,UOPS retire 200000000
	assert_readings '.[0] | is(200000000)' '.[1] | .status == "ok" and .value > 0' \
		'.[2] | missing("unsupported")'
}
