"""group_means, group_calibration, threshold_frontier and inferred groups, against NumPy and SciPy."""

import numpy as np
import psycopg2
import pytest
from baselines.review import applicants
from pytest import approx
from scipy import stats


@pytest.fixture
def people(db):
    columns = applicants(3000, 1)
    db.load("people", **columns)
    return columns


def test_means_and_welchs_test(db, people):
    price = {race: people["price"][people["race"] == race] for race in "abc"}
    rows = db.records("SELECT * FROM group_means('people', '{race}', 'price', reference => '{\"race\": \"B\"}')")
    for row, own in zip(rows, price.values(), strict=True):
        other = price["b"]
        pooled = np.sqrt((own.var() * len(own) + other.var() * len(other)) / (len(own) + len(other) - 2))
        assert (row["people"], row["value"], row["standard_deviation"]) == approx(
            (len(own), own.mean(), own.std(ddof=1))
        )
        assert (row["difference"], row["ratio"]) == approx((own.mean() - other.mean(), own.mean() / other.mean()))
        assert row["standardized_difference"] == approx((own.mean() - other.mean()) / pooled)
        assert row["p_value"] == (None if own is other else approx(stats.ttest_ind(own, other, equal_var=False).pvalue))


def test_weights_and_a_far_origin(db, people):
    source = "SELECT race, w * 1e100 AS w, price + 1e12 AS value FROM people"
    (value, deviation), *_ = db.rows(
        "SELECT value, standard_deviation FROM group_means(%s, '{race}', weight => 'w')", source
    )
    price, weights = (people[name][people["race"] == "a"] for name in ("price", "w"))
    assert value - 1e12 == approx(np.average(price, weights=weights), abs=1e-3)
    assert deviation == approx(np.sqrt(np.cov(price, aweights=weights)), rel=1e-4)


CALLS = [
    "group_means(%s, '{race,branch}', 'price'{})",
    "adjusted_gaps(%s, '{race}', 'approved', '{income,branch}'{})",
    "adjusted_gaps(%s, '{race}', 'price', '{income,branch}'{})",
    "group_calibration(%s, '{race}', 'grade', 'approved'{})",
    "threshold_frontier(%s, '{race}', 'score', 'approved'{})",
    "worst_subgroups(%s, '{race,grade,branch}', 'approved'{})",
    "(SELECT value, ci_low FROM group_fairness(%s, '{score}', 'approved', membership => true{}) WHERE people > 1) t",
]


def figures(db, call, source, more=""):
    query = f"SELECT * FROM {call.replace('{})', more + ')')}"
    rows = db.rows(query, f"SELECT * FROM ({source}) t")
    assert rows
    return [
        approx(v, rel=1e-6, abs=1e-9) if isinstance(v, float) else str(v).lower().replace(" ", "")[:12]
        for row in rows
        for v in row
    ]


def plain(values):
    return [getattr(value, "expected", value) for value in values]


@pytest.mark.parametrize("call", CALLS)
def test_stored_forms_give_the_same_figures(db, people, call):
    clean = "SELECT race, branch, price, income, score, ceil(score * 5) AS grade, approved, 1 + id % 3 AS n FROM people"
    messy = f"""SELECT CASE WHEN n = 1 THEN upper(race) ELSE race END AS race, branch, price::text, income::numeric,
                       score::text, grade::int2, CASE WHEN approved THEN 'Yes' ELSE 'no' END AS approved
                FROM ({clean}) c
                UNION ALL SELECT 'a', 'east', 'n/a', NULL, '?', NULL, NULL"""
    assert plain(figures(db, call, messy)) == figures(db, call, clean)
    copies = f"SELECT * FROM ({clean}) c, generate_series(1, n)"
    assert plain(figures(db, call, clean, ", count => 'n'")) == figures(db, call, copies)


def test_a_persons_copies_add_nothing(db, people):
    query = "SELECT ci_low, difference_ci_high FROM group_means(%s, '{race}', 'price', person => 'id') OFFSET 1"
    assert np.array(db.rows(query, "SELECT * FROM people, generate_series(1, 4)")) == approx(
        np.array(db.rows(query, "people"))
    )


