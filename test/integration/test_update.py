"""From the last release to this build: installed over it, then ALTER EXTENSION UPDATE, then dumped and restored."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import ROOT, Session, many_fits, scripts_folder, shell
from doc_examples import pages_in, run_examples
from workload import AGGREGATES, PEOPLE, RELEASED_FUNCTIONS, SCORES, SPEC, aggregate, assert_same, rounded

RELEASE, COMMIT = "0.1.0", "bc8e751"
VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'envyfree'"
UNNAMED = '{"group_fairness": {"groups": ["sex"], "min_ratio": 0.5, "positive": true}}'
MODEL = '{"version": 1, "components": [{"weight": 1, "intercepts": [0, 0.2], "coefficients": [[1, 0], [0, 1]]}]}'
OFFER = f"ef_predict('{MODEL}'::ef_mixture, features, id)"
DRAW = "perturb(team, ARRAY[0, 1, 2], id)"
VIEWS = [f"CREATE VIEW of_{name} AS SELECT * FROM {call.format('people')}" for name, call in RELEASED_FUNCTIONS.items()]

STORED = f"""
    CREATE EXTENSION envyfree;
    CREATE TABLE people AS {PEOPLE};
    CREATE TABLE models AS
    SELECT {AGGREGATES["fit_ef_mixture"]} AS model, {AGGREGATES["fit_ef_neighbors"]} AS neighbors FROM people;
    CREATE SCHEMA eu CREATE VIEW loans AS TABLE public.people;
    CALL run_fairness_report('people', $${SPEC}$$);
    CALL run_fairness_report('eu.loans', '{UNNAMED}');
    ALTER TABLE people ADD offer integer GENERATED ALWAYS AS ({OFFER}) STORED;
    CREATE INDEX ON people ({DRAW});
    CREATE VIEW summary AS SELECT (envy_summary(utility, allocation)).* FROM people;
    {";".join(VIEWS)}"""

CATALOG = """
    SELECT pg_describe_object(classid, objid, 0),
           (SELECT description FROM pg_description WHERE (classoid, objoid) = (classid, objid)),
           (SELECT CASE prokind WHEN 'a' THEN pg_get_function_arguments(oid) || proparallel::text
                                ELSE pg_get_functiondef(oid) END || coalesce(proacl::text, '')
            FROM pg_proc WHERE (tableoid, oid) = (classid, objid)),
           (SELECT to_jsonb(a) - 'aggtranstype' - 'aggmtranstype'
            FROM pg_aggregate a WHERE classid = 'pg_proc'::regclass AND aggfnoid = objid),
           (SELECT ARRAY[typinput, typoutput, typreceive, typsend]::text || typalign::text || typstorage::text
                   || ARRAY(SELECT attname || ' ' || atttypid::regtype FROM pg_attribute
                            WHERE attrelid = typrelid AND NOT attisdropped ORDER BY attnum)::text
            FROM pg_type WHERE (tableoid, oid) = (classid, objid)),
           (SELECT ROW(oprcode, oprcom::regoperator, oprnegate::regoperator, oprrest, oprjoin, oprcanhash)::text
            FROM pg_operator WHERE (tableoid, oid) = (classid, objid)),
           (SELECT ROW(castfunc::regprocedure, castcontext)::text FROM pg_cast WHERE (tableoid, oid) = (classid, objid))
    FROM pg_depend WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'envyfree')
    ORDER BY 1"""


@pytest.fixture(scope="module")
def release():
    """The released tree. Each build has its own, since they may be tested side by side."""
    tree = Path(os.environ["SANDBOX_BUILD"]) / f"release-{RELEASE}"
    if subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True).returncode != 0:
        pytest.skip("this copy has no git history")
    if not tree.exists():
        tree.mkdir(parents=True)
        shell("bash", "-c", f'git archive {COMMIT} | tar -x -C "$0"', tree, cwd=ROOT)
    return tree


@contextmanager
def installed(tree):
    """As a package would: each version's files take the place of the other's."""

    def install(build):
        shell("make", "-s", "-C", build, "install", f"DESTDIR={os.environ['SANDBOX_DESTDIR']}")

    install(shell(tree / "scripts/build", env=os.environ | {"COPT": ""}))
    try:
        yield
    finally:
        (scripts_folder() / f"envyfree--{RELEASE}.sql").unlink()
        install(os.environ["SANDBOX_BUILD"])


def lasting(row):
    """Without the time, and what the changelog says has changed: intervals, and with them verdicts."""
    if not isinstance(row, dict):
        return row
    return {key: value for key, value in row.items() if not re.search("run_at|ci_low|ci_high|status|detail|exact", key)}


def view_rows(db, name):
    rows = [lasting(row) for (row,) in db.rows(f"SELECT to_jsonb(t) FROM of_{name} t")]
    return sorted(rows, key=lambda row: str(rounded(row)))


def contents(db):
    db.run("SET enable_seqscan = off; SET jit = off")
    return {name: view_rows(db, name) for name in RELEASED_FUNCTIONS} | {
        "models": db.rows("SELECT ef_mixture_send(model)::text, ef_neighbors_send(neighbors)::text FROM models"),
        "texts": db.rows("SELECT model::text, neighbors::jsonb::text, ef_describe(model)::text FROM models"),
        "scores": str(db.rows(SCORES.format("people"))),
        "neighbours": str(db.rows(SCORES.format("people").replace("(model,", "(neighbors,"))),
        "keys": db.rows("SELECT ef_predict(model, features, md5(id::text)) FROM people, models ORDER BY id"),
        "history": sorted(db.rows("SELECT h::text FROM fairness_history h")),
        "verdict": db.value("SELECT split_part(report_markdown(h), '. ', 1) FROM fairness_history h"),
        "summary": lasting(db.value("SELECT to_jsonb(summary) FROM summary")),
        "aggregates": [lasting(aggregate(db, name, "people")) for name in AGGREGATES if not name.startswith("fit_")],
        "indexed": db.rows(f"SELECT id FROM people WHERE {DRAW} = 1 ORDER BY id"),
        "computed": db.rows(f"SELECT {DRAW}, offer, {OFFER} FROM people ORDER BY id"),
    }


@pytest.fixture(scope="module")
def released(release):
    """Leaves what the release stored in a template. Returns how that release read it, and its dump."""
    if Session().value("SHOW debug_assertions") == "on":
        pytest.skip("the release's own audits fail one of the server's assertions")
    with installed(release):
        Session().run("CREATE DATABASE released")
        db = Session(dbname="released")
        db.psql(STORED)
        assert db.value(VERSION) == RELEASE
        found = contents(db), db.dump()
        db.connection.close()
    return found


@pytest.fixture
def old(released, new_database):
    """A database of the release, in a backend that loads this build's library."""
    return new_database("TEMPLATE released")


