"""Parallel workers, partitions and row order change no result."""

import re

import pytest
from workload import AGGREGATES, FUNCTIONS, PEOPLE, SCORES, aggregate, aggregate_query, assert_same, function_rows, plan

SERIAL = "RESET ALL; SET max_parallel_workers_per_gather = 0"
# Without the leader's help, every state has to cross from another process.
PARALLEL = """RESET ALL; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
    SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off;
    SET cpu_operator_cost = 1; SET jit = off"""


@pytest.fixture
def people(db):
    db.run(f"""
        CREATE TABLE people AS {PEOPLE};
        CREATE TABLE shuffled (LIKE people) PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF shuffled FOR VALUES FROM (1) TO (1000);
        CREATE TABLE late PARTITION OF shuffled FOR VALUES FROM (1000) TO (9000);
        CREATE TABLE empty PARTITION OF shuffled DEFAULT;
        INSERT INTO shuffled SELECT * FROM people ORDER BY md5(id::text);
        ANALYZE;
        -- On so few rows, the cost of training would hide what workers save from the planner.
        UPDATE pg_proc SET procost = 1 WHERE proname ~ '^fit_ef_.*_(final|combine)$';
        {SERIAL}""")
    return db


def test_every_aggregate_is_listed(db):
    names = db.rows("SELECT DISTINCT proname FROM pg_proc WHERE prokind = 'a' AND probin IS NULL AND oid >= 16384")
    assert {name for (name,) in names} - AGGREGATES.keys() == {"report_html", "report_markdown"}


@pytest.mark.parametrize("name", AGGREGATES)
def test_aggregates(people, name):
    expected = aggregate(people, name, "people")
    assert_same(aggregate(people, name, "shuffled"), expected)

    people.run(PARALLEL)
    for table in "people", "shuffled":
        assert re.search("Gather.*Partial Aggregate.*Parallel", plan(people, aggregate_query(name, table)), re.S)
        assert_same(aggregate(people, name, table), expected)

    people.run("SET enable_partitionwise_aggregate = on; SET enable_parallel_append = off")
    assert plan(people, aggregate_query(name, "shuffled")).count("Partial Aggregate") == 3
    assert_same(aggregate(people, name, "shuffled"), expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(people, name):
    expected = function_rows(people, name, "people")
    assert expected
    people.run(PARALLEL)
    assert_same(function_rows(people, name, "shuffled"), expected)


def test_a_source_gets_workers(people):
    people.run(f"""
        CREATE FUNCTION in_worker(leader integer) RETURNS boolean PARALLEL SAFE LANGUAGE plpgsql
            AS 'BEGIN RETURN pg_backend_pid() <> leader; END';
        {PARALLEL}""")
    source = f"SELECT * FROM people WHERE in_worker({people.value('SELECT pg_backend_pid()')})"
    assert people.value("SELECT count(*) FROM envy_individuals(%s)", source) == 2970


def test_scoring(people):
    people.run(f"CREATE TABLE models (model) AS {aggregate_query('fit_ef_mixture', 'people')}; ANALYZE models")
    expected = people.rows(SCORES.format("people"))
    people.run(PARALLEL)
    assert re.search("Gather.*ef_probabilities.*Parallel Seq Scan", plan(people, SCORES.format("shuffled")), re.S)
    assert people.rows(SCORES.format("shuffled")) == expected


@pytest.mark.parametrize("renderer", ["report_html", "report_markdown"])
def test_renderers(people, renderer):
    people.run(f"""
        CREATE TABLE history OF fairness_finding;
        INSERT INTO history SELECT * FROM {FUNCTIONS["fairness_report"].format("people")}""")
    query = f"SELECT {renderer}(history) FROM history"
    expected = people.value(query)
    people.run(PARALLEL)
    assert "Partial Aggregate" in plan(people, query)
    assert people.value(query) == expected
