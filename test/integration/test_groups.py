"""Group fairness against Fairlearn's figures, and against brute force on seeded random tables."""

import io
import itertools
import json

import numpy as np
import pandas as pd
import psycopg2
import pytest
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score

COMPAS = "'compas', '{race,sex}', 'decile_score', 'two_year_recid', threshold => 5"
RATES = {
    "selection_rate": lambda p, y: (p, p | ~p),
    "base_rate": lambda p, y: (y, p | ~p),
    "tpr": lambda p, y: (p, y),
    "fpr": lambda p, y: (p, ~y),
    "fnr": lambda p, y: (~p, y),
    "tnr": lambda p, y: (~p, ~y),
    "precision": lambda p, y: (y, p),
    "npv": lambda p, y: (~y, ~p),
    "fdr": lambda p, y: (~y, p),
    "for": lambda p, y: (y, ~p),
    "accuracy": lambda p, y: (p == y, p | ~p),
}
MEASURES = {
    "demographic_parity": ["selection_rate"],
    "equal_opportunity": ["tpr"],
    "predictive_equality": ["fpr"],
    "equalized_odds": ["tpr", "fpr"],
    "predictive_parity": ["precision"],
    "accuracy_parity": ["accuracy"],
}


def load(db, name, frame):
    types = {"b": "boolean", "i": "integer", "f": "float8", "O": "text"}
    db.run(f"CREATE TABLE {name} ({', '.join(f'{c} {types[frame[c].dtype.kind]}' for c in frame)})")
    db.connection.cursor().copy_expert(f"COPY {name} FROM STDIN CSV HEADER", io.StringIO(frame.to_csv(index=False)))


def records(db, call):
    return [row for (row,) in db.rows(f"SELECT to_jsonb(r) FROM {call} r")]


def close(expected):
    return None if expected is None or np.isnan(expected) else pytest.approx(expected, abs=1e-9)


def test_compas_agrees_with_fairlearn(db, data):
    load(db, "compas", pd.read_csv(data / "compas.csv"))
    rows = records(db, f"group_fairness({COMPAS})")
    ours = {(r["subject"].get("race", ""), r["subject"].get("sex", ""), r["metric"]): r for r in rows}
    groups = pd.read_csv(data / "compas_by_group.csv", keep_default_na=False).to_dict("records")
    for group in groups:
        if group["grouping"] == "overall":
            continue
        for metric in "selection_rate", "tpr", "fpr", "fnr", "precision", "accuracy", "auc":
            row = ours.pop((group["race"], group["sex"], metric))
            assert row["people"] == group["count"]
            assert row["value"] == (None if metric in group["undefined"] else close(float(group[metric])))
    assert not [key for key in ours if key[2] == "tpr"]

    gaps = {("_x_".join(r["attributes"]), r["measure"]): r for r in records(db, f"fairness_gaps({COMPAS})")}
    for theirs in pd.read_csv(data / "compas_gaps.csv").query("method == 'between_groups'").to_dict("records"):
        for measure in "demographic_parity", "equal_opportunity", "equalized_odds":
            for kind in "difference", "ratio":
                assert gaps[theirs["grouping"], measure][kind] == close(theirs[f"{measure}_{kind}"])


def random_people(seed, size):
    random = np.random.default_rng(seed)
    people = pd.DataFrame(
        {
            "race": random.choice(["a", "b", "c", None], size, p=[0.5, 0.3, 0.1, 0.1]),
            "sex": random.choice(["f", "m"], size),
            "site": random.choice(["north", "south"], size),
            "score": random.integers(0, 30, size) / 4,
            "w": random.uniform(0.2, 3, size),
            "one": 1.0,
            "guess": random.choice(["x", "y", "z"], size),
            "truth": random.choice(["x", "y", "z", "unseen"], size),
        }
    )
    return people.assign(label=random.uniform(0, 8, size) < people.score, decision=people.score >= 4)


def members(people, values):
    for name, value in values.items():
        people = people[people[name].isna() if value is None else people[name] == value]
    return people


def exact_interval(rate, trials, confidence):
    """Clopper and Pearson's, which large counts only come within a twentieth of a count of."""
    hits, tail = rate * trials, (1 - confidence) / 2
    low = stats.beta.ppf(tail, hits, trials - hits + 1) if rate > 0 else 0
    return low, stats.beta.isf(tail, hits + 1, trials - hits) if rate < 1 else 1


