
CREATE FUNCTION weighted_vote(predictions anyarray) RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
CREATE FUNCTION weighted_vote(predictions anyarray, weights float8[]) RETURNS anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION weighted_vote(anyarray) IS 'the commonest prediction; ties go to the smallest';
COMMENT ON FUNCTION weighted_vote(anyarray, float8[]) IS 'the heaviest prediction; ties go to the smallest';

CREATE TYPE ensemble_stats AS (
    people bigint, skipped bigint, members integer, risk float8, ci_low float8, ci_high float8,
    mean_member_risk float8, mean_tandem_risk float8, mean_margin float8,
    first_order_bound float8, second_order_bound float8, c_tandem_bound float8, pac_bound float8,
    classic_first_order float8, classic_second_order float8, classic_c_tandem float8,
    classic_bounds_hold boolean
);
COMMENT ON TYPE ensemble_stats IS 'the result of ensemble_risk()';

CREATE FUNCTION ensemble_risk_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION ensemble_risk_final(envyfree_state) RETURNS ensemble_stats
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
CREATE FUNCTION tandem_risk_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 500;
CREATE FUNCTION tandem_risk_final(envyfree_state) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION ensemble_risk_combine(envyfree_state, envyfree_state) IS 'aggregate combine function';
COMMENT ON FUNCTION ensemble_risk_final(envyfree_state) IS 'aggregate final function';
COMMENT ON FUNCTION tandem_risk_combine(envyfree_state, envyfree_state) IS 'aggregate combine function';
COMMENT ON FUNCTION tandem_risk_final(envyfree_state) IS 'aggregate final function';

-- No array type is preferred, so smallint[] needs its own overload. SSPACE is for 100 members.
DO $do$
DECLARE
    type text;
    aggregate text := $$
        CREATE FUNCTION %2$s_add(envyfree_state, pg_catalog.%1$s[], pg_catalog.%1$s[] %3$s)
            RETURNS envyfree_state AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5;
        COMMENT ON FUNCTION %2$s_add(envyfree_state, pg_catalog.%1$s[], pg_catalog.%1$s[] %3$s)
            IS 'aggregate transition function';
        CREATE AGGREGATE %2$s(predictions pg_catalog.%1$s[], perturbed pg_catalog.%1$s[] %3$s) (
            STYPE = envyfree_state, SSPACE = %4$s, SFUNC = %2$s_add, FINALFUNC = %2$s_final,
            COMBINEFUNC = %2$s_combine, PARALLEL = SAFE
        );
        COMMENT ON AGGREGATE %2$s(pg_catalog.%1$s[], pg_catalog.%1$s[] %3$s) IS %5$L $$;
    more text;
BEGIN
    FOREACH type IN ARRAY ARRAY['bool', 'int2', 'int4', 'int8', 'float8', 'numeric', 'text'] LOOP
        FOREACH more IN ARRAY ARRAY['', ', weights float8[]', ', weights float8[], confidence float8'] LOOP
            EXECUTE pg_catalog.format(aggregate, type, 'ensemble_risk', more, 1704,
                'the discrimination risk of a weighted vote, and its bounds');
        END LOOP;
        EXECUTE pg_catalog.format(aggregate, type, 'tandem_risk', '', 43632,
            'for each pair of members, the share of people for whom both change');
    END LOOP;
END
$do$;

CREATE FUNCTION prune_ensemble(
    source text, max_members bigint DEFAULT NULL, predictions text DEFAULT 'predictions',
    perturbed text DEFAULT 'perturbed', label text DEFAULT 'label', seed bigint DEFAULT 0,
    holdout float8 DEFAULT 0.25, unknown text[] DEFAULT NULL
) RETURNS TABLE (
    weights float8[], members integer, error float8, risk float8, holdout_error float8, holdout_risk float8
) AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000 ROWS 20;
COMMENT ON FUNCTION prune_ensemble(text, bigint, text, text, text, bigint, float8, text[])
    IS 'the subsets of an ensemble that trade error best against discrimination risk';
