CREATE TEMP TABLE hires AS
SELECT * FROM (VALUES ('f', true, 'hire', 'good', 0.9, 7, 1.0), ('m', false, 'pass', 'bad', 0.2, 3, -2),
                      ('m', NULL, 'pass', NULL, 'NaN', 3, 1))
    v (sex, prediction, decision, outcome, score, decile, weight);
\set SHOW_CONTEXT never

-- Skipped rows get one notice.
SELECT measure, difference, note FROM fairness_gaps('hires', '{sex}');
SELECT measure, note FROM fairness_gaps('hires', '{sex}', 'decile', 'outcome', 'good', 5) LIMIT 2;

-- So do all merged spellings, and all unknown values.
SELECT subject, class, people FROM group_fairness($$
    SELECT unnest('{F,F,"f ",?,M,"",F}'::text[]) AS sex, unnest('{Yes,Y,no,no,no.,no,NA}'::text[]) AS prediction$$,
    '{sex}', positive => 'true') WHERE metric = 'selection_rate';
SELECT difference FROM fairness_gaps('hires', '{sex}', 'score', threshold => 0.5);
SELECT * FROM fairness_gaps($$SELECT 'NA' AS region, true AS prediction$$, '{region}');
SELECT * FROM fairness_gaps('SELECT 1 AS race, 0 AS prediction', '{race}', unknown => '{0}');

-- Scores
SELECT * FROM fairness_gaps('SELECT * FROM hires LIMIT 1', '{sex}', 'score');
SELECT * FROM fairness_gaps('SELECT * FROM hires LIMIT 1', '{sex}', 'score', positive => '1');
SELECT * FROM fairness_gaps('SELECT * FROM hires LIMIT 1', '{sex}', 'decile');
SELECT * FROM fairness_gaps('hires', '{sex}', 'decile', threshold => 'NaN');
SELECT * FROM fairness_gaps('hires', '{sex}', 'decile', threshold => 5, above_median => true);
SELECT * FROM fairness_gaps('hires', '{sex}', 'decile', threshold => 5, multiclass => true);
SELECT * FROM fairness_gaps('hires', '{sex}', 'decile', threshold => 5, positive => 'false');
SELECT * FROM fairness_gaps('hires', '{sex}', 'decision', threshold => 5);

-- Classes
SELECT * FROM fairness_gaps('hires', '{sex}', 'decision', positive => 'hired');
SELECT * FROM fairness_gaps('hires', '{sex}', positive => 'hire');
SELECT * FROM fairness_gaps('hires', '{sex}', label => 'outcome');
SELECT * FROM fairness_gaps('hires', '{sex}', 'decision', 'outcome');
SELECT * FROM fairness_gaps('hires', '{sex}', 'decision', 'outcome', 'hire');
SELECT * FROM fairness_gaps('SELECT * FROM hires LIMIT 1', '{sex}', label => 'score');
SELECT * FROM fairness_gaps('SELECT 1 AS g, ARRAY[0.5, 0.5] AS prediction', '{g}');

-- Weights and the reference
SELECT * FROM fairness_gaps('hires', '{sex}', weight => 'weight');
SELECT * FROM fairness_gaps($$SELECT *, 'Infinity'::real AS w FROM hires$$, '{sex}', weight => 'w');
SELECT * FROM fairness_gaps('SELECT *, 1e200 AS w FROM hires', '{sex}', weight => 'w');
SELECT * FROM group_fairness('hires', '{sex}', reference => '{"sex": "male"}');
SELECT * FROM group_fairness('hires', '{sex}', reference => '{"sex": "Unknown"}');
SELECT * FROM group_fairness('hires', '{sex}', reference => '{"decile": 3}');
SELECT * FROM group_fairness('hires', '{sex}', reference => '"m"');

-- Other arguments, and limits
SELECT * FROM fairness_gaps('hires', '{}');
SELECT * FROM fairness_gaps('hires', '{sex}', min_size => 0);
SELECT * FROM fairness_gaps('hires', '{sex}', confidence => 95);
SELECT * FROM fairness_gaps('SELECT generate_series(0, 10000) AS id, true AS prediction', '{id}');
SELECT * FROM fairness_gaps('SELECT 1 AS g, generate_series(0, 1000) AS prediction', '{g}', multiclass => true);
