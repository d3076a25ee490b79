#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --format html on the measuring commands.

# shellcheck disable=SC2016,SC2154

load helpers

page() {
	hwtally stat --format html -o out.html "$@"
}

# row NAME: the cells of its row in the table of totals, with | between them.
row() {
	grep -F "<tr><td>$1" out.html | sed 's/<\/td><td[^>]*>/|/g; s/<[^>]*>//g'
}

titles() {
	sed -n 's|^<h2>\(.*\)</h2>.*|\1|p' out.html
}

assert_whole() {
	assert_equal "$(grep -c '^<!DOCTYPE' out.html) $(tail -n 1 out.html)" '1 </html>'
	(($(stat -c %s out.html) < 5000000))
}

@test "the page has the facts, exact totals, and each status with its reason" {
	need_counting
	need_breakpoints
	page -e "$STORES,$UNSUPPORTED" "$WORKLOAD" store 1234
	assert_whole
	assert_match "$(row "$STORES")" '\|1,234\|.*\|ok$'
	assert_match "$(row "$UNSUPPORTED")" '\|missing\|.*\|unsupported$'
	grep -q "class=\"warning\">$UNSUPPORTED (unsupported): ." out.html
	grep -qF "<dd>$(uname -r)</dd>" out.html
}

@test "a stream longer than its bins keeps its exact total, and --summary adds nothing" {
	need_counting
	need_breakpoints
	page -e "$STORES" -I 1 --summary sh -c '"$0" store 1000; sleep 0.6; "$0" store 234' "$WORKLOAD"
	assert_whole
	assert_match "$(row "$STORES")" '\|1,234\|'
	assert_match "$(titles)" "$STORES"
}

@test "more threads than a page follows lose nothing from the total" {
	need_counting
	need_breakpoints
	page -e "$STORES" --per-thread -I 20 "$WORKLOAD" repeat 600 thread store 2 end end join
	assert_whole
	assert_match "$(row "$STORES")" '\|1,200\|.*sum of over 512 threads'
	assert_match "$(titles)" 'by thread'
}

@test "SIGINT and SIGTERM leave a whole page, and the old file stands until then" {
	need_counting
	fifos ready go
	for signal in INT TERM; do
		echo old >out.html
		background "$HWTALLY" stat -e task-clock -I 10 --format html -o out.html \
			"$WORKLOAD" say ready wait go
		hear ready
		assert_equal "$(<out.html)" old
		kill "-$signal" "$PID"
		finish "$PID"
		assert_whole
		assert_match "$(row task-clock)" '\|ms\|'
	done
}

@test "freq, top and bench have pages too" {
	need_counting
	hwtally freq -I 20 --interval-count 3 --format html >out.html
	assert_whole
	assert_match "$(row busy_percent)" '\|%\|'
	hwtally top -p $$ -I 20 --interval-count 3 --format html >out.html
	assert_whole
	assert_match "$(row task-clock)" " $$\|"
	need_program as
	hwtally bench -asm nop -e task-clock --format html >out.html || (($? == 3))
	assert_whole
	grep -qF '>task-clock [ns]</th>' out.html
	assert_match "$(row nop)" '^nop\|'
}

@test "CPUs get a heat map in a stream, and bars in a total" {
	need_cpu_wide
	need_cpus 2
	page -a -A -e cpu-clock -I 10 --interval-count 9
	assert_equal "$(titles)" $'cpu-clock by CPU\nTotals\ncpu-clock'
	page -a -A -e cpu-clock true
	assert_equal "$(titles)" $'cpu-clock by CPU\nTotals'
}

@test "a page opens with its finding and one chart, and the facts follow" {
	printf '%s\n' 0.1,10,msec,task-clock,10000000,100.00,, 0.2,80,msec,task-clock,80000000,100.00,, \
		0.3,0,msec,task-clock,1,100.00,, 0.4,10,msec,task-clock,10000000,100.00,, |
		sed -E 's/^0\.[0-9]/&00000000/' >perf.csv
	hwtally report --format html -o out.html perf.csv
	assert_equal "$(sed -n 's/<p class="finding">\(.*\)<.p>/\1/p' out.html)" \
		'It used 100 ms of CPU time in 400 ms, so it was not running for at least 75% of the time.
The utilization ranged from 0.00 (at 0.300 s) to 0.80 CPUs (at 0.200 s).'
	assert_equal "$(grep -oE '<h2>[^<]*|<dl>' out.html | xargs)" '<h2>task-clock <dl> <h2>Totals'
}

@test "in a browser, a program's name stays text and no script fails" {
	need_program chromium
	need_counting
	cp "$(command -v sleep)" '<img src=x>'
	page --per-process -e task-clock -I 10 sh -c '"./<img src=x>" 0.2; true'
	flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update
		"--user-data-dir=$PWD/profile" --enable-logging=stderr --virtual-time-budget=5000)
	! is_root || flags+=(--no-sandbox)
	chromium "${flags[@]}" --dump-dom "file://$PWD/out.html" 2>console.log >dom.html || true
	! grep -q 'No usable sandbox' console.log || skip "Chromium's sandbox does not work here"
	grep -q '>&lt;img src=x&gt; [0-9]*</text>' dom.html
	assert_equal "$(grep -c ':CONSOLE' console.log)" 0
}

