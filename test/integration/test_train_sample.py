"""The state of fit_ef_mixture: what it samples, how it merges, and what it refuses."""

import json
import struct

import numpy as np
import psycopg2
import pytest

# The convex method's model changes with every row of the sample, where direct's may be a constant.
OPTIONS = {"method": "convex", "optimize_weights": False, "components": 1, "holdout": 0, "copies_are_people": True}


@pytest.fixture
def people(db):
    """Of 30,000 rows, 40% are one row, 5% another, 10% come twice, and the rest once."""
    db.run("""
        CREATE TABLE people AS
        SELECT id, ARRAY[sin(kind), cos(3 * kind)] AS features, ARRAY[sin(kind), 0] AS utility,
               ARRAY[(kind = 0)::integer, 2]::float8[] AS loss
        FROM generate_series(1, 30000) id,
             LATERAL (SELECT CASE WHEN id <= 12000 THEN 0 WHEN id <= 13500 THEN 1
                                  WHEN id <= 16500 THEN id / 2 ELSE id END) k (kind);
        CREATE AGGREGATE part(float8[], float8[], float8[], jsonb) (
            SFUNC = fit_ef_mixture_step, STYPE = envyfree_state);
        CREATE AGGREGATE whole(envyfree_state) (SFUNC = fit_ef_mixture_combine, STYPE = envyfree_state,
                                                FINALFUNC = fit_ef_mixture_final)""")
    return db


def fit(db, order="id", **options):
    query = f"SELECT fit_ef_mixture(features, utility, loss, %s ORDER BY {order})::jsonb FROM people"
    return db.value(query, json.dumps(OPTIONS | options))


def fit_in_parts(db, part, **options):
    """Ships each part's state as text, as Citus does."""
    states = f"SELECT part(features, utility, loss, %s)::text AS state FROM people GROUP BY {part}"
    query = f"SELECT whole(state::envyfree_state ORDER BY md5(state))::jsonb FROM ({states}) states"
    return db.value(query, json.dumps(OPTIONS | options))


# There are 15,003 distinct rows: the state drops many, a few at the very end, or none.
@pytest.mark.parametrize("max_rows", [1, 300, 5000, 14_000, 20_000, 200_000])
def test_the_model_depends_only_on_the_rows(people, max_rows):
    expected = fit(people, max_rows=max_rows)
    assert expected["training"]["rows_used"] == min(max_rows, 30_000)
    assert expected["training"]["sampled"] == (max_rows < 30_000)
    for order in "id DESC", "md5(id::text)":
        assert fit(people, order, max_rows=max_rows) == expected
    for part in "mod(id, 2)", "id / 700", "least(id / 29990, 1)":
        assert fit_in_parts(people, part, max_rows=max_rows) == expected


@pytest.mark.parametrize("max_rows", [300, 20_000])
def test_copies_count_once_in_any_order(people, max_rows):
    options = {"max_rows": max_rows, "copies_are_people": False}
    expected = fit(people, **options)
    assert expected["training"]["rows_used"] == min(max_rows, 15_003)
    assert fit(people, "id DESC", **options) == fit_in_parts(people, "id / 700", **options) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_common_row_keeps_its_share(people, seed):
    described = fit(people, max_rows=1000, seed=seed)["training"]["in_sample"]
    assert described["constant_loss"] == pytest.approx(0.4, abs=0.005)


def test_the_sample_is_fair(people):
    people.run(
        "TRUNCATE people; INSERT INTO people SELECT i, ARRAY[i], '{0}', ARRAY[i] FROM generate_series(1, 20000) i"
    )
    means = [fit(people, max_rows=400, seed=seed)["training"]["in_sample"]["loss"] for seed in range(12)]
    error = 20_000 / np.sqrt(12 * 400)
    assert abs(np.mean(means) - 10_000) < error and error / 2 < np.std(means) < 2 * error


def test_the_sample_fits_the_memory(people):
    people.run("SET envyfree.max_memory = '4MB'")
    training = fit(people, method="direct")["training"]
    assert training["sampled"] and 1000 < training["rows_used"] < 30_000


def test_parts_with_only_nulls_are_counted(people):
    people.run("UPDATE people SET loss = NULL WHERE id > 20")
    expected = fit(people)
    assert expected["training"]["rows_skipped"] == 29_980
    assert fit_in_parts(people, "id / 3000") == expected


@pytest.mark.parametrize(
    "other, message",
    [
        ("'{1,2}', '{1}', '{1}', '{}'", "features has 2 elements"),
        ("'{1}', '{1,2}', '{1,2}', '{}'", "utility has 2 elements"),
        ("""'{1}', '{1}', '{1}', '{"seed": 1}'""", "options must be the same"),
    ],
)
def test_parts_that_differ_are_refused(db, other, message):
    first = "fit_ef_mixture_step(NULL, '{1}', '{1}', '{1}', '{}')"
    with pytest.raises(psycopg2.DataError, match=message):
        db.run(f"SELECT fit_ef_mixture_combine({first}, fit_ef_mixture_step(NULL, {other}))")


@pytest.mark.parametrize("rows", [5, 2000])
def test_forged_states_give_a_model_or_an_error(people, rows):
    options = json.dumps(OPTIONS | {"max_rows": 20, "method": "direct"})
    query = "SELECT envyfree_state_send(part(features, utility, loss, %s)) FROM people WHERE id > 30000 - %s"
    honest = bytes(people.value(query, options, rows))
    refused = 0
    for position in range(4, 400 if rows < 10 else 72, 4):
        for value in 0, -1, 2**31 - 1, 3:
            forged = "\\x" + (honest[:position] + struct.pack("i", value) + honest[position + 4 :]).hex()
            # Training is slow, and only the header decides what it gets.
            use = "fit_ef_mixture_final" if position < 72 else "envyfree_state_send"
            try:
                merged = "fit_ef_mixture_combine(s, s)"
                assert people.value(
                    f"SELECT {use}({merged}) IS NULL FROM (SELECT %s::envyfree_state) v (s)", forged
                ) in (True, False)
            except psycopg2.DataError:
                refused += 1
    assert refused > 30
