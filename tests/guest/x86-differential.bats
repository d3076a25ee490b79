#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Random requests, held to the model's known answers. CASES=n makes a longer run.

load helpers

@test "whatever is asked, ok is exact, scaled is close, and any other reason is true" {
	python3 -B "$BATS_TEST_DIRNAME/differential/run" "${FIRST_SEED:-1}" "${CASES:-30}" 3>&-
}
