"""What every row of the benchmark is made of.

Each round runs every program once, in a turning order, so that a change of load falls on all alike. Figures are
medians. CPU time is that of the lab's whole cgroup, so work that a program leaves to a detached process counts.
"""

import ctypes
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36

Sample = dict[str, float]
Sampler = Callable[[], Sample]


@dataclass
class Row:
    title: str
    columns: Mapping[str, Sampler]
    rounds: int
    peer: str  # the column that ours are compared with
    surroundings: Callable[[], AbstractContextManager[object]] = nullcontext

    def medians(self, rounds: int) -> dict[str, dict[str, float]]:
        """For each unit, each column's median. A first round, which fills caches, is not counted."""
        names = list(self.columns)
        samples: dict[str, list[Sample]] = {name: [] for name in names}
        with self.surroundings():
            for turn in range(rounds + 1):
                for name in names[turn % len(names) :] + names[: turn % len(names)]:
                    samples[name].append(self.columns[name]())
        return {
            unit: {name: statistics.median(one[unit] for one in samples[name][1:]) for name in names}
            for unit in samples[names[0]][0]
        }


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def call(*command: str | Path) -> None:
    """Run a command with as little of our own time as Python allows."""
    pid = os.posix_spawn(command[0], command, os.environ)
    if os.waitpid(pid, 0)[1] != 0:
        sys.exit(f"bench: failed: {' '.join(map(str, command))}")


@contextmanager
def awaiting_orphans() -> Iterator[None]:
    prctl = ctypes.CDLL(None).prctl
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    yield
    with suppress(ChildProcessError):
        while True:
            os.wait()
    prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def others_cpu_seconds() -> float:
    root = Path("/sys/fs/cgroup")
    stat = (root if (root / "cgroup.controllers").exists() else root / "unified") / "cpu.stat"
    ours = time.process_time()
    return int(stat.read_text().split()[1]) / 1e6 - ours


def timed(work: Callable[[], object]) -> Sample:
    cpu = others_cpu_seconds()
    with awaiting_orphans():
        start = time.perf_counter()
        work()
        wall = time.perf_counter() - start
    return {"wall ms": wall * 1000, "cpu ms": (others_cpu_seconds() - cpu) * 1000}


def start(*command: str) -> int:
    """It ends with the lab."""
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet).pid


def wait_for(*command: str) -> None:
    deadline = time.monotonic() + 20
    while subprocess.run(command, capture_output=True, check=False).returncode != 0:
        if time.monotonic() > deadline:
            raise SystemExit(f"bench: gave up waiting for: {' '.join(command)}")
        time.sleep(0.05)
