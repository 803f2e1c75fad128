"""Forests: whole queries against each library's batch prediction on data in memory, and fitting against LightGBM."""

import json
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from baselines import workloads
from bench_scoring import fastest_in_turns, latency
from harness import (
    Timing,
    connect,
    create_table,
    execute,
    load_table,
    report,
    report_cost,
    report_speedup,
    time_call,
    time_query,
)
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

ROOT = Path(__file__).parents[1]
ROWS = 200_000
NAMES = [f"x{i}" for i in range(20)]
MODEL = "(SELECT model FROM forests)"
ADULT = "age workclass fnlwgt education years marital occupation relationship race sex gain loss hours country income"


def people(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The last two features are a sex and a race."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, len(NAMES)))
    x[:, -2:] = random.integers([2, 6], size=(rows, 2))
    signal = np.sin(x[:, :9]).sum(1) + (x[:, 9:17:2] * x[:, 10:18:2]).sum(1) + 0.3 * x[:, -2] - 0.2 * (x[:, -1] % 3)
    return x, (signal + random.normal(size=rows) > 0).astype(int)


def load_people(x: np.ndarray) -> None:
    load_table("arrays", features=x)
    columns = ", ".join(f"features[{i}] AS {name}" for i, name in enumerate(NAMES, 1))
    create_table("visitors", f"SELECT id, {columns} FROM arrays")


def keep_model(expression: str, *arguments: str) -> None:
    execute("DROP TABLE IF EXISTS forests; CREATE TABLE forests (model ef_forest)")
    execute(f"INSERT INTO forests VALUES ({expression})", arguments)
    execute("ANALYZE forests")


def import_xgboost() -> Callable[[np.ndarray], np.ndarray]:
    settings = {"objective": "binary:logistic", "max_depth": 6, "eta": 0.1, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(*people(50_000, 0)), 300)
    keep_model("ef_import('xgboost', %s, %s)", booster.save_raw("json").decode(), json.dumps({"feature_names": NAMES}))
    return booster.inplace_predict


def import_lightgbm() -> Callable[[np.ndarray], Any]:
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(*people(50_000, 0), feature_name=NAMES), 300)
    keep_model("ef_import('lightgbm', %s)", booster.model_to_string())
    return partial(booster.predict, num_threads=1)


def import_scikit_learn() -> Callable[[np.ndarray], np.ndarray]:
    example: dict[str, Any] = {}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/forests.md").read_text(), re.DOTALL)[0], example)
    forest = RandomForestClassifier(100, random_state=0).fit(*people(20_000, 0))
    keep_model("%s::ef_forest", example["export"](forest, feature_names=NAMES))
    return lambda x: forest.predict_proba(x)[:, 1]


def bench_forest_scores() -> None:
    x = people(ROWS, 1)[0]
    load_people(x)
    queries = [
        f"SELECT sum(ef_score({MODEL}, features)) FROM arrays",
        f"SELECT sum(ef_score({MODEL}, ef_encode({MODEL}, v))) FROM visitors v",
    ]
    for work, library, prepare, target in (
        ("300 trees of depth 6", "XGBoost", import_xgboost, 3),
        ("300 trees of 31 leaves", "LightGBM", import_lightgbm, 8),
        ("100 deep trees", "scikit-learn", import_scikit_learn, 2),
    ):
        theirs = time_call(partial(prepare(), x))
        arrays, encoded = fastest_in_turns(partial(time_query, repeat=2), queries, turns=3)
        assert np.isclose(arrays.rows[0][0], theirs.rows.sum(dtype=float), rtol=1e-6)
        report_speedup(f"`ef_score`, {ROWS:,} rows, {work}", arrays, library, theirs, target)
        report_cost(f"Through `ef_encode`, {work}", encoded, "arrays", arrays, at_most=1.5)


def bench_forest_lookup() -> None:
    load_people(people(100_000, 1)[0])
    import_xgboost()
    execute("ALTER TABLE visitors ADD PRIMARY KEY (id)")
    columns = ["visitors.*", f"ef_score({MODEL}, ef_encode({MODEL}, visitors))"]
    for protocol in "simple", "prepared":
        unscored, scored = fastest_in_turns(partial(latency, rows=100_000, protocol=protocol), columns, turns=3)
        report_cost(f"One row, {protocol} queries", scored, "reading it", unscored, 2)


