"""Reads people as CSV, trains bagged trees on some, and writes each tree's predictions for the others."""

import sys

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.preprocessing import OneHotEncoder

TREES = 31

people = pd.read_csv(sys.stdin)
train, rest = people[people.part == "train"], people[people.part != "train"]
encoder = make_column_transformer(
    (OneHotEncoder(), ["race", "sex", "age_cat"]), ("passthrough", ["decile_score"]), sparse_threshold=0
).fit(people)
bag = BaggingClassifier(n_estimators=TREES, random_state=0).fit(encoder.transform(train), train.two_year_recid)


def predict(rows: pd.DataFrame) -> list[str]:
    """A PostgreSQL array for each row, with an element for each tree."""
    features = encoder.transform(rows)
    members = zip(bag.estimators_, bag.estimators_features_, strict=True)
    columns = [tree.predict(features[:, used]) for tree, used in members]
    return ["{" + ",".join(map(str, row)) + "}" for row in zip(*columns, strict=True)]


rest[["id", "part", "two_year_recid"]].assign(
    predictions=predict(rest), perturbed=predict(rest.assign(race=rest.other_race, sex=rest.other_sex))
).to_csv(sys.stdout, index=False)
