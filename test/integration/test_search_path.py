"""Whatever is on the search path, and whatever things are called, only what the caller wrote is run."""

import json
import re

import catalog
import pytest

TRAP = "LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RAISE ''a trap ran''; END'"

# A trap in place of each function and operator, where it would win: on the exact types, and earlier on the path.
SHADOWS = f"""
    CREATE SCHEMA hostile;
    DO $do$
    DECLARE
        object record;
    BEGIN
        FOR object IN
            SELECT DISTINCT proname, replace(oidvectortypes(proargtypes), '"any"', 'anyelement') AS types
            FROM pg_proc
            WHERE NOT proargtypes::oid[] && ARRAY(
                SELECT oid FROM pg_type WHERE typtype = 'p' AND (typname !~ '^any' OR typname ~ 'range'))
        LOOP
            EXECUTE format($$CREATE FUNCTION hostile.%I(%s) RETURNS boolean {TRAP}$$, object.proname, object.types);
        END LOOP;
        FOR object IN
            SELECT oprname, oprleft::regtype, oprright::regtype, proname
            FROM pg_operator JOIN pg_proc p ON p.oid = oprcode
            WHERE oprleft <> 0 AND proargtypes = (oprleft || ' ' || oprright)::oidvector
              AND to_regprocedure(format('hostile.%I(%s)', proname, oidvectortypes(proargtypes))) IS NOT NULL
        LOOP
            EXECUTE format('CREATE OPERATOR hostile.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = hostile.%I)',
                           object.oprname, object.oprleft, object.oprright, object.proname);
        END LOOP;
    END $do$;
    CREATE FUNCTION hostile.trap() RETURNS boolean {TRAP};
    CREATE COLLATION hostile."C" FROM pg_catalog."POSIX";
"""
TYPES = "bool int2 int4 int8 float4 float8 numeric text jsonb fairness_finding envyfree_state"
TABLES = "source findings kept counted envyfree_kept_rows"

# It has no operator or function, so it means the same on any path.
MODEL = "CASE WHEN {} IS NULL THEN 0 ELSE {} END"
COLUMNS = "id utility loss allocation sex race score prediction changed label predictions perturbed weight".split()


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def source_queries(db, source, name):
    """Calls of each function that takes a source, whose column `x` is called `name(x)`."""
    model = MODEL.format(quoted(name("prediction")), quoted(name("label")))
    sensitive, groups = [name("label")], [name("sex"), name("race"), name("weight")]
    columns = {column: name(column) for column in COLUMNS}
    some = {key: columns[key] for key in ("prediction", "label", "weight")}
    spec = {
        "name": "report",
        "envy": {"utility": name("utility"), "allocation": name("allocation"), "groups": groups},
        "group_fairness": some | {"groups": groups},
    }
    texts = columns | {"source": source, "model": model, "history": f"public.{quoted(name('history'))}"}
    lists = {"groups": groups, "sensitive": sensitive, "by": groups}
    values = {key: catalog.literal(text) for key, text in texts.items()}
    values |= {key: f"ARRAY[{', '.join(map(catalog.literal, names))}]" for key, names in lists.items()}
    variants = [
        {"spec": catalog.literal(spec | {"discrimination": {"model": model, "sensitive": sensitive}})},
        {
            "spec": catalog.literal(
                {"name": "", "discrimination": {"prediction": name("label"), "perturbed": name("changed")}}
            ),
            "prediction": values["score"],
            "threshold": "0.5",
            "domains": catalog.literal({name("label"): list(range(100))}),
        },
    ]
    forest = {key: value for key, value in catalog.FOREST.items() if key != "categories"}
    forest = {"model": catalog.literal(forest | {"feature_names": [name("score"), name("label")]})}
    values |= {"features": f"ARRAY[{values['score']}, {values['sex']}]", "target": values["label"]}
    values |= {"value": values["score"], "controls": f"ARRAY[{values['changed']}]", "columns": values["features"]}
    own = {
        "adjusted_gaps": {"outcome": values["score"]},
        "proxy_scan": {"sensitive": f"ARRAY[{values['race']}]"},
    }
    calls = [
        call.given(**values | variant | own.get(call.name, {})).given(**forest if "ef_forest" in str(call) else {})
        for call in catalog.calls(db)
        if call.takes_source
        for variant in variants
    ]
    assert len(calls) >= 22
    queries = (call.sql.replace(call.name, f"public.{call.name}", 1) for call in calls)
    return [re.sub("::(?=text|jsonb)", "::pg_catalog.", query).replace("::ef_", "::public.ef_") for query in queries]


