#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Evaluates a vendor's top-down formulas on the rates of x86-pmu/pmu.c, without hwtally's code.

topdown-model.py tables TABLES MACHINE DIR   writes the part of Linux's tables that the tree needs
topdown-model.py check TABLES MACHINE FILE   compares each node in FILE, and prints their number
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

Entry = dict[str, str]

DEEPEST = 4
CHIPS = {
    "spr": ("GenuineIntel-6-8F", "sapphirerapids"),
    "adl": ("GenuineIntel-6-97", "alderlake"),
    "zen4": ("AuthenticAMD-25-[[:xdigit:]]+", "amdzen4"),
}
# Events in 1000 instructions of a loop. Half of the instructions are branches.
BIG = {0x3C: 3000, 0x13C: 2000, 0x1A4: 18000, 0xC0: 1000, 0xC4: 500, 0xC5: 10,
       0x100: 1000, 0x200: 3000, 0x300: 2000, 0x400: 18000}
SMALL = BIG | {0x3C: 1500, 0x200: 1500, 0xC2: 2250, 0x73: 750, 0x71: 1875, 0x74: 2625}
ZEN = {0x76: 2500, 0xC0: 1000, 0xC2: 500, 0xC3: 10, 0xC1: 4500, 0x7AA: 6000,
       0x1000001A0: 3000, 0x100001EA0: 5250, 0x1000060A0: 750}
SHARES = {"retiring": 102, "bad-spec": 25, "fe-bound": 51, "be-bound": 77,
          "heavy-ops": 34, "br-mispredict": 17, "fetch-lat": 30, "mem-bound": 45}
LITERALS = {"#smt_on": 0, "#core_wide": 1, "#has_pmem": 0}
FIELDS = {"event": "EventCode", "umask": "UMask", "cmask": "CounterMask", "edge": "EdgeDetect",
          "inv": "Invert", "extra": "MSRValue"}
NAME = re.compile(r"(?<![\w.])[A-Za-z#](?:[\w.@:]|\\.)*")
FUNCTIONS = {"min": min, "max": max, "d_ratio": lambda a, b: a / b if b else 0}


class Unknown(Exception):
    """The model has no rate for an input, such as the time."""


class Tables:
    def __init__(self, tables: str, machine: str) -> None:
        self.machine = machine
        paths = sorted(Path(tables, "x86", CHIPS[machine][1]).glob("*.json"))
        files = [json.loads(path.read_text()) for path in paths]
        self.entries: dict[tuple[str, str], Entry] = {
            (entry.get("Unit", "cpu"), entry.get("MetricName", entry.get("EventName", "")).lower()):
            entry
            for file in files if isinstance(file, list) for entry in file
        }

    def needed(self, pmu: str, name: str, found: list[Entry]) -> None:
        entry = self.entries.get((pmu, name.lower()))
        if entry and entry not in found:
            found.append(entry)
            for word in NAME.findall(entry.get("MetricExpr", "")):
                self.needed(pmu, re.sub(r"^\w+@|[@:\\].*", "", word), found)

    def rate(self, pmu: str, word: str) -> float:
        word = re.sub(r"^\w+@(.*)@$", r"\1", word.replace("\\", ""))
        name, *terms = word.split(",")
        if name.removeprefix("topdown-") in SHARES:
            return 18000 * SHARES[name.removeprefix("topdown-")] / 255
        if (pmu, name.lower()) not in self.entries or "@" in word:
            raise Unknown(word)
        entry = self.entries[pmu, name.lower()]
        code = {term: int(entry.get(key, "0").split(",")[0], 0) for term, key in FIELDS.items()}
        code |= {term.split("=")[0]: int((term + "=1").split("=")[1], 0) for term in terms}
        config = (code["event"] & 0xFF | code["event"] >> 8 << 32 | code["umask"] << 8
                  | code["edge"] << 18 | code["inv"] << 23 | code["cmask"] << 24)
        named = ZEN if self.machine == "zen4" else SMALL if pmu == "cpu_atom" else BIG
        extra = code["extra"] if config & 0xFFFF in (0x12A, 0x1B7, 0x1CD, 0x5D0, 0x1C6) else 0
        return named.get(config, 1 + (config + extra) % 997)

    def value(self, pmu: str, word: str) -> Any:
        entry = self.entries.get((pmu, word.lower()), {})
        if "MetricExpr" not in entry:
            return LITERALS[word.lower()] if word.lower() in LITERALS else self.rate(pmu, word)
        return self.evaluate(pmu, entry["MetricExpr"])

    def evaluate(self, pmu: str, formula: str) -> Any:
        def translate(match: re.Match[str]) -> str:
            is_python = match[0] in ("if", "else", *FUNCTIONS)
            return match[0] if is_python else f"value({match[0]!r})"

        python = NAME.sub(translate, formula).replace("&", " and ").replace("|", " or ")
        return eval(python, FUNCTIONS | {"value": lambda word: self.value(pmu, word)})


def write_tables(tables: Tables, directory: str) -> None:
    pattern, model = CHIPS[tables.machine]
    found: list[Entry] = []
    for (pmu, name), entry in tables.entries.items():
        if re.search(f"(Topdown|Pipeline)L[1-{DEEPEST}]", entry.get("MetricGroup", "")):
            tables.needed(pmu, name, found)
    found = [{k: v for k, v in entry.items() if "Description" not in k} for entry in found]
    Path(directory, "x86", model).mkdir(parents=True)
    Path(directory, "x86", model, "all.json").write_text(json.dumps(found))
    Path(directory, "x86/mapfile.csv").write_text(
        f"Family-model,Version,Filename,EventType\n{pattern},v1,{model},core\n")


def check(tables: Tables, path: str) -> None:
    checked = 0
    for node in map(json.loads, Path(path).read_text().splitlines()):
        if "depth" not in node:
            continue
        pmu = node.get("pmu", "cpu")
        threshold = tables.entries[pmu, node["name"]].get("MetricThreshold")
        try:
            wanted = 100 * tables.value(pmu, node["name"])
            is_above = threshold and tables.evaluate(pmu, threshold)
        except Unknown:
            continue
        except ZeroDivisionError:
            assert node["value"] is None, node
            continue
        slack = 0.02 + abs(wanted) / 500
        low, high = (node.get(bound, node["value"]) for bound in ("low", "high"))
        assert low - slack <= wanted <= high + slack, (wanted, node)
        if "low" not in node:
            assert not threshold or node.get("above_threshold", is_above) == is_above, node
            assert (0 <= node["value"] <= 100) != ("outside" in node.get("reason", "")), node
        checked += 1
    print(checked)


if __name__ == "__main__":
    job = write_tables if sys.argv[1] == "tables" else check
    job(Tables(sys.argv[2], sys.argv[3]), sys.argv[4])
