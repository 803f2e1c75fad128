-- A huge utility hides no envy, and rounding makes none. The reference is exact, in numeric.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;
SELECT setseed(0.4);

SELECT is((envious_pairs, max_envy, envy_free)::text, '(250000,4,f)', 'beside ' || utility::text)
FROM unnest(ARRAY['{-1e10,1,5}', '{1e10,1,5}', '{-1e250,1,5}', '{1e250,1,5}', '{0,10000000001,10000000005}']) utility,
     LATERAL (SELECT (envy_summary(utility::float8[], 2 + i % 2)).* FROM generate_series(1, 1000) i
              GROUP BY utility) summary;

-- Ratings and lotteries in tenths, so that ties abound. Nobody gets the fourth outcome but by `chance`.
CREATE FUNCTION check_slack(huge numeric, place integer, chance numeric) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    envious bigint;
    worst numeric;
BEGIN
    CREATE TABLE people AS
    SELECT id, id % 2 AS team, u[:place - 1] || huge || u[place:] AS utility,
           p[:place - 1] || chance || p[place:] AS allocation
    FROM (SELECT id, ARRAY(SELECT floor(random() * 5)::numeric / 10 FROM generate_series(1, 3) WHERE id > 0) AS u,
                 ARRAY[a, b, 1 - chance - a - b] AS p
          FROM (SELECT id, floor(random() * 4)::numeric / 10 AS a, floor(random() * 4)::numeric / 10 AS b
                FROM generate_series(1, 40) id) shares) parts;
    SELECT count(*) FILTER (WHERE envy > 0.02), max(envy) INTO envious, worst
    FROM (SELECT (SELECT sum(u * (theirs - own)) FROM unnest(a.utility, a.allocation, b.allocation) t (u, own, theirs))
          FROM people a, people b) pairs (envy);

    RETURN NEXT is(
        ARRAY[(SELECT (envy_summary(utility, allocation, 0.02)).envious_pairs FROM people),
              (SELECT count(*) FROM envy_pairs('people', 0.02)),
              (SELECT sum(envies) FROM envy_individuals('people', 0.02)),
              (SELECT sum(envious_pairs) FROM group_envy('people', '{team}', 0.02))],
        array_fill(envious::numeric, '{4}'), format('pairs, with %s in place %s at a chance of %s', huge::float8, place, chance));
    RETURN NEXT is(
        ARRAY[(SELECT (envy_summary(utility, allocation)).max_envy FROM people),
              (SELECT max(bin_high) FROM envy_distribution('people'))]::numeric(9, 5)[],
        array_fill(worst, '{2}'), 'and the worst envy');
    DROP TABLE people;
END $$;

SELECT check_slack(huge, place, 0) FROM unnest('{0.5,-1e10,1e10,-1e30,1e200}'::numeric[]) huge, unnest('{1,4}'::int[]) place;
SELECT check_slack(-1e10, place, 0.01) FROM unnest('{1,4}'::int[]) place;
SELECT throws_like($$SELECT envy_summary('{1,5,-1e30}', '{0.98,0,0.02}'::float8[])$$, 'utility of size 1e+30 is too large beside%',
                   'a chance of one that swamps the rest is refused');
SELECT is((envy_summary(utility, allocation)).envious_pairs, 1::numeric, 'but not the certainty of it, nor tiny utilities')
FROM (VALUES ('{1,5,-1e30}'::float8[], '{0,0,1}'::float8[]), ('{1,1e-30,5e-30}', '{0.5,0.5,0}')) v (utility, allocation);

-- The cheapest outcomes would leave each envious of the other.
CREATE VIEW rivals AS SELECT * FROM (VALUES (1, '{-1e12,1,5}'::float8[], '{9,0,1}'::float8[]),
                                            (2, '{-1e12,5,1}', '{9,1,0}')) v (id, utility, loss);
SELECT is(max(a.utility[2] * (theirs.allocation[2] - own.allocation[2])
              + a.utility[3] * (theirs.allocation[3] - own.allocation[3])) < 1e-6, true,
          'ef_assign leaves no envy behind a huge utility either')
FROM unnest('{f,t}'::boolean[]) deterministic, rivals a, ef_assign('rivals', deterministic => deterministic) own,
     ef_assign('rivals', deterministic => deterministic) theirs
WHERE own.id = a.id::text GROUP BY deterministic;

SELECT * FROM finish();
ROLLBACK;
