-- Stored and compared as ef_mixture is, and served by the same C functions.
CREATE TYPE ef_neighbors;

CREATE FUNCTION ef_neighbors_in(cstring) RETURNS ef_neighbors
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_neighbors_out(ef_neighbors) RETURNS cstring
    AS 'MODULE_PATHNAME', 'ef_model_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_neighbors_recv(internal) RETURNS ef_neighbors
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_neighbors_send(ef_neighbors) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ef_model_send' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE ef_neighbors (
    INPUT = ef_neighbors_in, OUTPUT = ef_neighbors_out, RECEIVE = ef_neighbors_recv, SEND = ef_neighbors_send,
    ALIGNMENT = double, STORAGE = external
);

CREATE FUNCTION ef_neighbors_from_jsonb(jsonb) RETURNS ef_neighbors
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
CREATE FUNCTION ef_neighbors_to_jsonb(ef_neighbors) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ef_model_to_jsonb' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
CREATE CAST (jsonb AS ef_neighbors) WITH FUNCTION ef_neighbors_from_jsonb(jsonb) AS ASSIGNMENT;
CREATE CAST (ef_neighbors AS jsonb) WITH FUNCTION ef_neighbors_to_jsonb(ef_neighbors) AS ASSIGNMENT;

CREATE FUNCTION ef_neighbors_eq(ef_neighbors, ef_neighbors) RETURNS boolean
    AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_neighbors_ne(ef_neighbors, ef_neighbors) RETURNS boolean
    AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_neighbors_hash(ef_neighbors) RETURNS integer
    AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE OPERATOR = (
    LEFTARG = ef_neighbors, RIGHTARG = ef_neighbors, FUNCTION = ef_neighbors_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
CREATE OPERATOR <> (
    LEFTARG = ef_neighbors, RIGHTARG = ef_neighbors, FUNCTION = ef_neighbors_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
CREATE OPERATOR CLASS ef_neighbors_ops DEFAULT FOR TYPE ef_neighbors USING hash
    AS OPERATOR 1 =, FUNCTION 1 ef_neighbors_hash(ef_neighbors);

COMMENT ON TYPE ef_neighbors IS 'sampled people with their lotteries; a new person gets that of the nearest';
COMMENT ON FUNCTION ef_neighbors_in(cstring) IS 'I/O';
COMMENT ON FUNCTION ef_neighbors_out(ef_neighbors) IS 'I/O';
COMMENT ON FUNCTION ef_neighbors_recv(internal) IS 'I/O';
COMMENT ON FUNCTION ef_neighbors_send(ef_neighbors) IS 'I/O';
COMMENT ON FUNCTION ef_neighbors_from_jsonb(jsonb) IS 'implementation of the cast from jsonb';
COMMENT ON FUNCTION ef_neighbors_to_jsonb(ef_neighbors) IS 'implementation of the cast to jsonb';
COMMENT ON FUNCTION ef_neighbors_eq(ef_neighbors, ef_neighbors) IS 'implementation of the = operator';
COMMENT ON FUNCTION ef_neighbors_ne(ef_neighbors, ef_neighbors) IS 'implementation of the <> operator';
COMMENT ON FUNCTION ef_neighbors_hash(ef_neighbors) IS 'hash';
COMMENT ON CAST (jsonb AS ef_neighbors) IS 'loads a model from its JSON';
COMMENT ON CAST (ef_neighbors AS jsonb) IS 'a model as JSON that restores it exactly';
COMMENT ON OPERATOR = (ef_neighbors, ef_neighbors) IS 'equal in every bit, names and description included';
COMMENT ON OPERATOR <> (ef_neighbors, ef_neighbors) IS 'not equal';
COMMENT ON OPERATOR CLASS ef_neighbors_ops USING hash IS 'lets models be grouped and joined';
COMMENT ON OPERATOR FAMILY ef_neighbors_ops USING hash IS 'lets models be grouped and joined';

CREATE FUNCTION ef_probabilities(model ef_neighbors, features float8[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
CREATE FUNCTION ef_predict(model ef_neighbors, features float8[], key bigint) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_bigint' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
CREATE FUNCTION ef_predict(model ef_neighbors, features float8[], key text) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
CREATE FUNCTION ef_predict(model ef_neighbors, features float8[], key uuid) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_uuid' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
CREATE FUNCTION ef_predict(model ef_neighbors, features float8[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_random' LANGUAGE C VOLATILE STRICT PARALLEL RESTRICTED COST 100;
CREATE FUNCTION ef_label(model ef_neighbors, outcome integer) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
CREATE FUNCTION ef_outcomes(model ef_neighbors) RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
CREATE FUNCTION ef_features(model ef_neighbors) RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
CREATE FUNCTION ef_describe(model ef_neighbors) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
CREATE FUNCTION ef_neighbor_distance(model ef_neighbors, features float8[]) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;

COMMENT ON FUNCTION ef_probabilities(ef_neighbors, float8[]) IS 'the lottery over outcomes that a model gives a person';
COMMENT ON FUNCTION ef_predict(ef_neighbors, float8[], bigint) IS 'draws an outcome; a key always gets the same draw';
COMMENT ON FUNCTION ef_predict(ef_neighbors, float8[], text) IS 'draws an outcome; a key always gets the same draw';
COMMENT ON FUNCTION ef_predict(ef_neighbors, float8[], uuid) IS 'draws an outcome; a key always gets the same draw';
COMMENT ON FUNCTION ef_predict(ef_neighbors, float8[]) IS 'draws an outcome afresh; follows setseed()';
COMMENT ON FUNCTION ef_label(ef_neighbors, integer) IS 'the stored name of an outcome';
COMMENT ON FUNCTION ef_outcomes(ef_neighbors) IS 'the stored names of the outcomes';
COMMENT ON FUNCTION ef_features(ef_neighbors) IS 'the stored names of the features';
COMMENT ON FUNCTION ef_describe(ef_neighbors) IS 'the shape of a model, and how it was trained';
COMMENT ON FUNCTION ef_neighbor_distance(ef_neighbors, float8[])
    IS 'the Euclidean distance to the nearest sampled person';
