#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What bench does alike on every x86 chip, and Intel's own registers.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers
load regions

PAUSE='.quad 0xF0B513B1C2813F04'
RESUME='.quad 0xE0B513B1C2813F04'

bench() {
	hwtally bench -cpu 1 -median -n_measurements 3 -warm_up_count 1 "$@"
}

@test "instructions are exact in every mode, by rdpmc and by read()" {
	guest_sh 'printf "%s\n" "code,basic_mode,no_mem,loop_count,no_normalization" \
		"nop; nop; nop,1,,7," "nop; nop; nop,,1,7,1" "$1,,1,," "$1,,,," >batch' \
		"nop; $PAUSE; 5*|nop|; $RESUME; nop"
	for way in '1 in user space' '0 by read'; do
		set_user_access "${way%% *}"
		bench -verbose -e instructions -unroll_count 20 --batch batch >out 2>log
		assert_equal "$(sed -n 's/^instructions: //p' out | xargs)" '3.00 420.00 2.00 2.00'
		assert_match "$(<log)" "instructions, ${way#* }"
	done
}

@test "a snippet is exact though its counter wraps" {
	# The counter overflows after 14 million instructions: in some runs, and then in each long one.
	for loops in 1000 7500; do
		assert_equal "$(bench -e rfffe -asm nop -warm_up_count 0 -loop_count $loops \
			-n_measurements $((loops > 1000 ? 1 : 6)))" 'rfffe: 10000000.00'
	done
}

@test "a config's second registers reach the PMU" {
	guest_sh 'printf "%s\n" "2A.01.MSR_RSP0=0x10001 A" "2B.01.MSR_RSP1=0x10002 B" \
		"2A.01.MSR_RSP0=0x10003 C" "CD.01.MSR_3F6H=4 D" "C6.01.MSR_PF=0x11 E" >config'
	bench -config config -unroll_count 1 -loop_count 10 -asm '1000*|nop|' >out
	assert_equal "$(awk '{ printf "%s%.0f ", $1, $2 }' out)" 'A:34 B:35 C:36 D:466 E:472 '
}

@test "top-down shares are the model's" {
	bench -M TopdownL1 -asm nop -loop_count 10 >out
	assert_equal "$(head -n 4 out | xargs)" \
		'retiring: 40.00 bad_speculation: 9.80 frontend_bound: 20.00 backend_bound: 30.20'
}

@test "an MSR config programs a counter, and its register is put back after a crash too" {
	# 0x18d selects the event of the last general counter, 0xc8.
	register() {
		guest_sh 'dd if=/dev/cpu/1/msr bs=8 count=1 iflag=skip_bytes skip=$((0x18d)) 2>/dev/null |
			od -An -tx8'
	}
	before=$(register)
	guest_sh 'echo msr_18D=0x4100C0 msr_C8 INST >config'
	assert_equal "$(bench -msr_config config --allow-msr-writes -asm 'nop; nop')" 'INST: 2.00'
	assert_equal "$(register)" "$before"
	run -2 bench -msr_config config --allow-msr-writes -asm ud2
	assert_equal "$(register)" "$before"
}
