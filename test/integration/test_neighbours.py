"""The extension beside what else a server holds: other extensions' hooks, GLPK's users, and users' functions."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import catalog
import psycopg2
import pytest
from conftest import shell, wait_for
from shapes import Shape

# Their constants lie past the end of the audit's own query, and out of order.
MODELS = [
    "score > 0.5 AND id > 3 OR sex = 'm'",
    " " * 5000 + "sex IN ('secret', 'm') OR id = ANY (ARRAY[4321, 8765])",
    "(SELECT count(*) > 4321 FROM people p WHERE p.sex = people.sex AND p.race <> 'secret')",
]


def test_stored_query_texts_are_sensible(db):
    db.run("CREATE EXTENSION pg_stat_statements")
    catalog.create_people(db)
    for call in (call for call in catalog.calls(db) if call.takes_source):
        db.run(call.sql)
    for model in MODELS:
        for domains in None, json.dumps({"sex": ["f", "m", *map(str, range(98))], "id": [1, 2, 3, 4, 5]}):
            sensitive = ["sex", "id"] if domains else ["sex"]
            db.run("SELECT discrimination_audit('people', %s, %s, domains => %s)", model, sensitive, domains)

    texts = db.rows("""SELECT query FROM pg_stat_statements JOIN pg_database d ON d.oid = dbid
                       WHERE datname = current_database() AND NOT toplevel AND query ~ 'public.people'""")
    assert len(texts) > 10
    assert ("SELECT people.sex, $1, $2, $3 FROM public.people",) in texts
    for (text,) in texts:
        assert not re.search("secret|4321", text)
        # Whatever else is wrong with it, such as the types of its parameters, it parses.
        try:
            db.run(f"PREPARE stored AS {text}; DEALLOCATE stored")
        except psycopg2.Error as error:
            assert not isinstance(error, psycopg2.errors.SyntaxError), text


def test_progress_leaves_the_setting_alone(db):
    db.run("""SET application_name = 'scoring'; SET max_parallel_workers_per_gather = 0;
              CREATE TABLE people AS SELECT i, i % 2 AS sex FROM generate_series(1, 30000) i""")
    model = "sex = 1 AND current_setting('application_name') = 'scoring' AND (i > 1 OR pg_sleep(0.1) IS NOT NULL)"
    assert db.value("SELECT risk FROM discrimination_audit('people', %s, '{sex}')", model) == 1


@pytest.mark.parametrize(
    "name, shown",
    [
        ("citus_internal gpid=10000012345", r" \[envyfree: counting pairs \d+%\]"),
        ("a name of some forty characters, or near", r" \[envyfree: \d+%\]"),
        ("x" * 60, ""),
    ],
)
def test_progress_never_cuts_the_name(db, name, shown):
    db.run(f"CREATE TABLE people AS {Shape(100_000, lotteries=100_000).select}")
    db.run("SET application_name = %s; SET envyfree.kernel = portable; SET max_parallel_workers_per_gather = 0", name)
    watcher = db.another()
    activity = f"SELECT application_name FROM pg_stat_activity WHERE pid = {db.connection.get_backend_pid()}"
    caught = "DO $$ BEGIN PERFORM envy_individuals('people'); EXCEPTION WHEN query_canceled THEN END $$"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(db.run, caught)
        time.sleep(0 if shown else 1)
        assert re.fullmatch(name + shown, wait_for(watcher, f"SELECT ({activity} AND application_name ~ '{shown}')"))
        db.connection.cancel()
        running.result()
    assert watcher.value(activity) == name


@pytest.fixture
def glpk_blocks(db):
    library = Path(os.environ["SANDBOX"]) / "glpk_neighbour.so"
    folders = shell(os.environ["PG_CONFIG"], "--includedir-server", "--includedir").splitlines()
    source = Path(__file__).with_name("glpk_neighbour.c")
    compiler = shell(os.environ["PG_CONFIG"], "--cc").split()
    shell(*compiler, "-shared", "-fPIC", *(f"-I{folder}" for folder in folders), source, "-o", library)
    # The extension brings GLPK with it.
    db.run(f"""LOAD 'envyfree'; CREATE FUNCTION glpk_blocks(integer) RETURNS integer LANGUAGE C AS '{library}';
               CREATE TABLE people AS {Shape(1000, outcomes=30).select}""")
    return lambda columns=0: db.value("SELECT glpk_blocks(%s)", columns)


def test_other_glpk_problems_survive_ours(db, glpk_blocks):
    # Theirs is larger than our limit.
    held = glpk_blocks(200_000)
    db.run("SET envyfree.max_memory = '16MB'")
    assert db.value("SELECT count(*) FROM ef_assign('SELECT * FROM people LIMIT 30')") == 30
    db.run("SELECT fit_ef_mixture(features, utility[:3], loss[:3]) FROM people WHERE id < 100")
    assert glpk_blocks() == held
    assert glpk_blocks(200_000) > held


def test_a_cancelled_solve_leaves_nothing_of_ours(db, glpk_blocks):
    held = glpk_blocks(10)
    with pytest.raises(psycopg2.errors.QueryCanceled):
        db.run("SET LOCAL statement_timeout = '500ms'; SELECT ef_assign('people')")
    assert glpk_blocks() in (0, held)


def test_users_functions_may_have_our_names(db, new_database):
    names = db.rows("""SELECT DISTINCT proname FROM pg_proc JOIN pg_depend ON objid = oid AND deptype = 'e'
                       WHERE classid = 'pg_proc'::regclass""")
    assert ("fairness_report",) in names
    other = new_database()
    for (name,) in names:
        other.run(f"CREATE FUNCTION {name}(day date) RETURNS integer RETURN 1")
    other.run("CREATE EXTENSION envyfree")
    assert other.value("SELECT fairness_report(current_date)") == 1
    assert other.value("SELECT obj_description('fairness_report(date)'::regprocedure)") is None
