"""ef_assign against HiGHS."""

from functools import partial

from baselines import workloads
from baselines.assign import assign
from harness import create_table, load_table, report, report_speedup, time_call, time_query
from shapes import Shape


def bench_lotteries() -> None:
    for people, repeat in (200, 3), (400, 1):
        _, utility, loss = workloads.ads(people, seed=people)
        load_table("claimants", utility=utility, loss=loss)
        ours = time_query("SELECT sum(loss) FROM ef_assign('claimants')", repeat)
        highs = time_call(partial(assign, utility, loss), repeat)
        optimum = (highs.rows * loss).sum()
        assert abs(ours.rows[0][0] - optimum) < 1e-6 * optimum, (ours.rows, optimum)
        report_speedup(f"`ef_assign`, {people} people of `ads`", ours, "HiGHS", highs, at_least=2)


def bench_random_utilities() -> None:
    for people in 200, 500:
        create_table("claimants", Shape(people, outcomes=10).select)
        timing = time_query("SELECT sum(loss) FROM ef_assign('claimants')", repeat=1)
        report(f"`ef_assign`, {people} people, random utilities", str(timing), "", "", True, timing.peak_mb)
