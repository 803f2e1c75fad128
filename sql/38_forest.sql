-- Stored as mixtures are: see 20_model.sql.
CREATE TYPE ef_forest;

CREATE FUNCTION ef_forest_in(cstring) RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_out(ef_forest) RETURNS cstring
    AS 'MODULE_PATHNAME', 'ef_model_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_recv(internal) RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_send(ef_forest) RETURNS bytea
    AS 'MODULE_PATHNAME', 'ef_model_send' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

CREATE TYPE ef_forest (
    INPUT = ef_forest_in, OUTPUT = ef_forest_out, RECEIVE = ef_forest_recv, SEND = ef_forest_send,
    ALIGNMENT = double, STORAGE = external
);

CREATE FUNCTION ef_forest_from_jsonb(jsonb) RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
CREATE FUNCTION ef_forest_to_jsonb(ef_forest) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'ef_model_to_jsonb' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
CREATE CAST (jsonb AS ef_forest) WITH FUNCTION ef_forest_from_jsonb(jsonb) AS ASSIGNMENT;
CREATE CAST (ef_forest AS jsonb) WITH FUNCTION ef_forest_to_jsonb(ef_forest) AS ASSIGNMENT;

CREATE FUNCTION ef_forest_eq(ef_forest, ef_forest) RETURNS boolean
    AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_ne(ef_forest, ef_forest) RETURNS boolean
    AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ef_forest_hash(ef_forest) RETURNS integer
    AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
CREATE OPERATOR = (
    LEFTARG = ef_forest, RIGHTARG = ef_forest, FUNCTION = ef_forest_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
CREATE OPERATOR <> (
    LEFTARG = ef_forest, RIGHTARG = ef_forest, FUNCTION = ef_forest_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
CREATE OPERATOR CLASS ef_forest_ops DEFAULT FOR TYPE ef_forest USING hash
    AS OPERATOR 1 =, FUNCTION 1 ef_forest_hash(ef_forest);

COMMENT ON TYPE ef_forest IS 'decision trees: boosted, or a forest that votes';
COMMENT ON FUNCTION ef_forest_in(cstring) IS 'I/O';
COMMENT ON FUNCTION ef_forest_out(ef_forest) IS 'I/O';
COMMENT ON FUNCTION ef_forest_recv(internal) IS 'I/O';
COMMENT ON FUNCTION ef_forest_send(ef_forest) IS 'I/O';
COMMENT ON FUNCTION ef_forest_from_jsonb(jsonb) IS 'implementation of the cast from jsonb';
COMMENT ON FUNCTION ef_forest_to_jsonb(ef_forest) IS 'implementation of the cast to jsonb';
COMMENT ON FUNCTION ef_forest_eq(ef_forest, ef_forest) IS 'implementation of the = operator';
COMMENT ON FUNCTION ef_forest_ne(ef_forest, ef_forest) IS 'implementation of the <> operator';
COMMENT ON FUNCTION ef_forest_hash(ef_forest) IS 'hash';
COMMENT ON CAST (jsonb AS ef_forest) IS 'loads a model from its JSON';
COMMENT ON CAST (ef_forest AS jsonb) IS 'a model as JSON that restores it exactly';
COMMENT ON OPERATOR = (ef_forest, ef_forest) IS 'equal in every bit, names and description included';
COMMENT ON OPERATOR <> (ef_forest, ef_forest) IS 'not equal';
COMMENT ON OPERATOR CLASS ef_forest_ops USING hash IS 'lets models be grouped and joined';
COMMENT ON OPERATOR FAMILY ef_forest_ops USING hash IS 'lets models be grouped and joined';

CREATE FUNCTION ef_import(format text, model text, options jsonb DEFAULT '{}') RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100000;
CREATE FUNCTION ef_scores(model ef_forest, features float8[]) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
CREATE FUNCTION ef_score(model ef_forest, features float8[]) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
CREATE FUNCTION ef_predict(model ef_forest, features float8[]) RETURNS integer
    AS 'MODULE_PATHNAME', 'ef_predict_class' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;
CREATE FUNCTION ef_votes(model ef_forest, features float8[]) RETURNS integer[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 300;
CREATE FUNCTION ef_subset(model ef_forest, members float8[]) RETURNS ef_forest
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100000;
CREATE FUNCTION ef_label(model ef_forest, outcome integer) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
CREATE FUNCTION ef_outcomes(model ef_forest) RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
CREATE FUNCTION ef_features(model ef_forest) RETURNS text[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
CREATE FUNCTION ef_describe(model ef_forest) RETURNS jsonb
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 200;

COMMENT ON FUNCTION ef_import(text, text, jsonb) IS 'a model that XGBoost or LightGBM saved';
COMMENT ON FUNCTION ef_scores(ef_forest, float8[]) IS 'each class''s probability, or each output';
COMMENT ON FUNCTION ef_score(ef_forest, float8[]) IS 'the probability of the second of two classes, or the only output';
COMMENT ON FUNCTION ef_predict(ef_forest, float8[]) IS 'the likeliest class';
COMMENT ON FUNCTION ef_votes(ef_forest, float8[]) IS 'each tree''s class';
COMMENT ON FUNCTION ef_subset(ef_forest, float8[]) IS 'the plain vote of some of the trees';
COMMENT ON FUNCTION ef_label(ef_forest, integer) IS 'the stored name of a class or output';
COMMENT ON FUNCTION ef_outcomes(ef_forest) IS 'the stored names of the classes or outputs';
COMMENT ON FUNCTION ef_features(ef_forest) IS 'the stored names of the features';
COMMENT ON FUNCTION ef_describe(ef_forest) IS 'the shape of a model, and where it came from';

CREATE FUNCTION fit_ef_forest(
    source text, features text[], target text, outcome text DEFAULT NULL, weight text DEFAULT NULL,
    person text DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS ef_forest AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 100000;
COMMENT ON FUNCTION fit_ef_forest(text, text[], text, text, text, text, jsonb)
    IS 'boosted trees that predict a column, or from a log its value under every outcome';
