# SPDX-License-Identifier: MIT
"""compare(), bench(), merge() and the catalogue."""

import pickle
import platform

import numpy
import pytest
from support import SAMPLES, WORKLOAD, children, touch

import hwtally

NOP = bytes.fromhex("90" if platform.machine() == "x86_64" else "1f2003d5")


def few():
    touch(100)


def many():
    touch(300)


def test_callables_get_a_verdict_with_the_known_ratio():
    comparison = hwtally.compare(few, many, events="page-faults", loops=2)
    verdict = comparison["page-faults"]
    assert (verdict.verdict, verdict.baseline, verdict.benchmark) == ("higher", "few", "many")
    assert verdict.ratio == pytest.approx(3, rel=0.01)
    assert comparison.medians["few"]["page-faults"].value == pytest.approx(100, abs=1)
    assert "+200%" in repr(comparison) and "<td>higher</td>" in comparison._repr_html_()
    copy = pickle.loads(pickle.dumps(comparison))
    assert (copy.verdicts, repr(copy)) == (comparison.verdicts, repr(comparison))


def test_commands_get_a_verdict_each():
    commands = [[WORKLOAD, "touch", pages] for pages in ("2000", "200", "2000")]
    comparison = hwtally.compare(*commands, events="page-faults", names=["a", "b", "c"], runs=10)
    assert comparison["page-faults", "b"].verdict == "lower"
    assert comparison["page-faults", "c"].ratio == pytest.approx(1, rel=0.01)
    with pytest.raises(hwtally.NoReadingError, match="no single verdict"):
        comparison["page-faults"]
    with pytest.raises(hwtally.Error, match="'false' failed with status 1"):
        hwtally.compare("true", "false")
    assert not children()


def test_a_baseline_holds_for_any_number_of_loops(tmp_path):
    hwtally.compare(few, events="page-faults", loops=4, runs=12).save(tmp_path / "saved")
    options = {"events": "page-faults", "loops": 1, "runs": 12, "fail_above": 0.1}
    options |= {"baseline": tmp_path / "saved", "names": ["few"]}
    assert [hwtally.compare(f, **options).gate for f in (few, many)] == ["pass", "fail"]


def test_two_saved_files_are_compared(tmp_path):
    for name, function in ("a", few), ("b", many):
        hwtally.compare(function, names=["f"], loops=1, runs=12).save(tmp_path / name)
    comparison = hwtally.compare(baseline=tmp_path / "a", saved=tmp_path / "b", events="page-*")
    assert [(v.name, v.verdict, round(v.mean_ratio)) for v in comparison] == [
        ("page-faults", "higher", 3)
    ]


def test_a_command_has_its_scripts_and_input(tmp_path):
    (tmp_path / "input").write_text("run\n")
    scripts = {name: f"echo {name} >>log" for name in ("setup", "prepare", "cleanup")}
    options = {"input": tmp_path / "input", "cwd": tmp_path, "runs": 2, "warmup": 0}
    hwtally.compare("cat >>log; false", shell=True, ignore_failure=True, **scripts, **options)
    assert (tmp_path / "log").read_text().split() == ["setup", *["prepare", "run"] * 2, "cleanup"]


def test_prepare_runs_uncounted_before_each_call():
    calls = []
    comparison = hwtally.compare(
        lambda: calls.append("call"), prepare=lambda: calls.append(touch(500)), runs=3, warmup=2
    )
    assert calls == [None, "call"] * 5
    assert (comparison.runs, comparison.loops, comparison.verdicts) == (3, 1, ())
    assert comparison.medians["<lambda>"]["page-faults"].value < 50


def test_an_exception_of_a_callable_is_passed_on():
    with pytest.raises(ZeroDivisionError):
        hwtally.compare(few, lambda: 1 / 0, loops=1)


def test_bench_counts_each_form_of_code(tmp_path):
    (tmp_path / "code.bin").write_bytes(NOP)
    (tmp_path / "code.s").write_text("nop\n")
    for code in "nop", NOP, tmp_path / "code.bin", tmp_path / "code.s":
        result = hwtally.bench(code, events="page-faults", name="idle", unroll_count=10)
        assert (result["page-faults"].value, result["page-faults"].benchmark) == (0, "idle")


def test_bench_names_what_is_wrong():
    with pytest.raises(hwtally.Error, match="nonsense"):
        hwtally.bench("nonsense")
    with pytest.raises(hwtally.Error, match="SIGILL"):
        hwtally.bench("ud2" if len(NOP) == 1 else "udf 0")
    with pytest.raises(hwtally.UsageError, match="no parameter 'unrol'"):
        hwtally.bench("nop", unrol=1)
    with pytest.raises(hwtally.UsageError, match="unroll_count"):
        hwtally.bench("nop", unroll_count=0)


def test_a_trace_comes_in_order_and_numpy_copies_nothing(tmp_path):
    for first, name in enumerate(["Processor0xa.data", "Cluster0xb.data"]):
        (tmp_path / name).write_text("".join(f"{t}, {-t}\n" for t in range(first + 1, 1001, 2)))
    trace = hwtally.merge(tmp_path)
    batches = list(trace.batches(300))
    arrays = [numpy.asarray(batch) for batch in batches]
    assert (len(trace), trace.clock, list(map(len, arrays))) == (1000, "ticks", [300] * 3 + [100])
    assert numpy.shares_memory(arrays[0], numpy.frombuffer(batches[0], "uint8"))
    assert [point[0] for batch in trace.batches(first=5, last=7) for point in batch] == [5, 6, 7]
    assert trace.sources[batches[0][1][2]].name == "Cluster0xb"
    trace.close()
    del batches
    points = numpy.concatenate(arrays)
    assert list(points["time"]) == list(-points["value"]) == list(range(1, 1001))
    with pytest.raises(hwtally.StateError, match="closed"):
        list(trace)


def test_two_loops_over_a_trace_do_not_take_each_others_points():
    trace = hwtally.merge(f"{SAMPLES}/points.hwt")
    first = trace.batches(1)
    next(first)
    assert sum(map(len, trace)) == 111
    with pytest.raises(hwtally.StateError, match="another loop"):
        next(first)


def test_damage_in_a_trace_is_named(tmp_path):
    (tmp_path / "Processor0xa.data").write_text("1, 1\nrubbish\n3, 3\n")
    with pytest.warns(hwtally.DamagedInputWarning, match="data:2"):
        assert len(hwtally.merge(tmp_path)) == 2


def test_the_catalogue_says_what_can_be_counted():
    catalogue = hwtally.catalogue()
    faults = catalogue["page-faults"]
    assert (faults.kind, faults.status, faults.takes_counter) == ("event", "ok", False)
    assert catalogue["ipc"].kind == "metric" and "nothing" not in catalogue
    assert all(entry.reason for entry in catalogue if entry.status != "ok")
    with pytest.raises(hwtally.Error, match="nothing"):
        hwtally.catalogue("nothing")


def test_the_median_of_a_short_call_is_not_printed_as_zero():
    (medians,) = hwtally.compare(lambda: None, events="task-clock", runs=3).medians.values()
    (line,) = (line for line in repr(medians).splitlines() if " msec " in line)
    assert float(line.split()[0]) == pytest.approx(medians["task-clock"].value / 1e6, rel=0.01)
