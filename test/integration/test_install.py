"""Installing as an ordinary database owner, moving the extension, and dropping it."""

import re

from conftest import many_fits
from workload import AGGREGATES, FUNCTIONS, PEOPLE, SPEC

CATALOGS = "pg_class pg_proc pg_type pg_operator pg_cast pg_opclass pg_opfamily pg_amop pg_amproc pg_description"


def count_objects(session):
    return {catalog: session.value(f"SELECT count(*) FROM {catalog}") for catalog in CATALOGS.split()}


def use_everything(session, schema):
    for call in AGGREGATES.values():
        assert session.value(f"SELECT {schema}.{call}::text FROM people")
    for call in FUNCTIONS.values():
        qualified = re.sub(r"\w+\(", rf"{schema}.\g<0>", call, count=1)
        assert session.value(f"SELECT count(*) FROM {qualified.format('people')} t") > 0
    assert session.rows(f"""
        SELECT {schema}.ef_predict(model::jsonb::{schema}.ef_mixture, '{{0,1}}', 1) BETWEEN 1 AND 3,
               model OPERATOR({schema}.=) model
        FROM (SELECT {schema}.{AGGREGATES["fit_ef_mixture"]} AS model FROM people) t""") == [(True, True)]
    session.run(f"CALL {schema}.run_fairness_report('people', %s)", SPEC)
    assert "nightly" in session.value(f"SELECT {schema}.report_markdown(h) FROM fairness_history h")
    assert re.match("<!doctype html", session.value(f"SELECT {schema}.report_html(h) FROM fairness_history h"), re.I)


@many_fits
def test_an_owner_installs_it_off_the_search_path(new_database):
    admin = new_database()
    database = admin.parameters["dbname"]
    admin.run(f"CREATE ROLE {database}_owner LOGIN; ALTER DATABASE {database} OWNER TO {database}_owner")
    owner = admin.another(user=f"{database}_owner")
    owner.run(f'CREATE SCHEMA "Fair Ness"; CREATE SCHEMA moved; CREATE TABLE people AS {PEOPLE}')
    before = count_objects(admin)

    owner.run('CREATE EXTENSION envyfree SCHEMA "Fair Ness"')
    use_everything(owner, '"Fair Ness"')
    admin.run("ALTER EXTENSION envyfree SET SCHEMA moved")
    use_everything(owner, "moved")

    owner.run("DROP TABLE fairness_history; DROP EXTENSION envyfree")
    assert count_objects(admin) == before
