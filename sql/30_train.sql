
-- Training

CREATE FUNCTION fit_ef_mixture_step(envyfree_state, features float8[], utility float8[], loss float8[])
    RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 20;
CREATE FUNCTION fit_ef_mixture_step(envyfree_state, features float8[], utility float8[], loss float8[], options jsonb)
    RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE COST 20;
CREATE FUNCTION fit_ef_mixture_combine(envyfree_state, envyfree_state) RETURNS envyfree_state
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10000;
-- Stable: the sample's size follows envyfree.max_memory, and the model's last digits envyfree.kernel.
CREATE FUNCTION fit_ef_mixture_final(envyfree_state) RETURNS ef_mixture
    AS 'MODULE_PATHNAME' LANGUAGE C STABLE STRICT PARALLEL SAFE COST 1000000;

CREATE AGGREGATE fit_ef_mixture(features float8[], utility float8[], loss float8[]) (
    SFUNC = fit_ef_mixture_step, STYPE = envyfree_state, SSPACE = 1000000,
    COMBINEFUNC = fit_ef_mixture_combine, FINALFUNC = fit_ef_mixture_final, PARALLEL = SAFE
);
CREATE AGGREGATE fit_ef_mixture(features float8[], utility float8[], loss float8[], options jsonb) (
    SFUNC = fit_ef_mixture_step, STYPE = envyfree_state, SSPACE = 1000000,
    COMBINEFUNC = fit_ef_mixture_combine, FINALFUNC = fit_ef_mixture_final, PARALLEL = SAFE
);

COMMENT ON AGGREGATE fit_ef_mixture(float8[], float8[], float8[])
    IS 'trains a mixture of linear classifiers for low loss and little envy';
COMMENT ON AGGREGATE fit_ef_mixture(float8[], float8[], float8[], jsonb)
    IS 'trains a mixture of linear classifiers for low loss and little envy, with options';
COMMENT ON FUNCTION fit_ef_mixture_step(envyfree_state, float8[], float8[], float8[])
    IS 'aggregate transition function';
COMMENT ON FUNCTION fit_ef_mixture_step(envyfree_state, float8[], float8[], float8[], jsonb)
    IS 'aggregate transition function';
COMMENT ON FUNCTION fit_ef_mixture_combine(envyfree_state, envyfree_state) IS 'aggregate combine function';
COMMENT ON FUNCTION fit_ef_mixture_final(envyfree_state) IS 'aggregate final function';
