"""Whole commands of real engines, with each runtime beneath."""

import json
from functools import cache
from pathlib import Path
from time import perf_counter

from measure import Row, Sample, call, output_of, start, wait_for
from runtimes import PODMAN, ROOTFS, RUNTIMES, ULIMITS, for_each

DOCKER = "/usr/bin/docker"


def wall_time(*command: str) -> Sample:
    """Engines leave daemons, so there is no waiting for every process, and no CPU time."""
    began = perf_counter()
    call(*command)
    return {"wall ms": (perf_counter() - began) * 1000}


@cache
def image(*engine: str) -> str:
    output_of("tar", "--create", "--file=/tmp/image.tar", "--directory", ROOTFS, ".")
    output_of("sh", "-c", '"$@" 2>/dev/null', "-", *engine, "import", "/tmp/image.tar", "localhost/bench")
    return "localhost/bench"


def podman_run(runtime: Path) -> Sample:
    options = ["--rm", "--network=none", "--log-driver=none", *ULIMITS]
    return wall_time(*PODMAN, f"--runtime={runtime}", "run", *options, image(*PODMAN), "true")


@cache
def start_docker() -> None:
    runtimes = {f"bench-{name}": {"path": str(path)} for name, path in RUNTIMES.items()}
    Path("/tmp/daemon.json").write_text(json.dumps({"runtimes": runtimes}))
    start("dockerd", "--config-file=/tmp/daemon.json", "--oom-score-adjust=0", "--default-ulimit=nofile=4096:4096")
    wait_for(DOCKER, "version")


@cache
def docker_container(runtime: Path) -> str:
    start_docker()
    return output_of(DOCKER, "run", "--detach", f"--runtime=bench-{runtime.name}", image(DOCKER), "sleep", "9999")


def docker_exec(runtime: Path) -> Sample:
    return wall_time(DOCKER, "exec", docker_container(runtime), "true")


ROWS = {
    "podman": Row("podman run --rm", for_each(podman_run), 20, "crun"),
    "docker": Row("docker exec", for_each(docker_exec), 30, "crun"),
}