def test_equal_amounts_and_a_lone_person(db):
    db.run(
        """CREATE TABLE pay AS SELECT least(i % 7, 2) + (i = 1)::int * 9 AS g, 0.1::float8 AS value
           FROM generate_series(1, 700) i"""
    )
    rows = db.rows("SELECT people, difference, p_value, ci_low FROM group_means('pay', '{g}')")
    assert rows == [(100, 0, 1, 0.1), (99, 0, 1, 0.1), (500, 0, None, 0.1), (1, 0, None, None)]


def test_calibration_bins(db, people):
    rows = db.records(
        "SELECT * FROM group_calibration('people', '{race}', 'score', 'approved', bins => 6, weight => 'w')"
    )
    bins = np.argsort(np.argsort(people["score"])) // 500 + 1
    assert len(rows) == 18
    for row in rows:
        among = (people["race"] == row["subject"]["race"]) & (bins == row["bin"])
        means = [np.average(people[name][among], weights=people["w"][among]) for name in ("score", "approved")]
        assert [row["people"], row["mean_score"], row["observed_rate"]] == approx([among.sum(), *means])
        assert row["highest_score"] == people["score"][bins == row["bin"]].max()


def test_lower_scores_within_a_bin_are_no_gap(db):
    db.run("""SELECT setseed(0.1); CREATE TABLE loans AS SELECT *, random() < score AS label
              FROM (SELECT i % 2 AS g, random() ^ (1 + 2 * (i % 2)) AS score FROM generate_series(1, 100000) i) s""")
    (first, _), (second, gap) = db.rows(
        "SELECT observed_rate, difference FROM group_calibration('loans', '{g}', bins => 1)"
    )
    assert first - second > 0.2 and gap == approx(0, abs=0.01)


@pytest.mark.parametrize(
    "more", ["", ", weight => 'w'", ", person => 'branch'", ", favorable => 'low'", ", within => '{branch}'"]
)
@pytest.mark.parametrize("measure", ["demographic_parity", "equalized_odds"])
def test_each_cutoff_is_an_audit_at_that_threshold(db, people, more, measure):
    rows = db.records(f"SELECT * FROM threshold_frontier('people', '{{race}}', 'score', 'approved', %s{more})", measure)
    assert len({row["threshold"] for row in rows}) == 100
    for row in rows[7::41]:
        audit = f"fairness_gaps('people', '{{race}}', 'score', 'approved', threshold => %s::text::float8{more})"
        gaps = db.records(f"SELECT * FROM {audit} WHERE measure = %s", row["threshold"], measure)
        (gap,) = (gap for gap in gaps if gap["stratum"] == row["stratum"])
        assert all(row[key] == approx(gap[key]) for key in ("difference", "ci_low", "ratio", "ratio_ci_high", "lowest"))
        if not more:
            selected = people["score"] >= row["threshold"]
            assert (row["selection_rate"], row["accuracy"]) == approx(
                (selected.mean(), (selected == people["approved"]).mean())
            )


def test_given_cutoffs_on_a_real_score(db):
    source = "SELECT i % 2 AS g, (i % 10 / 10.0)::real AS score FROM generate_series(1, 100) i"
    rows = db.rows(
        "SELECT threshold, selection_rate FROM threshold_frontier(%s, '{g}', thresholds => '{2,0.7,0.7}')", source
    )
    assert rows == [(0.7, 0.3), (2, 0)]


@pytest.fixture
def inferred(db):
    random = np.random.default_rng(3)
    chances = random.dirichlet([1.2, 0.5, 0.3], 40000)
    group = (random.random((40000, 1)) > chances.cumsum(1)).sum(1)
    selected = random.random(40000) < np.array([0.6, 0.39, 0.6])[group]
    columns = {"white": chances[:, 0], "black": chances[:, 1], "asian": chances[:, 2], "prediction": selected}
    db.load("people", **columns, label=random.random(40000) < 0.3 + 0.4 * selected, value=selected + 5.0)
    return chances, selected


