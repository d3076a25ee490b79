# SPDX-License-Identifier: MIT
"""Bad arguments, Ctrl-C, threads, forks, the interpreter's exit, and a soak."""

import inspect
import os
import pickle
import platform
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import SAMPLES, children, children_after_exec, is_running, run, script, wait_until

import hwtally

ENDLESS = "1: jmp 1b" if platform.machine() == "x86_64" else "1: b 1b"
TREE = "sh -c 'sleep 600 & wait'"


def enter(events="page-faults", **options):
    with hwtally.count(events, **options):
        pass


# A job, good arguments, and the function whose parameters it takes.
JOBS = [
    (enter, {}, hwtally.count),
    (hwtally.stat, {"command": "true", "events": "page-faults"}, hwtally.stat),
    (hwtally.freq, {"command": "true"}, hwtally.freq),
    (hwtally.bench, {"events": "page-faults"}, hwtally.bench),
    (hwtally.catalogue, {}, hwtally.catalogue),
    (lambda **options: hwtally.compare("true", **options), {"runs": 1}, hwtally.compare),
    (lambda **options: hwtally.compare(int, **options), {"runs": 1, "loops": 1}, hwtally.compare),
    (lambda **options: hwtally.merge(f"{SAMPLES}/points.hwt", **options), {}, hwtally.merge),
]


@pytest.mark.parametrize("job, good, signature", JOBS)
def test_each_bad_argument_raises_an_error_of_the_family(job, good, signature):
    for name, parameter in inspect.signature(signature).parameters.items():
        if parameter.annotation == "bool" or "VAR" in parameter.kind.name:
            continue
        for bad in object(), [object()], "a\0b", "\ud800", -5, float("nan"), 2**70:
            with pytest.raises(hwtally.UsageError):
                job(**good | {name: bad})
                pytest.fail(f"{name}={bad!r} was taken")
    assert not children()


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: hwtally.stat([]), "command is empty"),
        (lambda: hwtally.stat("'open"), "cannot split"),
        (lambda: hwtally.stat(pids=[]), "pids is empty"),
        (lambda: hwtally.stat(pids=os.getpid(), cpus=0), "different targets"),
        (lambda: hwtally.stat("true", events=[]), "events is empty"),
        (lambda: hwtally.stat("true", by="cpus"), "one of.*'cpu'"),
        (lambda: hwtally.stat("true", stdout=subprocess.PIPE), "TemporaryFile"),
        (lambda: hwtally.stat(), "never end"),
        (lambda: list(hwtally.stat("true", wait=False)), "interval="),
        (lambda: hwtally.compare(), "nothing to compare"),
        (lambda: hwtally.compare(int, "true"), "only callables, or only commands"),
        (lambda: hwtally.compare(int, int, names=["a"]), "1 items, for 2"),
        (lambda: hwtally.read(), "nothing to read"),
        (lambda: hwtally.read(3), "text or a path"),
        (lambda: hwtally.region(""), "not empty"),
        (lambda: hwtally.region(3), "must be a str"),
        (lambda: hwtally.trace_value("a", 2**63), "64 bits"),
        (lambda: hwtally.trace_value("a", 0.5), "an int"),
    ],
)
def test_misuse_names_the_remedy(call, words):
    with pytest.raises(hwtally.UsageError, match=words):
        call()


def test_an_error_can_be_pickled():
    with pytest.raises(hwtally.NotFoundError) as caught:
        enter("nothing")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.errno) == (caught.type, str(caught.value), 2)


