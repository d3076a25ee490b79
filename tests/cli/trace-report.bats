#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# trace report: its numbers against known answers and plain computations, and what it says.

# Variables come from helpers.bash and `run`; single quotes are for jq and awk.
# shellcheck disable=SC2016,SC2030,SC2031,SC2153,SC2154

load helpers

CASES=$BATS_TEST_DIRNAME/../data/cfadata

report() {
	hwtally trace report --format jsonl -o out.jsonl "$@"
}

# rows KIND FIELDS: those fields of each such record, as one line of JSON.
rows() {
	jq -cs "map(select(.record == \"$1\") | [$2])" out.jsonl
}

statistic() {
	jq "select(.record == \"statistic\" and .name == \"$1\") | .value" out.jsonl
}

# stat_array ID VALUE...: a file in .cfadata with a value every 10 ticks.
stat_array() {
	local id=$1 value time=0
	shift
	mkdir -p .cfadata
	for value; do
		echo "$((time += 10)), $value"
	done >".cfadata/Processor0x$id.data"
}

# random_trace SEED EXPRESSION: three unsorted files of an awk expression's values. points.json
# gets each [time, value, file], in time order.
random_trace() {
	rm -rf .cfadata && mkdir .cfadata
	awk -v seed="$1" 'function below(n) { return int(rand() * n) }
		BEGIN {
			srand(seed)
			for (i = 0; i < 600; i++) {
				line = sprintf("%d, %.0f", 1000 + below(5000), '"$2"')
				print line >(".cfadata/Processor0x" (file = below(3)) ".data")
				print "[" line ", " file "]"
			}
		}' | jq -cs 'sort_by(.[0], .[2])' >points.json
}

# plainly FILTER: of points.json, with `bin` as a point's bin of 250 ticks.
plainly() {
	jq -c ".[0][0] as \$start | def bin: (.[0] - \$start) / 250 | floor; $1" points.json
}

@test "the sample stat arrays give their known pairs, migrating sources and statuses" {
	report "$CASES/basic"
	assert_equal "$(rows migration '.from_cpu, .to_cpu, .count')" \
		'[[0,1,1],[0,3,1],[1,2,1],[2,0,1],[2,3,1],[3,2,1]]'
	assert_equal "$(rows migrant '.source[-4:], .count, .cross_core')" \
		'[["1000",3,null],["2000",2,null],["de00",1,null]]'
	report "$CASES/negative"
	assert_equal "$(rows summary '.count')" '[[0],[3],[0],[0]]'
	report --decode counter "$CASES/negative"
	assert_equal "$(rows total '.min, .max, .value')" '[[-4294967293,-1,-2]]'
	run --separate-stderr report "$CASES/badline"
	assert_status 1
	assert_equal "$(rows summary 'select(.name == "damaged") | .count' | jq -c add)" '[1]'
}

@test "random migrations are counted as a plain grouping counts them" {
	for seed in 1 2 3; do
		random_trace "$seed" 'below(5) * 1000 * 2^32 + below(5)'
		report --tsc-hz 1000000 --bin 0.25
		assert_equal "$(rows migration_bin '.bin, .from_cpu, .to_cpu, .count')" "$(plainly '
			map([bin, (.[1] / pow(2; 32) | floor), fmod(.[1]; pow(2; 32))]) |
			group_by(.) | map(.[0] + [length])')"
	done
}

@test "random values have the percentiles, histogram and series of a plain sort" {
	for seed in 1 2 3; do
		random_trace "$seed" '(below(2001) - 500) * 10^below(9)'
		report --decode raw --bin 250ticks
		for percent in 1 25 50 75 90 95 99 99.9; do
			assert_equal "$(statistic "p$percent")" \
				"$(plainly "map(.[1]) | sort | .[(length * $percent / 100 | ceil) - 1]")"
		done
		assert_equal "$(rows histogram .count | jq -c add)" "$(plainly 'map(.[1]) |
			min as $low | max as $high | map([(. - $low) * 50 / ($high - $low), 49] | min) |
			reduce .[] as $bin ([range(50) | 0]; .[$bin | floor] += 1)')"
		assert_equal "$(rows value_bin '.bin, .count, .min, .max')" "$(plainly '
			group_by(bin) | map([(.[0] | bin), length] + (map(.[1]) | [min, max]))')"
	done
}

