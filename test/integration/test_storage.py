"""Stored models and histories come through a dump, binary COPY and pg_upgrade whole."""

import os
import subprocess
from pathlib import Path

import psycopg2
import pytest
from conftest import ROOT
from workload import AGGREGATES, PEOPLE, SCORES, SPEC

STORED = "models", "fairness_history"


def store(session):
    session.run(f"""
        CREATE EXTENSION envyfree;
        CREATE TABLE people AS {PEOPLE};
        CREATE TABLE models AS
        SELECT {AGGREGATES["fit_ef_mixture"]} AS model, {AGGREGATES["fit_ef_neighbors"]} AS neighbors FROM people""")
    for _ in range(2):
        session.run("CALL run_fairness_report('people', %s)", SPEC)


def contents(session):
    return (
        session.rows("SELECT ef_mixture_send(model)::text, ef_neighbors_send(neighbors)::text FROM models"),
        sorted(session.rows("SELECT h::text FROM fairness_history h")),
        session.rows("SELECT report_html(h) FROM fairness_history h"),
        session.rows(SCORES.format("people")),
    )


def test_dump_and_restore(new_database):
    original, restored = new_database(), new_database()
    store(original)
    restored.psql(original.dump())
    assert contents(restored) == contents(original)


def test_binary_copy(new_database, tmp_path):
    session = new_database()
    store(session)
    expected = contents(session)
    for table in STORED:
        session.psql(f"""
            \\copy {table} TO '{tmp_path}/{table}' (FORMAT binary)
            TRUNCATE {table};
            \\copy {table} FROM '{tmp_path}/{table}' (FORMAT binary)""")
    assert contents(session) == expected


@pytest.mark.skipif("NEWER_BINDIR" not in os.environ, reason="make test-upgrade runs this")
def test_pg_upgrade(start_server, monkeypatch):
    def as_server(*command):
        subprocess.run([ROOT / "scripts/as-server", *command], check=True)

    old = start_server(name="old")
    store(old)
    expected, old_version = contents(old), old.connection.server_version
    # PostgreSQL 15.20 gives every column an option, pg_attver, that 18.6 cannot restore: any table would fail.
    old.run("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ~ '^{pg_attver=[0-9]+}$'")
    as_server("pg_ctl", "-s", "-D", "old", "stop")

    old_bindir = os.environ["PATH"].split(":")[0]
    monkeypatch.setenv("PATH", os.environ["NEWER_BINDIR"], prepend=":")
    as_server(*"initdb -D new -U postgres -A trust -E UTF8 --no-locale --no-data-checksums".split())
    as_server("env", "-u", "PGHOST", "pg_upgrade", "-b", Path(old_bindir), "-d", "old", "-D", "new", "-p1", "-P2")

    new = start_server(name="new")
    assert new.connection.server_version > old_version
    assert contents(new) == expected


def test_a_materialized_view_needs_the_sources_schema(db):
    db.run(f"CREATE TABLE people AS {PEOPLE}")
    for name, source in ("bare", "people"), ("qualified", "public.people"):
        db.run(f"CREATE MATERIALIZED VIEW {name} AS SELECT * FROM fairness_gaps('{source}', '{{sex}}') WITH NO DATA")
    # As in a restore.
    db.run("SET search_path = ''; REFRESH MATERIALIZED VIEW public.qualified")
    with pytest.raises(psycopg2.errors.UndefinedTable, match="give each name in a source or model its schema"):
        db.run("REFRESH MATERIALIZED VIEW public.bare")
