# SPDX-License-Identifier: MIT
"""count(), regions and trace points."""

import asyncio
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import WORKLOAD, least, run, run_as_ordinary_user, touch

import hwtally

POOL = """
    import threading
    from concurrent.futures import ThreadPoolExecutor
    from support import least, touch

    def task(pages):
        barrier.wait()
        touch(pages)

    def faults(**options):
        with hwtally.count("page-faults", **options) as counts:
            list(pool.map(task, [100, 200, 300, 400]))
            touch(50)
        assert counts["page-faults"].status == "ok", counts
        return counts["page-faults"].value

    barrier = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(task, [1] * 4))
        print(least(faults), least(lambda: faults(all_threads=False)))
"""


@pytest.mark.parametrize("runner", [run, run_as_ordinary_user])
def test_a_block_counts_the_faults_of_an_older_pool_exactly(runner):
    assert runner(POOL).split() == ["1050", "50"]


def test_an_empty_block_has_no_faults():
    def faults():
        with hwtally.count("page-faults") as counts:
            pass
        return counts["page-faults"].value

    assert least(faults) == 0


def test_new_threads_and_children_are_counted():
    with hwtally.count("page-faults") as counts:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(touch, [5000, 5000]))
        subprocess.run([WORKLOAD, "touch", "10000"], check=True)
    assert 20000 <= counts["page-faults"].value < 22000


def test_each_thread_has_readings_and_the_librarys_own_has_none():
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(threading.get_native_id).result()
        threads = set(map(int, os.listdir("/proc/self/task")))
        with hwtally.count("page-faults", by="tid") as counts:
            pool.submit(touch, 1000).result()
    assert {reading.tid for reading in counts} - {None} <= threads
    assert 1000 <= counts.find("page-faults", tid=worker).value < 1050
    assert counts["page-faults"].value == sum(reading.value for reading in counts)


def test_blocks_nest():
    with hwtally.count("page-faults") as outer:
        touch(1000)
        with hwtally.count("page-faults") as inner:
            touch(2000)
    assert 2000 <= inner["page-faults"].value < 2100
    assert 3000 <= outer["page-faults"].value < 3500


def test_an_exception_still_ends_the_measurement():
    descriptors = os.listdir("/proc/self/fd")
    with pytest.raises(ZeroDivisionError), hwtally.count("page-faults") as counts:
        touch(500)
        1 / 0
    touch(5000)
    assert 500 <= counts["page-faults"].value < 600
    assert os.listdir("/proc/self/fd") == descriptors


def test_a_count_serves_one_block_at_a_time_and_each_has_its_own_result():
    counting = hwtally.count("page-faults")
    with counting as first:
        with pytest.raises(hwtally.StateError, match="only after their block"):
            first["page-faults"]
        with pytest.raises(hwtally.StateError, match="in use"):
            counting.__enter__()
    with counting as second:
        touch(1000)
    assert first["page-faults"].value < 1000 <= second["page-faults"].value


def test_a_decorated_function_keeps_its_last_counts():
    reports = []

    @hwtally.count("page-faults", report=reports.append)
    def nest(depth):
        """Its text."""
        touch(1000)
        return depth and nest(depth - 1) + 1

    assert (nest.counts, nest.__name__, nest.__doc__) == (None, "nest", "Its text.")
    assert nest(2) == 2
    assert [report["page-faults"].value // 1000 for report in reports] == [1, 2, 3]
    assert nest.counts is reports[-1]


def test_coroutines_and_generators_are_counted_until_they_end():
    @hwtally.count
    async def coroutine():
        await asyncio.sleep(0)
        touch(1000)

    @hwtally.count("page-faults")
    def generator():
        yield 1
        touch(1000)

    asyncio.run(coroutine())
    assert list(generator()) == [1]
    assert coroutine.counts["page-faults"].value >= 1000 <= generator.counts["page-faults"].value


def test_metrics_are_computed_and_a_missing_value_says_why():
    metrics = {"half": r"page\-faults / 2"}
    with hwtally.count(["page-faults", "nothing"], metrics=metrics, keep_going=True) as counts:
        touch(10)
    assert counts["half"].value == counts["page-faults"].value / 2
    assert (counts["nothing"].value, counts["nothing"].status) == (None, "unsupported")
    assert "nothing" in counts["nothing"].reason


def test_a_misspelt_event_fails_with_the_librarys_remedy():
    with pytest.raises(hwtally.NotFoundError, match="page-faults"):
        hwtally.count("page-fualts")(print)


def test_regions_add_up_in_each_thread():
    output = run("""
        import threading
        from support import touch

        touch(1)
        hwtally.enable_regions("page-faults")
        work = hwtally.region("work")(touch)
        thread = threading.Thread(target=work, args=[2000])
        thread.start()
        thread.join()
        try:
            with hwtally.region("work"):
                touch(1000)
                raise KeyError
        except KeyError:
            totals = hwtally.read_regions()
        print(totals["calls"].value, totals.find("page-faults", region="work").value // 100)
        print(totals.find("page-faults", tid=thread.native_id).value // 100)
    """)
    assert output.split() == ["2", "30", "20"]


def test_regions_and_points_go_where_the_environment_says(tmp_path):
    (tmp_path / "trace").mkdir()
    variables = {"HWTALLY_OUTPUT": "out", "HWTALLY_EVENTS": "page-faults", "HWTALLY_TRACE": "trace"}
    code = """
        for value in -2**63, 0, 2**63 - 1:
            with hwtally.region("é"):
                hwtally.trace_value("depth", value)
    """
    run(code, env=os.environ | variables, cwd=tmp_path)
    assert hwtally.read(tmp_path / "out").find("calls", region="é").value == 3
    trace = hwtally.merge(tmp_path / "trace")
    assert trace.series == ("é", "depth")
    values = [point[1] for batch in trace for point in batch]
    assert values[1::3] == [-(2**63), 0, 2**63 - 1]
    assert (values[0::3], values[2::3]) == ([1, 1, 1], [0, 0, 0])


def test_regions_that_are_off_do_nothing():
    with hwtally.region("idle"):
        pass
    with pytest.raises(hwtally.StateError, match="enable_regions"):
        hwtally.read_regions()