def brute_rate(group, metric, weight):
    """The rate, and Korn and Graubard's trials for it."""
    hit, counted = RATES[metric](group.p, group.y)
    w, hit = group[weight][counted], hit[counted]
    if not len(w):
        return None, None
    rate = w[hit].sum() / w.sum()
    kish = [part.sum() ** 2 / (part**2).sum() if len(part) else 0 for part in (w, w[hit], w[~hit])]
    if min(kish) == 0:
        return rate, kish[0]
    variance = ((w * (hit - rate)) ** 2).sum() / w.sum() ** 2
    return rate, min(rate * (1 - rate) / variance, len(w) if min(kish) >= 30 else kish[0])


def newcombe(own, other, confidence):
    """The intervals of a difference and a ratio, the second by search."""
    (p, (p_low, p_high)), (q, (q_low, q_high)) = ((r, exact_interval(r, n, confidence)) for r, n in (own, other))

    def ends(ratio):
        reach = np.hypot(p - p_low, ratio * (q_high - q)), np.hypot(p_high - p, ratio * (q - q_low))
        return p - ratio * q - reach[0], p - ratio * q + reach[1]

    return ends(1), [optimize.brentq(lambda ratio, end=end: ends(ratio)[end], 0, 1e6) for end in (0, 1)]


def delong(group, weight):
    good, bad = group[group.y], group[~group.y]
    wins = (np.sign(good.score.values[:, None] - bad.score.values) + 1) / 2
    u, v = good[weight].values / good[weight].sum(), bad[weight].values / bad[weight].sum()
    area = u @ wins @ v
    return sum((w**2 @ (places - area) ** 2) / (1 - w @ w) for w, places in ((u, wins @ v), (v, u @ wins)))


@pytest.mark.parametrize(
    ("arguments", "weight"),
    [
        ("'decision', 'label'", "one"),
        ("'score', 'label', threshold => 4", "one"),
        ("'score', 'label', threshold => 4, weight => 'w'", "w"),
        ("'score', 'label', above_median => true, within => '{site}'", "one"),
        ("'guess', 'truth', weight => 'w'", "w"),
    ],
)
def test_metrics_match_brute_force(db, arguments, weight):
    people = random_people(len(arguments), 300)
    load(db, "people", people)
    rows = records(db, f"group_fairness('people', '{{race,sex}}', {arguments}, confidence => 0.9)")
    assert len({json.dumps(row["subject"]) for row in rows}) == 4 + 2 + 8
    for row in rows[:: 1 + 2 * ("guess" in arguments)]:
        stratum = members(people, row["stratum"])
        if "guess" in arguments:
            stratum = stratum.assign(p=stratum.guess == row["class"], y=stratum.truth == row["class"])
        else:
            selected = stratum.score > stratum.score.median() if "median" in arguments else stratum.decision
            stratum = stratum.assign(p=selected, y=stratum.label)
        group = members(stratum, row["subject"])
        assert row["people"] == len(group)
        assert (row["reference"] is None) == (None in row["subject"].values())
        if row["metric"] == "auc" and min(group.y.sum(), (~group.y).sum()) > 1:
            area = roc_auc_score(group.y, group.score, sample_weight=group[weight])
            reach = stats.norm.ppf(0.95) * delong(group, weight) ** 0.5
            assert row["value"] == close(area)
            assert row["ci_low"] <= area <= row["ci_high"]
            assert len(group) < 60 or 0.95 < (row["ci_high"] - row["ci_low"]) / (2 * reach) < 1.35
        if row["metric"] not in RATES:
            continue
        rate, trials = brute_rate(group, row["metric"], weight)
        assert row["value"] == close(rate)
        if rate is None:
            continue
        interval = exact_interval(rate, trials, 0.9)
        if weight != "one" and not 0 < rate < 1:
            # Other groups' weights can widen these.
            assert row["ci_high"] - row["ci_low"] >= interval[1] - interval[0] - 1e-9
            continue
        assert [row["ci_low"], row["ci_high"]] == pytest.approx(interval, abs=0.05 / trials)
        if row["reference"] in (None, row["subject"]):
            continue
        other, other_trials = brute_rate(members(stratum, row["reference"]), row["metric"], weight)
        if other is None:
            continue
        assert row["difference"] == close(rate - other)
        assert row["ratio"] == close(rate / other if other else None)
        if min(rate, other) > 0.1 and max(rate, other) < 1 and min(trials, other_trials) > 10:
            ends = [row[f"{form}_ci_{end}"] for form in ("difference", "ratio") for end in ("low", "high")]
            expected = np.ravel(newcombe((rate, trials), (other, other_trials), 0.9))
            assert ends == pytest.approx(expected, rel=0.005, abs=0.002)
        if weight == "one":
            table = [[round(r * n), round((1 - r) * n)] for r, n in ((rate, trials), (other, other_trials))]
            assert row["p_value"] == close(stats.fisher_exact(table)[1])
        elif rate != other and 0 < other < 1:
            pooled = (rate * trials + other * other_trials) / (trials + other_trials)
            z = abs(rate - other) / (pooled * (1 - pooled) * (1 / trials + 1 / other_trials)) ** 0.5
            assert row["p_value"] == close(2 * stats.norm.sf(z))


