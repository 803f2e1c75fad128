"""Scoring against the cost of reading the rows, in bulk and a row at a time."""

import json
import re
import subprocess
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import Timing, create_table, execute, report_cost, time_query

ROWS = 2_000_000
FEATURES = OUTCOMES = 10
COMPONENTS = 5
SUBQUERY = "(SELECT model FROM models WHERE name = 'ads')"


def random_mixture() -> dict[str, Any]:
    rng = np.random.default_rng(1)
    components = [
        {
            "weight": weight,
            "intercepts": rng.normal(size=OUTCOMES).tolist(),
            "coefficients": rng.normal(size=(OUTCOMES, FEATURES)).tolist(),
        }
        for weight in rng.dirichlet(np.full(COMPONENTS, 5))
    ]
    return {"version": 1, "components": components}


def create_tables(rows: int) -> None:
    features = ", ".join(["4 * random() - 2"] * FEATURES)
    create_table("visitors", f"SELECT id, ARRAY[{features}] AS features FROM generate_series(1, {rows}) id")
    create_table("models", f"SELECT 'ads' AS name, '{json.dumps(random_mixture())}'::ef_mixture AS model")


def fastest_in_turns(measure: Callable[[str], Timing], cases: list[str], turns: int) -> list[Timing]:
    """Taking turns spreads other work on the machine over all the cases."""
    timings = [[measure(case) for case in cases] for _ in range(turns)]
    return [min(column, key=lambda timing: timing.seconds) for column in zip(*timings, strict=True)]


def bench_table() -> None:
    create_tables(ROWS)
    for function, call, at_most in (
        ("ef_predict", "sum(ef_predict({}, features, id))", 2),
        ("ef_probabilities", "sum((ef_probabilities({}, features))[1])", 3),
    ):
        queries = [
            "SELECT sum(features[1]) FROM visitors",
            f"SELECT {call.format('model')} FROM visitors JOIN models ON name = 'ads'",
            f"SELECT {call.format(SUBQUERY)} FROM visitors",
        ]
        reading, *scoring = fastest_in_turns(partial(time_query, repeat=2), queries, turns=5)
        for way, timing in zip(("a join", "a subquery"), scoring, strict=True):
            work = f"`{function}`, 2 million rows, the model from {way}"
            report_cost(work, timing, "a scan", reading, at_most)
    execute("DROP TABLE visitors")


def latency(column: str, rows: int, protocol: str) -> Timing:
    script = f"\\set id random(1, {rows})\nSELECT {column} FROM visitors WHERE id = :id;\n"
    command = ["pgbench", "--no-vacuum", "--transactions=10000", f"--protocol={protocol}", "--file=-"]
    output = subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout
    return Timing(1 / float(re.findall(r"tps = ([\d.]+)", output)[0]))


def bench_lookup() -> None:
    rows = 100_000
    create_tables(rows)
    execute("ALTER TABLE visitors ADD PRIMARY KEY (id); ALTER TABLE models ADD PRIMARY KEY (name)")
    columns = ["features", f"ef_predict({SUBQUERY}, features, id)"]
    for protocol in "simple", "prepared":
        unscored, scored = fastest_in_turns(partial(latency, rows=rows, protocol=protocol), columns, turns=5)
        report_cost(f"One row, {protocol} queries", scored, "reading it", unscored, at_most=2)
    execute("DROP TABLE visitors")
