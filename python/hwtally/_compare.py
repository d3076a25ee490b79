# SPDX-License-Identifier: MIT
"""Decides whether callables or commands differ."""

from __future__ import annotations

import os
import time

from . import _arguments, _counters, _display, _hwtally
from ._errors import Error, NoReadingError, UsageError
from ._frozen import Frozen, Record
from ._result import Result, live_meta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from typing import Any

    from ._arguments import Command, Ids, Level, Metrics, Names, Path

    Function = Callable[[], object]

# Starting and stopping the counters takes microseconds, which a run must be long enough to hide.
LEAST_RUN_SECONDS = 0.002
MOST_RUN_SECONDS = 0.1


class Verdict(Record):
    """One reading of the contender `benchmark`, against that of `baseline`."""

    name: str
    baseline: str
    benchmark: str
    verdict: str
    """Where the whole interval lies: "lower", "same", "higher", or else "inconclusive"."""
    ratio: float | None
    """The contender's value over the baseline's, with the interval from `low` to `high`."""
    low: float | None
    high: float | None
    mean_ratio: float | None
    tail: str
    """It is "higher" or "lower" if the greatest values moved the mean further than the median."""
    tolerance: float
    gate: str | None
    method: str | None
    reason: str | None
    """Why no number of runs could compare them."""


class FunctionChange(Record):
    """A function whose own simulated count of `name` differs from that in `baseline`."""

    name: str
    baseline: str
    benchmark: str
    function: str
    baseline_value: int
    value: int


class Comparison(Frozen):
    """The result of compare(). `comparison["name"]` is the Verdict on that event or metric.

    With more than two contenders, name one too: `comparison["cycles", "new"]`.
    """

    verdicts: tuple[Verdict, ...]
    functions: tuple[FunctionChange, ...]
    """With `simulate`: those that changed most, the greatest change first."""
    names: tuple[str, ...]
    """Of the contenders, and then of those in the baseline."""
    gate: str | None
    """With `fail_above`: "pass", "fail", "undecided" or "unmeasured"."""
    gate_text: str | None
    finding: str | None
    """The answer, in a sentence."""
    warnings: tuple[str, ...]
    runs: int
    """How many times each contender was measured."""
    loops: int
    """How many calls each run made. All values are of one call."""
    samples: Result
    """Every run, with the labels `benchmark` and `run`."""

    _medians: tuple[Result, ...]
    _texts: dict[str, bytes]
    _rows: list[list[str]]
    _notes: list[str]

    def __init__(self, result: dict[str, Any], contenders: int, loops: int) -> None:
        meta = live_meta("compare")
        cells, columns = result["cells"], result["columns"]
        legend = [f"{tag}: {n}" for tag, n in zip(result["tags"], result["names"]) if tag != n]
        notes = [result["finding"], *legend, result["method_text"]]
        notes += [*result["warnings"], result["gate_text"]]
        vars(self).update(
            verdicts=tuple(map(Verdict, result["verdicts"])),
            functions=tuple(map(FunctionChange, result["functions"])),
            names=tuple(result["names"]),
            gate=result["gate"],
            gate_text=result["gate_text"],
            finding=result["finding"],
            warnings=tuple(filter(None, [*result["warnings"], result["error"]])),
            runs=len(result["runs"]) // max(contenders, 1),
            loops=loops,
            samples=Result(result["runs"], meta, totals=result["medians"][:contenders]),
            _medians=tuple(Result([frame], meta) for frame in result["medians"]),
            _texts=result["texts"],
            _rows=[cells[at:at + columns] for at in range(0, len(cells), columns or 1)],
            _notes=list(filter(None, notes)),
        )

    @property
    def medians(self) -> dict[str, Result]:
        """Each contender's medians, with the extremes of its runs as `low` and `high`."""
        return dict(zip(self.names, self._medians))

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self.verdicts)

    def __contains__(self, name: object) -> bool:
        return any(verdict.name == name for verdict in self.verdicts)

    def __getitem__(self, key: str | tuple[str, str]) -> Verdict:
        name, contender = key if isinstance(key, tuple) else (key, None)
        found = [v for v in self.verdicts if v.name == name and contender in (None, v.benchmark)]
        if len({verdict.benchmark for verdict in found}) == 1:
            return found[0]
        if not self.verdicts:
            raise NoReadingError("one contender without a baseline has no verdict; see .medians")
        keys = [(verdict.name, verdict.benchmark) for verdict in found or self.verdicts]
        raise NoReadingError(f"{key!r} names no single verdict; choose from {keys[:20]}")

    def format(self, format: str = "table") -> str:
        """The text of "table", "markdown", "jsonl" or "csv"."""
        _arguments.choice("format", format, list(self._texts))
        return self._texts[format].decode()

    def save(self, path: Path) -> None:
        """Saves the runs as a baseline, for `baseline=` and `hwtally compare --baseline`."""
        if not self.runs:
            raise Error("no run was finished, so there is nothing to save; allow more time")
        self.samples.save(path)

    def to_pandas(self) -> Any:
        """A pandas.DataFrame with a row for each verdict. `samples.to_pandas()` has the runs."""
        from ._pandas import pandas

        rows = [vars(verdict) for verdict in self.verdicts]
        return pandas.DataFrame(rows, columns=list(Verdict.__annotations__))

    def _loop_notes(self) -> list[str]:
        return [f"A run is {self.loops:,} calls, and values are of one."] * (self.loops > 1)

    def __repr__(self) -> str:
        return "\n".join([self.format().strip("\n"), *self._loop_notes()])

    def _repr_html_(self) -> str:
        return _display.table_html(self._rows, self._notes + self._loop_notes())


