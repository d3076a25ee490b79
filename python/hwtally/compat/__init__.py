# SPDX-License-Identifier: MIT
"""The interfaces of other tools' modules, so that their callers need change only an import.

Those interfaces have bare numbers. So the reason why one is missing or inexact becomes a warning.
"""

import warnings

import hwtally


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=2)


def _checked_value(reading: hwtally.Reading) -> float | None:
    """Returns the value, after a warning if its status is not ok."""
    if reading.status != "ok":
        _warn(f"{reading.name} is {reading.status}: {reading.reason}")
    return reading.value
