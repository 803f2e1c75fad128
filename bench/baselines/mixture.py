"""A stored ef_mixture in NumPy, from its JSON form."""

import numpy as np

from .workloads import lotteries


def scores(model: dict, x: np.ndarray) -> np.ndarray:
    """By component, person and outcome."""
    return np.array([x @ np.array(c["coefficients"]).T + c["intercepts"] for c in model["components"]])


def probabilities(model: dict, x: np.ndarray) -> np.ndarray:
    table = scores(model, x)
    return lotteries(table.argmax(2), np.array([c["weight"] for c in model["components"]]), table.shape[2])


def first_surrogate(model: dict, x: np.ndarray, utility: np.ndarray, loss: np.ndarray, penalty: float = 10.0) -> float:
    """What the published algorithm minimises for its first component, whose preset weight is a half."""
    s, n = scores(model, x)[0], len(x)
    me = np.arange(n)
    own = (s - utility).max(1) - s[me, utility.argmax(1)]
    other = (utility[:, None] + s).max(2) - s[:, utility.argmin(1)].T
    envy = np.maximum(0, (other + own[:, None]) / 2)[~np.eye(n, dtype=bool)]
    return ((loss + s).max(1) - s[me, loss.argmin(1)]).mean() + penalty * envy.mean()
