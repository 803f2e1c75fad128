"""Columns as people really store them: every function reads them alike, and as it reads a clean copy."""

import json
import random
import re
from decimal import Decimal

import psycopg2
import pytest
from catalog import literal

Refused = psycopg2.errors.InvalidParameterValue


def rows_of(rows):
    return literal(f"SELECT g, p, y FROM (VALUES {rows}) v (g, p, y, n), generate_series(1, n)")


def listed(**columns):
    """A source with a row for each element of the given SQL arrays."""
    return literal("SELECT " + ", ".join(f"unnest({array}) AS {name}" for name, array in columns.items()))


def texts(*values):
    return f"ARRAY[{', '.join('NULL' if value is None else literal(value) for value in values)}]::text[]"


def notices(db, query):
    del db.connection.notices[:]
    db.run(query)
    return [notice.splitlines()[0].removeprefix("NOTICE:  ") for notice in db.connection.notices]


# Groups, strata and sensitive values


def groups_everywhere(db, values, unknown="NULL"):
    """The groups that each function finds in an array of values, in its order. They must agree."""
    source = literal(f"""SELECT g, p AS prediction, ARRAY[1, 2] AS utility, 1 AS allocation, 'x' AS one
                         FROM unnest({values}) g, unnest(ARRAY[true, false]) p""")
    more = f"unknown => {unknown}"
    queries = [
        f"SELECT subject FROM group_fairness({source}, '{{g}}', {more}) WHERE metric = 'selection_rate'",
        f"SELECT stratum FROM fairness_gaps({source}, '{{one}}', within => '{{g}}', {more})",
        f"SELECT envier FROM group_envy({source}, '{{g}}', {more}) WHERE envier = envied",
        f"""SELECT subject FROM discrimination_audit({source}, 'prediction', '{{prediction}}', '{{g}}', {more})
            WHERE subject <> '{{}}'""",
    ]
    first, *others = ([subject["g"] for (subject,) in db.rows(query)] for query in queries)
    assert others == [first] * 3
    tried = db.value(f"SELECT domains FROM discrimination_audit({source}, 'g IS NULL', '{{g}}', {more})")
    assert tried["g"] == [name for name in first if name is not None]
    return first


@pytest.mark.parametrize(
    "values, expected",
    [
        (texts("male ", "Male", "MALE", "Male", " Female"), [" Female", "Male"]),
        (texts("b", "B", "\ta\r\n", "\ufeffa\u00a0"), ["B", "\ta\r\n"]),
        (texts("A+", "A-", "a.", "a", "1", "1.0", "Y", "yes"), ["1", "1.0", "A+", "A-", "Y", "a", "a.", "yes"]),
        (texts("100", " 9", "10", "-2.5", "?"), ["-2.5", " 9", "10", "100", None]),
        ("ARRAY[100, 9, 10]", ["9", "10", "100"]),
        ("ARRAY[1.0, 1.00, 'NaN', 0.5]", ["0.5", "1", None]),
        ("ARRAY[0, '-0', 'NaN', 0.1]::real[]", ["0", "0.1", None]),
        (texts("a", "", "  ", "NaN", "Unknown", " N/A", "NULL", "?", None, "b"), ["a", "b", None]),
        ("ARRAY['2 days', '24 hours', '1 day', '1 day', '10 days']::interval[]", ["1 day", "2 days", "10 days"]),
        ("ARRAY['a', 'b', 'A ']::char(3)[]", ["A", "b"]),
        ("ARRAY['high', 'low', 'unknown', 'LOW', 'low']::level[]", ["low", "high", None]),
        ("ARRAY['m', 'F', 'f', 'f', 'M ']::citext[]", ["M ", "f"]),
    ],
)
def test_groups(db, values, expected):
    db.run("CREATE EXTENSION citext; CREATE TYPE level AS ENUM ('low', 'unknown', 'high', 'LOW')")
    assert groups_everywhere(db, values) == expected


