"""Real ratings of film genres, from the CSV file to a stored model and its audit. The prices are invented."""

import csv

import numpy as np
import pytest
from baselines.audit import envy, objective
from conftest import many_fits


@pytest.fixture
def survey(db, data):
    path = data / "young_people.csv"
    with path.open() as file:
        names = [f'"{name}"' for name in next(csv.reader(file))]
    music, films = ", ".join(names[2:19]), ", ".join(names[20:31])
    db.psql(f"""
        CREATE TABLE survey (id serial, {", ".join(name + " text" for name in names)});
        \\copy survey ({", ".join(names)}) FROM '{path}' CSV HEADER
        CREATE TABLE people AS
        SELECT id, mod(id, 4) = 0 AS is_new, traits, utility, traits || utility AS traits_and_ratings,
               ARRAY(SELECT 1 - u * (1.06 - 0.06 * y) FROM unnest(utility) WITH ORDINALITY v (u, y)) AS loss
        FROM (SELECT id, ARRAY[{music}, "Age", CASE "Gender" WHEN 'female' THEN '1' WHEN 'male' THEN '0' END]::float8[],
                     ARRAY(SELECT (stars - 1) / 4 FROM unnest(ARRAY[{films}]::float8[]) stars)
              FROM survey) rated (id, traits, utility)
        WHERE array_position(utility, NULL) IS NULL;""")
    return db


def train_and_score(db, features):
    db.run(f"""
        CREATE TABLE models AS SELECT fit_ef_mixture({features}, utility, loss) AS model FROM people WHERE NOT is_new;
        CREATE VIEW scored AS
        SELECT utility, loss, ef_probabilities(model, {features}) AS lottery FROM people, models WHERE is_new""")
    return map(np.array, zip(*db.rows("SELECT * FROM scored WHERE lottery IS NOT NULL"), strict=True))


@many_fits
def test_known_ratings_beat_the_best_constant(survey):
    utility, loss, lotteries = train_and_score(survey, "traits_and_ratings")
    assert len(loss) > 200 and objective(utility, loss, lotteries) <= 0.85 * loss.mean(0).min()

    gaps = survey.value("SELECT count(*) FROM people WHERE NOT is_new AND array_position(traits, NULL) > 0")
    assert gaps > 0 == survey.value("SELECT ef_describe(model) FROM models")["rows_skipped"]

    # The model causes so little envy that a second allocation makes the comparison a real one.
    survey.run("""
        CREATE TABLE greedy AS SELECT fit_ef_mixture(traits_and_ratings, utility, loss, '{"lambda": 0}') AS model
        FROM people WHERE NOT is_new;
        CREATE VIEW heedless AS
        SELECT utility, ef_probabilities(model, traits_and_ratings) AS lottery FROM people, greedy WHERE is_new""")
    for view in "scored", "heedless":
        utility, lotteries = map(
            np.array, zip(*survey.rows(f"SELECT utility, lottery FROM {view} WHERE lottery IS NOT NULL"), strict=True)
        )
        summary = survey.value(f"SELECT to_jsonb(envy_summary(utility, lottery)) FROM {view}")
        for name, expected in envy(utility, lotteries).items():
            assert summary[name] == pytest.approx(expected, rel=0, abs=1e-9)
    assert summary["envious_pairs"] > 0


@many_fits
def test_music_taste_alone_does_no_harm(survey):
    utility, loss, lotteries = train_and_score(survey, "traits")
    assert objective(utility, loss, lotteries) <= loss.mean(0).min() + 1e-9
