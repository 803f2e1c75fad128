-- Models are stored uncompressed: their numbers do not shrink, and a large one then travels through
-- a plan as a small pointer. Equal models have equal bytes, so they borrow bytea's comparisons.
CREATE TYPE ef_mixture;

CREATE FUNCTION ef_mixture_in(cstring) RETURNS ef_mixture
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_mixture_out(ef_mixture) RETURNS cstring
    AS 'MODULE_PATHNAME', 'ef_model_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_mixture_recv(internal) RETURNS ef_mixture
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_mixture_send(ef_mixture) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ef_model_send' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE ef_mixture (
    INPUT = ef_mixture_in, OUTPUT = ef_mixture_out, RECEIVE = ef_mixture_recv, SEND = ef_mixture_send,
    ALIGNMENT = double, STORAGE = external
);

CREATE FUNCTION ef_mixture_from_jsonb(jsonb) RETURNS ef_mixture
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
CREATE FUNCTION ef_mixture_to_jsonb(ef_mixture) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ef_model_to_jsonb' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
CREATE CAST (jsonb AS ef_mixture) WITH FUNCTION ef_mixture_from_jsonb(jsonb) AS ASSIGNMENT;
CREATE CAST (ef_mixture AS jsonb) WITH FUNCTION ef_mixture_to_jsonb(ef_mixture) AS ASSIGNMENT;

CREATE FUNCTION ef_mixture_eq(ef_mixture, ef_mixture) RETURNS boolean
    AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_mixture_ne(ef_mixture, ef_mixture) RETURNS boolean
    AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_mixture_hash(ef_mixture) RETURNS integer
    AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE OPERATOR = (
    LEFTARG = ef_mixture, RIGHTARG = ef_mixture, FUNCTION = ef_mixture_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
CREATE OPERATOR <> (
    LEFTARG = ef_mixture, RIGHTARG = ef_mixture, FUNCTION = ef_mixture_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
CREATE OPERATOR CLASS ef_mixture_ops DEFAULT FOR TYPE ef_mixture USING hash
    AS OPERATOR 1 =, FUNCTION 1 ef_mixture_hash(ef_mixture);

COMMENT ON TYPE ef_mixture IS 'a weighted mixture of linear classifiers';
COMMENT ON FUNCTION ef_mixture_in(cstring) IS 'I/O';
COMMENT ON FUNCTION ef_mixture_out(ef_mixture) IS 'I/O';
COMMENT ON FUNCTION ef_mixture_recv(internal) IS 'I/O';
COMMENT ON FUNCTION ef_mixture_send(ef_mixture) IS 'I/O';
COMMENT ON FUNCTION ef_mixture_from_jsonb(jsonb) IS 'implementation of the cast from jsonb';
COMMENT ON FUNCTION ef_mixture_to_jsonb(ef_mixture) IS 'implementation of the cast to jsonb';
COMMENT ON FUNCTION ef_mixture_eq(ef_mixture, ef_mixture) IS 'implementation of the = operator';
COMMENT ON FUNCTION ef_mixture_ne(ef_mixture, ef_mixture) IS 'implementation of the <> operator';
COMMENT ON FUNCTION ef_mixture_hash(ef_mixture) IS 'hash';
COMMENT ON CAST (jsonb AS ef_mixture) IS 'loads a model from its JSON';
COMMENT ON CAST (ef_mixture AS jsonb) IS 'a model as JSON that restores it exactly';
COMMENT ON OPERATOR = (ef_mixture, ef_mixture) IS 'equal in every bit, names and description included';
COMMENT ON OPERATOR <> (ef_mixture, ef_mixture) IS 'not equal';
COMMENT ON OPERATOR CLASS ef_mixture_ops USING hash IS 'lets models be grouped and joined';
COMMENT ON OPERATOR FAMILY ef_mixture_ops USING hash IS 'lets models be grouped and joined';

CREATE FUNCTION ef_probabilities(model ef_mixture, features float8[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 15;
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key bigint) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_bigint' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8;
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key text) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8;
CREATE FUNCTION ef_predict(model ef_mixture, features float8[], key uuid) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8;
CREATE FUNCTION ef_predict(model ef_mixture, features float8[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_random' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED COST 8;
CREATE FUNCTION ef_label(model ef_mixture, outcome integer) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
CREATE FUNCTION ef_outcomes(model ef_mixture) RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
CREATE FUNCTION ef_features(model ef_mixture) RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
CREATE FUNCTION ef_describe(model ef_mixture) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
CREATE FUNCTION ef_components(model ef_mixture)
    RETURNS TABLE (component integer, weight float8, outcome integer, intercept float8, coefficients float8[])
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 500 ROWS 50;

COMMENT ON FUNCTION ef_probabilities(ef_mixture, float8[]) IS 'the lottery over outcomes that a model gives a person';
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], bigint) IS 'draws an outcome; a key always gets the same draw';
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], text) IS 'draws an outcome; a key always gets the same draw';
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[], uuid) IS 'draws an outcome; a key always gets the same draw';
COMMENT ON FUNCTION ef_predict(ef_mixture, float8[]) IS 'draws an outcome afresh; follows setseed()';
COMMENT ON FUNCTION ef_label(ef_mixture, integer) IS 'the stored name of an outcome';
COMMENT ON FUNCTION ef_outcomes(ef_mixture) IS 'the stored names of the outcomes';
COMMENT ON FUNCTION ef_features(ef_mixture) IS 'the stored names of the features';
COMMENT ON FUNCTION ef_describe(ef_mixture) IS 'the shape of a model, and how it was trained';
COMMENT ON FUNCTION ef_components(ef_mixture) IS 'the weights, intercepts and coefficients of a mixture';
