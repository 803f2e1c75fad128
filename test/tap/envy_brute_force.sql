-- Every envy function, on every path and kernel, against a self-join.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;
SELECT setseed(0.1);

CREATE FUNCTION close_to(a float8, b float8) RETURNS boolean
    RETURN coalesce(abs(a - b) <= 1e-9, a IS NULL AND b IS NULL);

CREATE TABLE people (id integer, name text, team text, utility float8[], outcome integer, lottery float8[]);
CREATE TABLE pairs (i integer, j integer, envy float8, slack float8);

-- Ratings make ties. A mixture's lotteries repeat and are mostly zeros. Rounded ones do not sum to 1.
CREATE PROCEDURE populate(n integer, k integer, shape text, ratings boolean) LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM people;
    INSERT INTO people
    SELECT i * 37 % 1009, md5(i::text), (ARRAY['a', 'b', 'c', NULL])[1 + floor(random() * 4)],
           ARRAY(SELECT CASE WHEN ratings THEN floor(random() * 5) / 10 ELSE random() * 4 - 2 END
                 FROM generate_series(1, k) WHERE i > 0),
           first,
           ARRAY(SELECT CASE shape
                            WHEN 'outcomes' THEN (y = first)::int
                            WHEN 'mixture' THEN 0.75 * (y = first)::int + 0.25 * (y = second)::int
                            ELSE round((w / sum(w) OVER ())::numeric, 3) END
                 FROM (SELECT y, random() AS w FROM generate_series(1, k) y WHERE i > 0) weights ORDER BY y)
    FROM (SELECT i, 1 + floor(random() * k) AS first, 1 + floor(random() * least(k, 3)) AS second
          FROM generate_series(1, n) i) draws;

    DELETE FROM pairs;
    INSERT INTO pairs
    SELECT a.id, b.id,
           (SELECT sum(u * theirs) / sum(theirs) - sum(u * own) / sum(own)
            FROM unnest(a.utility, a.lottery, b.lottery) AS t(u, own, theirs)),
           (SELECT 1e-9 * max(abs(u)) FROM unnest(a.utility) u)
    FROM people a JOIN people b ON a.id <> b.id;
END $$;

CREATE FUNCTION summary_agrees(allocation text, tolerance float8) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE s envy_stats;
BEGIN
    EXECUTE format('SELECT (s).* FROM (SELECT envy_summary(utility, %I, $1) s FROM people) t', allocation)
        INTO s USING tolerance;
    RETURN (SELECT s.people = (SELECT count(*) FROM people) AND s.pairs = count(*)
               AND s.envious_pairs = count(*) FILTER (WHERE envy > tolerance + slack)
               AND close_to(s.envy_rate, avg((envy > tolerance + slack)::int))
               AND close_to(s.mean_envy, avg(greatest(envy, 0))) AND close_to(s.max_envy, max(greatest(envy, 0)))
               AND s.envy_free IS NOT DISTINCT FROM bool_and(envy <= tolerance + slack)
            FROM pairs);
END $$;

CREATE FUNCTION pairs_agree(allocation text, tolerance float8) RETURNS boolean RETURN
    NOT EXISTS (
        SELECT FROM envy_pairs('people', tolerance, allocation => allocation) got
        FULL JOIN (SELECT * FROM pairs WHERE envy > tolerance + slack) want
            ON (got.envier, got.envied) = (i::text, j::text)
        WHERE NOT close_to(got.envy, want.envy));

-- The top must be the start of the whole list, whose order is fixed by envy and then the ids.
CREATE FUNCTION top_agrees(allocation text, id text, top integer) RETURNS boolean RETURN
    ARRAY(SELECT p::text FROM envy_pairs('people', 0, top, id, allocation => allocation) p) =
    ARRAY(SELECT p::text FROM envy_pairs('people', 0, NULL, id, allocation => allocation) p
          ORDER BY envy DESC, CASE id WHEN 'id' THEN lpad(envier, 4) ELSE envier END COLLATE "C",
                   CASE id WHEN 'id' THEN lpad(envied, 4) ELSE envied END COLLATE "C"
          LIMIT top);

