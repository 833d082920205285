#!/usr/bin/python3
"""Time agent-runc beside its peers. `make bench` runs this in a lab; measure.py gives the method."""

import argparse
import json
import os
import platform
import sys
from typing import TextIO

import engines
import jail
import review
import runtimes
import scale
import secret
import view
import vm
from measure import Row, output_of

# The engines come last, since their daemons stay.
ROWS = runtimes.ROWS | jail.ROWS | view.ROWS | review.ROWS | vm.ROWS | scale.ROWS | secret.ROWS | engines.ROWS


def describe_host() -> str:
    if not runtimes.RUNTIMES["crun"].exists():
        sys.exit(f"bench: no crun in {runtimes.PEERS}: install micromamba, which fetches it, or set BENCH_PEERS")
    versions = dict.fromkeys(output_of(path, "--version").splitlines()[0] for path in runtimes.RUNTIMES.values())
    return f"Linux {platform.release()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; {', '.join(versions)}"


def cell(row: Row, medians: dict[str, float], name: str) -> str:
    ratio = f" ({medians[row.peer] / medians[name]:.2f}x)" if name.startswith("agent-") else ""
    return f"{name} {medians[name]:.2f}{ratio}"


def take_standard_output() -> TextIO:
    """The programs inherit our standard streams, and get /dev/null."""
    report = os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--row", action="append", choices=ROWS, help="only these rows")
    parser.add_argument("--rounds", type=int, help="in place of each row's own number")
    parser.add_argument("--json", action="store_true", help="print one object a line, which chart.py reads")
    arguments = parser.parse_args()
    report = take_standard_output()

    host = describe_host()
    print(json.dumps({"host": host}) if arguments.json else f"{host}\nIn brackets: the peer's over ours.", file=report)
    for key in arguments.row or ROWS:
        row = ROWS[key]
        rounds = arguments.rounds or row.rounds
        for unit, medians in row.medians(rounds).items():
            record = {"row": key, "title": row.title, "unit": unit, "rounds": rounds, "medians": medians}
            line = f"{row.title + ', ' + unit:38}" + "".join(f"{cell(row, medians, name):30} " for name in medians)
            print(json.dumps(record) if arguments.json else line.rstrip(), file=report)


if __name__ == "__main__":
    main()
