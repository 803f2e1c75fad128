-- The demo's story. Run it from the top folder, on an empty database that has the extension: psql -f examples/demo.sql
\set ON_ERROR_STOP on
\set QUIET on
\pset footer off
SET client_min_messages = warning;
\ir population.sql

\echo '1. AUDIT A MODEL. A bank decides on 40,000 loans with a LightGBM model, loaded here from its file.'
\set file `cat examples/forests/loans.txt`
CREATE TABLE scorer AS SELECT ef_import('lightgbm', :'file') AS model;

\echo '   Whose decision would change if only their sex did, and which way?'
SELECT subject, people, risk::numeric(4, 3), gained::numeric(4, 3), lost::numeric(4, 3)
FROM discrimination_audit('customers', (TABLE scorer), '{sex}', by => '{sex}', positive => '1');

\echo '2. MONITOR IT. The model replaced a plain rule on 1 March. A nightly CALL checks the four-fifths rule.'
CREATE TABLE decisions AS
SELECT applied_on, sex, housing, income,
       CASE WHEN applied_on < '2025-03-01' THEN income >= 50 ELSE ef_score(model, ef_encode(model, c)) >= 0.5 END AS approved
FROM customers c, scorer;

CALL run_fairness_report('decisions', '{
    "name": "Loans", "time": "applied_on", "period": "1 day", "until": "2025-05-01",
    "group_fairness": {"groups": ["sex"], "prediction": "approved", "favorable": true, "min_ratio": 0.8,
                       "subgroups": ["sex", "housing", "income"]}}', raise_on => 'never');

SELECT status, count(*) AS days, min(subject ->> 'period') AS first, max(subject ->> 'period') AS last
FROM fairness_history WHERE status IS NOT NULL GROUP BY status ORDER BY last;

SELECT split_part(report_markdown(h), E'\n', 1) AS headline FROM fairness_history h \gset
\echo '  ' :headline
\echo

\echo '3. TRAIN AND SERVE A POLICY. The bank also shows each customer one of six cards.'
\echo '   Train on half of them, with a promise: at most 3% of pairs will have envy above 0.05.'
CREATE TABLE policy AS
SELECT fit_ef_policy('SELECT * FROM customers WHERE id % 2 = 0', '{income,travel,debt,age}', options => jsonb_build_object(
    'outcomes', ARRAY(SELECT card FROM cards ORDER BY number), 'max_envy_rate', 0.03, 'tolerance', 0.05)) AS model;

CREATE VIEW served AS
SELECT c.*, ef_probabilities(model, features) AS lottery, ef_label(model, ef_predict(model, features, id)) AS card,
       array_position(loss, (SELECT min(l) FROM unnest(loss) l)) AS dearest
FROM customers c, policy, ef_encode(model, c) features WHERE id % 2 = 1;

\echo '   On the other half it gives up some revenue, and most of the envy:'
SELECT policy, (-loss)::numeric(5, 2) AS dollars_each, (envy).envy_rate::numeric(4, 3)
FROM (SELECT 'most revenue' AS policy, avg(loss[dearest]) AS loss, envy_summary(utility, dearest, 0.05) AS envy FROM served
      UNION ALL
      SELECT 'trained mixture', avg((SELECT sum(l * p) FROM unnest(loss, lottery) t(l, p))), envy_summary(utility, lottery, 0.05)
      FROM served
      UNION ALL
      (SELECT 'one card for all', avg(loss[number]), envy_summary(utility, number, 0.05)
       FROM customers, cards WHERE id % 2 = 1 GROUP BY number ORDER BY 2 LIMIT 1)) policies
ORDER BY loss;

\echo '   Serving is a query. A customer\'s id fixes their draw, so they always see the same card.'
SELECT id, lottery::numeric(3, 2)[], card FROM served WHERE id < 9 ORDER BY id;