def test_a_nondeterministic_collation_has_its_say(db):
    try:
        db.run("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1-kc-true', deterministic = false)")
    except psycopg2.errors.FeatureNotSupported:
        pytest.skip("this server has no ICU")
    # It ignores accents but not case. So only "cote" links "côte" with "COTE", in whichever order they come.
    for order in ("côte", "COTE", "cote"), ("cote", "côte", "COTE"):
        assert groups_everywhere(db, f"""{texts(*order, "côte", "x")} COLLATE loose""") == ["côte", "x"]
    source = listed(g=f"""{texts("côte", "x", "x")} COLLATE loose""", prediction="ARRAY[true, true, false]")
    query = f"""SELECT reference FROM group_fairness({source}, '{{g}}', reference => '{{"g": "cote"}}') LIMIT 1"""
    assert db.value(query) == {"g": "côte"}
    assert db.value("SELECT perturb('côte'::text COLLATE loose, '{cote,x}', 1)") == "x"
    assert db.value("SELECT discrimination_risk('côte'::text COLLATE loose, 'cote')") == 0
    assert db.value("SELECT weighted_vote('{côte,cote,a}'::text[] COLLATE loose)") == "côte"
    model = literal("CASE WHEN prediction THEN 'côte' ELSE 'cote' END COLLATE loose")
    assert db.value(f"SELECT risk FROM discrimination_audit({source}, {model}, '{{prediction}}')") == 0


def test_the_unknown_words_can_be_replaced(db):
    values = texts("NA", "EU", "?", "Declined", "", "99.0")
    assert groups_everywhere(db, values, "'{}'") == ["99.0", "?", "Declined", "EU", "NA", None]
    assert groups_everywhere(db, values, "'{na,declined,99}'") == ["?", "EU", None]
    assert groups_everywhere(db, texts("a", "b", "Null"), "'{n/a,null}'") == ["a", "b", None]
    assert groups_everywhere(db, "ARRAY[1, 2, -9]", "'{-9}'") == ["1", "2", None]


@pytest.mark.parametrize(
    "call",
    [
        "group_fairness({}, '{{g}}')",
        "fairness_gaps({}, '{{prediction}}', within => '{{g}}')",
        "group_envy({}, '{{g}}')",
        "discrimination_audit({}, 'g', '{{g}}')",
        "discrimination_cases({}, 'g', '{{g}}')",
        """fairness_report({}, '{{"envy": {{"groups": ["g"]}}}}')""",
    ],
)
def test_na_as_a_group_is_ambiguous(db, call):
    source = literal("SELECT 1 AS id, ' NA' AS g, true AS prediction, ARRAY[1] AS utility, 1 AS allocation")
    with pytest.raises(Refused, match="may mean unknown\nHINT: .* argument unknown"):
        db.run(f"SELECT * FROM {call.format(source)}")


def test_an_unknown_group_is_never_compared_or_the_reference(db):
    source = rows_of("('a',1,0,5), ('a',0,0,5), ('b',1,0,5), ('b',0,0,5), ('Unknown',1,0,2), ('Unknown',0,0,98)")
    assert db.value(f"SELECT ratio FROM fairness_gaps({source}, '{{g}}', 'p')") == 1
    references = db.rows(f"SELECT DISTINCT reference->>'g' FROM group_fairness({source}, '{{g}}', 'p') ORDER BY 1")
    assert references == [("a",), (None,)]


def test_one_notice_of_each_kind(db):
    source = listed(a=texts("x", "X", "y", "?"), b=texts("u", "v", "V", ""), prediction=texts("1", "1.0", "0", "0"))
    expected = ["merged 3 other spellings of values", "read 2 values as unknown, like NULL"]
    assert notices(db, f"SELECT * FROM group_fairness({source}, '{{a,b}}')") == expected
    spec = {
        "group_fairness": {"groups": ["a", "b"], "min_ratio": 0.8},
        "discrimination": {"model": "a = 'y'", "sensitive": ["a"], "by": ["a", "b"]},
    }
    assert notices(db, f"SELECT * FROM fairness_report({source}, {literal(spec)})") == expected
    clean = listed(a="ARRAY[1.0, 1.00, NULL]", prediction="ARRAY[true, false, true]")
    assert notices(db, f"SELECT * FROM group_fairness({clean}, '{{a}}')") == []


# Classes


