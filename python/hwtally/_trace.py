# SPDX-License-Identifier: MIT
"""Merged traces."""

from __future__ import annotations

import os

from . import _arguments, _hwtally
from ._errors import StateError, UsageError, warn_of_damage
from ._frozen import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ._arguments import Names, Path

LAST_TIME = 2**64 - 1
BATCH_POINTS = 1 << 16


class Source(Record):
    """Who logged a point: a thread, or the processor or cluster of a stat array."""

    name: str | None
    id: str | None
    pid: int | None
    tid: int | None
    host: str | None
    rank: int | None


class Trace:
    """Points in time order, which may be more than fit the memory. Iterating gives batches()."""

    def __init__(self, merged: _hwtally.Merge, facts: dict[str, Any]) -> None:
        notices = os.fsdecode(facts["notices"]).split("\0")[:-1]
        self._merged = merged
        self._size: int = facts["size"]
        self._reader = object()
        self.sources = tuple(map(Source, facts["sources"]))
        """A point's `source` is a position in these."""
        self.series: tuple[str, ...] = tuple(facts["series"])
        """A point's `series` is a position in these names."""
        self.clock: str = facts["clock"]
        """The unit of a point's `time`: "ns", or "ticks" if all input is stat arrays."""
        self.clock_hz: int | None = facts["clock_hz"] or None
        self.lost: int = facts["lost"]
        """How many records were lost while the recordings were made."""
        self.damage = tuple(notice[1:] for notice in notices if notice[0] == "1")
        """A line for each part of a file that was left out."""
        self.notes = tuple(notice[1:] for notice in notices if notice[0] == "0")
        """A line for each oddity that lost nothing, such as a file of another kind."""

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[_hwtally.Points]:
        return self.batches()

    def batches(
        self, size: int = BATCH_POINTS, *, first: int = 0, last: int = LAST_TIME
    ) -> Iterator[_hwtally.Points]:
        """Up to `size` points at a time, of the times from `first` to `last`, both included.

        numpy.asarray(batch) has the fields time, value, source and series, and copies nothing.
        """
        size = min(_arguments.whole("size", size, 1), max(self._size, 1))
        first = _arguments.whole("first", first, 0, LAST_TIME)
        last = _arguments.whole("last", last, 0, LAST_TIME)
        self._reader = reader = object()
        self._merged.rewind(first, last)
        while self._reader is reader:
            points = self._merged.next(size)
            if self._reader is not reader:
                break
            if not points:
                return
            yield points
        raise StateError("another loop has begun to read this trace; merge() it once for each")

    def to_pandas(self) -> Any:
        """A pandas.DataFrame of all the points, with the name of each series and source."""
        from . import _pandas

        return _pandas.from_points(self, self.series, self.sources)

    def close(self) -> None:
        """Frees its memory and temporary files. The batches stay valid."""
        self._merged.close()

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<hwtally.Trace of {len(self)} points from {len(self.sources)} sources>"


def merge(*paths: Path, select: Names | None = None, tsc_hz: int | None = None) -> Trace:
    """Merges recordings, trace points and Cforall's stat arrays, from files or directories.

    select: globs of the series to keep.
    tsc_hz: the rate of the stat arrays' ticks. Merging them with recordings needs it.
    """
    if not paths:
        raise UsageError("there is nothing to merge; name a file or a directory")
    hz = _arguments.whole("tsc_hz", tsc_hz or 0, 0, LAST_TIME)
    patterns = _arguments.texts("select", select)
    trace = Trace(*_hwtally.merge(_arguments.texts("a path", paths), patterns, hz))
    lost = f"{trace.lost} records were lost while the trace was recorded"
    warn_of_damage(trace.damage + (lost,) * bool(trace.lost))
    return trace
