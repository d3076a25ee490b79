# SPDX-License-Identifier: MIT
"""Results for terminals and notebooks."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ._reading import Reading

MOST_ROWS = 200


def width() -> int:
    """The terminal's columns, or 0 for the library's default."""
    try:
        return os.get_terminal_size().columns
    except OSError:
        return 0


def printable(text: str) -> str:
    """Escapes control characters, and the bytes of a name that are not UTF-8."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def table_html(rows: Sequence[Sequence[str]], notes: Iterable[str]) -> str:
    """The first row has the headings."""
    from html import escape

    def tag(name: str, text: str) -> str:
        return f"<{name}>{escape(printable(text))}</{name}>"

    lines = [
        "<tr>" + "".join(tag("td" if number else "th", cell) for cell in row) + "</tr>"
        for number, row in enumerate(rows[: MOST_ROWS + 1])
    ]
    if len(rows) > len(lines):
        notes = [f"{len(rows) - len(lines)} more rows are left out; see to_pandas().", *notes]
    head, body = "".join(lines[:1]), "\n".join(lines[1:])
    table = f"<table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
    return "\n".join([table, *(tag("p", note) for note in notes)])


def number_text(number: int | float | None) -> str:
    if number is None:
        return ""
    if isinstance(number, int):
        return f"{number:,}"
    return f"{number:,.2f}" if abs(number) >= 1 else f"{number:.3g}"


def readings_html(readings: Sequence[Reading], shows_time: bool, notes: list[str]) -> str:
    """As in the terminal, each reason is a footnote."""
    labels = list({label: None for reading in readings for label in reading.labels})
    columns = ["time"] * shows_time + ["name"] + labels
    reasons: dict[str, int] = {}
    rows = [[*columns, "value", "unit", "status", "derived"]]
    for reading in readings:
        status = reading.status
        if reading.reason:
            status += f" [{reasons.setdefault(reading.reason, len(reasons) + 1)}]"
        derived_unit = (reading.derived_unit or "").replace("/sec", "/CPU-sec")
        rows.append(
            [str(vars(reading).get(column, "")) for column in columns]
            + [number_text(reading.value), reading.unit, status]
            + [f"{number_text(reading.derived)} {derived_unit}".strip()]
        )
    return table_html(rows, [f"[{number}] {reason}" for reason, number in reasons.items()] + notes)
