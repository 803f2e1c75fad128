-- People for whom a hidden mixture of five classifiers has no loss and causes no envy.

CREATE FUNCTION pg_temp.uniform(length integer) RETURNS float8[] VOLATILE
RETURN (SELECT array_agg(random()) FROM generate_series(1, length));

CREATE FUNCTION pg_temp.bell(length integer) RETURNS float8[] VOLATILE
RETURN (SELECT array_agg(sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())) FROM generate_series(1, length));

CREATE FUNCTION pg_temp.shares(amounts float8[]) RETURNS float8[] IMMUTABLE
RETURN (SELECT array_agg(amount / (SELECT sum(a) FROM unnest(amounts) a) ORDER BY i)
        FROM unnest(amounts) WITH ORDINALITY v (amount, i));

CREATE FUNCTION pg_temp.random_mixture() RETURNS ef_mixture VOLATILE
RETURN (SELECT jsonb_build_object('version', 1, 'components', jsonb_agg(jsonb_build_object(
                   'weight', weight,
                   'intercepts', array_fill(0, ARRAY[10]),
                   -- Mentioning the weight makes the subquery run again for each component.
                   'coefficients', (SELECT jsonb_agg(pg_temp.bell(10)) FROM generate_series(1, 10) WHERE weight >= 0))))
        FROM unnest(pg_temp.shares(pg_temp.uniform(5))) weight)::ef_mixture;

-- The utilities nearest to `u` under which `own` is as good as each of `rivals`. This is Hildreth's
-- method: push `u` just far enough from each rival in turn, and take back pushes that prove too much.
CREATE FUNCTION pg_temp.content_with(u float8[], own float8[], rivals float8[]) RETURNS float8[]
IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    pushes float8[] := array_fill(0, ARRAY[array_length(rivals, 1)]);
    gaps float8[];
    lengths float8[];
    g float8[];
    rival integer;
    step float8;
    largest float8;
BEGIN
    SELECT array_agg(gap ORDER BY r), array_agg(length ORDER BY r) INTO gaps, lengths
    FROM generate_subscripts(rivals, 1) r,
         LATERAL (SELECT array_agg(rivals[r][y] - own[y] ORDER BY y) AS gap, sum((rivals[r][y] - own[y]) ^ 2) AS length
                  FROM generate_series(1, 10) y) difference
    WHERE length > 1e-12;
    IF gaps IS NULL THEN
        RETURN u;
    END IF;

    FOR sweep IN 1..1000 LOOP
        largest := 0;
        rival := 0;
        FOREACH g SLICE 1 IN ARRAY gaps LOOP
            rival := rival + 1;
            step := greatest(-pushes[rival], (g[1] * u[1] + g[2] * u[2] + g[3] * u[3] + g[4] * u[4] + g[5] * u[5]
                + g[6] * u[6] + g[7] * u[7] + g[8] * u[8] + g[9] * u[9] + g[10] * u[10]) / lengths[rival]);
            CONTINUE WHEN step = 0;
            pushes[rival] := pushes[rival] + step;
            largest := greatest(largest, abs(step) * lengths[rival]);
            FOR y IN 1..10 LOOP
                u[y] := u[y] - step * g[y];
            END LOOP;
        END LOOP;
        EXIT WHEN largest < 1e-5;
    END LOOP;
    RETURN u;
END $$;

-- `hidden` is what the hidden mixture gives the person. Utilities are scaled to lie from 0 to 1.
CREATE FUNCTION pg_temp.planted(people integer)
RETURNS TABLE (id integer, features float8[], utility float8[], loss float8[], hidden float8[]) VOLATILE
BEGIN ATOMIC
    WITH truth AS MATERIALIZED (
        SELECT pg_temp.random_mixture() AS mixture
    ), drawn AS MATERIALIZED (
        SELECT id, pg_temp.uniform(10) AS features FROM generate_series(1, people) id
    ), served AS MATERIALIZED (
        SELECT id, features, ef_probabilities(mixture, features) AS hidden FROM drawn, truth
    ), wishes AS MATERIALIZED (
        SELECT id, features, hidden,
               ARRAY(SELECT CASE WHEN p > 0 THEN 0 ELSE random() END FROM unnest(hidden) p) AS loss,
               pg_temp.content_with(ARRAY(SELECT p + 0.1 * random() FROM unnest(hidden) p), hidden,
                                    (SELECT array_agg(DISTINCT hidden) FROM served)) AS wish
        FROM served
    ), span AS (
        SELECT min(u) AS low, max(u) AS high FROM wishes, unnest(wish) u
    )
    SELECT id, features, ARRAY(SELECT (u - low) / (high - low) FROM unnest(wish) u), loss, hidden FROM wishes, span;
END;
