"""Group fairness against figures that others published, from the counts that they published with them."""

from itertools import product

import pytest

CATEGORIES = {
    "sex": ["Male", "Female"],
    "race": ["Hispanic", "White", "Black", "Pacific Islander", "Asian", "Native American", "Two or More"],
}

# The worked examples of New York City's rule for Local Law 144, as selected/applicants=impact ratio.
LOCAL_LAW_144 = {
    ("selection", "sex"): "667/1390=1.00 555/1181=0.979",
    ("selection", "race"): "204/408=0.97 412/797=1.00 170/390=0.84 52/119=0.85 302/616=0.95 18/41=0.85 96/213=0.87",
    ("selection", "sex,race"): (
        "90/205=0.841 215/412=1.000 95/226=0.806 37/87=0.815 167/321=0.997 11/24=0.878 52/115=0.866 "
        "82/190=0.827 197/385=0.981 75/164=0.876 15/32=0.898 135/295=0.877 7/17=0.789 44/98=0.860"
    ),
    ("scoring", "sex"): "50/92=1.00 34/76=0.82",
    ("scoring", "race"): "18/28=1.00 15/40=0.58 16/32=0.78 5/8=0.97 10/24=0.65 10/16=0.97 10/20=0.78",
    ("scoring", "sex,race"): (
        "12/16=1.00 7/20=0.47 10/20=0.67 3/4=1.00 7/12=0.78 5/8=0.83 6/12=0.67 "
        "6/12=0.67 8/20=0.53 6/12=0.67 2/4=0.67 3/12=0.33 5/8=0.83 4/8=0.67"
    ),
}


@pytest.mark.parametrize("example, attributes", LOCAL_LAW_144)
def test_local_law_144_examples(db, example, attributes):
    names = attributes.split(",")
    groups = product(*(CATEGORIES[name] for name in names))
    published = dict(zip(groups, LOCAL_LAW_144[example, attributes].split(), strict=True))
    db.run(f"CREATE TABLE people ({' text, '.join(names)} text, selected boolean, score integer)")
    for group, figures in published.items():
        selected, applicants = map(int, figures.split("=")[0].split("/"))
        db.run(f"""INSERT INTO people SELECT '{"', '".join(group)}', i <= {selected},
                                             50 * (i <= {selected})::int + i % 40
                   FROM generate_series(1, {applicants}) i""")

    # Where half are selected, these scores have their median between the two kinds.
    is_half = db.value("SELECT 2 * count(*) FILTER (WHERE selected) = count(*) FROM people")
    rule = (
        "'selected'"
        if example == "selection"
        else "'score', " + ("above_median => true" if is_half else "threshold => 50")
    )
    ours = db.rows(f"""
        SELECT subject, max(numerator), people, max(value) FILTER (WHERE metric = 'impact_ratio')
        FROM group_fairness('people', '{{{attributes}}}', {rule})
        WHERE attributes = '{{{attributes}}}' GROUP BY 1, 3""")
    assert len(ours) == len(published)
    for subject, selected, applicants, ratio in ours:
        figures = published[tuple(subject[name] for name in names)]
        assert f"{selected:.0f}/{applicants}={ratio:.{len(figures.split('.')[1])}f}" == figures


def test_propublicas_error_rates(db):
    """From the contingency tables of "How We Analyzed the COMPAS Recidivism Algorithm", 2016."""
    db.run("""CREATE TABLE defendants AS SELECT race, score, recidivated
              FROM (VALUES ('Black', 'Low', false, 990), ('Black', 'High', false, 805),
                           ('Black', 'Low', true, 532), ('Black', 'High', true, 1369),
                           ('White', 'Low', false, 1139), ('White', 'High', false, 349),
                           ('White', 'Low', true, 461), ('White', 'High', true, 505)) v (race, score, recidivated, n),
                   generate_series(1, n)""")
    assert db.rows("""SELECT subject->>'race', metric, to_char(100 * value, 'FM00.00')
                      FROM group_fairness('defendants', '{race}', 'score', 'recidivated', 'High')
                      WHERE metric IN ('fpr', 'fnr')""") == [
        ("Black", "fpr", "44.85"),
        ("Black", "fnr", "27.99"),
        ("White", "fpr", "23.45"),
        ("White", "fnr", "47.72"),
    ]
