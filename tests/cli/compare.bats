#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `compare`, on exact counts and wide margins, so that a busy machine changes no verdict.

# Variables come from helpers.bash and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers
load compare
load mock-sensors

setup() {
	common_setup
	need_counting
	FEW="'$WORKLOAD' touch 100"
	MANY="'$WORKLOAD' touch 1000"
}

@test "a run in which records were lost is repeated, and the gate is applied" {
	need_breakpoints
	need_cpus 1
	fifos ready go over
	# The first run alone makes threads, while compare is stopped.
	cat >job <<-END
		if mkdir once; then
			taskset -c ${CPUS[0]} '$WORKLOAD' say ready wait go repeat 3000 thread end join end say over
		fi
		exec '$WORKLOAD' store 100
	END
	background "$HWTALLY" compare --format jsonl -o out.jsonl --warmup 0 --runs 5 --fail-above 5 \
		-e "$STORES" 'sh job' 'sh job'
	hear ready
	kill -STOP "$PID"
	eventually in_state "$PID" T
	tell go
	hear over
	kill -CONT "$PID"
	finish "$PID"
	assert_status 0
	assert_readings 'length == 2 and all(is(100) and .runs == 5)'
}

@test "exact counts give exact ratios, and the runs stop once they are clear" {
	need_breakpoints
	compare -e "$STORES" "'$WORKLOAD' store "{1000,1120,500,1000}
	assert_status 0
	assert_records verdict 'map([.verdict, .low, .ratio, .high]) ==
		[["higher", 1.12, 1.12, 1.12], ["lower", 0.5, 0.5, 0.5], ["same", 1, 1, 1]]'
	assert_records verdict 'all(.runs == 30 and .method == "sequential")'
	assert_readings 'values_of == [1000, 1120, 500, 1000]' 'map(.benchmark) | unique | length == 4'
}

@test "a process that one command leaves behind is not counted for another" {
	need_breakpoints
	compare -e "$STORES" -r 8 "'$WORKLOAD' store 7 sleep 20" \
		"'$WORKLOAD' fork repeat 200 sleep 1 store 1 end end"
	assert_readings '.[0] | .low == 7 and .high == 7'
}

@test "events that must take turns are still measured" {
	need_breakpoints
	compare -e "$(repeated 17 "$STORES"),page-faults" -r 6 "$FEW" "$MANY"
	assert_records verdict '.[-1].verdict == "higher"'
}

@test "0 against 0 is the same, and more against 0 is higher" {
	need_breakpoints
	compare -e "$STORES" "'$WORKLOAD' store "{0,0,5}
	assert_records verdict 'map([.verdict, .ratio]) == [["same", 1], ["higher", null]]'
}

@test "the tolerance decides what is the same" {
	need_breakpoints
	compare -e "$STORES" --tolerance 15 "'$WORKLOAD' store "{1000,1120}
	assert_records verdict '.[0].verdict == "same"'
}

@test "the defaults work for an ordinary user, and each is there or has a note" {
	as_ordinary_user
	compare --runs 10 "'$WORKLOAD' touch 100" "'$WORKLOAD' touch 5000"
	assert_status 0
	assert_records verdict 'map(.name)[:4] ==
		["duration_time", "task-clock", "peak_memory", "page-faults"]'
	assert_records verdict '.[2:4] | all(.verdict == "higher")'
	grep -q cycles out.jsonl
}

@test "peak memory is the command's own, in stat too" {
	local bytes=$((10000 * $(getconf PAGESIZE)))
	count -e peak_memory "$WORKLOAD" touch 10000
	assert_readings "only | is($bytes * 0.9; $bytes * 1.5) and .unit == \"bytes\" and .rate == null"
	compare -r 2 -e peak_memory --save runs "'$WORKLOAD' touch 10000"
	assert_readings "only | is($bytes * 0.9; $bytes * 1.5)"
}

@test "metrics are compared" {
	compare -M 'twice=2 * page\-faults' "$FEW" "$MANY"
	assert_records verdict 'map([.name, .verdict]) == [["twice", "higher"]]'
}

@test "few runs bound nothing, and five are compared unpaired" {
	compare -e page-faults --runs 3 "$FEW" "$MANY"
	assert_status 3
	assert_records verdict '.[0] | .ratio > 2 and has("low") and .low == null and .high == null'
	compare -e page-faults --runs 5 "$FEW" "$MANY"
	assert_records verdict '.[0] | .verdict == "higher" and .method == "unpaired"'
	compare -e page-faults --runs 6 "$FEW" "$MANY"
	assert_records verdict '.[0] | .verdict == "higher" and .method == "paired"'
}

