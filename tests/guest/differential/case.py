# SPDX-License-Identifier: MIT
"""A random request to `hwtally stat`, and the script that makes it in the guest."""

import dataclasses
import random
import shlex

import model

# The script and hwtally keep to this CPU, so that their instructions are in no other's count.
HOME_CPU = 1
WORK_CPUS = [0, 2, 3]
TASK_TARGETS = ["command", "command", "no-inherit", "pid", "tid", "per-thread", "name"]
CPU_TARGETS = ["cpus", "each-cpu", "cgroup"]
ATTACHED = ["pid", "tid", "name"]


@dataclasses.dataclass
class Request:
    """An event as it is asked for."""

    event: model.Event
    level: str
    is_pinned: bool


class Case:
    def __init__(self, machine: str, seed: int) -> None:
        dice = random.Random(seed)
        self.machine = machine
        self.seed = seed
        self.is_root = dice.random() < 0.6
        self.target = dice.choice(TASK_TARGETS + (CPU_TARGETS if self.is_root else []))
        self.has_watchdog = dice.random() < 0.7
        self.others_pinned = dice.choice([0, 0, 0, 0, 2, 3])
        self.requests: list[Request] = []
        self.events = ",".join(self.add_list(dice) for _ in range(dice.choice([1, 2, 3, 5, 8])))
        self.options = self.choose_options(dice)
        length = dice.choice([200_000, 3_000_000, 16_000_000, 16_000_000])
        self.steps = [(dice.choice(WORK_CPUS), 2 * dice.randrange(length // 4, length // 2))
                      for _ in range(dice.choice([1, 1, 2]))]

    def add_event(self, dice: random.Random, level: str | None, is_pinned: bool) -> str:
        """A group's modifiers are given, and are written after its braces."""
        event = model.any_event(self.machine, dice)
        if level is not None:
            self.requests.append(Request(event, level, is_pinned))
            return event.text
        self.requests.append(Request(event, choose_level(dice), dice.random() < 0.08))
        modifiers = self.requests[-1].level + "D" * self.requests[-1].is_pinned
        return event.text + (":" if modifiers and "/" not in event.text else "") + modifiers

    def add_list(self, dice: random.Random) -> str:
        if dice.random() < 0.7:
            return self.add_event(dice, None, False)
        level, is_pinned = choose_level(dice), dice.random() < 0.08
        members = [self.add_event(dice, level, is_pinned) for _ in range(dice.choice([2, 3, 4, 9]))]
        modifiers = level + "D" * is_pinned + "W" * (dice.random() < 0.2)
        return "{" + ",".join(members) + "}" + (":" + modifiers if modifiers else "")

    def choose_options(self, dice: random.Random) -> list[str]:
        choices: list[list[str]] = [[], [], [], ["-I", "5"], ["--no-merge"]]
        if self.target not in ("per-thread", "name"):
            choices += [["--chunk", "auto", "--chunk-time", "1"],
                        ["--chunk", str(dice.randint(2, 5)), "--chunk-time", "1"]]
        if self.target in ("command", "no-inherit", "cpus", "each-cpu"):
            choices += [["--no-multiplex"]] * 2
        return dice.choice(choices)

    def first_cpu(self) -> int:
        """Where the workload is when counting starts."""
        return self.steps[0][0] if self.target in ATTACHED else HOME_CPU

    def script(self) -> str:
        user = "" if self.is_root else "as-nobody "
        work = "retire-on " + " ".join(f"{cpu}:{length}" for cpu, length in self.steps)
        cpus = ",".join(map(str, WORK_CPUS))
        release = "sh -c 'exec <over; echo >gate; cat'"
        target = {
            "command": work,
            "no-inherit": f"--no-inherit {work}",
            "per-thread": f"--per-thread {work}",
            "pid": f"-p $! {release}",
            "tid": f"-t $! {release}",
            "name": f"--name retire-on {release}",
            "cpus": f"-C {cpus} {work}",
            "each-cpu": f"-A -C {cpus} {work}",
            "cgroup": f"-C {cpus} -G counted sh -c 'echo $$ >/sys/fs/cgroup/counted/cgroup.procs; "
                      f"exec {work}'",
        }[self.target]
        lines = [f"sysctl -q -w kernel.nmi_watchdog={int(self.has_watchdog)}"]
        if self.target in ATTACHED:
            lines += [f"taskset -c {self.first_cpu()} {user}{work} <>gate 3<>over &",
                      "until grep -q '(retire-on) S' /proc/$!/stat; do usleep 1000; done"]
        # Another user's pinned events take counters from everyone.
        other = "".join(f"r{i + 1}e0:D," for i in range(self.others_pinned))
        lines.append((f"hwtally stat -o /dev/null -a -e {other[:-1]} " if other else "") +
                     f"{user}hwtally stat --format jsonl --log-fd 1 {shlex.join(self.options)} "
                     f"-e {shlex.quote(self.events)} {target}")
        return "\n".join(lines)


def choose_level(dice: random.Random) -> str:
    return dice.choice(["u"] * 7 + ["", "", "k"])
