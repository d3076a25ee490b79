#!/bin/bash
# SPDX-License-Identifier: MIT
# A trace point through the shared library, against a bare read of the timestamp counter.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=points}/benchmarks
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# shellcheck disable=SC2016 # It is for the inner shell.
traced=(sh -c 'rm -rf "$0"; HWTALLY_TRACE=$0 exec "$@"' "$folder/trace" "$programs/points")

for threads in 1 2; do
	"$programs/race" "A trace point, page faults and writing included; threads: $threads" \
		printed:ns '<=2.5x' 15 \
		:: rdtsc "$programs/points" ticks "$threads" 2000000 \
		:: hwtally "${traced[@]}" point "$threads" 2000000 \
		:: 16-series "${traced[@]}" names "$threads" 2000000 \
		:: 64-bit "${traced[@]}" wide "$threads" 2000000 \
		:: unset env -u HWTALLY_TRACE "$programs/points" point "$threads" 2000000
done
