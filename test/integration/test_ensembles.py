"""ensemble_risk, tandem_risk and prune_ensemble against NumPy."""

import json
import math
import os
import re
import subprocess

import numpy as np
import psycopg2
import pytest
from baselines.audit import ensemble
from baselines.pruning import exhaustive_front, random_ensemble
from conftest import ROOT

BOUNDS = "first_order_bound", "second_order_bound", "c_tandem_bound"
PARALLEL = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
              SET max_parallel_workers_per_gather = 2"""


@pytest.fixture(params=["portable", "avx2", "avx512"])
def kernel(request, db):
    try:
        db.run(f"SET envyfree.kernel = {request.param}")
    except psycopg2.errors.InvalidParameterValue:
        pytest.skip(f"this processor has no {request.param}")


def load(db, before, after, truth):
    rows = zip(before.tolist(), after.tolist(), truth.tolist(), strict=True)
    db.run(
        """DROP TABLE IF EXISTS votes; CREATE TABLE votes AS
           SELECT * FROM json_to_recordset(%s) AS (predictions int[], perturbed int[], label int)""",
        json.dumps([dict(predictions=a, perturbed=b, label=y) for a, b, y in rows]),
    )


def assert_agrees(ours, before, after, weights):
    for name, expected in ensemble(before, after, weights).items():
        assert ours[name] == (None if expected is None else pytest.approx(expected, abs=1e-9)), name


def test_the_corrected_bounds_always_hold(db):
    rng = np.random.default_rng(5)
    ensembles = []
    for _ in range(4000):
        shape, classes = (rng.integers(1, 12), rng.integers(1, 10)), rng.choice([2, 2, 3, 5, 40])
        before = np.where(rng.random(shape) < rng.random(), 0, rng.integers(classes, size=shape))
        after = np.where(rng.random(shape) < rng.random() ** 2, rng.integers(classes, size=shape), before)
        # Equal and small whole weights make ties.
        weights = [np.ones(shape[1]), rng.integers(4, size=shape[1]) / 10, rng.random(shape[1])][rng.integers(3)]
        weights[0] += 0.1 * (weights.sum() == 0)
        ensembles.append((before, after, weights))
    rows = [
        dict(number=number, a=a, b=b, w=weights.tolist())
        for number, (before, after, weights) in enumerate(ensembles)
        for a, b in zip(before.tolist(), after.tolist(), strict=True)
    ]
    results = db.rows(
        """SELECT to_json(ensemble_risk(a, b, w))
           FROM json_to_recordset(%s) AS (number int, a int[], b int[], w float8[]) GROUP BY number ORDER BY number""",
        json.dumps(rows),
    )

    for (ours,), case in zip(results, ensembles, strict=True):
        assert all(ours[bound] is None or ours["risk"] <= ours[bound] for bound in BOUNDS), case
        assert_agrees(ours, *case)
        classic = [ours["classic_" + bound.removesuffix("_bound")] for bound in BOUNDS]
        assert ours["classic_bounds_hold"] == all(b is None or ours["risk"] <= b + 1e-12 for b in classic)
    assert sum(not ours["classic_bounds_hold"] for (ours,) in results) > 200


@pytest.mark.parametrize("members, classes", [(1, 2), (37, 2), (100, 7), (130, 90), (1000, 3)])
def test_wide_ensembles(db, kernel, members, classes):
    rng = np.random.default_rng(members)
    before, after, truth = random_ensemble(rng, 300, members, classes)
    weights = rng.random(members)
    load(db, before, after, truth)
    changed = (before != after).astype(float)
    tandem = changed.T @ changed / 300

    ours = db.value("SELECT to_json(ensemble_risk(predictions, perturbed, %s, 0.9)) FROM votes", weights.tolist())
    assert_agrees(ours, before, after, weights)
    shares = weights / weights.sum()
    votes = np.sort(np.stack([(before == y) @ shares for y in range(classes)], 1))
    assert ours["mean_member_risk"] == pytest.approx(tandem.diagonal() @ shares)
    assert ours["mean_tandem_risk"] == pytest.approx(shares @ tandem @ shares)
    assert ours["mean_margin"] == pytest.approx((votes[:, -1] - votes[:, -2]).mean())
    assert ours["pac_bound"] == pytest.approx(ours["risk"] + math.sqrt(math.log(members / 0.1) / 600))
    corner = db.value("SELECT (tandem_risk(predictions, perturbed))[:130] FROM votes")
    assert corner == tandem[:130].tolist()


@pytest.mark.parametrize("members", [9, 300])
def test_parallel_plans_agree(db, members):
    load(db, *random_ensemble(np.random.default_rng(1), 1000, members, 3))
    db.run("INSERT INTO votes SELECT v.* FROM votes v, generate_series(1, 9); INSERT INTO votes DEFAULT VALUES")
    query = f"""SELECT to_json(ensemble_risk(predictions, perturbed, array_fill(2, ARRAY[{members}]), 0.9)),
                       md5(tandem_risk(predictions, perturbed)::text),
                       discrimination_stats(predictions[1], perturbed[1], 0.9) FROM votes"""
    db.run("SET max_parallel_workers_per_gather = 0")
    ((serial, *exact),) = db.rows(query)
    db.run(PARALLEL)
    assert "Partial Aggregate" in str(db.rows(f"EXPLAIN {query}"))
    assert db.rows(query) == [(pytest.approx(serial, abs=1e-12), *exact)]


@pytest.mark.parametrize("members, classes", [(12, 2), (8, 3), (7, 11), (1, 2)])
def test_pruning_finds_the_exhaustive_front(db, kernel, members, classes):
    votes = random_ensemble(np.random.default_rng(members), 700, members, classes)
    load(db, *votes)
    assert db.rows("SELECT error, risk FROM prune_ensemble('votes', holdout => 0)") == exhaustive_front(*votes)


@pytest.mark.parametrize("classes, limit", [(2, None), (5, 9), (60, 2)])
def test_pruned_weights_give_the_reported_rates(db, classes, limit):
    load(db, *random_ensemble(np.random.default_rng(classes), 600, 30, classes))
    rates = """SELECT avg((weighted_vote(predictions, w) <> label)::int::float8) AS error,
                      (ensemble_risk(predictions, perturbed, w)).risk FROM votes, (SELECT {} AS w) w"""
    front = db.rows(
        f"""SELECT p.error, p.risk, again.*, members, cardinality(array_remove(weights, 0))
            FROM prune_ensemble('votes', %s, holdout => 0) p, LATERAL ({rates.format("weights")}) again""",
        limit,
    )
    assert all(row[:2] == row[2:4] and row[4] == row[5] <= (limit or 30) for row in front)
    assert all(a[0] < b[0] and a[1] > b[1] for a, b in zip(front, front[1:], strict=False))
    ((error, risk),) = db.rows(rates.format("array_fill(1, ARRAY[30])"))
    assert limit or any(row[0] <= error and row[1] <= risk for row in front)


def test_swaps_find_the_front_among_many_members(db):
    """Copies of a member that is always wrong and always changes put the size beyond exhaustive search."""
    before, after, truth = random_ensemble(np.random.default_rng(3), 2000, 10, 2)
    useless = np.full((2000, 20), 2)
    load(db, np.c_[useless, before], np.c_[useless + 1, after], truth)
    found = db.rows("SELECT error, risk FROM prune_ensemble('votes', holdout => 0)")
    for error, risk in exhaustive_front(before, after, truth):
        assert any(ours[0] <= error and ours[1] <= risk for ours in found)


def test_held_out_rows_are_not_searched(db):
    rng = np.random.default_rng(4)
    noise = rng.integers(2, size=(800, 30))
    load(db, noise, noise, rng.integers(2, size=800))
    ((error, held_out),) = db.rows("SELECT error, holdout_error FROM prune_ensemble('votes')")
    assert error < 0.42 < held_out


def test_copies_of_a_row_fall_on_both_sides(db):
    source = "SELECT ARRAY[0] AS predictions, ARRAY[0] AS perturbed, i % 2 AS label FROM generate_series(1, 8000) i"
    rates = db.rows("SELECT error, holdout_error FROM prune_ensemble(%s)", source)
    assert rates == [pytest.approx((0.5, 0.5), abs=0.04)]


def test_pruning_stops_on_timeout(db):
    load(db, *random_ensemble(np.random.default_rng(6), 500, 400, 50))
    db.run("SET statement_timeout = 150")
    with pytest.raises(psycopg2.errors.QueryCanceled):
        db.run("SELECT * FROM prune_ensemble('votes')")


def test_the_adult_example(db, data):
    environment = os.environ | {"PGDATABASE": db.parameters["dbname"]}
    example = [ROOT / "examples/adult/run", data / "adult.data"]
    output = subprocess.run(example, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout
    full, pruned = (float(re.search(rf"^ {name} .*\| *(\S+)", output, re.M)[1]) for name in ("all", "pruned"))
    assert pruned < full

    before, after = (np.array(db.value(f"SELECT array_agg({c}) FROM votes")) for c in ("predictions", "perturbed"))
    ours = db.value("SELECT to_json(ensemble_risk(predictions, perturbed)) FROM votes")
    assert_agrees(ours, before, after, np.ones(before.shape[1]))
