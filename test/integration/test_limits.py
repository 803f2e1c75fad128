"""Past each stated limit, at its default, work is refused within a cap on memory and time."""

import os
import subprocess

import psycopg2
import pytest
from conftest import ROOT, Session

PORT = 5431
# The server's shared memory and libraries take about 250 MB of it.
ADDRESS_SPACE_KB = 768 * 1024

# Rows without end, made as they are read.
ENDLESS = "(SELECT generate_series(1, 1e15::bigint) AS id) endless"
PERSON = "id, ARRAY[sin(id), cos(id)] AS features, ARRAY[sin(id), 0] AS utility, ARRAY[cos(id), 0] AS loss"
LOTTERY = "ARRAY[abs(sin(id)), 1 - abs(sin(id))] AS allocation"
CROWD = f"SELECT {PERSON}, {LOTTERY}, id % 2 AS sex FROM {ENDLESS}"
DIGITS = f"SELECT id, id % 50 AS a, id % 51 AS b, id % 53 AS c FROM {ENDLESS}"
# 8,192 combinations, and 1.6 million with their NULLs.
FLAG_NAMES = [f"flag{i}" for i in range(13)]
FLAGS = f"SELECT {', '.join(f'flag AS {name}' for name in FLAG_NAMES)} FROM unnest('{{t,f,NULL}}'::boolean[]) flag"


def ones(length):
    return f"array_fill(1, '{{{length}}}')"


def wide(columns):
    return f"(SELECT id, {columns} FROM {ENDLESS}) wide"


OUTCOMES = wide(f"{ones(2)} AS features, {ones(1001)} AS utility, {ones(1001)} AS loss, 1 AS allocation")
FEATURES = wide(f"{ones(2001)} AS features, {ones(2)} AS utility, {ones(2)} AS loss")
MEMBERS = wide(f"{ones(1001)} AS predictions, {ones(1001)} AS perturbed, 1 AS label")
MANY_OUTCOMES = wide(f"array_fill(sin(id), '{{500}}') || 0 AS utility, {ones(501)} AS loss")
FINDINGS = wide("jsonb_populate_record(NULL::fairness_finding, jsonb_build_object('report', id)) AS finding")
FITS = "fit_ef_mixture", "fit_ef_neighbors"

LIMITS = {
    "max_comparisons": [f"SELECT {name}($${CROWD}$$)" for name in ("envy_pairs", "envy_individuals")],
    "max_pairs": [f"SELECT envy_pairs($$SELECT {PERSON}, 1 + id % 2 AS allocation FROM {ENDLESS} LIMIT 100000$$)"],
    "max_assign_people": [
        f"SELECT ef_assign($${CROWD}$$)",
        f"SELECT ef_assign($${CROWD}$$, deterministic => true)",
        f"SELECT fit_ef_neighbors(features, utility, loss) FROM ({CROWD}) crowd",
    ],
    "max_combinations": [
        f"SELECT {name}($${DIGITS} LIMIT 100000$$, 'a + b > c', '{{a,b,c}}')"
        for name in ("discrimination_audit", "discrimination_cases")
    ]
    + [f"SELECT group_fairness($$SELECT id, true AS prediction FROM {ENDLESS} LIMIT 1500000$$, '{{id}}')"]
    + [f"SELECT discrimination_audit($${FLAGS}$$, '{' AND '.join(FLAG_NAMES)}', '{{{','.join(FLAG_NAMES)}}}')"],
    "1000": [
        f"SELECT envy_summary(utility, allocation) FROM {OUTCOMES}",
        *(f"SELECT {name}($$SELECT * FROM {OUTCOMES}$$)" for name in ("envy_individuals", "ef_assign")),
        *(f"SELECT {name}(features, utility, loss) FROM {OUTCOMES}" for name in FITS),
        *(f"SELECT {name}(predictions, perturbed) FROM {MEMBERS}" for name in ("ensemble_risk", "tandem_risk")),
        f"SELECT prune_ensemble($$SELECT * FROM {MEMBERS}$$)",
    ],
    "2000": [f"SELECT {name}(features, utility, loss) FROM {FEATURES}" for name in FITS],
}

# With envyfree.max_memory at 16 MB.
TOO_BIG = [
    f"SELECT threshold_frontier($$SELECT id % 2 AS sex, sin(id) AS score FROM {ENDLESS} LIMIT 1000000$$, '{{sex}}')",
    f"SELECT ef_assign($$SELECT * FROM {MANY_OUTCOMES} LIMIT 1000$$)",
    f"SELECT group_envy($$SELECT {PERSON}, 1 AS allocation FROM {ENDLESS} LIMIT 100000$$, '{{id}}')",
    f"SELECT group_fairness($$SELECT id, true AS prediction FROM {ENDLESS} LIMIT 1000000$$, '{{id}}')",
    f"SELECT discrimination_audit($${DIGITS} LIMIT 1000000$$, 'a > 9', '{{a}}', by => '{{id}}')",
    f"SELECT report_html(finding) FROM {FINDINGS}",
]


@pytest.fixture(scope="module")
def server():
    """Past either cap a query fails with another error than the tests expect."""
    # A sanitizer reserves terabytes of addresses.
    cap = "unlimited" if "SERVER_PRELOAD" in os.environ else str(ADDRESS_SPACE_KB)
    start = [ROOT / "scripts/start-server", "capped", str(PORT), "statement_timeout=30s", "jit=off"]
    subprocess.run(["bash", "-c", 'ulimit -v "$0" && exec "$@"', cap, *start], check=True)
    Session(port=PORT).run("CREATE EXTENSION envyfree")
    yield
    subprocess.run([ROOT / "scripts/as-server", "pg_ctl", "-s", "-D", "capped", "-m", "fast", "stop"])


@pytest.fixture
def capped(server):
    return Session(port=PORT)


@pytest.mark.parametrize(
    "limit, query",
    [(limit, query) for limit, queries in LIMITS.items() for query in queries],
    ids=lambda text: text[:40],
)
def test_a_limit_refuses_early(capped, limit, query):
    with pytest.raises(psycopg2.OperationalError, match=limit) as refusal:
        capped.run(query)
    assert refusal.value.pgcode in ("53400", "54000")


@pytest.mark.parametrize("query", TOO_BIG, ids=lambda text: text[:40])
def test_max_memory_refuses_early(capped, query):
    capped.run("SET envyfree.max_memory = '16MB'")
    with pytest.raises(psycopg2.OperationalError) as refusal:
        capped.run(query)
    assert refusal.value.pgcode in ("53400", "54000")
