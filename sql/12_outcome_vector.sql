CREATE FUNCTION outcome_vector_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION outcome_vector_combine(envyfree_state, envyfree_state) IS 'aggregate combine function';

CREATE FUNCTION outcome_vector_final(envyfree_state) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION outcome_vector_final(envyfree_state) IS 'aggregate final function';

CREATE FUNCTION outcome_vector_step(envyfree_state, text, float8, text[]) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2;
CREATE AGGREGATE outcome_vector(outcome text, value float8, outcomes text[]) (
    STYPE = envyfree_state, SSPACE = 256, SFUNC = outcome_vector_step,
    COMBINEFUNC = outcome_vector_combine, FINALFUNC = outcome_vector_final, PARALLEL = SAFE
);
COMMENT ON FUNCTION outcome_vector_step(envyfree_state, text, float8, text[]) IS 'aggregate transition function';
COMMENT ON AGGREGATE outcome_vector(text, float8, text[]) IS 'a vector from a row for each outcome, placed by name';

CREATE FUNCTION outcome_vector_step(envyfree_state, text, float8, text[], float8) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2;
CREATE AGGREGATE outcome_vector(outcome text, value float8, outcomes text[], missing float8) (
    STYPE = envyfree_state, SSPACE = 256, SFUNC = outcome_vector_step,
    COMBINEFUNC = outcome_vector_combine, FINALFUNC = outcome_vector_final, PARALLEL = SAFE
);
COMMENT ON FUNCTION outcome_vector_step(envyfree_state, text, float8, text[], float8) IS 'aggregate transition function';
COMMENT ON AGGREGATE outcome_vector(text, float8, text[], float8) IS 'the same, with a value for absent outcomes';