# saved FIELDS...: a file of one frame, or of several, with a reading for each argument.
saved() {
	echo '{"record":"meta","schema":1,"command":"stat"}'
	printf '{"record":"reading","status":"ok","index":0,%s}\n' "$@"
}

@test "the page of a saved comparison has the median, the extremes and the number of runs" {
	fields='"elapsed":1,"name":"page-faults","unit":"","benchmark":"a"'
	saved "$fields"',"time":1,"run":1,"value":70' "$fields"',"time":2,"run":2,"value":50' \
		"$fields"',"time":3,"run":3,"value":10' | sed 's/"stat"/"compare"/' >runs.jsonl
	hwtally report --format html -o out.html runs.jsonl
	assert_match "$(row page-faults)" '^page-faults \(a, median\)\|50\|.*\|10 to 70\|ok$'
	grep -q '<dt>runs</dt><dd>3<' out.html
}

@test "a clock is never added over places, and a count is" {
	for kind in clock count; do
		fields='"time":1,"elapsed":1,"start":0,"name":"mesh","unit":"","kind":"'$kind'"'
		saved "$fields"',"cpu":0,"value":2000' "$fields"',"cpu":1,"value":2002' >"$kind.jsonl"
	done
	hwtally report --format html -o out.html clock.jsonl
	assert_match "$(row mesh)" '\|2,001\|\|mean of 2 CPUs\|'
	hwtally report --format html -o out.html count.jsonl
	assert_match "$(row mesh)" '\|4,002\|\|sum of 2 CPUs\|'
}

@test "each remark is a warning on the page" {
	fields='"time":1,"elapsed":1,"start":0,"name":"cs","unit":"","kind":"count","value":1'
	saved "$fields"',"remark":"the first\nthe second","remark_codes":"one,two"' >in.jsonl
	hwtally report --format html -o out.html in.jsonl
	grep -q 'class="warning">the first<' out.html
	grep -q 'class="warning">the second<' out.html
}

@test "each cache is a place of its own" {
	fields='"time":1,"elapsed":1,"start":0,"name":"cs","unit":"","kind":"count","package":0'
	saved "$fields"',"cache":"L2-ID0","value":3' "$fields"',"cache":"L2-ID1","value":4' >in.jsonl
	hwtally report --format html -o out.html in.jsonl
	assert_match "$(row cs)" '\|7\|\|sum of 2 caches\|'
	grep -q 'package 0, L2-ID1 <' out.html
}

@test "a page of endless runs says that it has the last one" {
	need_counting
	page -r 0 -e task-clock sh -c 'echo >>runs; [ "$(wc -l <runs)" -lt 3 ] || kill -INT $PPID' || true
	grep -Eq 'class="warning">These are the totals of run [2-9] alone' out.html
}

# region NAME PARENT CALLS MS [FIELDS]: its records, in a run of one second.
region() {
	local start='{"record":"reading","status":"ok","time":1,"elapsed":0.1,"start":0,"pid":7'

	start+=',"kind":"count","role":"region","region":"'$1'"'$5
	echo "$start"',"index":0,"name":"calls","unit":"","value":'"$3${2:+,\"parent\":\"$2\"}}"
	echo "$start"',"index":1,"name":"time","unit":"ns","value":'"${4}000000}"
}

@test "regions have a finding, bars and a nested table" {
	{
		echo '{"record":"meta","schema":1,"command":"regions"}'
		region factor solve 4 600
		region load '' 1 100
		region solve '' 2 800
	} >in.jsonl
	hwtally report --format html -o out.html in.jsonl
	assert_whole
	grep -q 'finding">Region solve takes 80.0% of the run.*s 1 s. Most of that is in factor.<' out.html
	assert_equal "$(titles)" $'Share of the run\nRegions'
	assert_equal "$(grep '^<tr>' out.html | sed 's/<td style="padding-left[^>]*>/> /; s/<[^>]*>/ /g' | xargs)" \
		"$(xargs <<<'region calls time per call share solve 2 800 ms 400 ms 80.0%
			> factor 4 600 ms 150 ms 60.0% load 1 100 ms 100 ms 10.0%')"
}

@test "over ranks, the innermost region that makes one rank slow is named" {
	local rank fields finding='region factor, where the slowest is rank 1 on h, with 600 ms: 50% above'

	for rank in 0 1; do
		fields=',"host":"h","rank":'$rank
		{
			echo '{"record":"meta","schema":1,"command":"regions","host":"h","rank":'$rank',"ranks":2}'
			region assemble solve 1 $((1 + 9 * rank)) "$fields"
			region factor solve 1 $((200 + 400 * rank)) "$fields"
			region solve '' 1 $((300 + 409 * rank)) "$fields"
		} >"rank-$rank.jsonl"
	done
	hwtally report --format html -o out.html rank-*.jsonl
	grep -q "finding\">The ranks differ most in $finding" out.html
	assert_match "$(hwtally report rank-*.jsonl | xargs)" \
		"$finding .* time \(msec\) by region assemble 11.00 1.00 5.50 10.00 81.82% 1 factor 800.00 "
}
