"""A report's sections see the same rows, or the run ends in an error. test_citus.py covers shards."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
from conftest import wait_for

ROWS = "SELECT {} AS k, i % 2 AS sex, i % 3 = 0 AS prediction FROM generate_series(1, {}) i"


def people_seen(db, model):
    spec = {"discrimination": {"model": model, "sensitive": ["sex"]}, "group_fairness": {"groups": ["sex"]}}
    findings = "SELECT people FROM fairness_report('loans', %s) WHERE subject ? 'attributes'"
    return [people for (people,) in db.rows(findings, json.dumps(spec))]


@pytest.fixture
def loans(db):
    db.run(f"""CREATE TABLE loans (k int, sex int, prediction boolean) PARTITION BY LIST (k);
               CREATE TABLE first PARTITION OF loans FOR VALUES IN (1);
               INSERT INTO loans {ROWS.format(1, 100)}""")


def people_seen_while_attaching(db, rows):
    """The first section waits, in its last scan, until the partition is there."""
    other = db.another()
    other.run(f"CREATE TABLE second AS {ROWS.format(2, rows)}; SELECT pg_advisory_lock(1)")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(people_seen, db, "pg_advisory_xact_lock(1)::text || sex")
        wait_for(other, "SELECT count(*) FROM pg_locks WHERE NOT granted")
        other.run("ALTER TABLE loans ATTACH PARTITION second FOR VALUES IN (2)")
        other.run("SELECT pg_advisory_unlock(1)")
        return running.result()


def test_a_partition_attached_meanwhile_is_an_error(db, loans):
    with pytest.raises(psycopg2.errors.SerializationFailure, match="other rows"):
        people_seen_while_attaching(db, 50)
    assert people_seen(db, "sex") == [150, 150]


def test_an_empty_one_does_no_harm(db, loans):
    assert people_seen_while_attaching(db, 0) == [100, 100]


def test_a_foreign_partition_is_read_once(db, loans, new_database):
    remote = new_database()
    remote.run(f"""CREATE SEQUENCE reads;
                   CREATE VIEW growing AS {ROWS.format(2, "(SELECT 10 * nextval('public.reads'))")}""")
    db.run(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
            host '{os.environ["PGHOST"]}', port '{os.environ["PGPORT"]}', dbname '{remote.parameters["dbname"]}');
        CREATE USER MAPPING FOR CURRENT_USER SERVER remote;
        CREATE FOREIGN TABLE second PARTITION OF loans FOR VALUES IN (2)
            SERVER remote OPTIONS (table_name 'growing')""")
    assert people_seen(db, "sex") == [110, 110]
    assert db.value("SELECT people FROM discrimination_audit('loans', 'sex', '{sex}')") == 120
