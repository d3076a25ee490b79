# SPDX-License-Identifier: MIT
"""stat() and freq()."""

import os
import shutil
import subprocess
import threading
import time

import pytest
from support import WORKLOAD, children, is_running, run, run_as_ordinary_user, wait_until

import hwtally

# It touches so many pages for each line of its input, and answers with a line.
SERVER = "while read pages; do \"$0\" touch $pages; echo; done"


@pytest.fixture
def server():
    with subprocess.Popen(
        ["sh", "-c", SERVER, WORKLOAD], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:

        def touch(pages):
            process.stdin.write(b"%d\n" % pages)
            process.stdout.readline()

        process.touch = touch
        touch(1)
        yield process


def thousands(result):
    return result["page-faults"].value // 1000


def test_a_command_has_its_counts_status_and_times():
    result = hwtally.stat([WORKLOAD, "touch", "3000", "exit", "7"], events="page-faults,task-clock")
    assert (thousands(result), result.returncode) == (3, 7)
    assert result["task-clock"].unit == "ns"
    assert result["page-faults"].rate == pytest.approx(result["page-faults"].value / result.elapsed)
    assert result.user_time is not None and result.system_time is not None
    assert hwtally.stat("sh -c 'kill -KILL $$'").returncode == 137


def test_a_command_is_not_charged_with_the_interpreters_memory():
    """Another child holds the copy that the exec would free. The peak is only a bound."""
    with hwtally.stat("sleep 600", "peak_memory,task-clock", wait=False) as measurement:
        holders = set(children()) - {measurement.pid}
    assert len(holders) == 1 and not children()
    assert hwtally.stat("true", "peak_memory")["peak_memory"].status == "estimated"


def test_a_command_gets_its_directory_environment_and_streams(tmp_path):
    (tmp_path / "in").write_text("input\n")
    with open(tmp_path / "in") as stdin, open(tmp_path / "out", "w") as stdout:
        hwtally.stat(
            ["/bin/sh", "-c", "read line; echo $line $NAME; pwd >&2"],
            cwd=tmp_path, env={"NAME": "value"}, stdin=stdin, stdout=stdout,
            stderr=subprocess.STDOUT,
        )
    assert (tmp_path / "out").read_text() == f"input value\n{tmp_path}\n"
    assert run("import subprocess; hwtally.stat('echo x', stdout=subprocess.DEVNULL)") == ""


def test_a_command_that_cannot_run_or_be_counted_leaves_no_child():
    with pytest.raises(hwtally.NotFoundError, match=r"command not found; check \$PATH"):
        hwtally.stat(["no-such-program"])
    with pytest.raises(hwtally.DeniedError, match="not an executable"):
        hwtally.stat([os.devnull])
    with pytest.raises(hwtally.UnsupportedError, match="cannot count"):
        hwtally.stat(["true"], "nothing", keep_going=True)
    assert not children()


def test_seconds_end_a_command_and_its_descendants(tmp_path):
    with open(tmp_path / "pid", "w") as file:
        result = hwtally.stat("sh -c 'sleep 600 & echo $!; wait'", seconds=0.2, stdout=file)
    assert result.returncode == 128 + 15 and result.elapsed >= 0.2
    assert not any(map(is_running, (tmp_path / "pid").read_text().split()))


def test_intervals_add_up_to_the_total():
    command = ["sh", "-c", '"$0" touch 2000; sleep 0.1; "$0" touch 3000; exit 4', WORKLOAD]
    with hwtally.stat(command, "page-faults", interval=0.02) as measurement:
        intervals = list(measurement)
        total = measurement.wait()
    assert sum(each["page-faults"].value for each in intervals) == total["page-faults"].value
    assert (thousands(total), total.returncode, intervals[-1].returncode) == (5, 4, 4)


def test_a_span_ends_with_its_command_however_late_it_is_asked_for():
    began = time.monotonic()
    measurement = hwtally.stat(["true"], "task-clock", wait=False)
    wait_until(lambda: not any(thread.name == "hwtally" for thread in threading.enumerate()))
    ended = time.monotonic()
    time.sleep(0.05)
    assert measurement.wait().elapsed <= ended - began


def test_start_query_and_stop(server):
    with hwtally.stat(pids=server.pid, events="page-faults", wait=False) as measurement:
        server.touch(1000)
        assert thousands(measurement.query()) == 1
        server.touch(2000)
        assert thousands(measurement.stop()) == 3
        server.touch(8000)
        measurement.start()
        server.touch(4000)
        server.stdin.close()
        assert thousands(measurement.wait()) == 7


def test_a_program_is_counted_by_name(server, tmp_path):
    name = f"job{os.getpid()}"
    shutil.copy(WORKLOAD, tmp_path / name)
    with hwtally.stat(program=name, events="page-faults", wait=False) as measurement:
        assert measurement.query()["page-faults"].value is None
        with subprocess.Popen([tmp_path / name, "sleep", "60000"]) as process:
            try:
                wait_until(lambda: process.pid in {r.pid for r in measurement.query(name)})
                server.touch(5000)
                assert thousands(measurement.query()) == 0
            finally:
                process.kill()


def test_cpus_are_counted_or_the_denial_names_the_remedy():
    code = """
        try:
            result = hwtally.stat(events="cpu-clock", seconds=0.02, by="cpu")
            assert len(result) == os.cpu_count()
            assert result["cpu-clock"].value == sum(reading.value for reading in result)
            print("counted")
        except hwtally.DeniedError as error:
            assert os.geteuid()
            print(error)
    """
    for output in run(code), run_as_ordinary_user(code):
        assert output == "counted\n" or "perf_event_paranoid" in output


def test_the_soft_limit_on_files_is_raised_when_it_is_too_low():
    assert run("""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 4000))
        os.cpu_count = lambda: 2
        for events in 1, 300:
            result = hwtally.stat("true", ["page-faults"] * events)
            print(*{each.status for each in result}, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    """).split() == ["ok", "200", "ok", "4000"]


def test_freq_gives_the_machines_reading_for_a_name_alone(tmp_path):
    cpus = tmp_path / "devices/system/cpu"
    for cpu, khz in enumerate([1_000_000, 3_000_000]):
        files = {"cpufreq/scaling_cur_freq": khz, "topology/physical_package_id": cpu}
        for name, value in (files | {"topology/core_id": 0}).items():
            (cpus / f"cpu{cpu}" / name).parent.mkdir(parents=True, exist_ok=True)
            (cpus / f"cpu{cpu}" / name).write_text(f"{value}\n")
    for name in "online", "possible", "present":
        (cpus / name).write_text("0-1\n")
    result = hwtally.freq(seconds=0.02, sysfs=tmp_path)
    assert (result["busy_mhz"].value, result["busy_mhz"].labels) == (2000, {})
    assert result.find("busy_mhz", cpu=1).value == 3000
    assert result.find("busy_mhz", package=0).value == 1000
    (finding,) = result.findings
    assert finding.name == "throttling_unknown" and "the load is unknown" in finding.text
    asked = hwtally.freq(seconds=0.01, sysfs=tmp_path, idle_states=True, interrupts=True)
    assert asked.remarks.keys() == {"no_idle_states", "no_interrupts"}
    assert result.find("busy_mhz", package=1, statistic="std").value == 0
    assert hwtally.freq("sh -c 'exit 3'", sysfs=tmp_path).returncode == 3

    measurement = hwtally.freq(interval=0.01, sysfs=tmp_path)
    assert next(iter(measurement))["busy_mhz"].value == 2000
    assert measurement.stop() is measurement.wait()
