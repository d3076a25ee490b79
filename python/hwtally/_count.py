# SPDX-License-Identifier: MIT
"""Counts a block or a function of this process."""

from __future__ import annotations

import _thread
import os

from . import _arguments, _counters
from ._errors import StateError, UsageError
from ._result import Result, live_meta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, ParamSpec, Protocol, TypeVar, overload

    from ._arguments import Level, Metrics, Names, Path

    P = ParamSpec("P")
    R = TypeVar("R", covariant=True)

    class Counted(Protocol[P, R]):
        counts: Result | None

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
            ...


class Count:
    """What count() returns: a context manager for one block at a time, and a decorator."""

    def __init__(
        self,
        request: _arguments.EventRequest,
        all_threads: bool,
        split: int,
        report: Callable[[Result], object] | None,
        subject: str,
    ) -> None:
        self._request = request
        self._all_threads = all_threads
        self._split = split
        self._report = report
        self._subject = subject
        self._in_use = _thread.allocate_lock()

    def __enter__(self) -> Result:
        if not self._in_use.acquire(blocking=False):
            raise StateError("this count() is in use by another block; call count() for each")
        try:
            self._pid = os.getpid()
            self._result = Result.__new__(Result)
            events = self._request.resolve(_counters.TASK_EVENTS)
            self._counters = _counters.open_own(events, self._all_threads, self._split)
            self._counters.start()
        except BaseException:
            self._in_use.release()
            raise
        return self._result

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        counters, result = self._counters, self._result
        try:
            counters.stop()
            Result.__init__(result, [counters.read(False)], live_meta("stat", self._subject))
        except StateError:
            # A child that was forked in the block leaves it too, and has counted nothing.
            if self._pid != os.getpid():
                return
            raise
        finally:
            counters.close()
            self._in_use.release()
        if self._report:
            self._report(result)

    def __call__(self, function: Callable[P, R]) -> Counted[P, R]:
        from ._decorate import decorate

        def report(result: Result) -> None:
            counted.counts = result
            if self._report:
                self._report(result)

        # A misspelt event then fails where it stands, and not at the first call.
        self._request.resolve(_counters.TASK_EVENTS)
        subject = getattr(function, "__qualname__", "the function") + "()"
        counted: Counted[P, R] = decorate(
            function, lambda: Count(self._request, self._all_threads, self._split, report, subject)
        )
        counted.counts = None
        return counted


if TYPE_CHECKING:

    @overload
    def count(events: Callable[P, R]) -> Counted[P, R]:
        ...

    @overload
    def count(
        events: Names | None = ...,
        *,
        metrics: Metrics | None = ...,
        all_threads: bool = ...,
        by: Names | None = ...,
        report: Callable[[Result], object] | None = ...,
        level: Level | None = ...,
        keep_going: bool = ...,
        sysfs: Path | None = ...,
        procfs: Path | None = ...,
        cpuid: str | None = ...,
    ) -> Count:
        ...


def count(
    events: Names | Callable[..., Any] | None = None,
    *,
    metrics: Metrics | None = None,
    all_threads: bool = True,
    by: Names | None = None,
    report: Callable[[Result], object] | None = None,
    level: Level | None = None,
    keep_going: bool = False,
    sysfs: Path | None = None,
    procfs: Path | None = None,
    cpuid: str | None = None,
) -> Any:
    """Counts a `with` block, or as a decorator each call, whose result is then `function.counts`.

    events: in perf's syntax, as "cycles,page-faults" or a list. The default is `hwtally stat`'s.
    metrics: names such as "ipc", or a dict from new names to their expressions.
    all_threads: count every thread of the process, old or new, and the children that it starts.
        Otherwise only the calling thread is counted.
    by: labels that get readings of their own, such as "tid".
    report: is called with each result, as `print` could be.
    level: count only "user" or "kernel" mode.
    keep_going: an unknown event is no error, but a reading that says so.
    sysfs, procfs, cpuid: as the command's options of these names.

    If the counters may need half of the soft limit on open files, as with by="tid", that limit is
    raised to the hard one. It stays so, and later children inherit it.
    """
    if report is not None and not callable(report):
        raise UsageError("report must be a callable that takes a Result, such as print")
    machine = _arguments.machine(level, keep_going, sysfs, procfs, cpuid)
    request = _arguments.EventRequest(None if callable(events) else events, metrics, machine)
    subject = "this process" if all_threads else "this thread"
    counting = Count(request, all_threads, _arguments.label_set(by), report, subject)
    return counting(events) if callable(events) else counting
