"""Tables of any height and width, and a query for every SQL function on one."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    rows: int
    outcomes: int = 3
    features: int = 3
    members: int = 3
    groups: int = 3
    lotteries: int = 10

    @property
    def table(self) -> str:
        return "shape_" + "_".join(str(size) for size in vars(self).values())

    def __str__(self) -> str:
        wide = (f"{size:,} {name}" for name, size in vars(self).items() if size != getattr(Shape, name, 1))
        return ", ".join(wide)

    @property
    def select(self) -> str:
        def array(value: str, length: int) -> str:
            return f"ARRAY(SELECT {value} FROM generate_series(1, {length}) j WHERE id > 0)"

        share = f"(id % {self.lotteries} + 1) / {self.lotteries + 1}::float8"
        return f"""
            SELECT id, {array("random()", self.features)} AS features, {array("random()", self.outcomes)} AS utility,
                   {array("random()", self.outcomes)} AS loss, 1 + id % {self.outcomes} AS outcome,
                   {array(f"CASE j WHEN 1 THEN {share} ELSE (1 - {share}) / {self.outcomes - 1} END", self.outcomes)}
                       AS allocation,
                   {array("random() < 0.3 + id % 2 * 0.4", self.members)} AS predictions,
                   {array("random() < 0.3 + id % 2 * 0.4", self.members)} AS perturbed, id % 2 = 1 AS label,
                   random() < 0.5 AS prediction, random() AS score, id / 2 % 2 AS sex, id % {self.groups} AS team
            FROM generate_series(1, {self.rows}) id"""

    @property
    def models(self) -> str:
        """A query for one row with a model of each type."""

        def numbers(count: int, row: str = "part") -> str:
            return f"(SELECT jsonb_agg(random()) FROM generate_series(1, {count}) WHERE {row} > 0)"

        def model(key: str, count: int, fields: str) -> str:
            parts = f"SELECT jsonb_agg(jsonb_build_object({fields})) FROM generate_series(1, {count}) part"
            return f"jsonb_build_object('version', 1, '{key}', ({parts}))"

        table = f"(SELECT jsonb_agg({numbers(self.features, 'k')}) FROM generate_series(1, {self.outcomes}) k)"
        mixture = model(
            "components", 2, f"'weight', 0.5, 'intercepts', {numbers(self.outcomes)}, 'coefficients', {table}"
        )
        uniform = f"array_fill(1::float8 / {self.outcomes}, '{{{self.outcomes}}}')"
        neighbors = model("points", 500, f"'features', {numbers(self.features)}, 'allocation', {uniform}")
        rows = "SELECT i / 500.0 AS score, i % 3 AS team, sin(i / 30.0) + i % 3 AS y FROM generate_series(1, 500) i"
        forest = f"fit_ef_forest('{rows}', '{{score,team}}', 'y')"
        return f"SELECT {mixture}::ef_mixture AS mixture, {neighbors}::ef_neighbors AS neighbors, {forest} AS forest"

    def query(self, operation: str) -> str:
        return OPERATIONS[operation].replace("@", self.table)


def rows_of(call: str) -> str:
    return f"SELECT count(*) FROM {call}"


def result_of(aggregate: str) -> str:
    return f"SELECT pg_column_size({aggregate}) FROM @"


def each_row(call: str) -> str:
    return f"SELECT count({call}) FROM @, @_models"


def fit(**options: object) -> str:
    return result_of(f"fit_ef_mixture(features, utility, loss, '{json.dumps(options)}')")


MODEL = "score + sex / 9.0 + team % 2 / 9.0 > 0.5"
SPEC = {
    "envy": {"allocation": "outcome", "groups": ["team"], "max_rate": 0.5},
    "discrimination": {"model": MODEL, "sensitive": ["sex"], "by": ["team"], "max_risk": 0.1},
    "group_fairness": {"groups": ["sex", "team"], "label": "label", "min_ratio": 0.8},
}
REPORT = f"fairness_report('@', '{json.dumps(SPEC)}')"

# @ stands for a shape's table.
OPERATIONS = {
    "envy_summary of outcomes": result_of("envy_summary(utility, outcome)"),
    "envy_summary of lotteries": result_of("envy_summary(utility, allocation)"),
    "envy_pairs": rows_of("envy_pairs('@', top => 100000)"),
    "envy_individuals": rows_of("envy_individuals('@')"),
    "group_envy": rows_of("group_envy('@', '{team}')"),
    "envy_distribution": rows_of("envy_distribution('@')"),
    "outcome_vector": rows_of("(SELECT outcome_vector(sex::text, score, '{0,1}', 0) FROM @ GROUP BY id) v")
    + " WHERE v IS NOT NULL",
    "fit_ef_mixture": fit(),
    "fit_ef_mixture, convex": fit(method="convex"),
    "fit_ef_mixture, certified": fit(max_envy_rate=0.3, tolerance=0.1),
    "fit_ef_forest": """SELECT pg_column_size(fit_ef_forest('@', '{score,sex,team}', 'utility',
                                               options => '{"holdout": 0, "rounds": 20}'))""",
    "fit_ef_policy": "SELECT pg_column_size(fit_ef_policy('@', '{score,sex,team}'))",
    "ef_frontier": rows_of("ef_frontier('@', '{score,sex,team}')"),
    "fit_fair_classifier": "SELECT pg_column_size(fit_fair_classifier('@', '{score,outcome}', 'label', '{team}'))",
    "fit_ef_neighbors": result_of("fit_ef_neighbors(features, utility, loss)"),
    "ef_assign": rows_of("ef_assign('@')"),
    "ef_assign, deterministic": rows_of("ef_assign('@', deterministic => true)"),
    "ef_probabilities": each_row("ef_probabilities(mixture, features)"),
    "ef_predict": each_row("ef_predict(mixture, features, id)"),
    "ef_predict of neighbours": each_row("ef_predict(neighbors, features, id)"),
    "ef_scores": each_row("ef_scores(forest, ef_encode(forest, @))"),
    "a model as text": "SELECT mixture::text::ef_mixture = mixture FROM @_models",
    "a model as jsonb": "SELECT mixture::jsonb::ef_mixture = mixture FROM @_models",
    "ef_components": rows_of("@_models, ef_components(mixture)"),
    "discrimination_stats": result_of("discrimination_stats(prediction, label)"),
    "discrimination_audit": rows_of(f"discrimination_audit('@', '{MODEL}', '{{sex}}', by => '{{team}}')"),
    "discrimination_cases": rows_of(f"discrimination_cases('@', '{MODEL}', '{{sex}}')"),
    "perturb": each_row("perturb(team, '{0,1,2}', id)"),
    "weighted_vote": each_row("weighted_vote(predictions)"),
    "ensemble_risk": result_of("ensemble_risk(predictions, perturbed)"),
    "tandem_risk": result_of("tandem_risk(predictions, perturbed)"),
    "prune_ensemble": rows_of("prune_ensemble('@')"),
    "group_fairness": rows_of("group_fairness('@', '{sex,team}', 'score', 'label', threshold => 0.5)"),
    "fairness_gaps": rows_of("fairness_gaps('@', '{sex,team}', 'score', 'label', threshold => 0.5)"),
    "group_means": rows_of("group_means('@', '{sex,team}', 'score')"),
    "adjusted_gaps": rows_of("adjusted_gaps('@', '{team}', 'prediction', '{score,sex,label}')"),
    "group_calibration": rows_of("group_calibration('@', '{sex,team}')"),
    "worst_subgroups": rows_of("worst_subgroups('@', '{sex,team,score,outcome,label}')"),
    "proxy_scan": rows_of("proxy_scan('@', '{sex}', '{score,team,outcome}')"),
    "threshold_frontier": rows_of("threshold_frontier('@', '{team}', label => 'label')"),
    "fairness_report": rows_of(REPORT),
    "report_html": f"SELECT length(report_html(f)), length(report_markdown(f)) FROM {REPORT} f",
}

# Shapes on which an operation spends most of its time in the extension's own loops.
DISTINCT = Shape(100_000, lotteries=100_000)
TALL = Shape(1_000_000)
CROWD = Shape(1000, outcomes=10)
LONG_OPERATIONS = {
    **dict.fromkeys(["envy_summary of lotteries", "envy_pairs", "envy_individuals", "group_envy"], DISTINCT),
    "envy_distribution": DISTINCT,
    **{name: Shape(2000, outcomes=50, features=500) for name in OPERATIONS if name.startswith("fit_ef_mixture")},
    **dict.fromkeys(["fit_ef_neighbors", "ef_assign", "ef_assign, deterministic"], CROWD),
    **dict.fromkeys(["a model as text", "a model as jsonb"], Shape(1, outcomes=1000, features=2000)),
    "prune_ensemble": Shape(5000, members=1000),
    **dict.fromkeys(["discrimination_audit", "discrimination_cases", "group_fairness", "fairness_gaps"], TALL),
    **dict.fromkeys(["adjusted_gaps", "worst_subgroups", "proxy_scan", "threshold_frontier"], TALL),
    **dict.fromkeys(["fit_ef_forest", "fit_ef_policy", "ef_frontier"], Shape(20_000, outcomes=50)),
    "fit_fair_classifier": TALL,
    "fairness_report": TALL,
    "report_html": Shape(100_000, groups=500),
}
