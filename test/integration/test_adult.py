"""The Adult census data, loaded into text columns as published, beside a cleaned copy."""

import re

import pytest
from catalog import literal
from conftest import Session, data_folder

NAMES = "age workclass fnlwgt education years marital occupation relationship race sex gain loss hours country income"
NUMBERS = "age", "fnlwgt", "years", "gain", "loss", "hours"
TO_CLEAN = ", ".join(
    f"{name}::integer" if name in NUMBERS else f"nullif(trim(trailing '.' FROM trim({name})), '?') AS {name}"
    for name in NAMES.split()
)

# The model decides alike on both copies. Its stored answers are spelt as the labels are: in two ways in the raw one.
SCORE = "years::int + hours::int / 10 + CASE trim({}) WHEN 'Male' THEN 2 ELSE 0 END"
MODEL = f"{SCORE.format('sex')} + CASE trim(workclass) WHEN 'Private' THEN 0 ELSE 1 END >= 18"
FLIPPED = "perturb(sex, ARRAY['Female', 'Male'], id)"


def answer(table, condition):
    stop = "CASE id % 3 WHEN 0 THEN '.' ELSE '' END" if table == "raw" else "''"
    return f"CASE WHEN {condition} THEN '>50K' ELSE '<=50K' END || {stop}"


def votes(table, sex):
    return f"ARRAY[{', '.join(answer(table, f'{SCORE.format(sex)} >= {bar}') for bar in range(15, 20))}]"


SPEC = {
    "name": "adult",
    "envy": {"groups": ["workclass"], "allocation": "outcome", "max_group_rate": 0.5},
    "discrimination": {"model": MODEL, "sensitive": ["sex", "workclass"], "by": ["race"], "max_risk": 0.1},
    "group_fairness": {"groups": ["sex", "workclass"], "label": "income", "positive": ">50K", "min_ratio": 0.8},
}
QUERIES = [
    "group_fairness('T', '{sex,race}', 'prediction', 'income', '>50K', reference => '{\"race\": \"black\"}')",
    "group_fairness('T', '{age}', 'income', weight => 'fnlwgt')",
    "group_fairness('T', '{occupation}', 'years', 'income', '>50K', threshold => 13)",
    "fairness_gaps('T', '{sex}', 'hours', above_median => true, within => '{workclass,years}')",
    "fairness_gaps('T', '{country}', 'prediction', 'income', min_size => 100)",
    "group_envy('T', '{workclass,sex}', allocation => 'outcome')",
    f"discrimination_audit('T', {literal(MODEL)}, '{{sex,workclass}}', '{{occupation}}', positive => 'true')",
    f"""discrimination_audit('T', {literal(MODEL)}, '{{sex,years}}', domains => '{{"years": [9, 13, 16]}}')""",
    f"discrimination_cases('T', {literal(MODEL)}, '{{sex,workclass}}')",
    "prune_ensemble('T', label => 'income')",
    "(SELECT discrimination_stats(prediction, income), discrimination_risk(prediction, perturbed[3]) FROM T)",
    "(SELECT ensemble_risk(predictions, perturbed), tandem_risk(predictions, perturbed) FROM T)",
    "(SELECT weighted_vote(predictions), perturb(workclass, '{Private,State-gov,Local-gov}', id) FROM T ORDER BY id)",
    f"(SELECT measure, subject, people, value, ci_low, status FROM fairness_report('T', {literal(SPEC)}))",
]


@pytest.fixture(scope="module")
def adult():
    folder = data_folder()
    Session().run("CREATE DATABASE adult")
    db = Session(dbname="adult")
    db.run(f"CREATE EXTENSION envyfree; CREATE TABLE files (id serial, {' text, '.join(NAMES.split())} text)")
    for name in "adult.data", "adult.test":
        with (folder / name).open() as file:
            db.connection.cursor().copy_expert(f"COPY files ({NAMES.replace(' ', ', ')}) FROM STDIN CSV", file)
    for table, source in ("raw", "TABLE files"), ("clean", f"SELECT id, {TO_CLEAN} FROM files"):
        db.run(f"""CREATE TABLE {table} AS
                   SELECT *, {answer(table, MODEL)} AS prediction, {votes(table, "sex")} AS predictions,
                          {votes(table, FLIPPED)} AS perturbed, ARRAY[age::int, hours::int] AS utility,
                          (1 + years::int % 2)::{"text" if table == "raw" else "integer"} AS outcome
                   FROM ({source}) people""")
    return db


def test_the_parity_gap_of_income(adult):
    gap = adult.value("SELECT difference FROM fairness_gaps('files', '{sex}', 'income', positive => '>50K')")
    assert adult.value("SELECT count(*) FROM files") == 48842
    assert round(gap, 4) == 0.1945


def cleaned(value):
    """Values come back as the table spells them."""
    if isinstance(value, dict):
        return {key: cleaned(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(cleaned, value))
    if isinstance(value, float):
        return float(f"{value:.10g}")
    return None if value == " ?" else value.strip(" .") if isinstance(value, str) else value


@pytest.mark.parametrize("query", QUERIES, ids=range(len(QUERIES)))
def test_every_function_gives_what_it_gives_on_a_cleaned_copy(adult, query):
    raw, clean = (re.sub(r"\bT\b", table, f"SELECT json_agg(t) FROM {query} t") for table in ("raw", "clean"))
    assert cleaned(adult.value(raw)) == cleaned(adult.value(clean)) is not None
