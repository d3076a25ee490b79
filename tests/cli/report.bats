#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# report: reading saved results, and adding them up

# Variables come from the helpers and `run`.
# shellcheck disable=SC2154

load report

@test "what stat saves comes back unchanged, also through CSV, for an ordinary user" {
	as_ordinary_user
	hwtally stat -r 2 -e task-clock,page-faults,cycles --format jsonl -o saved.jsonl -- true
	hwtally report --format csv saved.jsonl | report -
	assert_equal "$(without_rates out.jsonl)" "$(without_rates saved.jsonl)"
	report saved.jsonl
	assert_equal "$(head -n 1 out.jsonl)" "$(head -n 1 saved.jsonl)"
	assert_match "$(hwtally report saved.jsonl)" 'mean of 2 runs.*msec +task-clock'
}

@test "seeded readings lose nothing on the way through CSV" {
	need_program python3
	python3 - >saved.jsonl <<-'EOF'
		import json, random
		random.seed(7)
		bits = ["=", "+", "-", "@", "'", '"', ",", ";", " ", "\n", "\t", "\x01", "é", "😀", "a",
		        "\u2028", "\\x2d", "1,5", "{", "#", "record"]
		text = lambda: "".join(random.choices(bits, k=random.randint(1, 5)))
		for i in range(500):
		    whole = random.choice([2**64 - 1, random.getrandbits(64), 0])
		    value = random.choice([whole, float("%.9g" % random.uniform(-1e3, 1e3)), 1.5e-12])
		    print(json.dumps(dict(record="reading", time=i // 7 + 1, elapsed=1, index=i % 7,
		        unix_time=1767607201 + i // 7, name=text(), value=value, unit=text(), status="ok",
		        reason=text(), raw=whole, enabled_ns=1, running_ns=1, comm=text(), pid=i)))
	EOF
	hwtally report --format csv saved.jsonl >saved.csv
	report saved.csv
	python3 - <<-'EOF'
		import json
		read = lambda name: [json.loads(line) for line in open(name, encoding="utf-8")]
		added = lambda row: dict(kind="level", start=row["time"] - 1)
		assert [{**row, **added(row)} for row in read("saved.jsonl")] == read("out.jsonl")[1:]
	EOF
}

@test "a spreadsheet's CSV reads the same, and says where it rounded" {
	printf '%s\r\n' $'\xef\xbb\xbfsep=;' 'Record;elapsed;name;value;status;rate' ';;;;;' \
		'reading;0,5;a;1.234,5;ok;1' 'reading;0,5;b;1,23457E+11;ok;1' \
		'reading;0,5;c;1,5E-03;ok;1' >sheet.csv
	report sheet.csv
	assert_readings 'map(.value) == [1234.5, 123457000000, 0.0015]' \
		'map(.status) == ["ok", "estimated", "ok"]'
	printf '%s\n' 'record, Unix Time, name, value, status, cpu' 'reading, 5, a, 1, ok, ' | report -
	assert_readings 'map([.name, .unix_time, .cpu]) == [["a", 5, null]]'
}

@test "a damaged or cut line loses only itself" {
	{ reading a 1 '"new":{"x":["}"]}' && echo '{"record":"reading","name":' && reading b 2; } >a.jsonl
	run --separate-stderr report a.jsonl
	assert_error 1 'a.jsonl:2: '
	assert_readings 'map(.value) == [1, 2]'
	hwtally report --format csv out.jsonl | head -c -12 >cut.csv
	run --separate-stderr report cut.csv
	assert_error 1 'cut.csv:3: .*cut short'
	assert_readings 'map(.value) == [1]'
}

@test "a newer schema, a foreign file and bad options are refused" {
	echo '{"record":"meta","schema":2}' >new.jsonl
	echo hello >hello
	reading a 1 >a.jsonl
	run --separate-stderr report new.jsonl
	assert_error 2 'new.jsonl:1: .*schema 2'
	run --separate-stderr report hello
	assert_error 2 'no known format'
	run --separate-stderr report --by cpus a.jsonl
	assert_error 2 "no label 'cpus'"
	run --separate-stderr hwtally report -o a.jsonl a.jsonl
	assert_error 2 'both read and written'
}

@test "perf's layouts" {
	printf '%s\n' '     0.500000000,S0-D0-C1,2,1,50,msec,task-clock,1500000,100,00,0,003,CPUs utilized' \
		'     1.250000000,S0-D0-C1,2,<not counted>,,cpu/event=1,umask=2/,/a,0,0,00,,' >a
	report a
	assert_readings 'map([.name, .value, .core, .elapsed, .cgroup]) ==
		[["task-clock", 1500000, 1, 0.5, null], ["cpu/event=1,umask=2/", null, 1, 0.75, "/a"]]'
	echo 'a b-1-42::200::::cycles:u::5.00%::9::50.00::::' | report -
	assert_readings '.[0] | [.comm, .tid, .name, .status, .low] == ["a b-1", 42, "cycles:u", "scaled", 190]'
}

