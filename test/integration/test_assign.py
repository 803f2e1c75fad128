"""ef_assign and fit_ef_neighbors against SciPy's solver on the whole program, and against brute force."""

import itertools
import json
import struct

import numpy as np
import psycopg2
import pytest
from psycopg2.extras import execute_values
from scipy.optimize import linprog

PARALLEL = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
              SET max_parallel_workers_per_gather = 2"""


def load(db, utility, loss, features=None):
    features = np.zeros((len(utility), 1)) if features is None else features
    db.run("DROP TABLE IF EXISTS people")
    db.run("CREATE TABLE people (id integer, features float8[], utility float8[], loss float8[])")
    arrays = [["{" + ",".join(map(repr, row)) + "}" for row in table.tolist()] for table in (features, utility, loss)]
    execute_values(db.connection.cursor(), "INSERT INTO people VALUES %s", list(zip(itertools.count(), *arrays)))


def assign(db, tolerance=0, deterministic=False):
    """The allocations and their losses, once envy_summary has passed them."""
    rows = db.rows(
        """SELECT a.allocation, a.loss, (envy_summary(utility, allocation, %s) OVER ()).envious_pairs
           FROM ef_assign('people', %s, %s) a JOIN people p ON p.id = a.id::integer ORDER BY p.id""",
        *(tolerance, tolerance, deterministic),
    )
    allocations, losses, envious_pairs = map(np.array, zip(*rows, strict=True))
    assert not envious_pairs.any()
    assert allocations.min() >= 0 and abs(allocations.sum(1) - 1).max() < 1e-12
    return allocations, losses


def least_loss(utility, loss, tolerance=0, seats=None):
    """The optimum of the linear program with every pair's row. People on one seat share a lottery."""
    seats = np.arange(len(utility)) if seats is None else seats
    place = np.eye(seats.max() + 1)
    envy = [np.kron(other - place[seat], u) for u, seat in zip(utility, seats, strict=True) for other in place]
    totals = np.kron(place, np.ones(utility.shape[1]))
    costs = (place[seats].T @ loss).ravel()
    return linprog(costs, envy, np.full(len(envy), tolerance), totals, np.ones(len(place))).fun


def population(kind, people, outcomes, seed):
    rng = np.random.default_rng(seed)
    utility, loss = rng.random((2, people, outcomes))
    if kind == "ratings":
        utility, loss = rng.integers(1, 6, (2, people, outcomes)) / 5
    elif kind == "repeated":
        utility, loss = (table[rng.integers(0, min(people, 4), people)] for table in (utility, loss))
    elif kind == "nearly tied":
        utility = rng.integers(0, 3, utility.shape) + utility * 10.0 ** rng.integers(-14, -5, utility.shape)
    elif kind == "opposed":
        loss = utility + loss / 10
    return utility, loss


KINDS = "uniform", "ratings", "repeated", "opposed"


def test_published_example(db):
    gamma = 4
    load(db, np.array([[0, 1, 1 / gamma], [0, 0, 1]]), np.array([[0, 1, 1], [1, 1, 0]]))
    assert assign(db)[0].tolist() == [[1 - 1 / gamma, 1 / gamma, 0], [0, 0, 1]]
    assert assign(db)[1].sum() == 1 / gamma
    assert assign(db, deterministic=True)[1].sum() == 1


@pytest.mark.parametrize("kind", KINDS)
def test_lotteries_reach_the_optimum(db, kind):
    for seed, (people, outcomes, tolerance) in enumerate([(1, 3, 0), (5, 1, 0), (9, 2, 0), (30, 5, 0), (25, 9, 0.1)]):
        utility, loss = population(kind, people, outcomes, seed)
        load(db, utility, loss)
        allocations, losses = assign(db, tolerance)
        assert losses == pytest.approx((allocations * loss).sum(1))
        assert losses.sum() == pytest.approx(least_loss(utility, loss, tolerance), abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_single_outcomes_reach_the_optimum(db, kind):
    for seed, tolerance in itertools.product(range(5), (0, 0.2)):
        people, outcomes = (6, 5) if seed else (4, 12)
        utility, loss = population(kind, people, outcomes, seed)
        load(db, utility, loss)
        ways = np.array(list(itertools.product(range(outcomes), repeat=people)))
        everyone = np.arange(people)
        envy = utility[:, ways].max(2).T - utility[everyone, ways]
        allocations, losses = assign(db, tolerance, deterministic=True)
        assert set(allocations.ravel()) == {0, 1}
        assert losses.sum() == pytest.approx(loss[everyone, ways][(envy <= tolerance + 1e-9).all(1)].sum(1).min())


def test_nearly_tied_utilities_pass_the_audit(db):
    for seed in range(10):
        utility, loss = population("nearly tied", 40, 6, seed)
        load(db, utility, loss, np.arange(40)[:, None] % 30)
        assert least_loss(utility, loss, 1e-4) <= assign(db)[1].sum() < loss.sum(0).min()
        assert db.value(
            """SELECT (envy_summary(utility, ef_probabilities(model, features))).envy_free
               FROM people, (SELECT fit_ef_neighbors(features, utility, loss) AS model FROM people) m"""
        )
    assert any("too nearly tied" in notice for notice in db.connection.notices)


@pytest.mark.parametrize("deterministic", [False, True])
def test_units_do_not_matter(db, deterministic):
    utility, loss = population("uniform", 20, 4, seed=1)
    load(db, utility, loss)
    expected = assign(db, deterministic=deterministic)[0]
    scales = 10.0 ** np.linspace(-250, 250, 20)[:, None]
    for scaled in (utility * scales, loss * 1e-200), (utility + 1e5, loss * 1e307), (utility * 1e-9, loss - 1e5):
        load(db, *scaled)
        assert assign(db, deterministic=deterministic)[0] == pytest.approx(expected, abs=1e-6)


def test_a_forbidding_loss_does_not_hide_the_others(db):
    utility, loss = population("uniform", 30, 5, seed=2)
    loss[::3, 0] = 1e4
    expected = least_loss(utility, loss)
    for forbidding in 1e6, 1e9, 1e15:
        loss[::3, 0] = forbidding
        load(db, utility, loss)
        assert assign(db)[1].sum() == pytest.approx(expected, abs=1e-6)


def test_row_order_does_not_matter(db):
    load(db, *population("ratings", 60, 5, seed=3))
    query = "SELECT * FROM ef_assign(%s) ORDER BY id"
    assert db.rows(query, "people") == db.rows(query, "SELECT * FROM people ORDER BY md5(id::text)")


def test_long_work_stops_and_leaves_the_solver_usable(db):
    load(db, *population("uniform", 600, 60, seed=4))
    for deterministic in False, True:
        db.run("SET statement_timeout = '300ms'")
        with pytest.raises(psycopg2.errors.QueryCanceled):
            db.run("SELECT * FROM ef_assign('people', 0, %s)", deterministic)
    db.run("RESET statement_timeout; SET envyfree.max_memory = '6MB'")
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded, match="the solver needs more memory"):
        db.run("SELECT * FROM ef_assign('people')")
    assert db.value("SELECT count(*) FROM ef_assign('SELECT * FROM people LIMIT 5')") == 5


