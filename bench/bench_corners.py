"""Envy past the limit, and shapes of input that could be far slower than their size explains."""

import json

from harness import create_table, execute, report, report_cost, time_query
from shapes import REPORT, Shape

QUIET = "-c client_min_messages=warning"
DISTINCT = f"""SELECT id, id % 4 AS team, ARRAY[{", ".join(["random()"] * 10)}] AS utility,
                      ARRAY[a, b, c, d, e, 0.2 - a, 0.2 - b, 0.2 - c, 0.2 - d, 0.2 - e] AS allocation
               FROM (SELECT id, {", ".join(f"random() / 5 AS {name}" for name in "abcde")}
                     FROM generate_series(1, {{}}) id) chances"""
WIDEST = "greatest(max(envy_rate - ci_low), max(ci_high - envy_rate))"


def bench_past_the_limit() -> None:
    margins = []
    for people, at_most in (1_000_000, 20), (10_000_000, 5):
        create_table("people", DISTINCT.format(people))
        scan = time_query("SELECT sum(utility[1] + allocation[1]) FROM people")
        spec = json.dumps({"envy": {"groups": ["team"], "max_rate": 0.5}})
        summary = "SELECT envy_summary(utility, allocation) s FROM people"
        halves = "SELECT id % 2 AS half, utility, allocation FROM people"
        for name, query in {
            "envy_summary": f"SELECT {WIDEST} FROM (SELECT (s).* FROM ({summary}) a) b",
            "group_envy": f"SELECT {WIDEST} FROM group_envy('{halves}', '{{half}}')",
            "fairness_report": f"""SELECT {WIDEST.replace("envy_rate", "value")}
                                   FROM fairness_report('people', '{spec}') WHERE measure = 'envy_rate'""",
        }.items():
            ours = time_query(query, repeat=2, settings=QUIET)
            work = f"`{name}`, {people // 1_000_000} million distinct lotteries"
            report_cost(work, ours, "a scan", scan, at_most)
            margins.append(ours.rows[0][0])
    report("Their widest interval", f"± {max(margins):.4f}", "", "± 0.005", max(margins) <= 0.005)
    execute("DROP TABLE people")


def bench_interleaved_models() -> None:
    model = Shape(1, outcomes=25, features=1000).models
    create_table("models", f"SELECT k, mixture FROM generate_series(0, 99) k, LATERAL ({model} WHERE k >= 0) m")
    query = """SELECT sum(ef_predict(mixture, (SELECT array_fill(0.5::float8, '{{1000}}')), i))
               FROM generate_series(1, 20000) i JOIN models ON k = i % {}"""
    many, fewer = (time_query(query.format(count), settings="-c enable_mergejoin=off") for count in (100, 70))
    report_cost("Scoring across 100 interleaved models of 400 kB", many, "70", fewer, at_most=1.5)


def bench_row_order() -> None:
    timings = []
    for order in "DESC", "ASC":
        create_table(
            "ordered",
            f"""SELECT id, ARRAY[0, id] AS utility, ARRAY[1 - p, p] AS allocation
                                    FROM (SELECT id, random() AS p FROM generate_series(1, 30000) id) p
                                    ORDER BY id * (1 - p) {order}""",
        )
        timings.append(time_query("SELECT count(*) FROM envy_pairs('ordered', top => 100000)"))
    slower, faster = sorted(timings, key=lambda timing: -timing.seconds)
    report_cost("`envy_pairs(top => 100000)`, the most envious first or last", slower, "the other order", faster, 2)


def within(work: str, query: str, seconds: float, megabytes: float) -> None:
    timing = time_query(query, repeat=2, settings=QUIET)
    met = timing.seconds <= seconds and (timing.peak_mb or 0) <= megabytes
    report(work, str(timing), f"{timing.peak_mb:.0f} MB", f"≤ {seconds} s, {megabytes} MB", met)


def bench_many_strata() -> None:
    create_table(
        "strata",
        """SELECT i / 10 AS w, i % 2 AS sex, random() < 0.5 AS prediction
                              FROM generate_series(0, 999999) i""",
    )
    within(
        "`fairness_gaps`, 100,000 strata",
        "SELECT count(*) FROM fairness_gaps('strata', '{sex}', within => '{w}')",
        1,
        100,
    )


def bench_many_envy_groups() -> None:
    create_table("teams", Shape(100_000, groups=1000).select)
    spec = json.dumps({"envy": {"allocation": "outcome", "groups": ["team"], "max_group_rate": 0.5}})
    within(
        "A report on 1,000 envy groups, and its page",
        f"SELECT length(report_html(f)) FROM fairness_report('teams', '{spec}') f",
        2,
        200,
    )


def bench_long_history() -> None:
    shape = Shape(5000)
    create_table(shape.table, shape.select)
    earlier = "jsonb_build_object('run_at', run_at - night * interval '1 day', 'value', value + random() / 50)"
    nights = f"SELECT jsonb_populate_record(f, {earlier}) AS f FROM {REPORT} f, generate_series(3650, 1, -1) night"
    create_table("history", f"SELECT (f).* FROM ({nights.replace('@', shape.table)} ORDER BY night DESC) nights")
    timing = time_query(
        "SELECT octet_length(report_html(ROW(h.*)::fairness_finding)), count(*) FROM history h", repeat=2
    )
    size, findings = timing.rows[0]
    met = timing.seconds <= 1 and size <= 300_000
    work = f"`report_html`, 3,650 runs of {findings // 3650} findings"
    report(work, str(timing), f"a page of {size / 1000:.0f} kB", "≤ 1 s, 300 kB", met, timing.peak_mb)
    execute("DROP TABLE history")