@test "the gate fails, passes, or stays undecided" {
	compare -e page-faults --fail-above 50 "$FEW" "$MANY"
	assert_status 1
	compare -e page-faults --fail-above 50 "$MANY" "$FEW"
	assert_status 0
	compare -e page-faults --fail-above 50 --runs 2 "$MANY" "$FEW"
	assert_status 3
}

@test "the gate never passes on what it could not measure" {
	compare -e "page-faults,$UNSUPPORTED" --fail-above 50 "$MANY" "$FEW"
	assert_error 2 "$UNSUPPORTED"
	compare --fail-above 50 true false
	assert_error 2 "'false' failed with status 1"
	compare --fail-above 50 true no-such-program
	assert_error 2 'not found'
	compare --fail-above 50 --prepare 'exit 4' true true
	assert_error 2 'status 4'
}

@test "without a gate, an uncountable event gives its reason" {
	compare -e "page-faults,$UNSUPPORTED" "$FEW" "$MANY"
	assert_status 0
	assert_records verdict '.[1] | .verdict == "inconclusive" and .ratio == null and .reason > ""'
	compare --strict -e "page-faults,$UNSUPPORTED" "$FEW" "$MANY"
	assert_error 2
}

@test "a seed repeats the order, and each run is prepared" {
	local log
	for log in one two; do
		compare -e page-faults --seed 7 -r 20 -w 2 --shell --prepare "printf p >>$log" \
			"printf a >>$log" "printf b >>$log"
	done
	cmp one two
	assert_match "$(<one)" '^(papb|pbpa){22}$'
	assert_equal "$(fold -w 4 one | sort -u | wc -l)" 2
}

@test "words are split as by a shell, which does not run" {
	run --separate-stderr hwtally compare -r 1 -w 0 --show-output --save runs \
		"printf [%s] 'a  b' \"c \\\"d\\\" \\e\" f\\ g '' \$HOME"
	assert_equal "$stderr" '[a  b][c "d" \e][f g][][$HOME]'
	assert_match "$output" 'add.--shell'
}

@test "a command that needs a shell and fails says so" {
	local command
	for command in 'LC_ALL=C sort f' 'sort < f' 'ls *.csv' 'ls ~/.' 'cd / && true'; do
		compare -e duration_time "$command"
		assert_error 2 'add --shell'
	done
}

@test "--shell takes hyperfine's value, and still none" {
	local words
	for words in '--shell bash' --shell=bash '-S bash'; do
		# shellcheck disable=SC2086
		compare -e duration_time -w 0 -r 1 $words '[[ -n $BASH ]]' true
		assert_readings 'map(.benchmark) == ["[[ -n $BASH ]]", "true"]'
	done
	echo true >job
	compare -e duration_time -w 0 -r 1 --shell 'bash job' 'sh job'
	assert_readings 'map(.benchmark) == ["bash job", "sh job"]'
	compare -e duration_time -w 0 -r 1 --shell bash sh
	assert_readings 'map(.benchmark) == ["bash", "sh"]'
}

@test "a slowdown in a tenth of the runs is named, and does not pass the gate" {
	need_breakpoints
	echo 0 >count
	cat >job <<-END
		read -r n <count
		echo \$((n + 1)) >count
		exec '$WORKLOAD' store \$((n % 10 == 9 ? 300 : 10))
	END
	compare -e "$STORES" --max-time 100 --fail-above 5 "'$WORKLOAD' store 10" 'sh job'
	assert_status 3
	assert_records verdict '.[0] | .verdict == "same" and .gate == "undecided"'
	assert_records finding 'all(.text | test("mean"))'
	assert_records warning 'any(.reason | test("tail .* is higher"))'
}

@test "a rise within the tolerance and over the gate's limit is one story" {
	need_breakpoints
	run hwtally compare -e "$STORES" --fail-above 0.5 "'$WORKLOAD' store "{1000,1008}
	assert_status 1
	assert_match "$output" '^Gate failed.*\+0.80%.*higher, fails.*until the gate was decided'
}

@test "the next run waits for what a command left working, but not for an idle server" {
	compare -e duration_time -r 4 --shell '! test -e busy' \
		"touch busy; { '$WORKLOAD' spin 20; rm busy; } &"
	assert_match "$status" '[03]'
	assert_records warning 'any(.reason | test("left processes"))'
	compare -e duration_time -w 0 -r 1 --shell 'sleep 1000 & echo $! >pid'
	kill "$(<pid)"
	assert_status 0
}

