# SPDX-License-Identifier: MIT
"""The events and metrics that a machine knows by name."""

from __future__ import annotations

from . import _arguments, _hwtally
from ._errors import NoReadingError
from ._frozen import Frozen, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._arguments import Level, Path


class Entry(Record):
    """An event or a metric, by its `kind`. `status` is "ok" if this user can count it here."""

    name: str
    kind: str
    description: str
    takes_counter: bool | None
    """Whether it needs one of a PMU's counters. None if that is not known here."""
    status: str
    reason: str | None


class Catalogue(Frozen):
    """Iterating gives each Entry, and `catalogue["name"]` the first of that name."""

    entries: tuple[Entry, ...]
    counters: int | None
    """How many counters of one CPU or box take any event. None without a PMU."""
    fixed_counters: int | None
    """How many more serve one event each."""

    def __init__(self, entries: tuple[Entry, ...], counters: int | None, fixed: int | None) -> None:
        vars(self).update(entries=entries, counters=counters, fixed_counters=fixed)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, name: object) -> bool:
        return any(entry.name.lower() == str(name).lower() for entry in self.entries)

    def __getitem__(self, name: str) -> Entry:
        found = [entry for entry in self.entries if entry.name.lower() == str(name).lower()]
        if not found:
            raise NoReadingError(f"there is no event or metric {name!r}; `hwtally list` searches")
        return min(found, key=lambda entry: entry.name != name)

    def __repr__(self) -> str:
        countable = sum(entry.status == "ok" for entry in self.entries)
        return f"<hwtally.Catalogue of {len(self)} names, of which {countable} can be counted here>"


def catalogue(
    pmu: str | None = None,
    *,
    level: Level | None = None,
    sysfs: Path | None = None,
    procfs: Path | None = None,
    cpuid: str | None = None,
) -> Catalogue:
    """Lists the named events and metrics, but for tracepoints, and tries each for this user.

    pmu: whose `counters` to give. The default is the kind of core that has the fewest.
    """
    machine = _arguments.machine(level, False, sysfs, procfs, cpuid)
    entries, counters, fixed = _hwtally.catalogue(machine, _arguments.optional_text("pmu", pmu))
    return Catalogue(tuple(map(Entry, entries)), counters, fixed)
