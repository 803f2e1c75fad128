-- discrimination_risk and discrimination_stats against plain SQL.
BEGIN;
SET client_min_messages = warning;
SELECT no_plan();
SELECT setseed(0.1);

CREATE TABLE pairs AS
SELECT id, id % 7 AS part, nullif(floor(random() * 4)::int - 1, 2) AS a, nullif(floor(random() * 4)::int - 1, 2) AS b
FROM generate_series(1, 3000) id;

SELECT results_eq(
    format('SELECT discrimination_risk(a::%s, b::%s) FROM pairs GROUP BY part ORDER BY part', first, second),
    'SELECT count(*) FILTER (WHERE a <> b) / count(a + b)::float8 FROM pairs GROUP BY part ORDER BY part',
    format('%s against %s', first, second))
FROM unnest('{smallint,integer,bigint,real,float8,numeric,"numeric(9,3)"}'::text[]) first,
     unnest('{smallint,integer,bigint,real,float8,numeric}'::text[]) second;

SELECT is(discrimination_risk(a > 0, b > 0), avg(((a > 0) <> (b > 0))::int::float8), 'booleans') FROM pairs;
SELECT is(discrimination_risk(a::text, b::varchar), avg((a <> b)::int::float8), 'text and varchar') FROM pairs;
SELECT is(discrimination_risk('yes'::char(5), 'yes'::char(3)), 0::float8, 'padding is no difference');
SELECT is(discrimination_risk(9007199254740993, 9007199254740992), 1::float8, 'bigints stay exact');
SELECT is(discrimination_risk(9007199254740993.0, 9007199254740992.0), 1::float8, 'so do numerics');
SELECT is(discrimination_risk(0::float8, '-0'::float8), 0::float8, 'zero has no sign');
SELECT is(discrimination_risk(a, b), NULL, 'no rows have no risk') FROM pairs WHERE false;
SELECT is(discrimination_stats(a, b), (0, 0, 0, NULL, NULL, NULL, NULL)::discrimination_stats, 'and no stats')
FROM pairs WHERE false;

SELECT results_eq(
    'SELECT people, skipped, changed FROM (SELECT (discrimination_stats(a, b)).* FROM pairs) s',
    'SELECT count(a + b), count(*) - count(a + b), count(*) FILTER (WHERE a <> b) FROM pairs',
    'counts');

-- The intervals are those of R's binom.test(3, 20).
SELECT results_eq(
    $$SELECT round(ci_low::numeric, 6), round(ci_high::numeric, 6), round(hoeffding_bound::numeric, 9)
      FROM (SELECT (discrimination_stats(i <= 3, false)).* FROM generate_series(1, 20) i) s$$,
    'SELECT 0.032071, 0.378927, round(0.15 + sqrt(ln(20.0) / 40), 9)',
    'the Clopper-Pearson interval and the Hoeffding bound');
SELECT ok(abs((discrimination_stats(1, 1, 0.9)).ci_high - (1 - 0.05 ^ 0.1)) < 1e-12, 'another confidence')
FROM generate_series(1, 10);

SELECT results_eq(
    format('SELECT discrimination_risk(a::%1$s, b::%1$s) OVER w, (discrimination_stats(a, b, 0.9) OVER w).skipped
            FROM pairs WHERE id <= 300 WINDOW w AS (ORDER BY id %2$s)', type, frame),
    format('SELECT avg((a <> b)::int::float8) OVER w, count(*) FILTER (WHERE a + b IS NULL) OVER w
            FROM pairs WHERE id <= 300 WINDOW w AS (ORDER BY id %s)', frame),
    format('%s over %s', type, frame))
FROM unnest('{integer,numeric,text}'::text[]) type,
     unnest('{ROWS 2 PRECEDING,ROWS BETWEEN 40 PRECEDING AND 3 FOLLOWING,ROWS UNBOUNDED PRECEDING}'::text[]) frame;

-- A stable function is taken for a pure one, so its calls show how often a row is read.
CREATE SEQUENCE reads;
CREATE FUNCTION counted(value int) RETURNS int STABLE LANGUAGE plpgsql
    AS $$BEGIN PERFORM nextval('reads'); RETURN value; END$$;
SELECT count(risk) > 0 AS ran
FROM (SELECT discrimination_risk(counted(a), b) OVER (ORDER BY id ROWS 500 PRECEDING) AS risk FROM pairs) s \gset
SELECT cmp_ok(currval('reads'), '<=', 6000::bigint, 'a moving frame reads each row at most twice');

SELECT * FROM finish();
ROLLBACK;
