#!/usr/bin/env python3
"""Makes seeded random changes to a project from a jail and from the host, and checks what an undo leaves.

usage: both_sides.py SEED [server] [undo]     the words name what is killed at a random moment

The user's changes also go to a second tree, which the project must equal after the undo.
"""

import contextlib
import json
import os
import pathlib
import random
import shutil
import signal
import stat
import subprocess
import sys
import time

NAMES = "abcde"
STEPS = 150

# It reads one call a line, and answers each with a line.
WORKER = r"""
import ctypes, json, os, shutil, sys
def write(path, mode, text):
    with open(path, mode) as file: file.write(text)
def disguise(path):
    old = os.stat(path)
    write(path, "r+", "X" * old.st_size)
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
def save(path, text):
    write(path + "~", "w", text)
    os.rename(path + "~", path)
def write_after_removal(path):
    with open(path, "r+") as file:
        os.unlink(path)
        file.write("too late")
def exchange(first, second):
    ctypes.CDLL(None).renameat2(-100, first.encode(), -100, second.encode(), 2)
for line in sys.stdin:
    name, *arguments = json.loads(line)
    try: eval(name)(*arguments)
    except OSError: pass
    print(flush=True)
"""

Tree = dict[str, object]


def read_tree(top: pathlib.Path) -> Tree:
    """Each name's mode and content, and for a file all its names."""
    paths = sorted(
        pathlib.Path(directory, name) for directory, below, files in os.walk(top) for name in [*below, *files]
    )
    tree: Tree = {}
    for path in paths:
        status = path.lstat()
        content: object = os.readlink(path) if path.is_symlink() else None
        if stat.S_ISREG(status.st_mode):
            names = [str(other.relative_to(top)) for other in paths if other.lstat().st_ino == status.st_ino]
            content = (path.read_text(), names)
        tree[str(path.relative_to(top))] = (oct(status.st_mode), content)
    return tree


def check(what: str, got: Tree, expected: Tree) -> None:
    wrong = [name for name in sorted({*got, *expected}) if got.get(name) != expected.get(name)]
    for name in wrong:
        print(f"{what}: {name} is {got.get(name)}, and should be {expected.get(name)}")
    if wrong:
        sys.exit(1)


def populate(top: pathlib.Path, dice: random.Random, depth: int = 0) -> None:
    for name in dice.sample(NAMES, 4):
        path, kind = top / name, dice.random()
        if kind < 0.6 - depth * 0.3:
            path.mkdir(dice.choice([0o755, 0o700]))
            populate(path, dice, depth + 1)
        elif kind < 0.9:
            path.write_text(f"first {dice.random()}\n")
            path.chmod(dice.choice([0o644, 0o755, 0o600]))
        else:
            path.symlink_to("nowhere")


def is_at_or_below(path: str, tops: set[str]) -> bool:
    return any(path == top or path.startswith(top + "/") for top in tops)


