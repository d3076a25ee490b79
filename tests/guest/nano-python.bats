#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally.compat.kernelNanoBench on Linux's x86 drivers, without and with the module.

load helpers
load python

# The module's own tests expect to load it themselves.
teardown() {
	guest_sh 'rmmod hwtally_bench || true; dmesg -c' >/dev/null
	common_teardown
}

@test "kernelNanoBench counts in user mode, and in the kernel once the module is loaded" {
	python <<-'END'
		import os
		from hwtally.compat.kernelNanoBench import *

		def check(code):
		    resetNanoBench()
		    setNanoBenchParameters(config="C0.00 INST\nC4.00 BRANCHES", fixedCounters=True,
		                           nMeasurements=3, warmUpCount=1, unrollCount=10, codeOffset=64)
		    result = runNanoBench(code + "; jmp 1f", cpu=1)
		    print(result)
		    assert list(result.items()) == [
		        ("RDTSC", 4), ("Instructions retired", 2), ("Core cycles", 6),
		        ("Reference cycles", 4), ("INST", 2), ("BRANCHES", 1)]
		    setNanoBenchParameters(fixedCounters=False, noNormalization=True, noMem=True)
		    paused = f"{PFC_STOP_ASM}; nop; nop; {PFC_START_ASM}"
		    at_r14 = f"mov rbx, {getAddress('R14')}; cmp rbx, r14; je 1f; ud2"
		    assert runNanoBench(f"{code}; {paused}", init=at_r14, cpu=1)["INST"] == 10
		    runNanoBench(oneTimeInit="add dword ptr [r14], 3", cpu=1)
		    os.waitpid(os.fork() or os._exit(0), 0)
		    setNanoBenchParameters(noMem=False)
		    assert runNanoBench("mov ecx, [r14]; 2: loop 2b", cpu=1)["INST"] == 40

		check("nop")
		os.system("insmod /programs/hwtally_bench.ko")
		check("mov rax, cr3")
	END
}
