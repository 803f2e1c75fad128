CREATE FUNCTION envyfree_number(value text, unknown text[], name text) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION envyfree_number(text, text[], text) IS 'reads a text column of a source as numbers';
