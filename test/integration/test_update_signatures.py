"""The update script's envyfree_replace_function() gives a function more arguments, under the objects that use it."""

import re

import psycopg2
import pytest
from catalog import MIXTURE, literal
from conftest import ROOT, scripts_folder

# Each gains an argument, and the first also a column. Only the last has nothing that depends on it.
REPLACEMENTS = """
    CALL envyfree_replace_function('ef_components(ef_mixture)', $new$
        CREATE FUNCTION ef_components(model ef_mixture, extra integer DEFAULT 7)
        RETURNS TABLE (component integer, weight float8, outcome integer, intercept float8, coefficients float8[],
                       extra integer)
        BEGIN ATOMIC SELECT 1, 2::float8, 3, 4::float8, '{5}'::float8[], extra; END $new$);
    CALL envyfree_replace_function('envy_sample_size(float8, float8)', $new$
        CREATE FUNCTION envy_sample_size(margin float8, confidence float8 DEFAULT 0.95, extra integer DEFAULT 7)
        RETURNS bigint AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE $new$);
    CALL envyfree_replace_function('ef_label(ef_mixture, integer)', $new$
        CREATE FUNCTION ef_label(model ef_mixture, outcome integer, extra integer DEFAULT 7)
        RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE $new$);
    DROP PROCEDURE envyfree_replace_function(regprocedure, text);"""
UPDATE = "ALTER EXTENSION envyfree UPDATE TO trial"

USERS_OBJECTS = f"""
    CREATE VIEW parts AS SELECT * FROM "Fair Ness".ef_components({literal(MIXTURE)});
    CREATE TABLE margins (
        margin float8, people bigint GENERATED ALWAYS AS ("Fair Ness".envy_sample_size(margin, 0.9)) STORED);
    CREATE INDEX ON margins ("Fair Ness".envy_sample_size(margin))"""


@pytest.fixture(autouse=True)
def trial_version(db):
    version = db.value("SELECT extversion FROM pg_extension WHERE extname = 'envyfree'")
    update = (ROOT / "sql/updates/envyfree--0.1.0--0.2.0.sql").read_text()
    script = scripts_folder() / f"envyfree--{version}--trial.sql"
    script.write_text(
        re.search(r"CREATE PROCEDURE envyfree_replace_function.*?\n\$\$;", update, re.S)[0] + REPLACEMENTS
    )
    yield
    script.unlink()


@pytest.fixture
def owned(new_database):
    """Makes databases in which an ordinary role has installed the extension."""

    def create(role):
        admin = new_database()
        admin.run(f"ALTER DATABASE {admin.parameters['dbname']} OWNER TO {role}")
        owner = admin.another(user=role)
        owner.run('CREATE SCHEMA "Fair Ness"; CREATE EXTENSION envyfree SCHEMA "Fair Ness"')
        return owner

    return create


def test_a_users_objects_go_on_working(db, owned):
    role = f"{db.parameters['dbname']}_owner"
    db.run(f"CREATE ROLE {role} LOGIN")
    owner, restored = owned(role), owned(role)
    owner.run(f"{USERS_OBJECTS}; {UPDATE}")
    assert sum("which calls it" in notice for notice in owner.connection.notices) == 2
    restored.run(UPDATE)
    restored.psql(owner.dump().replace('CREATE SCHEMA "Fair Ness";', ""))

    for session in owner, restored:
        assert session.rows("TABLE parts") == [(1, 2, 3, 4, [5])]
        assert session.rows("INSERT INTO margins VALUES (0.1) RETURNING *") == [(0.1, 300)]
        assert session.value(f'SELECT extra FROM "Fair Ness".ef_components({literal(MIXTURE)}, extra => 9)') == 9
        wrappers = session.rows("SELECT proname FROM pg_proc WHERE proname ~ '_0_1_0$' ORDER BY 1")
        assert wrappers == [("ef_components_0_1_0",), ("envy_sample_size_0_1_0",)]
        session.run('DROP VIEW parts; DROP FUNCTION "Fair Ness".ef_components_0_1_0')


def test_privileges_carry_over(db):
    role = f"{db.parameters['dbname']}_reader"
    db.run(f"""CREATE ROLE {role} LOGIN; REVOKE ALL ON FUNCTION ef_components, envy_sample_size FROM PUBLIC;
               GRANT EXECUTE ON FUNCTION envy_sample_size TO {role}; {UPDATE}""")
    reader = db.another(user=role)
    assert reader.value("SELECT envy_sample_size(0.1, extra => 1)") == 370
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        reader.run(f"SELECT ef_components({literal(MIXTURE)})")
    assert re.search(rf"GRANT ALL ON FUNCTION public.envy_sample_size\(.*extra integer\) TO {role}", db.dump())
    db.run(f"DROP OWNED BY {role}; DROP ROLE {role}")
