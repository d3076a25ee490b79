# SPDX-License-Identifier: MIT
"""Makes a case from a seed: a tree of threads, forks and execs, and a way to count it.

A tree has two parts. Before the FIFO `gate` opens, it only starts and ends tasks, and hwtally
attaches to it meanwhile. After that its tasks make stores, and each logs how many it made. So
the right answer does not depend on the moment of the attach.
"""

import random
from dataclasses import dataclass, replace

TARGETS = ("command", "-p", "-t", "--name", "-G", "-a")
SPLITS = ("", "--per-thread", "--per-process")
CPU_WIDE = ("-G", "-a")


@dataclass(frozen=True)
class Task:
    """What the steps of a task need to know about it."""

    depth: int
    program: str
    is_descendant: bool  # of the target of -p or -t, which includes the target itself
    is_first: bool = True  # thread of its process


class Case:
    def __init__(self, seed: int, is_root: bool, tag: str) -> None:
        """`tag` makes the programs' names unique on the machine."""
        self.random = random.Random(seed)
        self.seed = seed
        self.target = self.random.choice(TARGETS)
        self.split = self.random.choice(SPLITS)
        self.interval_ms = self.random.choice((0, 0, 1, 5, 20))
        self.as_root = self.random.random() < 0.4 or self.target in CPU_WIDE
        self.is_possible = is_root or not self.as_root
        # A quiet tree stands still during the attach, and a still one starts no task after it.
        self.is_quiet = self.random.random() < 0.5
        self.is_still = self.is_quiet and self.random.random() < 0.4
        self.delay_s = self.random.random() * 0.01
        self.address = self.random.randrange(0x10000, 0x20000) << 16
        self.other = f"./o{tag}"
        self.short = f"./n{tag}"
        # The long name is a symbolic link, and shares the 15 bytes of a comm with its file.
        self.file = f"./n{tag:x<15}-file"
        self.link = f"./n{tag:x<15}-link"
        self.named = self.random.choice((self.short, self.link))
        self.sleepers = 0  # tasks that say `ready` once they exist
        self.steps = ["watch", str(self.address)] + self.first_process()

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def is_counted(self, task: Task) -> bool:
        if self.target == "--name":
            return task.program == self.named
        return task.is_descendant or self.target not in ("-p", "-t")

    def stores(self, task: Task, will_exec: bool = False) -> list[str]:
        count = self.random.randrange(1, 60)
        # A thread that execs takes the id of its process.
        text = f"{count if self.is_counted(task) else 0},{int(will_exec)}"
        return ["store", str(count), "log", "log", text]

    def exec(self, task: Task) -> list[str]:
        program = self.random.choice((self.named, self.named, self.other, self.file))
        after = replace(task, depth=task.depth + 1, program=program, is_first=True)
        return ["exec", program, "watch", str(self.address), *self.work(after), "end"]

    def ending(self, task: Task) -> list[str]:
        """The last steps of a process's first thread, once all its other threads have ended."""
        if self.is_still or not task.is_first or task.depth > 3 or self.chance(0.6):
            return []
        thread = replace(task, depth=task.depth + 1, is_first=False)
        return self.random.choice((
            self.exec(task),
            self.exec(task),
            ["thread", *self.stores(thread, will_exec=True), *self.exec(task), "end", "join"],
            ["thread", *self.work(thread), "end", "exit-thread"],
        ))

    def work(self, task: Task, may_end: bool = True) -> list[str]:
        """Steps for the time after the gate has opened."""
        steps = self.stores(task)
        thread = replace(task, depth=task.depth + 1, is_first=False)
        for _ in range(0 if self.is_still else self.random.randrange(max(1, 5 - task.depth))):
            steps += self.random.choice((
                ["thread", *self.work(thread), "end"],
                ["thread", *self.work(thread), "end", "join"],
                ["fork", *self.work(replace(thread, is_first=True)), "end"],
                ["repeat", str(self.random.randrange(2, 40 if task.depth < 2 else 4)),
                 "thread", *self.stores(thread), "end", "join", "end"],
                ["sleep", str(self.random.randrange(1, 30)), *self.stores(task)],
            ))
        return steps + ["join"] + (self.ending(task) if may_end else [])

    def churn(self, task: Task) -> list[str]:
        """Steps that start tasks until the gate opens."""
        thread = replace(task, depth=task.depth + 2, is_first=False)
        return self.random.choice((
            ["until", "gate", "200", "thread", "await", "gate", *self.stores(thread), "end",
             "sleep", str(self.random.randrange(1, 4)), "end"],
            ["relay", "gate", *self.work(thread), "end"],
            ["until", "gate", "1000000", "thread", "end", "join", "end"],
            ["until", "gate", "1000000", "fork", "end", "join", "sleep", "1", "end"],
        ))

    def sleeper(self, task: Task, may_end: bool = False) -> list[str]:
        self.sleepers += 1
        churn = [] if self.is_quiet or self.chance(0.4) else self.churn(task)
        # Whether -t counts a thread that is created during the attach is a matter of chance.
        if self.target == "-t" and task.is_descendant and "log" in churn:
            churn = []
        return ["say", "ready", *churn, "await", "gate", *self.work(task, may_end)]

    def first_process(self) -> list[str]:
        first = Task(0, self.named, self.target != "-t")
        thread = replace(first, depth=1, is_first=False)
        steps = []
        # It is older than the attach, so -p leaves it out.
        if self.chance(0.3):
            steps += ["fork", *self.sleeper(Task(1, self.named, False), may_end=True), "end"]
        for _ in range(self.random.randrange(3)):
            steps += ["thread", *self.sleeper(thread), "end"]
        if self.target == "-t":
            steps += ["thread", "say", "tid", *self.sleeper(replace(thread, is_descendant=True)),
                      "end"]
        return steps + self.sleeper(first, may_end=True)
