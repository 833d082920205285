"""The jail, as an ordinary user: its start beside bubblewrap's, and work inside it beside the same outside."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from measure import Row, Sample, call, output_of, timed

TESTER = 1500
JAIL = ["/usr/local/bin/agent-jail"]
BUBBLEWRAP = [
    "/usr/bin/bwrap",
    "--ro-bind",
    "/",
    "/",
    "--dev",
    "/dev",
    "--proc",
    "/proc",
    "--tmpfs",
    "/tmp",
    "--unshare-all",
]
SOURCE = "/opt/lab/source"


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


def in_project(files: int, *command: str) -> Sample:
    with as_tester_in(project(files)):
        return timed(lambda: call(*command))


def start_row(files: int, rounds: int) -> Row:
    columns = {
        name: partial(in_project, files, *sandbox, "true")
        for name, sandbox in {"agent-jail": JAIL, "bubblewrap": BUBBLEWRAP}.items()
    }
    return Row(f"true, {files:,} files", columns, rounds, "bubblewrap")


def work(files: int, script: str, *sandbox: str) -> Sample:
    """Timed by the shell that does it, so that the start is left out."""
    with as_tester_in(project(files)):
        nanoseconds = output_of(*sandbox, "sh", "-ec", f"from=$(date +%s%N); {script}; echo $(($(date +%s%N) - from))")
    return {"wall ms": int(nanoseconds) / 1e6}


def work_row(title: str, files: int, script: str, *options: str) -> Row:
    columns = {"agent-jail": partial(work, files, script, *JAIL, *options), "outside": partial(work, files, script)}
    return Row(title, columns, 15, "outside")


def terminal(*sandbox: str) -> Sample:
    def print_and_read() -> None:
        pid, master = os.forkpty()
        if pid == 0:
            os.execv(sandbox[0], [*sandbox, "sh", "-c", "yes 'a line of a build log, some forty long' | head -c 20M"])
        with suppress(OSError):  # EIO, at the end
            while os.read(master, 1 << 16):
                pass
        os.close(master)
        if os.waitpid(pid, 0)[1] != 0:
            raise SystemExit(f"bench: failed on a terminal: {sandbox[0]}")

    with as_tester_in(project(10)):
        return timed(print_and_read)


def allowing(count: int) -> Sample:
    return in_project(10, *JAIL, *(f"--allow=host{number}.example.test" for number in range(count)), "true")


COMPILE = f"for c in {SOURCE}/src/util/*.c; do cc -O2 -D_GNU_SOURCE -iquote {SOURCE}/src -c $c -o /dev/null; done"
ROWS = {
    "jail": start_row(10, 200),
    "jail-large": start_row(200_000, 50),
    "compile": work_row("a compile", 10, COMPILE, f"--ro={SOURCE}"),
    "git-status": work_row("git status, 200,000 files", 200_000, "git status --short >/dev/null"),
    "terminal": Row(
        "20 MiB to a terminal",
        {"agent-jail": partial(terminal, *JAIL), "outside": partial(terminal, "/usr/bin/env")},
        5,
        "outside",
    ),
    "rules": Row("allow rules", {f"{count:,}": partial(allowing, count) for count in (1, 1000, 10_000)}, 20, "1"),
}
