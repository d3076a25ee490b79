#!/bin/bash
# SPDX-License-Identifier: MIT
# The CPU time and memory of trace merge, beside sort. It needs 2.5 GB in $TMPDIR.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=trace}/benchmarks
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LC_ALL=C

merge=("$BUILD/hwtally" trace merge -o /dev/null .)

# make_input MILLIONS ORDER
make_input() {
	rm -f ./*.data
	"$programs/stat_arrays" 32 "${1}000000" "$2"
}

# race_memory MILLIONS ORDER: sort -m only reads the files, and is the floor even where it is wrong.
race_memory() {
	"$programs/race" "Memory to merge $1 million lines, $2" memory '<=64' 1 \
		:: sort-m sort -m -n -o /dev/null ./*.data :: hwtally "${merge[@]}"
}

make_input 5 sorted
"$programs/race" "CPU time to merge 5 million sorted lines in 32 files" cpu '<=0.35x' 7 \
	:: sort-m sort -m -n -o /dev/null ./*.data \
	:: hwtally "${merge[@]}" \
	:: to-csv "${merge[@]}" --format csv \
	:: to-jsonl "${merge[@]}" --format jsonl \
	:: to-chrome "${merge[@]}" --format chrome --tsc-hz 2.5GHz
race_memory 5 sorted

for order in jittered shuffled; do
	make_input 5 $order
	"$programs/race" "CPU time to merge 5 million lines, $order" cpu '<=0.35x' 3 \
		:: sort sort -s -n -o /dev/null ./*.data :: hwtally "${merge[@]}"
	race_memory 5 $order
done

for order in sorted shuffled; do
	make_input 50 $order
	race_memory 50 $order
done
