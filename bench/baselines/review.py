"""Made-up people for the analyses of a review, and NumPy's answers for them."""

import numpy as np
from scipy.special import expit

PLANTED = {"region": "3", "channel": "1", "owner": "true"}


def applicants(rows: int, seed: int) -> dict[str, np.ndarray]:
    """Three groups that differ in income, and in how they are treated at the same income."""
    random = np.random.default_rng(seed)
    group = random.choice(3, rows, p=[0.6, 0.25, 0.15])
    income, debt = random.normal(size=rows) - 0.5 * group, random.exponential(size=rows)
    branch = random.integers(4, size=rows)
    margin = 0.5 + income - 0.4 * debt + 0.3 * (branch == 2) - 0.6 * (group == 1)
    return {
        "id": np.arange(rows),
        "race": np.array(["a", "b", "c"])[group],
        "income": 50000 + 9000 * income,
        "debt": debt,
        "branch": np.array(["east", "north", "south", "west"])[branch],
        "score": expit(margin),
        "approved": random.random(rows) < expit(margin),
        "price": 100 - 5 * margin + random.normal(size=rows) * (1 + group),
        "w": 0.5 + random.random(rows),
    }


def planted_sql(rows: int, refused: float) -> str:
    """Twelve columns. Of the 2% in PLANTED a share `refused` is, and of the others 0.3."""
    numbers = ", ".join(f"random() ^ {1 + i % 3} AS x{i}" for i in range(4))
    return f"""
        SELECT *,
               random() >= CASE WHEN (region, channel, owner) = (3, 1, true) THEN {refused} ELSE 0.3 END AS prediction
        FROM (SELECT floor(5 * random())::int AS region, floor(5 * random())::int AS channel, random() < 0.5 AS owner,
                     18 + floor(60 * random())::int AS age, random() < 0.1 AS veteran, floor(4 * random())::int AS kids,
                     chr(97 + floor(6 * random())::int) AS job, chr(97 + floor(3 * random() ^ 2)::int) AS race,
                     {numbers}
              FROM generate_series(1, {rows})) people"""


PLANTED_COLUMNS = "region channel owner age veteran kids job race x0 x1 x2 x3".split()


def borrowers(rows: int, seed: int, groups: int = 2) -> dict[str, np.ndarray]:
    """A label that the features predict, and groups that one of them gives away in part."""
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=rows)
    shift = group / (groups - 1) - 0.5
    merit, proxy = random.normal(size=rows) + shift, random.normal(size=rows) + 2 * shift
    return {"g": group, "merit": merit, "proxy": proxy, "y": random.random(rows) < expit(2 * merit - 0.5)}


def gaps(chances: np.ndarray, group: np.ndarray, label: np.ndarray, measure: str) -> tuple[float, float]:
    """The widest difference and the lowest ratio."""
    among = {"demographic_parity": [label | ~label], "equal_opportunity": [label], "equalized_odds": [label, ~label]}
    rates = np.array([[chances[rows & (group == g)].mean() for g in np.unique(group)] for rows in among[measure]])
    return np.ptp(rates, axis=1).max(), (rates.min(1) / rates.max(1)).min()


def accuracy(chances: np.ndarray, label: np.ndarray) -> float:
    return np.where(label, chances, 1 - chances).mean()
