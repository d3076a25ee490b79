# SPDX-License-Identifier: MIT
# What the tests of `bench` share. Their snippets are for x86-64; the guest tests arm64.

# shellcheck disable=SC2034,SC2154

# Each copy of TOUCH faults once, in the 256 fresh pages that FRESH_PAGES leaves at RAX.
FRESH_PAGES='mov eax, 9; xor edi, edi; mov esi, 0x100000; mov edx, 3; mov r10d, 0x22; mov r8, -1
xor r9d, r9d; syscall; mov rdi, rax; mov eax, 28; mov edx, 15; syscall; mov rax, rdi'
FRESH_PAGES=${FRESH_PAGES//$'\n'/; }
TOUCH='mov [rax], al; add rax, 4096'
FAULTS=(-e page-faults -asm_init "$FRESH_PAGES" -unroll_count 10)

setup() {
	common_setup
	[[ $(uname -m) == x86_64 ]] || skip "the snippets are for x86-64"
	need_program as
	is_root || (($(paranoid_level) <= 2)) || skip "perf_event_paranoid is above 2"
}

# The words before a command are in the array AS, which bash does not export as the assembler.
bench() {
	run --separate-stderr hwtally bench "$@"
}

# A busy machine may give no verdict.
assert_measured() {
	((status == 0 || status == 3)) || fail "expected status 0 or 3, got $status" "$stderr"
}

assert_result() {
	assert_status 0 && assert_equal "$output" "$1"
}

# assert_refused [REGEX]...
assert_refused() {
	assert_error 2 "$@" && assert_equal "$output" ''
}

# tsv ROW...: writes the rows, in which ¦ means a tab.
tsv() {
	printf '%s\n' "${@//¦/$'\t'}"
}
