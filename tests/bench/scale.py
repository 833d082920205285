"""Large inputs, each at two sizes, so that growth faster than the input shows."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from measure import Row, Sample, call, timed
from runtimes import bundle, for_each, run

COMPARED = ("agent-runc-oci", "agent-runc", "crun")
Edit = Callable[[dict[str, Any], int], None]


def cold_cache(runtime: Path) -> Sample:
    for cache_directory in ("/run/agent-runc/@seccomp", "/run/crun/.cache"):
        shutil.rmtree(cache_directory, ignore_errors=True)
    return run(runtime)


def add_mounts(config: dict[str, Any], count: int) -> None:
    source = tempfile.mkdtemp()
    config["mounts"].append({"destination": "/mnt", "type": "tmpfs", "source": "tmpfs"})
    config["mounts"] += [
        {"destination": f"/mnt/{number}", "type": "bind", "source": source, "options": ["rbind"]}
        for number in range(count)
    ]


def add_annotations(config: dict[str, Any], megabytes: int) -> None:
    config["annotations"] = {f"org.example.{number:08}": "x" * 72 for number in range(megabytes * 10_000)}


@cache
def edited_bundle(edit: Edit, size: int) -> str:
    config = json.loads(Path(bundle("large", "true"), "config.json").read_text())
    edit(config, size)
    directory = tempfile.mkdtemp()
    Path(directory, "config.json").write_text(json.dumps(config))
    return directory


def run_edited(edit: Edit, size: int, runtime: Path) -> Sample:
    directory = edited_bundle(edit, size)
    return timed(lambda: call(runtime, "run", "--bundle", directory, "large"))


@contextmanager
def host_mounts(count: int) -> Iterator[None]:
    top = Path(tempfile.mkdtemp())
    call("/usr/bin/mount", "--make-private", "-t", "tmpfs", "tmpfs", top)
    for number in range(count // 100):
        (top / f"{number}").mkdir()
        if number > 0:
            call("/usr/bin/mount", "--rbind", top / "0", top / f"{number}")
            continue
        for inner in range(99):
            call("/usr/bin/mount", "--mkdir", "-t", "tmpfs", "tmpfs", top / "0" / f"{inner}")
    yield
    call("/usr/bin/umount", "--lazy", top)


@cache
def stopped_containers(runtime: Path, count: int) -> str:
    root = tempfile.mkdtemp(dir="/run")
    config = json.loads(Path(bundle("listed", "true"), "config.json").read_text())
    config["linux"] = {"namespaces": [{"type": "mount"}, {"type": "uts"}]}
    config["mounts"] = config["mounts"][:2]
    directory = tempfile.mkdtemp()
    Path(directory, "config.json").write_text(json.dumps(config))
    for number in range(count):
        call(runtime, "--root", root, "--cgroup-manager=disabled", "run", "--keep", "-b", directory, f"c{number}")
    return root


def list_containers(count: int, runtime: Path) -> Sample:
    root = stopped_containers(runtime, count)
    return timed(lambda: call(runtime, "--root", root, "list"))


def row(title: str, sample: Callable[[Path], Sample], rounds: int) -> Row:
    return Row(title, for_each(sample, COMPARED), rounds, "crun")


ROWS = {"cold": row("run, cold seccomp cache", cold_cache, 30)}
for mounts in (100, 1000):
    ROWS[f"mounts-{mounts}"] = row(f"run, {mounts:,} mounts", partial(run_edited, add_mounts, mounts), 9)
for mounts in (500, 5000):
    ROWS[f"host-{mounts}"] = row(f"run, {mounts:,} host mounts", run, 15)
    ROWS[f"host-{mounts}"].surroundings = partial(host_mounts, mounts)
for megabytes in (1, 10):
    ROWS[f"config-{megabytes}"] = row(f"run, {megabytes} MB config", partial(run_edited, add_annotations, megabytes), 3)
for listed in (100, 1000):
    columns = for_each(partial(list_containers, listed), ("agent-runc-oci", "crun"))
    ROWS[f"list-{listed}"] = Row(f"list of {listed:,}", columns, 9, "crun")
