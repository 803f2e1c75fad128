"""A stored ef_mixture in NumPy, from its JSON form."""

import numpy as np

from .workloads import lotteries


def tree_values(tree: dict, x: np.ndarray) -> np.ndarray:
    left, right, feature = (np.array(tree[key]) for key in ("left", "right", "feature"))
    missing_left = np.array(tree.get("missing_left", 0 * left), bool)
    node = np.zeros(len(x), int)
    while (inside := left[node] >= 0).any():
        value = x[np.arange(len(x)), feature[node]]
        goes_left = np.nan_to_num(value) <= np.array(tree["threshold"])[node]
        for split, *codes in tree.get("categories", []):
            goes_left = np.where(node == split, np.isin(value, codes), goes_left)
        goes_left = np.where(np.isnan(value), missing_left[node], goes_left)
        node = np.where(inside, np.where(goes_left, left[node], right[node]), node)
    return tree.get("weight", 1) * np.array(tree["leaves"])[(np.cumsum(left < 0) - 1)[node]]


def inputs(model: dict, x: np.ndarray) -> np.ndarray:
    """What the classifiers read. NaN is a missing feature."""
    if model["version"] == 1:
        return x
    indicators = [np.isnan(x[:, f]) if code < 0 else x[:, f] == code for f, code in model.get("indicators", [])]
    outputs = np.tile(np.array(model.get("base", []), float), (len(x), 1))
    for tree in model.get("trees", []):
        outputs[:, tree.get("output", 0)] += tree_values(tree, x)
    return np.column_stack([np.where(np.isnan(x), np.array(model["fills"], float), x), *indicators, outputs])


def scores(model: dict, x: np.ndarray) -> np.ndarray:
    """By component, person and outcome."""
    x = inputs(model, x)
    return np.array([x @ np.array(c["coefficients"]).T + c["intercepts"] for c in model["components"]])


def probabilities(model: dict, x: np.ndarray, eligible: np.ndarray | bool = True) -> np.ndarray:
    table = np.where(eligible, scores(model, x), -np.inf)
    return lotteries(table.argmax(2), np.array([c["weight"] for c in model["components"]]), table.shape[2])


def first_surrogate(model: dict, x: np.ndarray, utility: np.ndarray, loss: np.ndarray, penalty: float = 10.0) -> float:
    """What the published algorithm minimises for its first component, whose preset weight is a half."""
    s, n = scores(model, x)[0], len(x)
    me = np.arange(n)
    own = (s - utility).max(1) - s[me, utility.argmax(1)]
    other = (utility[:, None] + s).max(2) - s[:, utility.argmin(1)].T
    envy = np.maximum(0, (other + own[:, None]) / 2)[~np.eye(n, dtype=bool)]
    return ((loss + s).max(1) - s[me, loss.argmin(1)]).mean() + penalty * envy.mean()
