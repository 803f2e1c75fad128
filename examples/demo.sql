-- The demo's story. Run it on an empty database that has the extension: psql -f examples/demo.sql
\set ON_ERROR_STOP on
\set QUIET on
\pset footer off
\ir population.sql

\echo 'A bank shows each of 40,000 customers one of six credit cards. Half of them are new.'
\echo
\echo '1. Showing each the card that earns most leaves many wishing for another person\'s offer.'

CREATE VIEW greedy AS
SELECT *, array_position(revenue, (SELECT max(r) FROM unnest(revenue) r)) AS allocation FROM customers WHERE is_new;

SELECT people, envious_pairs, round(envy_rate::numeric, 3) AS envy_rate,
       round(ci_low::numeric, 3) AS ci_low, round(ci_high::numeric, 3) AS ci_high
FROM (SELECT (envy_summary(utility, allocation, 0.05)).* FROM greedy) summary;

\echo '   The worst pairs:'
SELECT envier, own.card AS shown, envied, theirs.card AS would_rather_see, round(envy::numeric, 3) AS envy
FROM envy_pairs('greedy', top => 3) WITH ORDINALITY pairs
JOIN greedy a ON a.id = envier::int JOIN cards own ON own.number = a.allocation
JOIN greedy b ON b.id = envied::int JOIN cards theirs ON theirs.number = b.allocation
ORDER BY ordinality;

\echo '2. Train a mixture of classifiers on the old customers, and keep it in a table.'
CREATE TABLE models AS
SELECT fit_ef_mixture(features, utility, ARRAY(SELECT -r FROM unnest(revenue) r),
                      jsonb_build_object('outcomes', ARRAY(SELECT card FROM cards ORDER BY number))) AS model
FROM customers WHERE NOT is_new;

SELECT count(DISTINCT component) AS classifiers, pg_size_pretty(max(pg_column_size(model))::bigint) AS stored_size
FROM models, ef_components(model);

\echo '3. On the new customers it gives up some revenue, and most of the envy.'
CREATE VIEW fair AS
SELECT customers.*, ef_probabilities(model, features) AS allocation FROM customers, models WHERE is_new;

SELECT policy, round(dollars::numeric, 2) AS dollars_each, round((envy).envy_rate::numeric, 3) AS envy_rate,
       round((envy).mean_envy::numeric, 4) AS mean_envy
FROM (SELECT 'most revenue' AS policy, avg(revenue[allocation]) AS dollars, envy_summary(utility, allocation, 0.05) AS envy
      FROM greedy
      UNION ALL
      SELECT 'trained mixture', avg((SELECT sum(r * p) FROM unnest(revenue, allocation) t(r, p))),
             envy_summary(utility, allocation, 0.05)
      FROM fair
      UNION ALL
      (SELECT 'one card for all', avg(revenue[number]), envy_summary(utility, number, 0.05)
       FROM greedy, cards GROUP BY number ORDER BY 2 DESC LIMIT 1)) policies
ORDER BY dollars DESC;

\echo '4. Score in a query. A customer\'s id fixes their draw, so they always see the same card.'
SELECT id, ef_probabilities(model, features)::numeric(3, 2)[] AS lottery,
       ef_label(model, ef_predict(model, features, id)) AS card
FROM customers, models WHERE is_new ORDER BY id LIMIT 4;

\echo '5. The bank\'s approval rule looks at sex. Whose decision would change if only their sex did?'
CREATE FUNCTION approve(income float8, sex text) RETURNS boolean IMMUTABLE
    RETURN income >= CASE sex WHEN 'F' THEN 48000 ELSE 42000 END;

SELECT discrimination_risk(approve(income, sex), approve(income, translate(sex, 'FM', 'MF'))) FROM customers;

\echo '   The audit needs only the expression, and says who gains and who loses:'
SELECT subject, people, round(risk::numeric, 3) AS risk, round(gained::numeric, 3) AS gained, round(lost::numeric, 3) AS lost
FROM discrimination_audit('customers', 'approve(income, sex)', '{sex}', by => '{sex}');

\echo '6. One call checks all three kinds of fairness against limits, and keeps the findings.'
CREATE VIEW decisions AS SELECT id, sex, income, approve(income, sex) AS prediction, utility, allocation FROM fair;

CALL run_fairness_report('decisions', '{
    "name": "Card offers",
    "envy": {"tolerance": 0.05, "groups": ["sex"], "max_rate": 0.02},
    "discrimination": {"model": "approve(income, sex)", "sensitive": ["sex"], "max_risk": 0.01},
    "group_fairness": {"groups": ["sex"], "min_ratio": 0.8}}', raise_on => 'never');

SELECT measure, round(value::numeric, 3) AS value, coalesce('at most ' || max_allowed, 'at least ' || min_allowed) AS allowed, status
FROM fairness_history WHERE status IS NOT NULL;
