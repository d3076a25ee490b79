# SPDX-License-Identifier: MIT
"""Top-down analysis."""

from __future__ import annotations

from . import _arguments, _counters, _hwtally
from ._errors import UsageError
from ._result import Result
from ._stat import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._arguments import Command


def topdown(
    command: Command | None = None, *, depth: int | None = None, drill: bool = False, **options: Any
) -> Result:
    """Divides the time of a core among its causes, and names the bottleneck.

    Each reading is a node of the tree, in percent, with its `parent` and `depth`. `findings` has
    one for each place and kind of core, which is named after the bottleneck.

    depth: count the tree down to this level, in one run.
    drill: run again for the children of the bottleneck, level by level, down to `depth`.

    The target and the other options are those of stat(), without intervals.
    """
    for name in sorted(options.keys() & {"events", "metrics", "interval", "wait"}):
        raise UsageError(f"topdown() takes no {name}; stat() does")
    by_task = options.get("program") or _arguments.label_set(options.get("by")) & _counters.BY_TASK
    if drill and by_task:
        raise UsageError("drill cannot follow tasks from one run to the next; give depth=")
    if not by_task:
        options.setdefault("chunk", "auto")
    analysis = _hwtally.Topdown(
        0 if depth is None else _arguments.whole("depth", depth, 1),
        drill,
        () if command is None else _arguments.argv(command),
        _counters.packed(_arguments.ids("pids", options.get("pids"))),
        _counters.packed(_arguments.ids("tids", options.get("tids"))),
        _arguments.cpu_list(options.get("cpus")),
    )
    while True:
        run: Result = stat(command, metrics=analysis, **options)
        frame, drills_on = analysis.analyse(run._frames[0])
        if not drills_on or (run.returncode and options.get("seconds") is None):
            return Result([frame], run._meta | {"command": "topdown"}, returncode=run.returncode)
