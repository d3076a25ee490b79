# SPDX-License-Identifier: MIT
"""Checks users' arguments, and gives them the forms that the extension takes."""

from __future__ import annotations

import os

from . import _hwtally
from ._errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any, Literal

    Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
    Names = str | Iterable[str]
    Metrics = Names | Mapping[str, str]
    Command = Path | Sequence[Path]
    Ids = int | Iterable[int]
    Level = Literal["user", "kernel"]
    Machine = tuple[bytes | None, bytes | None, bytes | None, int, int]

INT_MAX = 2**31 - 1
MOST_SECONDS = 10**9


def text(name: str, value: Path) -> bytes:
    try:
        encoded = os.fsencode(value)
    except (TypeError, UnicodeError):
        raise UsageError(f"{name} must be a text or a path, not {value!r:.60}") from None
    if b"\0" in encoded:
        raise UsageError(f"{name} must not hold a NUL character")
    return encoded


def optional_text(name: str, value: Path | None) -> bytes | None:
    return None if value is None else text(name, value)


def texts(name: str, values: Path | Iterable[Path] | None) -> tuple[bytes, ...]:
    """One text, or several."""
    if values is None:
        return ()
    is_one = isinstance(values, (str, bytes)) or not hasattr(values, "__iter__")
    several: Any = [values] if is_one else values
    return tuple(text(name, value) for value in several)


def whole(name: str, value: int, least: int = 0, most: int = INT_MAX) -> int:
    if not hasattr(value, "__index__") or not least <= int(value) <= most:
        raise UsageError(f"{name} must be a whole number from {least} to {most}, not {value!r:.60}")
    return int(value)


def real(name: str, value: float, least: float, most: float) -> float:
    if not hasattr(value, "__float__") or not least <= value <= most:
        raise UsageError(f"{name} must be a number from {least:g} to {most:g}, not {value!r:.60}")
    return float(value)


def seconds(name: str, value: float | None, least: float = 0) -> float | None:
    return None if value is None else real(name, value, least, MOST_SECONDS)


def choice(name: str, value: object, choices: Sequence[object]) -> int:
    """The position of the value among the choices."""
    if value not in choices:
        raise UsageError(f"{name} must be one of {list(choices)}, not {value!r:.60}")
    return choices.index(value)


def ids(name: str, values: Ids | None) -> list[int]:
    if values is None:
        return []
    several = values if hasattr(values, "__iter__") else [values]
    checked = [whole(f"each of {name}", value) for value in several]
    if not checked:
        raise UsageError(f"{name} is empty; name at least one, or leave it out")
    return checked


def cpu_list(cpus: str | Ids | None) -> bytes | None:
    if cpus is None or isinstance(cpus, str):
        return optional_text("cpus", cpus)
    return ",".join(map(str, ids("cpus", cpus))).encode()


def label_set(by: Names | None) -> int:
    """The library's set of the labels in "cpu,pid" or ["cpu", "pid"]."""
    names = {name.strip() for name in os.fsdecode(b",".join(texts("by", by))).split(",") if name}
    # The numbers of cores and dies repeat from package to package.
    if "core" in names:
        names.add("die")
    if "die" in names:
        names.add("package")
    return sum(1 << choice("a label", name, _hwtally.LABELS) for name in names)


def argv(command: Command) -> tuple[bytes, ...]:
    """A str is split into words as by a shell, which is not run."""
    if isinstance(command, str):
        import shlex

        try:
            command = shlex.split(command)
        except ValueError as error:
            raise UsageError(f"cannot split {command!r} into words: {error}") from None
    words = texts("each word of a command", command)
    if not words:
        raise UsageError("the command is empty; name a program")
    return words


def environment(env: Mapping[str, str] | None) -> tuple[bytes, ...] | None:
    if env is None:
        return None
    if not hasattr(env, "items"):
        raise UsageError("env must be a mapping from names to values, as os.environ is")
    return tuple(text("env", name) + b"=" + text("env", value) for name, value in env.items())


def machine(
    level: Level | None = None,
    keep_going: bool = False,
    sysfs: Path | None = None,
    procfs: Path | None = None,
    cpuid: str | None = None,
    simulate: bool = False,
) -> Machine:
    """The fields of struct hwt_events_options."""
    return (
        optional_text("sysfs", sysfs),
        optional_text("procfs", procfs),
        optional_text("cpuid", cpuid),
        choice("level", level, (None, "user", "kernel")),
        (_hwtally.EVENTS_KEEP_GOING if keep_going else 0)
        | (_hwtally.EVENTS_SIMULATE if simulate else 0),
    )


class EventRequest:
    """Events and metrics by name. Each job resolves them anew, since jobs cannot share a list."""

    def __init__(self, events: Names | None, metrics: Metrics | None, machine: Machine) -> None:
        self.machine = machine
        # topdown() gives its analysis in place of metrics.
        self.analysis = metrics if isinstance(metrics, _hwtally.Topdown) else None
        metrics = None if self.analysis else metrics
        self.events = texts("events", events)
        self.metrics = texts("metrics", metrics)
        pairs = metrics.items() if metrics is not None and hasattr(metrics, "items") else ()
        self.definitions = tuple(text("a metric", part) for pair in pairs for part in pair)
        if not self and (events is not None or metrics is not None):
            raise UsageError("the list of events is empty; name one, or leave the list out")

    def __bool__(self) -> bool:
        return bool(self.events or self.metrics)

    def resolve(self, default: str = "") -> _hwtally.Events:
        events = self.events if self or self.analysis else (default.encode(),)
        metrics = b",".join(self.metrics) if self.metrics else None
        resolved = _hwtally.Events(self.machine, events, self.definitions, metrics)
        if self.analysis:
            self.analysis.add_nodes(resolved)
        return resolved
