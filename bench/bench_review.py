"""The analyses of a review, and the fair classifier, beside SQL, statsmodels and a short remedy in Python."""

import json
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import statsmodels.api as sm
from baselines.remedy import fair_chances
from baselines.review import PLANTED, PLANTED_COLUMNS, accuracy, borrowers, gaps, planted_sql
from bench_forests import load_frame, read_adult
from bench_groups import APPLICANTS
from harness import Timing, connect, create_table, execute, report, report_cost, report_speedup, time_call, time_query

SEEDS = 100
KNOWN = 32_561


def bench_group_figures() -> None:
    create_table("applicants", APPLICANTS)
    cases = [
        ("group_means", "'weight'", "GROUP BY", "SELECT avg(weight) FROM applicants GROUP BY race, sex"),
        (
            "group_calibration",
            "'score', 'repaid'",
            "GROUP BY",
            "SELECT avg(score), avg(repaid::int) FROM applicants GROUP BY race, sex, floor(score * 10)",
        ),
        (
            "threshold_frontier",
            "'score', 'repaid'",
            "a sort",
            "SELECT race, sex, repaid FROM applicants ORDER BY score",
        ),
    ]
    for function, arguments, name, bare in cases:
        ours = time_query(f"SELECT count(*) FROM {function}('applicants', '{{race,sex}}', {arguments})")
        report_cost(f"`{function}`, 2 million rows", ours, name, time_query(f"{bare} OFFSET 2000000"), at_most=1.5)


def bench_adjusted_gaps() -> None:
    names = [f"x{i}" for i in range(10)]
    controls = ", ".join(f"random() + random() - 0.1 * g AS {name}" for name in names)
    margin = " + ".join(f"{(-1) ** i * 0.3} * {name}" for i, name in enumerate(names))
    create_table(
        "loans",
        f"""SELECT *, random() < 1 / (1 + exp(0.4 * g - 0.5 + {margin})) AS approved
        FROM (SELECT g, {controls} FROM (SELECT (i % 4 = 0)::int AS g
                                         FROM generate_series(1, 1000000) i) groups) controls""",
    )
    table = np.array(execute(f"SELECT approved::int, 1, g, {', '.join(names)} FROM loans"), float)

    def theirs() -> list[float]:
        fit = sm.Logit(table[:, 0], table[:, 1:]).fit(disp=False, cov_type="HC0")
        effects = fit.get_margeff(dummy=True)
        return [effects.margeff[0], effects.margeff_se[0], np.exp(fit.params[1])]

    query = (
        "SELECT difference, standard_error, odds_ratio FROM adjusted_gaps('{}', '{{g}}', 'approved', '{{{}}}') OFFSET 1"
    )
    ours, baseline = time_query(query.format("loans", ",".join(names))), time_call(theirs)
    report_speedup("`adjusted_gaps`, 1 million rows, 10 controls", ours, "statsmodels", baseline, at_least=3)
    error = np.abs(np.subtract(ours.rows[0], baseline.rows)).max()
    report("`adjusted_gaps`, distance from statsmodels", f"{error:.0e}", "", "≤ 1e-6", error <= 1e-6)
    fourfold = query.format("SELECT * FROM loans, generate_series(1, 4)", ",".join(names))
    less, more = ours.peak_mb or 0, time_query(fourfold, repeat=1).peak_mb or 0
    figures = f"{more:.0f} MB", f"{less:.0f} MB on 1 million"
    report("Its memory on 4 million rows", *figures, "the same", more < 1.1 * less)


def bench_worst_subgroups() -> None:
    create_table("planted", planted_sql(1_000_000, 0.4))
    search = f"FROM worst_subgroups('planted', '{{{','.join(PLANTED_COLUMNS)}}}')"
    banded = [
        f"floor({c} * 8) AS {c}" if c[0] == "x" else "age / 8 AS age" if c == "age" else c for c in PLANTED_COLUMNS
    ]
    triples = ", ".join(f"({', '.join(triple)})" for triple in combinations(PLANTED_COLUMNS, 3))
    bare = f"""SELECT avg(prediction::int) FROM (SELECT prediction, {", ".join(banded)} FROM planted) banded
               GROUP BY GROUPING SETS ({triples}) ORDER BY 1 LIMIT 10"""
    theirs = time_query(bare, repeat=1, settings="-c work_mem=256MB")
    report_speedup(
        "`worst_subgroups`, 1 million rows, 12 columns",
        time_query(f"SELECT count(*) {search}"),
        "GROUPING SETS",
        theirs,
        20,
    )


