"""Discrimination risk and ensembles, beside plain SQL and NumPy."""

import itertools

import numpy as np
from baselines.audit import ensemble
from baselines.pruning import exhaustive_front, random_ensemble
from harness import create_table, execute, load_table, report, report_cost, report_speedup, time_call, time_query

REPEAT = 7
RACES = "asian", "black", "hispanic", "native", "other", "white"
RULE = "CASE WHEN {sex} = 'F' THEN income > 52 + debt WHEN {race} = 'black' THEN income > 55 ELSE income > 50 END"
SCORECARD = "income - debt * (CASE {sex} WHEN 'F' THEN 3 ELSE 1 END) > 30 + ascii({race}) / 10::float8"
FUNCTION = "approve(income, debt, {sex}, {race})"


def compare(work: str, ours: str, baseline_name: str, baseline: str, at_most: float, repeat: int = REPEAT) -> None:
    report_cost(work, time_query(ours, repeat), baseline_name, time_query(baseline, repeat), at_most)


def bench_discrimination_risk() -> None:
    create_table(
        "decisions",
        "SELECT id, (random() * 2)::int AS a, (random() * 2)::int AS b FROM generate_series(1, 2000000) id",
    )
    ours, plain = "discrimination_risk(a, b)", "avg((a <> b)::int)"
    compare(
        "`discrimination_risk`, 2 million rows",
        f"SELECT {ours} FROM decisions",
        "`avg`",
        f"SELECT {plain} FROM decisions",
        1.15,
    )
    moving = "SELECT max(risk) FROM (SELECT {} OVER (ROWS 10000 PRECEDING) AS risk FROM decisions) frames"
    compare("The same over a moving frame", moving.format(ours), "`avg`", moving.format(plain), 1.15, 3)
    execute("DROP TABLE decisions")


def all_combinations(model: str) -> str:
    """It is given the values, which the planner folds into the model, and only counts the approvals."""
    answers = (model.format(sex=repr(sex), race=repr(race)) for sex, race in itertools.product("FM", RACES))
    return f"SELECT sum({' + '.join(f'({answer})::int' for answer in answers)}) FROM applicants"


def bench_discrimination_audit() -> None:
    create_table(
        "applicants",
        f"""SELECT id, random() * 100 AS income, random() * 10 AS debt,
                   (ARRAY['F', 'M'])[1 + (random() < 0.5)::int] AS sex,
                   (ARRAY{list(RACES)})[1 + floor(random() * 6)::int] AS race
            FROM generate_series(1, 1000000) id""",
    )
    execute(
        f"""CREATE OR REPLACE FUNCTION approve(income float8, debt float8, sex text, race text) RETURNS boolean
            LANGUAGE plpgsql AS $$BEGIN RETURN {RULE.format(sex="sex", race="race")}; END$$"""
    )
    audit = "SELECT * FROM discrimination_audit('{}', $${}$$, '{{sex,race}}')"
    models = ("a CASE rule", RULE, REPEAT), ("a scorecard", SCORECARD, REPEAT), ("a PL/pgSQL function", FUNCTION, 2)
    for name, model, repeat in models:
        ours = audit.format("applicants", model.format(sex="sex", race="race"))
        compare(
            f"`discrimination_audit` of {name}",
            ours,
            "one query",
            all_combinations(model),
            1.5,
            repeat,
        )

    create_table("few_applicants", "TABLE applicants LIMIT 100000")
    few, many = (
        time_query(audit.format(table, RULE.format(sex="sex", race="race")), 1).peak_mb or 0
        for table in ("few_applicants", "applicants")
    )
    report("Its memory", f"{many:.1f} MB", f"{few:.1f} MB on a tenth of the rows", "the same", many < few + 2)
    execute("DROP TABLE applicants, few_applicants; DROP FUNCTION approve")


def bench_ensembles() -> None:
    before, after, truth = random_ensemble(np.random.default_rng(0), 200_000, 100, 2)
    load_table("votes", predictions=before, perturbed=after, label=truth)

    ours = time_query("SELECT (ensemble_risk(predictions, perturbed)).c_tandem_bound FROM votes", REPEAT)
    numpy = time_call(lambda: ensemble(before, after, np.ones(100)))
    assert abs(ours.rows[0][0] - numpy.rows["c_tandem_bound"]) < 1e-9
    report_speedup("`ensemble_risk`, 200,000 rows, 100 members", ours, "NumPy", numpy, 4)

    plain = "count(*) FILTER (WHERE predictions <> perturbed)"
    compare(
        "`tandem_risk`, the same",
        "SELECT (tandem_risk(predictions, perturbed))[1][2] FROM votes",
        "a scan",
        f"SELECT {plain} FROM votes",
        2,
    )

    pruning = time_query("SELECT * FROM prune_ensemble('votes')", 1)
    report("`prune_ensemble`, the same", str(pruning), "", "< 5 s", pruning.seconds < 5, pruning.peak_mb)

    twelve = "SELECT predictions[:12], perturbed[:12], label FROM votes"
    pruning = time_query(f"SELECT error, risk FROM prune_ensemble('{twelve}', holdout => 0)", 1)
    exhaustive = time_call(lambda: exhaustive_front(before[:, :12], after[:, :12], truth), 1)
    assert pruning.rows == exhaustive.rows
    report_speedup("`prune_ensemble`, 12 of those members", pruning, "NumPy", exhaustive)
