"""Past envyfree.max_comparisons or max_memory, envy is estimated from a sample. The exact count is the reference."""

import json
import random

import catalog
import numpy as np
import psycopg2
import pytest
from conftest import many_fits
from test_bad_arguments import mutations
from test_envy import create_people
from workload import assert_same

LIMITS = {"comparisons": "SET envyfree.max_comparisons = 1e6", "memory": "SET envyfree.max_memory = '1MB'"}
PLANS = {
    "serial": "SET max_parallel_workers_per_gather = 0",
    "parallel": "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0",
}
SUMMARY = "SELECT to_jsonb(envy_summary(utility, allocation, 0.02, 0.999)) FROM people"


def report(db, source="people", **envy):
    return db.records("SELECT * FROM fairness_report(%s, %s)", source, json.dumps({"envy": envy}))


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("limit", LIMITS)
def test_a_summary_holds_the_exact_rate(db, limit, plan):
    create_people(db, 20000, 3)
    exact = db.value(SUMMARY)
    assert exact["exact"] and not db.connection.notices
    db.run(f"{LIMITS[limit]}; {PLANS[plan]}")
    found = db.value(SUMMARY)
    assert found["ci_low"] < exact["envy_rate"] < found["ci_high"]
    assert found["mean_envy"] == pytest.approx(exact["mean_envy"], rel=0.25)
    assert (found["people"], found["pairs"]) == (exact["people"], exact["pairs"])
    assert [found[key] for key in ("exact", "envy_free", "envious_pairs", "max_envy")] == [False, False, None, None]
    assert "from a sample" in db.connection.notices[0]


def test_the_limit_itself_is_exact_and_an_estimate_repeats(db):
    create_people(db, 1000, 3)
    exact = db.value(SUMMARY)
    db.run("SET envyfree.max_comparisons = 1e6")
    assert db.value(SUMMARY) == exact
    db.run("SET envyfree.max_comparisons = 999999")
    estimate = db.value(SUMMARY)
    assert not estimate["exact"] and db.another().value(f"SET envyfree.max_comparisons = 999999; {SUMMARY}") == estimate


@pytest.mark.parametrize("allocation", ["allocation", "1 + id % 3"])
def test_large_and_small_groups(db, allocation):
    create_people(db, 20000, 3)
    team = "CASE WHEN id > 19960 THEN 'late' WHEN utility[1] > 0.7 THEN 'keen' END"
    db.run(f"CREATE VIEW teams AS SELECT {team} AS team, utility, {allocation} AS allocation FROM people")
    query = "SELECT * FROM group_envy('teams', '{team}', confidence => 0.9999)"
    exact = db.records(query)
    db.run("SET envyfree.max_comparisons = 3e4")
    for found, expected in zip(db.records(query), exact, strict=True):
        assert expected["exact"] and not found["exact"] and found["envious_pairs"] is None
        assert all(found[key] == expected[key] for key in ("envier", "envied", "people", "pairs"))
        assert found["ci_low"] <= expected["envy_rate"] <= found["ci_high"]
        assert found["net_ci_low"] - 1e-9 <= expected["net_envy"] <= found["net_ci_high"] + 1e-9
        assert found["ci_high"] - found["ci_low"] < 1.2 * (expected["ci_high"] - expected["ci_low"]) + 0.01


def test_the_distribution(db):
    create_people(db, 20000, 3)
    query = "SELECT bin_high, cumulative_share, pairs, exact FROM envy_distribution('people', 200)"
    edges, shares, _, _ = zip(*db.rows(query), strict=True)
    db.run(LIMITS["comparisons"])
    for edge, share, pairs, exact in db.rows(query):
        assert share == pytest.approx(np.interp(edge, edges, shares), abs=0.01)
        assert (pairs, exact) == (None, False)


