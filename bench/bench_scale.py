"""Two cores against one, and an audit too large for memory."""

from bench_envy import create_single_outcomes, distinct_lotteries
from harness import create_table, execute, report, report_speedup, time_query

TWO_CORES = "-c max_parallel_workers_per_gather=1"


def compare_cores(work: str, query: str, at_least: float, repeat: int = 5) -> None:
    one, two = time_query(query, repeat), time_query(query, repeat, TWO_CORES)
    report_speedup(work, two, "one core", one, at_least)


def create_model() -> None:
    create_table(
        "models",
        """SELECT jsonb_build_object('version', 1, 'components', jsonb_agg(component))::ef_mixture AS model
           FROM (SELECT jsonb_build_object('weight', k / 15.0, 'intercepts', array_agg(0), 'coefficients',
                            array_agg(ARRAY(SELECT random() - 0.5 FROM generate_series(1, 10) WHERE y > 0)))
                 FROM generate_series(1, 5) k, generate_series(1, 10) y GROUP BY k) components(component)""",
    )


def bench_scans() -> None:
    create_single_outcomes(4_000_000, 10)
    create_model()
    for name, call in {
        "envy_summary": "envy_summary(utility, allocation)",
        "discrimination_risk": "discrimination_risk(allocation, team)",
        "ef_predict": "sum(ef_predict((SELECT model FROM models), utility, id))",
    }.items():
        compare_cores(f"`{name}`, 4 million rows", f"SELECT {call} FROM people", 1.6)


def bench_pair_counting() -> None:
    distinct_lotteries(100_000, 10)
    for name, query in {
        "envy_summary": "SELECT envy_summary(utility, allocation) FROM people",
        "envy_individuals": "SELECT count(*) FROM envy_individuals('people')",
        "fairness_report": """SELECT count(*) FROM fairness_report('people', '{"envy": {}}')""",
    }.items():
        compare_cores(f"`{name}`, 100,000 distinct lotteries", query, 1.7, repeat=2)


def bench_ten_million() -> None:
    create_single_outcomes(10_000_000, 10)
    create_model()
    source = "SELECT id, team % 4 AS team, utility, ef_probabilities(model, utility) AS allocation FROM people, models"
    for name, arguments in ("envy_individuals", ""), ("envy_pairs", ", top => 100"), ("group_envy", ", '{team}'"):
        timing = time_query(f"SELECT count(*) FROM {name}('{source}'{arguments})", repeat=1)
        fits = (timing.peak_mb or 0) < 1024
        work = f"`{name}`, 10 million people, a mixture, one core"
        report(work, str(timing), f"{timing.peak_mb:.0f} MB", "≤ 1 GB", fits)
    execute("DROP TABLE people, models")
