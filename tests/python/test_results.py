# SPDX-License-Identifier: MIT
"""Results: saved, read, pickled, shown, and in pandas."""

import io
import json
import os
import pickle
import random
import subprocess

import pytest
from support import SAMPLES, run, touch

import hwtally


def jsonl(*readings, **meta):
    defaults = {"record": "reading", "time": 1, "start": 0, "elapsed": 1, "index": 0, "name": "n"}
    defaults |= {"unit": "", "status": "ok", "kind": "count"}
    records = [{"record": "meta", "schema": 1, "command": "stat"} | meta]
    records += [defaults | reading for reading in readings]
    return "".join(json.dumps(record) + "\n" for record in records)


def read(*readings):
    return hwtally.read(io.StringIO(jsonl(*readings)))


def interval(second, **fields):
    return {"time": second, "start": second - 1, "unix_time": 1e9 + second} | fields


@pytest.fixture(scope="module")
def counts():
    metrics = {"third": r"page\-faults / 3"}
    with hwtally.count("page-faults,task-clock,none", metrics=metrics, keep_going=True) as counts:
        touch(100)
    return counts


def test_results_cannot_be_changed(counts):
    for target, name in (counts, "returncode"), (counts["page-faults"], "value"), (counts, "new"):
        with pytest.raises(AttributeError):
            setattr(target, name, 0)
        with pytest.raises(AttributeError):
            delattr(target, name)
    counts["page-faults"].labels["cpu"] = 1
    assert counts["page-faults"].cpu is None


def test_a_pickle_is_whole_in_another_process(counts, tmp_path):
    for result in counts, hwtally.stat("false"), hwtally.read(f"{SAMPLES}/freq.jsonl"):
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, repr(copy)) == (result, repr(result))
        assert (copy.returncode, copy.user_time) == (result.returncode, result.user_time)
    (tmp_path / "p").write_bytes(pickle.dumps(counts))
    code = "import pathlib, pickle; print(pickle.loads(pathlib.Path('p').read_bytes()))"
    assert run(code, cwd=tmp_path) == f"{counts}\n"


def test_a_pickle_of_several_spans_keeps_every_digit():
    metrics = {"seventh": r"(page\-faults + 1) / 7"}
    runs = hwtally.compare(int, events="page-faults", metrics=metrics, runs=3, loops=3).samples
    copy = pickle.loads(pickle.dumps(runs))
    assert (copy, copy["seventh"]) == (runs, runs["seventh"])


@pytest.mark.parametrize("name", ["stat.jsonl", "stat.csv", "freq.jsonl", "threads.jsonl"])
@pytest.mark.parametrize("format", ["table", "csv"])
def test_formats_are_those_of_the_command(name, format):
    command = [os.environ["HWTALLY"], "report", "--format", format, f"{SAMPLES}/{name}"]
    expected = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    result = hwtally.read(f"{SAMPLES}/{name}")
    text = result.format(format)
    if name == "freq.jsonl":
        # The command ends with the finding that this old log lacks.
        (finding,) = result.findings
        assert finding.text in " ".join(expected[len(text):].split())
        expected = expected[: len(text)]
    assert text == expected


def test_a_reading_has_every_field_of_its_record():
    for name in "stat", "freq", "threads", "bench", "baseline":
        result = hwtally.read(f"{SAMPLES}/{name}.jsonl")
        records = [json.loads(line) for line in result.format("jsonl").splitlines()]
        records = [record for record in records if record.pop("record") == "reading"]
        assert len(records) == len(result) > 0
        for reading, record in zip(result, records):
            for field in record.keys() - {"span", "remark", "remark_codes"}:
                assert getattr(reading, field) == pytest.approx(record[field]), field
    assert set(hwtally._hwtally.LABELS) <= set(hwtally.Reading.__annotations__)


def test_a_saved_result_reads_back(counts, tmp_path):
    for format in "jsonl", "csv":
        counts.save(tmp_path / f"100%p.{format}", format)
        saved = hwtally.read(tmp_path / f"100%p.{format}")
        assert saved["page-faults"].value == counts["page-faults"].value
        assert (saved["none"].value, saved["none"].reason) == (None, counts["none"].reason)
    with pytest.raises(hwtally.NotFoundError, match="missing"):
        counts.save(tmp_path / "missing/file")


def test_an_unknown_name_is_a_key_error_that_lists_the_names(counts):
    assert "third" in counts and "cycles" not in counts
    with pytest.raises(KeyError, match="^there is no reading 'cycles'.*page-faults"):
        counts["cycles"]


def test_levels_of_several_places_have_no_whole():
    result = read(*({"value": 40 + p, "kind": "level", "package": p} for p in range(2)))
    with pytest.raises(hwtally.NoReadingError, match="cannot be added up.*package"):
        result["n"]
    assert result.find("n", package=1).value == 41


def test_names_stay_text_in_html():
    result = read({"name": "<b>\x1b", "value": 1234, "status": "partial", "reason": "a&b"})
    html = result._repr_html_()
    assert "<td>&lt;b&gt;\\x1b</td><td>1,234</td>" in html and "[1] a&amp;b" in html


