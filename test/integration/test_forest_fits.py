"""fit_ef_forest against known truths and scikit-learn's booster."""

import json
import re

import numpy as np
import pandas as pd
import psycopg2
import pytest
from forests import load_frame, scored, store, table
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss


def fit(db, features, target, arguments="", source="people", **options):
    call = f"fit_ef_forest(%s, %s, %s{arguments}, options => %s)"
    return store(db, call, source, list(features), target, json.dumps(options))


def described(db):
    return db.value("SELECT ef_describe(m) FROM model")


@pytest.mark.parametrize("target", ["number", "two", "four"])
def test_new_rows_are_predicted_as_well_as_by_scikit_learn(db, target):
    x, targets = table(12000)
    y = targets[target] + np.random.default_rng(0).normal(size=len(x)) * 0.3 * (target == "number")
    frame = pd.DataFrame(x).add_prefix("x")
    load_frame(db, frame[:8000].assign(y=y[:8000]))
    fit(db, frame.columns, "y", task="regression" if target == "number" else "classification")
    held = described(db)["holdout"]
    ours = scored(db, "ef_scores", frame[8000:])
    rival = HistGradientBoostingRegressor if target == "number" else HistGradientBoostingClassifier
    rival = rival(max_iter=300, early_stopping=True, validation_fraction=0.15, random_state=0).fit(x[:8000], y[:8000])
    if target == "number":
        error, theirs = (np.mean((guess - y[8000:]) ** 2) for guess in (ours[:, 0], rival.predict(x[8000:])))
        assert held["error_of_means"] == pytest.approx(y.var(), rel=0.1)
    else:
        error, theirs = (log_loss(y[8000:], guess) for guess in (ours, rival.predict_proba(x[8000:])))
    assert error < 1.05 * theirs
    assert held["error"] == pytest.approx(error, rel=0.25)


PEOPLE = """CREATE TABLE people AS
            SELECT id, age, town, (age > 40) <> (town IN ('b', 'd')) AS likes
            FROM generate_series(1, 3000) id,
                 LATERAL (SELECT nullif(18 + id * 37 % 60, 30) AS age, (ARRAY['a', 'b', 'c', 'd',
                     NULL])[1 + id % 5] AS town) p"""


def test_messy_rows_in_another_order_give_the_same_model(db):
    db.run(PEOPLE)
    clean = json.loads(fit(db, ["age", "town"], "likes"))
    messy = """SELECT coalesce(age || CASE id % 2 WHEN 0 THEN '.0' ELSE ' ' END, 'n/a') AS age,
                      coalesce(CASE id % 7 WHEN 0 THEN upper(town) ELSE town END, '?') AS town,
                      CASE WHEN likes THEN (ARRAY['true', 'true', '1',
                          'yes'])[1 + id % 4] WHEN NOT likes THEN 'false' END AS likes
               FROM people ORDER BY md5(id::text)"""
    assert json.loads(fit(db, ["age", "town"], "likes", source=messy)) == clean
    assert db.value("SELECT bool_and(ef_label(m, ef_predict(m, ef_encode(m, p))) = likes::text) FROM people p, model")
    assert json.loads(fit(db, ["age", "town"], "likes", seed=1))["trees"] != clean["trees"]


def test_weights_and_arrays(db):
    db.run(
        """CREATE TABLE people AS SELECT i % 2 AS x, i % 4 / 2 AS y, 1 + 8 * (i % 4 = 3)::int AS w
           FROM generate_series(1, 8000) i"""
    )
    fit(db, ["x"], "y", ", weight => 'w'")
    assert db.rows("SELECT ef_score(m, ARRAY[x]) FROM model, generate_series(0, 1) x") == [
        (pytest.approx(p, abs=0.03),) for p in (0.5, 0.9)
    ]
    fit(db, ["x"], "v", source="SELECT x, ARRAY[1e90 * x, nullif(y, 0) * (3 - x)] AS v FROM people")
    assert db.value("SELECT ef_scores(m, '{1}') FROM model") == pytest.approx([1e90, 2], rel=1e-3)


