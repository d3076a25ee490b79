# SPDX-License-Identifier: MIT
"""python_jobs.py JOB [ARGUMENT]: does one job of python.sh, and prints its figure."""

import ctypes
import importlib
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import hwtally

PAIRS = 20000
EVENTS = ["cpu-clock", "page-faults", "context-switches", "minor-faults"] * 250
SECONDS = 0.1
READINGS = 10**6


def cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def region() -> float:
    with hwtally.region("empty"):
        pass
    start = time.thread_time_ns()
    for _ in range(PAIRS):
        with hwtally.region("empty"):
            pass
    return (time.thread_time_ns() - start) / PAIRS


def region_ctypes(path: str) -> float:
    library = ctypes.CDLL(path)
    library.hwt_region_begin(b"empty")
    library.hwt_region_end(b"empty")
    start = time.thread_time_ns()
    for _ in range(PAIRS):
        library.hwt_region_begin(b"empty")
        library.hwt_region_end(b"empty")
    return (time.thread_time_ns() - start) / PAIRS


def import_() -> float:
    def run(code: str) -> float:
        start = time.perf_counter()
        os.waitpid(os.posix_spawn(sys.executable, [sys.executable, "-c", code], os.environ), 0)
        return time.perf_counter() - start

    return 1000 * (run("import hwtally") - run("pass"))


def command_time(mebibytes: str) -> float:
    ballast = b"x" * (int(mebibytes) << 20)
    clock = hwtally.stat(["true"], "task-clock")["task-clock"]
    del ballast
    assert clock.value
    return clock.value / 1e6


def rates() -> float:
    stat = hwtally.stat  # which imports it, as the peer has imported subprocess
    start = cpu_seconds()
    found = [reading.rate for reading in stat(events=EVENTS, cpus=0, seconds=SECONDS)]
    spent = cpu_seconds() - start
    assert len(found) == len(EVENTS) and None not in found
    return 1000 * spent


def rates_perf() -> float:
    start = cpu_seconds()
    command = ["perf", "stat", "-x,", "-C", "0", "-e", ",".join(EVENTS), "sleep", str(SECONDS)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    found = [float(line.split(",")[0]) / SECONDS for line in lines]
    spent = cpu_seconds() - start
    assert len(found) == len(EVENTS)
    return 1000 * spent


def write_log(path: str) -> None:
    """As `stat -I 1000 -a -A --format jsonl` writes it, with four events on two CPUs."""
    generator = random.Random(1)
    with open(path, "w") as log:
        log.write('{"record":"meta","schema":1,"command":"stat","host":"a1","argv":[]}\n')
        for number in range(READINGS):
            second, value = number // 8 + 1, generator.randrange(10**9)
            log.write(
                f'{{"record":"reading","time":{second}.000012345,"elapsed":1.000000000,'
                f'"unix_time":{1767607200 + second}.123456789,"index":{number // 2 % 4},'
                f'"name":"event-{number // 2 % 4}","value":{value},"unit":"","status":"ok",'
                f'"raw":{value},"enabled_ns":1000000000,"running_ns":1000000000,"rate":{value}.0,'
                f'"cpu":{number % 2},"kind":"count","start":{second - 1}.000012345}}\n'
            )


def time_load(load: Callable[[Any], Any]) -> float:
    pandas = importlib.import_module("pandas")
    start = time.perf_counter()
    table = load(pandas)
    spent = time.perf_counter() - start
    assert table["value"].count() == READINGS
    return spent


JOBS: dict[str, Callable[..., float | None]] = {
    "region": region,
    "region-ctypes": region_ctypes,
    "import": import_,
    "command": command_time,
    "rates": rates,
    "rates-perf": rates_perf,
    "write-log": write_log,
    "load": lambda path: time_load(lambda _: hwtally.read(path).to_pandas()),
    "load-pandas": lambda path: time_load(lambda pandas: pandas.read_json(path, lines=True)),
}

if __name__ == "__main__":
    figure = JOBS[sys.argv[1]](*sys.argv[2:])
    if figure is not None:
        print(f"{figure:.3f}")
