#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# nanoBench's flags and output, and bad snippets. Page faults give the known answers.

# Variables come from the helpers and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers
load bench

check_default_output() {
	bench -asm 'imul rax, rax' --format jsonl -o out.jsonl
	assert_measured
	assert_equal "$output$stderr" ''
	assert_readings 'map(.name) == ["RDTSC", "Instructions retired", "Core cycles", "Reference cycles"]' \
		'all(.value != null or .reason != null)' \
		'.[2] | .status == "ok" or (.low <= .value and .value <= .high)'

	bench -asm 'imul rax, rax'
	assert_measured
	assert_match "$output" 'Core cycles: '
	assert_equal "$(grep -Evc '^[A-Za-z ]+: -?[0-9]+\.[0-9]{2}$' <<<"$output")" 0
	if has_readings '.[2].status != "ok"'; then
		assert_match "$stderr" 'Core cycles \((estimated|contended)\): '
		assert_match "$stderr" 'Instructions retired.* \(not counted\): '
		refute_match "$output" 'Instructions'
	fi
}

@test "the fixed counters are implied, and standard output has nothing but results" {
	check_default_output
}

@test "an ordinary user gets the same" {
	as_ordinary_user
	check_default_output
	bench "${FAULTS[@]}" -asm "$TOUCH"
	assert_result 'page-faults: 1.00'
}

@test "the status is 3 exactly when a reading is contended" {
	bench -asm 'add rax, rax' --format jsonl -o out.jsonl
	assert_readings "(if any(.status == \"contended\") then 3 else 0 end) == $status"
}

@test "the fixed counters come first, when they are asked for beside events" {
	bench "${FAULTS[@]}" -asm nop -f --format jsonl -o out.jsonl
	assert_measured
	assert_readings 'length == 5' '.[0].name == "RDTSC"' '.[4].name == "page-faults"'
}

@test "a flag takes one dash or two, any unique prefix, and a value after =" {
	local flag
	for flag in -unroll_count=7 --unroll_count=7 --unroll-count=7 -un=7 --unroll=0x7; do
		bench "${FAULTS[@]}" -asm "$TOUCH" "$flag" -no_n
		assert_result 'page-faults: 7.00'
	done
}

@test "every flag of the runs keeps the answer" {
	local flags
	for flags in -avg -median -min -max -b -no_mem -df '-loop 3' '-n_m 3' '-w 0' '-i 2' '-al 7' \
		'-code_offset 4099' '--memory-from-start' '-usr 1 -os 0' \
		'--timeout 30' '--memory 3M' '--assembler as'; do
		# shellcheck disable=SC2086
		bench "${FAULTS[@]}" -asm "$TOUCH" $flags
		assert_result 'page-faults: 1.00'
	done
}

@test "the defaults are 1000 copies and no loop" {
	bench -e page-faults -asm_init "${FRESH_PAGES/0x100000/0x800000}" -asm "$TOUCH" -no_norm -n_m 3
	assert_result 'page-faults: 1000.00'
}

@test "our own options are never prefixes, and take none" {
	bench "${FAULTS[@]}" -asm "$TOUCH" -o 1
	assert_result ''
	assert_equal "$(<./1)" 'page-faults: 1.00'
	bench -epage-faults -asm nop -ofile
	assert_equal "$(<file)" 'page-faults: 0.00'
	bench -asm nop --form csv
	assert_refused 'unknown option --form'
}

@test "a bad command line says what to write" {
	bench
	assert_refused 'give a snippet'
	bench -asm nop -m
	assert_refused '-m is ambiguous' '-median, -min, -max'
	bench -asm nop -unrol_count 5
	assert_refused 'did you mean -unroll_count\?'
	bench -asm add rax, rbx
	assert_refused 'put the code in quotes'
	bench -asm
	assert_refused '-asm needs a value'
	bench -asm nop -loop 1.5
	assert_refused '-loop_count: expected a whole number'
	bench -asm nop -unroll 0
	assert_refused 'unroll'
	bench -asm nop -usr 2
	assert_refused '-usr: expected 0 or 1'
	bench -asm nop --memory lots
	assert_refused '--memory: expected a size'
	bench -asm nop --timeout soon
	assert_refused '--timeout: expected seconds'
	bench -asm nop -cpu 99999
	assert_refused 'CPU 99999'
	bench -code absent.bin
	assert_refused 'absent.bin'
}

