"""A database's encoding and collation change no result."""

import html
import json

import pytest

TURKISH = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'tr'"


def encoded(name):
    return f"TEMPLATE template0 ENCODING '{name}' LOCALE 'C'"


@pytest.fixture
def database(new_database):
    def create(options=""):
        session = new_database(options)
        session.connection.set_client_encoding("UTF8")
        session.run("CREATE EXTENSION envyfree")
        return session

    return create


def test_perturb_draws_alike_everywhere(database):
    # In WIN1252 the euro sorts before the accents, and in UTF-8 after them.
    query = """SELECT array_agg(perturb('White', '{White,asian,Black,élan,€}'::text[], 'clé ' || k, salt => 'sél')
                                ORDER BY k)
               FROM generate_series(1, 200) k"""
    draws = [database(options).value(query) for options in ("", TURKISH, encoded("WIN1252"), encoded("SQL_ASCII"))]
    assert set(draws[0]) == {"asian", "Black", "élan", "€"}
    assert draws == [draws[0]] * 4
    assert database().value(query.replace("::text[]", '::text[] COLLATE "en-x-icu"')) == draws[0]


def test_names_match_in_any_case_in_turkish(database):
    db = database(TURKISH)
    assert db.value("SELECT lower('I')") == "ı"
    db.run("""CREATE TABLE people AS
              SELECT i AS "ID", ARRAY[1, i] AS "UTILITY", 1 + i % 2 AS "ALLOCATION", i % 2 AS "KADIN",
                     (ARRAY['HIRED', 'DECLINED'])[1 + i / 3] AS "PREDICTION"
              FROM generate_series(1, 4) i""")
    assert db.value("SELECT count(*) FROM envy_individuals('people')") == 4
    for name in "kadın", "kadin", "KADIN":
        gap = "SELECT class FROM fairness_gaps('people', ARRAY[%s], positive => 'hired')"
        assert db.value(gap, name) == "HIRED"
    assert db.value("SELECT outcome_vector('FILM', 1, '{film,İŞ}', 0)") == [1, 0]
    assert db.value("SELECT outcome_vector('iş', 1, '{film,İŞ}', 0)") == [0, 1]


def test_pages_keep_characters_whole_in_sql_ascii(database):
    db = database(encoded("SQL_ASCII"))
    db.run("CREATE TABLE people AS SELECT i % 2 AS g, i % 3 = 0 AS prediction FROM generate_series(1, 50) i")
    findings = "FROM fairness_report('people', %s) f"
    spec = json.dumps({"name": "a" + "é" * 300, "group_fairness": {"groups": ["g"]}}, ensure_ascii=False)
    page, markdown = db.rows(f"SELECT report_html(f), report_markdown(f) {findings}", spec)[0]
    for text in html.unescape(page), markdown:
        assert "a" + "é" * 199 + "..." in text

    latin1 = r"""jsonb_populate_record(f, jsonb_build_object('report', E'Zo\xeb'))"""
    assert "Zo\ufffd" in html.unescape(db.value(f"SELECT report_html({latin1}) {findings}", spec))
