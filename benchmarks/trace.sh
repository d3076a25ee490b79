#!/bin/bash
# SPDX-License-Identifier: MIT
# The CPU time and memory of trace merge, beside sort. It needs 2.5 GB in $TMPDIR.
source "$(dirname "$0")/common.bash"

cd "$scratch"
merge=("$hwtally" trace merge -o /dev/null .)

# race_merge MILLIONS ORDER TIME_TARGET ROUNDS CONTENDER...
race_merge() {
	rm -f ./*.data
	"$programs/stat_arrays" 32 "${1}000000" "$2"
	race "CPU time to merge $1 million $2 lines in 32 files" cpu "$3" \
		"Its peak memory" memory '<=64' "${@:4}"
}

# shellcheck disable=SC2016 # The files do not exist yet, so an inner shell finds them.
sort=(sh -c 'exec sort -n -o /dev/null "$0" ./*.data')

race_merge 5 sorted '<=0.35x' 5 :: 'sort -m' "${sort[@]}" -m :: hwtally "${merge[@]}" \
	:: 'to csv' "${merge[@]}" --format csv \
	:: 'to jsonl' "${merge[@]}" --format jsonl \
	:: 'to chrome' "${merge[@]}" --format chrome --tsc-hz 2.5GHz

# These runs take seconds each, which evens out the noise as repeating them would.
race_merge 50 sorted '<=0.35x' 1 :: 'sort -m' "${sort[@]}" -m :: hwtally "${merge[@]}"
for order in jittered shuffled; do
	race_merge 5 $order '<=0.35x' 1 :: 'sort -s' "${sort[@]}" -s :: hwtally "${merge[@]}"
done

# Here sort would need minutes and gigabytes.
race_merge 50 shuffled none 1 :: hwtally "${merge[@]}"
