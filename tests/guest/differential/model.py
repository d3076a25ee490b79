# SPDX-License-Identifier: MIT
"""The events of the emulated chips, and what x86-pmu/pmu.c counts for each."""

import dataclasses
import random

MODULUS = 997
WRAPPING_RATE = 10_000_000

# The kind of core of each of a machine's four CPUs, by its PMU's name.
PMUS = {
    "spr": ["cpu"] * 4,
    "adl": ["cpu_core"] * 2 + ["cpu_atom"] * 2,
    "zen4": ["cpu"] * 4,
}


@dataclasses.dataclass
class Event:
    """An event without modifiers."""

    text: str
    # Counts for each instruction of a loop, on each PMU that has the event. None for software.
    rates: dict[str, float] | None
    # Whether it may run on so few counters that two such events are multiplexed.
    is_constrained: bool = False
    # Of the count: what the kernel's arithmetic may lose. Only top-down shares have any.
    rounding: float = 0
    # Kernel code has another share of branches than the loop.
    counts_branches: bool = False


def made_up_rate(config: int, extra: int = 0) -> float:
    return (1 + (config + extra) % MODULUS) / 1000


def on_each(machine: str, rate: float) -> dict[str, float]:
    return dict.fromkeys(PMUS[machine], rate)


def generic_event(machine: str, dice: random.Random) -> Event:
    cycles = {"spr": {"cpu": 3.0}, "adl": {"cpu_core": 3.0, "cpu_atom": 1.5}, "zen4": {"cpu": 2.5}}
    return dice.choice([
        Event("cycles", cycles[machine]),
        Event("instructions", on_each(machine, 1)),
        Event("branches", on_each(machine, 0.5), counts_branches=True),
        Event("branch-misses", on_each(machine, 0.01), counts_branches=True),
        Event("bus-cycles", {} if machine == "zen4" else on_each(machine, 2)),
    ])


def raw_event(machine: str, dice: random.Random) -> Event:
    """Intel's codes below 0x90, and 0xd1, run on only four counters."""
    code = dice.choice([0x24, 0x47, 0x60, 0x84, 0xae, 0xb1, 0xd1, 0xe0])
    config = dice.randrange(1, 256) << 8 | code
    return Event(f"r{config:x}", on_each(machine, made_up_rate(config)))


def event_with_terms(machine: str, dice: random.Random) -> Event:
    pmu = dice.choice(PMUS[machine])
    umask, cmask, edge = dice.randrange(1, 256), dice.randrange(8), dice.randrange(2)
    config = cmask << 24 | edge << 18 | umask << 8 | 0xb1
    return Event(f"{pmu}/event=0xb1,umask={umask:#x},cmask={cmask},edge={edge}/",
                 {pmu: made_up_rate(config)})


def special_event(machine: str, dice: random.Random) -> Event:
    big = PMUS[machine][0]
    response = 0x10000 | dice.randrange(1, 8)
    events = [
        Event("rfffe", on_each(machine, WRAPPING_RATE)),
        Event("task-clock", None),
        Event("page-faults", None),
    ]
    if machine != "zen4":
        events += [
            Event(f"{big}/event=0x2a,umask=1,offcore_rsp={response:#x}/",
                  {big: made_up_rate(0x12a, response)}, is_constrained=True),
            Event(f"{big}/slots/", {big: 18}, is_constrained=True),
            Event(f"{big}/topdown-retiring/", {big: 7.2}, is_constrained=True, rounding=1e-4),
            Event("L1-dcache-load-misses", {big: made_up_rate(0xe124)}),
            Event("ref-cycles", on_each(machine, 2), is_constrained=True),
        ]
    return dice.choice(events)


def any_event(machine: str, dice: random.Random) -> Event:
    choose = dice.choice([generic_event, generic_event, raw_event, raw_event, event_with_terms,
                          special_event, special_event])
    return choose(machine, dice)
