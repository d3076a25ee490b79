# SPDX-License-Identifier: MIT
"""Opens the extension's counters."""

from __future__ import annotations

import os
import resource
import sys

from . import _arguments, _hwtally

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TASK_EVENTS = "task-clock," + _hwtally.DEFAULT_EVENTS
CPU_EVENTS = "cpu-clock," + _hwtally.DEFAULT_EVENTS
BY_TASK = _arguments.label_set("pid,tid")


def thread_count(pid: int) -> int:
    try:
        return len(os.listdir(f"/proc/{pid}/task"))
    except OSError:
        return 1


def make_room(descriptors: float) -> None:
    """Raises the soft limit on open files as the command does, but only if it may be too low.

    The library would otherwise let the events take turns, and leave the program few descriptors.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if descriptors > soft / 2:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def packed(ids: list[int]) -> bytes:
    """An array of C's int."""
    return b"".join(each.to_bytes(4, sys.byteorder) for each in ids)


def open_counters(
    events: _hwtally.Events,
    workload: _hwtally.Workload | None,
    pids: list[int],
    tids: list[int],
    **options: Any,
) -> _hwtally.Counters:
    cpus = os.cpu_count() or 1
    places = len(tids) + sum(map(thread_count, pids)) + (cpus if options.get("cpus") else 1)
    is_unbounded = options["split"] & BY_TASK
    # Each thread also has a descriptor for its records on each CPU.
    make_room(float("inf") if is_unbounded else places * (events.size() + cpus))
    return _hwtally.Counters(events, workload, packed(pids), packed(tids), **options)


def open_own(events: _hwtally.Events, all_threads: bool, split: int = 0) -> _hwtally.Counters:
    """Stopped counters of this process with all that it starts, or of the calling thread alone."""
    flags = _hwtally.COUNTERS_STOPPED | (0 if all_threads else _hwtally.COUNTERS_NO_INHERIT)
    if split & BY_TASK:
        flags |= _hwtally.COUNTERS_KEEP_EXITED
    pids = [os.getpid()] if all_threads else []
    return open_counters(events, None, pids, [], split=split, flags=flags)
