# SPDX-License-Identifier: MIT
"""What a result holds."""

from __future__ import annotations

from ._frozen import Record
from ._hwtally import LABELS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Reading(Record):
    """A value with its unit, status and labels, under the names of a record in JSON Lines.

    A field that does not apply is None. So is a missing value, whose `status` and `reason` say why.
    Clocks count in ns, and `time`, `start`, `elapsed` and `unix_time` are in seconds.
    """

    name: str
    index: int
    value: int | float | None = None
    unit: str
    status: str
    reason: str | None = None
    kind: str
    role: str | None = None
    source: str | None = None
    rate: float | None = None
    time: float | None = None
    start: float
    elapsed: float | None = None
    unix_time: float | None = None
    run: int | None = None
    runs: int | None = None
    raw: int | None = None
    enabled_ns: int | None = None
    running_ns: int | None = None
    stddev: float | None = None
    low: float | None = None
    high: float | None = None
    derived: float | None = None
    derived_unit: str | None = None
    parent: str | None = None
    depth: int | None = None
    above_threshold: bool | None = None

    cpu: int | None = None
    core: int | None = None
    cluster: int | None = None
    die: int | None = None
    package: int | None = None
    node: int | None = None
    pid: int | None = None
    tid: int | None = None
    rank: int | None = None
    benchmark: str | None = None
    cache: str | None = None
    cgroup: str | None = None
    comm: str | None = None
    domain: str | None = None
    function: str | None = None
    host: str | None = None
    level: str | None = None
    parameter: str | None = None
    pmu: str | None = None
    region: str | None = None
    state: str | None = None
    statistic: str | None = None

    @property
    def labels(self) -> dict[str, int | str]:
        """The labels that it has, such as {"cpu": 3}."""
        return {name: value for name, value in vars(self).items() if name in LABELS}

    def _shown(self) -> dict[str, Any]:
        shown = {"name": self.name, "value": self.value, "unit": self.unit, "status": self.status}
        return shown | self.labels | ({"reason": self.reason} if self.reason else {})


class Finding(Record):
    """A conclusion in whole sentences. Its name says what it is about."""

    name: str | None
    text: str
