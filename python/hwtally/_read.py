# SPDX-License-Identifier: MIT
"""Saved results."""

from __future__ import annotations

import os

from . import _arguments, _hwtally
from ._errors import UsageError, from_errno, warn_of_damage
from ._result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    from ._arguments import Path


def expand(source: Path | IO[Any]) -> list[bytes | bytearray]:
    """Paths as bytes, or the contents of a file object as a bytearray."""
    if hasattr(source, "read"):
        contents = source.read()
        return [bytearray(os.fsencode(contents))]
    path = _arguments.text("a path", source)
    if not os.path.isdir(path):
        return [path]
    try:
        names = sorted(name for name in os.listdir(path) if not name.startswith(b"."))
    except OSError as error:
        raise from_errno(error.errno or 0, f"cannot list {source!r}: {error.strerror}") from None
    return [file for name in names if not os.path.isdir(file := os.path.join(path, name))]


def read(*sources: Path | IO[Any]) -> Result:
    """Reads our JSON Lines and CSV, or what perf stat printed: files, directories or file objects.

    `result["name"]` is the total of them all, and `result.frames` has each interval or run. A
    damaged line is left out with a DamagedInputWarning, and the totals that lack it are partial.
    """
    files = tuple(file for source in sources for file in expand(source))
    if not files:
        raise UsageError("there is nothing to read; name a file, or a directory that has some")
    frames, totals, records, damage, meta = _hwtally.read(files)
    # After the totals comes the finding about throttling, for a log that was saved without one.
    if totals and not totals[-1].info()["size"]:
        *totals, last = totals
        if not any(frame.findings() for frame in frames):
            records += [{"record": "finding", "name": n, "text": t} for n, t in last.findings()]
    meta.update(argv=_arguments.texts("argv", meta["argv"]), is_saved=True)
    if len(files) > 1:
        # Each reading has its host, and the rest may differ from file to file.
        meta = {"command": meta["command"], "is_saved": True, "started_ns": 0}
    meta["subject"] = files[0] if len(files) == 1 and isinstance(files[0], bytes) else None
    result = Result(frames, meta, totals=totals, records=records, damage=damage)
    warn_of_damage(result.damage)
    return result
