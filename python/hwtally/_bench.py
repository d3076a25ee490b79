# SPDX-License-Identifier: MIT
"""Snippets of assembly."""

from __future__ import annotations

import os

from . import _arguments, _hwtally
from ._result import Result, live_meta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ._arguments import Metrics, Names, Path

AGGREGATES = ("avg", "median", "min", "max")
FORMS_OF_FILES = {b".o": _hwtally.BENCH_OBJECT, b".bin": _hwtally.BENCH_BYTES}


def piece(name: str, code: Path) -> tuple[int, bytes, bool]:
    """The form, the code or its path, and whether it is a path."""
    if isinstance(code, (bytes, bytearray)):
        is_object = code.startswith(b"\x7fELF")
        return _hwtally.BENCH_OBJECT if is_object else _hwtally.BENCH_BYTES, bytes(code), False
    text, is_path = _arguments.text(name, code), not isinstance(code, str)
    suffix = os.path.splitext(text)[1] if is_path else b""
    return FORMS_OF_FILES.get(suffix, _hwtally.BENCH_ASSEMBLY), text, is_path


def bench(
    code: Path = "",
    *,
    init: Path | None = None,
    late_init: Path | None = None,
    one_time_init: Path | None = None,
    events: Names | None = None,
    metrics: Metrics | None = None,
    config: Path | None = None,
    msr_config: Path | None = None,
    name: str | None = None,
    aggregate: Literal["avg", "median", "min", "max"] = "avg",
    timeout: float = 10,
    assembler: Path | None = None,
    msr_device: Path | None = None,
    keep_going: bool = False,
    sysfs: Path | None = None,
    procfs: Path | None = None,
    cpuid: str | None = None,
    **numbers: int,
) -> Result:
    """Measures the cycles and events of one copy of a snippet, which runs in a child process.

    code, init, late_init, one_time_init: a str of assembly; bytes of machine code or of an ELF
        object; or a pathlib.Path, which holds those if it ends in .bin or .o, and else assembly.
    config, msr_config: events and registers in nanoBench's lines, as a str or a pathlib.Path.
    timeout: in seconds; 0 is none.
    numbers: unroll_count, loop_count, measurements, warm_up_count, initial_warm_up_count, cpu,
        alignment_offset, code_offset, memory_size; and the switches fixed_counters, user_mode,
        kernel_mode, range, basic_mode, no_mem, no_normalization, drain_front_end,
        remove_empty_events, allow_msr_writes, memory_from_start, keep_registers, ring_0, which is
        the command's --kernel, and keep_memory, which goes on with the memory of the last call
        that had it. <hwtally/bench.h> describes them.
    """
    settings: dict[str, object] = {
        key: _arguments.whole(key, value, -1, 2**63 - 1) for key, value in numbers.items()
    }
    settings["aggregate"] = _arguments.choice("aggregate", aggregate, AGGREGATES)
    settings["timeout"] = int(_arguments.real("timeout", timeout, 0, 10**6) * 1000 + 0.999)
    pieces = {"code": code, "init": init, "late_init": late_init, "one_time_init": one_time_init}
    texts = {"name": name, "assembler": assembler, "msr_device": msr_device}
    configs = {"config": config, "msr_config": msr_config}
    for key, value in (pieces | texts | configs).items():
        if value is not None and key in pieces:
            settings[key] = piece(key, value)
        elif value is not None:
            is_file = key in configs and isinstance(value, os.PathLike)
            settings[key] = (_arguments.text(key, value), is_file)
    machine = _arguments.machine(None, keep_going, sysfs, procfs, cpuid)
    request = _arguments.EventRequest(events, metrics, machine)
    frame = _hwtally.bench(settings, request.resolve() if request else None)
    return Result([frame], live_meta("bench"))
