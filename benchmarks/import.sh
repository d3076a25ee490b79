#!/bin/bash
# SPDX-License-Identifier: MIT
# What an imported name adds to start-up. The tables are made up, and as large as the vendors'.
source "$(dirname "$0")/common.bash"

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

# race_name EVENTS
race_name() {
	local stat=("$hwtally" stat --sysfs sys -e) added
	awk -v events="$1" 'BEGIN {
		for (i = 1; i <= events; i++)
			printf "%s{\"EventName\": \"TOY.EVENT_%d\", \"EventCode\": \"2\", " \
				"\"BriefDescription\": \"%0300d\"}\n", (i > 1 ? "," : "["), i, i
		print "]"
	}' >tables/toy/events.json
	rm -rf data more-tables
	cp -r tables more-tables
	"$hwtally" import tables more-tables &>log || { cat log >&2 && exit 1; }

	race "CPU time of \`stat\` with one of $1 imported names" cpu none 301 \
		:: floor "$programs/floor_stat" -e page-faults true \
		:: hwtally "${stat[@]}" toy.event_2500 true \
		:: by-terms "${stat[@]}" cpu/event=2/ true | tee log
	added=$(awk '{ median[$1] = $2 } END {
		print (median["hwtally"] - median["by-terms"]) / median["floor"] }' log)
	figure "What the name adds, in floors" "$added" x '<=0.3'
}

race_name 5000
race_name 50000