@test "--help shows the flags as nanoBench spells them" {
	bench --help
	assert_status 0
	assert_match "$output" $'\n  -asm_one_time_init TEXT'
	assert_match "$output" ' --allow-msr-writes'
}

@test "-range adds the bounds, to an estimate too" {
	bench "${FAULTS[@]}" -asm "$TOUCH" -range
	assert_result 'page-faults: 1.00 [1.00;1.00]'
	bench -asm 'imul rax, rax' -range
	assert_measured
	assert_match "$output" 'Core cycles: [-0-9.]+ \[[-0-9.]+;[-0-9.]+\]'
}

@test "-remove_empty_events drops 0.00, and keeps 10.00" {
	bench "${FAULTS[@]}" -e major-faults -asm "$TOUCH" -no_normalization -remove_empty_events
	assert_result 'page-faults: 10.00'
}

@test "-verbose and -v talk on standard error only" {
	local flag
	for flag in -verbose -v; do
		bench "${FAULTS[@]}" -asm "$TOUCH" "$flag"
		assert_result 'page-faults: 1.00'
		assert_match "$stderr" page-faults
	done
}

@test "metrics, and the other formats" {
	bench "${FAULTS[@]}" -asm "$TOUCH" -M 'twice=2 * page\-faults'
	assert_result $'page-faults: 1.00\ntwice: 2.00'
	bench "${FAULTS[@]}" -asm "$TOUCH" --format csv --name touch
	assert_match "${lines[1]}" ',page-faults,1,.*,touch,'
	bench "${FAULTS[@]}" -asm 'mov [rax], al; add rax, 1024' -unroll 20 --format table -range
	assert_result $'The snippet takes 0.25 page-faults.\n\npage-faults   low  high\n       0.25  0.25  0.25'
}

@test "a missing reading has no line, and fails only with --strict" {
	bench -asm nop -e "$UNSUPPORTED,page-faults"
	assert_result 'page-faults: 0.00'
	assert_match "$stderr" 'not counted'
	bench -asm nop -e "$UNSUPPORTED,page-faults" --strict
	assert_status 2
}

@test "code may be empty text, raw bytes, a pipe or an object file" {
	bench "${FAULTS[@]}" -asm ''
	assert_result 'page-faults: 0.00'
	printf '\x88\x00\x48\x05\x00\x10\x00\x00' >touch.bin
	bench "${FAULTS[@]}" -code touch.bin
	assert_result 'page-faults: 1.00'
	bench "${FAULTS[@]}" -code <(cat touch.bin)
	assert_result 'page-faults: 1.00'
	as -o touch.o <<<".intel_syntax noprefix; $TOUCH"
	as -o init.o <<<".intel_syntax noprefix; $FRESH_PAGES"
	bench -e page-faults -unroll 10 -code_init init.o -code touch.o
	assert_result 'page-faults: 1.00'
}

@test "each piece runs, from text and from a file" {
	local piece
	printf '\x0f\x0b' >ud2.bin
	for piece in '' _init _late_init _one_time_init; do
		bench -e page-faults "-asm$piece" ud2
		assert_refused '[Ii]llegal'
		bench -e page-faults "-code$piece" ud2.bin
		assert_refused '[Ii]llegal'
	done
}

@test "-code_o still means -code_one_time_init" {
	printf '\x0f\x0b' >ud2.bin
	bench -e page-faults -code_o ud2.bin
	assert_refused '[Ii]llegal' 'at byte 0 of the one-time init code: 0f 0b'
}

