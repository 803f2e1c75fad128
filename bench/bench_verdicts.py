"""How often verdicts and intervals are right, by the seeded simulations that the tests also run."""

import json
import subprocess
from pathlib import Path

from harness import connect, create_table, report, report_cost, time_query

SIMULATIONS = Path(__file__).parents[1] / "test/simulations"

# The worst of many estimates is too high by chance, so that table is simulated afresh.
AT_THE_LIMIT = """SELECT share_with('{0}', sizes, rates, 40000)
                  FROM (SELECT * FROM at_the_limit ORDER BY share_with('{0}', sizes, rates, 2000) DESC LIMIT 1) worst"""

# What is measured, its query, and the share that it must reach or stay under.
SHARES = [
    ("Equal rates pass, 2 groups of 500", "SELECT share_with('pass', '{500,500}', '{0.5,0.5}', 4000)", "≥", 0.8),
    (
        "Equal rates pass, 6 groups of 500",
        "SELECT share_with('pass', array_fill(500, '{6}'), array_fill(0.5, '{6}'), 4000)",
        "≥",
        0.3,
    ),
    ("A ratio of 0.7 fails, 2 groups of 500", "SELECT share_with('fail', '{500,500}', '{0.5,0.35}', 4000)", "≥", 0.38),
    ("False fail, the worst of 40 tables at the limit", AT_THE_LIMIT.format("fail"), "≤", 0.025),
    ("False pass, the same", AT_THE_LIMIT.format("pass"), "≤", 0.025),
    (
        "Any false alarm in a year at the limit, 50 + 50 a night",
        "SELECT false_alarms('{50,50}', '{0.5,0.4}', 1000)",
        "≤",
        0.05,
    ),
    ("The same, 500 + 500", "SELECT false_alarms('{500,500}', '{0.5,0.4}', 400)", "≤", 0.05),
    ("The same, 5 + 5", "SELECT false_alarms('{5,5}', '{0.5,0.4}', 400)", "≤", 0.05),
    (
        "The same, 6 groups of 50, half of them at the limit",
        "SELECT false_alarms(array_fill(50, '{6}'), '{0.5,0.5,0.5,0.4,0.4,0.4}', 300)",
        "≤",
        0.05,
    ),
]


def simulate(query: str) -> list[tuple]:
    with connect("-c client_min_messages=warning -c search_path=simulations,public") as session:
        session.execute("SELECT setseed(0.13)")
        cursor = session.execute(query)
        return cursor.fetchall() if cursor.description else []


def load(*names: str) -> None:
    prepare = (
        "DROP SCHEMA IF EXISTS simulations CASCADE; CREATE SCHEMA simulations; SET search_path = simulations, public"
    )
    quiet = "SET client_min_messages = warning"
    files = [f"--file={SIMULATIONS / name}" for name in names]
    subprocess.run(["psql", "-Xq", "-c", quiet, "-c", prepare, *files], check=True)


def bench_power() -> None:
    load("verdicts.sql")
    for work, query, side, target in SHARES:
        share = simulate(query)[0][0]
        met = share >= target if side == "≥" else share <= target
        report(work, f"{share:.1%}", "", f"{side} {target * 100:g}%", met)
    for people, ratio, target in (50, 0.7, 45), (50, 0.6, 18), (500, 0.7, 12), (500, 0.6, 3):
        nights = simulate(f"SELECT median_nights('fail', {people}, 1, {ratio}, {2 * target}, 400)")[0][0]
        work = f"Median nights to catch {ratio}, {people} + {people}"
        report(work, f"{nights:g}", "", f"≤ {target}", nights <= target)
    nights = simulate("SELECT median_nights('pass', 50, 0.5, 1, 40, 400)")[0][0]
    report("Median nights to pass after a fix, 50 + 50", f"{nights:g}", "", "", True)


def bench_coverage() -> None:
    load("coverage.sql", "review.sql")
    simulate("CALL cover_groups(3000); CALL cover_equal_groups(3000); CALL cover_auc(3000); CALL cover_envy(2000)")
    simulate(
        "CALL cover_means(2000); CALL cover_adjusted(2000); CALL cover_calibration(2000); CALL cover_membership(2000)"
    )
    kinds = simulate("""SELECT split_part(kind, ',', 1), min(coverage), min(width) FILTER (WHERE is_large),
                               max(width) FILTER (WHERE is_large)
                        FROM coverages, LATERAL (SELECT setting ~ '^(200|400|100 \\+|100 people$)' AS is_large) l
                        GROUP BY 1 ORDER BY 1""")
    for kind, coverage, narrowest, widest in kinds:
        width = f"width {narrowest:.1f}–{widest:.1f}×" if narrowest else ""
        report(f"Coverage, {kind}", f"{coverage:.1%}", width, "≥ 94%", coverage >= 0.94)


def bench_periods() -> None:
    create_table(
        "log",
        """SELECT timestamptz '2021-01-01 00:00Z' + i * interval '365 days' / 2000001 AS at,
                  (ARRAY['White', 'Black', 'Hispanic', 'Asian', 'Native',
                      'Other'])[1 + floor(6 * random() ^ 2)] AS race,
                  CASE WHEN random() < 0.5 THEN 'female' ELSE 'male' END AS sex, random() < 0.5 AS prediction
           FROM generate_series(1, 2000000) i""",
    )
    for groups in ["race"], ["race", "sex"]:
        section = {"groups": groups, "positive": True, "min_ratio": 0.8}
        spec = json.dumps({"time": "at", "period": "1 day", "until": "2022-01-01", "group_fairness": section})
        day = "date_bin('1 day', at, '2001-01-01 00:00Z')"
        bare = time_query(f"SELECT count(*) FROM log GROUP BY {day}, {', '.join(groups)}, prediction OFFSET 2000000")
        ours = time_query(f"SELECT count(*) FROM fairness_report('log', '{spec}')")
        report_cost(
            f"A year of daily periods, 2 million rows, by {' and '.join(groups)}", ours, "GROUP BY", bare, at_most=2
        )
