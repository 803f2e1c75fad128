"""Reports on means, adjusted gaps and calibration, and what follows a failed gap."""

import json

import pytest
from baselines.review import applicants
from pytest import approx
from test_report_pages import NAMES, Page

MEANS = {"groups": ["race"], "value": "price"}
ADJUSTED = {"groups": ["race"], "outcome": "approved", "controls": ["income", "debt"]}
CALIBRATION = {"groups": ["race"], "label": "approved"}
SECTIONS = {"group_means": MEANS, "adjusted_gaps": ADJUSTED, "group_calibration": CALIBRATION}
PARITY = {
    "groups": ["race"],
    "prediction": "approved",
    "favorable": True,
    "subgroups": ["race", "income"],
    "score": "score",
}


@pytest.fixture(autouse=True)
def people(db):
    db.load("people", **applicants(20000, 5))


def findings(db, source="people", **spec):
    return db.records("SELECT * FROM fairness_report(%s, %s)", source, json.dumps(spec))


@pytest.mark.parametrize(
    "section, limit, statuses, query",
    [
        (
            "group_means",
            "max_difference",
            {1: "fail", 8: "pass"},
            "max(abs(difference)) FROM group_means('people', '{race}', 'price')",
        ),
        (
            "group_means",
            "min_ratio",
            {0.99: "fail", 0.9: "pass"},
            "min(1 / ratio) FROM group_means('people', '{race}', 'price')",
        ),
        (
            "group_means",
            "max_standardized_difference",
            {0.5: "fail", 1.2: "pass"},
            "max(standardized_difference) FROM group_means('people', '{race}', 'price')",
        ),
        (
            "adjusted_gaps",
            "max_difference",
            {0.05: "fail", 0.2: "pass"},
            "max(-difference) FROM adjusted_gaps('people', '{race}', 'approved', '{income,debt}')",
        ),
    ],
)
def test_limits(db, section, limit, statuses, query):
    value = db.value(f"SELECT {query}")
    for allowed, status in (statuses | {value: "inconclusive"}).items():
        (finding,) = findings(db, **{section: SECTIONS[section] | {limit: allowed}})
        assert (finding["status"], finding["value"], finding["detail"]["reference"]) == (
            status,
            approx(value),
            {"race": "a"},
        )


def test_calibration_gaps_of_opposite_signs_do_not_cancel(db):
    spec = CALIBRATION | {"max_difference": 0.07}
    assert findings(db, group_calibration=spec)[0]["status"] == "pass"
    flat = "SELECT race, score, CASE race WHEN 'b' THEN id % 10 < 3 ELSE approved END AS approved FROM people"
    (finding,) = findings(db, flat, group_calibration=spec)
    assert finding["status"] == "fail" and abs(finding["detail"]["difference"]) < 0.05


@pytest.mark.parametrize("section", SECTIONS)
@pytest.mark.parametrize(
    "change, cause",
    [
        ("SET price = NULL, approved = NULL WHERE race = 'b'", "the group b has lost all"),
        ("SET price = 1, approved = true", "everyone has the same outcome"),
        ("SET race = 'a'", "fewer than two groups"),
        ("SET race = NULL WHERE id % 3 > 0", "race is unknown"),
        ("SET price = NULL, score = NULL, debt = NULL", "rows lack a value"),
    ],
)
def test_no_pass_without_a_test(db, section, change, cause):
    db.run(f"UPDATE people {change}")
    (finding,) = findings(db, **{section: SECTIONS[section] | {"max_difference": 0.9}})
    assert finding["status"] == "no_data" and cause in finding["detail"]["note"]


def test_a_gap_that_cannot_be_adjusted_is_no_pass(db):
    db.run("UPDATE people SET approved = false WHERE race = 'c'")
    (finding,) = findings(db, adjusted_gaps=ADJUSTED | {"max_difference": 0.9})
    assert finding["status"] == "inconclusive" and finding["detail"]["group"] == {"race": "c"}


DAILY = {"time": "day", "period": "1 day", "until": "2024-01-05"}
LOG = "SELECT *, date '2024-01-01' + id % 4 AS day FROM people"


@pytest.mark.parametrize("section", SECTIONS)
def test_each_period_is_judged(db, section):
    spec = {
        section: SECTIONS[section] | {"max_difference": 0.5, "bins": 1}
        if "calibration" in section
        else SECTIONS[section] | {"max_difference": 0.5}
    }
    rows = findings(db, f"{LOG} WHERE id % 4 <> 1 AND (id % 4, race) <> (3, 'b')", **spec, **DAILY)
    assert [row["status"] == "no_data" for row in rows] == [False, True, False, True]
    assert rows[2]["value"] == approx(findings(db, f"{LOG} WHERE id % 4 = 2", **spec)[0]["value"])


@pytest.mark.parametrize("periods", [{}, DAILY])
def test_a_failure_shows_subgroups_and_cutoffs(db, periods):
    def causes(min_ratio):
        rows = findings(db, LOG, group_fairness=PARITY | {"min_ratio": min_ratio}, **periods)
        return [row for row in rows if row["measure"] in ("worst_subgroup", "cutoffs")]

    assert causes(0.2) == []
    first, *_, cutoffs = causes(0.8)
    (expected,) = db.records("SELECT * FROM worst_subgroups('people', '{race,income}', 'approved') LIMIT 1")
    assert (first["subject"]["subgroup"], first["value"]) == (expected["subject"], approx(expected["value"]))
    point = cutoffs["detail"]["points"][20]
    assert point["ratio"] == approx(
        db.value(
            "SELECT ratio FROM fairness_gaps('people', '{race}', 'score', threshold => %s::text::float8)",
            point["threshold"],
        )
    )


def test_the_page_keeps_names_as_text(db):
    db.run("UPDATE people SET race = %s WHERE race = 'b'", NAMES[0])
    spec = {name: keys | {"max_difference": 0.01} for name, keys in (SECTIONS | {"group_fairness": PARITY}).items()}
    page = db.value("SELECT report_html(f) FROM fairness_report('people', %s) f", json.dumps(spec))
    Page(page)
    for words in (
        "Who is worst off",
        "What other cutoffs would do",
        "Gap in means",
        "explains most",
        "At the same score",
    ):
        assert words in page


def test_a_control_that_restates_the_outcome_is_no_pass(db):
    spec = {"groups": ["race"], "outcome": "price", "controls": ["cents"], "max_difference": 1}
    (finding,) = findings(db, "SELECT *, 100 * price AS cents FROM people", adjusted_gaps=spec)
    assert finding["status"] == "no_data" and "exactly" in finding["detail"]["note"]


def test_a_group_under_min_size_can_block_a_pass(db):
    db.run("UPDATE people SET price = price + 20 WHERE race = 'c'")
    (finding,) = findings(db, group_means=MEANS | {"max_difference": 10, "min_size": 0.2})
    assert (finding["status"], finding["detail"]["group"]) == ("inconclusive", {"race": "c"})
