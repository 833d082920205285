#!/usr/bin/python3
"""Random file operations, made both in a review sandbox and in a plain copy, must give one tree.

random_changes.py check SEED...   in an empty directory: the whole property, for each seed
random_changes.py change SEED N   make N operations here, the same ones in any two equal trees
random_changes.py describe DIR    its modes and contents, pickled
"""

import os
import pickle
import random
import shutil
import stat
import subprocess
import sys
from pathlib import Path

ME = os.path.abspath(__file__)
NAMES = ["a", "b", "c", "d", "index", "two words", "-rf", "new\nline", 'q"\\', "é\x1b[2J", "\udcff", "x" * 255]
WEIGHTS = {"write": 3, "dir": 3, "edit": 2} | dict.fromkeys(
    ["touch", "mode", "link", "fifo", "remove", "move", "hole"], 1
)
WRITING_CALLS = ["mkdirat", "sendfile", "symlinkat", "fchmod", "fsync", "renameat", "renameat2", "unlinkat"]


def walk(top="."):
    for name in sorted(os.listdir(top)) if is_dir(top) else []:
        yield f"{top}/{name}"
        yield from walk(f"{top}/{name}")


def is_dir(path):
    return os.path.isdir(path) and not os.path.islink(path)


def remove(path):
    if is_dir(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def content(chance):
    lines = b"".join(b"line %d\n" % chance.randrange(9) for _ in range(chance.randrange(12)))
    return chance.choice([lines, lines, lines + b"no end", b"", chance.randbytes(300) + b"\0", b"-- x\r\n"])


def operate(chance):
    paths = list(walk())
    old = chance.choice(paths or ["./a"])
    new = f"{chance.choice(['.', *filter(is_dir, paths)])}/{chance.choice(NAMES)}"
    place = chance.choice([old, new, new])
    is_file = os.path.isfile(old) and not os.path.islink(old)
    kind = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]

    if kind in ("write", "dir", "link", "fifo", "remove") and len(place) < 900:
        remove(place)
        if kind == "write":
            Path(place).write_bytes(content(chance))
        elif kind == "dir":
            os.mkdir(place)
        elif kind == "link":
            os.symlink(chance.choice(["..", "/", "../../canary", "a", "nowhere"]), place)
        elif kind == "fifo":
            os.mkfifo(place)
    elif kind in ("edit", "hole") and is_file:
        with open(old, "r+b") as file:
            file.seek(chance.randrange(200_000 if kind == "hole" else 30))
            file.write(content(chance))
    elif kind == "touch" and is_file:
        os.utime(old, (0, chance.randrange(2**33)))
    elif kind == "mode" and (is_file or is_dir(old)):
        os.chmod(old, chance.choice([0o700, 0o755, 0o775, 0o777] + [0o600, 0o644] * is_file))
    elif kind == "move" and paths and not f"{new}/".startswith(f"{old}/") and not old.startswith(f"{new}/"):
        remove(new)
        subprocess.run(["mv", "-T", old, new], check=True)


def change(seed, count):
    chance = random.Random(seed)
    os.umask(0o022)
    subprocess.run(["chmod", "-R", "u+rwX", "."], check=True)
    for _ in range(count):
        operate(chance)
    for path in reversed(list(walk())):
        if not os.path.islink(path) and chance.random() < 0.04:
            os.chmod(path, chance.choice([0, 0o500, 0o400]))


def describe(top):
    """Run in a user namespace, so that it reads closed files without touching them."""
    return pickle.loads(run("unshare", "-r", ME, "describe", top).stdout)


def read_tree(top):
    tree = {}
    for path in walk(top):
        mode, data = os.lstat(path).st_mode, None
        if stat.S_ISLNK(mode):
            data = os.readlink(path)
        elif stat.S_ISREG(mode):
            data = Path(path).read_bytes()
        tree[path.removeprefix(top)] = (mode, data)
    return tree


def as_git_sees(tree):
    return {path: (mode & stat.S_IXUSR, data) for path, (mode, data) in tree.items() if data is not None}


def assert_same(got, expected, what):
    wrong = [path for path in sorted({*got, *expected}) if got.get(path) != expected.get(path)]
    assert not wrong, f"{what}: {wrong[0]!r} is {got.get(wrong[0])}, not {expected.get(wrong[0])}"[:2000]


def run(*command, cwd=".", ok=(0,), **more):
    result = subprocess.run(command, cwd=cwd, capture_output=True, check=False, timeout=60, **more)
    assert result.returncode in ok, f"{command}: {result.returncode} {result.stdout[-999:]} {result.stderr}"
    return result


def check_patch(name, plain):
    """Git has no words for modes, empty directories and FIFOs, so those are left out on both sides."""
    run("unshare", "-r", "cp", "-a", "project", "patched")
    run("chmod", "-R", "u+rwX", "patched")
    run("find", "patched", "-mindepth", "1", "(", "-type", "p", "-o", "-type", "d", "-empty", ")", "-delete")
    patch = run("agent-runc", "sandbox", "diff", name).stdout
    run("git", "apply", "--allow-empty", cwd="patched", input=patch)
    assert_same(as_git_sees(describe("patched")), as_git_sees(plain), "the patch")


def check(seed):
    """Returns how many applies were killed."""
    chance, name, kills = random.Random(seed), f"seed{seed}", 0
    for copy in ("project", "plain"):
        os.mkdir(copy)
        run(ME, "change", seed, "70", cwd=copy)
        # A directory that cannot be searched for secrets would be hidden.
        run("unshare", "-r", "find", copy, "-type", "d", "-exec", "chmod", "u+rx", "{}", "+")
    os.mkdir("canary")
    before = describe("project")

    for turn in range(2):
        command = (ME, "change", f"{seed}.{turn}", "25")
        run(*command, cwd="plain")
        run("agent-runc", "jail", "--review", "--name", name, *command, cwd="project")
    assert_same(describe("project"), before, "before the apply")
    plain = describe("plain")
    check_patch(name, plain)

    apply = ("agent-runc", "sandbox", "apply", name)
    changed = [path for path in plain if plain[path] != before.get(path)]
    run(*apply, f".{chance.choice(changed)}")
    for call in chance.sample(WRITING_CALLS, 5):
        inject = f"inject={call}:signal=KILL:when={chance.randint(1, 6)}"
        kills += run("strace", "-o", "/dev/null", "-e", call, "-e", inject, *apply, ok=(0, -9)).returncode != 0
    run(*apply)

    assert run("agent-runc", "sandbox", "diff", "--stat", name).stdout == b"no changes\n"
    assert_same(describe("project"), plain, "after the apply")
    assert not os.listdir("canary")
    run("agent-runc", "sandbox", "remove", name)
    return kills


def main():
    if sys.argv[1] == "change":
        change(sys.argv[2], int(sys.argv[3]))
        return
    if sys.argv[1] == "describe":
        sys.stdout.buffer.write(pickle.dumps(read_tree(sys.argv[2])))
        return

    kills = 0
    for seed in sys.argv[2:]:
        print("seed", seed, flush=True)
        os.mkdir(seed)
        os.chdir(seed)
        kills += check(seed)
        os.chdir("..")
    assert kills, "no apply was killed"
    print(f"killed {kills} applies")


if __name__ == "__main__":
    main()
