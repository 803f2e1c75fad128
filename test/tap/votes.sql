-- weighted_vote, tandem_risk and perturb against plain SQL, and the ensemble functions for every type.
BEGIN;
SET client_min_messages = warning;
SET jit = off;
SELECT no_plan();
SELECT setseed(0.3);

CREATE TYPE colour AS ENUM ('red', 'green', 'blue');
CREATE DOMAIN label AS smallint;
CREATE TABLE votes AS
SELECT id, floor(random() * 3)::int AS label, array_agg(a ORDER BY member) AS predictions,
       array_agg(CASE WHEN random() < 0.3 THEN floor(random() * 3)::int ELSE a END ORDER BY member) AS perturbed,
       array_agg(floor(random() * 3) + (member = 1)::int ORDER BY member) AS weights
FROM (SELECT id, member, floor(random() * 3)::int AS a
      FROM generate_series(1, 700) id, generate_series(1, 6) member) s
GROUP BY id;

SELECT results_eq(
    'SELECT weighted_vote(predictions, weights), weighted_vote(predictions) FROM votes ORDER BY id',
    'SELECT (SELECT a FROM unnest(predictions, weights) v (a, w) GROUP BY a ORDER BY sum(w) DESC, a LIMIT 1),
            (SELECT mode() WITHIN GROUP (ORDER BY a) FROM unnest(predictions) a)
     FROM votes ORDER BY id',
    'votes, with weights that change from row to row');
SELECT is(weighted_vote(ARRAY(SELECT (x % 40 - 20) * gap FROM generate_series(7, 49) x)), -13 * gap, 'many classes, ' || gap)
FROM unnest(ARRAY[1, 1000]) gap;
SELECT is(weighted_vote(ARRAY[2, 2, 1], ARRAY[0.1, 0.2, 0.3]), 1, 'rounding does not break a tie');
SELECT is(weighted_vote(ARRAY[2, 1], ARRAY[1 + 1e-9, 1]), 2, 'a small lead wins');
SELECT is(weighted_vote(ARRAY[2, 2, 1], ARRAY[1e308, 1e308, 1.5e308]), 2, 'huge weights');
SELECT is(weighted_vote(ARRAY[2, 1], ARRAY[1e-320, 0]), 2, 'tiny weights');
SELECT is(weighted_vote(ARRAY[true, false]), false, 'false is the smaller');
SELECT is(weighted_vote(ARRAY['é', 'a', 'Z', 'Za']), 'a', 'text ties go by bytes in lower case');
SELECT is(weighted_vote(ARRAY['approved in full', 'approved', 'déclinée']), 'approved', 'so do those of long text');
SELECT is(weighted_vote(ARRAY[9223372036854775807, -9223372036854775808, 0]::bigint[]), (-9223372036854775808)::bigint,
          'the ends of bigint');
SELECT is(weighted_vote(ARRAY[1.0, 2, 1.00, 2, 1]), 1.0, 'a numeric''s scale does not matter');
SELECT is(weighted_vote('[-1:1]={3,4,4}'::label[]), 4::label, 'domains and lower bounds');
SELECT is(weighted_vote(ARRAY['b']::varchar[]), 'b'::varchar, 'varchar');
SELECT is(weighted_vote(ARRAY[1], NULL), NULL, 'NULL weights give NULL');

SELECT is(
    (SELECT tandem_risk(predictions, perturbed) FROM votes),
    ARRAY(SELECT ARRAY(SELECT (SELECT avg((predictions[i] <> perturbed[i] AND predictions[j] <> perturbed[j])::int::float8)
                               FROM votes) FROM generate_series(1, 6) j) FROM generate_series(1, 6) i),
    'the tandem matrix');
