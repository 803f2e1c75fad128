"""Shards behind postgres_fdw, and a hot standby."""

import os
import re
import subprocess

from conftest import ROOT
from workload import AGGREGATES, FUNCTIONS, PEOPLE, SCORES, aggregate, aggregate_query, assert_same, function_rows, plan


def test_each_foreign_shard_audits_itself(db, start_server):
    db.run(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE TABLE people AS {PEOPLE};
        CREATE TABLE sharded (LIKE people) PARTITION BY LIST (sex);
        SET enable_partitionwise_aggregate = on""")
    for sex in "FM":
        shard = start_server()
        shard.run(f"CREATE EXTENSION envyfree; CREATE TABLE people AS SELECT * FROM ({PEOPLE}) t WHERE sex = '{sex}'")
        db.run(f"""
            CREATE SERVER {sex} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
                host '{os.environ["PGHOST"]}', port '{shard.parameters["port"]}', dbname 'postgres',
                extensions 'envyfree');
            CREATE USER MAPPING FOR CURRENT_USER SERVER {sex};
            CREATE FOREIGN TABLE shard_{sex} PARTITION OF sharded FOR VALUES IN ('{sex}')
                SERVER {sex} OPTIONS (table_name 'people')""")
    db.run("ANALYZE sharded")

    for name in "envy_summary", "envy_summary of lotteries", "discrimination_stats", "ensemble_risk":
        call = AGGREGATES[name].replace("::text", "")
        query = f"SELECT to_jsonb(t) FROM (SELECT sex, {call} FROM people GROUP BY sex OFFSET 0) t ORDER BY sex"
        shipped = re.findall(
            rf"Remote SQL: SELECT sex, public\.{name.split()[0]}\(", plan(db, query.replace("people", "sharded"))
        )
        assert len(shipped) == 2, name
        assert_same(db.rows(query.replace("people", "sharded")), db.rows(query))
    assert_same(function_rows(db, "fairness_report", "sharded"), function_rows(db, "fairness_report", "people"))


def test_a_hot_standby(db, start_server):
    db.run(f"CREATE TABLE people AS {PEOPLE}")
    db.run(f"CREATE TABLE models (model) AS {aggregate_query('fit_ef_mixture', 'people')}")
    backup = ["pg_basebackup", "-D", "standby", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
    subprocess.run([ROOT / "scripts/as-server", *backup], check=True)
    standby = start_server(name="standby").another(**db.parameters)
    assert standby.value("SELECT pg_is_in_recovery()")

    assert standby.rows(SCORES.format("people")) == db.rows(SCORES.format("people"))
    for name in AGGREGATES:
        assert_same(aggregate(standby, name, "people"), aggregate(db, name, "people"))
    for name in FUNCTIONS:
        assert_same(function_rows(standby, name, "people"), function_rows(db, name, "people"))
