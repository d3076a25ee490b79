#!/bin/bash
# SPDX-License-Identifier: MIT
# What a sample of 512 CPUs costs against the bare reads, the probe's duty, and the drift of ticks.
# A disk would take minutes to make and remove so many small files.
[[ ! -w /dev/shm ]] || export TMPDIR=${TMPDIR:-/dev/shm}
source "$(dirname "$0")/common.bash"

cpus=$scratch/sys/devices/system/cpu
ulimit -n "$(ulimit -Hn)"

# make_tree CPUS
make_tree() {
	local cpu
	seq -f "$cpus/cpu%g" 0 $(($1 - 1)) | sed 's|.*|&/topology\n&/cpufreq|' |
		xargs -d '\n' mkdir -p "$scratch/proc"
	echo "0-$(($1 - 1))" >"$cpus/online"
	for ((cpu = 0; cpu < $1; cpu++)); do
		echo $((cpu / 128)) >"$cpus/cpu$cpu/topology/physical_package_id"
		echo $((2000000 + cpu * 100)) >"$cpus/cpu$cpu/cpufreq/scaling_cur_freq"
		echo 2000000 >"$cpus/cpu$cpu/cpufreq/base_frequency"
		echo 3500000 >"$cpus/cpu$cpu/cpufreq/cpuinfo_max_freq"
		echo 81234567890123 71234567890123 >"$cpus/cpu$cpu/amperf"
		echo "cpu$cpu 8195012 1884 3175134 21554100 3410 0 2512 0 0 0"
	done >"$scratch/proc/stat"
}

# race_sample CPUS SOURCE FILE [PROCFS]
race_sample() {
	local samples=$((256000 / $1))
	race "CPU time of a sample of $1 CPUs from $2${4:+ and /proc/stat}" printed:us '<=1.5x' 7 \
		:: floor "$programs/floor_files" $samples "$cpus/online" "$cpus"/cpu*/"$3" \
		${4:+"$4/stat"} \
		:: hwtally "$programs/freq_samples" $samples "$2" "$scratch/sys" ${4:+"$4"}
}

for count in 512 5120; do
	if (($(ulimit -n) < count + 100)); then
		skip "A sample of $count CPUs" "the limit on open files is $(ulimit -n)"
		continue
	fi
	make_tree $count
	race_sample $count cpufreq cpufreq/scaling_cur_freq
	race_sample $count cpufreq cpufreq/scaling_cur_freq "$scratch/proc"
	[[ $(uname -m) != x86_64 ]] || race_sample $count amperf amperf
done

# All that a sample costs is shared out among the CPUs, and over the default interval of 0.5 s.
duty=$("$programs/freq_samples" 1000 probe | awk -v cpus="$(nproc)" '{ print $1 / cpus / 5000 }')
figure "The share of a CPU that \`probe\` keeps busy" "$duty" % '<=1'

# A tick may be late, but the next is not later for that.
drift=$("$hwtally" freq -I 20 --interval-count 250 --per-socket --format jsonl |
	jq -s '[.[].time // empty] | unique | map(. * 1000 | . - (. / 20 | round) * 20) |
		[.[:50], .[-50:]] | map(sort[25]) | .[1] - .[0] | fabs')
figure "Drift of 20 ms ticks, from the first second to the fifth" "$drift" ms '<=1'
