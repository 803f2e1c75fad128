"""run_fairness_report under a scheduler, and under the rights of the role that calls it."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
from conftest import ROOT, wait_for

LOANS = """CREATE TABLE loans AS
           SELECT i % 2 AS sex, i % 3 AS branch, i / 2 % 100 AS income, i / 2 % 100 > 50 AS prediction,
                  ARRAY[1 - i % 2, i % 2] AS utility, 1 + i % 2 AS allocation
           FROM generate_series(1, 6000) i"""
SECTIONS = {
    "envy": {"groups": ["sex"], "max_rate": 0},
    "discrimination": {"model": "income > 50 + 0 * sex", "sensitive": ["sex"], "max_risk": 0.01},
    "group_fairness": {"groups": ["sex"], "min_ratio": 0.8},
}
SPEC = json.dumps(SECTIONS)


def analyst_of(db):
    role = f"analyst_{db.value('SELECT current_database()')}"
    db.run(f"CREATE ROLE {role} LOGIN; CREATE SCHEMA {role} AUTHORIZATION {role}")
    return role, db.another(user=role)


def test_pg_cron_keeps_the_history_and_marks_failures(db, start_server):
    if not db.rows("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_cron'"):
        pytest.skip("this installation has no pg_cron")
    server = start_server(
        "shared_preload_libraries='pg_cron, pg_stat_statements, auto_explain'", f"cron.host='{os.environ['SANDBOX']}'"
    )
    server.run(f"CREATE EXTENSION pg_cron; CREATE EXTENSION envyfree; {LOANS}")
    role, analyst = analyst_of(server)
    server.run(f"GRANT USAGE ON SCHEMA cron TO {role}; GRANT SELECT ON loans TO {role}")
    sources = {
        "fair": "loans",
        "unfair": "SELECT sex, income, utility, allocation, prediction AND sex = 0 AS prediction FROM loans",
        "empty": "SELECT * FROM loans WHERE false",
    }
    # These all start in the same minute, so they also race to create the history.
    with analyst.connection:
        for name, source in sources.items():
            call = f"CALL run_fairness_report('{source}', '{json.dumps(SECTIONS | {'name': name})}')"
            analyst.run("SELECT cron.schedule(%s, '* * * * *', %s)", name, call)
    wait_for(analyst, "SELECT count(*) >= 3 FROM cron.job_run_details WHERE status IN ('succeeded', 'failed')")

    runs = "SELECT jobname, status, return_message FROM cron.job JOIN cron.job_run_details USING (jobid)"
    outcomes = {name: (status, message) for name, status, message in analyst.rows(runs)}
    assert outcomes["fair"][0] == "succeeded"
    for name in "unfair", "empty":
        assert outcomes[name][0] == "failed"
        assert f'fairness report "{name}" failed' in outcomes[name][1]
    example = re.search(r"-->\n```sql\n(.*?)```", (ROOT / "docs/reports.md").read_text(), re.S)[1]
    assert len(analyst.rows(example)) == 2
    analyst.run(analyst.value("SELECT command FROM cron.job WHERE jobname = 'loans'"))
    kept = analyst.rows("SELECT DISTINCT report, status FROM fairness_history WHERE status IS NOT NULL ORDER BY 1, 2")
    assert kept == [("empty", "no_data"), ("fair", "pass"), ("loans", "pass"), ("unfair", "fail"), ("unfair", "pass")]


def test_psql_exits_with_the_verdict(db):
    db.run(LOANS)
    for runs, (source, status) in enumerate([("loans", 0), ("SELECT * FROM loans LIMIT 1", 1)], 1):
        call = f"CALL run_fairness_report('{source}', '{SPEC}')"
        done = subprocess.run(["psql", "-Xq", "-d", db.connection.dsn, "-c", call], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert db.value("SELECT count(DISTINCT run_at) FROM fairness_history") == runs


def test_first_runs_at_once_share_one_history(db):
    db.run(LOANS)
    first, second = db.another(), db.another()
    call = f"CALL run_fairness_report('loans', '{SPEC}', raise_on => 'never')"
    first.run(f"BEGIN; {call}")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(second.run, call)
        wait_for(db, "SELECT count(*) FROM pg_locks WHERE NOT granted")
        first.run("COMMIT")
        waiting.result()
    assert db.value("SELECT count(DISTINCT run_at) FROM fairness_history") == 2


def test_a_procedure_can_call_it(db):
    db.run(LOANS)
    call = f"CALL run_fairness_report('SELECT * FROM loans LIMIT 0', '{SPEC}')"
    with pytest.raises(psycopg2.errors.InvalidTransactionTermination):
        db.run(f"DO $$ BEGIN {call}; EXCEPTION WHEN check_violation THEN NULL; END $$")
    with pytest.raises(psycopg2.errors.CheckViolation):
        db.run(f"DO $$ BEGIN {call}; END $$")
    assert db.value("SELECT count(DISTINCT run_at) FROM fairness_history") == 1


def test_history_of_ones_own_needs_only_insert(db):
    role, analyst = analyst_of(db)
    name = '"Audit ""log""; --"'
    db.run(f"""{LOANS}; CREATE TABLE {name} (id bigint GENERATED ALWAYS AS IDENTITY, LIKE fairness_finding);
               GRANT SELECT ON loans TO {role}; GRANT INSERT ON {name} TO {role}""")
    analyst.run("CALL run_fairness_report('loans', %s, %s)", SPEC, f"public.{name}")
    assert db.value(f"SELECT max(id) FROM {name}") == db.value(
        "SELECT count(*) FROM fairness_report('loans', %s)", SPEC
    )


def test_extension_off_the_search_path(new_database):
    db = new_database()
    db.run(f'CREATE SCHEMA "fair ness"; CREATE EXTENSION envyfree SCHEMA "fair ness"; {LOANS}')
    spec = SECTIONS | {"discrimination": {"prediction": "prediction", "perturbed": "same", "max_risk": 0}}
    db.run("ALTER TABLE loans ADD same boolean; UPDATE loans SET same = prediction")
    db.run("""CALL "fair ness".run_fairness_report('loans', %s, 'pg_temp.log')""", json.dumps(spec))
    assert db.value('SELECT "fair ness".report_markdown(l) FROM log l').startswith("**Passed:**")


@pytest.mark.parametrize("spec", [SECTIONS, *({key: value} for key, value in SECTIONS.items())], ids="+".join)
def test_row_security_and_column_privileges_apply(db, spec):
    role, analyst = analyst_of(db)
    db.run(f"""{LOANS}; ALTER TABLE loans ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON loans USING (branch = 1);
               GRANT SELECT (sex, income, prediction, utility, allocation) ON loans TO {role}""")
    findings = "SELECT measure, subject, people, value FROM fairness_report(%s, %s)"
    visible = db.rows(findings, "SELECT * FROM loans WHERE branch = 1", json.dumps(spec))
    assert max(people for _, _, people, _ in visible) == 2000
    assert analyst.rows(findings, "loans", json.dumps(spec)) == visible

    db.run(f"REVOKE SELECT (sex) ON loans FROM {role}")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        analyst.run("CALL run_fairness_report('loans', %s)", json.dumps(spec))
    assert analyst.value("SELECT to_regclass('fairness_history')") is None


def test_history_outlives_the_extension(db):
    db.run(LOANS)
    db.run("CALL run_fairness_report('loans', %s)", SPEC)
    kept = db.rows("TABLE fairness_history")
    with pytest.raises(psycopg2.errors.DependentObjectsStillExist):
        db.run("DROP EXTENSION envyfree")
    db.run("ALTER TABLE fairness_history NOT OF; DROP EXTENSION envyfree; CREATE EXTENSION envyfree")
    assert db.rows("TABLE fairness_history") == kept
    assert db.value("SELECT report_markdown(h) FROM (SELECT * FROM fairness_history) h").startswith("**Passed:**")


def test_a_first_run_waits_only_for_its_own_history(db):
    db.run(f"{LOANS}; CREATE SCHEMA elsewhere")
    call = f"CALL run_fairness_report('loans', '{SPEC}', %s, raise_on => 'never')"
    first = db.another()
    first.run(f"BEGIN; {call}", "fairness_history")
    db.run("SET lock_timeout = '1s'")
    for history in "other_history", "elsewhere.fairness_history":
        db.run(call, history)
        assert db.value(f"SELECT count(*) FROM {history}") > 0


def test_the_alert_counts_all_checks_and_lists_five(db):
    db.run(LOANS)
    spec = {"group_fairness": {"groups": ["sex"], "within": ["income"], "min_ratio": 0.8}}
    source = "SELECT sex, income, sex = 0 OR income >= 9 AS prediction FROM loans"
    with pytest.raises(psycopg2.errors.CheckViolation, match="9 checks did not pass") as alert:
        db.run("CALL run_fairness_report(%s, %s)", source, json.dumps(spec))
    assert re.findall(r'"income": "(\d+)"', alert.value.diag.message_detail) == list("01234")
