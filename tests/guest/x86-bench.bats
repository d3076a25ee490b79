#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Snippets through rdpmc, on Linux's x86 drivers.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2154

load helpers

# bench ARGUMENT...: leaves the results in out, and the verbose log in log.
bench() {
	hwtally bench -verbose -median -n_measurements 3 -warm_up_count 1 "$@" >out 2>log
}

@test "an ordinary user gets the fixed counters by rdpmc, exactly, on each kind of core" {
	as_ordinary_user
	for cpu in 1 3; do
		# At a fractional rate the model rounds each read, and one count must not show.
		bench -cpu $cpu -unroll_count 1000 -asm 'nop; add rax, 1'
		assert_equal "$(<out)" "$(printf '%s: %.2f\n' RDTSC 4 'Instructions retired' 2 \
			'Core cycles' "$(jq -n "2 * $(model_rate CYCLES $cpu)")" 'Reference cycles' 4)"
		assert_equal "$(grep -c 'in user space' log)" 8
	done
}

@test "a config with more events than counters gives the model's rate for each" {
	# Several of these fit only Intel's first four counters. The snippet has 1000 instructions.
	config='C0.00 INST\nD1.01 A\nD1.02 B\nD1.04 C\nD1.08 D\nD1.10 E\nD1.20 F\n48.01.TakenAlone G
		A3.04.CMSK=4 H\n0E.01.CMSK=1.INV.EDG I\n11.00 J\n12.00 K\n'
	guest_sh 'printf "$1" >config' "$config"
	bench -cpu 3 -config config -e branches -unroll_count 1 -loop_count 10 \
		-asm '990*|nop|; 10*|jmp 1f; 1:|'
	assert_equal "$(awk '{ printf "%s%.0f ", $1, $2 }' out)" \
		'INST:1000 A:466 B:722 C:237 D:264 E:318 F:426 G:329 H:985 I:751 J:18 K:19 branches:10 '
	refute_match "$(<log)" 'by read'
}

@test "APERF and MPERF are read from the MSR device" {
	guest_sh 'printf "msr_E8 APERF\nmsr_E7 MPERF\n" >config'
	bench -cpu 3 -msr_config config -asm nop
	assert_equal "$(<out)" "$(printf 'APERF: %.2f\nMPERF: 2.00' "$(model_rate CYCLES 3)")"
}

@test "the emulator's cmpxchg16b does not put an earlier operand into the flags" {
	bench -e page-faults -unroll_count 1 -asm 'push 2; popf; mov ebx, 0x200000; cmp rsi, rbx
		cmpxchg16b [r14]; pushf; pop rax; test eax, ebx; jz 1f; ud2'
}
