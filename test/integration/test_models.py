"""Both model types against a second implementation, written from docs/models.md."""

import io
import itertools
import json
import struct
import subprocess
import uuid
from pathlib import Path

import numpy as np
import psycopg2
import pytest
from conftest import ROOT
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.preprocessing import StandardScaler

PAGE = (ROOT / "docs/models.md").read_text()
MASK = 2**64 - 1
TYPES = "ef_mixture", "ef_neighbors"


def draw(key):
    h = 0xCBF29CE484222325 ^ int.from_bytes(b"ef_draws", "big")
    for byte in str(key).encode():
        h = (h ^ byte) * 0x100000001B3 & MASK
    h = (h ^ h >> 30) * 0xBF58476D1CE4E5B9 & MASK
    h = (h ^ h >> 27) * 0x94D049BB133111EB & MASK
    return ((h ^ h >> 31) >> 11) / 2**53


def pick(shares, key):
    return int(np.searchsorted(np.cumsum(shares), draw(key), side="right"))


def choice(component, features):
    scores = np.array(component["intercepts"], float)
    for coefficients, x in zip(np.transpose(component["coefficients"]), features, strict=True):
        scores = scores + coefficients * x
    return int(scores.argmax())


def nearest(model, features):
    squares = np.cumsum((np.array([point["features"] for point in model["points"]]) - features) ** 2, axis=1)[:, -1]
    return model["points"][squares.argmin()]["allocation"], np.sqrt(squares.min())


def score(model, features, key):
    """The lottery, and the outcome that the key draws."""
    if "points" in model:
        lottery = nearest(model, features)[0]
        return lottery, pick(lottery, key) + 1
    weights = [component["weight"] for component in model["components"]]
    choices = [choice(component, features) for component in model["components"]]
    lottery = np.bincount(choices, weights, len(model["components"][0]["intercepts"])) / np.cumsum(weights)[-1]
    return lottery.tolist(), choices[pick(weights, key)] + 1


def binary(model, details):
    if "points" in model:
        lotteries, points = (np.array([point[key] for point in model["points"]]) for key in ("allocation", "features"))
        header, numbers = (2, lotteries.shape[1], *points.shape[::-1]), [lotteries, points.T]
    else:
        weights, intercepts, coefficients = (
            np.array([component[key] for component in model["components"]])
            for key in ("weight", "intercepts", "coefficients")
        )
        header = 1, *coefficients.shape[1:], len(weights)
        numbers = [weights, intercepts, coefficients.transpose(2, 0, 1)]
    return struct.pack(">5i", 1, *header) + details + b"\0" + b"".join(a.astype(">f8").tobytes() for a in numbers)


def random_model(kind, parts, outcomes, features, seed, numbers=None):
    """By default in tenths, so that there are ties, and near ties that rounding decides."""
    rng = np.random.default_rng(seed)
    numbers = numbers or (lambda *shape: (rng.integers(-3, 4, shape) / 10).tolist())
    if kind == "ef_neighbors":
        lotteries = rng.dirichlet(np.ones(outcomes), parts).tolist()
        return {"version": 1, "points": [{"features": numbers(features), "allocation": p} for p in lotteries]}
    components = [
        {"weight": weight, "intercepts": numbers(outcomes), "coefficients": numbers(outcomes, features)}
        for weight in rng.dirichlet(np.ones(parts)).tolist()
    ]
    return {"version": 1, "components": components}


def kernels(db):
    for kernel in "portable", "avx2", "avx512":
        try:
            db.run(f"SET envyfree.kernel = {kernel}")
        except psycopg2.errors.InvalidParameterValue:
            continue
        yield kernel


def store(db, kind, models):
    db.run(f"DROP TABLE IF EXISTS models; CREATE TABLE models (number integer, model {kind})")
    for number, model in enumerate(models):
        db.run("INSERT INTO models VALUES (%s, %s)", number, json.dumps(model))


def store_people(db, features):
    db.run("DROP TABLE IF EXISTS people; CREATE TABLE people (id integer, features float8[])")
    db.run(
        "INSERT INTO people SELECT n - 1, f::float8[] FROM unnest(%s) WITH ORDINALITY AS t(f, n)",
        ["{" + ",".join(map(repr, row)) + "}" for row in features.tolist()],
    )


SHAPES = [(1, 1, 1), (5, 10, 10), (3, 2, 7), (4, 17, 3), (2, 25, 40), (40, 33, 2), (3, 1000, 2), (2, 3, 2000)]


