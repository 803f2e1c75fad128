"""ef_forest: its forms, its scores against a plain walk, ef_encode, and audits of stored models."""

import io
import json
import math
import random
import struct
from copy import deepcopy

import catalog
import psycopg2
import pytest
from catalog import FOREST, LIGHTGBM, literal
from psycopg2 import errors


def random_tree(dice, features, outputs, splits, is_vector):
    """Features 0 and 1 are categories: few, and many."""
    tree = {key: [0] for key in ("feature", "threshold", "missing_left", "zero_missing")} | {
        "left": [-1],
        "right": [-1],
    }
    sets, leaves = [], [0]
    for _ in range(splits):
        node = leaves.pop(dice.choice([-1, dice.randrange(len(leaves))]))
        feature = tree["feature"][node] = dice.randrange(features)
        tree["threshold"][node] = round(dice.gauss(0, 1), dice.choice([0, 4]))
        tree["missing_left"][node] = dice.randrange(2)
        tree["zero_missing"][node] = int(feature > 1 and dice.random() < 0.1)
        if feature < 2:
            sets.append([node, *dice.sample(range([4, 90][feature]), dice.randrange(4))])
        for side in "left", "right":
            tree[side][node] = len(tree["feature"])
            leaves.append(len(tree["feature"]))
            for key, values in tree.items():
                values.append(-1 if key in ("left", "right") else 0)
    values = [[dice.gauss(0, 1) for _ in range(outputs)] if is_vector else dice.gauss(0, 1) for _ in leaves]
    output = 0 if is_vector else dice.randrange(outputs)
    return tree | {"categories": sets or None, "leaves": values, "output": output, "weight": dice.uniform(0.1, 2)}


def plain_margins(forest, row):
    margins = list(forest["base"])
    for tree in forest["trees"]:
        sets, node = {node: members for node, *members in tree["categories"] or []}, 0
        while tree["left"][node] >= 0:
            value = row[tree["feature"][node]]
            if value is None or (value == 0 and tree["zero_missing"][node]):
                goes_left = tree["missing_left"][node]
            else:
                goes_left = value in sets[node] if node in sets else value <= tree["threshold"][node]
            node = tree["left" if goes_left else "right"][node]
        leaf = tree["leaves"][tree["left"][:node].count(-1)]
        for output, value in enumerate(leaf) if isinstance(leaf, list) else [(tree["output"], leaf)]:
            margins[output] += tree["weight"] * value
    return margins


@pytest.mark.parametrize(
    ("features", "trees", "splits", "is_vector"),
    [(3, 40, 5, False), (4, 60, 70, False), (3, 70, 40, True), (60, 50, 30, False), (400, 50, 30, False)],
)
def test_scores_match_a_plain_walk_and_survive_every_form(db, features, trees, splits, is_vector):
    dice = random.Random(features + trees)
    forest = {"version": 1, "features": features, "task": "regression", "base": [0.5, -1]}
    forest["trees"] = [random_tree(dice, features, 2, dice.randint(0, splits), is_vector) for _ in range(trees)]
    rows = [[0] * features]
    for _ in range(300):
        fresh = [
            dice.randint(-1, 5),
            dice.randint(0, 95),
            *(round(dice.gauss(0, 1), dice.choice([0, 4])) for _ in range(features - 2)),
        ]
        # Some rows differ little from the last, since the scorer passes over what has not changed.
        share = dice.choice([0.05, 1])
        rows.append(
            [
                old if dice.random() > share else dice.choice([new] * 9 + [None])
                for old, new in zip(rows[-1], fresh, strict=True)
            ]
        )
    db.run("CREATE TABLE models AS SELECT %s::ef_forest AS model", json.dumps(forest))
    query = """SELECT ef_scores(model, translate(features::text, '[]', '{}')::float8[])
               FROM models, jsonb_array_elements(%s) WITH ORDINALITY r (features, place) ORDER BY place"""
    found = db.rows(query, json.dumps(rows))
    for row, (scores,) in zip(rows, found, strict=True):
        assert scores == pytest.approx(plain_margins(forest, row), abs=1e-11)
    assert db.rows(f"SET envyfree.kernel = portable; {query}", json.dumps(rows)) == found

    assert db.value("SELECT model::text::ef_forest = model AND model::jsonb::ef_forest = model FROM models")
    copied = copy_out(db)
    copy_in(db, copied)
    assert db.rows("SELECT count(*) FROM models GROUP BY model") == [(2,)]


def copy_out(db):
    buffer = io.BytesIO()
    db.connection.cursor().copy_expert("COPY models TO STDOUT BINARY", buffer)
    return buffer.getvalue()


def copy_in(db, content):
    db.connection.cursor().copy_expert("COPY models FROM STDIN BINARY", io.BytesIO(content))


