# SPDX-License-Identifier: MIT
"""Runs each example of docs/guides/python.md, with the hwtally that Python finds."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/guides/python.md").read_text()
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def blocks(language):
    return [text for kind, text in BLOCKS if kind == language]


@pytest.fixture
def python(tmp_path, monkeypatch):
    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True)

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    return python


def test_no_example_is_of_a_kind_that_is_not_run():
    assert {kind for kind, _ in BLOCKS} == {"", "python", "ipython", "sh"}


def test_the_scripts_run_in_order_and_print_what_is_shown(python):
    output = python("-c", "".join(text for text in blocks("python") if "pytest" not in text))
    assert output.startswith(blocks("")[0].splitlines()[0])
    assert {"100", "3"} <= set(output.splitlines())


def test_the_ipython_session_runs(python):
    (session,) = blocks("ipython")
    output = python("-m", "IPython", "-c", re.sub(r"(?m)^In \[\d+\]: ", "", session))
    assert re.search(r"task-clock.* 20 runs", output, re.DOTALL)


def test_the_pytest_example_saves_a_baseline_and_is_compared_with_it(python, tmp_path):
    (example,) = (text for text in blocks("python") if "pytest" in text)
    (tmp_path / example.split()[1]).write_text(example)
    for line in "".join(blocks("sh")).splitlines():
        output = python("-m", *shlex.split(line, comments=True))
    assert "1 passed" in output and "verdict" in output