def one_for_each(name: str, value: Any, count: int) -> list[Any]:
    values = list(value) if isinstance(value, (list, tuple)) else [value] * count
    if len(values) != count:
        raise UsageError(f"{name} has {len(values)} items, for {count} contenders")
    return values


def choose_loops(functions: Sequence[Function]) -> int:
    """Enough calls for the fastest function's run, unless another's gets too long."""
    from itertools import repeat

    def duration(function: Function) -> float:
        start = time.perf_counter()
        for _ in repeat(None, loops):
            function()
        return time.perf_counter() - start

    loops = 1
    while True:
        durations = list(map(duration, functions))
        if max(durations) >= MOST_RUN_SECONDS / 2:
            return loops
        # A first call, or one that was preempted, is slow only once.
        if min(durations) >= LEAST_RUN_SECONDS <= min(map(duration, functions)):
            return loops
        loops *= 2


def countable_defaults(request: _arguments.EventRequest) -> str:
    """The default events of commands, as far as this process can count them."""
    counters = _counters.open_own(request.resolve(_hwtally.COMPARISON_EVENTS), all_threads=False)
    counters.start()
    readings = Result([counters.read(False)], {})
    counters.close()
    return ",".join(reading.name for reading in readings if reading.value is not None)


def compare_functions(
    functions: Sequence[Function],
    preparations: list[Function | None],
    counters: _hwtally.Counters,
    loops: int,
    options: dict[str, Any],
) -> dict[str, Any]:
    from itertools import repeat

    def sample(position: int) -> _hwtally.Frame:
        function, prepare, calls = functions[position], preparations[position], repeat(None, loops)
        if prepare:
            prepare()
        counters.start()
        for _ in calls:
            function()
        counters.stop()
        return counters.read(True)

    try:
        return _hwtally.compare(**options, sample=sample, loops=loops)
    finally:
        counters.close()


def command_line(command: Command) -> bytes:
    if isinstance(command, str):
        return _arguments.text("a command", command)
    import shlex

    return os.fsencode(shlex.join(map(os.fsdecode, _arguments.argv(command))))


def check_functions(functions: Sequence[Any], preparations: list[Any]) -> None:
    import inspect

    for function in [*functions, *filter(None, preparations)]:
        if not callable(function):
            raise UsageError("give only callables, or only commands, as contenders and `prepare`")
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise UsageError(f"calling {function!r:.60} does not run it; give a function that does")


