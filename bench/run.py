"""Runs the `bench_*` functions of every `bench_*.py`, or those whose `file.function` contains an argument."""

import importlib
import sys
from pathlib import Path

from harness import print_row

COLUMNS = "Work", "envyfree", "Baseline", "Result", "Target", "Met", "Peak memory"


def main(wanted: list[str]) -> None:
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        chosen = [
            function
            for name, function in vars(importlib.import_module(path.stem)).items()
            if name.startswith("bench_") and any(word in f"{path.stem}.{name}" for word in wanted)
        ]
        if chosen:
            print(f"\n{path.stem}\n")
            print_row(*COLUMNS)
            print_row(*["---"] * len(COLUMNS))
        for function in chosen:
            function()


if __name__ == "__main__":
    main(sys.argv[1:] or [""])