@test "Ctrl-C gives the verdict so far" {
	background "$HWTALLY" compare -e page-faults -r 100000 --format jsonl -o out.jsonl \
		--prepare 'echo >>started' "$FEW" "$MANY"
	eventually awk 'END { exit NR < 30 }' started 2>/dev/null
	kill -INT "$PID"
	finish "$PID"
	assert_status 0
	assert_records verdict '.[0] | .verdict == "higher" and .runs < 100000'
	assert_records warning 'any(.reason | test("interrupted"))'
}

@test "Ctrl-C ends the wait for what a command left working, and the cleanup still runs" {
	background "$HWTALLY" compare -e page-faults --format jsonl -o out.jsonl --shell \
		--cleanup 'sleep 0.05; touch cleaned' \
		"echo \$\$ >shell; '$WORKLOAD' spin 60000 &"
	eventually test -s shell
	eventually has_ended "$(<shell)"
	kill -INT "$PID"
	finish "$PID"
	assert_records warning 'any(.reason | test("interrupted"))'
	test -e cleaned
}

@test "--max-time ends a command that hangs" {
	compare --max-time 0.1 --fail-above 5 'sleep 100' 'sleep 100'
	assert_status 3
	assert_readings 'all(missing("not_counted"))'
}

@test "the table, Markdown and HTML say it in words, and names stay text" {
	local options=(-e page-faults -n old -n $'<b>|`\e[1m' --fail-above 5 "$FEW" "$MANY")
	run hwtally compare "${options[@]}"
	assert_match "$output" '^Gate failed.*higher than .old.*page-faults +[0-9].* higher, fails'
	refute_match "$output" $'\e'
	run hwtally compare --format markdown "${options[@]}"
	assert_match "$output" '\| higher, fails \|'
	assert_match "$output" '\\<b\\>\\\|\\`'
	run hwtally compare --format html "${options[@]}"
	assert_match "$output" 'Gate failed.*&lt;b&gt;.*<svg'
}

@test "three commands have a row each under their names, and a long one gets a letter" {
	run hwtally compare -e page-faults -r 8 -n few -n many -n again "$FEW" "$MANY" "$FEW"
	assert_match "$output" "^'many' is higher than 'few'.*name +median.* few .*reference.* again "
	run hwtally compare -e page-faults -r 2 true "true $(printf %040d 0)"
	assert_match "$output" 'A +true.B +true 0+..event +A +B'
}

@test "--max-time goes up to 24 days" {
	compare -e duration_time -r 1 --max-time 24d true
	assert_status 0
	compare --max-time 25d true
	assert_error 2 '24 days'
}

@test "a CSV has one header" {
	hwtally compare -e page-faults --format csv "$FEW" "$MANY" >out.csv
	assert_equal "$(cut -d, -f1 out.csv | grep -v warning | xargs)" 'record reading reading verdict finding'
}

@test "the columns of a CSV stay in their places, and saved runs say what they are" {
	hwtally compare -e task-clock -r 2 --format csv --save runs.jsonl true >out.csv
	assert_match "$(head -n 1 out.csv)" \
		',rank,run,baseline,ratio,verdict,method,confidence,tolerance,gate,kind,role,start,remark_codes'
	RECORDS=runs.jsonl assert_readings 'map(.run) == [1, 2]' 'all(.kind == "count" and .role > "")'
}

@test "names that look like numbers come back from a CSV as text, and a median has no rate" {
	compare -e page-faults -n 1.10 -n 007 --format csv -o out.csv "$FEW" "$MANY"
	hwtally report --format jsonl out.csv >out.jsonl
	assert_readings 'map(.benchmark) == ["1.10", "007"]' 'all(.rate == null)'
	assert_records verdict 'map([.baseline, .benchmark]) == [["1.10", "007"]]'
}

# noisy_runs STEAL KHZ: three spans on a mock CPU. In each, STEAL percent of the time is stolen, and
# the frequency rises by KHZ from 1 GHz.
noisy_runs() {
	mock_cpu 0 0 0 1000000
	set_load 1000 1000
	echo 0 >count
	cat >job <<-END
		n=\$((\$(<count) + 1))
		echo \$n >count
		ticks="\$((1000 + n * (100 - $1))) 0 0 1000 0 0 0 \$((n * $1)) 0 0"
		put proc/stat "cpu  \$ticks"\$'\n'"cpu0 \$ticks"
		put $CPU/cpu0/cpufreq/scaling_cur_freq \$((1000000 + n * $2))
		sleep 0.45
	END
	compare "${TREES[@]}" -e duration_time -w 0 -r 3 --save /dev/null 'bash job'
	assert_status 0
}

