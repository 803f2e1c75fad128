"""A fair classifier that never reads the group: one boosted model, then a mixture of linear rules over its outputs."""

import lightgbm
import numpy as np
import pandas as pd
from scipy.optimize import linprog


def fair_chances(
    x: pd.DataFrame, group: np.ndarray, label: np.ndarray, new: pd.DataFrame, measure: str, max_difference: float
) -> np.ndarray:
    """The new people's chances of a positive decision. `group` and `label` are 0 or 1."""
    cell, split = 2 * group + label, len(x) * 7 // 10
    settings = {"objective": "multiclass", "num_class": 4, "lambda_l2": 5, "verbose": -1, "num_threads": 1}
    model = lightgbm.train(settings, lightgbm.Dataset(x[:split], cell[:split]), 80)
    guessed, actual = np.asarray(model.predict(x[split:])), np.eye(4)[cell[split:]]
    share = actual.mean(0)
    if measure == "demographic_parity":
        gaps = np.array([[1, 1, 0, 0] / share[:2].sum() - [0, 0, 1, 1] / share[2:].sum()])
    else:
        gaps = np.array([[1, 0, -1, 0], [0, 1, 0, -1]]) / share
    gaps, errors = np.r_[gaps, -gaps], np.array([1.0, -1, 1, -1])

    # Column generation: the program's prices say which rule to add next.
    rules = [np.ones(4), -np.ones(4), errors]
    for _ in range(30):
        selected = np.array([actual[guessed @ rule < 0].sum(0) for rule in rules]) / len(actual)
        best = linprog(
            selected @ errors, gaps @ selected.T, np.full(len(gaps), max_difference), [np.ones(len(rules))], [1]
        )
        rules.append(errors - best.ineqlin.marginals @ gaps)
    return (np.asarray(model.predict(new)) @ np.array(rules[:-1]).T < 0) @ best.x
