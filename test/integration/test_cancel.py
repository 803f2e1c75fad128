"""Long work is stopped, and leaves a session that works. bench_safety.py measures how soon."""

import time
from concurrent.futures import ThreadPoolExecutor

import catalog
import psycopg2
import pytest
from conftest import Session
from shapes import Shape

DISTINCT = Shape(200_000, lotteries=200_000)
WIDE = Shape(300, outcomes=1000, features=100)

# Loose enough for a busy machine under a sanitizer.
STOPPED_WITHIN_SECONDS = 2

# Each would go on for several times that, after its rows are read.
LONG = {
    DISTINCT: ["envy_summary of lotteries", "envy_pairs", "envy_individuals", "group_envy", "envy_distribution"],
    WIDE: ["fit_ef_mixture, certified"],
    Shape(900, outcomes=1000, features=300): ["fit_ef_mixture", "fit_ef_mixture, convex"],
    Shape(20_000, outcomes=500): ["fit_ef_forest", "fit_ef_policy", "ef_frontier"],
    Shape(500, outcomes=15): ["fit_ef_neighbors", "ef_assign"],
}


def assert_stopped_cleanly(db, query, sign):
    """Cancels the query once its row of pg_stat_activity shows `sign`."""
    watcher = db.another()
    activity = f"FROM pg_stat_activity WHERE pid = {db.connection.get_backend_pid()}"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(db.run, query)
        while not running.done() and not watcher.value(f"SELECT {sign} {activity}"):
            time.sleep(0.01)
        start = time.monotonic()
        db.connection.cancel()
        assert isinstance(running.exception(), psycopg2.errors.QueryCanceled)
    # The executor would notice the cancel in the end, so the error alone shows nothing.
    assert time.monotonic() - start < STOPPED_WITHIN_SECONDS
    assert db.value(f"SELECT application_name {activity}") == ""
    assert db.value("SHOW transaction_read_only") == "off"
    assert db.value("SELECT count(*) FROM ef_assign($$SELECT 1 id, '{1,0}'::int[] utility, '{1,0}'::int[] loss$$)") == 1


@pytest.fixture(scope="module")
def tables():
    Session().run("CREATE DATABASE long_work")
    session = Session(dbname="long_work")
    # While it waits for workers, the server's own code would notice the cancel.
    session.run("CREATE EXTENSION envyfree; SET max_parallel_workers_per_gather = 0; SET envyfree.kernel = portable")
    for shape in LONG:
        session.run(f"CREATE UNLOGGED TABLE {shape.table} AS {shape.select}")
    return session


@pytest.mark.parametrize(
    "shape, operation", [pytest.param(shape, name, id=name) for shape, names in LONG.items() for name in names]
)
def test_the_extensions_own_loops_are_stopped(tables, shape, operation):
    assert_stopped_cleanly(tables, shape.query(operation), "application_name ~ 'envyfree: '")


def test_every_function_is_stopped_while_it_reads_its_source(db):
    catalog.create_people(db)
    source = catalog.literal("SELECT * FROM people WHERE id < 9 OR pg_sleep(60) IS NULL")
    for call in (call for call in catalog.calls(db) if call.takes_source):
        assert_stopped_cleanly(db, call.given(source=source).sql, "wait_event = 'PgSleep'")
