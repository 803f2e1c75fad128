
CREATE FUNCTION perturb(
    value anycompatible, domain anycompatiblearray, key bigint, probability float8 DEFAULT 1, salt text DEFAULT ''
) RETURNS anycompatible
    AS 'MODULE_PATHNAME', 'perturb_by_integer' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 3;
CREATE FUNCTION perturb(
    value anycompatible, domain anycompatiblearray, key text, probability float8 DEFAULT 1, salt text DEFAULT ''
) RETURNS anycompatible
    AS 'MODULE_PATHNAME', 'perturb_by_text' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 3;
COMMENT ON FUNCTION perturb(anycompatible, anycompatiblearray, bigint, float8, text) IS
    'another value of the domain, always the same for a key';
COMMENT ON FUNCTION perturb(anycompatible, anycompatiblearray, text, float8, text) IS
    'another value of the domain, always the same for a key';
