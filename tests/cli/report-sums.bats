#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# report: what may be added, and what may not. Files from the helpers have no `kind` or `start`, as
# those of version 1.0.

# Variables come from the helpers and `run`.
# shellcheck disable=SC2034,SC2154

load report

# total TIME VALUE [MEMBERS]: cs, counted from the start until TIME.
total() {
	printf '{"record":"reading","time":%s,"elapsed":%s,"name":"cs","value":%s,"status":"ok","rate":1%s}\n' \
		"$1" "$1" "$2" "${3:+,$3}"
}

meta() {
	echo "{\"record\":\"meta\",\"schema\":1,\"command\":\"${1:-stat}\"}"
}

@test "a query's total is not added to the final one" {
	need_breakpoints
	local format
	fifos ctl ack go over
	for format in jsonl csv; do
		background "$HWTALLY" stat -e "$STORES" --control fifo:ctl,ack --format "$format" \
			-o "saved.$format" -- "$WORKLOAD" store 500 say over wait go store 500
		hear over
		control query
		tell go
		finish "$PID"
		report "saved.$format"
		assert_readings 'map(.value) == [500, 1000]'
		report --total "saved.$format"
		assert_readings 'only | is(1000)'
	done
}

@test "totals overlap within one measurement alone" {
	{ meta && total 1 500 && total 2 1000 && meta && total 3 70; } >a.jsonl
	report --total a.jsonl
	assert_readings 'only | is(1070) and .elapsed == 5'
	report --by none a.jsonl
	assert_readings 'only | is(1070)'
}

@test "the totals of an old stat -r 0 are runs, since a counter falls" {
	{ meta && total 1 5 '"raw":5' && total 2 6 '"raw":6' && total 3 4 '"raw":4' && total 4 9 '"raw":9'; } >a.jsonl
	report --total a.jsonl
	assert_readings 'only | .value == 24 and .status == "estimated" and .elapsed == 10'
	{ meta && total 1 7 '"raw":7' && total 2 6 '"raw":6' && total 1.5 11 '"raw":11'; } >a.jsonl
	report --total a.jsonl
	assert_readings 'only | is(24) and .elapsed == 4.5'
	hwtally report --format jsonl a.jsonl | report --total -
	assert_readings 'only | is(24)'
	{ meta && total 2 5 && total 3 6 && total 1 7; } | report --total -
	assert_readings 'only | is(18)'
}

@test "a query among the runs of an old file makes their sum a guess" {
	{ meta && total 2 1000 '"raw":1000' && total 1 500 '"raw":500' && total 2 1000 '"raw":1000'; } >a.jsonl
	report --total a.jsonl
	assert_readings 'only | .status == "estimated" and (.reason | test("query"))'
}

@test "the repeated rows of a -x file say that they may be runs" {
	printf '%s,,%s,1000,100.00,,\n' 1 cs 2 faults 3 cs 4 faults 5 cs 6 faults >runs.csv
	report --total runs.csv
	assert_readings 'map(.value) == [1, 2, 3, 4, 5, 6]' 'all(.status == "estimated")'
	hwtally report runs.csv | grep -q 'rows that repeat are not added'
	printf '%s,,%s,1000,100.00,,\n' 1 cs 2 faults 3 cs 4 cycles >groups.csv
	report --total groups.csv
	assert_readings 'length == 4' 'all(.status == "ok")'
}

@test "old totals that only rise are ambiguous, also after report has saved them again" {
	{ meta && total 1 75 '"raw":75' && total 1.01 76 '"raw":76'; } >runs.jsonl
	{ meta && total 1 500 '"raw":500' && total 2 1000 '"raw":1000'; } >query.jsonl
	report --total runs.jsonl
	assert_readings 'only | .value == 151 and .status == "estimated" and (.reason | test("query"))'
	report --total query.jsonl
	assert_readings 'only | .value == 1000 and .status == "estimated"'
	hwtally report --format prometheus runs.jsonl | grep -q 'status="estimated"'
	report runs.jsonl
	assert_readings 'map(.value) == [75, 76]' 'all(.status == "ok")'
	hwtally report --format csv query.jsonl | report --total -
	assert_readings 'only | .value == 1000 and .status == "estimated"'
}

@test "old totals are of one run if they share a process that exits" {
	{
		meta && total 1 101 '"raw":101,"pid":8,"state":"exited"' && total 2 69 '"raw":69,"pid":7'
		total 3 70 '"raw":70,"pid":7,"state":"exited"' && total 3 101 '"raw":101,"pid":8,"state":"exited"'
	} >a.jsonl
	report --total --by none a.jsonl
	assert_readings 'only | is(171) and .elapsed == 3'
}

