# SPDX-License-Identifier: MIT
"""The course of stat() and freq(): a command or a time limit, intervals, and the end."""

from __future__ import annotations

import _thread
import atexit
import os
import time

from . import _arguments, _hwtally
from ._errors import StateError, UsageError
from ._result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping
    from typing import IO, Any

    from ._arguments import Path

    Stream = int | IO[Any] | None
    Source = _hwtally.Counters | _hwtally.Freq

SIGKILL, SIGTERM, SIGCONT = 9, 15, 18
GRACE_PERIOD = 1.0
# A signal that another thread receives does not wake the main one, so no sleep is longer.
LONGEST_SLEEP = 0.1
# How often attached processes are looked at, to see whether they have ended.
EXIT_CHECK = 0.01
# subprocess.STDOUT and subprocess.DEVNULL
STDOUT, DEVNULL = -2, -3
LEAST_INTERVAL = 0.001


def frame_ms(interval: float | None, seconds: float | None) -> int:
    return min(round((interval or seconds or 0) * 1000), _arguments.INT_MAX)


def describe(argv: tuple[bytes, ...], targets: dict[str, Any]) -> str:
    """The subject of a table's title."""
    for kind, target in targets.items():
        if target in (b"all", (b"*",)):
            return "all CPUs" if kind == "CPU" else "all processes"
        if target:
            parts = [target] if isinstance(target, bytes) else target
            names = (os.fsdecode(part) if isinstance(part, bytes) else str(part) for part in parts)
            return f"{kind} {','.join(names)}"
    return f"'{os.fsdecode(b' '.join(argv))}'" if argv else "this host"


def new_workload(
    argv: tuple[bytes, ...],
    cwd: Path | None,
    env: Mapping[str, str] | None,
    streams: tuple[Stream, Stream, Stream],
) -> _hwtally.Workload | None:
    """A child that waits before its exec, if there is a command."""
    if not argv:
        if any(option is not None for option in (cwd, env, *streams)):
            raise UsageError("cwd, env, stdin, stdout and stderr are for a command; give one")
        return None
    null = os.open(os.devnull, os.O_RDWR) if DEVNULL in streams else -1
    try:
        fds: list[int] = []
        for name, stream in zip(("stdin", "stdout", "stderr"), streams):
            if stream == STDOUT and name == "stderr":
                fds.append(1 if fds[1] < 0 else fds[1])
            else:
                fds.append(null if stream == DEVNULL else descriptor(name, stream))
        directory = _arguments.optional_text("cwd", cwd)
        return _hwtally.Workload(argv, _arguments.environment(env), directory, fds)
    finally:
        if null >= 0:
            os.close(null)


def descriptor(name: str, stream: Stream) -> int:
    if stream is None:
        return -1
    try:
        return _arguments.whole(name, stream if isinstance(stream, int) else stream.fileno())
    except (AttributeError, OSError, ValueError):
        raise UsageError(
            f"{name} must be an open file, a descriptor or subprocess.DEVNULL; to capture output, "
            "give a tempfile.TemporaryFile()"
        ) from None


class Run:
    """An open source of frames, and what ends it. Any thread may call any method."""

    def __init__(
        self,
        source: Source,
        workload: _hwtally.Workload | None,
        meta: dict[str, Any],
        seconds: float | None,
        has_tasks: bool,
    ) -> None:
        self.source = source
        self.workload = workload
        self.meta = meta
        self.has_tasks = has_tasks
        self.owner = os.getpid()
        self.started = time.monotonic()
        self.deadline = self.started + (float("inf") if seconds is None else seconds)
        self.has_end = bool(workload or has_tasks or seconds is not None)
        self.is_closed = False
        self.total: Result | None = None  # once it has ended
        self.last_interval: Result | None = None  # until it is taken
        self.error: BaseException | None = None
        self.lock = _thread.RLock()  # type: ignore[attr-defined]
        self.running = _thread.allocate_lock()  # held until the end, to be waited for
        self.running.acquire()
        open_runs.add(self)

    def check(self) -> None:
        if self.owner != os.getpid():
            raise StateError("this measurement belongs to the parent process; start another")
        if self.is_closed:
            raise StateError("this measurement was closed; start another")
        if self.error:
            raise self.error

    def read(self, is_interval: bool) -> Result | None:
        self.check()
        with self.lock:
            self.check()
            if self.total is None:
                return Result([self.source.read(is_interval)], self.meta)
            if not is_interval:
                return self.total
            last, self.last_interval = self.last_interval, None
            return last

    def await_command(self, workload: _hwtally.Workload, deadline: float) -> int | None:
        while True:
            left = min(max(deadline - time.monotonic(), 0), LONGEST_SLEEP)
            status = workload.wait(int(left * 1000 + 0.999))
            if status is not None or not left:
                return status

    def terminate(self, workload: _hwtally.Workload) -> int | None:
        """Ends the command and its descendants, by force after a grace period."""
        deadline = time.monotonic() + GRACE_PERIOD
        workload.signal(SIGTERM)
        workload.signal(SIGCONT)
        self.await_command(workload, deadline)
        while workload.signal(0) and time.monotonic() < deadline:
            time.sleep(EXIT_CHECK)
        workload.signal(SIGKILL)
        return self.await_command(workload, float("inf"))

    def await_end(self) -> int | None:
        """Returns the command's exit status, if there is one."""
        if self.workload:
            status = self.await_command(self.workload, self.deadline)
            return self.terminate(self.workload) if status is None else status
        counters = self.source if isinstance(self.source, _hwtally.Counters) else None
        while (left := self.deadline - time.monotonic()) > 0 and self in open_runs:
            if counters and self.has_tasks and counters.have_ended():
                break
            time.sleep(min(left, EXIT_CHECK if self.has_tasks else LONGEST_SLEEP))
        return None

    def finish(self, returncode: int | None, has_intervals: bool) -> Result:
        """Takes the last frames, and frees the source."""
        with self.lock:
            if self.total is not None:
                return self.total
            if has_intervals and isinstance(self.source, _hwtally.Counters):
                # The total is then the sum of the intervals.
                self.source.stop()
            total = Result([self.source.read(False)], self.meta, returncode=returncode)
            if has_intervals:
                frame = self.source.read(True)
                self.last_interval = Result([frame], self.meta, returncode=returncode)
            self.total = total
            self.release()
            self.running.release()
            return total

    def watch(self) -> None:
        """A thread does this, so that the span ends on time however late the caller asks."""
        try:
            self.finish(self.await_end(), has_intervals=True)
        except Exception as error:
            if self.total is None and not self.is_closed:
                self.error = error
            self.release()

    def sleep_until(self, moment: float) -> None:
        """It returns early at the end."""
        while self.total is None and (left := moment - time.monotonic()) > 0:
            self.check()
            if self.running.acquire(timeout=min(left, LONGEST_SLEEP)):
                self.running.release()

    def release(self) -> None:
        try:
            self.source.close()
        finally:
            if self.workload:
                self.workload.close()
            open_runs.discard(self)

    def close(self) -> None:
        self.is_closed = True
        self.release()


