# SPDX-License-Identifier: MIT
"""%hwtally and %%hwtally, in a real shell."""

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import hwtally


@pytest.fixture
def run(tmp_path):
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}),
                                      ipython_dir=str(tmp_path))

    def run(cell):
        outcome = shell.run_cell(cell)
        outcome.raise_error()
        return outcome.result

    shell.reset()
    run("%load_ext hwtally")
    run("from support import touch")
    return run


def test_a_line_runs_once_and_its_assignments_stay(run):
    run("calls = 0")
    counts = run("%hwtally -e page-faults touch(1000); calls += 1")
    assert 1000 <= counts["page-faults"].value < 1100
    assert run("calls") == 1


def test_a_cell_is_counted_without_its_setup(run):
    counts = run("%%hwtally -e page-faults touch(3000); n = 500\nfor _ in 1, 2:\n    touch(n)")
    assert 1000 <= counts["page-faults"].value < 1100


def test_repeats_give_the_count_of_one_execution(run):
    run("calls = 0")
    comparison = run("%hwtally -e page-faults -r 5 -n3 touch(100); calls += 1")
    (medians,) = comparison.medians.values()
    assert (comparison.runs, comparison.loops) == (5, 3)
    assert medians["page-faults"].value == 100
    assert run("calls") == 0


def test_a_function_s_variables_are_seen(run):
    run("def f(pages):\n    counts = %hwtally -e page-faults touch(pages)\n    return counts")
    assert 700 <= run("f(700)")["page-faults"].value < 800


def test_braces_quotes_and_dashes_are_left_as_typed(run):
    counts = run("""%hwtally -e {page-faults,task-clock} -e 'cs' text = "{touch}  $n -e x" """)
    assert [reading.name for reading in counts] == ["page-faults", "task-clock", "cs"]
    assert run("text") == "{touch}  $n -e x"


@pytest.mark.parametrize("cell, error", [
    ("%hwtally", UsageError),
    ("%hwtally -e cs", UsageError),
    ("%hwtally -x 1", UsageError),
    ("%hwtally -r many 1", UsageError),
    ("%hwtally --events cs 1", UsageError),
    ("%hwtally -e page-fautls 1", hwtally.NotFoundError),
    ("%hwtally 1 +", SyntaxError),
    ("%hwtally 1 / 0", ZeroDivisionError),
    ("%hwtally -t 1 / 0", ZeroDivisionError),
])
def test_bad_input(run, cell, error):
    with pytest.raises(error):
        run(cell)
