-- The intervals of a review's analyses, for the table and the view in coverage.sql. Each round is a stratum.

-- Group 1 has three times the people of group 2, and amounts 1.25 times as large.
CREATE PROCEDURE cover_means(rounds int) BEGIN ATOMIC
    INSERT INTO intervals
    SELECT i.kind, format('%s people, %s', size, shape), truth, i.value, low, high
    FROM unnest('{10,40,200}'::int[]) size,
         (VALUES ('normal', '5 + normal()', 5::float8, 1::float8, NULL, NULL),
                 ('skewed', 'exp(0.7 * normal())', exp(0.245), sqrt((exp(0.49) - 1) * exp(0.49)), NULL, NULL),
                 ('weights', '5 + normal()', 5, 1, 'w', NULL),
                 ('three rows a person', '5 + normal()', 5, 1, NULL, 'i')) s (shape, amount, mean, deviation, weight, person),
         group_means(format('SELECT * FROM (SELECT round, i, 1 + (i %% 4 = 0)::int AS g, exp(0.7 * normal()) AS w,
                                                   (%s) * CASE WHEN i %% 4 = 0 THEN 1 ELSE 1.25 END AS value
                                            FROM generate_series(1, %s) round, generate_series(1, 4 * %s) i OFFSET 0) people,
                                           generate_series(1, %s)', amount, rounds, size, CASE WHEN person IS NULL THEN 1 ELSE 3 END),
                     '{g}', weight => weight, person => person, within => '{round}') m,
         LATERAL (VALUES ('mean', mean, m.value, ci_low, ci_high),
                         ('difference of means', -0.25 * mean, difference, difference_ci_low, difference_ci_high),
                         ('ratio of means', 0.8, ratio, ratio_ci_low, coalesce(ratio_ci_high, 'Infinity')),
                         ('standardized difference', -0.25 * mean / deviation / sqrt((3 * 1.5625 + 1) / 4),
                          standardized_difference, standardized_ci_low, standardized_ci_high)) i (kind, truth, value, low, high)
    WHERE subject ->> 'g' = '2';
END;

-- Group 2 has lower x, and at the same x a margin that is 0.5 lower.
CREATE PROCEDURE cover_adjusted(rounds int) BEGIN ATOMIC
    INSERT INTO intervals
    SELECT i.kind, format('%s people, %s', size, setting), truth, i.value, low, high
    FROM unnest('{15,50,200}'::int[]) size,
         (VALUES ('amounts', 'margin + g * normal()', 1), ('decisions', 'random() < 1 / (1 + exp(-margin))', 1),
                 ('decisions, three rows a person', 'random() < 1 / (1 + exp(-margin))', 3)) s (setting, outcome, copies),
         adjusted_gaps(format('SELECT * FROM (
                                   SELECT *, %s AS y FROM (
                                       SELECT *, x - 0.5 * (g - 1) AS margin FROM (
                                           SELECT round, i, 1 + (i %% 4 = 0)::int AS g, normal() - (i %% 4 = 0)::int AS x
                                           FROM generate_series(1, %s) round, generate_series(1, 4 * %s) i OFFSET 0) a) b OFFSET 0) c,
                                   generate_series(1, %s)', outcome, rounds, size, copies),
                       '{g}', 'y', '{x}', within => '{round}', person => CASE WHEN copies > 1 THEN 'i' END) a,
         (SELECT sum(exp(-z * z / 2) * (1 / (1 + exp(0.5 - z + shift)) - 1 / (1 + exp(shift - z)))) / sum(exp(-z * z / 2)) AS effect
          FROM generate_series(-6, 6, 0.05) z, unnest('{0,0,0,1}'::int[]) shift) population,
         LATERAL (VALUES ('adjusted gap', CASE setting WHEN 'amounts' THEN -0.5 ELSE effect END, difference, ci_low, ci_high),
                         ('odds ratio', exp(-0.5), odds_ratio, odds_ratio_ci_low, odds_ratio_ci_high)) i (kind, truth, value, low, high)
    WHERE subject ->> 'g' = '2';
END;

-- The score is right for both groups, but group 2's scores are lower, within each bin too.
CREATE PROCEDURE cover_calibration(rounds int) BEGIN ATOMIC
    INSERT INTO intervals
    SELECT i.kind, format('%s people, bin %s', size, bin), truth, i.value, low, high
    FROM unnest('{40,400}'::int[]) size,
         group_calibration(format('SELECT *, random() < score AS label FROM (
                                       SELECT round, 1 + (i %% 3 = 0)::int AS g, random() ^ (1 + (i %% 3 = 0)::int) AS score
                                       FROM generate_series(1, %s) round, generate_series(1, 3 * %s) i OFFSET 0) scores', rounds, size),
                           '{g}', bins => 2, within => '{round}'),
         LATERAL (VALUES ('observed rate', mean_score, observed_rate, ci_low, ci_high),
                         ('calibration gap', 0, difference, difference_ci_low, difference_ci_high)) i (kind, truth, value, low, high)
    WHERE subject ->> 'g' = '2';
END;

-- p is each person's chance of being in a group with a rate of 0.39 and a mean of 1, against 0.6 and 2.
CREATE PROCEDURE cover_membership(rounds int) LANGUAGE plpgsql AS $$
DECLARE
    size int;
BEGIN
    FOREACH size IN ARRAY '{100,400}'::int[] LOOP
        CREATE TEMP TABLE sample AS
        SELECT *, random() < 0.6 - 0.21 * member AS prediction, 2 - member + normal() AS value, random() < 0.5 AS label
        FROM (SELECT *, (random() < p)::int AS member
              FROM (SELECT round, random() ^ 2 AS p FROM generate_series(1, rounds) round, generate_series(1, 3 * size) OFFSET 0) a OFFSET 0) b;
        INSERT INTO intervals
        SELECT i.kind, format('%s people, %s', size, metric), truth, i.value, low, high
        FROM group_fairness('sample', '{p}', label => 'label', within => '{round}', membership => true) f,
             LATERAL (VALUES ('inferred rate', 0.39, f.value, ci_low, ci_high),
                             ('inferred ratio', 0.65, ratio, ratio_ci_low, coalesce(ratio_ci_high, 'Infinity'))) i (kind, truth, value, low, high)
        WHERE metric IN ('selection_rate', 'tpr') AND subject ->> 'membership' = 'p'
        UNION ALL
        SELECT 'inferred difference of means', size || ' people', -1, difference, difference_ci_low, difference_ci_high
        FROM group_means('sample', '{p}', within => '{round}', membership => true) WHERE subject ->> 'membership' = 'p';
        DROP TABLE sample;
    END LOOP;
END $$;