@test "appended streams of one interval each add up" {
	{ meta && total 1 5 '"unix_time":101' && meta && total 1.5 6 '"unix_time":103'; } >a.jsonl
	report --total a.jsonl
	assert_readings 'only | is(11) and .elapsed == 2.5'
}

@test "the totals that report copied from several files add up" {
	{ meta && total 1 5; } >a.jsonl
	{ meta && total 2 6; } >b.jsonl
	hwtally report --format jsonl a.jsonl b.jsonl | report --total -
	assert_readings 'only | is(11)'
	{ meta && total 1 5 '"run":1' && total 2 6 '"run":1'; } >a.jsonl
	{ meta && total 3 70 '"run":1' && total 4 80 '"run":1'; } >b.jsonl
	hwtally report --format jsonl a.jsonl b.jsonl | report --total -
	assert_readings 'only | is(86)'
}

@test "the statistics of two hosts' sensors stay apart" {
	local host
	for host in 1 3; do
		echo "{\"record\":\"meta\",\"host\":\"h$host\"}" >"$host.jsonl"
		level busy_mhz "$host" '"source":"msr","statistic":"max"' >>"$host.jsonl"
	done
	report --total 1.jsonl 3.jsonl
	assert_readings 'map([.host, .value]) == [["h1", 1], ["h3", 3]]'
}

@test "appended runs of a CSV add up, and an old CSV names the ambiguity" {
	need_breakpoints
	for _ in 1 2 3; do
		hwtally stat -e "$STORES" --format csv --append -o new.csv -- "$WORKLOAD" store 100
	done
	report --total new.csv
	assert_readings 'only | is(300)'
	printf '%s\n' record,time,elapsed,name,value,status,raw,rate reading,1,1,cs,5,ok,5,1 >old.csv
	{ cat old.csv && echo reading,2,2,cs,4,ok,4,1; } | report --total -
	assert_readings 'only | is(9)'
	{ cat old.csv && echo reading,2,2,cs,6,ok,6,1; } | report --total -
	assert_readings 'only | .status == "estimated" and (.reason | test("query"))'
}

@test "the totals of ranks that share a file are not added to their intervals" {
	{
		meta
		total 1 1 '"unix_time":101,"rank":0' && total 1 20 '"unix_time":101,"rank":1'
		total 1 1 '"unix_time":101,"span":"total","rank":0'
		total 1 20 '"unix_time":101,"span":"total","rank":1'
	} >a.jsonl
	report --total --by none a.jsonl
	assert_readings 'only | is(21)'
}

@test "a metric is computed from the sums, or is a mean that says so" {
	printf '%s\n' '     1.000000000,1,CPUs,cpus_utilized,1000000000,100.00,1,CPUs  cpus_utilized' \
		'     1.000000000,1000.00,msec,task-clock,1000000000,100.00,1.000,CPUs utilized' \
		'     4.000000000,0.2,CPUs,cpus_utilized,3000000000,100.00,0.2,CPUs  cpus_utilized' \
		'     4.000000000,600.00,msec,task-clock,600000000,100.00,0.200,CPUs utilized' >a.csv
	report --total a.csv
	assert_readings 'named("cpus_utilized") | only | is(0.4)'
	grep -v task-clock a.csv | report --total -
	assert_readings 'only | .value == 0.4 and .status == "estimated" and (.reason | test("mean"))'
	need_counting
	hwtally stat -x, -I 10 -M cpus_utilized -o b.csv -- sh -c 'timeout 0.1 yes >/dev/null; :'
	report --total b.csv
	assert_readings 'named("cpus_utilized") | only | .value | between(0.001; 1.2)'
}

@test "a clock adds up over time, and never over meshes or ranks" {
	local second mesh
	for second in 1 2; do
		for mesh in 0 1; do
			reading arm_cmn/type=0x03/ 2000 "\"pmu\":\"arm_cmn_$mesh\",\"unix_time\":$second"
			reading ticks 30 "\"kind\":\"clock\",\"pmu\":\"box_$mesh\",\"unix_time\":$second"
		done
	done >a.jsonl
	report --total --by none a.jsonl
	assert_readings 'map(.value) == [4000, 4000, 60, 60]' 'all(.status == "ok" and .pmu)'
	{ reading ticks 30 '"kind":"clock","rank":0' && reading ticks 50 '"kind":"clock","rank":1'; } |
		report --combine -e ticks -
	assert_readings 'map([.statistic, .value]) == [["min", 30], ["mean", 40], ["max", 50], ["imbalance", 25]]'
}

