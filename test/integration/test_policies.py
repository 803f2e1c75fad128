"""Policies from plain tables: two stages, business rules, repeated people and draws, judged by NumPy and SciPy."""

import json
import math

import catalog
import numpy as np
import pytest
from baselines.audit import envy
from baselines.mixture import probabilities
from baselines.workloads import ads, curved
from conftest import many_fits
from psycopg2 import errors
from scipy.optimize import linprog
from training import fit, load, split

ELIGIBLE = "ARRAY[features[1] > -0.5, features[2] > 0, true, true]"


def eligible_of(x):
    return np.c_[x[:, 0] > -0.5, x[:, 1] > 0, np.ones((len(x), 2), bool)]


def barred_at_worst(utility, eligible):
    return np.where(eligible, utility, np.where(eligible, utility, np.inf).min(1, keepdims=True))


def plain(db, x, utility, loss, more=f"{ELIGIBLE} AS eligible"):
    """Makes the view `plain`, and returns the arguments `source` and `features`."""
    load(db, x, utility, loss)
    names = [f"x{i}" for i in range(x.shape[1])]
    columns = ", ".join(f"nullif(features[{i}], 'NaN') AS {name}" for i, name in enumerate(names, 1))
    db.run(f"CREATE VIEW plain AS SELECT *, {columns}, {more} FROM people")
    return f"'plain', '{{{','.join(names)}}}'"


def train(db, arguments, **options):
    db.run("DROP TABLE IF EXISTS policy")
    db.run(f"CREATE TABLE policy AS SELECT fit_ef_policy({arguments}, options => %s) AS model", json.dumps(options))
    return db.value("SELECT model::jsonb FROM policy")


def served(db, *more):
    call = f"ef_probabilities({', '.join(['model', 'ef_encode(model, p)', *more])})"
    return np.array(db.rows(f"SELECT {call} FROM plain p, policy ORDER BY id"))[:, 0]


def notices(db):
    return "".join(db.connection.notices)


def test_version_2_is_scored_as_documented_and_survives_each_form(db):
    x = np.random.default_rng(0).choice([-1, 0.1, 0.3, 2, np.nan], (200, 2))
    query = "SELECT ef_probabilities(%s::ef_mixture, ARRAY[a, b]) FROM unnest(%s::float8[], %s::float8[]) t(a, b)"
    rows = db.rows(query, json.dumps(catalog.POLICY), *np.where(np.isnan(x), None, x).T.tolist())
    assert np.array(rows)[:, 0] == pytest.approx(probabilities(catalog.POLICY, x))
    same = "SELECT m = m::text::ef_mixture AND m = m::jsonb::ef_mixture FROM CAST(%s AS ef_mixture) m"
    assert db.value(same, json.dumps(catalog.POLICY | {"eligible": "required"}))


@pytest.mark.parametrize(
    "change",
    [
        {"fills": [0]},
        {"indicators": [[2, 0], [0, 0]]},
        {"indicators": None},
        {"link": "exp"},
        {"version": 1},
        {"version": 3},
    ],
)
def test_a_broken_version_2_is_refused(db, change):
    with pytest.raises((errors.DataError, errors.FeatureNotSupported)):
        db.run("SELECT %s::ef_mixture", json.dumps(catalog.POLICY | change))


@many_fits
def test_trees_are_used_where_tastes_are_curved_and_not_where_they_are_straight(db):
    seen, (x, _, loss) = split(curved(3000, 1, outcomes=3, features=4), 2000)
    seen[0][::7, 0] = np.nan
    arguments = plain(db, *seen)
    staged = train(db, arguments, **{"lambda": 1})
    assert served(db) == pytest.approx(probabilities(staged, seen[0]))
    gains = [
        loss.mean(0).min() - (loss * probabilities(m, x)).sum(1).mean()
        for m in (staged, train(db, arguments, first_stage=False))
    ]
    assert staged["training"]["first_stage"] and gains[0] > 2 * gains[1] and gains[0] > 0.1
    load_straight = ads(2000, 1, outcomes=3, features=4)
    db.run("DROP VIEW plain")
    load(db, *load_straight)
    assert "trees" not in fit(db)


def test_categories_and_gaps_are_learnt(db):
    db.run("""CREATE TABLE plain AS
              SELECT id, (ARRAY['Red', 'red ', 'blue', NULL])[1 + id % 4] AS colour, utility, utility AS loss
              FROM generate_series(1, 600) id,
                   LATERAL (SELECT array_agg((y <> greatest(1, id % 4))::int ORDER BY y)
                       FROM generate_series(1, 3) y) u(utility)""")
    train(db, "'plain', '{colour}', person => 'id'", **{"lambda": 0})
    assert (served(db) == np.eye(3)[np.maximum(1, np.arange(1, 601) % 4) - 1]).all()


