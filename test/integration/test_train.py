"""What fit_ef_mixture learns, judged by NumPy and by SciPy's solver."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg2
import pytest
from baselines.audit import envy
from baselines.mixture import first_surrogate, probabilities, scores
from baselines.workloads import ads, planted
from conftest import many_fits
from scipy.optimize import linprog
from training import fit, load, objective_of, split

METHODS = "direct", "convex"


def unit_span(table):
    return (table - table.min()) / span(table)


def span(table):
    """Without the one person in a hundred at each end."""
    trimmed = -(-len(table) // 100) * (len(table) >= 20)
    return np.sort(table.max(1))[-1 - trimmed] - np.sort(table.min(1))[trimmed]


def constant_loss(seen, new):
    return new[2][:, seen[2].mean(0).argmin()].mean()


@pytest.mark.parametrize("kernel", ["portable", "avx2", "avx512"])
def test_every_kernel_learns(db, kernel):
    try:
        db.run(f"SET envyfree.kernel = {kernel}")
    except psycopg2.errors.InvalidParameterValue:
        pytest.skip(f"no {kernel} here")
    # Sizes that fill no vector or block.
    seen, new = split(ads(2301, 3, outcomes=7, features=19), 1301)
    load(db, *seen)
    model = fit(db, components=3)
    assert len(model["components"]) <= 3
    assert objective_of(model, *new) < 0.9 * constant_loss(seen, new)
    assert objective_of(fit(db, method="convex", **{"lambda": 1}), *new, 1) < 0.9 * constant_loss(seen, new)


@many_fits
def test_direct_finds_a_planted_mixture(db):
    seen, new = split(planted(6000, 108), 4000)
    load(db, *seen)
    assert objective_of(fit(db), *new) < 0.25 * constant_loss(seen, new)


@many_fits
def test_lambda_trades_loss_for_envy(db):
    seen, (x, utility, loss) = split(ads(2500, 1, outcomes=5, features=5), 1500)
    load(db, *seen)
    lotteries = [probabilities(fit(db, **{"lambda": price}), x) for price in (0, 3, 30)]
    losses = [(loss * p).sum(1).mean() for p in lotteries]
    envies = [envy(utility, p)["mean_envy"] for p in lotteries]
    assert losses[0] < losses[1] < losses[2] and envies[0] > envies[1] > envies[2]
    assert losses[0] < loss.min(1).mean() + 0.02


def least_objective(choices, utility, loss, penalty):
    """The weights' program with a slack for every pair. `choices` is by component and person."""
    (m, n), me = choices.shape, np.arange(len(utility))
    gains = (utility[:, choices] - utility[me, choices].T[:, :, None]).transpose(0, 2, 1)[~np.eye(n, dtype=bool)]
    costs = np.r_[loss[me, choices].mean(1), np.full(len(gains), penalty / len(gains))]
    total = [np.r_[np.ones(m), np.zeros(len(gains))]]
    return linprog(costs, np.c_[gains, -np.eye(len(gains))], np.zeros(len(gains)), total, [1]).fun


@pytest.mark.parametrize("seed, penalty", [(0, 1), (1, 2), (2, 4), (3, 10)])
def test_the_weights_are_optimal(db, seed, penalty):
    x, utility, loss = ads(40, seed, outcomes=5, features=3)
    utility, loss = unit_span(utility), unit_span(loss)
    load(db, x, utility, loss)
    options = {"method": "convex", "lambda": penalty}
    learned = scores(fit(db, **options, optimize_weights=False), x).argmax(2)
    every_constant = np.arange(5).repeat(40).reshape(5, 40)
    best = least_objective(np.r_[learned, every_constant], utility, loss, penalty)
    assert objective_of(fit(db, **options), x, utility, loss, penalty) == pytest.approx(best, rel=1e-4)


def least_surrogate(x, utility, loss, earlier, weight, penalty):
    """One component's problem as a linear program, with a column for each maximum in it."""
    (n, d), k = x.shape, utility.shape[1]
    pairs = [(i, j) for i in range(n) for j in range(n) if i != j]
    unit = np.eye(k * d + 2 * n + len(pairs))
    own_loss, own, slack = np.split(unit[k * d :], [n, 2 * n])
    score = np.einsum("if,yfc->iyc", x, unit[: k * d].reshape(k, d, -1))
    rows = []
    for y in range(k):
        for i in range(n):
            rows.append((score[i, y] - score[i, loss[i].argmin()] - own_loss[i], -loss[i, y]))
            rows.append((score[i, y] - score[i, utility[i].argmax()] - own[i], utility[i, y]))
        for pair, (i, j) in enumerate(pairs):
            row = weight * (score[j, y] - score[j, utility[i].argmin()] + own[i]) - slack[pair]
            rows.append((row, earlier[i, i] - earlier[i, j] - weight * utility[i, y]))
    costs = own_loss.mean(0) + penalty * slack.mean(0)
    free = [(None, None)] * (k * d + 2 * n) + [(0, None)] * len(pairs)

    def solve(bounds):
        return linprog(costs, *map(np.array, zip(*rows, strict=True)), bounds=bounds).fun

    return solve(free), lambda coefficients: solve([(c, c) for c in coefficients.ravel()] + free[k * d :])


