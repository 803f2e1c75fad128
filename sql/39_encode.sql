CREATE FUNCTION ef_encode(model ef_mixture, "row" record) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;
CREATE FUNCTION ef_encode(model ef_neighbors, "row" record) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;
CREATE FUNCTION ef_encode(model ef_forest, "row" record) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;
CREATE FUNCTION envyfree_encode(model ef_forest, "row" record, names text[]) RETURNS float8[]
    AS 'MODULE_PATHNAME', 'ef_encode' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;

COMMENT ON FUNCTION ef_encode(ef_mixture, record) IS 'a row as the model''s features, matched by name';
COMMENT ON FUNCTION ef_encode(ef_neighbors, record) IS 'a row as the model''s features, matched by name';
COMMENT ON FUNCTION ef_encode(ef_forest, record) IS 'a row as the model''s features, matched by name';
COMMENT ON FUNCTION envyfree_encode(ef_forest, record, text[]) IS 'ef_encode for the rows that an audit builds, whose columns have no names';