SELECT is(tandem_risk(predictions, perturbed), NULL, 'no rows have no matrix') FROM votes WHERE false;
SELECT is(ensemble_risk(predictions, perturbed)::text, '(0,0,,,,,,,,,,,,,,,)', 'and no figures') FROM votes WHERE false;
SELECT results_eq(
    'SELECT (tandem_risk(predictions, perturbed) OVER (ORDER BY id))[2][2],
            (ensemble_risk(predictions, perturbed) OVER (ORDER BY id)).risk FROM votes',
    'SELECT discrimination_risk(predictions[2], perturbed[2]) OVER (ORDER BY id),
            discrimination_risk(weighted_vote(predictions), weighted_vote(perturbed)) OVER (ORDER BY id) FROM votes',
    'a running window can reuse the states');
SELECT results_eq(
    'SELECT (s).people, (s).skipped
     FROM (SELECT ensemble_risk(CASE WHEN id > 10 THEN predictions END, perturbed) s FROM votes) t',
    'VALUES (690::bigint, 10::bigint)', 'NULL arrays are skipped and counted');

-- The counter-example to the first published bounds.
SELECT results_eq(
    'SELECT risk, round(classic_first_order * 9), round(classic_second_order * 9), classic_c_tandem, classic_bounds_hold,
            first_order_bound, second_order_bound, c_tandem_bound
     FROM (SELECT (ensemble_risk(ARRAY[1, 1, 0], ARRAY[0, 1, 0])).*) s',
    'VALUES (1::float8, 6::float8, 4::float8, 0::float8, false, 1::float8, 1::float8, NULL::float8)',
    'one member of three tips the vote');

