#!/usr/bin/python3
"""Time agent-runc beside crun and runc, and its jail beside bubblewrap. `make bench` runs this in a lab.

Each round runs every runtime once, in a turning order, so that a change of load falls on all alike. Figures are
medians. CPU time is that of the lab's whole cgroup, so work that a runtime leaves to a detached process counts.
"""

import argparse
import ctypes
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

PEERS = Path("/var/cache/agent-runc-tests/peers/bin")
RUNTIMES = {
    "agent-runc-oci": Path("/usr/local/bin/agent-runc-oci"),
    "agent-runc": Path("/usr/local/bin/agent-runc"),
    "crun": PEERS / "crun",
    "runc": PEERS / "runc",
}
SANDBOXES = {"agent-jail": Path("/usr/local/bin/agent-jail"), "bubblewrap": Path("/usr/bin/bwrap")}
PROGRAMS = RUNTIMES | SANDBOXES
BASELINES = ("crun", "bubblewrap")
TESTER = 1500
ROOTFS = "/opt/lab/rootfs"
PR_SET_CHILD_SUBREAPER = 36

Sample = dict[str, float]


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def call(*command: str | Path) -> None:
    """Run a command with as little of our own time as Python allows."""
    pid = os.posix_spawn(command[0], command, os.environ)
    if os.waitpid(pid, 0)[1] != 0:
        sys.exit(f"bench: failed: {' '.join(map(str, command))}")


@cache
def podman_config() -> Any:
    """The configuration that the installed Podman gives a container."""
    podman = ["podman", "--cgroup-manager=cgroupfs", "--events-backend=none", "--runtime=runc", "--log-level=error"]
    limits = ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]
    output_of(*podman, "create", "--name=model", "--network=none", *limits, "--rootfs", f"{ROOTFS}:O", "true")
    output_of(*podman, "init", "model")
    config = json.loads(Path(output_of(*podman, "inspect", "--format={{.OCIConfigPath}}", "model")).read_text())
    output_of(*podman, "rm", "--force", "--time=0", "model")
    return config


@cache
def bundle(name: str, *command: str) -> str:
    """Podman's container, with its seccomp profile and cgroups, less the files that Podman would bind."""
    model = podman_config()
    config = {
        "ociVersion": model["ociVersion"],
        "root": {"path": ROOTFS, "readonly": True},
        "hostname": "bench",
        "process": model["process"] | {"args": command},
        "mounts": [mount for mount in model["mounts"] if mount["type"] != "bind"],
        "linux": model["linux"] | {"cgroupsPath": f"/bench/{name}"},
    }
    if not config["linux"].get("seccomp"):
        sys.exit("bench: Podman gave no seccomp profile")
    directory = tempfile.mkdtemp()
    Path(directory, "config.json").write_text(json.dumps(config))
    return directory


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


@cache
def running_container(runtime: Path) -> str:
    """It ends with the lab."""
    name = f"running-{runtime.name}"
    call(runtime, "run", "--detach", "--bundle", bundle(name, "sleep", "9999"), name)
    return name


def run_command(runtime: Path, name: str = "run") -> list[str | Path]:
    return [runtime, "run", "--bundle", bundle(name, "true"), name]


# The rows. Each takes one sample of one runtime.


def run(runtime: Path) -> Sample:
    command = run_command(runtime)
    return timed(lambda: call(*command))


def life_cycle(runtime: Path) -> Sample:
    steps = [["create", "--bundle", bundle("cycle", "true")], ["start"], ["delete", "--force"]]

    def cycle() -> None:
        for step in steps:
            call(runtime, *step, "cycle")

    return timed(cycle)


def execute(runtime: Path) -> Sample:
    name = running_container(runtime)
    return timed(lambda: call(runtime, "exec", name, "true"))


def state(runtime: Path) -> Sample:
    name = running_container(runtime)
    return timed(lambda: call(runtime, "state", name))


def memory(runtime: Path) -> Sample:
    """The largest process of a run. Python cannot ask itself: a child's peak starts at its parent's size."""
    with tempfile.NamedTemporaryFile("r") as report:
        call("/usr/bin/time", "--format=%M", f"--output={report.name}", *run_command(runtime))
        return {"peak MB": int(report.read()) * 1024 / 1e6}


def burst(runtime: Path) -> Sample:
    commands = [run_command(runtime, f"burst-{number}") for number in range(200)]
    with ThreadPoolExecutor(16) as pool:
        return timed(lambda: list(pool.map(lambda command: call(*command), commands)))