@test "the total of random counters is the sum of each file's latest value" {
	local totals='[foreach .[] as $point ([0, 0, 0]; .[$point[2]] = $point[1]; [$point[0], add])]'
	for seed in 1 2 3; do
		random_trace "$seed" 'below(2000) - 1000'
		report --decode counter --bin 250ticks
		assert_equal "$(rows total_bin '.bin, .value, .min, .max')" "$(plainly "$totals"' |
			group_by(bin) | map([(.[0] | bin)] + (map(.[1]) | [last, min, max]))')"
		report --decode counter --from 5000 --to 5030
		assert_equal "$(rows total .value)" \
			"$(plainly "$totals"' | map(select(.[0] <= 5030)) | [[last[1]]]')"
	done
}

@test "a histogram takes a count of bins, edges, a trim or a log scale" {
	# shellcheck disable=SC2046
	stat_array aa $(seq $((256 + 3)) 256 $((100 * 256 + 3)))
	report --decode number --bins 3
	assert_equal "$(rows histogram '.low, .high, .count')" '[[1,34,33],[34,67,33],[67,100,34]]'
	report --decode number --edges 10,20,50
	assert_equal "$(rows histogram '.count, (.density * 41 * 30 | round)')" '[[10,30],[31,31]]'
	assert_equal "$(statistic below) $(statistic above)" '9 50'
	report --decode number --bins 1 --trim 2,10
	assert_equal "$(rows histogram '.low, .high, .count')" '[[3,90,88]]'
	assert_equal "$(statistic below) $(statistic above) $(statistic p99)" '2 10 99'
	report --decode number --bins 2 --log
	assert_equal "$(rows histogram '.low, .high, .count')" '[[1,10,9],[10,100,91]]'
	run --separate-stderr hwtally trace report --decode number --trim 2,10
	assert_match "${output//$'\n'/ }" '2 +below +3 +and +10 +above +90'
}

@test "evenly spread whole numbers make no false peaks" {
	# shellcheck disable=SC2046
	stat_array aa $(seq 0 116)
	report --decode raw
	assert_equal "$(rows histogram '.high - .low, .count' | jq -c '[length, unique]')" '[39,[[3,3]]]'
}

@test "few values get a bin each, and a log scale says what it cannot show" {
	stat_array aa -1 0 2 2
	report --decode raw
	assert_equal "$(rows histogram '.low, .count')" '[[-1,1],[0,1],[1,0],[2,2]]'
	report --decode raw --log
	assert_equal "$(statistic below)" 2
	stat_array aa -9223372036854775808 0
	run --separate-stderr report --decode raw --log
	assert_error 0 'scale is linear'
}

@test "impossible CPUs are counted and left out" {
	stat_array aa 1 -1 8192 $((9000 << 32)) 8191
	run --separate-stderr report
	assert_error 0 'left out 3 points'
	assert_equal "$(rows migration .to_cpu)" '[[1],[8191]]'
	report --cpu-count 10000
	assert_equal "$(rows migration_total .count)" '[[4]]'
}

