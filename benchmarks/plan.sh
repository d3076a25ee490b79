#!/bin/bash
# SPDX-License-Identifier: MIT
# How planning grows: 10,000 events on two Arm CMN meshes, against 1000.
source "$(dirname "$0")/common.bash"

cd "$scratch"
tar xzf "$here/../tests/data/machines/arm-cmn700-2mesh.tar.gz" --strip-components=1

# Each event of the home nodes, on one node after another. No two are the same.
basename -a sys/devices/arm_cmn_0/events/hnf_* | awk '{ aliases[NR - 1] = $0 } END {
	for (i = 0; i < 100000; i++)
		printf "arm_cmn/%s,bynodeid=1,nodeid=%d/\n", aliases[i % NR], i / NR
}' >100000.txt
head -n 10000 100000.txt >10000.txt
head -n 1000 100000.txt >1000.txt

plan=("$hwtally" stat --dry-run --sysfs sys --format jsonl -e)

# race_plan EVENTS ROUNDS
race_plan() {
	race "CPU time to plan ${1}0 mesh events" cpu '<=12x' "Its peak memory" memory '<=12x' "$2" \
		:: "$1 events" "${plan[@]}" "@$1.txt" \
		:: hwtally "${plan[@]}" "@${1}0.txt"
}

race_plan 1000 21
race_plan 10000 5