@test "-v gives the registers' addresses" {
	bench -e page-faults -asm nop -v
	assert_match "$stderr" 'R14 is 0x[0-9a-f]+, in .*RDI is 0x.*RSI is 0x.*RBP is 0x.*RSP is 0x'
}

@test "--memory enlarges the area at R14, and a size beyond the memory is refused" {
	bench -e page-faults -asm 'mov rax, [r14 + 30000000]; mov rax, [r14 - 30000000]' --memory 64M
	assert_result 'page-faults: 0.00'
	bench -asm nop --memory 900T
	assert_refused 'memory'
	bench -asm '1000*|nop|' -unroll_count 2000000000
	assert_refused
}

@test "--assembler and \$AS choose the assembler" {
	printf '#!/bin/sh\necho used >>%s/log\nexec as "$@"\n' "$PWD" >my-as
	chmod +x my-as
	run env AS=./my-as "$HWTALLY" bench -e page-faults -asm nop
	assert_equal "$(<log)" used
	run env AS=absent "$HWTALLY" bench -e page-faults -asm nop --assembler ./my-as
	assert_equal "$(<log)" $'used\nused'
	bench -asm nop --assembler absent-as
	assert_refused 'absent-as'
}

@test "runs at the same time share no files" {
	local n
	for n in 1 2 3 4; do
		TMPDIR=$PWD background "$HWTALLY" bench "${FAULTS[@]}" -asm "$n*|$TOUCH|" -o "out$n"
	done
	for n in 1 2 3 4; do
		finish "${STARTED[n - 1]}"
		assert_equal "$(<"out$n")" "page-faults: $n.00"
	done
	assert_equal "$(echo *)" 'out1 out2 out3 out4'
}

check_bad_snippets() {
	bench -asm 'nop; frobnicate rax'
	assert_refused 'frobnicate rax'
	bench -asm 'jmp nowhere'
	assert_refused 'nowhere'
	bench -asm 'nop; nop; ud2'
	assert_refused '[Ii]llegal' 'at byte 2 of the code: ud2$'
	bench -asm 'wbinvd'
	assert_refused 'privileged'
	bench -asm 'mov rax, [rax]'
	assert_refused 'address'
	bench -asm 'mov eax, 60; xor edi, edi; syscall'
	assert_refused 'exit'
	bench -asm '1: jmp 1b' --timeout 200ms
	assert_refused 'timeout'
}

@test "each bad snippet gives status 2, its cause, and no output" {
	check_bad_snippets
}

@test "and so it does for an ordinary user" {
	as_ordinary_user
	check_bad_snippets
}

@test "a failure leaves the output file as it was" {
	echo old >out
	bench -asm ud2 --format jsonl -o out
	assert_refused
	assert_equal "$(<out)" old
}

@test "what a snippet prints is not taken for a result" {
	bench -e page-faults -asm nop -asm_one_time_init \
		'mov dword ptr [rsi], 0x0a313a41; mov eax, 1; mov edi, 1; mov edx, 4; syscall'
	assert_result 'page-faults: 0.00'
}

@test "the library's example measures each of its arguments" {
	local program=${HWTALLY%/*}/examples/bench_snippet
	[[ -x $program ]] || skip "$program was not built"
	run limited "$program" 'imul rax, rax' nop
	assert_status 0
	assert_match "$output" '^[-0-9.]+ cycles \([a-z]+\): imul rax, rax.[-0-9.]+ cycles \([a-z]+\): nop$'
}

@test "an estimate keeps to an unroll count that was given, even the usual one" {
	printf '%s\n' name,code,unroll_count given,nop,1000 usual,nop, >rows.csv
	run --separate-stderr hwtally bench -v --batch rows.csv
	[[ $stderr == *'a sample is'* ]] || skip "cycles are counted here, and not estimated"
	assert_equal "$(grep 'a sample is' <<<"$stderr" | grep -n 'of 1000 copies' | cut -d: -f1)" 1
}
