"""Whatever a function is given, it returns a result or a proper error: never a crash or an internal error."""

import random
from dataclasses import replace

import catalog
import psycopg2
import psycopg2.errorcodes
import pytest
from catalog import as_state

NUMBERS = ["0", "-1", "1", "'NaN'", "'Infinity'", "'-Infinity'", "1.7e308", "-1.7e308", "5e-324", "1e19"]
VECTORS = ["'{}'", "'{NULL,NULL,NULL}'", "'{1}'", "'{1,0,0,0}'", "'{{1,0},{0,1}}'", "'[-5:-3]={1,0,0}'"]
VECTORS += ["array_fill(1, '{100000}')"]
FLOAT_VECTORS = [f"ARRAY[{n}, {n}{more}]::float8[]" for n in NUMBERS for more in ("", ", 0")]
FLOAT_VECTORS += ["'{1.7e308,-1.7e308,0}'"]
TEXTS = ["''", "' '", "'\"'", "''''", "'a.b.c.d'", "'é'", "repeat('x', 100000)", "repeat('(', 100000)"]
COLUMNS = ["'id'", "'features'", "'sex'", "'score'", "'label'", "'predictions'"]
JSONS = ["'null'", "'1'", "'[]'", "'{}'", """'{"": 1}'""", """'{"sex": []}'""", """'{"sex": [null, {}, 1e999]}'"""]
JSONS += ["""'{"sex": "f"}'""", """repeat('{"a":', 200) || '1' || repeat('}', 200)"""]
JSONS += ["jsonb_build_object(repeat('é', 100000), 1)"]
BAD = {
    "boolean": ["true", "false"],
    "integer": ["0", "-1", "2147483647", "'-2147483648'"],
    "bigint": ["0", "-1", "2147483648", "9223372036854775807", "'-9223372036854775808'"],
    "double precision": NUMBERS,
    "numeric": [*NUMBERS, "1e100000", "0.5"],
    "text": TEXTS + COLUMNS,
    "text[]": [*VECTORS, "'{sex,sex}'", "'{\"\"}'", *(f"ARRAY[{column}]" for column in COLUMNS)],
    "double precision[]": VECTORS + FLOAT_VECTORS,
    "numeric[]": VECTORS + FLOAT_VECTORS,
    "anycompatiblearray": [f"({vector})::text[]" for vector in VECTORS],
    "anyarray": [f"({vector})::{type_}[]" for vector in VECTORS for type_ in ("int", "text", "numeric")]
    + [*FLOAT_VECTORS, "ARRAY[point(1, 1)]", "ARRAY[ROW(1)]", "ARRAY['{}'::json]", "'1 2 3'::int2vector"],
    "record": [
        "ROW()",
        "ROW(1)",
        "ROW(point(1, 1), features)",
        "people",
        "NULL::people",
        "ROW('x'::text, 'NaN'::float8)",
    ],
    "jsonb": JSONS,
}
OTHER_TYPES = ["point(id, 1)", "ROW(id)", "'{}'::json", "id::numeric", "id::text", "ARRAY[id::text]", "NULL"]
SOURCES = [
    "SELECT",
    "SELECT * FROM people LIMIT 0",
    "SELECT * FROM people LIMIT 1",
    "SELECT * FROM people, people twice",
    "TABLE people UNION ALL TABLE people",
    "SELECT (NULL::people).* FROM people",
    "SELECT * FROM people FOR UPDATE",
    "SELECT * INTO copied FROM people",
    "WITH gone AS (DELETE FROM people RETURNING *) TABLE gone",
    "TABLE people; TABLE people",
    "COMMIT",
    "people_pkey",
    "fairness_finding",
]


def bad_values(type_):
    null = "NULL::text[]" if type_.endswith("array") else "NULL"
    return [null, *BAD.get(type_, VECTORS if type_.endswith("[]") else [])]


def faults(db, queries):
    """The queries that end in an internal error. A crash fails the test at once."""
    found = []
    for query in queries:
        try:
            db.run(query)
        except psycopg2.Error as error:
            assert not db.connection.closed, f"the server crashed on {query}"
            if error.pgcode.startswith("XX") or error.pgcode == psycopg2.errorcodes.QUERY_CANCELED:
                found.append(f"{query}: {error.diag.message_primary}")
    return found


@pytest.fixture
def calls(db):
    catalog.create_people(db)
    db.run("ALTER TABLE people ADD PRIMARY KEY (id)")
    db.run("SET statement_timeout = '60s'; SET jit = off; SET client_min_messages = error")
    return catalog.calls(db)