class Model:
    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.project, self.expected = pathlib.Path.cwd(), pathlib.Path.cwd().with_suffix(".expected")
        for top in self.project, self.expected:
            top.mkdir(exist_ok=True)
            populate(top, random.Random(seed))
            (top / "f").write_text("linked\n")
            os.link(top / "f", top / "g")
        self.reshaped = {"f", "g"}  # where it would be unclear which file a change of the user's means
        self.touched: set[str] = set()
        self.contested: set[str] = set()

    def path(self) -> str:
        existing = sorted(read_tree(self.project))
        if existing and self.dice.random() < 0.6:
            return self.dice.choice(existing)
        directories = ["", *(name + "/" for name in existing if (self.project / name).is_dir())]
        return self.dice.choice(directories) + self.dice.choice(NAMES)

    def sandbox_call(self) -> list[object]:
        path, other, text = self.path(), self.path(), f"sandbox {self.dice.random()}\n"
        on_one = ["os.unlink", "os.mkdir", "os.mkdir", "os.rmdir", "shutil.rmtree", "disguise", "write_after_removal"]
        calls: list[list[object]] = [["write", path, mode, text] for mode in ("w", "a", "r+", "x")]
        calls += [[name, path] for name in on_one]
        calls += [[name, path, other] for name in ("os.rename", "os.rename", "os.rename", "os.link", "exchange")]
        calls += [["save", path, text], ["os.truncate", path, 3], ["os.chmod", path, 0o750]]
        calls += [["os.symlink", "elsewhere", path]]
        call = self.dice.choice(calls)
        if call[0] in ("os.rename", "os.link", "exchange"):
            if any(is_at_or_below(name, {path, other}) for name in self.contested):
                return ["int"]
            self.reshaped |= {path, other}
        elif call[0] in ("os.mkdir", "os.rmdir", "shutil.rmtree", "os.symlink"):
            self.reshaped.add(path)
        self.touched.add(path)
        print("sandbox:", *call[:3])
        return call

    def change_as_user(self) -> None:
        name, text, kind = self.path(), f"user {self.dice.random()}\n", self.dice.random()
        both = [top / name for top in (self.project, self.expected)]
        if is_at_or_below(name, self.reshaped):
            return
        if any(path.is_symlink() or path.is_dir() or not path.parent.is_dir() for path in both):
            return
        if kind < 0.2 and not both[0].exists():
            return
        print("user:", name, kind)
        if name in self.touched:
            self.contested.add(name)
        for path in both:
            if kind < 0.5:
                path.unlink(missing_ok=True)
            if kind >= 0.2:
                path.write_text(text)
                path.chmod(0o640)


def server_of(project: pathlib.Path) -> int:
    """The parent of the two processes that serve this project."""
    parents = {}
    for process in pathlib.Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"\0tree={project}\0".encode() in (process / "cmdline").read_bytes():
                parents[int(process.name)] = int((process / "stat").read_text().rpartition(")")[2].split()[1])
    return next(pid for pid, parent in parents.items() if parent not in parents)


def run_sandbox(model: Model, kills_server: bool) -> None:
    command = ["agent-runc", "jail", "python3", "-c", WORKER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as jail:
        assert jail.stdin and jail.stdout
        for _ in range(model.dice.randrange(20, STEPS)):
            print(json.dumps(model.sandbox_call()), file=jail.stdin)
            assert jail.stdout.readline()
            if model.dice.random() < 0.5:
                model.change_as_user()
        if kills_server:
            server = server_of(model.project)
            print("\n".join(json.dumps(model.sandbox_call()) for _ in range(60)), file=jail.stdin)
            time.sleep(model.dice.random() / 200)
            os.kill(server, signal.SIGKILL)
        jail.communicate()
    # A change in the very instant of the kill cannot be told from the one that was cut short.
    time.sleep(0.03)


def undo(*arguments: str) -> str:
    done = subprocess.run(["agent-runc", "sandbox", "undo", *arguments], capture_output=True, text=True, check=False)
    print(done.stdout + done.stderr, end="")
    assert "failed:" not in done.stdout
    return done.stdout


def undo_until_killed(model: Model) -> None:
    """Kills the undo as soon as it has begun a journal, or a moment later."""
    runs = next(pathlib.Path.home().glob(".local/state/agent-runc/projects/*/*-state/runs"))
    count = len(os.listdir(runs))
    with subprocess.Popen(["agent-runc", "sandbox", "undo"], start_new_session=True) as process:
        while len(os.listdir(runs)) == count and process.poll() is None:
            pass
        time.sleep(model.dice.random() / 1000)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    print(f"the undo ended with {process.returncode}")


def main() -> None:
    model = Model(int(sys.argv[1]))
    run_sandbox(model, "server" in sys.argv)
    for _ in range(5):
        model.change_as_user()

    before = read_tree(model.project)
    assert before != read_tree(model.expected)
    if "undo" in sys.argv:
        for _ in range(3):
            undo_until_killed(model)
    said = undo()
    check("after the undo", read_tree(model.project), read_tree(model.expected))

    if "undo" not in sys.argv:
        undo("--run", said.split()[-1])
        check("after the undo's undo", read_tree(model.project), before)
        undo()
        check("after a second undo", read_tree(model.project), read_tree(model.expected))
    shutil.rmtree(model.expected)


main()
