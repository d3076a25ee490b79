# SPDX-License-Identifier: MIT
"""A result: the readings of one span of time, or of all the spans in some files."""

from __future__ import annotations

import os

from . import _arguments, _display, _hwtally
from ._errors import NoReadingError, StateError
from ._frozen import Frozen
from ._reading import Finding, Reading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Literal, TypeVar

    from ._arguments import Names, Path

    T = TypeVar("T")
    Frames = tuple[_hwtally.Frame, ...]

MOST_SHOWN_FRAMES = 20


def live_meta(command: str, subject: str = "", argv: tuple[bytes, ...] = ()) -> dict[str, Any]:
    """The meta record of a measurement on this machine. The library fills in the rest."""
    return {"command": command, "subject": os.fsencode(subject) or None, "argv": argv or None}


class Result(Frozen):
    """Readings, which never change and can be pickled. `result["name"]` is that of the whole.

    Iterating gives every reading, with the parts, sums and statistics that were measured.
    """

    returncode: int | None
    """The command's exit status as a shell gives it: 128+N after signal N."""
    elapsed: float | None
    """The seconds that were measured."""
    time: float | None
    """The end of the span, in seconds since the measurement began."""
    unix_time: float | None
    """The same moment on the wall clock."""
    user_time: float | None
    """The seconds that the kernel charged a command that has ended."""
    system_time: float | None
    damage: tuple[str, ...]
    """A line for each part of a file that was left out."""

    _frames: Frames
    _totals: Frames  # the frames added up over time
    _meta: dict[str, Any]
    _records: tuple[dict[str, Any], ...]
    _cache: dict[object, Any]

    def __init__(
        self,
        frames: Iterable[_hwtally.Frame],
        meta: dict[str, Any],
        *,
        returncode: int | None = None,
        totals: Iterable[_hwtally.Frame] | None = None,
        records: Iterable[dict[str, Any]] = (),
        damage: Iterable[str] = (),
    ) -> None:
        frames, damage = tuple(frames), tuple(damage)
        totals = frames if totals is None or (len(frames) == 1 and not damage) else tuple(totals)
        last = frames[-1].info() if frames else {}
        whole = totals[-1].info() if totals else {}
        has_times = last.get("has_cpu_times")
        if last.get("unix_ns"):
            meta = {"started_ns": max(last["unix_ns"] - last["time_ns"], 0)} | meta
        vars(self).update(
            returncode=returncode,
            elapsed=whole.get("elapsed_ns", 0) / 1e9 or None,
            time=last.get("time_ns", 0) / 1e9 or None,
            unix_time=last.get("unix_ns", 0) / 1e9 or None,
            user_time=last["user_ns"] / 1e9 if has_times else None,
            system_time=last["system_ns"] / 1e9 if has_times else None,
            damage=damage,
            _frames=frames,
            _totals=totals,
            _meta=meta,
            _records=tuple(records),
            _cache={},
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # count() hands out an empty result, and fills it when the block ends.
            if name in Result.__annotations__ and "_frames" not in vars(self):
                raise StateError(
                    "the counts are known only after their block, in the process that entered it; "
                    "to look at running counters, use stat(pids=os.getpid(), wait=False)"
                )
            raise AttributeError(f"a Result has no attribute {name!r}", name=name, obj=self)

    def _cached(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._cache:
            self._cache[key] = make()
        value: T = self._cache[key]
        return value

    @property
    def readings(self) -> tuple[Reading, ...]:
        return self._cached("readings", lambda: tuple(map(Reading, _hwtally.records(self._frames))))

    @property
    def frames(self) -> tuple[Result, ...]:
        """A result for each span: the intervals, runs and totals of a file."""
        if len(self._frames) == 1:
            return (self,)
        return tuple(Result([frame], self._meta) for frame in self._frames)

    @property
    def remarks(self) -> dict[str, str]:
        """Notes on all the readings, by their code, such as "processes_left"."""
        return dict(remark for frame in self._frames for remark in frame.remarks())

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Conclusions from the readings, in words."""
        pairs = [finding for frame in self._frames for finding in frame.findings()]
        pairs += [(r["name"], r["text"]) for r in self._records if r["record"] == "finding"]
        return tuple(Finding({"name": name, "text": text}) for name, text in pairs)

    @property
    def records(self) -> list[dict[str, Any]]:
        """The records of a file that are no readings, such as verdicts."""
        return [dict(record) for record in self._records]

    def __iter__(self) -> Iterator[Reading]:
        return iter(self.readings)

    def __len__(self) -> int:
        return self._cached("size", lambda: sum(frame.info()["size"] for frame in self._frames))

    def __contains__(self, name: object) -> bool:
        return name in (self if self._totals is self._frames else self.total())._by_name()

    def __getitem__(self, name: str) -> Reading:
        return self.find(name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.readings == other.readings

    def __hash__(self) -> int:
        return hash(self.readings)

    def total(self, by: Names | None = None) -> Result:
        """Adds the readings up over time and places, and keeps apart only the labels in `by`.

        Levels, such as temperatures, get their mean over time and are never added.
        """
        labels = _arguments.label_set(by)
        return self._cached(
            labels, lambda: Result(_hwtally.add_up(self._totals, labels), self._meta)
        )

    def find(self, name: str, /, **labels: int | str) -> Reading:
        """The reading of that name for all that has these labels: find("cycles", cpu=3)."""
        _arguments.label_set(labels)
        is_one_span = self._totals is self._frames
        found = self._matching(name, labels) if is_one_span else []
        if len(found) != 1:
            found = self.total(labels)._matching(name, labels)
        if len(found) == 1:
            return found[0]
        if found:
            places = "; ".join(str(reading.labels) for reading in found[:4])
            raise NoReadingError(
                f"{name!r} has {len(found)} readings that cannot be added up; choose one with "
                f"find({name!r}, LABEL=VALUE): {places}"
            )
        if name in self:
            raise NoReadingError(f"no reading of {name!r} has the labels {labels}")
        names = list(self.total()._by_name())
        raise NoReadingError(f"there is no reading {name!r}; choose from {names[:20]}")

    def _by_name(self) -> dict[str, list[Reading]]:
        def gather() -> dict[str, list[Reading]]:
            by_name: dict[str, list[Reading]] = {}
            for reading in self.readings:
                by_name.setdefault(reading.name, []).append(reading)
            return by_name

        return self._cached("by_name", gather)

    def _matching(self, name: str, labels: dict[str, int | str]) -> list[Reading]:
        found = [r for r in self._by_name().get(name, ()) if labels.items() <= vars(r).items()]
        if len(found) > 1:
            # Sensors come with their sums.
            sensors = (r for r in found if r.role == "sensor")
            found = [r for r in sensors if r.labels.keys() == labels.keys()] or found
            # A function's counts are among those of the whole, and a statistic is not the whole.
            found = [r for r in found if r.function is None] or found
            found = [r for r in found if r.statistic in (None, "sum", "median")] or found
        # Of an event that was asked for twice, the first stands for both.
        return [r for r in found if r.index == found[0].index or r.labels != found[0].labels]

    def to_pandas(self, rows: Literal["parts", "sums", "statistics", "all"] = "parts") -> Any:
        """A pandas.DataFrame with a row for each reading, and a column for each field in use.

        By default it has the finest `rows` alone, such as each CPU and each interval, so that their
        sum or mean is right. "sums" are the readings that repeat those, such as a package's, and
        "statistics" those such as a maximum. "all" mixes them, and adds the column `scope`.

        Where counts stand beside fractions, `value` holds ints and floats as objects, since pandas
        has no other type for both. Pick a name and call infer_objects(), or use astype(float).
        """
        from . import _pandas

        return _pandas.from_frames(self._frames, rows)

    def _write(self, frames: Frames, format: str, **options: Any) -> bytes:
        meta = dict(self._meta)
        for field in meta.keys() & {"command", "host", "kernel", "cpu_model"}:
            meta[field] = _arguments.optional_text(field, meta[field])
        return _hwtally.write(frames, _arguments.text("format", format), **meta, **options)

    def format(self, format: str = "table") -> str:
        """The text of one of the command's formats, such as "jsonl", "csv" or "prometheus"."""
        return self._write(self._frames, format, width=_display.width()).decode()

    def save(self, path: Path, format: str = "jsonl", *, append: bool = False) -> None:
        """Writes a file for read() and `hwtally report`. It replaces an old one only when whole."""
        flags = _hwtally.WRITER_APPEND if append else _hwtally.WRITER_ATOMIC
        pattern = _arguments.text("path", path).replace(b"%", b"%%")
        self._write(self._frames, format, path=pattern, flags=flags)

    def _shown(self) -> tuple[Result, list[str]]:
        """A long log is shown as its total."""
        notes = list(self.damage[:MOST_SHOWN_FRAMES])
        if len(self._frames) <= MOST_SHOWN_FRAMES:
            return self, notes
        notes.append(f"This is the total of {len(self._frames)} spans; see .frames or to_pandas().")
        return Result(self._totals, self._meta), notes

    def __repr__(self) -> str:
        if "_frames" not in vars(self):
            return "<hwtally.Result of a block that has not ended>"
        shown, notes = self._shown()
        table = shown._cache.get("table") or shown.format().strip("\n")
        return "\n".join([table, *map(_display.printable, notes)])

    def _repr_html_(self) -> str:
        shown, notes = self._shown()
        notes += [*self.remarks.values(), *(finding.text for finding in self.findings)]
        return _display.readings_html(shown.readings, len(shown._frames) > 1, notes)

    def __getstate__(self) -> dict[str, Any]:
        def dump(frames: Frames) -> list[tuple[bytes, int]]:
            return [(self._write((f,), "jsonl"), f.info()["is_repeated"]) for f in frames]

        frames = dump(self._frames)
        totals = frames if self._totals is self._frames else dump(self._totals)
        # JSON Lines round fractions to 15 digits, and lack a command's CPU times.
        cache: dict[object, Any] = {}
        if totals is frames or not self._meta.get("is_saved"):
            cache["readings"] = self.readings
        if totals is frames:
            cache["table"] = repr(self)
        else:
            cache[_arguments.label_set(None)] = self.total()
        return vars(self) | {"_frames": frames, "_totals": totals, "_cache": cache}

    def __setstate__(self, state: dict[str, Any]) -> None:
        def load(dumps: list[tuple[bytes, int]]) -> Frames:
            loaded = []
            for text, is_repeated in dumps:
                frames, _, _, _, meta = _hwtally.read((bytearray(text),))
                # The machine is the one that measured, which may not be this one.
                origin = {field: meta[field] for field in ("host", "kernel", "cpu_model")}
                state["_meta"] = origin | state["_meta"]
                for frame in frames if is_repeated else ():
                    frame.mark_repeated()
                loaded += frames
            return tuple(loaded)

        frames = load(state["_frames"])
        totals = frames if state["_totals"] is state["_frames"] else load(state["_totals"])
        vars(self).update(state, _frames=frames, _totals=totals)