def test_neighbors_are_optimal_and_envy_free_when_people_share_features(db):
    utility, loss = population("uniform", 40, 4, seed=5)
    seats = np.arange(40) % 25
    load(db, utility, loss, np.random.default_rng(5).random((25, 3))[seats])
    db.run("""CREATE TABLE m AS SELECT fit_ef_neighbors(features, utility, loss, '{"tolerance": 0.05}') AS model
              FROM people""")
    lotteries = np.array(db.rows("SELECT ef_probabilities(model, features) FROM people, m ORDER BY id"))[:, 0]
    described = db.value("SELECT ef_describe(model) FROM m")
    assert (lotteries * loss).sum() == pytest.approx(least_loss(utility, loss, 0.05, seats), abs=1e-6)
    assert db.value("SELECT (envy_summary(utility, ef_probabilities(model, features), 0.05)).envy_free FROM people, m")
    assert (described["points"], described["rows_used"], described["in_sample"]["envy_rate"]) == (25, 40, 0)
    assert described["in_sample"]["loss"] == pytest.approx((lotteries * loss).sum(1).mean())
    assert described["in_sample"]["constant_loss"] == pytest.approx(loss.mean(0).min())
    assert described["holdout"]["ci_low"] < described["holdout"]["envy_rate"] < described["holdout"]["ci_high"]


def test_neighbors_are_the_same_in_any_order_and_in_parallel(db):
    load(db, *population("ratings", 40, 4, seed=6), np.random.default_rng(6).integers(0, 5, (40, 2)))
    db.run("""CREATE TABLE many AS SELECT p.* FROM people p, generate_series(1, 50 * id) ORDER BY id;
              INSERT INTO many VALUES (0, NULL, NULL, NULL), (0, '{1,NULL}', '{1,1,1,1}', '{1,1,1,1}')""")
    fit = """SELECT fit_ef_neighbors(features, utility, loss, '{"outcomes": ["a", "b", "c", "d"]}' %s) FROM many"""
    db.run("SET max_parallel_workers_per_gather = 0")
    model = db.value(fit % "")
    assert json.loads(model)["training"]["rows_skipped"] == 2
    assert db.value(fit % "ORDER BY random()") == model
    db.run(PARALLEL)
    assert "Partial Aggregate" in str(db.rows("EXPLAIN " + fit % ""))
    assert db.value(fit % "") == model


def test_a_state_of_megabytes(db):
    features = np.random.default_rng(7).integers(0, 9, (300, 2000))
    utility = population("uniform", 300, 3, seed=7)[0]
    load(db, utility, -utility, features)
    db.run("CREATE TABLE m AS SELECT fit_ef_neighbors(features, utility, loss) AS model FROM people")
    favourites = db.rows("SELECT ef_predict(model, features) - 1 FROM people, m ORDER BY id")
    assert np.ravel(favourites).tolist() == utility.argmax(1).tolist()
    db.run(PARALLEL)
    assert db.value("SELECT fit_ef_neighbors(features, utility, loss) = (TABLE m) FROM people")


def test_damaged_states_are_refused_or_harmless(db):
    state = db.value(
        """SELECT envyfree_state_send(fit_ef_neighbors_step(fit_ef_neighbors_step(
                      NULL, '{1}', '{0,1}', '{0,1}', '{}'), '{2}', '{1,0}', '{0,1}', '{}'))"""
    ).tobytes()
    refused = 0
    for position, value in itertools.product(range(0, len(state), 4), (0, 1, 3, 0x7FF00000, 0x7FE00000, -1)):
        damaged = "\\x" + (state[:position] + struct.pack("=i", value) + state[position + 4 :]).hex()
        try:
            db.run("SELECT fit_ef_neighbors_final(fit_ef_neighbors_combine(%s, %s))", damaged, damaged)
        except psycopg2.DataError:
            refused += 1
    assert refused > 50
