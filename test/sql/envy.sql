\set SHOW_CONTEXT never
\pset null (null)
CREATE TABLE ads (id integer, "Team" text, utility numeric[], allocation smallint);
INSERT INTO ads VALUES (1, 'a', '{0.4,0.3}', 2), (2, 'a', '{0.1,0.9}', 1), (10, 'b', '{0.1,0.9}', 1),
    (4, NULL, '{0.5,0.5}', 2), (5, 'b', NULL, 1);

SELECT (envy_summary(utility, allocation)).* FROM ads WHERE false;
SELECT (s).people, (s).skipped, (s).envious_pairs, (s).max_envy FROM (SELECT envy_summary(utility, allocation) s FROM ads) t;
-- 0.4 - 0.3 does not exceed 0.1, and ties go by id.
SELECT * FROM envy_pairs('ads', tolerance => 0.1);
SELECT id, envies, envied_by, most_envied FROM envy_individuals('SELECT * FROM ads; -- all of them');
SELECT envier, envied, people, pairs, envious_pairs FROM group_envy('public.ads', '{team}');
SELECT * FROM envy_distribution('VALUES(ARRAY[1,3],1),(ARRAY[1,3],2)', 4, 'column1', 'column2');
SELECT * FROM envy_distribution('VALUES(ARRAY[1,3],1),(ARRAY[2,3],1)', 4, 'column1', 'column2');
SELECT envy_sample_size(0.01), envy_sample_size(0.01, confidence => 0.99);

-- Lower bounds, rounded probabilities, other number types and unused NULL bitmaps change nothing.
SELECT (envy_summary(u, p)).max_envy::numeric(9, 8)
FROM (VALUES ('[0:2]={1,2,6}'::int[], '{0.33,0.33,0.33}'::real[]), (array_replace('{3,NULL,0}', NULL, 0), '{0,0,1}')) t(u, p);
SELECT count(*) FROM envy_pairs('SELECT id, utility, allocation::numeric(3, 1) FROM ads WHERE id <> 5');

-- Bad vectors and settings.
SELECT envy_summary('{1,NaN}', 1);
SELECT envy_summary('{1,-Infinity}', 1);
SELECT envy_summary('{1,NULL}', 1);
SELECT envy_summary('{}', 1);
SELECT envy_summary('{{1,2},{3,4}}', 1);
SELECT envy_summary('{1e300,-1e300}', 1);
SELECT envy_summary(array_fill(1, '{1001}'), 1);
SELECT envy_summary(array_fill(1, ARRAY[n]), 1) FROM generate_series(2, 3) n;
SELECT envy_summary('{1,2}', 0);
SELECT envy_summary('{1,2}', ARRAY[1]);
SELECT envy_summary('{1,2}', ARRAY[1.1, -0.1]);
SELECT envy_summary('{1,2}', ARRAY[0.5, 0.47]);
SELECT envy_summary('{1,2}', 1, -1);
SELECT envy_summary('{1,2}', 1, 0, 95);
SELECT envy_summary('{1,2}', 1, n) FROM generate_series(1, 2) n;
SELECT envy_sample_size(0);
SELECT * FROM envy_pairs('ads', top => 0);
SELECT * FROM envy_distribution('ads', bins => 0);
SELECT * FROM group_envy('ads', '{}');
SELECT * FROM group_envy('ads', '{team,TEAM}');

-- Bad rows are named.
SELECT * FROM envy_pairs('SELECT id, array_fill(1, ARRAY[2 + id / 10]) AS utility, allocation FROM ads');
SELECT * FROM envy_pairs('SELECT id, utility, 1.5 AS allocation FROM ads');
SELECT * FROM envy_pairs('ads', id => 'team');
SELECT * FROM envy_individuals('SELECT * FROM ads WHERE id <> 4', id => 'team');

-- Bad sources.
SELECT * FROM envy_pairs(NULL);
SELECT * FROM envy_pairs('');
SELECT * FROM envy_pairs('no_such_table');
SELECT * FROM envy_pairs('SELECT * FORM ads');
SELECT * FROM envy_pairs('TABLE ads; DROP TABLE ads');
SELECT * FROM envy_pairs('DELETE FROM ads RETURNING *');
SELECT * FROM envy_pairs('WITH gone AS (DELETE FROM ads RETURNING *) TABLE gone');
SELECT * FROM envy_pairs('SELECT * INTO copied FROM ads');
CREATE FUNCTION wipe() RETURNS boolean LANGUAGE sql AS 'DELETE FROM ads RETURNING true';
SELECT * FROM envy_pairs('SELECT * FROM ads WHERE wipe()');
SELECT * FROM envy_pairs('ads', utility => 'utility FROM ads --');
SELECT * FROM envy_pairs('ads', utility => 'team');
SELECT * FROM envy_pairs('ads', allocation => 'team');
SELECT * FROM envy_pairs('SELECT id AS "ID", id AS "Id", utility, allocation FROM ads');
SHOW transaction_read_only;

-- Limits.
CREATE VIEW crowd AS SELECT id, ARRAY[0, 1] AS utility, ARRAY[id / 2e4, 1 - id / 2e4] AS allocation
    FROM generate_series(1, 20000) id;
SELECT * FROM envy_pairs('crowd');
SELECT * FROM group_envy('crowd', '{id}');
SET envyfree.max_comparisons = 1e4;
SELECT (envy_summary(utility, allocation)).exact FROM crowd;
SELECT * FROM envy_individuals('crowd');
RESET envyfree.max_comparisons;
SET envyfree.max_memory = '1MB';
SELECT (envy_summary(utility, allocation)).exact FROM crowd;
SELECT * FROM envy_individuals('crowd');
RESET envyfree.max_memory;

-- outcome_vector.
CREATE TABLE long (person integer, genre varchar, rating integer);
INSERT INTO long VALUES (1, 'jazz', 5), (1, 'Folk', 2), (2, 'folk', 4), (2, 'jazz', NULL), (3, NULL, 1);
SELECT person, outcome_vector(genre, rating, '{folk,jazz}', 3) FROM long GROUP BY person ORDER BY person;
SELECT outcome_vector(genre, rating, '{folk,jazz}') FROM long WHERE false;
SELECT outcome_vector(genre, rating, '{folk,jazz}') FROM long WHERE person = 2;
SELECT outcome_vector(genre, rating, '{folk,jazz}') FROM long;
SELECT outcome_vector(genre, rating, '{folk,jaz}') FROM long;
SELECT outcome_vector('Folk', 1, '{folk,FOLK}');
SELECT outcome_vector('folk', 1, '{folk,folk}', 0);
SELECT outcome_vector('folk', 'NaN', '{folk}');
SELECT outcome_vector(genre, rating, ARRAY[genre]) FROM long;

DROP FUNCTION wipe;
DROP VIEW crowd;
DROP TABLE ads, long;