@test "distances are unknown until a topology is given" {
	local cpu topology=sys/devices/system/cpu
	for cpu in 0 1 2 3 4 5; do
		mkdir -p "$topology/cpu$cpu/topology" "$topology/cpu$cpu/node$((cpu / 4))"
		echo $((cpu / 4)) >"$topology/cpu$cpu/topology/physical_package_id"
		echo $((cpu % 4 / 2)) >"$topology/cpu$cpu/topology/core_id"
		echo $((cpu / 2 * 2))-$((cpu / 2 * 2 + 1)) >"$topology/cpu$cpu/topology/thread_siblings_list"
	done
	echo 0-5 | tee "$topology/online" >"$topology/possible"
	stat_array aa 1 2 4 6
	report
	assert_equal "$(rows migrant '.cross_core, (.reason | test("--sysfs"))')" '[[null,true]]'
	report --sysfs sys
	assert_equal "$(rows migrant '.count, .cross_core, .cross_package, .cross_node')" '[[3,2,1,1]]'
}

@test "bins are 0.1 s with a rate, and chosen in ticks without one" {
	# shellcheck disable=SC2046
	stat_array aa $(seq 30)
	report --tsc-hz 1000 --decode raw
	assert_equal "$(rows value_bin '.time, .elapsed, .count')" \
		'[[0.1,0.1,10],[0.2,0.1,10],[0.29,0.09,10]]'
	run --separate-stderr report --bin 10
	assert_error 0 'a bin is 5 ticks'
	assert_equal "$(rows migration_bin '.time, .elapsed_ticks' | jq -c first)" '[null,5]'
	for format in table svg html; do
		assert_match "$(hwtally trace report --format $format)" '5 ticks'
	done
}

@test "CSV has one header, and the same records as JSON Lines" {
	stat_array aa 1 2 3
	report
	hwtally trace report --format csv -o out.csv
	hwtally trace report --format csv -o out.csv --append
	assert_equal "$(grep -c '^record,' out.csv)" 1
	assert_equal "$(sed '1d; s/,.*//' out.csv)" \
		"$(jq -r 'select(.record != "meta") | .record' out.jsonl out.jsonl)"
}

@test "thousands of CPUs and a long time are counted exactly, and drawn coarser" {
	mkdir .cfadata
	awk 'BEGIN { for (i = 0; i < 530000; i++) printf "%d000000, %.0f\n", i, i % 1001 * 2^32 + i % 7 }' \
		>.cfadata/Processor0xaa.data
	hwtally trace report --format csv --bin 1000000000000ticks -o out.csv
	assert_equal "$(awk -F, '$1 == "migration" { n++; sum += $18 } END { print n, sum }' out.csv)" \
		'1001 530000'
	hwtally trace report --format html --tsc-hz 1GHz -o out.html
	(($(wc -c <out.html) < 5000000))
	grep -q 'groups of 8' out.html
	grep -q 'too many to draw' out.html
}

@test "200 forced migrations of an ordinary user are reported" {
	as_ordinary_user
	need_cpus 2
	AS+=(taskset -c "${CPUS[0]}")
	hwtally trace record -q -o run.hwt "$WORKLOAD" migrate 200 "${CPUS[1]}" "${CPUS[0]}"
	report run.hwt
	assert_equal "$(rows migration '.from_cpu, .to_cpu, .count')" \
		"[[${CPUS[0]},${CPUS[1]},100],[${CPUS[1]},${CPUS[0]},100]]"
	assert_equal "$(rows migrant '.comm, .count, (.cross_core | type)')" '[["workload",200,"number"]]'
	assert_match "$(hwtally trace report run.hwt)" 'workload [0-9]+ +200'
}

