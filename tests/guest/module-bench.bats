#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Snippets in ring 0. The first case loads the module, and the last locks the kernel down.

# Variables come from helpers.bash and `run`; single quotes are for jq and the guest's shell.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers
load python

SHORT=(-median -n_measurements 3 -warm_up_count 1 -unroll_count 10)

# Every case must leave the kernel's log empty.
teardown() {
	local log

	AS=()
	log=$(guest dmesg -c)
	common_teardown
	assert_equal "$log" ''
}

bench() {
	hwtally bench --kernel "${SHORT[@]}" "$@"
}

# with_limit MILLISECONDS PROGRAM [ARGUMENT...]: a long endless loop is slow to emulate.
with_limit() {
	guest_sh 'limit=/sys/module/hwtally_bench/parameters/longest_ms
		trap "echo 400 >$limit" EXIT
		echo $1 >$limit; shift; "$@"' "$@"
}

@test "hwtally does not load the module, and says how to" {
	run --separate-stderr bench -asm nop
	assert_error 2 'not loaded.*modprobe hwtally_bench'
	guest_sh 'insmod /programs/hwtally_bench.ko; dmesg -c >/dev/null'
}

@test "wbinvd and a read of CR3 are exactly 2 instructions, on each kind of core" {
	for cpu in 0 3; do
		run -0 hwtally bench --kernel -cpu $cpu -asm 'wbinvd; mov rax, cr3'
		assert_equal "$output" "$(printf '%s: %.2f\n' RDTSC 4 'Instructions retired' 2 \
			'Core cycles' "$(jq -n "2 * $(model_rate CYCLES $cpu)")" 'Reference cycles' 4)"
	done
}

@test "each mode counts as it does in user mode, and a batch goes on after a fault" {
	pause='.quad 0xF0B513B1C2813F04' resume='.quad 0xE0B513B1C2813F04'
	guest_sh 'printf "%s\n" "$@" >batch' \
		name,code,init,one_time_init,loop_count,basic_mode,no_mem,df,code_offset \
		'loop,nop,,,7,,,,' 'fault,ud2,,,,,,,' 'basic,2*|nop|,,,,1,,1,4096' \
		"paused,nop; $pause; 5*|nop|; $resume,,,,,1,," \
		'once,"mov ecx, [r14]; 2: loop 2b",,"add dword ptr [r14], 3",,,,,'
	for mode in --kernel ''; do
		run -1 --separate-stderr hwtally bench $mode "${SHORT[@]}" -e instructions --batch batch \
			--format jsonl
		jq -c 'select(.value) | [.benchmark, .value]' <<<"$output" >"values$mode"
	done
	assert_equal "$(paste -s values--kernel)" $'["loop",1]\t["basic",2]\t["paused",1]\t["once",4]'
	cmp values values--kernel
}

@test "a sweep keeps registers in an enlarged area, and a row can choose ring 0" {
	guest_sh 'printf "%s\n" name,--kernel,code "a,1,{n}*|invlpg [r14 + 0x3ffff8]|" b,0,wbinvd >batch'
	run -1 --separate-stderr hwtally bench "${SHORT[@]}" -e instructions --batch batch -L n 1,3 \
		--memory 4M --memory-from-start --keep-registers 1 -code_offset 100 --format jsonl
	assert_equal "$(jq -cs 'map(select(.record == "reading").value)' <<<"$output")" '[1,3,null]'
	assert_match "$stderr" 'b: .*privileged'
}

@test "a config takes several rounds, and MSRs are read inline, without their driver" {
	guest_sh 'printf "D1.%s\n" "01 A" "02 B" "04 C" "08 D" "10 E" "20 F" "40.TakenAlone G" >config
		printf "msr_E8 APERF\nmsr_E7 MPERF\n" >msrs'
	run -0 bench -cpu 1 -config config -msr_config msrs --dev /absent -no_mem -asm '1000*|nop|'
	assert_equal "$(awk '{ printf "%s%.0f ", $1, $2 }' <<<"$output")" \
		'A:466 B:722 C:237 D:264 E:318 F:426 G:642 APERF:3000 MPERF:2000 '
}

@test "an MSR config's writes are seen in ring 0, and put back" {
	# The snippet adds to SYSENTER_ESP what the config has written to SYSENTER_EIP.
	guest_sh 'echo "msr_176=7.msr_175=0 msr_175 SUM" >msrs'
	old() { guest_sh 'dd if=/dev/cpu/1/msr bs=8 count=1 skip=$((0x175)) iflag=skip_bytes | od'; }
	before=$(old)
	run -0 bench -cpu 1 -msr_config msrs --allow-msr-writes \
		-asm 'mov ecx, 0x176; rdmsr; mov ebx, eax; dec ecx; rdmsr; add eax, ebx; wrmsr'
	assert_equal "$output" 'SUM: 7.00'
	assert_equal "$(old)" "$before"
	guest dmesg -c >/dev/null # The msr driver warns of each write.
}

