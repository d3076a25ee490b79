# SPDX-License-Identifier: MIT
"""Runs a function inside a context manager. It is imported by the first decorator."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from ._errors import UsageError


def decorate(function: Callable[..., Any], block: Callable[[], AbstractContextManager[Any]]) -> Any:
    """The call of a coroutine or a generator does no work, so their block lasts until they end."""

    def call(*args: Any, **kwargs: Any) -> Any:
        with block():
            return function(*args, **kwargs)

    async def await_(*args: Any, **kwargs: Any) -> Any:
        with block():
            return await function(*args, **kwargs)

    def generate(*args: Any, **kwargs: Any) -> Any:
        with block():
            return (yield from function(*args, **kwargs))

    if not callable(function) or inspect.isasyncgenfunction(function):
        raise UsageError(f"cannot decorate {function!r:.60}; use a `with` block")
    if inspect.iscoroutinefunction(function):
        return functools.wraps(function)(await_)
    return functools.wraps(function)(generate if inspect.isgeneratorfunction(function) else call)


def in_region(region: AbstractContextManager[None], function: Callable[..., Any]) -> Any:
    """The extension calls this for @region(name)."""
    return decorate(function, lambda: region)
