-- What bad input to the discrimination and ensemble functions gets.
\set SHOW_CONTEXT never
CREATE TEMP TABLE applicants AS
SELECT id, id * 10 AS income, (ARRAY['F', 'M'])[1 + id % 2] AS sex, id % 3 AS race, 'NL' AS country,
       id > 100 AS stored, NULL::int AS debt, ARRAY[id] AS tags
FROM generate_series(1, 200) id;

-- Stored predictions
SELECT discrimination_risk(0.73, 1);
SELECT discrimination_risk(1, 0.25::float8);
SELECT discrimination_risk('Infinity'::float8, 1);
SELECT discrimination_risk('0.71', '0.72');
SELECT weighted_vote(ARRAY['yes', '?']);
SELECT discrimination_risk(1, 'Infinity'::numeric);
SELECT discrimination_stats(1, 1, 95);
SELECT discrimination_stats(1, 1, 0);
SELECT discrimination_stats(1, 1, id / 1000.0) FROM applicants;
SELECT sex, discrimination_risk(nullif(race, 0), 1) > 0 FROM applicants GROUP BY sex ORDER BY sex;

-- Audits that would test nothing
SELECT discrimination_audit('applicants', 'stored', '{sex}');
SELECT discrimination_audit('applicants', '(SELECT a.sex FROM applicants a WHERE a.id = applicants.id)', '{sex}');
SELECT discrimination_audit('applicants', 'sex = country', '{sex,country}');
SELECT discrimination_audit('applicants', 'debt > 0', '{debt}');
SELECT discrimination_audit('applicants', 'sex', '{sex}', domains => '{"sex": ["F", "F"]}');
SELECT discrimination_audit('SELECT * FROM applicants WHERE false', 'sex', '{sex}');
SELECT discrimination_audit('applicants', 'debt > race', '{race}');
SELECT discrimination_cases('applicants', 'debt > race', '{race}');
SELECT discrimination_audit('applicants', 'random() < 0.3 + race / 10.0', '{race}');

-- The model is one expression
SELECT discrimination_audit('applicants', '', '{sex}');
SELECT discrimination_audit('applicants', 'sex, race', '{sex}');
SELECT discrimination_audit('applicants', '*', '{sex}');
SELECT discrimination_audit('applicants', 'sex AS s', '{sex}');
SELECT discrimination_audit('applicants', 'DISTINCT sex', '{sex}');
SELECT discrimination_audit('applicants', 'sex FROM applicants', '{sex}');
SELECT discrimination_audit('applicants', 'sex LIMIT 1', '{sex}');
SELECT discrimination_audit('applicants', 'sex UNION SELECT 1', '{sex}');
SELECT discrimination_audit('applicants', 'sex) OR (true', '{sex}');
SELECT discrimination_audit('applicants', 'sex; DROP TABLE applicants', '{sex}');
SELECT discrimination_audit('applicants', 'sex = $1', '{sex}');
SELECT discrimination_audit('applicants', 'max(sex)', '{sex}');
SELECT discrimination_audit('applicants', '(SELECT max(race))', '{race}');
SELECT discrimination_audit('applicants', 'rank() OVER (ORDER BY sex)', '{sex}');
SELECT discrimination_audit('applicants', 'generate_series(0, race)', '{race}');
SELECT discrimination_audit('applicants', 'sex = ''F'' AND incme > 3', '{sex}');
SELECT discrimination_audit('applicants', 'ARRAY[race]', '{race}');
SELECT discrimination_audit('applicants', 'race / 4.0', '{race}');
SELECT discrimination_cases('applicants', 'race / 4::float8', '{race}');

-- The other arguments
SELECT discrimination_audit('applicants', NULL, '{sex}');
SELECT discrimination_audit('applicants', 'sex', '{}');
SELECT discrimination_audit('applicants', 'sex', '{gender}');
SELECT discrimination_audit('applicants', 'tags[1]', '{tags}');
SELECT discrimination_audit('applicants', 'income > 50', '{income}');
SELECT discrimination_audit('applicants', 'sex', '{sex}', probability => 0);
SELECT discrimination_audit('applicants', 'sex', '{sex}', confidence => 'NaN');
SELECT discrimination_audit('applicants', 'race', '{race}', positive => '7');
SELECT gained FROM discrimination_audit('applicants', 'sex', '{sex}', positive => 'female');
SELECT people FROM discrimination_audit('applicants', 'nullif(id, 7) > race', '{race}');
SELECT discrimination_audit('applicants', 'sex', '{sex}', domains => '["F", "M"]');
SELECT discrimination_audit('applicants', 'sex', '{sex}', domains => '{"sex": "F"}');
SELECT discrimination_audit('applicants', 'sex', '{sex}', domains => '{"sex": ["F", null]}');
SELECT discrimination_audit('applicants', 'sex', '{sex}', domains => '{"sex": ["F"], "SEX": ["M"]}');
SELECT discrimination_audit('applicants', 'sex', '{sex}', domains => '{"race": [1, 2]}');
SELECT discrimination_audit('applicants', 'race', '{race}', domains => '{"race": [1, "two"]}');
SELECT discrimination_cases('applicants', 'sex', '{sex}', id => 'race');
SELECT discrimination_cases('applicants', 'sex', '{sex}', top => 0);
SET envyfree.max_combinations = 5;
SELECT discrimination_audit('applicants', 'sex', '{sex,race}');
RESET envyfree.max_combinations;

SELECT perturb(1, ARRAY[1, 1], 7);
SELECT perturb(1, ARRAY[[1, 2]], 7);
SELECT perturb(1, ARRAY[1, 2], 7, 1.5);

-- Ensembles
SELECT weighted_vote('{}'::int[]);
SELECT weighted_vote(ARRAY[[1]]);
SELECT weighted_vote(ARRAY[1, NULL]);
SELECT weighted_vote(ARRAY[0.2, 0.9]);
SELECT weighted_vote(ARRAY[current_date]);
SELECT weighted_vote(array_fill(1, ARRAY[1001]));
SELECT weighted_vote(ARRAY[1, 2], ARRAY[1]);
SELECT weighted_vote(ARRAY[1, 2], ARRAY[1, -1]);
SELECT weighted_vote(ARRAY[1, 2], ARRAY[0, 0]);
SELECT weighted_vote(ARRAY[1, 2], '{1,NaN}');
SELECT ensemble_risk(ARRAY[1, 2], ARRAY[1]);
SELECT ensemble_risk(array_fill(1, ARRAY[id]), array_fill(1, ARRAY[id])) FROM applicants;
SELECT ensemble_risk(ARRAY[1, 2], ARRAY[1, 2], ARRAY[1, id]) FROM applicants;
SELECT ensemble_risk(ARRAY[1, 2], ARRAY[1, 2], ARRAY[1, 1], 1);
SELECT tandem_risk(array_fill(1, ARRAY[id]), array_fill(1, ARRAY[id])) FROM applicants;
SELECT tandem_risk(nullif(tags, '{1}'), tags) FROM applicants;
SELECT prune_ensemble('applicants', predictions => 'race', perturbed => 'tags', label => 'race');
SELECT prune_ensemble('applicants', predictions => 'tags', perturbed => 'tags', label => 'sex');
SELECT prune_ensemble('applicants', predictions => 'tags', perturbed => 'tags', label => 'debt');
SELECT prune_ensemble('applicants', 0, 'tags', 'tags', 'race');
SELECT prune_ensemble('applicants', 1, 'tags', 'tags', 'race', holdout => 1);