def test_everything_reads_the_same_at_each_step(released, old, new_database):
    expected, old_dump = released
    assert_same(contents(old), expected)
    old.run("ALTER EXTENSION envyfree UPDATE")
    assert_same(contents(old), expected)
    for dump in old.dump(), old_dump:
        restored = new_database()
        restored.psql(dump)
        assert_same(contents(restored), expected)


def test_the_updated_catalog_is_a_fresh_one(old, db):
    old.run("CREATE FUNCTION fairness_report(day date) RETURNS integer RETURN 1")
    old.run("ALTER EXTENSION envyfree UPDATE")
    assert old.value(VERSION) == db.value(VERSION) != RELEASE
    assert len(db.rows(CATALOG)) > 100
    assert old.rows(CATALOG) == db.rows(CATALOG)
    assert db.rows("SELECT proname FROM pg_proc WHERE proname ~ '_0_1_0$|^envyfree_replace'") == []


def test_the_update_names_what_uses_perturb(old):
    old.run("CREATE FUNCTION drawn(id int) RETURNS text IMMUTABLE RETURN perturb('a'::text, '{a,B,c}', id)")
    old.run("CREATE INDEX indirect ON people (drawn(id)); ALTER EXTENSION envyfree UPDATE")
    (users,) = re.findall(r"It is used by (.*)\.", "".join(old.connection.notices))
    assert set(users.split(", ")) == {"index people_perturb_idx", "function drawn(integer)", "index indirect"}


@pytest.mark.parametrize("updated", [False, True])
def test_a_history_continues_its_trend(old, updated):
    if updated:
        old.run("ALTER EXTENSION envyfree UPDATE")
    old.run("CALL run_fairness_report('eu.loans', %s)", UNNAMED)
    old.run("CALL run_fairness_report('people', %s)", SPEC)
    runs = old.rows("SELECT report, count(DISTINCT run_at) FROM fairness_history GROUP BY 1 ORDER BY 1")
    assert runs == [("loans", 2), ("nightly", 2)]
    assert old.value("SELECT report_html(h) FROM fairness_history h").count("2 runs since") == 2


@many_fits
def test_the_releases_examples_still_run(release, new_database):
    pages = pages_in(release)
    assert len(pages) > 10
    for page in pages:
        assert list(run_examples(page, new_database()))
