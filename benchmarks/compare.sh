#!/bin/bash
# SPDX-License-Identifier: MIT
# How often `compare` is wrong, how soon it finds a real change, and what a run costs.
# TRIES=20 gives a quick look.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=compare}/benchmarks
workload=$BUILD/tests/workloads/workload
tries=${TRIES:-200}
have_hyperfine=$(command -v hyperfine) || echo "hyperfine is not installed, so it is left out."

# our_verdicts ARGUMENT...: prints "NAME VERDICT" for each event.
our_verdicts() {
	{ "$BUILD/hwtally" compare --format jsonl "$@" || (($? == 3)); } |
		jq -r 'select(.record == "verdict") | "\(.name) \(.verdict)"'
}

we_see_any_change() {
	[[ $(our_verdicts --max-time 0.2 "$@") =~ higher|lower ]]
}

we_see_a_rise() {
	[[ $(our_verdicts --max-time 1 "$@") =~ duration_time\ higher ]]
}

# hyperfine gives no verdict, so its means are held to a t test at 5 %.
hyperfine_sees_a_change() {
	hyperfine -N --style none --warmup 1 --runs 30 --export-json "$scratch/runs.json" "$@" \
		2>/dev/null
	jq -e '.results | pow(.[0].mean - .[1].mean; 2) > 4 * (map(pow(.stddev; 2) / 30) | add)' \
		"$scratch/runs.json" >/dev/null
}

# share TRIES COMMAND...: how often it succeeds.
share() {
	local count=$1 hits=0 i
	shift
	for ((i = 0; i < count; i++)); do
		if "$@"; then
			hits=$((hits + 1))
		fi
	done
	echo "$hits of $count ($((100 * hits / count)) %)"
}

false_alarms() {
	local same="$workload spin 1"
	echo "Identical commands called different, $1 (target: at most 5 %)"
	echo "  hwtally    $(share "$tries" we_see_any_change "$same" "$same")"
	[[ -z $have_hyperfine ]] ||
		echo "  hyperfine  $(share $((tries / 4)) hyperfine_sees_a_change "$same" "$same")"
}

burst() {
	while [[ -d $scratch/loaded ]]; do
		"$workload" spin $((RANDOM % 100 + 10))
		sleep "0.$((RANDOM % 2))$((RANDOM % 9 + 1))"
	done
}

scratch=$(mktemp -d)
trap 'rm -r "$scratch"; wait' EXIT

[[ -z $have_hyperfine ]] || "$programs/race" "CPU time of $((5 * tries)) runs of true" cpu '<=1x' 5 \
	:: hyperfine hyperfine -N --style none --runs $((5 * tries)) true \
	:: hwtally "$BUILD/hwtally" compare --warmup 0 --runs $((5 * tries)) --save /dev/null true

echo "12 % found on 10 ms with --max-time 1 (target: at least 90 %)"
echo "  hwtally    $(share $((tries / 4)) we_see_a_rise 'sleep 0.009' 'sleep 0.0102')"

false_alarms idle
mkdir "$scratch/loaded"
for _ in $(seq "$(nproc)"); do
	burst &
done
false_alarms "under a bursty load"
