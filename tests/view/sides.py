#!/usr/bin/python3
"""Programs that work on one project from both sides of the view. The first argument names a function here."""

import ctypes
import fcntl
import os
import select
import sqlite3
import statistics
import struct
import subprocess
import sys
import time

EVENTS = {0x2: "modify", 0x4: "attrib", 0x8: "close_write", 0x100: "create", 0x200: "delete"}


def append(name, count):
    """The lines differ in length, so that some cross the end of a page."""
    for number in range(int(count)):
        with open("log", "a") as log:
            log.write(f"{name} {number} {'x' * (number % 97)}.\n")


def count_up(kind, count):
    """Adds to a number in a file, under a lock that only the close releases."""
    for _ in range(int(count)):
        with open("counter", "r+") as file:
            getattr(fcntl, kind)(file, fcntl.LOCK_EX)
            number = int(file.read())
            file.seek(0)
            file.write(f"{number + 1:9}")
            file.flush()


def insert(name, count):
    """Each row has a connection of its own, as short-lived programs have."""
    done = 0
    while done < int(count):
        database = sqlite3.connect("rows.db", timeout=30, isolation_level=None)
        try:
            database.execute("pragma synchronous = off")
            database.execute("insert into rows values (?, ?)", (name, done))
            done += 1
        except sqlite3.OperationalError as error:
            if "lock" not in str(error):
                raise
        database.close()
        time.sleep(0.001)


def watch(directory):
    """Prints each inotify event with what the file holds then, until standard input ends."""
    libc = ctypes.CDLL(None)
    inotify = libc.inotify_init()
    libc.inotify_add_watch(inotify, directory.encode(), sum(EVENTS))
    print("watching", flush=True)
    while sys.stdin not in select.select([inotify, sys.stdin], [], [])[0]:
        events = os.read(inotify, 65536)
        while events:
            _, mask, _, size = struct.unpack_from("iIII", events)
            name, events = events[16 : 16 + size].rstrip(b"\0").decode(), events[16 + size :]
            try:
                with open(os.path.join(directory, name)) as file:
                    content = file.read()
            except OSError:
                content = "-"
            print(EVENTS.get(mask & 0xFFF), name, content, flush=True)


def edit(how, path, text):
    if how == "delete":
        os.unlink(path)
        return
    with open(path + ".new" if how == "rename" else path, "w") as file:
        file.write(text)
    if how == "rename":
        os.rename(path + ".new", path)


def hear(count, *sandbox):
    """Edits files on the host, and waits until a watcher in the sandbox has seen each edit. Prints the delays."""
    os.makedirs("src", exist_ok=True)
    command = [*sandbox, sys.executable, "-c", open(__file__).read(), "watch", "src"]  # noqa: SIM115
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as watcher:
        assert watcher.stdout
        assert watcher.stdout.readline() == "watching\n"
        delays = []
        for number in range(int(count)):
            how, name = ["create", "overwrite", "rename", "delete"][number % 4], f"file{number // 4 % 5}"
            expected = f"delete {name} -\n" if how == "delete" else f"close_write {name} {number}\n"
            start = time.perf_counter()
            edit(how, f"src/{name}", str(number))
            while (line := watcher.stdout.readline()) != expected:
                assert line, f"the watcher ended before: {expected}"
            delays.append((time.perf_counter() - start) * 1000)
            time.sleep(0.004)
    print(f"{statistics.median(delays):.2f} {statistics.quantiles(delays, n=100)[98]:.2f}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
