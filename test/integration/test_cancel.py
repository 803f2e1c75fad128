"""Long work is stopped, and leaves a session that works. bench_safety.py measures how soon."""

import time
from concurrent.futures import ThreadPoolExecutor

import catalog
import psycopg2
import pytest
from shapes import Shape

DISTINCT = Shape(300_000, lotteries=300_000)
WIDE = Shape(300, outcomes=1000, features=100)

# Each would take many seconds, nearly all of them after its rows are read.
LONG = {
    DISTINCT: ["envy_summary of lotteries", "envy_pairs", "envy_individuals", "group_envy", "envy_distribution"],
    WIDE: ["fit_ef_mixture", "fit_ef_mixture, convex", "fit_ef_mixture, certified"],
    Shape(1000, outcomes=30): ["fit_ef_neighbors", "ef_assign"],
}


def assert_stopped_cleanly(db, run):
    with pytest.raises(psycopg2.errors.QueryCanceled):
        run()
    db.run("RESET statement_timeout")
    assert db.value("SHOW application_name") == ""
    assert db.value("SHOW transaction_read_only") == "off"
    assert db.value("SELECT count(*) FROM ef_assign($$SELECT 1 id, '{1,0}'::int[] utility, '{1,0}'::int[] loss$$)") == 1


@pytest.mark.parametrize("shape", LONG, ids=str)
def test_the_extensions_own_loops_are_stopped(db, shape):
    db.run(f"CREATE UNLOGGED TABLE {shape.table} AS {shape.select}")
    for operation in LONG[shape]:
        db.run("SET statement_timeout = '300ms'")
        assert_stopped_cleanly(db, lambda operation=operation: db.run(shape.query(operation)))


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