@pytest.mark.parametrize(
    "wait, processes",
    [
        (f"hwtally.stat({TREE!r})", 2),
        (f"m = hwtally.stat({TREE!r}, wait=False); m.wait()", 2),
        (f"m = hwtally.stat({TREE!r}, interval=600); list(m)", 2),
        ("hwtally.stat(pids=os.getpid())", 0),
        (f"hwtally.freq({TREE!r})", 2),
        ("hwtally.freq(seconds=600)", 0),
        (f"hwtally.compare({TREE!r}, 'true')", 2),
        (f"hwtally.compare('true', runs=1, cleanup={TREE!r})", 2),
        ("os.mkfifo('fifo'); hwtally.merge('fifo')", 0),
        ("hwtally.merge('/dev/stdin')", 0),
        ("hwtally.compare(saved='/dev/stdin')", 0),
        ("hwtally.compare(lambda: time.sleep(600), loops=1)", 0),
        (f"hwtally.bench({ENDLESS!r}, events='page-faults', timeout=0)", 0),
        ("os.mkfifo('fifo'); hwtally.read('fifo')", 0),
        ("hwtally.read('-')", 0),
    ],
)
def test_ctrl_c_ends_a_wait_that_lets_other_threads_run(wait, processes, tmp_path):
    code = f"""
        import signal, threading, time
        from support import children
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.1, os.write, [1, b"another thread ran\\n"]).start()
        try:
            {wait}
        except KeyboardInterrupt:
            print("interrupted", children())
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(script(code), **pipes, text=True, cwd=tmp_path) as python:
        try:
            assert python.stdout.readline() == "another thread ran\n"
            wait_until(lambda: len(children_after_exec(python.pid)) >= processes)
            started = children_after_exec(python.pid)
            python.send_signal(signal.SIGINT)
            assert python.wait(60) == 0 and python.stdout.read() == "interrupted []\n"
            wait_until(lambda: not any(map(is_running, started)))
        finally:
            python.kill()


def test_a_handler_that_does_not_raise_ends_no_wait():
    assert run("""
        import asyncio, signal

        async def main():
            arrived = asyncio.Event()
            asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, arrived.set)
            command = f"sh -c 'kill -USR1 {os.getpid()}; sleep 0.02'"
            print(hwtally.stat(command).returncode, hwtally.compare(command, runs=2).runs)
            await arrived.wait()

        asyncio.run(main(), debug=False)
    """) == "0 2\n"


def test_a_closed_measurement_refuses_every_call():
    measurement = hwtally.stat("sleep 600", interval=1)
    result = measurement.query()
    measurement.close()
    measurement.close()
    assert not children() and result["task-clock"].value is not None
    for method in "start", "stop", "query", "wait", "read_interval":
        with pytest.raises(hwtally.StateError, match="closed"):
            getattr(measurement, method)()
    with pytest.raises(hwtally.StateError, match="closed"):
        list(measurement)


def test_leaving_the_loop_kills_the_command():
    for _ in hwtally.stat("sleep 600", interval=0.01):
        break
    assert not children()


def test_threads_share_a_measurement_until_one_closes_it():
    def use(method):
        method_is_used.release()
        with pytest.raises(hwtally.StateError, match="closed"):
            while True:
                method()

    for _ in range(10):
        method_is_used = threading.Semaphore(0)
        each = hwtally.stat("sleep 600", "page-faults", wait=False)
        methods = [each.query, each.read_interval, each.stop, each.start, each.wait]
        with ThreadPoolExecutor(len(methods)) as pool:
            futures = [pool.submit(use, method) for method in methods]
            for _ in methods:
                method_is_used.acquire()
            each.close()
        assert [future.result() for future in futures] == [None] * len(methods)
    assert not children()


def test_threads_run_jobs_side_by_side():
    def job(status):
        enter()
        hwtally.compare("true", runs=1, events="page-faults")
        return hwtally.stat(["sh", "-c", f"exit {status}"], "page-faults").returncode

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(20))) == list(range(20))


def test_a_forked_child_gets_errors_and_leaves_the_parents_handles_alone():
    assert run(f"""
        import warnings
        from support import is_running, touch
        warnings.simplefilter("ignore", DeprecationWarning)

        measurement = hwtally.stat("sleep 600", wait=False)
        trace = hwtally.merge("{SAMPLES}/points.hwt")
        with hwtally.count("page-faults") as counts:
            child = os.fork()
            touch(1000)
            status = child and os.wait()[1]
        if not child:
            for call in measurement.query, measurement.wait, counts.format, lambda: list(trace):
                try:
                    call()
                except hwtally.StateError:
                    print("refused", end=" ")
            measurement.close()
            sys.exit()
        print(status, is_running(measurement.pid), counts["page-faults"].value > 2000)
        print(measurement.query()["task-clock"].status, sum(map(len, trace)))
    """).split() == ["refused"] * 4 + ["0", "True", "True", "ok", "111"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_count_for_themselves_and_return_results(method, tmp_path):
    (tmp_path / "job.py").write_text(
        "import hwtally, support\n"
        "def job(pages):\n"
        "    with hwtally.count('page-faults') as counts:\n"
        "        support.touch(pages)\n"
        "    return counts\n"
    )
    code = f"""
        import job, multiprocessing, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        with hwtally.count("page-faults"), multiprocessing.get_context({method!r}).Pool(2) as pool:
            results = pool.map(job.job, [1000, 3000])
        print([counts["page-faults"].value // 1000 for counts in results])
    """
    assert run(code, cwd=tmp_path) == "[1, 3]\n"


def test_the_interpreter_exits_cleanly_with_all_open_and_leaves_no_child():
    output = run(f"""
        import threading
        from support import children_after_exec, wait_until

        def count_for_ever():
            while True:
                with hwtally.count("page-faults"):
                    pass

        def wait():
            try:
                hwtally.stat("sleep 600")
            except hwtally.StateError:
                pass

        hwtally.count().__enter__()
        kept = [hwtally.stat("sleep 600", interval=1), hwtally.freq(wait=False)]
        kept += [hwtally.merge("{SAMPLES}/points.hwt"), kept]
        for target in count_for_ever, wait:
            threading.Thread(target=target, daemon=True).start()
        wait_until(lambda: len(hwtally._measurement.open_runs) == 3)
        print(*children_after_exec())
    """)
    assert [is_running(pid) for pid in output.split()] == [False, False]


def test_a_soak_leaves_memory_descriptors_and_threads_flat(tmp_path):
    """SOAK_ROUNDS=10000 makes it a long one."""
    rounds = int(os.environ.get("SOAK_ROUNDS", 40))
    code = f"""
        import ctypes, gc, pickle, warnings
        warnings.simplefilter("ignore", DeprecationWarning)

        class Heap(ctypes.Structure):
            _fields_ = [(name, ctypes.c_size_t) for name in "a b c d mapped f g used i j".split()]

        mallinfo2 = ctypes.CDLL(None).mallinfo2
        mallinfo2.restype = Heap

        def usage():
            gc.collect()
            sys._clear_type_cache()
            heap = mallinfo2()
            kernel = [len(os.listdir(f"/proc/self/{{name}}")) for name in ("fd", "task")]
            return heap.used + heap.mapped, sys.getallocatedblocks(), *kernel

        def one_round():
            with hwtally.count("page-faults,task-clock") as counts, hwtally.region("r"):
                hwtally.trace_value("s", 1)
            repr(pickle.loads(pickle.dumps(counts)).total()), counts._repr_html_()
            hwtally.stat("true", "page-faults", by="tid")["page-faults"]
            hwtally.freq(seconds=0, sysfs="sys")
            hwtally.compare(int, str, events="page-faults", runs=2, loops=1)
            hwtally.compare("true", events="page-faults", runs=1, warmup=0)
            hwtally.bench(b"", events="page-faults", unroll_count=1)
            hwtally._hwtally.columns(hwtally.read("{SAMPLES}/stat.jsonl")._frames, 0)
            list(hwtally.merge("{SAMPLES}/points.hwt"))
            for fails in lambda: hwtally.stat("/absent"), lambda: hwtally.read("sys/devices"):
                try:
                    fails()
                except hwtally.Error:
                    pass

        def soak(rounds):
            for _ in range(rounds):
                one_round()
            return usage()

        before = soak(10)
        print(*(b - a for a, b in zip(before, soak({rounds}))))
    """
    (tmp_path / "sys/devices/system/cpu").mkdir(parents=True)
    (tmp_path / "sys/devices/system/cpu/online").write_text("0\n")
    # Without its caches, malloc() reports exactly what is in use.
    variables = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "MALLOC_ARENA_MAX": "1"}
    output = run(code, env=os.environ | variables, cwd=tmp_path)
    heap, objects, descriptors, threads = map(int, output.split())
    assert heap < 16 * rounds and objects < rounds and descriptors == 0 and threads <= 0, output


def test_the_import_needs_no_other_module_and_every_name_exists():
    code = "import sys; old = {*sys.modules}; import hwtally; print(*sys.modules.keys() - old)"
    loaded = subprocess.check_output([script("")[0], "-c", code], text=True).split()
    assert {name for name in loaded if not name.startswith("hwtally")} <= {"errno"}
    assert all(getattr(hwtally, name) for name in hwtally.__all__)