@many_fits
@pytest.mark.parametrize("spend, price", [(5, 10), (1e6, 10), (1, 30), (1, 1000)])
def test_a_menu_without_envy_is_found_whatever_the_outliers_and_the_price(db, spend, price):
    utility = np.random.default_rng(0).random((1500, 3))
    loss = -utility * [1, 2, 3]
    load(db, utility, utility, np.r_[spend * loss[:1], loss[1:]])
    lotteries = probabilities(fit(db, **{"lambda": price}), utility)
    assert (loss * lotteries).sum(1).mean() < 1.08 * loss.mean(0).min()
    assert envy(utility, lotteries)["mean_envy"] < 0.002


def test_a_constant_says_what_a_lower_lambda_would_gain(db):
    x = np.random.default_rng(0).random((1000, 1))
    load(db, x, np.tile([1, 0], (1000, 1)), np.c_[x, 1 - x])
    db.run("INSERT INTO people (features) VALUES ('{1}')")
    assert fit(db)["training"]["constant_weight"] == 1
    assert "would lower the mean loss by about 0.2" in notices(db) and "skipped 1 row" in notices(db)
    assert fit(db, method="convex", constant=False)["training"]["constant_weight"] == 0


@pytest.mark.parametrize("options", [{}, {"deterministic": True}, {"max_envy_rate": 0.1, "tolerance": 0.1}])
def test_eligibility_and_budgets_hold(db, options):
    seen, (x, utility, loss) = split(ads(6000, 4, outcomes=4, features=4), 3000)
    arguments = plain(db, *seen) + ", eligible => 'eligible'"
    db.run("UPDATE people SET utility[2] = NULL, loss[2] = NULL WHERE features[2] <= 0")
    model = train(db, arguments, max_share=[0.1, None, 0.45, 0.45], min_share={"2": 0.2}, **options)
    lotteries = served(db, "eligible")
    assert lotteries == pytest.approx(probabilities(model, seen[0], eligible_of(seen[0])))
    assert not lotteries[~eligible_of(seen[0])].any()
    assert (lotteries.mean(0) < [0.11, 1, 0.465, 0.465]).all() and lotteries.mean(0)[1] > 0.185
    assert db.value("SELECT bool_and(eligible[ef_predict(model, features, id, eligible)]) FROM plain, policy")
    new = probabilities(model, x, eligible_of(x))
    assert (loss * new).sum(1).mean() < model["training"]["holdout"]["constant_loss"] - 0.02
    assert (new.max(1) == 1).all() == ("deterministic" in options)
    assert envy(barred_at_worst(utility, eligible_of(x)), new, 0.1)["envy_rate"] <= options.get("max_envy_rate", 1)
    with pytest.raises(errors.InvalidParameterValue, match="cannot score without it"):
        served(db)
    assert db.value("SELECT ef_predict(model, '{0,0,0,0}', 1, '{f,f,f,f}') FROM policy") is None


def test_bounds_that_cannot_be_met_say_how_near_they_came(db):
    x, utility, loss = ads(40, 0, outcomes=4, features=4)
    arguments = plain(db, x, utility, loss) + ", eligible => 'eligible'"
    nearest = f"outcome 2 has {eligible_of(x)[:, 1].mean():.4g} against its min_share of 0.9"
    with pytest.raises(errors.InvalidParameterValue, match=nearest):
        train(db, arguments, min_share={"2": 0.9})
    with pytest.raises(errors.InvalidParameterValue, match=nearest):
        db.run(
            """SELECT * FROM ef_assign('plain', 1, eligible => 'eligible', options => '{"min_share": {"2": 0.9}}')"""
        )
    with pytest.raises(errors.InvalidParameterValue, match="has 0.25 against its max_share of 0.2"):
        fit(db, max_share=0.2)


