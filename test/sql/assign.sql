\pset format unaligned
\pset tuples_only on
CREATE TABLE claims ("Name" text, features integer[], likes numeric[], loss real[]);
INSERT INTO claims VALUES ('ann', '{0}', '{0,1,0.25}', '{0,1,1}'), ('bo', '{1}', '{0,0,1}', '{1,1,0}'),
                          ('cy', '{NULL}', NULL, '{1,1,1}'), ('di', '{0}', '{0,1,0.25}', '{0,1,1}');
CREATE VIEW people AS SELECT "Name" AS id, features, likes AS utility, loss FROM claims;

SELECT * FROM ef_assign('claims', id => 'name', utility => 'likes');
SELECT * FROM ef_assign('people', deterministic => true);
SELECT * FROM ef_assign('people', tolerance => 0.25, deterministic => true);
SELECT * FROM ef_assign('SELECT * FROM people WHERE false');
SELECT fit_ef_neighbors(features, utility, loss, '{"outcomes": ["a", "b", "c"], "feature_names": ["x"]}')::jsonb - 'training'
FROM people;
SELECT fit_ef_neighbors(features, utility, loss) IS NULL FROM people WHERE id = 'cy';
SELECT fit_ef_neighbors(features, utility, loss) IS NULL FROM people WHERE false;

-- A window reads the state again after the final function.
SELECT ef_describe(fit_ef_neighbors(features, utility, loss) OVER (ORDER BY id)) ->> 'rows_used' FROM people;

-- The limit counts distinct people.
SET envyfree.max_assign_people = 2;
SELECT count(*), sum(loss)
FROM ef_assign('SELECT id || i AS id, utility, loss FROM people, generate_series(1, 1000) i');
SET envyfree.max_assign_people = 1;
SELECT * FROM ef_assign('people');
SELECT fit_ef_neighbors(features, utility, loss) FROM people;
RESET envyfree.max_assign_people;

SELECT * FROM ef_assign('people', -1);
SELECT * FROM ef_assign('people', deterministic => NULL);
SELECT * FROM ef_assign('people', loss => 'cost');
SELECT * FROM ef_assign('SELECT 1 AS id, utility, loss FROM people');
SELECT * FROM ef_assign('SELECT id, utility, loss[:2] FROM people');
SELECT * FROM ef_assign($$SELECT id, utility, loss || 'NaN'::real AS loss FROM people$$);
SELECT * FROM ef_assign('SELECT id, utility[:length(id)], loss[:length(id)] FROM people');
SELECT fit_ef_neighbors(array_fill(0, ARRAY[length(id)]), utility, loss) FROM people;
SELECT fit_ef_neighbors(array_fill(0, '{2001}'), utility, loss) FROM people;
SELECT fit_ef_neighbors(features, utility, loss, '{"tolerence": 1}') FROM people;
SELECT fit_ef_neighbors(features, utility, loss, '{"tolerance": -1}') FROM people;
SELECT fit_ef_neighbors(features, utility, loss, '{"outcomes": ["a"]}') FROM people;
SELECT fit_ef_neighbors(features, utility, loss, jsonb_build_object('tolerance', length(id))) FROM people;

DROP VIEW people;
DROP TABLE claims;