@test "the real perf's output" {
	need_program perf
	need_cpu_wide
	local layout mode
	for layout in '-x,' '-x;' '-x ' -j; do
		for mode in -A --per-core --per-socket -r2 '-I 10 --interval-count 1'; do
			# shellcheck disable=SC2086
			limited perf stat "$layout" $mode -a -e cpu-clock,cs -o perf.txt -- sleep 0.02
			report perf.txt
			assert_readings "length == $(grep -c 'cpu-clock\|cs' perf.txt)" \
				'map(.name) | unique == ["cpu-clock", "cs"]'
		done
	done
}

@test "--by adds counts exactly, and takes ratios after the sums" {
	{
		reading instructions 300 '"index":0,"cpu":0' && reading instructions 100 '"index":0,"cpu":1'
		reading cpu-cycles 100 '"index":1,"cpu":0' && reading cpu-cycles 700 '"index":1,"cpu":1'
		reading big 9007199254740993 '"index":2,"cpu":0' && reading big 2 '"index":2,"cpu":1'
	} >a.jsonl
	report --by none -M ipc -M 'twice=2*ipc' -M 'lost=nothing' a.jsonl
	grep -q '"value":9007199254740995,' out.jsonl
	assert_readings 'map(select(.name != "big").value) == [400, 800, 0.5, 1, null]'
	report --where cpu!=0 -e 'inst*' a.jsonl
	assert_readings 'map(.value) == [100]'
}

@test "a metric adds up the kinds of core that perf names" {
	printf '%s,,cpu_%s/,1000000,100.00,,\n' 1000 atom/cycles 3000 core/cycles \
		1000 atom/instructions 7000 core/instructions >hybrid.csv
	report -M ipc hybrid.csv
	assert_readings 'map(select(.name == "ipc") | [.value, .status]) == [[2, "ok"]]'
}

@test "--by adds no levels, no meshes, and no sum to its parts" {
	{
		level busy_mhz 1000 '"source":"msr","cpu":0' && level busy_mhz 3000 '"source":"msr","cpu":1'
		reading arm_cmn/dtc_cycles/ 5 '"pmu":"arm_cmn_0"'
		reading arm_cmn/dtc_cycles/ 6 '"pmu":"arm_cmn_1"'
		reading cs 7 '"region":"r","pid":1' && reading cs 7 '"region":"r","pid":1,"tid":1'
	} >a.jsonl
	report --by none a.jsonl
	assert_readings 'map(.value) == [5, 6, 7, 1000, 3000]'
}

@test "--every lines hosts up by the wall clock, and leaves out totals" {
	stream a 1767607200 1 2 3 4 >a.jsonl
	stream b 1767607202 10 20 30 40 >b.jsonl
	report --every 2s --by none a.jsonl b.jsonl
	assert_readings 'map([.value, .elapsed, .unix_time - 1767607200]) == [[3, 2, 2], [37, 2, 4], [70, 2, 6]]'
	report --total --from 2026-01-05T10:00:02Z --to 1767607204 a.jsonl b.jsonl
	assert_readings 'map([.host, .value]) == [["a", 7], ["b", 30]]'
	run --separate-stderr report --by none a.jsonl b.jsonl
	assert_error 2 'add --every'
}

@test "verdicts are passed on" {
	{ reading a 1 && echo '{"record":"verdict","name":"a","ratio":1.5,"verdict":"higher"}'; } >a.jsonl
	hwtally report --format csv a.jsonl | report -
	assert_equal "$(tail -n 1 out.jsonl)" "$(tail -n 1 a.jsonl)"
}

@test "ranks are combined, and the slowest is named" {
	job 4
	report -M 'half=cs/2' job
	assert_readings 'map(select(.name == "cs") | [.statistic, .value, .rank]) ==
		[["sum", 100, null], ["min", 10, 0], ["mean", 25, null], ["max", 40, 3], ["imbalance", 60, null]]' \
		'map(select(.name == "half").value) == [50, 5, 12.5, 20, 60]' \
		'all(.status == "ok" and (.remark | test("slowest is rank 3 on h3")))'
	assert_match "$(hwtally report job)" 'cs +100 +10 +25 +40 +60.00% +3'
	assert_match "$(hwtally report job)" 'The slowest is rank 3 on h3, .*with 40: 60% above the mean'
	hwtally report --format html -o job.html job
	assert_match "$(<job.html)" 'finding">The slowest is rank 3 on h3, .*<h2>elapsed by rank'
	assert_equal "$(grep '^<tr><td>cs' job.html | sed 's/<[^>]*>/ /g' | xargs)" 'cs 100 10 25 40 60.00% 3'
}

@test "a missing rank makes the sums partial, and a doubled one is left out" {
	job 4
	cp job/1.jsonl job/again.jsonl
	run --separate-stderr report job
	assert_error 1 'rank 1 comes twice'
	assert_readings '.[0].value == 100'
	rm job/again.jsonl job/3.jsonl
	run --separate-stderr report job
	assert_error 1 'rank 3 of 4 is missing'
	assert_readings '.[0].value == 60' 'all(.status == "partial")'
}

@test "there may be more ranks than descriptors" {
	job 100
	(ulimit -n 32 && report job/*)
	assert_readings '.[0].value == 50500'
}
