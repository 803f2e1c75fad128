-- How often reports pass, fail and raise an alarm on random tables whose true rates are known.
-- The tests run a few rounds of these, and `make bench` many.

CREATE FUNCTION binomial(people int, rate float8) RETURNS bigint VOLATILE
RETURN (SELECT count(*) FILTER (WHERE random() < rate) FROM generate_series(1, people));

CREATE UNLOGGED TABLE drawn (night date, g int, prediction boolean, n bigint);

CREATE FUNCTION draw(sizes int[], rates float8[], first_night int DEFAULT 0, last_night int DEFAULT 0) RETURNS void
BEGIN ATOMIC
    INSERT INTO drawn
    SELECT date '2021-01-01' + night, g, prediction, CASE WHEN prediction THEN selected ELSE people - selected END
    FROM (SELECT night, g, people, binomial(people, rate) AS selected
          FROM generate_series(first_night, last_night) night,
               unnest(sizes, rates) WITH ORDINALITY AS groups (people, rate, g) OFFSET 0) counts,
         unnest('{t,f}'::boolean[]) prediction;
END;

CREATE FUNCTION four_fifths(more jsonb DEFAULT '{}') RETURNS jsonb
RETURN jsonb_build_object('group_fairness', '{"groups": ["g"], "count": "n", "positive": true, "min_ratio": 0.8}' || more);

-- The share of single reports with this status.
CREATE FUNCTION share_with(wanted text, sizes int[], rates float8[], rounds int, more jsonb DEFAULT '{}')
RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    found int := 0;
    source text;
BEGIN
    FOR round IN 1..rounds LOOP
        SELECT format('VALUES %s', string_agg(format('(%s, true, %s), (%1$s, false, %3$s)', g, selected, people - selected), ', '))
        INTO source
        FROM (SELECT g, people, binomial(people, rate) AS selected
              FROM unnest(sizes, rates) WITH ORDINALITY AS groups (people, rate, g) OFFSET 0) counts;
        found := found + count(*) FROM fairness_report(format('SELECT * FROM (%s) v (g, prediction, n)', source), four_fifths(more))
                 WHERE status = wanted;
    END LOOP;
    RETURN found / rounds::float8;
END $$;

-- For each round: the first night with this status, counted from when `before` gives way to `after`. NULL for none.
CREATE FUNCTION first_nights(wanted text, sizes int[], before float8[], lead_in int, after float8[], nights int, rounds int)
RETURNS SETOF int LANGUAGE plpgsql AS $$
BEGIN
    FOR round IN 1..rounds LOOP
        TRUNCATE drawn;
        PERFORM draw(sizes, before, 1 - lead_in, 0), draw(sizes, after, 1, nights);
        RETURN NEXT min(night) FROM fairness_report('drawn', four_fifths() || jsonb_build_object(
                        'time', 'night', 'period', '1 day', 'until', date '2021-01-02' + nights)),
                    LATERAL (SELECT (subject ->> 'period')::date - date '2021-01-01' AS night) n
                    WHERE status = wanted AND night > 0;
    END LOOP;
END $$;

CREATE FUNCTION false_alarms(sizes int[], rates float8[], rounds int) RETURNS float8
RETURN (SELECT avg((night IS NOT NULL)::int) FROM first_nights('fail', sizes, rates, 0, rates, 365, rounds) night);

CREATE FUNCTION median_nights(wanted text, people int, before float8, after float8, nights int, rounds int) RETURNS float8
RETURN (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY coalesce(night, nights + 1))
        FROM first_nights(wanted, ARRAY[people, people], ARRAY[0.5, 0.5 * before], 30, ARRAY[0.5, 0.5 * after], nights, rounds) night);

-- The first group has the base rate, and the second is right at the limit. Any others are as the first.
CREATE VIEW at_the_limit AS
SELECT sizes, ARRAY[base, 0.8 * base] || array_fill(base, ARRAY[cardinality(sizes) - 2]) AS rates
FROM (VALUES ('{5,5}'::int[]), ('{30,30}'), ('{500,500}'), ('{2000,40}'), ('{40,2000}'), ('{2000,2000}'), ('{1000,12}'),
             ('{300,300,300,300,300,300}'), ('{1000,1000,40,40,40,40}'), ('{2000,2000,1,1,1,1,1,1,1,1,1,1}')) s (sizes),
     unnest('{0.01,0.1,0.5,0.95}'::float8[]) base;
