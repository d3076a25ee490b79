#!/usr/programs/env bats
# SPDX-License-Identifier: MIT
# The simulator against the counters of Linux's x86 drivers.

load helpers

# counts_of ARGUMENT...: the values, on one line.
counts_of() {
	guest taskset -c 0 hwtally stat --format jsonl --log-fd 1 -e instructions:u,branches:u "$@" |
		jq -r 'select(.record == "reading") | .value' | xargs
}

@test "simulated counts equal the hardware's, through rep, a signal, a thread, a fork and an exec" {
	guest test -x /programs/hwtally-simulator || skip "the simulator was not built"
	as_ordinary_user
	assert_equal "$(counts_of retire 1000001)" '1000001 499982'
	assert_equal "$(counts_of --simulate retire 1000001)" '1000001 499982'
	assert_equal "$(counts_of mix /programs/retire 1000)" '47058 17493'
	assert_equal "$(counts_of --simulate mix /programs/retire 1000)" '47058 17493'
}