@pytest.mark.parametrize("kind", TYPES)
def test_every_kernel_scores_the_same_bits(db, kind):
    for seed, shape in enumerate([*SHAPES, (1000 if kind == "ef_mixture" else 2100, 3, 4)]):
        model = random_model(kind, *shape, seed)
        features = np.random.default_rng(seed).integers(-3, 4, (40 if shape[0] * shape[2] < 1000 else 5, shape[2])) / 10
        store(db, kind, [model])
        store_people(db, features)
        expected = [score(model, x, key) for key, x in enumerate(features)]
        scores = "ef_probabilities(model, features), ef_predict(model, features, id)"
        for kernel in kernels(db):
            assert db.rows(f"SELECT {scores} FROM people, models ORDER BY id") == expected, (kernel, shape)
            if kind == "ef_neighbors":
                distances = db.rows("SELECT ef_neighbor_distance(model, features) FROM people, models ORDER BY id")
                assert distances == [nearest(model, x)[1:] for x in features]


@pytest.mark.parametrize("storage", ["external", "extended", "main"])
def test_the_model_can_change_from_row_to_row(db, storage):
    """Small models are read in place, middling ones are compressed, and large ones are toasted."""
    models = [random_model("ef_mixture", 2, outcomes, 3, seed) for seed in range(3) for outcomes in (2, 40, 900)]
    features = np.random.default_rng(0).normal(size=(45, 3))
    store(db, "ef_mixture", models)
    store_people(db, features)
    db.run(f"""ALTER TABLE models ALTER model SET STORAGE {storage}; UPDATE models SET model = model::jsonb;
        CREATE FUNCTION in_a_loop() RETURNS SETOF integer LANGUAGE plpgsql AS $$
        DECLARE person people; m ef_mixture;
        BEGIN
            FOR person IN SELECT * FROM people ORDER BY id LOOP
                SELECT model INTO m FROM models WHERE number = person.id % 9;
                RETURN NEXT ef_predict(m, person.features, person.id);
            END LOOP;
        END $$""")
    expected = [score(models[key % 9], x, key)[1:] for key, x in enumerate(features)]
    assert db.rows("SELECT in_a_loop()") == expected
    for memory, model in itertools.product(("1GB", "1MB"), ("model", "model::text::ef_mixture")):
        db.run(f"SET envyfree.max_memory = '{memory}'")
        query = f"SELECT ef_predict({model}, features, id) FROM people JOIN models ON number = id % 9 ORDER BY id"
        assert db.rows(query) == expected


