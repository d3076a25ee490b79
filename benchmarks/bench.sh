#!/bin/bash
# SPDX-License-Identifier: MIT
# How right and how fast `hwtally bench` is, idle and with another CPU busy. RUNS=5 for each snippet.
source "$(dirname "$0")/common.bash"

table=${HWTALLY_TEST_DATA:-$here/../../shared/data}/instruction-cycles.tsv
if [[ ! -f $table || $(uname -m) != x86_64 ]]; then
	skip "Cycles of snippets" "it needs x86-64, and instruction-cycles.tsv in \$HWTALLY_TEST_DATA"
	exit
fi

# The table's column for this CPU, or nothing.
published_column() {
	awk -F '\t*: ' '{ cpu[$1] = $2 } !NF { exit } END {
		family = cpu["cpu family"]; model = cpu["model"]
		if (family == 6 && model == 85)
			print (cpu["stepping"] < 5 ? "skylake_x" : "cascade_lake")
		else if (family == 6 && model ~ /^(106|108|125|126)$/)
			print "ice_lake"
		else if (family == 6 && model ~ /^(143|207)$/)
			print "golden_cove"
		else if (family == 23 && model >= 48)
			print "zen2"
		else if (family == 25)
			print (model < 16 || (model >= 32 && model < 96) ? "zen3" : "zen4")
	}' /proc/cpuinfo
}

# Prints "name published status cycles low high ms" for each run. Tabs would merge empty cells.
measure() {
	local name init code published start status

	awk -F '\t' -v OFS='\037' -v column="$column" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == column) at = i; next }
		{ print $1, $2, $3, (at && $at != "" ? $at : "-") }' "$table" >"$scratch/snippets"
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		while IFS=$'\037' read -r name init code published; do
			start=${EPOCHREALTIME/./}
			status=0
			"$hwtally" bench --format jsonl -asm_init "$init" -asm "$code" \
				>"$scratch/out" 2>"$scratch/error" </dev/null || status=$?
			if ((status == 0 || status == 3)); then
				report_run "$name $published" $((${EPOCHREALTIME/./} - start))
			elif ! grep -q 'illegal instruction' "$scratch/error"; then
				cat "$scratch/error" >&2
				return 1
			elif ((run == 0)); then
				echo "$name: left out, since this CPU cannot run it" >&2
			fi
		done <"$scratch/snippets"
	done
}

# report_run PREFIX MICROSECONDS
report_run() {
	awk -v prefix="$1" -v us="$2" '
		function field(key) {
			if (!match($0, "\"" key "\":\"?[^,\"}]*")) return "-"
			text = substr($0, RSTART, RLENGTH); sub(/.*[:"]/, "", text)
			return text
		}
		/"name":"Core cycles"/ {
			print prefix, field("status"), field("value"), field("low"), field("high"), us / 1000
		}' "$scratch/out"
}

# A latency without a published figure is held against the nearest whole number of cycles.
summarise() {
	sort -k 1,1 -k 4,4g | awk -v totals="$scratch/totals" '
		function abs(x) { return x < 0 ? -x : x }
		function median(list, n,    i, j, x) {
			for (i = 2; i <= n; i++) {
				x = list[i]
				for (j = i; j > 1 && list[j - 1] > x; j--) list[j] = list[j - 1]
				list[j] = x
			}
			return (list[int((n + 1) / 2)] + list[int(n / 2) + 1]) / 2
		}
		function finish(    middle, truth, basis, i, error, worst) {
			if (!count) return
			middle = median(values, count)
			truth = middle; basis = "own median"
			if (published != "-") { truth = published; basis = "published" }
			else if (name ~ /_lat$/ && middle > 0.9) { truth = int(middle + 0.5); basis = "whole" }
			for (i = 1; i <= count; i++) {
				errors[++answers] = error = 100 * abs(values[i] - truth) / truth
				if (error > worst) worst = error
			}
			printf "  %-14s %8.3f %8.3f  %-10s %6.2f %% %6.2f %%\n", name, middle, truth,
				basis, worst, 100 * (values[count] - values[1]) / middle
			count = 0
		}
		BEGIN { printf "  %-14s %8s %8s  %-10s %8s %8s\n", "snippet", "cycles", "against", "", "worst", "range" }
		$1 != name { finish(); name = $1; published = $2 }
		{ times[NR] = $7 }
		$3 == "contended" { contended++; next }
		$3 == "ok" { counted++ }
		{ values[++count] = $4 }
		END {
			finish()
			if (counted) print "  This machine has a PMU: these are counts, not estimates."
			typical = answers ? median(errors, answers) : "-"
			print typical, (answers ? errors[answers] : "-"), 100 * contended / NR,
				median(times, NR) >totals
		}'
}

# judge CONDITION
judge() {
	local typical worst contended ms
	printf '\nCycles of snippets, %s\n' "$1"
	measure | summarise
	read -r typical worst contended ms <"$scratch/totals"
	if [[ $worst == - ]]; then
		skip "Error of the cycles, $1" "every run was contended"
	else
		figure "Worst error of the cycles, $1" "$worst" % '<=1' median "$typical"
	fi
	figure "Runs that said \`contended\`, and gave no answer" "$contended" % none
	figure "Median time for a snippet, with assembling" "$ms" ms '<=50'
}

column=$(published_column)
echo
if [[ -n $column ]]; then
	echo "Cycles of snippets, against the figures for $column, which are good to about 0.1 cycle"
else
	echo "Cycles of snippets. No figures are published for this CPU, so a latency is held against"
	echo "the nearest whole number, and a throughput against its own median (repeatability only)"
fi

judge idle

last_cpu=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)
taskset -c "$last_cpu" sh -c 'while :; do :; done' &
started+=($!)
judge "with another CPU busy"
