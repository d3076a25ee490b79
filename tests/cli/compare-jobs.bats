#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What `compare` does besides two commands: sweeps, scripts, regions and saved results.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers
load compare

setup() {
	common_setup
	need_counting
	cp "$WORKLOAD" "${WORKLOAD%/*}/../regions/marked" .
}

# once ARGUMENT...: one run of each command, for what it does and not for a verdict.
once() {
	compare -e duration_time -w 0 -r 1 "$@"
}

@test "one command alone is measured" {
	need_breakpoints
	as_ordinary_user
	compare -e "$STORES" --max-runs 12 './workload store 50'
	assert_status 0
	assert_readings 'only | is(50) and .runs == 12'
	run hwtally compare -e "$STORES" -r 3 './workload store 50'
	assert_match "$output" "^'./workload store 50' has a median.*mean +stddev +range"
}

@test "a sweep compares each point with the first, in a column and a chart" {
	need_breakpoints
	local sweep=(-e "$STORES" -r 8 -P n 100 300 -D 100 './workload store {n}')
	compare "${sweep[@]}" --save runs.jsonl
	assert_readings 'map([.parameter, .value]) == [["n=100", 100], ["n=200", 200], ["n=300", 300]]'
	assert_records verdict 'map([.parameter, .ratio]) == [["n=200", 2], ["n=300", 3]]'
	run hwtally compare "${sweep[@]}"
	assert_match "$output" 'most for n=300.*parameter +median.*n=200 +200 +\+100%'
	local points='points&quot;:\[\[100,100,0\],\[200,200,0\],\[300,300,0\]\]'
	assert_match "$(hwtally compare --format html "${sweep[@]}")" "workload store \{n\}.*$points"
	assert_match "$(hwtally report --format html runs.jsonl)" "$points"
}

@test "the commands of a sweep are compared at each point" {
	need_breakpoints
	compare -e "$STORES" -r 8 -L n 10,20 -n 'old {n}' -n new './workload store '{,1}'{n}'
	assert_records verdict 'map([.parameter, .baseline, .benchmark, .ratio]) ==
		[["n=10", "old 10", "new", 11], ["n=20", "old 20", "new", 6]]'
}

@test "steps may be decimal or multiply, and parameters combine" {
	once -P x 0 0.3 -D 0.1 'true {x} {other}'
	assert_readings 'map(.benchmark[5:]) == ["0 {other}", "0.1 {other}", "0.2 {other}", "0.3 {other}"]'
	once -P x 1K 4K -D x2 -L y 'a\,b,' 'true {x}{y}'
	assert_readings 'map(.benchmark[5:]) == ["1024a,b", "2048a,b", "4096a,b", "1024", "2048", "4096"]' \
		'.[0].parameter == "x=1024,y=a\\,b"'
}

@test "a bad sweep is refused before anything runs" {
	local words
	for words in '-P n 5 1' '-P n a b' '-P n 1 2 -D 0' '-P n 0 9 -D x2' '-D 2' '-P m 1 2' \
		'-L n 1 -L n 2' '-L {n} 1' '-L n a,a,b' '-P n 0 1e-10 -D 5e-11'; do
		# shellcheck disable=SC2086
		compare $words 'touch ran{n}'
		assert_error 2
	done
	compare 'touch ran{n}' -P n 1
	assert_error 2 'NAME MIN MAX'
	compare -P n 1 1e18 'touch ran{n}'
	assert_error 2 'at most 1000 points'
	compare -P n 1 40 -P m 1 40 'touch ran{n}{m}'
	assert_error 2 'at most 1000 points'
	assert_equal "$(echo ran*)" 'ran*'
}

@test "commands with one setup share their rounds, and those with another wait for the cleanup" {
	compare -e duration_time -w 0 -r 2 --shell -s 'printf "<{v}" >>log' -c 'printf ">" >>log' \
		-p 'printf . >>log' -L v 1,2 'printf a >>log' 'printf b >>log'
	assert_match "$(<log)" '^<1(.a.b|.b.a){2}><2(.a.b|.b.a){2}>$'
}

