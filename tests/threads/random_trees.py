#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Counts the stores of random trees of threads, forks and execs on the running kernel.

A total or a row that is `ok` must be exact. Where there is no known obstacle, it must be `ok`.

    random_trees.py build/hwtally build/tests/workloads/workload                  # as in make test
    random_trees.py build/hwtally build/tests/workloads/workload --first 1000 --seconds 600
    random_trees.py build/hwtally build/tests/workloads/workload --seed 17 --cases 100
"""

import argparse
import itertools
import json
import os
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from trees import CPU_WIDE, Case

SKIPPED = 77
NOBODY = 65534
PATIENCE_S = 30
NO_REGISTER = "every breakpoint register is in use"
IS_ROOT = os.geteuid() == 0
TAG = str(os.getpid())

Reading = dict[str, Any]
Ids = tuple[int, ...]


class Finding(Exception):
    pass


def read_line(fd: int) -> bytes:
    """Returns an empty line at the end of the file."""
    line = b""
    while not line.endswith(b"\n"):
        if not select.select([fd], [], [], PATIENCE_S)[0]:
            raise Finding("hwtally or the workload hangs")
        byte = os.read(fd, 1)
        if not byte:
            break
        line += byte
    return line


def await_sleep(pid: int) -> None:
    """Until its threads have reached the gate, hwtally cannot rule out that one is in a clone."""
    deadline = time.monotonic() + PATIENCE_S
    for stat in Path(f"/proc/{pid}/task").glob("*/stat"):
        while stat.read_text().rsplit(") ", 1)[1][0] != "S" and time.monotonic() < deadline:
            time.sleep(0.001)


def make_cgroup(stack: ExitStack) -> tuple[str, Path] | None:
    """A cgroup below our own, as its name for -G and its directory."""
    for controller, kind in (("perf_event", ["cgroup", "-O", "perf_event"]), ("", ["cgroup2"])):
        mount = subprocess.run(["findmnt", "-nf", "-o", "TARGET", "-t", *kind], text=True,
                               capture_output=True, check=False).stdout.strip()
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, own = line.split(":", 2)
            if mount and controller in controllers.split(","):
                name = f"{own}/hwtally-test-{TAG}".lstrip("/")
                with suppress(OSError):
                    Path(mount, name).mkdir()
                    stack.callback(remove_cgroup, Path(mount, name))
                    return name, Path(mount, name)
    return None


def remove_cgroup(directory: Path) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while (directory / "cgroup.procs").read_text() and time.monotonic() < deadline:
        time.sleep(0.01)
    directory.rmdir()


class Run:
    """Runs one case in the current directory."""

    def __init__(self, case: Case, cgroup: tuple[str, Path] | None) -> None:
        self.case = case
        self.cgroup = cgroup
        self.commands: list[list[str]] = []
        self.stack = ExitStack()
        self.fifos: dict[str, int] = {}

    def start(self, command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
        if IS_ROOT and not self.case.as_root:
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        self.commands.append(command)
        process = subprocess.Popen(command, start_new_session=True, **options)
        self.stack.callback(self.end, process)
        return process

    @staticmethod
    def end(process: "subprocess.Popen[bytes]") -> None:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

    def start_hwtally(self, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
        case = self.case
        command = ["./hwtally", "stat", "--format", "jsonl", "-o", "out",
                   "-e", f"mem:{case.address:#x}/8:w:u"]
        command += [case.split] if case.split else []
        command += ["-I", str(case.interval_ms), "--summary"] if case.interval_ms else []
        return self.start([*command, *arguments], stderr=subprocess.PIPE, **options)

    def start_tree(self, *hwtally: str) -> "subprocess.Popen[bytes]":
        """Its standard output ends when all its processes have."""
        command = [self.case.named, *self.case.steps]
        if self.case.target == "-G" and self.cgroup:
            command = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"',
                       str(self.cgroup[1]), *command]
        tree = (self.start_hwtally(*hwtally, *command, stdout=subprocess.PIPE) if hwtally
                else self.start(command, stdout=subprocess.PIPE))
        for _ in range(self.case.sleepers):
            read_line(self.fifos["ready"])
        time.sleep(self.case.delay_s)
        return tree

    def attach(self) -> "subprocess.Popen[bytes]":
        case = self.case
        tree = self.start_tree()
        if case.is_quiet:
            await_sleep(tree.pid)
        target = [case.target]
        if case.target == "-p":
            target += [str(tree.pid)]
        elif case.target == "-t":
            target += [read_line(self.fifos["tid"]).decode().strip()]
        elif case.target == "--name":
            target += [case.named]
        elif case.target == "-G" and self.cgroup:
            target += [self.cgroup[0]]
        hwtally = self.start_hwtally(*target, "--", case.other, "say", "gate", "wait", "over")
        assert tree.stdout
        try:
            read_line(tree.stdout.fileno())
        except Finding:
            if hwtally.poll() is None:
                raise
            return hwtally
        if tree.wait():
            raise Finding(f"the workload failed with status {tree.returncode}")
        os.write(self.fifos["over"], b"\n")
        return hwtally

    def count(self) -> list[Reading]:
        with self.stack:
            for name in "ready", "tid", "gate", "over", "log", "out":
                Path(name).unlink(missing_ok=True)
            for name in "ready", "tid", "gate", "over":
                os.mkfifo(name)
                os.chmod(name, 0o666)
                self.fifos[name] = os.open(name, os.O_RDWR)
                self.stack.callback(os.close, self.fifos[name])
            if self.case.target == "command":
                hwtally = self.start_tree("--")
                os.write(self.fifos["gate"], b"\n")
            else:
                hwtally = self.attach()
            errors = hwtally.communicate(timeout=PATIENCE_S)[1]
            if hwtally.returncode:
                raise Finding(f"status {hwtally.returncode}: {errors.decode()}")
        records = map(json.loads, Path("out").read_text().splitlines())
        return [record for record in records if record["record"] == "reading"]


def read_log(by_thread: bool) -> tuple[Counter[Ids], dict[Ids, Ids]]:
    """The stores of each task, and the new ids of the threads that made an exec."""
    stores: Counter[Ids] = Counter()
    new_ids: dict[Ids, Ids] = {}
    lines = [tuple(map(int, line.replace(",", " ").split()))
             for line in Path("log").read_text().splitlines()]
    for pid, tid, _, will_exec in lines:
        if will_exec:
            new_ids[pid, tid] = (pid, pid)
    for pid, tid, count, _ in lines:
        stores[new_ids.get((pid, tid), (pid, tid)) if by_thread else (pid,)] += count
    return stores, new_ids


def check_sum(what: str, rows: list[Reading], right: int) -> None:
    value = sum(row["value"] or 0 for row in rows)
    if value != right and all(row["status"] == "ok" for row in rows):
        raise Finding(f"{what} is {value} and ok, but {right} is right")
    # A row has one reason, and that of a process that was found late hides that of its exec.
    excuses = "twice|exec|after its start"
    if value > right and not any(re.search(excuses, row.get("reason", "")) for row in rows):
        raise Finding(f"{what} is {value}, and no reason says that it may exceed {right}")


def must_be_ok(case: Case) -> bool:
    """Whether the documented mechanism for this case misses nothing."""
    is_tracked = bool(case.split) or case.target == "--name"
    if case.target in CPU_WIDE or (case.as_root and is_tracked and case.target != "command"):
        return True
    if case.target == "command":
        return not case.split or (case.as_root and case.interval_ms > 0)
    return case.target != "--name" and (case.is_still if is_tracked else case.is_quiet)


def check(case: Case, rows: list[Reading], span: str) -> None:
    stores, new_ids = read_log(case.split == "--per-thread")
    check_sum(f"the sum of {span}", rows, stores.total())

    by_ids: dict[Ids, list[Reading]] = {}
    for row in rows:
        if "pid" in row and ("tid" in row or case.split != "--per-thread"):
            ids = tuple(row[key] for key in ("pid", "tid") if key in row)
            by_ids.setdefault(new_ids.get(ids, ids), []).append(row)
    # An ordinary user's --name can miss a program between two others in the same process.
    if case.as_root or case.target != "--name" or case.is_still:
        for ids, own in by_ids.items():
            check_sum(f"the row of {ids} in {span}", own, stores[ids])

    # Other programs can flood the rings of whole CPUs.
    reasons = {row.get("reason", "") for row in rows if row["status"] != "ok"}
    reasons = {reason for reason in reasons if not (case.as_root and "lost" in reason)}
    reasons = {reason for reason in reasons if "was found in this interval" not in reason}
    if reasons and must_be_ok(case):
        raise Finding(f"there was no obstacle to {span}, yet: {reasons}")
    # Inherited counters miss nothing, even where they cannot attribute a count.
    is_whole = case.target == "command" or (case.is_quiet and case.target in ("-p", "-t"))
    if is_whole and not any("lost" in reason for reason in reasons):
        check_sum(f"the sum of {span}", [{**row, "status": "ok"} for row in rows], stores.total())


def run_case(case: Case, cgroup: tuple[str, Path] | None) -> str:
    """Returns how it came out."""
    if not case.is_possible or (case.target == "-G" and not cgroup):
        return "skipped for lack of root or cgroups"
    run = Run(case, cgroup)
    try:
        rows = run.count()
        totals = [row for row in rows if not case.interval_ms or row.get("span") == "total"]
        check(case, totals, "the total")
        if case.interval_ms:
            check(case, [row for row in rows if row.get("span") != "total"], "the intervals")
    except (Finding, subprocess.TimeoutExpired) as finding:
        if NO_REGISTER in str(finding):
            return "skipped, as other programs held the breakpoint registers"
        print(f"seed {case.seed}, as {'root' if case.as_root else 'an ordinary user'}: {finding}")
        for command in run.commands:
            print("   ", shlex.join(command), flush=True)
        return "FAILED"
    return "ok and exact" if all(row["status"] == "ok" for row in totals) else "not ok, and say so"


def install_programs(hwtally: Path, workload: Path) -> None:
    """Copies them to the current directory, where an ordinary user can reach them."""
    names = Case(0, IS_ROOT, TAG)
    os.chmod(".", 0o777)
    shutil.copy(hwtally, "hwtally")
    for name in names.other, names.file, names.short:
        shutil.copy(workload, name)
    os.symlink(names.file, names.link)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("hwtally", type=lambda path: Path(path).resolve())
    parser.add_argument("workload", type=lambda path: Path(path).resolve())
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seed", type=int, help="repeat this seed, as a race needs many runs")
    parser.add_argument("--cases", type=int, default=120, help="how many to run")
    parser.add_argument("--seconds", type=float, help="run for this long instead")
    parser.add_argument("--target", help="run only the seeds with this target, as in --target=-p")
    options = parser.parse_args()

    if not Path("/sys/bus/event_source/devices/breakpoint").exists():
        print("skipped: the kernel has no breakpoints")
        return SKIPPED
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        print("skipped: perf_event_paranoid is above 2, so an ordinary user may not count")
        return SKIPPED

    seeds = (itertools.count(options.first) if options.seed is None
             else itertools.repeat(options.seed))
    outcomes: Counter[str] = Counter()
    start = time.monotonic()
    with ExitStack() as stack:
        os.chdir(stack.enter_context(tempfile.TemporaryDirectory()))
        install_programs(options.hwtally, options.workload)
        cgroup = make_cgroup(stack) if IS_ROOT else None
        for case in (Case(seed, IS_ROOT, TAG) for seed in seeds):
            if options.target in (None, case.target):
                outcomes[run_case(case, cgroup)] += 1
            if (time.monotonic() - start > options.seconds if options.seconds
                    else outcomes.total() >= options.cases):
                break
    print("; ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return int("FAILED" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