def test_inferred_groups_get_the_regression_estimate(db, inferred):
    chances, selected = inferred
    label = np.array(db.value("SELECT array_agg(label) FROM people"))
    fitted, hits, positives = (np.linalg.lstsq(chances, y, rcond=None)[0] for y in (selected, selected & label, label))
    call = "('people', '{white,black,asian}', membership => true"
    query = f"""SELECT value, weighted_value FROM group_fairness{call}, label => 'label')
                WHERE metric = %s ORDER BY people DESC"""
    assert np.array(db.rows(query, "selection_rate")).T == approx(
        np.array([fitted, selected @ chances / chances.sum(0)])
    )
    assert np.array(db.rows(query, "tpr"))[:, 0] == approx(hits / positives)
    assert np.ravel(db.rows(f"SELECT value FROM group_means{call}) ORDER BY people DESC")) == approx(fitted + 5)
    rates = db.rows(
        f"SELECT observed_rate FROM group_calibration{call}, score => 'value') WHERE bin = 2 ORDER BY people DESC"
    )
    assert np.ravel(rates) == approx(hits / fitted)

    ((low, high, weighted, note),) = db.rows(
        f"SELECT ratio_ci_low, ratio_ci_high, weighted_ratio, note FROM fairness_gaps{call})"
    )
    assert low < 0.65 < high < 0.8 < weighted and "assumes" in note
    spec = '{"group_fairness": {"groups": ["white", "black"], "membership": true, "favorable": true, "min_ratio": 0.8}}'
    assert db.value("SELECT max(status) FROM fairness_report('people', %s)", spec) == "fail"


def test_certain_probabilities_are_plain_groups(db, people):
    source = "SELECT (race = 'a')::int AS a, (race = 'b')::int AS b, approved AS prediction FROM people"
    query = "SELECT people, value, ci_low FROM group_fairness({}) WHERE metric = 'selection_rate' ORDER BY people"
    expected = db.rows(query.format("'people', '{race}', 'approved'"))
    assert np.array(db.rows(query.format("%s, '{a,b}', membership => true"), source)) == approx(np.array(expected))


def test_probabilities_that_say_nothing(db, inferred):
    source = "SELECT 0.3 AS black, 0.7 AS white, prediction FROM people"
    assert db.value("SELECT ratio FROM fairness_gaps(%s, '{black,white}', membership => true)", source) is None
    spec = '{"group_fairness": {"groups": ["white", "black"], "membership": true, "favorable": true, "min_ratio": 0.8}}'
    assert db.value("SELECT max(status) FROM fairness_report(%s, %s)", source, spec) in ("no_data", "inconclusive")


@pytest.mark.parametrize(
    "call, message",
    [
        ("group_means('people', '{race}', 'branch')", 'value column "branch" must hold numbers'),
        ("group_means($$SELECT 1 g, 'Infinity'::float8 AS value$$, '{g}')", 'value column "value" has Infinity'),
        ("group_means('people', '{income}', 'price', membership => true)", 'probabilities, but column "income"'),
        ("group_means('SELECT 0.7 a, 0.6 b, 1 AS value', '{a,b}', membership => true)", "add up to 1.3"),
        ("group_calibration('people', '{race}', label => 'branch')", "which class is positive"),
        ("threshold_frontier('people', '{race}', measure => 'equalized_odds')", "needs label"),
    ],
)
def test_errors_name_the_cause(db, people, call, message):
    with pytest.raises(psycopg2.DataError, match=message):
        db.run(f"SELECT * FROM {call}")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_score_that_runs_backwards_gets_a_note(db, sign):
    source = f"SELECT i % 2 AS g, {sign} * i AS score, i % 7 + i / 50 > 6 AS label FROM generate_series(1, 400) i"
    notes = db.rows("SELECT note FROM threshold_frontier(%s, '{g}', label => 'label')", source)
    assert {"negative label" in (note or "") for (note,) in notes} == {sign < 0}
