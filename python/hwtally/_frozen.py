# SPDX-License-Identifier: MIT
"""Immutable objects, without the 20 ms that importing dataclasses takes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Frozen:
    """An object whose attributes cannot be set. Its own methods write to vars(self)."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)


class Record(Frozen):
    """Named fields, which vars() lists. One that does not apply has its default from the class."""

    def __init__(self, fields: dict[str, Any]) -> None:
        object.__setattr__(self, "__dict__", fields)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in self._shown().items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def _shown(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}
