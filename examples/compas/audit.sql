CREATE VIEW test AS SELECT * FROM votes WHERE part = 'test';
CREATE FUNCTION rounded(float8) RETURNS numeric RETURN round($1::numeric, 3);

\echo The vote beside its members, when race and sex change
WITH members AS (
    SELECT discrimination_risk(predictions[member], perturbed[member]) AS risk
    FROM test, generate_subscripts(predictions, 1) member
    GROUP BY member
)
SELECT people, members, rounded(risk) AS risk, rounded(ci_low) AS ci_low, rounded(ci_high) AS ci_high,
       (SELECT rounded(min(risk)) FROM members) AS best_member, rounded(mean_member_risk) AS mean_member,
       (SELECT rounded(max(risk)) FROM members) AS worst_member
FROM (SELECT (ensemble_risk(predictions, perturbed)).* FROM test) vote;

\echo Bounds on the risk of the vote
SELECT kind, rounded(first_order) AS first_order, rounded(second_order) AS second_order, rounded(c_tandem) AS c_tandem
FROM (SELECT (ensemble_risk(predictions, perturbed)).* FROM test) vote,
     LATERAL (VALUES ('guaranteed', first_order_bound, second_order_bound, c_tandem_bound),
                     ('classic', classic_first_order, classic_second_order, classic_c_tandem)
     ) bounds (kind, first_order, second_order, c_tandem);

\echo Pruned ensembles, on people that neither training nor pruning saw
WITH front AS (
    SELECT * FROM prune_ensemble($$SELECT * FROM votes WHERE part = 'prune'$$, holdout => 0)
), choices (position, choice, weights) AS (
    (SELECT 1, 'all the trees', array_fill(1::float8, ARRAY[cardinality(weights)]) FROM front LIMIT 1)
    UNION ALL (SELECT 2, 'lowest error', weights FROM front ORDER BY error LIMIT 1)
    UNION ALL (SELECT 3, 'lowest risk', weights FROM front ORDER BY risk LIMIT 1)
)
SELECT choice, cardinality(array_remove(weights, 0)) AS members,
       rounded(avg((weighted_vote(predictions, weights) <> label)::int)) AS error,
       rounded((ensemble_risk(predictions, perturbed, weights)).risk) AS risk
FROM choices, test
GROUP BY position, choice, weights
ORDER BY position;
