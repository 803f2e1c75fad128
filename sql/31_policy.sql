CREATE FUNCTION fit_ef_policy(
    source text, features text[], utility text DEFAULT 'utility', loss text DEFAULT 'loss', eligible text DEFAULT NULL,
    weight text DEFAULT NULL, person text DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS ef_mixture AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000;
COMMENT ON FUNCTION fit_ef_policy(text, text[], text, text, text, text, text, jsonb)
    IS 'trains a mixture for low loss and little envy, from plain columns';

CREATE FUNCTION ef_frontier(
    source text, features text[], utility text DEFAULT 'utility', loss text DEFAULT 'loss', eligible text DEFAULT NULL,
    weight text DEFAULT NULL, person text DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS TABLE (
    loss float8, gain_over_constant float8, mean_envy float8, envy_rate float8, ci_high float8, model ef_mixture
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000 ROWS 8;
COMMENT ON FUNCTION ef_frontier(text, text[], text, text, text, text, text, jsonb)
    IS 'models from the cheapest to the fairest, with their held-out loss and envy';

CREATE FUNCTION ef_probabilities(model ef_mixture, features float8[], eligible boolean[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
COMMENT ON FUNCTION ef_probabilities(ef_mixture, float8[], boolean[])
    IS 'the lottery that a model gives a person, over their eligible outcomes';
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key bigint, eligible boolean[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_bigint' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], bigint, boolean[])
    IS 'draws an eligible outcome; a key always gets the same draw';
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key text, eligible boolean[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], text, boolean[])
    IS 'draws an eligible outcome; a key always gets the same draw';
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key uuid, eligible boolean[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], uuid, boolean[])
    IS 'draws an eligible outcome; a key always gets the same draw';

CREATE FUNCTION eligible_utility(utility float8[], eligible boolean[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION eligible_utility(float8[], boolean[])
    IS 'utilities in which a barred outcome is worth the worst eligible one';
CREATE FUNCTION envyfree_eligible_loss(loss float8[], eligible boolean[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION envyfree_eligible_loss(float8[], boolean[]) IS 'losses with NULL for a barred outcome, for the fits';
