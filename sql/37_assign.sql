CREATE FUNCTION ef_assign(
    source text, tolerance float8 DEFAULT 0, deterministic boolean DEFAULT false,
    id text DEFAULT 'id', utility text DEFAULT 'utility', loss text DEFAULT 'loss',
    eligible text DEFAULT NULL, options jsonb DEFAULT '{}'
) RETURNS TABLE (id text, allocation float8[], loss float8)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 1000000 ROWS 500;
COMMENT ON FUNCTION ef_assign(text, float8, boolean, text, text, text, text, jsonb)
    IS 'the cheapest envy-free allocation of the people in a source';
