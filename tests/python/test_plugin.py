# SPDX-License-Identifier: MIT
"""The fixture hwtally_benchmark, in sessions of pytest."""

import json
from types import SimpleNamespace

import pytest
import pytest_hwtally

pytest_plugins = ["pytester"]

TESTS = """
import os, pytest
from support import touch

pytestmark = pytest.mark.hwtally(runs=12, loops=1)
PAGES = int(os.environ["PAGES"])

@pytest.mark.parametrize("name", ["a/b", "a b", "x" * 300])
def test_touch(hwtally_benchmark, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert hwtally_benchmark(lambda pages: touch(pages) or pages, pages=PAGES) == PAGES

@pytest.mark.hwtally(fail_above=0.5)
def test_twice(hwtally_benchmark):
    hwtally_benchmark(touch, 10)
    hwtally_benchmark(touch, PAGES)
"""


@pytest.fixture
def run(pytester, monkeypatch):
    def run(pages, *arguments):
        monkeypatch.setenv("PAGES", str(pages))
        return pytester.runpytest("--hwtally-events=page-faults", *arguments)

    pytester.makepyfile(test_pages=TESTS)
    return run


def stored(pytester):
    return {file.name: file.read_text() for file in (pytester.path / "base").iterdir()}


def test_the_summary_has_each_test_s_counts(run):
    result = run(100)
    result.assert_outcomes(passed=4)
    result.stdout.re_match_lines(["=+ hwtally =+", r".*test_touch\[a/b\]", r"page-faults.* 100\b"])


def test_only_a_rise_over_the_limit_fails(run, pytester):
    run(100, "--hwtally-save=base").assert_outcomes(passed=4)
    assert len(stored(pytester)) == 5
    for pages in 50, 100, 104:
        run(pages, "--hwtally-baseline=base").assert_outcomes(passed=4, warnings=0)
    run(110, "--hwtally-baseline=base", "--hwtally-fail-above=20").assert_outcomes(passed=4)
    result = run(110, "--hwtally-baseline=base")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.re_match_lines(["Gate failed.*page-faults", r"page-faults.*\+10\.0%"])


def test_by_default_a_rise_in_time_only_warns(pytester):
    pytester.makepyfile("""
        import pytest

        @pytest.mark.hwtally(runs=8, loops=1)
        def test(hwtally_benchmark):
            hwtally_benchmark(int)
    """)
    pytester.runpytest("--hwtally-save=base").assert_outcomes(passed=1)
    (file,) = (pytester.path / "base").iterdir()
    records = [json.loads(line) for line in file.read_text().splitlines()]

    def run_with_a_baseline_of_1_for(name):
        changed = [r | {"value": 1} if r.get("name") == name else r for r in records]
        file.write_text("".join(json.dumps(record) + "\n" for record in changed))
        return pytester.runpytest("--hwtally-baseline=base")

    result = run_with_a_baseline_of_1_for("duration_time")
    result.stdout.fnmatch_lines(["*duration_time rose by more than 5%, but can drift*"])
    if not any(record.get("role") == "instructions" for record in records):
        result.assert_outcomes(passed=1)
        result.stdout.fnmatch_lines(["*no regression can fail without a count of instructions*"])


@pytest.mark.filterwarnings("error")
def test_by_default_a_sure_rise_in_instructions_fails():
    name = "instructions"
    pytest_hwtally._gate_default_events([SimpleNamespace(name=name, low=1.04)], 0.05)
    with pytest.raises(pytest.fail.Exception, match=f"{name} rose by more than 5%"):
        pytest_hwtally._gate_default_events([SimpleNamespace(name=name, low=1.06)], 0.05)


def test_a_regression_does_not_replace_its_baseline(run, pytester):
    run(100, "--hwtally-save=base", "-k", "test_touch")
    before = stored(pytester)
    result = run(200, "--hwtally-save=base", "--hwtally-baseline=base", "-k", "test_touch")
    result.assert_outcomes(failed=3)
    assert stored(pytester) == before


def test_a_gate_never_passes_in_silence_for_want_of_a_baseline(run, pytester):
    run(100, "--hwtally-baseline=base").stderr.fnmatch_lines(["*no baselines in */base: make*"])
    run(100, "--hwtally-save=base", "-k", "test_touch")
    result = run(100, "--hwtally-baseline=base")
    result.assert_outcomes(passed=4, warnings=2)
    result.stdout.fnmatch_lines(["*test_twice has no baseline*"])
    result = run(100, "--hwtally-baseline=base", "--hwtally-events=minor-faults")
    result.assert_outcomes(passed=1, failed=3)


def test_a_run_without_the_fixture_neither_imports_nor_mentions_hwtally(pytester):
    pytester.makepyfile("import sys\ndef test(): assert 'hwtally' not in sys.modules")
    result = pytester.runpytest_subprocess("-q")
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*hwtally*")
