-- A check passes only if it could have failed, and plain cases get plain verdicts.
BEGIN;
SET client_min_messages = warning;
SELECT * FROM no_plan();

-- In every branch and for both sexes, North and South are approved at 60% and West at 10%.
CREATE TABLE loans AS
SELECT id, region, (ARRAY['F', 'M'])[1 + id / 300 % 2] AS sex, score, score < CASE region WHEN 'West' THEN 10 ELSE 60 END AS prediction
FROM generate_series(0, 5999) id, LATERAL (SELECT (ARRAY['North', 'South', 'West'])[1 + id % 3] AS region, id / 3 % 100 AS score) p;

CREATE FUNCTION checks(source text, spec jsonb) RETURNS SETOF fairness_finding
BEGIN ATOMIC SELECT * FROM fairness_report(source, spec) WHERE status IS NOT NULL; END;
CREATE FUNCTION parity(source text, more jsonb DEFAULT '{}') RETURNS SETOF fairness_finding
BEGIN ATOMIC
    SELECT * FROM checks(source, jsonb_build_object('group_fairness', '{"groups": ["region"], "min_ratio": 0.8}' || more));
END;
-- Takes rows of (region, people, approved).
CREATE FUNCTION tally(rows text) RETURNS text
RETURN format('SELECT region, i <= approved AS prediction FROM (VALUES %s) v (region, people, approved), generate_series(1, people) i', rows);

SELECT is((status, detail ->> 'note'), ('no_data'::text, cause), cause)
FROM (VALUES
    ($$SELECT region, CASE WHEN region <> 'West' THEN prediction END AS prediction FROM loans$$, '{}',
     'the group West has lost all of its rows'),
    ($$SELECT region, nullif(score < CASE region WHEN 'West' THEN 30 ELSE 80 END, false) AS prediction FROM loans$$, '{}',
     'the group West has lost 70.0% of its rows'),
    ($$SELECT CASE WHEN region <> 'West' AND id < 1800 THEN region END AS region, prediction FROM loans$$, '{}',
     'region is unknown for 4,800 of 6,000 people'),
    ($$SELECT *, (region <> 'West')::int AS w FROM loans$$, '{"weight": "w"}', 'the group West has lost all of its weight'),
    ($$SELECT *, CASE WHEN region <> 'West' THEN id % 2 END AS y FROM loans$$, '{"label": "y", "measures": ["accuracy_parity"]}',
     'the group West has lost all of its true outcomes'),
    ('SELECT region, score + 1 AS prediction FROM loans', '{"threshold": 0.5}', 'everyone gets the same decision'),
    ($$SELECT region, 'ERROR' AS prediction FROM loans$$, '{}', 'everyone gets the same decision'),
    ('loans', '{"min_ratio": 0}', 'no value could be outside this limit')) v (source, more, cause),
    parity(source, more::jsonb);

SELECT is((status, detail ->> 'note' ~ cause), ('no_data'::text, true), cause)
FROM (VALUES
    ('loans', $${"discrimination": {"model": "score > CASE sex WHEN 'F' THEN 600 ELSE 400 END", "sensitive": ["sex"], "max_risk": 0.01}}$$,
     'same answer'),
    ('loans', '{"discrimination": {"model": "score < 60", "sensitive": ["sex"], "max_risk": 0}}', 'read'),
    ('SELECT ARRAY[0, 1] AS utility, 1 + prediction::int AS allocation FROM loans', '{"envy": {"tolerance": 5, "max_rate": 0.05}}',
     'no envy could exceed'),
    ('SELECT ARRAY[0, 1] AS utility, 1 AS allocation FROM loans', '{"envy": {"max_rate": 0.05}}', 'everyone gets the same'))
    v (source, spec, cause), checks(source, spec::jsonb);
SELECT bag_eq($$SELECT measure, status FROM checks('loans', '{"discrimination": {"model": "score < 60", "sensitive": ["sex"], "max_risk": 0},
                                                              "group_fairness": {"groups": ["region"], "min_ratio": 0.8}}')$$,
              $$VALUES ('worst_case_risk', 'no_data'), ('demographic_parity_ratio', 'fail')$$, 'a section with nothing to test keeps the others');
SELECT is(status, expected, format('a limit of 0 on %s people', size))
FROM (VALUES (8, 'inconclusive'), (100, 'pass')) v (size, expected),
     checks(format('SELECT i %% 2 AS prediction, i %% 2 AS perturbed FROM generate_series(1, %s) i', size), '{"discrimination": {"max_risk": 0}}');