def test_the_examples_work(db, calls):
    for call in calls:
        rows = db.rows(call.sql)
        assert call.kind == "p" or rows, call


def test_bad_arguments(db, calls):
    tried = set()

    def queries(call):
        for position, argument in enumerate(call.arguments):
            # An argument that overloads share gets all its bad values once, and NULL each time.
            values = bad_values(argument.type)[: 1 if (call.name, argument) in tried else None]
            tried.add((call.name, argument))
            # An aggregate also meets the bad value only after good rows, and only before them.
            if call.kind == "a":
                good = argument.sql
                cases = (
                    f"CASE WHEN id = {i} THEN ({v})::{argument.type} ELSE {good} END" for v in values for i in (1, 7)
                )
                values = [*values, *cases]
            for value in values:
                arguments = list(call.arguments)
                arguments[position] = replace(argument, value=value)
                yield replace(call, arguments=tuple(arguments)).sql
        if call.kind == "a":
            yield f"{call.sql} WHERE false"
            yield f"{call.sql} GROUP BY ROLLUP (sex, id)"
            yield f"SELECT {call.expression} OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM people"

    assert faults(db, (query for call in reversed(calls) for query in queries(call))) == []


def test_bad_sources(db, calls):
    columns = dict(
        db.rows(
            "SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = 'people'::regclass AND attnum > 0"
        )
    )

    def with_column(call, name, value):
        others = ", ".join(other for other in columns if other != name)
        return call.given(source=catalog.literal(f"SELECT {others}, {value} FROM people")).sql

    def reads(call, name):
        try:
            db.run(with_column(call, name, "1"))
        except psycopg2.errors.UndefinedColumn:
            return True

    def queries(call):
        yield from (call.given(source=catalog.literal(source)).sql for source in SOURCES)
        for name in (name for name in columns if reads(call, name)):
            values = [f"({value})::{columns[name]}" for value in bad_values(columns[name]) if value not in COLUMNS]
            values += [f"CASE WHEN id = 7 THEN {value} ELSE {name} END" for value in values]
            yield from (with_column(call, name, f"{value} AS {name}") for value in values + OTHER_TYPES)

    readers = [call.given(label="'label'") for call in calls if call.takes_source and call.kind != "p"]
    assert faults(db, (query for call in readers for query in queries(call))) == []
    assert db.value("SELECT count(*) FROM people") == 12


def test_support_functions_refuse_the_states_of_other_aggregates(db, calls):
    states = catalog.honest_states(db)
    kinds = {state[:4]: state for _, state in states}
    for call, own in states:
        for other in (state for tag, state in kinds.items() if tag != own[:4]):
            for use in catalog.uses_of_state(call, as_state(other), as_state(own)):
                with pytest.raises(psycopg2.errors.InvalidParameterValue, match="another aggregate"):
                    db.run(f"SELECT {use} FROM people WHERE id = 5")


def test_support_functions_take_null_and_each_others_states(db, calls):
    states = catalog.honest_states(db)
    relatives = {state: None for _, state in states}
    uses = (
        use
        for call, own in states
        for state in ["NULL", *(as_state(state) for state in relatives if state[:4] == own[:4])]
        for use in catalog.uses_of_state(call, state, as_state(own))
    )
    assert faults(db, (f"SELECT {use} FROM people WHERE id = 5" for use in uses)) == []


def mutations(state, chance):
    """Cuts the state short, and overwrites each of its first words and a few later ones."""
    words = [bytes(4), b"\1\0\0\0", b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\0\0\xf0\x7f", b"\0\0\0\x10"]
    places = range(4, len(state) - 3, 4)
    for at in [*places[:24], *chance.sample(places, min(len(places), 8))]:
        yield state[:at]
        yield from (state[:at] + word + state[at + 4 :] for word in words)


def test_forged_states(db, calls):
    chance = random.Random(1)
    by_final = {(state[:4], call.support[-1]): (call, state) for call, state in catalog.honest_states(db)}
    accepted = refused = 0
    for call, state in by_final.values():
        for forged in mutations(state, chance):
            try:
                db.run(f"SELECT {as_state(forged)}")
            except psycopg2.DataError:
                refused += 1
                continue
            accepted += 1
            use = chance.choice(catalog.uses_of_state(call, as_state(forged), as_state(state)))
            assert faults(db, [f"SELECT {use} FROM people WHERE id = 5"]) == []
    assert accepted > 0 and refused > 0
