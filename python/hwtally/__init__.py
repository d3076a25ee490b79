# SPDX-License-Identifier: MIT
"""Linux performance counters whose every number is right, or says why it is missing.

    with hwtally.count("page-faults,task-clock") as counts:
        work()
    print(counts["page-faults"].value)
"""

# This flake8 does not know that `import name as name` exports the name.
# flake8: noqa: F401
from . import _hwtally
from ._errors import DamagedInputWarning as DamagedInputWarning
from ._errors import DeniedError as DeniedError
from ._errors import Error as Error
from ._errors import NoReadingError as NoReadingError
from ._errors import NotFoundError as NotFoundError
from ._errors import StateError as StateError
from ._errors import UnsupportedError as UnsupportedError
from ._errors import UsageError as UsageError
from ._hwtally import Points as Points
from ._hwtally import finish_regions as finish_regions
from ._hwtally import region as region
from ._hwtally import trace_value as trace_value

__version__ = _hwtally.VERSION

# Each job is imported when it is first used, and needs none of the slow modules, such as typing.
_JOBS = {
    "_bench": ["bench"],
    "_catalogue": ["Catalogue", "Entry", "catalogue"],
    "_compare": ["Comparison", "FunctionChange", "Verdict", "compare"],
    "_count": ["Count", "count"],
    "_freq": ["freq"],
    "_measurement": ["Measurement"],
    "_read": ["read"],
    "_reading": ["Finding", "Reading"],
    "_regions": ["enable_regions", "read_regions"],
    "_result": ["Result"],
    "_stat": ["stat"],
    "_topdown": ["topdown"],
    "_trace": ["Source", "Trace", "merge"],
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._bench import bench as bench
    from ._catalogue import Catalogue as Catalogue, Entry as Entry, catalogue as catalogue
    from ._compare import Comparison as Comparison, FunctionChange as FunctionChange
    from ._compare import Verdict as Verdict, compare as compare
    from ._count import Count as Count, count as count
    from ._freq import freq as freq
    from ._measurement import Measurement as Measurement
    from ._read import read as read
    from ._reading import Finding as Finding, Reading as Reading
    from ._regions import enable_regions as enable_regions, read_regions as read_regions
    from ._result import Result as Result
    from ._stat import stat as stat
    from ._topdown import topdown as topdown
    from ._trace import Source as Source, Trace as Trace, merge as merge
else:
    __all__ = [name for name in globals() if name[0] != "_" and name != "TYPE_CHECKING"]
    __all__ += [name for names in _JOBS.values() for name in names]

    def __getattr__(name):
        for module, names in _JOBS.items():
            if name in names:
                globals()[name] = getattr(__import__(module, globals(), None, names, 1), name)
                return globals()[name]
        raise AttributeError(f"module 'hwtally' has no attribute {name!r}", name=name)

    def __dir__():
        return sorted({*globals(), *__all__} - {"TYPE_CHECKING"})


def load_ipython_extension(shell: object) -> None:
    """`%load_ext hwtally` calls this, which adds %hwtally and %%hwtally."""
    from ._ipython import register

    register(shell)