@cache
def project(files: int) -> str:
    """A repository of tester's: a hundred files to a directory, a hundred directories to the next."""
    top = Path(tempfile.mkdtemp())
    for number in range(files):
        directory = top / f"part{number // 10000}" / f"module{number // 100 % 100}"
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"file{number % 100}.c").touch()
    output_of("git", "init", "--quiet", top)
    output_of("git", "-C", top, "add", ".")
    output_of("chown", "-R", "tester:", top)
    os.sync()
    return str(top)


@contextmanager
def as_tester_in(directory: str) -> Iterator[None]:
    """A program that we spawn meanwhile is tester's alone: executing makes its saved ids the effective ones."""
    environment = {"HOME": "/home/tester", "XDG_RUNTIME_DIR": f"/run/user/{TESTER}"}
    with chdir(directory), patch.dict(os.environ, environment):
        os.setresgid(TESTER, TESTER, 0)
        os.setresuid(TESTER, TESTER, 0)
        yield
        os.setresuid(0, 0, 0)
        os.setresgid(0, 0, 0)


def sandbox(files: int, program: Path) -> Sample:
    bare = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--unshare-all"]
    with as_tester_in(project(files)):
        return timed(lambda: call(program, *(bare if program.name == "bwrap" else []), "true"))


@dataclass
class Row:
    title: str
    sample: Callable[[Path], Sample]
    rounds: int
    is_sandbox: bool = False


ROWS = {
    "run": Row("run", run, 100),
    "cycle": Row("create+start+delete", life_cycle, 50),
    "exec": Row("exec", execute, 50),
    "state": Row("state", state, 100),
    "memory": Row("memory of a run", memory, 10),
    "burst": Row("200 runs, 16 at a time", burst, 3),
    "jail": Row("10 files", partial(sandbox, 10), 200, is_sandbox=True),
    "jail-large": Row("200,000 files", partial(sandbox, 200_000), 50, is_sandbox=True),
}


def measure(row: Row, names: list[str], rounds: int) -> dict[str, dict[str, float]]:
    """For each unit, each runtime's median."""
    samples: dict[str, list[Sample]] = {name: [] for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            samples[name].append(row.sample(PROGRAMS[name]))
    units = samples[names[0]][0]
    return {unit: {name: statistics.median(one[unit] for one in samples[name]) for name in names} for unit in units}


def cell(medians: dict[str, float], name: str) -> str:
    baselines = [medians[peer] for peer in BASELINES if peer in medians and name.startswith("agent-")]
    return f"{medians[name]:.1f}" + "".join(f" ({baseline / medians[name]:.2f}x)" for baseline in baselines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--row", action="append", choices=ROWS, help="only these rows")
    parser.add_argument("--runtime", action="append", choices=RUNTIMES, help="only these runtimes")
    parser.add_argument("--rounds", type=int, help="in place of each row's own number")
    parser.add_argument("--json", action="store_true", help="print one object a line")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    names = arguments.runtime or list(RUNTIMES)
    if missing := [name for name in names if not RUNTIMES[name].exists()]:
        sys.exit(f"bench: no {' or '.join(missing)}: install micromamba, which fetches the peers, or use --runtime")

    # The runtimes inherit our standard streams.
    report = os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def show(record: dict[str, Any], *columns: str) -> None:
        line = f"{columns[0]:32}" + "".join(f"{column:>18}" for column in columns[1:])
        print(json.dumps(record) if arguments.json else line, file=report)

    versions = [output_of(RUNTIMES[name], "--version").splitlines()[0] for name in names]
    host = f"Linux {platform.release()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    heading = f"{host}; {', '.join(dict.fromkeys(versions))}. In brackets: the peer's figure over ours.\n{'':32}"
    show({"host": host, "versions": versions}, heading, *names)

    for name in names:  # fills each runtime's caches
        run(RUNTIMES[name])
    for key in arguments.row or ROWS:
        rounds = arguments.rounds or ROWS[key].rounds
        columns = list(SANDBOXES) if ROWS[key].is_sandbox else names
        if ROWS[key].is_sandbox:
            show({"programs": columns}, "`true` in a project of", *columns)
        for unit, medians in measure(ROWS[key], columns, rounds).items():
            record = {"row": key, "unit": unit, "rounds": rounds, "medians": medians}
            show(record, f"{ROWS[key].title}, {unit}", *(cell(medians, name) for name in columns))


if __name__ == "__main__":
    main()
