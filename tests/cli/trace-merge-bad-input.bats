#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# trace merge: other spellings, damage, and output that must survive.
# shellcheck disable=SC2034,SC2154

load helpers
load trace-merge

BOTH='[["aa",10,0,1],["aa",30,0,3]]'

@test "a file reads the same in every spelling" {
	for text in '10, 1\r\n30, 3\r\n' '10, 1\r30, 3\r' '\xef\xbb\xbf10, 1\n\xef\xbb\xbf30, 3\n' \
		'10;1\n30\t3\n' '"10","1"\n"30, 3"\n' ' +10 ,  1 \n30 3\n' '\n10, 1\n \n,\n30, 3,\n\n' \
		'Run 3 of 2024\n\nTSC, value\n10, 1\nTSC, value\n30, 3\n' '# note\n10, 1\n# 2\n30, 3\n' \
		'\xff\xfe1\x000\0,\x001\0\n\x003\x000\0,\x003\0\n\0'; do
		stat_array Processor0xaa "$text"
		merge
		assert_rows 0 "$BOTH"
		assert_equal "$stderr" ''
	done
}

@test "a last line without its newline is merged, with a warning" {
	merge "$CFADATA/cut_in_value"
	assert_rows 0 '[["aa",10,1,2],["aa",20,0,42949]]'
	assert_match "$stderr" 'data:2: warning: no final newline'
}

@test "a damaged line loses only itself, and a blank one nothing" {
	for name in badline onefield; do
		merge "$CFADATA/$name"
		assert_rows 1 "$BOTH"
		assert_match "$stderr" 'Processor0xaa.data:2: .*1 damaged line'
	done
	merge "$CFADATA/cut_after_comma"
	assert_rows 1 '[["aa",10,0,1]]'
	merge "$CFADATA/blankline"
	assert_rows 0 "$BOTH"
	merge "$CFADATA/lenient"
	assert_rows 1 '[["aa",20,0,2]]'
	assert_match "$stderr" ':1: .*two fields.*:3: .*:4: .*negative.*:5: .*64 bits.*4 damaged'
}

@test "a damaged first line is no header, nor are words after the first point" {
	for text in 'foo, 2\n10, 1\n30, 3\n' '5, x\n10, 1\n30, 3\n' '\0\0\n10, 1\n30, 3\n' \
		'10, 1\nwords\n30, 3\n' '10, 1\n"20","2\n30, 3\n' '10, 1\n20, 2.5\n30, 3\n' \
		'10, 1\n20, 9223372036854775808\n30, 3\n'; do
		stat_array Processor0xaa "$text"
		merge
		assert_rows 1 "$BOTH"
	done
}

@test "a header with the columns in the other order is refused" {
	stat_array Processor0xaa 'value,tsc\n1,10\n'
	merge
	assert_error 2 'put the timestamp first'
}

@test "a line has a limit, however far it passes it" {
	for width in 4097 200000; do
		stat_array Processor0xaa "10, 1\n%$((width - 5))s20, 2\n%4091s30, 3\n"
		merge
		assert_rows 1 "$BOTH"
		assert_match "$stderr" 'data:2: .*limit of 4096 bytes'
	done
}

@test "lines keep their numbers across buffers" {
	rising Processor0xaa 100000 $'\r'
	echo bad >>.cfadata/Processor0xaa.data
	merge --from 100000
	assert_match "$stderr" '^[^:]*: [^:]*data:100001: '
}

@test "reports of damage are capped, with a total" {
	stat_array Processor0xaa '10, 1\n'
	seq 500 >>.cfadata/Processor0xaa.data
	merge
	assert_rows 1 '[["aa",10,0,1]]'
	assert_equal "${#stderr_lines[@]}" 21
	assert_match "${stderr_lines[20]}" '500 damaged lines'
}

@test "other files in the directory are skipped with a note" {
	cp -r "$CFADATA/otherfiles" in
	mkfifo in/Processor0xee.data
	merge in
	assert_rows 0 '[["aa",10,0,1],["ab",40,0,4],["cc",50,0,5]]'
	assert_equal "$(grep -c skipped <<<"$stderr")" 5
}

@test "no input is an error, which an existing output survives" {
	echo old >out.json
	merge -o out.json
	assert_error 2 '\.cfadata'
	mkdir .cfadata
	merge -o out.json
	assert_error 2 'no input in \.cfadata'
	stat_array Processor0xaa ''
	merge -o out.json
	assert_error 2 'no input'
	assert_equal "$(<out.json)" old
}

@test "a file that cannot be read is an error" {
	stat_array Processor0xaa '10, 1\n'
	drop_privileges
	chmod 0 .cfadata/*
	merge
	assert_error 2 'Processor0xaa.data: Permission denied'
}

@test "a large output replaces the old file only when it is whole" {
	rising Processor0xaa 50000
	echo old >out.json
	chmod 640 out.json
	AS=(prlimit --fsize=1000000)
	run hwtally trace merge -o out.json
	assert_status 2
	assert_equal "$(<out.json) $(find . -type f | wc -l)" 'old 2'
	AS=()
	merge -o out.json
	assert_equal "$(jq '.values | length' out.json) $(stat -c %a out.json)" '50000 640'
}

@test "a large output is written in place where the file or its directory is another's" {
	need_root "to own the file"
	rising Processor0xaa 50000
	drop_privileges
	mkdir closed
	install -m 666 /dev/null theirs.json
	install -m 666 /dev/null closed/theirs.json
	for file in theirs.json closed/theirs.json; do
		merge -o $file
		assert_equal "$(jq '.values | length' $file) $(stat -c %u $file)" '50000 0'
	done
}

@test "an output is checked first, and is never an input" {
	merge -o absent/out.json
	assert_error 2 absent/out.json
	stat_array Processor0xaa '10, 1\n'
	merge -o .cfadata/Processor0xaa.data
	assert_error 2 'one of the inputs'
	merge -o /dev/full
	assert_error 2 'No space'
}

@test "a bad option says what is expected" {
	for option in --decode=sum --format=table --from=soon --to=-1 --tsc-hz=0 --tsc-hz=2.5; do
		merge "$option"
		assert_error 2 "${option%=*}: (expected|.*; choose) "
	done
}
