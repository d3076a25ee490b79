# SPDX-License-Identifier: MIT
"""The interface of clr_amperf, from Argonne's coolr. "p0" is a package, and "c0" a CPU."""

import json
import statistics
import time
from typing import Any

import hwtally

from . import _checked_value, _warn


class amperf_reader:
    """Samples each CPU's APERF and MPERF. `init` says whether they can be read."""

    def __init__(self) -> None:
        self._measurement = hwtally.freq(wait=False, raw=True, sensors=False)
        time.sleep(0.1)
        self.sample()
        self.init = len(self.getdiff()) > 1
        if not self.init:
            _warn("APERF and MPERF cannot be read here: `hwtally freq -v` says why")

    def sample(self) -> None:
        self._interval = self._measurement.read_interval()

    def getdiff(self) -> dict[str, Any]:
        """Returns the seconds between the last two samples, and each CPU's [aperf, mperf]."""
        diff: dict[str, Any] = {"time": self._interval.elapsed}
        counts = {(reading.name, reading.package, reading.cpu): _checked_value(reading)
                  for reading in self._interval
                  if reading.name in ("aperf", "mperf") and reading.cpu is not None}
        for (name, package, cpu), aperf in counts.items():
            pair = [aperf, counts.get(("mperf", package, cpu))]
            if name == "aperf" and None not in pair:
                diff.setdefault(f"p{package}", {})[f"c{cpu}"] = pair
        return diff

    def getavgGHz(self, diff: dict[str, Any]) -> dict[str, dict[str, float]]:
        """Returns each CPU's cycles for each nanosecond, idle time included."""
        return {package: {cpu: aperf / diff["time"] / 1e9 for cpu, (aperf, _) in cpus.items()}
                for package, cpus in diff.items() if package != "time"}

    def getpkgstats(self, ghz: dict[str, dict[str, float]]) -> dict[str, list[float]]:
        """Returns [mean, std, min, max] over each package's CPUs."""
        return {package: [statistics.fmean(cpus.values()), statistics.pstdev(cpus.values()),
                          min(cpus.values()), max(cpus.values())]
                for package, cpus in ghz.items()}

    def sample_and_json(self) -> str:
        """Samples, and returns the line of `hwtally freq --format coolr` without time and node."""
        self.sample()
        line = json.loads(self._interval.format("coolr"))
        del line["time"], line["node"]
        return json.dumps(line, separators=(",", ":"))
