#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The benchmark harness does its sums right. Nothing here is timed.

setup() {
	race=$BUILD/benchmarks/race
	cd "$BATS_TEST_TMPDIR" || return
}

# The words of the output's row for a contender.
row() {
	awk -v name="$1" '$1 == name { $1 = $1; print }' <<<"$output"
}

@test "a race gives medians, quartiles and ratios" {
	printf '%s\n' 5 1 90 3 2 >figures
	run "$race" title printed:s '<=1.5x' 5 :: floor echo 2 \
		:: ours sh -c 'head -n 1 figures; sed -i 1d figures' :: peer echo 8
	[ "$status" -eq 0 ]
	[ "$(row floor)" = "floor 2.00 s ( 2.00 to 2.00) 1.00 x" ]
	[ "$(row ours)" = "ours 3.00 s ( 2.00 to 5.00) 1.50 x target <= 1.5 x: met" ]
	[ "$(row peer)" = "peer 8.00 s ( 8.00 to 8.00) 4.00 x" ]
	[ "${lines[-1]}" = "| title | ours: 3 s, **1.50 x** | floor: 2 s; peer: 8 s | <= 1.5 x | met |" ]
}

@test "one set of runs answers several questions" {
	run "$race" first printed:s '>=4' second memory none 1 :: hwtally sh -c 'echo 3 | tee -a runs'
	[ "$(cat runs)" = 3 ]
	[[ $output == *"| first | 3 s | | >= 4 s | MISSED |"*"| second | "*" MiB | | | |" ]]
}

@test "a benchmark that fails stops no other, and the summary says so" {
	mkdir benchmarks build
	ln -s "$BUILD/hwtally" "$BUILD/benchmarks" build
	echo 'exit 1' >benchmarks/stat.sh
	echo ". '$SOURCE/benchmarks/common.bash'; figure a 1 s '<=2'; skip b why" >benchmarks/z.sh
	run "$SOURCE/scripts/benchmark" build
	[ "$status" -eq 1 ]
	grep -Fx '| a | 1 s | | <= 2 s | met |' build/benchmark.md
	[ "${lines[-1]}" = "Targets: 1 met, 0 missed. Skipped: 1. Failed to run: 1." ]
}

@test "a target bounds the ratio or the figure, from above or below" {
	for case in '<=1.4x MISSED' '<=2x met' '<=2 MISSED' '>=3 met' '>=3.1 MISSED'; do
		run "$race" title printed:s "${case% *}" 2 :: floor echo 2 :: ours echo 3
		[[ $(row ours) == *": ${case#* }" ]]
	done
}

@test "each round runs every contender once, in a changing order" {
	"$race" title cpu '<=9x' 40 :: a sh -c 'echo a >>order' :: b sh -c 'echo b >>order'
	[ "$(wc -l <order)" -eq 80 ]
	[ "$(paste -d '' - - <order | sort -u | xargs)" = "ab ba" ]
}

@test "peak memory is the contender's own" {
	[ -z "$SANITIZE" ] || skip "a sanitized harness is itself large"
	run "$race" title memory '<=3' 1 :: floor true \
		:: ours dd if=/dev/zero of=/dev/null bs=32M count=1
	row floor | awk '{ exit !($2 < 4) }'
	row ours | awk '{ exit !($2 > 31 && $2 < 40) }'
}

@test "a contender that fails ends the race, with no figure" {
	run "$race" title cpu '<=1x' 3 :: floor true :: ours sh -c 'exit 3'
	[ "$status" -eq 2 ]
	[ "$output" = "race: ours failed with status 3: run sh alone to see why" ]
}

@test "ticks are counted once in each millisecond" {
	run "$SOURCE/benchmarks/ticks-delivered" printf '%s,9\n' 0.0011 0.0031 0.0032 0.0041
	[ "$output" = 75 ]
}

@test "the floor prints each event, whatever descriptors it inherits" {
	"$BUILD/benchmarks/floor_stat" -e page-faults true || skip "this user may not open perf events here"
	events=$(printf 'task-clock,page-faults,%.0s' {1..10})
	run "$BUILD/benchmarks/floor_stat" -e "${events%,}" -e task-clock true 9</dev/null
	[ "$status" -eq 0 ]
	[ "$(grep -cE '^[1-9][0-9]* (task-clock|page-faults)$' <<<"$output")" -eq 21 ]
}