def test_assign_reaches_the_optimum_under_rules(db):
    n, k = 14, 4
    x, utility, loss = ads(n, 3, outcomes=k, features=4)
    plain(db, x, utility, loss)
    eligible, unit = eligible_of(x), np.eye(n)
    valued = barred_at_worst(utility, eligible)
    pairs = [np.outer(unit[j] - unit[i], valued[i]).ravel() for i in range(n) for j in range(n)]
    shares = np.tile(np.eye(k), n) / n
    bounds = [(0, int(allowed)) for allowed in eligible.ravel()]
    limits = np.r_[np.zeros(n * n), np.full(k, 0.35), np.full(k, -0.1)]
    best = linprog(loss.ravel(), np.r_[pairs, shares, -shares], limits, unit.repeat(k, 1), np.ones(n), bounds).fun
    query = "SELECT allocation, loss FROM ef_assign('plain', eligible => 'eligible', {}) ORDER BY id::int"
    lotteries, losses = zip(
        *db.rows(query.format("""options => '{"max_share": 0.35, "min_share": 0.1}'""")), strict=True
    )
    assert sum(losses) == pytest.approx(best) and not np.array(lotteries)[~eligible].any()
    outcomes = np.array([row[0] for row in db.rows(query.format("deterministic => true"))])
    assert not outcomes[~eligible].any() and envy(valued, outcomes)["envy_rate"] == 0


def test_the_audits_take_eligibility(db):
    x, utility, loss = ads(60, 0, outcomes=4, features=4)
    plain(
        db,
        x,
        utility,
        loss,
        f"{ELIGIBLE}::int[] AS eligible, 3 + id % 2 - 2 * (features[2] > 1)::int * (id % 2) AS allocation, 1 AS g",
    )
    outcomes = np.array(db.rows("SELECT allocation - 1 FROM plain ORDER BY id"))[:, 0]
    rate = envy(barred_at_worst(utility, eligible_of(x)), np.eye(4)[outcomes])["envy_rate"]
    assert rate < envy(utility, np.eye(4)[outcomes])["envy_rate"]
    for query in (
        "SELECT count(*) / 3540.0 FROM envy_pairs('plain', eligible => 'eligible')",
        "SELECT sum(envies) / 3540 FROM envy_individuals('plain', eligible => 'eligible')",
        "SELECT envy_rate FROM group_envy('plain', '{g}', eligible => 'eligible')",
        "SELECT (envy_summary(eligible_utility(utility, eligible::boolean[]), allocation)).envy_rate FROM plain",
        """SELECT value FROM fairness_report('plain', '{"envy": {"eligible": "eligible"}}')""",
    ):
        assert float(db.value(query)) == pytest.approx(rate)


@many_fits
def test_copies_and_a_persons_rows_count_as_one(db):
    x, utility, loss = ads(100, 0, outcomes=4, features=4)
    arguments = plain(db, *(np.tile(table, (30, 1)) for table in (x, utility, loss)), "id % 100 AS customer")
    limit = {"max_envy_rate": 0.05, "tolerance": 0.1}
    with pytest.raises(errors.InvalidParameterValue, match="(?s)but there are 100.*copies_are_people"):
        fit(db, **limit)
    assert fit(db, copies_are_people=True)["training"]["holdout"]["people"] == 300
    db.run("UPDATE people SET features[1] = features[1] + id * 1e-9")
    with pytest.raises(errors.InvalidParameterValue, match="but there are 100"):
        train(db, arguments + ", person => 'customer'", **limit)
    assert train(db, arguments + ", person => 'customer'", holdout=0.3)["training"]["holdout"]["people"] == 30


def test_people_with_many_rows_are_no_likelier_to_be_sampled(db):
    db.run("""CREATE TABLE visits AS
              SELECT id, visit, '{0,0}'::float8[] AS utility, ARRAY[(id % 4 = 0)::int, 2] AS loss
              FROM generate_series(1, 4000) id, generate_series(1, CASE id % 4 WHEN 0 THEN 30 ELSE 1 END) visit""")
    model = train(db, "'visits', '{visit}', person => 'id'", max_rows=5000, holdout=0.5)["training"]
    assert model["sampled"] and model["holdout"]["loss"] == pytest.approx(0.25, abs=0.08)


def test_the_described_options_train_the_same_model(db):
    arguments = plain(db, *ads(300, 0, outcomes=4, features=4), "id % 3 AS code").replace("x0", "code")
    model = train(db, arguments, outcomes=list("abcd"), categorical=["code"], max_share={"b": 0.2})
    assert train(db, arguments, **model["training"]["options"]) == model


def test_a_budget_on_a_barred_outcome_leaves_a_constant_without_envy(db):
    x, utility, loss = ads(1000, 0, outcomes=4, features=4)
    arguments = plain(db, x[:, :2], utility, loss - [30, 0, 0, 0]) + ", eligible => 'eligible'"
    held = train(db, arguments, max_share={"1": 0.2}, max_envy_rate=0.021, tolerance=0.05)["training"]["holdout"]
    assert held["envy_rate"] < 0.002 and held["ci_high"] <= 0.021