@test "run times are those between the switches, cut at the bins and the selection" {
	local from=3000000 to
	need_counting
	hwtally trace record -q -o run.hwt "$WORKLOAD" thread name busy spin 30 end sleep 5 spin 5 join
	hwtally trace merge --format jsonl run.hwt |
		jq -s 'map(select(.record == "point") | .ns = (.time * 1e9 | round))' >points.json
	to=$(jq "last.ns - $from" points.json)
	report run.hwt --from "${from}ns" --to "${to}ns" --bin 1 --comm 'nobody,bu*'
	assert_equal "$(rows run_bin '.bin, .cpu, .run_ns')" "$(jq -c "
		map(select(.comm == \"busy\" and .series != \"migration\")) |
		[range(0; length; 2) as \$i | .[\$i:\$i + 2] | range(($to - $from) / 1e6) as \$bin |
			($from + \$bin * 1e6) as \$start | [\$bin, .[0].cpu,
			([.[1].ns, \$start + 1e6, $to] | min) - ([.[0].ns, \$start] | max)] |
			select(.[2] > 0)] | group_by(.[:2]) | map(.[0][:2] + [map(.[2]) | add])" points.json)"
	assert_equal "$(rows cpu .run_ns | jq 'add | add')" "$(rows run_bin .run_ns | jq 'add | add')"
	report run.hwt --tid "$(jq 'first.tid' points.json)"
	assert_equal "$(rows run .comm | jq -c 'add | unique')" '["workload"]'
	run --separate-stderr report run.hwt --comm absent
	assert_error 0 'no thread matches'
}

@test "time off a CPU is blocked or preempted, as the switch-out before it says" {
	local from=2000000 to waits
	need_cpus 1
	need_counting
	AS+=(taskset -c "${CPUS[0]}")
	hwtally trace record -q -o run.hwt "$WORKLOAD" thread name busy spin 40 end spin 40 sleep 30 join
	hwtally trace merge --format jsonl run.hwt | jq -s 'map(select(.comm == "workload" and
		.series != "migration" and .record == "point") | .ns = (.time * 1e9 | round))' >points.json
	to=$(jq "last.ns - $from" points.json)
	waits=$(jq -c "[range(1; length - 1; 2) as \$i | .[\$i:\$i + 2] | { preempted: .[0].preempted,
		ns: ([([.[1].ns, $to] | min) - ([.[0].ns, $from] | max), 0] | max) }] |
		[[(false, true) as \$kind | map(select(.preempted == \$kind).ns) | add]]" points.json)
	report run.hwt --from "${from}ns" --to "${to}ns" --comm workload
	assert_equal "$(rows thread '.blocked_ns, .preempted_ns')" "$waits"
	assert_equal "$(rows thread '.run_ns + .blocked_ns + .preempted_ns')" "[[$((to - from))]]"
	assert_match "$(hwtally trace report run.hwt | xargs -d '\n')" \
		'^Trace report run.hwt +The busiest thread, .* blocked .*When each thread ran.* bin '
}

@test "a thread that is asleep when a recording begins and ends is blocked for that time" {
	need_counting
	start_target sleep 5
	eventually grep -q '^State:.S' "/proc/$TARGET/status"
	hwtally trace record -q -o asleep.hwt -p "$TARGET" sleep 0.1
	report asleep.hwt
	assert_equal "$(rows thread '.run_ns, .preempted_ns, .blocked_ns > 1e8')" '[[0,0,true]]'
	assert_match "$(hwtally trace report asleep.hwt | xargs -d '\n')" 'blocked +for +100.0%.*wake-up'
	hwtally trace record -q -o run.hwt -p "$TARGET" sh -c 'sleep 0.1; "$@"; sleep 0.1' - "${RELEASE[@]}"
	report run.hwt
	assert_equal "$(rows thread '.blocked_ns > 1e8, .run_ns + .blocked_ns + .preempted_ns')" \
		"$(rows summary 'true, (.elapsed * 1e9 | round)' | jq -c '.[:1]')"
	# Nothing shows what it did between two recordings.
	report asleep.hwt run.hwt
	assert_equal "$(rows thread '.blocked_ns, (.reason | test("between the recordings"))')" \
		'[[null,true]]'
}

