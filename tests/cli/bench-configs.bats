#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Configs and MSR configs. Files replace the devices, and no case opens a real one.

# Variables come from the helpers and `run`; single quotes are for jq and inner shells.
# shellcheck disable=SC2016,SC2153,SC2154

load helpers
load bench

# Makes a device for one CPU, a copy of it in ./before, and sets MSR to the flags that use it.
mock_device() {
	need_cpus 1
	DEVICE=dev/cpu/${CPUS[0]}/${1:-msr}
	mkdir -p "${DEVICE%/*}"
	printf '%s' {a..z}2345678 >"$DEVICE"
	cp "$DEVICE" before
	MSR=(--dev dev -cpu "${CPUS[0]}" -msr_config msrs)
}

is_restored() {
	cmp -s before "$DEVICE"
}

is_written() {
	! is_restored
}

# plan MACHINE LINE...: "name config config1 status" of each event of the config.
plan() {
	tar -xf "$BATS_TEST_DIRNAME/../data/machines/$1.tar.gz"
	printf '%s\n' "${@:2}" >config
	hwtally bench --sysfs "$1/sys" -config config --dry-run --format jsonl |
		jq -r 'select(.record == "plan") | [.name, .config, .config1, .status] |
			map(values) | join(" ")'
}

@test "--dry-run shows how a config is encoded, on Intel and with AMD's 12 bits of EvtSel" {
	run plan intel-spr-2s 'A3.04.CMSK=4 STALLS' 'CD.01.MSR_3F6H=4.TakenAlone LOADS'
	assert_equal "$output" $'STALLS 0x40004a3 0x0\nLOADS 0x1cd 0x4'
	run plan amd-zen4 '28F.03.INV.EDG OP_CACHE'
	assert_equal "$output" 'OP_CACHE 0x20084038f 0x0'
}

@test "configs and a batch of snippets read the same in UTF-16" {
	local order
	for order in LE BE; do
		printf '\xef\xbb\xbf%s\r\n' 'C0.00 DÉJÀ' | iconv -f UTF-8 -t "UTF-16$order" >config
		run hwtally bench -config config --dry-run --format jsonl
		assert_equal "$(jq -r 'select(.record == "plan") | .name' <<<"$output")" 'DÉJÀ'

		printf '\xef\xbb\xbf%s\r\n' 'msr_8 RÉG' | iconv -f UTF-8 -t "UTF-16$order" >msrs
		printf '\xef\xbb\xbfname,code\r\né,nop\r\n' | iconv -f UTF-8 -t "UTF-16$order" >table
		mock_device
		run hwtally bench "${MSR[@]}" --batch table --format jsonl
		assert_equal "$(jq -r 'select(.record == "reading") | "\(.benchmark) \(.name) \(.status)"' \
			<<<"$output")" 'é RÉG ok'
	done
}

@test "a line that does not fit the PMU's format is not counted" {
	run plan intel-spr-2s '28F.03 AMD' '3C.00.AnyT ANY'
	assert_equal "$output" $'AMD unsupported\nANY unsupported'
	run plan amd-zen4 'B7.01.MSR_RSP0=1 INTEL'
	assert_equal "$output" 'INTEL unsupported'
}

@test "a config's events are named in order, whatever its line ends" {
	printf '\xef\xbb\xbfC0.00 INST  \r\n\r\n# comment\r\nC4.00\r\n3C.00 Two words' >config
	bench -asm nop -config config --format jsonl -o out.jsonl
	assert_status 0
	assert_readings 'map(.name) == ["INST", "C4.00", "Two words"]' 'all(.value != null or .reason != null)'
}

@test "an unknown suffix is an error with its line" {
	printf '%s\n' 'C0.00 INST' '' 'C0.00.CMASK=1 X' >config
	bench -asm nop -config config
	assert_refused "config:3: unknown suffix 'CMASK'" CMSK
	bench -asm nop -msr_config config --dev .
	assert_refused 'config:1: expected a register'
	bench -asm nop -config absent
	assert_refused absent
	printf 'C0.00 A\n\0\nC4.00 B\n' >config
	bench -asm nop -config config
	assert_refused 'is binary'
}

@test "a register is read around the snippet, by an ordinary user from msr_safe" {
	mock_device msr_safe
	as_ordinary_user
	echo 'msr_10h COUNTER' >msrs
	# The init maps the file, whose name it finds at R14, and each copy adds 3 to the register.
	ln "$DEVICE" d
	bench "${MSR[@]}" -asm 'add qword ptr [rax + 0x10], 3' -asm_init \
		'mov byte ptr [r14], 0x64; mov eax, 2; mov rdi, r14; mov esi, 2; syscall; mov r8, rax
		mov eax, 9; xor edi, edi; mov esi, 4096; mov edx, 3; mov r10d, 1; xor r9d, r9d; syscall'
	assert_result 'COUNTER: 3.00'
}

@test "a register or device that is absent gives no number" {
	mock_device
	printf '%s\n' 'msr_10 HERE' 'msr_1000 ABSENT' >msrs
	bench "${MSR[@]}" -asm nop
	assert_result 'HERE: 0.00'
	assert_match "$stderr" 'ABSENT \(not counted\): cannot read MSR 0x1000'
	rm "$DEVICE"
	bench "${MSR[@]}" -asm nop
	assert_result ''
	assert_match "$stderr" 'HERE, ABSENT \(not counted\): .*modprobe msr'
}

@test "a device that the user may not open is denied" {
	mock_device
	echo 'msr_10 A' >msrs
	as_ordinary_user
	chmod 0 "$DEVICE"
	bench "${MSR[@]}" -asm nop --format jsonl -o out.jsonl
	assert_readings 'map(.status) == ["denied"]'
}

@test "writes need --allow-msr-writes, and are put back after a result, a crash and a timeout" {
	mock_device
	echo 'msr_8=0x1234.msr_20=1 msr_10 A' >msrs
	bench "${MSR[@]}" -asm nop
	assert_refused '--allow-msr-writes'
	is_restored
	bench "${MSR[@]}" -asm nop --allow-msr-writes
	assert_result 'A: 0.00'
	is_restored
	bench "${MSR[@]}" -asm ud2 --allow-msr-writes
	assert_refused
	is_restored
	bench "${MSR[@]}" -asm '1: jmp 1b' --timeout 0.2 --allow-msr-writes
	assert_refused
	is_restored
}

@test "writes are put back after Ctrl-C, and after any other signal" {
	local signal
	mock_device
	echo 'msr_8=0x1234 msr_10 A' >msrs
	for signal in INT TERM KILL; do
		background "$HWTALLY" bench "${MSR[@]}" -asm '1: jmp 1b' --timeout 60 --allow-msr-writes
		eventually is_written
		kill "-$signal" "$PID"
		finish "$PID"
		assert_status $((128 + $(kill -l "$signal")))
		eventually is_restored
	done
}
