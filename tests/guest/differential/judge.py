# SPDX-License-Identifier: MIT
"""Holds a reading to the promise: `ok` is exact, `scaled` is close, and any reason is true."""

import re
from typing import Any

import model
from case import CPU_TARGETS, WORK_CPUS, Case, Request

Reading = dict[str, Any]

# Instructions that are not the loops'. In the guest's kernel they are nanoseconds too.
USER_OVERHEAD = 400
SWITCH_SAMPLING_OVERHEAD = 2000  # Root's rows for threads include hwtally's way to the exec.
KERNEL_OVERHEAD = 2_000_000
TURN_NS = 1_000_000
# Any four events that are not constrained run together.
SURE_COUNTERS = 4
STATUSES_WITH_VALUES = ("ok", "scaled", "estimated", "partial")


def describe(row: Reading) -> str:
    fields = ("index", "name", "pmu", "cpu", "value", "status", "running_ns", "enabled_ns",
              "reason")
    return " ".join(f"{field}={row[field]}" for field in fields if field in row)


class Judge:
    def __init__(self, case: Case, request: Request, rows: list[Reading]) -> None:
        """The rows are those of one event in one place: one, or one for each interval."""
        self.case = case
        self.request = request
        self.rows = rows
        self.is_of_cpus = case.target in CPU_TARGETS
        self.pmus = model.PMUS[case.machine]
        cpus = WORK_CPUS if self.is_of_cpus else [case.first_cpu(), *dict(case.steps)]
        self.cpus = [cpu for cpu in cpus if rows[0].get("cpu", cpu) == cpu and
                     rows[0].get("pmu", self.pmus[cpu]) == self.pmus[cpu]]
        self.rates = request.event.rates or {}
        self.counted = [cpu for cpu in self.cpus if self.pmus[cpu] in self.rates]
        self.length = sum(length for _, length in case.steps)

    def is_crowded(self) -> bool:
        events = [request.event for request in self.case.requests if request.event.rates]
        # An ordinary user's rows for tasks take a counter for the task and one for the total.
        if not self.case.is_root and self.case.target in ("per-thread", "name"):
            events *= 2
        wanted = len(events) + self.case.has_watchdog + self.case.others_pinned
        return wanted > SURE_COUNTERS or sum(event.is_constrained for event in events) > 1

    def takes_turns(self) -> bool:
        return "--chunk" in self.case.options

    def misses_a_kind(self) -> bool:
        return len(self.counted) < len(self.cpus)

    def uncounted_length(self) -> int:
        return sum(length for cpu, length in self.case.steps if cpu not in self.counted)

    def is_reason_true(self, row: Reading) -> bool:
        if row["status"] == "scaled":
            # Linux 6.1 takes some microseconds of each switch for time without a counter.
            is_switch = self.case.target == "cgroup" and row["enabled_ns"] - row["running_ns"] < 5e4
            return self.is_crowded() or self.takes_turns() or is_switch
        is_interval = len(self.rows) > 1
        lacks_event = set(self.pmus) - set(self.rates)
        truths = {
            "counts that were multiplexed": self.is_crowded(),
            "never got a counter": self.is_crowded(),
            "had no turn": self.takes_turns(),
            "pinned event found no free counter": self.request.is_pinned and self.is_crowded(),
            "also ran on a kind of core": self.misses_a_kind() and bool(self.counted),
            "never ran on a kind of core": not self.counted or (is_interval and bool(lacks_event)),
            "or the event had no free counter": self.misses_a_kind() or self.is_crowded(),
            "turns, the task was never on a kind": self.takes_turns() and bool(lacks_event),
            "more slots than any core has": self.request.event.is_constrained and self.is_crowded(),
            "has no such event": bool(lacks_event),
            "does not accept this event": bool(lacks_event),
            "kernel mode": not self.case.is_root and self.request.level == "k",
        }
        return any(text in row.get("reason", "") and truth for text, truth in truths.items())

    def bounds(self) -> tuple[float, float]:
        """Of the true count."""
        level = self.rows[0].get("level")
        loops = sum(length * self.rates[self.pmus[cpu]] for cpu, length in self.case.steps
                    if cpu in self.counted) * (level != "kernel")
        overhead = USER_OVERHEAD
        if self.case.is_root and self.case.target == "per-thread":
            overhead += SWITCH_SAMPLING_OVERHEAD
        if level != "user":
            overhead += self.kernel_ns() * (len(self.cpus) if self.is_of_cpus else 1)
        rate = max(self.rates.values()) * (2 if self.request.event.counts_branches else 1)
        # A fractional rate may lose one count each time that its counter is programmed.
        lost = 4 + self.length / TURN_NS + loops * self.request.event.rounding
        return loops - lost, loops + overhead * rate + lost

    def kernel_ns(self) -> int:
        """Ticks, the changes of turns and the reads of intervals all interrupt the workload."""
        return KERNEL_OVERHEAD + self.length // (2 if self.takes_turns() else 10)

    def scaling_error(self, row: Reading) -> float:
        """The most by which a row is off, if all that is no loop falls in or out of its time."""
        enabled, running = int(row["enabled_ns"]), int(row["running_ns"])
        if row["status"] == "estimated":
            running = enabled // len(self.case.requests) + 1
        if row["status"] == "ok" or running >= enabled:
            return 0
        # A CPU is idle for a part of the span, so its turns may see too much or too little.
        uneven = self.kernel_ns() / len(self.rows) + 2 * TURN_NS * self.takes_turns()
        rate = max(self.rates.values())
        if self.is_of_cpus:
            return rate * min(self.length * enabled / running, 4 * uneven * enabled / running)
        return rate * min(uneven, enabled - running) * max(enabled, uneven) / running

    def find_fault(self) -> str | None:
        for row in self.rows:
            if row["status"] != "ok" and not self.is_reason_true(row):
                return f"the reason is not true: {describe(row)}"
            if (row["value"] is None) == (row["status"] in STATUSES_WITH_VALUES):
                return f"the value does not go with the status: {describe(row)}"
            if row["value"] is not None and row["enabled_ns"] and not row["running_ns"]:
                return f"it has a value, but never ran: {describe(row)}"
        if self.request.event.rates is None:
            return None
        valued = [row for row in self.rows if row["value"] is not None]
        if not valued:
            return None
        if not self.counted and any(row["value"] for row in valued) or not self.rates:
            return f"nothing could have been counted: {describe(valued[0])}"
        if self.misses_a_kind() and self.must_tell_of_kinds():
            return f"a kind of core is missed in silence: {describe(valued[0])}"
        return self.check_sum(valued)

    def must_tell_of_kinds(self) -> bool:
        """A row of CPUs for an event that names its PMU is whole, and so is one of one kind."""
        if self.is_of_cpus and "/" in self.request.event.text or "pmu" in self.rows[0]:
            return False
        # An event's turns may all fall outside a short stay.
        if self.takes_turns() and self.uncounted_length() < 2 * TURN_NS * len(self.case.requests):
            return False
        return all(row["status"] in ("ok", "scaled") for row in self.rows)

    def check_sum(self, valued: list[Reading]) -> str | None:
        low, high = self.bounds()
        error = sum(self.scaling_error(row) for row in valued)
        if any(row["status"] in ("partial", "not_counted") and
               not re.search("(also|never) ran on a kind", row["reason"]) for row in self.rows):
            low = 0
        total = sum(row["value"] for row in valued)
        if low - error <= total <= high + error:
            return None
        return (f"{total} is not within {low - error:.0f} and {high + error:.0f}: " +
                "; ".join(describe(row) for row in valued[:3]))
