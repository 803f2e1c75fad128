"""A backend's memory stays flat. Its size comes from the kernel, so GLPK's malloc counts too."""

import catalog
import psycopg2
import pytest
from conftest import MEASURES_MEMORY, memory_kb
from shapes import Shape

pytestmark = MEASURES_MEMORY

# Room for malloc's own habits. 10,000 calls may thus lose no more than 50 bytes each.
SLACK_KB = 512


def growth_kb(db, work, times):
    """Of the memory in use or its peak, after a tenth as many times to fill the caches."""
    work(times // 10)
    before = memory_kb(db)
    work(times)
    return max(after - earlier for after, earlier in zip(memory_kb(db), before, strict=True))


def in_one_transaction(db, query, failing=False):
    """Where nothing is cleaned up for the function by the end of a transaction."""
    body = f"PERFORM count(t) FROM ({query}) t"
    if failing:
        body = f"BEGIN {body}; ASSERT false, 'no error'; EXCEPTION WHEN OTHERS THEN END"
    return lambda times: db.run(f"DO $do$ BEGIN FOR i IN 1..{times} LOOP {body}; END LOOP; END $do$")


@pytest.fixture
def calls(db):
    """One overload of each function for each type of its first argument that is the extension's own."""
    catalog.create_people(db, 6)
    db.run("SET jit = off; SET client_min_messages = error; SET log_min_messages = fatal")
    found = (call for call in catalog.calls(db) if call.kind != "p")
    return {
        (call.name, *(a.type for a in call.arguments if a.name in ("model", "allocation"))): call for call in found
    }.values()


def repeats(call):
    """Fewer for the slow ones, which do all their work in a job that is freed whole."""
    if call.name.startswith("fit_") or call.name in ("ef_frontier", "proxy_scan"):
        return 100
    return 2000 if call.takes_source or call.name.startswith("report_") else 10_000


def test_calls(db, calls):
    growth = {str(c): growth_kb(db, in_one_transaction(db, c.sql), repeats(c)) for c in calls}
    assert {call: kb for call, kb in growth.items() if kb > SLACK_KB} == {}


def test_errors(db, calls):
    def failing(call):
        if call.takes_source:
            return call.given(source="'SELECT * FROM people WHERE 1 / (5 - id) >= 0'").sql
        return f"{call.sql} WHERE 1 / (5 - id) >= 0"

    growth = {str(c): growth_kb(db, in_one_transaction(db, failing(c), failing=True), 1000) for c in calls}
    assert {call: kb for call, kb in growth.items() if kb > SLACK_KB} == {}


@pytest.mark.parametrize(
    "query",
    [
        "SELECT fit_ef_mixture(features, utility, loss, '{\"components\": 100}') FROM people",
        "SELECT fit_ef_neighbors(features, utility, loss) FROM people",
        "SELECT * FROM ef_assign('people')",
    ],
)
def test_cancelled_fits(db, query):
    def cancel(times):
        for _ in range(times):
            with pytest.raises(psycopg2.errors.QueryCanceled):
                db.run(f"SET LOCAL statement_timeout = '30ms'; {query}")

    db.run(f"CREATE TABLE people AS {Shape(1000, outcomes=10).select}")
    cancel(10)
    before, _ = memory_kb(db)
    cancel(100)
    # What malloc keeps depends on how far each fit got. One solver that was not freed is megabytes.
    assert memory_kb(db)[0] - before < 16 * 1024


def test_scoring_ten_million_rows(db):
    db.run(f"CREATE TABLE models AS {Shape(1, outcomes=4, features=40).models}")
    points = [{"features": [point] * 40, "allocation": [1]} for point in range(2)]
    db.run(f"UPDATE models SET neighbors = {catalog.literal({'version': 1, 'points': points})}")
    db.run(f"CREATE TABLE people AS {Shape(1000, features=40).select}")
    query = """
        SET max_parallel_workers_per_gather = 0; SET jit = off;
        SELECT count(ef_probabilities(mixture, features)), count(ef_predict(neighbors, features, id))
        FROM models, people, generate_series(1, %s)"""
    # The peak seems to rise when the system takes back cached pages. A byte a row would still be 10 MB.
    assert growth_kb(db, lambda rows: db.run(query, rows // 1000), 10_000_000) <= 6 * SLACK_KB


def test_a_solver_that_runs_out_of_memory(db):
    def refuse(times):
        for megabytes in [2, 3, 4, 5] * (times // 4):
            with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded, match="solver"):
                db.run(f"SET LOCAL envyfree.max_memory = '{megabytes}MB'; SELECT ef_assign('people')")

    db.run(f"CREATE TABLE people AS {Shape(99, outcomes=100).select}")
    assert growth_kb(db, refuse, 100) < 4096
