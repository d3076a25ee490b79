#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Sweeps over a parameter, their table and page, and the examples that use them.

# Variables come from the helpers and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers
load bench

EXAMPLES=$BATS_TEST_DIRNAME/../../examples

@test "each point gets a result with its label, for an ordinary user too" {
	as_ordinary_user
	bench "${FAULTS[@]}" -P n 1 3 -asm "{n}*|$TOUCH|" --name touch
	assert_result "$(printf '# touch n=%s\npage-faults: %s.00\n\n' 1 1 2 2 3 3)"
	bench "${FAULTS[@]}" -L n 1,4 -L op nop,cmc -asm "{n}*|$TOUCH|; {op}" --format jsonl -o out.jsonl
	assert_readings 'map(.parameter) == ["n=1,op=nop", "n=4,op=nop", "n=1,op=cmc", "n=4,op=cmc"]' \
		'map(.value) == [1, 4, 1, 4]' 'all(.benchmark == "snippet")'
}

@test "a parameter may stand for a number, a size or a file, and a pipe is read once" {
	bench "${FAULTS[@]}" -P u 2 8 -D x2 -unroll '{u}' -no_norm --format jsonl -o out.jsonl \
		-code <(printf '\x88\x00\x48\x05\x00\x10\x00\x00')
	assert_readings 'map(.value) == [2, 4, 8]'
	printf '\x90' >a.bin
	printf '\x8a\x86\x00\x00\x40\x00' >b.bin # mov al, [rsi + 4 MiB] leaves its area
	bench -e page-faults -L f a,b -code '{f}.bin' --format jsonl -o out.jsonl
	assert_readings 'map(.benchmark) == ["a.bin", "b.bin"]'
	bench -e page-faults -L size 2M,16M --memory '{size}' -asm 'mov al, [r14 + 0x400000]'
	assert_error 1 'size=2M: .*bad address' 'at byte 0'
	assert_match "$output" $'size=16M\npage-faults: 0.00'
}

@test "a batch is swept row by row, and a row without the parameter is measured once" {
	tsv 'name¦code¦unroll_count' "a¦$TOUCH¦{n}" "b¦$TOUCH" 'c¦ud2¦{n}' >rows
	bench "${FAULTS[@]}" -no_norm -L n 2,5 --batch rows --format jsonl -o out.jsonl
	assert_status 1
	assert_match "$stderr" 'rows:4: c: n=2: .*illegal'
	assert_readings 'map([.benchmark, .parameter, .value]) ==
		[["a", "n=2", 2], ["a", "n=5", 5], ["b", null, 10], ["c", "n=2", null], ["c", "n=5", null]]'
}

@test "a parameter that is unused or unknown is refused" {
	bench -P n 1 3 -asm nop
	assert_refused "nothing uses the parameter 'n'"
	bench -asm nop -unroll '{n}'
	assert_refused "no parameter gives '\{n\}' a value"
	bench -L n many -asm nop -unroll '{n}'
	assert_refused "expected a whole number, not 'many'"
	tsv code nop >rows
	bench -e page-faults -P n 1 3 --batch rows
	assert_error 2 "nothing uses the parameter 'n'"
}

@test "the table opens with its finding, and has one row for each snippet and each note once" {
	tsv 'name¦code' "one¦$TOUCH" 'bad¦ud2' "two¦2*|$TOUCH|" >rows
	bench "${FAULTS[@]}" -e "$UNSUPPORTED" --batch rows --format table
	assert_status 1
	assert_equal "$(head -n 7 <<<"$output")" "$(
		cat <<-'END'
			2 snippets take from 1.00 page-faults for 'one' to 2.00 for 'two'.
			1 more has no such result.

			benchmark  page-faults
			one               1.00  [1]
			bad                  -  no result [2]
			two               2.00  [1]
		END
	)"
	assert_match "${lines[6]}" '^\[1\] .*\(unsupported\): '
	assert_match "$output" '\[2\] error .*illegal'
}

@test "saved results make the same table" {
	bench "${FAULTS[@]}" -P n 1 3 -asm "{n}*|$TOUCH|" --format jsonl -o out.jsonl
	bench "${FAULTS[@]}" -P n 1 3 -asm "{n}*|$TOUCH|" --format table
	assert_equal "${#lines[@]}" 5
	assert_equal "$(hwtally report out.jsonl)" "$output"
}

@test "a signal ends a batch, and the table has the rows so far" {
	fifos rows
	background "$HWTALLY" bench "${FAULTS[@]}" --batch rows --format table >table.txt 2>errors.txt
	exec 5>rows
	tsv 'name¦code' "one¦$TOUCH" 'bad¦ud2' >&5
	eventually grep -q illegal errors.txt
	eventually in_state "$PID" S
	kill -INT "$PID"
	finish "$PID"
	exec 5>&-
	assert_equal "$status $(grep -c '^hwtally: ' errors.txt)" '130 1'
	assert_match "$(<table.txt)" $'\none +1.00\n'
}