SELECT alike(detail ->> 'note', '%draws are not lotteries%', 'single outcomes that fail an envy limit')
FROM checks('SELECT ARRAY[0, 1] AS utility, 1 + id % 2 AS allocation FROM loans', '{"envy": {"max_rate": 0.05}}');

SELECT is(status, expected, story)
FROM (VALUES
    ('true is refusal, unsaid', $$('A', 4000, 3400), ('C', 2000, 1900)$$, '{}', 'inconclusive'),
    ('true is refusal, said', $$('A', 4000, 3400), ('C', 2000, 1900)$$, '{"favorable": false}', 'fail'),
    ('true is approval, said', $$('A', 4000, 3400), ('C', 2000, 1900)$$, '{"positive": true}', 'pass'),
    ('fair either way round', $$('A', 4000, 2000), ('C', 2000, 990)$$, '{}', 'pass'),
    ('a ratio of 0.53', $$('A', 400, 120), ('B', 150, 24)$$, '{}', 'fail'),
    ('a group of one hides no failure', $$('A', 1000, 300), ('B', 300, 48), ('C', 1, 0)$$, '{}', 'fail'),
    ('nor blocks a pass', $$('A', 2000, 1200), ('B', 2000, 1200), ('X', 1, 1), ('Y', 2, 0)$$, '{"positive": true}', 'pass'),
    ('a small group that is clearly worse off does', $$('A', 2000, 1200), ('B', 2000, 1200), ('X', 20, 6)$$, '{"positive": true}', 'inconclusive'),
    ('and so does one under min_size', $$('A', 2000, 1200), ('B', 2000, 1200), ('C', 90, 0)$$, '{"positive": true, "min_size": 100}', 'inconclusive'),
    ('min_size as a share', $$('A', 2000, 1200), ('B', 2000, 1200), ('C', 40, 22)$$, '{"positive": true, "min_size": 0.02}', 'pass'),
    ('six equal groups', $$(1, 500, 250), (2, 500, 250), (3, 500, 250), (4, 500, 250), (5, 500, 250), (6, 500, 250)$$, '{"positive": true}', 'pass'),
    ('against the best', $$('A', 9000, 4500), ('B', 9000, 4400), ('C', 3000, 2200)$$, '{"positive": true}', 'fail'),
    ('against a reference', $$('A', 9000, 4500), ('B', 9000, 4400), ('C', 3000, 2200)$$, '{"positive": true, "reference": {"region": "A"}}', 'pass'),
    ('0.76 by its interval', $$('A', 500, 250), ('B', 500, 190)$$, '{"positive": true}', 'inconclusive'),
    ('0.76 by significance', $$('A', 500, 250), ('B', 500, 190)$$, '{"positive": true, "rule": "significance"}', 'fail'),
    ('0.76 that could be chance', $$('A', 50, 25), ('B', 50, 19)$$, '{"positive": true, "rule": "significance"}', 'inconclusive'),
    ('significant but within the limit', $$('A', 9000, 4500), ('B', 9000, 4000)$$, '{"positive": true, "rule": "significance"}', 'pass'))
    v (story, rows, more, expected), parity(tally(rows), more::jsonb);
SELECT is((value, status), (0.25::float8, 'inconclusive'::text), 'a small group far ahead of the only large one')
FROM parity(tally($$('A', 1000, 200), ('B', 20, 16)$$), '{"positive": true}');
SELECT alike(detail ->> 'note', '%which is favorable', 'an unsaid direction gets a note') FROM parity(tally($$('A', 4000, 3400), ('C', 2000, 1900)$$));
SELECT bag_eq($$SELECT g -> 'group' ->> 'region', g ->> 'status' AS status FROM parity('loans'), jsonb_array_elements(detail -> 'groups') g$$,
              $$VALUES ('North', 'pass'), ('South', 'pass'), ('West', 'fail')$$, 'each group has its own verdict');

SELECT is(status, 'inconclusive', 'beside a score, positive does not say what is favourable')
FROM parity('SELECT region, score + 30 * (region = ''West'')::int AS prediction, id % 2 AS y FROM loans',
            '{"threshold": 50, "label": "y", "positive": 1, "measures": ["demographic_parity"], "reference": {"region": "North"}}');
SELECT is((status, detail ->> 'note'), ('pass'::text, 'the group South has lost 20.0% of its rows'::text), 'a pass names a loss')
FROM parity($$SELECT region, CASE WHEN region = 'North' OR score % 5 > 0 THEN prediction END AS prediction FROM loans WHERE region <> 'West'$$);

