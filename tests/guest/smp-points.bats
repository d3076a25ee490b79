#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Trace points by arm64's counter, whose rate is far from a TSC's.

# Single quotes are for awk and the guest's shell.
# shellcheck disable=SC2016

load helpers

# trace STEP...: leaves the merged points of tests/workloads/tracer.c in rows.csv.
trace() {
	guest_sh 'HWTALLY_TRACE=trace tracer "$@" || :
		hwtally trace merge --format csv trace' "$@" | sed 1d >rows.csv
}

@test "each point of two threads, a child and a killed program is there once, in order" {
	as_ordinary_user
	trace threads 1 2 9000 points 10 fork 10 points 10 die 9
	assert_equal "$(awk -F , '$9 == wanted[$6]++' rows.csv | wc -l) $(wc -l <rows.csv)" "18030 18030"
}

@test "times come from the counter, and are the kernel's" {
	trace timed 3000 0 timed 20 2000 timed 1000 0
	# Each value is a time before its own call, and after the one before.
	assert_equal "$(awk -F , '$1 > $9 - 20000 && time < $9 + 20000; { time = $1 }' rows.csv | wc -l)" 4020
	# The kernel's clock would give the first anchor a rate of 1.
	assert_equal "$(guest_sh 'od -An -tx4 -j68 -N4 trace/*' | xargs)" 00000000
}
