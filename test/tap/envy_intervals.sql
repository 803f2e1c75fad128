-- The intervals cover a population's values at least as often as they claim, and solve their equation.
BEGIN;
SELECT plan(6);
SELECT setseed(0.2);

-- Kinds of people, equally likely. Two draws may be of one kind, so the truth is over all ordered pairs of kinds.
CREATE TABLE kinds AS
SELECT kind, kind % 2 AS team, ARRAY[random(), random(), random() + kind % 2] AS utility,
       1 + floor(random() * (3 - kind % 2))::int AS allocation
FROM generate_series(0, 39) kind;

CREATE VIEW kind_pairs AS
SELECT a.team AS envier, b.team AS envied, a.utility[b.allocation] - a.utility[a.allocation] AS envy
FROM kinds a, kinds b;

CREATE TABLE samples AS
SELECT trial, kinds.*
FROM (SELECT trial, floor(random() * 40) AS kind
      FROM generate_series(1, 600) trial, generate_series(1, (ARRAY[6, 40, 300])[1 + trial % 3])) draws
JOIN kinds USING (kind);
CREATE INDEX ON samples (trial);
ANALYZE samples;

SELECT cmp_ok(min(coverage), '>=', confidence, 'envy_summary covers at ' || confidence)
FROM (SELECT confidence, avg((truth BETWEEN (s).ci_low AND (s).ci_high)::int) AS coverage
      FROM (SELECT confidence, trial, envy_summary(utility, allocation, 0.1, confidence) AS s
            FROM samples, unnest('{0.5,0.95}'::numeric[]) confidence GROUP BY confidence, trial) audits,
           (SELECT avg((envy > 0.1)::int) AS truth FROM kind_pairs) population
      GROUP BY confidence, trial % 3) by_size
GROUP BY confidence;

CREATE TABLE coverage AS
SELECT avg((rate BETWEEN ci_low AND ci_high)::int) AS rate, avg((net BETWEEN net_ci_low AND net_ci_high)::int) AS net
FROM generate_series(1, 600) trial,
     group_envy('SELECT * FROM samples WHERE trial = ' || trial, '{team}', confidence => 0.8) audit
JOIN (SELECT envier, envied, avg((envy > 0)::int) AS rate, avg(envy) AS net FROM kind_pairs GROUP BY 1, 2) truth
    ON (truth.envier, truth.envied) = ((audit.envier ->> 'team')::int, (audit.envied ->> 'team')::int)
WHERE pairs > 0
GROUP BY trial % 3, truth.envier, truth.envied;

SELECT cmp_ok(min(rate), '>=', 0.8, 'group_envy covers each rate') FROM coverage;
SELECT cmp_ok(min(net), '>=', 0.8, 'group_envy covers each net envy') FROM coverage;

CREATE FUNCTION binomial_tail(trials bigint, rate float8, first bigint, last bigint) RETURNS float8
    RETURN (SELECT sum(factorial(trials) / factorial(k) / factorial(trials - k) * rate ^ k * (1 - rate) ^ (trials - k))
            FROM generate_series(first, last) k);

-- 20 people make 10 independent pairs.
SELECT results_eq(
    $$SELECT round(envy_rate::numeric, 6), round(binomial_tail(10, ci_high, 0, 0)::numeric, 6)
      FROM (SELECT (envy_summary('{0,1}', 1)).* FROM generate_series(1, 20)) audit$$,
    'VALUES (0.0, 0.025)', 'with no envy, the upper end leaves 2.5% of half as many trials');

-- The widest interval is at a rate near a half.
SELECT cmp_ok(greatest(ci_high - envy_rate, envy_rate - ci_low), '<=', 0.05::float8, 'envy_sample_size is enough')
FROM (SELECT (envy_summary(ARRAY[i % 2, 1 - i % 2], 1 + i % 2)).* FROM generate_series(1, envy_sample_size(0.05)) i) audit;

SELECT * FROM finish();
ROLLBACK;
