"""How soon long work answers a cancel, how time and memory grow with each dimension, and the peak on awkward input."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

import psycopg
from harness import Timing, connect, create_table, execute, peak_mb, report, report_cost, time_query
from shapes import LONG_OPERATIONS, OPERATIONS, Shape

MOMENTS = 0.1, 0.35, 0.6, 0.85
LONGEST_WAIT = 2.0
ANSWER_WITHIN = 0.2
MOST_GROWTH = 15
WORST = 3
SHORTEST = 0.05

# Exact allocations grow faster than the rows by their nature, and stop at 1,000 people.
SCALING = [name for name in OPERATIONS if not name.startswith(("ef_assign", "fit_ef_neighbors"))]

created: set[Shape] = set()


def create(shape: Shape) -> Shape:
    if shape not in created:
        create_table(shape.table, shape.select)
        create_table(f"{shape.table}_models", shape.models)
        created.add(shape)
    return shape


def seconds_until_stopped(session: psycopg.Connection, query: str, after: float, by_timeout: bool) -> float:
    session.execute(f"SET statement_timeout = {max(1, round(after * 1000)) * by_timeout}")
    cancel: Callable[[], None] = (lambda: None) if by_timeout else session.cancel_safe
    timer = threading.Timer(after, cancel)
    start = time.perf_counter()
    timer.start()
    try:
        session.execute(query)
    except psycopg.errors.QueryCanceled:
        pass
    seconds = time.perf_counter() - start
    timer.cancel()
    timer.join()
    return seconds


def report_worst(rows: list[tuple[str, Timing, Timing]], baseline_name: str) -> None:
    measurable = [row for row in rows if row[1].seconds > SHORTEST]
    for work, ours, baseline in sorted(measurable, key=lambda row: row[2].seconds / row[1].seconds)[:WORST]:
        report_cost(work, ours, baseline_name, baseline, MOST_GROWTH)


def bench_cancel() -> None:
    delays = {}
    for operation, shape in LONG_OPERATIONS.items():
        query = create(shape).query(operation)
        with connect() as session:
            length = seconds_until_stopped(session, query, LONGEST_WAIT, by_timeout=True)
            delays[operation] = max(
                seconds_until_stopped(session, query, moment * length, by_timeout=i % 2 == 1) - moment * length
                for i, moment in enumerate(MOMENTS)
            )
    for operation, delay in sorted(delays.items(), key=lambda pair: -pair[1])[:WORST]:
        report(f"Cancelling {operation}", f"{delay:.3f} s", "", f"≤ {ANSWER_WITHIN} s", delay <= ANSWER_WITHIN)


def bench_growth() -> None:
    usual = create(Shape(100_000))
    before = {name: time_query(usual.query(name), repeat=2) for name in SCALING}
    tall = create(Shape(1_000_000))
    after = {name: time_query(tall.query(name), repeat=2) for name in SCALING}
    report_worst([(f"{name}, {tall}", after[name], before[name]) for name in SCALING], "a tenth")
    name = max(SCALING, key=lambda name: after[name].peak_mb or 0)
    report(f"The most memory there: {name}", f"{after[name].peak_mb:.0f} MB", "", "", True)


def bench_width() -> None:
    usual = create(Shape(10_000, outcomes=10, features=10, members=10, groups=10, lotteries=100))
    before = {name: time_query(usual.query(name), repeat=2) for name in SCALING}
    rows = []
    for dimension in "outcomes", "features", "members", "groups", "lotteries":
        size = 10 * getattr(usual, dimension)
        wide = create(replace(usual, **{dimension: size}))
        rows += [(f"{name}, {size:,} {dimension}", time_query(wide.query(name), 1), before[name]) for name in SCALING]
    report_worst(rows, "a tenth")


def bench_peaks() -> None:
    execute("CREATE UNLOGGED TABLE few AS SELECT id, id % 20 AS a, id % 20 AS b FROM generate_series(1, 20) id")
    execute("CREATE TABLE parts (k int, a int, b int, income int) PARTITION BY LIST (k)")
    execute(";".join(f"CREATE TABLE parts{k} PARTITION OF parts FOR VALUES IN ({k})" for k in range(1000)))
    execute("INSERT INTO parts SELECT i % 1000, i % 20, i / 20 % 20, i % 100 FROM generate_series(1, 10000) i")
    models = f"{create(Shape(1, outcomes=250, features=1000)).table}_models"
    strata = "SELECT i / 2 AS w, i % 2 AS sex, true AS prediction FROM generate_series(0, 999999) i"
    gaps = f"fairness_gaps('{strata}', '{{sex}}', within => '{{w}}')"
    audit = "discrimination_audit('{}', $${}$$, '{{a,b}}')"
    stored = f"ef_predict((SELECT mixture FROM {models}), array_fill(a + b, '{{1000}}'), id)"
    for work, call, limit in (
        ("`fairness_gaps`, 500,000 strata", gaps, 1024),
        ("`fairness_gaps`, 500,000 strata", gaps, 256),
        ("An audit of 400 combinations on 1,000 partitions", audit.format("parts", "income + a + 20 * b > 200"), 64),
        ("An audit of 400 combinations with a 4 MB model", audit.format("few", stored), 64),
    ):
        with connect(f"-c envyfree.max_memory={limit}MB") as session:
            start, result = time.perf_counter(), "done"
            try:
                session.execute(f"SELECT count(*) FROM {call}")
            except psycopg.errors.ConfigurationLimitExceeded:
                result = "refused"
            seconds, peak = time.perf_counter() - start, peak_mb(session)
        report(work, f"{peak:.0f} MB", f"{result} in {seconds:.2g} s", f"≤ 1.5 × {limit:,} MB", peak <= 1.5 * limit)
