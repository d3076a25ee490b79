#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The cycles source on the PMUv3 driver. A cycle takes one nanosecond, so the clock is 1000 MHz.

load helpers

@test "cycles is chosen, and gives the guest's clock" {
	run --separate-stderr hwtally freq --format jsonl -- retire 1000000000
	[ "$status" -eq 0 ]
	jq -es 'map(select(.cpu == 0)) | INDEX(.name) |
		(.avg_mhz | .source == "cycles" and .status == "ok" and (.value - 1000 | fabs) < 10)
		and (.busy_mhz | .status == "estimated" and (.value - 1000 | fabs) < 30)
		and .busy_percent.value > 97' <<<"$output"
}

@test "an ordinary user is refused cycles, and gets the probe" {
	as_ordinary_user
	run --separate-stderr hwtally freq --source cycles -- true
	assert_error 125 'cycles' 'perf_event_paranoid'
	run --separate-stderr hwtally freq --format jsonl -- retire 100000000
	jq -es 'map(select(.cpu == 0 and .name == "busy_mhz"))[0] |
		.source == "probe" and .status == "estimated" and (.value - 1000 | fabs) < 50' <<<"$output"
}