def are_one_class(db, a, b):
    """What each function says of two spellings. They must agree."""
    source = listed(g="ARRAY[1, 1, 1]", prediction=texts(a, b, "other"))
    classes = db.value(f"SELECT count(*) FROM fairness_gaps({source}, '{{g}}')")
    model = literal(f"CASE WHEN g THEN {literal(a)} WHEN id = 1 THEN {literal(b)} ELSE 'other' END")
    people = listed(id="ARRAY[1, 2]", g="ARRAY[true, false]")
    votes = texts(a, "other"), texts(b, "other")
    verdicts = {
        classes == 2,
        db.value(f"SELECT discrimination_risk(a, b) FROM unnest({votes[0]}, {votes[1]}) v (a, b)") == 0,
        db.value(f"SELECT count(*) FROM discrimination_cases({people}, {model}, '{{g}}') WHERE id = '1'") == 0,
        db.value(f"SELECT (tandem_risk({votes[0]}, {votes[1]}))[1][1]") == 0,
        db.value(f"SELECT weighted_vote({texts('other', a, b)}, '{{3,2,2}}')") == a,
    }
    (verdict,) = verdicts
    return verdict


@pytest.mark.parametrize(
    "a, b",
    [
        ("high", " High "),
        ("high", "high."),
        (">50K", " >50K."),
        ("1", "1.0"),
        ("1000", "+1e3"),
        ("0.50", ".5"),
        ("0", "-0.0"),
        ("Y", "yes"),
        ("N", "No."),
        ("t", "True"),
        ("1", "true"),
        ("off", "0.0"),
    ],
)
def test_one_class(db, a, b):
    assert are_one_class(db, a, b)


@pytest.mark.parametrize(
    "a, b",
    [
        ("A+", "A-"),
        ("A", "A+"),
        ("F", "N"),
        ("T", "Y"),
        ("1", "-1"),
        ("1", "10"),
        ("9007199254740992", "9007199254740993"),
        ("a.b", "ab"),
        ("tr", "true"),
        ("0x1", "1"),
    ],
)
def test_two_classes(db, a, b):
    assert not are_one_class(db, a, b)


def test_numbers_are_one_class_exactly_when_equal(db):
    draw = random.Random(12).choice
    parts = (
        ["", "+", "-"],
        ["", "0", "1", "01", "10", "250"],
        ["", ".", ".0", ".5", ".50", ".025"],
        ["", "e0", "E1", "e-2"],
    )
    numbers = [text for _ in range(400) if re.match(r"[-+]?\.?\d", text := "".join(map(draw, parts)))]
    source = listed(g=f"array_fill(1, '{{{len(numbers) + 1}}}')", prediction=texts(*numbers, "word"))
    found = db.rows(f"SELECT class, numerator FROM group_fairness({source}, '{{g}}') WHERE metric = 'selection_rate'")
    values = list(map(Decimal, numbers))
    assert {Decimal(name): count for name, count in found if name != "word"} == {v: values.count(v) for v in values}
    assert len(found) == len(set(values)) + 1 > 50


def test_letters_are_booleans_in_a_column_of_nothing_else(db):
    source = rows_of("('a','t',0,3), ('a','f',0,1), ('b','Y',0,3), ('b','N',0,1)")
    assert db.rows(f"SELECT difference FROM fairness_gaps({source}, '{{g}}', 'p')") == [(0,), (0,)]


def test_letters_that_could_go_either_way_are_refused(db):
    source = listed(g=texts(*"aaaaa"), p=texts("Y", "yes", "T", "N", "pending"))
    with pytest.raises(Refused, match='"yes", which may be the class "T", "Y" or both'):
        db.run(f"SELECT group_fairness({source}, '{{g}}', 'p', positive => 'yes')")
    votes = (
        "SELECT ARRAY[a] AS predictions, ARRAY[a] AS perturbed, label FROM (VALUES ('Y', 'T'), ('N', 'F')) v (a, label)"
    )
    with pytest.raises(Refused, match="does not have the classes of predictions"):
        db.run(f"SELECT prune_ensemble({literal(votes)})")


@pytest.mark.parametrize("loser, winner", [("Yes", "no"), ("1.0", "false"), ("on", "0"), ("Cat", "ant"), ("10", "9")])
def test_a_tied_vote_does_not_depend_on_spelling(db, loser, winner):
    assert db.value(f"SELECT weighted_vote({texts(loser, winner)})") == winner


@pytest.mark.parametrize(
    "value, expected",
    [
        ("F", []),
        (" f", ['perturb takes " f" for "F", and returns the domain\'s spellings']),
        ("Female", ['perturb\'s domain does not have "Female", so any of its values may be drawn']),
    ],
)
def test_perturb_says_once_that_its_domain_differs(db, value, expected):
    assert notices(db, f"SELECT perturb('{value}'::text, '{{F,M}}', i) FROM generate_series(1, 9) i") == expected


