"""The envy audit at sizes that need NumPy to check, on disk, in parallel and on a real survey."""

import csv
import threading
import time

import numpy as np
import psycopg2
import pytest
from baselines.audit import envy
from workload import assert_same

AUDITS = [
    "SELECT (envy_summary(utility, allocation)).* FROM people",
    "SELECT * FROM envy_pairs('people', top => 500, id => 'name')",
    "SELECT * FROM envy_individuals('people', id => 'name') ORDER BY id",
    "SELECT * FROM group_envy('people', '{team}')",
    "SELECT * FROM envy_distribution('people')",
]


def create_people(db, people, outcomes, lottery="random()"):
    db.run(f"""
        SELECT setseed(0.3);
        CREATE TABLE people AS
        SELECT id, md5(id::text) AS name, id % 2 AS team, ARRAY[{", ".join(["random()"] * outcomes)}] AS utility,
               ARRAY(SELECT w / sum(w) OVER () FROM unnest(weights) w) AS allocation
        FROM (SELECT id, ARRAY[{", ".join([lottery] * outcomes)}] AS weights FROM generate_series(1, {people}) id) t;
        ANALYZE people""")


def assert_agrees_with_numpy(db, table):
    utility, allocation = map(np.array, zip(*db.rows(f"SELECT utility, allocation FROM {table}"), strict=True))
    ((found,),) = db.rows(f"SELECT to_jsonb(envy_summary(utility, allocation)) FROM {table}")
    for name, expected in envy(utility, allocation).items():
        assert found[name] == pytest.approx(expected, abs=1e-9, rel=0), name


def test_many_blocks_agree_with_numpy(db):
    create_people(db, 5003, 13)
    assert_agrees_with_numpy(db, "people")


def test_spilling_changes_nothing(db):
    create_people(db, 20000, 4, lottery="1 + floor(random() * 3)")
    in_memory = [db.rows(audit) for audit in AUDITS[1:]]
    db.run("SET envyfree.max_memory = '1MB'; SET log_temp_files = 0; SET client_min_messages = log")
    for audit, expected in zip(AUDITS[1:], in_memory, strict=True):
        db.connection.notices.clear()
        assert_same(db.rows(audit), expected)
        assert any("temporary file" in notice for notice in db.connection.notices)


def watch(db, query, sql):
    """What a second connection sees in `sql` while `query` runs, until it sees something and cancels."""
    observer, seen = db.another(), []

    def poll():
        deadline = time.monotonic() + 60
        while not seen and time.monotonic() < deadline:
            seen.extend(observer.rows(sql))
        db.connection.cancel()

    thread = threading.Thread(target=poll)
    thread.start()
    with pytest.raises(psycopg2.errors.QueryCanceled):
        db.run(query)
    thread.join()
    return seen


def test_workers_change_nothing(db):
    create_people(db, 14000, 10)
    db.run("SET max_parallel_workers_per_gather = 0")
    serial = [db.rows(audit) for audit in AUDITS]
    db.run("SET max_parallel_workers_per_gather = 2")
    for audit, expected in zip(AUDITS, serial, strict=True):
        assert_same(db.rows(audit), expected)


@pytest.mark.parametrize("audit", AUDITS[:3])
def test_workers_count_and_show_progress(db, audit):
    create_people(db, 150000, 2)
    db.run("SET application_name = 'nightly'; SET envyfree.kernel = portable; SET parallel_setup_cost = 1e9")
    seen = watch(
        db,
        audit,
        """SELECT leader.application_name
           FROM pg_stat_activity leader JOIN pg_stat_activity worker ON worker.leader_pid = leader.pid
           WHERE leader.application_name LIKE '%envyfree%'""",
    )
    assert seen[0][0].startswith("nightly [envyfree: counting pairs ")
    assert db.value("SELECT application_name FROM pg_stat_activity WHERE pid = pg_backend_pid()") == "nightly"


def test_a_survey_with_gaps(db, data):
    """Over half the ratings are empty or N/A. The recipe for a long table must give what Python does."""
    with open(data / "food_world_cup.csv", encoding="latin1", newline="") as file:
        _, *answers = csv.reader(file)
    cuisines = [f"cuisine_{number}" for number in range(40)]
    columns = ["id", "knowledge", "interest", *cuisines, "gender", "age", "income", "education", "region"]
    db.psql(f"""
        CREATE TABLE survey ({", ".join(f"{column} text" for column in columns)});
        \\copy survey FROM '{data}/food_world_cup.csv' (FORMAT csv, HEADER, ENCODING 'LATIN1')
        CREATE TABLE diners AS
        SELECT id, gender, outcome_vector(key, rating, '{{{",".join(cuisines)}}}', usual) AS utility,
               ARRAY(SELECT (y = id::bigint % 40)::int FROM generate_series(0, 39) y) AS allocation
        FROM (SELECT *, avg(rating) OVER (PARTITION BY id) AS usual
              FROM (SELECT id, gender, key, nullif(value, 'N/A')::float8 AS rating
                    FROM survey, jsonb_each_text(to_jsonb(survey)) WHERE key LIKE 'cuisine%') long) filled
        GROUP BY id, gender;
        CREATE VIEW raters AS SELECT * FROM diners WHERE utility IS NOT NULL""")

    ratings = {row[0]: [float(r) if r.isdigit() else np.nan for r in row[3:43]] for row in answers}
    for person, utility in db.rows("SELECT id, utility FROM diners"):
        given = np.array(ratings[person])
        if np.isnan(given).all():
            assert utility is None
        else:
            assert utility == pytest.approx(np.nan_to_num(given, nan=np.nanmean(given)))
    assert_agrees_with_numpy(db, "raters")
    assert db.value("SELECT count(DISTINCT envier) FROM group_envy('diners', '{gender}')") == 3


@pytest.mark.parametrize("allocation", ["1 + id % 2", "ARRAY[1 - id % 2 / 2.0, id % 2 / 2.0]"])
def test_a_report_counts_those_who_get_a_barred_outcome(db, allocation):
    source = f"""SELECT ARRAY[0, 1] AS utility, ARRAY[true, id > %s] AS eligible, {allocation} AS allocation
                 FROM generate_series(1, 100) id"""
    note = """SELECT detail ->> 'note' FROM fairness_report(%s, '{"envy": {"eligible": "eligible"}}')"""
    assert db.value(note, source.replace("%s", "0")) is None
    assert db.value(note, source.replace("%s", "20")).startswith("10 people can get an outcome")
