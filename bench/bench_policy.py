"""ef_frontier and fit_ef_policy beside what an engineer would do with LightGBM and NumPy, judged on new people."""

import json
from collections.abc import Callable
from functools import partial

import lightgbm
import numpy as np
from baselines import policy
from baselines.audit import envy
from baselines.workloads import DATA, Population, ads, curved, films, spenders
from harness import Timing, create_table, execute, load_table, report, report_cost, time_call, time_query

FIRST_SEED = 15_000
NEW_PEOPLE = 4000
RIVALS = policy.tilted, policy.menu, policy.network


def load(name: str, x: np.ndarray, **columns: np.ndarray) -> str:
    """Returns the arguments `source` and `features`."""
    features = {f"x{i}": column for i, column in enumerate(x.T)}
    load_table(name, features=x, **features, **columns)
    return f"'{name}', '{{{','.join(features)}}}'"


def served(model: str, arguments: str = "features") -> np.ndarray:
    """The lotteries of the table `fresh`."""
    return np.array(execute(f"SELECT ef_probabilities(({model}), {arguments}) FROM fresh ORDER BY id"))[:, 0]


def frontier_lifts(population: Population, people: int) -> tuple[np.ndarray, np.ndarray, Timing, Timing]:
    """Ours and the best rival's at both limits on envy, and the time of each side."""
    x, utility, loss = (table[:people] for table in population)
    new, *truth = (table[people:] for table in population)
    arguments = load("train", x, utility=utility, loss=loss)
    load("fresh", new)
    execute("DROP TABLE IF EXISTS frontier")
    query = f"CREATE TABLE frontier AS SELECT * FROM ef_frontier({arguments}) WITH ORDINALITY"
    ours = time_call(partial(execute, query), 1)
    theirs = time_call(lambda: [rival(x, utility, loss, new) for rival in RIVALS], 1)
    models = [
        f"SELECT model FROM frontier WHERE ordinality = {n}" for (n,) in execute("SELECT ordinality FROM frontier")
    ]
    lifts = partial(policy.lifts, utility=truth[0], loss=truth[1], constant=int(loss.mean(0).argmin()))
    return lifts([served(model) for model in models]), np.max([lifts(p) for p in theirs.rows], 0), ours, theirs


def compare(name: str, people: int, make: Callable[[int], Population], runs: int) -> None:
    results = [frontier_lifts(make(FIRST_SEED + people + run), people) for run in range(runs)]
    ours, best = (np.array([result[side] for result in results]) for side in (0, 1))
    worst = ((ours + 1e-9) / (best + 1e-9)).min()
    our_time, their_time = (Timing(float(np.mean([result[side].seconds for result in results]))) for side in (2, 3))
    report_cost(f"`ef_frontier`, {people:,} people of {name}", our_time, "the rivals", their_time, 0.5)
    figures = "{:.1f}/{:.1f}".format(*ours.mean(0)), "best rival {:.1f}/{:.1f}".format(*best.mean(0))
    report("Its lift", *figures, "above", bool((ours.mean(0) >= best.mean(0) - 1e-9).all() and worst >= 0.9))


def bench_frontier_large() -> None:
    for make in curved, ads, spenders:
        compare(f"`{make.__name__}`", 6000, partial(make, 6000 + NEW_PEOPLE), 2)


def bench_frontier_small() -> None:
    for make in curved, ads, spenders:
        compare(f"`{make.__name__}`", 600, partial(make, 600 + NEW_PEOPLE), 2)
    if DATA.is_dir():
        compare("`films`", 600, partial(films, ratings_known=True), 2)


def bench_scoring_policies() -> None:
    for make, rows in (ads, 500_000), (curved, 20_000):
        x, utility, loss = make(6000, FIRST_SEED)
        create_table("policies", f"SELECT fit_ef_policy({load('train', x, utility=utility, loss=loss)}) AS model")
        create_table("visitors", f"SELECT id, features FROM train, generate_series(0, {rows // 6000})")
        ours = time_query("SELECT sum(ef_predict((TABLE policies), features, id)) FROM visitors")
        if make is ads:
            scan = time_query("SELECT sum(features[1]) FROM visitors")
            report_cost("`ef_predict`, a linear policy", ours, "the scan", scan, 3)
            continue
        settings = {"learning_rate": 0.08, "num_leaves": 15, "verbose": -1, "num_threads": 1}
        boosters = [lightgbm.train(settings, lightgbm.Dataset(x, y), 300) for y in np.c_[utility, loss].T]
        new = np.tile(x, (rows // 6000 + 1, 1))
        theirs = sum(time_call(partial(booster.predict, new, num_threads=1), 1).seconds for booster in boosters)
        report_cost("`ef_predict`, a two-stage policy", ours, "LightGBM", Timing(theirs), 0.33)


def bench_certificates_with_rules() -> None:
    """Each person has three rows, half of the outcomes are barred to a third of people, and no share is over 0.3."""
    rates, runs = [], 100
    options = json.dumps({"max_envy_rate": 0.05, "tolerance": 0.1, "max_share": 0.3})
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        x, utility, loss = ads(4000 + NEW_PEOPLE, seed, outcomes=6, features=5)
        eligible = (np.arange(6) < 3) | (x[:, :1] > -0.43)
        rows = np.tile(np.arange(4000), 3)
        visits = x[rows] + 1e-3 * np.random.default_rng(seed).normal(size=x[rows].shape)
        arguments = load(
            "train", visits, utility=utility[rows], loss=loss[rows], allowed=1 * eligible[rows], person=rows
        )
        load("fresh", x[4000:], allowed=1 * eligible[4000:])
        fit = f"SELECT fit_ef_policy({arguments}, eligible => 'allowed', person => 'person', options => '{options}')"
        worst = np.where(eligible, utility, np.inf).min(1, keepdims=True)
        lotteries = served(fit, "features, allowed::boolean[]")
        rates.append(envy(np.where(eligible, utility, worst)[4000:], lotteries, 0.1)["envy_rate"])
    held = sum(rate <= 0.05 for rate in rates)
    figures = f"holds in {held} of {runs} seeds", f"uses {np.mean(rates) / 0.05:.0%} of the limit"
    report("`max_envy_rate` 0.05 with repeated people, eligibility and budgets", *figures, "≥ 95", held >= 0.95 * runs)
