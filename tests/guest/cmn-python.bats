#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# hwtally.compat.cmn_perfstat on Linux's arm-cmn driver.

load cmn
load python

@test "cmn_perfstat gives one result for each event, in order, and warns of what is missing" {
	traffic="$(add_to_counter 0 0 1234) $(add_to_counter 0 5 56) $(add_cycles 0 7) $(add_cycles 1 9)"
	python <<-END
		import warnings
		from hwtally.compat import cmn_perfstat

		events = ["$(at_node 0x48)", "$(at_node 0x300)", "arm_cmn/dtc_cycles/", "no_such_event",
		          "$(at_node 0)"]
		with warnings.catch_warnings(record=True, action="always") as caught:
		    readings = cmn_perfstat.perf_raw(events, command=["sh", "-c", '$traffic'])
		print(readings, [str(warning.message) for warning in caught])
		assert [reading and reading.value for reading in readings] == [56, None, 7, None, 1234]
		assert len(caught) == 3 and "arm_cmn_1" in str(caught[1].message)
		last = readings[-1]
		assert (last.event, last.raw_value, last.fraction_running) == (events[-1], 1234, 1)
	END
}

@test "cmn_perfstat's counts, rates, chunks and clocks are those of the time asked for" {
	python <<-END
		import os
		from hwtally.compat import cmn_perfstat

		def during(script, function, *args):
		    """Runs the script one second into a measurement."""
		    child = os.posix_spawn("/bin/sh", ["sh", "-c", "sleep 1; " + script], os.environ)
		    result = function(*args)
		    os.waitpid(child, 0)
		    print(result)
		    return result

		cmn_perfstat.o_time = 10
		event, add = "$(at_node 0)", '$(add_to_counter 0 0 5000)'
		assert during(add, cmn_perfstat.perf_stat, [event]) == [5000]
		assert round(during(add, cmn_perfstat.perf_rate, [event], 5)[0], -1) == 1000
		[[rate]] = during(add, cmn_perfstat.perf_rate_per_node, [event])
		assert round(rate, -1) == 500
		chunks = during(add, cmn_perfstat.perf_raw_chunked, [event] * 3, 2, 1)
		assert [reading.value for reading in chunks] == [5000, 0, 0]
		hz = during('$(add_cycles 0 1) $(add_cycles 1 20000000000)', cmn_perfstat.cmn_frequency, 1)
		assert round(hz, -7) == 2e9
	END
}
