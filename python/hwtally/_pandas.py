# SPDX-License-Identifier: MIT
"""Turns the extension's columns into a DataFrame. Only to_pandas() imports this."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from . import _arguments, _hwtally
from ._errors import Error
from ._trace import Source

# enum cell_type and enum scope of ext/row.h
ABSENT, WHOLE, SIGNED, REAL, TEXT, BOOLEAN = range(6)
SCOPES = ("part", "sum", "statistic")

ALWAYS = {"name": object, "value": float, "unit": object, "status": object, "reason": object}
LARGEST_EXACT_FLOAT = 2**53


class MissingPackageError(Error, ImportError):
    pass


try:
    numpy: Any = import_module("numpy")
    pandas: Any = import_module("pandas")
except ImportError as error:
    raise MissingPackageError(f"to_pandas() needs pandas; install it ({error})") from error


def numbers(types: Any, words: Any, is_count: Any) -> Any:
    """The narrowest array that holds every cell exactly. A missing one is NA or NaN, never 0."""
    absent, is_real = types == ABSENT, types == REAL
    if types.max() == BOOLEAN:
        return pandas.arrays.BooleanArray(words != 0, absent)
    if not is_real.any():
        wholes = words if words[types == WHOLE].max(initial=0) >= 2**63 else words.view("int64")
        return pandas.arrays.IntegerArray(wholes, absent) if absent.any() else wholes
    is_whole = types == WHOLE
    wholes, reals = words[is_whole], words.view("float64")
    # Only objects can be ints beside floats. A level such as 2000 MHz is whole by chance.
    if (is_whole & is_count).any() or wholes.max(initial=0) > LARGEST_EXACT_FLOAT:
        reals = reals.astype(object)
        wholes = wholes.astype(object)
    reals[is_whole] = wholes
    reals[absent] = numpy.nan
    return reals


def from_frames(frames: tuple[_hwtally.Frame, ...], rows: str) -> Any:
    scope = _arguments.choice("rows", rows, ("all", "parts", "sums", "statistics")) - 1
    count, scopes, texts, columns = _hwtally.columns(frames, scope)
    # Texts are plain objects. Grouping by a Categorical would invent empty groups, whose sum is 0.
    strings = numpy.array(texts, dtype=object)
    table = {name: numpy.full(count, None, dtype) for name, dtype in ALWAYS.items()}
    # The type of `value` depends on `kind`, so it comes last.
    columns = sorted(reversed(columns), key=lambda column: column[0] != "value")
    while columns:
        name, type_bytes, word_bytes = columns.pop()
        types = numpy.frombuffer(type_bytes, "uint8", count)
        words = numpy.frombuffer(word_bytes, "uint64", count)
        if types.max() == TEXT:
            table[name] = strings[words.view("int64")]
        else:
            is_count = name == "value" and (table["kind"] == "count") | (table["kind"] == "clock")
            table[name] = numbers(types, words, is_count)
    if rows == "all":
        table["scope"] = numpy.array(SCOPES, dtype=object)[numpy.frombuffer(scopes, "uint8", count)]
    return pandas.DataFrame(table, copy=False)


def from_points(batches: Any, series: tuple[str, ...], sources: tuple[Source, ...]) -> Any:
    fields = [("time", "uint64"), ("value", "int64"), ("source", "uint32"), ("series", "uint32")]
    array = numpy.frombuffer(b"".join(batches), fields)
    table = {"time": array["time"], "value": array["value"]}
    table["series"] = numpy.array(series, dtype=object)[array["series"]]
    table["source"] = numpy.array([source.name for source in sources], object)[array["source"]]
    for label, dtype in ("pid", "Int64"), ("tid", "Int64"), ("rank", "Int64"), ("host", object):
        values = [getattr(source, label) for source in sources]
        if any(value is not None for value in values):
            table[label] = pandas.array(values, dtype)[array["source"]]
    return pandas.DataFrame(table)
