# SPDX-License-Identifier: MIT
"""The pytest plugin, with the fixture `hwtally_benchmark`.

pytest loads this in every run. So it stands outside the package, which only the fixture imports.
"""

from __future__ import annotations

import functools
import hashlib
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

    import hwtally

_SECTION = "hwtally"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("hwtally", "performance counters").addoption
    add("--hwtally-events", metavar="EVENTS",
        help="what to count and gate on, where no marker says (default: gate on instructions)")
    add("--hwtally-save", metavar="DIR", type=_absolute, help="save each test's runs there")
    add("--hwtally-baseline", metavar="DIR", type=_absolute,
        help="compare with the runs that were saved there, and fail on a sure regression")
    add("--hwtally-fail-above", metavar="PERCENT", type=float, default=5,
        help="the rise that is allowed, where no marker says (default: 5)")


def _absolute(folder: str) -> Path:
    """Tests may change the working directory."""
    return Path(folder).absolute()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "hwtally(**keywords): those of hwtally.compare(), for hwtally_benchmark")
    folder = config.getoption("hwtally_baseline")
    if folder and not folder.is_dir():
        raise pytest.UsageError(f"there are no baselines in {folder}: make them with "
                                "--hwtally-save")


def pytest_terminal_summary(terminalreporter: TerminalReporter) -> None:
    # The tables travel in the reports, so that they also arrive from the workers of pytest-xdist.
    tables = [table for report in terminalreporter.getreports("passed")
              for _, table in report.get_sections(f"Captured {_SECTION} ")]
    if tables:
        terminalreporter.section(_SECTION)
        terminalreporter.line("\n\n".join(tables))


class Benchmark:
    """Call it with a function and its arguments. `comparison` then has the measurements."""

    comparison: hwtally.Comparison

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._item = request.node
        self._option = request.config.option
        # A node's id starts from pytest's rootdir, which changes with the command line.
        self._name = f"{request.module.__name__}::{self._item.nodeid.partition('::')[2]}"
        self._calls = 0

    def __call__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Measures many calls, applies the gate, and returns what one more call returned."""
        import hwtally

        __tracebackhide__ = True
        self._calls += 1
        name = self._name if self._calls == 1 else f"{self._name} #{self._calls}"
        keywords = self._keywords(name)
        call = functools.partial(function, *args, **kwargs)
        if prepare := keywords.get("prepare"):
            prepare()
        returned = call()
        has_default_events = keywords["events"] is None and keywords.get("metrics") is None
        limit = keywords.pop("fail_above") if has_default_events else None
        self.comparison = hwtally.compare(call, names=[name], **keywords)
        self._item.add_report_section("call", _SECTION, repr(self.comparison))

        if limit is not None:
            _gate_default_events(self.comparison, limit)
        if self.comparison.gate in ("fail", "unmeasured"):
            pytest.fail(str(self.comparison.gate_text), pytrace=False)
        if self.comparison.gate == "undecided":
            warnings.warn(str(self.comparison.gate_text), stacklevel=2)
        if self._option.hwtally_save:
            self._option.hwtally_save.mkdir(parents=True, exist_ok=True)
            self.comparison.save(self._option.hwtally_save / _file_name(name))
        return returned

    def _keywords(self, name: str) -> dict[str, Any]:
        """Those for compare(): the command line's, then the markers', the closest one last."""
        keywords = {"events": self._option.hwtally_events,
                    "fail_above": self._option.hwtally_fail_above / 100}
        for marker in reversed(list(self._item.iter_markers("hwtally"))):
            if marker.args:
                raise TypeError("the marker hwtally takes only keywords, such as events=")
            keywords.update(marker.kwargs)
        if folder := self._option.hwtally_baseline:
            if (folder / _file_name(name)).exists():
                return keywords | {"baseline": folder / _file_name(name)}
            warnings.warn(f"{name} has no baseline in {folder}: make one with --hwtally-save",
                          stacklevel=3)
        return keywords | {"fail_above": None}


def _gate_default_events(comparison: hwtally.Comparison, limit: float) -> None:
    """Times drift between sessions, and page faults depend on what earlier tests allocated."""
    remedy = "choose what to gate on with --hwtally-events, or events= in the marker"
    gated = [verdict for verdict in comparison
             if verdict.name == "instructions" and verdict.low is not None]
    for verdict in comparison:
        if verdict.low is not None and verdict.low > 1 + limit:
            text = f"{verdict.name} rose by more than {limit * 100:g}%"
            if verdict in gated:
                pytest.fail(text, pytrace=False)
            warnings.warn(f"{text}, but can drift and so fails no test: {remedy}", stacklevel=3)
    if not gated:
        warnings.warn(f"no regression can fail without a count of instructions: {remedy}",
                      stacklevel=3)


def _file_name(name: str) -> str:
    """A test's name may be long and hold any character. The hash keeps such names apart."""
    readable = re.sub(r"\W+", "-", name, flags=re.ASCII)[:100].strip("-")
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}.jsonl"


@pytest.fixture
def hwtally_benchmark(request: pytest.FixtureRequest) -> Benchmark:
    """Measures a function: hwtally_benchmark(function, *args, **kwargs) returns its result."""
    return Benchmark(request)
