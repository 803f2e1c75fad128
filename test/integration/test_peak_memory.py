"""Whatever the shape of the input, a backend's peak stays within 1.5 times envyfree.max_memory."""

from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
from catalog import literal
from conftest import MEASURES_MEMORY, Session, memory_kb, wait_for
from shapes import Shape

pytestmark = MEASURES_MEMORY

LIMIT_MB = 32
SERIAL = "SET max_parallel_workers_per_gather = 0"
PARALLEL = "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0"

TABLES = f"""
    CREATE EXTENSION envyfree;
    CREATE UNLOGGED TABLE people AS
    SELECT id, id % 2 AS sex, id % 3 = 0 AS prediction, id % 5 < 2 AS label, sin(id) AS score, id % 20 AS a,
           id / 20 % 20 AS b, ARRAY[sin(id), cos(id), 0.5] AS utility, ARRAY[cos(id), 0.1, sin(id)] AS loss,
           1 + id % 3 AS outcome, ARRAY[id % 8 / 8.0, 1 - id % 8 / 8.0, 0]::float8[] AS allocation
    FROM generate_series(1, 1000000) id;
    CREATE TABLE few AS SELECT * FROM people LIMIT 400;
    CREATE TABLE diagonal AS SELECT id, a, a AS b FROM people LIMIT 20;
    CREATE TABLE parts (k int, a int, b int, income int) PARTITION BY LIST (k);
    DO $$ BEGIN FOR i IN 0..299 LOOP
        EXECUTE format('CREATE TABLE parts%s PARTITION OF parts FOR VALUES IN (%s)', i, i);
    END LOOP; END $$;
    INSERT INTO parts SELECT i % 300, i % 20, i / 20 % 20, i % 100 FROM generate_series(1, 3000) i;
    CREATE TABLE models AS {Shape(1, outcomes=130, features=1000).models};
    ALTER TABLE models DROP neighbors, DROP forest;
    CREATE FUNCTION the_model() RETURNS ef_mixture IMMUTABLE RETURN (SELECT mixture::text::ef_mixture FROM models);
    CREATE FUNCTION weights_for(a int) RETURNS float8[] IMMUTABLE RETURN array_fill(a::float8, '{{30000}}');
    CREATE FUNCTION in_parts(a int, b int) RETURNS boolean STABLE
        RETURN EXISTS (SELECT FROM parts p WHERE p.a = $1 AND p.b = $2);
    VACUUM ANALYZE"""


def some(rows, columns="*"):
    return literal(f"SELECT {columns} FROM people WHERE id <= {rows}")


def audit(source, model):
    return f"SELECT count(*) FROM discrimination_audit({source}, {literal(model)}, '{{a,b}}')"


def report(source, spec):
    return f"fairness_report({source}, {literal(spec)})"


def predict(model):
    return f"ef_predict({model}, array_fill(a + b, '{{1000}}'), id)"


STRATA = {"group_fairness": {"groups": ["sex"], "within": ["pair"], "label": "label", "min_ratio": 0.8}}
ENVY = {"envy": {"groups": ["team"], "allocation": "outcome", "max_group_rate": 0.1}}
LONG_NAMES = some(2000, "*, repeat(md5(id::text), 3000) AS name")
VOTES = some(10**6, "array_fill(id % 5, '{200}') AS predictions, array_fill(id % 7, '{200}') AS perturbed, 1 AS label")
PAIRS = "*, id / 2 AS pair"

# These fit, so they must work.
FITTING = {
    "partitions": audit("'parts'", "income + a + 20 * b > 200"),
    "a stored model": audit(some(20), predict("(SELECT mixture FROM models)")),
    "a stored model's 400 copies": audit("'diagonal'", predict("(SELECT mixture FROM models)")),
    "a model that folds into a constant": audit(some(20), predict("the_model()")),
    "a constant for each value": audit("'diagonal'", "(weights_for(a))[id] > b"),
    "a subquery's hash table": audit("'few'", "a * b IN (SELECT id FROM people WHERE id <= 50000)"),
    "a SQL function's plan": audit(some(21), "in_parts(a, b)"),
    "a long rule": audit("'diagonal'", " + ".join(f"(a * {i} + b > id)::int" for i in range(1000)) + " > 500"),
    "cases": f"SELECT count(*) FROM discrimination_cases({some(300000)}, 'a + score > 9', '{{a}}')",
    "a state that turns into a sample": "SELECT envy_summary(utility, allocation) FROM people, generate_series(1, 2)",
    "samples of groups": f"""SELECT count(*) FROM group_envy(
        {some(10**6, "a, utility, ARRAY[abs(score), 1 - abs(score), 0] AS allocation")}, '{{a}}')""",
    "individuals": "SELECT count(*) FROM envy_individuals('people')",
    "a sample": """SELECT fit_ef_mixture(utility, utility, loss, '{"components": 1}') IS NULL FROM people""",
    "samples from workers": f"""RESET max_parallel_workers_per_gather; {PARALLEL};
        UPDATE pg_proc SET procost = 1 WHERE proname ~ '^fit_ef_.*_(final|combine)$';
        SELECT fit_ef_mixture(array_fill(score, '{{60}}'), utility, loss, '{{"components": 1}}') IS NULL
        FROM people WHERE id % 8 = 0""",
    "a page": f"SELECT length(report_html(f)) FROM {report(some(9000, '*, id % 250 AS team'), ENVY)} f",
    "alerts": f"CALL run_fairness_report({some(16000, PAIRS)}, {literal(STRATA)}, raise_on => 'never')",
}

