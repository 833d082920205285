#!/usr/bin/python3
"""Draw the README's chart: make -s bench BENCH_FLAGS=--json | tests/bench/chart.py >docs/performance.svg"""

import json
import sys
from html import escape

SHOWN = ("run", "cycle", "exec", "state")
COLOURS = {"agent-runc-oci": "#1a7f64", "agent-runc": "#58b89c", "crun": "#8c959f", "runc": "#c4cbd2"}
WIDTH, LEFT, LONGEST, BAR, GAP = 720, 285, 360, 18, 14


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 13:.0f}" {style}>{escape(words)}</text>'


def main() -> None:
    records = [json.loads(line) for line in sys.stdin if line.startswith("{")]
    rows = [record for record in records if record.get("row") in SHOWN and record["unit"] == "wall ms"]
    shapes, y = [], GAP
    for row in rows:
        shapes.append(text(GAP, y, row["title"], 'font-weight="bold"'))
        for name, colour in COLOURS.items():
            milliseconds = row["medians"][name]
            length = LONGEST * milliseconds / max(row["medians"].values())
            shapes.append(text(LEFT - 8, y, name, 'text-anchor="end"'))
            shapes.append(f'<rect x="{LEFT}" y="{y + 1}" width="{length:.1f}" height="{BAR - 3}" fill="{colour}"/>')
            shapes.append(text(LEFT + length + 6, y, f"{milliseconds:.1f} ms"))
            y += BAR
        y += GAP
    shapes.append(text(GAP, y, "Median wall time; shorter is better. Each group has its own scale.", 'fill="#57606a"'))

    height = y + BAR + GAP
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"', end=" ")
    print('font-family="sans-serif" font-size="13" fill="#1f2328">')
    print(f'<rect width="{WIDTH}" height="{height}" rx="6" fill="white"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