@pytest.mark.parametrize("shift", [0, 3])
def test_convex_reaches_each_components_optimum(db, shift):
    x, utility, loss = ads(24, 5, outcomes=3, features=3)
    x, utility, loss = x + shift, unit_span(utility), unit_span(loss)
    load(db, x, utility, loss)
    model = fit(db, method="convex", optimize_weights=False, components=3)
    earlier = np.zeros((24, 24))
    for index, (component, choices) in enumerate(zip(model["components"], scores(model, x).argmax(2), strict=True)):
        best, value_of = least_surrogate(x, utility, loss, earlier, component["weight"], 10)
        value = value_of(np.array(component["coefficients"]))
        assert not any(component["intercepts"]) and value == pytest.approx(best, rel=0.02)
        if index == 0:
            assert first_surrogate(model, x, utility, loss) == pytest.approx(value)
        earlier += component["weight"] * utility[:, choices]


@pytest.mark.parametrize(
    "method, limit, tolerance", [("direct", 0.03, 0.05), ("convex", 0.03, 0.05), ("direct", 0.15, 0)]
)
@many_fits
def test_max_envy_rate_holds_on_new_people(db, method, limit, tolerance):
    (x, utility, loss), new = split(ads(9000, 2, outcomes=6, features=6), 5000)
    # In other units: the tolerance is in those of utility.
    load(db, x, 1 + 4 * utility, 100 * loss)
    model = fit(db, method=method, max_envy_rate=limit, tolerance=4 * tolerance)
    holdout, lotteries = model["training"]["holdout"], probabilities(model, new[0])
    assert holdout["people"] == 1500 and holdout["ci_high"] <= limit
    assert 0 < envy(new[1], lotteries, tolerance)["envy_rate"] <= limit
    assert (new[2] * lotteries).sum(1).mean() < 0.97 * new[2].mean(0).min()


@many_fits
def test_a_loose_limit_costs_nothing(db):
    seen, (x, _, loss) = split(ads(3000, 2, outcomes=4, features=4), 2000)
    load(db, *seen)
    model = fit(db, max_envy_rate=1, tolerance=0)
    assert (loss * probabilities(model, x)).sum(1).mean() < loss.min(1).mean() + 0.01


def test_held_out_rows_are_not_trained_on(db):
    """With more features than people, a model can fit every row that it sees, and no other."""
    rng = np.random.default_rng(0)
    loss = np.eye(2)[rng.integers(2, size=200)]
    load(db, rng.normal(size=(200, 400)), 1 - loss, loss)
    training = fit(db, method="convex", components=1, holdout=0.5)["training"]
    assert training["in_sample"]["loss"] < 0.05 and training["holdout"]["loss"] > 0.3
    assert training["holdout"]["ci_low"] < training["holdout"]["envy_rate"] < training["holdout"]["ci_high"]


def test_the_description_is_the_audit(db):
    x, utility, loss = ads(600, 4, outcomes=4, features=4)
    load(db, x, 5 * utility, 30 * loss)
    model = fit(db, holdout=0, tolerance=0.25)
    lotteries, described = probabilities(model, x), model["training"]["in_sample"]
    audit = envy(5 * utility, lotteries, 0.25)
    assert audit["envy_rate"] > 0 and model["training"]["utility_span"] == pytest.approx(span(5 * utility))
    assert described.pop("shares") == pytest.approx(list(lotteries.mean(0)))
    assert described.pop("draws")["mean_envy"] >= audit["mean_envy"]
    assert described == pytest.approx(
        {
            "people": 600,
            "loss": 30 * (loss * lotteries).sum(1).mean(),
            "constant_loss": 30 * loss.mean(0).min(),
            "mean_envy": audit["mean_envy"],
            "envy_rate": audit["envy_rate"],
        },
        rel=1e-9,
    )