@many_fits
@pytest.mark.parametrize("distinct", [6, 3000])
def test_coverage_and_width(db, distinct):
    """The tables are drawn from a few kinds of people, or from many, so that the true rate is known."""
    create_people(db, distinct, 3)
    truth = db.value("SELECT (envy_summary(utility, allocation)).envy_rate FROM people") * (1 - 1 / distinct)
    db.run("SET envyfree.max_comparisons = 5000; SET envyfree.max_memory = '1MB'; SET client_min_messages = warning")
    db.run("CREATE UNIQUE INDEX ON people (id)")
    query = f"""SELECT to_jsonb(envy_summary(utility, allocation)) FROM (
                    SELECT 1 + floor(random() * {distinct})::int AS id FROM generate_series(1, 4000)) draws,
                    LATERAL (SELECT * FROM people WHERE people.id = draws.id OFFSET 0) person"""
    found = [db.value(query) for _ in range(200)]
    assert not any(row["exact"] for row in found)
    assert np.mean([row["ci_low"] <= truth <= row["ci_high"] for row in found]) >= 0.95
    assert max(row["ci_high"] - row["ci_low"] for row in found) < 0.1
    assert np.mean([row["envy_rate"] for row in found]) == pytest.approx(truth, abs=0.004)


def test_an_estimate_never_passes_a_limit_of_zero(db):
    """Everyone's utility points at their own lottery, on a circle, so nobody envies."""
    db.run("""CREATE TABLE people AS
              SELECT ARRAY[cos(id), cos(id + 2 * pi() / 3), cos(id - 2 * pi() / 3)] AS utility
              FROM generate_series(1, 2000) id;
              ALTER TABLE people ADD allocation float8[];
              UPDATE people SET allocation = ARRAY(SELECT (1 + u) / 3 FROM unnest(utility) u)""")
    assert report(db, max_rate=0)[0]["status"] == "pass"
    db.run(LIMITS["comparisons"])
    assert db.value(SUMMARY)["envy_free"] is None
    assert report(db, max_rate=0.01)[0]["status"] == "pass"
    (finding,) = report(db, max_rate=0)
    assert (finding["value"], finding["status"], finding["detail"]["exact"]) == (0, "inconclusive", False)
    for render in "report_html", "report_markdown":
        page = db.value(f"""SELECT {render}(f) FROM fairness_report('people', '{{"envy": {{"max_rate": 0.01}}}}') f""")
        assert "an estimate from a sample" in page and "most envy:" not in page


def test_a_report_on_many_groups_keeps_each_groups_worst_pair(db):
    create_people(db, 6000, 3, lottery="1 + floor(random() * 2)")
    source = "SELECT id % 120 AS team, utility, allocation FROM people"
    query = """SELECT team ->> 'team', max(envy_rate) FROM group_envy(%s, '{team}'), unnest(ARRAY[envier, envied]) team
               GROUP BY 1"""
    worst = dict(db.rows(query, source))
    everyone, *pairs = report(db, source, groups=["team"], max_group_rate=0.9)
    listed = dict.fromkeys(worst, 0.0)
    for pair in pairs:
        for group in pair["subject"].values():
            listed[group["team"]] = max(listed[group["team"]], pair["value"])
    assert_same(listed, worst)
    assert len(pairs) < 120**2 / 2 and "only the worst are listed" in everyone["detail"]["note"]


def test_forged_samples(db):
    catalog.create_people(db)
    db.run("SET envyfree.max_comparisons = 1; SET envyfree.max_memory = '1MB'; SET client_min_messages = warning")
    db.run("SET auto_explain.log_min_duration = -1")
    call, state = next(found for found in catalog.honest_states(db) if "lotteries" in found[0].support[-1])
    chance, refused = random.Random(1), 0
    for forged in mutations(state, chance):
        use = chance.choice(catalog.uses_of_state(call, catalog.as_state(forged), catalog.as_state(state)))
        try:
            db.run(f"SELECT {use} FROM people WHERE id = 5")
        except (psycopg2.DataError, psycopg2.errors.ConfigurationLimitExceeded):
            refused += 1
    assert refused > 20