@test "runs that were appended follow each other" {
	printf '     %s.000000000,1000.00,msec,task-clock,1000000000,100.00,1.000,CPUs utilized\n' \
		1 2 1 2 >a.csv
	report --total a.csv
	assert_readings 'only | is(4e9) and .elapsed == 4 and .derived == 1'
}

@test "compare's runs keep their numbers, and html and prometheus give their median" {
	{
		meta compare
		total 1 30 '"benchmark":"a","run":1' && total 2 7 '"benchmark":"b","run":1'
		total 3 20 '"benchmark":"a","run":2' && total 4 8 '"benchmark":"b","run":2'
		total 5 9001 '"benchmark":"a","run":3' && total 6 1 '"benchmark":"b","run":3'
	} >old.jsonl
	report old.jsonl
	assert_readings 'map(.run) == [1, 1, 2, 2, 3, 3]'
	report --total old.jsonl
	assert_readings 'map(.value) == [9051, 16]'
	hwtally report --format prometheus old.jsonl >out.prom
	grep -q '^hwtally_cs.*benchmark="a".*} 30$' out.prom
	grep -q '^hwtally_cs.*statistic="median".*} 7$' out.prom
	grep -q '^hwtally_.*runs{.*} 3$' out.prom
	hwtally report --format html old.jsonl >out.html
	grep -q 'a, median.*>30<.*20 to 9,001' out.html
	grep -q '>runs<.*>3<' out.html

	need_counting
	run hwtally compare -r 3 -e page-faults --save new.jsonl true
	hwtally report --format prometheus new.jsonl >out.prom
	grep -q "statistic=\"median\".*} $(jq -s 'map(.value | numbers) | sort[1]' new.jsonl)\$" out.prom
}

@test "over ranks, a region's CPU time is divided by the time in the region" {
	local rank
	mkdir job
	for rank in 0 1; do
		printf '{"record":"reading","time":%s,"elapsed":%s,"name":"task-clock","value":%s,"unit":"ns","status":"ok","rate":1,"rank":%s%s}\n' \
			30 30 30000000000 "$rank" '' 31 1 990000000 "$rank" ',"region":"r","pid":7' >"job/$rank"
	done
	report -e task-clock job
	assert_readings 'map(select(.statistic == "sum") | [.region, .derived]) == [["r", 0.99], [null, 2]]'
	report -e cpus_utilized -M cpus_utilized job
	assert_readings 'map(select(.statistic == "sum") | [.region, .value]) == [["r", 0.99], [null, 2]]'
}

@test "a damaged line makes partial each sum that it may belong to, and no other" {
	stream a 1767607200 1 2 4 8 16 32 64 128 >a.jsonl
	stream b 1767607200 1 1 1 1 1 1 1 1 >b.jsonl
	sed -i '5s/"value.*//' a.jsonl
	run --separate-stderr report --total a.jsonl b.jsonl
	assert_error 1 'a.jsonl:5: '
	assert_readings 'map([.value, .status]) == [[247, "partial"], [8, "ok"]]'
	run report --every 1s --by none a.jsonl b.jsonl
	assert_readings 'map(select(.status == "partial").time) == [3, 4, 5]' 'length == 8'
	run report --total --to 1767607202 a.jsonl
	assert_readings 'only | is(3)'
	head -n 4 b.jsonl | head -c -20 >cut.jsonl
	run report --total cut.jsonl
	assert_readings 'only | .value == 2 and .status == "partial"'
}

@test "a damaged line makes a sum over CPUs or ranks partial" {
	{ reading cs 1 '"cpu":0' && echo '{"record":"rea' && reading cs 4 '"cpu":2'; } >a.jsonl
	run report --by none a.jsonl
	assert_readings 'only | .value == 5 and .status == "partial"'
	job 2
	echo '{"record":"rea' >>job/0.jsonl
	run report -e cs job
	assert_readings '.[0].value == 30' 'all(.status == "partial")'
}

@test "time grows with the input, whatever its shape" {
	local shape
	AS=(prlimit --cpu=20)
	# Many names, repeats of one name, units of one name, and places with a metric over ranks
	for shape in '"name":"e&"' '"name":"e","index":&' '"name":"e","index":&,"unit":"u&"' '"name":"e","cpu":&'; do
		seq 50000 | sed "s/.*/{\"record\":\"reading\",$shape,\"value\":1,\"status\":\"ok\",\"rank\":0}/" >a.jsonl
		hwtally report --total --format csv -o /dev/null a.jsonl
		hwtally report --combine --by cpu -M 'm=2*e' --format csv -o /dev/null a.jsonl
	done
}
