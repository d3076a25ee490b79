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

# Prints "name variant published copies init code", with \037 between, as tabs would merge empty
# cells. A row whose init only loads vector registers also runs without it, as the variant "bare".
# A latency of integers also runs as one snippet of 1000 instructions, as the variant "long".
list_snippets() {
	awk -F '\t' -v OFS='\037' -v column="$column" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == column) at = i; next }
		{ published = at && $at != "" ? $at : "-"; print $1, "as_is", published, 1, $2, $3 }
		$2 ~ /^(vmovups [^;]*;?)+$/ { print $1, "bare", published, 1, "", $3 }
		$1 ~ /^(add|imul|crc32|load)_lat$/ { print $1, "long", published, 1000, $2, "1000*|" $3 "|" }
	' "$table"
}

# Prints "name variant published copies status cycles low high ms" for each run.
measure() {
	local name variant published copies init code start status unroll

	list_snippets >"$scratch/snippets"
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		while IFS=$'\037' read -r name variant published copies init code; do
			unroll=()
			((copies == 1)) || unroll=(-unroll_count 1)
			start=${EPOCHREALTIME/./}
			status=0
			"$hwtally" bench --format jsonl -asm_init "$init" -asm "$code" "${unroll[@]}" \
				>"$scratch/out" 2>"$scratch/error" </dev/null || status=$?
			if ((status == 0 || status == 3)); then
				report_run "$name $variant $published $copies" $((${EPOCHREALTIME/./} - start))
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

# Without a published figure, a latency is held against the nearest whole number of cycles, and a
# throughput against the median with its init. A published figure is a measurement too, so an
# interval is only asked to cover a truth that is a whole number.
summarise() {
	sort -k 1,2 -k 6,6g | awk -v totals="$scratch/totals" '
		function abs(x) { return x < 0 ? -x : x }
		function median(list, n,    i, j, x) {
			for (i = 2; i <= n; i++) {
				x = list[i]
				for (j = i; j > 1 && list[j - 1] > x; j--) list[j] = list[j - 1]
				list[j] = x
			}
			return (list[int((n + 1) / 2)] + list[int(n / 2) + 1]) / 2
		}
		function choose_truth(middle) {
			truth_of = name; truth = middle; basis = "own median"
			if (published != "-") { truth = published; basis = "published" }
			else if (name ~ /_lat$/ && middle > 0.9) { truth = int(middle + 0.5); basis = "whole" }
			whole = int(truth + 0.5)
			if (basis == "own median" || abs(truth - whole) > truth / 100) whole = 0
		}
		function finish(    middle, size, i, error, worst) {
			if (!count) return
			middle = median(values, count)
			if (truth_of != name) choose_truth(middle)
			size = variant == "long" ? "long" : "short"
			for (i = 1; i <= count; i++) {
				errors[++answers] = error = 100 * abs(values[i] - truth) / truth
				if (error > worst) worst = error
				if (!whole || lows[i] == "-") continue
				intervals[size]++
				covered[size] += lows[i] <= whole && whole <= highs[i]
			}
			if (worst >= worsts[variant]) worsts[variant] = worst + 0
			printf "  %-14s %-6s %8.3f %8.3f  %-10s %6.2f %% %6.2f %%\n", name, variant, middle,
				truth, basis, worst, 100 * (values[count] - values[1]) / middle
			count = 0
		}
		function worst_of(variant) { return worsts[variant] == "" ? "-" : worsts[variant] }
		function coverage(size) { return intervals[size] ? 100 * covered[size] / intervals[size] : "-" }
		BEGIN { printf "  %-21s %8s %8s  %-10s %8s %8s\n", "snippet", "cycles", "against", "", "worst", "range" }
		$1 != name || $2 != variant { finish(); name = $1; variant = $2; published = $3 }
		{ times[NR] = $9 }
		$5 == "contended" { contended++; next }
		$5 == "ok" { counted++ }
		{ values[++count] = $6 / $4; lows[count] = $7 == "-" ? $7 : $7 / $4; highs[count] = $8 / $4 }
		END {
			finish()
			if (counted) print "  This machine has a PMU: these are counts, not estimates."
			print (answers ? median(errors, answers) : "-"), worst_of("as_is"), worst_of("bare"),
				worst_of("long"), coverage("short"), coverage("long"), 100 * contended / NR,
				median(times, NR) >totals
		}'
}

# The arguments of `figure`, whose value may be "-".
figure_if_any() {
	if [[ $2 == - ]]; then
		skip "$1" "no run gave that figure"
	else
		figure "$@"
	fi
}

# judge CONDITION
judge() {
	local typical as_is bare long covered_short covered_long contended ms
	printf '\nCycles of snippets, %s\n' "$1"
	measure | summarise
	read -r typical as_is bare long covered_short covered_long contended ms <"$scratch/totals"
	figure_if_any "Worst error of the cycles, $1" "$as_is" % '<=1' median "$typical"
	figure_if_any "The same without the init of vector registers" "$bare" % '<=1'
	figure_if_any "The same for snippets of 1000 instructions" "$long" % '<=1'
	figure_if_any "Intervals that cover the truth, short snippets" "$covered_short" % '>=90'
	figure_if_any "Intervals that cover the truth, long snippets" "$covered_long" % '>=90'
	figure "Runs that said \`contended\`, and gave no answer" "$contended" % none
	figure "Median time for a snippet, with assembling" "$ms" ms '<=25'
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
