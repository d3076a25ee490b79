# SPDX-License-Identifier: MIT
"""Frequency, load, power and temperature."""

from __future__ import annotations

from . import _arguments, _hwtally
from ._measurement import LEAST_INTERVAL, describe, frame_ms, measure, new_workload
from ._result import live_meta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal, overload

    from ._arguments import Command, Ids, Path
    from ._measurement import Measurement, Stream
    from ._result import Result


if TYPE_CHECKING:

    @overload
    def freq(
        command: Command | None = ...,
        *,
        interval: None = ...,
        wait: Literal[True] = ...,
        **options: Any,
    ) -> Result:
        ...

    @overload
    def freq(command: Command | None = ..., *, interval: float, **options: Any) -> Measurement:
        ...

    @overload
    def freq(command: Command | None = ..., *, wait: Literal[False], **options: Any) -> Measurement:
        ...


def freq(  # type: ignore[misc]
    command: Command | None = None,
    *,
    seconds: float | None = None,
    interval: float | None = None,
    wait: bool = True,
    cpus: str | Ids | None = None,
    source: str | None = None,
    raw: bool = False,
    sensors: bool = True,
    idle_states: bool = False,
    interrupts: bool = False,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Stream = None,
    stdout: Stream = None,
    stderr: Stream = None,
    sysfs: Path | None = None,
    procfs: Path | None = None,
    dev: Path | None = None,
) -> Result | Measurement:
    """Measures the frequency, load, power and temperature of each CPU, package and the machine.

    `result["busy_mhz"]` is the machine's, and `result.find("busy_mhz", cpu=3)` one CPU's. With
    nothing else to end it, it takes half a second. `result.findings[0]` says whether the CPUs were
    throttled: its name is "throttled", "not_throttled" or "throttling_unknown".

    source: the source of frequency, as `hwtally freq --source`. The default is the best that works.
    raw: add the differences of the counters aperf, mperf and tsc.
    sensors: add energy, power, temperature, throttle counts and uncore clocks.
    idle_states: add the share of the time in each idle state, such as idle_c6_percent.
    interrupts: add the number of interrupts that each CPU served.
    dev: look for cpu/N/msr here, in place of /dev.

    stat() describes the other arguments.
    """
    argv = () if command is None else _arguments.argv(command)
    seconds = _arguments.seconds("seconds", seconds)
    interval = _arguments.seconds("interval", interval, LEAST_INTERVAL)
    if wait and not argv and seconds is None and interval is None:
        seconds = 0.5
    options: dict[str, Any] = {
        "cpus": _arguments.cpu_list(cpus),
        "source": _arguments.optional_text("source", source),
        "sysfs": _arguments.optional_text("sysfs", sysfs),
        "procfs": _arguments.optional_text("procfs", procfs),
        "dev": _arguments.optional_text("dev", dev),
        "flags": (_hwtally.FREQ_RAW if raw else 0)
        | (0 if sensors else _hwtally.FREQ_NO_SENSORS)
        | (_hwtally.FREQ_IDLE_STATES if idle_states else 0)
        | (_hwtally.FREQ_INTERRUPTS if interrupts else 0),
        "frame_ms": frame_ms(interval, None if argv else seconds),
    }
    subject = describe(argv, {"CPU": None if argv else options["cpus"] or b"all"})
    return measure(
        new_workload(argv, cwd, env, (stdin, stdout, stderr)),
        lambda: _hwtally.Freq(**options),
        live_meta("freq", subject, argv),
        seconds=seconds,
        interval=interval,
        wait=wait,
    )