def test_repeated_people_do_not_flatter_the_model(db):
    db.run(
        """SELECT setseed(0.1); CREATE TABLE people AS SELECT id, x, y FROM (SELECT id, random() x, random() y
           FROM generate_series(1, 300) id) p, generate_series(1, 20)"""
    )
    for arguments, is_flattered in ("", True), (", person => 'id'", False):
        fit(db, ["x"], "y", arguments)
        held = described(db)["holdout"]
        assert (held["error"] < 0.7 * held["error_of_means"]) == is_flattered


LOG = """SELECT setseed(0.3); CREATE TABLE people AS
         SELECT age, town, offer, random() < {chance} AS clicked
         FROM (SELECT age, town, {offer} AS offer
               FROM (SELECT 18 + i * 37 % 60 AS age, (ARRAY['a', 'b', 'c'])[1 + i % 7 % 3] AS town, random() AS draw
                     FROM generate_series(1, 20000) i) p) shown"""
TASTE = "CASE WHEN offer = 'x' AND age < 40 THEN 0.6 WHEN offer = 'y' AND town = 'b' THEN 0.4 ELSE 0.1 END"
RANDOM = "(ARRAY['x', 'y', 'z'])[1 + floor(3 * draw)]"


def test_a_log_gives_every_outcomes_chance(db):
    db.run(LOG.format(chance=TASTE, offer=RANDOM))
    fit(db, ["age", "town"], "clicked", ", outcome => 'offer'", outcomes=["z", "Y", "x"])
    assert db.connection.notices == []
    error = f"""SELECT avg(abs(score - {TASTE})) FROM (SELECT DISTINCT age, town FROM people) p, model,
                unnest(ef_scores(m, ef_encode(m, p)), '{{z,y,x}}'::text[]) s (score, offer)"""
    assert db.value(error) < 0.03
    assert [part["rows"] for part in described(db)["by_outcome"]] == [
        rows for (rows,) in db.rows("SELECT count(*) FROM people GROUP BY offer ORDER BY offer DESC")
    ]


@pytest.mark.parametrize(
    ("chance", "offer", "warning"),
    [
        ("CASE offer WHEN 'x' THEN 0.5 ELSE 0.1 END", RANDOM, "no better than each outcome's mean"),
        (
            TASTE,
            f"CASE WHEN age > 65 AND town = 'a' THEN 'x' ELSE {RANDOM} END",
            r'"y" was shown in 0 of \d+ rows where .*age > 65.5',
        ),
        (TASTE, f"CASE WHEN draw < 0.001 THEN 'w' ELSE {RANDOM} END", r'"w" has only \d+ rows'),
    ],
)
def test_a_log_that_shows_nothing_gets_a_notice(db, chance, offer, warning):
    db.run(LOG.format(chance=chance, offer=offer))
    fit(db, ["age", "town"], "clicked", ", outcome => 'offer'")
    (notice,) = db.connection.notices
    assert 'audit on this model of "clicked" shows nothing' in notice and re.search(warning, notice)
    assert re.search(warning, " ".join(described(db)["warnings"]))


@pytest.mark.parametrize(
    ("source", "features", "complaint"),
    [
        ("people", ["age", "likes"], "also among features"),
        ("SELECT age, true AS likes FROM people", ["age"], "only one class"),
        ("SELECT age, NULL::int AS likes FROM people", ["age"], "no usable rows"),
        ("SELECT CASE id WHEN 10 THEN 'n.k.' ELSE age::text END AS age, likes FROM people", ["age"], 'also has "n.k."'),
        ("SELECT 'Infinity'::float8 AS age, likes FROM people", ["age"], "up to 1e100"),
        ("SELECT current_date AS day, likes FROM people", ["day"], "has type date"),
    ],
)
def test_mistakes_are_named(db, source, features, complaint):
    db.run(PEOPLE)
    with pytest.raises(psycopg2.Error, match=complaint):
        fit(db, features, "likes", source=source)
