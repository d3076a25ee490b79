# SPDX-License-Identifier: MIT
"""The interface of ibmperf, from Chromium's Syzygy. Its metrics are hwtally's events."""

import enum
from collections.abc import Iterable

import hwtally

from . import _checked_value


class Error(hwtally.Error):
    """The base of this module's errors."""


class ExecutionFailed(Error):
    """The counters could not be opened or read."""


class InvalidMetric(Error):
    """A name is unknown, or cannot be counted here."""


class NotRunning(Error):
    """Query() was called without Start()."""


class UnexpectedOutput(Error):
    """Never raised, since no program's output is parsed."""


class PrivilegeLevel(enum.IntEnum):
    KERNEL = 0
    USER = 1
    ANY = 2


class HardwarePerformanceCounter:
    """Counts every process, and answers by the name of a program.

    Any number of `free_metrics` can be counted at once, and `max_counters` of `non_free_metrics`.
    """

    def __init__(self) -> None:
        catalogue = hwtally.catalogue()
        events = [entry for entry in catalogue if entry.kind == "event" and entry.status == "ok"]
        self.metrics = {entry.name: entry.description for entry in events}
        self.free_metrics = {entry.name for entry in events if entry.takes_counter is False}
        self.non_free_metrics = set(self.metrics) - self.free_metrics
        self.max_counters = catalogue.counters or 0
        self._names: list[str] = []
        self._measurement: hwtally.Measurement | None = None

    def Start(self, names: Iterable[str], privilege_level: int = PrivilegeLevel.USER) -> None:
        """Starts counting from zero."""
        names = list(names)
        for name in names:
            if name not in self.metrics:
                raise InvalidMetric(f"{name!r} cannot be counted here: choose from .metrics")
        level = ("kernel", "user", None)[PrivilegeLevel(privilege_level)]
        self.Stop()
        try:
            self._measurement = hwtally.stat(events=names, program="*", by="pid", level=level,
                                             wait=False)
        except hwtally.Error as error:
            raise ExecutionFailed(str(error)) from error
        self._names = names

    def Query(self, program: str) -> dict[str, dict[int, float]]:
        """Returns {metric: {pid: count}} so far. A count that is missing is 0, with a warning."""
        if self._measurement is None:
            raise NotRunning("nothing is being counted: call Start() first")
        try:
            result = self._measurement.query(program)
        except hwtally.Error as error:
            raise ExecutionFailed(str(error)) from error
        counts: dict[str, dict[int, float]] = {name: {} for name in self._names}
        for reading in result:
            count = _checked_value(reading)
            if reading.pid is not None:
                counts[reading.name][reading.pid] = count or 0
        return counts

    def Stop(self) -> None:
        """Stops counting, and discards all counts."""
        if self._measurement is not None:
            self._measurement.close()
        self._measurement = None
