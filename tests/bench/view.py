"""Work in the project: through the view, beside a plain bind and two other FUSE file systems.

Every column runs in a jail. The plain bind is project-mode=direct, and the peers are mounted on the host and bound in
that way too. Each sample has a new mount, and the host's own caches are warm.
"""

import json
import os
import random
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from jail import JAIL, SOURCE, as_tester_in
from measure import Row, Sample, output_of

WORDS = ["alpha", "beta", "gamma", "delta", "int", "return", "static", "const", "if", "else", "\n", "\n"]
PACKAGES = 200


def fill(top: Path, files: int, suffix: str) -> None:
    """Twenty files of up to 8 KB to a directory, in three levels."""
    choose = random.Random(files)
    for number in range(files):
        directory = top / f"part{number // 2000}" / f"group{number // 200 % 10}" / f"module{number // 20 % 10}"
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"file{number % 20}{suffix}").write_text(" ".join(choose.choices(WORDS, k=choose.randrange(1600))))


def make_packages(top: Path) -> None:
    """A Node project that needs no registry: each dependency is a tarball of 50 modules."""
    (top / "tarballs").mkdir(parents=True)
    for number in range(PACKAGES):
        package = Path(tempfile.mkdtemp())
        (package / "package.json").write_text(json.dumps({"name": f"p{number}", "version": "1.0.0"}))
        (package / "index.js").write_text("".join(f"require('./m{module}');" for module in range(49)))
        for module in range(49):
            (package / f"m{module}.js").write_text("".join(f"exports.f{n} = x => x + {n};\n" for n in range(60)))
        with tarfile.open(top / "tarballs" / f"p{number}.tgz", "w:gz") as tarball:
            tarball.add(package, "package")
    names = {f"p{number}": f"file:tarballs/p{number}.tgz" for number in range(PACKAGES)}
    (top / "package.json").write_text(json.dumps({"name": "app", "dependencies": names}))
    (top / "main.js").write_text("".join(f"require('{name}');" for name in names))
    output_of("npm", "install", "--offline", "--package-lock-only", "--no-audit", "--prefix", top)


@cache
def project() -> Path:
    top = Path(tempfile.mkdtemp(dir="/var/tmp")) / "project"
    fill(top / "src", 50_000, ".c")
    unpacked = Path(tempfile.mkdtemp())
    fill(unpacked, 20_000, ".txt")
    output_of("tar", "--create", "--file", top / "files.tar", "--directory", unpacked, ".")
    make_packages(top / "app")
    for directory in ("libocispec", "src"):
        shutil.copytree(f"{SOURCE}/{directory}", top / "code" / directory)
    (top / ".gitignore").write_text("files.tar\napp\ncode\n")
    output_of("chown", "-R", "tester:", top.parent)
    with as_tester_in(str(top)):
        output_of("sh", "-ec", "git init -q; git add .; git -c user.name=T -c user.email=t@t -c gc.auto=0 commit -qm a")
        output_of("sh", "-ec", "sleep 1; git status")
    os.sync()
    return top


@contextmanager
def shown_by(peer: str) -> Iterator[Path]:
    if peer in ("plain bind", "agent-jail"):
        yield project()
        return
    scratch = Path(tempfile.mkdtemp(dir="/var/tmp"))
    for name in ("mount", "upper", "work"):
        (scratch / name).mkdir()
    output_of("chown", "-R", "tester:", scratch)
    layers = f"allow_other,lowerdir={project()},upperdir={scratch}/upper,workdir={scratch}/work"
    command = ["bindfs", str(project())] if peer == "bindfs" else ["fuse-overlayfs", "-o", layers]
    subprocess.run([*command, scratch / "mount"], check=True, stderr=subprocess.DEVNULL)
    yield scratch / "mount"
    output_of("umount", "--lazy", scratch / "mount")
    shutil.rmtree(scratch / "upper")


def sample(steps: dict[str, str], peer: str) -> Sample:
    """Each step is timed by the shell that runs it, so the jail's start is left out. One with no name is not timed."""
    script = "".join(
        f"start=$EPOCHREALTIME; {{ {step}; }} >/dev/null; echo $start $EPOCHREALTIME\n" for step in steps.values()
    )
    mode = "write" if peer == "agent-jail" else "direct"
    with shown_by(peer) as directory, as_tester_in(str(directory)):
        lines = output_of(*JAIL, f"--project-mode={mode}", "bash", "-ec", script).splitlines()
    times = [1000 * (float(line.split()[1]) - float(line.split()[0])) for line in lines]
    return {name: time for name, time in zip(steps, times, strict=True) if not name.isspace()}


def row(title: str, rounds: int, steps: dict[str, str]) -> Row:
    peers = ("plain bind", "agent-jail", "bindfs", "fuse-overlayfs")
    return Row(title, {peer: partial(sample, steps, peer) for peer in peers}, rounds, "plain bind")


def first_and_later(command: str) -> dict[str, str]:
    return {"first ms": command, " ": command, "later ms": command}


ROWS = {
    "view-status": row("git status, 50,000 files", 3, first_and_later("git status")),
    "view-search": row("rg, 50,000 files", 3, first_and_later("rg nowhere src || test $? = 1")),
    "view-unpack": row("unpack and delete 20,000 files", 2, {"ms": "mkdir out; tar -xf files.tar -C out; rm -r out"}),
    "view-npm": row(
        "10,000 modules",
        2,
        {
            "npm ci ms": "cd app; npm ci --offline --no-audit",
            "first load ms": "node main.js",
            " ": "rm -r node_modules",
        },
    ),
    "view-compile": row(
        "a compile",
        2,
        {"ms": "cd code; cc -D_GNU_SOURCE -Ulinux -O1 -iquote . -iquote src -c libocispec/*.c", " ": "rm *.o"},
    ),
}
