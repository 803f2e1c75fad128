-- How often each 95% interval holds a known truth, and how wide it is beside the spread of its estimate.
-- The tests run a few rounds of these, and `make bench` many.

CREATE UNLOGGED TABLE intervals (kind text, setting text, truth float8, value float8, ci_low float8, ci_high float8);

-- An ideal interval is 3.92 standard deviations wide.
CREATE VIEW coverages AS
SELECT kind, setting, count(*) AS rounds, avg((truth BETWEEN ci_low - 1e-12 AND ci_high + 1e-12)::int)::float8 AS coverage,
       percentile_cont(0.5) WITHIN GROUP (ORDER BY ci_high - ci_low) / nullif(3.92 * round(stddev(value)::numeric, 12), 0) AS width
FROM intervals WHERE ci_low IS NOT NULL GROUP BY kind, setting;

CREATE FUNCTION normal() RETURNS float8 VOLATILE RETURN sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());

-- Group 1 has the rate p and group 2 has 0.8 p. `design` is a SELECT of prediction, w and person, given i and rate.
CREATE PROCEDURE cover_rates(design text, setting text, people int, p float8, rounds int, weight text, person text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TEMP TABLE sample AS SELECT round, g, rows.*
                    FROM generate_series(1, %s) round, (VALUES (1, %s), (2, 0.8 * %2$s)) groups (g, rate),
                         generate_series(1, %s) i, LATERAL (%s) rows', rounds, p, people, design);
    INSERT INTO intervals
    SELECT i.kind || coalesce(', ' || setting, ''), format('%s people at %s', cover_rates.people, p), truth, i.value, low, high
    FROM group_fairness('sample', '{g}', weight => weight, person => person, within => '{round}', reference => '{"g": 1}') f,
         LATERAL (VALUES ('rate', 0.8 * p, value, ci_low, ci_high),
                         ('ratio', 0.8, ratio, ratio_ci_low, coalesce(ratio_ci_high, 'Infinity')),
                         ('difference', -0.2 * p, difference, difference_ci_low, difference_ci_high)) i (kind, truth, value, low, high)
    WHERE metric = 'selection_rate' AND subject ->> 'g' = '2';
    INSERT INTO intervals
    SELECT i.kind || coalesce(', ' || setting, ''), format('%s people at %s', people, p), truth, value, low, high
    FROM fairness_gaps('sample', '{g}', weight => weight, person => person, within => '{round}'),
         LATERAL (VALUES ('gap as a ratio', 0.8, ratio, ratio_ci_low, ratio_ci_high),
                         ('gap', 0.2 * p, difference, ci_low, ci_high)) i (kind, truth, value, low, high);
    DROP TABLE sample;
END $$;

CREATE PROCEDURE cover_groups(rounds int) LANGUAGE plpgsql AS $$
DECLARE
    people int;
    p float8;
BEGIN
    FOR people, p IN VALUES (5, 0.5), (30, 0.1), (100, 0.02), (200, 0.5) LOOP
        CALL cover_rates('SELECT random() < rate AS prediction OFFSET 0 * i * round * g', NULL, people, p, rounds, NULL, NULL);
        CALL cover_rates('SELECT random() < rate AS prediction, exp(normal()) AS w OFFSET 0 * i * round * g',
                         'skewed weights', people, p, rounds, 'w', NULL);
        -- The selected were sampled 1 in 5.
        CALL cover_rates('SELECT *, 1 + 4 * prediction::int AS w FROM (SELECT random() < rate / (5 - 4 * rate) AS prediction OFFSET 0 * i * round * g) r',
                         'weights that follow the decision', people, p, rounds, 'w', NULL);
        -- Each person has one to five rows, and most of them repeat the first.
        CALL cover_rates('SELECT CASE WHEN random() < 0.8 THEN first ELSE random() < rate END AS prediction, 1000 * g + i AS person
                          FROM (SELECT random() < rate AS first OFFSET 0 * i * round * g) r, generate_series(0, i % 5)',
                         'several rows a person', people, p, rounds, NULL, 'person');
    END LOOP;
END $$;

-- Six equal groups: the true gap is 0, however far apart the extremes fall.
CREATE PROCEDURE cover_equal_groups(rounds int) BEGIN ATOMIC
    INSERT INTO intervals
    SELECT 'gap of six equal groups', people || ' people', 0, difference, ci_low, ci_high
    FROM unnest('{10,100}'::int[]) people,
         fairness_gaps(format('SELECT round, i %% 6 AS g, random() < 0.3 AS prediction
                               FROM generate_series(1, %s) round, generate_series(1, 6 * %s) i', rounds, people), '{g}', within => '{round}');
END;

-- Negatives score N(0, 1) and positives N(shift, spread), so the AUC is Phi(shift / sqrt(1 + spread^2)).
CREATE PROCEDURE cover_auc(rounds int) BEGIN ATOMIC
    INSERT INTO intervals
    SELECT 'AUC', format('%s + %s people at %s, spread %s', positives, negatives, truth, spread), truth, value, ci_low, ci_high
    FROM (VALUES (2, 2), (5, 20), (10, 200), (100, 100)) sizes (positives, negatives),
         (VALUES (0.5, 0), (0.8, 0.841621), (0.95, 1.644854)) areas (truth, z), unnest('{1,2}'::int[]) spread,
         group_fairness(format('SELECT round, 1 AS g, i <= %2$s AS y, CASE WHEN i <= %2$s THEN %4$s + %5$s * normal() ELSE normal() END AS score
                                FROM generate_series(1, %1$s) round, generate_series(1, %2$s + %3$s) i',
                               rounds, positives, negatives, z * sqrt(1 + spread ^ 2), spread),
                        '{g}', 'score', 'y', threshold => 0, within => '{round}')
    WHERE metric = 'auc';
END;

-- Kinds of people, equally likely, so the truth is over all ordered pairs of kinds.
CREATE UNLOGGED TABLE kinds (population text, kind int, team int, utility float8[], allocation int);
CREATE UNLOGGED TABLE sampled_people (LIKE kinds);

CREATE PROCEDURE cover_envy(rounds int) LANGUAGE plpgsql AS $$
DECLARE
    name text;
    size int;
BEGIN
    INSERT INTO kinds
    SELECT 'varied tastes', kind, kind % 2, ARRAY[random(), random(), random() + kind % 2], 1 + floor(random() * (3 - kind % 2))
    FROM generate_series(0, 199) kind
    UNION ALL
    SELECT 'a rare outcome that all envy', kind, kind % 2, ARRAY[0, 1], 1 + (kind < 4)::int FROM generate_series(0, 199) kind;
    CREATE TEMP TABLE truths AS
    SELECT population, a.team AS envier, b.team AS envied, avg((envy > 0)::int) AS rate, avg(envy) AS net
    FROM kinds a JOIN kinds b USING (population), LATERAL (SELECT a.utility[b.allocation] - a.utility[a.allocation] AS envy) e
    GROUP BY population, GROUPING SETS ((a.team, b.team), ());

    FOR name, size IN SELECT DISTINCT population, n FROM kinds, unnest('{12,60,400}'::int[]) n ORDER BY 1, 2 LOOP
        FOR round IN 1..rounds LOOP
            TRUNCATE sampled_people;
            INSERT INTO sampled_people
            SELECT kinds.* FROM (SELECT floor(random() * 200)::int AS kind FROM generate_series(1, size)) draws JOIN kinds USING (kind)
            WHERE population = name;
            INSERT INTO intervals
            SELECT 'envy rate', format('%s people, %s', size, name), rate, (s).envy_rate, (s).ci_low, (s).ci_high
            FROM (SELECT envy_summary(utility, allocation) s FROM sampled_people) audit, truths WHERE population = name AND envier IS NULL
            UNION ALL
            SELECT kind, format('%s people, %s, %s towards %s', size, name, t.envier, t.envied), truth, value, low, high
            FROM group_envy('sampled_people', '{team}') e
            JOIN truths t ON (population, t.envier, t.envied) = (name, (e.envier ->> 'team')::int, (e.envied ->> 'team')::int),
                 LATERAL (VALUES ('envy rate between groups', rate, envy_rate, ci_low, ci_high),
                                 ('net envy', net, net_envy, net_ci_low, net_ci_high)) i (kind, truth, value, low, high);
        END LOOP;
    END LOOP;
END $$;
