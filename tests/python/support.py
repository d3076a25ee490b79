# SPDX-License-Identifier: MIT
"""Work with known answers, and ways to run a script in an interpreter of its own."""

import mmap
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time

import hwtally

WORKLOAD = os.environ["WORKLOAD"]
SAMPLES = os.path.join(os.environ["SOURCE"], "tests/promises/samples")


def touch(pages):
    """Takes one page fault for each page."""
    with mmap.mmap(-1, pages * mmap.PAGESIZE, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1


def least(measure):
    """Python takes a few faults of its own while it grows, and none once it is warm."""
    return min(measure() for _ in range(6))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return outcome


def children(pid="self"):
    found = []
    for tid in os.listdir(f"/proc/{pid}/task"):
        try:
            with open(f"/proc/{pid}/task/{tid}/children") as file:
                found += map(int, file.read().split())
        except (FileNotFoundError, ProcessLookupError):
            pass
    return found


def children_after_exec(pid="self"):
    """Those that are no longer copies of the interpreter, and their descendants."""
    found = []
    for child in children(pid):
        try:
            found += [child] * (os.readlink(f"/proc/{child}/exe") != os.readlink("/proc/self/exe"))
            found += children_after_exec(child)
        except OSError:
            pass
    return found


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def script(code):
    prelude = f"import os, sys, hwtally\nsys.path.insert(0, {os.path.dirname(__file__)!r})\n"
    return [sys.executable, "-X", "dev", "-c", prelude + textwrap.dedent(code)]


def run(code, **options):
    """The output of a script, which must end well and print no error."""
    done = subprocess.run(script(code), capture_output=True, text=True, timeout=120, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def run_as_ordinary_user(code):
    """That user may not be able to reach the build folder, and so gets a copy."""
    if os.geteuid():
        return run(code)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copytree(os.path.dirname(hwtally.__file__), f"{folder}/hwtally")
        shutil.copy(__file__, folder)
        environment = os.environ | {"PYTHONPATH": folder}
        return run(code, user=65534, group=65534, extra_groups=[], env=environment, cwd=folder)
