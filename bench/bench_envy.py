"""The envy audit, against NumPy and against the cost of reading the rows."""

from functools import partial

import numpy as np
from baselines.audit import envy, envy_merged
from baselines.workloads import lotteries
from harness import Timing, create_table, execute, load_table, report_cost, report_speedup, time_call, time_query

OUTCOME_COUNTS = 10, 3, 100
SUMMARY = "SELECT (envy_summary(utility, allocation)).envious_pairs FROM people"
READING = "sum(utility[allocation])"


def distinct_lotteries(people: int, outcomes: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(outcomes)
    utility, allocation = rng.random((people, outcomes)), rng.dirichlet(np.ones(outcomes), people)
    load_table("people", utility=utility, allocation=allocation, team=rng.integers(4, size=people))
    return utility, allocation


def mixture_lotteries(people: int, outcomes: int, components: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(outcomes)
    features = rng.random((people, 10))
    choices = np.array([(features @ rng.normal(size=(10, outcomes))).argmax(1) for _ in range(components)])
    utility = rng.random((people, outcomes)).round(3)
    allocation = lotteries(choices, rng.dirichlet(np.ones(components)), outcomes)
    load_table("people", utility=utility, allocation=allocation, team=rng.integers(4, size=people))
    return utility, allocation


def create_single_outcomes(people: int, outcomes: int) -> None:
    utility = ", ".join(["random()"] * outcomes)
    create_table(
        "people",
        f"""SELECT id, id / 20 AS team, ARRAY[{utility}] AS utility,
                   1 + floor(random() * {outcomes})::int AS allocation
            FROM generate_series(0, {people - 1}) id""",
    )


def compare_with_summary(rows: str, summary: Timing) -> None:
    for name, call in {
        "envy_pairs(top => 100)": "envy_pairs('people', top => 100)",
        "envy_individuals": "envy_individuals('people')",
        "group_envy": "group_envy('people', '{team}')",
        "envy_distribution": "envy_distribution('people')",
    }.items():
        report_cost(f"`{name}`, {rows}", time_query(f"SELECT count(*) FROM {call}"), "`envy_summary`", summary, 3)


def bench_distinct_lotteries() -> None:
    for outcomes in OUTCOME_COUNTS:
        rows = f"30,000 distinct lotteries, {outcomes} outcomes"
        baseline = time_call(partial(envy, *distinct_lotteries(30_000, outcomes)), repeat=2)
        ours = time_query(SUMMARY)
        assert ours.rows == [(int(baseline.rows["envious_pairs"]),)]
        report_speedup(f"`envy_summary`, {rows}", ours, "NumPy", baseline, 5 * (outcomes < 100))
        if outcomes == 10:
            compare_with_summary("30,000 distinct lotteries", ours)


def bench_mixture_lotteries() -> None:
    # At 100 outcomes, more people or components would pass the default limits.
    for people, outcomes, components in (1_000_000, 10, 5), (1_000_000, 3, 5), (500_000, 100, 3):
        utility, allocation = mixture_lotteries(people, outcomes, components)
        baseline = time_call(partial(envy_merged, utility, allocation), repeat=1)
        rows = f"{people:,} people with {baseline.rows['lotteries']:,} lotteries, {outcomes} outcomes"
        ours = time_query(SUMMARY)
        assert ours.rows == [(int(baseline.rows["envious_pairs"]),)]
        report_speedup(f"`envy_summary`, {rows}", ours, "NumPy", baseline, 5 * (outcomes == 10))


def bench_single_outcomes() -> None:
    for outcomes in OUTCOME_COUNTS:
        create_single_outcomes(2_000_000, outcomes)
        work = f"`envy_summary`, 2 million single outcomes of {outcomes}"
        report_cost(work, time_query(SUMMARY, 5), "a scan", time_query(f"SELECT {READING} FROM people", 5), 1.3)
        if outcomes == 10:
            grouped = "SELECT count(result) FROM (SELECT {} AS result FROM people GROUP BY team) teams"
            ours, baseline = (time_query(grouped.format(a)) for a in ("envy_summary(utility, allocation)", READING))
            report_cost(f"{work}, in 100,000 groups", ours, "GROUP BY", baseline, 3)
    execute("DROP TABLE people")