CREATE FUNCTION individuals_agree(allocation text, tolerance float8) RETURNS boolean RETURN (
    SELECT count(*) = (SELECT count(*) FROM people) AND count(*) = count(*) FILTER (
        WHERE got.envies = coalesce(want.envies, 0) AND got.envied_by = coalesce(attracted.envied_by, 0)
          AND close_to(got.mean_envy, want.mean_envy) AND close_to(got.max_envy, want.max_envy)
          AND close_to(got.own_utility, (SELECT sum(u * p) / sum(p) FROM unnest(utility, lottery) t(u, p)))
          AND CASE WHEN want.max_envy > 1e-12 THEN close_to(worst.envy, want.max_envy)
                   ELSE got.most_envied IS NULL END)
    FROM envy_individuals('people', tolerance, allocation => allocation) got
    JOIN people ON people.id = got.id::int
    LEFT JOIN (SELECT i, count(*) FILTER (WHERE envy > tolerance + slack) AS envies,
                      avg(greatest(envy, 0)) AS mean_envy, max(greatest(envy, 0)) AS max_envy
               FROM pairs GROUP BY i) want ON want.i = people.id
    LEFT JOIN (SELECT j, count(*) AS envied_by FROM pairs WHERE envy > tolerance + slack GROUP BY j) attracted
        ON attracted.j = people.id
    LEFT JOIN pairs worst ON (worst.i, worst.j) = (people.id, got.most_envied::int));

CREATE FUNCTION groups_agree(allocation text, tolerance float8) RETURNS boolean RETURN
    NOT EXISTS (
        SELECT FROM group_envy('people', '{team}', tolerance, allocation => allocation) got
        FULL JOIN (SELECT jsonb_build_object('team', a.team) AS envier, jsonb_build_object('team', b.team) AS envied,
                          count(*) AS pairs, count(*) FILTER (WHERE envy > tolerance + slack) AS envious,
                          avg(greatest(envy, 0)) AS mean_envy, avg(envy) AS net_envy
                   FROM pairs JOIN people a ON a.id = i JOIN people b ON b.id = j GROUP BY a.team, b.team) want
            USING (envier, envied)
        WHERE (got.pairs = coalesce(want.pairs, 0) AND got.envious_pairs = coalesce(envious, 0)
               AND close_to(got.envy_rate, envious::float8 / want.pairs)
               AND close_to(got.mean_envy, want.mean_envy) AND close_to(got.net_envy, want.net_envy)) IS NOT TRUE);

CREATE FUNCTION distribution_agrees(allocation text, bins integer) RETURNS boolean RETURN (
    SELECT coalesce(sum(got.pairs), 0) = (SELECT count(*) FROM pairs)
       AND close_to(min(bin_low), (SELECT min(least(envy, 0)) FROM pairs))
       AND close_to(max(bin_high), (SELECT max(greatest(envy, 0)) FROM pairs))
       AND coalesce(bool_and(close_to(cumulative_share,
                                      (SELECT avg((envy <= bin_high + slack + 1e-13)::int) FROM pairs))), true)
    FROM envy_distribution('people', bins, allocation => allocation) got);

CREATE FUNCTION compare(n integer, k integer, shape text, ratings boolean) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    allocation text := CASE shape WHEN 'outcomes' THEN 'outcome' ELSE 'lottery' END;
    kernel text;
    faults text[];
BEGIN
    CALL populate(n, k, shape, ratings);
    ANALYZE people, pairs;
    FOREACH kernel IN ARRAY '{portable,avx2,avx512}'::text[] LOOP
        BEGIN
            PERFORM set_config('envyfree.kernel', kernel, true);
        EXCEPTION WHEN invalid_parameter_value THEN
            RETURN NEXT skip('this processor lacks ' || kernel, 1);
            CONTINUE;
        END;
        faults := ARRAY(SELECT name FROM (VALUES
            ('summary', summary_agrees(allocation, 0) AND summary_agrees(allocation, 0.1)),
            ('pairs', pairs_agree(allocation, 0.1)),
            ('top', top_agrees(allocation, 'id', 7) AND top_agrees(allocation, 'name', 150)),
            ('individuals', individuals_agree(allocation, 0.1)),
            ('groups', groups_agree(allocation, 0.1)),
            ('distribution', distribution_agrees(allocation, 8)
                             AND (n > 40 OR distribution_agrees(allocation, 65)))) checks(name, agrees)
            WHERE agrees IS NOT TRUE);
        RETURN NEXT is(faults, '{}', format('%s people, %s outcomes, %s, ratings %s, %s', n, k, shape, ratings, kernel));
    END LOOP;
END $$;

SET jit = off;
SELECT compare(n, k, shape, ratings)
FROM (VALUES (0, 3), (1, 3), (2, 2), (5, 1), (9, 17), (33, 4), (70, 10)) sizes(n, k),
     unnest('{outcomes,mixture,distinct}'::text[]) shape, unnest('{t,f}'::boolean[]) ratings;

SELECT * FROM finish();
ROLLBACK;