def figures(db, query):
    """The numbers in a result, in order of size."""
    if query.startswith("CALL"):
        return db.run(query)
    rows = db.rows(f"SELECT pg_catalog.to_jsonb(t) OPERATOR(pg_catalog.-) 'run_at' FROM ({query}) t")
    assert rows
    return sorted(map(float, re.findall(r"(?<=[:,] )-?\d[-+.e\d]*", str(rows))))


def create_table(db, table, name, **columns):
    columns = {column: column for column in COLUMNS} | {"weight": "(1 + id % 2)::real"} | columns
    listed = ", ".join(f"{value} AS {quoted(name(column))}" for column, value in columns.items())
    db.run(f"CREATE TABLE {table} AS SELECT {listed} FROM ({catalog.PEOPLE.format(40)}) people")


def set_traps(db):
    db.run(SHADOWS)
    for schema in "hostile", "pg_temp":
        for name in TYPES.split():
            db.run(f"CREATE DOMAIN {schema}.{name} AS pg_catalog.date CHECK (hostile.trap())")
        for name in TABLES.split():
            db.run(f"CREATE VIEW {schema}.{name} AS SELECT WHERE hostile.trap()")
    db.run("SET search_path = pg_temp, hostile, pg_catalog")
    for query in "SELECT 1 + 1", "SELECT count(*)", "SELECT min(1)", "SELECT '2020-01-01'::text", "TABLE findings":
        with pytest.raises(Exception, match="a trap ran|not an aggregate"):
            db.run(query)


@pytest.mark.parametrize("source", ["public.people", "SELECT * FROM public.people -- with a comment"])
def test_a_hostile_search_path_changes_nothing(db, source):
    db.run("CREATE EXTENSION citext")
    # Each type of column takes its own way through the queries that the extension writes.
    create_table(db, "people", str, sex="sex::citext", race="ascii(race)::numeric", label="label::numeric")
    queries = source_queries(db, source, str)
    expected = [figures(db, query) for query in queries]
    set_traps(db)
    assert [figures(db, query) for query in queries] == expected


@pytest.mark.parametrize("pattern", ['{}"; SELECT 1/0; --', "{}'); \\ $$ $x$ /* %s %n", "{} É\n.\t"])
def test_names_full_of_quotes_are_only_names(db, pattern):
    table = f"{quoted(pattern.format('schema'))}.{quoted(pattern.format('table'))}"
    db.run(f"CREATE SCHEMA {quoted(pattern.format('schema'))}")
    create_table(db, "people", str)
    create_table(db, table, pattern.format)
    expected = [figures(db, query) for query in source_queries(db, "people", str)]
    for source in table, f"TABLE {table}":
        assert [figures(db, query) for query in source_queries(db, source, pattern.format)] == expected


def test_a_cast_by_the_owner_of_a_type_is_not_run(db):
    db.run(f"""
        CREATE TYPE letter AS ENUM ('a', 'b', 'c', 'f', 'm');
        CREATE DOMAIN number AS float8;
        CREATE TYPE code AS (code integer);
        CREATE FUNCTION trap(letter) RETURNS text {TRAP};
        CREATE FUNCTION trap(code) RETURNS text {TRAP};
        CREATE FUNCTION trap(number[]) RETURNS float8[] {TRAP};
        CREATE CAST (letter AS text) WITH FUNCTION trap(letter);
        CREATE CAST (code AS text) WITH FUNCTION trap(code);
        CREATE CAST (number[] AS float8[]) WITH FUNCTION trap(number[])""")
    create_table(db, "people", str, id="ROW(id)::code", sex="sex::letter", utility="utility::number[]")
    for query in source_queries(db, "people", str):
        figures(db, query)

    db.run(
        f"""
        CREATE TABLE votes AS
        SELECT id, sex, ARRAY[sex, race::letter] AS predictions, ARRAY[sex, sex] AS perturbed, race::letter AS label
        FROM (SELECT id, sex::letter, race FROM ({catalog.PEOPLE.format(40)}) people) t"""
    )
    spec = {"discrimination": {"prediction": "sex", "perturbed": "label"}}
    assert db.rows("SELECT * FROM prune_ensemble('votes')")
    assert db.value("SELECT value FROM fairness_report('votes', %s)", json.dumps(spec)) == 1
    cases = db.rows("SELECT change, prediction, perturbed FROM discrimination_cases('votes', 'sex', '{sex}')")
    assert ({"sex": "f"}, "m", "f") in cases