@test "what a setup builds is what its own runs measure" {
	need_breakpoints
	compare -e "$STORES" -r 5 -L n 100,200 -s 'echo exec ./workload store {n} >job' 'sh job'
	assert_records verdict 'map([.ratio, .verdict, .method]) == [[2, "higher", "unpaired"]]'
	assert_records warning 'any(.reason | test("different setups"))'
}

@test "the cleanup follows a failure too, and its own failure loses no result" {
	once -c 'touch cleaned' false
	assert_error 2 "'false' failed"
	[[ -e cleaned ]]
	once -s 'exit 3' 'touch ran'
	assert_error 2 'status 3'
	[[ ! -e ran ]]
	once -c 'exit 5' true
	assert_status 0
	assert_records warning 'any(.reason | test("cleanup.*status 5"))'
}

@test "every run reads the whole input, which may be a parameter" {
	echo one >1.txt
	compare -e duration_time -w 1 -r 2 -s 'echo two >2.txt' -P n 1 2 --input '{n}.txt' 'tee -a log'
	assert_equal "$(sort log | xargs)" 'one one one two two two'
	once --input <(echo) cat
	assert_error 2 'give a file'
}

@test "events that must take turns have the input and the CPUs too" {
	need_breakpoints
	need_cpus 1
	echo text >input
	compare -e "$(repeated 17 "$STORES")" -w 0 -r 2 --input input -C "${CPUS[0]}" --shell \
		'cat >>log; grep Cpus_allowed_list /proc/self/status | cut -f2 >>log'
	assert_equal "$(xargs <log)" "text ${CPUS[0]} text ${CPUS[0]}"
}

@test "the commands are pinned, and the scripts are not" {
	need_cpus 2
	local show='grep Cpus_allowed_list /proc/self/status | cut -f2'
	once -C "${CPUS[1]}" --shell -p "$show >free" "$show >pinned"
	assert_equal "$(<pinned)" "${CPUS[1]}"
	assert_equal "$(<free)" "$(sh -c "$show")"
}

@test "-i counts a run that fails, and says so" {
	once -i -N false
	assert_status 0
	assert_records warning 'any(.reason | test("false: it failed"))'
}

@test "--min-runs and --max-runs bound the stopping rule" {
	need_breakpoints
	compare -e "$STORES" -m 15 './workload store '{1,2}
	assert_records verdict '.[0].runs == 15'
	compare -e "$STORES" --max-runs 9 './workload store '{1,1}
	assert_records verdict '.[0].runs == 9'
}

@test "a gate on a region sees that alone, summed over processes" {
	need_breakpoints
	as_ordinary_user
	local stores
	stores=mem:$(./marked address)/8:w:u
	compare -e "$stores" --region a --fail-above 5 --save runs.jsonl \
		'./marked begin a store 100 end a store 5000' \
		'./marked begin a store 100 end a fork begin a store 20 end a done'
	assert_status 1
	assert_records verdict 'map([.region, .ratio]) == [["a", 1.2]]'
	compare --region a -r 2 './marked begin a end a fork begin a end a done'
	assert_readings 'map(.name)[:3] == ["duration_time", "task-clock", "page-faults"]'
	compare --region b --fail-above 5 './marked begin a end a'{,}
	assert_error 2 "no region 'b'"
	compare --region a true
	assert_error 2 hwt_region_begin
}

@test "a command is not compared with just any point of a saved sweep" {
	jq -n '{results: [1, 2] | map({command: "true", parameters: {n: tostring}, times: [.]})}' >sweep.json
	compare -r 2 --baseline sweep.json --fail-above 5 true
	assert_error 2 "none is 'true' with the same parameters"
}