def test_gaps_match_brute_force(db):
    people = random_people(7, 3000)
    load(db, "people", people)
    people = people.assign(p=people.decision & (people.sex == "f") | (people.score > 6), y=people.label).dropna()
    source = "SELECT *, decision AND sex = ''f'' OR score > 6 AS p FROM people WHERE race IS NOT NULL"
    rows = records(db, f"fairness_gaps('{source}', '{{race,sex}}', 'p', 'label', weight => 'w')")
    assert len(rows) == 3 * len(MEASURES)
    for row in rows:
        groups = [group for _, group in people.groupby([*row["attributes"], "one"])]
        metrics = MEASURES[row["measure"]]
        pairs = [
            pair
            for metric in metrics
            for pair in itertools.permutations([brute_rate(g, metric, "w") for g in groups], 2)
        ]
        strict = 1 - 0.05 / (len(pairs) / 2)
        plain, corrected = ([newcombe(*pair, level) for pair in pairs] for level in (0.95, strict))
        assert row["difference"] == close(max(b[0] - a[0] for a, b in pairs))
        assert row["ratio"] == close(min(a[0] / b[0] for a, b in pairs))
        # The ends that can pass a limit are the worst of any pair's, and those that can fail one are corrected.
        assert row["ci_high"] == pytest.approx(max(-difference[0] for difference, _ in plain), abs=0.004)
        assert row["ratio_ci_low"] == pytest.approx(min(ratio[0] for _, ratio in plain), abs=0.004)
        assert row["ci_low"] == pytest.approx(max(0, *(-difference[1] for difference, _ in corrected)), abs=0.01)
        assert row["ratio_ci_high"] == pytest.approx(min(1, *(ratio[1] for _, ratio in corrected)), abs=0.01)


def test_parallel_plan_gives_the_same_rows(db):
    load(db, "people", random_people(3, 20000))
    call = "group_fairness('people', '{race,sex}', 'score', 'label', threshold => 4, within => '{site}')"
    db.run("ANALYZE people; SET max_parallel_workers_per_gather = 0")
    serial = records(db, call)
    db.run("""SET auto_explain.log_level = notice; SET max_parallel_workers_per_gather = 2;
              SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0""")
    assert records(db, call) == serial
    plans = [notice for notice in db.connection.notices if "on public.people" in notice and "Finalize" in notice]
    assert len(plans) == 1 and "Partial" in plans[0]


def test_timeout_stops_a_long_audit(db):
    source = "SELECT i % 5000 AS g, i % 997 AS prediction, i % 991 AS label FROM generate_series(1, 20000) i"
    db.run("SET statement_timeout = '500ms'")
    with pytest.raises(psycopg2.errors.QueryCanceled):
        db.rows("SELECT count(*) FROM group_fairness(%s, '{g}', label => 'label', multiclass => true)", source)


def test_scores_that_all_differ_are_read_without_grouping(db):
    people = random_people(5, 12000)
    people["score"] += np.random.default_rng(5).uniform(0, 1, len(people))
    people.loc[::7, "w"] = None
    load(db, "people", people)
    call = "group_fairness('people', '{race}', 'score', 'label', above_median => true, weight => 'w')"
    db.run("ANALYZE people; SET auto_explain.log_level = notice")
    results = []
    for memory, grouped in ("1GB", False), ("1800kB", True):
        db.run(f"SET envyfree.max_memory = '{memory}'")
        del db.connection.notices[:]
        results.append([row[key] for row in records(db, call) for key in ("people", "value", "ci_low", "p_value")])
        assert any("Group Key" in notice for notice in db.connection.notices) == grouped
    assert results[0] == pytest.approx(results[1], abs=1e-9)
