# SPDX-License-Identifier: MIT
"""The totals of regions. region() itself is the extension's."""

from __future__ import annotations

from . import _arguments, _hwtally
from ._result import Result, live_meta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._arguments import Names


def enable_regions(events: Names | None = None, *, metrics: Names | None = None) -> None:
    """Switches regions on. The default events are those of $HWTALLY_EVENTS and $HWTALLY_METRICS."""
    _hwtally.enable_regions(
        b",".join(_arguments.texts("events", events)) or None,
        b",".join(_arguments.texts("metrics", metrics)) or None,
    )


def read_regions() -> Result:
    """The totals of the regions that have ended: `.find("cycles", region="solve")`."""
    return Result([_hwtally.read_regions()], live_meta("regions", "this process"))
