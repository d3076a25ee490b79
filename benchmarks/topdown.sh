#!/bin/bash
# SPDX-License-Identifier: MIT
# The error bars of --chunk against known counts, and the groups of a top-down tree against perf's.
source "$(dirname "$0")/common.bash"

for pattern in steady phased bursty periodic; do
	figures=$("$programs/error_bars" "$pattern" 20 1000)
	read -r covered error fixed_error <<<"$figures"
	figure "95 % intervals that cover a $pattern count" "$covered" % '>=90'
done
figure 'Mean error of the periodic count' "$error" % '<=0.333x' 'fixed order' "$fixed_error"

# One event in eight sees none of about eight bursts. Its turns are then those of a steady count,
# so no interval that is narrow for a steady count can cover more than about 87 % here.
figures=$("$programs/error_bars" bursty 50 400)
figure '95 % intervals that cover a count of about eight bursts' "${figures%% *}" % '>=90'

title='Groups for Sapphire Rapids down to level 3'
tables=${HWTALLY_TEST_DATA:-$here/../../shared/data}/linux-pmu-events
if [[ ! -d $tables ]] || ! command -v perf >/dev/null; then
	skip "$title" "perf or the vendors' tables are absent"
	exit
fi
cd "$scratch"
tar xzf "$here/../tests/data/machines/intel-spr-2s.tar.gz" --strip-components=1
export XDG_DATA_HOME=$scratch
"$hwtally" import "$tables" >/dev/null 2>&1
ours=$("$hwtally" topdown --level 3 --dry-run --sysfs sys --cpuid GenuineIntel-6-8F-8 --format jsonl |
	grep -c '"leader":true')

# With -vv, perf names each group before it fails to open any.
theirs=$({ SYSFS_PATH=$scratch/sys PERF_CPUID=GenuineIntel-6-8F-8 \
	perf stat -vv -M TopdownL1,TopdownL2,TopdownL3 true 2>&1 || true; } |
	grep -c '^Parsing metric events')
figure "$title" "$ours" groups '<=1x' perf "$theirs"
