# SPDX-License-Identifier: MIT
"""Opens the extension's counters."""

from __future__ import annotations

import errno
import os
import sys

from . import _arguments, _hwtally
from ._errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TASK_EVENTS = "task-clock," + _hwtally.DEFAULT_EVENTS
CPU_EVENTS = "cpu-clock," + _hwtally.DEFAULT_EVENTS
BY_TASK = _arguments.label_set("pid,tid")


def packed(ids: list[int]) -> bytes:
    """An array of C's int."""
    return b"".join(number.to_bytes(4, sys.byteorder) for number in ids)


def raise_file_limit() -> bool:
    """Raises the soft limit to the hard one, as the command does. Returns whether it rose."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return soft < hard


def open_counters(
    events: _hwtally.Events, workload: _hwtally.Workload | None, **options: Any
) -> _hwtally.Counters:
    """Each event takes a descriptor on each thread or CPU, so the usual 1024 are soon used up."""
    try:
        return _hwtally.Counters(events, workload, **options)
    except Error as error:
        if error.errno != errno.EMFILE or not raise_file_limit():
            raise
    return _hwtally.Counters(events, workload, **options)


def open_own(events: _hwtally.Events, all_threads: bool, split: int = 0) -> _hwtally.Counters:
    """Stopped counters of this process with all that it starts, or of the calling thread alone."""
    flags = _hwtally.COUNTERS_STOPPED | (0 if all_threads else _hwtally.COUNTERS_NO_INHERIT)
    if split & BY_TASK:
        flags |= _hwtally.COUNTERS_KEEP_EXITED
    pids = packed([os.getpid()] if all_threads else [])
    return open_counters(events, None, pids=pids, split=split, flags=flags)