@test "sizes are written as they were typed, in the table and on the axis" {
	bench "${FAULTS[@]}" -P size 4K 4M -D x4 --name 'at{size}' -asm "$TOUCH" --format jsonl -o out.jsonl
	assert_equal "$(hwtally report out.jsonl | grep -o 'size=[0-9KM]*' | xargs)" \
		'size=4K size=16K size=64K size=256K size=1M size=4M'
	assert_equal "$(hwtally report --format html out.jsonl | sed -n 's/.*"tick middle.*>\(.*\)<.*/\1/p' |
		sed -n '1p; $p' | xargs)" '4K 4M'
}

@test "each event of any row has a column, and many events of one snippet get a line each" {
	tsv 'name¦code¦event' 'a¦nop¦page-faults' 'b¦nop¦major-faults' >rows
	bench --batch rows --format table
	assert_equal "$(tail -n 3 <<<"$output" | xargs)" \
		'benchmark page-faults major-faults a 0.00 - b - 0.00'
	bench -asm nop -e "$(printf 'page-faults,%.0s' {1..12})major-faults" --format table -range
	assert_equal "${#lines[@]}" 13
	assert_match "${lines[12]}" 'major-faults +\[0.00; 0.00\]'
}

@test "a wide table is cut into bands, each with the marks of its own values" {
	local time fields='"record":"reading","elapsed":1,"unit":"","kind":"ratio","value":1'

	{
		echo '{"record":"meta","schema":1,"command":"bench"}'
		for time in 1 2; do
			printf '{'"$fields"',"time":'$time',"benchmark":"b'$time'",%s}\n' \
				'"index":0,"name":"timed","status":"estimated","reason":"why"' \
				'"index":'{1,2,3,4}',"status":"ok","name":"an_event_with_a_long_name"'
		done
	} >in.jsonl
	run -0 hwtally report in.jsonl
	assert_equal "$(grep -c '^b1 ' <<<"$output") $(grep -c '^b1 .*estimated \[1\]$' <<<"$output")" '3 1'
}

@test "the page has a curve, from saved results too" {
	bench "${FAULTS[@]}" -P n 1 3 -asm "{n}*|$TOUCH|" --format html -o page.html
	assert_status 0
	assert_match "$(<page.html)" 'page-faults[^<]* by n<'
	bench "${FAULTS[@]}" -P n 1 3 -asm "{n}*|$TOUCH|" --format csv -o out.csv
	hwtally report out.csv --format html -o saved.html
	assert_match "$(<saved.html)" 'finding">3 snippets take from 1.00 .* to 3.00 at n=3.*page-faults[^<]* by n<'
	refute_match "$(<saved.html)" 'n=2, median'
}

# A breakpoint sees what no timing can prove: that the chase visits a line once in each lap.
@test "the example of a cache-latency curve chases one ring of each size" {
	local chase='mov rax, [rax]; cmp rax, r14; jne 1f; mov [r14 + 8], al; 1:'

	run --separate-stderr limited "$EXAMPLES/cache_latency.sh" -e page-faults -v --format jsonl -o out.jsonl
	assert_status 0
	assert_readings 'map(.parameter) == [range(12; 29) | "size=\(pow(2; .))"]' 'all(.value == 0)'

	[[ $stderr =~ R14\ is\ (0x[0-9a-f]+) ]]
	sed 's/4K 256M/4K 2M/' "$EXAMPLES/cache_latency.sh" >small.sh
	run limited bash small.sh -e "mem:$((BASH_REMATCH[1] + 8))/1:w" -asm "$chase" -unroll 64 \
		-loop 512 -no_norm -n_m 1 -w 0 --format jsonl -o out.jsonl
	has_readings 'all(.value != null)' || skip "breakpoints cannot be counted here"
	assert_readings 'map(.value) == [512, 256, 128, 64, 32, 16, 8, 4, 2, 1]'
}

@test "the example of a latency and throughput table has a row for each" {
	grep -qw avx /proc/cpuinfo || skip "its snippets need AVX"
	run --separate-stderr limited "$EXAMPLES/latency_throughput.sh" --timeout 1
	assert_measured
	assert_match "$output" $'^10 snippets take .*\nbenchmark +parameter .*Core cycles'
	assert_equal "$(grep -Ec '^(latency|throughput) +op=v[a-z]+ +-?[0-9]' <<<"$output")" 10
}
