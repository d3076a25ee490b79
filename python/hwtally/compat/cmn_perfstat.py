# SPDX-License-Identifier: MIT
"""The interface of cmn_perfstat, from Arm's cmn-tools. It counts on all CPUs.

Each function gives one result for each event, in order, and None for one that was not counted.
"""

import shlex
import sys
from collections.abc import Sequence
from time import monotonic

import hwtally

from . import _checked_value, _warn

o_time = 0.1
o_chunk_size: int | None = 1000
o_verbose = 0
o_perf_bin = "perf"  # Ignored, since no perf is run.

_DEFAULT_CHUNK_SIZE = -2


class Reading:
    """The count of one event. `value` is extrapolated if `fraction_running` is less than 1."""

    def __init__(self, event: str, reading: hwtally.Reading) -> None:
        self.event = event
        self.name = reading.name
        self.value = self.scaled_value = reading.value
        self.raw_value = reading.raw
        self.rate = reading.rate
        self.time_running_ns = reading.running_ns
        self.fraction_running = (
            (reading.running_ns or 0) / reading.enabled_ns if reading.enabled_ns else 1.0)

    def __repr__(self) -> str:
        return f"Reading({self.event!r}, value={self.value}, rate={self.rate})"


def _count(events: Sequence[str], time: float | None, command: str | Sequence[str] | None = None,
           by: str | None = None) -> list[dict[int | None, Reading | None]]:
    """Returns each event's readings by NUMA node, or under None if they are not split."""
    counts: list[dict[int | None, Reading | None]] = [{} for _ in events]
    if not events:
        return counts
    if isinstance(events, str):
        raise hwtally.UsageError(f"give a list of events, such as [{events!r}]")
    if time is None and not command:
        time = o_time
    argv = shlex.split(command) if isinstance(command, str) else command
    try:
        result = hwtally.stat(argv or None, events, cpus="all", seconds=time, by=by,
                              keep_going=True)
    except (hwtally.UnsupportedError, hwtally.DeniedError) as error:
        _warn(str(error))
        return counts
    if o_verbose:
        print(result, file=sys.stderr)
    if len({reading.index for reading in result}) != len(events):
        raise hwtally.UsageError("an item of the list has several events: give each on its own")
    for reading in result:
        places = counts[reading.index]
        if reading.node in places:
            _warn(f"the clocks of several meshes are not added, so {reading.name} is the first "
                  f"one's: name {reading.pmu} to get another")
        elif _checked_value(reading) is None:
            places[reading.node] = None
        else:
            places[reading.node] = Reading(events[reading.index], reading)
    return counts


def perf_raw(events: Sequence[str], time: float | None = None,
             command: str | Sequence[str] | None = None) -> list[Reading | None]:
    """Counts the events together, for `time` seconds or while `command` runs."""
    return [places.get(None) for places in _count(events, time, command)]


def perf_raw_chunked(events: Sequence[str], time: float | None = None,
                     chunk_size: int | None = _DEFAULT_CHUNK_SIZE) -> list[Reading | None]:
    """Counts `chunk_size` events at once, each chunk for `time` seconds. None means all."""
    size = o_chunk_size if chunk_size == _DEFAULT_CHUNK_SIZE else chunk_size
    if size is None or size >= len(events):
        return perf_raw(events, time)
    if size < 1:
        raise hwtally.UsageError(f"a chunk cannot have {size} events: give 1 or more, or None")
    return [reading for first in range(0, len(events), size)
            for reading in perf_raw(events[first:first + size], time)]


def perf_stat(events: Sequence[str], time: float | None = None) -> list[float | None]:
    """Returns each event's count."""
    return [reading.value if reading else None for reading in perf_raw_chunked(events, time)]


def perf_rate(events: Sequence[str], time: float | None = None) -> list[float | None]:
    """Returns each event's count for each second."""
    return [reading.rate if reading else None for reading in perf_raw_chunked(events, time)]


def perf_rate_per_node(events: Sequence[str],
                       time: float | None = None) -> list[list[float | None] | None]:
    """Returns a list for each event, whose indexes are the numbers of the NUMA nodes."""
    counts = _count(events, time, by="node")
    last = max((node or 0 for places in counts for node in places), default=0)
    return [[reading.rate if reading else None for reading in map(places.get, range(last + 1))]
            if any(places.values()) else None for places in counts]


def cmn_frequency(instance: int = 0, time: float | None = None) -> float | None:
    """Returns the clock of one mesh, in Hz."""
    return perf_rate([f"arm_cmn_{instance}/dtc_cycles/"], time)[0]


def cpu_frequency(time: float = 0.1) -> float | None:
    """Returns the clock of the busy CPUs, in Hz. It keeps one busy meanwhile."""
    with hwtally.freq(wait=False, sensors=False) as measurement:
        end = monotonic() + time
        while monotonic() < end:
            pass
        mhz = _checked_value(measurement.stop()["busy_mhz"])
    return None if mhz is None else mhz * 1e6
