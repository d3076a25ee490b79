#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# trace merge: order, decoding, selection and formats.
# shellcheck disable=SC2034,SC2154

load helpers
load trace-merge

@test "cfa is the JSON of Cforall's script, to the byte, and nothing else is printed" {
	for name in basic negative; do
		merge --path "$CFADATA/$name"
		assert_status 0
		assert_equal "$output" "$(<"$CFADATA/$name.json")"
		assert_equal "$stderr" ''
	done
}

@test "the default path is .cfadata, and --out names a file" {
	cp -r "$CFADATA/basic" .cfadata
	merge --out merged.json
	assert_equal "$status$output" 0
	assert_equal "$(<merged.json)" "$(<"$CFADATA/basic.json")"
}

@test "ties go by file name and then by line, in whatever order the paths come" {
	local rows='[["11",100,0,5],["aa",100,0,2],["aa",100,0,1],["bb",100,0,3],["cc",100,0,4]]'
	merge "$CFADATA/ties"
	assert_rows 0 "$rows"
	merge "$CFADATA"/ties/Processor0x{cc,aa}.data "$CFADATA/ties"
	assert_rows 0 "$rows"
	assert_match "$stderr" 'read once'
}

@test "two files may have one id, and a pipe is a stat array" {
	merge "$CFADATA/samehandle" - <<<'15, 7'
	assert_rows 0 '[["aa",10,0,1],["0",15,0,7],["aa",20,0,2]]'
}

@test "a seeded random trace equals a stable sort" {
	mkdir .cfadata
	awk 'BEGIN {
		srand(1)
		for (file = 10; file < 17; file++)
			for (i = 0; i < 12000; i++) {
				time = file % 2 ? i : int(rand() * 12000)
				print time ", " i >(".cfadata/Processor0x" file ".data")
				print time "," file "," i
			}
	}' | sort -s -n -t, -k1,1 >wanted
	hwtally trace merge --format csv | tail -n +2 | cut -d, -f1,3,9 | cmp - wanted
}

@test "disorder at the end of a file that is larger than the buffers is in time for a pipe" {
	mkdir spill
	rising Processor0xaa 600000
	echo '0, 5' >>.cfadata/Processor0xaa.data
	TMPDIR=spill hwtally trace merge --format csv | tail -n +2 | cut -d, -f1 | cmp - <(seq 0 600000)
	assert_equal "$(ls -A spill)" ''
	TMPDIR=absent merge
	assert_error 2 'temporary file in absent' TMPDIR
}

@test "there may be more files than descriptors" {
	for i in {100..199}; do
		echo "$((200 - i)), 1" >"Processor0x$i.data"
	done
	AS=(prlimit --nofile=16)
	merge .
	assert_json '[.values[][1]] == [range(1; 101)]' true
}

@test "number and raw split a value, or leave it whole" {
	stat_array Cluster0xa '1, 2563\n2, -255\n'
	merge --decode number
	assert_json '[.values, ."min-cpu", ."max-cpu"]' '[[["a",1,10,3],["a",2,-1,1]],1,3]'
	merge --decode raw
	assert_json '[.values, ."min-cpu"]' '[[["a",1,2563,0],["a",2,-255,0]],null]'
}

@test "a counter's total adds each file's changes, those before --from too" {
	stat_array Cluster0xa '1, 5\n4, 2\n'
	stat_array Processor0xb '2, -1\n3, 7\n'
	merge --decode counter
	assert_rows 0 '[["a",1,5,5],["b",2,-1,4],["b",3,7,12],["a",4,2,9]]'
	merge --decode counter --from 3
	assert_rows 0 '[["b",3,7,12],["a",4,2,9]]'
	stat_array Processor0xb '2, 9223372036854775807\n'
	merge --decode counter
	assert_error 2 'total at 2 does not fit'
}

@test "the ends of both 64-bit ranges stay exact" {
	stat_array P0x1 '18446744073709551615, -9223372036854775808\n0, 9223372036854775807\n'
	merge --decode raw
	assert_match "$output" '"1", 0, 9223372036854775807, 0.*18446744073709551615, -9223372036854775808,'
}