def bench_subgroup_power() -> None:
    search = f"SELECT subject FROM worst_subgroups(%s, '{{{','.join(PLANTED_COLUMNS)}}}') WHERE significant LIMIT 1"
    with connect() as session:
        session.execute("SELECT setseed(0.4)")
        found, alarms = (
            [session.execute(search, [planted_sql(50_000, refused)]).fetchone() for _ in range(SEEDS)]
            for refused in (0.5, 0.3)
        )
    hits, false = found.count((PLANTED,)), SEEDS - alarms.count(None)
    work = "`worst_subgroups` finds a planted 2% of 50,000, refused at 50% against 30%"
    report(work, f"{hits} of {SEEDS}", "", "≥ 95", hits >= 95)
    report("It calls one significant where none is planted", f"{false} of {SEEDS}", "", "≤ 5", false <= 5)


def fit_query(features: list[str], options: dict) -> str:
    return f"fit_fair_classifier('known', '{{{','.join(features)}}}', 'y', '{{g}}', options => '{json.dumps(options)}')"


def served(fit: str) -> np.ndarray:
    return np.ravel(execute(f"SELECT (ef_probabilities(m, ef_encode(m, new)))[2] FROM {fit} m, new ORDER BY id"))


def compare_remedies(adult: pd.DataFrame, features: list[str], measure: str, limit: float) -> None:
    """The baseline is asked for the gap that ours shows on its held-out people. Figures are means over five seeds."""
    group, label = adult["g"].to_numpy(), adult["y"].to_numpy()
    figures = []
    for seed in range(5):
        fit = fit_query(features, {"measure": measure, "max_difference": limit, "seed": seed})
        ours = time_query(f"SELECT (ef_describe({fit}) #>> '{{holdout,difference}}')::float8", repeat=2)
        order = np.random.default_rng(seed).permutation(KNOWN)
        known = adult[features].iloc[order], group[order], label[order]
        theirs = time_call(partial(fair_chances, *known, adult[features][KNOWN:], measure, ours.rows[0][0]), repeat=2)
        new = group[KNOWN:], label[KNOWN:] == 1
        sides = (ours, served(fit)), (theirs, theirs.rows)
        figures.append([[time.seconds, accuracy(c, new[1]), gaps(c, *new, measure)[0]] for time, c in sides])
    own, floor = np.mean(figures, 0)
    report_cost(
        f"`fit_fair_classifier`, Adult, {measure}",
        Timing(own[0], peak_mb=ours.peak_mb),
        "Python",
        Timing(floor[0]),
        1.5,
    )
    shown = [f"{side[1]:.4f} at a gap of {side[2]:.3f}" for side in (own, floor)]
    report(f"Accuracy on new people, {measure}", shown[0], f"Python {shown[1]}", "no lower", own[1] >= floor[1])


def bench_fair_classifier() -> None:
    adult = read_adult()
    if adult is None:
        return
    adult = adult.assign(g=(adult["sex"] == "Male").astype(int), id=range(len(adult))).rename(columns={"income": "y"})
    load_frame("known", adult[:KNOWN])
    load_frame("new", adult[KNOWN:])
    features = [name for name in adult if name not in ("sex", "race", "fnlwgt", "g", "y", "id")]
    compare_remedies(adult, features, "demographic_parity", 0.03)
    compare_remedies(adult, features, "equalized_odds", 0.07)


def bench_fair_certificates() -> None:
    for measure, groups, limit in ("demographic_parity", 2, 0.1), ("equalized_odds", 3, 0.15):
        new = pd.DataFrame(borrowers(200_000, SEEDS, groups)).assign(id=range(200_000))
        load_frame("new", new)
        differences = []
        for seed in range(SEEDS):
            load_frame("known", pd.DataFrame(borrowers(6000, seed, groups)))
            chances = served(fit_query(["merit", "proxy"], {"measure": measure, "max_difference": limit}))
            differences.append(gaps(chances, new["g"].to_numpy(), new["y"].to_numpy(), measure)[0])
        held = sum(difference <= limit for difference in differences)
        work = f"A limit of {limit} holds on new people: {measure}, {groups} groups, 6,000 rows"
        report(work, f"{held} of {SEEDS}", f"mean gap {np.mean(differences):.3f}", "≥ 95", held >= 95)