def test_multiclass_keeps_every_spelling_apart(db):
    source = listed(g="array_fill(1, '{7}')", prediction=texts("a", "A", "a.", "1", "1.0", "0.5", "NA"))
    query = f"SELECT array_agg(class) FROM fairness_gaps({source}, '{{g}}', multiclass => true, unknown => %s)"
    assert db.value(query, None) == ["0.5", "1", "1.0", "A", "a", "a."]
    assert db.value(query, []) == ["0.5", "1", "1.0", "A", "NA", "a", "a."]


@pytest.mark.parametrize("word", ["", " ", "NA", "na.", "NaN", "?", "N/A", "unknown", "."])
def test_an_unknown_class_is_null(db, word):
    rows = "('a','1','1',4), ('a','0','0',4), ('a','1',{0},4), ('b','1','1',4), ('b','0','1',3), ('b',{0},'0',2)"
    messy, clean = (rows_of(rows.format(value)) for value in (literal(word), "NULL"))
    for query in (
        "SELECT * FROM group_fairness({}, '{{g}}', 'p', 'y')",
        "SELECT * FROM group_fairness({}, '{{g}}', 'p', 'y', threshold => 0.5)",
        "SELECT * FROM group_fairness({}, '{{g}}', 'p', threshold => 0.5, weight => 'y')",
        "SELECT * FROM discrimination_audit({}, $$CASE g WHEN 'a' THEN p ELSE y END$$, '{{g}}')",
        """SELECT people, skipped, value
           FROM fairness_report({}, '{{"discrimination": {{"prediction": "p", "perturbed": "y"}}}}')""",
    ):
        assert db.rows(query.format(messy)) == db.rows(query.format(clean)) != []


@pytest.mark.parametrize("type_", ["real", "float8", "numeric"])
def test_nan_is_null(db, type_):
    rows = f"('a',1::{type_},1::{type_},4), ('a',0,0,4), ('a',1,{{0}},4), ('b',1,1,4), ('b',0,1,3), ('b',{{0}},0,2)"
    messy, clean = (rows_of(rows.format(value)) for value in ("'NaN'", "NULL"))
    for query in (
        "SELECT * FROM group_fairness({}, '{{g}}', 'p', 'y')",
        "SELECT * FROM group_fairness({}, '{{g}}', 'p', threshold => 1, weight => 'y')",
        "SELECT * FROM group_fairness({}, '{{g}}', 'p', 'y', above_median => true)",
        "SELECT * FROM discrimination_audit({}, $$CASE g WHEN 'a' THEN p ELSE y END$$, '{{g}}')",
        """SELECT people, skipped, value
           FROM fairness_report({}, '{{"discrimination": {{"prediction": "p", "perturbed": "y"}}}}')""",
    ):
        assert db.rows(query.format(messy)) == db.rows(query.format(clean)) != []


def test_codes_for_unknown_apply_to_numbers_too(db):
    rows = "('a',1,1,4), ('a',0,0,4), ('a',1,{0},4), ('b',1,1,4), ('b',0,1,3), ('b',{0},0,2)"
    for query in (
        "SELECT * FROM group_fairness({}, '{{g}}', 'p', 'y', unknown => '{{-9.0}}')",
        "SELECT * FROM group_fairness({}, '{{g}}', 'p', threshold => 1, weight => 'y', unknown => '{{-9}}')",
        "SELECT * FROM discrimination_audit({}, $$CASE g WHEN 'a' THEN p ELSE y END$$, '{{g}}', unknown => '{{-9}}')",
        """SELECT people, skipped, value FROM fairness_report(
           {}, '{{"unknown": [-9], "discrimination": {{"prediction": "p", "perturbed": "y"}}}}')""",
    ):
        assert db.rows(query.format(rows_of(rows.format(-9)))) == db.rows(query.format(rows_of(rows.format("NULL"))))


def test_a_code_cannot_remove_half_of_the_decisions(db):
    source = rows_of("(0,1,0,5), (1,1,1,5), (2,0,1,5)")
    for section in (
        {"discrimination": {"prediction": "p", "perturbed": "y"}},
        {"group_fairness": {"groups": ["g"], "prediction": "p"}},
    ):
        with pytest.raises(Refused, match='would leave out the class "0"'):
            db.run(f"SELECT * FROM fairness_report({source}, {literal(section | {'unknown': [0]})})")


