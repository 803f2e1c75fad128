"""What the tests of forests share: awkward rows, and scoring them in the database."""

import json
import re

import numpy as np
import pandas as pd
from conftest import ROOT


def docs_function(page, name):
    """A function of the page's Python example."""
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1], names)
    return names[name]


def table(rows=1500, seed=0, gaps=True):
    """Features with zeros, repeats, huge and tiny values; and a number, two classes and four to predict."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 6))
    x[:, 1] = np.round(x[:, 1] * 2) / 10
    x[:, 2] *= random.random(rows) < 0.5
    x[:, 3] = 2**24 + np.round(x[:, 3] * 20)
    signal = np.sin(2 * x[:, 0]) + 4 * x[:, 1] + np.abs(x[:, 2]) + (x[:, 3] % 8 > 3) + 0.3 * x[:, 4] + (x[:, 5] > 1)
    x[:, 4] *= 1e-20
    if gaps:
        x[(x[:, 5] > 1) | (random.random(rows) < 0.05), 5] = np.nan
        x[random.random(rows) < 0.1, 0] = np.nan
    classes = np.searchsorted(np.quantile(signal, [0.3, 0.55, 0.8]), signal)
    return x, {"number": signal, "positive": np.exp(signal / 3), "two": classes // 2, "four": classes}


def near_thresholds(x, model, gaps=True):
    """More rows, with values on and around each threshold, around zero and missing."""
    random = np.random.default_rng(1)
    splits = [
        (feature, threshold)
        for tree in json.loads(model)["trees"]
        for left, feature, threshold in zip(tree["left"], tree["feature"], tree["threshold"], strict=True)
        if left >= 0 and abs(threshold) < 1e30
    ] or [(0, 0.0)]
    rows = x[random.integers(len(x), size=3000)].copy()
    for row in rows:
        for feature, threshold in (splits[i] for i in random.integers(len(splits), size=3)):
            single = np.float32(threshold)
            above = float(np.nextafter(single, np.float32(np.inf)))
            middle = (float(single) + above) / 2
            near = [
                threshold,
                single,
                above,
                middle,
                *np.nextafter([threshold, middle] * 2, [-1e39, -1e39, 1e39, 1e39]),
            ]
            row[feature] = random.choice([*near, 0, 1e-36, -1e-36, np.nan if gaps else 0])
    return np.r_[x, rows]


def store(db, expression, *arguments):
    """Keeps the model in the table `model`, and returns its text."""
    db.run(f"DROP TABLE IF EXISTS model; CREATE TABLE model AS SELECT {expression} AS m", *arguments)
    db.connection.notices[:] = [notice for notice in db.connection.notices if "skipping" not in notice]
    return db.value("SELECT m::text FROM model")


def load_frame(db, frame):
    types = {"b": "boolean", "i": "bigint", "f": "float8"}
    columns = ", ".join(f'"{name}" {types.get(np.asarray(frame[name]).dtype.kind, "text")}' for name in frame)
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    db.run(f"DROP TABLE IF EXISTS people; CREATE TABLE people (place serial, {columns})")
    db.run(
        "INSERT INTO people SELECT * FROM jsonb_populate_recordset(NULL::people, %s)",
        json.dumps([row | {"place": place} for place, row in enumerate(rows)]),
    )


def scored(db, function, x):
    """Of a NumPy array, or through ef_encode of a frame. Every kernel must give the same bits."""
    if isinstance(x, pd.DataFrame):
        load_frame(db, x)
        query = f"SELECT {function}(m, ef_encode(m, p)) FROM people p, model ORDER BY place"
    else:
        load_frame(db, pd.DataFrame(x).add_prefix("x"))
        features = ", ".join(f"x{i}" for i in range(x.shape[1]))
        query = f"SELECT {function}(m, ARRAY[{features}]) FROM people, model ORDER BY place"
    found = db.rows(query)
    assert db.rows(f"SET envyfree.kernel = portable; {query}") == found
    db.run("RESET envyfree.kernel")
    return np.array([value for (value,) in found])


def assert_scores(db, x, expected, tolerance):
    """`expected` may be the second class's alone."""
    scores = scored(db, "ef_scores", x)
    expected = np.reshape(expected, (len(x), -1))
    np.testing.assert_allclose(scores[:, -expected.shape[1] :], expected, rtol=tolerance, atol=tolerance)
