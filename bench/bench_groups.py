"""Group fairness beside a bare GROUP BY of the same columns."""

from harness import create_table, report_cost, time_query

APPLICANTS = """
    SELECT (ARRAY['White', 'Black', 'Hispanic', 'Asian', 'Native', 'Other'])[1 + floor(6 * random() ^ 2)] AS race,
           CASE WHEN random() < 0.5 THEN 'female' ELSE 'male' END AS sex, (random() * 20)::int AS branch,
           score > 0.5 AS approved, random() < score AS repaid, score, ceil(score * 10)::int AS decile,
           0.5 + random() AS weight
    FROM (SELECT random() AS score FROM generate_series(1, 2000000)) scores
"""

# What is audited, the audit's arguments, and the bare query's keys and aggregates.
CASES = [
    ("decisions", "'approved', 'repaid'", "approved, repaid", "count(*)"),
    ("21 strata", "'approved', 'repaid', within => '{branch}'", "branch, approved, repaid", "count(*)"),
    ("weights", "'approved', 'repaid', weight => 'weight'", "approved, repaid", "count(*), sum(weight)"),
    ("deciles and AUC", "'decile', 'repaid', threshold => 5", "decile, repaid", "count(*)"),
    ("a threshold", "'score', threshold => 0.5", "score >= 0.5", "count(*)"),
    ("distinct scores and AUC", "'score', 'repaid', threshold => 0.5", "score, repaid", "count(*)"),
]


def bench_group_fairness() -> None:
    create_table("applicants", APPLICANTS)
    for work, arguments, keys, aggregates in CASES:
        # The offset keeps the bare query's rows from being sent.
        bare = time_query(f"SELECT {aggregates} FROM applicants GROUP BY race, sex, {keys} OFFSET 2000000")
        for function in ("group_fairness", "fairness_gaps") if work == "decisions" else ("group_fairness",):
            ours = time_query(f"SELECT count(*) FROM {function}('applicants', '{{race,sex}}', {arguments})")
            name = f"`{function}`, 2 million rows" if work == "decisions" else f"With {work}"
            report_cost(name, ours, "GROUP BY", bare, at_most=1.3)