-- Each spelling keeps the order of 0, 1 and 2.
CREATE FUNCTION spelled(spelling text) RETURNS text LANGUAGE sql RETURN format(
    'SELECT ARRAY(SELECT %1$s FROM unnest(predictions) x) AS predictions,
            ARRAY(SELECT %1$s FROM unnest(perturbed) x) AS perturbed, (SELECT %1$s FROM (SELECT label) l (x)) AS label
     FROM votes', spelling);
SELECT results_eq(format(query, spelled(spelling)), format(query, spelled(integers)), left(query, 24) || ' of ' || spelling)
FROM (VALUES ('x::smallint', 'x'), ('x * 5000000000 - 7', 'x'), ('x::real', 'x'), ('x - 1::float8', 'x'), ('x * 1.00', 'x'),
             ('x * 123456789012345.0', 'x'), ('x::varchar', 'x'), ('repeat(''long'', x * 2 + 1)', 'x'),
             ('x > 0', 'sign(x)'), ('(x + 9)::text', 'x')) v (spelling, integers),
     unnest(ARRAY['SELECT ensemble_risk(predictions, perturbed, ARRAY[3, 1, 1, 2, 0, 1], 0.9) FROM (%s) s',
                  'SELECT tandem_risk(predictions, perturbed) FROM (%s) s',
                  'SELECT * FROM prune_ensemble(%L)']) query;
SELECT results_eq(
    format('SELECT * FROM prune_ensemble(%L)', spelled('(ARRAY[''blue'', ''green'', ''red''])[x + 1]::colour')),
    $$SELECT * FROM prune_ensemble('SELECT * FROM votes ORDER BY random()')$$,
    'pruning takes enums, and rows in any order');
SELECT results_ne($$SELECT * FROM prune_ensemble('votes')$$, $$SELECT * FROM prune_ensemble('votes', seed => 1)$$,
                  'the seed moves the split');
SELECT is_empty($$SELECT * FROM prune_ensemble('SELECT * FROM votes WHERE false')$$, 'no rows have no front');
SELECT is(count(*), 20::bigint, 'a lone row is searched, not held out')
FROM generate_series(1, 20) seed,
     prune_ensemble('SELECT ARRAY[0, 1] predictions, ARRAY[1, 1] perturbed, 1 AS label', seed => seed, holdout => 0.9)
WHERE weights = '{0,1}' AND error = 0 AND holdout_error IS NULL;

CREATE TABLE draws AS
SELECT id, id % 4 AS own, perturb(id % 4, ARRAY[0, 1, 2, 3], id) AS always,
       perturb(id % 4, ARRAY[0, 1, 2, 3], id, 0.25) AS sometimes,
       perturb(id % 4, ARRAY[0, 1, 2, 3], id, salt => 'race') AS salted
FROM generate_series(1, 24000) id;
SELECT is(count(*), 12::bigint, 'each other value is equally likely')
FROM (SELECT FROM draws WHERE own <> always GROUP BY own, always HAVING count(*) BETWEEN 1850 AND 2150) s;
SELECT ok(bool_and(own <> always), 'and the own value never comes') FROM draws;
SELECT ok(avg((own <> sometimes)::int) BETWEEN 0.24 AND 0.26, 'probability') FROM draws;
SELECT ok(avg((always = salted)::int) BETWEEN 0.32 AND 0.35, 'a salt gives independent draws') FROM draws;
SELECT ok(bool_and(always = perturb(own, ARRAY[3, 1, NULL, 1, 0, 2], id::text)),
          'a key draws as its text does, whatever the domain''s order, repeats and NULLs') FROM draws;
SELECT ok(bool_and(perturb(id, ARRAY[id, -id], id) = -id), 'the domain may change from row to row') FROM draws;
SELECT ok(bool_and(perturb(id % 1000, ARRAY(SELECT generate_series(0, 999)), id) <> id % 1000), 'a large domain')
FROM draws;
SELECT is(count(DISTINCT perturb('x', ARRAY['F', 'M'], id)), 2::bigint, 'an outside value can become any') FROM draws;
SELECT is(perturb('red', ARRAY['red', 'blue']::colour[], 1), 'blue', 'enums');
SELECT is(perturb(1.00, ARRAY[1, 2], 1), 2.0, 'numbers of different types');
SELECT is(perturb(true, ARRAY[true, false], 1, probability => 0), true, 'probability 0 changes nothing');
SELECT is(perturb(NULL, ARRAY[1, 2], 1), NULL, 'NULL stays NULL');

-- Large arrays in a table are compressed or kept apart, and PL/pgSQL changes its own in place.
CREATE TABLE stored AS
SELECT part, array_agg(md5(i::text) || part ORDER BY i) AS domain, array_agg((i = part)::int::float8 ORDER BY i) AS weights
FROM generate_series(1, 3) part, generate_series(1, 1000) i GROUP BY part;
SELECT ok(bool_and(perturb('x', domain, key) = ANY (domain)
                   AND weighted_vote(ARRAY(SELECT generate_series(1, 1000)), weights) = part), 'stored arrays')
FROM stored, generate_series(1, 20) key;
CREATE FUNCTION shifting_votes() RETURNS SETOF int LANGUAGE plpgsql AS $$
DECLARE
    weights float8[] := '{1,1,1}';
BEGIN
    FOR member IN 1..3 LOOP
        weights[member] := 10 * member;
        RETURN NEXT weighted_vote(ARRAY[1, 2, 3], weights);
    END LOOP;
END$$;
SELECT is(ARRAY(SELECT shifting_votes()), '{1,2,3}', 'weights that change in a loop');

CREATE FUNCTION pruned(votes text, labels text) RETURNS text LANGUAGE sql RETURN format(
    'SELECT min(error) FROM prune_ensemble(%L, holdout => 0)',
    format('SELECT %1$s AS predictions, %1$s AS perturbed, unnest(%2$s) AS label', votes, labels));
SELECT throws_like(pruned(votes, labels), message, format('labels %s do not go with votes %s', labels, votes))
FROM (VALUES ('ARRAY[0, 1]', 'ARRAY[-1, 1]', '%does not have the classes%'),
             ('ARRAY[false, true]', 'ARRAY[1, 2]', '%does not have the classes%'),
             ($$ARRAY['a', 'b', 'c']$$, $$ARRAY['x', 'y']$$, '%does not have the classes%')) v (votes, labels, message);
SELECT results_eq(pruned('ARRAY[true]', $$ARRAY['Yes', ' y', '1.0', 'no', '?']$$), 'VALUES (0.25::float8)', 'labels in text');
SELECT results_eq(pruned('ARRAY[0, 1]', 'ARRAY[0, 0, 1, 2]'), 'VALUES (0.5::float8)', 'a rare class may never be predicted');

SELECT * FROM finish();
ROLLBACK;
