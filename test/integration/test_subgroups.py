"""worst_subgroups and proxy_scan find what is planted, and nothing where nothing is."""

import numpy as np
import psycopg2
import pytest
from baselines.review import PLANTED, PLANTED_COLUMNS, applicants, planted_sql
from conftest import many_fits
from pytest import approx
from scipy.stats import norm


def search(db, source, columns, more=""):
    return db.records(f"SELECT * FROM worst_subgroups(%s, %s{more})", source, columns)


@many_fits
def test_a_planted_subgroup_is_found_once_and_none_otherwise(db):
    db.run("SELECT setseed(0.2)")
    alarms = 0
    for _ in range(10):
        first, *_ = search(db, planted_sql(20000, 0.6), PLANTED_COLUMNS)
        assert first["subject"] == PLANTED and first["significant"] and first["ci_low"] < 0.4 < first["ci_high"]
        assert first["ci_high"] - first["ci_low"] < 0.35
        alarms += any(row["significant"] for row in search(db, planted_sql(5000, 0.3), PLANTED_COLUMNS))
    assert alarms <= 1


def condition(column, text):
    if text is None:
        return f"{column} IS NULL"
    if " to " in text:
        return f"{column} BETWEEN {text.replace(' to ', ' AND ')}"
    return f"{column} {text}" if text[0] in "<>" else f"{column} = '{text}'"


@pytest.mark.parametrize(
    "more, rate, among",
    [
        ("", "score >= 0.5", "true"),
        (", favorable => 'low'", "score < 0.5", "true"),
        (", label => 'approved', metric => 'fpr'", "score >= 0.5", "NOT approved"),
        (", label => 'approved', metric => 'Accuracy', weight => 'w'", "(score >= 0.5) = approved", "true"),
    ],
)
def test_each_subgroup_is_as_its_subject_says(db, more, rate, among):
    people = applicants(6000, 4)
    people["debt"][people["score"] < 0.1] = np.nan
    db.load("people", **people)
    rows = search(db, "people", ["race", "income", "debt", "branch"], f", 'score', threshold => 0.5{more}")
    weight = "w" if "weight" in more else "1.0"
    figures = f"SELECT count(*), (sum({weight} * ({rate})::int) / sum({weight}))::float8 FROM people WHERE {among}"
    assert rows[0]["significant"]
    for row in rows:
        conditions = " AND ".join(condition(*item) for item in row["subject"].items())
        assert db.rows(f"{figures} AND {conditions}") == [approx((row["people"], row["value"]))]
        assert row["overall"] == approx(db.rows(figures)[0][1])
        assert (row["value"] > row["overall"]) == ("fpr" in more) and row["people"] >= 30


def test_ranges_missing_values_and_copies_of_a_column(db):
    source = """SELECT i % 80 AS age, i % 80 * 12 AS months, nullif(i / 80 % 5, 0) AS job, i / 400 % 3 AS site,
                       NOT (i % 80 BETWEEN 20 AND 39 AND i / 80 % 5 = 0) AS prediction
                FROM generate_series(0, 11999) i"""
    assert [row["subject"] for row in search(db, source, ["age", "months", "job", "site"])] == [
        {"age": "20 to 39", "job": None}
    ]


def test_one_person_with_many_rows_is_no_subgroup(db):
    source = """SELECT i, i = 1 AS is_rare, i % 3 <> 1 AS prediction
                FROM generate_series(1, 900) i, generate_series(1, CASE i WHEN 1 THEN 60 ELSE 1 END) copy"""
    assert search(db, source, ["is_rare"])[0]["significant"]
    assert not search(db, source, ["is_rare"], ", person => 'i'")[0]["significant"]


def test_too_large_a_search_is_refused(db):
    db.run("SET envyfree.max_comparisons = 1e6")
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded, match="steps"):
        search(db, planted_sql(1000, 0.3), PLANTED_COLUMNS)


def test_proxies_alone_and_together(db):
    random = np.random.default_rng(0)
    sex, a = random.random((2, 10000)) < [[0.3], [0.5]]
    height, noise = random.normal(size=(2, 10000))
    db.load("people", sex=np.where(sex, "F", "m"), a=a, b=a ^ sex, height=height + sex, noise=noise)
    together, first, *others = db.records("SELECT * FROM proxy_scan('people', '{sex}', '{noise,a,b,height}')")
    assert (together["subject"], together["people"], len(together["features"])) == ({"sex": "F"}, sex.sum(), 4)
    assert together["auc"] > 0.999
    assert first["features"] == ["height"] and first["auc"] == approx(norm.cdf(0.5**0.5), abs=0.025)
    assert [row["auc"] for row in others] == approx([0.5] * 3, abs=0.035)


@many_fits
def test_a_proxys_interval_covers_chance(db):
    db.run("SELECT setseed(0.3)")
    source = "SELECT random() < 0.3 AS g, random() AS x, random() AS z FROM generate_series(1, 600)"
    query = """SELECT auc, ci_low, ci_high
               FROM generate_series(1, 100) seed, proxy_scan(%s || ' -- ' || seed, '{g}', '{x,z}')"""
    auc, low, high = np.array(db.rows(query, source)).T
    assert (
        ((low <= 0.5) & (high >= 0.5)).mean() > 0.92
        and np.median(high - low) < 0.22
        and auc.mean() == approx(0.5, abs=0.01)
    )
