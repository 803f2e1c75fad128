"""fit_fair_classifier keeps its limit on new people, at little cost."""

import json

import numpy as np
import psycopg2
import pytest
from baselines.review import accuracy, borrowers, gaps
from conftest import many_fits
from pytest import approx


def fit(db, features="merit,proxy", source="people", groups="g", more="", **options):
    call = f"fit_fair_classifier(%s, %s, 'y', %s, options => %s{more})"
    arguments = source, f"{{{features}}}", f"{{{groups}}}", json.dumps(options)
    db.run(f"DROP TABLE IF EXISTS models; CREATE TABLE models AS SELECT {call} AS model", *arguments)
    return db.value("SELECT ef_describe(model) FROM models")


def chances(db, source="new"):
    return np.array(
        db.value(
            f"SELECT array_agg((ef_probabilities(model, ef_encode(model, t)))[2]) FROM ({f'TABLE {source}'}) t, models"
        )
    )


def load(db, rows=6000, seed=1, groups=2):
    new = borrowers(20000, 1000, groups)
    db.load("people", **borrowers(rows, seed, groups))
    db.load("new", **new)
    return new["g"], new["y"]


@pytest.mark.parametrize(
    "measure, groups, options",
    [
        ("demographic_parity", 2, {"max_difference": 0.1}),
        ("demographic_parity", 2, {"min_ratio": 0.8, "deterministic": True}),
        ("demographic_parity", 4, {"max_difference": 0.2, "min_ratio": 0.6}),
        ("equal_opportunity", 2, {"max_difference": 0.1}),
        ("equalized_odds", 3, {"max_difference": 0.16, "deterministic": True}),
    ],
)
def test_the_limit_holds_on_new_people(db, measure, groups, options):
    group, label = load(db, groups=groups)
    described = fit(db, measure=measure, **options)
    served = chances(db)
    difference, ratio = gaps(served, group, label, measure)
    held, free = described["holdout"], described["unconstrained"]
    assert max(difference, held["ci_high"]) <= options.get("max_difference", 1)
    assert min(ratio, held["ratio_ci_low"]) >= options.get("min_ratio", 0)
    assert free["ci_high"] > held["ci_high"] and described["accuracy_lost"] == approx(
        free["accuracy"] - held["accuracy"]
    )
    assert accuracy(served, label) == approx(held["accuracy"], abs=0.03) and described["accuracy_lost"] < 0.1
    assert not options.get("deterministic") or set(served) == {0, 1}


@many_fits
def test_certificates_hold_and_use_their_limit(db):
    group, label = load(db)
    differences = []
    for seed in range(20):
        db.load("people", **borrowers(3000, seed))
        fit(db, max_difference=0.15)
        differences.append(gaps(chances(db), group, label, "demographic_parity")[0])
    assert sum(difference > 0.15 for difference in differences) <= 2 and np.mean(differences) > 0.06


def test_a_score_is_post_processed_nearly_as_well_as_can_be(db):
    group, label = load(db, 20000)
    for table in "people", "new":
        db.run(f"ALTER TABLE {table} ADD decile int; UPDATE {table} SET decile = round(3 * merit)")
    decile = np.array(db.value("SELECT array_agg(decile) FROM new"))
    fit(db, "decile,g", max_difference=0.05)
    served = chances(db)
    difference = gaps(served, group, label, "demographic_parity")[0]
    cutoffs = [decile >= np.where(group, high, low) for low in range(-4, 5) for high in range(-4, 5)]
    best = max(
        accuracy(c, label) for c in cutoffs if gaps(c, group, label, "demographic_parity")[0] <= difference + 0.02
    )
    assert difference <= 0.05 and accuracy(served, label) > best - 0.01


def test_it_is_stored_and_never_reads_the_group(db):
    load(db)
    fit(db, max_difference=0.1)
    before = chances(db)
    db.run("ALTER TABLE new DROP g; UPDATE models SET model = model::text::ef_mixture")
    assert (chances(db) == before).all()
    assert db.value("SELECT ef_outcomes(model) FROM models") == ["false", "true"]


def test_costs_and_the_favorable_outcome(db):
    group, label = load(db)
    rates = [
        fit(db, max_difference=0.1, false_negative_cost=cost)["holdout"]["selection_rate"] for cost in (0.25, 1, 4)
    ]
    assert rates[0] + 0.1 < rates[1] < rates[2] - 0.1
    fit(db, min_ratio=0.8, favorable=False, false_negative_cost=4)
    assert gaps(1 - chances(db), group, label, "demographic_parity")[1] >= 0.8


def test_a_persons_rows_certify_no_more_than_one(db):
    load(db, 2000)
    source = "SELECT * FROM (SELECT *, row_number() OVER () AS id FROM people) p, generate_series(1, 5)"
    helds = (
        fit(db, max_difference=0.2)["holdout"],
        fit(db, source=source, more=", person => 'id'", max_difference=0.2)["holdout"],
    )
    once, repeated = (held["ci_high"] - held["difference"] for held in helds)
    assert repeated == approx(once, rel=0.15)


def test_too_few_people_and_small_groups_are_told(db):
    load(db, 400)
    described = fit(db, source="TABLE people UNION ALL SELECT 7, 0, 0, true", max_difference=0.01)
    assert (
        described["constant_weight"] > 0.8
        and described["holdout"]["ci_high"] <= 0.01
        and described["groups_left_out"] == ["7"]
    )
    assert 'min_size: "7"' in db.connection.notices[-2] and "smallest group" in db.connection.notices[-1]
    fit(db, max_difference=0, deterministic=True)
    assert len(set(chances(db))) == 1


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"features": "merit,y"}, "also among features"),
        ({"positive": "yes please"}, "no class"),
        ({"measure": "predictive_parity"}, "cannot be fitted"),
        ({"groups": "merit"}, "more than 250"),
        ({"source": "SELECT * FROM people WHERE g = 0"}, "fewer than two groups"),
    ],
)
def test_errors_name_the_cause(db, arguments, message):
    load(db, 400)
    with pytest.raises(psycopg2.Error, match=message):
        fit(db, **arguments)
