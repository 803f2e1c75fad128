CREATE TEMP TABLE loans AS
SELECT i % 2 AS sex, i % 100 AS income, i % 100 > 30 + 30 * (i % 2) AS prediction,
       ARRAY[i % 2, 1] AS utility, 2 AS allocation
FROM generate_series(1, 1000) i;

-- A mistake in the spec names its key.
SELECT * FROM fairness_report('loans', '[]');
SELECT * FROM fairness_report('loans', '{"name": "loans"}');
SELECT * FROM fairness_report('loans', '{"group_fairnes": {}}');
SELECT * FROM fairness_report('loans', '{"envy": true}');
SELECT * FROM fairness_report('loans', '{"envy": {}, "confidence": 1}');
SELECT * FROM fairness_report('loans', '{"envy": {"max_rat": 0.1}}');
SELECT * FROM fairness_report('loans', '{"envy": {"max_rate": "5%"}}');
SELECT * FROM fairness_report('loans', '{"envy": {"max_group_rate": 0.1}}');
SELECT * FROM fairness_report('loans', '{"envy": {"utility": "tastes"}}');
SELECT * FROM fairness_report('loans', '{"discrimination": {"model": "income > sex"}}');
SELECT * FROM fairness_report('loans', '{"discrimination": {"model": "income > sex", "perturbed": "prediction"}}');
SELECT * FROM fairness_report('loans', '{"discrimination": {"by": ["sex"]}}');
SELECT * FROM fairness_report('loans', '{"discrimination": {"model": "sex > 0", "sensitive": ["sex"], "domains": [0, 1]}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": "sex"}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "min_ratio": 80}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "positive": [[1]]}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "min_ratio": null}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "label": "prediction"}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "rule": "significant"}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "favorable": "low"}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"]}, "preset": "ll144"}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"]}, "about": "v2"}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"]}, "period": "1 day"}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"]}, "time": "sex"}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"]}, "time": "sex", "period": "1 day"}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"]}, "time": "sex", "period": "2 months"}');
SELECT count(status) FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"]}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "measures": ["equalised_odds"]}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "measures": ["equalized_odds"]}}');
SELECT * FROM fairness_report('loans', '{"group_fairness": {"groups": ["sex"], "above_median": true, "threshold": 1}}');

-- The alert comes after the commit.
\set spec '''{"name": "nightly", "group_fairness": {"groups": ["sex"], "min_ratio": 0.8}}'''
CALL run_fairness_report('loans', :spec, 'loan_history');
CALL run_fairness_report('SELECT * FROM loans LIMIT 0', :spec, 'loan_history');
CALL run_fairness_report('SELECT * FROM loans LIMIT 100', :spec, 'loan_history');
CALL run_fairness_report('SELECT * FROM loans LIMIT 100', :spec, 'loan_history', 'inconclusive');
CALL run_fairness_report('loans', :spec, 'loan_history', 'never');
CALL run_fairness_report('loans', :spec, 'loan_history', 'failure');
BEGIN;
CALL run_fairness_report('loans', :spec, 'loan_history');
ROLLBACK;
SET work_mem = '8MB' \; CALL run_fairness_report('loans', :spec, 'loan_history');
SELECT people, status FROM loan_history WHERE status IS NOT NULL ORDER BY run_at;
DROP TABLE loan_history;

-- An error in a row keeps the context of the calls around it.
\set SHOW_CONTEXT errors
DO $$ BEGIN PERFORM fairness_report('SELECT ARRAY[1] AS utility, 2 AS allocation', '{"envy": {}}'); END $$;
DO $$ BEGIN PERFORM envy_pairs('SELECT 7 AS id, ARRAY[1] AS utility, 2 AS allocation'); END $$;
