"""Times queries beside their baselines, and prints a row of the table for each."""

import io
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psycopg

SETTINGS = "-c max_parallel_workers_per_gather=0 -c jit=off"


@dataclass
class Timing:
    seconds: float
    rows: Any = None
    peak_mb: float | None = None

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s" if self.seconds >= 1e-3 else f"{self.seconds * 1e6:.0f} µs"


def connect(settings: str = "") -> psycopg.Connection:
    """A session on one core, unless `settings` (as `-c name=value`) says otherwise."""
    return psycopg.connect(autocommit=True, options=f"{SETTINGS} {settings}")


def execute(query: str, parameters: Any = None) -> Any:
    with connect() as session:
        cursor = session.execute(query, parameters)
        return cursor.fetchall() if cursor.description else None


def create_table(name: str, query: str) -> None:
    execute(f"DROP TABLE IF EXISTS {name}; SELECT setseed(0.5); CREATE UNLOGGED TABLE {name} AS {query}")
    execute(f"VACUUM (FREEZE, ANALYZE) {name}")


def load_table(name: str, **columns: np.ndarray) -> None:
    """Makes a table with an `id`, and a number or array column for each 1-D or 2-D NumPy array."""
    types = [("integer" if c.dtype.kind in "iu" else "float8") + "[]" * (c.ndim - 1) for c in columns.values()]
    declared = ", ".join(f"{column} {type_}" for column, type_ in zip(columns, types, strict=True))
    execute(f"DROP TABLE IF EXISTS {name}; CREATE UNLOGGED TABLE {name} (id integer, {declared})")
    text = io.StringIO()
    for number, row in enumerate(zip(*(c.tolist() for c in columns.values()), strict=True), 1):
        print(number, *row, sep="\t", file=text)
    with connect() as session, session.cursor().copy(f"COPY {name} FROM STDIN") as copy:
        copy.write(text.getvalue().translate(str.maketrans("[]", "{}")))
    execute(f"VACUUM (FREEZE, ANALYZE) {name}")


def time_call(call: Callable[[], Any], repeat: int = 3) -> Timing:
    """The fastest of `repeat` runs."""
    timings = []
    for _ in range(repeat):
        start = time.perf_counter()
        result = call()
        timings.append(Timing(time.perf_counter() - start, result))
    return min(timings, key=lambda timing: timing.seconds)


def peak_mb(session: psycopg.Connection) -> float:
    """A backend's peak memory, without shared buffers and libraries."""
    status = Path(f"/proc/{session.info.backend_pid}/status").read_text()
    kb = {name: int(size) for name, size in re.findall(r"(\w+):\s+(\d+) kB", status)}
    return (kb["VmHWM"] - kb["RssShmem"] - kb["RssFile"]) / 1024


def time_query(query: str, repeat: int = 3, settings: str = "") -> Timing:
    """Times a query in a new backend."""
    with connect(settings) as session:
        timing = time_call(lambda: session.execute(query).fetchall(), repeat)
        timing.peak_mb = peak_mb(session)
    return timing


@dataclass
class Figure:
    work: str
    ours: str
    beside: str
    target: str
    met: bool
    ratio: float | None = None  # our time over the baseline's


figures: list[Figure] = []


def report(
    work: str, ours: str, beside: str, target: str, met: bool, peak_mb: float | None = None, ratio: float | None = None
) -> None:
    figures.append(Figure(work, ours, beside, target, met, ratio))
    peak = "" if peak_mb is None else f"peak {peak_mb:.0f} MB"
    cells = work, ours, beside, target and f"target {target}", "" if met else "MISSED", peak
    print(*filter(None, cells), sep=" | ", flush=True)


def report_speedup(work: str, ours: Timing, baseline_name: str, baseline: Timing, at_least: float = 0) -> None:
    times = baseline.seconds / ours.seconds
    beside = f"{times:.1f}× the speed of {baseline_name}"
    target = f"≥ {at_least:g}×" if at_least else ""
    report(work, str(ours), beside, target, times >= at_least, ours.peak_mb, 1 / times)


def report_cost(work: str, ours: Timing, baseline_name: str, baseline: Timing, at_most: float) -> None:
    ratio = ours.seconds / baseline.seconds
    beside = f"{ratio:.2f}× the time of {baseline_name}"
    report(work, str(ours), beside, f"≤ {at_most:g}×", ratio <= at_most, ours.peak_mb, ratio)