def test_keys_draw_as_their_text_in_any_encoding(db):
    model = random_model("ef_neighbors", 1, 1000, 1, seed=1)
    latin = f"{db.parameters['dbname']}_latin"
    db.run(f"CREATE DATABASE {latin} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    other = db.another(dbname=latin)
    other.run("CREATE EXTENSION envyfree")
    keys = {"bigint": [0, -7, 2**63 - 1, -(2**63)], "smallint": [42], "uuid": [uuid.UUID(int=3**70)]}
    for session, (key_type, values) in itertools.product((db, other), {**keys, "varchar": ["", "42", "Zoë"]}.items()):
        for key in values:
            query = f"SELECT ef_predict(%s::ef_neighbors, '{{0}}', %s::{key_type})"
            assert session.value(query, json.dumps(model), str(key)) == score(model, [0], key)[1]


def test_the_documented_draws():
    for key in 0, 42, -1, "alice", "Zoë", "123e4567-e89b-12d3-a456-426614174000":
        assert f"| `{key}` | {draw(key)!r} |" in PAGE


def test_draws_follow_the_lottery(db):
    model = random_model("ef_mixture", 6, 4, 2, seed=2)
    store(db, "ef_mixture", [model])
    lottery = score(model, [1, -1], 0)[0]
    for key in ", i", ", 'user' || i", "":
        query = f"SELECT array_agg(ef_predict(model, '{{1,-1}}' {key})) FROM models, generate_series(1, 40000) i"
        db.run("SELECT setseed(0.5)")
        draws = db.value(query)
        assert np.bincount(draws, minlength=5)[1:] / 40000 == pytest.approx(lottery, abs=0.01)
        db.run("SELECT setseed(0.5)")
        assert db.value(query) == draws
    assert db.value(query) != draws


def awkward_model(kind):
    """Random bit patterns, and the numbers that text forms get wrong."""
    rng = np.random.default_rng(3)
    patterns = rng.integers(0, 0x7FF << 52, 500).view(float) * rng.choice([-1, 1], 500)
    values = itertools.cycle([0.0, 5e-324, -2.2250738585072014e-308, 1.7976931348623157e308, 0.1 + 0.2, *patterns])
    return random_model(
        kind, 30, 3, 6, 3, lambda *shape: np.fromiter(values, float, np.prod(shape)).reshape(shape).tolist()
    )


@pytest.mark.parametrize("kind", TYPES)
def test_models_survive_every_form_bit_for_bit(db, new_database, tmp_path, kind):
    details = {"outcomes": ['"é\\', "", "\n"], "training": {"seed": 2**63 - 1}}
    model = awkward_model(kind) | details
    expected = binary(model, json.dumps(details, ensure_ascii=False).encode())
    db.run("SET extra_float_digits = -15")
    store(db, kind, [model])
    assert json.loads(db.value("SELECT model FROM models"), parse_int=float) == json.loads(
        json.dumps(model), parse_int=float
    )
    db.psql(f"\\copy models TO '{tmp_path}/copy' BINARY\n\\copy models FROM '{tmp_path}/copy' BINARY")
    db.run(f"INSERT INTO models SELECT 1, model::text::{kind} FROM models")
    db.run("INSERT INTO models SELECT 2, model::jsonb FROM models")
    restored = new_database()
    restored.psql(subprocess.check_output(["pg_dump", db.parameters["dbname"]], text=True))
    for session in db, restored:
        assert [bytes(sent) for (sent,) in session.rows(f"SELECT {kind}_send(model) FROM models")] == [expected] * 8
        assert session.rows("SELECT count(*) FROM models GROUP BY model") == [(8,)]


@pytest.mark.parametrize("kind", TYPES)
def test_damaged_models_are_refused_or_valid(db, kind):
    model = random_model(kind, 2, 2, 2, seed=4)
    details = {"outcomes": ["a", "b"], "training": {"a": [1]}}
    store(db, kind, [])
    rng = np.random.default_rng(4)
    cursor = db.connection.cursor()
    for form, original in (
        ("text", json.dumps(model | details).encode()),
        ("binary", binary(model, json.dumps(details).encode())),
    ):
        for _ in range(700):
            at = rng.integers(len(original))
            inserted = rng.choice(list(b'01-e[]{},"' if form == "text" else b"\0\1\x7f\xf0\xff{"), rng.integers(2))
            damaged = original[:at] + bytes(inserted.tolist()) + original[at + rng.choice([0, 1, 1, 1, 8, 999]) :]
            if form == "binary":
                damaged = b"PGCOPY\n\xff\r\n\0" + struct.pack(">8xhi", 1, len(damaged)) + damaged + b"\xff\xff"
            try:
                cursor.copy_expert(f"COPY models (model) FROM STDIN (FORMAT {form})", io.BytesIO(damaged))
            except psycopg2.Error as error:
                assert error.pgcode[:2] in ("22", "54", "0A"), error
    accepted, restorable = db.rows(f"SELECT count(*), bool_and(model::text::{kind} = model) FROM models")[0]
    assert 0 < accepted < 700 and restorable


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.parametrize("classifier", [LogisticRegression, RidgeClassifier])
def test_the_documented_export_predicts_what_scikit_learn_does(db, load, classifier):
    recipe = {}
    exec(PAGE.split("```python\n")[1].split("```")[0], recipe)
    data = load()
    scaler = StandardScaler().fit(data.data)
    scaled = scaler.transform(data.data)
    fitted = classifier().fit(scaled, data.target_names[data.target])
    for features, exported in (scaled, recipe["export"](fitted)), (data.data, recipe["export"](fitted, scaler)):
        store_people(db, features)
        query = (
            "SELECT ef_label(m, ef_predict(m, features, id)) FROM people, CAST(%s::jsonb AS ef_mixture) m ORDER BY id"
        )
        assert [label for (label,) in db.rows(query, exported)] == fitted.predict(scaled).tolist()


def test_memory_stays_flat_while_scoring(db):
    store(db, "ef_mixture", [random_model("ef_mixture", 5, 10, 10, seed) for seed in range(3)])
    status = Path(f"/proc/{db.value('SELECT pg_backend_pid()')}/status")
    if not status.exists():
        pytest.skip("needs the server's /proc")

    def peak_kb(rows):
        db.run(f"""SELECT count(ef_predict(model, array_fill(i, '{{10}}'), i::text)),
                          count(ef_probabilities(model, array_fill(i, '{{10}}')))
                   FROM (SELECT generate_series(1, {rows}) AS i) s, models""")
        return int(status.read_text().split("VmHWM:")[1].split()[0])

    db.run("SET jit = off")
    before = peak_kb(1000)
    assert peak_kb(100_000) - before < 2000
