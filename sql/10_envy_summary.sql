CREATE TYPE envy_stats AS (
    people bigint, skipped bigint, pairs numeric, envious_pairs numeric,
    envy_rate float8, ci_low float8, ci_high float8, mean_envy float8, max_envy float8,
    envy_free boolean, allocation_kind text, exact boolean
);
COMMENT ON TYPE envy_stats IS 'the result of envy_summary';

-- One outcome for each person.

CREATE FUNCTION envy_outcomes_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION envy_outcomes_combine(envyfree_state, envyfree_state) IS 'aggregate combine function';

CREATE FUNCTION envy_outcomes_final(envyfree_state) RETURNS envy_stats
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION envy_outcomes_final(envyfree_state) IS 'aggregate final function';

CREATE FUNCTION envy_outcomes_step(envyfree_state, float8[], bigint) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2;
CREATE AGGREGATE envy_summary(utility float8[], allocation bigint) (
    STYPE = envyfree_state, SSPACE = 400, SFUNC = envy_outcomes_step,
    COMBINEFUNC = envy_outcomes_combine, FINALFUNC = envy_outcomes_final, PARALLEL = SAFE
);
COMMENT ON FUNCTION envy_outcomes_step(envyfree_state, float8[], bigint) IS 'aggregate transition function';
COMMENT ON AGGREGATE envy_summary(float8[], bigint) IS 'envy over all pairs of people, given their outcomes';

CREATE FUNCTION envy_outcomes_step(envyfree_state, float8[], bigint, float8) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2;
CREATE AGGREGATE envy_summary(utility float8[], allocation bigint, tolerance float8) (
    STYPE = envyfree_state, SSPACE = 400, SFUNC = envy_outcomes_step,
    COMBINEFUNC = envy_outcomes_combine, FINALFUNC = envy_outcomes_final, PARALLEL = SAFE
);
COMMENT ON FUNCTION envy_outcomes_step(envyfree_state, float8[], bigint, float8) IS 'aggregate transition function';
COMMENT ON AGGREGATE envy_summary(float8[], bigint, float8) IS 'envy over all pairs of people, given their outcomes';

CREATE FUNCTION envy_outcomes_step(envyfree_state, float8[], bigint, float8, float8) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2;
CREATE AGGREGATE envy_summary(utility float8[], allocation bigint, tolerance float8, confidence float8) (
    STYPE = envyfree_state, SSPACE = 400, SFUNC = envy_outcomes_step,
    COMBINEFUNC = envy_outcomes_combine, FINALFUNC = envy_outcomes_final, PARALLEL = SAFE
);
COMMENT ON FUNCTION envy_outcomes_step(envyfree_state, float8[], bigint, float8, float8) IS 'aggregate transition function';
COMMENT ON AGGREGATE envy_summary(float8[], bigint, float8, float8) IS 'envy over all pairs of people, given their outcomes';

-- A lottery for each person.

CREATE FUNCTION envy_lotteries_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION envy_lotteries_combine(envyfree_state, envyfree_state) IS 'aggregate combine function';

CREATE FUNCTION envy_lotteries_final(envyfree_state) RETURNS envy_stats
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION envy_lotteries_final(envyfree_state) IS 'aggregate final function';

CREATE FUNCTION envy_lotteries_step(envyfree_state, float8[], float8[]) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE envy_summary(utility float8[], allocation float8[]) (
    STYPE = envyfree_state, SSPACE = 4096, SFUNC = envy_lotteries_step,
    COMBINEFUNC = envy_lotteries_combine, FINALFUNC = envy_lotteries_final, PARALLEL = SAFE
);
COMMENT ON FUNCTION envy_lotteries_step(envyfree_state, float8[], float8[]) IS 'aggregate transition function';
COMMENT ON AGGREGATE envy_summary(float8[], float8[]) IS 'envy over all pairs of people, given their lotteries';

CREATE FUNCTION envy_lotteries_step(envyfree_state, float8[], float8[], float8) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE envy_summary(utility float8[], allocation float8[], tolerance float8) (
    STYPE = envyfree_state, SSPACE = 4096, SFUNC = envy_lotteries_step,
    COMBINEFUNC = envy_lotteries_combine, FINALFUNC = envy_lotteries_final, PARALLEL = SAFE
);
COMMENT ON FUNCTION envy_lotteries_step(envyfree_state, float8[], float8[], float8) IS 'aggregate transition function';
COMMENT ON AGGREGATE envy_summary(float8[], float8[], float8) IS 'envy over all pairs of people, given their lotteries';

CREATE FUNCTION envy_lotteries_step(envyfree_state, float8[], float8[], float8, float8) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 5;
CREATE AGGREGATE envy_summary(utility float8[], allocation float8[], tolerance float8, confidence float8) (
    STYPE = envyfree_state, SSPACE = 4096, SFUNC = envy_lotteries_step,
    COMBINEFUNC = envy_lotteries_combine, FINALFUNC = envy_lotteries_final, PARALLEL = SAFE
);
COMMENT ON FUNCTION envy_lotteries_step(envyfree_state, float8[], float8[], float8, float8) IS 'aggregate transition function';
COMMENT ON AGGREGATE envy_summary(float8[], float8[], float8, float8) IS 'envy over all pairs of people, given their lotteries';

CREATE FUNCTION envy_sample_size(margin float8, confidence float8 DEFAULT 0.95) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION envy_sample_size(float8, float8)
    IS 'how many people keep the envy rate''s interval within the margin';