open_runs: set[Run] = set()


@atexit.register
def close_open_runs() -> None:
    """No command outlives the interpreter, even if a daemon thread is waiting for it."""
    for run in open_runs.copy():
        run.close()


class Measurement:
    """Counters or sensors that run in the background. Iterating gives the result of each interval.

    It ends with its command, its processes or its `seconds`. close(), leaving its `with` block,
    Ctrl-C in one of its waits, and dropping it all end it early, and kill its command.
    """

    def __init__(self, run: Run, interval: float | None, split: int) -> None:
        self._run = run
        self._interval = interval
        self._split = split
        self._due = run.started
        self.pid = run.workload.pid() if run.workload else None
        """The command's process id."""
        if run.has_end:
            import threading

            threading.Thread(target=run.watch, name="hwtally", daemon=True).start()

    def __del__(self) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise StateError("a measurement cannot be pickled; pickle its query()")

    def __enter__(self) -> Measurement:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.close()

    def close(self) -> None:
        self._run.close()

    def _sleep_until(self, moment: float) -> None:
        try:
            self._run.sleep_until(moment)
        except BaseException:
            self.close()
            raise

    def __iter__(self) -> Iterator[Result]:
        if self._interval is None:
            raise UsageError("iterating needs intervals; give interval=SECONDS")
        while True:
            # Intervals end at fixed times. Those that the caller was too slow for count as one.
            missed = (time.monotonic() - self._due) // self._interval
            self._due += max(missed, 1) * self._interval
            is_last = self._due > self._run.deadline - 1e-6
            self._sleep_until(float("inf") if is_last else self._due)
            result = self._run.read(is_interval=True)
            if result is None:
                return
            yield result

    def read_interval(self) -> Result:
        """What was measured since the last interval, which ends now."""
        result = self._run.read(is_interval=True)
        if result is None:
            raise StateError("the measurement has ended, and its last interval was read")
        return result

    def _counters(self, job: str) -> _hwtally.Counters:
        self._run.check()
        if not isinstance(self._run.source, _hwtally.Counters):
            raise UsageError(f"{job} is for the counters of stat(), and not for freq()")
        if self._run.total is not None:
            raise StateError("the measurement has ended; its totals are those of query()")
        return self._run.source

    def query(self, program: str | None = None) -> Result:
        """The totals so far, of everything or of one program's processes. Counting goes on."""
        if program is None:
            total = self._run.read(is_interval=False)
            assert total is not None
            return total
        counters = self._counters("the query of a program")
        frame = counters.query(_arguments.text("program", program), self._split)
        return Result([frame], self._run.meta)

    def start(self) -> None:
        """Resumes counting after stop()."""
        self._counters("start()").start()

    def stop(self) -> Result:
        """Returns the totals. Counters pause while their command runs on; freq() ends."""
        run = self._run
        run.check()
        with run.lock:
            if not isinstance(run.source, _hwtally.Counters):
                return run.finish(None, has_intervals=True)
            if run.total is None:
                run.source.stop()
            return self.query()

    def wait(self) -> Result:
        """Waits for the end, and returns the totals."""
        if not self._run.has_end and self._run.total is None:
            raise UsageError("this measurement would never end; use stop(), or give seconds=")
        self._sleep_until(float("inf"))
        return self.query()


def measure(
    workload: _hwtally.Workload | None,
    open_source: Callable[[], Source],
    meta: dict[str, Any],
    *,
    seconds: float | None,
    interval: float | None,
    wait: bool,
    has_tasks: bool = False,
    split: int = 0,
) -> Result | Measurement:
    """Opens the source and starts the workload. Whatever fails, no child is left."""
    source = run = None
    try:
        source = open_source()
        if workload:
            workload.start()
        run = Run(source, workload, meta, seconds, has_tasks)
        if interval or not wait:
            return Measurement(run, interval, split)
        if not run.has_end:
            raise UsageError("this would never end; give seconds=, interval= or wait=False")
        return run.finish(run.await_end(), has_intervals=False)
    except BaseException:
        for opened in run, source, workload:
            if opened:
                opened.close()
        raise