def test_any_edited_binary_form_is_refused_or_scores(db):
    db.run("CREATE TABLE models AS SELECT %s::ef_forest AS model", json.dumps(FOREST))
    content, refused = copy_out(db), 0
    for at in range(len(content) - 10, content.rindex(b"}\0"), -8):
        for number in -1, 0, 1, 4, 7, 0.5, 1e9, 1e300, math.nan:
            try:
                copy_in(db, content[:at] + struct.pack(">d", number) + content[at + 8 :])
            except psycopg2.DataError:
                refused += 1
    assert refused > 50
    assert db.value(
        "SELECT bool_and(ef_scores(model, '{1,1}') = ef_scores(model::text::ef_forest, '{1,1}')) FROM models"
    )


def chain(depth):
    left = [child for node in range(depth) for child in (2 * node + 1, -1)] + [-1]
    zeros = [0] * len(left)
    return {
        "left": left,
        "right": [-1 if c < 0 else c + 1 for c in left],
        "feature": zeros,
        "threshold": zeros,
        "leaves": [[0, 1]] * (depth + 1),
    }


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"right": [2, -1, 0, -1, -1]}, "reaches node 0 twice"),
        ({"left": [3, -1, 3, -1, -1]}, "reaches node 3 twice"),
        ({"right": [9, -1, 4, -1, -1]}, "has no node 9"),
        ({"feature": [2, 0, 0, 0, 0]}, "reads feature 2"),
        ({"threshold": [0, 0]}, "one for each node"),
        ({"leaves": [[1, 0]]}, "one for each leaf"),
        ({"leaves": [[1e200, 0]] * 3}, "beyond 1e150"),
        ({"weight": 0}, "weight must be above 0"),
        ({"categories": [[1, 0]]}, "must start with a split"),
        ({"categories": [[0, 0.5]]}, "out of range"),
        (chain(1001) | {"missing_left": None}, "more than 1000 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_trees_are_refused(db, change, complaint):
    forest = deepcopy(FOREST)
    forest["trees"][0] |= change
    with pytest.raises(psycopg2.DataError, match=complaint):
        db.run("SELECT %s::ef_forest", json.dumps(forest))


@pytest.fixture
def loans(db):
    db.run("CREATE TABLE models AS SELECT ef_import('LightGBM', %s) AS model", LIGHTGBM)
    db.run("""CREATE TABLE people AS
              SELECT id, (ARRAY['owns', 'rents'])[1 + id / 2 % 2] AS housing, (ARRAY['Female',
                  'Male'])[1 + id % 2] AS sex,
                     30 + id % 41 AS income FROM generate_series(1, 4000) id""")
    return db


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("'owns' AS housing, 'male' AS sex, 7 AS income, 1 AS other", [7, 1, 1]),
        ("' 7.5 ' AS \"Income\", 'FEMALE ' AS sex, 'Rents.' AS housing", [7.5, 0, 2]),
        ("true AS income, NULL AS sex, '?' AS housing", [1, None, None]),
        ("'n/a' AS income, 'male'::varchar AS sex, 'boat' AS housing", [None, 1, None]),
        ("'NaN'::numeric AS income, 'male'::name AS sex, 'other'::char(9) AS housing", [None, 1, 0]),
        ("7 AS income, 'male' AS sex", errors.UndefinedColumn),
        ("7 AS income, 'male' AS sex, 'owns' AS housing, 8 AS income", errors.AmbiguousColumn),
        ("'owns' AS income, 'male' AS sex, 'owns' AS housing", errors.InvalidTextRepresentation),
        ("now() AS income, 'male' AS sex, 'owns' AS housing", errors.DatatypeMismatch),
    ],
)
def test_encode(loans, columns, expected):
    query = f"SELECT ef_encode(model, r) FROM models, (SELECT {columns}) r"
    if isinstance(expected, list):
        assert loans.value(query) == expected
        assert len(loans.connection.notices) == ("boat" in columns)
    else:
        with pytest.raises(expected):
            loans.run(query)


def test_encode_serves_every_model_type_and_follows_each_rows_model(db):
    swapped = catalog.MIXTURE | {"feature_names": ["income", "age"]}
    query = "SELECT ef_encode(m, r) FROM unnest(%s::{}[]) m, (SELECT 1 AS age, 2 AS income) r"
    assert db.rows(query.format("ef_mixture"), [json.dumps(catalog.MIXTURE), json.dumps(swapped)]) == [
        ([1, 2],),
        ([2, 1],),
    ]
    assert db.value(query.format("ef_neighbors"), [json.dumps(catalog.NEIGHBORS)]) == [1, 2]


