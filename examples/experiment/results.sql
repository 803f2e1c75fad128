\echo
\echo Mean loss plus 10 times mean envy, on the test quarter
SELECT way, n AS people, round((loss + 10 * envy)::numeric, 4) AS objective
FROM means WHERE part = 'new people' ORDER BY way COLLATE "C", n
\crosstabview

\echo Means over :runs runs with 100 people, 75 of them to train on
SELECT way, part, round(loss::numeric, 4) AS loss, round(means.envy::numeric, 4) AS mean_envy,
       round(100 * max(share) FILTER (WHERE distribution.envy = 0.05)::numeric, 1) AS "% of pairs up to 0.05",
       round(100 * max(share) FILTER (WHERE distribution.envy = 0.1)::numeric, 1) AS "% up to 0.1"
FROM means JOIN distribution USING (way, part)
WHERE n = 100
GROUP BY way, part, loss, means.envy
ORDER BY way COLLATE "C", part DESC;

INSERT INTO points
SELECT 'time', 'one fit', way, n, seconds FROM times
UNION ALL SELECT 'loss', part, way, n, loss FROM means
UNION ALL SELECT 'envy', part, way, n, envy FROM means
UNION ALL SELECT 'cdf', part, way, envy, share FROM distribution;

\pset format unaligned
\pset tuples_only on
SELECT pg_temp.plot('time', 'people', :'sizes', true, 'seconds', pg_temp.even_ticks('time'))
\g experiment-time.svg
SELECT pg_temp.plot('loss', 'people', :'sizes', true, 'mean loss', pg_temp.even_ticks('loss'))
\g experiment-loss.svg
SELECT pg_temp.plot('envy', 'people', :'sizes', true, 'mean envy', pg_temp.even_ticks('envy'))
\g experiment-envy.svg
SELECT pg_temp.plot('cdf', 'envy', '{0,0.05,0.1,0.15,0.2}', false,
                    'share of pairs with no more envy', '{0.4,0.6,0.8,1}')
\g experiment-cdf.svg
