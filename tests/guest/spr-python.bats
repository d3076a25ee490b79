#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The Python package on Linux's x86 drivers. The model's clock is 3 GHz, at 3 cycles an instruction.

load helpers
load python

@test "a block's instructions are those of a known loop plus a constant" {
	as_ordinary_user
	python <<-'END'
		import ctypes, gc, mmap
		import hwtally

		page = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
		page.write(bytes.fromhex("48ffcf 75fb c3"))  # 1: dec rdi; jnz 1b; ret
		loop = ctypes.CFUNCTYPE(None, ctypes.c_ulong)(ctypes.addressof(ctypes.c_char.from_buffer(page)))

		def excess(rounds, all_threads):
		    argument = ctypes.c_ulong(rounds)
		    with hwtally.count("instructions:u", all_threads=all_threads) as counts:
		        loop(argument)
		    assert counts["instructions:u"].status == "ok"
		    return counts["instructions:u"].value - 2 * rounds

		gc.disable()
		for all_threads in False, True:
		    # The interpreter specialises its bytecode during the first calls, and its allocator's
		    # paths differ by some dozens of instructions ever after.
		    excesses = [excess(rounds, all_threads) for rounds in [1] * 10 + [1, 1000, 10_000_000]][-3:]
		    print(excesses)
		    assert 0 < min(excesses) <= max(excesses) < min(excesses) + 300 < 10_000
	END
}

@test "clr_amperf gives each package's and CPU's APERF and MPERF, and cmn_perfstat the clock" {
	python <<-'END'
		import json, os
		from hwtally.compat import clr_amperf, cmn_perfstat

		os.sched_setaffinity(0, {0})
		reader = clr_amperf.amperf_reader()
		assert reader.init
		os.system("hop 3:100000000")
		reader.sample()
		diff = reader.getdiff()
		print(diff)
		assert {key: list(diff[key]) for key in diff if key != "time"} == {
		    "p0": ["c0", "c1"], "p1": ["c2", "c3"]}
		assert [round(count, -7) for count in diff["p1"]["c3"]] == [3e8, 2e8]
		assert round(diff["time"], 1) == 0.1
		ghz = reader.getavgGHz(diff | {"time": 0.1})
		assert {cpu: round(value, 1) for cpu, value in ghz["p1"].items()} == {"c2": 0, "c3": 3}
		assert [round(value, 1) for value in reader.getpkgstats(ghz)["p1"]] == [1.5, 1.5, 0, 3]

		os.system("hop 3:100000000")
		line = json.loads(reader.sample_and_json())
		print(line)
		assert list(line) == ["sample", "p0", "p1"] and round(line["p1"]["c3"]) == 3
		assert round(cmn_perfstat.cpu_frequency(0.01), -8) == 3e9
	END
}

@test "ibmperf counts each process of a program, at the level asked for" {
	python <<-'END'
		import os
		from hwtally.compat import ibmperf

		def retire(count):
		    return os.waitpid(os.posix_spawnp("retire", ["retire", str(count)], os.environ), 0)[0]

		counter = ibmperf.HardwarePerformanceCounter()
		assert counter.max_counters == 8
		assert "instructions" in counter.non_free_metrics and "page-faults" in counter.free_metrics
		counts = {}
		for level in ibmperf.PrivilegeLevel:
		    counter.Start(["instructions"], level)
		    pids = retire(10_000_000), retire(20_000_000)
		    result = counter.Query("retire")
		    print(level, result)
		    assert list(result) == ["instructions"] and set(result["instructions"]) == set(pids)
		    counts[level.name] = [round(result["instructions"][pid], -7) for pid in pids]
		counter.Stop()
		assert counts == {"KERNEL": [0, 0], "USER": [1e7, 2e7], "ANY": [1e7, 2e7]}
	END
}
