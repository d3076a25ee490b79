# SPDX-License-Identifier: MIT
"""Runs the commands that never end for many frames: their heap and descriptors must stay flat.

Both are counted at each frame, and the least of each tenth of the run is taken. A leak makes that
rise every time. A buffer that grows after a stall of a busy machine makes it rise only once.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import PATIENCE_S, Rig, obstacle, open_rig

SKIPPED = 77
WINDOWS = 10
# A vector that grows for ever doubles too seldom to rise every time.
MOST_HEAP_GROWTH = 256 << 10
CHURN = """workload lifetime 86400 repeat 1000000000 thread sleep {ms} end fork end join end &
"""
SENSORS = '. "$TESTS/cli/mock-sensors.bash"; mock_server\n'
SOAKS = [
    ("stat", "counting", CHURN, "stat -p $! -e task-clock,faults,cs"),
    ("stat-threads-root", "root", CHURN, "stat -p $! --per-thread -e task-clock,faults,cs"),
    ("stat-threads-user", "user", CHURN, "stat -p $! --per-thread -e task-clock,faults,cs"),
    ("top-root", "root", CHURN, "top -H -p $!"),
    ("top-user", "user", CHURN, "top -H -p $!"),
    ("freq", "", SENSORS, "freq --sysfs sys --procfs proc"),
]


def keeps_rising(numbers: list[int]) -> bool:
    return all(before < after for before, after in zip(numbers, numbers[1:]))


def soak(rig: Rig, job: tuple[str, str, str, str], frames: int, interval_ms: int) -> bool | None:
    name, needs, before, command = job
    if reason := obstacle(needs):
        print(f"ok 0 {name} # skip {reason}")
        return None
    run = rig.run(f"{before.format(ms=max(interval_ms // 2, 1))}hwtally {command} --format jsonl "
                  f"-o /dev/null -I {interval_ms} --interval-count {frames}", rig.folder(),
                  {"FAULT_GAUGE": "1"}, as_user=needs == "user",
                  patience_s=10 * PATIENCE_S + frames * interval_ms / 500)
    if run.status != 0 or len(run.log) < frames:
        print(f"{name}: status {run.status} after {len(run.log)} frames\n{run.stderr}")
        return False
    size = len(run.log) // WINDOWS
    heap, descriptors = ([min(int(line[column]) for line in run.log[at * size:(at + 1) * size])
                          for at in range(WINDOWS)] for column in (1, 2))
    is_flat = not (keeps_rising(heap) or keeps_rising(descriptors)
                   or heap[-1] > heap[WINDOWS // 2] + MOST_HEAP_GROWTH)
    print(f"{name}: {'flat' if is_flat else 'GROWS'} over {frames} frames\n"
          f"    heap {heap}\n    descriptors {descriptors}", flush=True)
    return is_flat


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--interval", type=int, default=10, metavar="MS")
    options = parser.parse_args()
    with open_rig(options.build) as rig, ThreadPoolExecutor(len(SOAKS)) as pool:
        results = list(pool.map(lambda job: soak(rig, job, options.frames, options.interval),
                                SOAKS))
    return 1 if False in results else 0 if True in results else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
