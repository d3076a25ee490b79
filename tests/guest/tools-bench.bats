#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Snippets on the PMUv3 driver. QEMU counts instructions exactly, and each takes one cycle.

# Variables come from helpers.bash and `run`.
# shellcheck disable=SC2154

load helpers

PAUSE='.quad 0xF0B513B1C2813F04'
RESUME='.quad 0xE0B513B1C2813F04'

# retires COUNT ARGUMENT...
retires() {
	assert_equal "$(hwtally bench -e instructions -unroll_count 20 -median "${@:2}")" \
		"instructions: $1"
}

exact_in_every_mode() {
	local three='add x2, x2, 1; nop; ldr x3, [x14]'
	retires 3.00 -asm "$three" -asm_init nop -asm_late_init nop
	retires 3.00 -asm "$three" -basic_mode -loop_count 7 -df -alignment_offset 12 -code_offset 4100
	retires 420.00 -asm "$three" -no_mem -loop_count 7 -no_normalization
	retires 2.00 -asm "nop; $PAUSE; 5*|nop|; $RESUME; nop" -no_mem
	retires 2.00 -asm "nop; $PAUSE; 5*|nop|; $RESUME; nop"
}

# says TEXT ARGUMENT...: the verbose log has it.
says() {
	assert_match "$(hwtally bench -verbose "${@:2}" 2>&1)" "$1"
}

@test "instructions are exact by read()" {
	says 'instructions, by read' -e instructions -asm nop
	exact_in_every_mode
}

@test "instructions are exact by mrs, for an ordinary user" {
	guest sysctl -q -w kernel.perf_user_access=1
	as_ordinary_user
	says 'instructions, in user space' -e instructions -asm nop
	exact_in_every_mode
}

@test "a snippet that sleeps falls back to read()" {
	guest sysctl -q -w kernel.perf_user_access=1
	local sleep='mov x2, 50000; stp xzr, x2, [x14]; mov x0, x14; mov x1, 0; mov x8, 101; svc 0'
	says 'using read.. instead' -e instructions -unroll_count 2 -asm "$sleep"
	retires 6.00 -asm "$sleep"
}

@test "the fixed counters come in order" {
	guest sysctl -q -w kernel.perf_user_access=1
	assert_match "$(hwtally bench -median -asm 'nop; nop')" \
		$'^CNTVCT: [0-9.]+\nInstructions retired: 2.00\nCore cycles: 2.00$'
}

@test "more events than counters are all exact, and give a metric" {
	guest sysctl -q -w kernel.perf_user_access=1
	local events
	events=$(printf 'r8,%.0s' {1..15})
	hwtally bench -median -e "${events%,}" -M ipc -asm 'nop; nop' >out
	assert_equal "$(grep -c '^r8: 2.00$' out)" 15
	grep -qx 'ipc: 1.00' out
}

@test "an exclusive event has a round of its own" {
	says 'round of 2.*round of 1' -e r8,r8:e,r8 -asm nop
}

@test "registers are as documented, and may be clobbered" {
	local check='b.ne 2f; orr x2, x2, x16; orr x2, x2, x30; cbnz x2, 2f; cmp x17, 5; b.ne 2f
		.irp r, x14,x0,x1,x29,sp; ldr x3, [\r]; cbnz x3, 2f; .endr; b 1f; 2: udf 0'
	retires 17.00 -asm_init 'mov x17, 5; cmp x17, 5' -asm "$check"
	retires 9.00 -asm 'mov x2, -1; mov sp, x2; msr tpidr_el0, x2; msr fpcr, x2; fmov d8, x2
		mov x16, x2; mov x19, x2; mov x29, x2; mov x30, x2'
}

@test "a crash names its cause" {
	run -2 hwtally bench -asm 'ldr x2, [x3, 16]'
	assert_match "$output" 'bad address, 0x10'
	run -2 hwtally bench -asm 'nop; mrs x2, sctlr_el1'
	assert_match "$output" 'illegal instruction.*at byte 4 of the code: mrs x2, ?sctlr_el1'
}

# The word at X14 counts the copies of all runs, and each register must keep up with it.
@test "kept registers go on from run to run" {
	local count='ldr x3, [x14]; .irp r, x2,x16,x17,x30; cmp \r, x3; b.ne 2f; add \r, \r, 1; .endr
		add x3, x3, 1; str x3, [x14]; str x3, [sp]; b 1f; 2: udf 0'
	retires 17.00 -asm "$count" --keep-registers 1
	run -2 hwtally bench -e instructions -asm "$count"
}

@test "the library's own read in user space agrees with read()" {
	guest sysctl -q -w kernel.perf_user_access=1
	guest user-counter
}
