# SPDX-License-Identifier: MIT
"""Linux performance counters whose every number is right, or says why it is missing.

    with hwtally.count("page-faults,task-clock") as counts:
        work()
    print(counts["page-faults"].value)
"""

# To keep the import fast, no module here imports typing, enum or the like before it needs them.
from ._bench import bench
from ._catalogue import Catalogue, Entry, catalogue
from ._compare import Comparison, Verdict, compare
from ._count import Count, count
from ._errors import (
    DamagedInputWarning,
    DeniedError,
    Error,
    NoReadingError,
    NotFoundError,
    StateError,
    UnsupportedError,
    UsageError,
)
from ._freq import freq
from ._hwtally import VERSION, Points, finish_regions, region, trace_value
from ._measurement import Measurement
from ._read import read
from ._reading import Finding, Reading
from ._regions import enable_regions, read_regions
from ._result import Result
from ._stat import stat
from ._trace import Source, Trace, merge

__version__ = VERSION

__all__ = [
    "Catalogue",
    "Comparison",
    "Count",
    "DamagedInputWarning",
    "DeniedError",
    "Entry",
    "Error",
    "Finding",
    "Measurement",
    "NoReadingError",
    "NotFoundError",
    "Points",
    "Reading",
    "Result",
    "Source",
    "StateError",
    "Trace",
    "UnsupportedError",
    "UsageError",
    "Verdict",
    "bench",
    "catalogue",
    "compare",
    "count",
    "enable_regions",
    "finish_regions",
    "freq",
    "merge",
    "read",
    "read_regions",
    "region",
    "stat",
    "trace_value",
]


def load_ipython_extension(shell: object) -> None:
    """`%load_ext hwtally` calls this, which adds %hwtally and %%hwtally."""
    from ._ipython import register

    register(shell)


# Tracebacks and pickles then name the classes as users import them.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
