#!/bin/bash
# SPDX-License-Identifier: MIT
# How planning grows: 10,000 events on two Arm CMN meshes, against 1000.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=plan}/benchmarks
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tar xzf "$(dirname "$0")/../tests/data/machines/arm-cmn700-2mesh.tar.gz" -C "$folder" \
	--strip-components=1

# Each event of the home nodes, on one node after another. No two are the same.
aliases=("$folder"/sys/devices/arm_cmn_0/events/hnf_*)
for ((i = 0; i < 10000; i++)); do
	alias=${aliases[i % ${#aliases[@]}]##*/}
	echo "arm_cmn/$alias,bynodeid=1,nodeid=$((i / ${#aliases[@]}))/"
done >"$folder/10000"
head -n 1000 "$folder/10000" >"$folder/1000"

plan=("$BUILD/hwtally" stat --dry-run --sysfs "$folder/sys" --format jsonl -e)

# race_plan TITLE MEASURE
race_plan() {
	"$programs/race" "$1" "$2" '<=12x' 21 \
		:: 1000 "${plan[@]}" "@$folder/1000" \
		:: 10000 "${plan[@]}" "@$folder/10000"
}

race_plan "CPU time of stat --dry-run, by the number of mesh events" cpu
race_plan "Its peak memory" memory
