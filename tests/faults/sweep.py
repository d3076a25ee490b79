# SPDX-License-Identifier: MIT
"""Fails each allocation and system call of each scenario in turn, and judges what comes of it.

A run must neither crash, hang, leak nor litter. It either gives a right answer, or fails with a
message and its command's status for errors, and then has not damaged its output file.
"""

import argparse
import os
import random
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from answers import Wrong, readings
from rig import SANITIZER_STATUS, Outcome, Rig, obstacle, open_rig
from scenarios import SCENARIOS, Scenario

FORMER_OUTPUT = b'{"record":"former"}\n'


def descriptors_at_exit(run: Outcome) -> int:
    return max((int(line[1]) for line in run.log if line[0] == "exit"), default=0)


def failed_calls(run: Outcome) -> list[str]:
    return [line[0] for line in run.log if line[0] != "exit"]


def judge_failure(scenario: Scenario, run: Outcome, clean: Outcome) -> None:
    if run.status not in scenario.error_statuses:
        raise Wrong(f"exit status {run.status}")
    explained = b'"reason"' in run.files.get("out", b"")
    if not re.search(r"^\w+: \S", run.stderr, re.MULTILINE) and not explained:
        raise Wrong(f"exit status {run.status} without a message")
    if run.files.get("out") == FORMER_OUTPUT:
        return
    if scenario.is_stream:
        readings(run)
    else:
        for judge in scenario.judges:
            judge(run, clean)


def judge_run(scenario: Scenario, run: Outcome, clean: Outcome) -> None:
    if run.status is None:
        raise Wrong("it hangs")
    if run.status == SANITIZER_STATUS or re.search("Sanitizer|runtime error", run.stderr):
        raise Wrong("a sanitizer objects")
    if litter := [name for name in run.files if re.search(r"(^|/)\.?hwtally-", name)]:
        raise Wrong(f"it leaves {litter}")
    if descriptors_at_exit(run) > descriptors_at_exit(clean) and not scenario.keeps_descriptors:
        raise Wrong("it leaves a descriptor open")
    if run.status != clean.status:
        judge_failure(scenario, run, clean)
    else:
        for judge in scenario.judges:
            judge(run, clean)


class Sweep:
    def __init__(self, rig: Rig, scenario: Scenario) -> None:
        self.rig = rig
        self.scenario = scenario
        self.template = rig.folder()
        (self.template / "out").write_bytes(FORMER_OUTPUT)
        prepared = rig.run(f"set -e\n{scenario.prepare}", self.template, {})
        self.clean = self.run(0, False)
        if prepared.status != 0 or self.clean.status != 0:
            raise Wrong(f"it fails without a fault: {prepared.stderr}{self.clean.stderr}")
        judge_run(scenario, self.clean, self.clean)

    def run(self, number: int, lasts: bool) -> Outcome:
        folder = self.rig.folder()
        shutil.copytree(self.template, folder, dirs_exist_ok=True, copy_function=shutil.copy)
        variables = {"FAULT_AT": str(number)} | ({"FAULT_LASTS": "1"} if lasts else {})
        outcome = self.rig.run(self.scenario.script, folder, variables,
                               as_user=self.scenario.needs == "user")
        shutil.rmtree(folder)
        return outcome

    def calls(self, seen_stacks: set[str] | None) -> list[int]:
        """With a set, only the last call of each stack that is not in it yet."""
        logged = [(int(line[1]), line[2]) for line in self.clean.log if line[0] != "exit"]
        if seen_stacks is None:
            return [number for number, _ in logged]
        fresh = {stack: number for number, stack in logged if stack not in seen_stacks}
        seen_stacks.update(fresh)
        return sorted(fresh.values())

    def passes(self, number: int, lasts: bool, run: Outcome) -> bool:
        try:
            judge_run(self.scenario, run, self.clean)
        except Wrong as wrong:
            call = failed_calls(run)[0] if failed_calls(run) else "no call"
            said = "".join(f"    {line}\n" for line in run.stderr.splitlines()[:9])
            print(f"{self.scenario.name}: call {number} ({call}{', lasting' if lasts else ''}): "
                  f"{wrong}\n{said}", end="", flush=True)
            return False
        return True

    def fail(self, number: int, quick: bool) -> list[bool]:
        """Whether each run passes. A shortage that only one call meets needs no second run."""
        run = self.run(number, not quick)
        results = [self.passes(number, not quick, run)]
        if not quick and len(failed_calls(run)) > 1:
            results.append(self.passes(number, False, self.run(number, False)))
        return results


def sweep_scenario(rig: Rig, scenario: Scenario, options: argparse.Namespace,
                   seen_stacks: set[str] | None) -> bool:
    if reason := obstacle(scenario.needs):
        print(f"ok 0 {scenario.name} # skip {reason}")
        return True
    try:
        sweep = Sweep(rig, scenario)
    except Wrong as wrong:
        print(f"{scenario.name}: {wrong}")
        return False
    calls = options.call or sweep.calls(seen_stacks)
    if options.sample:
        calls = random.Random(options.seed).sample(calls, min(options.sample, len(calls)))
    with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:
        results = list(chain(*pool.map(lambda number: sweep.fail(number, options.quick), calls)))
    print(f"{scenario.name}: {sum(results)} of {len(results)} faults are handled, "
          f"at {len(calls)} calls", flush=True)
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--only", default="", metavar="REGEX", help="pick scenarios")
    parser.add_argument("--call", type=int, action="append", metavar="N", help="fail only these")
    parser.add_argument("--quick", action="store_true", help="one passing fault for each stack")
    parser.add_argument("--sample", type=int, metavar="N", help="N calls of each scenario")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    seen_stacks: set[str] | None = set() if options.quick else None
    with open_rig(options.build) as rig:
        results = [sweep_scenario(rig, scenario, options, seen_stacks) for scenario in SCENARIOS
                   if re.search(options.only, scenario.name)]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