def bench_forest_audit() -> None:
    x = people(1_000_000, 1)[0]
    load_people(x)
    predict = import_xgboost()

    def all_copies() -> None:
        for x[:, -2], x[:, -1] in np.ndindex(2, 6):
            predict(x)

    ours = time_query(f"SELECT count(*) FROM discrimination_audit('visitors', {MODEL}, '{{x18,x19}}')", repeat=2)
    report_speedup("Audit of 2 × 6 values, 1 million rows", ours, "XGBoost on 12 copies", time_call(all_copies, 1), 3)
    execute("DROP TABLE visitors, arrays")


def load_frame(name: str, frame: pd.DataFrame) -> None:
    types = {"i": "integer", "f": "float8"}
    columns = ", ".join(f"{column} {types.get(np.asarray(frame[column]).dtype.kind, 'text')}" for column in frame)
    execute(f"DROP TABLE IF EXISTS {name}; CREATE UNLOGGED TABLE {name} ({columns})")
    with connect() as session, session.cursor().copy(f"COPY {name} FROM STDIN CSV") as copy:
        copy.write(frame.to_csv(index=False, header=False))


def boost_with_lightgbm(x: pd.DataFrame, y: np.ndarray, objective: str, seed: int) -> lightgbm.Booster:
    """With its defaults, stopped early as ours is."""
    held = np.random.default_rng(seed).random(len(x)) < 0.15
    rows = lightgbm.Dataset(x[~held], y[~held])
    settings = {"objective": objective, "verbose": -1, "num_threads": 1}
    stop = lightgbm.early_stopping(15, verbose=False)
    return lightgbm.train(settings, rows, 1000, [rows.create_valid(x[held], y[held])], callbacks=[stop])


def compare_fits(work: str, x: pd.DataFrame, y: np.ndarray, known: int, objective: str) -> None:
    """The rows past `known` judge both. Times and errors are means over the seeds."""
    load_frame("known", x[:known].assign(y=y[:known]))
    load_frame("new", x[known:].assign(id=range(len(x) - known)))
    seconds, errors = [], []
    for seed in range(5):
        fit = f"fit_ef_forest('known', '{{{','.join(x.columns)}}}', 'y', options => '{json.dumps({'seed': seed})}')"
        ours = time_query(f"SELECT pg_column_size({fit})")
        theirs = time_call(partial(boost_with_lightgbm, x[:known], y[:known], objective, seed))
        scores = execute(f"SELECT ef_score(m, ef_encode(m, new)) FROM {fit} m, new ORDER BY id")
        guesses = np.ravel(scores), theirs.rows.predict(x[known:])
        seconds.append([ours.seconds, theirs.seconds])
        errors.append(
            [log_loss(y[known:], g) if objective == "binary" else np.mean((g - y[known:]) ** 2) for g in guesses]
        )
    (our_time, their_time), (error, their_error) = np.mean(seconds, 0), np.mean(errors, 0)
    report_cost(f"`fit_ef_forest`, {work}", Timing(our_time, peak_mb=ours.peak_mb), "LightGBM", Timing(their_time), 1)
    excess = error / their_error - 1
    report(f"Error on new rows, {work}", f"{excess:+.1%} on LightGBM's", "", "≤ +2%", excess <= 0.02)


def read_adult() -> pd.DataFrame | None:
    """The 32,561 training rows, and then the others."""
    folder = Path(os.environ.get("ENVYFREE_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        return None
    read = partial(pd.read_csv, names=ADULT.split(), skipinitialspace=True, na_values="?")
    adult = pd.concat([read(folder / "adult.data"), read(folder / "adult.test")], ignore_index=True)
    adult["income"] = adult["income"].str.startswith(">").astype(int)
    return adult.astype(dict.fromkeys(adult.select_dtypes(exclude="number"), "category"))


def bench_forest_fits() -> None:
    adult = read_adult()
    if adult is not None:
        compare_fits("Adult", adult.drop(columns="income"), adult["income"].to_numpy(), 32_561, "binary")
    for rows in 6000, 100_000:
        x, utility, _ = workloads.curved(rows + 50_000, 3)
        compare_fits(f"{rows:,} people of `curved`", pd.DataFrame(x).add_prefix("x"), utility[:, 0], rows, "l2")
