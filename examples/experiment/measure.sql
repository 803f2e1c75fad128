-- Trains on three quarters of each population, and audits every way of allocating on both parts.
SET jit = off;
SET client_min_messages = warning;
SELECT setseed(0.2019) \gset

\echo Generating :runs populations
CREATE TEMP TABLE people AS
SELECT run, person.*, pg_temp.shares(pg_temp.uniform(10)) AS random_lottery
FROM generate_series(1, :runs) run,
     -- Mentioning the run makes the function run again for each.
     pg_temp.planted((SELECT max(n) FROM unnest(:'sizes'::integer[]) n) + 0 * run) person;

CREATE TEMP TABLE ways (position, way, options) AS VALUES
    (1, 'convex', '{"method": "convex", "constant": false}'::jsonb),
    (2, 'convex, preset weights', '{"method": "convex", "optimize_weights": false}'),
    (3, 'direct', '{}'),
    (4, 'direct, no program', '{"optimize_weights": false}'),
    (5, 'random', NULL),
    (6, 'best constant', NULL);

CREATE FUNCTION pg_temp.timed_fit(run integer, n integer, options jsonb, OUT model ef_mixture, OUT seconds float8)
STRICT LANGUAGE plpgsql AS $$
DECLARE
    start timestamptz := clock_timestamp();
BEGIN
    -- The experiment holds out its own quarter.
    SELECT fit_ef_mixture(features, utility, loss, options || '{"holdout": 0, "components": 5}') INTO model
    FROM people WHERE people.run = timed_fit.run AND id <= 0.75 * n;
    seconds := extract(epoch FROM clock_timestamp() - start);
END $$;

\echo Training
CREATE TEMP TABLE fits AS
SELECT run, n, way, fit.*
-- Taking turns keeps a busy spell of the machine from slowing just one way.
FROM (SELECT * FROM generate_series(1, :runs) run, unnest(:'sizes'::integer[]) n, ways ORDER BY run, n) turns,
     pg_temp.timed_fit(run, n, options) fit;

-- With features that say nothing, training gives the best constant.
UPDATE fits SET model = (SELECT fit_ef_mixture(array_fill(0, '{10}'), utility, loss, '{"holdout": 0}')
                         FROM people WHERE run = fits.run AND id <= 0.75 * n)
WHERE way = 'best constant';

CREATE TEMP TABLE allocations AS
SELECT run, n, way, CASE WHEN id <= 0.75 * n THEN 'training people' ELSE 'new people' END AS part, utility, allocation,
       (SELECT sum(p * l) FROM unnest(allocation, loss) v (p, l)) AS loss
FROM fits JOIN people USING (run), coalesce(ef_probabilities(model, features), random_lottery) allocation
WHERE id <= n;

CREATE TEMP TABLE means AS
SELECT n, way, part, avg(loss) AS loss, avg(envy) AS envy
FROM (SELECT n, way, part, avg(loss) AS loss, (envy_summary(utility, allocation)).mean_envy AS envy
      FROM allocations GROUP BY run, n, way, part) runs
GROUP BY n, way, part;

CREATE TEMP TABLE times AS
SELECT n, way, percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS seconds
FROM fits WHERE seconds > 0 GROUP BY n, way;

CREATE TEMP TABLE distribution AS
SELECT way, part, envy, 1 - avg(rate) AS share
FROM (SELECT way, part, envy, (envy_summary(utility, allocation, envy)).envy_rate AS rate
      FROM allocations, generate_series(0, 0.2, 0.01) envy WHERE n = 100 GROUP BY run, way, part, envy) runs
GROUP BY way, part, envy;
