"""A coordinator and two workers on loopback give the single-node results, without pulling rows."""

import os
import re
import secrets
from unittest import mock

import pytest
from conftest import Session
from workload import AGGREGATES, FUNCTIONS, PEOPLE, SCORES, aggregate, aggregate_query, assert_same, function_rows, plan

SETTINGS = (
    "shared_preload_libraries='citus, pg_stat_statements, auto_explain'",
    "citus.enable_statistics_collection=off",
)


@pytest.fixture(scope="module")
def coordinator(start_server):
    if not Session().rows("SELECT name FROM pg_available_extensions WHERE name = 'citus'"):
        pytest.skip("this installation has no Citus")
    # Any local user can reach a loopback port. The servers inherit the password for one another.
    password = secrets.token_hex()
    with mock.patch.dict(os.environ, PGPASSWORD=password):
        coordinator, *workers = (start_server(*SETTINGS, loopback=True) for _ in range(3))
    for node in coordinator, *workers:
        node.run("ALTER ROLE postgres PASSWORD %s", password)
        node.run("CREATE EXTENSION citus")
    coordinator.run("SELECT citus_set_coordinator_host('127.0.0.1', %s)", coordinator.parameters["port"])
    for worker in workers:
        coordinator.run("SELECT citus_add_node('127.0.0.1', %s)", worker.parameters["port"])
    for statement in (
        "CREATE EXTENSION envyfree",
        f"CREATE TABLE people AS {PEOPLE}",
        "CREATE TABLE sharded AS TABLE people",
        f"CREATE TABLE models (model) AS {aggregate_query('fit_ef_mixture', 'people')}",
        "SELECT create_distributed_table('sharded', 'id', shard_count => 6)",
        "SELECT create_reference_table('models')",
        "SET citus.coordinator_aggregation_strategy = disabled",
    ):
        coordinator.run(statement)
    return coordinator


@pytest.mark.parametrize("name", AGGREGATES)
def test_aggregates_run_on_the_workers(coordinator, name):
    assert re.search(r"Query: SELECT .*worker_\w*partial_agg", plan(coordinator, aggregate_query(name, "sharded")))
    assert_same(aggregate(coordinator, name, "sharded"), aggregate(coordinator, name, "people"))


def test_large_states_cross_the_network(coordinator):
    query = "SELECT to_jsonb(envy_summary(utility, allocation)) FROM {}, generate_series(1, 40)"
    assert_same(coordinator.value(query.format("sharded")), coordinator.value(query.format("people")))


def test_the_shards_samples_merge(coordinator):
    query = "SELECT to_jsonb(envy_summary(utility, allocation)) FROM sharded"
    exact = coordinator.value(query)
    with coordinator.connection:
        coordinator.run("SET LOCAL citus.propagate_set_commands = local")
        coordinator.run("SET LOCAL envyfree.max_comparisons = 1000")
        found = coordinator.value(query)
    assert not found["exact"] and found["people"] == exact["people"]
    assert found["ci_low"] < exact["envy_rate"] < found["ci_high"]


def test_a_forest_is_scored_and_audited(coordinator):
    coordinator.run("""CREATE TABLE forests AS SELECT fit_ef_forest('people', '{prediction,team}', 'label') AS model;
                       SELECT create_reference_table('forests')""")
    scores = "SELECT id, ef_score(model, ef_encode(model, t)) FROM {} t, forests ORDER BY id"
    audit = "SELECT * FROM discrimination_audit('{}', (TABLE forests), '{{prediction}}')"
    assert re.search("Query: SELECT .*ef_score", plan(coordinator, scores.format("sharded")))
    for query in scores, audit:
        assert_same(coordinator.rows(query.format("sharded")), coordinator.rows(query.format("people")))


def test_scoring_runs_on_the_workers(coordinator):
    assert re.search("Query: SELECT .*ef_probabilities.*ef_predict", plan(coordinator, SCORES.format("sharded")))
    assert coordinator.rows(SCORES.format("sharded")) == coordinator.rows(SCORES.format("people"))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(coordinator, name):
    assert_same(function_rows(coordinator, name, "sharded"), function_rows(coordinator, name, "people"))


def shard_scans(coordinator, query):
    """The queries on the shards that a statement runs."""
    del coordinator.connection.notices[:]
    coordinator.run(f"SET LOCAL auto_explain.log_level = notice; {query}")
    return [plan for plan in coordinator.connection.notices if "Task Count: 6" in plan]


def test_a_report_reads_the_shards_once(coordinator):
    """They have no common snapshot."""
    assert len(shard_scans(coordinator, f"SELECT {FUNCTIONS['fairness_report'].format('sharded')}")) == 1


def test_the_workers_run_an_audits_model(coordinator):
    audit = "SELECT risk FROM discrimination_audit('{0}', $$to_jsonb({0}) ->> 'sex' = 'F' OR id > 300$$, '{{sex}}')"
    assert re.search("Query: SELECT .*to_jsonb", shard_scans(coordinator, audit.format("sharded"))[-1])
    assert coordinator.value(audit.format("sharded")) == 0.1