def test_each_group_of_an_aggregate_can_have_its_own_words(db):
    assert db.rows("""SELECT (discrimination_stats(p, 'x', 0.95, ARRAY[word])).skipped
                      FROM unnest('{a,b,c}'::text[]) word, unnest('{a,a,b}'::text[]) p
                      GROUP BY word ORDER BY word""") == [(2,), (1,), (0,)]


def test_unknown_words_stay_text_in_a_query(db):
    word = "'); SELECT 1/0; -- \\"
    source = listed(g="ARRAY[1, 1]", score=texts("0.7", word))
    query = f"SELECT people FROM group_fairness({source}, '{{g}}', 'score', threshold => 0.5, unknown => %s) LIMIT 1"
    assert db.value(query, [word]) == 1


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM fairness_gaps('scores', '{g}', 'decile', 'y')",
        "SELECT * FROM fairness_gaps('scores', '{g}', 'score')",
        "SELECT discrimination_risk(score, decile) FROM scores",
        "SELECT discrimination_risk(score, decile) OVER (ROWS 3 PRECEDING) FROM scores",
        "SELECT ensemble_risk(ARRAY[score], ARRAY[decile]) FROM scores",
        "SELECT * FROM discrimination_audit('scores', 'CASE g WHEN 1 THEN score ELSE decile END', '{g}')",
    ],
)
def test_scores_in_text_are_scores(db, query):
    db.run("""CREATE TABLE scores AS SELECT i % 2 AS g, (i / 4000.0)::text AS score, (1 + i % 10)::text AS decile,
                                            (i % 3 = 0)::int::text AS y FROM generate_series(1, 3000) i""")
    with pytest.raises(Refused, match="a score"):
        db.run(query)


# Named values


@pytest.mark.parametrize(
    "rows, positive, listing",
    [
        ("('a',1,2,6), ('a',0,1,4), ('b',1,2,2), ('b',0,1,8)", "2", '"p" has "0" and "1"'),
        ("('a',2,1,6), ('b',1,0,4)", "2", '"y" has "0" and "1"'),
        ("('a','rejected',true,6), ('b','rejected',false,4)", "hired", '"p" has "rejected"'),
        ("('a','x','x',6), ('b','y','z',4)", "z", '"p" has "x" and "y"'),
    ],
)
def test_a_positive_class_must_occur(db, rows, positive, listing):
    with pytest.raises(Refused, match=f'no class "{positive}"\nDETAIL:  Column {listing}'):
        db.run(f"SELECT * FROM fairness_gaps({rows_of(rows)}, '{{g}}', 'p', 'y', '{positive}')")


def test_a_night_with_nobody_selected_is_still_reported(db):
    source = rows_of("('a','rejected',0,30), ('b','rejected',0,30)")
    spec = {"group_fairness": {"groups": ["g"], "prediction": "p", "positive": "hired", "min_ratio": 0.8}}
    assert db.value(f"SELECT max(status) FROM fairness_report({source}, {literal(spec)})") == "no_data"


@pytest.mark.parametrize(
    "decision", ["p", "p::int", "p::int::text", "p::int * 1.0", "CASE WHEN p THEN 'Y' ELSE 'N' END"]
)
@pytest.mark.parametrize("positive", ["true", " Yes", "1.0"])
def test_positive_means_the_same_everywhere(db, decision, positive):
    db.run("CREATE TABLE t AS SELECT i % 4 = 0 AS p FROM generate_series(1, 8) i")
    source = literal(f"SELECT 1 AS g, {decision} AS prediction FROM t")
    assert db.value(f"SELECT value FROM group_fairness({source}, '{{g}}', positive => '{positive}') LIMIT 1") == 0.25
    audit = f"discrimination_audit('t', {literal(decision)}, '{{p}}', positive => '{positive}')"
    assert db.rows(f"SELECT gained, lost FROM {audit}") == [(0.75, 0.25)]


