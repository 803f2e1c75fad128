-- These run the caller's query, so they are VOLATILE and PARALLEL UNSAFE. They start workers of their own.

CREATE FUNCTION envy_pairs(
    source text, tolerance float8 DEFAULT 0, top bigint DEFAULT NULL,
    id text DEFAULT 'id', utility text DEFAULT 'utility', allocation text DEFAULT 'allocation',
    eligible text DEFAULT NULL
) RETURNS TABLE (envier text, envied text, envy float8)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 10000 ROWS 1000;
COMMENT ON FUNCTION envy_pairs(text, float8, bigint, text, text, text, text) IS 'who envies whom, worst first';

CREATE FUNCTION envy_individuals(
    source text, tolerance float8 DEFAULT 0,
    id text DEFAULT 'id', utility text DEFAULT 'utility', allocation text DEFAULT 'allocation',
    eligible text DEFAULT NULL
) RETURNS TABLE (
    id text, own_utility float8, envies bigint, envied_by bigint,
    mean_envy float8, max_envy float8, most_envied text
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 10000 ROWS 10000;
COMMENT ON FUNCTION envy_individuals(text, float8, text, text, text, text) IS 'the envy that each person feels and attracts';

CREATE FUNCTION group_envy(
    source text, groups text[], tolerance float8 DEFAULT 0,
    utility text DEFAULT 'utility', allocation text DEFAULT 'allocation', confidence float8 DEFAULT 0.95,
    unknown text[] DEFAULT NULL, eligible text DEFAULT NULL
) RETURNS TABLE (
    envier jsonb, envied jsonb, people bigint, pairs numeric, envious_pairs numeric,
    envy_rate float8, ci_low float8, ci_high float8, mean_envy float8,
    net_envy float8, net_ci_low float8, net_ci_high float8, exact boolean
)   AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 10000 ROWS 25;
COMMENT ON FUNCTION group_envy(text, text[], float8, text, text, float8, text[], text)
    IS 'the envy of each group towards each group';

CREATE FUNCTION envy_distribution(
    source text, bins integer DEFAULT 40, utility text DEFAULT 'utility', allocation text DEFAULT 'allocation',
    eligible text DEFAULT NULL
) RETURNS TABLE (bin_low float8, bin_high float8, pairs numeric, cumulative_share float8, exact boolean)
    AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL UNSAFE COST 10000 ROWS 40;
COMMENT ON FUNCTION envy_distribution(text, integer, text, text, text)
    IS 'the histogram and cumulative distribution of signed envy';
