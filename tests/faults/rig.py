# SPDX-License-Identifier: MIT
"""Runs the programs that were linked with shim.c, each time in a folder of its own."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

NOBODY = 65534
PATIENCE_S = 20
SANITIZER_STATUS = 97
IS_ROOT = os.geteuid() == 0
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


@dataclass
class Outcome:
    status: int | None  # None after a hang
    stdout: str
    stderr: str
    log: list[list[str]]
    files: dict[str, bytes]


class Rig:
    """The programs, copied to where any user can run them, and on the PATH by short names."""

    def __init__(self, build: Path, home: Path) -> None:
        self.home = home
        home.chmod(0o755)
        (home / "bin").mkdir()
        shutil.copy(build / "tests/workloads/workload", home / "bin")
        for name in "hwtally", "marked", "tracer":
            shutil.copy(build / f"tests/faults/faulty-{name}", home / "bin" / name)
        for simulator in build.glob("hwtally-simulator"):
            shutil.copy(simulator, home / "bin")
        self.environment = {
            "PATH": f"{home}/bin:{os.environ['PATH']}",
            "LC_ALL": "C",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
            "TESTS": str(Path(__file__).resolve().parent.parent),
        }
        for variable, program in ("STORES", "workload"), ("MARKED_STORES", "marked"):
            address = subprocess.check_output([home / "bin" / program, "address"], text=True)
            self.environment[variable] = f"mem:{address.strip()}/8:w:u"

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.home))

    def run(self, script: str, folder: Path, variables: dict[str, str], as_user: bool = False,
            patience_s: float = PATIENCE_S) -> Outcome:
        """Runs a bash script in the folder, and ends whatever that leaves running."""
        user = NOBODY if as_user and IS_ROOT else None
        log = folder.with_suffix(".log")
        log.write_text("")
        if user:
            for path in log, folder, *folder.rglob("*"):
                os.chown(path, user, user)
        places = {"FAULT_LOG": str(log), "TMPDIR": str(folder), "XDG_DATA_HOME": f"{folder}/data",
                  "XDG_DATA_DIRS": "/dev/null"}
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            child = subprocess.Popen(
                ["bash", "-c", script], cwd=folder, env=self.environment | places | variables,
                stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True,
                user=user, group=user, extra_groups=[] if user else None)
            try:
                status = child.wait(patience_s)
            except subprocess.TimeoutExpired:
                status = None
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            stdout.seek(0)
            stderr.seek(0)
            return Outcome(status, stdout.read().decode(errors="replace"),
                           stderr.read().decode(errors="replace"),
                           [line.split() for line in log.read_text().splitlines()],
                           contents(folder))


def contents(folder: Path) -> dict[str, bytes]:
    """Folders are there too, with a final slash. The mock trees are not."""
    found = {}
    for top in folder.iterdir():
        for path in [] if top.name in ("sys", "proc") else [top, *top.rglob("*")]:
            name = str(path.relative_to(folder))
            if path.is_dir():
                found[name + "/"] = b""
            elif path.is_file():
                found[name] = path.read_bytes()
    return found


def obstacle(needs: str) -> str | None:
    """Why what needs "root", "user" (to count without privileges) or "counting" cannot run."""
    if needs == "simulator":
        return None if shutil.which("valgrind") else "Valgrind is not installed"
    if needs == "root" and not IS_ROOT:
        return "needs root"
    if PARANOID > 2 and (needs == "user" or (needs == "counting" and not IS_ROOT)):
        return "perf_event_paranoid is above 2"
    if needs and not Path("/sys/bus/event_source/devices/breakpoint").exists():
        return "the kernel has no breakpoints"
    return None


@contextlib.contextmanager
def open_rig(build: Path) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as home:
        yield Rig(build, Path(home))
