#!/bin/bash
# SPDX-License-Identifier: MIT
# The memory that report takes for 10,000 ranks, and its speed on a long log.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=report}/benchmarks
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

mkdir few many
awk 'function readings(file, second, labels) {
	for (i = 0; i < 8; i++)
		printf "{\"record\":\"reading\",\"time\":%d,\"elapsed\":1.000012345," \
			"\"unix_time\":%d,\"index\":%d,\"name\":\"event-%d\",\"value\":%d," \
			"\"unit\":\"\",\"status\":\"ok\",\"raw\":1234567,\"enabled_ns\":1000012345," \
			"\"running_ns\":1000012345,\"rate\":1234567.8%s}\n",
			second, 1767607200 + second, i, i, rand() * 1e9, labels >file
}
function job(folder, ranks) {
	for (rank = 0; rank < ranks; rank++) {
		readings(folder "/" rank, 1, ",\"host\":\"h" int(rank / 64) "\",\"rank\":" rank)
		close(folder "/" rank)
	}
}
BEGIN {
	job("few", 100)
	job("many", 10000)
	for (second = 1; second <= 21600; second++)
		readings("log", second, "")
}'

report=("$BUILD/hwtally" report -o /dev/null)
"$programs/race" "Memory of report for 10,000 ranks, beside 100" memory '<=2x' 3 \
	:: floor "${report[@]}" few \
	:: hwtally "${report[@]}" many
"$programs/race" "CPU time of report --every 1h on six hours of seconds, beside jq" cpu '<=0.5x' 3 \
	:: floor jq empty log \
	:: hwtally "${report[@]}" --every 1h log
