#!/bin/bash
# SPDX-License-Identifier: MIT
# What an imported name adds to start-up. The first tables are made up, and as large as the vendors'.
# The last are all of Linux's, as `make tables` leaves them.
source "$(dirname "$0")/common.bash"

cd "$scratch"
export XDG_DATA_HOME=$scratch/data XDG_DATA_DIRS=$scratch/share

# A core PMU with the software PMU's type, so that event=2 really counts page faults.
pmu=sys/bus/event_source/devices/cpu
mkdir -p $pmu/format sys/devices/system/cpu
cat /sys/devices/system/cpu/online >sys/devices/system/cpu/online
echo 1 >$pmu/type
echo config:0-7 >$pmu/format/event

# The last of 100 rows serves every CPU, so the identity is tried on each.
mkdir -p tables/toy sys/hwtally
echo GenuineIntel-6-8F-8 >sys/hwtally/cpuid
for row in {1..99}; do
	echo "GenuineIntel-7-($row|A[AC]),v1,absent,core"
done >tables/mapfile.csv
echo '.*,v1,toy,core' >>tables/mapfile.csv

stat=("$hwtally" stat --sysfs sys -e)

# race_added TITLE WHAT TARGET PEER COMMAND... :: PEER COMMAND...
race_added() {
	race "CPU time of \`stat\` with $1" cpu none 301 \
		:: floor "$programs/floor_stat" -e page-faults true :: hwtally "${@:5}" | tee log
	figure "What $2 adds, in floors" "$(awk -v peer="$4" '{ median[$1] = $2 } END {
		print (median["hwtally"] - median[peer]) / median["floor"] }' log)" x "$3"
}

# race_name EVENTS
race_name() {
	awk -v events="$1" 'BEGIN {
		for (i = 1; i <= events; i++)
			printf "%s{\"EventName\": \"TOY.EVENT_%d\", \"EventCode\": \"2\", " \
				"\"BriefDescription\": \"%0300d\"}\n", (i > 1 ? "," : "["), i, i
		print "]"
	}' >tables/toy/events.json
	rm -rf data more-tables
	cp -r tables more-tables
	"$hwtally" import tables more-tables &>log || { cat log >&2 && exit 1; }

	race_added "one of $1 imported names" "the name" '<=0.3' \
		by-terms "${stat[@]}" toy.event_2500 true :: by-terms "${stat[@]}" cpu/event=2/ true
}

race_name 5000
race_name 50000

tables=$here/../build-tables
if [[ ! -f $tables/hwtally/tables.index ]]; then
	skip "Start-up with all of Linux's tables" "\`make tables\` has not been run"
	exit
fi
# Zen 5 is the last row of Linux's mapfile, and its event 2 has a name.
rm -r data
echo AuthenticAMD-26-2-1 >sys/hwtally/cpuid
echo config2:0-7 >$pmu/format/umask
XDG_DATA_DIRS=$tables race_added "a vendor's name, among all of Linux's tables" "that name" '<=0.3' \
	by-terms "${stat[@]}" fp_ret_x87_fp_ops.all true :: by-terms "${stat[@]}" cpu/event=2,umask=7/ true
# The index is not opened for it, so the target only allows for noise.
race_added "a generic name, beside all of Linux's tables" "the presence of the tables" '<=0.05' \
	no-tables env XDG_DATA_DIRS="$tables" "$hwtally" stat -e page-faults true \
	:: no-tables env XDG_DATA_DIRS=/nonexistent "$hwtally" stat -e page-faults true
