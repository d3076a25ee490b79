#!/bin/bash
# SPDX-License-Identifier: MIT
# The memory that report takes for 10,000 ranks and ten times that, and its speed on a long log.
# A disk would take minutes to make and remove so many small files.
[[ ! -w /dev/shm ]] || export TMPDIR=${TMPDIR:-/dev/shm}
source "$(dirname "$0")/common.bash"

cd "$scratch"

mkdir 100 10000 100000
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
	job("100", 100)
	job("10000", 10000)
	job("100000", 100000)
	for (second = 1; second <= 21600; second++)
		readings("log", second, "")
}'

report=("$hwtally" report -o /dev/null)
race "Peak memory for 10000 ranks" memory '<=2x' 3 \
	:: '100 ranks' "${report[@]}" 100 \
	:: hwtally "${report[@]}" 10000
race "Peak memory for 100000 ranks" memory '<=2x' 1 \
	:: '100 ranks' "${report[@]}" 100 \
	:: hwtally "${report[@]}" 100000
race "CPU time of \`report --every 1h\` on six hours of seconds" cpu '<=0.5x' 3 \
	:: 'jq empty' jq empty log \
	:: hwtally "${report[@]}" --every 1h log
