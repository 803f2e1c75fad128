\pset format unaligned
\pset tuples_only on
CREATE TABLE models AS SELECT '{"version": 1, "outcomes": ["no", "yes"], "feature_names": ["age", "income"],
    "training": {"from": "a test", "outcomes": 99},
    "components": [{"weight": 0.75, "intercepts": [0, 0.5], "coefficients": [[1, -0], [0, 1]]},
                   {"weight": 0, "intercepts": [0, 1], "coefficients": [[0, 0], [0, 0]]},
                   {"weight": 0.25, "intercepts": [0, 0], "coefficients": [[0, 0], [0, 0]]}]}'::ef_mixture AS m,
    '{"version": 1, "points": [{"features": [0, 0], "allocation": [0.33, 0.33, 0.33]},
                               {"features": [6, 8], "allocation": [0, 1, 0]}]}'::ef_neighbors AS n;

-- The text and binary forms are fixed. -0 is stored as 0, and rounded probabilities are rescaled.
SELECT m FROM models;
SELECT n FROM models;
SELECT ef_mixture_send('{"version": 1, "components": [{"weight": 1, "intercepts": [0, 0.5], "coefficients": [[-2], [3]]}]}');
SELECT ef_neighbors_send('{"version": 1, "points": [{"features": [-2], "allocation": [0.25, 0.75]}]}');
SELECT m = replace(m::text, '[1, 0]', '[1, -0.0]')::ef_mixture, m <> replace(m::text, 'yes', 'Yes')::ef_mixture,
       n = n::jsonb::ef_neighbors FROM models;

SELECT ef_describe(m), ef_outcomes(m), ef_features(m), ef_label(m, 2) FROM models;
SELECT ef_describe(n), ef_outcomes(n) IS NULL, ef_features(n) IS NULL, ef_label(n, 3) IS NULL FROM models;
SELECT c.* FROM models, ef_components(m) c;

-- Ties go to the lowest outcome, and to the first point.
SELECT x, ef_probabilities(m, x), ef_probabilities(n, x), ef_neighbor_distance(n, x)
FROM models, (VALUES ('{0.5,0}'::float8[]), ('{3,4}'), ('[0:1]={6,9}'), ('{1,NULL}'), (NULL)) v(x);
SELECT ef_probabilities(m, ARRAY[0, 1]), ef_probabilities(m, ARRAY[0.0, 1.0]), ef_probabilities(m, '{0,1}'::real[]) FROM models;

-- Draws never change, and every kind of key finds its function.
SELECT string_agg(ef_predict(m, '{0,1}', i)::text, '' ORDER BY i), string_agg(ef_predict(n, '{0,1}', i)::text, '' ORDER BY i)
FROM models, generate_series(1, 40) i;
SELECT ef_predict(n, '{0,0}', 42), ef_predict(n, '{0,0}', '42'), ef_predict(n, '{0,0}', '42'::varchar),
       ef_predict(n, '{0,0}', '42'::char(5)), ef_predict(n, '{0,0}', key => 42::smallint),
       ef_predict(n, '{0,0}', NULL) IS NULL, ef_predict(m, '{NULL,0}', 1) IS NULL FROM models;

SELECT ef_probabilities(m, '{1}') FROM models;
SELECT ef_predict(n, '{1,NULL,3}', 1) FROM models;
SELECT ef_predict(m, '{1,NaN}') FROM models;
SELECT ef_predict(m, '{}') FROM models;
SELECT ef_predict(m, '{{1,2}}') FROM models;
SELECT ef_neighbor_distance(n, '{1e200,0}') FROM models;
SELECT ef_predict('{"version": 1, "components": [{"weight": 1, "intercepts": [0, 0], "coefficients": [[0], [1e9]]}]}'::ef_mixture, '{1e300}', 1);
SELECT ef_label(m, 0) FROM models;

-- Each line loads a valid model with one fault.
CREATE FUNCTION fault(old text, new text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE hint text;
BEGIN
    RETURN replace('{"version": 1, "components": [{"weight": 1, "intercepts": [0, 5], "coefficients": [[1, 2], [3, 4]]}]}',
                   old, new)::ef_mixture;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(' | ', SQLSTATE, SQLERRM, nullif(hint, ''));
END $$;
SELECT fault(old, new) FROM (VALUES
    ('}]}', '}]'), ('"version": 1,', ''), ('"version": 1', '"version": 3'), ('"version": 1', '"version": "1"'),
    ('"version": 1', '"version": 1, "version": 1'), ('components', 'points'), ('weight', 'weights'),
    ('[{', '[1, {'), ('[{', '[[], {'), ('"weight": 1', '"weight": 0.9'), ('"weight": 1', '"weight": -1'),
    ('"weight": 1', '"weight": null'), ('[0, 5]', '[]'), ('[0, 5]', '[0, "NaN"]'), ('[0, 5]', '[0, 1e999]'),
    ('[0, 5]', '[0]'), ('[3, 4]', '[3]'), ('[[1, 2], [3, 4]]', '[1, 2]'),
    ('[1, 2]', array_to_json(array_fill(0, '{2001}'))::text), ('[0, 5]', array_to_json(array_fill(0, '{1001}'))::text),
    ('}]}', '}], "outcomes": ["a"]}'), ('}]}', '}], "outcomes": ["a", "a"]}'), ('}]}', '}], "feature_names": [1, 2]}'),
    ('}]}', '}], "training": []}'), ('[0, 5]', repeat('[', 100))) v(old, new);
SELECT '5'::jsonb::ef_neighbors;
SELECT m::jsonb::ef_neighbors FROM models;
SELECT '{"version": 1, "points": [{"features": [1], "allocation": [0.5, 0.4]}]}'::jsonb::ef_neighbors;

DROP TABLE models;
DROP FUNCTION fault;
