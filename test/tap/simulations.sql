-- Verdicts and intervals keep their promises on random tables. Each bound allows for the few rounds.
BEGIN;
SET client_min_messages = warning;
SET jit = off;
\ir ../simulations/verdicts.sql
\ir ../simulations/coverage.sql
\ir ../simulations/review.sql
SELECT * FROM no_plan();
SELECT setseed(0.13);

SELECT cmp_ok(share_with(status, sizes, rates, 300), '>=', share - 0.04::float8, story)
FROM (VALUES ('two equal groups pass', 'pass', '{500,500}'::int[], '{0.5,0.5}'::float8[], 0.8),
             ('six equal groups pass', 'pass', array_fill(500, '{6}'), array_fill(0.5, '{6}'), 0.3),
             ('a ratio of 0.7 fails', 'fail', '{500,500}', '{0.5,0.35}', 0.38)) v (story, status, sizes, rates, share);
SELECT ok(avg(share) < 0.025 AND max(share) <= 0.1, format('few tables at the limit %s', status))
FROM unnest('{pass,fail}'::text[]) status, at_the_limit, share_with(status, sizes, rates, 40) share GROUP BY status;

SELECT cmp_ok(false_alarms('{50,50}', '{0.5,0.4}', 30), '<=', 0.1::float8, 'a year at the limit seldom raises an alarm');
SELECT cmp_ok(median_nights('fail', people, 1, ratio, 2 * nights, 15), '<=', 1.2 * nights::float8,
              format('%s + %s people a night show a ratio of %s', people, people, ratio))
FROM (VALUES (50, 0.7, 45), (50, 0.6, 18), (500, 0.7, 12), (500, 0.6, 3)) v (people, ratio, nights);
SELECT cmp_ok(median_nights('pass', 50, 0.5, 1, 30, 15), '<=', 14::float8, 'a fix ends the failure');

CALL cover_groups(200);
CALL cover_equal_groups(200);
CALL cover_auc(200);
CALL cover_envy(60);
CALL cover_means(150);
CALL cover_adjusted(150);
CALL cover_calibration(150);
CALL cover_membership(150);
SELECT ok(avg(coverage) >= 0.94 AND bool_and(coverage >= 0.95 - 3.5 * sqrt(0.95 * 0.05 / rounds)), 'coverage: ' || kind)
FROM coverages GROUP BY kind ORDER BY kind;

-- Envy rates count only disjoint pairs, so they are wider than those of a U-statistic could be.
SELECT cmp_ok(max(width), '<', CASE WHEN kind ~ 'envy rate' THEN 3.5 WHEN kind = 'net envy' THEN 2 ELSE 1.5 END::float8, 'width: ' || kind)
FROM coverages WHERE setting ~ '^(200|400|100 \+)' GROUP BY kind ORDER BY kind;

SELECT * FROM finish();
ROLLBACK;
