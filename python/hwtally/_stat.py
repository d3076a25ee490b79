# SPDX-License-Identifier: MIT
"""Counts a command, other processes or CPUs."""

from __future__ import annotations

from . import _arguments, _counters, _hwtally
from ._errors import UsageError
from ._measurement import LEAST_INTERVAL, describe, frame_ms, measure, new_workload
from ._result import live_meta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal, overload

    from ._arguments import Command, Ids, Level, Metrics, Names, Path
    from ._measurement import Measurement, Stream
    from ._result import Result


if TYPE_CHECKING:

    @overload
    def stat(
        command: Command | None = ...,
        events: Names | None = ...,
        *,
        interval: None = ...,
        wait: Literal[True] = ...,
        **options: Any,
    ) -> Result:
        ...

    @overload
    def stat(
        command: Command | None = ...,
        events: Names | None = ...,
        *,
        interval: float,
        **options: Any,
    ) -> Measurement:
        ...

    @overload
    def stat(
        command: Command | None = ...,
        events: Names | None = ...,
        *,
        wait: Literal[False],
        **options: Any,
    ) -> Measurement:
        ...


def stat(  # type: ignore[misc]
    command: Command | None = None,
    events: Names | None = None,
    *,
    metrics: Metrics | None = None,
    pids: Ids | None = None,
    tids: Ids | None = None,
    program: Names | None = None,
    cpus: str | Ids | None = None,
    seconds: float | None = None,
    interval: float | None = None,
    wait: bool = True,
    by: Names | None = None,
    inherit: bool = True,
    chunk: int | Literal["auto"] | None = None,
    simulate: bool = False,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Stream = None,
    stdout: Stream = None,
    stderr: Stream = None,
    level: Level | None = None,
    keep_going: bool = False,
    sysfs: Path | None = None,
    procfs: Path | None = None,
    cpuid: str | None = None,
) -> Result | Measurement:
    """Counts a command, running processes or threads, programs by name, or CPUs.

    It waits for the end and returns a Result, or with `interval` or wait=False returns a running
    Measurement at once. A command that fails is no error: see `returncode`.

    command: a list of words, or a str that is split as by a shell. Beside another target, it only
        sets the span. Without any target, all CPUs are counted.
    pids, tids: processes with all their threads, and single threads.
    program: every process of that name, now or later. "*" is every program.
    cpus: "0,4-7", "all", or numbers.
    seconds: the end. A command that still runs gets SIGTERM, and a second later SIGKILL.
    interval: the seconds of each result that iterating gives.
    by: labels that get readings of their own: "cpu", "package", "node", "pid", "tid", "pmu".
    inherit: count the threads and processes that the target creates too.
    chunk: let so many events count at a time, in turns; "auto" is as many as fit.
    simulate: count the command's "instructions", or also its "branches", "loads" and "stores", on
        a simulated CPU, which needs no PMU. There are no times, and `by` may be "function".
    cwd, env, stdin, stdout, stderr: as in subprocess.run(), but for PIPE.

    count() describes the other arguments.
    """
    argv = () if command is None else _arguments.argv(command)
    processes, threads = _arguments.ids("pids", pids), _arguments.ids("tids", tids)
    programs = _arguments.texts("program", program)
    cpu_list = _arguments.cpu_list(cpus)
    seconds = _arguments.seconds("seconds", seconds)
    interval = _arguments.seconds("interval", interval, LEAST_INTERVAL)
    has_tasks = bool(processes or threads)
    if program is not None and not programs:
        raise UsageError("program is empty; name at least one, or leave it out")
    if has_tasks + bool(programs) + (cpus is not None) > 1:
        raise UsageError("pids and tids, program and cpus are different targets; give one of them")
    if simulate and interval:
        raise UsageError("a simulation measures no time, so it has no intervals; leave one out")
    if not (argv or has_tasks or programs) and cpu_list is None:
        cpu_list = b"all"

    split = _arguments.label_set(by) | (_arguments.label_set("pid") if programs else 0)
    flags = 0 if inherit else _hwtally.COUNTERS_NO_INHERIT
    if b"*" in programs:
        flags |= _hwtally.COUNTERS_ALL_PROGRAMS
    if split & _counters.BY_TASK:
        flags |= _hwtally.COUNTERS_LIVE if interval or not wait else 0
        flags |= 0 if interval else _hwtally.COUNTERS_KEEP_EXITED
    turn_events = 0 if chunk is None or chunk == "auto" else _arguments.whole("chunk", chunk, 1)
    options = {
        "programs": () if b"*" in programs else programs,
        "cpus": cpu_list,
        "split": split,
        "flags": flags,
        "sharing": _hwtally.SHARING_AUTO if chunk is None else _hwtally.SHARING_TURNS,
        "turn_events": turn_events,
        "frame_ms": frame_ms(interval, seconds),
    }
    machine = _arguments.machine(level, keep_going, sysfs, procfs, cpuid, simulate)
    defaults = _counters.CPU_EVENTS if cpu_list else _counters.TASK_EVENTS
    request = _arguments.EventRequest(events, metrics, machine)
    resolved = request.resolve("instructions" if simulate else defaults)
    targets = {"program": programs, "process": processes, "thread": threads, "CPU": cpu_list}
    workload = new_workload(argv, cwd, env, (stdin, stdout, stderr))
    return measure(
        workload,
        lambda: _counters.open_counters(resolved, workload, processes, threads, **options),
        live_meta("stat", describe(argv, targets), argv),
        seconds=seconds,
        interval=interval,
        wait=wait,
        has_tasks=has_tasks,
        split=split,
    )
