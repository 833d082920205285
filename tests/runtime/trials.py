#!/usr/bin/python3
"""The two long trials of faults.bats, on the bundle or in the project that is the current directory.

trials.py inject STRIDE AFTER COMMAND...   fail every STRIDE-th system call that agent-runc makes in COMMAND
trials.py kill COUNT AFTER ID              kill create, exec or delete at a random moment, COUNT times

After each fault bash runs AFTER, which clears up, and fails if something is left.
"""

import random
import re
import subprocess
import sys
import time
from typing import Any

PROGRAM = "agent-runc"
QUIET: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

CRASH = re.compile(r"a process crashed|ERROR: AddressSanitizer: \S+ on |runtime error:")


def leftovers(script: str) -> str:
    done = subprocess.run(
        ["bash", "-ec", script], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    return f"status {done.returncode}: {done.stdout}{done.stderr}" if done.returncode else ""


def start(command: tuple[str, ...], process: int = 0, number: int = 0) -> tuple[str, str]:
    """What the workload printed, and what the runtime and the tracer said."""
    traced = ["timeout", "--verbose", "60", "/opt/lab/rootfs/bin/fail-call", str(process), str(number), *command]
    done = subprocess.run(traced, capture_output=True, text=True, errors="replace", check=False)
    return done.stdout, done.stderr


def inject(stride: int, after: str, *command: str) -> None:
    for _ in range(2):  # the first start fills the caches
        walls, said = start(command)
        left = leftovers(after)
    if not walls.startswith("started") or "breach" in walls or left:
        sys.exit(f"the walls do not stand even with no fault:\n{walls}{left}{said}")

    counts = [int(count) for count in re.findall(r"a process made (\d+) calls", said)]
    faults = [(process + 1, n + 1) for process, count in enumerate(counts) for n in range(count)][::stride]
    made, stopped, wrong = 0, 0, []
    for fault in faults:
        seen, said = start(command, *fault)
        made += "failed system call" in said
        stopped += not seen
        harms = [
            "" if walls.startswith(seen) else f"other walls, {set(seen.splitlines()) ^ set(walls.splitlines())}",
            "a crash" if CRASH.search(said) else "",
            "a hang" if "timeout: sending" in said else "",
            leftovers(after),
        ]
        if any(harms):
            wrong.append(f"{fault}: {' '.join(harms).strip()}: {said.partition('fail-call: a process made')[0]!r}")
    if wrong or not stopped:
        sys.exit("\n".join(wrong) or "no fault stopped the start")
    print(f"{made} faults in {len(counts)} processes: {stopped} stopped the start, and after the rest every wall stood")


def kill(count: int, after: str, name: str) -> None:
    chance = random.Random(1)
    commands = {"create": ["create", name], "exec": ["exec", name, "sleep", "0"], "delete": ["delete", "--force", name]}
    took = dict.fromkeys(commands, 0.01)
    killed = 0
    while killed < count:
        victim = chance.choice(list(commands))
        if victim != "create":
            subprocess.run([PROGRAM, "run", "--detach", name], check=True, **QUIET)
        process = subprocess.Popen([PROGRAM, *commands[victim]], **QUIET)
        time.sleep(chance.uniform(0, took[victim]))
        process.kill()
        hit = process.wait() < 0
        killed += hit
        took[victim] *= 1.02 if hit else 0.9  # keeps the moments spread over the whole command
        if left := leftovers(after):
            sys.exit(f"{left}, after killing {victim}")
    print(f"{killed} commands killed, and nothing left")


TRIALS: dict[str, Any] = {"inject": inject, "kill": kill}
TRIALS[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