def test_names_match_as_values_do(db):
    db.run("""CREATE TYPE level AS ENUM ('Low', 'High');
              CREATE TABLE spaced AS SELECT id, (ARRAY[' Female', ' Male', ' Female'])[1 + id % 3] AS sex,
                                            (ARRAY['Low', 'High'])[1 + id % 2]::level AS level,
                                            id % 5 = 0 AS prediction, id / 7.0 AS income
                                     FROM generate_series(1, 300) id""")
    names = literal({"sex": "male", "level": "HIGH "})
    query = f"SELECT reference FROM group_fairness('spaced', '{{sex,level}}', reference => {names})"
    assert {"sex": " Male", "level": "High"} in [reference for (reference,) in db.rows(query)]

    audit = "SELECT risk, domains FROM discrimination_audit('spaced', %s, %s, domains => %s)"
    found = db.rows(audit, "sex = ' Male'", ["sex"], json.dumps({"sex": ["male", "Female"]}))
    assert found == [(1, {"sex": [" Female", " Male"]})]
    assert db.rows(audit, "level = 'Low'", ["level"], json.dumps({"level": ["low", "HIGH"]}))[0][0] == 1
    assert db.rows(audit, "income > 20", ["income"], json.dumps({"income": [0.01, 99.5]}))[0][0] == 0.5
    with pytest.raises(Refused, match='no row has any .*\nDETAIL:  The column has " Female" and " Male"'):
        db.run(audit, "sex = ' Male'", ["sex"], json.dumps({"sex": ["F", "M"]}))

    draws = "SELECT DISTINCT sex, perturb(sex, '{female,Female,Male}', id) FROM spaced ORDER BY 1"
    assert db.rows(draws) == [(" Female", "Male"), (" Male", "Female")]
    assert db.rows("SELECT perturb('?'::text, '{a,b}', 1), perturb('?'::text, '{a,?}', 1)") == [("?", "a")]


def test_a_rarer_spelling_is_audited_as_it_is_stored(db):
    source = listed(id="ARRAY[1, 2, 3, 4]", sex=texts("M", "M", "m", "F"), race=texts("a", "b", "a", "b"))
    audit = f"SELECT worst_case_risk FROM discrimination_audit({source}, %s, '{{sex,race}}')"
    # A model that knows only "M" treats the third as it would a woman. That must not be put down to race.
    assert db.rows(audit, "sex = 'M' AND race IS NOT NULL") == [(0.75,), (0,), (0.75,)]
    assert db.rows(audit, "sex = 'm' AND race IS NOT NULL") == [(0.25,), (0,), (0.25,)]


# Vectors


@pytest.mark.parametrize(
    "query",
    [
        "SELECT envy_summary(a, 1) FROM t",
        "SELECT envy_summary(b, a) FROM t",
        "SELECT * FROM envy_individuals('t', utility => 'a', allocation => 'b')",
        "SELECT * FROM group_envy('t', '{label}', utility => 'b', allocation => 'a')",
        "SELECT * FROM ef_assign('t', utility => 'b', loss => 'a')",
        "SELECT fit_ef_mixture(b, a, b)::text, fit_ef_neighbors(b, b, a)::text FROM t",
        "SELECT weighted_vote(a), weighted_vote(b, a) FROM t",
        "SELECT ensemble_risk(a, b), ensemble_risk(b::text[], a::text[]), tandem_risk(b, a) FROM t",
        "SELECT * FROM prune_ensemble('t', predictions => 'a', perturbed => 'b')",
    ],
)
def test_a_vector_of_nulls_is_null(db, query):
    db.run("""CREATE TABLE t AS SELECT id, CASE WHEN id % 4 > 0 THEN ARRAY[id % 2, 1 - id % 2] END::float8[] AS a,
              ARRAY[id / 3 % 2, 1 - id / 3 % 2]::float8[] AS b, id % 2 AS label FROM generate_series(1, 12) id;
              CREATE VIEW nulls AS SELECT id, coalesce(a, '{NULL,NULL}') AS a, b, label FROM t""")
    messy = re.sub(r"\bt\b", "nulls", query)
    assert db.rows(messy) == db.rows(query)
    assert notices(db, messy) == notices(db, query)


def test_a_hint_suggests_only_a_close_name(db):
    for key, hint in ("as_of", 'known ones are "envy"'), ("envi", 'meant "envy"'), ("Group_Fair", 'meant "group_f'):
        with pytest.raises(Refused, match=hint):
            db.run("SELECT * FROM fairness_report('SELECT 1', %s)", json.dumps({key: {}}))
    with pytest.raises(Refused, match='known ones are "method"'):
        db.run("""SELECT fit_ef_mixture('{1}', '{1}', '{1}', '{"capacity": 1}')""")