def test_a_replaced_model_is_never_scored_from_memory(db):
    big = FOREST | {"trees": FOREST["trees"] * 200}
    db.run("CREATE TABLE models (model ef_forest); SET envyfree.max_memory = '4MB'")
    for base in range(40):
        db.run("TRUNCATE models; INSERT INTO models VALUES (%s)", json.dumps(big | {"base": [base, 0]}))
        assert db.value("SELECT (ef_scores(model, '{0,0}'))[1] FROM models") == pytest.approx(base + 3.4 / 4)
    kept = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name = 'envyfree compiled model'"
    assert (db.value(kept) or 0) <= 4 * 2**20 / 16


BY_HAND = """(CASE WHEN income < 49.5 THEN -1.2 WHEN sex = 'Male' THEN 1.1 WHEN income < 59.5 THEN -0.6 ELSE 1 END
              + CASE housing WHEN 'owns' THEN 0.4 ELSE -0.2 END)"""
ENCODED = "ef_label((TABLE models), ef_predict((TABLE models), ef_encode((TABLE models), people)))"


@pytest.mark.parametrize("is_parallel", [False, True])
def test_an_audit_of_a_stored_model_is_that_of_its_rule(loans, is_parallel):
    if is_parallel:
        loans.run("SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0")
    for call in (
        "discrimination_audit('people', {}, '{{sex,housing}}', positive => '1'{})",
        "discrimination_cases('people', {}, '{{sex}}'{})",
    ):
        expected = loans.rows(f"SELECT * FROM {call.format(literal(f'({BY_HAND} > 0)::int'), '')}")
        assert expected
        for model in "(TABLE models)", "'(TABLE models)'", literal(ENCODED):
            assert loans.rows(f"SELECT * FROM {call.format(model, '')}") == expected
    risk = "SELECT risk FROM discrimination_audit('people', {}, '{{housing}}'{})"
    cut = loans.value(risk.format(literal(f"1 / (1 + exp(-{BY_HAND})) >= 0.75"), ""))
    assert loans.value(risk.format("(TABLE models)", ", threshold => 0.75")) == cut > 0
    spec = {
        "discrimination": {"model": "(TABLE models)", "threshold": 0.75, "sensitive": ["housing"], "max_risk": 0.01}
    }
    assert loans.rows("SELECT value, status FROM fairness_report('people', %s)", json.dumps(spec)) == [(cut, "fail")]


def test_a_stored_model_reads_only_its_own_features_of_a_whole_row(loans):
    loans.run("ALTER TABLE people ADD gone int; ALTER TABLE people DROP gone; ALTER TABLE people ADD age int")
    loans.run("UPDATE people SET age = id % 3")
    status = "SELECT status FROM fairness_report('people', %s)"
    for model, sensitive, expected in (
        (ENCODED, "age", "no_data"),
        (ENCODED, "sex", "fail"),
        (f"{ENCODED} = '1' OR age = 2", "age", "fail"),
        (f"{ENCODED} = '1' OR (SELECT age) = 2", "age", "fail"),
    ):
        spec = {"discrimination": {"model": model, "sensitive": [sensitive], "max_risk": 0}}
        assert loans.value(status, json.dumps(spec)) == expected


@pytest.mark.parametrize("model", ["(TABLE models)", literal(ENCODED)])
@pytest.mark.parametrize("respelt", ["left(sex, 1)", "replace(lower(sex), 'female', 'woman')"])
def test_an_audit_refuses_values_that_the_model_does_not_know(loans, model, respelt):
    loans.run(f"UPDATE people SET sex = {respelt}")
    with pytest.raises(errors.InvalidParameterValue, match='values of "sex" are not the model'):
        loans.run(f"SELECT * FROM discrimination_audit('people', {model}, '{{sex}}')")


def test_a_subset_is_the_vote_of_its_members(db):
    dice = random.Random(3)
    forest = {"version": 1, "features": 5, "task": "classification", "combine": "mean", "base": [0, 0, 0]}
    forest["trees"] = [random_tree(dice, 5, 3, 20, True) for _ in range(6)]
    db.run("CREATE TABLE models AS SELECT %s::ef_forest AS model", json.dumps(forest))
    for members, weights in ("{2,6,1,4}", "{1,1,0,1,0,1}"), ("{0.2,0,0.5,0.25,0,0.05}",) * 2:
        assert db.value(
            """SELECT bool_and(ef_predict(subset, x) = weighted_vote(ef_votes(model, x), %s))
               FROM models, ef_subset(model, %s) subset,
                    (SELECT ARRAY[i %% 4, i %% 90, sin(i), cos(i), sin(3 * i)] AS x
                        FROM generate_series(1, 500) i) r""",
            weights,
            members,
        )
    with pytest.raises(errors.InvalidParameterValue, match="do not vote"):
        db.run("SELECT ef_votes(ef_import('lightgbm', %s), '{1,1,1}')", LIGHTGBM)