def test_weights_count_in_training_and_held_out(db):
    x = np.random.default_rng(0).random((2000, 1))
    loss = np.eye(2)[(np.arange(2000) % 4 == 3).astype(int)]
    arguments = plain(db, x, 0 * loss, loss, "CASE id % 4 WHEN 0 THEN 9 ELSE 1 END AS w")
    assert train(db, arguments)["training"]["constant_outcome"] == 2
    weighted = train(db, arguments + ", weight => 'w'", holdout=0.5)["training"]
    assert weighted["constant_outcome"] == 1 and weighted["holdout"]["loss"] == pytest.approx(0.25, abs=0.07)


@many_fits
def test_certificates_hold_and_use_their_limit(db):
    rates = []
    for seed in range(6):
        seen, (x, utility, _) = split(ads(7000, seed, outcomes=4, features=3), 4000)
        seen[0][::3, 1] = x[::3, 1] = np.nan
        load(db, *seen)
        model = fit(db, max_envy_rate=0.08, tolerance=0.05)
        assert model["training"]["rows_used"] == 4000 and model["training"]["holdout"]["ci_high"] <= 0.08
        rates.append(envy(utility, probabilities(model, x), 0.05)["envy_rate"])
    assert max(rates) <= 0.08 and np.mean(rates) > 0.5 * 0.08


def test_the_frontier_runs_from_cheapest_to_fairest(db):
    seen, (x, utility, loss) = split(ads(5000, 2, outcomes=4, features=4), 3000)
    query = f"SELECT loss, gain_over_constant, mean_envy, model::jsonb FROM ef_frontier({plain(db, *seen)})"
    losses, gains, envies, models = zip(*db.rows(query), strict=True)
    assert len(models) >= 5 and list(losses) == sorted(losses) and list(envies) == sorted(envies, reverse=True)
    assert gains[0] > 0.05 and envies[-1] == 0
    for held_loss, held_envy, model in zip(losses, envies, models, strict=True):
        lotteries = probabilities(model, x)
        assert (loss * lotteries).sum(1).mean() == pytest.approx(held_loss, abs=0.06)
        assert envy(utility, lotteries)["mean_envy"] == pytest.approx(held_envy, rel=0.4, abs=5e-4)


def lottery_model(lottery):
    components = [
        {"weight": p, "intercepts": np.eye(len(lottery))[y].tolist(), "coefficients": [[0]] * len(lottery)}
        for y, p in enumerate(lottery)
    ]
    return json.dumps({"version": 2, "fills": [0], "components": components})


def mixed(h):
    h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    h = (h ^ h >> 27) * 0x94D049BB133111EB % 2**64
    return h ^ h >> 31


def documented_draw(key, lottery):
    h = 0xCBF29CE484222325 ^ 0x65665F6472617773
    for byte in str(key).encode():
        h = (h ^ byte) * 0x100000001B3 % 2**64
    units = [
        (mixed(((mixed(h) >> 11) + y * 0x9E3779B97F4A7C15) % 2**64) >> 11) / 2**53 for y in range(1, len(lottery) + 1)
    ]
    return 1 + np.argmin([-math.log(1 - v) / p for v, p in zip(units, lottery, strict=True)])


def test_draws_follow_the_lottery_and_move_little_with_it(db):
    before, after = np.r_[0.12, np.full(8, 0.11)], np.r_[0.02, np.full(7, 0.11), 0.21]
    query = "SELECT array_agg(ef_predict(%s::ef_mixture, '{0}', id) ORDER BY id) FROM generate_series(1, 40000) id"
    first, second = (np.array(db.value(query, lottery_model(lottery))) for lottery in (before, after))
    assert first[:200].tolist() == [documented_draw(key, before) for key in range(1, 201)]
    assert np.bincount(second)[1:] / 40000 == pytest.approx(after, abs=0.006)
    assert 0.1 <= (first != second).mean() <= 2 * 0.1


def test_the_envy_of_draws_is_described(db):
    x = np.random.default_rng(0).random((4000, 1))
    load(db, x, np.tile([1, 0], (4000, 1)), np.tile([0, 1], (4000, 1)))
    held = fit(db, max_share=0.5, holdout=0.5)["training"]["holdout"]
    assert held["shares"] == pytest.approx([0.5, 0.5], abs=1e-3) and held["mean_envy"] == 0
    assert held["draws"]["envy_rate"] == pytest.approx(0.25, abs=0.01)
