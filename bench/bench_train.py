"""fit_ef_mixture beside CVXPY and NumPy. Models are judged by NumPy, on people that training never saw."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import cvxpy as cp
import numpy as np
from baselines import fit
from baselines.audit import envy, objective
from baselines.mixture import first_surrogate, probabilities
from baselines.workloads import DATA, Population, ads, films, planted
from harness import Timing, create_table, load_table, report, report_cost, report_speedup, time_call, time_query

FIRST_SEED = 9000
NEW_PEOPLE = 8000


def load(population: Population, people: int) -> tuple[Population, Population]:
    """Puts the first people in the table `train`. Returns them, and the rest."""
    x, utility, loss = population
    load_table("train", features=x[:people], utility=utility[:people], loss=loss[:people])
    return (x[:people], utility[:people], loss[:people]), (x[people:], utility[people:], loss[people:])


def train(table: str = "train", repeat: int = 1, **options: Any) -> tuple[dict, Timing]:
    query = f"SELECT fit_ef_mixture(features, utility, loss, '{json.dumps(options)}')::jsonb FROM {table}"
    timing = time_query(query, repeat)
    return timing.rows[0][0], timing


def bench_convex_against_cvxpy() -> None:
    seen, _ = load(planted(100, FIRST_SEED), 100)
    optima, solve = [], cp.Problem.solve

    def solve_and_record(*arguments: Any) -> None:
        optima.append(solve(*arguments))

    with mock.patch.object(cp.Problem, "solve", solve_and_record):
        baseline = time_call(lambda: fit.convex(*seen), 1)
    report_speedup("`convex`, 100 people", train(method="convex", repeat=3)[1], "CVXPY", baseline, 200)

    ours = first_surrogate(train(method="convex", optimize_weights=False)[0], *seen)
    excess = ours / optima[0] - 1
    report("Its first component's objective", f"{excess:+.2%} on CVXPY's", "", "within 2%", abs(excess) <= 0.02)


def bench_convex_envy() -> None:
    shares = []
    for run in range(25):
        seen, new = load(planted(133, FIRST_SEED + run), 100)
        models = [train(method="convex", constant=False, optimize_weights=optimize)[0] for optimize in (True, False)]
        cases = [(model, *case) for case in ((seen, 0.05), (new, 0.1)) for model in models]
        shares.append([1 - envy(u, probabilities(m, x), most)["envy_rate"] for m, (x, u, _), most in cases])
    pairs = ("training pairs with envy up to 0.05", 0.946), ("test pairs with envy up to 0.1", 0.939)
    for (name, published), (after, before) in zip(pairs, np.mean(shares, 0).reshape(2, 2), strict=True):
        figures = f"{after:.1%}", f"{before:.1%} with preset weights"
        report(f"`convex`, {name}", *figures, f"the published {published:.1%}", after >= published)


def bench_convex_at_scale() -> None:
    (_, _, seen_loss), (x, utility, loss) = load(ads(100_000 + NEW_PEOPLE, FIRST_SEED), 100_000)
    model, timing = train(method="convex")
    ours, constant = objective(utility, loss, probabilities(model, x)), loss[:, seen_loss.mean(0).argmin()].mean()
    figures = f"{timing.seconds:.3g} s", f"objective {ours / constant:.2f}× the best constant's"
    report("`convex`, 100,000 people", *figures, "≤ 1×", ours <= constant * 1.001, timing.peak_mb)


def compare_direct(name: str, people: int, makers: list[Callable[[int], Population]]) -> None:
    times, objectives, peak_mb = [], [], 0.0
    for seed, make in enumerate(makers, FIRST_SEED + people):
        seen, (x, utility, loss) = load(make(seed), people)
        baseline = time_call(partial(fit.direct, *seen), 1)
        model, timing = train(repeat=2)
        times.append((timing.seconds, baseline.seconds))
        objectives.append([objective(utility, loss, p) for p in (probabilities(model, x), baseline.rows(x))])
        peak_mb = max(peak_mb, timing.peak_mb or 0)

    work = f"`fit_ef_mixture`, {people:,} people of {name}"
    our_time, their_time = np.mean(times, 0)
    report_speedup(work, Timing(our_time, peak_mb=peak_mb), "NumPy", Timing(their_time), 4)
    ours, theirs = np.mean(objectives, 0)
    worst = max((a + 1e-9) / (b + 1e-9) for a, b in objectives)
    figures = f"{ours / theirs:.3f}× NumPy's", f"at worst {worst:.2f}×"
    met = ours <= theirs + 1e-9 and worst <= 1.05
    report(f"Objective, {people:,} of {name}", *figures, "≤ 1×, 1.05×", met)


def bench_direct_planted() -> None:
    # Both methods' results vary widely on few people, so those get more populations.
    for people, rounds in (700, 4), (20_000, 1):
        shapes = ((10, 10, 5), (10, 10, 5), (8, 12, 4), (14, 7, 5)) * rounds
        makers = [partial(planted, people + NEW_PEOPLE, outcomes=k, features=d, components=m) for k, d, m in shapes]
        compare_direct("`planted`", people, list(makers))


def bench_direct_ads() -> None:
    for people in 700, 20_000:
        shapes = (10, 10), (6, 24), (17, 8)
        compare_direct("`ads`", people, [partial(ads, people + NEW_PEOPLE, outcomes=k, features=d) for k, d in shapes])


def bench_direct_films() -> None:
    if not DATA.is_dir():
        print(f"Skipped `films`: no real data in {DATA}")
        return
    compare_direct("`films`", 700, [partial(films, ratings_known=True)] * 3)


def bench_direct_at_scale() -> None:
    seen, _ = load(ads(20_000, FIRST_SEED), 20_000)
    baseline = time_call(lambda: fit.direct(*seen), 1)
    # Fifty copies of each person, nudged so that no two rows are equal.
    copies = "(features[1] + copy * 1e-6) || features[2:] AS features, utility, loss"
    create_table("million", f"SELECT {copies} FROM generate_series(1, 50) copy, train")
    report_cost("`fit_ef_mixture`, 1 million rows", train("million", repeat=2)[1], "NumPy on 20,000", baseline, 1)


def bench_max_envy_rate() -> None:
    rates, ratios, times = [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + 100):
        _, (x, utility, loss) = load(ads(20_000 + NEW_PEOPLE, seed), 20_000)
        model, timing = train(max_envy_rate=0.02, tolerance=0.05)
        lotteries = probabilities(model, x)
        rates.append(envy(utility, lotteries, 0.05)["envy_rate"])
        ratios.append((loss * lotteries).sum(1).mean() / loss.mean(0).min())
        times.append(timing.seconds)

    held, used, loss = sum(rate <= 0.02 for rate in rates), float(np.mean(rates) / 0.02), float(np.mean(ratios))
    work = "`max_envy_rate` 0.02, 20,000 people of `ads`"
    report(work, f"{np.median(times):.3g} s", f"holds in {held} of 100 seeds", "≥ 95", held >= 95)
    report("Its use of the limit", f"{used:.0%}", "", "≥ 70%", used >= 0.7)
    report("Its loss", f"{loss:.2f}× the best constant's", "", "< 0.8×", loss < 0.8)