@test "steal time and a changing frequency are warned of, above their limits" {
	noisy_runs 20 500000
	assert_records warning 'map(.reason) | length == 2 and (.[0] | test("steal time reached 20%")) and
		(.[1] | test("between an estimated 1500 and 2500 MHz"))'
	rm -r sys proc
	ONLINE='' noisy_runs 2 50000
	assert_records warning 'length == 0'
}

@test "a process left behind is one warning for its command" {
	compare -e page-faults -r 3 --shell true 'sleep 0.3 &'
	assert_records warning 'map(select(.reason | startswith("sleep 0.3 &: "))) | length == 1'
}

@test "a baseline gates, and says what has no partner" {
	compare -e page-faults,minor-faults -r 10 --save main.jsonl "$FEW"
	assert_status 0
	RECORDS=main.jsonl assert_readings 'length == 20'
	compare -e page-faults -r 10 --baseline main.jsonl --fail-above 50 "$MANY"
	assert_status 1
	assert_records verdict '.[0] | .verdict == "higher" and .method == "unpaired"'
	assert_records warning 'map(.reason) | any(test("minor-faults has no partner")) and any(test("unpaired"))'
	compare -e page-faults -r 10 --baseline main.jsonl --fail-above 50 "$FEW"
	assert_status 0
	compare -e page-faults,task-clock -r 10 --baseline main.jsonl --fail-above 50 "$FEW"
	assert_error 2 task-clock 'baseline lacks'
	assert_readings '.[-1] | missing("gone") and (.reason | test("baseline lacks"))'
}

@test "a baseline may be cut, foreign or carry new fields, but not be of a newer schema" {
	compare -e page-faults -r 10 --save main.jsonl "$FEW"
	sed 's/"host":"[^"]*"/"host":"elsewhere"/; s/}$/,"new":[1]}\r/' main.jsonl | head -c -20 >short
	compare -e page-faults -r 10 --baseline short --fail-above 50 "$FEW"
	assert_status 0
	assert_readings 'map(.runs) == [10, 9]'
	assert_records warning 'map(.reason) | any(test("elsewhere")) and any(test("short:11"))'
	sed 's/"schema":1/"schema":2/' main.jsonl >newer
	compare -e page-faults --baseline newer "$FEW"
	assert_error 2 'schema 2'
}

@test "a failing command leaves the saved file alone" {
	echo old >main.jsonl
	compare --save main.jsonl false
	assert_error 2
	assert_equal "$(<main.jsonl)" old
}

@test "bad usage is refused before anything runs" {
	local words
	: >empty
	for words in '--runs 0' '--max-time soon' '--fail-above -1' '--tolerance x' '-e nonesuch' \
		'--format coolr' '--save no/such/file' '--baseline missing' '--baseline empty' \
		'-n a -n b -n c' '-u second' '-M 5' '-C 99999' '-C x' '--input missing' '--input .' \
		'-m 9 --max-runs 8' '-r 5 -m 3' '-s a -s b -s c' '--saved -r 3'; do
		# shellcheck disable=SC2086
		compare $words 'touch ran' 'touch ran'
		assert_error 2
	done
	compare
	assert_error 2 'one or more commands'
	compare 'touch ran' "echo 'a"
	assert_error 2 'not closed'
	compare 'touch ran' ' '
	assert_error 2 empty
	[[ ! -e ran ]]
}

@test "the manual's gate works as it is written" {
	local manual=$BATS_TEST_DIRNAME/../../docs/guides/compare.md
	mkdir bin base head
	ln -s "$HWTALLY" bin/hwtally
	sed -n '/^## A gate in CI/,/^## [^A]/p' "$manual" | sed -n '/^```sh/,/^```$/{/^```/!p}' >gate
	printf '#!/bin/sh\nexec %s\n' "$FEW" >base/benchmark
	printf '#!/bin/sh\nexec %s touch 30000\n' "$MANY" >head/benchmark
	chmod +x ./*/benchmark
	PATH=$PWD/bin:$PATH GITHUB_STEP_SUMMARY=summary run limited sh -e gate
	assert_status 1
	assert_match "$(<summary)" 'Gate failed'
}

@test "the example finds the slower of two functions" {
	run limited "${EXAMPLES:-${HWTALLY%/*}/examples}/compare_sorts"
	assert_status 0
	assert_match "$output" "^'insertion sort' is higher than 'qsort' in CPU time"
}