-- Strata: 200 branches that are each too small, and Simpson's paradox.
SELECT results_eq(
    $$SELECT subject -> 'pooled', round(value::numeric, 6), status
      FROM parity('SELECT region, id / 30 AS branch, id / 3 % 10 < CASE region WHEN ''West'' THEN 2 ELSE 6 END AS prediction FROM loans', '{"within": ["branch"]}')$$,
    $$VALUES ('true'::jsonb, 0.333333, 'fail')$$, 'small strata are judged together');
CREATE TABLE departments (department int, region text, people int, approved int);
INSERT INTO departments VALUES (1, 'A', 8000, 5600), (1, 'B', 1000, 690), (2, 'A', 2000, 400), (2, 'B', 9000, 1850);
CREATE VIEW admissions AS SELECT department, region, i <= approved AS prediction FROM departments, generate_series(1, people) i;
SELECT is(status, 'fail', 'the crude rates differ') FROM parity('admissions', '{"positive": true}');
SELECT results_eq(
    $$SELECT round(value::numeric, 9), status FROM parity('admissions', '{"positive": true, "within": ["department"], "reference": {"region": "A"}}')
      WHERE subject ? 'pooled'$$,
    $$SELECT round(sum(b.approved * a.people / (a.people + b.people)::numeric) / sum(a.approved * b.people / (a.people + b.people)::numeric), 9), 'pass'
      FROM departments a JOIN departments b USING (department) WHERE (a.region, b.region) = ('A', 'B')$$, 'the pooled ratio is Mantel and Haenszel''s');

-- The new arguments of the functions.
SELECT bag_eq(
    $$SELECT subject, metric, people, value, ci_low, ratio_ci_high, p_value
      FROM group_fairness('SELECT region, prediction, id % 2 AS y, count(*) AS n FROM loans GROUP BY 1, 2, 3', '{region}', label => 'y', count => 'n')$$,
    $$SELECT subject, metric, people, value, ci_low, ratio_ci_high, p_value
      FROM group_fairness('SELECT *, id % 2 AS y FROM loans', '{region}', label => 'y')$$, 'a table of counts gives what its rows give');
SELECT cmp_ok(abs((copied.ci_high - copied.ci_low) / (once.ci_high - once.ci_low) - 1), '<', 0.01::float8, 'copies of a person add no certainty')
FROM fairness_gaps('loans', '{region}') once, fairness_gaps('SELECT loans.* FROM loans, generate_series(1, 5)', '{region}', person => 'id') copied;
SELECT is(round(ratio::numeric, 6), expected, arguments)
FROM (VALUES ('low', 0.444444, 'a low score is favourable'), ('high', 0.166667, 'a high one is')) v (favorable, expected, arguments),
     fairness_gaps('SELECT region, prediction::int AS score FROM loans', '{region}', 'score', threshold => 0.5, favorable => favorable);
SELECT results_eq(
    $$SELECT metric, value FROM group_fairness('SELECT 1 AS g, prediction, y FROM (VALUES (''hire'', ''stayed''), (''shortlist'', ''left''),
                  (''reject'', ''stayed''), (''reject'', ''stayed'')) v (prediction, y)', '{g}', label => 'y',
                  positive => '{hire,shortlist}', label_positive => 'stayed') WHERE metric IN ('selection_rate', 'tpr', 'precision')$$,
    $$VALUES ('selection_rate', 0.5::float8), ('tpr', 1 / 3::float8), ('precision', 0.5)$$, 'several positive classes, and the label''s own');

CREATE VIEW scored AS SELECT 'A' AS g, score, (score * 37 + id) % 100 < score AS y FROM loans
                      UNION ALL VALUES ('B', 1, false), ('B', 2, false), ('B', 3, true), ('B', 4, true);
SELECT ok(value = 1 AND ci_low < 0.5 AND p_value > 0.2, 'the AUC of four people says little')
FROM group_fairness('scored', '{g}', 'score', 'y', threshold => 50) WHERE metric = 'auc' AND subject ->> 'g' = 'B';
SELECT alike(note, '%under 0.5%', 'an AUC that is clearly backwards gets a note')
FROM group_fairness('SELECT g, -score AS score, y FROM scored', '{g}', 'score', 'y', threshold => -50) WHERE metric = 'auc' AND subject ->> 'g' = 'A';

SELECT * FROM finish();
ROLLBACK;
