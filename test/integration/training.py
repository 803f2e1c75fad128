"""Loading people, fitting, and judging a model in NumPy."""

import io
import json

import numpy as np
from baselines.audit import objective
from baselines.mixture import probabilities


def load(db, x, utility, loss):
    db.run("DROP TABLE IF EXISTS people")
    db.run("CREATE TABLE people (id serial, features float8[], utility float8[], loss float8[])")
    rows = zip(*(np.asarray(table, float).tolist() for table in (x, utility, loss)), strict=True)
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows).translate(str.maketrans("[]", "{}"))
    db.connection.cursor().copy_expert("COPY people (features, utility, loss) FROM STDIN", io.StringIO(text))


def fit(db, source="people", **options):
    return db.value(f"SELECT fit_ef_mixture(features, utility, loss, %s)::jsonb FROM {source}", json.dumps(options))


def split(population, people):
    return [table[:people] for table in population], [table[people:] for table in population]


def objective_of(model, x, utility, loss, penalty=10):
    return objective(utility, loss, probabilities(model, x), penalty)
