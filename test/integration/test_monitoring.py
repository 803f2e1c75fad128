"""Reports over periods: what each period holds, how evidence adds up, and what a night's run appends."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import psycopg2
import pytest
from conftest import wait_for
from workload import assert_same

START = date(2021, 1, 1)
PARITY = {"groups": ["g"], "positive": True, "min_ratio": 0.8}
SECTIONS = {
    "group_fairness": PARITY,
    "envy": {"max_rate": 0.03, "bins": 0},
    "discrimination": {"model": "i <= CASE g WHEN 'b' THEN quota ELSE 50 END", "sensitive": ["g"], "max_risk": 0.05},
}
STORED = {"discrimination": {"perturbed": "perturbed", "max_risk": 0.05}}
EACH_SECTION = pytest.mark.parametrize(
    "section", [*({key: value} for key, value in SECTIONS.items()), STORED], ids=[*SECTIONS, "stored"]
)


def day(number):
    return str(START + timedelta(number))


def add_days(db, first, last, quota=50, people=100, table="log"):
    """Of each 100, group a has 50 selected and group b has `quota`. Those whom the quota cuts out envy the selected."""
    db.run(f"""CREATE TABLE IF NOT EXISTS {table} (at timestamptz, g text, i int, quota int, prediction boolean,
                                                   perturbed boolean, utility int[], allocation int);
               INSERT INTO {table}
               SELECT timestamptz '{START} 00:00Z' + day * interval '24 hours' + i * interval '10 minutes', g, i,
                   {quota}, chosen,
                      i <= 50, ARRAY[(i > 50)::int, (i <= 50)::int], 1 + chosen::int
               FROM generate_series({first}, {last}) day, unnest('{{a,b}}'::text[]) g, generate_series(1, {people}) n,
                    LATERAL (SELECT 1 + n * 37 % 100 AS i) place,
                    LATERAL (SELECT i <= CASE g WHEN 'b' THEN {quota} ELSE 50 END AS chosen) decision""")


def spec_for(until, section=None, **more):
    periods = {"name": "nightly", "time": "at", "period": "1 day", "until": day(until)}
    return json.dumps(periods | (section or {"group_fairness": PARITY}) | more)


def statuses(db, until, section=None, source="log", **more):
    """A letter for each period, in order."""
    query = "SELECT left(status, 1) FROM fairness_report(%s, %s) WHERE status IS NOT NULL ORDER BY subject ->> 'period'"
    return "".join(letter for (letter,) in db.rows(query, source, spec_for(until, section, **more)))


def run(db, until, raise_on="never", source="log", **more):
    """Returns the periods that it appended."""
    before = db.value("SELECT clock_timestamp()")
    db.run("CALL run_fairness_report(%s, %s, raise_on => %s)", source, spec_for(until, **more), raise_on)
    query = "SELECT DISTINCT subject ->> 'period' FROM fairness_history WHERE run_at >= %s ORDER BY 1"
    return [period for (period,) in db.rows(query, before)]


@EACH_SECTION
def test_a_period_has_the_figures_of_its_rows(db, section):
    for number, quota in enumerate([50, 20, 35]):
        add_days(db, number, number, quota)
    figures = "SELECT measure, subject - 'period', people, value, ci_low, ci_high FROM fairness_report(%s, %s)"
    for number in range(3):
        alone = db.rows(
            figures, f"SELECT * FROM log WHERE (at AT TIME ZONE 'UTC')::date = '{day(number)}'", json.dumps(section)
        )
        assert alone
        assert_same(
            db.rows(f"{figures} WHERE subject ->> 'period' = %s", "log", spec_for(3, section), day(number)), alone
        )


@EACH_SECTION
def test_every_section_fails_after_a_breach_and_passes_after_a_fix(db, section):
    add_days(db, 0, 9)
    add_days(db, 10, 19, quota=5 if "envy" in section else 25)
    add_days(db, 20, 29)
    found = statuses(db, 30, section)
    assert (found[5:10], found[18:20], found[27:]) == ("ppppp", "ff", "ppp"), found
    assert "f" not in found[:10] and "p" not in found[10:20]
    since = "SELECT DISTINCT detail #>> '{breach,since}' FROM fairness_report('log', %s) WHERE status = 'fail'"
    assert db.rows(since, spec_for(30, section)) == [(day(10),)]


def test_nights_that_show_nothing_alone_add_up(db):
    add_days(db, 0, 59, quota=34)
    alone = """SELECT status FROM fairness_report($$SELECT * FROM log WHERE at < '2021-01-02 00:00Z'$$, %s)
               WHERE status IS NOT NULL"""
    assert db.value(alone, json.dumps({"group_fairness": PARITY})) == "inconclusive"
    found = statuses(db, 60)
    assert found.startswith("iiiii") and found.endswith("f" * 30) and "p" not in found


@EACH_SECTION
def test_a_feed_that_stops_or_collapses_is_no_data(db, section):
    add_days(db, 0, 7)
    add_days(db, 8, 8, people=10)
    add_days(db, 10, 11)
    assert statuses(db, 14, section)[7:] == "pnnppnn"


def test_a_group_that_vanishes_is_no_data(db):
    add_days(db, 0, 9)
    source = f"""SELECT * FROM log UNION ALL SELECT at, 'c', i, quota, prediction, perturbed, utility, allocation
                 FROM log WHERE g = 'a' AND at < '{day(8)} 00:00Z'"""
    assert statuses(db, 10, source=source)[7:] == "pnn"


def test_only_complete_periods_are_judged(db):
    add_days(db, 0, 0)
    source = "SELECT now() + (shift || ' days')::interval AS at, g, prediction FROM log, generate_series(-2, 1) shift"
    periods = """SELECT DISTINCT (subject ->> 'period')::date - (now() AT TIME ZONE 'UTC')::date
                 FROM fairness_report(%s, %s) ORDER BY 1"""
    assert db.rows(periods, source, json.dumps(json.loads(spec_for(0)) | {"until": "infinity"})) == [(-2,), (-1,)]


@pytest.mark.parametrize(
    ("column", "more", "expected"),
    [
        ("at", {}, {"2021-01-01": 200, "2021-01-02": 200}),
        ("(at AT TIME ZONE 'UTC')::date", {}, {"2021-01-01": 200, "2021-01-02": 200}),
        ("(at AT TIME ZONE 'UTC')::text", {}, {"2021-01-01": 200, "2021-01-02": 200}),
        ("at", {"time_zone": "America/New_York"}, {"2020-12-31": 58, "2021-01-01": 200, "2021-01-02": 142}),
        (
            "at",
            {"period": "12 hours"},
            {"2021-01-01T00:00": 142, "2021-01-01T12:00": 58, "2021-01-02T00:00": 142, "2021-01-02T12:00": 58},
        ),
        ("at - interval '5 days'", {"period": "1 week"}, {"2020-12-21": 200}),
        ("at - interval '1 day'", {"period": "1 year"}, {"2020-01-01": 200}),
    ],
)
def test_periods_follow_the_spec_and_not_the_session(db, column, more, expected):
    add_days(db, 0, 1)
    db.run("SET TimeZone = 'Asia/Tokyo'")
    query = "SELECT subject ->> 'period', people FROM fairness_report(%s, %s) WHERE status IS NOT NULL"
    assert dict(db.rows(query, f"SELECT {column} AS at, g, prediction FROM log", spec_for(2, **more))) == expected


def test_runs_append_what_is_new_or_changed(db):
    add_days(db, 0, 19)
    assert run(db, 10) == [day(n) for n in range(10)]
    assert run(db, 10) == []
    assert run(db, 13) == [day(10), day(11), day(12)]
    add_days(db, 8, 8, people=20)
    assert run(db, 14) == [day(8), day(13)]
    assert run(db, 15, source=f"SELECT * FROM log WHERE at >= '{day(4)} 06:00Z'") == [day(14)]
    assert run(db, 15, name="another") == [day(n) for n in range(15)]


def test_the_alert_is_for_the_present_and_for_news(db):
    add_days(db, 0, 9, quota=10)
    add_days(db, 10, 24)
    assert len(run(db, 20, "fail")) == 20
    db.run(f"UPDATE log SET prediction = false WHERE g = 'b' AND at >= '{day(21)} 00:00Z'")
    for _ in range(2):
        with pytest.raises(psycopg2.errors.CheckViolation, match=f"outside the limit since {day(21)}"):
            run(db, 25, "fail")
    assert db.value("SELECT count(DISTINCT run_at) FROM fairness_history") == 2


def test_two_runs_at_once_append_each_period_once(db):
    add_days(db, 0, 4)
    run(db, 2)
    first, second = db.another(), db.another()
    call = f"CALL run_fairness_report('log', '{spec_for(5)}', raise_on => 'never')"
    first.run(f"BEGIN; {call}")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(second.run, call)
        wait_for(db, "SELECT count(*) FROM pg_locks WHERE NOT granted")
        first.run("COMMIT")
        waiting.result()
    assert db.value("SELECT count(*) FROM fairness_history WHERE status IS NOT NULL") == 5


def test_a_stray_date_adds_few_periods(db):
    add_days(db, 0, 4)
    db.run(
        """INSERT INTO log (at, g, prediction)
           VALUES ('0001-01-01', 'a', true), ('infinity', 'a', true), (NULL, 'a', true)"""
    )
    found = statuses(db, 5)
    assert len(found) < 50 and found.endswith("p")


def with_small_group(people, selected, name="'c'"):
    """The log, and `people` more a day."""
    return f"""SELECT at, g, prediction FROM log UNION ALL
               SELECT timestamptz '{START} 12:00Z' + day * interval '24 hours', {name}, {selected}
               FROM generate_series(0, 89) day, generate_series(1, {people}) i"""


@pytest.mark.parametrize(("min_size", "last"), [(1, "f"), (30, "f"), (0.1, "i")])
def test_a_small_group_adds_up_over_the_periods(db, min_size, last):
    add_days(db, 0, 89)
    section = {"group_fairness": PARITY | {"min_size": min_size}}
    refused = statuses(db, 90, section, with_small_group(4, "day < 45 AND i <= 2"))
    assert refused[10:45] == "p" * 35 and "p" not in refused[48:] and refused[60:] == last * 30


def test_a_failure_outlasts_its_group(db):
    add_days(db, 0, 89)
    found = statuses(db, 90, source=with_small_group(40, "false", "CASE WHEN day < 20 THEN 'c' END"))
    assert found[19:] == "f" + "n" * 28 + "f" * 42


def test_quiet_weekends_are_no_collapse(db):
    add_days(db, 0, 20)
    assert "n" not in statuses(
        db, 21, source="SELECT * FROM log WHERE extract(isodow FROM at AT TIME ZONE 'UTC') < 6 OR i % 10 = 0"
    )


def test_a_new_spec_leaves_the_past_as_it_was(db):
    add_days(db, 0, 19, quota=30)
    run(db, 18, about={"model": "v1"})
    add_days(db, 3, 3, quota=30, people=10)
    assert run(db, 19, about={"model": "v2"}) == [day(3), day(18)]
    assert run(db, 20, about={"model": "v2"}, group_fairness=PARITY | {"min_ratio": 0.3}) == [day(19)]
    page = db.value("SELECT report_html(h) FROM fairness_history h")
    changes = [re.sub("<.*?>", "", change) for change in re.findall('<p class="changed">(.*)', page)]
    assert changes == ["A 19 Jan 2021. Model: v2, was v1.", "B 20 Jan 2021. Lowest ratio allowed: 0.3, was 0.8."]
    assert "Within the limits since 20 Jan 2021" in page


def message(db):
    return db.value("SELECT report_markdown(h) FROM fairness_history h")


@pytest.mark.parametrize(
    "breakage",
    ["DELETE FROM log WHERE g = 'b' AND i > 50 AND {}", "UPDATE log SET prediction = i > 2 WHERE {}"],
    ids=["refusals lost", "nearly all selected"],
)
def test_a_broken_feed_does_not_end_an_alarm(db, breakage):
    add_days(db, 0, 24, quota=25, people=400)
    db.run(breakage.format(f"at >= '{day(10)} 00:00Z'"))
    assert statuses(db, 25)[9:] == "f" + "n" * 15
    run(db, 25)
    assert "When last judged, on 10 Jan 2021, it failed" in message(db)


def test_a_pass_says_that_a_group_has_shrunk(db):
    add_days(db, 0, 10, people=400)
    db.run(f"DELETE FROM log WHERE g = 'b' AND i % 2 = 0 AND at >= '{day(10)} 00:00Z'")
    run(db, 11)
    assert message(db).startswith("**Passed") and "the group b has 200 rows, where about 300" in message(db)


@pytest.mark.parametrize(
    "model, record",
    [("v2", "10 failed, 1 passed."), ("v1", "11 passed. 10 of them had failed before the source changed.")],
)
def test_scoring_the_past_anew_does_not_hide_its_failures(db, model, record):
    add_days(db, 0, 10, quota=10, people=1000)
    run(db, 10, about={"model": "v1"})
    db.run("UPDATE log SET prediction = i <= 50")
    run(db, 11, about={"model": model})
    assert run(db, 11, about={"model": model}) == []
    assert record in message(db)


def test_the_summary_for_local_law_144_is_of_all_the_data(db):
    add_days(db, 0, 1)
    with pytest.raises(psycopg2.errors.InvalidParameterValue, match="cannot be used with time"):
        statuses(db, 2, {"group_fairness": PARITY | {"groups": ["g", "allocation"]}}, preset="ll144")
