-- A report's figures are those of the functions, and its statuses follow the intervals.
BEGIN;
SET client_min_messages = warning;
SELECT * FROM no_plan();

CREATE TABLE people AS
SELECT i AS id, (ARRAY['a', 'b', 'c'])[1 + i % 3] AS race, i % 2 = 0 AS male, i * 37 % 100 AS income,
       i * 37 % 100 > 40 + 10 * (i % 3) AS approved, i * 37 % 100 > 42 + 10 * (i % 3) AS flipped, i % 7 < 4 AS repaid,
       ARRAY[i % 5, i % 7, i % 11]::float8[] AS utility, 1 + i % 13 % 3 AS allocation
FROM generate_series(1, 3000) i;
CREATE TABLE spec AS SELECT '{
    "name": "cards", "confidence": 0.9,
    "envy": {"tolerance": 1, "groups": ["male"], "bins": 7},
    "discrimination": {"model": "income > 40 + 5 * male::int + 3 * (race = ''b'')::int", "sensitive": ["male", "race"], "by": ["race"]},
    "group_fairness": {"groups": ["race", "male"], "prediction": "approved", "label": "repaid", "min_ratio": 0.8,
                       "max_difference": 0.1}}'::jsonb AS spec;
CREATE TABLE found AS SELECT r.* FROM spec, fairness_report('people', spec) r;

SELECT is((count(DISTINCT (report, run_at)), count(*) - count(DISTINCT (measure, subject)))::text, '(1,0)',
          'a run has one name and time, and measure and subject tell its findings apart') FROM found;
SELECT results_eq(
    $$SELECT people, value, ci_low, ci_high, round((detail->'mean_envy')::numeric, 9) FROM found WHERE measure = 'envy_rate'$$,
    $$SELECT (s).people, (s).envy_rate, (s).ci_low, (s).ci_high, round((s).mean_envy::numeric, 9)
      FROM (SELECT envy_summary(utility, allocation, 1, 0.9) s FROM people) summary$$, 'envy');
SELECT results_eq(
    $$SELECT b.* FROM found, jsonb_to_recordset(detail->'distribution') b (low float8, high float8, pairs numeric)$$,
    $$SELECT bin_low, bin_high, pairs::numeric FROM envy_distribution('people', 7)$$, 'its distribution');
SELECT bag_eq(
    $$SELECT subject->'envier', subject->'envied' AS envied, value, ci_low FROM found WHERE measure = 'group_envy_rate'$$,
    $$SELECT envier, envied, envy_rate, ci_low FROM group_envy('people', '{male}', 1, confidence => 0.9)$$, 'envy between groups');
