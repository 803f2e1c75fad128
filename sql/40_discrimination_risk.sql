
CREATE TYPE discrimination_stats AS (
    people bigint, skipped bigint, changed bigint, risk float8, ci_low float8, ci_high float8,
    hoeffding_bound float8
);
COMMENT ON TYPE discrimination_stats IS 'the result of discrimination_stats()';

CREATE FUNCTION discrimination_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION discrimination_risk_final(envyfree_state) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION discrimination_stats_final(envyfree_state) RETURNS discrimination_stats
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION discrimination_combine(envyfree_state, envyfree_state) IS 'aggregate combine function';
COMMENT ON FUNCTION discrimination_risk_final(envyfree_state) IS 'aggregate final function';
COMMENT ON FUNCTION discrimination_stats_final(envyfree_state) IS 'aggregate final function';

-- An overload for each type, because Citus cannot run polymorphic aggregates on its workers.
DO $do$
DECLARE
    type text;
    step text := $$
        CREATE FUNCTION discrimination_%2$s(envyfree_state, pg_catalog.%1$s, pg_catalog.%1$s %3$s)
            RETURNS envyfree_state
            AS 'MODULE_PATHNAME', 'discrimination_%2$s_%1$s' LANGUAGE C IMMUTABLE PARALLEL SAFE;
        COMMENT ON FUNCTION discrimination_%2$s(envyfree_state, pg_catalog.%1$s, pg_catalog.%1$s %3$s)
            IS 'aggregate transition function' $$;
    aggregate text := $$
        CREATE AGGREGATE %2$s(prediction pg_catalog.%1$s, perturbed pg_catalog.%1$s %3$s) (
            STYPE = envyfree_state, SSPACE = 40, SFUNC = discrimination_add, FINALFUNC = %2$s_final,
            COMBINEFUNC = discrimination_combine, PARALLEL = SAFE,
            MSTYPE = envyfree_state, MSSPACE = 40, MSFUNC = discrimination_add,
            MINVFUNC = discrimination_remove, MFINALFUNC = %2$s_final
        );
        COMMENT ON AGGREGATE %2$s(pg_catalog.%1$s, pg_catalog.%1$s %3$s) IS %4$L $$;
    more text;
BEGIN
    FOREACH type IN ARRAY ARRAY['bool', 'int4', 'int8', 'float8', 'numeric', 'text'] LOOP
        FOREACH more IN ARRAY ARRAY['', ', confidence float8'] LOOP
            EXECUTE pg_catalog.format(step, type, 'add', more);
            EXECUTE pg_catalog.format(step, type, 'remove', more);
            EXECUTE pg_catalog.format(aggregate, type, 'discrimination_stats', more,
                'discrimination risk with its counts, interval and bound');
        END LOOP;
        EXECUTE pg_catalog.format(aggregate, type, 'discrimination_risk', '',
            'the share of people whose prediction changes when only sensitive attributes do');
    END LOOP;
END
$do$;

CREATE FUNCTION discrimination_add(envyfree_state, text, text, confidence float8, unknown text[])
    RETURNS envyfree_state AS 'MODULE_PATHNAME', 'discrimination_add_text' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION discrimination_remove(envyfree_state, text, text, confidence float8, unknown text[])
    RETURNS envyfree_state AS 'MODULE_PATHNAME', 'discrimination_remove_text' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE AGGREGATE discrimination_stats(prediction text, perturbed text, confidence float8, unknown text[]) (
    STYPE = envyfree_state, SSPACE = 40, SFUNC = discrimination_add, FINALFUNC = discrimination_stats_final,
    COMBINEFUNC = discrimination_combine, PARALLEL = SAFE,
    MSTYPE = envyfree_state, MSSPACE = 40, MSFUNC = discrimination_add,
    MINVFUNC = discrimination_remove, MFINALFUNC = discrimination_stats_final
);
COMMENT ON FUNCTION discrimination_add(envyfree_state, text, text, float8, text[]) IS 'aggregate transition function';
COMMENT ON FUNCTION discrimination_remove(envyfree_state, text, text, float8, text[])
    IS 'aggregate transition function';
COMMENT ON AGGREGATE discrimination_stats(text, text, float8, text[])
    IS 'discrimination risk with its counts, interval and bound, given the words that mean unknown';