# These do not, so they must be refused in time.
TOO_BIG = {
    "strata": f"SELECT count(*) FROM fairness_gaps({some(200000, PAIRS)}, '{{sex}}', within => '{{pair}}')",
    "fewer strata": f"SELECT count(*) FROM fairness_gaps({some(45000)}, '{{sex,a}}', within => '{{id}}')",
    "strata of a report": f"SELECT count(*) FROM {report(some(200000, PAIRS), STRATA)}",
    "long group names": f"SELECT count(*) FROM group_fairness({LONG_NAMES}, '{{name}}')",
    "long names in an audit": f"SELECT discrimination_audit({LONG_NAMES}, 'a > 9', '{{a}}', by => '{{name}}')",
    "long sensitive values": audit(
        some(400, "repeat(md5(a::text), 1e4::int) a, repeat(md5(b::text), 1e4::int) b"), "a < b"
    ),
    "classes": f"""SELECT count(*) FROM group_fairness({some(20000, "id / 7 AS g, id % 997 AS prediction")}, '{{g}}',
                                                       multiclass => true)""",
    "scores": "SELECT count(*) FROM group_fairness('people', '{sex}', 'score', 'label', threshold => 0)",
    "groups of an audit": f"SELECT discrimination_audit({some(300000)}, 'a > 9', '{{a}}', by => '{{id}}')",
    "envy between groups": f"SELECT count(*) FROM group_envy({some(9000, '*, id % 900 AS team')}, '{{team}}')",
    "pairs with long ids": f"""SELECT count(*) FROM envy_pairs(
        {some(3000, "repeat(md5(id::text), 1000) AS id, utility, allocation")})""",
    "a page of strata": f"SELECT length(report_html(f)) FROM {report(some(6000, PAIRS), STRATA)} f",
    "states side by side": """SELECT envy_summary(utility, allocation), envy_summary(loss, allocation),
        envy_summary(utility, allocation, 0.1), envy_summary(loss, allocation, 0.1) FROM people WHERE id < 900000""",
    "large states of groups": """SET enable_sort = off;
        SELECT envy_summary(utility, allocation) FROM people, generate_series(1, 4) GROUP BY a""",
    "small states of groups": """SET enable_sort = off;
        SELECT envy_summary(utility, allocation) FROM people, generate_series(1, 4) GROUP BY id % 1000""",
    "ballots": f"SELECT count(*) FROM prune_ensemble({VOTES})",
}


@pytest.fixture(scope="module")
def tables():
    Session().run("CREATE DATABASE peaks")
    Session(dbname="peaks").psql(TABLES)
    yield
    Session().run("DROP DATABASE peaks (FORCE)")


@pytest.fixture
def backend(tables):
    session = Session(dbname="peaks")
    session.run(f"""SET envyfree.max_memory = '{LIMIT_MB}MB'; SET auto_explain.log_min_duration = -1;
                    SET jit = off; SET work_mem = '2MB'; {SERIAL}""")
    yield session
    session.connection.close()


@pytest.mark.parametrize("shape", FITTING)
def test_what_fits_is_done_within_the_limit(backend, shape):
    backend.run(FITTING[shape])
    assert memory_kb(backend)[1] < 1.5 * LIMIT_MB * 1024


@pytest.mark.parametrize("shape", TOO_BIG)
def test_what_does_not_fit_is_refused_near_the_limit(backend, shape):
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded, match="max_memory"):
        backend.run(TOO_BIG[shape])
    assert memory_kb(backend)[1] < 1.5 * LIMIT_MB * 1024


@pytest.mark.parametrize("thousands", [100, 150, 200, 225, 250, 275, 300, 400, 1000])
def test_states_from_workers(backend, thousands):
    backend.run(f"RESET max_parallel_workers_per_gather; {PARALLEL}")
    exact = backend.value(f"""SELECT (envy_summary(utility || utility, allocation || '{{0,0,0}}')).exact
                              FROM people WHERE id * 7919::bigint % 1000 < {thousands}""")
    assert exact or thousands > 100
    assert memory_kb(backend)[1] < 1.5 * LIMIT_MB * 1024


def test_shared_memory_with_many_workers(start_server):
    server = start_server("dynamic_shared_memory_type=mmap", "max_parallel_workers_per_gather=16")
    server.run(f"CREATE EXTENSION envyfree; CREATE TABLE people AS {Shape(300_000, 2, lotteries=300_000).select}")
    server.run("SET parallel_setup_cost = 1e9")
    watcher = server.another()
    size = "SELECT sum((pg_stat_file('pg_dynshmem/' || name, true)).size) FROM pg_ls_dir('pg_dynshmem') name"
    idle = watcher.value(size)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.run, "SELECT count(*) FROM envy_individuals('people')")
        wait_for(watcher, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'parallel worker'")
        used = watcher.value(size) - idle
        server.connection.cancel()
        assert isinstance(running.exception(), psycopg2.errors.QueryCanceled)
    assert 10 << 20 < used <= 30 << 20