@test "what ring 0 cannot read is read around the run, or says why it is missing" {
	# The guest's clock also runs while another CPU does, which can only add to a time.
	hwtally bench --kernel -min -n_measurements 30 -unroll_count 20 --format jsonl \
		-e task-clock,mem:0x2000000000:w -asm '1000*|nop|' >out.jsonl
	assert_readings ".[0] | $(near 1000 5) and (.reason | test(\"around\"))" \
		'.[1] | .status == "unsupported" and (.reason | test("breakpoint"))'
	bench -e task-clock -asm '.quad 0xF0B513B1C2813F04' --format jsonl >out.jsonl
	assert_readings '.[0] | .value == null and (.reason | test("paused"))'
}

@test "each kind of bad snippet gives status 2, its cause and its statement" {
	while IFS='|' read -r code cause; do
		run --separate-stderr bench -asm "$code"
		assert_error 2 "$cause"
		assert_equal "${stderr#*of the code: }" "${code##*; }"
	done <<-'END'
		nop; ud2|illegal instruction
		mov [rax+8],rax|bad address, 0x8
		div rcx|division by zero
		mov ax, 0x1234; mov ds,ax|general protection fault
		xor esp, esp; push rax|bad address, 0xfffffffffffffff8
	END
}

@test "a snippet may load other descriptor tables, if it does not fault" {
	run -0 bench -e instructions -asm 'lgdt [r14]; lidt [r14]'
	assert_equal "$output" 'instructions: 2.00'
}

@test "an endless loop ends at the module's limit, even without a timeout" {
	run --separate-stderr with_limit 5 hwtally bench --kernel --timeout 0 -asm 'cli; jmp .'
	assert_error 2 'timed out after 0.005 s in ring 0'
	run --separate-stderr bench -asm hlt
	assert_error 2 'timed out after 0.4 s in ring 0'
}

@test "seeded bad snippets leave the guest running" {
	run -0 with_limit 2 bad-snippets "${SEED:-1}" "${BAD_SNIPPETS:-30}"
	assert_equal "$output" "survived ${BAD_SNIPPETS:-30}"
}

@test "stat counts exactly beside a running benchmark, on its CPU, and so does the benchmark" {
	count_sh 'taskset 2 hwtally bench --kernel -e instructions -median -n_measurements 1500 \
			-loop_count 10 -asm wbinvd >bench &
		until grep -q hwtally_bench /proc/[0-9]*/maps 2>/dev/null; do sleep 0.001; done
		taskset 2 hwtally stat --format jsonl --log-fd 1 -e instructions:u -- retire 10000000
		kill -0 $! && wait $!'
	assert_readings '.[0] | .value == 10000000 and .status == "ok"'
	assert_equal "$(guest cat bench)" 'instructions: 1.00'
}

@test "the device checks its arguments, keeps files apart, and restores the registers" {
	guest bench-device
}

@test "an area that cannot be contiguous says so" {
	last_word=(-e instructions --memory 8M -asm 'mov [r14 + 0x3ffff8], rax')
	run -0 bench "${last_word[@]}"
	assert_equal "$output" 'instructions: 1.00'
	run -0 --separate-stderr guest fragmented hwtally bench --kernel "${last_word[@]}"
	assert_equal "$output" 'instructions: 1.00'
	assert_match "$stderr" 'not physically contiguous'
	run -0 guest fragmented hwtally bench --kernel "${last_word[@]}" --format jsonl
	assert_match "$output" memory_not_contiguous
}

@test "Python's bench() and kernelNanoBench reach ring 0" {
	python <<-END
		import hwtally
		from hwtally.compat import kernelNanoBench as nano

		code = "wbinvd; mov rax, cr3"
		assert hwtally.bench(code, ring_0=True)["Instructions retired"].value == 2
		nano.setNanoBenchParameters(config="C0.00 INST", msrConfig="msr_E7 MPERF", unrollCount=10)
		nano.setR14Size(8 << 20)
		check = f"mov rax, {nano.getAddress('R14')}; invlpg [rax]; mov [rax + 0x7ffff8], rax"
		assert nano.runNanoBench(code, init=check) == {"INST": 2, "MPERF": 4}
	END
}

@test "only root may use the device, and not even an open mode changes that" {
	assert_equal "$(guest stat -c '%a %U' /dev/hwtally_bench)" '600 root'
	guest chmod 666 /dev/hwtally_bench
	as_ordinary_user
	run --separate-stderr bench -asm nop
	assert_error 2 'CAP_SYS_MODULE.*run as root'
}

@test "a single CPU is refused, since none could end a loop" {
	guest_sh 'for cpu in 1 2 3; do echo 0 >/sys/devices/system/cpu/cpu$cpu/online; done'
	run --separate-stderr bench -asm nop
	guest_sh 'for cpu in 1 2 3; do echo 1 >/sys/devices/system/cpu/cpu$cpu/online; done; dmesg -c'
	assert_error 2 'second CPU'
}

@test "a kernel that is locked down refuses, and the module unloads" {
	guest_sh 'mount -t securityfs none /sys/kernel/security
		echo integrity >/sys/kernel/security/lockdown'
	run --separate-stderr bench -asm nop
	assert_error 2 'locked down'
	guest_sh 'dmesg -c >/dev/null; rmmod hwtally_bench'
}
