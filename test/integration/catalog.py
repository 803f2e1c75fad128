"""Every function of the extension, read from the catalog, with a call of it that works.

An argument gets its example by name, else by type. So a new function is tested without being listed.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path

# One table serves as every function's source, and its columns as every aggregate's arguments.
PEOPLE = """
    SELECT i AS id, ARRAY[sin(i), cos(3 * i)] AS features,
           ARRAY[sin(i), cos(i), sin(7 * i)] AS utility, ARRAY[cos(5 * i), sin(2 * i), 0.5] AS loss,
           1 + i % 3 AS outcome,
           ARRAY[i % 3 / 8.0, i % 5 / 8.0, (8 - i % 3 - i % 5) / 8.0]::float8[] AS allocation,
           (ARRAY['f', 'm'])[1 + i % 2] AS sex, (ARRAY['a', 'b', 'c'])[1 + i / 2 % 3] AS race,
           abs(sin(11 * i)) AS score, i / 3 % 2 AS prediction, i / 4 % 2 AS changed, i / 5 % 2 AS label,
           ARRAY[i % 2, i / 2 % 2, i / 5 % 2] AS predictions, ARRAY[i % 2, i / 3 % 2, i / 4 % 2] AS perturbed
    FROM generate_series(1, {}) i
"""

NAMES = {"outcomes": ["x", "y", "z"], "feature_names": ["age", "income"]}
MIXTURE = NAMES | {
    "version": 1,
    "components": [
        {"weight": 0.25, "intercepts": [0, 0.5, -1], "coefficients": [[1, 0], [0, 1], [2, 2]]},
        {"weight": 0.75, "intercepts": [1, 0, 0], "coefficients": [[0, 0], [1e-3, 1], [-1, 1]]},
    ],
    "training": {"rows_used": 2},
}
# Version 2. Its inputs are both features, two indicators and a tree's output.
POLICY = NAMES | {
    "version": 2,
    "fills": [0.5, -1],
    "indicators": [[0, -1], [1, 2]],
    "components": [
        {
            "weight": 0.25,
            "intercepts": [0, 0.5, -1],
            "coefficients": [[1, 0, 3, 0, 0], [0, 1, 0, 0, 1], [2, 2, 0, -9, 0]],
        },
        {
            "weight": 0.75,
            "intercepts": [1, 0, 0],
            "coefficients": [[0, 0, 0, 0, 0], [0, 1, 0, 0, -1], [-1, 1, 0, 1, 0]],
        },
    ],
    "features": 2,
    "task": "regression",
    "base": [0.1],
    "trees": [
        {"left": [1, -1, -1], "right": [2, -1, -1], "feature": [1, 0, 0], "threshold": [0.2, 0, 0], "leaves": [2, -2]}
    ],
}
NEIGHBORS = NAMES | {
    "version": 1,
    "points": [{"features": [0, 1], "allocation": [0.5, 0.5, 0]}, {"features": [1, 0], "allocation": [0, 0, 1]}],
}
FOREST = {
    "version": 1,
    "features": 2,
    "task": "classification",
    "combine": "mean",
    "base": [0, 0],
    "outcomes": ["no", "yes"],
    "feature_names": ["score", "sex"],
    "categories": {"sex": ["f", "m"]},
    "trees": [
        {
            "left": [1, -1, 3, -1, -1],
            "right": [2, -1, 4, -1, -1],
            "feature": [0, 0, 0, 0, 0],
            "threshold": [0.3, 0, 0.6, 0, 0],
            "missing_left": [1, 0, 0, 0, 0],
            "leaves": [[1, 0], [0.4, 0.6], [0, 1]],
        },
        {
            "left": [1, -1, -1],
            "right": [2, -1, -1],
            "feature": [1, 0, 0],
            "threshold": [0, 0, 0],
            "leaves": [[0.8, 0.2], [0.3, 0.7]],
            "weight": 3,
        },
    ],
}
LIGHTGBM = (Path(__file__).parents[2] / "examples/forests/loans.txt").read_text()
MODEL = "score > 0.5 AND (sex = 'f' OR race = 'a')"
SPEC = {
    "name": "example",
    "envy": {"groups": ["sex"], "max_rate": 0.5},
    "discrimination": {"model": MODEL, "sensitive": ["sex", "race"], "by": ["race"], "max_risk": 0.1},
    "group_fairness": {
        "groups": ["sex", "race"],
        "label": "label",
        "min_ratio": 0.8,
        "subgroups": ["id"],
        "score": "score",
    },
    "group_means": {"groups": ["sex"], "value": "score", "max_difference": 0.1},
    "adjusted_gaps": {"groups": ["sex"], "outcome": "label", "controls": ["score"], "max_difference": 0.1},
    "group_calibration": {"groups": ["sex"], "bins": 2, "max_difference": 0.1},
}


def literal(value):
    text = value if isinstance(value, str) else json.dumps(value)
    return "'" + text.replace("'", "''") + "'"


# The keys are (function, name), (name, type), a name, or a type.
EXAMPLES = {
    ("fit_ef_mixture", "options"): literal({"components": 1}),
    ("features", "text[]"): "'{score,sex}'",
    ("eligible", "boolean[]"): "ARRAY[true, id % 2 = 0, id % 3 > 0]",
    ("ef_import", "model"): literal(LIGHTGBM),
    ("ef_label", "outcome"): "1 + id % 2",
    ("ef_encode", "row"): "(SELECT r FROM (SELECT score, sex, id AS age, score AS income) r)",
    ("envyfree_encode", "row"): "ROW(score, sex)",
    "names": "'{score,sex}'",
    ("group_means", "value"): "'score'",
    ("adjusted_gaps", "outcome"): "'score'",
    ("fit_fair_classifier", "options"): literal({"min_size": 2, "max_difference": 0.5}),
    ("worst_subgroups", "min_size"): "2",
    ("proxy_scan", "sensitive"): "'{race}'",
    "label": "'label'",
    "controls": "'{id}'",
    "columns": "'{score,sex,race}'",
    "format": "'lightgbm'",
    "target": "'label'",
    "members": "'{2}'",
    "ef_forest": literal(FOREST),
    ("allocation", "bigint"): "outcome",
    ("outcome", "text"): "'person ' || id",
    ("outcomes", "text[]"): "(SELECT array_agg('person ' || id) FROM people)",
    ("model", "text"): literal(MODEL),
    ("key", "uuid"): "md5(id::text)",
    ("value", "anycompatible"): "sex",
    ("domain", "anycompatiblearray"): "'{f,m}'::text[]",
    **{name: name for name in ("features", "utility", "loss", "allocation", "outcome", "prediction")},
    "perturbed": "changed",
    "perturbed[]": "perturbed",
    "predictions": "predictions",
    "weights": "'{0.5,0.25,0.25}'",
    "value": "score",
    "key": "id",
    "source": "'people'",
    "groups": "'{sex,race}'",
    "sensitive": "'{sex,race}'",
    "spec": literal(SPEC),
    "options": "'{}'",
    "unknown": "'{?,99}'",
    ("envyfree_number", "name"): "'score'",
    "raise_on": "'never'",
    "confidence": "0.9",
    "ef_mixture": literal(MIXTURE),
    "ef_neighbors": literal(NEIGHBORS),
    "double precision": "0.1",
    "fairness_finding": "(SELECT f FROM findings f ORDER BY measure, subject OFFSET id % 30 LIMIT 1)",
}


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    value: str | None  # SQL, or None to leave the argument to its default

    @property
    def sql(self):
        return self.value if self.type.startswith(("any", "record")) else f"({self.value})::{self.type}"


@dataclass(frozen=True)
class Call:
    name: str
    kind: str  # pg_proc.prokind
    arguments: tuple[Argument, ...]
    support: tuple[str, ...]  # of an aggregate: transition, inverse, combine and final functions

    def __str__(self):
        return f"{self.name}({', '.join(argument.type for argument in self.arguments)})"

    @property
    def takes_source(self):
        return self.arguments[0].name == "source"

    @property
    def expression(self):
        given = (a for a in self.arguments if a.value is not None)
        return f"{self.name}({', '.join(f'{a.name} => {a.sql}' if self.takes_source else a.sql for a in given)})"

    @property
    def sql(self):
        if self.kind == "p":
            return f"CALL {self.expression}"
        return f"SELECT * FROM {self.expression}" if self.takes_source else f"SELECT {self.expression} FROM people"

    def given(self, **values):
        """The same call with other SQL for whichever of the named arguments it has."""
        return replace(self, arguments=tuple(replace(a, value=values.get(a.name, a.value)) for a in self.arguments))

    def step(self, function, state):
        return f"{function}({state}, {', '.join(argument.sql for argument in self.arguments)})"

    def state_aggregate(self, name):
        """Defines an aggregate that stops short of the final function."""
        types = ", ".join(argument.type for argument in self.arguments)
        return f"CREATE AGGREGATE {name}({types}) (SFUNC = {self.support[0]}, STYPE = envyfree_state)"


def example(function, name, type_, optional):
    if function.endswith("_from_jsonb"):
        return EXAMPLES[function.removesuffix("_from_jsonb")]
    keys = [(function, name), (name, type_), name + "[]" * type_.endswith("[]"), name, type_]
    if optional:
        keys = [name] if name == "raise_on" else [(function, name)]
    found = [EXAMPLES[key] for key in keys if key in EXAMPLES]
    assert found or optional, f"add an example of {function}'s argument {name} {type_} to catalog.py"
    return found[0] if found else None


def calls(db):
    """All but the I/O functions and those that take a state."""
    rows = db.rows("""
        SELECT proname, prokind, proargtypes::regtype[]::text[], proargnames, pronargdefaults,
               ARRAY[aggtransfn, aggminvtransfn, aggcombinefn, aggfinalfn]::text[]
        FROM pg_proc p LEFT JOIN pg_aggregate ON aggfnoid = p.oid
        JOIN pg_depend ON (classid, objid, deptype) = ('pg_proc'::regclass, p.oid, 'e')
        JOIN pg_extension e ON e.oid = refobjid AND extname = 'envyfree'
        WHERE NOT proargtypes::regtype[] && '{envyfree_state,internal,cstring}'
        ORDER BY p.oid""")
    found = []
    for function, kind, types, names, defaults, support in rows:
        names = names or [f"argument{i}" for i in range(len(types))]
        arguments = tuple(
            Argument(name, type_, example(function, name, type_, i >= len(types) - defaults))
            for i, (name, type_) in enumerate(zip(names, types, strict=False))
        )
        found.append(Call(function, kind, arguments, tuple(support)))
    return found


def create_people(db, count=12):
    db.run(f"CREATE TABLE people AS {PEOPLE.format(count)}")
    db.run(f"CREATE TABLE findings OF fairness_finding; INSERT INTO findings SELECT * FROM {report('people')}")


def report(source):
    return f"fairness_report({literal(source)}, {literal(SPEC)})"


def honest_states(db, people=4):
    """Each aggregate's call with its state after a few rows, as bytes."""
    states = []
    for call in (call for call in calls(db) if call.kind == "a"):
        db.run(call.state_aggregate("pg_temp.state_of"))
        state = replace(call, name="pg_temp.state_of")
        sent = db.value(f"SELECT envyfree_state_send({state.expression}) FROM people WHERE id <= {people}")
        db.run(f"DROP AGGREGATE {state}")
        states.append((call, bytes(sent)))
    return states


def as_state(state):
    return f"'\\x{state.hex()}'::envyfree_state"


def uses_of_state(call, state, other):
    """Expressions that pass `state` to each of an aggregate's support functions."""
    step, inverse, combine, final = call.support
    added = call.step(step, state)
    results = [state, f"{combine}({added}, {combine}({other}, {state}))", f"{combine}({state}, {other})"]
    results += [call.step(inverse, state)] * (inverse != "-")
    return [f"{final}({result})" for result in results]
