-- Weights of very different sizes, against sums in numeric.
BEGIN;
SELECT no_plan();
SELECT setseed(0.3);

CREATE TABLE people AS
SELECT id, id % 3 AS g, floor(random() * 3)::int AS guess, floor(random() * 3)::int AS truth,
       floor(random() * 20)::int AS score, random() < 0.5 AS label
FROM generate_series(1, 90) id;

CREATE FUNCTION agree(a float8, b numeric) RETURNS boolean
    RETURN coalesce(abs(a::numeric - b) <= 1e-11 * b, a IS NULL AND b IS NULL);

CREATE FUNCTION check_weights(weight text, type text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE VIEW weighed AS SELECT *, (%s)::%s AS w FROM people', weight, type);
    RETURN NEXT is_empty($query$
        SELECT subject, class, metric, value, want
        FROM group_fairness('weighed', '{g}', 'guess', 'truth', multiclass => true, weight => 'w'),
             LATERAL (SELECT sum(w::numeric * counts::int)::numeric(1000, 600) / nullif(sum(w::numeric), 0) AS want
                      FROM weighed, LATERAL (SELECT guess = class::int AS p, truth = class::int AS y) verdict,
                           LATERAL (VALUES ('selection_rate', p, true), ('tpr', p, y), ('fpr', p, NOT y),
                                           ('tnr', NOT p, NOT y), ('npv', NOT y, NOT p), ('accuracy', p = y, true))
                               AS rates (name, counts, among)
                      WHERE g = (subject ->> 'g')::int AND name = metric AND among) exact
        WHERE metric IN ('selection_rate', 'tpr', 'fpr', 'tnr', 'npv', 'accuracy')
          AND NOT (agree(value, want) AND (value BETWEEN ci_low - 1e-15 AND ci_high + 1e-15) IS NOT FALSE
                   AND (value IS NULL) = (ci_low IS NULL))
    $query$, format('rates with weights %s as %s', weight, type));
    RETURN NEXT is_empty($query$
        SELECT subject, value, want
        FROM group_fairness('weighed', '{g}', 'score', 'label', threshold => 9, weight => 'w'),
             LATERAL (SELECT sum(a.w::numeric * b.w::numeric * (1 + sign(a.score - b.score)::numeric) / 2)
                                 / sum(a.w::numeric * b.w::numeric) AS want
                      FROM weighed a JOIN weighed b USING (g)
                      WHERE g = (subject ->> 'g')::int AND a.label AND NOT b.label) exact
        WHERE metric = 'auc' AND abs(value::numeric - want) < 1e-12 IS NOT TRUE
    $query$, format('AUC with weights %s as %s', weight, type));
    RETURN NEXT is_empty($query$
        SELECT * FROM fairness_gaps('weighed', '{g}', 'label', weight => 'w'),
             (SELECT min(rate) / max(rate) AS want
              FROM (SELECT sum(w::numeric * label::int)::numeric(1000, 600) / sum(w::numeric) AS rate
                    FROM weighed GROUP BY g) rates) exact
        WHERE NOT agree(ratio, want) OR ratio_ci_low IS NULL
    $query$, format('the ratio with weights %s as %s', weight, type));
    DROP VIEW weighed;
END $$;

SELECT check_weights(weight, type)
FROM unnest(ARRAY['CASE WHEN id % 7 = 0 THEN 1e-170 ELSE 1 END', 'CASE WHEN id < 4 THEN 1e18 ELSE 1 END',
                  'CASE WHEN g = 1 THEN 1e-170 ELSE 1e120 END * (1 + id % 4)',
                  'CASE WHEN truth = 1 OR label THEN 1e-170 ELSE 1 END']) weight,
     unnest('{float8,numeric}'::text[]) type;

SELECT results_eq(format(query, 1e-100), format(query, 1), 'the scale of the weights changes no interval')
FROM (VALUES ($$SELECT round(ci_low::numeric, 12), round(p_value::numeric, 12)
                FROM group_fairness('SELECT *, %s * (1 + id %% 4)::float8 AS w FROM people', '{g}', 'score', 'label',
                                    threshold => 9, weight => 'w')$$)) q (query);
SELECT throws_like($$SELECT fairness_gaps('SELECT *, 1e308::float8 AS w FROM people', '{g}', 'label', weight => 'w')$$,
                   'weight column "w" has 1e+308, but at most 1e+140 is supported', 'a sum cannot overflow');

SELECT * FROM finish();
ROLLBACK;
