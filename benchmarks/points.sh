#!/bin/bash
# SPDX-License-Identifier: MIT
# A trace point through the shared library, against a bare read of the timestamp counter.
source "$(dirname "$0")/common.bash"

# shellcheck disable=SC2016 # It is for the inner shell.
traced=(sh -c 'rm -rf "$0"; HWTALLY_TRACE=$0 exec "$@"' "$scratch/trace" "$programs/points")

# race_points THREADS MILLIONS ROUNDS
race_points() {
	local size=("$1" "${2}000000")
	race "A trace point, with page faults and writing: $1 x $2 million" printed:ns '<=1.6x' "$3" \
		:: rdtsc "$programs/points" ticks "${size[@]}" \
		:: hwtally "${traced[@]}" point "${size[@]}" \
		:: '16 series' "${traced[@]}" names "${size[@]}" \
		:: '64 bits' "${traced[@]}" wide "${size[@]}" \
		:: unset env -u HWTALLY_TRACE "$programs/points" point "${size[@]}"
}

race_points 1 2 15
race_points 2 2 15
race_points 1 20 3
