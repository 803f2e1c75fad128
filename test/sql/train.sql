\pset format unaligned
\pset tuples_only on
-- Half of the people want the first outcome and half the second, and what they want costs nothing.
CREATE TABLE learners AS
SELECT id, ARRAY[side, id / 1000.0]::float8[] AS features, ARRAY[side, 1 - side, 0.25]::float8[] AS utility,
       ARRAY[1 - side, side, 0.375]::float8[] AS loss
FROM generate_series(1, 400) id, mod(id, 2) side;
CREATE FUNCTION fit(options jsonb) RETURNS ef_mixture
RETURN (SELECT fit_ef_mixture(features, utility, loss, options) FROM learners);

CREATE TABLE learned AS SELECT fit('{"outcomes": ["a", "b", "c"], "feature_names": ["side", "id"]}') AS m;
SELECT ef_probabilities(m, '{1,0.2}'), ef_probabilities(m, '{0,0.2}'), ef_outcomes(m), ef_features(m) FROM learned;
SELECT key, value FROM learned, jsonb_each(ef_describe(m) #- '{holdout,ci_high}')
WHERE key NOT IN ('components', 'weight_decay') ORDER BY key COLLATE "C";

-- The options that a model describes train it again. Letter case and JSON nulls change nothing.
SELECT fit(ef_describe(fit('{"seed": 7}'))->'options') = fit('{"seed": 7, "method": "DIRECT", "lambda": null}'),
       fit('{"seed": 7}')::jsonb->'components' = fit('{"seed": 8}')::jsonb->'components',
       fit('{}') = (SELECT fit_ef_mixture(features, utility, loss) FROM learners);
SELECT d->'rows_used', d->'sampled', d->'holdout', d->'in_sample'->'people'
FROM ef_describe(fit('{"max_rows": 150}')) d;
SELECT ef_describe(fit('{"holdout": 0.25}'))->'holdout'->'people', ef_describe(fit('{"holdout": 0}'))->'holdout';
SELECT array_agg(weight ORDER BY component), bool_and(intercept = 0)
FROM ef_components(fit('{"method": "convex", "optimize_weights": false, "components": 4}')) WHERE outcome = 1;

-- A NULL array is skipped and counted. No usable row gives NULL, and one gives its cheapest outcome.
SELECT d->'rows_seen', d->'rows_skipped', d->'rows_used', d->'constant_outcome', d->'in_sample'
FROM (SELECT ef_describe(fit_ef_mixture(x::float8[], u::float8[], l::float8[], o::jsonb))
      FROM (VALUES (NULL, '{1,2}', '{1,2}', '{}'), ('{1}', '{1,2}', '{4,3}', '{}'), ('{NULL}', '{1,2}', '{1,2}', '{}'),
                   ('{1}', NULL, '{1,2}', '{}'), ('{1}', '{1,2}', NULL, '{}'), ('{1}', '{1,2}', '{1,2}', NULL)) v (x, u, l, o)) f (d);
SELECT fit_ef_mixture(features, utility, loss) IS NULL FROM learners WHERE false;
SELECT fit_ef_mixture(NULL, utility, loss) IS NULL FROM learners;
SELECT ef_probabilities(fit_ef_mixture(ARRAY[1, 2], ARRAY[1.5, 2], '{3,1}'::real[]), '{0,0}');

-- A window's frames share one state, which training must leave as it was.
SET client_min_messages = warning;
SELECT bool_and(m = (SELECT fit_ef_mixture(features, utility, loss) FROM learners WHERE id <= frames.id))
FROM (SELECT id, fit_ef_mixture(features, utility, loss) OVER (ORDER BY id) AS m FROM learners WHERE id <= 10) frames;
RESET client_min_messages;

-- max_envy_rate
SELECT fit('{"max_envy_rate": 0.02, "tolerance": 0.05}');
SELECT fit('{"max_envy_rate": 0.1, "tolerance": 0.05, "max_rows": 193}');
SELECT d->'holdout'->'people', d->'holdout'->'loss', (d->'holdout'->'ci_high')::float8 <= 0.1
FROM ef_describe(fit('{"max_envy_rate": 0.1, "tolerance": 0.05, "max_rows": 194}')) d;
SELECT ef_probabilities(fit_ef_mixture('{1}', utility, loss, '{"max_envy_rate": 0.1, "tolerance": 0}'), '{1}') FROM learners;
SELECT ef_probabilities(fit_ef_mixture('{1}', utility, loss, '{"max_envy_rate": 0.1, "tolerance": 0, "copies_are_people": true}'), '{1}')
FROM learners;
SELECT fit('{"max_envy_rate": 0.1}');
SELECT fit('{"max_envy_rate": 0.1, "tolerance": 0, "lambda": 1}');
SELECT fit('{"max_envy_rate": 0, "tolerance": 0}');
SELECT fit('{"max_envy_rate": 2, "tolerance": 0}');
SELECT fit('{"max_envy_rate": 0.1, "tolerance": 0, "holdout": 0}');

-- Bad options
SELECT fit('[]');
SELECT fit('{"lamda": 1}');
SELECT fit('{"lambda": -1}');
SELECT fit('{"lambda": "1"}');
SELECT fit('{"method": "concave"}');
SELECT fit('{"components": 0}');
SELECT fit('{"components": 1.5}');
SELECT fit('{"tolerance": -1}');
SELECT fit('{"confidence": 95}');
SELECT fit('{"max_rows": 0}');
SELECT fit('{"holdout": 1}');
SELECT fit('{"outcomes": ["a", "b"]}');
SELECT fit('{"max_share": [0.5]}');
SELECT fit('{"max_share": {"4": 0.5}}');
SELECT fit('{"max_share": "half"}');
SELECT fit('{"max_share": 0.4, "min_share": {"2": 0.5}}');
SELECT fit('{"max_share": 0.4, "method": "convex"}');
SELECT fit('{"deterministic": true, "components": 2}');
SELECT fit('{"deterministic": true, "optimize_weights": false}');
SELECT fit('{"first_stage": true, "max_rows": 100}');
SELECT fit('{"feature_names": ["a", "a"]}');
SELECT fit_ef_mixture(features, utility, loss, jsonb_build_object('seed', id)) FROM learners;

-- Bad vectors, and limits
SELECT fit_ef_mixture('{Infinity}', '{1}', '{1}');
SELECT fit_ef_mixture('{1}', '{1,NULL}', '{1,2}');
SELECT fit_ef_mixture('{1}', '{1}', '{Infinity}');
SELECT fit_ef_mixture('{}', '{1}', '{1}');
SELECT fit_ef_mixture('{{1}}', '{1}', '{1}');
SELECT fit_ef_mixture('{1}', '{1,2}', '{1}');
SELECT fit_ef_mixture(features[1:id], utility, loss) FROM learners;
SELECT fit_ef_mixture(features, utility[1:id], loss[1:id]) FROM learners;
SELECT fit_ef_mixture(array_fill(0, '{2001}'), '{1}', '{1}');
SELECT fit_ef_mixture('{1}', array_fill(0, '{1001}'), array_fill(0, '{1001}'));
SELECT fit_ef_mixture(array_fill(0, '{2000}'), array_fill(0, '{1000}'), array_fill(0, '{1000}'), '{"components": 10}');

DROP FUNCTION fit;
DROP TABLE learners, learned;