def compare(
    *contenders: Function | Command,
    events: Names | None = None,
    metrics: Metrics | None = None,
    names: Sequence[str] | None = None,
    runs: int | None = None,
    min_runs: int = 0,
    max_runs: int = 0,
    warmup: int | None = None,
    max_seconds: float | None = None,
    loops: int | None = None,
    prepare: Function | str | Sequence[Function | str | None] | None = None,
    confidence: float = 0.95,
    tolerance: float | None = None,
    fail_above: float | None = None,
    baseline: Path | None = None,
    saved: Path | None = None,
    region: str | None = None,
    seed: int | None = None,
    all_threads: bool = True,
    simulate: bool = False,
    setup: str | Sequence[str | None] | None = None,
    cleanup: str | Sequence[str | None] | None = None,
    input: Path | Sequence[Path | None] | None = None,
    cpus: str | Ids | None = None,
    ignore_failure: bool = False,
    shell: bool = False,
    show_output: bool = False,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    level: Level | None = None,
    sysfs: Path | None = None,
    procfs: Path | None = None,
    cpuid: str | None = None,
) -> Comparison:
    """Runs callables, or commands, in rounds of random order until it is clear how they differ.

    Each is compared with the first, or with a `baseline` that Comparison.save() wrote. One
    contender alone is only measured. Shares are of 1, so 0.05 is 5 %.

    runs: exactly so many rounds, after `warmup` rounds that do not count; by default 1.
    min_runs, max_runs: the bounds of the rounds without `runs`; 0 is none.
    max_seconds: when to stop without a clear answer; by default after about 10.
    loops: the calls in each run. By default, enough to last 2 ms, or with `prepare` one.
    prepare: a callable, or for commands a shell script, to run uncounted before each run; or a
        list with one for each contender.
    tolerance: a smaller change is "same"; by default 0.01.
    fail_above: the rise that `gate` allows.
    seed: repeats the order of the runs.
    simulate: count the commands' instructions on a simulated CPU, exactly, and list `functions`.
        The defaults are then no warm-up and a tolerance of 0.001.
    saved: a file of runs, whose contenders take the place of any that would run.
    region: compare this region of the commands or files, and not the whole.

    These are for commands alone, as the options of `hwtally compare` are:

    setup, cleanup: shell scripts for before the first run and after the last, given as `prepare`.
    input: a file that each run reads; or a list with one for each contender.
    cpus: where the commands run.
    ignore_failure, shell, show_output, cwd, env.

    count() describes the other arguments.
    """
    if not contenders and saved is None:
        raise UsageError("there is nothing to compare; give callables, commands or saved=")
    request = _arguments.EventRequest(
        events, metrics, _arguments.machine(level, False, sysfs, procfs, cpuid, simulate)
    )
    preparations = one_for_each("prepare", prepare, len(contenders))
    if names is None:
        labels = [getattr(each, "__name__", None) for each in contenders]
    else:
        labels = one_for_each("names", names, len(contenders))
    flags = {
        _hwtally.COMPARISON_GATE: fail_above is not None,
        _hwtally.COMPARISON_IGNORE_FAILURE: ignore_failure,
        _hwtally.COMPARISON_SEED: seed is not None,
        _hwtally.COMPARISON_SHELL: shell,
        _hwtally.COMPARISON_SHOW_OUTPUT: show_output,
    }
    options: dict[str, Any] = {
        "names": tuple(_arguments.optional_text("a name", label) for label in labels),
        "machine": request.machine,
        "baseline": _arguments.optional_text("baseline", baseline),
        "flags": sum(flag for flag, is_set in flags.items() if is_set),
        "runs": 0 if runs is None else _arguments.whole("runs", runs, 1),
        "least_runs": _arguments.whole("min_runs", min_runs),
        "most_runs": _arguments.whole("max_runs", max_runs),
        "region": _arguments.optional_text("region", region),
        "warmup": 0 if warmup is None else _arguments.whole("warmup", warmup) or -1,
        "max_time_ns": int((_arguments.seconds("max_seconds", max_seconds, 0.001) or 0) * 1e9),
        "seed": _arguments.whole("seed", seed or 0, 0, 2**64 - 1),
        "confidence": _arguments.real("confidence", confidence, 0.5, 0.99999),
        "tolerance": (
            0 if tolerance is None else _arguments.real("tolerance", tolerance, 0, 1000) or -1
        ),
        "fail_above": _arguments.real("fail_above", fail_above or 0, 0, 1000),
        "width": _display.width(),
    }
    if saved is not None:
        path = _arguments.text("saved", saved)
        if contenders:
            raise UsageError("saved takes the place of callables and commands; see baseline=")
        chosen = (name for each in request.events + request.metrics for name in each.split(b","))
        return Comparison(_hwtally.compare(**options, saved=path, value_names=tuple(chosen)), 0, 1)

    def texts_for_each(name: str, value: object) -> tuple[bytes | None, ...] | None:
        values = one_for_each(name, value, len(contenders))
        return None if value is None else tuple(_arguments.optional_text(name, v) for v in values)

    anything: Sequence[Any] = contenders
    if not any(map(callable, [*contenders, *preparations])):
        if loops is not None:
            raise UsageError("loops is for callables; a command runs once in each run")
        result = _hwtally.compare(
            **options,
            commands=tuple(map(command_line, anything)),
            preparations=texts_for_each("prepare", prepare),
            setups=texts_for_each("setup", setup),
            cleanups=texts_for_each("cleanup", cleanup),
            inputs=texts_for_each("input", input),
            cpus=_arguments.cpu_list(cpus),
            events=request.resolve() if request else None,
            environment=_arguments.environment(env),
            directory=_arguments.optional_text("cwd", cwd),
        )
        return Comparison(result, len(contenders), loops=1)

    check_functions(contenders, preparations)
    if simulate:
        raise UsageError("only commands can be simulated; give one that calls the function")
    others = (setup, cleanup, input, cpus, region, cwd, env)
    if ignore_failure or shell or show_output or any(other is not None for other in others):
        raise UsageError("an argument is for commands, and not for callables; see help(compare)")
    resolved = request.resolve("" if request else countable_defaults(request))
    if loops is None:
        loops = 1 if any(preparations) else choose_loops(anything)
    loops = _arguments.whole("loops", loops, 1)
    counters = _counters.open_own(resolved, all_threads)
    result = compare_functions(anything, preparations, counters, loops, options)
    return Comparison(result, len(contenders), loops)
