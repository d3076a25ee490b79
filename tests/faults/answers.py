# SPDX-License-Identifier: MIT
"""Judges of what a run gave. Each raises Wrong unless it is the known answer, or says it is not."""

import json
import re
from collections import Counter
from typing import Any, Callable

from rig import Outcome

Reading = dict[str, Any]
# Takes the run, and the run without a fault.
Judge = Callable[[Outcome, Outcome], None]


class Wrong(Exception):
    pass


def readings(run: Outcome) -> list[Reading]:
    try:
        records = [json.loads(line) for line in run.files.get("out", b"").splitlines()]
    except ValueError as error:
        raise Wrong(f"the output is damaged: {error}") from error
    found = [record for record in records if record["record"] == "reading"]
    for reading in found:
        if reading["value"] is None and not reading.get("reason"):
            raise Wrong(f"no value and no reason: {reading}")
    return found


def is_sure(reading: Reading) -> bool:
    return reading["status"] in ("ok", "estimated")


def values(prefix: str, *known: float) -> Judge:
    """The readings whose names start with the prefix have these values, zeros apart."""
    def judge(run: Outcome, _: Outcome) -> None:
        rows = [row for row in readings(run) if row["name"].startswith(prefix)]
        sure = Counter(row["value"] for row in rows if is_sure(row) and row["value"])
        if sure - Counter(known) or (sure != Counter(known) and all(map(is_sure, rows))):
            raise Wrong(f"{prefix} is {sorted(sure.elements())}, not {sorted(known)}")
    return judge


def total(prefix: str, known: int, label: str = "name") -> Judge:
    """Over all frames, those of the readings that have the label add up to this."""
    def judge(run: Outcome, _: Outcome) -> None:
        rows = [row for row in readings(run) if row["name"].startswith(prefix) and label in row]
        found = sum(row.get("raw", row["value"]) or 0 for row in rows)
        if found > known or (found < known and all(map(is_sure, rows))):
            raise Wrong(f"{prefix} adds up to {found}, not {known}")
    return judge


def same_readings(names: str) -> Judge:
    """The readings whose names match are those of the run without a fault, place by place."""
    def by_place(run: Outcome) -> dict[tuple[Any, ...], Reading]:
        labels = "name", "cpu", "core", "package", "domain", "statistic", "region", "benchmark"
        return {tuple(map(row.get, labels)): row for row in readings(run)
                if re.fullmatch(names, row["name"])}

    def judge(run: Outcome, clean: Outcome) -> None:
        found, known = by_place(run), by_place(clean)
        for place, row in found.items():
            if is_sure(row) and (place not in known or row["value"] != known[place]["value"]):
                raise Wrong(f"{place} is {row['value']}, not {known.get(place, {}).get('value')}")
        if not known or (known.keys() - found.keys() and all(map(is_sure, found.values()))):
            raise Wrong(f"silently absent: {sorted(known.keys() - found.keys(), key=str)[:3]}")
    return judge


def same_file(name: str, varying: bytes = b"^$") -> Judge:
    """The file is that of the run without a fault, apart from what matches the pattern."""
    def judge(run: Outcome, clean: Outcome) -> None:
        found, known = (re.sub(varying, b"", each.files.get(name, b"")) for each in (run, clean))
        if not known or found != known:
            lines = set(found.splitlines()) ^ set(known.splitlines())
            raise Wrong(f"{name} differs: {sorted(lines)[:2]!r:.500}")
    return judge


def same_findings(run: Outcome, clean: Outcome) -> None:
    """The findings have the names of those without a fault, unless a reading is not sure."""
    found, known = (re.findall(rb'"record":"finding".*?"name":"(\w+)"', each.files.get("out", b""))
                    for each in (run, clean))
    if not known or (found != known and all(map(is_sure, readings(run)))):
        raise Wrong(f"the findings are {found}, not {known}")


def has(name: str, pattern: bytes) -> Judge:
    def judge(run: Outcome, _: Outcome) -> None:
        if not re.search(pattern, run.files.get(name, b"")):
            raise Wrong(f"{name} is {run.files.get(name)!r:.300}, without {pattern!r}")
    return judge


def prints(pattern: str) -> Judge:
    def judge(run: Outcome, _: Outcome) -> None:
        if not re.search(pattern, run.stdout):
            raise Wrong(f"printed {run.stdout!r:.300}, not {pattern}")
    return judge


def unless_warned(inner: Judge) -> Judge:
    """For output that has no status of its own: a message may tell what it lacks."""
    def judge(run: Outcome, clean: Outcome) -> None:
        if len(run.stderr.splitlines()) <= len(clean.stderr.splitlines()):
            inner(run, clean)
    return judge
