"""PostgreSQL reuses, shares, stores and compresses states and arguments. None of that may change a result."""

import catalog
import pytest
from shapes import Shape


@pytest.fixture
def calls(db):
    catalog.create_people(db, 6)
    db.run("SET jit = off; SET client_min_messages = error")
    return catalog.calls(db)


def assert_frames_match(db, expression, table, ends, length=None):
    """A window calls the final function, and then goes on with the same state."""
    window = f"SELECT id, {expression} OVER (ORDER BY id ROWS {length or 'UNBOUNDED'} PRECEDING) AS result FROM {table}"
    found = db.rows(f"SELECT result::text FROM ({window}) t WHERE id = ANY (ARRAY{ends}) ORDER BY id")
    for end, row in zip(ends, found, strict=True):
        frame = f"SELECT * FROM {table} WHERE id BETWEEN {end - (length or end)} AND {end} ORDER BY id"
        assert db.rows(f"SELECT ({expression})::text FROM ({frame}) t") == [row], expression


def test_window_frames_equal_plain_aggregates(db, calls):
    for call in calls:
        # Without `missing`, outcome_vector refuses a frame that lacks an outcome.
        if call.kind == "a" and call.arguments[-1].name != "outcomes":
            assert_frames_match(db, call.expression, "people", [1, 3, 6])
            assert_frames_match(db, call.expression, "people", [1, 4, 6], length=2)


@pytest.mark.parametrize("expression", ["envy_summary(utility, allocation)", "tandem_risk(predictions, perturbed)"])
def test_large_states_in_windows_grouping_sets_and_spilling_hashes(db, expression):
    db.run(f"CREATE TABLE wide AS {Shape(120, outcomes=1000, members=260, lotteries=50).select}")
    assert_frames_match(db, expression, "wide", [1, 60, 120])
    assert_frames_match(db, expression, "wide", [60, 120], length=39)

    # In another order of the rows, sums may differ in their last digits.
    results = rf"SELECT sex, md5(regexp_replace({expression}::text, '(\.\d{{6}})\d+', '\1', 'g')) FROM wide"
    expected = set(db.rows(f"{results} GROUP BY sex"))
    db.run("SET work_mem = '64kB'; SET enable_sort = off")
    assert expected == set(db.rows(f"{results} GROUP BY sex"))
    assert expected < set(db.rows(f"{results} GROUP BY GROUPING SETS (sex, team, ())"))


def test_a_direct_call_leaves_its_state_alone(db, calls):
    db.run("CREATE TABLE states (state envyfree_state)")
    for call, state in catalog.honest_states(db):
        db.run(f"TRUNCATE states; INSERT INTO states VALUES ({catalog.as_state(state)})")
        step, _, combine, _ = call.support
        db.run(f"SELECT {call.step(step, 'state')}, {combine}(state, NULL) FROM states, people WHERE id = 5")
        assert bytes(db.value("SELECT envyfree_state_send(state) FROM states")) == state, call


def test_packed_compressed_and_external_arguments(db):
    """The same rows are stored in each way. An odd-sized column before each value leaves it unaligned."""
    columns = "features utility loss allocation predictions perturbed".split()
    listed = ", ".join(f"'x'::text AS before_{name}, {name}" for name in columns)
    for shape in Shape(9), Shape(9, outcomes=400, features=400, members=300):
        db.run(f"CREATE TABLE original AS {shape.select}; CREATE TABLE models AS {shape.models}")
        queries = [
            "SELECT envy_summary(utility, allocation), ensemble_risk(predictions, perturbed) FROM stored",
            "SELECT ef_probabilities(mixture, features), ef_predict(neighbors, features, id) FROM stored, models",
            "SELECT weighted_vote(predictions) FROM stored",
            "SELECT fit_ef_neighbors(features, utility, loss) FROM stored",
            "SELECT * FROM envy_individuals('stored'), ef_assign('stored')",
        ]
        results = []
        for storage in "PLAIN" if shape.outcomes < 100 else "MAIN", "EXTENDED", "EXTERNAL":
            db.run(f"CREATE TABLE stored AS SELECT id, {listed} FROM original LIMIT 0")
            db.run(f"ALTER TABLE stored {', '.join(f'ALTER {name} SET STORAGE {storage}' for name in columns)}")
            copied = ", ".join(f"'x', {name}[:]" for name in columns)
            db.run(f"INSERT INTO stored SELECT id, {copied} FROM original ORDER BY id")
            results.append([db.rows(query) for query in queries])
            db.run("DROP TABLE stored")
        assert results[0] == results[1] == results[2]
        db.run("DROP TABLE original, models")


def test_stored_lists_of_outcomes_that_change_between_groups(db):
    db.run("""
        CREATE TABLE lists AS
        SELECT shift, array_agg('Outcome ' || (k + shift) % 1000 ORDER BY k) AS outcomes
        FROM generate_series(0, 2) shift, generate_series(0, 999) k GROUP BY shift""")
    vectors = db.rows("""
        SELECT shift, outcome_vector(CASE k % 2 WHEN 0 THEN 'Outcome ' ELSE 'OUTCOME ' END || k, k, outcomes)
        FROM lists, generate_series(0, 999) k GROUP BY shift ORDER BY shift""")
    assert vectors == [(shift, [(k + shift) % 1000 for k in range(1000)]) for shift in range(3)]
