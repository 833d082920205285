#!/usr/bin/python3
"""The two long trials of faults.bats, on the bundle in the current directory.

trials.py inject ID STRIDE   fail every STRIDE-th system call of a start
trials.py kill ID COUNT      kill create, exec or delete at a random moment, COUNT times
"""

import collections
import contextlib
import fcntl
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

PROGRAM = "/usr/local/bin/agent-runc"
QUIET: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

# The kernel never fails these, so neither does the C library expect it.
INFALLIBLE = {"exit", "exit_group", "rt_sigreturn", "umask", "getpid", "getppid", "gettid", "getpgrp", "brk"}
INFALLIBLE |= {"getuid", "geteuid", "getgid", "getegid", "set_tid_address", "arch_prctl", "close"}


def leftovers(name: str) -> list[object]:
    """What is left of the container, once its processes have had time to notice their end."""
    deadline = time.monotonic() + 10
    while True:
        found: list[object] = [*Path("/run/agent-runc").glob(name), *Path("/sys/fs/cgroup").glob(f"**/{name}")]
        found += [line for line in Path("/proc/self/mountinfo").read_text().splitlines() if os.getcwd() in line]
        for command in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                words = command.read_text().split("\0")
                if words[:2] == ["sleep", "300"] or (name in words and words[1] in ("run", "create", "exec", "delete")):
                    found.append(f"process {words}")
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.01)


def clean_up(name: str, after: str) -> None:
    subprocess.run([PROGRAM, "delete", "--force", name], check=True, timeout=60)
    if found := leftovers(name):
        sys.exit(f"after {after}, these are left: {found}")


def sealed_program() -> str:
    """From a copy that is sealed already, the first exec is the workload's, and there strace can let go."""
    copy = os.memfd_create("agent-runc", os.MFD_ALLOW_SEALING)
    os.write(copy, Path(PROGRAM).read_bytes())
    fcntl.fcntl(
        copy, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SEAL | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_WRITE
    )
    return f"/proc/{os.getpid()}/fd/{copy}"


def inject(name: str, stride: int) -> None:
    program = sealed_program()

    def start(*options: str) -> str:
        subprocess.run(["nsenter", f"--net=/run/netns/{name}", "nft", "flush", "ruleset"], check=True)
        command = ["strace", "-f", "-b", "execve", "-o", "trace", *options, program, "run", name]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60).stdout

    start()
    walls = start()
    if "started" not in walls or "secret" in walls or "egress" in walls:
        sys.exit(f"the walls do not stand even with no fault:\n{walls}")

    # strace counts each process's calls apart, so one run fails the n-th call of every process that gets so far.
    counts = collections.Counter(re.findall(r"^(\d+) +(\w+)\(", Path("trace").read_text(), re.MULTILINE))
    faults = sorted(
        {(call, n + 1) for (_, call), count in counts.items() if call not in INFALLIBLE for n in range(count)}
    )
    stopped, wrong = 0, []
    for call, number in faults[::stride]:
        seen = start(f"-etrace={call}", f"-einject={call}:error=EIO:when={number}")
        stopped += not seen
        if not walls.startswith(seen):  # a fault may also end a workload that has begun
            wrong.append(f"{call} number {number}: {set(seen.splitlines()) ^ set(walls.splitlines())}")
        clean_up(name, f"failing {call} number {number}")
    if wrong or not stopped:
        sys.exit("\n".join(["the workload ran with other walls after", *wrong]))
    print(f"{len(faults[::stride])} faults: {stopped} stopped the start, and after the rest every wall stood")


def kill(name: str, count: int) -> None:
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
        clean_up(name, f"killing {victim}")
    print(f"{killed} commands killed, and nothing left")


{"inject": inject, "kill": kill}[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