SELECT bag_eq(
    $$SELECT subject->'attributes', coalesce(subject->'group', '{}'), value, ci_high, (detail->'risk')::float8
      FROM found WHERE measure = 'worst_case_risk'$$,
    $$SELECT to_jsonb(attributes), subject, worst_case_risk, worst_ci_high, risk
      FROM spec, discrimination_audit('people', spec #>> '{discrimination,model}', '{male,race}', '{race}', confidence => 0.9)$$,
    'the risk of a model');
SELECT results_eq(
    $$SELECT measure, value, ci_high
      FROM fairness_report('people', '{"discrimination": {"prediction": "approved", "perturbed": "flipped"}}')$$,
    $$SELECT 'discrimination_risk', (s).risk, (s).ci_high FROM (SELECT discrimination_stats(approved, flipped) s FROM people) stats$$,
    'the risk of stored predictions');
SELECT bag_eq(
    $$SELECT subject->'attributes', measure, value, ci_low, ci_high FROM found WHERE status IS NOT NULL$$,
    $$SELECT to_jsonb(attributes), measure || form, v.value, low, high
      FROM fairness_gaps('people', '{race,male}', 'approved', 'repaid', confidence => 0.9), LATERAL (VALUES
          ('_ratio', ratio, ratio_ci_low, ratio_ci_high), ('_difference', difference, ci_low, ci_high)) v (form, value, low, high)$$,
    'gaps');
SELECT bag_eq(
    $$SELECT subject->'group', measure, people, value, (detail->>'p_value')::float8 FROM found WHERE detail ? 'p_value'$$,
    $$SELECT subject, metric, people, value, p_value
      FROM group_fairness('people', '{race,male}', 'approved', 'repaid')
      WHERE metric IN ('selection_rate', 'impact_ratio', 'tpr', 'fpr', 'precision', 'accuracy')$$, 'rates by group');
SELECT ok(bool_and(abs((detail->'lowest_rate')::float8 / (detail->'highest_rate')::float8 - value) < 1e-12),
          'a ratio names the two rates behind it') FROM found WHERE measure LIKE '%_ratio' AND status IS NOT NULL;

CREATE FUNCTION counted() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN RETURN set_config('test.reads', (current_setting('test.reads')::int + 1)::text, false) IS NOT NULL; END $$;
SET test.reads = 0;
SELECT bag_eq($$SELECT measure, subject, value, status FROM spec, fairness_report('SELECT * FROM people WHERE counted()', spec)$$,
              'SELECT measure, subject, value, status FROM found', 'a query gives the findings of its table');
SELECT is(current_setting('test.reads'), '3000', 'and is read once for all sections');

CREATE FUNCTION statuses(source text, spec jsonb) RETURNS text LANGUAGE sql
    RETURN (SELECT string_agg(DISTINCT status, ' ') FROM fairness_report(source, spec));
-- 2% of the decisions flip, with an interval of 1.5% to 2.6%.
SELECT is(statuses('SELECT *, approved AS same FROM people', jsonb_strip_nulls(jsonb_build_object('discrimination', jsonb_build_object(
              'prediction', 'approved', 'perturbed', perturbed, 'max_risk', max_risk)))), expected,
          format('max_risk %s of %s', max_risk, perturbed))
FROM (VALUES ('flipped', 0.03, 'pass'), ('flipped', 0.025, 'inconclusive'), ('flipped', 0.016, 'inconclusive'),
             ('flipped', 0.01, 'fail'), ('flipped', NULL, NULL), ('flipped', 0, 'fail'), ('same', 0, 'pass'),
             ('same', 0.0001, 'inconclusive')) v (perturbed, max_risk, expected);
-- The ratio is 39/59, with an interval of 0.61 to 0.73.
SELECT is(statuses('people', format('{"group_fairness": {"groups": ["race"], "prediction": "approved", "positive": true, %s}}', limits)::jsonb),
          expected, limits)
FROM (VALUES ('"min_ratio": 0.5', 'pass'), ('"min_ratio": 0.7', 'inconclusive'), ('"min_ratio": 0.8', 'fail'),
             ('"max_difference": 0.3', 'pass'), ('"min_ratio": 0.5, "max_difference": 0.1', 'fail pass'),
             ('"min_ratio": 0.5, "min_people": 3001', 'no_data'), ('"min_ratio": 0.5, "min_size": 1001', 'no_data'),
             ('"min_ratio": 0.5, "within": ["race"]', 'no_data'), ('"min_ratio": 0.68, "positive": false', 'inconclusive'))
    v (limits, expected);
SELECT is(statuses('people', '{"envy": {"groups": ["male"], "max_rate": 0.9, "max_group_rate": 0.01}}'), 'fail pass',
          'groups have a limit of their own');

SELECT is(statuses(source, jsonb_build_object(key, value)), 'no_data', format('%s: %s', key, problem))
FROM spec, jsonb_each(spec - 'name' - 'confidence'), (VALUES
    ('no rows', 'SELECT * FROM people WHERE false'), ('one row', 'SELECT * FROM people LIMIT 1'),
    ('most rows skipped', 'SELECT race, male, repaid, p.* FROM people LEFT JOIN LATERAL
                               (SELECT income, approved, utility, allocation WHERE id % 5 < 2) p ON true'),
    ('all rows skipped', 'SELECT race, male, repaid, p.* FROM people LEFT JOIN LATERAL
                              (SELECT income, approved, utility, allocation WHERE false) p ON true')) v (problem, source);
SELECT is(statuses(source, '{"group_fairness": {"groups": ["race"], "max_difference": 0.5}}'), 'no_data', problem)
FROM (VALUES ('nobody is selected', 'SELECT race, false AS prediction FROM people'),
             ('the groups are all NULL', 'SELECT NULL::text AS race, approved AS prediction FROM people')) v (problem, source);
SELECT is(statuses('SELECT race, nullif(approved, id % 5 > 0 AND id % 7 > 0) AS prediction FROM people',
                   '{"max_skipped": 0.1, "group_fairness": {"groups": ["race"], "min_ratio": 0.1, "max_skipped": 0.9}}'),
          'pass', 'a section can set its own max_skipped');
SELECT results_eq(
    format($$SELECT status, people + skipped FROM fairness_report(%L, %L)
             WHERE measure IN ('demographic_parity_ratio', 'equal_opportunity_ratio', 'predictive_parity_ratio')$$,
           format('SELECT race, approved, CASE WHEN %s THEN repaid END AS repaid FROM people', known),
           '{"group_fairness": {"groups": ["race"], "prediction": "approved", "label": "repaid", "min_ratio": 0.8, "max_skipped": 0.7}}'),
    format('SELECT unnest(%L::text[]), 3000::bigint', expected), 'missing labels hide no gap in approvals: known where ' || known)
FROM (VALUES ('approved', '{fail,inconclusive,pass}'), ('false', '{fail,no_data,no_data}')) v (known, expected);

CALL run_fairness_report('people', '{"envy": {"max_rate": 0}}', raise_on => 'never');
CALL run_fairness_report('people', '{"envy": {"max_rate": 0}}', raise_on => 'never');
SELECT is((count(DISTINCT run_at), min(report), min(status))::text, '(2,people,fail)', 'never appends inside a transaction')
FROM fairness_history;
SELECT alike(report_markdown(h), '**Failed:** people. Envy has been above the limit since %. The one check is outside its limit.%2 runs since%2 failed.%',
             'the rows of a history go straight into the aggregates') FROM fairness_history h;
SELECT throws_ok($$CALL run_fairness_report('no_such_table', '{}')$$, '2D000', NULL, 'otherwise it refuses before any work');
SELECT is(report_html(h), NULL, 'no findings, no page') FROM fairness_history h WHERE false;

SELECT * FROM finish();
ROLLBACK;
