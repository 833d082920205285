"""The runtime's commands beside crun and runc, on the container that Podman asks for."""

import atexit
import json
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

from measure import Row, Sample, Sampler, call, output_of, timed

ROOTFS = "/opt/lab/rootfs"
PODMAN = ["/usr/bin/podman", "--cgroup-manager=cgroupfs", "--events-backend=none", "--log-level=error"]
ULIMITS = ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]

# conda-forge's, unless BENCH_PEERS names another directory.
PEERS = Path(os.environ.get("BENCH_PEERS", "/var/cache/agent-runc-tests/peers/bin"))
RUNTIMES = {
    "agent-runc-oci": Path("/usr/local/bin/agent-runc-oci"),
    "agent-runc": Path("/usr/local/bin/agent-runc"),
    "crun": PEERS / "crun",
}
if (PEERS / "runc").exists():
    RUNTIMES["runc"] = PEERS / "runc"


def for_each(sample: Callable[[Path], Sample], names: tuple[str, ...] = tuple(RUNTIMES)) -> dict[str, Sampler]:
    return {name: partial(sample, RUNTIMES[name]) for name in names}


@cache
def podman_config() -> Any:
    """The configuration that the installed Podman gives a container."""
    podman = [*PODMAN, f"--runtime={RUNTIMES['agent-runc-oci']}"]
    output_of(*podman, "create", "--name=model", "--network=none", *ULIMITS, "--rootfs", f"{ROOTFS}:O", "true")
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


@cache
def running_container(runtime: Path) -> str:
    name = f"running-{runtime.name}"
    call(runtime, "run", "--detach", "--bundle", bundle(name, "sleep", "9999"), name)
    atexit.register(call, runtime, "delete", "--force", name)
    return name


def run_command(runtime: Path, name: str = "run") -> list[str | Path]:
    return [runtime, "run", "--bundle", bundle(name, "true"), name]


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


def system_calls(runtime: Path) -> Sample:
    with tempfile.NamedTemporaryFile("r") as report:
        call("/usr/bin/strace", "-f", "-c", "-U", "calls", "-o", report.name, *run_command(runtime))
        return {"calls": int(report.read().splitlines()[-1].split()[0])}


def burst(runtime: Path) -> Sample:
    commands = [run_command(runtime, f"burst-{number}") for number in range(200)]
    with ThreadPoolExecutor(16) as pool:
        return timed(lambda: list(pool.map(lambda command: call(*command), commands)))


def bare() -> Sample:
    return timed(lambda: call(f"{ROOTFS}/bin/bare", ROOTFS))


FLOOR = (
    {"bare calls": bare}
    if Path("/sys/fs/cgroup/unified").exists() and Path("/sys/fs/cgroup/cpuacct").is_mount()
    else {}
)
ROWS = {
    "run": Row("run", for_each(run) | FLOOR, 150, "crun"),
    "cycle": Row("create+start+delete", for_each(life_cycle), 50, "crun"),
    "exec": Row("exec", for_each(execute), 100, "crun"),
    "state": Row("state", for_each(state), 150, "crun"),
    "memory": Row("memory of a run", for_each(memory), 15, "crun"),
    "calls": Row("a run", for_each(system_calls), 3, "crun"),
    "burst": Row("200 runs, 16 at a time", for_each(burst), 3, "crun"),
}
