#!/bin/bash
# SPDX-License-Identifier: MIT
# How often `compare` is wrong, how soon it finds a real change, and what a run costs.
# TRIES=20 gives a quick look.
source "$(dirname "$0")/common.bash"

tries=${TRIES:-200}
have_hyperfine=$(command -v hyperfine) || true

# our_verdicts ARGUMENT...: prints "NAME VERDICT" for each event.
our_verdicts() {
	{ "$hwtally" compare --format jsonl "$@" || (($? == 3)); } |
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

# share TRIES COMMAND...: how often it succeeds, in percent.
share() {
	local count=$1 hits=0 i
	shift
	for ((i = 0; i < count; i++)); do
		if "$@"; then
			hits=$((hits + 1))
		fi
	done
	jq -n "100 * $hits / $count"
}

false_alarms() {
	local same="$workload spin 1" peer=()
	[[ -z $have_hyperfine ]] ||
		peer=(hyperfine "$(share $((tries / 4)) hyperfine_sees_a_change "$same" "$same")")
	figure "Identical commands called different in $tries tries, $1" \
		"$(share "$tries" we_see_any_change "$same" "$same")" % '<=5' "${peer[@]}"
}

burst() {
	while true; do
		"$workload" spin $((RANDOM % 100 + 10))
		sleep "0.$((RANDOM % 2))$((RANDOM % 9 + 1))"
	done
}

# race_runs RUNS ROUNDS
race_runs() {
	race "CPU time of $1 runs of \`true\`" cpu '<=1x' "$2" \
		:: hyperfine hyperfine -N --style none --runs "$1" true \
		:: hwtally "$hwtally" compare --warmup 0 --runs "$1" --save /dev/null true
}

if [[ -n $have_hyperfine ]]; then
	race_runs $((5 * tries)) 5
	race_runs $((50 * tries)) 1
else
	skip "The cost of a run" "hyperfine is not installed"
fi

figure "12 % found on 10 ms with \`--max-time 1\`, in $((tries / 4)) tries" \
	"$(share $((tries / 4)) we_see_a_rise 'sleep 0.009' 'sleep 0.0102')" % '>=90'

false_alarms idle
for _ in $(seq "$(nproc)"); do
	burst &
	started+=($!)
done
false_alarms "under a bursty load"