@test "--from and --to take timestamps, or times since the start, and include both ends" {
	merge "$CFADATA/basic" --from 2000 --to 3000
	assert_json '[.values[][1], ."min-tsc", ."max-tsc"]' '[2000,2500,3000,2000,3000]'
	merge "$CFADATA/basic" --tsc-hz 1kHz --from 1.5s --to 3000ms
	assert_json '[.values[][1]]' '[2500,3000,4000]'
	merge "$CFADATA/basic" --from 9000
	assert_json '[.values, ."min-tsc"]' '[[],null]'
	assert_match "$stderr" 'from 1000 to 5000'
	merge "$CFADATA/basic" --to 1s
	assert_error 2 --tsc-hz
	merge "$CFADATA/basic" --from 3 --to 2
	assert_error 2 'is after'
}

@test "--series takes series, files and ids" {
	merge "$CFADATA/basic" --series Cluster,7f00aa002000
	assert_json '[.values[][1]]' '[2000,2500,4000]'
	merge "$CFADATA/basic" --series 'Proc*1000'
	assert_json '[.values[][1]]' '[1000,3000,5000]'
	merge "$CFADATA/basic" --series Procesor
	assert_error 2 'has Cluster, Processor'
}

@test "csv and jsonl have the same fields, and a name stays text" {
	stat_array '=a,"0xb' '1000, 4294967298\n3500, 1\n'
	merge --format csv --tsc-hz 2000
	assert_equal "${#lines[@]} ${lines[0]}" '3 ticks,time,id,source,pid,tid,comm,series,value,from,to'
	assert_equal "${lines[2]}" $'3500,1.250000000,b,"\'=a,""0xb",,,,"\'=a,""",1,0,1'
	merge --format jsonl --to 1000
	assert_match "${lines[0]}" '^."record":"meta","schema":1,"command":"trace merge",'
	assert_equal "${lines[*]:1}" '{"record":"point","ticks":1000,"id":"b","source":"=a,\"0xb","series":"=a,\"","value":4294967298,"from":1,"to":2}'
}

@test "--append adds rows without a second header" {
	for _ in 1 2; do
		hwtally trace merge "$CFADATA/basic" --format csv -o rows.csv --append
	done
	assert_equal "$(wc -l <rows.csv)" 13
	merge "$CFADATA/basic" -o rows.csv --append
	assert_error 2 'cannot be added to a file.*jsonl'
}

@test "chrome counts microseconds from the start" {
	stat_array Cluster0xa '7000000000000000, 5\n7000002500007500, 2\n'
	merge --format chrome --decode counter --tsc-hz 2.5GHz
	assert_json '[.traceEvents[] | select(.name == "total") | [.ph, .ts, .args.value]]' \
		'[["C",0,5],["C",1000003,2]]'
	merge --format chrome
	assert_json '[.traceEvents[] | select(.ph == "i") | .args.to]' '[5,2]'
	assert_match "$stderr" --tsc-hz
}

@test "chrome cuts a thread's time on a CPU at --from and --to" {
	local start
	need_counting
	hwtally trace record -o run.hwt -- true
	start=$(hwtally trace merge run.hwt --format csv --series switch-in | sed -n '2s/,.*//p')
	merge run.hwt --format chrome --from $((start + 10)) --to $((start + 30))
	assert_json '[.traceEvents[] | select(.ph == "X") | .dur]' '[0.02]'
}

@test "ticks meet a recording's nanoseconds only with --tsc-hz" {
	need_counting
	stat_array Cluster0xa '5000, 1\n'
	hwtally trace record -o run.hwt -- true
	merge run.hwt .cfadata
	assert_error 2 --tsc-hz
	merge run.hwt .cfadata --tsc-hz 2.5e9
	assert_json '.values[0]' '["a",2000,0,1]'
}

@test "the example takes points from the library" {
	run "${EXAMPLES:-${HWTALLY%/*}/examples}/merge_traces" "$CFADATA/samehandle"
	assert_equal "$output" $'10 Processor0xaa Processor 1\n20 Cluster0xaa Cluster 2'
}

@test "trace lists its commands, and each has its own help" {
	run hwtally trace --help
	assert_match "$output" $'\n  merge +Merge'
	run hwtally help trace merge
	assert_match "$output" 'Usage: hwtally trace merge.*--tsc-hz'
	run --separate-stderr hwtally trace marge
	assert_error 2 'did you mean merge'
}
