"""Runs the `bench_*` functions of every `bench_*.py`, or those whose `file.function` contains an argument.

A run of them all rewrites the tables and the chart of docs/figures.md.
"""

import importlib
import sys
from pathlib import Path

import harness
from page import write_page


def main(wanted: list[str]) -> None:
    sections = {}
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        for name, function in vars(importlib.import_module(path.stem)).items():
            if name.startswith("bench_") and any(word in f"{path.stem}.{name}" for word in wanted or [""]):
                print(f"\n{path.stem}.{name}", flush=True)
                function()
        sections[path.stem] = harness.figures.copy()
        harness.figures.clear()
    if not wanted:
        write_page(sections)


if __name__ == "__main__":
    main(sys.argv[1:])
