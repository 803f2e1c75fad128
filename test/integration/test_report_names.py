"""Unnamed reports on different sources stay apart, and a history from 0.1.0 goes on under its names."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import wait_for

SPEC = json.dumps({"group_fairness": {"groups": ["sex"], "min_ratio": 0.8}})
RUN = "CALL run_fairness_report(%s, %s, 'public.fairness_history', 'never')"
LOANS = "VIEW loans AS SELECT i % 2 AS sex, {} AS prediction FROM generate_series(1, 1000) i"
UNFAIR, FAIR = LOANS.format("i % 2 = 0"), LOANS.format("i % 4 < 2")


@pytest.fixture(autouse=True)
def loans(db):
    db.run(f"CREATE SCHEMA eu CREATE {UNFAIR}; CREATE SCHEMA us CREATE {FAIR}; CREATE {FAIR}")


def run(db, *sources):
    """The names that the runs got."""
    names = []
    for source in sources:
        db.run(RUN, source, SPEC)
        names.append(db.value("SELECT report FROM public.fairness_history ORDER BY run_at DESC LIMIT 1"))
    return names


def make_released_history(db, name):
    run(db, "loans")
    db.run("UPDATE fairness_history SET report = %s, detail = detail - 'source'", name)


def test_tables_of_one_name_are_two_reports(db):
    assert run(db, "eu.loans", "us.loans", "loans", "public.loans") == ["eu.loans", "us.loans", "loans", "loans"]
    assert db.value("SELECT report_markdown(h) FROM fairness_history h").startswith("**Failed.**")
    db.run("SET search_path = eu, public")
    assert run(db, "loans") == ["eu.loans"]
    assert db.value("SELECT DISTINCT report FROM fairness_report('loans', %s)", SPEC) == "eu.loans"


def test_queries_go_by_their_words_and_tables(db):
    query = "SELECT * FROM loans WHERE sex < 4321"
    first, laid_out, other = run(db, query, f"\r\n  {query.replace(' ', '  ')};\n", query + "0")
    db.run("SET search_path = eu, public")
    assert re.fullmatch("query [0-9a-f]{8}", first) and first == laid_out
    assert len({first, other, *run(db, query)}) == 3
    assert "4321" not in db.value("SELECT string_agg(report || subject::text, '') FROM fairness_history")


def test_the_first_source_continues_a_released_history(db):
    make_released_history(db, "loans")
    db.run("DROP VIEW public.loans")
    assert run(db, *["eu.loans", "us.loans"] * 2) == ["loans", "us.loans"] * 2
    assert "3 runs since" in db.value("SELECT report_markdown(h) FROM fairness_history h WHERE report = 'loans'")
    assert sum("this report is new" in notice for notice in db.connection.notices) == 1


def test_a_table_in_public_has_the_first_claim_even_if_its_role_cannot_read(db):
    make_released_history(db, "loans")
    role = f"{db.parameters['dbname']}_writer"
    db.run(f"CREATE ROLE {role} LOGIN; GRANT SELECT ON loans TO {role}; GRANT INSERT ON fairness_history TO {role}")
    assert run(db, "eu.loans") == ["eu.loans"]
    db.another(user=role).run(RUN, "loans", SPEC)
    assert db.value("SELECT count(DISTINCT run_at) FROM fairness_history WHERE report = 'loans'") == 2
    assert db.value("SELECT report_markdown(h) FROM fairness_history h").startswith("**Failed.**")


def test_the_first_query_continues_one_too(db):
    make_released_history(db, "source")
    names = run(db, "TABLE eu.loans", "TABLE us.loans", "TABLE eu.loans")
    assert names[0] == names[2] == "source" != names[1]


def test_two_at_once_do_not_both_continue_it(db):
    make_released_history(db, "loans")
    db.run("DROP VIEW public.loans")
    first, second = db.another(), db.another()
    first.run(f"BEGIN; {RUN}", "eu.loans", SPEC)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(run, second, "us.loans")
        wait_for(db, "SELECT count(*) FROM pg_locks WHERE NOT granted")
        first.run("COMMIT")
        assert waiting.result() == ["us.loans"]
