# SPDX-License-Identifier: MIT
"""The package's public names and parameters, against tests/promises/python.txt."""

import importlib
import inspect
import os
import pkgutil
import types

import hwtally
import hwtally.compat
import pytest_hwtally

PROMISED = os.path.join(os.environ["SOURCE"], "tests/promises/python.txt")


def parameters_of(name, function):
    """A parameter that can be given by position is promised with its place."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return
    for place, parameter in enumerate(parameters):
        if parameter.kind is parameter.KEYWORD_ONLY:
            yield f"{name} {parameter.name}="
        elif parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.name != "self":
            yield f"{name} {place} {parameter.name}"


def names_in(name, value):
    yield name
    if not inspect.isclass(value):
        yield from parameters_of(name, value)
        return
    # What a class inherits from Python's own differs between versions of Python.
    for base in value.__mro__:
        if "hwtally" in base.__module__:
            for member in {*vars(base), *vars(base).get("__annotations__", ())}:
                if not member.startswith("_"):
                    yield from names_in(f"{name}.{member}", vars(base).get(member))


def offered():
    for name in hwtally.__all__:
        yield from names_in(name, getattr(hwtally, name))
    for found in pkgutil.iter_modules(hwtally.compat.__path__):
        module = importlib.import_module(f"hwtally.compat.{found.name}")
        for name, value in vars(module).items():
            if not name.startswith("_") and getattr(value, "__module__", "") == module.__name__:
                yield from names_in(f"compat.{found.name}.{name}", value)
    options = []
    group = types.SimpleNamespace(addoption=lambda option, **_: options.append(f"pytest {option}"))
    pytest_hwtally.pytest_addoption(types.SimpleNamespace(getgroup=lambda *_: group))
    yield from options


def test_each_public_name_is_still_there_and_each_new_one_is_listed():
    with open(PROMISED) as file:
        promised = {line.strip() for line in file if not line.startswith("#")}
    now = set(offered())
    assert not promised - now, f"gone: {sorted(promised - now)}"
    assert not now - promised, f"to add to python.txt: {sorted(now - promised)}"
