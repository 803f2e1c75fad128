"""adjusted_gaps against a dense regression in NumPy."""

import numpy as np
import psycopg2
import pytest
from baselines.review import applicants
from pytest import approx
from scipy.special import expit


@pytest.fixture
def people(db):
    columns = applicants(4000, 2)
    db.load("people", **columns)
    return columns


def gaps(db, source="people", outcome="approved", controls="income,debt,branch", more=""):
    query = f"SELECT * FROM adjusted_gaps(%s, '{{race}}', %s, %s{more})"
    return db.records(query, source, outcome, f"{{{controls}}}")[1:]


def regress(people, y, weights, persons, is_logistic):
    """For groups b and c: the mean effect, its sandwich error, and the coefficient."""
    branches = [people["branch"] == branch for branch in ("north", "south", "west")]
    x = np.c_[
        np.ones(len(y)),
        people["race"] == "b",
        people["race"] == "c",
        people["income"] / 1e4,
        people["debt"],
        np.array(branches).T,
    ]
    beta = np.zeros(x.shape[1])

    def predict(x):
        return (expit(x @ beta), expit(x @ beta) * expit(-x @ beta)) if is_logistic else (x @ beta, np.ones(len(x)))

    for _ in range(20):
        mean, slope = predict(x)
        bread = np.linalg.inv(x.T * weights * slope @ x)
        beta += bread @ x.T @ (weights * (y - mean))
    scores = np.zeros_like(x)
    np.add.at(scores, persons, x * (weights * (y - mean))[:, None])
    for column in 1, 2:
        worlds = [np.c_[x[:, :1], np.tile(np.arange(1, 3) == group, (len(y), 1)), x[:, 3:]] for group in (column, 0)]
        effect = np.average(predict(worlds[0])[0] - predict(worlds[1])[0], weights=weights)
        gradient = np.average(np.subtract(*(w * predict(w)[1][:, None] for w in worlds)), axis=0, weights=weights)
        yield effect, np.linalg.norm(scores @ bread @ gradient), beta[column]


@pytest.mark.parametrize("more", ["", ", weight => 'w'", ", person => 'household'", ", linear => true"])
@pytest.mark.parametrize("outcome", ["approved", "price"])
def test_gaps_and_their_errors(db, people, outcome, more):
    y, is_logistic = people[outcome].astype(float), outcome == "approved" and "linear" not in more
    weights = people["w"] if "weight" in more else np.ones(len(y))
    expected = regress(people, y, weights, people["id"] % (700 if "person" in more else 4000), is_logistic)
    rows = gaps(db, "SELECT *, id % 700 AS household FROM people", outcome, more=more)
    for row, (effect, error, coefficient) in zip(rows, expected, strict=True):
        own, other = (
            np.average(y, weights=weights * (people["race"] == race)) for race in (row["subject"]["race"], "a")
        )
        assert (row["raw_difference"], row["difference"], row["standard_error"]) == approx(
            (own - other, effect, error), abs=1e-7
        )
        assert row["odds_ratio"] == (approx(np.exp(coefficient)) if is_logistic else None)
        assert sum(row["explained"].values()) == approx(own - other - effect, abs=1e-7)
        assert max(row["explained"], key=lambda control: abs(row["explained"][control])) == "income"


def test_each_stratum_has_its_own_regression(db, people):
    alone = gaps(db, "SELECT * FROM people WHERE branch = 'west'", controls="income")
    within = gaps(db, controls="income", more=", within => '{branch}'")[-2:]
    assert [row["difference"] for row in within] == approx([row["difference"] for row in alone])


@pytest.mark.parametrize("outcome", ["approved", "price"])
def test_repeated_and_constant_controls_change_nothing(db, people, outcome):
    source = "SELECT *, income / 12 + debt AS monthly, 7 AS seven, branch = 'west' AS is_west FROM people"
    rows = gaps(db, source, outcome, "seven,is_west,income,debt,monthly,branch")
    for row, plain in zip(rows, gaps(db, outcome=outcome), strict=True):
        assert (row["difference"], row["ci_low"]) == approx((plain["difference"], plain["ci_low"]))
        assert '"monthly" repeat each other' in row["note"]


@pytest.mark.parametrize("rare", ["aaa", "zzz"])
def test_a_category_with_one_outcome_says_nothing_of_the_odds(db, people, rare):
    source = f"""SELECT race, income, debt, approved,
                        CASE WHEN id < 30 AND approved THEN '{rare}' ELSE branch END AS branch FROM people"""
    for row, without in zip(gaps(db, source), gaps(db, f"{source} WHERE NOT (id < 30 AND approved)"), strict=True):
        assert row["odds_ratio"] == approx(without["odds_ratio"])


def test_rows_with_a_null_are_skipped(db, people):
    source = """SELECT race, approved, debt, CASE WHEN id % 9 > 0 THEN income END AS income,
                       CASE WHEN id % 7 > 0 THEN branch ELSE '?' END AS branch FROM people"""
    rows = gaps(db, source)
    assert "skipped 953 rows" in db.connection.notices[-1]
    expected = gaps(db, "SELECT * FROM people WHERE id % 9 > 0 AND id % 7 > 0")
    assert [row["difference"] for row in rows] == approx([row["difference"] for row in expected])


@pytest.mark.parametrize(
    "columns, cause",
    [
        ("approved AND race <> 'c' AS y, debt AS x", "same outcome"),
        ("approved AS y, race = 'c' AS x", 'apart from "x"'),
    ],
)
def test_one_group_without_a_gap_gets_a_note(db, people, columns, cause):
    b, c = gaps(db, f"SELECT race, income, {columns} FROM people", "y", "income,x")
    assert b["odds_ratio"] == approx(0.55, abs=0.12)
    assert c["raw_difference"] < 0 and c["difference"] is None and cause in c["note"]


@pytest.mark.parametrize(
    "columns, message",
    [
        ("income > 50000 AS y, debt AS x", 'follows exactly from "income",'),
        ("income > 50000 + 5000 * (race = 'b')::int AS y, debt AS x", 'follows exactly from "income",'),
        ("price AS y, race <> 'a' AS x", 'cannot be told apart from "x"'),
        ("approved AS y, upper(race) AS x", 'cannot be told apart from "x"'),
        ("approved AS y, 'no. ' || id AS x", 'with column "x", the controls have more than 1000'),
        (
            "approved AS y, CASE id WHEN 5 THEN 'none' ELSE debt::text END AS x",
            '"x" holds numbers, but also has "none"',
        ),
        ("branch AS y, debt AS x", 'outcome column "y" has .* neither a number'),
    ],
)
def test_errors_name_the_column(db, people, columns, message):
    with pytest.raises(psycopg2.Error, match=message):
        gaps(db, f"SELECT race, income, {columns} FROM people", "y", "income,x")


def test_pay_by_a_formula_has_no_gap(db, people):
    for row in gaps(db, "SELECT race, income, debt, income / 3 - debt AS y FROM people", "y", "income,debt"):
        assert row["difference"] == approx(0, abs=1e-8) and row["p_value"] > 0.9
