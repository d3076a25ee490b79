#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --batch, and with it the reader of users' tables.

# Variables come from the helpers and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2034,SC2153,SC2154

load helpers
load bench

batch() {
	bench "${FAULTS[@]}" --format jsonl -o out.jsonl --batch "$@"
}

# assert_rows 'NAME=VALUE ...'
assert_rows() {
	assert_equal "$(jq -r 'select(.record == "reading") | "\(.benchmark)=\(.value)"' out.jsonl |
		paste -sd ' ')" "$1"
}

@test "each row gets a named result, for an ordinary user too" {
	as_ordinary_user
	tsv 'name¦init¦code' "one¦¦$TOUCH" "a:b¦$FRESH_PAGES¦2*|$TOUCH|" '¦¦nop' >rows
	bench "${FAULTS[@]}" --batch rows
	assert_result "$(printf '# %s\npage-faults: %s\n\n' one 1.00 'a\x3ab' 2.00 'line 4' 0.00)"
	assert_equal "$stderr" ''
	batch rows
	assert_rows 'one=1 a:b=2 line 4=0'
}

@test "any flag is a column, which holds for its row alone" {
	printf '\x88\x00\x48\x05\x00\x10\x00\x00' >touch.bin
	tsv 'name¦code¦-unroll_count¦no_normalization¦event¦-code' "a¦$TOUCH¦7.0¦yes" "b¦$TOUCH" \
		"c¦$TOUCH¦¦0" "d¦$TOUCH¦¦¦major-faults" 'e¦¦3¦¦¦touch.bin' >rows
	batch rows -no_normalization
	assert_status 0
	assert_rows 'a=7 b=10 c=1 d=0 e=3'
}

@test "the command line may give the code, from a pipe too" {
	tsv 'name¦unroll_count' 'a¦2' 'b¦5' >rows
	batch rows -no_norm -code <(printf '\x88\x00\x48\x05\x00\x10\x00\x00')
	assert_rows 'a=2 b=5'
}

@test "other columns are skipped with one note, and none can allow MSR writes" {
	echo 'msr_8=1 msr_10 A' >msrs
	tsv 'name¦code¦min_cycles¦allow-msr-writes¦msr_config' 'a¦nop¦1' 'b¦nop¦2¦1¦msrs' >rows
	batch rows --dev .
	assert_status 1
	assert_match "${stderr_lines[0]}" 'skipping .*: min_cycles, allow-msr-writes$'
	assert_match "${stderr_lines[1]}" 'rows:3: .*give --allow-msr-writes'
	assert_rows 'a=0 b=null'
}

@test "a column called kernel holds notes, as it did before --kernel" {
	tsv 'name¦kernel¦code' "a¦6.1¦$TOUCH" 'b¦1¦nop' >rows
	batch rows
	assert_error 0 'skipping .*: kernel$'
	assert_rows 'a=1 b=0'
}

@test "four pieces assemble even if descriptors are scarce" {
	need_program prlimit
	AS=(prlimit --nofile=16)
	bench "${FAULTS[@]}" -asm "$TOUCH" -asm_late_init nop -asm_one_time_init nop
	assert_result 'page-faults: 1.00'
}

@test "a bad row loses only itself, and makes the status 1" {
	{
		tsv 'name¦init¦code¦loop_count¦timeout' "first¦¦$TOUCH" 'typo¦¦frob' 'crash¦¦ud2' \
			'hang¦¦1: jmp 1b¦¦0.1' 'cell¦¦nop¦many' 'short¦nop' 'wide¦¦nop¦1¦1¦1'
		printf 'nul\t\tn\0p\n'
		head -c 1100000 /dev/zero | tr '\0' x
		tsv '' "last¦¦$TOUCH"
	} >rows
	batch rows
	assert_status 1
	assert_rows "first=1 $(printf '%s=null ' typo crash hang cell short 'line '{8,9,10})last=1"
	assert_match "$stderr" 'rows:3: typo: .*rows:4: crash: .*rows:5: hang: .*rows:6: cell: loop_count: '
	assert_match "$stderr" 'rows:7: short: .*rows:8: .*6 cells.*rows:9: .*NUL.*rows:10: .*1 MiB'
}

