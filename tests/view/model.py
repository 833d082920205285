#!/usr/bin/python3
"""Random file operations, from a seed.

model.py fill DIR SEED                 make a small tree
model.py compare DIR PLAIN SEED COUNT  do the same in both, and stop at the first answer that differs
model.py churn DIR SEED COUNT          do them in one directory, whatever the answers, while others do too
model.py describe DIR                  print the tree
"""

import contextlib
import errno
import hashlib
import mmap
import os
import random
import stat
import sys
from collections.abc import Callable

ORDINARY = ["a", "b", "c", "node_modules", "with space\n\xff"]
GUARDED = [".envrc", ".vscode", ".github", "hooks", "HEAD"]
NAMES = {"ordinary": ORDINARY, "guarded": ORDINARY[:4] + GUARDED + [".env"]}[os.environ.get("NAMES", "guarded")]


def random_path(choose):
    return "/".join(
        choose.choice(NAMES[:3] if choose.random() < 0.5 else NAMES) for _ in range(choose.choice([1, 1, 2, 2, 3]))
    )


def random_bytes(choose):
    return choose.randbytes(choose.choice([1, 10, 100, 4095, 4097, 70000, 200000]))


def summary(status):
    size = None if stat.S_ISDIR(status.st_mode) else status.st_size
    return stat.filemode(status.st_mode), size


def digest(data):
    return len(data), hashlib.sha1(data).hexdigest()[:12]


def describe(top):
    lines = []
    for directory, directories, files in os.walk(top):
        for name in directories + files:
            path = os.path.join(directory, name)
            status = os.lstat(path)
            content = None
            if stat.S_ISLNK(status.st_mode):
                content = os.readlink(path)
            elif stat.S_ISREG(status.st_mode):
                with open(path, "rb") as file:
                    content = digest(file.read())
            lines.append(ascii((os.path.relpath(path, top), summary(status), content)))
    return sorted(lines)


class Tree:
    """Each operation takes its arguments from `choose`, so equal seeds give equal operations."""

    def __init__(self, top):
        self.top = os.open(top, os.O_RDONLY)
        self.files = {}

    def open(self, path, flags):
        return os.open(path, flags | os.O_NONBLOCK, 0o644, dir_fd=self.top)

    def write_file(self, choose):
        flags = choose.choice([os.O_TRUNC, os.O_TRUNC, os.O_APPEND, os.O_EXCL, 0])
        with open(self.open(random_path(choose), os.O_WRONLY | os.O_CREAT | flags), "wb", buffering=0) as file:
            return file.write(random_bytes(choose))

    def read_file(self, choose):
        fd = self.open(random_path(choose), os.O_RDONLY)
        try:
            return digest(os.pread(fd, 1 << 22, 0))
        finally:
            os.close(fd)

    def make_directory(self, choose):
        os.mkdir(random_path(choose), choose.choice([0o755, 0o700]), dir_fd=self.top)

    def list_directory(self, choose):
        fd = self.open(choose.choice([".", random_path(choose)]), os.O_RDONLY | os.O_DIRECTORY)
        try:
            return sorted(os.listdir(fd))
        finally:
            os.close(fd)

    def remove_file(self, choose):
        os.unlink(random_path(choose), dir_fd=self.top)

    def remove_directory(self, choose):
        os.rmdir(random_path(choose), dir_fd=self.top)

    def rename(self, choose):
        os.rename(random_path(choose), random_path(choose), src_dir_fd=self.top, dst_dir_fd=self.top)

    def make_symlink(self, choose):
        os.symlink(choose.choice(NAMES), random_path(choose), dir_fd=self.top)

    def status(self, choose):
        return summary(os.lstat(random_path(choose), dir_fd=self.top))

    def change_mode(self, choose):
        os.chmod(random_path(choose), choose.choice([0o700, 0o755, 0o750]), dir_fd=self.top)

    def set_time(self, choose):
        path, time = random_path(choose), choose.randrange(1 << 30)
        os.utime(path, (time, time), dir_fd=self.top, follow_symlinks=False)
        status = os.lstat(path, dir_fd=self.top)
        return stat.S_ISDIR(status.st_mode) or status.st_mtime

    def keep_open(self, choose):
        slot = choose.randrange(4)
        if slot in self.files:
            os.close(self.files.pop(slot))
        self.files[slot] = self.open(random_path(choose), os.O_RDWR | choose.choice([0, os.O_CREAT]))

    def kept(self, choose):
        return self.files.get(choose.randrange(4), -1)

    def write_kept(self, choose):
        return os.pwrite(self.kept(choose), random_bytes(choose), choose.randrange(100000))

    def read_kept(self, choose):
        fd = self.kept(choose)
        return digest(os.pread(fd, choose.randrange(300000), choose.randrange(9000))), os.fstat(fd).st_size

    def truncate_kept(self, choose):
        os.ftruncate(self.kept(choose), choose.randrange(150000))

    def write_mapped(self, choose):
        fd, data, place = self.kept(choose), choose.randbytes(50), choose.random()
        size = os.fstat(fd).st_size
        if size < len(data) or os.environ.get("NAMES") == "ordinary":
            return None
        with mmap.mmap(fd, size) as pages:
            start = int(place * (size - len(data)))
            pages[start : start + len(data)] = data
            return digest(pages[:])

    def step(self, seed):
        choose = random.Random(seed)
        operation = choose.choice(OPERATIONS)
        try:
            return operation.__name__, operation(self, choose)
        except OSError as error:
            # File systems differ in which of these two they give for a directory that is not empty.
            name = (
                "ENOTEMPTY"
                if operation is Tree.rename and error.errno == errno.EEXIST
                else errno.errorcode[error.errno]
            )
            return operation.__name__, name


OPERATIONS = [
    *[Tree.write_file, Tree.make_directory, Tree.rename] * 4,
    *[Tree.read_file, Tree.remove_file, Tree.remove_directory, Tree.list_directory] * 2,
    Tree.make_symlink,
    Tree.status,
    Tree.change_mode,
    Tree.set_time,
    Tree.keep_open,
    Tree.write_kept,
    Tree.read_kept,
    Tree.truncate_kept,
    Tree.write_mapped,
]


def fill(top, seed):
    """A secret that exists beforehand would read as empty, so there is none."""
    NAMES[:] = [name for name in NAMES if name != ".env"]
    choose, tree = random.Random(seed), Tree(top)
    for _ in range(300):
        with contextlib.suppress(OSError):
            choose.choice([tree.make_directory, tree.make_directory, tree.write_file])(choose)


def compare(top, plain, seed, count):
    ours, model = Tree(top), Tree(plain)
    for number in range(int(count)):
        got, expected = ours.step(f"{seed}/{number}"), model.step(f"{seed}/{number}")
        if got != expected:
            sys.exit(f"step {number} of seed {seed} gave {got!a}, and a plain directory {expected!a}")
        if number % 200 == 0 and describe(top) != describe(plain):
            sys.exit(f"after step {number} of seed {seed}, {got!a}: {set(describe(top)) ^ set(describe(plain))}")
    print(*describe(plain), sep="\n")


def churn(top, seed, count):
    tree = Tree(top)
    for number in range(int(count)):
        _, answer = tree.step(f"{seed}/{number}")
        if answer in ("EIO", "ENOTCONN", "ECONNABORTED"):
            sys.exit(f"step {number} of seed {seed} gave {answer}")


def show(top):
    print(*describe(top), sep="\n")


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {"fill": fill, "compare": compare, "churn": churn, "describe": show}
    commands[sys.argv[1]](*sys.argv[2:])