@test "the timeline has each region under its thread, and under the region that it was called in" {
	need_counting
	hwtally trace record -q --regions -o run.hwt "${WORKLOAD%/*}/../regions/marked" \
		begin a begin x end x end a begin b begin z end z end b begin a begin y end y end a
	assert_equal "$(hwtally trace report run.hwt | grep -A 7 'over time' | grep -Eo '^ +[a-z]+')" \
		"$(printf '  %s\n' marked '  a' '    x' '    y' '  b' '    z')"
	assert_match "$(hwtally trace report run.hwt)" ' a +marked [0-9]+ +2 '
}

@test "a recording of a kernel that marks no preemptions says that it cannot tell" {
	need_counting
	AS+=(setarch --uname-2.6)
	hwtally trace record -q -o run.hwt "$WORKLOAD" sleep 5
	report run.hwt
	assert_equal "$(rows thread '.blocked_ns, .preempted_ns, .reason[:11]')" '[[null,null,"cannot tell"]]'
	assert_match "$(hwtally trace report run.hwt | xargs -d '\n')" 'trace +cannot +tell'
}

@test "a short trace is drawn in finer bins than its records have" {
	# shellcheck disable=SC2046
	stat_array aa $(seq 41)
	assert_match "$(hwtally trace report --tsc-hz 1000 --decode raw)" \
		'Processor has a mean of 21, and ranges from 1 to 41.*histogram.* bin +10 ms'
	assert_match "$(hwtally trace report --tsc-hz 1000 --format html)" '>5 ms<'
	assert_match "$(hwtally trace report --tsc-hz 1000 --bin 100)" ' bin +100 ms'
}

@test "trace points get a histogram and a series, and a total of the selected threads" {
	HWTALLY_TRACE=points limited "${WORKLOAD%/*}/tracer" threads 1 2 100
	report points
	assert_equal "$(statistic count) $(statistic p50) $(statistic max)" '200 49 99'
	assert_equal "$(rows value_bin .count | jq 'add | add')" 200
	assert_match "$(hwtally trace report points)" 'count: histogram.*count: over time'
	report points --decode counter
	assert_equal "$(rows total '.series, .value')" '[["count",198]]'
	report points --decode counter --tid "$(rows counter .tid | jq '.[0][0]')"
	assert_equal "$(rows total .value)" '[[99]]'
}

@test "an empty selection is said plainly" {
	stat_array aa 1 2
	run --separate-stderr hwtally trace report --from 11 --to 12
	assert_status 0
	assert_match "$output" 'nothing to report'
	run --separate-stderr report --tid 1
	assert_error 0 'stat arrays have none'
}

@test "bad usage is an error, and an existing output survives any failure" {
	local options
	echo precious >out.jsonl
	run --separate-stderr report
	assert_error 2 '\.cfadata'
	# shellcheck disable=SC2046
	stat_array aa $(seq 5000)
	for options in '--bin 0' '--bin 1x' '--bins 0' '--edges 1' '--edges 2,1' '--edges 1,2,' \
		'--trim 50' '--trim 1,x' '--edges 0,1 --log' '--edges 0,1 --bins 2' '--format png' \
		'--format svg --append' '--sysfs absent' '--tsc-hz 1000 --bin 0.001'; do
		# shellcheck disable=SC2086
		run --separate-stderr report $options
		assert_error 2
	done
	run --separate-stderr report -o .cfadata/Processor0xaa.data
	assert_error 2 'one of the inputs'
	ulimit -f 400
	run --separate-stderr report --decode counter --bin 1ticks
	assert_error 2 out.jsonl
	assert_equal "$(<out.jsonl)" precious
}

@test "a terminal of 80 columns shows each of 64 CPUs" {
	local cpu
	mkdir wide
	for cpu in {0..63}; do
		echo "1000, $((cpu << 32 | (63 - cpu)))"
	done >wide/Processor0xaa.data
	hwtally trace report --cpu-count 64 wide >report.txt
	refute_match "$(<report.txt)" 'in groups of'
	assert_equal "$(grep -c '^ *6[23] ' report.txt)" 2
	assert_equal "$(grep -E '.{81}' report.txt)" ''
}