@test "CRLF, CR, a byte-order mark, blank lines, comments and spaces change nothing" {
	local end
	for end in '\n' '\r\n' '\r'; do
		printf '%b' "\xef\xbb\xbf${end}Name \tCode \t$end$end# no\tud2$end a\t$TOUCH  $end\t${end}b\tnop" >rows
		batch rows
		assert_status 0
		assert_rows 'a=1 b=0'
	done
}

@test "commas and semicolons part cells too, and cells may be quoted as in RFC 4180" {
	local s
	for s in ',' ';' $'\t'; do
		printf '%s\r\n' "sep=$s" "\"name\"${s}code" "\"a \"\"$s\"\"\"$s \"$TOUCH\"" "$s" \
			"b$s\"$TOUCH" '' "$TOUCH\"" >rows
		batch rows
		assert_status 0
		assert_rows "a \"$s\"=1 b=2"
	done
}

@test "a stray quote loses only its row" {
	printf '%s\n' name,code 'a,"nop' b,nop "c,\"$TOUCH\"" 'd,"nop' e,nop 'f,add rax, rbx' >rows
	batch rows
	assert_status 1
	assert_rows 'line 2=null b=0 c=1 line 5=null e=0 line 7=null'
	assert_match "$stderr" 'rows:5: a quote is never closed.*rows:7: .*quote each cell'
}

@test "a table that cannot be used is an error" {
	bench --batch absent
	assert_refused 'absent'
	bench --batch .
	assert_refused 'directory'
	bench --batch /dev/null
	assert_refused 'is empty'
	bench --batch /dev/zero
	assert_refused 'NUL'
	tsv 'a¦¦nop' >rows
	bench --batch rows
	assert_refused "rows:1: no column is called 'code'"
	tsv 'code¦Code' >rows
	bench --batch rows
	assert_refused 'two columns'
}

@test "--batch - answers each line before it reads the next, a bad one too" {
	local row answer line
	mkfifo rows answers
	background sh -c 'exec "$@" <rows >answers' - "$HWTALLY" bench "${FAULTS[@]}" --batch -
	exec 7>rows 8<answers
	tsv 'name¦code' >&7
	for row in "a¦$TOUCH" 'b¦ud2' 'c¦nop'; do
		tsv "$row" >&7
		while read -r -t "$PATIENCE" line <&8 && [[ $line ]]; do
			answer+="$line/"
		done
	done
	exec 7>&-
	finish "$PID"
	assert_status 1
	assert_equal "$answer" '# a/page-faults: 1.00/# b/# c/page-faults: 0.00/'
}

@test "a snippet cannot eat the rows on standard input" {
	{
		tsv 'name¦code¦one_time_init' 'a¦nop¦xor eax, eax; xor edi, edi; mov edx, 99999; syscall'
		printf '%9000s\n' ''
		tsv 'b¦nop'
	} >rows
	batch - <rows
	assert_rows 'a=0 b=0'
}

@test "a long batch shows progress on a terminal" {
	need_program script
	tsv 'name¦code¦timeout' 'slow¦1: jmp 1b¦1.1' 'quick¦nop' >rows
	run limited script -qec "$HWTALLY bench -e page-faults --batch rows" /dev/null </dev/null
	assert_match "$output" 'measuring row 2'
}

@test "the example's table is measured, and what the machine lacks is said once" {
	bench --batch "$BATS_TEST_DIRNAME/../../examples/snippets.tsv"
	assert_measured
	assert_equal "$(grep -c '^Core cycles: ' <<<"$output")" 5
	(($(grep -c 'not counted' <<<"$stderr") <= 2))
}

@test "the table of published cycles works as it is" {
	local table=$DATA/instruction-cycles.tsv
	need_data instruction-cycles.tsv
	grep -qw avx2 /proc/cpuinfo && grep -qw fma /proc/cpuinfo || skip "its snippets need AVX2 and FMA"
	bench -e page-faults --batch "$table"
	if grep -qw avx512f /proc/cpuinfo; then
		assert_error 0 'skipping the columns .*zen4$'
	else
		assert_status 1
		assert_match "$stderr" 'skipping the columns .*zen4.*vfma512_lat: .*illegal instruction'
	fi
	assert_equal "$(sed -n 's/^# //p' <<<"$output")" "$(tail -n +2 "$table" | cut -f 1)"
}
