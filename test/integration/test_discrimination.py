"""discrimination_risk on real data, and the audit's rights, plans and limits."""

import psycopg2.errors
import pytest

RULE = "income + 9 * (sex = 'F')::int > 50"
AUDIT = "SELECT people, risk FROM discrimination_audit(%s, %s, '{sex}')"


@pytest.fixture
def applicants(db):
    db.run(
        """CREATE TABLE applicants AS
           SELECT id, id % 100 AS income, (ARRAY['F', 'M'])[1 + id / 100 % 2] AS sex, id % 97 AS age, 'x' AS secret
           FROM generate_series(1, 20000) id"""
    )


@pytest.fixture
def analyst(db, applicants):
    role = db.value("SELECT current_database() || '_analyst'")
    db.run(f"CREATE ROLE {role} LOGIN; GRANT SELECT (income, sex) ON applicants TO {role}")
    return db.another(user=role)


def test_compas_agrees_with_hand_written_sql(db, data):
    db.psql(
        f"""CREATE TABLE compas (id int, race text, sex text, age_cat text, decile_score int, two_year_recid int);
            \\copy compas FROM '{data}/compas.csv' CSV HEADER"""
    )
    rule = "decile_score >= CASE sex WHEN 'Male' THEN 5 ELSE 7 END"
    flipped = "decile_score >= CASE sex WHEN 'Male' THEN 7 ELSE 5 END"
    by_hand = db.value("SELECT count(*) FILTER (WHERE decile_score IN (5, 6)) / count(*)::float8 FROM compas")

    assert by_hand == 1322 / 7214
    assert db.value(f"SELECT discrimination_risk({rule}, {flipped}) FROM compas") == by_hand
    assert db.rows(AUDIT, "compas", rule) == [(7214, by_hand)]
    assert db.value("SELECT count(*) FROM discrimination_cases('compas', %s, '{sex}')", rule) == 1322


def test_only_the_columns_used_need_privileges(analyst):
    assert analyst.rows(AUDIT, "applicants", RULE) == [(20000, 0.09)]
    for model in f"{RULE} AND secret = 'x'", "to_jsonb(applicants) ->> 'sex'", "(SELECT sex FROM pg_authid LIMIT 1)":
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            analyst.rows(AUDIT, "applicants", model)


def test_row_security_applies(db, analyst):
    db.run("ALTER TABLE applicants ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON applicants USING (id <= 200)")
    assert analyst.rows(AUDIT, "applicants", RULE) == [(200, 0.09)]
    assert analyst.rows(AUDIT, "applicants", "sex = 'F' AND (SELECT count(sex) FROM applicants) = 200") == [(200, 1)]


@pytest.mark.parametrize("volatility", ["VOLATILE", "IMMUTABLE"])
def test_the_model_cannot_write(db, applicants, volatility):
    db.run(
        f"""CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM applicants';
            CREATE FUNCTION decide(sex text) RETURNS text {volatility} LANGUAGE plpgsql
                AS 'BEGIN PERFORM wipe(); RETURN sex; END'"""
    )
    with pytest.raises(psycopg2.errors.ReadOnlySqlTransaction):
        db.rows(AUDIT, "applicants", "decide(sex)")
    assert db.value("SELECT count(*) FROM applicants") == 20000


def test_only_the_model_follows_the_search_path(db, applicants):
    db.run(
        """CREATE SCHEMA trap; CREATE SCHEMA elsewhere; ALTER EXTENSION envyfree SET SCHEMA elsewhere;
           CREATE FUNCTION trap.unnest(int[]) RETURNS SETOF int LANGUAGE sql AS 'SELECT 1 / 0';
           CREATE FUNCTION trap.equal(int, int) RETURNS boolean LANGUAGE sql AS 'SELECT 1 / 0 > 0';
           CREATE OPERATOR trap.= (LEFTARG = int, RIGHTARG = int, FUNCTION = trap.equal);
           CREATE DOMAIN trap.text AS int;
           CREATE FUNCTION trap.decide(int, int) RETURNS boolean LANGUAGE sql RETURN $1 > $2;
           DELETE FROM applicants WHERE id > 100; UPDATE applicants SET age = NULL WHERE id < 3;
           SET search_path = trap, pg_catalog, public"""
    )
    for sensitive in "{age}", "{age,income}":
        query = "SELECT min(risk) FROM elsewhere.discrimination_audit('applicants', 'decide(income, age)', %s, '{sex}')"
        assert db.value(query + " WHERE people > 1", sensitive) > 0


def run_only_in_workers(db):
    db.run(
        """CREATE FUNCTION decide(income int, sex text) RETURNS boolean PARALLEL SAFE LANGUAGE plpgsql AS $$
           BEGIN
               ASSERT pg_backend_pid() <> current_setting('test.leader')::int;
               RETURN income + 9 * (sex = 'F')::int > 50;
           END$$;
           SELECT set_config('test.leader', pg_backend_pid()::text, false);
           SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
           SET parallel_leader_participation = off"""
    )


def test_parallel_workers_run_the_model(db, applicants):
    run_only_in_workers(db)
    assert db.rows(AUDIT, "applicants", "decide(income, sex)") == [(20000, 0.09)]


def test_an_audit_stops_on_timeout(db, applicants):
    db.run("SET statement_timeout = 100")
    with pytest.raises(psycopg2.errors.QueryCanceled):
        db.run("SELECT * FROM discrimination_audit('applicants', 'md5(id::text || age || income)', '{age,income}')")


@pytest.mark.parametrize("write", ["INSERT INTO scratch VALUES (1)", "PERFORM lo_from_bytea(0, ''x'')"])
def test_nor_can_anything_write_what_a_read_only_transaction_may(db, applicants, write):
    db.run(f"""CREATE TEMPORARY TABLE scratch (n int);
               CREATE FUNCTION writes() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN {write}; RETURN true; END'""")
    few = "SELECT * FROM applicants WHERE id BETWEEN 99 AND 101"
    for source, model in (f"{few} AND writes()", RULE), (few, f"writes() AND {RULE}"):
        with pytest.raises(psycopg2.errors.ReadOnlySqlTransaction):
            db.rows(AUDIT, source, model)
    assert db.value("SELECT (SELECT count(*) FROM scratch) + (SELECT count(*) FROM pg_largeobject_metadata)") == 0


def test_the_statement_around_an_audit_may_write(db, applicants):
    db.run("CREATE FUNCTION reads() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN EXISTS (TABLE applicants); END'")
    db.run("CREATE TEMPORARY TABLE results (people bigint, risk float8)")
    db.run(f"INSERT INTO results {AUDIT}", "applicants", f"(id > 1 OR reads()) AND {RULE}")
    assert db.rows("TABLE results") == [(20000, 0.09)]


def test_parallel_workers_run_the_model_on_partitions(db, applicants):
    db.run("""CREATE TABLE parts (LIKE applicants) PARTITION BY HASH (id);
              CREATE TABLE even PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
              CREATE TABLE odd PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
              INSERT INTO parts TABLE applicants""")
    run_only_in_workers(db)
    assert db.rows(AUDIT, "parts", "decide(income, sex)") == [(20000, 0.09)]