@test "hyperfine's export is a baseline, matched by name or by parameter" {
	jq -n '{results: [1, 2] | map({command: "sleep \(.)", mean: 0, parameters: {n: tostring},
		times: [range(10) as $i | . * 1000 + $i]})}' >hyperfine.json
	compare -e duration_time -r 10 --baseline hyperfine.json --fail-above 5 -L n 2,1 'true {n}'
	assert_status 0
	assert_readings 'map(.value)[2:] == [2004.5e9, 1004.5e9]'
	assert_records verdict 'all(.verdict == "lower" and .gate == "pass")'
	head -c -40 hyperfine.json >short.json
	compare --baseline short.json 'touch ran'
	assert_error 2 "hyperfine's JSON, but damaged"
	[[ ! -e ran ]]
}

@test "--saved judges the files of compare, stat -r and stat --append" {
	need_breakpoints
	local n i kind
	for n in 100 120; do
		hwtally compare -e "$STORES" -r 5 --save "compare$n" "./workload store $n" >/dev/null
		hwtally stat -e "$STORES" -r 3 --format csv -o "mean$n" ./workload store $n
		for ((i = 0; i < 5; i++)); do
			hwtally stat -e "$STORES" --per-thread -I 1000 --format jsonl --append -o "runs$n" \
				./workload store 20 thread store $((n - 20)) end join
		done
	done
	rm workload
	for kind in compare mean runs; do
		compare --saved "${kind}100" "${kind}120" --fail-above 10
		assert_status 1
		assert_records verdict 'map([.low, .ratio, .high]) == [[1.2, 1.2, 1.2]]'
	done
	compare --saved compare120 mean100 --fail-above 10
	assert_status 0
}

@test "--saved finds no verdict in one run, and gates only on what both files have" {
	hwtally stat -e page-faults --format jsonl -o one ./workload touch 100
	hwtally stat -e "page-faults,task-clock" --format jsonl -o two ./workload touch 900
	compare --saved one two
	assert_status 3
	assert_records verdict '.[0] | .ratio > 2 and .verdict == "inconclusive"'
	compare --saved one two -e task-clock --fail-above 5
	assert_error 2 'baseline lacks'
	compare --saved one two -e cycles
	assert_error 2 "no reading 'cycles'"
	compare --saved one
	assert_error 2 'two files'
	run --separate-stderr hwtally compare --saved one two -o two
	assert_error 2 replace
}

@test "--saved adds up the deviations of CPUs, and says why perf stat -r gives no verdict" {
	local row='{"record":"reading","time":1,"elapsed":1,"index":0,"name":"page-faults","unit":"",'
	row+='"kind":"count","status":"ok","runs":10,"stddev":%d,"value":%d,"cpu":%d}\n'
	# shellcheck disable=SC2059
	printf "$row" 1 100 0 2 200 1 >a && printf "$row" 3 200 0 4 400 1 >b
	compare --saved a b --fail-above 5
	assert_status 1
	assert_readings 'map([.value, .stddev, .runs]) | sort == [[300, 3, 10], [600, 7, 10]]'
	assert_records warning 'any(.reason | test("upper bound"))'
	echo '48,,page-faults,1.21%,794385,100.00,,' >perf.csv
	compare --saved perf.csv perf.csv
	assert_status 3
	assert_records warning 'any(.reason | test("perf stat --append"))'
}

@test "--saved takes its interval from the deviations of stat -r" {
	local line='{"record":"reading","name":"x","value":%s,"unit":"","status":"ok","runs":11,"stddev":%s,"kind":"count"}\n'
	# shellcheck disable=SC2059
	printf "$line" 1000 0 >a && printf "$line" 1100 33.166 >b
	compare --saved a b
	# The error of the mean is 10, and t is 2.228 for 10 degrees of freedom.
	assert_records verdict '.[0] | .method == "means" and ([.low, .high] | map(. * 1e4 | round)) == [10777, 11223]'
}