AWKWARD = {
    "constant and duplicated columns": lambda x, u, c: (np.c_[x, x[:, :2], 0 * x[:, 0], 7 + 0 * x[:, 0]], u, c),
    "one-hot columns": lambda x, u, c: (np.c_[x, np.eye(4)[x.argmax(1)], np.arange(len(x)) == 5], u, c),
    "millions beside near 0": lambda x, u, c: (x * [1e6, 1e-9, 1, 1e3] + [5e6, 0, 1.7e9, 0], u, c),
    "the ends of float8": lambda x, u, c: (x * [3e307, 1e-250, 1, 1], u * 1e-300, (2 * c - 1) * 1.7e308),
    "dollars and stars": lambda x, u, c: (x, 1 + 4 * u, 1e6 + 250 * c),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_columns_do_as_well_as_clean_ones(db, kind, method):
    population = ads(2800, 6, outcomes=4, features=4)
    clean, (x, utility, loss) = split(population, 800)
    awkward, new = split(AWKWARD[kind](*population), 800)
    # The convex method has no intercepts, so a shifted feature needs a constant one beside it.
    load(db, np.c_[clean[0], np.ones(800)], *clean[1:])
    expected = objective_of(fit(db, method=method), np.c_[x, np.ones(2000)], utility, loss)
    load(db, np.c_[awkward[0], np.ones(800)], *awkward[1:])
    assert objective_of(fit(db, method=method), np.c_[new[0], np.ones(2000)], utility, loss) < 1.04 * expected


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_tables(db, method):
    x, utility, loss = ads(500, 7, outcomes=4, features=3)

    def lotteries(*population):
        load(db, *population)
        return probabilities(fit(db, method=method, copies_are_people=True), population[0])

    same_loss = np.tile([3, 1, 2, 5], (500, 1))
    assert (lotteries(x, utility, same_loss) == [0, 1, 0, 0]).all()
    assert (lotteries(0 * x, utility, loss) == np.eye(4)[loss.mean(0).argmin()]).all()
    assert envy(utility, lotteries(x, utility, 0 * loss))["mean_envy"] < 1e-6
    assert (lotteries(x, utility[:, :1], loss[:, :1]) == 1).all()
    # Where everyone is indifferent, nothing stands in the way of the cheapest outcomes but convex's loose bound.
    reachable = loss.min(1).mean() + 0.005 if method == "direct" else loss.mean(0).min() + 1e-9
    assert (lotteries(x, 0 * utility, loss) * loss).sum(1).mean() <= reachable

    ratings = np.ceil(3 * utility)
    tied = lotteries(x, ratings, 1 - ratings / 3)
    assert (tied * ratings).sum(1).mean() >= ratings.mean(0).max()

    types = np.arange(3).repeat([2000, 700, 300])
    repeated = lotteries(np.eye(3)[types], np.eye(3)[types], 1 - np.eye(3)[types])
    assert repeated == pytest.approx(np.eye(3)[types])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("people", [2, 3, 4, 9, 65])
def test_very_few_rows(db, method, people):
    x, utility, loss = ads(people, 8, outcomes=3, features=2)
    utility, loss = unit_span(utility), unit_span(loss)
    load(db, x, utility, loss)
    assert objective_of(fit(db, method=method), x, utility, loss) <= loss.mean(0).min() + 1e-5


@pytest.mark.parametrize("seed", range(3))
def test_features_that_say_nothing_give_the_constant(db, seed):
    x, utility, loss = ads(700, seed, outcomes=6, features=12)
    load(db, x[::-1], utility, loss)
    assert fit(db)["training"]["constant_weight"] == 1


@pytest.mark.parametrize("options", [{}, {"method": "convex"}, {"max_envy_rate": 0.1, "tolerance": 0.05}])
def test_progress_and_cancel(db, options):
    load(db, *ads(2000, 1, outcomes=60, features=60))
    watcher, pid = db.another(), db.value("SELECT pg_backend_pid()")
    name = db.value("SHOW application_name")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(fit, db, components=100, **options)
        while "envyfree: " not in watcher.value("SELECT application_name FROM pg_stat_activity WHERE pid = %s", pid):
            assert not running.done()
            time.sleep(0.01)
        watcher.run("SELECT pg_cancel_backend(%s)", pid)
        assert isinstance(running.exception(), psycopg2.errors.QueryCanceled)
    assert db.value("SELECT application_name FROM pg_stat_activity WHERE pid = pg_backend_pid()") == name
    assert fit(db, "people WHERE id < 3")["components"]
