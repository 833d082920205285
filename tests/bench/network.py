#!/usr/bin/python3
"""Time the gateway beside tinyproxy, slirp4netns and a direct connection. `make bench` runs this in a lab.

The server is on the mock internet, a veth pair away. Each round takes every path once; figures are medians.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import output_of, start, wait_for
from runtimes import ROOTFS, bundle

SERVER = "198.51.100.2"
RUNTIME = "/usr/local/bin/agent-runc"
PROJECT = Path("/var/tmp/project")
JAIL = [RUNTIME, "jail", "--allow=server.test:9000", "--allow=server.test:9001"]


def start_paths() -> dict[str, tuple[list[str], str]]:
    """For each path, what to put before the client's command, and the host to give it."""
    shutil.copy(f"{ROOTFS}/bin/traffic", "/usr/local/bin")
    start("nsenter", "--net=/run/netns/outside", "traffic", "serve", SERVER)
    Path("/run/tinyproxy.conf").write_text("Port 8888\nListen 127.0.0.1\nLogLevel Critical\n")
    start("tinyproxy", "-d", "-c", "/run/tinyproxy.conf")
    output_of("ip", "netns", "add", "slirp")
    start("slirp4netns", "--configure", "--mtu=65520", "--netns-type=path", "/run/netns/slirp", "tap0")

    paths: dict[str, tuple[list[str], str]] = {
        "gateway": (JAIL, "server.test"),
        "tinyproxy": (["env", "TRAFFIC_PROXY=127.0.0.1"], SERVER),
        "slirp4netns": (["nsenter", "--net=/run/netns/slirp"], SERVER),
        "direct": ([], SERVER),
    }
    for before, host in paths.values():
        wait_for(*before, "traffic", "rate", host, "1")
    return paths


def show(title: str, samplers: dict[str, Callable[[], float]], rounds: int, digits: int) -> None:
    samples = [[sample() for sample in samplers.values()] for _ in range(rounds)]
    medians = zip(samplers, map(statistics.median, zip(*samples, strict=True)), strict=True)
    print(f"{title:24}" + "".join(f"{name:>16} {median:<8.{digits}f}" for name, median in medians), flush=True)


def traffic(before: list[str], host: str, verb: str, amount: int) -> float:
    return float(output_of(*before, "traffic", verb, host, str(amount)))


def start_ms(*command: str) -> float:
    """The time until the command returns. Helpers that it leaves behind are not waited for."""
    began = time.perf_counter()
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True)
    taken = time.perf_counter() - began
    time.sleep(0.05)  # so that one run's teardown does not fall on the next
    return taken * 1000


def show_starts(rounds: int) -> None:
    group = Path("/etc/agent-runc/groups/many")
    group.parent.mkdir(parents=True, exist_ok=True)
    group.write_text("".join(f"host-{number}.example.test\n" for number in range(10000)))
    choices: dict[str, list[str]] = {
        "nothing allowed": [],
        "one host": ["--allow=a.test"],
        "10,000 hosts": ["--allow=@many"],
    }

    jails = {name: partial(start_ms, RUNTIME, "jail", *flags, "true") for name, flags in choices.items()}
    show("jail, ms", dict(jails), rounds, 1)
    run = ["run", "--bundle", bundle("allow", "true"), "allow"]
    runs = {name: partial(start_ms, RUNTIME, *flags, *run) for name, flags in choices.items()}
    show("run, ms", dict(runs), rounds, 1)


def show_long_transfer() -> None:
    command = [*JAIL, "sh", "-c", "traffic verify server.test 10000000000 && exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jail:
        speed = jail.stdout.readline().strip() if jail.stdout else ""
        if not speed:
            raise SystemExit("bench: the 10 GB transfer failed")
        status = Path(f"/proc/{output_of('pgrep', '--newest', '--full', '^agent-runc-gateway')}/status").read_text()
    peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    print(f"10 GB, every byte compared: {speed} GB/s, and the gateway's peak memory was {peak:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    PROJECT.mkdir()
    os.chdir(PROJECT)
    print(f"load {os.getloadavg()[0]:.1f}")

    show_starts(10 * rounds)
    paths = start_paths()
    for title, verb, amount, digits in ("download, GB/s", "download", 10**9, 2), ("connections/s", "rate", 1500, 0):
        show(title, {name: partial(traffic, *path, verb, amount) for name, path in paths.items()}, rounds, digits)
    show_long_transfer()


if __name__ == "__main__":
    main()
