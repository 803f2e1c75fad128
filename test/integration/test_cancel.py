"""Long work is stopped, and leaves a session that works. bench_safety.py measures how soon."""

import time
from concurrent.futures import ThreadPoolExecutor

import catalog
import psycopg2
import pytest
from conftest import Session
from shapes import Shape

DISTINCT = Shape(300_000, lotteries=300_000)
WIDE = Shape(300, outcomes=1000, features=100)

# Loose enough for a busy machine under a sanitizer.
STOPPED_WITHIN_SECONDS = 2.5

# Each would take far longer than that, nearly all of it after its rows are read.
LONG = {
    DISTINCT: ["envy_summary of lotteries", "envy_pairs", "envy_individuals", "group_envy", "envy_distribution"],
    WIDE: ["fit_ef_mixture", "fit_ef_mixture, convex", "fit_ef_mixture, certified"],
    Shape(1000, outcomes=30): ["fit_ef_neighbors", "ef_assign"],
}


def assert_stopped_cleanly(db, run):
    # The executor would notice the cancel in the end, so the error alone shows nothing.
    start = time.monotonic()
    with pytest.raises(psycopg2.errors.QueryCanceled):
        run()
    assert time.monotonic() - start < STOPPED_WITHIN_SECONDS
    db.run("RESET statement_timeout")
    assert db.value("SELECT application_name FROM pg_stat_activity WHERE pid = pg_backend_pid()") == ""
    assert db.value("SHOW transaction_read_only") == "off"
    assert db.value("SELECT count(*) FROM ef_assign($$SELECT 1 id, '{1,0}'::int[] utility, '{1,0}'::int[] loss$$)") == 1


@pytest.fixture(scope="module")
def tables():
    Session().run("CREATE DATABASE long_work")
    session = Session(dbname="long_work")
    session.run("CREATE EXTENSION envyfree")
    for shape in LONG:
        session.run(f"CREATE UNLOGGED TABLE {shape.table} AS {shape.select}")
    return session


@pytest.mark.parametrize(
    "shape, operation", [pytest.param(shape, name, id=name) for shape, names in LONG.items() for name in names]
)
def test_the_extensions_own_loops_are_stopped(tables, shape, operation):
    tables.run("SET statement_timeout = '500ms'")
    assert_stopped_cleanly(tables, lambda: tables.run(shape.query(operation)))


def test_every_function_is_stopped_while_it_reads_its_source(db):
    watcher = db.another()
    catalog.create_people(db)
    source = catalog.literal("SELECT * FROM people WHERE id < 9 OR pg_sleep(60) IS NULL")
    asleep = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
    with ThreadPoolExecutor() as pool:
        for call in (call for call in catalog.calls(db) if call.takes_source):
            running = pool.submit(db.run, call.given(source=source).sql)
            while not running.done() and not watcher.value(asleep):
                time.sleep(0.01)
            db.connection.cancel()
            assert_stopped_cleanly(db, running.result)
