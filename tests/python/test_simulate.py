# SPDX-License-Identifier: MIT
"""simulate=True"""

import os
from pathlib import Path

import pytest

import hwtally

PLANTED = str(Path(os.environ["WORKLOAD"]).with_name("planted"))

pytestmark = pytest.mark.skipif(
    not Path(hwtally.__file__).with_name("hwtally-simulator").exists(),
    reason="the simulator was not built, since Valgrind is not installed",
)


def test_stat_counts_the_stores_of_each_function():
    result = hwtally.stat([PLANTED, "1000", "20"], "stores", simulate=True, by="function")
    assert result.returncode == 0 and result.elapsed is None
    assert result.find("stores", function="parse").value == 1020
    assert result.find("stores", function="render").value == 1000


def test_stat_counts_instructions_by_default():
    (reading,) = hwtally.stat([PLANTED, "1", "1"], simulate=True).readings
    assert (reading.name, reading.status, reading.source) == (
        "instructions", "estimated", "simulated")


def test_compare_names_the_function_against_a_saved_baseline(tmp_path):
    options = {"events": "stores", "simulate": True}
    hwtally.compare([PLANTED, "100000", "000"], **options).save(tmp_path / "base")
    comparison = hwtally.compare(
        [PLANTED, "100000", "500"], baseline=tmp_path / "base", fail_above=0.001, **options)
    assert (comparison.gate, comparison["stores"].method, comparison.runs) == ("fail", "exact", 2)
    (change,) = comparison.functions
    assert (change.function, change.baseline_value, change.value) == ("parse", 100000, 100500)


def test_only_a_whole_command_is_simulated():
    for call in (
        lambda: hwtally.stat(pids=os.getpid(), seconds=1, simulate=True),
        lambda: hwtally.stat("true", interval=1, simulate=True),
        lambda: hwtally.compare(int, float, simulate=True),
    ):
        with pytest.raises(hwtally.UsageError):
            call()
