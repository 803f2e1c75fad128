SET client_min_messages = warning;
CREATE TABLE models (model ef_forest, name text DEFAULT 'all');
\copy models (model) FROM pstdin CSV QUOTE E'\x01' DELIMITER E'\x02'

-- A third of the people trained the trees, a third prune them, and the last third judge.
CREATE TABLE perturbed AS TABLE adult;
UPDATE perturbed SET sex = perturb(sex, ARRAY(SELECT DISTINCT sex FROM adult), id),
                     race = perturb(race, ARRAY(SELECT DISTINCT race FROM adult), id);
CREATE TABLE votes AS
SELECT a.id, array_position(ef_outcomes(model), trim(a.income)) AS label,
       ef_votes(model, ef_encode(model, a)) AS predictions, ef_votes(model, ef_encode(model, p)) AS perturbed
FROM adult a JOIN perturbed p USING (id), models;

SELECT risk::numeric(4, 3), mean_member_risk::numeric(4, 3), first_order_bound::numeric(4, 3),
       second_order_bound::numeric(4, 3), c_tandem_bound::numeric(4, 3)
FROM (SELECT (ensemble_risk(predictions, perturbed)).* FROM votes WHERE id % 3 = 2) vote;

-- The least risk that costs at most half a point of error.
INSERT INTO models
SELECT ef_subset(model, weights), 'pruned' FROM models, prune_ensemble('SELECT * FROM votes WHERE id % 3 = 1', holdout => 0)
WHERE error <= 0.005 + (SELECT avg((weighted_vote(predictions) <> label)::int) FROM votes WHERE id % 3 = 1)
ORDER BY risk LIMIT 1;

SELECT name, ef_describe(model) -> 'trees' AS trees,
       (SELECT avg((ef_label(model, ef_predict(model, ef_encode(model, a))) <> trim(income))::int)::numeric(4, 3)
        FROM adult a WHERE id % 3 = 2) AS error,
       (SELECT risk::numeric(4, 3) FROM discrimination_audit('SELECT * FROM adult WHERE id % 3 = 2', model, '{sex,race}')
        WHERE cardinality(attributes) = 2) AS risk
FROM models ORDER BY name;
