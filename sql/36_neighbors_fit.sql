CREATE FUNCTION fit_ef_neighbors_step(envyfree_state, features float8[], utility float8[], loss float8[])
    RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
CREATE FUNCTION fit_ef_neighbors_step(envyfree_state, features float8[], utility float8[], loss float8[], options jsonb)
    RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
CREATE FUNCTION fit_ef_neighbors_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
-- Stable: among allocations of equal loss, the choice is the installed solver's.
CREATE FUNCTION fit_ef_neighbors_final(envyfree_state) RETURNS ef_neighbors
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000000;

CREATE AGGREGATE fit_ef_neighbors(features float8[], utility float8[], loss float8[]) (
    SFUNC = fit_ef_neighbors_step, STYPE = envyfree_state, SSPACE = 250000,
    COMBINEFUNC = fit_ef_neighbors_combine, FINALFUNC = fit_ef_neighbors_final, PARALLEL = SAFE
);
CREATE AGGREGATE fit_ef_neighbors(features float8[], utility float8[], loss float8[], options jsonb) (
    SFUNC = fit_ef_neighbors_step, STYPE = envyfree_state, SSPACE = 250000,
    COMBINEFUNC = fit_ef_neighbors_combine, FINALFUNC = fit_ef_neighbors_final, PARALLEL = SAFE
);

COMMENT ON AGGREGATE fit_ef_neighbors(float8[], float8[], float8[])
    IS 'allocates a sample without envy, for new people to get the lottery of the nearest';
COMMENT ON AGGREGATE fit_ef_neighbors(float8[], float8[], float8[], jsonb)
    IS 'allocates a sample without envy, for new people to get the lottery of the nearest, with options';
COMMENT ON FUNCTION fit_ef_neighbors_step(envyfree_state, float8[], float8[], float8[])
    IS 'aggregate transition function';
COMMENT ON FUNCTION fit_ef_neighbors_step(envyfree_state, float8[], float8[], float8[], jsonb)
    IS 'aggregate transition function';
COMMENT ON FUNCTION fit_ef_neighbors_combine(envyfree_state, envyfree_state) IS 'aggregate combine function';
COMMENT ON FUNCTION fit_ef_neighbors_final(envyfree_state) IS 'aggregate final function';
