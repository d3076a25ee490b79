#!/bin/bash
# SPDX-License-Identifier: MIT
# What a sample of 512 CPUs costs against the bare reads, the probe's duty, and the drift of ticks.
set -euo pipefail

programs=${BUILD:?run this by make benchmark ONLY=freq}/benchmarks
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cpus=$folder/sys/devices/system/cpu
ulimit -n "$(ulimit -Hn)"

mkdir -p "$folder/proc" "$cpus"/cpu{0..511}/{topology,cpufreq}
echo 0-511 >"$cpus/online"
for cpu in {0..511}; do
	echo $((cpu / 128)) >"$cpus/cpu$cpu/topology/physical_package_id"
	echo $((2000000 + cpu * 1000)) >"$cpus/cpu$cpu/cpufreq/scaling_cur_freq"
	echo 81234567890123 71234567890123 >"$cpus/cpu$cpu/amperf"
	echo "cpu$cpu 8195012 1884 3175134 21554100 3410 0 2512 0 0 0"
done >"$folder/proc/stat"

# race_sample SOURCE FILE [PROCFS]
race_sample() {
	"$programs/race" "CPU time of a sample of 512 CPUs from $1${3:+ and /proc/stat}" printed:us '<=1.5x' 11 \
		:: floor "$programs/floor_files" 500 "$cpus/online" "$cpus"/cpu*/"$2" ${3:+"$3/stat"} \
		:: hwtally "$programs/freq_samples" 500 "$1" "$folder/sys" ${3:+"$3"}
}

race_sample cpufreq cpufreq/scaling_cur_freq
race_sample cpufreq cpufreq/scaling_cur_freq "$folder/proc"
if [[ $(uname -m) == x86_64 ]]; then
	race_sample amperf amperf
fi

# All that a sample costs is shared out among the CPUs.
"$programs/freq_samples" 1000 probe | awk -v cpus="$(nproc)" '{
	printf "The probe keeps a CPU busy for %.3f %% of 0.5 s (target: under 1 %%)\n", $1 / cpus / 5000
}'

# A tick may be late, but the next is not later for that.
"$BUILD/hwtally" freq -I 20 --interval-count 250 --per-socket --format jsonl |
	jq -rs '[.[].time // empty] | unique | map(. * 1000 | . - (. / 20 | round) * 20) |
		[.[:50], .[-50:]] | map(sort[25] * 1000 | round) |
		"Ticks of 20 ms are late by \(.[0]) us in the first second, and \(.[1]) us in the fifth"'
