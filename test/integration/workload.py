"""One population, and a call of every aggregate and function on it, for tests that compare two set-ups."""

import json

import pytest

PEOPLE = """
    SELECT id, id % 3 AS team, (ARRAY['F', 'M'])[1 + id % 2] AS sex, ARRAY[a, b] AS features,
           CASE WHEN id % 97 <> 0 THEN ARRAY[a, b, 1 - a] END AS utility, ARRAY[c, 1 - b, a] AS loss,
           1 + floor(3 * c)::int AS outcome,
           ARRAY[round(c::numeric, 2), 1 - round(c::numeric, 2), 0]::float8[] AS allocation,
           a > 0.5 AS prediction, a + c / 9 > 0.5 AS perturbed, a + b > 1 AS label,
           ARRAY[a > 0.5, b > 0.5, c > 0.5] AS votes, ARRAY[a > 0.6, b > 0.4, c > 0.5] AS perturbed_votes
    FROM (SELECT id, id * 7919 % 1009 / 1009::float8 AS a, id * 5003 % 997 / 997::float8 AS b,
                 id * 3571 % 991 / 991::float8 AS c
          FROM generate_series(1, 3000) id) draws"""

AGGREGATES = {
    "envy_summary": "envy_summary(utility, outcome, 0.1)",
    "envy_summary of lotteries": "envy_summary(utility, allocation)",
    "outcome_vector": "outcome_vector(id::text, features[1], '{7,1500,2999}') FILTER (WHERE id IN (7, 1500, 2999))",
    "fit_ef_mixture": "fit_ef_mixture(features, utility, loss)",
    "fit_ef_mixture on a sample": """fit_ef_mixture(features, utility, loss, '{"max_rows": 500}')""",
    "fit_ef_neighbors": "fit_ef_neighbors(features, utility, loss) FILTER (WHERE id % 75 = 1)",
    "discrimination_risk": "discrimination_risk(prediction, perturbed)",
    "discrimination_stats": "discrimination_stats(prediction::text, perturbed::text, 0.9)",
    "ensemble_risk": "ensemble_risk(votes, perturbed_votes, '{1,2,2}')",
    "tandem_risk": "tandem_risk(votes, perturbed_votes)",
}

SPEC = json.dumps(
    {
        "name": "nightly",
        "envy": {"groups": ["sex"], "max_rate": 0.9},
        "discrimination": {"model": "features[1] > 0.5 OR sex = 'F'", "sensitive": ["sex"]},
        "group_fairness": {"groups": ["sex", "team"], "label": "label", "min_ratio": 0.5},
    }
)

# Each takes the source's name.
RELEASED_FUNCTIONS = {
    "envy_pairs": "envy_pairs('{}', top => 20)",
    "envy_individuals": "envy_individuals('{}')",
    "group_envy": "group_envy('{}', '{{sex,team}}')",
    "envy_distribution": "envy_distribution('{}')",
    "ef_assign": "ef_assign('SELECT * FROM {} WHERE id <= 20')",
    "discrimination_audit": "discrimination_audit('{}', $$features[1] > 0.5 OR sex = 'F'$$, '{{sex}}', '{{team}}')",
    "discrimination_cases": "discrimination_cases('{}', $$features[1] > 0.1 OR sex = 'F'$$, '{{sex}}')",
    "prune_ensemble": "prune_ensemble('{}', predictions => 'votes', perturbed => 'perturbed_votes')",
    "group_fairness": "group_fairness('{}', '{{sex,team}}', label => 'label')",
    "fairness_gaps": "fairness_gaps('{}', '{{sex,team}}', label => 'label')",
    "fairness_report": "fairness_report('{}', $$" + SPEC.replace("{", "{{").replace("}", "}}") + "$$)",
}
FUNCTIONS = RELEASED_FUNCTIONS | {
    "group_means": "group_means('{}', '{{sex,team}}', 'outcome', person => 'id')",
    "adjusted_gaps": "adjusted_gaps('{}', '{{sex}}', 'label', '{{id,outcome}}', categorical => '{{outcome}}')",
    "group_calibration": "group_calibration('{}', '{{sex,team}}', 'id')",
    "worst_subgroups": "worst_subgroups('{}', '{{id,sex,team,label}}')",
    "proxy_scan": "proxy_scan('{}', '{{label}}', '{{prediction,outcome}}')",
    "threshold_frontier": "threshold_frontier('{}', '{{sex}}', 'id', 'label')",
    "fit_fair_classifier": "(SELECT fit_fair_classifier('{}', '{{prediction,team}}', 'label', '{{sex}}')::text)",
    "fit_ef_forest": "(SELECT fit_ef_forest('{}', '{{prediction,team}}', 'label')::text)",
    "fit_ef_policy": "(SELECT fit_ef_policy('SELECT * FROM {} WHERE id <= 200', '{{id,sex}}')::text)",
    "ef_frontier": "(SELECT loss FROM ef_frontier('SELECT * FROM {} WHERE id <= 100', '{{id,sex}}'))",
}

SCORES = "SELECT id, ef_probabilities(model, features), ef_predict(model, features, id) FROM {}, models ORDER BY id"


def aggregate_query(name, table):
    return f"SELECT {AGGREGATES[name]} AS result FROM {table}"


def aggregate(db, name, table):
    """A model comes back as its exact text, and anything else as JSON."""
    form = "result::text" if name.startswith("fit_") else "to_jsonb(result)"
    return db.value(f"SELECT {form} FROM ({aggregate_query(name, table)}) t")


def function_rows(db, name, table):
    rows = db.rows(f"SELECT (to_jsonb(t) - 'run_at') #- '{{detail,source}}' FROM {FUNCTIONS[name].format(table)} t")
    return sorted((row for (row,) in rows), key=lambda row: str(rounded(row)))


def rounded(value):
    if isinstance(value, dict):
        return [rounded(part) for part in value.values()]
    return round(value, 4) + 0.0 if isinstance(value, int | float) else value


def plan(db, query):
    return "\n".join(line for (line,) in db.rows(f"EXPLAIN (VERBOSE, COSTS OFF) {query}"))


def assert_same(found, expected):
    """Equal, but for the last bits of sums."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        assert_same(list(found.values()), list(expected.values()))
    elif isinstance(expected, list | tuple):
        for part, expected_part in zip(found, expected, strict=True):
            assert_same(part, expected_part)
    elif isinstance(expected, float) or isinstance(found, float):
        assert found == pytest.approx(expected, rel=1e-10, abs=1e-11)
    else:
        assert found == expected
