#!/bin/bash
# SPDX-License-Identifier: MIT
# What an imported name adds to start-up. The tables are made up, and as large as the vendors'.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=import}/benchmarks
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_DATA_HOME=$scratch/data

# A core PMU with the software PMU's type, so that event=2 really counts page faults.
pmu=sys/bus/event_source/devices/cpu
mkdir -p $pmu/format sys/devices/system/cpu
cat /sys/devices/system/cpu/online >sys/devices/system/cpu/online
echo 1 >$pmu/type
echo config:0-7 >$pmu/format/event

# The last of 100 rows serves every CPU, so the real one's identity is read and tried on each.
mkdir -p tables/toy
for row in {1..99}; do
	echo "GenuineIntel-7-($row|A[AC]),v1,absent,core"
done >tables/mapfile.csv
echo '.*,v1,toy,core' >>tables/mapfile.csv
awk 'BEGIN {
	for (i = 1; i <= 5000; i++)
		printf "%s{\"EventName\": \"TOY.EVENT_%d\", \"EventCode\": \"2\", " \
			"\"BriefDescription\": \"%0300d\"}\n", (i > 1 ? "," : "["), i, i
	print "]"
}' >tables/toy/events.json
cp -r tables more-tables
"$BUILD/hwtally" import tables more-tables &>log || { cat log >&2 && exit 1; }

stat=("$BUILD/hwtally" stat --sysfs sys -e)
"$programs/race" "CPU time of stat with an imported name" cpu '<=1.6x' 301 \
	:: floor "$programs/floor_stat" page-faults true \
	:: hwtally "${stat[@]}" toy.event_2500 true \
	:: by-terms "${stat[@]}" cpu/event=2/ true | tee race
awk '{ median[$1] = $2 } END {
	added = (median["hwtally"] - median["by-terms"]) / median["floor"]
	printf "  The name adds %.2f x the floor; target <= 0.3 x: %s\n", added,
		(added <= 0.3 ? "met" : "MISSED")
}' race
