# SPDX-License-Identifier: MIT
"""hwtally.compat on any machine. The guests have the tests that need its hardware."""

import json
import os
import platform
import shutil
import subprocess
from functools import partial

import pytest

import hwtally
from hwtally.compat import clr_amperf, cmn_perfstat, ibmperf
from hwtally.compat import kernelNanoBench as nano

x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the snippets are for x86-64")


@pytest.fixture
def count_stores(monkeypatch):
    """Makes runNanoBench() count the stores to R14's address, for which no PMU is needed."""
    def count_stores():
        event = f"mem:{nano.getAddress('R14')}/8:w:u"
        monkeypatch.setattr(hwtally, "bench", partial(bench, events=event))
        return lambda *args, **kwargs: nano.runNanoBench(*args, **kwargs)[event]

    bench = hwtally.bench
    monkeypatch.setattr(nano, "_memory", dict(nano._memory))
    nano.setNanoBenchParameters(unrollCount=10, nMeasurements=2, warmUpCount=0)
    yield count_stores
    nano.resetNanoBench()


@x86
def test_nanobench_keeps_its_parameters_until_a_reset(count_stores):
    stores = count_stores()
    assert stores("mov [r14], rax; jmp 1f; mov [r14], rax") == 1
    nano.setNanoBenchParameters(noNormalization=True, aggregateFunction="med", codeOffset=64)
    assert stores("2*|mov [r14], rax|  # a comment") == 20
    nano.resetNanoBench()
    assert stores("mov [rbx], rax", oneTimeInit="mov [rdi], r14", init="mov rbx, [rdi]") == 1


@x86
def test_nanobench_runs_the_files_that_it_made(count_stores, tmp_path):
    stores, object_file, binary_file = count_stores(), tmp_path / "code", tmp_path / "bytes"
    nano.assemble("mov [r14], rax; 2*|nop|; jmp 1f", object_file)
    nano.objcopy(object_file, binary_file)
    assert binary_file.read_bytes().hex() == "4989069090eb00"
    assert stores(codeObjFile=str(object_file)) == stores(codeBinFile=binary_file) == 1
    with pytest.raises(hwtally.Error, match="no such instruction"):
        nano.assemble("nonsense", object_file)


@x86
@pytest.mark.parametrize("size", [None, 8 << 20])
def test_nanobench_has_the_memory_that_it_promises(count_stores, size):
    if size:
        nano.setR14Size(size)
    assert nano.getR14Size() == (size or 1 << 20)
    stores = count_stores()
    assert stores(f"mov [r14], rax; mov [r14 + {nano.getR14Size() - 8}], rax") == 1
    with pytest.raises(ValueError, match="points to no area"):
        nano.getAddress("rax")


@x86
def test_nanobench_keeps_its_memory_between_calls(count_stores):
    loop = "mov rcx, [r14 + 8]; jrcxz 1f; 2: mov [r14], rax; loop 2b"
    nano.setR14Size(4 << 20)
    stores, address = count_stores(), nano.getAddress("R14")
    assert stores(loop, oneTimeInit="add qword ptr [r14 + 8], 3") == 3
    with pytest.raises(hwtally.Error, match="illegal instruction"):
        stores("ud2")
    nano.resetNanoBench()
    nano.setNanoBenchParameters(unrollCount=10, nMeasurements=2, warmUpCount=0)
    assert stores(loop) == 3
    assert stores(loop, oneTimeInit="add qword ptr [r14 + 8], 2") == 5
    assert nano.getAddress("R14") == address
    nano.setR14Size(6 << 20)
    assert stores(loop) == 0


def test_cmn_perfstat_gives_none_and_a_reason_for_what_it_cannot_count():
    with pytest.warns(RuntimeWarning, match="arm_cmn_99"):
        assert cmn_perfstat.cmn_frequency(99, 0.01) is None
    with pytest.warns(RuntimeWarning, match="no_such_event"):
        assert cmn_perfstat.perf_rate_per_node(["no_such_event"], 0.01) == [None]
    assert cmn_perfstat.perf_stat([]) == []


@pytest.mark.parametrize("events, chunk_size", [
    ("duration_time", None), (["duration_time,duration_time"], None), (["duration_time"], 0)])
def test_cmn_perfstat_refuses_what_would_misalign_its_results(events, chunk_size):
    with pytest.raises(hwtally.UsageError):
        cmn_perfstat.perf_raw_chunked(events, 0.01, chunk_size)


def test_clr_amperf_invents_no_counts_from_an_estimate(monkeypatch):
    monkeypatch.setattr(hwtally, "freq", partial(hwtally.freq, source="probe"))
    with pytest.warns(RuntimeWarning, match="APERF and MPERF cannot be read"):
        reader = clr_amperf.amperf_reader()
    assert not reader.init
    assert reader.getpkgstats(reader.getavgGHz(reader.getdiff())) == {}
    line = json.loads(reader.sample_and_json())
    assert line["sample"] == "freq" and line.keys().isdisjoint({"time", "node"})


def test_ibmperf_counts_from_start_to_stop(tmp_path):
    program = shutil.copy(os.environ["WORKLOAD"], tmp_path / f"ibm{os.getpid()}")
    counter = ibmperf.HardwarePerformanceCounter()
    with pytest.raises(ibmperf.InvalidMetric, match="CYCLEZ"):
        counter.Start(["page-faults", "CYCLEZ"])
    steps = ["wait", "/dev/stdin", "touch", "1000"]
    with subprocess.Popen([program, *steps], stdin=subprocess.PIPE) as process:
        counter.Start(["page-faults"])
        process.communicate(b"\n")
    with pytest.warns(RuntimeWarning, match="no process named"):
        assert counter.Query("no-such-program") == {"page-faults": {}}
    ((pid, faults),) = counter.Query(program.name)["page-faults"].items()
    assert pid == process.pid and 1000 <= faults < 1200
    counter.Stop()
    with pytest.raises(ibmperf.NotRunning):
        counter.Query(program.name)
