"""ef_assign against HiGHS."""

from functools import partial

from baselines import workloads
from baselines.assign import assign
from harness import load_table, report_speedup, time_call, time_query


def bench_lotteries() -> None:
    for people, repeat in (200, 3), (400, 1):
        _, utility, loss = workloads.ads(people, seed=people)
        load_table("claimants", utility=utility, loss=loss)
        ours = time_query("SELECT sum(loss) FROM ef_assign('claimants')", repeat)
        highs = time_call(partial(assign, utility, loss), repeat)
        optimum = (highs.rows * loss).sum()
        assert abs(ours.rows[0][0] - optimum) < 1e-6 * optimum, (ours.rows, optimum)
        report_speedup(f"`ef_assign`, {people} people", ours, "HiGHS", highs, at_least=2)