def test_whole_numbers_stay_whole_and_missing_ones_missing():
    missing = {"value": None, "status": "gone", "reason": "why", "pid": 9}
    table = read({"value": 2**53 + 1, "pid": 7, "tid": 8}, missing).to_pandas()
    assert table["value"][0] == 2**53 + 1 and table["value"].isna()[1]
    assert list(map(str, table.dtypes[["value", "pid", "tid"]])) == ["Int64", "int64", "Int64"]
    assert read({"value": 2**64 - 1}).to_pandas()["value"][0] == 2**64 - 1
    mixed = read({"value": 2**60 + 1}, {"value": 0.5, "name": "ratio"}).to_pandas()
    assert list(mixed["value"]) == [2**60 + 1, 0.5]
    mixed = read({"value": 7}, {"value": 0.5, "name": "ratio", "kind": "ratio"}).to_pandas()
    assert list(map(repr, mixed["value"])) == ["7", "0.5"]
    assert mixed.groupby("name")["value"].mean().to_dict() == {"n": 7, "ratio": 0.5}
    levels = read(*({"value": 1.5 * cpu, "kind": "level", "cpu": cpu} for cpu in (1, 2)))
    assert levels.to_pandas()["value"].dtype == float
    assert list(read().to_pandas()) == ["name", "value", "unit", "status", "reason"]


def test_sensors_keep_parts_sums_and_statistics_apart():
    sensor = {"name": "busy_mhz", "kind": "level", "role": "sensor", "unit": "MHz"}
    result = read(
        sensor | {"value": 2000},
        sensor | {"value": 2000, "package": 0},
        sensor | {"value": 1000, "package": 0, "statistic": "std"},
        sensor | {"value": 1000, "package": 0, "core": 0, "cpu": 0},
        sensor | {"value": 3000, "package": 0, "core": 1, "cpu": 1},
        sensor | {"name": "power", "index": 8, "value": 9},
        sensor | {"name": "power", "index": 8, "value": 9, "package": 0},
    )
    means = result.to_pandas().groupby("name")["value"].mean()
    assert means.to_dict() == {"busy_mhz": 2000, "power": 9}
    assert list(result.to_pandas("statistics")["value"]) == [1000]
    assert " ".join(result.to_pandas("all")["scope"]) == "sum sum statistic part part sum part"


def test_regions_count_each_thread_once():
    rows = {"value": 5}, {"value": 2, "tid": 1}, {"value": 3, "tid": 2}
    result = read(*(row | {"region": "r", "pid": 1} for row in rows))
    assert result.to_pandas()["value"].sum() == result["n"].value == 5


@pytest.mark.parametrize("seed", range(20))
def test_the_obvious_sum_is_the_total(seed):
    """Runs of intervals or of queries, on some CPUs, each with a last total."""
    generator = random.Random(seed)
    readings, expected = [], 0
    for number in range(1, generator.randint(2, 4)):
        is_stream, sums = generator.random() < 0.5, [0] * generator.randint(1, 3)
        for second in range(1, generator.randint(2, 5)):
            values = [generator.randrange(2**55) for _ in sums]
            sums = [a + b for a, b in zip(sums, values)]
            span = {"run": number, "time": second, "elapsed": second}
            if is_stream:
                for cpu, value in enumerate(values):
                    readings.append(interval(second, run=number, value=value, cpu=cpu))
                span |= {"span": "total", "unix_time": 1e9 + second}
            if generator.random() < 0.5 or not is_stream:
                readings += [span | {"value": value, "cpu": cpu} for cpu, value in enumerate(sums)]
        expected += sum(sums)
    for result in read(*readings), pickle.loads(pickle.dumps(read(*readings))):
        assert result.to_pandas()["value"].sum() == result["n"].value == expected
        assert len(result.to_pandas("all")) == len(readings)


def test_a_long_log_is_shown_as_its_total():
    result = read(*(interval(second, value=2) for second in range(1, 3001)))
    assert (len(result.frames), result.elapsed, result.frames[-1].time) == (3000, 3000, 3000)
    assert "6,000" in repr(result) and len(repr(result).splitlines()) < 10


def test_the_files_of_a_directory_are_told_apart_by_host(tmp_path):
    for host, value in ("a", 1), ("b", 2), (".hidden", 4):
        (tmp_path / host).write_text(jsonl({"value": value}, host=host))
    result = hwtally.read(tmp_path)
    assert (result["n"].value, result.find("n", host="b").value) == (3, 2)
    assert list(result.to_pandas()["host"]) == ["a", "b"]


def test_a_damaged_line_is_named_and_makes_the_totals_partial(tmp_path):
    lines = jsonl(*(interval(second, value=1, cpu=0) for second in (1, 2, 3))).splitlines()
    (tmp_path / "log").write_text("\n".join([*lines[:2], lines[2][:40], lines[3]]) + "\n")
    with pytest.warns(hwtally.DamagedInputWarning, match="log:3: "):
        result = hwtally.read(tmp_path / "log")
    assert (result["n"].value, result["n"].status, len(result.damage)) == (2, "partial", 1)
    assert result.find("n", cpu=0).status == "partial"


def test_other_records_and_findings_are_kept():
    verdict = '{"record":"verdict","name":"n","ratio":1.5,"runs":8,"gate":null}\n'
    finding = '{"record":"finding","time":1,"name":"slow","text":"It is slow."}\n'
    result = hwtally.read(io.StringIO(jsonl({"value": 1}) + finding + verdict))
    assert result.records == [json.loads(verdict)]
    assert [(f.name, f.text) for f in result.findings] == [("slow", "It is slow.")]


def test_a_file_of_another_kind_is_named(tmp_path):
    (tmp_path / "gz").write_bytes(b"\x1f\x8b\x08\x08")
    with pytest.raises(hwtally.Error, match="gz is compressed with gzip"):
        hwtally.read(tmp_path / "gz")
    with pytest.raises(hwtally.NotFoundError, match="cannot read.*absent"):
        hwtally.read(tmp_path / "absent")
