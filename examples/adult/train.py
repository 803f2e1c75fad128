"""Reads people as CSV, and prints 31 bagged trees as a model, by the export function of docs/forests.md."""

import re
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

page = (Path(__file__).parents[2] / "docs/forests.md").read_text()
example: dict[str, Any] = {}
exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], example)

people = pd.read_csv(sys.stdin, skipinitialspace=True)
features = people.drop(columns=["id", "fnlwgt", "income"])
words = features.select_dtypes(exclude="number").columns.tolist()
model = BaggingClassifier(DecisionTreeClassifier(), n_estimators=31, random_state=0)
print(example["export"](model.fit(pd.get_dummies(features), people["income"]), one_hot=words))
