# SPDX-License-Identifier: MIT
"""%hwtally and %%hwtally, which `%load_ext hwtally` registers."""

import re
from types import FunctionType
from typing import Any

from IPython import get_ipython
from IPython.core.error import UsageError
from IPython.core.magic import needs_local_scope, no_var_expand

import hwtally

_OPTION = re.compile(r"""\s*-(?: ([eM]) \s+ (?: '([^']*)' | "([^"]*)" | (\S+) )
                               | ([rn]) \s* (\d+)
                               | (t) ) (?=\s|$)""", re.VERBOSE)
_USAGE = "%hwtally [-e EVENTS] [-M METRICS] [-t] [-r RUNS] [-n LOOPS] STATEMENT"


def _split_options(line: str) -> tuple[dict[str, list[str]], str]:
    """Returns the values of each leading option, and the rest of the line as it was typed."""
    options: dict[str, list[str]] = {}
    while match := _OPTION.match(line):
        letter, *values = (group for group in match.groups() if group is not None)
        options.setdefault(letter, []).extend(values)
        line = line[match.end():]
    return options, line.strip()


def _magic(line: str, cell: str | None = None,
           local_ns: dict[str, Any] | None = None) -> hwtally.Result | hwtally.Comparison:
    """Count the events of a statement or a cell, in all threads, and return the result.

    Usage::

        %hwtally [-e EVENTS] [-M METRICS] [-t] [-r RUNS] [-n LOOPS] STATEMENT
        %%hwtally [OPTIONS] [SETUP]

    The code runs once, as under %time, and its assignments stay. With -t it is repeated, as under
    %timeit, and the result has the medians for one execution. -r and -n imply -t, and set the
    number of runs and of executions in each. SETUP runs first, and is not counted.
    """
    shell = get_ipython()
    options, statement = _split_options(line)
    if re.match(r"-[A-Za-z](\s|$)|--", statement) or not (cell or statement):
        raise UsageError(_USAGE)
    setup, source = ("", statement) if cell is None else (statement, cell)
    source = shell.transform_cell(source)
    code = compile(source, shell.compile.cache(source), "exec")
    events, metrics = options.get("e"), options.get("M")
    exec(shell.transform_cell(setup), shell.user_ns, local_ns)

    if options.keys() <= {"e", "M"}:
        with hwtally.count(events, metrics=metrics) as counts:
            exec(code, shell.user_ns, local_ns)
        return counts
    # Calling the code as a function costs less than exec() does in each loop.
    function = FunctionType(code, shell.user_ns | (local_ns or {}))
    runs, loops = (int(options[letter][-1]) if letter in options else None for letter in "rn")
    return hwtally.compare(function, events=events, metrics=metrics, runs=runs, loops=loops,
                           names=[statement if cell is None else "cell"])


def register(shell: Any) -> None:
    # Without no_var_expand, a group such as {cycles,instructions} would be read as a variable.
    shell.register_magic_function(needs_local_scope(no_var_expand(_magic)), "line_cell", "hwtally")
